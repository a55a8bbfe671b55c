//! The AWS access portal's lists of accounts and roles, and its limit on calls.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::iam::last_segment;
use super::refusal::{Outcome, ensure, refusal};
use super::{FakeAws, Fault, SSO_REGION, Service, World, identity_center};
use crate::net::{Request, Response};

const CALLS_PER_SECOND: usize = 20;
/// What a call that names no `max_result` gets.
const DEFAULT_PAGE_SIZE: usize = 20;

#[derive(Default)]
pub(super) struct Portal {
    /// While there is none, every role of every account is granted, and calls are not limited.
    accounts: Vec<Account>,
    /// When the calls of the last second were admitted.
    recent: VecDeque<Instant>,
    /// Accounts, each with what every request for credentials in it gets.
    outages: Vec<(String, Fault)>,
}

struct Account {
    id: String,
    name: String,
    roles: Vec<String>,
}

impl Portal {
    fn admit(&mut self) -> Outcome<()> {
        self.recent.retain(|call| call.elapsed() < Duration::from_secs(1));
        ensure(
            self.accounts.is_empty() || self.recent.len() < CALLS_PER_SECOND,
            refusal(429, "TooManyRequestsException", "HTTP 429 Unknown Code"),
        )?;
        self.recent.push_back(Instant::now());
        Ok(())
    }

    fn roles(&self, account: &str) -> &[String] {
        self.accounts.iter().find(|other| other.id == account).map_or(&[], |found| &found.roles)
    }
}

pub(super) fn handle(world: &mut World, request: &Request) -> Outcome {
    world.portal.admit()?;
    let (portal, account) = (&world.portal, request.param("account_id"));
    match &*request.path {
        "/logout" => identity_center::logout(world, request),
        "/assignment/accounts" => {
            identity_center::person(world, request)?;
            let accounts = portal
                .accounts
                .iter()
                .map(|Account { id, name, .. }| json!({"accountId": id, "accountName": name}));
            page(request, "accountList", accounts.collect())
        }
        "/assignment/roles" => {
            identity_center::person(world, request)?;
            let roles = portal.roles(&account).iter();
            let roles = roles.map(|name| json!({"accountId": account, "roleName": name}));
            page(request, "roleList", roles.collect())
        }
        _ => {
            if let Some((_, fault)) = portal.outages.iter().find(|(id, _)| *id == account) {
                return fault.clone().outcome(Service::Sso);
            }
            let is_assigned = portal.accounts.is_empty()
                || portal.roles(&account).contains(&request.param("role_name"));
            identity_center::person(world, request)?;
            ensure(is_assigned, refusal(403, "ForbiddenException", "No access"))?;
            identity_center::role_credentials(world, request)
        }
    }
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
        self.world().portal.accounts.retain(|other| other.id != account);
    }

    /// Gives everyone who signs in these roles in an account, in place of any that they had there.
    pub fn assign(&self, account: &str, account_name: &str, roles: &[&str]) {
        let accounts = &mut self.world().portal.accounts;
        accounts.retain(|other| other.id != account);
        let roles = roles.iter().map(|&role| role.into()).collect();
        accounts.push(Account { id: account.into(), name: account_name.into(), roles });
    }
}
