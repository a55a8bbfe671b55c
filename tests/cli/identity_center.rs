//! IAM Identity Center profiles, and the login file that they share with the AWS CLI.

use std::fs;

use harness::time::{HOUR, MINUTE, parse_rfc3339, rfc3339};
use harness::{Fault, Role, START_URL, Sandbox, Service, sso_config};
use serde_json::{Value, json};

use crate::sources::legacy_sso_lines;
use crate::support::*;

pub const WORK: &str = "--profile work";

/// Alice has signed in, and her access token has `lifetime` left.
pub fn signed_in(lifetime: i64) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", lifetime));
    sandbox
}

pub fn saved_login(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(sandbox.sso_login_file("acme"))).unwrap()
}

pub fn edit_login(sandbox: &Sandbox, field: &str, value: Value) {
    let mut login = saved_login(sandbox);
    login[field] = value;
    sandbox.write_sso_login("acme", &login);
}

#[test]
fn asks_the_portal_for_the_profiles_role_and_leaves_a_fresh_login_alone() {
    let sandbox = signed_in(HOUR);
    let before = saved_login(&sandbox);
    assert_eq!(
        sandbox.caller(WORK).arn,
        "arn:aws:sts::111122223333:assumed-role/AWSReservedSSO_Admin_0123456789abcdef/alice"
    );
    assert_eq!(sandbox.aws.actions(), ["GetRoleCredentials"]);
    assert_eq!(saved_login(&sandbox), before);
}

#[test]
fn each_account_and_permission_set_has_its_own_session() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    sandbox.aws.assign("111122223333", "Acme", &["Admin", "Viewer"]);
    sandbox.aws.assign("444455556666", "Other", &["Admin"]);
    sandbox.write_config(sso_config("work").replace("Admin", "Viewer"));
    assert!(sandbox.caller(WORK).arn.contains("Viewer"));
    sandbox.write_config(sso_config("work").replace("111122223333", "444455556666"));
    assert_eq!(sandbox.caller(WORK).account, "444455556666");
}

#[test]
fn signing_out_ends_the_cached_session() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    fs::remove_file(sandbox.sso_login_file("acme")).unwrap();
    sandbox.get(WORK).run().fails(NEEDS_LOGIN).mentions(&["eks-token login --profile work"]);
}

#[test]
fn the_login_line_includes_a_profile_from_the_environment_and_no_browser_opens() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("\"Team Blue\""));
    let output = sandbox.get("").env("AWS_PROFILE", "Team Blue").run();
    let line = output
        .fails(NEEDS_LOGIN)
        .stderr
        .lines()
        .find_map(|line| line.split_once("eks-token login"));
    assert_eq!(shlex::split(line.unwrap().1).unwrap(), ["--profile", "Team Blue"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn refreshes_silently_and_keeps_the_file_fit_for_the_cli() {
    let sandbox = signed_in(-HOUR);
    edit_login(&sandbox, "unknownField", json!({"kept": [1, 2]}));
    let before = saved_login(&sandbox);
    assert_eq!(sandbox.caller_of(sandbox.get(WORK).run().is_quiet()).origin, "alice");

    let mut after = saved_login(&sandbox);
    let expiry = parse_rfc3339(after["expiresAt"].as_str().unwrap()).unwrap();
    assert_eq!(after["expiresAt"], rfc3339(expiry));
    assert_near(expiry, sandbox.local_now() + HOUR);
    for field in ["accessToken", "refreshToken", "expiresAt"] {
        assert_ne!(after[field], before[field]);
        after[field] = before[field].clone();
    }
    for (field, value) in before.as_object().unwrap() {
        assert_eq!(&after[field], value, "{field}");
    }

    let folder = sandbox.path(".aws/sso/cache");
    assert_eq!(
        fs::read_dir(folder).unwrap().count(),
        1,
        "other tools read every file there as JSON"
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.sso_login_file("acme").metadata().unwrap())
            & 0o777,
        0o600
    );
}

#[test]
fn follows_the_rotating_refresh_token_all_day() {
    let sandbox = signed_in(HOUR);
    for _ in 0..4 {
        sandbox.advance(2 * HOUR);
        let session = sandbox.caller(WORK);
        assert_eq!(sandbox.caller(WORK), session, "the refresh did not leave a hit behind");
    }
    assert_eq!(sandbox.aws.count("CreateToken"), 4);
}

#[test]
fn our_own_refresh_keeps_an_mfa_session_built_on_the_login() {
    let sandbox = signed_in(20 * MINUTE);
    sandbox.aws.add_role(Role::with_arn(ADMIN).needs_mfa());
    let serial = "arn:aws:iam::111122223333:mfa/alice";
    let guarded = format!("{WORK} {AS_ADMIN} --mfa-serial {serial}");
    let session = sandbox.caller(&format!("{guarded} --mfa-code {}", sandbox.aws.mfa_code(serial)));

    sandbox.advance(25 * MINUTE);
    sandbox.caller(&format!("{WORK} --refresh"));
    assert_eq!(sandbox.aws.count("CreateToken"), 1);
    assert_eq!(sandbox.caller(&guarded), session);
}

#[test]
fn many_profiles_on_one_login_refresh_it_once() {
    let sandbox = signed_in(-HOUR);
    let profile = |index| {
        format!(
            "[profile p{index}]\nsso_session = acme\nsso_account_id = 11112222333{index}\nsso_role_name = Admin\n"
        )
    };
    sandbox.write_config(sso_config("work") + &(0..5).map(profile).collect::<String>());
    (0..5).for_each(|index| sandbox.aws.assign(&format!("11112222333{index}"), "Team", &["Admin"]));
    let outputs = stampede((0..20).map(|index| sandbox.get(&format!("--profile p{}", index % 5))));
    for (index, output) in outputs.iter().enumerate() {
        assert_eq!(sandbox.caller_of(output).account, format!("11112222333{}", index % 5));
    }
    assert_eq!((sandbox.aws.count("CreateToken"), sandbox.aws.count("GetRoleCredentials")), (1, 5));
}

#[test]
fn a_sign_in_or_sign_out_during_our_refresh_is_not_overwritten() {
    for bob_signs_in in [true, false] {
        let sandbox = signed_in(-HOUR);
        let file = sandbox.sso_login_file("acme");
        sandbox.aws.hold(Service::SsoOidc);
        let refresher = sandbox.get(WORK).spawn();
        sandbox.aws.wait_for_calls("CreateToken", 1);
        fs::remove_file(&file).unwrap();
        if bob_signs_in {
            sandbox.write_sso_login("acme", &sandbox.aws.sso_login("bob", HOUR));
        }
        let theirs = fs::read(&file).ok();
        sandbox.aws.release();
        refresher.wait();

        assert_eq!(fs::read(&file).ok(), theirs);
        if bob_signs_in {
            assert_eq!(sandbox.caller(WORK).origin, "bob");
        } else {
            sandbox.get(WORK).run().fails(NEEDS_LOGIN);
        }
    }
}

#[test]
fn a_revoked_login_needs_a_new_one() {
    for lifetime in [HOUR, -HOUR] {
        let sandbox = signed_in(lifetime);
        sandbox.aws.revoke_sso_logins();
        sandbox.get(WORK).run().fails(NEEDS_LOGIN).mentions(&["eks-token login --profile work"]);
    }
}

#[test]
fn an_expired_login_that_cannot_be_refreshed_needs_a_new_one() {
    for (field, value) in
        [("refreshToken", Value::Null), ("registrationExpiresAt", json!("2020-01-01T00:00:00Z"))]
    {
        let sandbox = signed_in(-HOUR);
        edit_login(&sandbox, field, value);
        sandbox.get(WORK).run().fails(NEEDS_LOGIN);
        assert_eq!(sandbox.aws.connections(), 0);
    }
}

#[test]
fn a_damaged_login_file_needs_a_new_login() {
    let sandbox = signed_in(HOUR);
    let whole = saved_login(&sandbox).to_string();
    for text in ["", "[]", "{}", &whole[..whole.len() - 2]] {
        sandbox.write(sandbox.sso_login_file("acme"), text);
        sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    }
}

#[test]
fn an_outage_is_not_mistaken_for_an_expired_login() {
    let sandbox = signed_in(-HOUR);
    let before = saved_login(&sandbox);
    sandbox.aws.fail(Service::SsoOidc, Fault::Unavailable);
    sandbox.get(WORK).run().fails(NETWORK);
    assert_eq!(saved_login(&sandbox), before);
}

#[test]
fn an_access_token_that_still_lives_is_used_when_the_refresh_fails() {
    let sandbox = signed_in(4 * MINUTE);
    sandbox.aws.fail(Service::SsoOidc, Fault::Unavailable);
    assert_eq!(sandbox.caller(WORK).origin, "alice");
}

#[test]
fn a_role_session_outlives_the_login_that_it_came_from() {
    let sandbox = signed_in(20 * MINUTE);
    edit_login(&sandbox, "refreshToken", Value::Null);
    let session = sandbox.caller(WORK);
    sandbox.advance(30 * MINUTE);
    assert_eq!(sandbox.caller(WORK), session);
    sandbox.advance(30 * MINUTE);
    sandbox.get(WORK).run().fails(NEEDS_LOGIN);
}

#[test]
fn reads_the_expiry_as_older_clis_wrote_it() {
    let sandbox = sandbox();
    sandbox.write_config(format!("[profile work]\n{}", legacy_sso_lines()));
    let login = sandbox.aws.sso_login("alice", HOUR);
    let expiry = login["expiresAt"].as_str().unwrap().replace('Z', "UTC");
    sandbox.write_sso_login(
        START_URL,
        &json!({"accessToken": login["accessToken"], "expiresAt": expiry}),
    );
    assert_eq!(sandbox.caller(WORK).origin, "alice");
}

#[test]
fn a_profile_may_repeat_its_sessions_settings_but_not_contradict_them() {
    let sandbox = signed_in(HOUR);
    sandbox.write_config(format!("{}sso_start_url = {START_URL}\n", sso_config("work")));
    assert_eq!(sandbox.caller(WORK).origin, "alice");
    sandbox.write_config(format!("{}sso_region = eu-west-1\n", sso_config("work")));
    sandbox.get(WORK).run().fails(CONFIGURATION).mentions(&["sso_region"]);
}

#[test]
fn each_service_follows_its_own_rule_for_fips() {
    for (fips, region, oidc, portal) in [
        (
            "false",
            "us-east-2",
            "oidc.us-east-2.amazonaws.com",
            "portal.sso.us-east-2.amazonaws.com",
        ),
        (
            "true",
            "us-gov-west-1",
            "oidc.us-gov-west-1.amazonaws.com",
            "portal.sso.us-gov-west-1.amazonaws.com",
        ),
        (
            "true",
            "us-east-2",
            "oidc-fips.us-east-2.amazonaws.com",
            "portal.sso-fips.us-east-2.amazonaws.com",
        ),
    ] {
        let sandbox = signed_in(-HOUR);
        sandbox.use_real_host_names();
        sandbox.write_config(sso_config("work").replace("us-east-2", region));
        edit_login(&sandbox, "region", json!(region));
        sandbox.set_env("AWS_USE_FIPS_ENDPOINT", fips);
        sandbox.caller(&format!("{WORK} --region {region}"));
        let hosts: Vec<_> =
            sandbox.aws.calls().iter().map(|call| call.request.host().to_owned()).collect();
        assert_eq!(hosts, [oidc, portal]);
    }
}

#[test]
fn each_service_has_its_own_override() {
    let sandbox = signed_in(-HOUR);
    sandbox.set_env("AWS_ENDPOINT_URL_SSO", "https://portal.test");
    sandbox.set_env("AWS_ENDPOINT_URL_SSO_OIDC", "https://oidc.test");
    sandbox.caller(WORK);
    assert_eq!(sandbox.aws.last("CreateToken").request.host(), "oidc.test");
    assert_eq!(sandbox.aws.last("GetRoleCredentials").request.host(), "portal.test");
}
