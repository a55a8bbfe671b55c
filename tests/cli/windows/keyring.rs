//! `--keyring` against the Credential Manager.
//!
//! No variable can redirect it, so this runs only with `--include-ignored`, as under Wine and on a CI runner.

use crate::support::*;

#[test]
#[ignore = "stores a key in this account's Credential Manager"]
fn entries_are_sealed_and_served_again() {
    let sandbox = alice();
    let options = format!("{AS_ADMIN} --keyring");
    let plain = sandbox.caller(AS_ADMIN);

    // One call at a time, because Wine corrupts the heap of a program that reads a credential while
    // another writes it. `tests/e2e/keyring.rs` has the race to create the key.
    let sealed = sandbox.caller_of(sandbox.get(&options).run().is_quiet());

    assert_ne!(sealed, plain);
    assert_eq!(sandbox.caller(&options), sealed);
    assert_eq!(sandbox.aws.count("AssumeRole"), 2);
    let stored = all_text_under(&sandbox.cache_dir());
    sandbox.aws.assert_no_secret_in(&stored);
    assert!(!stored.contains("k8s-aws-v1."), "a token in clear:\n{stored}");
}
