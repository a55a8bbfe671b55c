//! The wall clock, and the parsing and formatting of times and durations.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};

use super::Env;

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;

/// The wall clock. With the `testing` feature, tests can shift it and shorten timeouts.
#[derive(Clone, Copy)]
pub struct Clock {
    offset_micros: i64,
    started_micros: i64,
    /// Timeouts are divided by this factor. It is above 1 only in tests, which would otherwise wait
    /// out each timeout in full.
    speedup: u32,
}

impl Clock {
    pub fn start(env: &Env) -> Self {
        let test_variable = |name| cfg!(feature = "testing").then(|| env.get(name)).flatten();
        let offset =
            test_variable("EKS_TOKEN_TEST_CLOCK_OFFSET").and_then(|it| it.parse::<i64>().ok());
        let offset_micros = offset.unwrap_or(0) * 1_000_000;
        Self {
            offset_micros,
            started_micros: Utc::now().timestamp_micros() + offset_micros,
            speedup: test_variable("EKS_TOKEN_TEST_HURRY")
                .and_then(|it| it.parse().ok())
                .unwrap_or(1),
        }
    }

    /// Returns the real duration to wait for a timeout of `length`. It is shorter only in tests.
    pub fn timeout(&self, length: Duration) -> Duration {
        length / self.speedup
    }

    /// The current time in Unix seconds.
    pub fn now(&self) -> i64 {
        self.now_micros().div_euclid(1_000_000)
    }

    pub fn now_micros(&self) -> i64 {
        Utc::now().timestamp_micros() + self.offset_micros
    }

    /// When this process started, in Unix microseconds.
    pub fn started_micros(&self) -> i64 {
        self.started_micros
    }
}

pub fn system_time(seconds: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds.try_into().unwrap_or(0))
}

/// Formats Unix seconds as RFC 3339 in UTC, such as `2030-01-02T03:04:05Z`.
pub fn format_time(seconds: i64) -> String {
    let time = DateTime::from_timestamp(seconds, 0).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Parses a time into Unix seconds. This is the program's only time parser. It accepts RFC 3339,
/// RFC 2822, and the looser forms that the AWS CLI and sign-in tools write or accept. A time
/// without a zone is taken as UTC.
pub fn parse_time(text: &str) -> Option<i64> {
    const LOOSE_FORMATS: [&str; 4] =
        ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y%m%dT%H%M%S"];
    let text = text.trim();
    let without_zone_name = text.trim_end_matches("UTC").trim_end_matches("GMT").trim_end();
    let standard = DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_rfc2822(&text.replace("UTC", "GMT")));
    let parse_loose = |format| {
        let zoned = DateTime::parse_from_str(without_zone_name, &format!("{format} %#z"));
        let zoned = zoned.map(|time| time.naive_utc());
        zoned.or_else(|_| NaiveDateTime::parse_from_str(without_zone_name, format)).ok()
    };
    let time = standard.ok().map(|time| time.naive_utc());
    Some(time.or_else(|| LOOSE_FORMATS.into_iter().find_map(parse_loose))?.and_utc().timestamp())
}

/// Formats a duration, rounded as in speech: `40 seconds`, `7 hours 5 minutes`. The sign is
/// ignored.
pub fn format_span(seconds: i64) -> String {
    let count = |number, unit| format!("{number} {unit}{}", if number == 1 { "" } else { "s" });
    let seconds = seconds.unsigned_abs();
    match seconds.saturating_add(30) / 60 {
        _ if seconds < 120 => count(seconds, "second"),
        minutes @ ..60 => count(minutes, "minute"),
        minutes @ 2880.. => count(minutes / (24 * 60), "day"),
        minutes if minutes % 60 == 0 => count(minutes / 60, "hour"),
        minutes => format!("{} {}", count(minutes / 60, "hour"), count(minutes % 60, "minute")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_of_one_moment() {
        for text in [
            "2030-01-02T03:04:05Z",
            "2030-01-02T03:04:05.678Z",
            "2030-01-02T03:04:05UTC",
            "2030-01-02T03:04:05",
            "2030-01-02 03:04:05+00:00",
            "2030-01-02T05:04:05+0200",
            "2030-01-02T05:04:05+02:00",
            "2030-01-02 03:04:05 +0000 UTC",
            "20300102T030405Z",
            "Wed, 02 Jan 2030 03:04:05 GMT",
            "2 Jan 2030 03:04:05 UTC",
            "Wed, 02 Jan 2030 05:04:05 +0200",
        ] {
            assert_eq!(
                parse_time(text).map(format_time).as_deref(),
                Some("2030-01-02T03:04:05Z"),
                "{text}"
            );
        }
        assert_eq!(parse_time("tomorrow"), None);
    }

    #[test]
    fn says_a_span_as_a_person_would() {
        for (seconds, want) in [
            (1, "1 second"),
            (-119, "119 seconds"),
            (150, "3 minutes"),
            (HOUR - 10, "1 hour"),
            (7 * HOUR + MINUTE, "7 hours 1 minute"),
            (72 * HOUR, "3 days"),
        ] {
            assert_eq!(format_span(seconds), want);
        }
    }
}
