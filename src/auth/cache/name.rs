//! The files that are ours. Anything else in the folder is left alone.

use std::fmt;

use crate::auth::identity::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// The session's key comes first, so that its tokens can be dropped with it.
    Token {
        session: Key,
        audience: Key,
    },
    Session(Key),
    /// Why a session could not be had, for the callers that were waiting for it.
    Failure(Key),
    /// A question that has had no answer: for an MFA code, or for a sign-in.
    Prompt(Key),
    /// A small fact that holds no secret, such as that AWS has refused a sign-in.
    Note(Key),
    /// A sign-in that release 0.1.0 refreshed when its own file could not be written. None is written now.
    SignIn(Key),
    /// The last failed `get`, for `doctor`.
    LastFailure,
    /// Which process was given which token.
    Recipients,
    /// Empty, and only ever locked.
    Lock(Key),
}

impl Name {
    pub fn parse(file_name: &str) -> Option<Self> {
        let (kind, digits) = file_name.split_once('-')?;
        match kind {
            "token" => {
                let (session, audience) = digits.split_at_checked(digits.len() / 2)?;
                Some(Self::Token { session: Key::parse(session)?, audience: Key::parse(audience)? })
            }
            "session" => Key::parse(digits).map(Self::Session),
            "failure" if digits == "last-get" => Some(Self::LastFailure),
            "failure" => Key::parse(digits).map(Self::Failure),
            "prompt" => Key::parse(digits).map(Self::Prompt),
            "note" => Key::parse(digits).map(Self::Note),
            "signin" => Key::parse(digits).map(Self::SignIn),
            "recipients" if digits == "of-tokens" => Some(Self::Recipients),
            "lock" => Key::parse(digits).map(Self::Lock),
            _ => None,
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Token { .. } => "token",
            Self::Session(_) => "session",
            Self::Failure(_) | Self::LastFailure => "failure",
            Self::Prompt(_) => "prompt",
            Self::Note(_) => "note",
            Self::SignIn(_) => "signin",
            Self::Recipients => "recipients",
            Self::Lock(_) => "lock",
        }
    }

    /// The session whose credentials this holds, or was signed with.
    pub fn session(self) -> Option<Key> {
        match self {
            Self::Token { session, .. } | Self::Session(session) => Some(session),
            Self::Failure(_)
            | Self::Prompt(_)
            | Self::Note(_)
            | Self::SignIn(_)
            | Self::LastFailure
            | Self::Recipients
            | Self::Lock(_) => None,
        }
    }

    pub fn holds_credentials(self) -> bool {
        self.session().is_some() || matches!(self, Self::SignIn(_))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-", self.kind())?;
        match self {
            Self::Token { session, audience } => write!(f, "{session}{audience}"),
            Self::Session(key)
            | Self::Failure(key)
            | Self::Prompt(key)
            | Self::Note(key)
            | Self::SignIn(key)
            | Self::Lock(key) => key.fmt(f),
            Self::LastFailure => f.write_str("last-get"),
            Self::Recipients => f.write_str("of-tokens"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_names_parse_and_no_others_do() {
        let (a, b) = (Key::builder("a").finish(), Key::builder("b").finish());
        for name in [
            Name::Token { session: a, audience: b },
            Name::Session(a),
            Name::Failure(a),
            Name::Prompt(a),
            Name::Note(a),
            Name::SignIn(a),
            Name::LastFailure,
            Name::Recipients,
            Name::Lock(a),
        ] {
            assert_eq!(Name::parse(&name.to_string()), Some(name));
            assert_eq!(Name::parse(&format!("{name}.bak")), None);
        }
        for other in ["token", "token-", "token-é", "session-notes.txt", "lock-abc", "notes"] {
            assert_eq!(Name::parse(other), None, "{other}");
        }
    }
}
