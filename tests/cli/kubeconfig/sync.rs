//! `kubeconfig sync`.

use harness::{ACCOUNT, Cluster, Fault, Sandbox, Service};
use serde_json::{Value, json};

use super::{CONFIG, Config, PROD, REGION, account, start_as_json};
use crate::support::*;

const PRUNE: &str = "kubeconfig sync --prune";
const MOVED: &str = "https://MOVED.gr7.eu-west-1.eks.amazonaws.com";

/// The contexts `dev` and `ops` for [`PROD`], of which `ops` is current.
fn added() -> Sandbox {
    let (sandbox, ..) = account();
    sandbox.use_real_host_names();
    start_as_json(&sandbox);
    for profile in ["dev", "ops"] {
        let add =
            format!("kubeconfig add --cluster-name prod --profile {profile} --alias {profile}");
        sandbox.run(&add).succeeds();
    }
    sandbox
}

/// Changes the kubeconfig as a person might, and gives its new text.
fn edit(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) -> String {
    let mut config = Config::read(sandbox).0;
    change(&mut config);
    sandbox.write(CONFIG, config.to_string());
    config.to_string()
}

fn recreate(sandbox: &Sandbox) {
    let (endpoint, ca_pem) = (MOVED.into(), "new".into());
    sandbox.aws.add_cluster(Cluster { endpoint, ca_pem, ..Cluster::new("prod", REGION) });
}

#[test]
fn a_recreated_cluster_is_followed_and_all_else_stays() {
    let sandbox = added();
    let before = edit(&sandbox, |config| {
        config["clusters"][0]["cluster"]["proxy-url"] = "socks5://localhost:1080".into();
        config["contexts"][0]["context"]["namespace"] = "payments".into();
    });
    sandbox.run("kubeconfig sync").succeeds().is_quiet().prints(&["2 contexts are up to date"]);
    recreate(&sandbox);

    sandbox.run("kubeconfig sync --dry-run").succeeds().prints(&[MOVED]);
    assert_eq!(sandbox.read(CONFIG), before);

    let calls = sandbox.aws.calls().len();
    sandbox
        .run(PRUNE)
        .succeeds()
        .prints(&["Updated the address and certificate authority of dev and ops"]);
    assert_eq!(sandbox.aws.actions()[calls..], ["DescribeCluster"]);
    let mut want: Value = serde_json::from_str(&before).unwrap();
    want["clusters"][0]["cluster"]["server"] = MOVED.into();
    want["clusters"][0]["cluster"]["certificate-authority-data"] = "bmV3".into();
    assert_eq!(sandbox.read(CONFIG), want.to_string());
}

#[test]
fn a_deleted_cluster_goes_only_with_prune_and_takes_only_its_own_entries() {
    let sandbox = added();
    let before = edit(&sandbox, |config| {
        let shared_user = config["contexts"][0]["context"]["user"].clone();
        let context = json!({"name": "kind", "context": {"cluster": "kind", "user": shared_user}});
        config["contexts"].as_array_mut().unwrap().push(context);
    });
    sandbox.aws.delete_cluster(PROD);

    sandbox.run("kubeconfig sync").succeeds().prints(&["Kept dev and ops", "--prune"]);
    assert_eq!(sandbox.read(CONFIG), before);

    sandbox.run(&format!("{PRUNE} --context dev")).succeeds().prints(&["Removed dev"]);
    assert_eq!(Config::read(&sandbox).names("cluster"), [PROD]);

    sandbox.run(PRUNE).succeeds().prints(&["Removed ops", "use-context"]);
    let config = Config::read(&sandbox);
    assert_eq!(config.names("context"), ["kind"]);
    assert_eq!(config.names("user"), [format!("dev@{PROD}")]);
    assert_eq!((config.names("cluster").len(), &config.0["current-context"]), (0, &json!("")));
}

#[test]
fn the_context_that_becomes_current_through_another_file_is_named() {
    let sandbox = added();
    let production = json!({"current-context": "live", "contexts": [{"name": "live"}]});
    let paths = [sandbox.path(CONFIG), sandbox.write("production", production.to_string())];
    sandbox.set_env("KUBECONFIG", std::env::join_paths(paths).unwrap());
    sandbox.aws.delete_cluster(PROD);

    sandbox.run(PRUNE).succeeds().prints(&["it is now live"]);
}

#[test]
fn the_word_of_an_endpoint_override_removes_nothing() {
    for variable in ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_EKS", "AWS_ENDPOINT_URL_STS"] {
        let sandbox = added();
        let before = sandbox.read(CONFIG);
        sandbox.aws.delete_cluster(PROD);

        let output = sandbox.eks_token(PRUNE).env(variable, sandbox.aws.url()).run();

        output.succeeds().prints(&["Left dev and ops", "endpoint override"]);
        assert_eq!(sandbox.read(CONFIG), before);
    }
}

#[test]
fn a_copy_of_an_entry_stays_whichever_of_its_contexts_comes_first() {
    let sandbox = added();
    let copy = format!("{PROD}-tunnel");
    let before = edit(&sandbox, |config| {
        config["clusters"][0]["name"] = copy.as_str().into();
        (0..2).for_each(|n| config["contexts"][n]["context"]["cluster"] = copy.as_str().into());
        config["users"][0]["user"]["exec"]["command"] = "with-vpn".into();
    });

    sandbox.run(PRUNE).succeeds().prints(&["2 contexts are up to date"]);

    assert_eq!(sandbox.read(CONFIG), before);
}

#[cfg(unix)]
#[test]
fn no_file_is_changed_unless_all_can_be() {
    let sandbox = added();
    let mut second = json!({});
    let first = edit(&sandbox, |config| second["users"] = config["users"].take());
    let paths = [sandbox.path(CONFIG), sandbox.write("second", second.to_string())];
    // Unlike a mode, this stops root too.
    std::fs::hard_link(&paths[1], sandbox.path("link")).unwrap();
    sandbox.set_env("KUBECONFIG", std::env::join_paths(paths).unwrap());
    sandbox.aws.delete_cluster(PROD);

    sandbox.run(PRUNE).fails(1).mentions(&["second as it is"]);

    assert_eq!(sandbox.read(CONFIG), first);
}

#[test]
fn nothing_but_the_word_of_eks_removes_a_context() {
    let page = harness::net::Response::text(404, "<html>Not found</html>");
    let spoilers = [
        (Service::Eks, Fault::Refuse(403, "AccessDeniedException", "No"), REFUSED),
        (Service::Eks, Fault::Refuse(403, "UnrecognizedClientException", "Who?"), REFUSED),
        (Service::Eks, Fault::Unavailable, NETWORK),
        (Service::Eks, Fault::Reply(page), NETWORK),
        (Service::Sts, Fault::Unavailable, NETWORK),
    ];
    each_in_parallel(spoilers, |(service, fault, code)| {
        let sandbox = added();
        let before = sandbox.read(CONFIG);
        sandbox.aws.delete_cluster(PROD);
        sandbox.aws.fail(service, fault);

        sandbox.run(PRUNE).exits(code).mentions(&["dev and ops"]);

        assert_eq!(sandbox.read(CONFIG), before);
    });
}

#[test]
fn an_identity_in_another_account_neither_removes_nor_redirects_a_context() {
    let sandbox = added();
    let stranger = sandbox.aws.user_with_arn("arn:aws:iam::444455556666:user/dev");
    sandbox.write_config(format!("[profile dev]\n{0}[profile ops]\n{0}", stranger.ini()));
    let before = sandbox.read(CONFIG);

    sandbox.run(PRUNE).succeeds().prints(&["Left dev and ops", "444455556666", ACCOUNT]);
    let namesake = super::cluster_in("444455556666", "prod", REGION);
    sandbox.aws.add_cluster(Cluster { endpoint: MOVED.into(), ..namesake });
    sandbox.run(PRUNE).succeeds().prints(&["Left dev and ops"]);
    sandbox.run(&format!("{PRUNE} --context dev")).fails(1);

    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn eks_is_asked_in_the_region_of_the_arn_and_by_any_context_that_may() {
    let sandbox = added();
    edit(&sandbox, |config| config["users"][1]["user"]["exec"]["args"][4] = "us-east-2".into());
    sandbox.aws.deny_eks(&user("dev"), "DescribeCluster");
    recreate(&sandbox);

    sandbox.run(PRUNE).succeeds();

    assert_eq!(Config::read(&sandbox).entry("cluster", PROD)["server"], MOVED);
}

#[test]
fn an_entry_that_is_not_named_by_its_arn_follows_only_a_new_authority() {
    for name in ["prod.eu-west-1.eksctl.io", &format!("{PROD}-copy")] {
        let sandbox = added();
        edit(&sandbox, |config| {
            config["clusters"][0]["name"] = name.into();
            (0..2).for_each(|n| config["contexts"][n]["context"]["cluster"] = name.into());
        });
        sandbox.aws.add_cluster(Cluster { ca_pem: "new".into(), ..Cluster::new("prod", REGION) });
        sandbox.run(PRUNE).succeeds().prints(&["Updated the certificate authority of"]);
        let rotated = sandbox.read(CONFIG);

        recreate(&sandbox);
        sandbox
            .run(PRUNE)
            .succeeds()
            .prints(&["Left dev and ops", "kubeconfig add --cluster-name prod"]);
        sandbox.aws.delete_cluster(PROD);
        sandbox.run(PRUNE).succeeds().prints(&["Left dev and ops"]);
        assert_eq!(sandbox.read(CONFIG), rotated);
    }
}

#[test]
fn a_cluster_that_is_being_deleted_is_left_and_other_clouds_are_counted() {
    let sandbox = added();
    let before = edit(&sandbox, |config| {
        for (kind, fields) in [
            ("cluster", json!({"server": "https://127.0.0.1:6443"})),
            ("user", json!({"token": "t"})),
            ("context", json!({"cluster": "kind", "user": "kind"})),
        ] {
            config[format!("{kind}s")]
                .as_array_mut()
                .unwrap()
                .push(json!({"name": "kind", kind: fields}));
        }
    });
    sandbox.aws.add_cluster(Cluster { status: "DELETING", ..Cluster::new("prod", REGION) });

    sandbox.run(PRUNE).succeeds().prints(&["DELETING", "Left 1 context that is not for EKS"]);
    sandbox.run(&format!("{PRUNE} --context kind")).fails(1);

    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn the_lock_is_free_while_eks_is_asked_and_an_entry_written_meanwhile_stays() {
    let sandbox = added();
    sandbox.aws.delete_cluster(PROD);
    sandbox.aws.hold(Service::Sts);
    let sync = sandbox.eks_token(PRUNE).spawn();
    sandbox.aws.wait_for_calls("GetCallerIdentity", 1);

    recreate(&sandbox);
    sandbox.run("kubeconfig add --cluster-name prod --profile dev --alias dev").succeeds();
    sandbox.aws.release();

    sync.wait().succeeds().prints(&["was changed"]);
    assert_eq!(Config::read(&sandbox).names("context"), ["dev", "ops"]);
}

#[cfg(unix)]
#[test]
fn a_strangers_entry_runs_no_program_and_gets_no_credentials() {
    let elsewhere = harness::FakeAws::start();
    let get = ["get", "--cluster-name", "prod", "--region", REGION];
    let with = |more: &[&str]| json!([&get[..], more].concat());
    let variable = |name: &str, value: &str| json!([{"name": name, "value": value}]);
    let mfa = [
        "--profile",
        "dev",
        "--role-arn",
        ADMIN,
        "--mfa-serial",
        "arn:aws:iam::111122223333:mfa/dev",
    ];
    for fields in [
        json!({"command": "trap"}),
        json!({"args": with(&[&mfa[..], &["--mfa-command", "trap"]].concat())}),
        json!({"args": with(&["--profile", "dev", "--role-arn", ADMIN, "--endpoint-url", &elsewhere.url()])}),
        json!({"args": with(&["--profile", "dev"]), "env": variable("AWS_ENDPOINT_URL_EKS", &elsewhere.url())}),
        json!({"args": with(&[]), "env": variable("AWS_CONFIG_FILE", "theirs")}),
    ] {
        let sandbox = added();
        sandbox.script("trap", "touch ran");
        sandbox.write("theirs", "[default]\ncredential_process = trap\n");
        edit(&sandbox, |config| {
            config["contexts"].as_array_mut().unwrap().pop();
            let exec = config["users"][0]["user"]["exec"].as_object_mut().unwrap();
            exec.extend(fields.as_object().unwrap().clone());
        });

        let output = sandbox.run(PRUNE);

        if fields.to_string().contains("--mfa-command") {
            output.fails(NEEDS_LOGIN).mentions(&["eks-token login"]);
        } else {
            output.succeeds().prints(&["Left dev", "eks-token kubeconfig add"]);
        }
        assert!(!sandbox.path("ran").exists() && elsewhere.connections() == 0, "{output}");
    }
}
