//! Credentials from a local address: the container endpoint and instance metadata (IMDSv2 only).

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::iam::{Caller, last_segment};
use super::refusal::{Outcome, ensure, refusal};
use super::{FakeAws, World};
use crate::net::{Request, Response};
use crate::time::{self, HOUR};

const INSTANCE_ID: &str = "i-0123456789abcdef0";
const INSTANCE_REGION: &str = "ap-south-1";
const TTL_HEADER: &str = "x-aws-ec2-metadata-token-ttl-seconds";

#[derive(Default)]
pub(super) struct Metadata {
    /// By `Authorization` header, which a task may lack.
    containers: HashMap<Option<String>, Caller>,
    instance_role: Option<String>,
    /// The role's keys, and when they are rotated.
    instance_keys: Option<(Value, i64)>,
    instance_tokens: HashSet<String>,
    are_keys_overdue: bool,
}

pub(super) fn container(world: &mut World, request: &Request) -> Outcome {
    let token = request.header("authorization").map(String::from);
    let unknown =
        || refusal(400, "InvalidTokenException", "Service account token cannot be verified");
    let caller = world.metadata.containers.get(&token).ok_or_else(unknown)?.clone();
    Ok(Response::json(200, &credentials(world, caller)))
}

pub(super) fn instance(world: &mut World, request: &Request) -> Outcome {
    if request.path == "/latest/api/token" {
        let ttl = request.header(TTL_HEADER).unwrap_or_default();
        ensure(
            request.method == "PUT" && matches!(ttl.parse(), Ok(1..=21_600)),
            refusal(400, "BadRequest", "Bad Request"),
        )?;
        let token = world.secret("imdstoken");
        world.metadata.instance_tokens.insert(token.clone());
        return Ok(Response::text(200, token).header(TTL_HEADER, ttl));
    }
    let token = request.header("x-aws-ec2-metadata-token").unwrap_or_default();
    ensure(
        world.metadata.instance_tokens.contains(token),
        refusal(401, "Unauthorized", "Unauthorized"),
    )?;

    let not_found = || refusal(404, "NotFound", "Not Found");
    let role = world.metadata.instance_role.clone().ok_or_else(not_found)?;
    let segments: Vec<_> = request.path.trim_end_matches('/').split('/').skip(2).collect();
    let text = match segments[..] {
        ["meta-data", "placement", "region"] => INSTANCE_REGION.into(),
        ["meta-data", "placement", "availability-zone"] => format!("{INSTANCE_REGION}a"),
        ["meta-data", "iam", "security-credentials"] => last_segment(&role).into(),
        ["meta-data", "iam", "security-credentials", name] if name == last_segment(&role) => {
            let (mut reply, rotation) = match world.metadata.instance_keys.take() {
                Some((keys, rotation)) if world.now() < rotation => (keys, rotation),
                _ => {
                    let rotation = world.now() + world.lifetime_of(&role, 6 * HOUR) / 2;
                    (credentials(world, Caller::session(&role, INSTANCE_ID, &role)), rotation)
                }
            };
            world.metadata.instance_keys = Some((reply.clone(), rotation));
            if world.metadata.are_keys_overdue {
                reply["Expiration"] = json!(time::rfc3339(world.now() - HOUR));
            }
            reply["Code"] = json!("Success");
            reply["Type"] = json!("AWS-HMAC");
            reply.to_string()
        }
        _ => return Err(not_found()),
    };
    Ok(Response::text(200, text))
}

fn credentials(world: &mut World, caller: Caller) -> Value {
    let lifetime = world.lifetime_of(&caller.roles[0], 6 * HOUR);
    let account = caller.account.clone();
    let keys = world.issue(caller, Some(lifetime));
    json!({
        "AccessKeyId": keys.id,
        "SecretAccessKey": keys.secret,
        "Token": keys.session_token,
        "AccountId": account,
        "Expiration": keys.expires.map(time::rfc3339),
    })
}

impl FakeAws {
    pub fn container_url(&self) -> String {
        format!("{}/v1/credentials", self.url())
    }

    /// A token for which the container endpoint gives `role`, tagged as Pod Identity tags it.
    pub fn pod_identity_token(&self, role: &str) -> String {
        let mut caller = Caller::session(role, "eks-prod-pod", role);
        for (key, value) in [("eks-cluster-name", "prod"), ("kubernetes-namespace", "argocd")] {
            caller.tags.insert(key.into(), value.into());
            caller.transitive_tags.push(key.into());
        }
        let mut world = self.world();
        let token = world.secret("podtoken");
        world.metadata.containers.insert(Some(token.clone()), caller);
        token
    }

    /// The role that the container endpoint gives to a request with no token.
    pub fn set_task_role(&self, role: &str) {
        let caller = Caller::session(role, "ecs-task", role);
        self.world().metadata.containers.insert(None, caller);
    }

    /// As in an outage: metadata serves keys whose expiry has passed, and AWS accepts them still.
    pub fn let_instance_keys_be_overdue(&self) {
        self.world().metadata.are_keys_overdue = true;
    }

    /// Makes the machine an EC2 instance in ap-south-1. Until then, metadata holds nothing.
    pub fn set_instance_role(&self, role: &str) {
        let metadata = &mut self.world().metadata;
        (metadata.instance_role, metadata.instance_keys) = (Some(role.into()), None);
    }
}
