//! What a CI job or a pod leaves in the cache is of no use without that job's own secret.

use harness::{Role, Sandbox};

use crate::sources::{Source, WORKLOAD};
use crate::support::*;
use crate::web_identity::signed_in;

const EXCHANGE: &str = "AssumeRoleWithWebIdentity";

/// A token is usable by itself, and hides its session token in base64.
#[track_caller]
fn assert_nothing_usable_is_cached(sandbox: &Sandbox) {
    assert!(!sandbox.cache_files("session-").is_empty());
    let stored = all_text_under(&sandbox.cache_dir());
    sandbox.aws.assert_no_secret_in(&stored);
    assert!(!stored.contains("k8s-aws-v1."), "{stored}");
}

#[test]
fn every_session_and_token_of_a_job_is_encrypted_and_its_later_steps_reuse_them() {
    use Source::*;
    let sources = [Irsa, ProfileWebIdentity, TokenFile, TokenVariable, GitHub, Azure, AzureDevOps];
    each_in_parallel(sources, |source| {
        let (sandbox, options) = signed_in(source);
        sandbox.aws.add_role(Role::with_arn(ADMIN));
        let options = format!("{options} {AS_ADMIN}");

        let first = sandbox.get(&options).run();

        assert_nothing_usable_is_cached(&sandbox);
        sandbox.advance(60);
        assert_eq!(sandbox.get(&options).run().token().0, first.token().0);
        sandbox.run(&format!("get --cluster-name other {options}")).succeeds();
        sandbox.run(&format!("whoami {options}")).succeeds().prints(&[ADMIN]);
        assert_eq!((sandbox.aws.count(EXCHANGE), sandbox.aws.count("AssumeRole")), (1, 1));
        assert_nothing_usable_is_cached(&sandbox);
    });
}

#[test]
fn a_rotated_token_file_costs_one_exchange() {
    let (sandbox, _) = signed_in(Source::Irsa);
    let subject = sandbox.caller("").origin;
    sandbox.advance(60);
    sandbox.inject_irsa(WORKLOAD, &subject);
    assert_eq!(sandbox.caller(""), sandbox.caller(""));
    assert_eq!(sandbox.aws.count(EXCHANGE), 2);
}

#[cfg(unix)]
#[test]
fn a_source_with_no_secret_of_its_own_takes_the_jobs() {
    let cases = [
        (Source::TokenCommand, "", "BUILDKITE_AGENT_ACCESS_TOKEN", EXCHANGE),
        (Source::TokenCommand, "", "BUILDKITE_AGENT_JOB_API_TOKEN", EXCHANGE),
        (Source::TokenCommand, "--reuse-helper 1h", "CIRCLE_OIDC_TOKEN_V2", EXCHANGE),
        (Source::Helper, AS_ADMIN, "CI_JOB_TOKEN", "AssumeRole"),
        (Source::Google, "", "CI_JOB_TOKEN", EXCHANGE),
        (Source::Instance, AS_ADMIN, "SYSTEM_ACCESSTOKEN", "AssumeRole"),
        (Source::EnvironmentKeys, AS_ADMIN, "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "AssumeRole"),
    ];
    each_in_parallel(cases, |(source, more, variable, call)| {
        let sandbox = sandbox();
        let options = format!("{} {more}", source.sign_in(&sandbox, "alice").options);
        sandbox.aws.add_role(Role::with_arn(ADMIN));
        let step_of = |job| sandbox.caller_of(&sandbox.get(&options).env(variable, job).run());

        let (first, second) = (step_of("first-secret"), step_of("second-secret"));

        assert_ne!(first, second);
        assert_eq!((step_of("first-secret"), step_of("second-secret")), (first, second));
        assert_eq!(sandbox.aws.count(call), 2);
        assert_nothing_usable_is_cached(&sandbox);
    });
}

#[test]
fn a_person_who_exports_such_a_variable_keeps_their_session() {
    let (sandbox, serial) = (alice(), "arn:aws:iam::111122223333:mfa/alice");
    let options = format!("{AS_ADMIN} --mfa-serial {serial}");
    let caller = sandbox.caller(&format!("{options} --mfa-code {}", sandbox.aws.mfa_code(serial)));
    sandbox.set_env("CI_JOB_TOKEN", "a personal access token");
    assert_eq!(sandbox.caller(&options), caller);

    let (sandbox, _) = signed_in(Source::IdentityCenter);
    let caller = sandbox.caller("");
    sandbox.set_env("CI_JOB_TOKEN", "a personal access token");
    assert_eq!(sandbox.caller(""), caller);
}

#[test]
fn logout_removes_a_jobs_entries_without_its_secret() {
    let (sandbox, options) = signed_in(Source::TokenVariable);
    sandbox.caller(&options);
    sandbox.unset_env("JOB_JWT");
    sandbox.run("cache list").succeeds().prints(&[WORKLOAD, "(encrypted)"]);
    sandbox.run("logout").succeeds();
    assert!(sandbox.cache_files("session-").is_empty() && sandbox.cache_files("token-").is_empty());
}
