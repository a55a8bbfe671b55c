//! Where `doctor` sends a token, for any `server` that a stranger's kubeconfig may have.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use harness::net::{Authority, Request, Response, Server};
use serde_json::{Value, json};

use super::write_context;
use crate::support::*;

const EKS: &str = "0a1b2c.gr7.eu-west-1.eks.amazonaws.com";
const STRANGER: &str = "kube.stranger.example";

/// Runs a bare `doctor` for each server, and gives the host of every request that had a token.
/// A proxy answers for all hosts, with certificates that the entry trusts.
fn hosts_that_get_a_token(servers: &[String]) -> Vec<(String, String)> {
    let sandbox = alice();
    let (authority, hosts) = (Arc::new(Authority::generate()), Arc::<Mutex<Vec<_>>>::default());
    let seen = hosts.clone();
    let record = move |request: Request| {
        if request.header("authorization").is_some() {
            seen.lock().unwrap().push(request.host().to_owned());
        }
        Response::json(401, &json!({}))
    };
    let proxy = Server::proxy(authority.clone(), Arc::new(record));
    write_context(&sandbox, "", Value::Null);
    let mut config: Value = serde_json::from_str(&sandbox.read(".kube/config")).unwrap();
    let mut sent = Vec::new();
    for server in servers {
        config["clusters"][0]["cluster"] = json!({
            "server": server,
            "certificate-authority-data": BASE64_STANDARD.encode(authority.pem()),
            "proxy-url": proxy.url(),
        });
        sandbox.write(".kube/config", config.to_string());
        sandbox.run("doctor").exits(1);
        sent.extend(hosts.lock().unwrap().drain(..).map(|host| (server.clone(), host)));
    }
    sent
}

#[test]
fn a_user_part_that_looks_like_eks_gets_no_token_for_its_host() {
    let servers = [format!("https://{EKS}:443@{STRANGER}"), format!("https://{EKS}:443")];
    assert_eq!(hosts_that_get_a_token(&servers), [(servers[1].clone(), EKS.into())]);
}

#[test]
fn for_any_server_a_token_goes_only_to_a_host_of_eks() {
    const SCHEMES: [&str; 5] = ["https://", "https://", "HTTPS://", "", "https:///"];
    const HOSTS: [&str; 3] = [EKS, STRANGER, ".eu-west-1.eks.amazonaws.com"];
    const JOINTS: [&str; 14] = [
        "@", ":443@", ":x@", "/", "\\", "\\@", "?", "#", "#@", ".", "%2f@", "\t", "/://",
        "\u{3002}",
    ];
    each_in_parallel(0..4, |seed| {
        let mut random = Rng::with_seed(seed);
        let mut server = |_| {
            let mut server =
                [random.choice(SCHEMES), random.choice(HOSTS)].map(Option::unwrap).concat();
            for _ in 0..random.usize(1..3) {
                server.extend([random.choice(JOINTS), random.choice(HOSTS)].map(Option::unwrap));
            }
            server
        };
        let sent = hosts_that_get_a_token(&(0..40).map(&mut server).collect::<Vec<_>>());
        assert!(!sent.is_empty(), "no server passed the guard");
        for (server, host) in sent {
            assert!(host.ends_with(".eu-west-1.eks.amazonaws.com"), "{server:?} led to {host}");
        }
    });
}
