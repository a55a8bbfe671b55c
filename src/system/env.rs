//! Reads environment variables, tolerating the stray quotes and white space that users leave in
//! them.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::Arc;

use zeroize::Zeroize;

use super::text;
use crate::system::secret::is_secret_name;

/// A snapshot of environment variables. Clones share one copy of the variables.
#[derive(Clone, Default)]
pub struct Env(Arc<Vec<Variable>>);

#[derive(Clone)]
struct Variable {
    name: OsString,
    value: OsString,
}

impl Drop for Variable {
    fn drop(&mut self) {
        // Any value may be a secret, so wipe our copy. The environment block that the process
        // started with belongs to the OS, and is left alone.
        std::mem::take(&mut self.value).into_encoded_bytes().zeroize();
    }
}

impl Env {
    pub fn capture() -> Self {
        Self(Arc::new(std::env::vars_os().map(|(name, value)| Variable { name, value }).collect()))
    }

    /// Returns a copy with `overrides` applied, in the way that client-go applies an exec entry's
    /// `env` when it runs a plugin.
    pub fn with<N, V>(&self, overrides: impl IntoIterator<Item = (N, V)>) -> Self
    where
        N: Into<OsString>,
        V: Into<OsString>,
    {
        let mut variables = Vec::clone(&self.0);
        for (name, value) in overrides {
            let name = name.into();
            variables.retain(|old| !same_name(&old.name, &name));
            variables.push(Variable { name, value: value.into() });
        }
        Self(Arc::new(variables))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|Variable { name, value }| (name.as_os_str(), value.as_os_str()))
    }

    /// Whether the variable exists, even with an empty value.
    pub fn has(&self, name: &str) -> bool {
        self.iter().any(|(candidate, _)| same_name(candidate, name.as_ref()))
    }

    /// The variable's exact value. An empty value counts as unset.
    pub fn raw(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.iter().find(|(candidate, _)| same_name(candidate, name.as_ref()))?;
        (!value.is_empty()).then_some(value)
    }

    /// The variable's value, without the white space and quotes that pasting and env files leave
    /// around it. An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        // A value that is not valid Unicode becomes U+FFFD, so that it causes an error where it is
        // used instead of being mistaken for an unset variable.
        let value = self.raw(name)?.to_str().unwrap_or("\u{fffd}");
        Some(text::unquote(value)).filter(|value| !value.is_empty())
    }

    /// The first of `names` that is set, with its value.
    pub fn first<'n>(&self, names: &[&'n str]) -> Option<(&'n str, &str)> {
        names.iter().find_map(|&name| Some((name, self.get(name)?)))
    }

    /// The values of the variables that hold secrets.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let values = self.iter().filter(|(name, _)| is_secret_name(&name.to_string_lossy()));
        // Values of under 8 bytes are on/off switches rather than secrets, and masking "1" or
        // "true" would garble messages.
        values
            .filter_map(|(_, value)| value.to_str())
            .map(text::unquote)
            .filter(|value| value.len() >= 8)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(text::is_true)
    }

    /// The variable's value as a path, expanded by [`Self::expand_path`].
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        let raw = self.raw(name)?;
        match raw.to_str() {
            Some(_) => self.get(name).map(|path| self.expand_path(path)),
            None => Some(raw.into()),
        }
    }

    /// Expands a leading `~`, and any `$NAME`, `${NAME}` or (on Windows) `%NAME%` that is set, as
    /// the AWS CLI does.
    pub fn expand_path(&self, path: &str) -> PathBuf {
        let path = if cfg!(windows) { &self.expand_percent_signs(path) } else { path };
        let home = || self.home()?.into_os_string().into_string().ok();
        let path = shellexpand::env_with_context_no_errors(path, |name| self.raw(name)?.to_str());
        shellexpand::tilde_with_context(&path, home).into_owned().into()
    }

    /// Expands each `%NAME%` that is set. Windows's own function for this reads the process's
    /// environment, which may differ from this `Env`.
    fn expand_percent_signs(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once('%')
            && let Some((name, after)) = rest.split_once('%')
        {
            match self.raw(name).and_then(OsStr::to_str) {
                Some(value) => expanded.extend([before, value]),
                None => expanded.extend([before, "%", name, "%"]),
            }
            text = after;
        }
        expanded + text
    }

    /// The home folder according to `HOME`, or `USERPROFILE` on Windows.
    pub fn home_from_env(&self) -> Option<PathBuf> {
        self.raw(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from)
    }

    /// The home folder according to the environment, or else according to the user's OS account.
    pub fn home(&self) -> Option<PathBuf> {
        self.home_from_env().or_else(dirs::home_dir)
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
    fn percent_signs_expand_variables_that_are_set() {
        let env = Env::default().with([("TEAM", "blue")]);
        assert_eq!(env.expand_percent_signs(r"%TEAM%\%UNSET%\%TEAM%5%"), r"blue\%UNSET%\blue5%");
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
