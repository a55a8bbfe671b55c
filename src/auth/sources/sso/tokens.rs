//! The parts of Identity Center's `CreateToken` call that a new sign-in and a refresh share:
//! creating the client, and storing the tokens from the reply.

use aws_sdk_ssooidc::Client;
use aws_sdk_ssooidc::operation::create_token::CreateTokenOutput;

use crate::auth::aws::client::AwsClient;
use crate::auth::aws::reply::unreadable;
use crate::auth::aws::settings::Service;
use crate::auth::identity::{AccessToken, StoredSignIn};
use crate::error::Result;
use crate::system::clock::format_time;
use crate::system::secret::Secret;

pub fn client(aws: &AwsClient, region: &str) -> Client {
    Client::new(&aws.config(Service::SsoOidc, region, None))
}

/// Stores the reply's tokens in `contents`, in the AWS CLI's format. Like the AWS CLI, we compute
/// the expiry from the local clock, so `now` must be local time.
pub fn record(contents: &mut StoredSignIn, reply: CreateTokenOutput, now: i64) -> Result<()> {
    let access_token = reply.access_token.filter(|token| !token.is_empty());
    let access_token = access_token.ok_or_else(|| unreadable(Service::SsoOidc.title(), 200))?;
    contents.access_token = Some(AccessToken::IdentityCenter(Secret::new(access_token)));
    contents.expires_at = Some(format_time(now + i64::from(reply.expires_in)));
    if let Some(token) = reply.refresh_token {
        contents.refresh_token = Some(Secret::new(token));
    }
    Ok(())
}
