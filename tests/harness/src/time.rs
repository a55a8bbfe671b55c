//! Times are whole seconds since the Unix epoch.

use std::time::{Duration, Instant};

use chrono::{DateTime, NaiveDateTime, Utc};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;

/// How long anything may take before a test calls it a hang.
pub const HANG: Duration = Duration::from_secs(90);

pub fn now() -> i64 {
    Utc::now().timestamp()
}

pub fn rfc3339(time: i64) -> String {
    format(time, "%Y-%m-%dT%H:%M:%SZ")
}

pub fn parse_rfc3339(text: &str) -> Option<i64> {
    Some(DateTime::parse_from_rfc3339(text).ok()?.timestamp())
}

/// Polls until `ready` gives a value, and fails the test if that looks like a hang.
#[track_caller]
pub fn wait_for<T>(what: &str, ready: impl FnMut() -> Option<T>) -> T {
    match poll(HANG, ready) {
        Some(value) => value,
        None => panic!("gave up waiting for {what}"),
    }
}

pub fn poll<T>(limit: Duration, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(value) = ready() {
            return Some(value);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    ready()
}

pub(crate) const AMZ_DATE: &str = "%Y%m%dT%H%M%SZ";

pub(crate) fn parse_amz_date(text: &str) -> Option<i64> {
    let time = NaiveDateTime::parse_from_str(text, AMZ_DATE).ok()?;
    Some(time.and_utc().timestamp())
}

pub fn format(time: i64, pattern: &str) -> String {
    let time = DateTime::from_timestamp(time, 0).expect("a time in range");
    time.format(pattern).to_string()
}
