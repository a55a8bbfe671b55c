//! Real kubectl uses the files that we write, and files that it and the AWS CLI wrote survive our edits.

use harness::{Role, Sandbox};
use serde_json::{Value, json};

use crate::support::{Cluster, REGION, aws_cli, kubectl, sandbox};

const CONFIG: &str = ".kube/config";

/// A running cluster `prod` that lets in the profile `dev` as `dev`, and the role returned as `admin`.
fn account() -> (Sandbox, Cluster, String) {
    let sandbox = sandbox();
    let dev = sandbox.aws.user("dev");
    sandbox.write_config(format!("[profile dev]\nregion = {REGION}\n{}", dev.ini()));
    let role = sandbox.aws.add_role(Role::named("admin"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.map(&dev.principal, "dev", &[]);
    cluster.map(&role, "admin", &[]);
    sandbox
        .aws
        .add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    (sandbox, cluster, role)
}

#[track_caller]
fn username(sandbox: &Sandbox, context: &str) -> String {
    let whoami =
        kubectl(sandbox, "auth whoami --output jsonpath={.status.userInfo.username} --context");
    whoami.arg(context).run().succeeds().stdout.clone()
}

#[track_caller]
fn view(sandbox: &Sandbox) -> Value {
    kubectl(sandbox, "config view --raw --output json").run().succeeds().json()
}

#[test]
fn kubectl_reaches_the_cluster_through_each_kind_of_file_that_we_write() {
    let (sandbox, _cluster, role) = account();
    let by_kubectl = kubectl(&sandbox, "config view").run().succeeds().stdout.clone();
    let by_hand =
        "# mine\nusers:\n    -   name: mine   # kept\n        user: {token: t}\n\nclusters: []";
    let utf16 = format!("\u{feff}{}", by_hand.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let starts: [Option<Vec<u8>>; 7] = [
        None,
        Some(by_kubectl.into()),
        Some(by_hand.into()),
        Some(utf16),
        Some("\u{feff}---\n# empty\n".into()),
        Some(
            "{\n\t\"kind\": \"Config\",\n\t\"apiVersion\": \"v1\",\n\t\"users\": null\n}\n".into(),
        ),
        Some("{kind: Config, apiVersion: v1, users: [{name: mine, user: {}}]}".into()),
    ];
    for start in starts {
        if let Some(bytes) = start {
            sandbox.write(CONFIG, bytes);
        }
        sandbox.run("kubeconfig add --all --profile dev --alias {profile}/{cluster}").succeeds();
        sandbox
            .run(&format!(
                "eks update-kubeconfig --name prod --profile dev --role-arn {role} --alias cli"
            ))
            .succeeds();
        sandbox
            .run(&format!(
                "kubeconfig add --cluster-name prod --profile dev --role-arn {role} --absolute"
            ))
            .succeeds();

        assert_eq!(
            ["dev/prod", "cli", ""].map(|context| username(&sandbox, context)),
            ["dev", "admin", "admin"]
        );
    }
}

#[test]
fn files_of_the_aws_cli_and_kubectl_convert_and_revert_byte_for_byte() {
    let (sandbox, _cluster, role) = account();
    let update = "eks update-kubeconfig --name prod --profile dev";
    aws_cli(&sandbox, &format!("{update} --user-alias dev")).run().succeeds();
    aws_cli(&sandbox, &format!("{update} --user-alias admin --role-arn {role}")).run().succeeds();
    let by_the_cli = sandbox.read(CONFIG);
    kubectl(&sandbox, "config set-context dev --namespace payments").run().succeeds();
    let by_kubectl = sandbox.read(CONFIG);
    let as_json = kubectl(&sandbox, "config view --raw --output json").run().stdout;

    for before in [by_the_cli, as_json, by_kubectl] {
        sandbox.write(CONFIG, &before);

        sandbox.run("kubeconfig convert").succeeds();
        let want = before
            .replace("command: aws", "command: eks-token")
            .replace("\"aws\"", "\"eks-token\"");
        assert_eq!(sandbox.read(CONFIG), want);
        assert_eq!(["dev", "admin"].map(|context| username(&sandbox, context)), ["dev", "admin"]);

        sandbox.run("kubeconfig revert").succeeds();
        assert_eq!(sandbox.read(CONFIG), before);
    }

    sandbox.run(&format!("{update} --user-alias dev")).succeeds();
    assert_eq!(view(&sandbox)["contexts"][1]["context"]["namespace"], "payments");
    assert_eq!(username(&sandbox, ""), "dev");
}

#[test]
fn update_kubeconfig_writes_the_entries_of_the_aws_cli_and_the_cli_can_run_them() {
    let (sandbox, _cluster, role) = account();
    let update = format!("eks update-kubeconfig --name prod --profile dev --role-arn {role}");
    aws_cli(&sandbox, &update).run().succeeds();
    let theirs = view(&sandbox);
    std::fs::remove_file(sandbox.path(CONFIG)).unwrap();

    sandbox.run(&update).succeeds();
    let ours = view(&sandbox);
    for part in ["/clusters", "/contexts", "/current-context", "/users/0/name"] {
        assert_eq!(ours.pointer(part), theirs.pointer(part), "{part}");
    }

    std::os::unix::fs::symlink(crate::support::peer("aws"), sandbox.bin_dir().join("aws")).unwrap();
    sandbox.use_real_host_names();
    sandbox.run("kubeconfig revert").succeeds().is_quiet();
    assert_eq!(view(&sandbox)["users"][0]["user"]["exec"]["command"], "aws");
    assert_eq!(username(&sandbox, ""), "admin");
}

#[test]
fn kubectl_reads_awkward_names_as_they_were_given() {
    let sandbox = sandbox();
    sandbox.export_keys(&sandbox.aws.user("dev"));
    sandbox.aws.add_cluster(harness::Cluster::new("no", REGION));
    let mut aliases = [
        "y",
        "null",
        "~",
        "0123",
        "1e3",
        "1:30",
        "2024-01-02",
        "a: b #c",
        "*a",
        "- a",
        "it's \"é\"",
        "a\\n\u{2028}🙂",
        "-inf",
        "<<",
    ];

    for alias in aliases {
        sandbox
            .eks_token(&format!("kubeconfig add --cluster-name no --region {REGION}"))
            .arg(format!("--alias={alias}"))
            .run()
            .succeeds();
    }

    let view = view(&sandbox);
    let names: Vec<_> =
        view["contexts"].as_array().unwrap().iter().map(|context| &context["name"]).collect();
    aliases.sort_unstable();
    assert_eq!(names, aliases);
    assert_eq!(view["users"][0]["user"]["exec"]["args"][2], "no");
}

#[test]
fn we_switch_the_command_that_kubectl_takes_from_merges_and_repeated_keys() {
    let sandbox = sandbox();
    let args = "apiVersion: client.authentication.k8s.io/v1beta1, args: [eks, get-token, --cluster-name, prod]";
    for exec in [
        "<<: [*aws, *other]",
        "<<: *other, command: aws",
        "command: other, <<: *aws",
        "command: other, command: aws",
    ] {
        let templates = "x: [&aws {command: aws}, &other {command: other}]";
        sandbox.write(
            CONFIG,
            format!("{templates}\nusers: [{{name: u, user: {{exec: {{{exec}, {args}}}}}}}]\n"),
        );
        let command = || view(&sandbox)["users"][0]["user"]["exec"]["command"].clone();
        assert_eq!(command(), "aws", "{exec}");

        sandbox.run("kubeconfig convert").succeeds();
        assert_eq!(command(), "eks-token", "{exec}");
    }
}

#[test]
fn kubectl_takes_a_v1alpha1_entry_once_it_is_converted() {
    let (sandbox, cluster, _) = account();
    let args = ["--profile", "dev", "eks", "get-token", "--cluster-name", "prod"];
    let version = "client.authentication.k8s.io/v1alpha1";
    cluster
        .write_kubeconfig(&sandbox, json!({"apiVersion": version, "command": "aws", "args": args}));
    kubectl(&sandbox, "auth whoami").run().exits(1).mentions(&["v1alpha1"]);

    sandbox.run("kubeconfig convert").succeeds();

    assert_eq!(username(&sandbox, "prod"), "dev");
}

#[test]
fn a_kubeconfig_that_is_mounted_as_one_file_is_written_in_place() {
    let sandbox = sandbox();
    let args = ["token", "-i", "prod"];
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws-iam-authenticator", "args": args});
    let before = json!({"users": [{"name": "u", "user": {"exec": exec}}]}).to_string();
    sandbox.write("on-the-host", &before);
    sandbox.write(CONFIG, "");

    let script = "mount --bind on-the-host .kube/config && eks-token kubeconfig convert";
    sandbox
        .command("unshare")
        .args(["--mount", "--map-root-user", "sh", "-c", script])
        .run()
        .succeeds();

    assert_eq!(sandbox.read("on-the-host"), before.replace("aws-iam-authenticator", "eks-token"));
    assert_eq!(sandbox.read(sandbox.backup()), before);
    assert_eq!(std::fs::read_dir(sandbox.path(".kube")).unwrap().count(), 1);
}

#[test]
fn ten_thousand_contexts_are_converted_in_150_mib() {
    let sandbox = sandbox();
    let text = crate::support::kubeconfig_as_the_cli_writes_it(10_000);
    sandbox.write(CONFIG, &text);

    let convert = sandbox.command("time").args(["--format=%M", "--output=peak", "eks-token"]);
    convert.args(["kubeconfig", "convert"]).run().succeeds();

    assert!(sandbox.read(CONFIG) == text.replace("command: aws", "command: eks-token"));
    let kibibytes: usize = sandbox.read("peak").trim().parse().unwrap();
    assert!(kibibytes <= 150 * 1024, "{kibibytes} KiB");
}
