"""A stand-in for the `kcl` command, over the makers' evaluator, for machines that can't get the CLI.

It takes the flags that hydrant passes, and chooses entry files as the CLI's source does.
"""

import argparse
import re
import sys
from importlib.metadata import version
from pathlib import Path

import tomllib
from kcl_lib import api


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="kcl")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("version")
    run = commands.add_parser("run")
    run.add_argument("entries", nargs="*", type=Path)
    run.add_argument("-q", action="store_true")
    run.add_argument("--no_style", action="store_true")
    run.add_argument("-o", dest="output", type=Path)
    run.add_argument("-D", dest="options", action="append", default=[])
    run.add_argument("-Y", dest="settings", action="append", default=[])
    return parser.parse_args()


def program_for(flags: argparse.Namespace, kcl: api.API) -> api.ExecProgramArgs:
    cwd = Path.cwd()
    root = next((d for d in [cwd, *cwd.parents] if (d / "kcl.mod").is_file()), None)
    module = tomllib.loads((root / "kcl.mod").read_text()) if root else {}
    profile = module.get("profile", {})
    listed = [str((root or cwd) / entry) for entry in profile.get("entries", [])]
    program = api.ExecProgramArgs(work_dir=str(cwd))
    program.disable_none = profile.get("disable_none", False)
    options = dict(option.split("=", 1) for option in profile.get("arguments", []))

    settings = flags.settings or [f for f in ["kcl.yaml"] if Path(f).is_file()]
    settings = settings or [entry for entry in listed if entry.endswith(".yaml")]
    files = [str(entry) for entry in flags.entries if entry != root]
    if settings:
        loaded = kcl.load_settings_files(api.LoadSettingsFilesArgs(work_dir=str(cwd), files=settings))
        files = files or list(loaded.kcl_cli_configs.files)
        options |= {option.key: option.value for option in loaded.kcl_options}
    files = files or [entry for entry in listed if not entry.endswith(".yaml")]
    program.k_filename_list.extend(files or [str(cwd)])

    options |= dict(option.split("=", 1) for option in flags.options)
    program.args.extend(api.Argument(name=k, value=v) for k, v in options.items())
    if module.get("dependencies"):
        update = api.UpdateDependenciesArgs(manifest_path=str(root))
        program.external_pkgs.extend(kcl.update_dependencies(update).external_pkgs)
    return program


def main() -> None:
    flags = parse_flags()
    if flags.command == "version":
        print(version("kcl-lib"))
        return
    kcl = api.API()
    try:
        result = kcl.exec_program(program_for(flags, kcl))
        failure = result.err_message
    except Exception as error:  # noqa: BLE001 (the library raises the base class)
        failure = str(error)
    if failure:
        sys.exit(re.sub(r"\x1b\[[0-9;]*m", "", failure))
    print(result.log_message, end="")
    if flags.output:
        flags.output.write_text(result.yaml_result)
    else:
        print(result.yaml_result)


main()
