//! IAM Identity Center: a role's credentials from the stored sign-in, refreshed if need be.

pub mod callback;
mod sign_in;
mod start_url;

use aws_sdk_ssooidc::operation::create_token::CreateTokenOutput;
use serde_json::Value;

use super::{Broker, shared_login};
use crate::error::{Error, Kind, Recovery, Result};
use crate::net::aws::{Aws, unreadable_reply};
use crate::net::settings::Service;
use crate::plan::Sso;
use crate::secret::{Keys, Secret};
use crate::system::clock::{MINUTE, format_time, parse_time};
pub use sign_in::{SignInOptions, sign_in};

/// The AWS CLI's threshold.
const REFRESH_BELOW: i64 = 15 * MINUTE;

pub fn credentials(broker: &Broker<'_>, sso: &Sso) -> Result<Keys> {
    with_stored_sign_in(broker, sso).map_err(|error| {
        error.context(format_args!("cannot use Identity Center at {}", sso.start_url))
    })
}

fn with_stored_sign_in(broker: &Broker<'_>, sso: &Sso) -> Result<Keys> {
    let Broker { system, aws, .. } = broker;
    let stored = sso.login.contents.as_ref().map_err(Error::login)?;
    let now = system.clock.now();
    let left = |field: &str| stored[field].as_str().and_then(parse_time).map_or(0, |end| end - now);
    let is_valid = left("expiresAt") > 0 && stored["accessToken"].is_string();
    let can_refresh = left("registrationExpiresAt") > 0 && stored["refreshToken"].is_string();

    if can_refresh && (!is_valid || left("expiresAt") < REFRESH_BELOW) {
        match refresh(broker, &if is_valid { aws.hurried() } else { aws.clone() }, sso) {
            Err(error) if is_valid && error.recovery != Recovery::ResolveAgain => {
                system
                    .log
                    .note(format_args!("going on with the present sign-in: {}", error.message));
                role_credentials(aws, sso, stored)
            }
            refreshed => role_credentials(aws, sso, &refreshed?),
        }
    } else if is_valid {
        match role_credentials(aws, sso, stored) {
            // By Identity Center's clock the access token may have expired already.
            Err(error) if error.kind == Kind::Login && can_refresh => {
                role_credentials(aws, sso, &refresh(broker, aws, sso)?)
            }
            outcome => outcome,
        }
    } else {
        Err(Error::login("the sign-in has expired").recovery(Recovery::ServeCached))
    }
}

fn role_credentials(aws: &Aws, sso: &Sso, login: &Value) -> Result<Keys> {
    let token = Secret::new(login["accessToken"].as_str().unwrap_or_default());
    let client = aws_sdk_sso::Client::new(&aws.config(Service::Sso, &sso.region, None));
    let request = client
        .get_role_credentials()
        .account_id(&sso.account_id)
        .role_name(&sso.role_name)
        .access_token(token.expose());
    let reply =
        aws.call(Service::Sso, &[&token], || request.clone().send()).map_err(
            |error| match error.kind {
                Kind::Refused if error.has_code(&["UnauthorizedException"]) => ended(error),
                Kind::Refused => error.remedy(format!(
                    "Check that you are assigned the role {} in account {}.",
                    sso.role_name, sso.account_id
                )),
                _ => error,
            },
        )?;
    let keys = reply.role_credentials.and_then(|issued| {
        Keys::temporary(
            issued.access_key_id()?,
            issued.secret_access_key()?,
            issued.session_token()?,
            issued.expiration / 1000,
        )
    });
    keys.ok_or_else(|| unreadable_reply(Service::Sso.title(), 200))
}

fn refresh(broker: &Broker<'_>, aws: &Aws, sso: &Sso) -> Result<Value> {
    shared_login::refresh(broker, &sso.login, |login| {
        let [client_id, client_secret, refresh_token] =
            ["clientId", "clientSecret", "refreshToken"]
                .map(|field| Secret::new(login[field].as_str().unwrap_or_default()));
        let request = oidc_client(aws, sso)
            .create_token()
            .grant_type("refresh_token")
            .client_id(client_id.expose())
            .client_secret(client_secret.expose())
            .refresh_token(refresh_token.expose());
        let reply = aws
            .call(Service::SsoOidc, &[&client_secret, &refresh_token], || request.clone().send());
        let reply = reply.map_err(|error| match error.kind {
            Kind::Refused if error.has_code(&["SlowDownException"]) => {
                Error::network(error.message).remedy("Try again in a moment.")
            }
            Kind::Refused => ended(error),
            _ => error,
        })?;
        record_tokens(login, reply, broker.system.clock.now())
    })
}

fn oidc_client(aws: &Aws, sso: &Sso) -> aws_sdk_ssooidc::Client {
    aws_sdk_ssooidc::Client::new(&aws.config(Service::SsoOidc, &sso.region, None))
}

fn record_tokens(login: &mut Value, reply: CreateTokenOutput, now: i64) -> Result<()> {
    let access_token = reply.access_token.filter(|token| !token.is_empty());
    login["accessToken"] =
        access_token.ok_or_else(|| unreadable_reply(Service::SsoOidc.title(), 200))?.into();
    login["expiresAt"] = format_time(now + i64::from(reply.expires_in)).into();
    if let Some(token) = reply.refresh_token {
        login["refreshToken"] = token.into();
    }
    Ok(())
}

fn ended(refusal: Error) -> Error {
    Error { kind: Kind::Login, ..refusal }.context("the sign-in has expired or was revoked")
}
