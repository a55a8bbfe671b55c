//! The AWS access portal's lists of accounts and roles, and its limit on calls.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::iam::{ACCOUNT, Caller, last_segment};
use super::refusal::{Outcome, ensure, refusal};
use super::{FakeAws, Fault, SSO_REGION, Service, World, identity_center, partitions};
use crate::net::{Request, Response};
use crate::time::HOUR;

const CALLS_PER_SECOND: usize = 20;
/// What a call that names no `max_result` gets.
const DEFAULT_PAGE_SIZE: usize = 20;

pub(super) struct Portal {
    assignments: Vec<Assignment>,
    /// Until a test assigns roles itself, everyone has `Admin` in one account, and calls are not limited.
    is_as_it_began: bool,
    /// In seconds, by permission set. Any other has an hour.
    durations: HashMap<String, i64>,
    /// When the calls of the last second were admitted.
    recent: VecDeque<Instant>,
    /// Accounts, each with what every request for credentials in it gets.
    outages: Vec<(String, Fault)>,
}

struct Assignment {
    /// `None` for a group that everyone is in.
    person: Option<String>,
    id: String,
    name: String,
    roles: Vec<String>,
}

impl Default for Portal {
    fn default() -> Self {
        let usual = Assignment {
            person: None,
            id: ACCOUNT.into(),
            name: "Acme".into(),
            roles: vec!["Admin".into()],
        };
        let (durations, recent, outages) = Default::default();
        Self { assignments: vec![usual], is_as_it_began: true, durations, recent, outages }
    }
}

impl Portal {
    fn admit(&mut self) -> Outcome<()> {
        self.recent.retain(|call| call.elapsed() < Duration::from_secs(1));
        ensure(
            self.is_as_it_began || self.recent.len() < CALLS_PER_SECOND,
            refusal(429, "TooManyRequestsException", "HTTP 429 Unknown Code"),
        )?;
        self.recent.push_back(Instant::now());
        Ok(())
    }

    fn assign(&mut self, person: Option<&str>, account: &str, name: &str, roles: &[&str]) {
        if std::mem::take(&mut self.is_as_it_began) {
            self.assignments.clear();
        }
        self.assignments.retain(|it| (it.person.as_deref(), &*it.id) != (person, account));
        let roles = roles.iter().map(|&role| role.into()).collect();
        self.assignments.push(Assignment {
            person: person.map(Into::into),
            id: account.into(),
            name: name.into(),
            roles,
        });
    }

    fn of<'a>(&'a self, person: &'a str) -> impl Iterator<Item = &'a Assignment> {
        self.assignments
            .iter()
            .filter(move |it| it.person.as_ref().is_none_or(|name| name == person))
    }
}

pub(super) fn handle(world: &mut World, request: &Request) -> Outcome {
    world.portal.admit()?;
    let (person, account) = (identity_center::person(world, request)?, request.param("account_id"));
    let portal = &world.portal;
    let roles: Vec<_> =
        portal.of(&person).filter(|it| it.id == account).flat_map(|it| &it.roles).collect();
    match &*request.path {
        "/logout" => identity_center::logout(world, request),
        "/assignment/accounts" => {
            let accounts =
                portal.of(&person).map(|it| json!({"accountId": it.id, "accountName": it.name}));
            page(request, "accountList", accounts.collect())
        }
        "/assignment/roles" => {
            let roles = roles.iter().map(|name| json!({"accountId": account, "roleName": name}));
            page(request, "roleList", roles.collect())
        }
        _ => {
            if let Some((_, fault)) = portal.outages.iter().find(|(id, _)| *id == account) {
                return fault.clone().outcome(Service::Sso);
            }
            ensure(
                roles.contains(&&request.param("role_name")),
                refusal(403, "ForbiddenException", "No access"),
            )?;
            Ok(role_credentials(world, request, &person))
        }
    }
}

fn role_credentials(world: &mut World, request: &Request, person: &str) -> Response {
    let name = request.param("role_name");
    let (partition, _) =
        partitions::of_region(partitions::region_in(request.host()).unwrap_or(SSO_REGION));
    let role = sso_role_arn(&request.param("account_id"), &name).replacen("aws", partition, 1);
    let lifetime = world.portal.durations.get(&name).copied().unwrap_or(HOUR);
    let keys = world.issue(Caller::session(&role, person, person), Some(lifetime));
    let credentials = json!({
        "accessKeyId": keys.id,
        "secretAccessKey": keys.secret,
        "sessionToken": keys.session_token,
        "expiration": keys.expires.map(|seconds| seconds * 1000),
    });
    Response::json(200, &json!({"roleCredentials": credentials}))
}

fn page(request: &Request, field: &str, items: Vec<Value>) -> Outcome {
    let invalid = |name| refusal(400, "InvalidRequestException", format!("Invalid {name}"));
    let params = request.params();
    let size = params.get("max_result").map_or(Ok(DEFAULT_PAGE_SIZE), |text| text.parse());
    let Ok(size @ 1..=100) = size else { return Err(invalid("max_result")) };
    let start = match params.get("next_token") {
        Some(token) => token.strip_prefix("next/+=").and_then(|start| start.parse().ok()),
        None => Some(0),
    };
    let start: usize = start.ok_or_else(|| invalid("next_token"))?;
    let next = (start + size < items.len()).then(|| format!("next/+={}", start + size));
    let items: Vec<_> = items.into_iter().skip(start).take(size).collect();
    Ok(Response::json(200, &json!({field: items, "nextToken": next})))
}

/// The IAM role behind a permission set.
pub fn sso_role_arn(account: &str, role: &str) -> String {
    let path = format!("aws-reserved/sso.amazonaws.com/{SSO_REGION}");
    format!("arn:aws:iam::{account}:role/{path}/AWSReservedSSO_{role}_0123456789abcdef")
}

/// The same role as a cluster sees it, without its path.
pub fn sso_principal(account: &str, role: &str) -> String {
    format!("arn:aws:iam::{account}:role/{}", last_segment(&sso_role_arn(account, role)))
}

impl FakeAws {
    /// Spoils every request for the credentials of a role in one account.
    pub fn fail_account(&self, account: &str, fault: Fault) {
        self.world().portal.outages.push((account.into(), fault));
    }

    /// Takes an account out of the access portal.
    pub fn unassign(&self, account: &str) {
        self.world().portal.assignments.retain(|other| other.id != account);
    }

    /// Gives everyone who signs in these roles in an account, in place of any that they had there.
    pub fn assign(&self, account: &str, account_name: &str, roles: &[&str]) {
        self.world().portal.assign(None, account, account_name, roles);
    }

    /// The same for one person.
    pub fn assign_to(&self, person: &str, account: &str, account_name: &str, roles: &[&str]) {
        self.world().portal.assign(Some(person), account, account_name, roles);
    }

    /// How long the sessions of one permission set last from now on. AWS allows 1 to 12 hours.
    #[track_caller]
    pub fn set_permission_set_duration(&self, role: &str, seconds: i64) {
        assert!((HOUR..=12 * HOUR).contains(&seconds), "no permission set lasts {seconds} s");
        self.world().portal.durations.insert(role.into(), seconds);
    }
}
