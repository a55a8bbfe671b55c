//! What a release stored, later ones must open. These entries stay as they are: add new ones beside them.
#![cfg(unix)]

use harness::{Sandbox, set_mode};

use crate::support::*;

/// When the entries were written: 2030-01-01T00:00:00Z.
const WRITTEN: i64 = 1_893_456_000;

const SESSION: (&str, &str) = (
    "session-c27448d6fc46da8eb934bf30fbc134a117d07d96",
    r#"eks-token-cache 1 a70d2e1e092b1c0136441defaffcdfd514dd2a8a
{"written_micros":1893456000000000,"expires":1893459540,"sealed":false,"label":"stored"}
{"keys":{"access_key_id":"ASIASTORED","secret_access_key":"made-up","session_token":"made-up","expires":1893459600},"offset":0,"instance_region":null}"#,
);
const TOKEN: (&str, &str) = (
    "token-c27448d6fc46da8eb934bf30fbc134a117d07d961d226fe4c4219fb5b0b33db8fb0c5e14ceda3ec9",
    r#"eks-token-cache 1 161847918969815ab51e62f512d2403b74869b3c
{"written_micros":1893456000000000,"expires":1893456840,"sealed":false,"label":"stored"}
{"value":"k8s-aws-v1.stored","expires":1893456840}"#,
);

/// The identity that the entries belong to, a minute after they were written. AWS does not know its keys.
fn holding(entries: &[(&str, &str)]) -> Sandbox {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.advance(WRITTEN + 60 - sandbox.local_now());
    sandbox.set_env("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE");
    sandbox.set_env("AWS_SECRET_ACCESS_KEY", "made-up");
    for (name, contents) in entries {
        set_mode(sandbox.write(sandbox.cache_dir().join(name), contents), 0o600);
    }
    sandbox
}

#[test]
fn a_session_of_version_1_signs_a_token() {
    let sandbox = holding(&[SESSION]);
    assert!(sandbox.get(AS_ADMIN).run().token().url().as_str().contains("Credential=ASIASTORED"));
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_token_of_version_1_is_served() {
    let sandbox = holding(&[TOKEN]);
    let output = sandbox.get(AS_ADMIN).run();
    assert_eq!((output.token().0.as_str(), output.expiry()), ("k8s-aws-v1.stored", WRITTEN + 840));
}

#[test]
fn an_entry_of_a_later_version_is_a_miss_and_is_left_alone() {
    let later = TOKEN.1.replace("eks-token-cache 1 ", "eks-token-cache 2 ");
    let sandbox = holding(&[(TOKEN.0, &later)]);
    sandbox.get(AS_ADMIN).run().fails(REFUSED);
    sandbox.run("cache list").succeeds().prints(&["another version"]);
    assert_eq!(sandbox.read(sandbox.cache_dir().join(TOKEN.0)), later);
}

const GUARDED: &str = "--role-arn arn:aws:iam::111122223333:role/admin --mfa-serial arn:aws:iam::111122223333:mfa/alice";

/// A session's key holds the endpoints, so here none of them names a port that changes.
fn as_released() -> Sandbox {
    let sandbox = sandbox();
    sandbox.unset_env("AWS_ENDPOINT_URL");
    sandbox.set_env("AWS_EC2_METADATA_DISABLED", "true");
    sandbox.set_env("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:0");
    sandbox
}

/// A home with the files in `released/CASE`, 20 minutes after they were written. Commit 37f9ee2 wrote
/// `sign-in` and `helper`, and commit 5007421 the others.
fn upgraded(case: &str) -> Sandbox {
    let sandbox = as_released();
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/released").join(case);
    let failure = std::fs::read_to_string(folder.join("failure-last-get")).unwrap();
    let body: serde_json::Value = serde_json::from_str(failure.lines().last().unwrap()).unwrap();
    sandbox.advance(body["time"].as_i64().unwrap() + 1200 - sandbox.local_now());
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        let place = match file.file_name().to_str().unwrap() {
            "config" => sandbox.path(".aws/config"),
            "keys.json" => sandbox.path("keys.json"),
            "sign-in.json" => sandbox.sso_login_file("acme"),
            entry => sandbox.cache_dir().join(entry),
        };
        set_mode(sandbox.write(place, std::fs::read(file.path()).unwrap()), 0o600);
    }
    sandbox
}

#[test]
fn a_session_that_cost_a_code_in_a_region_survives_the_upgrade() {
    let sandbox = upgraded("keys-in-a-region");
    sandbox.run(&format!("get --cluster-name prod {GUARDED} --refresh")).fails(NEEDS_LOGIN);
    let connections = sandbox.aws.connections();
    for cluster in ["prod", "staging"] {
        sandbox.run(&format!("get --cluster-name {cluster} {GUARDED}")).token();
    }
    assert_eq!(sandbox.aws.connections(), connections);
}

#[test]
fn one_from_the_global_endpoint_is_a_miss() {
    upgraded("keys").run(&format!("get --cluster-name prod {GUARDED}")).fails(NEEDS_LOGIN);
}

#[test]
fn logout_finds_sessions_that_do_not_say_where_they_came_from() {
    for case in ["sign-in", "keys", "keys-in-a-region", "mfa-session", "helper-by-person"] {
        let sandbox = upgraded(case);
        sandbox.run(&format!("logout {GUARDED}")).succeeds();
        assert_eq!(sandbox.cache_files("session-").len(), 0, "{case}");
    }
}

#[test]
fn a_session_that_was_stored_under_a_helpers_environment_is_a_miss() {
    upgraded("helper").run(&format!("get --cluster-name prod {GUARDED}")).fails(NEEDS_LOGIN);
}

#[test]
fn logout_removes_an_entry_of_a_kind_that_this_version_does_not_know() {
    let sandbox = upgraded("successor");
    assert_eq!(sandbox.cache_files("signin-").len(), 1);
    sandbox.run("logout").succeeds();
    assert_eq!(sandbox.cache_files("signin-").len(), 0);
}

#[test]
fn the_last_failure_of_the_first_release_can_be_read() {
    upgraded("helper").run("doctor --output json").prints(&["role/gone"]);
}
