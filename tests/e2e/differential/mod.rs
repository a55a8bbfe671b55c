//! The same configurations through the real AWS CLI and the product, comparing who results.
//!
//! A case is a machine, further arguments for `eks get-token`, and the identity expected: where the
//! chain begins, then each role assumed.

mod machine;

use harness::{Command, Sandbox};
use machine::Fact::{self, *};

use crate::support::aws_cli;

type Case = (&'static [Fact], &'static str, &'static str);

const ERROR: &str = "an error";
const SAM: &str = "sam > sso";
const DEFAULT_KEYS: Fact = Config("[default]\n{keys:dave}");

const fn profile(name: &'static str) -> Fact {
    Var("AWS_PROFILE", name)
}

#[rustfmt::skip]
const KEYS: &[Case] = &[
    (&[], "", ERROR),
    (&[EnvKeys], "", "env-user"),
    (&[EnvSession], "", "exported"),
    (&[EnvSession, Rename("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN")], "", "exported"),
    (&[EnvSession, Var("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z")], "", ERROR),
    (&[EnvKeys, Var("AWS_SESSION_TOKEN", "")], "", "env-user"),
    (&[EnvKeys, Var("AWS_ACCESS_KEY_ID", ""), DEFAULT_KEYS], "", "dave"),
    (&[EnvKeys, Var("AWS_SECRET_ACCESS_KEY", ""), DEFAULT_KEYS], "", ERROR),
    (&[DEFAULT_KEYS], "", "dave"),
    (&[Config("[profile default]\n{keys:dave}")], "", "dave"),
    (&[EnvKeys, DEFAULT_KEYS], "", "env-user"),
    (&[EnvKeys, DEFAULT_KEYS], "--profile default", "dave"),
    (&[EnvKeys, profile("file-keys")], "", "env-user"),
    (&[EnvKeys], "--profile file-keys", "bob"),
    (&[profile("file-keys")], "--profile config-keys", "carol"),
    (&[Var("AWS_DEFAULT_PROFILE", "file-keys"), DEFAULT_KEYS], "", "bob"),
    (&[Var("AWS_DEFAULT_PROFILE", "file-keys"), profile("config-keys")], "", "carol"),
    (&[], "--profile both-keys", "bob"),
    (&[profile("Team Blue")], "", "carol"),
    (&[Instance], "--profile half-keys", ERROR),
    (&[Instance, profile("mistyped")], "", ERROR),
    (&[EnvKeys, profile("mistyped")], "", ERROR),
    (&[DEFAULT_KEYS], "--profile region-only", ERROR),
    (&[Config("[bare]\n{keys:dave}")], "--profile bare", ERROR),
    (&[Config("[default]\r\n  AWS_Access_Key_ID: {id:dave}\r\n  aws_secret_access_key={secret:dave}\r")], "", "dave"),
    (&[File("other", "[file-keys]\n{keys:dave}"), Var("AWS_SHARED_CREDENTIALS_FILE", "~/other")], "--profile file-keys", "dave"),
    (&[File("other", "[default]\n{keys:dave}"), Var("AWS_CONFIG_FILE", "$HOME/other")], "", "dave"),
];

#[rustfmt::skip]
const ROLES: &[Case] = &[
    (&[EnvKeys], "--role-arn {role}/admin", "env-user > admin"),
    (&[EnvKeys], "--role-arn {role}/unknown", ERROR),
    (&[], "--profile role", "bob > admin"),
    (&[], "--profile role --role-arn {role}/ops", "bob > admin > ops"),
    (&[EnvKeys, profile("role")], "", "env-user"),
    (&[EnvKeys], "--profile role", "bob > admin"),
    (&[], "--profile role-in-credentials", "bob > admin"),
    (&[], "--profile role-with-options", "bob > partner"),
    (&[], "--profile role-without-external-id", ERROR),
    (&[Var("AWS_ROLE_SESSION_NAME", "ignored")], "--profile role", "bob > admin"),
    (&[EnvKeys, Var("AWS_ROLE_ARN", "{role}/admin")], "", "env-user"),
    (&[], "--profile long-chain", "bob > admin > ops > audit"),
    (&[], "--profile own-source", "carol > admin"),
    (&[], "--profile role-and-keys", "bob > admin"),
    (&[], "--profile over-role-and-keys", "carol > ops"),
    (&[Instance], "--profile loop-a", ERROR),
    (&[Instance], "--profile missing-source", ERROR),
    (&[Instance], "--profile empty-source", ERROR),
    (&[Instance], "--profile no-source", ERROR),
    (&[EnvKeys], "--profile two-sources", ERROR),
    (&[EnvKeys], "--profile from-environment", "env-user > admin"),
    (&[Instance], "--profile from-environment", ERROR),
    (&[EcsTask, Instance], "--profile from-container --region eu-west-1", "task > admin"),
    (&[EcsTask, Instance], "--profile from-instance --region eu-west-1", "node > admin"),
    (&[Instance], "--profile source-without-role --region eu-west-1", "carol"),
];

#[rustfmt::skip]
const SIGN_INS: &[Case] = &[
    (&[], "--profile sso", SAM),
    (&[], "--profile legacy-sso", "lee > sso"),
    (&[], "--profile sso-twice", SAM),
    (&[SignedOut, Instance], "--profile sso", ERROR),
    (&[EnvKeys, profile("sso")], "", "env-user"),
    (&[], "--profile sso-and-file-keys", SAM),
    (&[SignedOut], "--profile sso-and-file-keys", ERROR),
    (&[], "--profile sso-and-helper", SAM),
    (&[], "--profile sso-session-and-helper", "helper-user"),
    (&[Instance], "--profile half-sso", ERROR),
    (&[], "--profile role-over-sso", "sam > sso > admin"),
    (&[], "--profile console", "kim > console"),
    (&[], "--profile console-and-helper --region eu-west-1", "kim > console"),
    (&[], "--profile console-and-file-keys", "bob"),
    (&[], "--profile role-over-console --region eu-west-1", "kim > console > admin"),
    (&[], "--profile helper", "helper-user"),
    (&[Instance], "--profile failing-helper", ERROR),
    (&[], "--profile helper-and-file-keys", "bob"),
    (&[], "--profile helper-and-config-keys", "helper-user"),
    (&[], "--profile role-over-helper", "helper-user > admin"),
];

#[rustfmt::skip]
const WORKLOADS: &[Case] = &[
    (&[Irsa], "", "pod > irsa"),
    (&[Irsa, Var("AWS_ROLE_SESSION_NAME", "argo")], "", "pod > irsa"),
    (&[Irsa], "--role-arn {role}/admin", "pod > irsa > admin"),
    (&[Irsa, EnvKeys], "", "env-user"),
    (&[Irsa, DEFAULT_KEYS], "", "pod > irsa"),
    (&[Irsa, profile("sso")], "", "pod > irsa"),
    (&[Irsa, profile("role")], "", "bob > admin"),
    (&[Irsa], "--profile file-keys", "bob"),
    (&[Irsa], "--profile region-only", ERROR),
    (&[Irsa, PodIdentity, Instance], "--region eu-west-1", "pod > irsa"),
    (&[Irsa, Var("AWS_WEB_IDENTITY_TOKEN_FILE", ""), EcsTask], "", "task"),
    (&[Irsa, Var("AWS_WEB_IDENTITY_TOKEN_FILE", "missing"), Instance], "", ERROR),
    (&[Var("AWS_WEB_IDENTITY_TOKEN_FILE", "{token-file}"), Instance], "", ERROR),
    (&[], "--profile web", "job > ci"),
    (&[Irsa, profile("web")], "", "pod > irsa"),
    (&[Irsa], "--profile web", "job > ci"),
    (&[Var("AWS_ROLE_ARN", "{role}/irsa"), profile("token-file-only")], "", "job > irsa"),
    (&[Irsa, profile("role-over-web")], "", "job > ci > admin"),
    (&[PodIdentity], "", "pod-identity"),
    (&[PodIdentity], "--role-arn {role}/admin", "pod-identity > admin"),
    (&[PodIdentity, Var("AWS_CONTAINER_AUTHORIZATION_TOKEN", "stale")], "", "pod-identity"),
    (&[PodIdentity, DEFAULT_KEYS], "", "dave"),
    (&[PodIdentity], "--profile region-only", "pod-identity"),
    (&[EcsTask, Instance], "--region eu-west-1", "task"),
    (&[Instance], "", "node"),
    (&[Instance], "--profile region-only", "node"),
    (&[Instance, Var("AWS_EC2_METADATA_DISABLED", "true")], "", ERROR),
];

#[rustfmt::skip]
const REGIONS: &[Case] = &[
    (&[Var("AWS_DEFAULT_REGION", "us-west-1")], "--profile file-keys", "bob"),
    (&[Var("AWS_DEFAULT_REGION", "us-west-1"), Var("AWS_REGION", "us-west-2")], "--profile file-keys", "bob"),
    (&[Var("AWS_REGION", "us-west-2")], "--profile file-keys --region sa-east-1", "bob"),
    (&[Config("[default]\nregion = us-west-1")], "--profile config-keys", "carol"),
    (&[EnvKeys, Var("AWS_STS_REGIONAL_ENDPOINTS", "legacy")], "--region eu-west-1", "env-user"),
    (&[EnvKeys, Config("[default]\nregion = us-east-2\nuse_fips_endpoint = true")], "", "env-user"),
];

/// A case, and what the AWS CLI gives instead. docs/differences.md explains each.
#[rustfmt::skip]
const INTENDED_DIFFERENCES: &[(Case, &str)] = &[
    ((&[Config("\u{feff}[default]\n{keys:dave}")], "", "dave"), ERROR),
    ((&[Config("[profile twice]\n[profile twice]")], "--profile file-keys", "bob"), ERROR),
    ((&[Config("[default]\nrole_arn = {role}/admin # ours\nsource_profile = file-keys")], "", "bob > admin"), ERROR),
    ((&[Config("[profile a b]\n{keys:dave}"), profile("a b")], "", "dave"), ERROR),
    ((&[Config("My AWS settings\n[default]\n{keys:dave}")], "", "dave"), ERROR),
    ((&[Config("region = us-west-1\n[default]\n{keys:dave}")], "", "dave"), ERROR),
    ((&[Config("region = us-west-1"), EnvKeys], "", "env-user"), ERROR),
    ((&[Config("[default]\n{keys:dave}s3 =\n  no separator")], "", "dave"), ERROR),
    ((&[Config("[default]\n{keys:dave}s3 =\n  addressing_style: path")], "", "dave"), ERROR),
    ((&[Config("[profile other]\ns3 =\n  no separator"), DEFAULT_KEYS], "", "dave"), ERROR),
    ((&[Config("[default]\n{keys:dave}cli_history = disabled\n  role_arn = {role}/admin\n  source_profile = file-keys")], "", ERROR), "dave"),
    ((&[Config("[default]\ncredential_process = ~/../bin/helper --team 'blue one'")], "", "helper-user"), ERROR),
    ((&[Config("[profiles a]\n{keys:dave}"), profile("a")], "", ERROR), "dave"),
    ((&[profile(""), DEFAULT_KEYS], "", "dave"), ERROR),
];

/// All that a cluster or a trust policy could tell two tokens apart by.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    identity: String,
    host: String,
    /// For each call that assumed a role.
    role_options: Vec<[Option<String>; 3]>,
}

fn outcome(facts: &[Fact], arguments: &str, program: Program) -> (Outcome, String) {
    let sandbox = machine::build(facts);
    let arguments = machine::fill(&sandbox, arguments);
    let output = program(&sandbox, &format!("eks get-token --cluster-name prod {arguments}")).run();
    assert_ne!(output.code, Some(2), "a usage error\n{output}");
    if output.code != Some(0) {
        let outcome = Outcome { identity: ERROR.into(), ..Outcome::default() };
        return (outcome, output.stderr);
    }
    let caller = sandbox.who(&output, "prod");
    let mut chain: Vec<_> = [&caller.origin].into_iter().chain(&caller.roles).collect();
    chain.dedup();
    let names: Vec<_> = chain.into_iter().map(|arn| short_name(arn)).collect();
    let outcome = Outcome {
        identity: names.join(" > "),
        host: output.token().host(),
        role_options: role_options(&sandbox),
    };
    (outcome, output.stderr)
}

fn short_name(arn: &str) -> &str {
    match arn.rsplit('/').next().unwrap_or(arn) {
        name if name.starts_with("AWSReservedSSO_") => "sso",
        name => name,
    }
}

fn role_options(sandbox: &Sandbox) -> Vec<[Option<String>; 3]> {
    let is_generated = |name: &str| name.starts_with("botocore-session-");
    let calls = sandbox.aws.calls().into_iter();
    calls
        .filter(|call| call.action.starts_with("AssumeRole"))
        .map(|call| {
            [
                call.param("RoleSessionName").filter(|it| !is_generated(it)),
                call.param("ExternalId"),
                call.param("DurationSeconds"),
            ]
        })
        .collect()
}

type Program = for<'a> fn(&'a Sandbox, &str) -> Command<'a>;

/// Describes what is wrong with a case, if anything. `cli_identity` marks an intended difference.
fn mismatch((facts, arguments, identity): Case, cli_identity: Option<&str>) -> Option<String> {
    let (ours, our_stderr) = outcome(facts, arguments, Sandbox::eks_token);
    let (theirs, their_stderr) = outcome(facts, arguments, aws_cli);
    let is_right = ours.identity == identity
        && cli_identity.map_or(ours == theirs, |expected| theirs.identity == expected);
    (!is_right).then(|| {
        format!(
            "{facts:?} {arguments:?} should give {identity}\n  \
             eks-token: {ours:?} {our_stderr:?}\n  AWS CLI:   {theirs:?} {their_stderr:?}\n"
        )
    })
}

#[track_caller]
fn assert_alike(cases: &[Case]) {
    let report: String = cases.iter().flat_map(|&it| mismatch(it, None)).collect();
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn keys_and_the_choice_of_profile() {
    assert_alike(KEYS);
}

#[test]
fn roles() {
    assert_alike(ROLES);
}

#[test]
fn sign_ins_and_helpers() {
    assert_alike(SIGN_INS);
}

#[test]
fn workloads() {
    assert_alike(WORKLOADS);
}

#[test]
fn regions() {
    assert_alike(REGIONS);
}

#[test]
fn intended_differences() {
    let cases = INTENDED_DIFFERENCES.iter();
    let report: String = cases.flat_map(|&(it, cli)| mismatch(it, Some(cli))).collect();
    assert!(report.is_empty(), "\n{report}");
}
