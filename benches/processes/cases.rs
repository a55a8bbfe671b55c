//! What is timed.

use harness::Sandbox;
use serde_json::json;

use crate::measure::{Case, Subject};
use crate::support::{
    Cluster, SecretService, Source, V1BETA1, exec_entry, kubeconfig_as_the_cli_writes_it,
    other_profiles, peer, sandbox, tool,
};
use crate::{rsa_endpoint, scale};

pub const PLUGINS: &[Case] = &[
    ("Empty Rust program", 100, || empty_program("empty")),
    ("Empty program, linked as ours is", 100, || empty_program("floor")),
    ("Cache hit, role", 100, || ours(Source::Role)),
    ("Static keys, no cache", 100, || ours(Source::StaticKeys)),
    ("Cache hit, keyring", 10, hit_with_keyring),
    ("`secret-tool lookup` of the keyring's key", 10, secret_tool),
    ("Cache hit among 10,000 entries", 50, scale::hit_among::<10_000>),
    ("Cache hit, 2,000 profiles", 50, || hit_with_profiles(2_000)),
    ("Cache hit, 20,000 profiles", 10, || hit_with_profiles(20_000)),
    ("Cold AssumeRole over TLS", 20, cold_role),
    ("`status --profile`", 50, scale::status_of_a_profile),
    ("`status`, 50 contexts", 20, scale::status_among_contexts::<50>),
    ("`kubeconfig convert`, 2,000 contexts", 1, convert::<2_000>),
    ("`kubeconfig convert`, 10,000 contexts", 1, convert::<10_000>),
    ("aws-iam-authenticator, static keys", 10, authenticator),
    ("AWS CLI, static keys", 1, || cli(Source::StaticKeys)),
    ("AWS CLI, role (its cache is warm)", 1, || cli(Source::Role)),
];

pub const SOURCES: &[Case] = &[
    PLUGINS[0],
    ("Hit, chain of roles", 50, || ours(Source::RoleChain)),
    ("Hit, role with MFA", 50, || ours(Source::Mfa)),
    ("Hit, `--mfa-session`", 50, || ours(Source::MfaSession)),
    ("Hit, Identity Center profile", 50, || ours(Source::IdentityCenter)),
    ("Hit, `--sso-*` options", 50, || ours(Source::IdentityCenterOptions)),
    ("Hit, `aws login`", 50, || ours(Source::ConsoleLogin)),
    ("Hit, `--reuse-helper`", 50, || ours(Source::ReusedHelper)),
    ("Hit, IRSA", 50, || ours(Source::Irsa)),
    ("Hit, `github`", 50, || ours(Source::GitHub)),
    ("Hit, `azure`", 50, || ours(Source::Azure)),
    ("Hit, `azure-devops:`", 50, || ours(Source::AzureDevOps)),
];

pub const ASKED_SOURCES: &[Case] = &[
    PLUGINS[0],
    ("The helper alone", 50, helper_alone),
    ("`credential_process`", 50, || ours(Source::Helper)),
    ("`credential_process`, and a cached role", 50, || with_a_role(Source::Helper)),
    ("`command:`, and its cached session", 50, || ours(Source::TokenCommand)),
    ("EC2 instance metadata", 20, || ours(Source::Instance)),
    ("EC2 instance metadata, and a cached role", 20, || with_a_role(Source::Instance)),
    ("A credential server on loopback", 20, || ours(Source::PodIdentity)),
    ("`gcp`, and its cached session", 20, || ours(Source::Google)),
    ("`azure-msi`, and its cached session", 20, || ours(Source::AzureMsi)),
];

pub const KUBECTL: &[Case] = &[
    ("`kubectl get`, fixed token", 5, || kubectl_get(None)),
    ("`kubectl get`, eks-token", 5, || kubectl_get(Some("eks-token"))),
    ("`kubectl get`, AWS CLI", 1, || kubectl_get(peer("aws").to_str())),
];

fn empty_program(name: &str) -> Subject {
    let sandbox = sandbox();
    let program = sandbox.binary().with_file_name(name);
    Subject { check: |_, _| (), ..Subject::new(sandbox, &program, "") }
}

pub fn ours(source: Source) -> Subject {
    let (sandbox, arguments) = signed_in(source);
    let program = sandbox.binary().to_owned();
    Subject::new(sandbox, &program, &arguments)
}

fn helper_alone() -> Subject {
    let (sandbox, _) = signed_in(Source::Helper);
    let program = sandbox.bin_dir().join("helper");
    Subject {
        check: |_, output| assert_eq!(output.json()["Version"], 1),
        ..Subject::new(sandbox, &program, "")
    }
}

fn with_a_role(source: Source) -> Subject {
    let mut subject = ours(source);
    subject.words.extend([
        "--role-arn".into(),
        subject.sandbox.aws.add_role(harness::Role::named("second")),
    ]);
    subject
}

fn hit_with_keyring() -> Subject {
    let mut subject = ours(Source::Role);
    subject.servers = Some(Box::new(SecretService::start(&subject.sandbox)));
    subject.words.push("--keyring".into());
    subject
}

/// GNOME's own client, which only fetches the key.
fn secret_tool() -> Subject {
    let mut subject = hit_with_keyring();
    subject.sandbox.command("env").args(&subject.words).run().succeeds();
    subject.words = ["secret-tool", "lookup", "service", "eks-token"].map(String::from).into();
    subject.check = |_, output| assert_eq!(output.stdout.trim().len(), 64, "{output}");
    subject
}

/// The wanted profile comes last.
fn hit_with_profiles(count: usize) -> Subject {
    let subject = ours(Source::Role);
    let sandbox = &subject.sandbox;
    sandbox.write_config(other_profiles(count) + &sandbox.read(".aws/config"));
    subject
}

fn cold_role() -> Subject {
    let subject = ours(Source::Role);
    rsa_endpoint::install(&subject.sandbox);
    Subject { prepare: Some("eks-token cache clear"), role_calls: 1, ..subject }
}

fn convert<const CONTEXTS: usize>() -> Subject {
    let sandbox = sandbox();
    sandbox.write(".kube/original", kubeconfig_as_the_cli_writes_it(CONTEXTS));
    let program = sandbox.binary().to_owned();
    Subject {
        prepare: Some("cp .kube/original .kube/config"),
        check: |sandbox, _| {
            let converted = sandbox.read(".kube/config").matches("command: eks-token").count();
            assert_eq!(converted, CONTEXTS);
        },
        ..Subject::new(sandbox, &program, "kubeconfig convert")
    }
}

fn authenticator() -> Subject {
    let sandbox = sandbox();
    Source::StaticKeys.set_up(&sandbox);
    Subject::new(sandbox, &peer("aws-iam-authenticator"), "token -i prod")
}

fn cli(source: Source) -> Subject {
    let (sandbox, arguments) = signed_in(source);
    Subject::new(sandbox, &peer("aws"), &arguments)
}

/// With no endpoint override, as is usual, and as the AWS CLI needs: it would write one into its token.
fn signed_in(source: Source) -> (Sandbox, String) {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    let arguments = source.set_up(&sandbox);
    (sandbox, arguments)
}

/// With a role profile; `plugin` is the kubeconfig's command, or `None` for a token in the file.
fn kubectl_get(plugin: Option<&str>) -> Subject {
    let (sandbox, arguments) = signed_in(Source::Role);
    let cluster = Cluster::start(&sandbox, "prod");
    let first = sandbox.run(&arguments);
    cluster.add_admin(&sandbox.who(&first, "prod").principal);
    let mut user = json!({"token": first.token().0});
    if let Some(command) = plugin {
        user = json!({"exec": exec_entry(V1BETA1, &arguments)});
        user["exec"]["command"] = json!(command);
    }
    sandbox.write(".kube/config", cluster.kubeconfig(user).to_string());
    Subject {
        check: |_, output| assert!(output.stdout.contains("kube-system"), "{output}"),
        servers: Some(Box::new(cluster)),
        ..Subject::new(sandbox, &tool("kubectl"), "get namespaces")
    }
}
