//! The part of EKS that turns a bearer token into a Kubernetes user.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use harness::net::{Response, Server};
use harness::{FakeAws, Token};
use serde_json::{Value, json};

pub struct Webhook {
    server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// User name and groups, by IAM principal.
    users: HashMap<String, (String, Vec<String>)>,
    refusals: Vec<String>,
}

impl Webhook {
    pub fn start(aws: &FakeAws, cluster: &str) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let (shared, verifier, cluster) = (state.clone(), aws.clone(), cluster.to_owned());
        let handler = Arc::new(move |request: harness::net::Request| {
            let mut review = request.json();
            let token = Token(review["spec"]["token"].as_str().unwrap_or_default().into());
            let mut state = shared.lock().unwrap();
            review["status"] = match state.authenticate(&verifier, &token, &cluster) {
                Ok(user) => json!({"authenticated": true, "user": user}),
                Err(why) => {
                    state.refusals.push(why);
                    json!({"authenticated": false})
                }
            };
            Response::json(200, &review)
        });
        Self { server: Server::tls(aws.authority(), handler), state }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn map(&self, principal: &str, username: &str, groups: &[&str]) {
        let user = (username.into(), groups.iter().map(|&g| g.into()).collect());
        let users = &mut self.state.lock().unwrap().users;
        users.insert(principal.into(), user);
    }

    pub fn refusals(&self) -> Vec<String> {
        self.state.lock().unwrap().refusals.clone()
    }
}

impl State {
    fn authenticate(&self, aws: &FakeAws, token: &Token, cluster: &str) -> Result<Value, String> {
        let caller = aws.verify(token, cluster)?;
        let unmapped = || format!("{} is not mapped", caller.principal);
        let (username, groups) = self.users.get(&caller.principal).ok_or_else(unmapped)?;
        let session = caller.session_name.as_deref().unwrap_or_default();
        Ok(json!({
            "username": username.replace("{{SessionName}}", &session.replace('@', "-")),
            "uid": format!("aws-iam-authenticator:{}:{}", caller.account, caller.user_id),
            "groups": groups,
            "extra": {
                "arn": [caller.arn],
                "canonicalArn": [caller.principal],
                "sessionName": [session],
                "accessKeyId": [caller.access_key_id],
            },
        }))
    }
}
