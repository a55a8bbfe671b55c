//! Records the clock offset, which is AWS's clock minus the local clock, as measured from AWS's
//! replies. The local clock can jump, as WSL's does after sleep.
//!
//! One record serves the whole cache, so a call for any identity corrects the sessions of all of
//! them. Returning a cached token does not read the record. Instead, all cached tokens are removed
//! when the offset jumps.

use crate::auth::aws::client::{AwsClient, LARGE_OFFSET};
use crate::auth::aws::settings::Settings;
use crate::auth::cache::{Cache, CacheOptions, EntryName};
use crate::auth::identity::Digest;
use crate::system::System;
use crate::system::clock::HOUR;

/// The seconds for which the offset is remembered, which is the longest that an AWS session can
/// last.
const RECORD_LIFETIME: i64 = 36 * HOUR;

/// Returns an AWS client that updates the recorded offset, in the cache that `options` select, from
/// the replies that it receives.
pub fn aws_client(system: &System, settings: &Settings, options: &CacheOptions) -> AwsClient {
    let (own_system, options) = (system.clone(), options.clone());
    AwsClient::new(system, settings).on_offset(move |offset| {
        record(&Cache::open_unencrypted(&own_system, &options), &own_system, offset);
    })
}

/// Returns the recorded offset in seconds, or `None` unless the local clock was recently found to
/// be wrong.
pub fn last_measured(cache: &Cache<'_>) -> Option<i64> {
    cache.get_note(entry_name()).map(|entry| entry.value)
}

fn record(cache: &Cache<'_>, system: &System, offset: i64) {
    let known = last_measured(cache);
    if (offset - known.unwrap_or(0)).abs() > LARGE_OFFSET {
        system.log.note(format_args!(
            "AWS's clock is now {offset} s ahead of ours, so cached tokens are dropped"
        ));
        cache.put(
            entry_name(),
            &offset,
            system.clock.now() + RECORD_LIFETIME,
            "the clock's offset".into(),
        );
        cache.forget_all_tokens();
    } else if known.is_none() {
        // A record that was written while the clock was ahead has a time in the future, so it reads
        // as missing. Remove it, or it would take effect once that time arrives.
        cache.remove(entry_name());
    }
}

fn entry_name() -> EntryName {
    EntryName::Note(Digest::builder("clock offset").finish())
}
