//! Profiles from `aws login`, and their refresh with proof of possession.

use std::fs;
use std::path::PathBuf;

use harness::time::{HOUR, MINUTE};
use harness::{Fault, Sandbox, Service};
use serde_json::{Value, json};

use crate::support::*;

const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/admin/alice";

fn signed_in(lifetime: i64) -> (Sandbox, PathBuf) {
    let sandbox = sandbox();
    sandbox.write_config(format!("[default]\nlogin_session = {SESSION}\nregion = eu-west-1\n"));
    let mut login = sandbox.aws.console_login(ADMIN, "alice", lifetime);
    login["unknownField"] = json!("kept");
    let file = sandbox.write_console_login(SESSION, &login);
    (sandbox, file)
}

#[test]
fn uses_live_credentials_without_a_call() {
    let (sandbox, _) = signed_in(15 * MINUTE);
    assert_eq!(sandbox.caller("").arn, SESSION);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn refreshes_again_and_again_and_keeps_the_files_other_fields() {
    let (sandbox, file) = signed_in(-MINUTE);
    sandbox.use_real_host_names();
    let read = || serde_json::from_str::<Value>(&sandbox.read(&file)).unwrap();
    let before = read();
    for _ in 0..3 {
        assert_eq!(sandbox.caller_of(sandbox.get("").run().is_quiet()).arn, SESSION);
        sandbox.advance(20 * MINUTE);
    }
    assert_eq!(sandbox.aws.count("CreateOAuth2Token"), 3);
    assert_eq!(
        sandbox.aws.last("CreateOAuth2Token").request.host(),
        "eu-north-1.signin.aws.amazon.com",
        "where it was issued, and not the profile's region"
    );
    for field in ["/unknownField", "/dpopKey", "/clientId", "/accessToken/accountId"] {
        assert_eq!(read().pointer(field), before.pointer(field));
    }
}

#[test]
fn refreshes_rather_than_give_a_token_that_is_about_to_die() {
    let (sandbox, _) = signed_in(6 * MINUTE);
    let output = sandbox.get("").run();
    assert_near(output.expiry(), sandbox.local_now() + 14 * MINUTE);
}

#[test]
fn parallel_callers_refresh_once() {
    let (sandbox, _) = signed_in(-MINUTE);
    for output in stampede((0..20).map(|_| sandbox.get(""))) {
        assert_eq!(sandbox.caller_of(&output).arn, SESSION);
    }
    assert_eq!(sandbox.aws.count("CreateOAuth2Token"), 1);
}

#[test]
fn the_folder_can_be_moved() {
    let (sandbox, file) = signed_in(15 * MINUTE);
    fs::rename(file.parent().unwrap(), sandbox.path("moved")).unwrap();
    sandbox.set_env("AWS_LOGIN_CACHE_DIRECTORY", sandbox.path("moved"));
    assert_eq!(sandbox.caller("").arn, SESSION);
}

#[test]
fn a_revoked_or_missing_login_says_how_to_sign_in() {
    let (sandbox, file) = signed_in(-MINUTE);
    sandbox.aws.revoke_console_logins();
    sandbox.get("").run().fails(NEEDS_LOGIN).mentions(&["aws login"]);
    fs::remove_file(file).unwrap();
    sandbox.get("").run().fails(NEEDS_LOGIN).mentions(&["aws login"]);
}

#[test]
fn an_outage_is_a_network_error_unless_the_credentials_still_live() {
    let (sandbox, _) = signed_in(4 * MINUTE);
    sandbox.aws.fail(Service::Signin, Fault::Unavailable);
    assert_eq!(sandbox.caller("").arn, SESSION);
    sandbox.advance(5 * MINUTE);
    sandbox.get("").run().fails(NETWORK);
}

#[test]
fn a_retry_carries_a_proof_that_is_still_good() {
    let (sandbox, _) = signed_in(-MINUTE);
    sandbox.aws.fail_next(1, Service::Signin, Fault::Unavailable);
    assert_eq!(sandbox.caller("").arn, SESSION);
    let calls = sandbox.aws.calls();
    assert_ne!(
        calls[0].request.header("dpop"),
        calls[1].request.header("dpop"),
        "a proof is single-use"
    );
}

#[test]
fn valid_keys_are_used_while_the_refresh_is_refused() {
    let (sandbox, _) = signed_in(5 * MINUTE);
    sandbox.aws.revoke_console_logins();
    assert_eq!(sandbox.caller("").arn, SESSION);
}

#[test]
fn keys_are_judged_by_the_clock_of_aws() {
    for shift in [-HOUR, HOUR] {
        let (sandbox, _) = signed_in(-2 * HOUR);
        sandbox.move_local_clock(shift);
        let output = sandbox.get("").run();
        assert_eq!(sandbox.caller_of(&output).arn, SESSION);
        assert_near(output.expiry(), sandbox.local_now() + 14 * MINUTE);
    }
}

#[test]
fn a_private_key_may_lack_its_leading_zero() {
    let (sandbox, _) = signed_in(0);
    let login = sandbox.aws.console_login_with(ADMIN, "alice", -MINUTE, |scalar| scalar[0] == 0);
    sandbox.write_console_login(SESSION, &login);
    assert_eq!(sandbox.caller("").arn, SESSION);
}
