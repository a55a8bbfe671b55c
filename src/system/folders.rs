//! Where eks-token keeps its own files on each operating system.

use std::io;
use std::path::PathBuf;

use super::{Env, private};

const NAME: &str = "eks-token";

/// One of the operating system's standard folders for application files, such as `~/.cache`.
struct BaseFolder {
    /// The environment variable that sets the folder, if this OS has one.
    variable: Option<&'static str>,
    /// The folder's default location, relative to the home folder.
    below_home: &'static str,
}

const CACHE: BaseFolder = BaseFolder::on_this_system(
    ("LOCALAPPDATA", "AppData/Local"),
    "Library/Caches",
    ("XDG_CACHE_HOME", ".cache"),
);
const CONFIG: BaseFolder = BaseFolder::on_this_system(
    ("APPDATA", "AppData/Roaming"),
    "Library/Application Support",
    ("XDG_CONFIG_HOME", ".config"),
);
const STATE: BaseFolder = BaseFolder::on_this_system(
    ("LOCALAPPDATA", "AppData/Local"),
    "Library/Application Support",
    ("XDG_STATE_HOME", ".local/state"),
);

impl BaseFolder {
    const fn on_this_system(
        windows: (&'static str, &'static str),
        macos: &'static str,
        others: (&'static str, &'static str),
    ) -> Self {
        if cfg!(target_os = "macos") {
            return Self { variable: None, below_home: macos };
        }
        let (variable, below_home) = if cfg!(windows) { windows } else { others };
        Self { variable: Some(variable), below_home }
    }

    fn find(&self, env: &Env, home: impl FnOnce() -> Option<PathBuf>) -> Option<PathBuf> {
        let from_variable =
            self.variable.and_then(|name| env.path(name)).filter(|path| path.is_absolute());
        from_variable.or_else(|| Some(home()?.join(self.below_home)))
    }
}

/// The folder for cached tokens and sessions, which can always be fetched again.
pub fn cache(env: &Env) -> Option<PathBuf> {
    Some(CACHE.find(env, || env.home_from_env())?.join(NAME))
}

/// The folder for the choices that `setup` remembers.
pub fn config(env: &Env) -> Option<PathBuf> {
    Some(CONFIG.find(env, || env.home().filter(|home| home.is_dir()))?.join(NAME))
}

/// The subfolder `name` of our state folder, which holds data that cannot be fetched again, such as
/// backups. The subfolder may not exist yet.
pub fn state(env: &Env, name: &str) -> Option<PathBuf> {
    // On Windows the cache shares this base folder, and already uses the name `eks-token`.
    let folder_name = if cfg!(windows) { "eks-token-state" } else { NAME };
    Some(STATE.find(env, || env.home())?.join(folder_name).join(name))
}

/// Returns `env` as a desktop Kubernetes client would probably see it. Such clients often lack the
/// XDG variables that a shell sets.
pub fn without_xdg_variables(env: &Env) -> Env {
    env.with([("XDG_CACHE_HOME", ""), ("XDG_STATE_HOME", "")])
}

/// Every location where the state subfolder `name` may be: the default one, and the one that
/// `XDG_STATE_HOME` selects in `env`.
pub fn state_locations(env: &Env, name: &str) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        state(&without_xdg_variables(env), name).into_iter().chain(state(env, name)).collect();
    folders.dedup();
    folders
}

/// Fails if `path` is inside a home folder that does not exist, because we must not create a user's
/// home folder.
pub fn check_home_exists(home: Option<PathBuf>, path: &std::path::Path) -> io::Result<()> {
    match home {
        Some(home) if path.starts_with(&home) && !home.is_dir() => {
            Err(io::Error::other("the home folder does not exist"))
        }
        _ => Ok(()),
    }
}

/// Creates the state subfolder `name` if it is missing, and makes it private.
pub fn prepare_state(env: &Env, name: &str) -> io::Result<PathBuf> {
    let path = state(env, name).ok_or_else(|| io::Error::other("there is no home folder"))?;
    check_home_exists(env.home(), &path)?;
    private::create_folder(&path)?;
    private::restrict_folder(&path)?;
    Ok(path)
}

/// Like [`prepare_state`], but prefers the default location. Use it for files that both a shell and
/// a desktop client must find, even if only one of them sets `XDG_STATE_HOME`. Read such files from
/// [`state_locations`].
pub fn prepare_shared_state(env: &Env, name: &str) -> io::Result<PathBuf> {
    prepare_state(&without_xdg_variables(env), name).or_else(|_| prepare_state(env, name))
}
