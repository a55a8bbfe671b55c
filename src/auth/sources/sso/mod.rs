//! The calls to IAM Identity Center: getting a role's credentials with a sign-in, and starting,
//! refreshing, checking and ending a sign-in.

mod authorization;
pub mod callback;
pub mod start_url;
mod tokens;

use aws_sdk_sso::operation::get_role_credentials::GetRoleCredentialsOutput;

use crate::auth::aws::client::{AwsClient, call_once};
use crate::auth::aws::reply::unreadable;
use crate::auth::aws::settings::Service;
use crate::auth::identity::{Portal, Sso, StoredSignIn};
use crate::auth::token::host::is_region_in_partition_of;
use crate::error::{Refusal, Result};
use crate::system::clock::parse_time;
use crate::system::secret::{AccessKeys, Secret};
pub use authorization::{SignInMethod, SignInPrompter, sign_in};

/// Advice for a role that is denied. Signing in again is not enough after a new assignment: the new
/// sign-in reuses the browser's portal session, which has only the roles that were assigned when
/// that session began.
pub const IF_JUST_ASSIGNED: &str = "If it was assigned only just now, run `eks-token logout`, sign out of the AWS access portal in your browser, and sign in again.";

/// The region that issued the sign-in, which is the only one that accepts it. This is the
/// configured region, unless a custom start URL redirected the sign-in to another region of the
/// same partition.
pub fn region_of<'a>(portal: &'a Portal, contents: &'a StoredSignIn) -> &'a str {
    let stored_region = contents
        .region
        .as_deref()
        .filter(|region| is_region_in_partition_of(region, &portal.region));
    stored_region.filter(|_| start_url::may_redirect(&portal.start_url)).unwrap_or(&portal.region)
}

/// The sign-in's access token, or an empty secret if it has none.
pub fn access_token(contents: &StoredSignIn) -> Secret {
    contents.portal_token().cloned().unwrap_or_default()
}

/// When the access token expires, in Unix seconds, or 0 if the token or its expiry is missing.
pub(super) fn access_token_expiry(contents: &StoredSignIn) -> i64 {
    contents.portal_token().and_then(|_| parse_time(contents.expires_at.as_ref()?)).unwrap_or(0)
}

pub(super) fn can_refresh(contents: &StoredSignIn, now: i64) -> bool {
    let registration_expiry = contents.registration_expires_at.as_deref().and_then(parse_time);
    registration_expiry.is_some_and(|end| end > now) && contents.refresh_token.is_some()
}

pub fn credentials(aws: &AwsClient, sso: &Sso, contents: &StoredSignIn) -> Result<AccessKeys> {
    let Sso { portal, account_id, role_name } = sso;
    let token = access_token(contents);
    let request = portal_client(aws, portal, contents)
        .get_role_credentials()
        .account_id(account_id)
        .role_name(role_name)
        .access_token(token.expose());
    let reply = aws.call(Service::Sso, &[&token], || request.clone().send()).map_err(|error| {
        let error =
            error.context(format_args!("cannot use Identity Center at {}", portal.start_url));
        match error.refusal() {
            Some(Refusal::Denied | Refusal::NotFound) => error.remedy(format!(
                "Check that you are assigned the role {role_name} in account {account_id}.\n{IF_JUST_ASSIGNED}"
            )),
            _ => error,
        }
    })?;
    role_keys(reply)
}

pub fn role_keys(reply: GetRoleCredentialsOutput) -> Result<AccessKeys> {
    let keys = reply.role_credentials.and_then(|issued| {
        AccessKeys::temporary(
            issued.access_key_id()?,
            issued.secret_access_key()?,
            issued.session_token()?,
            issued.expiration / 1000,
        )
    });
    keys.ok_or_else(|| unreadable(Service::Sso.title(), 200))
}

pub(super) fn refresh(aws: &AwsClient, portal: &Portal, contents: &mut StoredSignIn) -> Result<()> {
    let [client_id, client_secret, refresh_token] =
        [&contents.client_id, &contents.client_secret, &contents.refresh_token]
            .map(|field| field.clone().unwrap_or_default());
    let request = tokens::client(aws, region_of(portal, contents))
        .create_token()
        .grant_type("refresh_token")
        .client_id(client_id.expose())
        .client_secret(client_secret.expose())
        .refresh_token(refresh_token.expose());
    let reply = call_once(Service::SsoOidc, &[&client_secret, &refresh_token], request.send())?;
    tokens::record(contents, reply, aws.clock().now())
}

/// Checks that Identity Center still accepts the sign-in, with a minimal `ListAccounts` call.
pub fn check(aws: &AwsClient, portal: &Portal, contents: &StoredSignIn) -> Result<()> {
    let token = access_token(contents);
    let request = portal_client(aws, portal, contents)
        .list_accounts()
        .max_results(1)
        .access_token(token.expose());
    aws.call(Service::Sso, &[&token], || request.clone().send()).map(drop)
}

/// Ends the sign-in at AWS. Role sessions that were issued with it stay valid until they expire.
pub fn sign_out(aws: &AwsClient, portal: &Portal, contents: &StoredSignIn) -> Result<()> {
    let token = access_token(contents);
    let request = portal_client(aws, portal, contents).logout().access_token(token.expose());
    aws.call(Service::Sso, &[&token], || request.clone().send()).map(drop)
}

fn portal_client(aws: &AwsClient, portal: &Portal, contents: &StoredSignIn) -> aws_sdk_sso::Client {
    aws_sdk_sso::Client::new(&aws.config(Service::Sso, region_of(portal, contents), None))
}
