//! `status`, which must agree with `get` without calling anyone.

use harness::time::{HOUR, MINUTE, parse_rfc3339};
use harness::{Fault, Output, START_URL, Sandbox, Service, sso_config};
use serde_json::Value;

use crate::identity_center::{WORK, edit_login, signed_in};
use crate::mfa::{SERIAL, guarded};
use crate::sources::Source;
use crate::support::*;

#[track_caller]
fn status(sandbox: &Sandbox, options: &str) -> Output {
    let connections = sandbox.aws.connections();
    let output = sandbox.run(&format!("status {options}"));
    assert_eq!(sandbox.aws.connections(), connections);
    sandbox.aws.assert_no_secret_in(&output.stdout);
    output
}

/// What the JSON says of the end, once it and the exit code agree on `signed_in`.
#[track_caller]
fn expiry(sandbox: &Sandbox, options: &str, signed_in: bool) -> Option<i64> {
    let json = status(sandbox, &format!("{options} --output json"))
        .exits(if signed_in { 0 } else { NEEDS_LOGIN })
        .json();
    assert_eq!(json["signed_in"], signed_in);
    json.get("expires").unwrap().as_str().map(|time| parse_rfc3339(time).unwrap())
}

#[test]
fn every_source_that_works_is_signed_in() {
    each_in_parallel(Source::ALL, |source| {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        sandbox.caller(&options);
        status(&sandbox, &options).succeeds().is_quiet().prints(&["Signed in."]);
    });
}

#[test]
fn a_sign_in_that_renews_itself_has_no_known_end_until_aws_refuses_it() {
    let sandbox = signed_in(-HOUR);
    status(&sandbox, WORK).succeeds().prints(&["renews itself", "Admin", START_URL]);
    assert_eq!(expiry(&sandbox, WORK, true), None);
    assert_eq!(expiry(&sandbox, "--sso-session acme", true), None);

    sandbox.aws.revoke_sso_logins();
    sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    assert_eq!(expiry(&sandbox, WORK, false), None);
    status(&sandbox, WORK)
        .prints(&["Not signed in."])
        .mentions(&["eks-token login --profile work"]);
    status(&sandbox, "--sso-session acme")
        .exits(NEEDS_LOGIN)
        .mentions(&["eks-token login --sso-session acme"]);
}

#[test]
fn a_sign_in_that_cannot_be_renewed_lasts_as_long_as_its_last_session() {
    let sandbox = signed_in(20 * MINUTE + 20);
    edit_login(&sandbox, "refreshToken", Value::Null);
    status(&sandbox, WORK).succeeds().prints(&["another 20 minutes"]);
    sandbox.caller(WORK);
    sandbox.advance(30 * MINUTE);
    assert_near(expiry(&sandbox, WORK, true).unwrap(), sandbox.local_now() + 29 * MINUTE);
    sandbox.caller(WORK);
    sandbox.advance(30 * MINUTE);
    expiry(&sandbox, WORK, false);
}

#[test]
fn a_revoked_access_token_is_known_after_one_refusal() {
    let sandbox = signed_in(HOUR);
    edit_login(&sandbox, "refreshToken", Value::Null);
    sandbox.aws.revoke_sso_logins();
    sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    expiry(&sandbox, WORK, false);
}

#[test]
fn an_mfa_role_lasts_as_long_as_the_session_behind_it() {
    for (option, seconds) in [("", HOUR), ("--mfa-session 10h", 10 * HOUR)] {
        let sandbox = guarded("");
        status(&sandbox, "").exits(NEEDS_LOGIN).mentions(&[SERIAL, "eks-token login"]);
        sandbox.caller(&format!("{option} --mfa-code {}", sandbox.aws.mfa_code(SERIAL)));
        assert_near(expiry(&sandbox, "", true).unwrap(), sandbox.local_now() + seconds - MINUTE);
        std::fs::remove_dir_all(sandbox.path(".aws/cli")).unwrap();
        expiry(&sandbox, "--keyring", false);
        sandbox.advance(seconds);
        expiry(&sandbox, "", false);
    }
}

#[test]
fn no_identity_or_an_expired_one_needs_a_person_and_a_broken_setting_is_an_error() {
    let sandbox = sandbox();
    let json =
        status(&sandbox, "--output json").exits(NEEDS_LOGIN).mentions(&["eks-token setup"]).json();
    assert_eq!(json["identity"], Value::Null);
    status(&sandbox, "--profile absent").fails(CONFIGURATION);
    sandbox.export_keys(&sandbox.aws.user("alice"));
    sandbox.set_env("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z");
    expiry(&sandbox, "", false);
}

#[cfg(unix)]
#[test]
fn it_runs_no_program_and_writes_nothing() {
    let sandbox = guarded("");
    sandbox.script("trap", r#"touch "$HOME/sprung""#);
    sandbox.write("theirs", "[default]\ncredential_process = trap\n");
    status(&sandbox, "--mfa-command trap").succeeds();
    sandbox.set_env("AWS_CONFIG_FILE", "theirs");
    status(&sandbox, "").succeeds();
    assert!(!sandbox.path("sprung").exists() && !sandbox.cache_dir().exists());
}

#[test]
fn keys_whose_noted_expiry_has_passed_seem_to_have_expired() {
    let sandbox = sandbox();
    let noted = harness::time::rfc3339(sandbox.local_now() - 2 * HOUR);
    let keys = sandbox.aws.session(ADMIN, "alice", HOUR).ini();
    sandbox.write_credentials(format!("[default]\n{keys}x_security_token_expires = {noted}\n"));
    let output = sandbox.run("status");
    assert!(!output.prints(&["seem to have expired 2 hours ago"]).stdout.contains("Signed in"));
    assert_eq!(sandbox.run("status --output json").json()["expires"], noted);
}

#[test]
fn its_help_and_that_of_logout_leave_out_the_options_that_they_only_accept() {
    let sandbox = alice();
    for command in ["status", "logout"] {
        let help = sandbox.run(&format!("{command} --help")).stdout;
        assert!(help.contains("--profile") && !help.contains("--refresh"), "{help}");
        sandbox.run(&format!("{command} --refresh --sign-in never")).succeeds();
    }
}

#[test]
fn it_agrees_with_doctor_that_a_sign_in_has_ended() {
    let invalid = Fault::Refuse(400, "InvalidRequestException", "");
    for (lifetime, fault) in [(8 * HOUR, None), (-HOUR, None), (-HOUR, Some(invalid))] {
        let sandbox = sandbox();
        sandbox.write_config(sso_config("work"));
        sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", lifetime));
        match fault {
            Some(fault) => sandbox.aws.fail(Service::SsoOidc, fault),
            None => sandbox.aws.revoke_sso_logins(),
        }
        sandbox.run("doctor --profile work").exits(1).prints(&["has ended"]);
        sandbox.run("status --profile work").exits(NEEDS_LOGIN).prints(&["Not signed in"]);
    }
}

#[test]
fn the_short_form_is_one_line_and_nothing_else() {
    let short = |sandbox: &Sandbox, options: &str, code| {
        status(sandbox, &format!("--short {options}")).exits(code).is_quiet().stdout.clone()
    };
    assert_eq!(short(&sandbox(), "", NEEDS_LOGIN), "signed out\n");
    assert_eq!(short(&signed_in(HOUR), WORK, 0), "Admin 111122223333\n");

    let sandbox = guarded("duration_seconds = 3570");
    assert_eq!(short(&sandbox, "--profile base", 0), "base\n");
    assert_eq!(short(&sandbox, "", NEEDS_LOGIN), "admin 111122223333 signed out\n");
    sandbox.caller(&format!("--mfa-code {}", sandbox.aws.mfa_code(SERIAL)));
    assert_eq!(short(&sandbox, "", 0), "admin 111122223333 58m\n");
    sandbox.run("status --short --output json").fails(USAGE);
}

#[test]
fn the_json_names_the_role_the_account_and_the_cluster() {
    let sandbox = signed_in(HOUR);
    crate::doctor::write_context(&sandbox, WORK, Value::Null);
    let fields = |options: &str| {
        let json = status(&sandbox, &format!("--output json {options}")).json();
        serde_json::json!([json["role"], json["account"], json["cluster"]]).to_string()
    };
    assert_eq!(fields(""), r#"["Admin","111122223333","prod"]"#);
    let elsewhere = format!("{WORK} --role-arn arn:aws:iam::777788889999:role/team/deploy");
    assert_eq!(fields(&elsewhere), r#"["deploy","777788889999",null]"#);
}

#[test]
#[cfg(unix)]
fn keys_that_seem_expired_get_one_line_at_a_terminal() {
    let sandbox = sandbox();
    let keys = sandbox.aws.session(ADMIN, "alice", HOUR);
    let expiry = harness::time::rfc3339(sandbox.local_now() - 10 * HOUR);
    sandbox.write_credentials(format!(
        "[default]\n{}x_security_token_expires = {expiry}\n",
        keys.ini()
    ));
    sandbox.get("").run().succeeds().is_quiet();

    let terminal = harness::Terminal::open();
    for _ in 0..3 {
        sandbox.get("").by_the_same_client().stderr(terminal.device()).run().token();
    }
    sandbox.eks_token("cache clear").stderr(terminal.device()).run().succeeds();
    terminal.wait_for("Removed");
    let warning = "the keys of the profile default seem to have expired 10 hours ago";
    assert_eq!(terminal.screen().matches(warning).count(), 1, "{}", terminal.screen());
}

#[test]
fn the_advised_login_is_the_shortest_that_works() {
    let sandbox = sandbox();
    let portal = format!("--sso-start-url {START_URL} --sso-region {}", harness::SSO_REGION);
    let entry = format!(
        "--sso-session eks-token-acme {portal} --sso-account-id 111122223333 --sso-role-name Admin"
    );
    let advice = || sandbox.get(&entry).exec_info(false).run().fails(NEEDS_LOGIN).stderr.clone();
    // With no section and no sign-in, the name alone does not say where to sign in.
    assert!(advice().contains(&format!("login --sso-session eks-token-acme {portal}\n")));

    sandbox.write_sso_login("eks-token-acme", &sandbox.aws.sso_login("alice", -HOUR));
    sandbox.aws.revoke_sso_logins();
    assert!(advice().ends_with(" eks-token login --sso-session eks-token-acme\n"), "{}", advice());
    let login = sandbox.eks_token("login --sso-session eks-token-acme --no-browser").spawn();
    sandbox.aws.approve_sign_in(&login.wait_for_word("/authorize"), "alice");
    login.wait().succeeds();
    sandbox.caller(&entry);
}
