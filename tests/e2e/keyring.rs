//! `--keyring` against a real Secret Service.

use std::fs;

use harness::{Output, Role, Sandbox};

use crate::support::{SecretService, Source, sandbox};

fn sealed_get(sandbox: &Sandbox, get: &str) -> Output {
    let output = sandbox.eks_token(get).arg("--keyring").run();
    assert_eq!(sandbox.who(&output, "prod").roles.len(), 1);
    output.is_quiet().clone()
}

fn entry_count(sandbox: &Sandbox) -> usize {
    sandbox.cache_files("token-").len() + sandbox.cache_files("session-").len()
}

fn cache_text(sandbox: &Sandbox) -> String {
    let files = sandbox.cache_files("").into_iter();
    let bytes = files.flat_map(|file| fs::read(file).expect("a cache file"));
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

#[track_caller]
fn assert_nothing_in_clear(sandbox: &Sandbox) {
    let text = cache_text(sandbox);
    sandbox.aws.assert_no_secret_in(&text);
    assert!(!text.contains("k8s-aws-v1."), "a token in clear:\n{text}");
}

#[test]
fn entries_are_sealed_under_one_key_and_served_again() {
    let sandbox = sandbox();
    let keyring = SecretService::start(&sandbox);
    let get = Source::Role.set_up(&sandbox);

    let first = sealed_get(&sandbox, &get);
    let by_variable = sandbox.eks_token(&get).env("EKS_TOKEN_KEYRING", "1").run();
    let other_cluster = sandbox.run("get --cluster-name staging --region eu-west-1 --keyring");

    assert_eq!(by_variable.token(), first.token());
    sandbox.who(&other_cluster, "staging");
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert_eq!(entry_count(&sandbox), 3);
    assert_eq!(keyring.item_count(), 1);
    assert_nothing_in_clear(&sandbox);
}

#[test]
fn sealed_entries_replace_their_plain_twins() {
    let sandbox = sandbox();
    let _keyring = SecretService::start(&sandbox);
    let get = Source::Role.set_up(&sandbox);
    let plain = sandbox.run(&get).token();
    assert!(cache_text(&sandbox).contains(&plain.0));

    sealed_get(&sandbox, &get);

    assert_eq!(entry_count(&sandbox), 2);
    assert_nothing_in_clear(&sandbox);
}

#[test]
fn a_plain_entry_is_not_served_in_place_of_a_sealed_one() {
    let sandbox = sandbox();
    let _keyring = SecretService::start(&sandbox);
    let get = Source::Role.set_up(&sandbox);
    let key_id = |output: Output| sandbox.who(&output, "prod").access_key_id;
    let plain = key_id(sandbox.run(&get));
    let sealed = key_id(sealed_get(&sandbox, &get));
    assert_ne!(sealed, plain);
    assert_eq!(key_id(sealed_get(&sandbox, &get)), sealed, "the cache was never read");
}

#[test]
fn an_mfa_session_is_sealed_and_status_needs_no_keyring_to_see_it() {
    const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
    let sandbox = sandbox();
    let keyring = SecretService::start(&sandbox);
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let [first, second] = ["first", "second"].map(|name| {
        let role = sandbox.aws.add_role(Role::named(name).needs_mfa());
        format!("--role-arn {role} --mfa-serial {SERIAL}")
    });
    let code = sandbox.aws.mfa_code(SERIAL);
    sealed_get(&sandbox, &format!("get -i prod {first} --mfa-session 12h --mfa-code {code}"));
    sealed_get(&sandbox, &format!("get -i prod {second}"));
    assert_nothing_in_clear(&sandbox);
    drop(keyring);
    sandbox.run(&format!("status --keyring {second}")).succeeds().prints(&["11 hours"]);
}

#[test]
fn first_callers_at_once_agree_on_one_key() {
    let sandbox = sandbox();
    let keyring = SecretService::start(&sandbox);
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let gets: Vec<_> = (0..4)
        .map(|n| sandbox.aws.add_role(Role::named(&format!("team-{n}"))))
        .map(|role| format!("get --cluster-name prod --keyring --role-arn {role}"))
        .collect();

    let callers = gets.iter().map(|get| sandbox.eks_token(get).spawn());
    for caller in callers.collect::<Vec<_>>() {
        caller.wait().succeeds();
    }
    for get in &gets {
        sandbox.who(&sandbox.run(get), "prod");
    }

    assert_eq!(sandbox.aws.count("AssumeRole"), gets.len());
    assert_eq!(keyring.item_count(), 1);
}

#[test]
fn entries_sealed_under_a_lost_key_are_made_anew() {
    let sandbox = sandbox();
    let get = Source::Role.set_up(&sandbox);
    let lost = SecretService::start(&sandbox);
    sealed_get(&sandbox, &get);
    drop(lost);

    let _keyring = SecretService::start(&sandbox);
    sealed_get(&sandbox, &get);
    sealed_get(&sandbox, &get);

    assert_eq!(sandbox.aws.count("AssumeRole"), 2);
    assert_nothing_in_clear(&sandbox);
}

#[test]
fn a_locked_or_mute_keyring_gives_a_token_and_stores_nothing() {
    for disable in [SecretService::lock, SecretService::freeze] {
        let sandbox = sandbox();
        let keyring = SecretService::start(&sandbox);
        let get = Source::Role.set_up(&sandbox);
        sealed_get(&sandbox, &get);
        let entries = || {
            let files = ["session-", "token-"].map(|kind| sandbox.cache_files(kind)).concat();
            files.into_iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>()
        };
        let before = entries();

        disable(&keyring);
        sealed_get(&sandbox, &get);

        assert_eq!(sandbox.aws.count("AssumeRole"), 2);
        assert_eq!(entries(), before);
        assert_nothing_in_clear(&sandbox);
    }
}
