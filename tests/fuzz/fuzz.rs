//! One binary for all the targets, which `tests/fuzz/run` chooses among by `FUZZ_TARGET`.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    // libFuzzer's hook aborts even on the YAML parser's panics, which hydrant catches. An uncaught one still aborts.
    drop(std::panic::take_hook());
    match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("manifest") => hydrant::fuzz::manifest,
        Ok("config") => hydrant::fuzz::config,
        Ok("lock") => hydrant::fuzz::lock,
        Ok("pkl_frame") => hydrant::fuzz::pkl_frame,
        _ => panic!("FUZZ_TARGET is manifest, config, lock or pkl_frame"),
    }
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
