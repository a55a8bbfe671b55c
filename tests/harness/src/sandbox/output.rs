//! What a program left, with assertions that show all of it when they fail.

use std::fmt;

use serde_json::Value;

use crate::{Token, time};

#[derive(Clone, Debug)]
pub struct Output {
    pub(super) line: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert!(self.code == Some(code), "expected exit code {code}\n{self}");
        self
    }

    /// It exited with `code`, said why on stderr, and printed no result.
    #[track_caller]
    pub fn fails(&self, code: i32) -> &Self {
        self.exits(code);
        assert!(
            self.stdout.is_empty() && !self.stderr.is_empty(),
            "expected an error alone\n{self}"
        );
        self
    }

    /// Stderr holds each of these.
    #[track_caller]
    pub fn mentions(&self, facts: &[&str]) -> &Self {
        for fact in facts {
            assert!(self.stderr.contains(fact), "expected {fact:?} on stderr\n{self}");
        }
        self
    }

    /// Stdout holds each of these.
    #[track_caller]
    pub fn prints(&self, facts: &[&str]) -> &Self {
        for fact in facts {
            assert!(self.stdout.contains(fact), "expected {fact:?} on stdout\n{self}");
        }
        self
    }

    #[track_caller]
    pub fn is_quiet(&self) -> &Self {
        assert!(self.stderr.is_empty(), "expected nothing on stderr\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("expected JSON on stdout: {error}\n{self}"),
        }
    }

    /// The token that a successful run printed, in any output format.
    #[track_caller]
    pub fn token(&self) -> Token {
        match Token::find(&self.succeeds().stdout) {
            Some(token) => token,
            None => panic!("expected a token on stdout\n{self}"),
        }
    }

    /// The expiry that an ExecCredential or the `external` output claims.
    #[track_caller]
    pub fn expiry(&self) -> i64 {
        let json = self.succeeds().json();
        let text = json["status"]["expirationTimestamp"].as_str().or(json["expiration"].as_str());
        match text.and_then(time::parse_rfc3339) {
            Some(expiry) => expiry,
            None => panic!("expected an expiry on stdout\n{self}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, code, stdout, stderr } = self;
        write!(
            f,
            "$ {line:.2000}\nexit code: {code:?}\nstdout: {stdout:.20000}\nstderr: {stderr:.20000}"
        )
    }
}
