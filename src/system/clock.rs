//! The wall clock, and the ways that times are written.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};

use super::Env;

pub const MINUTE: i64 = 60;

#[derive(Clone, Copy)]
pub struct Clock {
    shift_micros: i64,
    started_micros: i64,
}

impl Clock {
    pub fn start(env: &Env) -> Self {
        let shift =
            cfg!(feature = "testing").then(|| env.get("EKS_TOKEN_TEST_CLOCK_OFFSET")).flatten();
        let shift_micros =
            shift.and_then(|seconds| seconds.parse::<i64>().ok()).unwrap_or(0) * 1_000_000;
        Self { shift_micros, started_micros: Utc::now().timestamp_micros() + shift_micros }
    }

    /// Unix seconds.
    pub fn now(&self) -> i64 {
        self.now_micros().div_euclid(1_000_000)
    }

    pub fn now_micros(&self) -> i64 {
        Utc::now().timestamp_micros() + self.shift_micros
    }

    /// When this process began.
    pub fn started_micros(&self) -> i64 {
        self.started_micros
    }
}

pub fn system_time(seconds: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds.try_into().unwrap_or(0))
}

/// `2030-01-02T03:04:05Z`
pub fn format_time(seconds: i64) -> String {
    let time = DateTime::from_timestamp(seconds, 0).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Reads RFC 3339, and the looser forms that the AWS CLI writes or accepts. No zone means UTC.
pub fn parse_time(text: &str) -> Option<i64> {
    let text = text.trim();
    let zoned = DateTime::parse_from_rfc3339(text).or_else(|_| {
        DateTime::parse_from_str(&text.replacen(' ', "T", 1), "%Y-%m-%dT%H:%M:%S%.f%#z")
    });
    if let Ok(time) = zoned {
        return Some(time.timestamp());
    }
    let bare = text.trim_end_matches("UTC").trim_end().replacen(' ', "T", 1);
    let time = NaiveDateTime::parse_from_str(&bare, "%Y-%m-%dT%H:%M:%S%.f").ok()?;
    Some(time.and_utc().timestamp())
}

/// A length of time, as roughly as a person would say it.
pub fn format_span(seconds: i64) -> String {
    match seconds.unsigned_abs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{} h", seconds.saturating_add(1800) / 3600),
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
        ] {
            assert_eq!(
                parse_time(text).map(format_time).as_deref(),
                Some("2030-01-02T03:04:05Z"),
                "{text}"
            );
        }
        assert_eq!(parse_time("tomorrow"), None);
    }
}
