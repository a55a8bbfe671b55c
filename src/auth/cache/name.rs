//! The names of the files in the cache folder. Files that eks-token did not write are left alone.

use std::fmt;

use crate::auth::identity::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryName {
    /// A cluster token. `session` is the key of the session that signed it, so that a session's
    /// tokens can be removed with it. `audience` is a digest of the cluster, the region and the STS
    /// host.
    Token {
        session: Digest,
        audience: Digest,
    },
    Session(Digest),
    /// Delays the repetition of an attempt that has just failed or gone unanswered.
    Cooldown(Digest),
    /// A small record that holds no secret, such as the fact that AWS has refused a sign-in.
    Note(Digest),
    /// The last failed `get`, for `doctor`.
    LastFailure,
    /// The table of which process received which token.
    Recipients,
    /// An empty file that is used only as a lock.
    Lock(Digest),
}

impl EntryName {
    pub fn parse(file_name: &str) -> Option<Self> {
        let (kind, digits) = file_name.split_once('-')?;
        match kind {
            "token" => {
                let (session, audience) = digits.split_at_checked(digits.len() / 2)?;
                Some(Self::Token {
                    session: Digest::parse(session)?,
                    audience: Digest::parse(audience)?,
                })
            }
            "session" => Digest::parse(digits).map(Self::Session),
            "failure" if digits == "last-get" => Some(Self::LastFailure),
            "cooldown" => Digest::parse(digits).map(Self::Cooldown),
            "note" => Digest::parse(digits).map(Self::Note),
            "recipients" if digits == "of-tokens" => Some(Self::Recipients),
            "lock" => Digest::parse(digits).map(Self::Lock),
            _ => None,
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Token { .. } => "token",
            Self::Session(_) => "session",
            Self::LastFailure => "failure",
            Self::Cooldown(_) => "cooldown",
            Self::Note(_) => "note",
            Self::Recipients => "recipients",
            Self::Lock(_) => "lock",
        }
    }

    /// Returns the key of the session that this entry holds, or that signed this token. Returns
    /// `None` for an entry without credentials.
    pub fn session(self) -> Option<Digest> {
        match self {
            Self::Token { session, .. } | Self::Session(session) => Some(session),
            Self::Cooldown(_)
            | Self::Note(_)
            | Self::LastFailure
            | Self::Recipients
            | Self::Lock(_) => None,
        }
    }

    pub fn holds_credentials(self) -> bool {
        self.session().is_some()
    }
}

impl fmt::Display for EntryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-", self.kind())?;
        match self {
            Self::Token { session, audience } => write!(f, "{session}{audience}"),
            Self::Session(key) | Self::Cooldown(key) | Self::Note(key) | Self::Lock(key) => {
                key.fmt(f)
            }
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
        let (a, b) = (Digest::builder("a").finish(), Digest::builder("b").finish());
        for name in [
            EntryName::Token { session: a, audience: b },
            EntryName::Session(a),
            EntryName::Cooldown(a),
            EntryName::Note(a),
            EntryName::LastFailure,
            EntryName::Recipients,
            EntryName::Lock(a),
        ] {
            assert_eq!(EntryName::parse(&name.to_string()), Some(name));
            assert_eq!(EntryName::parse(&format!("{name}.bak")), None);
        }
        for other in ["token", "token-", "token-é", "session-notes.txt", "lock-abc", "notes"] {
            assert_eq!(EntryName::parse(other), None, "{other}");
        }
    }
}
