//! Assuming roles, from options and from profiles.

use std::collections::BTreeMap;

use harness::time::HOUR;
use harness::{Role, Sandbox};

use crate::support::*;

fn with_profiles(config: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.write_config(config.replace("ADMIN", ADMIN));
    sandbox
}

#[test]
fn names_the_session_as_the_aws_cli_does_and_asks_for_nothing_more() {
    let sandbox = alice();
    assert_eq!(
        sandbox.caller(AS_ADMIN).arn,
        "arn:aws:sts::111122223333:assumed-role/admin/EKSGetTokenAuth"
    );
    let params = sandbox.aws.last("AssumeRole").request.params();
    assert!(params.keys().eq(["Action", "RoleArn", "RoleSessionName", "Version"]), "{params:?}");
    assert_eq!(sandbox.aws.actions(), ["AssumeRole"]);
}

#[test]
fn in_a_chain_the_name_is_for_every_hop_and_the_rest_for_the_last() {
    let sandbox = alice();
    let role = Role::with_arn("arn:aws:iam::444455556666:role/team/deploy").trusts(ADMIN);
    let last = sandbox
        .aws
        .add_role(role.needs_external_id("a+b=c/d").allows_tags().allows_source_identity());
    let options = format!(
        "{AS_ADMIN} --role-arn {last} --session-name robin@acme.test --external-id a+b=c/d --duration 900 \
         --source-identity robin --tag team=blue --tag empty= --transitive-tag team --tag"
    );
    let caller = sandbox.caller_of(&sandbox.get(&options).arg("cost centre=Zürich=1+1").run());

    assert_eq!(caller.roles, [ADMIN, &last]);
    assert_eq!(caller.source_identity.unwrap(), "robin");
    let tags = [("team", "blue"), ("empty", ""), ("cost centre", "Zürich=1+1")];
    assert_eq!(caller.tags, BTreeMap::from(tags.map(|(key, value)| (key.into(), value.into()))));
    assert_eq!(caller.transitive_tags, ["team"]);
    let sent =
        |name| sandbox.aws.calls().iter().map(|call| call.request.param(name)).collect::<Vec<_>>();
    assert_eq!(sent("RoleSessionName"), ["robin@acme.test"; 2]);
    assert_eq!(sent("DurationSeconds"), ["", "900"]);
    assert_eq!(sent("ExternalId"), ["", "a+b=c/d"]);
}

#[test]
fn a_profiles_role_uses_the_profiles_settings() {
    let sandbox = with_profiles(
        "[default]\nrole_arn = ADMIN\nsource_profile = base\n\
         role_session_name = robin\nexternal_id = shared-id\nduration_seconds = 7200\n",
    );
    sandbox.aws.add_role(Role::with_arn(ADMIN).needs_external_id("shared-id"));
    assert_eq!(sandbox.caller("").session_name.unwrap(), "robin");
    assert_eq!(sandbox.aws.last("AssumeRole").param("DurationSeconds").unwrap(), "7200");
}

#[test]
fn options_add_hops_after_a_chain_of_profiles() {
    let sandbox = with_profiles(
        "[profile first]\nrole_arn = ADMIN\nsource_profile = base\n\
         [profile second]\nrole_arn = arn:aws:iam::111122223333:role/second\nsource_profile = first\n",
    );
    let second = sandbox.aws.add_role(Role::named("second").trusts(ADMIN));
    let third = sandbox.aws.add_role(Role::named("third").trusts(&second));
    let caller = sandbox.caller(&format!("--profile second --role-arn {third}"));
    assert_eq!(caller.roles, [ADMIN, &second, &third]);
    assert_eq!(caller.origin, user("alice"));
}

#[test]
fn new_keys_in_the_source_profile_mean_a_new_session() {
    let sandbox = with_profiles("[default]\nrole_arn = ADMIN\nsource_profile = base\n");
    assert_eq!(sandbox.caller("").origin, user("alice"));

    // The same size and the same time, so that only the contents differ.
    let file = sandbox.path(".aws/credentials");
    let modified = file.metadata().unwrap().modified().unwrap();
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("bobby").ini()));
    std::fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
    assert_eq!(sandbox.caller("").origin, user("bobby"));
}

#[test]
fn forwards_the_callers_session_name() {
    let sandbox = alice();
    let options = format!("{AS_ADMIN} --forward-session-name");
    assert_eq!(sandbox.caller(&options).session_name.unwrap(), "EKSGetTokenAuth");
    sandbox.export_keys(&sandbox.aws.session(
        "arn:aws:iam::111122223333:role/staff",
        "robin@acme.test",
        HOUR,
    ));
    assert_eq!(sandbox.caller(&options).session_name.unwrap(), "robin@acme.test");
}

#[test]
fn refuses_an_option_that_sts_would_refuse_before_any_call_and_gives_the_rule() {
    let sandbox = alice();
    for (option, value, rule) in [
        ("--session-name", r"CORP\Robin Lee", "+=,.@-"),
        ("--session-name", &"n".repeat(70), "64"),
        ("--session-name", "n", "2"),
        ("--external-id", "two words", "+=,.@:/-"),
        ("--source-identity", "aws:robin", "+=,.@-"),
        ("--duration", "899", "900"),
        ("--duration", "43201", "43200"),
        ("--tag", "a&b=c", "_.:/=+-@"),
        ("--transitive-tag", "absent", "--tag"),
        ("--role-arn", "admin", "arn:"),
        ("--role-arn", "arn:aws:iam::111122223333:user/alice", "role/"),
    ] {
        sandbox.get(AS_ADMIN).args([option, value]).run().fails(USAGE).mentions(&[option, rule]);
    }
    sandbox
        .get(&format!("{AS_ADMIN} --tag team=a --tag Team=b"))
        .run()
        .fails(USAGE)
        .mentions(&["Team"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn refuses_a_bad_session_name_in_a_profile_before_any_call() {
    let sandbox = with_profiles(
        "[default]\nrole_arn = ADMIN\nsource_profile = base\nrole_session_name = CORP\\Robin Lee\n",
    );
    sandbox.get("").run().fails(CONFIGURATION).mentions(&["role_session_name", "+=,.@-"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_role_option_with_no_role_is_not_silently_dropped() {
    let sandbox = alice();
    for option in ["--source-identity robin", "--tag team=blue"] {
        sandbox.get(option).run().fails(USAGE).mentions(&["--role-arn"]);
    }
}

#[test]
fn explains_that_a_chain_is_capped_at_an_hour() {
    let sandbox = with_profiles(
        "[profile first]\nrole_arn = ADMIN\nsource_profile = base\n\
         [default]\nrole_arn = arn:aws:iam::111122223333:role/second\nsource_profile = first\nduration_seconds = 14400\n",
    );
    sandbox.aws.add_role(Role::named("second"));
    let output = sandbox.get("").run();
    assert!(matches!(output.code, Some(CONFIGURATION | REFUSED)), "{output}");
    output.mentions(&["chain", "3600"]);
}

#[test]
fn explains_a_duration_over_the_roles_maximum() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).max_duration(HOUR));
    sandbox
        .get(&format!("{AS_ADMIN} --duration 7200"))
        .run()
        .fails(REFUSED)
        .mentions(&["MaxSessionDuration"]);
}

#[test]
fn says_when_the_caller_already_has_the_role() {
    let sandbox = alice();
    let role = sandbox.aws.add_role(Role::with_arn("arn:aws:iam::111122223333:role/team/deploy"));
    sandbox.export_keys(&sandbox.aws.session(&role, "robin", HOUR));
    sandbox.get(&format!("--role-arn {role}")).run().fails(REFUSED).mentions(&["already"]);
}

#[test]
fn a_refusal_names_both_parties_and_is_not_retried() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).trusts(&user("bob")));
    sandbox.get(AS_ADMIN).run().fails(REFUSED).mentions(&[ADMIN, &user("alice"), "trust"]);
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn keys_that_aws_does_not_accept_are_refused_by_their_source() {
    let sandbox = alice();
    sandbox
        .get(AS_ADMIN)
        .env("AWS_SECRET_ACCESS_KEY", "wrong")
        .run()
        .fails(REFUSED)
        .mentions(&["SignatureDoesNotMatch"]);
    sandbox
        .get(AS_ADMIN)
        .env("AWS_ACCESS_KEY_ID", "AKIAUNKNOWN")
        .run()
        .fails(REFUSED)
        .mentions(&["InvalidClientTokenId"]);
    sandbox.export_keys(&sandbox.aws.session("arn:aws:iam::111122223333:role/staff", "robin", -1));
    sandbox.get(AS_ADMIN).run().fails(REFUSED).mentions(&["ExpiredToken"]);
}
