//! Environment variables, read as people really set them.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::text;

#[derive(Clone, Default)]
pub struct Env(Vec<(OsString, OsString)>);

impl Env {
    pub fn capture() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// This environment with `overrides` on top, as client-go gives it to a plugin.
    pub fn with<N, V>(&self, overrides: impl IntoIterator<Item = (N, V)>) -> Self
    where
        N: Into<OsString>,
        V: Into<OsString>,
    {
        let mut env = self.clone();
        for (name, value) in overrides {
            let name = name.into();
            env.0.retain(|(old, _)| !same_name(old, &name));
            env.0.push((name, value.into()));
        }
        env
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The value as it stands. Empty counts as unset.
    pub fn raw(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.iter().find(|(candidate, _)| same_name(candidate, name.as_ref()))?;
        (!value.is_empty()).then_some(value)
    }

    /// The value without the blanks and quotes that pasting and env files leave around it.
    pub fn get(&self, name: &str) -> Option<&str> {
        // A value that is not text must fail where it is used, not pass for unset.
        let value = self.raw(name)?.to_str().unwrap_or("\u{fffd}");
        Some(text::unquote(value)).filter(|value| !value.is_empty())
    }

    /// The first of `names` that is set, with its value.
    pub fn first<'n>(&self, names: &[&'n str]) -> Option<(&'n str, &str)> {
        names.iter().find_map(|&name| Some((name, self.get(name)?)))
    }

    /// The values of variables whose names suggest a secret.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        // Shorter ones are switches, and masking "1" or "true" would garble a message.
        let values = self.iter().filter(|(name, _)| Self::is_secret(&name.to_string_lossy()));
        values
            .filter_map(|(_, value)| value.to_str())
            .map(text::unquote)
            .filter(|value| value.len() >= 8)
    }

    pub fn is_secret(name: &str) -> bool {
        name.ends_with("TOKEN")
            || ["SECRET", "PASSWORD", "PASSPHRASE"].iter().any(|word| name.contains(word))
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(text::is_true)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        let raw = self.raw(name)?;
        match raw.to_str() {
            Some(_) => self.get(name).map(|path| self.expand_path(path)),
            None => Some(raw.into()),
        }
    }

    /// Expands a leading `~`, and any `$NAME` or `${NAME}` that is set, as the AWS CLI does.
    pub fn expand_path(&self, path: &str) -> PathBuf {
        let path = self.expand_variables(path);
        let below_home = path
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator));
        match below_home.and_then(|rest| Some((self.home()?, rest))) {
            Some((home, rest)) => home.join(rest.trim_start_matches(std::path::is_separator)),
            None => path.into(),
        }
    }

    fn expand_variables(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let name_end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let (name, rest) = braced.unwrap_or(piece.split_at(name_end.unwrap_or(piece.len())));
            match self.raw(name).and_then(OsStr::to_str) {
                Some(value) => expanded.extend([value, rest]),
                None => expanded.extend(["$", piece]),
            }
        }
        expanded
    }

    /// The home folder that the environment names.
    pub fn named_home(&self) -> Option<PathBuf> {
        self.raw(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from)
    }

    /// The named home folder, else the account's.
    pub fn home(&self) -> Option<PathBuf> {
        self.named_home().or_else(|| {
            super::use_built_in_name_services();
            dirs::home_dir()
        })
    }
}

fn same_name(a: &OsStr, b: &OsStr) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_lose_what_pasting_adds() {
        for (raw, want) in [
            ("prod", Some("prod")),
            (" prod\r\n", Some("prod")),
            ("\"prod\"", Some("prod")),
            ("\u{feff}prod\u{a0}", Some("prod")),
            ("", None),
            ("\"\"", None),
        ] {
            assert_eq!(Env::default().with([("A", raw)]).get("A"), want, "{raw:?}");
        }
    }

    #[test]
    fn paths_expand_home_and_variables_that_are_set() {
        let env = Env::default().with([("HOME", "/h"), ("USERPROFILE", "/h"), ("TEAM", "blue")]);
        for (path, want) in [
            ("~/config", "/h/config"),
            ("~other/config", "~other/config"),
            ("/etc/$TEAM/${TEAM}x", "/etc/blue/bluex"),
            ("/etc/$UNSET/${/$", "/etc/$UNSET/${/$"),
        ] {
            assert_eq!(env.expand_path(path), PathBuf::from(want), "{path}");
        }
    }
}
