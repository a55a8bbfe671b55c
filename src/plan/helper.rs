//! A program that the user has named, and which runs of it may share a result.

use std::path::Path;

use super::Key;
use super::setting::Setting;
use crate::error::Result;
use crate::system::{Env, shell};

/// Any other variable may steer a helper to another identity. These describe the terminal, the
/// shell, the locale and the desktop, or belong to the exec protocol.
#[rustfmt::skip]
const IRRELEVANT_VARIABLES: &[&str] = &[
    "TERM", "COLORTERM", "COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID",
    "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE", "WT_SESSION", "GNOME_TERMINAL_SCREEN",
    "TMUX", "TMUX_PANE", "STY", "WINDOW", "WINDOWID", "GPG_TTY", "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION",
    "PWD", "OLDPWD", "SHLVL", "_", "PS1", "PROMPT", "LS_COLORS", "NO_COLOR",
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME",
    "DISPLAY", "WAYLAND_DISPLAY", "DESKTOP_SESSION", "DESKTOP_STARTUP_ID", "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_ID", "XDG_SESSION_TYPE", "XPC_SERVICE_NAME", "__CFBundleIdentifier",
    "KUBERNETES_EXEC_INFO",
    // hyperfine changes these for each run, and would then time nothing but misses.
    "HYPERFINE_ITERATION", "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET",
    "EKS_TOKEN_CACHE_DIR", "EKS_TOKEN_KEYRING", "EKS_TOKEN_LOG", "EKS_TOKEN_SIGN_IN", RUNNING_VARIABLE,
    #[cfg(feature = "testing")] "EKS_TOKEN_TEST_CLOCK_OFFSET",
];

/// Lists the helpers that the eks-token processes above this one are waiting for.
pub const RUNNING_VARIABLE: &str = "EKS_TOKEN_RUNNING_HELPERS";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// Never empty. The arguments may hold secrets, so only the program is ever shown.
    pub words: Vec<String>,
    /// A digest of the words and of the surroundings that may steer the helper.
    pub key: Key,
}

impl Helper {
    pub(super) fn parse(line: &Setting<'_>, env: &Env) -> Result<Self> {
        let words = shell::split(&line.value).filter(|words| !words.is_empty());
        let words = words
            .ok_or_else(|| line.error("has a quote that is never closed").remedy("Close it."))?;
        let matters = |name: &[u8]| {
            // cmd.exe keeps each drive's working folder in a variable such as `=C:`.
            !name.starts_with(b"=")
                && !IRRELEVANT_VARIABLES.iter().any(|known| known.as_bytes() == name)
        };
        Ok(Self { key: digest(&words, env, matters), words })
    }

    /// The key that release 0.1.0 gave this helper, under which an MFA session may still be stored.
    pub fn key_of_first_release(&self, env: &Env) -> Key {
        digest(&self.words, env, |name| name.starts_with(b"AWS_"))
    }
}

fn digest(words: &[String], env: &Env, matters: impl Fn(&[u8]) -> bool) -> Key {
    let mut key = Key::builder("helper");
    key.add_list(words);
    let mut variables: Vec<_> = env
        .iter()
        .map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()])
        .filter(|[name, _]| matters(name))
        .collect();
    variables.sort_unstable();
    key.add_list(variables.as_flattened());
    // `./creds` is another program in every folder.
    let program = Path::new(&words[0]);
    let is_local = program.is_relative() && program.components().count() > 1;
    let folder = is_local.then(std::env::current_dir).and_then(|folder| folder.ok());
    key.add_optional(folder.as_ref().map(|folder| folder.as_os_str().as_encoded_bytes()));
    key.finish()
}
