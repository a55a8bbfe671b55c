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

    // They race to create the key, if the account has none yet.
    let outputs = stampede((0..4).map(|_| sandbox.get(&options)));

    let sealed = sandbox.caller(&options);
    assert_ne!(sealed, plain);
    for output in outputs {
        assert_eq!(sandbox.caller_of(output.is_quiet()), sealed);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 2);
    let stored = all_text_under(&sandbox.cache_dir());
    sandbox.aws.assert_no_secret_in(&stored);
    assert!(!stored.contains("k8s-aws-v1."), "a token in clear:\n{stored}");
}
