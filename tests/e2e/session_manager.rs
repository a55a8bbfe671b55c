//! kubectl reaches a real API server through the real AWS CLI and Session Manager plugin.

use std::os::unix::fs::symlink;

use harness::net::unused_port;
use harness::{ACCOUNT, Role, Sandbox, Terminal, time};
use serde_json::json;

use crate::support::{Cluster, REGION, SessionManager, kubectl, peer, sandbox};

const INSTANCE: &str = "i-0123456789abcdef0";

struct Laptop {
    sandbox: Sandbox,
    cluster: Cluster,
    service: SessionManager,
    role: String,
}

impl Laptop {
    /// The context assumes a role whose sessions are short. The shell has other keys and another
    /// region, and only the profile names the CA bundle that Session Manager's endpoint needs.
    fn new(tunnel: &str) -> Self {
        let sandbox = sandbox();
        let cluster = Cluster::start_private(&sandbox, "prod");
        let service = SessionManager::start(&sandbox.aws, cluster.address());
        let role = sandbox.aws.add_role(Role::named("operator").sessions_last(300));
        cluster.add_admin(&role);
        sandbox.aws.add_cluster(cluster.description());
        let [alice, net] = ["alice", "net"].map(|name| sandbox.aws.user(name).ini());
        let bundle = sandbox.write("bundle.pem", service.authority.pem());
        sandbox.write_credentials(format!("[work]\n{alice}"));
        sandbox.write_config(format!(
            "[profile work]\nca_bundle = {}\n[profile net]\n{net}",
            bundle.display()
        ));
        let add = format!(
            "kubeconfig add --cluster-name prod --region {REGION} --profile work --role-arn {role} --tunnel-port {} --tunnel",
            unused_port()
        );
        sandbox.eks_token(&add).arg(tunnel).run().succeeds();

        sandbox.export_keys(&sandbox.aws.user("bob"));
        sandbox.set_env("AWS_REGION", "us-east-1");
        sandbox.set_env("AWS_ENDPOINT_URL_SSM", service.url());
        Self { sandbox, cluster, service, role }
    }

    #[track_caller]
    fn lists_namespaces(&self) {
        kubectl(&self.sandbox, "get namespaces")
            .run()
            .succeeds()
            .prints(&["kube-system"])
            .is_quiet();
    }
}

impl Drop for Laptop {
    fn drop(&mut self) {
        self.sandbox.run("tunnel stop");
    }
}

#[test]
fn one_session_is_opened_shared_resumed_with_new_keys_and_ended() {
    let laptop = Laptop::new(&format!("ssm:{INSTANCE}"));
    let Laptop { sandbox, cluster, service, role } = &laptop;
    for program in ["aws", "session-manager-plugin"] {
        symlink(peer(program), sandbox.bin_dir().join(program)).unwrap();
    }

    let terminal = Terminal::open();
    let _watch = kubectl(sandbox, "get namespaces --watch").stdout(terminal.device()).spawn();
    terminal.wait_for("kube-system");
    laptop.lists_namespaces();

    let [start] = &service.calls()[..] else { panic!("{:?}", service.calls()) };
    assert_eq!((&start.principal, &*start.region), (role, REGION));
    assert_eq!(start.body["Target"], INSTANCE);
    assert_eq!(start.body["DocumentName"], "AWS-StartPortForwardingSessionToRemoteHost");
    let parameters = &start.body["Parameters"];
    assert_eq!(
        [&parameters["host"], &parameters["portNumber"]],
        [&json!([cluster.host_name()]), &json!(["443"])]
    );

    sandbox.aws.revoke_sessions();
    service.drop_sockets();
    let resume = time::wait_for("ResumeSession", || service.calls().get(1).cloned());
    assert_eq!((&*resume.action, &resume.principal), ("ResumeSession", role));
    assert_ne!(resume.access_key_id, start.access_key_id);
    cluster.admin("create namespace after-the-resume");
    terminal.wait_for("after-the-resume");
    laptop.lists_namespaces();
    assert_eq!(service.calls().len(), 2);

    sandbox.run("tunnel stop").succeeds();
    service.wait_until_all_are_terminated();
}

#[test]
fn the_plugin_is_found_beside_aws_and_a_command_may_name_its_own_profile() {
    let start = format!(
        "{} ssm start-session --target {INSTANCE} --document-name AWS-StartPortForwardingSessionToRemoteHost \
         --parameters host={{host}},portNumber=443,localPortNumber={{port}}",
        peer("aws").display()
    );
    let laptop = Laptop::new(&start);
    let Laptop { sandbox, service, role, .. } = &laptop;
    laptop.lists_namespaces();

    // SIGTERM to the process that `tunnel list` shows ends the session properly too.
    let supervisor = sandbox.run("tunnel list --output json").json()["tunnels"][0]["pid"].take();
    sandbox.command("kill").arg(supervisor.to_string()).run().succeeds();
    service.wait_until_all_are_terminated();

    symlink(peer("session-manager-plugin"), sandbox.bin_dir().join("session-manager-plugin"))
        .unwrap();
    let context = kubectl(sandbox, "config current-context").run().stdout;
    let sync = sandbox.eks_token(&format!("kubeconfig sync --context {context} --tunnel"));
    sync.arg(format!("sh -c 'AWS_PROFILE=net {start}'")).run().succeeds();
    laptop.lists_namespaces();

    let principals: Vec<_> = service.calls().into_iter().map(|call| call.principal).collect();
    assert_eq!(principals, [role.clone(), format!("arn:aws:iam::{ACCOUNT}:user/net")]);
}
