//! Reads a source that an earlier release saved.

use crate::clusters::setup::source::Source;

/// An earlier release kept answers among the options, where they would win over the team's file.
pub fn upgrade_source(mut source: Source) -> Source {
    source.released.start_url.clone_from(&source.start_url);
    if source.sso_region.is_none() {
        source.sso_region.clone_from(&source.options.sso_region);
        if source.options.from.is_some() {
            (source.options.start_url, source.options.sso_region) = (None, None);
            if source.options.role_name == ["*"] {
                source.answers.role_name = std::mem::take(&mut source.options.role_name);
            }
        }
    }
    source
}

/// Whether the last run wrote entries that have the start URL and no `--sso-session`.
pub fn used_only_the_start_url(last: &Source) -> bool {
    !last.start_url.is_empty() && last.session.is_none()
}
