//! Recognises what earlier releases of `setup` wrote, so that a later run keeps or completes it.

use super::names::NameParts;
use super::saved::SavedRun;
use crate::auth::identity::{self, Options, Portal};
use crate::system::Env;

/// Whether `name` is one that release 0.1.0 could have given the context. That release left out the
/// account, the region and the role wherever the name was unique without them.
pub fn is_short_context_name(parts: NameParts<'_>, name: &str) -> bool {
    (0..8).any(|with| parts.name(with & 1 > 0, with & 2 > 0, with & 4 > 0) == name)
}

/// Whether the last run was made by a release whose entries had the start URL and no
/// `--sso-session`.
pub fn used_only_the_start_url(last: &SavedRun) -> bool {
    !last.start_url.is_empty() && last.session.is_none()
}

/// Whether an entry's `options` select the sign-in of `portal` by only its session name or only its
/// start URL. Either one alone depends on the AWS config file, so the missing options should be
/// added to the entry.
pub fn names_sign_in_in_part(options: &Options, portal: &Portal, env: &Env) -> bool {
    match (&options.sso_session, &options.sso_start_url) {
        (Some(name), None) => name == portal.sign_in_name(),
        (None, Some(_)) => identity::named_portal(options, env)
            .ok()
            .flatten()
            .is_some_and(|it| it.sign_in_file.path == portal.sign_in_file.path),
        _ => false,
    }
}
