//! IRSA, kOps, AKS and CI jobs: an OIDC token exchanged at STS.

use harness::time::{HOUR, MINUTE};
use harness::{AZURE_TENANT, CLUSTER_ISSUER, Fault, GITHUB_ISSUER, Role, Sandbox, Service};

use crate::sources::{AZURE_AUDIENCE, STS_AUDIENCE, Source, WORKLOAD};
use crate::support::*;

const ARGO: &str = "system:serviceaccount:argocd:argocd-server";

pub fn signed_in(source: Source) -> (Sandbox, String) {
    let sandbox = sandbox();
    let options = source.sign_in(&sandbox, ARGO).options;
    (sandbox, options)
}

#[test]
fn the_exchange_is_unsigned_and_named_by_the_environment() {
    let (sandbox, _) = signed_in(Source::Irsa);
    sandbox.set_env("AWS_ROLE_SESSION_NAME", "argo");
    assert_eq!(sandbox.caller("").session_name.unwrap(), "argo");
    assert_eq!(sandbox.aws.last("AssumeRoleWithWebIdentity").request.header("authorization"), None);
}

#[test]
fn the_option_assumes_its_first_role_whatever_else_is_configured() {
    let (sandbox, options) = signed_in(Source::TokenFile);
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let caller = sandbox.caller(&format!("{options} --session-name job-7 --duration 900"));
    assert_eq!((&*caller.origin, caller.session_name.as_deref()), (ARGO, Some("job-7")));
    assert_eq!(sandbox.aws.actions(), ["AssumeRoleWithWebIdentity"]);
    assert_eq!(
        sandbox.aws.last("AssumeRoleWithWebIdentity").param("DurationSeconds").unwrap(),
        "900"
    );
}

#[test]
fn the_environment_names_each_session_of_the_option_unless_an_option_does() {
    let (sandbox, options) = signed_in(Source::GitHub);
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox.set_env("AWS_ROLE_SESSION_NAME", "job-7");
    for (more, want) in [
        (String::new(), "job-7"),
        (AS_ADMIN.into(), "job-7"),
        (format!("{AS_ADMIN} --forward-session-name"), "job-7"),
        ("--session-name mine".into(), "mine"),
    ] {
        assert_eq!(sandbox.caller(&format!("{options} {more}")).session_name.unwrap(), want);
    }
    let get = sandbox.get(&options).env("AWS_ROLE_SESSION_NAME", "acme/shop");
    get.run().fails(CONFIGURATION).mentions(&["AWS_ROLE_SESSION_NAME", "'/'"]);
}

#[test]
fn a_long_duration_goes_to_the_first_role_of_a_chain_and_carries_the_job() {
    let sandbox = sandbox();
    sandbox.aws.set_web_token_lifetime(5 * MINUTE);
    let options = Source::TokenVariable.sign_in(&sandbox, ARGO).options;
    let options = format!("{options} {AS_ADMIN} --duration 14400");
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    let first = Role::with_arn(WORKLOAD).trusts_web(CLUSTER_ISSUER, STS_AUDIENCE, ARGO);
    sandbox.aws.add_role(first.clone().max_duration(HOUR));
    sandbox.get(&options).run().fails(REFUSED).mentions(&[WORKLOAD, "maximum session duration"]);

    sandbox.aws.add_role(first.max_duration(4 * HOUR));
    assert_eq!(sandbox.caller(&options).principal, ADMIN);
    sandbox.advance(3 * HOUR + 30 * MINUTE);
    assert_eq!(sandbox.caller(&options).principal, ADMIN);
}

#[test]
fn an_option_that_the_exchange_cannot_carry_is_an_error() {
    let (sandbox, options) = signed_in(Source::TokenFile);
    for (option, value) in [
        ("--external-id", "ab"),
        ("--tag", "a=b"),
        ("--source-identity", "ab"),
        ("--mfa-serial", "GAHT12345678"),
    ] {
        sandbox.get(&options).args([option, value]).run().fails(USAGE).mentions(&[option]);
    }
}

#[test]
fn a_kops_token_has_its_own_audience_and_a_file_may_end_in_a_newline() {
    let (sandbox, _) = signed_in(Source::Irsa);
    sandbox.aws.add_role(Role::with_arn(WORKLOAD).trusts_web(
        CLUSTER_ISSUER,
        "amazonaws.com",
        ARGO,
    ));
    let token = sandbox.aws.web_token(CLUSTER_ISSUER, "amazonaws.com", ARGO);
    sandbox.write("run/irsa/token", format!("{token}\r\n"));
    assert_eq!(sandbox.caller("").origin, ARGO);
    assert_eq!(
        sandbox.aws.last("AssumeRoleWithWebIdentity").param("WebIdentityToken").unwrap(),
        token
    );
}

#[test]
fn a_rotated_token_is_picked_up_and_an_expired_one_is_explained() {
    let (sandbox, _) = signed_in(Source::Irsa);
    sandbox.caller("");
    sandbox.advance(2 * HOUR);
    sandbox.get("").run().fails(REFUSED).mentions(&["expired"]);
    sandbox.inject_irsa(WORKLOAD, ARGO);
    assert_eq!(sandbox.caller("").origin, ARGO);
}

#[test]
fn a_refusal_gives_the_claims_that_the_trust_policy_must_match() {
    let (sandbox, _) = signed_in(Source::Irsa);
    for (issuer, audience, subject) in [
        (CLUSTER_ISSUER, STS_AUDIENCE, "system:serviceaccount:argocd:default"),
        (CLUSTER_ISSUER, "https://kubernetes.default.svc", ARGO),
        ("https://oidc.other.test", STS_AUDIENCE, ARGO),
    ] {
        let claims = serde_json::json!({"iss": issuer, "aud": [audience], "sub": subject, "exp": sandbox.aws.now() + HOUR});
        sandbox.write("run/irsa/token", sandbox.aws.sign_jwt(&claims));
        sandbox.get("").run().fails(REFUSED).mentions(&[
            issuer,
            audience,
            subject,
            WORKLOAD,
            "trust policy",
        ]);
    }
}

#[test]
fn a_token_that_is_not_a_jwt_is_refused_and_not_shown() {
    let (sandbox, options) = signed_in(Source::TokenFile);
    sandbox.write("jwt", sandbox.aws.user("alice").secret);
    let output = sandbox.get(&options).run();
    assert!(matches!(output.code, Some(CONFIGURATION | REFUSED)), "{output}");
}

#[test]
fn an_unreachable_identity_provider_is_retried() {
    let (sandbox, _) = signed_in(Source::Irsa);
    sandbox.aws.fail_next(
        1,
        Service::Sts,
        Fault::Refuse(400, "IDPCommunicationError", "Could not reach the provider"),
    );
    assert_eq!(sandbox.caller("").origin, ARGO);
}

#[test]
fn a_missing_or_empty_token_is_named() {
    let (sandbox, options) = signed_in(Source::TokenVariable);
    sandbox.get(&options).env_remove("JOB_JWT").run().fails(CONFIGURATION).mentions(&["JOB_JWT"]);
    sandbox.get(&options).env("JOB_JWT", "").run().fails(CONFIGURATION).mentions(&["JOB_JWT"]);
    sandbox.write("empty.jwt", "\n");
    for file in ["empty.jwt", "missing.jwt"] {
        let options = format!("--role-arn {WORKLOAD} --web-identity file:{file}");
        sandbox.get(&options).run().fails(CONFIGURATION).mentions(&[file]);
    }
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_job_that_outlives_its_session_fetches_a_fresh_token() {
    for (source, fetch) in [(Source::GitHub, "GitHubToken"), (Source::AzureMsi, "AzureMsiToken")] {
        let (sandbox, options) = signed_in(source);
        let first = sandbox.caller(&options);
        sandbox.advance(70 * MINUTE);
        assert_ne!(sandbox.caller(&options), first);
        assert_eq!(sandbox.aws.count(fetch), 2);
    }
}

#[test]
fn github_is_asked_for_the_audience_as_text_and_each_has_its_own_session() {
    let (sandbox, options) = signed_in(Source::GitHub);
    sandbox.caller(&options);
    let audience = "https://acme.test/?a=1&b=2 #3";
    sandbox.aws.add_role(Role::with_arn(WORKLOAD).trusts_web(GITHUB_ISSUER, audience, ARGO));
    sandbox.caller_of(&sandbox.get(&options).args(["--audience", audience]).run());
    assert_eq!(sandbox.aws.last("GitHubToken").param("audience").unwrap(), audience);
}

#[test]
fn a_github_job_without_the_permission_is_told_so() {
    let (sandbox, options) = signed_in(Source::GitHub);
    let get = sandbox
        .get(&options)
        .env_remove("ACTIONS_ID_TOKEN_REQUEST_URL")
        .env_remove("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
    get.run().fails(CONFIGURATION).mentions(&["id-token: write"]);
    sandbox
        .get(&options)
        .env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "stale")
        .run()
        .fails(REFUSED)
        .mentions(&["GitHub"]);
}

#[test]
fn entra_is_called_at_the_authority_for_the_audiences_scope() {
    let (sandbox, options) = signed_in(Source::Azure);
    sandbox.use_real_host_names();
    sandbox.caller(&options);
    let request = sandbox.aws.last("EntraToken").request;
    assert_eq!(request.host(), "login.microsoftonline.com");
    assert_eq!(request.path, format!("/{AZURE_TENANT}/oauth2/v2.0/token"));
    assert_eq!(request.param("scope"), format!("{AZURE_AUDIENCE}/.default"));
}

#[test]
fn a_pod_that_azure_did_not_inject_is_told_what_is_missing() {
    let (sandbox, options) = signed_in(Source::Azure);
    for name in ["AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_FEDERATED_TOKEN_FILE"] {
        sandbox.get(&options).env_remove(name).run().fails(CONFIGURATION).mentions(&[name]);
    }
}

#[test]
fn azures_refusals_are_passed_on() {
    let (sandbox, options) = signed_in(Source::Azure);
    sandbox
        .get(&options)
        .env("AZURE_CLIENT_ID", "other")
        .run()
        .fails(REFUSED)
        .mentions(&["AADSTS700213"]);
    let (sandbox, options) = signed_in(Source::AzureMsi);
    sandbox
        .get(&options)
        .env("AZURE_CLIENT_ID", "other")
        .run()
        .fails(REFUSED)
        .mentions(&["Identity not found"]);
}

#[test]
fn a_managed_identity_needs_no_client_id_and_may_be_slow_to_appear() {
    each_in_parallel([404, 410], |status| {
        let (sandbox, options) = signed_in(Source::AzureMsi);
        sandbox.unset_env("AZURE_CLIENT_ID");
        // The first call only sees whether the server is there.
        sandbox.aws.fail_next(
            2,
            Service::AzureMsi,
            Fault::Refuse(status, "not_found", "Not assigned yet"),
        );
        assert_eq!(sandbox.caller(&options).origin, ARGO);
    });
}
