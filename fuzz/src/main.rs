//! Feeds libFuzzer's inputs to the target that `FUZZ_TARGET` names. Run it with `fuzz/run`.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET");
    let target = eks_token::fuzzing::TARGETS.into_iter().find(|(known, _)| *known == name);
    target.expect("a target in fuzz/targets.rs").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
