//! Faults between the entry and the cluster.

use harness::time::{HOUR, MINUTE};
use harness::{CLUSTER_ISSUER, Cluster, Fault, Role, Sandbox, Service, sso_config};
use serde_json::{Value, json};

use super::{diagnose, diagnose_context};
use crate::sources::Source;
use crate::support::*;

#[test]
fn every_source_passes_when_it_is_sound() {
    each_in_parallel(Source::safe_in_a_kubeconfig(), |source| {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        let diagnosis = diagnose_context(&sandbox, &options, Value::Null);
        for step in ["entry", "identity", "cache", "clock", "sts", "token"] {
            diagnosis.says(step, "ok", &[]);
        }
    });
}

#[test]
fn environment_keys_that_hide_the_profile() {
    let sandbox = alice();
    sandbox.write_credentials(format!(
        "[dev]\n{}[bare]\nregion = eu-west-1\n",
        sandbox.aws.user("dev").ini()
    ));
    let naming = |profile| json!({"env": [{"name": "AWS_PROFILE", "value": profile}]});

    diagnose_context(&sandbox, "", naming("dev"))
        .blames("identity", &["AWS_ACCESS_KEY_ID", "hides the profile dev", "--profile dev"])
        .says("sts", "ok", &["user/alice"]);
    diagnose_context(&sandbox, "--profile dev", naming("dev")).says("identity", "ok", &[]).says(
        "sts",
        "ok",
        &["user/dev"],
    );
    diagnose_context(&sandbox, "", naming("bare")).says("identity", "ok", &[]);
}

#[test]
fn a_login_that_has_expired() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    let mut login = sandbox.aws.sso_login("alice", -HOUR);
    login["refreshToken"] = Value::Null;
    sandbox.write_sso_login("acme", &login);

    diagnose_context(&sandbox, "--profile work", Value::Null)
        .blames("identity", &["has ended", "eks-token login --profile work"]);
}

#[test]
fn a_login_that_get_could_not_refresh() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", -HOUR));
    sandbox.aws.revoke_sso_logins();
    sandbox.get("--profile work").run().fails(NEEDS_LOGIN);

    diagnose_context(&sandbox, "--profile work", Value::Null)
        .blames("identity", &["has ended", "eks-token login"]);
}

#[test]
fn a_clock_that_is_off() {
    for (shift, words) in
        [(40 * MINUTE, "40 minutes ahead of"), (-40 * MINUTE, "40 minutes behind")]
    {
        let sandbox = alice();
        sandbox.move_local_clock(shift);
        diagnose_context(&sandbox, "", Value::Null).blames("clock", &[words]).says(
            "token",
            "ok",
            &[],
        );
        diagnose_context(&sandbox, AS_ADMIN, Value::Null).says(
            "clock",
            "warning",
            &[words, "corrects"],
        );
    }
}

#[test]
fn a_large_token_is_no_fault_until_a_cluster_refuses_it() {
    let sandbox = alice();
    sandbox.aws.set_session_token_length(3000);
    diagnose_context(&sandbox, AS_ADMIN, Value::Null).says(
        "token",
        "warning",
        &["4,096", "session tags"],
    );
}

#[test]
fn expired_keys_that_hide_the_profiles_own_source() {
    let sandbox = sandbox();
    let role = sandbox.aws.add_role(Role::with_arn(ADMIN));
    let keys = sandbox.aws.session(&role, "alice", HOUR).ini();
    sandbox.write_credentials(format!("[dev]\n{keys}"));
    sandbox.write_config("[profile dev]\ncredential_process = vault-login\n[profile over]\nsource_profile = dev\nrole_arn = ".to_owned() + ADMIN);
    sandbox.advance(2 * HOUR);
    for options in ["--profile dev", "--profile over"] {
        let diagnosis = diagnose_context(&sandbox, options, Value::Null);
        diagnosis.blames("identity", &["expired", "credentials", "credential_process", "[dev]"]);
        assert!(!diagnosis.text("sts").contains("Renew"));
    }
}

#[test]
fn an_expiry_that_a_sign_in_tool_noted_beside_the_keys() {
    let sandbox = sandbox();
    let keys = sandbox.aws.session(&sandbox.aws.add_role(Role::with_arn(ADMIN)), "alice", HOUR);
    sandbox.write_credentials(format!(
        "[default]\n{}aws_expiration = 2020-01-01T00:00:00Z\n",
        keys.ini()
    ));
    diagnose_context(&sandbox, "", Value::Null).says(
        "identity",
        "warning",
        &["days ago", "still work"],
    );
    sandbox.aws.revoke(&keys.id);
    diagnose(&sandbox, "").blames("identity", &["days ago", "Sign in again"]);
}

#[test]
fn a_role_that_does_not_trust_the_caller() {
    let sandbox = alice();
    let role = sandbox.aws.add_role(Role::named("guarded").trusts(&user("bob")));
    let diagnosis = diagnose(&sandbox, &format!("--cluster-name prod --role-arn {role}"));
    diagnosis.blames("sts", &[&role, "trust policy", &user("alice")]).says("entry", "skipped", &[]);
}

#[test]
fn a_web_identity_that_the_role_does_not_trust_gets_a_statement_that_would() {
    let sandbox = sandbox();
    let subject = "system:serviceaccount:argocd:made-by-a-chart";
    let role = sandbox.aws.add_role(Role::named("web").trusts_web(
        CLUSTER_ISSUER,
        "sts.amazonaws.com",
        "another",
    ));
    sandbox.inject_irsa(&role, subject);
    let issuer = CLUSTER_ISSUER.strip_prefix("https://").unwrap();

    for options in ["", AS_ADMIN] {
        let text = diagnose(&sandbox, &format!("--cluster-name prod {options}"))
            .blames("sts", &[subject])
            .text("sts");
        let statement: Value =
            serde_json::from_str(&text[text.find("\n{").expect(&text)..]).unwrap();
        let want = json!({
            "Effect": "Allow",
            "Principal": {"Federated": format!("arn:aws:iam::111122223333:oidc-provider/{issuer}")},
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": {"StringEquals": {format!("{issuer}:aud"): "sts.amazonaws.com", format!("{issuer}:sub"): subject}},
        });
        assert_eq!(statement, want);
    }

    sandbox.inject_irsa(&role, "another");
    let text = diagnose(&sandbox, &format!("--cluster-name prod {AS_ADMIN}"))
        .blames("sts", &[ADMIN])
        .text("sts");
    assert!(!text.contains("Federated"), "the next hop was refused, not the exchange: {text}");
}

fn pod() -> Sandbox {
    let sandbox = sandbox();
    let token =
        sandbox.aws.web_token(CLUSTER_ISSUER, "kubernetes", "system:serviceaccount:ci:runner");
    sandbox.set_env("EKS_TOKEN_TEST_SERVICE_ACCOUNT_TOKEN", sandbox.write("run/token", token));
    sandbox.set_env("KUBERNETES_SERVICE_HOST", "10.100.0.1");
    sandbox
}

#[test]
fn a_pod_into_which_nothing_was_injected() {
    const OPTIONS: &str = "--cluster-name prod --region eu-west-1";
    let sandbox = pod();
    diagnose(&sandbox, OPTIONS).blames("identity", &["neither IRSA nor Pod Identity", "ci/runner"]);

    let node = sandbox.aws.add_role(Role::named("node"));
    sandbox.aws.set_instance_role(&node);
    let mut cluster =
        Cluster { endpoint: sandbox.aws.tls_url(), ..Cluster::new("prod", "eu-west-1") };
    sandbox.aws.add_cluster(cluster.clone());
    diagnose(&sandbox, OPTIONS).says(
        "identity",
        "warning",
        &["node's role", "--namespace ci --service-account runner"],
    );

    cluster.pod_identities = vec![
        ["ci".into(), "other".into(), node.clone()],
        ["ci".into(), "runner".into(), ADMIN.into()],
    ];
    sandbox.aws.add_cluster(cluster);
    diagnose(&sandbox, OPTIONS).blames("identity", &[ADMIN, "Restart the pod"]);

    sandbox.aws.deny_eks(&node, "ListPodIdentityAssociations");
    diagnose(&sandbox, OPTIONS).says("identity", "warning", &["cannot be read"]);

    sandbox.inject_pod_identity(&node);
    diagnose(&sandbox, OPTIONS).says("identity", "ok", &[]);
}

#[test]
fn a_cache_that_cannot_be_used() {
    let sandbox = alice();
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", sandbox.write("a-file", "").join("cache"));
    diagnose_context(&sandbox, AS_ADMIN, Value::Null)
        .says("cache", "warning", &["a-file", "EKS_TOKEN_CACHE_DIR"])
        .says("token", "ok", &[]);
}

// Elsewhere, `--keyring` would reach the developer's own keyring.
#[cfg(target_os = "linux")]
#[test]
fn a_keyring_that_cannot_be_used() {
    diagnose_context(&alice(), "--keyring", Value::Null).says("cache", "warning", &["keyring"]);
}

#[test]
fn the_last_failed_get_is_shown_with_its_identity() {
    let sandbox = alice();
    sandbox.get("--role-arn arn:aws:iam::111122223333:role/gone").run().fails(REFUSED);
    sandbox.advance(5 * MINUTE);

    diagnose_context(&sandbox, "", Value::Null).says(
        "cache",
        "warning",
        &["5 minutes ago", "from the environment -> role", "role/gone", "AccessDenied"],
    );
}

#[test]
fn an_outage_is_put_down_to_sts() {
    let sandbox = alice();
    sandbox.aws.fail(Service::Sts, Fault::Unavailable);
    diagnose_context(&sandbox, "", Value::Null).blames("sts", &["STS"]).says(
        "clock",
        "skipped",
        &[],
    );
}

#[test]
fn a_cluster_with_another_number_is_not_suggested() {
    let sandbox = alice();
    sandbox.aws.add_cluster(Cluster::new("prod-1", "eu-west-1"));
    let output = sandbox.run("doctor --cluster-name prod-2 --region eu-west-1 --verbose");
    assert!(
        output.stdout.contains("has no cluster") && !output.stdout.contains("prod-1"),
        "{output}"
    );
}

#[test]
fn a_name_that_the_account_does_not_have() {
    let sandbox = alice();
    sandbox.aws.add_cluster(Cluster::new("prod", "eu-west-1"));
    diagnose(&sandbox, "--cluster-name prd --region eu-west-1")
        .blames("cluster-name", &["Did you mean \"prod\""]);
    diagnose(&sandbox, "--cluster-name prod").says("cluster-name", "skipped", &["--region"]);

    sandbox.aws.deny_eks(&user("alice"), "DescribeCluster");
    diagnose(&sandbox, "--cluster-name prod --region eu-west-1")
        .says("cluster-name", "skipped", &["eks:DescribeCluster"])
        .says("cluster", "skipped", &["eks:DescribeCluster"]);
}

#[test]
fn a_cluster_cannot_be_checked_with_a_sign_in_alone() {
    let sandbox = crate::identity_center::signed_in(harness::time::HOUR);
    diagnose(&sandbox, "--cluster-name prod --sso-session acme")
        .blames("identity", &["several roles"]);
}
