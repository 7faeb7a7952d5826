fn main() -> std::process::ExitCode {
    hydrant::main()
}
