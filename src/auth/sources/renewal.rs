//! How long a stored sign-in lasts, and the call that extends it, for both kinds of sign-in.

use serde_json::Value;

use super::{console, sso};
use crate::auth::aws::client::Aws;
use crate::auth::identity::SignIn;
use crate::auth::token::MARGIN;
use crate::error::{Cause, Ending, Error, Result};
use crate::system::clock::MINUTE;

pub struct Term {
    /// When it stops working unless it is refreshed, in Unix seconds.
    pub ends: i64,
    /// When to refresh it.
    pub due: i64,
    /// Whether it holds all that a refresh needs.
    pub can_refresh: bool,
}

pub fn term(sign_in: SignIn<'_>, contents: &Value, now: i64) -> Term {
    match sign_in {
        SignIn::IdentityCenter(_) => {
            let ends = sso::access_ends(contents);
            // The AWS CLI refreshes at the same point.
            Term { ends, due: ends - 15 * MINUTE, can_refresh: sso::can_refresh(contents, now) }
        }
        SignIn::Console(_) => {
            let ends = console::keys_end(contents).saturating_sub(MARGIN);
            // With less left, a token signed with the keys would be too short to serve from the cache.
            Term { ends, due: ends - 6 * MINUTE, can_refresh: console::can_refresh(contents) }
        }
    }
}

/// Sends the refresh token once, and puts its successor into `contents`. `region` is a last
/// resort, for a sign-in that does not say where it was made.
pub fn refresh(aws: &Aws, sign_in: SignIn<'_>, region: &str, contents: &mut Value) -> Result<()> {
    let outcome = match sign_in {
        SignIn::IdentityCenter(portal) => sso::refresh(aws, portal, contents),
        SignIn::Console(_) => console::refresh(aws, region, contents),
    };
    outcome.map_err(|error| {
        error.context(format_args!("cannot renew your sign-in to {}", sign_in.name()))
    })
}

pub fn ended(sign_in: SignIn<'_>, how: Ending) -> Error {
    Cause::SignInEnded { name: sign_in.name(), how }.into()
}
