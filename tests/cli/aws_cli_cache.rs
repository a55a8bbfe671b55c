//! The session of a role that costs an MFA code is shared through `~/.aws/cli/cache`. The end-to-end
//! tests run the real AWS CLI; these hold the rules.

use std::path::PathBuf;

use harness::time::{self, HOUR, MINUTE};
use harness::{Keys, Role, Sandbox};
use serde_json::json;

use crate::mfa::{SERIAL, guarded};
use crate::support::*;

/// The name that botocore computes for the profiles of [`guarded`].
const FILE: &str = ".aws/cli/cache/4d1a507325ba59655ee5e5f9cd1b6c3a9f2ac5a7.json";

fn with_code(sandbox: &Sandbox, options: &str) -> String {
    format!("{options} --mfa-code {}", sandbox.aws.mfa_code(SERIAL))
}

fn write_privately(sandbox: &Sandbox, text: &str) -> PathBuf {
    let path = sandbox.write(FILE, text);
    #[cfg(unix)]
    harness::set_mode(&path, 0o600);
    path
}

/// Stores a session with `lifetime` seconds left, as the AWS CLI does.
fn cache_as_the_aws_cli(sandbox: &Sandbox, lifetime: i64) -> Keys {
    let keys = sandbox.aws.session(ADMIN, "botocore-session-1", lifetime);
    let mut credentials = keys.process_json();
    credentials["Expiration"] = time::format(keys.expires.unwrap(), "%FT%TUTC").into();
    write_privately(sandbox, &json!({"Credentials": credentials}).to_string());
    keys
}

fn shared_text(sandbox: &Sandbox) -> String {
    all_text_under(&sandbox.path(".aws/cli"))
}

#[test]
#[cfg(unix)]
fn the_aws_clis_session_spares_the_code() {
    let sandbox = guarded("");
    cache_as_the_aws_cli(&sandbox, HOUR);
    sandbox.run("status").succeeds().prints(&["It lasts for another 59 minutes"]);
    assert!(sandbox.caller("").arn.ends_with("/botocore-session-1"));
    assert_eq!(sandbox.aws.actions(), [""; 0]);
    sandbox.get("--no-cache").run().fails(NEEDS_LOGIN);
}

#[test]
fn our_session_is_given_to_the_aws_cli_and_refresh_replaces_it() {
    let sandbox = guarded("");
    let first = sandbox.caller(&with_code(&sandbox, ""));
    assert!(sandbox.read(FILE).contains(&first.access_key_id));

    sandbox.get("--refresh").run().fails(NEEDS_LOGIN);
    let second = sandbox.caller(&with_code(&sandbox, "--refresh"));
    assert_ne!(second, first);
    assert!(sandbox.read(FILE).contains(&second.access_key_id));
}

#[test]
fn a_role_from_an_mfa_session_is_given_to_the_aws_cli_too() {
    let sandbox = guarded("mfa_session = 12h");
    sandbox.caller(&with_code(&sandbox, ""));
    sandbox.advance(2 * HOUR);
    let renewed = sandbox.caller("");
    assert!(sandbox.read(FILE).contains(&renewed.access_key_id));
}

#[test]
fn no_other_session_is_shared() {
    let sandbox = guarded("");
    sandbox.caller(&with_code(&sandbox, "--no-cache"));
    sandbox
        .caller(&with_code(&sandbox, &format!("--profile base {AS_ADMIN} --mfa-serial {SERIAL}")));
    #[cfg(target_os = "linux")]
    sandbox.caller(&with_code(&sandbox, "--keyring"));

    let open = sandbox.aws.add_role(Role::named("open"));
    let config = sandbox.read(".aws/config");
    sandbox.write_config(format!(
        "{config}[profile open]\nrole_arn = {open}\nsource_profile = base\n"
    ));
    sandbox.caller("--profile open");

    assert_eq!(shared_text(&sandbox), "");
}

#[test]
fn a_session_under_a_jobs_secret_is_shared_in_neither_direction() {
    let sandbox = guarded("");
    let (issuer, audience) = (harness::GITHUB_ISSUER, "sts.amazonaws.com");
    let job =
        sandbox.aws.add_role(Role::named("job").trusts_web(issuer, audience, "repo:acme/shop"));
    let token = sandbox.write("token", sandbox.aws.web_token(issuer, audience, "repo:acme/shop"));
    sandbox.write_credentials(format!(
        "[base]\nrole_arn = {job}\nweb_identity_token_file = {}\n",
        token.display()
    ));
    let theirs = cache_as_the_aws_cli(&sandbox, HOUR);

    sandbox.get("").run().fails(NEEDS_LOGIN);
    let ours = sandbox.caller(&with_code(&sandbox, ""));
    assert!(
        !shared_text(&sandbox).contains(&ours.access_key_id) && ours.access_key_id != theirs.id
    );
}

#[test]
fn a_session_for_another_request_is_not_taken() {
    for options in ["--duration 900", "--external-id other", "--source-identity bob", "--tag a=b"] {
        let sandbox = guarded("");
        cache_as_the_aws_cli(&sandbox, HOUR);
        sandbox.get(options).run().fails(NEEDS_LOGIN);
    }
}

#[test]
fn a_damaged_or_expiring_file_is_a_miss_and_is_replaced() {
    let sandbox = guarded("");
    cache_as_the_aws_cli(&sandbox, HOUR);
    let whole = sandbox.read(FILE);
    let undated = whole.replace("UTC", "soon");
    for text in ["", "[]", "{\"Credentials\": 7}", &whole[..whole.len() / 2], &undated] {
        write_privately(&sandbox, text);
        sandbox.get("").run().fails(NEEDS_LOGIN).mentions(&["MFA"]);
    }
    for lifetime in [-HOUR, 2 * MINUTE] {
        cache_as_the_aws_cli(&sandbox, lifetime);
        sandbox.get("").run().fails(NEEDS_LOGIN).mentions(&["MFA"]);
    }
    let session = sandbox.caller(&with_code(&sandbox, ""));
    assert!(sandbox.read(FILE).contains(&session.access_key_id));
}

#[test]
#[cfg(unix)]
fn a_file_that_is_not_private_to_the_user_is_a_miss() {
    let sandbox = guarded("");
    cache_as_the_aws_cli(&sandbox, HOUR);
    harness::set_mode(sandbox.path(FILE), 0o666);
    sandbox.get("").run().fails(NEEDS_LOGIN);
    if harness::is_root() {
        harness::set_mode(sandbox.path(FILE), 0o600);
        std::os::unix::fs::chown(sandbox.path(FILE), Some(4242), None).unwrap();
        sandbox.get("").run().fails(NEEDS_LOGIN);
    }
}

#[test]
fn every_logout_that_ends_our_session_ends_the_shared_one() {
    for logout in ["logout", "logout --profile work", "logout --profile base"] {
        let sandbox = guarded("");
        sandbox.caller(&with_code(&sandbox, ""));
        assert_ne!(shared_text(&sandbox), "");
        sandbox.run(logout).succeeds();
        assert_eq!(shared_text(&sandbox), "", "{logout}");
        sandbox.get("").run().fails(NEEDS_LOGIN);
    }
}

#[test]
fn logout_says_that_it_removed_a_session_that_only_the_aws_cli_had() {
    for logout in ["logout", "logout --profile work"] {
        let sandbox = guarded("");
        cache_as_the_aws_cli(&sandbox, HOUR);
        sandbox.run(logout).succeeds().mentions(&["Removed 1 cached session"]);
    }
}
