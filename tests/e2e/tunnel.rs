//! Real clients reach a real API server through a real OpenSSH, from a network with no other way there.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use harness::net::{Authority, Response, Server};
use harness::{Command, Output, Sandbox, Terminal, time};
use serde_json::json;

use crate::support::{Bastion, Cluster, installed, repository, sandbox};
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
        let cluster = Cluster::start_private(&sandbox, "prod");
        cluster.add_admin(&format!("arn:aws:iam::{}:user/alice", harness::ACCOUNT));
        let bastion = Bastion::start(&sandbox, &cluster.host_name(), cluster.address().ip());
        let description = cluster.description();
        let add = format!(
            "kubeconfig add --cluster-name prod --region {} --tunnel ssh:bastion --tunnel-port {}",
            description.region, bastion.port
        );
        sandbox.aws.add_cluster(description);
        sandbox.run(&add).succeeds();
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

    /// As after sleep: ssh runs and listens, but nothing comes from the bastion any more.
    fn silence_the_far_side(&self) {
        let [_, sshd] = *self.connections().last().unwrap();
        let serving = self.sandbox.command("pgrep").args(["--parent", &sshd.to_string()]).run();
        serving.succeeds().stdout.lines().for_each(|id| self.signal("STOP", id.parse().unwrap()));
    }

    fn kill_ssh(&self) {
        let [ssh, _] = *self.connections().last().unwrap();
        self.signal("KILL", ssh);
        self.bastion.outlives(ssh);
    }

    fn add_to_ssh_config(&self, settings: &str) {
        self.sandbox.write(".ssh/config", self.sandbox.read(".ssh/config") + settings);
    }

    fn is_listening(&self, port: u16) -> bool {
        self.run("ss --no-header --listening --tcp --numeric")
            .stdout
            .contains(&format!("127.0.0.1:{port} "))
    }

    #[track_caller]
    fn stop_tunnel(&self) {
        self.run("eks-token tunnel stop").succeeds().mentions(&["Stopped the tunnel to prod."]);
        self.connections().concat().into_iter().for_each(|id| self.bastion.outlives(id));
    }
}

impl Drop for Laptop {
    fn drop(&mut self) {
        self.run("eks-token tunnel stop");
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
        "tunnel": "ssh:bastion",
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

    laptop.silence_the_far_side();

    laptop.lists_namespaces();

    assert_eq!(laptop.connections().len(), 4);
    laptop.bastion.outlives(laptop.connections()[2][0]);
}

#[test]
fn the_tunnel_and_the_users_own_shared_connection_leave_each_other_alone() {
    let laptop = Laptop::new();
    laptop.add_to_ssh_config(&format!(
        "ControlMaster auto\nControlPath {}\nExitOnForwardFailure yes\n\
         LocalForward 8443 localhost:443\nDynamicForward 1080\nRequestTTY force\nRemoteCommand tmux\n",
        laptop.sandbox.path("shared").display()
    ));
    let mut own = laptop.command("ssh -N bastion").spawn();
    time::wait_for("the user's ssh", || laptop.sandbox.path("shared").exists().then_some(()));

    // The other two are the lines that the first release suggested.
    for line in [
        "ssh:bastion",
        "ssh -N -L 127.0.0.1:{port}:{host}:443 bastion",
        "ssh -N -o ExitOnForwardFailure=yes -o ControlPath=none -L 127.0.0.1:{port}:{host}:443 bastion",
    ] {
        let context = laptop.run("kubectl config current-context").stdout;
        let sync =
            laptop.sandbox.eks_token(&format!("kubeconfig sync --context {context} --tunnel"));
        sync.arg(line).run().succeeds();
        laptop.lists_namespaces();
        laptop.lists_namespaces();

        // The machine's name may change while a tunnel runs.
        let logout =
            laptop.command("unshare --uts sh -c").arg("hostname renamed && eks-token logout");
        logout.run().succeeds().mentions(&["Stopped the tunnel to prod."]);

        assert!(!laptop.is_listening(laptop.bastion.port), "{line}");
        assert!(
            own.is_running() && laptop.is_listening(8443) && laptop.is_listening(1080),
            "{line}"
        );
    }
    assert_eq!(laptop.connections().len(), 4);
}

/// Lists the namespaces each time that it finds the file `ask`, on a connection that it keeps.
const PYTHON: &str = r#"
import os, sys, time
from kubernetes import client, config
config.load_kube_config()
api = client.CoreV1Api()
for count in range(3):
    while not os.path.exists("ask"):
        time.sleep(0.05)
    os.remove("ask")
    assert api.list_namespace().items
    print(f"answer-{count}", file=sys.stderr, flush=True)
"#;

#[test]
fn the_next_request_of_a_client_that_keeps_running_works() {
    let laptop = Laptop::new();
    let python =
        laptop.command("env").arg(installed("clients/bin/python")).args(["-c", PYTHON]).spawn();
    let faults: [fn(&Laptop); 3] = [|_| {}, Laptop::kill_ssh, Laptop::silence_the_far_side];

    for (count, fault) in faults.into_iter().enumerate() {
        fault(&laptop);
        laptop.sandbox.write("ask", "");

        python.wait_for_word(&format!("answer-{count}"));
        assert_eq!(laptop.connections().len(), count + 1);
    }
}

#[test]
fn kubectl_proxy_gets_its_tunnel_back_without_running_get() {
    let laptop = Laptop::new();
    let _client = laptop.command("kubectl proxy --port 8001").spawn();
    time::wait_for("kubectl proxy", || laptop.is_listening(8001).then_some(()));
    let request = || laptop.run("curl --silent http://127.0.0.1:8001/api/v1/namespaces");
    request().prints(&["kube-system"]);

    laptop.kill_ssh();
    request().prints(&["kube-system"]);

    // It repeats no request, so the one that it sends into a silent connection is lost.
    laptop.silence_the_far_side();
    request().succeeds();
    request().prints(&["kube-system"]);
    assert_eq!(laptop.connections().len(), 3);
}

#[test]
fn an_open_watch_keeps_the_tunnel_of_a_ci_job_past_its_idle_time() {
    let laptop = Laptop::new();
    let terminal = Terminal::open();
    let watch = laptop.command("kubectl get namespaces --watch").env("CI", "true");
    let _watch = watch.stdout(terminal.device()).spawn();
    terminal.wait_for("kube-system");

    std::thread::sleep(Duration::from_secs(65));
    laptop.cluster.admin("create namespace later");

    terminal.wait_for("later");
    assert_eq!(laptop.connections().len(), 1);
}

#[test]
fn ssh_that_needs_to_ask_fails_once_and_then_asks_under_tunnel_start() {
    let laptop = Laptop::new();
    laptop.sandbox.write("known_hosts", "");
    let add_passphrase = laptop.sandbox.command(installed("ssh/bin/ssh-keygen"));
    add_passphrase.args(["-p", "-N", "open sesame", "-f", "user_key"]).run().succeeds();
    let terminal = Terminal::open();

    let output = laptop.command("kubectl get namespaces").controlled_by(&terminal).run();

    assert_eq!(
        output.fails(1).stderr.matches("| Host key verification failed.").count(),
        1,
        "{output}"
    );
    let [connection] = laptop.connections()[..] else { panic!("{:?}", laptop.connections()) };
    connection.into_iter().for_each(|id| laptop.bastion.outlives(id));

    let advice = output.stderr.lines().find_map(|line| line.split_once(" run: ")).unwrap().1;
    let terminal = Terminal::open();
    let start = laptop.command(advice).on(&terminal).spawn();
    for (prompt, answer) in
        [("continue connecting", "yes\r"), ("Enter passphrase", "open sesame\r")]
    {
        terminal.wait_for(prompt);
        terminal.press(answer);
    }
    terminal.wait_for("Press Ctrl-C");
    laptop.lists_namespaces();

    terminal.press("\x03");
    start.wait();
    laptop.connections()[1].into_iter().for_each(|id| laptop.bastion.outlives(id));
    assert!(!laptop.is_listening(laptop.bastion.port));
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
    let line = format!("ssh -N -L {{port}}:127.0.0.1:{} bastion", stranger.port());
    laptop
        .sandbox
        .write(".kube/config", laptop.sandbox.read(".kube/config").replace("ssh:bastion", &line));

    laptop.run("kubectl get namespaces").fails(1).mentions(&["x509"]);

    assert!(stranger.connections() > 1 && !has_request.load(SeqCst));
}
