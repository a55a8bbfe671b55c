//! A client for the AWS access portal's API. It lists the signed-in user's accounts and roles, and
//! gets credentials for those roles.

use std::fmt;
use std::time::Duration;

use aws_sdk_sso::Client;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::auth::aws::client::AwsClient;
use crate::auth::aws::settings::Service;
use crate::auth::sources::sso;
use crate::clusters::caller::EksCaller;
use crate::clusters::pace::Pace;
use crate::clusters::paging::all_pages;
use crate::clusters::parallel::{Progress, in_parallel};
use crate::error::Result;
use crate::system::secret::Secret;
use crate::system::text::printable;

/// The minimum gap between calls. The portal allows 20 calls a second, and this gap permits about
/// 18, which leaves a margin because calls do not arrive evenly.
const MIN_CALL_GAP: Duration = Duration::from_millis(55);
/// Enough concurrent calls to sustain the rate set by [`MIN_CALL_GAP`] when each takes up to 400
/// ms.
const CALLS_AT_ONCE: usize = 8;
const MAX_PAGE_SIZE: i32 = 100;

#[derive(Clone)]
pub struct Account {
    pub id: String,
    /// The account's display name. It is free text and need not be unique.
    pub name: String,
}

#[derive(Clone)]
pub struct Role {
    pub account: Account,
    pub name: String,
}

/// An account ID and a role name, which is all that an exec entry or a profile records about its
/// role.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoleId {
    pub account: String,
    pub name: String,
}

impl Role {
    pub fn id(&self) -> RoleId {
        RoleId { account: self.account.id.clone(), name: self.name.clone() }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", printable(&self.name), self.id)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", printable(&self.name), self.account)
    }
}

pub struct PortalClient {
    aws: AwsClient,
    region: String,
    token: Secret,
    pace: Pace,
}

impl PortalClient {
    pub fn new(aws: AwsClient, region: &str, token: Secret) -> Self {
        Self { aws, region: region.into(), token, pace: Pace::new(MIN_CALL_GAP) }
    }

    /// Lists the user's accounts. They are sorted by ID, because the portal's own order may change.
    pub fn accounts(&self) -> Result<Vec<Account>> {
        let listed = all_pages(Service::Sso, |next| {
            let page = self.call(|client, token| {
                let request = client.list_accounts().access_token(token);
                request.max_results(MAX_PAGE_SIZE).set_next_token(next.clone()).send()
            })?;
            Ok((page.account_list, page.next_token))
        })?;
        let mut accounts: Vec<_> = listed
            .into_iter()
            .filter_map(|it| {
                Some(Account { id: it.account_id?, name: it.account_name.unwrap_or_default() })
            })
            .collect();
        accounts.sort_by(|a, b| a.id.cmp(&b.id));
        accounts.dedup_by(|a, b| a.id == b.id);
        Ok(accounts)
    }

    /// Lists the roles in each of `accounts`, sorted by name. The results are in the same order as
    /// `accounts`.
    pub fn roles(&self, accounts: &[&Account]) -> Vec<Result<Vec<Role>>> {
        in_parallel_with_progress(Progress::Shown, "Listing roles", accounts, |&account| {
            let listed = all_pages(Service::Sso, |next| {
                let page = self.call(|client, token| {
                    let request =
                        client.list_account_roles().access_token(token).account_id(&account.id);
                    request.max_results(MAX_PAGE_SIZE).set_next_token(next.clone()).send()
                })?;
                Ok((page.role_list, page.next_token))
            })?;
            let mut names: Vec<_> = listed.into_iter().filter_map(|role| role.role_name).collect();
            names.sort();
            names.dedup();
            Ok(names.into_iter().map(|name| Role { account: account.clone(), name }).collect())
        })
    }

    /// Gets credentials for each of `roles`, in order. They are not cached, because most will never
    /// be used again.
    pub fn credentials(&self, roles: &[RoleId], progress: Progress) -> Vec<Result<EksCaller>> {
        in_parallel_with_progress(progress, "Getting credentials", roles, |role| {
            let reply = self.call(|client, token| {
                let request = client.get_role_credentials().access_token(token);
                request.account_id(&role.account).role_name(&role.name).send()
            })?;
            Ok(EksCaller { aws: self.aws.clone(), keys: sso::role_keys(reply)? })
        })
    }

    fn call<T, E, F>(&self, send: impl Fn(&Client, &str) -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        E: ProvideErrorMetadata,
    {
        let aws = self.aws.with_new_deadline();
        let client = Client::new(&aws.config(Service::Sso, &self.region, None));
        self.pace.call(&aws, Service::Sso, &[&self.token], || send(&client, self.token.expose()))
    }
}

fn in_parallel_with_progress<T: Sync, R: Send + Sync>(
    progress: Progress,
    label: &'static str,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let bar = progress.bar(label, items.len());
    in_parallel(items, CALLS_AT_ONCE, |item| {
        let result = work(item);
        bar.inc(1);
        result
    })
}
