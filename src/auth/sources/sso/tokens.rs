//! The tokens that a new sign-in and a refresh both end with.

use aws_sdk_ssooidc::Client;
use aws_sdk_ssooidc::operation::create_token::CreateTokenOutput;
use serde_json::Value;

use crate::auth::aws::client::Aws;
use crate::auth::aws::reply::unreadable;
use crate::auth::aws::settings::Service;
use crate::error::Result;
use crate::system::clock::format_time;

pub fn client(aws: &Aws, region: &str) -> Client {
    Client::new(&aws.config(Service::SsoOidc, region, None))
}

/// Writes them as the AWS CLI does, with the expiry by this machine's clock.
pub fn record(contents: &mut Value, reply: CreateTokenOutput, now: i64) -> Result<()> {
    let access_token = reply.access_token.filter(|token| !token.is_empty());
    contents["accessToken"] =
        access_token.ok_or_else(|| unreadable(Service::SsoOidc.title(), 200))?.into();
    contents["expiresAt"] = format_time(now + i64::from(reply.expires_in)).into();
    if let Some(token) = reply.refresh_token {
        contents["refreshToken"] = token.into();
    }
    Ok(())
}
