//! What is timed.

use std::fs;

use harness::Sandbox;
use serde_json::json;

use crate::measure::{Case, Subject};
use crate::rsa_endpoint;
use crate::support::{
    Cluster, SecretService, Source, V1BETA1, exec_entry, kubeconfig_as_the_cli_writes_it,
    other_profiles, peer, sandbox, tool,
};

pub const PLUGINS: &[Case] = &[
    ("Empty Rust program", 100, empty_program),
    ("Cache hit, role", 100, || ours(Source::Role)),
    ("Static keys, no cache", 100, || ours(Source::StaticKeys)),
    ("Cache hit, Identity Center", 50, || ours(Source::IdentityCenter)),
    ("Cache hit, IRSA", 50, || ours(Source::Irsa)),
    ("Cache hit, keyring", 10, hit_with_keyring),
    ("Cache hit among 10,000 entries", 50, hit_among_entries),
    ("Cache hit, 2,000 profiles", 50, || hit_with_profiles(2_000)),
    ("Cache hit, 20,000 profiles", 10, || hit_with_profiles(20_000)),
    ("Cold AssumeRole over TLS", 20, cold_role),
    ("`kubeconfig convert`, 2,000 contexts", 1, convert::<2_000>),
    ("`kubeconfig convert`, 10,000 contexts", 1, convert::<10_000>),
    ("aws-iam-authenticator, static keys", 10, authenticator),
    ("AWS CLI, static keys", 1, || cli(Source::StaticKeys)),
    ("AWS CLI, role (its cache is warm)", 1, || cli(Source::Role)),
];

pub const KUBECTL: &[Case] = &[
    ("`kubectl get`, fixed token", 5, || kubectl_get(None)),
    ("`kubectl get`, eks-token", 5, || kubectl_get(Some("eks-token"))),
    ("`kubectl get`, AWS CLI", 1, || kubectl_get(peer("aws").to_str())),
];

fn empty_program() -> Subject {
    let sandbox = sandbox();
    let program = sandbox.binary().with_file_name("empty");
    Subject { check: |_, _| (), ..Subject::new(sandbox, &program, "") }
}

fn ours(source: Source) -> Subject {
    let (sandbox, arguments) = signed_in(source);
    let program = sandbox.binary().to_owned();
    Subject::new(sandbox, &program, &arguments)
}

fn hit_with_keyring() -> Subject {
    let mut subject = ours(Source::Role);
    subject.servers = Some(Box::new(SecretService::start(&subject.sandbox)));
    subject.words.push("--keyring".into());
    subject
}

fn hit_among_entries() -> Subject {
    let subject = ours(Source::Role);
    let sandbox = &subject.sandbox;
    sandbox.eks_token("").args(&subject.words[1..]).run().succeeds();
    let entry = &sandbox.cache_files("token-")[0];
    for number in 0..10_000 {
        fs::copy(entry, entry.with_file_name(format!("token-{number:080x}"))).expect("a copy");
    }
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
