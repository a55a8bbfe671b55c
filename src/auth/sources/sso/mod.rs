//! IAM Identity Center: a role's credentials from a sign-in, and the calls that extend and end one.

pub mod callback;
mod sign_in;
pub mod start_url;
mod tokens;

use aws_sdk_sso::operation::get_role_credentials::GetRoleCredentialsOutput;
use serde_json::Value;

use crate::auth::aws::client::{Aws, call_once};
use crate::auth::aws::reply::unreadable;
use crate::auth::aws::settings::Service;
use crate::auth::identity::{Portal, Sso};
use crate::auth::token::host::{Partition, is_region};
use crate::error::{Refusal, Result};
use crate::system::clock::parse_time;
use crate::system::secret::{Keys, Secret};
pub use sign_in::{Method, SignInPrompter, sign_in};

/// A new sign-in takes over the browser's session, and with it the roles that it began with.
pub const IF_JUST_ASSIGNED: &str = "If it was assigned only just now, run `eks-token logout`, sign out of the AWS access portal in your browser, and sign in again.";

/// The region that issued a sign-in, and alone accepts it. A company's own start URL may have
/// led to another than the one that is configured.
pub fn region_of<'a>(portal: &'a Portal, contents: &'a Value) -> &'a str {
    let is_near = |region: &&str| {
        is_region(region) && Partition::of(Some(region)) == Partition::of(Some(&portal.region))
    };
    let kept = contents["region"].as_str().filter(is_near);
    kept.filter(|_| start_url::may_redirect(&portal.start_url)).unwrap_or(&portal.region)
}

pub fn access_token(contents: &Value) -> Secret {
    Secret::new(contents["accessToken"].as_str().unwrap_or_default())
}

pub(super) fn access_ends(contents: &Value) -> i64 {
    if contents["accessToken"].is_string() { time(contents, "expiresAt") } else { 0 }
}

pub(super) fn can_refresh(contents: &Value, now: i64) -> bool {
    time(contents, "registrationExpiresAt") > now && contents["refreshToken"].is_string()
}

fn time(contents: &Value, field: &str) -> i64 {
    contents[field].as_str().and_then(parse_time).unwrap_or(0)
}

pub(super) fn credentials(aws: &Aws, sso: &Sso, contents: &Value) -> Result<Keys> {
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

pub fn role_keys(reply: GetRoleCredentialsOutput) -> Result<Keys> {
    let keys = reply.role_credentials.and_then(|issued| {
        Keys::temporary(
            issued.access_key_id()?,
            issued.secret_access_key()?,
            issued.session_token()?,
            issued.expiration / 1000,
        )
    });
    keys.ok_or_else(|| unreadable(Service::Sso.title(), 200))
}

pub(super) fn refresh(aws: &Aws, portal: &Portal, contents: &mut Value) -> Result<()> {
    let [client_id, client_secret, refresh_token] = ["clientId", "clientSecret", "refreshToken"]
        .map(|field| Secret::new(contents[field].as_str().unwrap_or_default()));
    let request = tokens::client(aws, region_of(portal, contents))
        .create_token()
        .grant_type("refresh_token")
        .client_id(client_id.expose())
        .client_secret(client_secret.expose())
        .refresh_token(refresh_token.expose());
    let reply = call_once(Service::SsoOidc, &[&client_secret, &refresh_token], request.send())?;
    tokens::record(contents, reply, aws.clock().now())
}

/// Asks the portal whether it accepts the sign-in.
pub fn check(aws: &Aws, portal: &Portal, contents: &Value) -> Result<()> {
    let token = access_token(contents);
    let request = portal_client(aws, portal, contents)
        .list_accounts()
        .max_results(1)
        .access_token(token.expose());
    aws.call(Service::Sso, &[&token], || request.clone().send()).map(drop)
}

/// Ends the sign-in at AWS. Role sessions that it has issued live on until they expire.
pub fn sign_out(aws: &Aws, portal: &Portal, contents: &Value) -> Result<()> {
    let token = access_token(contents);
    let request = portal_client(aws, portal, contents).logout().access_token(token.expose());
    aws.call(Service::Sso, &[&token], || request.clone().send()).map(drop)
}

fn portal_client(aws: &Aws, portal: &Portal, contents: &Value) -> aws_sdk_sso::Client {
    aws_sdk_sso::Client::new(&aws.config(Service::Sso, region_of(portal, contents), None))
}
