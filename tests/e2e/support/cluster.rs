//! A real etcd and kube-apiserver on loopback, which authenticate callers as EKS does.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness::{Output, Process, Sandbox, time};
use serde_json::{Value, json};

use super::webhook::Webhook;
use super::{REGION, kubectl, tool, tunnel};

pub const V1: &str = "client.authentication.k8s.io/v1";
pub const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";

const ADMIN_TOKEN: &str = "bootstrap-admin";

/// A kubeconfig's `exec` entry that runs `eks-token` with these arguments, split at whitespace.
pub fn exec_entry(api_version: &str, arguments: &str) -> Value {
    json!({
        "apiVersion": api_version,
        "command": "eks-token",
        "args": arguments.split_whitespace().collect::<Vec<_>>(),
        "interactiveMode": "IfAvailable",
    })
}

/// Stops when it is dropped. It starts with no IAM principal mapped.
pub struct Cluster {
    description: harness::Cluster,
    address: SocketAddr,
    webhook: Webhook,
    _api_server: Process,
    _etcd: Process,
    /// The control plane's files, apart from the caller's.
    host: Sandbox,
}

impl Cluster {
    /// The issuer of its service account tokens.
    pub const ISSUER: &str = "https://oidc.e2e.test/id/CLUSTER";

    /// Starts a cluster in [`REGION`] that checks tokens against the sandbox's fake AWS.
    pub fn start(sandbox: &Sandbox, name: &str) -> Self {
        let free_port = || {
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
                .and_then(|it| it.local_addr())
                .expect("a free port")
        };
        Self::start_at(sandbox, name, free_port, &["127.0.0.1", "localhost"])
    }

    /// As EKS's, this one is on port 443, and its certificate has only its endpoint's name.
    pub fn start_private(sandbox: &Sandbox, name: &str) -> Self {
        Self::start_at(sandbox, name, private_address, &[])
    }

    fn start_at(
        sandbox: &Sandbox,
        name: &str,
        choose_address: fn() -> SocketAddr,
        more_names: &[&str],
    ) -> Self {
        let host = Sandbox::with_aws(sandbox.binary(), sandbox.aws.clone());
        let mut description = harness::Cluster::new(name, REGION);
        description.ca_pem = host.aws.authority().pem();
        let webhook = Webhook::start(&host.aws, name);
        write_server_files(&host, &description, &webhook, more_names);

        let etcd = start_etcd(&host);
        let (api_server, address) = start_api_server(&host, &description, choose_address);
        Self { description, address, webhook, _api_server: api_server, _etcd: etcd, host }
    }

    /// Lets an IAM user or role in, as an access entry does. `username` may hold `{{SessionName}}`.
    pub fn map(&self, principal: &str, username: &str, groups: &[&str]) {
        self.webhook.map(principal, username, groups);
    }

    /// Lets an IAM user or role do anything, under its ARN as user name.
    pub fn add_admin(&self, principal: &str) {
        self.map(principal, principal, &["system:masters"]);
    }

    /// Why each token so far was refused. EKS tells only its log.
    pub fn refusals(&self) -> Vec<String> {
        self.webhook.refusals()
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The host name of its endpoint.
    pub fn host_name(&self) -> String {
        host_name(&self.description)
    }

    pub fn server(&self) -> String {
        format!("https://{}", self.address)
    }

    /// The cluster for `FakeAws::add_cluster`. Its `endpoint` is an address such as EKS gives,
    /// which the serving certificate covers and [`Self::open_tunnel`] leads to.
    pub fn description(&self) -> harness::Cluster {
        self.description.clone()
    }

    /// A `proxy-url` that leads to this API server under any host name.
    pub fn open_tunnel(&self) -> String {
        tunnel::open(self.address.port())
    }

    /// A kubeconfig, as JSON, with one context for this cluster and this `user` entry.
    pub fn kubeconfig(&self, user: Value) -> Value {
        let Self { description, .. } = self;
        kubeconfig(&description.name, &self.server(), &description.ca_pem, user)
    }

    /// Writes the sandbox's `~/.kube/config`, with this `exec` entry.
    pub fn write_kubeconfig(&self, sandbox: &Sandbox, exec: Value) {
        let config = self.kubeconfig(json!({"exec": exec}));
        sandbox.write(".kube/config", config.to_string());
    }

    /// Runs kubectl as an administrator who needs no AWS identity, and expects success.
    #[track_caller]
    pub fn admin(&self, arguments: &str) -> Output {
        kubectl(&self.host, arguments).run().succeeds().clone()
    }
}

/// Port 443 of a loopback address that no other test is likely to choose.
pub fn private_address() -> SocketAddr {
    (Ipv4Addr::new(127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255)), 443).into()
}

fn host_name(description: &harness::Cluster) -> String {
    description.endpoint["https://".len()..].to_lowercase()
}

fn kubeconfig(name: &str, server: &str, ca_pem: &str, user: Value) -> Value {
    let ca = BASE64_STANDARD.encode(ca_pem);
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": server, "certificate-authority-data": ca}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "users": [{"name": name, "user": user}],
    })
}

fn write_server_files(
    host: &Sandbox,
    description: &harness::Cluster,
    webhook: &Webhook,
    more_names: &[&str],
) {
    let (certificate, key) =
        host.aws.authority().issue_pem(&[more_names, &[&host_name(description)]].concat());
    host.write("serving.crt", certificate);
    host.write("serving.key", key);
    // EKS signs service account tokens with RS256.
    host.command("openssl").args(["genrsa", "-out", "service-accounts.key"]).run().succeeds();
    let webhook = kubeconfig("webhook", &webhook.url(), &description.ca_pem, json!({}));
    host.write("webhook.json", webhook.to_string());
    host.write("tokens.csv", format!("{ADMIN_TOKEN},admin,1,system:masters"));
}

/// It listens on sockets in the working directory, which etcd wants named like host and port.
fn start_etcd(host: &Sandbox) -> Process {
    let etcd = host.command(tool("etcd")).args([
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        "--listen-client-urls=unix://etcd:1",
        "--advertise-client-urls=unix://etcd:1",
        "--listen-peer-urls=unix://etcd:2",
    ]);
    etcd.spawn()
}

fn start_api_server(
    host: &Sandbox,
    description: &harness::Cluster,
    choose_address: fn() -> SocketAddr,
) -> (Process, SocketAddr) {
    loop {
        let (address, user) = (choose_address(), json!({"token": ADMIN_TOKEN}));
        let mut config =
            kubeconfig("admin", &format!("https://{address}"), &description.ca_pem, user);
        config["clusters"][0]["cluster"]["tls-server-name"] = host_name(description).into();
        host.write(".kube/config", config.to_string());

        let mut server = spawn_api_server(host, address);
        let is_ready = time::wait_for("kube-apiserver", || {
            if !server.is_running() {
                return Some(false);
            }
            thread::sleep(Duration::from_millis(400));
            let probe = |path| kubectl(host, "get --request-timeout=5s --raw").arg(path);
            let mut paths = ["/readyz", "/api/v1/namespaces/default"].into_iter();
            paths.all(|path| probe(path).run().code == Some(0)).then_some(true)
        });
        if is_ready {
            return (server, address);
        }
        // Another test may take the port between our choosing it and the server binding it.
        let log = server.stderr();
        assert!(log.contains("address already in use"), "kube-apiserver did not start:\n{log}");
    }
}

fn spawn_api_server(host: &Sandbox, address: SocketAddr) -> Process {
    let server = host.command(tool("kube-apiserver")).args([
        &format!("--secure-port={}", address.port()),
        &format!("--bind-address={}", address.ip()),
        &format!("--service-account-issuer={}", Cluster::ISSUER),
        "--etcd-servers=unix://etcd:1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--authorization-mode=RBAC",
        "--tls-cert-file=serving.crt",
        "--tls-private-key-file=serving.key",
        "--service-account-key-file=service-accounts.key",
        "--service-account-signing-key-file=service-accounts.key",
        "--token-auth-file=tokens.csv",
        "--authentication-token-webhook-config-file=webhook.json",
        "--authentication-token-webhook-version=v1",
        "--authentication-token-webhook-cache-ttl=0s",
    ]);
    server.spawn()
}
