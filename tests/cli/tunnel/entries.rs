//! `kubeconfig add` and `sync` write tunnels, keep them, move them and remove them.

use harness::{Cluster, Output};
use serde_json::{Value, json};

use super::{Private, stand_in};
use crate::support::*;

const SSH: &str = "ssh:bastion";
const ADD: &str = "kubeconfig add --region eu-west-1 --profile work";

impl Private {
    #[track_caller]
    pub(super) fn edit(&self, command: &str, line: &str) -> Output {
        self.sandbox().eks_token(command).args(["--tunnel", line]).run()
    }

    /// The kubeconfig, which stays JSON through an edit.
    fn saved(&self) -> Value {
        serde_json::from_str(&self.sandbox().read(".kube/config")).unwrap()
    }

    /// The fields of a context's cluster, and the arguments of its user.
    pub(super) fn entries_of(&self, context: &str) -> (Value, Vec<String>) {
        let config = self.saved();
        let find = |kind: &str, name: &Value| {
            let mut entries = config[format!("{kind}s")].as_array().unwrap().iter();
            entries.find(|it| it["name"] == *name).unwrap_or_else(|| panic!("no {name}"))[kind]
                .clone()
        };
        let context = find("context", &context.into());
        let arguments = find("user", &context["user"])["exec"]["args"].take();
        (find("cluster", &context["cluster"]), serde_json::from_value(arguments).unwrap())
    }

    /// The line, the port and the host of a context's tunnel, into which its cluster entry must lead.
    #[track_caller]
    pub(super) fn tunnel_of(&self, context: &str) -> Option<(String, u16, String)> {
        let (cluster, arguments) = self.entries_of(context);
        let value = |flag| arguments.windows(2).find(|it| it[0] == flag).map(|it| it[1].clone());
        let (line, port, host) =
            (value("--tunnel")?, value("--tunnel-port")?, value("--tunnel-host")?);
        assert_eq!(cluster["server"], format!("https://127.0.0.1:{port}"));
        assert_eq!(
            (&cluster["tls-server-name"], &cluster["proxy-url"]),
            (&json!(host), &Value::Null)
        );
        Some((line, port.parse().unwrap(), host))
    }

    #[track_caller]
    pub(super) fn use_context(&self, context: &str) {
        let arguments = self.entries_of(context).1;
        self.sandbox().eks_token("").args(arguments).exec_info(false).run().token();
    }

    /// A cluster with only a private endpoint, and no entry yet. Gives its host.
    pub(super) fn create(&self, name: &str) -> String {
        let extra = json!({"resourcesVpcConfig": {"endpointPublicAccess": false}});
        let cluster = Cluster { extra, ..Cluster::new(name, "eu-west-1") };
        self.sandbox().aws.add_cluster(cluster.clone());
        cluster.endpoint["https://".len()..].to_lowercase()
    }
}

#[test]
fn add_writes_a_tunnel_that_works_and_shows_its_command() {
    let private = Private::new();
    let (host, port) = (private.create("shop"), harness::net::unused_port());
    let line = stand_in::line("{account} \"it's: #1\"");

    let output = private
        .edit(&format!("{ADD} --cluster-name shop --alias shop --tunnel-port {port}"), &line);

    let shown = format!("'{{port}}' {host} 111122223333 ");
    output
        .succeeds()
        .prints(&["opens a tunnel with: ", &shown, "only a private endpoint"])
        .is_quiet();
    assert!(!output.stdout.contains("VPN"), "{output}");
    assert_eq!(private.tunnel_of("shop"), Some((line, port, host)));
    assert_eq!(private.runs(), []);
    private.use_context("shop");
    assert_eq!(private.runs()[0].facts()["arguments"][3], "it's: #1");
}

#[test]
fn each_cluster_gets_a_port_of_its_own_that_stays() {
    let (private, elsewhere) = (Private::new(), Private::new());
    for it in [&private, &elsewhere] {
        it.create("shop");
        it.create("web");
    }
    private.edit(&format!("{ADD} --all --alias {{cluster}}"), SSH).succeeds();
    let [shop, web, prod] = ["shop", "web", "prod"].map(|it| private.tunnel_of(it).unwrap().1);
    assert!(shop != web && (20_000..30_000).contains(&shop), "{shop} and {web}");
    assert_eq!(prod, private.port);

    let again = private.edit(&format!("{ADD} --cluster-name shop --alias shop"), SSH);
    again.succeeds().prints(&["is up to date"]).is_quiet();

    elsewhere
        .sandbox()
        .run(&format!("kubeconfig sync --context prod --tunnel-port {shop}"))
        .succeeds();
    elsewhere.edit(&format!("{ADD} --all --alias {{cluster}}"), SSH).succeeds();
    assert_eq!(elsewhere.tunnel_of("web").unwrap().1, web);
    assert_ne!(elsewhere.tunnel_of("shop").unwrap().1, shop);
}

#[test]
fn every_context_of_a_cluster_has_its_tunnel_whenever_it_is_added() {
    let private = Private::new();
    let sandbox = private.sandbox();
    sandbox.write_credentials(format!("[bob]\n{}", sandbox.aws.user("bob").ini()));
    private.create("shop");
    sandbox.run(&format!("{ADD} --cluster-name shop --alias earlier")).succeeds();

    let as_bob = "kubeconfig add --region eu-west-1 --profile bob --cluster-name shop --alias bob";
    private.edit(as_bob, SSH).succeeds().is_quiet();
    sandbox.run(as_bob).succeeds().prints(&["is up to date", "opens a tunnel with: ssh"]);
    let update = "eks update-kubeconfig --region eu-west-1 --profile work --name";
    sandbox.run(&format!("{update} shop --alias later")).succeeds().is_quiet();

    assert!(private.tunnel_of("bob").is_some());
    assert_eq!(
        ["earlier", "later"].map(|it| private.tunnel_of(it)),
        ["bob"; 2].map(|it| private.tunnel_of(it))
    );
    sandbox.run(&format!("{update} prod --alias as-the-cli --user-alias cli")).succeeds();
    private.use_context("as-the-cli");
    assert_eq!(private.alive(), [true]);
}

#[test]
fn a_context_that_cannot_open_the_tunnel_is_named_and_left_as_it_is() {
    let mut private = Private::new();
    let arguments = ["eks", "get-token", "--cluster-name", "prod"];
    let config = &mut private.world.config;
    let context = json!({"cluster": config["clusters"][0]["name"], "user": "cli"});
    config["contexts"].as_array_mut().unwrap().push(json!({"name": "old", "context": context}));
    let user = json!({"exec": {"command": "aws", "args": arguments}});
    config["users"].as_array_mut().unwrap().push(json!({"name": "cli", "user": user}));
    private.world.save();

    let output = private.edit("kubeconfig sync --context prod", SSH);

    output.succeeds().mentions(&["the context old cannot open the tunnel to prod"]);
    let (cluster, arguments_now) = private.entries_of("old");
    assert_eq!(arguments_now, arguments);
    assert!(cluster["server"].as_str().unwrap().ends_with(".eks.amazonaws.com"), "{cluster}");
}

#[test]
fn the_command_in_another_file_is_never_copied_into_an_entry_of_ours() {
    let private = Private::new();
    let sandbox = private.sandbox();
    let theirs = sandbox.write("theirs", sandbox.read(".kube/config"));
    let ours = sandbox.write(".kube/config", "{}");
    sandbox.set_env("KUBECONFIG", std::env::join_paths([ours, theirs]).unwrap());

    sandbox
        .run(&format!("{ADD} --cluster-name prod --alias mine"))
        .succeeds()
        .mentions(&["context mine cannot open the tunnel"]);
    sandbox.run("kubeconfig sync").succeeds();

    let saved = sandbox.read(".kube/config");
    assert!(saved.contains("mine") && !saved.contains("--tunnel"), "{saved}");
}

#[test]
fn sync_follows_a_recreated_cluster_and_keeps_its_tunnel() {
    let private = Private::new();
    let sandbox = private.sandbox();
    private.open();
    sandbox.run("kubeconfig sync").succeeds().prints(&["1 context is up to date"]);
    assert_eq!(private.alive(), [true]);
    let host = "new.gr7.eu-west-1.eks.amazonaws.com";
    sandbox.aws.add_cluster(Cluster {
        endpoint: format!("https://{host}"),
        ..Cluster::new("prod", "eu-west-1")
    });

    sandbox.run("kubeconfig sync --dry-run").succeeds();
    assert_eq!(private.alive(), [true]);
    let output = sandbox.run("kubeconfig sync");

    output
        .succeeds()
        .prints(&["certificate authority and tunnel of prod", "Stopped the tunnel to prod."]);
    assert_eq!(
        private.tunnel_of("prod"),
        Some((stand_in::line("").trim().into(), private.port, host.into()))
    );
    private.use_context("prod");
    assert_eq!(private.alive(), [false, true]);
    assert_eq!(private.runs()[1].facts()["arguments"][1], host);
}

#[test]
fn a_tunnel_is_moved_changed_and_removed_and_the_old_one_is_stopped_each_time() {
    let private = Private::new();
    let (sandbox, port) = (private.sandbox(), harness::net::unused_port());
    private.open();

    sandbox.run(&format!("kubeconfig sync --context prod --tunnel-port {port}")).succeeds();
    private.use_context("prod");
    assert_eq!(private.tunnel_of("prod").unwrap().1, port);

    private.edit("kubeconfig sync --context prod", &stand_in::line("changed")).succeeds();
    private.use_context("prod");
    assert_eq!(private.alive(), [false, false, true]);

    sandbox
        .run("kubeconfig sync --context prod --no-tunnel")
        .succeeds()
        .prints(&["no longer has a tunnel"]);
    let (cluster, arguments) = private.entries_of("prod");
    assert_eq!(
        cluster["server"].as_str().unwrap().to_lowercase(),
        format!("https://{}", private.host)
    );
    assert_eq!(cluster["tls-server-name"], Value::Null);
    assert_eq!(arguments.join(" "), "get --cluster-name prod --region eu-west-1 --profile work");
    assert_eq!(private.alive(), [false; 3]);
}

#[test]
fn an_entry_that_checked_no_certificate_checks_the_clusters_once_it_has_a_tunnel() {
    let mut private = Private::new();
    let entry = &mut private.world.config["clusters"][0]["cluster"];
    let authority = entry["certificate-authority-data"].take();
    *entry = json!({"server": "https://localhost:8443", "tls-server-name": private.host, "insecure-skip-tls-verify": true});
    private.world.save();

    private.edit("kubeconfig sync --context prod", SSH).succeeds();

    let entry = private.entries_of("prod").0;
    assert_eq!(entry["insecure-skip-tls-verify"], Value::Null);
    assert_eq!(entry["certificate-authority-data"], authority);
}

#[test]
fn convert_and_revert_leave_an_entry_that_has_a_tunnel() {
    let private = Private::new();
    let update = "eks update-kubeconfig --region eu-west-1 --profile work --name prod --alias cli";
    private.sandbox().run(update).succeeds();
    let before = private.saved();

    private.sandbox().run("kubeconfig convert").succeeds().is_quiet();
    let output = private.sandbox().run("kubeconfig revert --context cli");

    assert!(output.code == Some(1) && output.to_string().contains("--no-tunnel"), "{output}");
    assert_eq!(private.saved(), before);
}

#[test]
fn a_proxy_and_a_tunnel_each_take_the_others_place() {
    let private = Private::new();
    let add = format!("{ADD} --cluster-name prod --alias prod");

    private.sandbox().run(&format!("{add} --proxy-url socks5://127.0.0.1:1")).succeeds();
    assert_eq!(private.tunnel_of("prod"), None);
    assert!(private.entries_of("prod").0["server"].as_str().unwrap().ends_with(".amazonaws.com"));

    private.edit(&add, SSH).succeeds().mentions(&["takes the place of its proxy-url"]);
    assert!(private.tunnel_of("prod").is_some());
}

#[test]
fn a_private_cluster_with_no_way_in_is_marked_with_a_command_that_gives_it_one() {
    let private = Private::new();
    private.create("shop");

    let output = private.sandbox().run(&format!("{ADD} --all --alias {{cluster}}"));

    output.succeeds().prints(&["VPN", "eks-token kubeconfig sync --tunnel ", "--context shop"]);
    assert_eq!(output.stdout.matches("only a private endpoint").count(), 1, "{output}");
    private
        .edit("kubeconfig sync --context shop", SSH)
        .succeeds()
        .prints(&["Updated the tunnel of shop."]);
    assert!(private.tunnel_of("shop").is_some());
}

#[test]
fn a_tunnel_that_could_not_work_is_refused_when_it_is_written() {
    let private = Private::new();
    let (sandbox, add) = (private.sandbox(), format!("{ADD} --cluster-name shop"));
    private.create("shop");
    let before = private.saved();

    for (options, line, fact) in [
        ("", "ssh -L 8443:{host}:443 bastion", "has no {port}"),
        ("", "", "has no {port}"),
        ("", "ssh -L {port}:{endpoint}:443", "unknown placeholder, {endpoint}"),
        ("", "ssh:-J", "begins with -"),
        ("", "aws ssm --target $(find-it) {port}", "To run it in a shell"),
        ("--proxy-url http://proxy.test", SSH, "--proxy-url"),
        ("--no-tunnel", SSH, "--no-tunnel"),
    ] {
        private.edit(&format!("{add} {options}"), line).fails(USAGE).mentions(&[fact]);
    }
    sandbox
        .eks_token(&add)
        .arg("--tunnel=-L {port}")
        .run()
        .fails(USAGE)
        .mentions(&["ssh:DESTINATION"]);
    private.edit("kubeconfig sync", SSH).fails(USAGE).mentions(&["--context"]);
    assert_eq!(sandbox.aws.connections(), 0);
    sandbox
        .run(&format!("{add} --tunnel-port 20443"))
        .fails(USAGE)
        .mentions(&["no tunnel to move"]);
    let taken = private.edit(&format!("{add} --tunnel-port {}", private.port), SSH);
    taken.fails(CONFIGURATION).mentions(&["cluster/prod has port"]);

    assert_eq!(private.saved(), before);
}

#[test]
fn a_new_entry_gets_a_port_that_no_program_has() {
    let port_of_new_entry = || {
        let private = Private::new();
        private.create("crowded");
        private.edit(&format!("{ADD} --cluster-name crowded --alias crowded"), SSH).succeeds();
        private.tunnel_of("crowded").unwrap().1
    };
    let usual = port_of_new_entry();

    let _program = std::net::TcpListener::bind(("127.0.0.1", usual)).unwrap();

    assert_ne!(port_of_new_entry(), usual);
}
