//! Works out when a stored sign-in expires, and refreshes it. Covers both IAM Identity Center
//! sign-ins and the console sign-ins of `aws login`.

use super::{console, sso};
use crate::auth::aws::client::AwsClient;
use crate::auth::identity::{SignIn, StoredSignIn};
use crate::auth::token::EXPIRY_MARGIN;
use crate::error::{Cause, Error, Result, SignInEnding};
use crate::system::clock::MINUTE;

pub struct SignInExpiry {
    /// When the sign-in stops working unless it is refreshed, in Unix seconds.
    pub ends: i64,
    /// When the sign-in should be refreshed, in Unix seconds.
    pub due: i64,
    /// Whether the stored sign-in has everything that a refresh needs.
    pub can_refresh: bool,
}

/// The current time, by the clock that the sign-in's expiry was written with. Like the AWS CLI, we
/// write Identity Center's by the local clock. A console sign-in's is by AWS's clock.
pub fn now(sign_in: SignIn<'_>, aws: &AwsClient) -> i64 {
    match sign_in {
        SignIn::IdentityCenter(_) => aws.clock().now(),
        SignIn::Console(_) => aws.now(),
    }
}

pub fn expiry(sign_in: SignIn<'_>, contents: &StoredSignIn, now: i64) -> SignInExpiry {
    match sign_in {
        SignIn::IdentityCenter(_) => {
            let ends = sso::access_token_expiry(contents);
            // The AWS CLI also refreshes 15 minutes before the access token expires.
            SignInExpiry {
                ends,
                due: ends - 15 * MINUTE,
                can_refresh: sso::can_refresh(contents, now),
            }
        }
        SignIn::Console(_) => {
            let ends = console::credentials_expiry(contents).saturating_sub(EXPIRY_MARGIN);
            // Refresh 6 minutes early. With less time left, a token signed with these credentials
            // would expire too soon to be served from the cache.
            SignInExpiry {
                ends,
                due: ends - 6 * MINUTE,
                can_refresh: console::can_refresh(contents),
            }
        }
    }
}

/// Refreshes the sign-in, and stores the new tokens in `contents`. Transient failures are not
/// retried here. `region` is a fallback for a console sign-in that does not record which region
/// issued it.
pub fn refresh(
    aws: &AwsClient,
    sign_in: SignIn<'_>,
    region: &str,
    contents: &mut StoredSignIn,
) -> Result<()> {
    let outcome = match sign_in {
        SignIn::IdentityCenter(portal) => sso::refresh(aws, portal, contents),
        SignIn::Console(_) => console::refresh(aws, region, contents),
    };
    outcome.map_err(|error| {
        error.context(format_args!("cannot renew your sign-in to {}", sign_in.name()))
    })
}

/// The error for a sign-in that can no longer be used.
pub fn ended(sign_in: SignIn<'_>, how: SignInEnding) -> Error {
    Cause::SignInEnded { name: sign_in.name(), how }.into()
}
