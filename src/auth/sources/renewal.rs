//! How long a stored sign-in lasts, and the call that extends it, for both kinds of sign-in.

use super::{console, sso};
use crate::auth::aws::client::AwsClient;
use crate::auth::identity::{SignIn, StoredSignIn};
use crate::auth::token::EXPIRY_MARGIN;
use crate::error::{Cause, Error, Result, SignInEnding};
use crate::system::clock::MINUTE;

pub struct SignInExpiry {
    /// When it stops working unless it is refreshed, in Unix seconds.
    pub ends: i64,
    /// When to refresh it.
    pub due: i64,
    /// Whether it holds all that a refresh needs.
    pub can_refresh: bool,
}

pub fn expiry(sign_in: SignIn<'_>, contents: &StoredSignIn, now: i64) -> SignInExpiry {
    match sign_in {
        SignIn::IdentityCenter(_) => {
            let ends = sso::access_ends(contents);
            // The AWS CLI refreshes at the same point.
            SignInExpiry {
                ends,
                due: ends - 15 * MINUTE,
                can_refresh: sso::can_refresh(contents, now),
            }
        }
        SignIn::Console(_) => {
            let ends = console::keys_end(contents).saturating_sub(EXPIRY_MARGIN);
            // With less left, a token signed with the keys would be too short to serve from the cache.
            SignInExpiry {
                ends,
                due: ends - 6 * MINUTE,
                can_refresh: console::can_refresh(contents),
            }
        }
    }
}

/// Sends the refresh token once, and puts its successor into `contents`. `region` is a last
/// resort, for a sign-in that does not say where it was made.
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

pub fn ended(sign_in: SignIn<'_>, how: SignInEnding) -> Error {
    Cause::SignInEnded { name: sign_in.name(), how }.into()
}
