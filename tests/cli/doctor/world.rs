//! A person who has signed in through Identity Center, and stand-ins for their clusters' API servers.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness::net::{Authority, Request, Response, Server};
use harness::time::HOUR;
use harness::{Cluster, FakeAws, Sandbox, Token, sso_config};
use serde_json::{Value, json};

use crate::support::sandbox;

pub const REGION: &str = "eu-west-1";

/// Each cluster that lets callers in, by its server's host, with its name.
type Open = Mutex<Vec<(String, String)>>;

pub struct World {
    pub sandbox: Sandbox,
    /// The first context is the current one.
    pub config: Value,
    authority: Arc<Authority>,
    open: Arc<Open>,
    /// A proxy that answers as every cluster.
    servers: Server,
    nowhere: Server,
}

impl World {
    pub fn new() -> Self {
        let sandbox = sandbox();
        sandbox.write_config(sso_config("work"));
        sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", HOUR));
        let (authority, open) = (Arc::new(Authority::generate()), Arc::<Open>::default());
        let (aws, admitted) = (sandbox.aws.clone(), open.clone());
        let answer = move |request: Request| answer(&aws, &admitted, &request);
        let servers = Server::proxy(authority.clone(), Arc::new(answer));
        let config = json!({"contexts": [], "clusters": [], "users": []});
        let nowhere = Server::plain(Arc::new(|_| Response::text(502, "no route")));
        Self { sandbox, config, authority, open, servers, nowhere }
    }

    /// Creates a cluster that lets the caller in, and its context.
    pub fn add(&mut self, name: &str, options: &str) -> Cluster {
        let cluster = self.add_closed(name, options);
        let host = cluster.endpoint["https://".len()..].to_lowercase();
        self.open.lock().unwrap().push((host, name.into()));
        cluster
    }

    /// Creates a cluster that lets the caller in, and no context. It is reached by [`Self::proxy_url`].
    pub fn serve(&self, cluster: Cluster) -> Cluster {
        let cluster = Cluster { ca_pem: self.authority.pem(), ..cluster };
        self.sandbox.aws.add_cluster(cluster.clone());
        let host = cluster.endpoint["https://".len()..].to_lowercase();
        self.open.lock().unwrap().push((host, cluster.name.clone()));
        cluster
    }

    pub fn proxy_url(&self) -> String {
        self.servers.url()
    }

    /// Creates a cluster that lets nobody in, and its context.
    pub fn add_closed(&mut self, name: &str, options: &str) -> Cluster {
        let cluster = Cluster { ca_pem: self.authority.pem(), ..Cluster::new(name, REGION) };
        let arn = self.sandbox.aws.add_cluster(cluster.clone());
        let args = format!("get --cluster-name {name} --region {REGION} {options}");
        let exec = json!({
            "apiVersion": "client.authentication.k8s.io/v1beta1",
            "command": "eks-token",
            "args": args.split_whitespace().collect::<Vec<_>>(),
        });
        let entry = json!({
            "server": cluster.endpoint,
            "certificate-authority-data": BASE64_STANDARD.encode(&cluster.ca_pem),
            "proxy-url": self.servers.url(),
        });
        for (list, item) in [
            ("contexts", json!({"name": name, "context": {"cluster": arn, "user": name}})),
            ("clusters", json!({"name": arn, "cluster": entry})),
            ("users", json!({"name": name, "user": {"exec": exec}})),
        ] {
            self.config[list].as_array_mut().unwrap().push(item);
        }
        self.config["current-context"] = self.config["contexts"][0]["name"].clone();
        self.save();
        cluster
    }

    /// Makes the server of the context at `index` stop answering.
    pub fn cut_off(&mut self, index: usize) {
        self.config["clusters"][index]["cluster"]["proxy-url"] = self.nowhere.url().into();
        self.save();
    }

    pub fn save(&self) {
        self.sandbox.write(".kube/config", self.config.to_string());
    }
}

fn answer(aws: &FakeAws, open: &Open, request: &Request) -> Response {
    let open = open.lock().unwrap();
    // A request that comes through a tunnel does not say which cluster it is for.
    let is_tunneled = request.host().starts_with("127.0.0.1");
    let cluster = open.iter().find(|(host, _)| is_tunneled || host == request.host());
    let token = request.header("authorization").and_then(Token::find);
    let status =
        match cluster.zip(token).and_then(|((_, name), token)| aws.verify(&token, name).ok()) {
            None => return Response::json(401, &json!({"status": "Failure"})),
            Some(_) if request.path.ends_with("/selfsubjectreviews") => {
                json!({"userInfo": {"username": "alice", "groups": ["developers"]}})
            }
            Some(_) => json!({"allowed": true}),
        };
    Response::json(201, &json!({"status": status}))
}
