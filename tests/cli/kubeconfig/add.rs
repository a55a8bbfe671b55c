//! `kubeconfig add --cluster-name`.

use harness::{Cluster, Role};
use serde_json::json;

use super::{CONFIG, Config, MIXED, PROD, REGION, account, start_as_json};

const ADD: &str = "kubeconfig add --cluster-name prod";

#[test]
fn from_nothing_it_writes_a_whole_kubeconfig() {
    let (sandbox, ..) = account();
    let mut cluster = Cluster::new("prod", REGION);
    (cluster.endpoint, cluster.ca_pem) = ("https://prod.test".into(), "a certificate".into());
    sandbox.aws.add_cluster(cluster);

    sandbox.run(&format!("{ADD} --profile dev")).succeeds().is_quiet().prints(&["Added", PROD]);

    let written = sandbox.read(CONFIG);
    let hint = written.lines().find(|line| line.contains("installHint: ")).expect("a hint");
    let want = format!(
        "\
apiVersion: v1
kind: Config
clusters:
- name: {PROD}
  cluster:
    server: https://prod.test
    certificate-authority-data: YSBjZXJ0aWZpY2F0ZQ==
users:
- name: dev@{PROD}
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: eks-token
      args:
      - get
      - --cluster-name
      - prod
      - --region
      - eu-west-1
      - --profile
      - dev
      interactiveMode: IfAvailable
{hint}
contexts:
- name: {PROD}
  context:
    cluster: {PROD}
    user: dev@{PROD}
current-context: {PROD}
"
    );
    assert_eq!(written, want);

    sandbox.run(&format!("{ADD} --profile dev")).succeeds().prints(&["up to date"]);
    assert_eq!(sandbox.read(CONFIG), want);
    assert_eq!(sandbox.backups().len(), 0);
}

#[test]
fn every_line_that_was_there_stays() {
    let (sandbox, ..) = account();
    for before in [
        MIXED.replace('\n', "\r\n"),
        "users: null # none\nclusters:\ncontexts: []\ncurrent-context: prod".into(),
    ] {
        sandbox.write(CONFIG, &before);

        sandbox.run(&format!("{ADD} --profile dev --alias prod")).succeeds();

        let after = sandbox.read(CONFIG);
        let mut lines = after.lines();
        for line in before.lines().filter(|line| !line.starts_with("- {name: prod,")) {
            let line = line.replace("null # none", "# none").replace(" []", "");
            assert!(lines.any(|kept| kept == line), "{line:?} is not in:\n{after}");
        }
        assert_eq!(
            after.matches('\n').count() == after.matches("\r\n").count(),
            before.contains('\r')
        );
        assert_eq!(sandbox.read(sandbox.backup()), before);
    }
}

#[test]
fn the_effective_profile_is_written_so_that_exported_keys_cannot_take_over() {
    let (sandbox, dev, ops) = account();
    start_as_json(&sandbox);
    sandbox.write_credentials(format!("[default]\n{}", ops.ini()));
    sandbox.eks_token(&format!("{ADD} --alias named")).env("AWS_PROFILE", "dev").run().succeeds();
    sandbox.eks_token(&format!("{ADD} --alias default")).env("AWS_REGION", REGION).run().succeeds();

    sandbox.export_keys(&sandbox.aws.user("admin"));
    let config = Config::read(&sandbox);
    assert_eq!(config.who(&sandbox, "named", "prod").principal, dev.principal);
    assert_eq!(config.who(&sandbox, "default", "prod").principal, ops.principal);
    assert!(config.args("default").join(" ").contains("--region eu-west-1"));
}

#[test]
fn environment_keys_are_warned_of_and_never_written() {
    let (sandbox, ..) = account();
    let admin = sandbox.aws.user("admin");
    sandbox.export_keys(&admin);

    sandbox.eks_token(ADD).env("AWS_PROFILE", "dev").run().succeeds().mentions(&[
        "warning",
        "AWS_ACCESS_KEY_ID",
        "--profile",
    ]);

    let written = sandbox.read(CONFIG);
    assert!(
        ![&admin.id, &admin.secret, "--profile"].iter().any(|text| written.contains(text)),
        "{written}"
    );
}

#[test]
fn a_pods_identity_is_not_pinned_to_a_profile() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    let role = sandbox.aws.add_role(Role::named("pod"));
    sandbox.inject_pod_identity(&role);

    sandbox.run(&format!("{ADD} --region {REGION}")).succeeds().is_quiet();

    assert_eq!(Config::read(&sandbox).who(&sandbox, PROD, "prod").principal, role);
}

#[test]
fn each_identity_gets_its_own_user() {
    let (sandbox, dev, ops) = account();
    start_as_json(&sandbox);
    let [view, edit] = ["view", "edit"].map(|name| sandbox.aws.add_role(Role::named(name)));
    let identities = [
        ("a", "--profile dev".into(), &dev.principal),
        ("b", "--profile ops".into(), &ops.principal),
        ("c", format!("--profile dev --role-arn {view}"), &view),
        ("d", format!("--profile dev --role-arn {edit}"), &edit),
        ("e", format!("--profile dev --role-arn {edit} --session-name robin"), &edit),
    ];
    for (alias, options, _) in &identities {
        sandbox.run(&format!("{ADD} --alias {alias} {options}")).succeeds();
    }

    let config = Config::read(&sandbox);
    assert_eq!((config.names("cluster").len(), config.names("user").len()), (1, 5));
    for (alias, _, principal) in identities {
        assert_eq!(config.who(&sandbox, alias, "prod").principal, *principal);
    }
    assert_eq!(config.0["current-context"], "e");
}

#[test]
fn identity_options_go_in_but_an_mfa_code_does_not() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    let role = sandbox
        .aws
        .add_role(Role::named("admin").needs_mfa().needs_external_id("-0123").allows_tags());
    let serial = "arn:aws:iam::111122223333:mfa/dev";
    let code = sandbox.aws.mfa_code(serial);

    let options = format!(
        "--role-arn {role} --external-id=-0123 --duration 900 --tag team=blue --mfa-serial {serial}"
    );
    sandbox.run(&format!("{ADD} --profile dev {options} --mfa-code {code}")).succeeds();

    let config = Config::read(&sandbox);
    assert!(!config.args(PROD).iter().any(|arg| arg.contains("mfa-code") || *arg == code));
    assert_eq!(config.who(&sandbox, PROD, "prod").tags["team"], "blue");
    assert_eq!(sandbox.aws.count("AssumeRole"), 1, "the entry finds the session that `add` began");
}

#[test]
fn adding_again_refreshes_the_cluster_and_keeps_what_the_person_set() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.run(&format!("{ADD} --profile dev")).succeeds();
    let Config(mut wanted) = Config::read(&sandbox);
    wanted["contexts"][0]["context"]["namespace"] = "payments".into();
    wanted["clusters"][0]["cluster"]["proxy-url"] = "socks5://localhost:1080".into();
    wanted["users"][0]["user"]["as"] = "viewer".into();
    wanted["users"][0]["user"]["exec"]["env"] =
        json!([{"name": "HTTPS_PROXY", "value": "http://proxy.test"}]);
    let mut stale = wanted.clone();
    stale["clusters"][0]["cluster"] = json!({"server": "https://old.gr7.eu-west-1.eks.amazonaws.com", "insecure-skip-tls-verify": true, "proxy-url": "socks5://localhost:1080"});
    sandbox.write(CONFIG, format!("{stale:#}"));

    sandbox.run(&format!("{ADD} --profile dev")).succeeds().prints(&["Updated"]);

    assert_eq!(Config::read(&sandbox).0, wanted);
}

#[test]
fn a_tunnel_to_the_cluster_is_kept() {
    for command in [ADD, "eks update-kubeconfig --name prod"] {
        let (sandbox, ..) = account();
        let host = Cluster::new("prod", REGION).endpoint.replace("https://", "").to_lowercase();
        let tunnel = json!({"server": "https://127.0.0.1:8443", "tls-server-name": host});
        sandbox.write(CONFIG, json!({"clusters": [{"name": PROD, "cluster": tunnel}]}).to_string());

        sandbox.run(&format!("{command} --profile dev")).succeeds().prints(&["still reaches"]);

        let mut entry = Config::read(&sandbox).entry("cluster", PROD).clone();
        assert!(entry.as_object_mut().unwrap().remove("certificate-authority-data").is_some());
        assert_eq!(entry, tunnel);
    }
}

#[test]
fn a_context_that_changes_hands_says_so() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.run(&format!("{ADD} --profile dev")).succeeds();
    sandbox.run(&format!("{ADD} --profile ops")).succeeds().mentions(&["dev@", "ops@"]);
    assert_eq!(Config::read(&sandbox).names("user").len(), 2);
}

#[test]
fn names_that_look_like_yaml_stay_text() {
    let (sandbox, dev, _) = account();
    sandbox.write_config(format!("[profile 012345678901]\nregion = {REGION}\n{}", dev.ini()));

    sandbox
        .eks_token(&format!("{ADD} --profile 012345678901 --alias"))
        .arg("no: \"x\" #y")
        .run()
        .succeeds();

    let written = sandbox.read(CONFIG);
    assert!(
        written.contains("- \"012345678901\"\n") && written.contains(r#"- name: "no: \"x\" #y""#),
        "{written}"
    );
}

#[test]
fn a_dry_run_makes_no_file_or_folder() {
    let (sandbox, ..) = account();
    sandbox
        .run(&format!("{ADD} --profile dev --dry-run"))
        .succeeds()
        .prints(&["@@ -0,0 +1,", "\n+      command: eks-token\n"]);
    assert!(!sandbox.path(".kube").exists());
}

#[test]
fn absolute_writes_the_full_path() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.run(&format!("{ADD} --profile dev --absolute")).succeeds();
    assert_eq!(Config::read(&sandbox).exec(PROD)["command"], json!(sandbox.binary()));
}

#[test]
fn entries_are_edited_where_they_are_and_new_ones_go_to_the_first_file_that_exists() {
    let (sandbox, ..) = account();
    let second = json!({"contexts": [{"name": PROD, "context": {"namespace": "payments"}}]});
    let paths = [
        sandbox.path("missing"),
        sandbox.write("first", "{}"),
        sandbox.write("second", second.to_string()),
    ];
    sandbox.set_env("KUBECONFIG", std::env::join_paths(paths).unwrap());

    sandbox.run(&format!("{ADD} --profile dev")).succeeds();

    let [first, second] = ["first", "second"].map(|name| Config::read_from(&sandbox, name));
    assert_eq!(
        (first.names("cluster"), first.names("context"), &first.0["current-context"]),
        (vec![PROD], vec![], &json!(PROD))
    );
    assert_eq!(
        second.entry("context", PROD),
        &json!({"namespace": "payments", "cluster": PROD, "user": format!("dev@{PROD}")})
    );
    assert!(!sandbox.path("missing").exists());
}

#[test]
fn a_local_cluster_on_outposts_is_signed_for_by_its_id() {
    let (sandbox, dev, _) = account();
    start_as_json(&sandbox);
    for (outpost, signed_for) in
        [(json!({}), "0a1b-2c3d"), (json!({"etcdInstanceType": "m5.large"}), "prod")]
    {
        let extra = json!({"id": "0a1b-2c3d", "outpostConfig": outpost});
        sandbox.aws.add_cluster(Cluster { extra, ..Cluster::new("prod", REGION) });
        sandbox.run(&format!("{ADD} --profile dev")).succeeds();
        assert_eq!(Config::read(&sandbox).who(&sandbox, PROD, signed_for).principal, dev.principal);
    }
}

#[test]
fn a_failed_look_up_names_its_cause_and_writes_nothing() {
    let (sandbox, dev, ops) = account();
    sandbox.aws.add_cluster(Cluster { status: "CREATING", ..Cluster::new("new", REGION) });
    sandbox.aws.deny_eks(&ops.principal, "DescribeCluster");
    sandbox.write_credentials(format!("[nowhere]\n{}", dev.ini()));

    for (options, code, facts) in [
        ("--cluster-name prd --profile dev", 5, &["prd", REGION, "prod"][..]),
        ("--cluster-name new --profile dev", 1, &["CREATING", "ACTIVE"]),
        ("--cluster-name prod --profile ops", 5, &["eks:DescribeCluster"]),
        ("--cluster-name prod --profile nowhere", 3, &["--region"]),
        ("--cluster-name ../prod --profile dev", 2, &["../prod"]),
        ("--cluster-name prod --profile dev --alias {team}", 2, &["{team}", "{cluster}"]),
        ("--cluster-name prod --profile dev --profile ops", 2, &["--all"]),
        ("--profile dev", 2, &["--cluster-name", "--all"]),
    ] {
        sandbox.run(&format!("kubeconfig add {options}")).fails(code).mentions(facts);
    }
    assert!(!sandbox.path(".kube").exists());
}

#[test]
fn a_cache_folder_goes_in_only_if_a_flag_names_it() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", sandbox.path("of-this-shell"));
    sandbox.run(&format!("{ADD} --profile dev --alias a")).succeeds();
    sandbox.run(&format!("{ADD} --profile ops --alias b --cache-dir mine")).succeeds();

    let config = Config::read(&sandbox);
    assert!(!config.args("a").contains(&"--cache-dir"));
    let [.., "--cache-dir", folder] = config.args("b")[..] else { panic!("{}", config.0) };
    assert!(std::path::Path::new(folder).is_absolute() && folder.ends_with("mine"));
}

#[test]
fn a_connected_cluster_is_called_what_it_is() {
    let (sandbox, ..) = account();
    let extra = json!({"endpoint": null, "certificateAuthority": null, "connectorConfig": {"provider": "GKE"}});
    sandbox.aws.add_cluster(Cluster { extra, ..Cluster::new("elsewhere", REGION) });
    let options = format!("--cluster-name elsewhere --region {REGION} --profile dev");

    sandbox
        .run(&format!("kubeconfig add {options}"))
        .fails(1)
        .mentions(&["EKS Connector", "whoever runs it"]);
    sandbox
        .eks_token(&format!("doctor {options}"))
        .diagnose()
        .blames("cluster", &["EKS Connector"]);
}

#[test]
fn a_new_context_that_kuberc_would_block_comes_with_the_line_to_add() {
    let (sandbox, ..) = account();
    sandbox.write(
        ".kube/kuberc",
        "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{name: aws}]",
    );
    let output =
        sandbox.run(&format!("kubeconfig add --cluster-name prod --region {REGION} --profile dev"));
    output.succeeds().mentions(&["kuberc", "- name: "]);
}
