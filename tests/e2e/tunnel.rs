//! Real clients reach a real API server through a real OpenSSH, from a network with no other way there.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use harness::net::{Authority, Response, Server};
use harness::{Command, Output, Sandbox, Terminal, time};
use serde_json::json;

use crate::support::{Bastion, Cluster, repository, sandbox};
use crate::terraform::{copy, init};

struct Laptop {
    sandbox: Sandbox,
    cluster: Cluster,
    bastion: Bastion,
}

impl Laptop {
    /// No tunnel is running yet.
    fn new() -> Self {
        let sandbox = sandbox();
        sandbox.export_keys(&sandbox.aws.user("alice"));
        let cluster = Cluster::start(&sandbox, "prod");
        cluster.add_admin(&format!("arn:aws:iam::{}:user/alice", harness::ACCOUNT));
        let bastion = Bastion::start(&sandbox, &cluster);
        let description = cluster.description();
        let add = format!(
            "kubeconfig add --cluster-name prod --region {} --tunnel-port {}",
            description.region, bastion.port
        );
        sandbox.aws.add_cluster(description);
        sandbox.eks_token(&add).args(["--tunnel", &bastion.line()]).run().succeeds();
        Self { sandbox, cluster, bastion }
    }

    fn command(&self, line: &str) -> Command<'_> {
        self.bastion.on_laptop(&self.sandbox, line)
    }

    #[track_caller]
    fn run(&self, line: &str) -> Output {
        self.command(line).run()
    }

    #[track_caller]
    fn lists_namespaces(&self) {
        self.run("kubectl get namespaces").succeeds().prints(&["kube-system"]).is_quiet();
    }

    fn connections(&self) -> Vec<[u32; 2]> {
        self.bastion.connections(&self.sandbox)
    }

    fn signal(&self, name: &str, process_id: u32) {
        self.sandbox
            .command("sh")
            .args(["-c", &format!("kill -{name} {process_id}")])
            .run()
            .succeeds();
    }

    #[track_caller]
    fn stop_tunnel(&self) {
        self.run("eks-token tunnel stop").succeeds().mentions(&["Stopped the tunnel to prod."]);
        self.connections().concat().into_iter().for_each(|id| self.bastion.outlives(id));
    }
}

impl Drop for Laptop {
    fn drop(&mut self) {
        self.sandbox.run("tunnel stop");
    }
}

#[test]
fn kubectl_helm_and_opentofu_each_open_the_tunnel_that_is_their_only_way() {
    let laptop = Laptop::new();
    let Laptop { sandbox, cluster, bastion } = &laptop;
    let direct = format!("curl --silent --insecure {}/livez", cluster.server());
    sandbox.command("env").args(direct.split(' ')).run().succeeds();
    const CANNOT_CONNECT: i32 = 7;
    laptop.run(&direct).exits(CANNOT_CONNECT);

    let piped = laptop.command("kubectl get namespaces").in_shell(r#""$@" 2>&1 | cat"#).run();
    piped.succeeds().prints(&["kube-system"]);
    laptop.lists_namespaces();
    assert_eq!(laptop.connections().len(), 1);
    laptop.stop_tunnel();

    let chart = repository().join("tests/e2e/fixtures/chart");
    laptop.command("helm install by-helm").arg(&chart).run().succeeds();
    assert_eq!(laptop.connections().len(), 2);
    laptop.stop_tunnel();

    copy(sandbox, "tests/e2e/fixtures/tunnel/main.tf", ".");
    let variables = json!({
        "endpoint": cluster.description().endpoint,
        "ca_file": sandbox.ca_file(),
        "port": bastion.port,
        "tunnel": bastion.line(),
        "chart": chart,
    });
    sandbox.write("terraform.tfvars.json", variables.to_string());
    init(sandbox, "");
    laptop.run("tofu apply -auto-approve").succeeds();
    assert_eq!(laptop.connections().len(), 3);
    cluster.admin("get configmaps").prints(&[
        "by-helm",
        "from-kubernetes-provider",
        "from-helm-provider",
    ]);
    laptop.stop_tunnel();
}

#[test]
fn the_tunnel_outlives_ctrl_c_and_is_replaced_when_it_is_killed_or_frozen() {
    let laptop = Laptop::new();
    let terminal = Terminal::open();
    let watch = laptop.command("kubectl get namespaces --watch").on(&terminal);
    let watch = watch.stdout(terminal.device()).spawn();
    terminal.wait_for("kube-system");
    terminal.press("\x03");
    watch.wait();
    drop(terminal);
    laptop.lists_namespaces();
    assert_eq!(laptop.connections().len(), 1);

    for (at, signal) in ["KILL", "STOP"].into_iter().enumerate() {
        let [ssh, sshd] = laptop.connections()[at];
        laptop.signal(signal, ssh);

        laptop.lists_namespaces();

        assert_eq!(laptop.connections().len(), at + 2);
        [ssh, sshd].into_iter().for_each(|id| laptop.bastion.outlives(id));
    }

    // As after sleep: ssh runs and listens, the far end is silent, and the last proof is old.
    let [ssh, sshd] = laptop.connections()[2];
    let serving = laptop.sandbox.command("pgrep").args(["--parent", &sshd.to_string()]).run();
    serving.succeeds().stdout.lines().for_each(|id| laptop.signal("STOP", id.parse().unwrap()));
    let asleep_until = time::now() + 10;
    time::wait_for("the proof to be due", || (time::now() > asleep_until).then_some(()));

    laptop.lists_namespaces();

    assert_eq!(laptop.connections().len(), 4);
    laptop.bastion.outlives(ssh);
}

#[test]
fn a_client_that_keeps_running_gets_its_tunnel_back() {
    let laptop = Laptop::new();
    let _client = laptop.command("kubectl proxy --port 8001").spawn();
    let works = || {
        let reply =
            laptop.run("curl --silent --max-time 20 http://127.0.0.1:8001/api/v1/namespaces");
        std::thread::sleep(std::time::Duration::from_millis(500));
        reply.stdout.contains("kube-system").then_some(())
    };
    time::wait_for("the first answer", works);

    let [ssh, _] = laptop.connections()[0];
    laptop.signal("KILL", ssh);
    laptop.bastion.outlives(ssh);

    time::wait_for("an answer through a new tunnel", works);
    assert_eq!(laptop.connections().len(), 2);
}

#[test]
fn ssh_that_would_prompt_is_tried_once_and_its_own_words_are_shown() {
    let laptop = Laptop::new();
    laptop.sandbox.write("known_hosts", "");
    let terminal = Terminal::open();

    let output = laptop.command("kubectl get namespaces").controlled_by(&terminal).run();

    let line = format!("-L 127.0.0.1:{}:{}:", laptop.bastion.port, laptop.bastion.host);
    output.fails(1).mentions(&["| Host key verification failed.", "run it by hand", &line]);
    assert!(output.stderr.matches("cannot open the tunnel").count() > 1, "{output}");
    let [connection] = laptop.connections()[..] else { panic!("{:?}", laptop.connections()) };
    connection.into_iter().for_each(|id| laptop.bastion.outlives(id));
}

#[test]
fn a_tunnel_that_leads_to_a_stranger_gives_the_stranger_no_token() {
    let laptop = Laptop::new();
    let has_request = Arc::new(AtomicBool::new(false));
    let note = has_request.clone();
    let stranger = Server::tls(
        &Authority::generate(),
        Arc::new(move |_| {
            note.store(true, SeqCst);
            Response::json(200, &json!({}))
        }),
    );
    let [right, wrong] = [laptop.cluster.port(), stranger.port()].map(|port| format!(":{port} "));
    laptop
        .sandbox
        .write(".kube/config", laptop.sandbox.read(".kube/config").replace(&right, &wrong));

    laptop.run("kubectl get namespaces").fails(1).mentions(&["x509"]);

    assert!(stranger.connections() > 1 && !has_request.load(SeqCst));
}
