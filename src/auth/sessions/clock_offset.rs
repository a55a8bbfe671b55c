//! Keeps what AWS's replies show of this machine's clock, which may jump, as WSL's does after sleep.
//!
//! The offset is AWS's clock minus ours. It is one note for the whole cache, so that a call for any
//! identity corrects the sessions of all. A cache hit never reads it: when it changes, every token goes.

use crate::auth::aws::client::{AwsClient, LARGE_OFFSET};
use crate::auth::aws::settings::Settings;
use crate::auth::cache::{Cache, CacheOptions, EntryName};
use crate::auth::identity::Digest;
use crate::system::System;
use crate::system::clock::HOUR;

/// As long as the longest session lasts.
const KEPT_FOR: i64 = 36 * HOUR;

/// A client for AWS whose replies keep the note in this cache up to date.
pub fn aws_client(system: &System, settings: &Settings, options: &CacheOptions) -> AwsClient {
    let (own_system, options) = (system.clone(), options.clone());
    AwsClient::new(system, settings).on_offset(move |offset| {
        record(&Cache::open_unsealed(&own_system, &options), &own_system, offset);
    })
}

/// `None` unless the clock has been found wrong lately.
pub fn last_measured(cache: &Cache<'_>) -> Option<i64> {
    cache.get_note(name()).map(|entry| entry.value)
}

fn record(cache: &Cache<'_>, system: &System, offset: i64) {
    let known = last_measured(cache);
    if (offset - known.unwrap_or(0)).abs() > LARGE_OFFSET {
        system.log.note(format_args!(
            "AWS's clock is now {offset} s ahead of ours, so cached tokens are dropped"
        ));
        cache.put(name(), &offset, system.clock.now() + KEPT_FOR, "the clock's offset".into());
        cache.forget_all_tokens();
    } else if known.is_none() {
        // A note from a clock that was ahead is unreadable for now, and must not come to life later.
        cache.remove(name());
    }
}

fn name() -> EntryName {
    EntryName::Note(Digest::builder("clock offset").finish())
}
