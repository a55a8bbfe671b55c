//! Which identity wins, as in the AWS CLI. A broken source is an error, never a step to the next.

use harness::time::{HOUR, rfc3339};
use harness::{Role, Sandbox};

use crate::sources::WORKLOAD;
use crate::support::*;

const NODE: &str = "arn:aws:iam::111122223333:role/node";

/// A machine whose instance role would answer if anything fell through to it.
fn node() -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(NODE);
    sandbox.aws.add_role(Role::with_arn(ADMIN).allows_tags());
    sandbox
}

fn write_users(sandbox: &Sandbox, names: &[&str]) {
    let section = |name: &&str| format!("[{name}]\n{}", sandbox.aws.user(name).ini());
    sandbox.write_credentials(names.iter().map(section).collect::<String>());
}

#[test]
fn environment_keys_beat_aws_profile_but_not_the_flag() {
    let sandbox = alice();
    write_users(&sandbox, &["prod", "dev"]);
    sandbox.set_env("AWS_PROFILE", "dev");
    assert_eq!(sandbox.caller("").arn, user("alice"));
    assert_eq!(sandbox.caller("--profile prod").arn, user("prod"));
}

#[test]
fn chooses_the_profile_as_the_cli_does() {
    let sandbox = node();
    write_users(&sandbox, &["default", "older", "newer"]);
    assert_eq!(sandbox.caller("").arn, user("default"));
    sandbox.set_env("AWS_DEFAULT_PROFILE", "older");
    assert_eq!(sandbox.caller("").arn, user("older"));
    sandbox.set_env("AWS_PROFILE", "newer");
    assert_eq!(sandbox.caller("").arn, user("newer"));
}

#[cfg(unix)]
#[test]
fn each_source_hides_all_those_below_it() {
    use harness::{CLUSTER_ISSUER, sso_config};

    use crate::sources::STS_AUDIENCE;

    let sandbox = node();
    let aws = &sandbox.aws;
    let mut profile = String::new();
    let mut add_to_profile = |lines: &str| {
        profile += lines;
        let session = sso_config("unused");
        sandbox.write_config(format!("{session}[default]\nregion = eu-west-1\n{profile}"));
    };
    let origin = || sandbox.caller("").origin;
    assert_eq!(origin(), NODE);

    sandbox.inject_pod_identity(ADMIN);
    assert_eq!(origin(), ADMIN);

    add_to_profile(&aws.user("config").ini());
    assert_eq!(origin(), user("config"));

    sandbox.write("helper.json", aws.user("helper").process_json().to_string());
    add_to_profile("credential_process = cat helper.json\n");
    assert_eq!(origin(), user("helper"));

    sandbox.write_console_login("console", &aws.console_login(ADMIN, "console", HOUR));
    add_to_profile("login_session = console\n");
    assert_eq!(origin(), "console");

    write_users(&sandbox, &["default", "base"]);
    assert_eq!(origin(), user("default"));

    sandbox.write_sso_login("acme", &aws.sso_login("sso", HOUR));
    add_to_profile("sso_session = acme\nsso_account_id = 111122223333\nsso_role_name = Admin\n");
    assert_eq!(origin(), "sso");

    aws.add_role(Role::with_arn(WORKLOAD).trusts_web(CLUSTER_ISSUER, STS_AUDIENCE, "pod"));
    sandbox.inject_irsa(WORKLOAD, "pod");
    assert_eq!(origin(), "pod");

    add_to_profile(&format!("role_arn = {ADMIN}\nsource_profile = base\n"));
    assert_eq!(origin(), user("base"));

    sandbox.export_keys(&aws.user("environment"));
    assert_eq!(origin(), user("environment"));
}

#[test]
fn the_profile_flag_turns_off_irsa() {
    let sandbox = node();
    write_users(&sandbox, &["prod"]);
    sandbox.inject_irsa(WORKLOAD, "pod");
    assert_eq!(sandbox.caller("--profile prod").arn, user("prod"));
}

#[test]
fn a_profile_with_no_credentials_leaves_them_to_the_machine() {
    let sandbox = node();
    sandbox.write_config("[profile eu]\nregion = eu-west-1\n");
    assert_eq!(sandbox.caller("--profile eu").principal, NODE);
}

#[test]
fn a_mistyped_profile_is_named_with_its_near_matches() {
    let sandbox = node();
    write_users(&sandbox, &["production", "sandbox"]);
    let facts = ["prodution", "production"];
    sandbox.get("--profile prodution").run().fails(CONFIGURATION).mentions(&facts);
    sandbox
        .get("")
        .env("AWS_PROFILE", "prodution")
        .run()
        .fails(CONFIGURATION)
        .mentions(&facts)
        .mentions(&["AWS_PROFILE"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_broken_profile_is_an_error_that_names_the_setting() {
    let sandbox = node();
    for (lines, named) in [
        ("aws_access_key_id = AKIAFAKE", "aws_secret_access_key"),
        ("role_arn = ROLE", "source_profile"),
        ("role_arn = ROLE\nsource_profile = gone", "gone"),
        ("role_arn = ROLE\nsource_profile = default", "default"),
        (
            "role_arn = ROLE\nsource_profile = b\n[profile b]\nrole_arn = ROLE\nsource_profile = default",
            "default",
        ),
        ("role_arn = ROLE\nsource_profile = empty\n[profile empty]\nregion = eu-west-1", "empty"),
        ("role_arn = ROLE\ncredential_source = Ec2", "Ec2InstanceMetadata"),
        ("role_arn = ROLE\ncredential_source = Environment", "AWS_ACCESS_KEY_ID"),
        ("role_arn = ROLE\ncredential_source = EcsContainer", "AWS_CONTAINER_CREDENTIALS"),
        (
            "role_arn = ROLE\ncredential_source = Ec2InstanceMetadata\nsource_profile = b",
            "credential_source",
        ),
        ("role_arn = ROLE\nweb_identity_token_file = missing.jwt", "missing.jwt"),
        ("web_identity_token_file = missing.jwt", "role_arn"),
        ("sso_session = gone\nsso_account_id = 111122223333\nsso_role_name = Admin", "gone"),
        (
            "sso_start_url = https://acme.awsapps.com/start\nsso_region = us-east-2\nsso_role_name = Admin",
            "sso_account_id",
        ),
        ("credential_process = no-such-helper", "no-such-helper"),
    ] {
        sandbox.write_config(format!("[default]\n{}\n", lines.replace("ROLE", ADMIN)));
        let output = sandbox.get("").run();
        assert!(
            output.code == Some(CONFIGURATION) && output.stderr.contains(named),
            "{lines}\n{output}"
        );
    }
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_broken_environment_is_an_error_that_names_the_variable() {
    let sandbox = node();
    sandbox.write("jwt", "a.b.c");
    for (name, value, named) in [
        ("AWS_ACCESS_KEY_ID", "AKIAFAKE", "AWS_SECRET_ACCESS_KEY"),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "jwt", "AWS_ROLE_ARN"),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "not a url", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
    ] {
        sandbox.get("").env(name, value).run().fails(CONFIGURATION).mentions(&[named]);
    }
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn empty_variables_count_as_unset() {
    let sandbox = node();
    write_users(&sandbox, &["default"]);
    for name in [
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_ENDPOINT_URL_STS",
        "AWS_CA_BUNDLE",
        "AWS_REGION",
        "EKS_TOKEN_CACHE_DIR",
        "EKS_TOKEN_KEYRING",
        "EKS_TOKEN_LOG",
    ] {
        sandbox.set_env(name, "");
    }
    assert_eq!(sandbox.caller(AS_ADMIN).origin, user("default"));
    assert_eq!(sandbox.cache_files("session-").len(), 1);
}

#[test]
fn the_older_security_token_beats_the_session_token() {
    let sandbox = node();
    let keys = sandbox.aws.session(ADMIN, "robin", HOUR);
    sandbox.export_keys(&keys);
    sandbox.set_env("AWS_SESSION_TOKEN", "stale");
    sandbox.set_env("AWS_SECURITY_TOKEN", keys.session_token.unwrap());
    assert_eq!(sandbox.caller("--output token").principal, ADMIN);
}

#[test]
fn environment_keys_past_their_stated_end_are_an_error() {
    let sandbox = node();
    sandbox.export_keys(&sandbox.aws.session(ADMIN, "robin", -HOUR));
    sandbox.set_env("AWS_CREDENTIAL_EXPIRATION", rfc3339(sandbox.aws.now() - HOUR));
    sandbox.get("").run().fails(CONFIGURATION).mentions(&["AWS_CREDENTIAL_EXPIRATION"]);
}

#[test]
fn a_source_profiles_keys_beat_its_own_role() {
    let sandbox = node();
    write_users(&sandbox, &["base"]);
    sandbox.write_config(format!(
        "[default]\nrole_arn = {ADMIN}\nsource_profile = base\n\
         [profile base]\nrole_arn = {WORKLOAD}\nsource_profile = base\n"
    ));
    assert_eq!(sandbox.caller("").roles, [ADMIN]);
    sandbox.aws.add_role(Role::with_arn(WORKLOAD));
    assert_eq!(sandbox.caller("--profile base").roles, [WORKLOAD]);
}

#[test]
fn credential_source_picks_its_source_whatever_else_is_there() {
    let sandbox = node();
    sandbox.export_keys(&sandbox.aws.user("alice"));
    sandbox.inject_pod_identity(WORKLOAD);
    for (source, origin) in [
        ("Environment", &*user("alice")),
        ("EcsContainer", WORKLOAD),
        ("Ec2InstanceMetadata", NODE),
    ] {
        sandbox.write_config(format!(
            "[profile hop]\nrole_arn = {ADMIN}\ncredential_source = {source}\n"
        ));
        let caller = sandbox.caller("--profile hop");
        assert_eq!((&*caller.origin, &*caller.principal), (origin, ADMIN));
    }
}

#[test]
fn no_credentials_anywhere_is_a_configuration_error() {
    sandbox().get("").run().fails(CONFIGURATION).mentions(&["credentials"]);
}
