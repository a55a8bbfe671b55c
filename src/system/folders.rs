//! Where eks-token keeps its own files on each operating system.

use std::io;
use std::path::PathBuf;

use super::{Env, private};

const NAME: &str = "eks-token";

/// One of the operating system's folders for programs' files.
struct Base {
    /// The variable that names the folder, if this system has one.
    variable: Option<&'static str>,
    /// Where the folder is otherwise, relative to the home folder.
    below_home: &'static str,
}

const CACHE: Base = Base::on_this_system(
    ("LOCALAPPDATA", "AppData/Local"),
    "Library/Caches",
    ("XDG_CACHE_HOME", ".cache"),
);
const CONFIG: Base = Base::on_this_system(
    ("APPDATA", "AppData/Roaming"),
    "Library/Application Support",
    ("XDG_CONFIG_HOME", ".config"),
);
const STATE: Base = Base::on_this_system(
    ("LOCALAPPDATA", "AppData/Local"),
    "Library/Application Support",
    ("XDG_STATE_HOME", ".local/state"),
);

impl Base {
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
        let named = self.variable.and_then(|name| env.path(name)).filter(|path| path.is_absolute());
        named.or_else(|| Some(home()?.join(self.below_home)))
    }
}

/// For tokens and sessions, which can always be fetched again.
pub fn cache(env: &Env) -> Option<PathBuf> {
    Some(CACHE.find(env, || env.named_home())?.join(NAME))
}

/// For the choices that `setup` remembers.
pub fn config(env: &Env) -> Option<PathBuf> {
    Some(CONFIG.find(env, || env.home().filter(|home| home.is_dir()))?.join(NAME))
}

/// The subfolder `name` of the folder for what cannot be fetched again, such as backups. It may not exist.
pub fn state(env: &Env, name: &str) -> Option<PathBuf> {
    // On Windows the cache is in the same base folder, and has the plain name.
    let own = if cfg!(windows) { "eks-token-state" } else { NAME };
    Some(STATE.find(env, || env.home())?.join(own).join(name))
}

/// The environment of a desktop client, which often lacks the XDG variables that a shell sets.
pub fn without_xdg_variables(env: &Env) -> Env {
    env.with([("XDG_CACHE_HOME", ""), ("XDG_STATE_HOME", "")])
}

/// Each place where the state subfolder `name` may be: the default one, and this environment's own.
pub fn all_states(env: &Env, name: &str) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        state(&without_xdg_variables(env), name).into_iter().chain(state(env, name)).collect();
    folders.dedup();
    folders
}

/// Fails if `path` is inside a home folder that does not exist. It is not for us to create one.
pub fn check_home_exists(home: Option<PathBuf>, path: &std::path::Path) -> io::Result<()> {
    match home {
        Some(home) if path.starts_with(&home) && !home.is_dir() => {
            Err(io::Error::other("the home folder does not exist"))
        }
        _ => Ok(()),
    }
}

/// Makes the state subfolder `name` if need be, and closes it to other users.
pub fn prepare_state(env: &Env, name: &str) -> io::Result<PathBuf> {
    let path = state(env, name).ok_or_else(|| io::Error::other("there is no home folder"))?;
    check_home_exists(env.home(), &path)?;
    private::create_folder(&path)?;
    private::restrict_folder(&path)?;
    Ok(path)
}

/// The same, for files that a shell and a desktop client must both find, whichever of them sets
/// `XDG_STATE_HOME`. Read them from [`all_states`].
pub fn prepare_shared_state(env: &Env, name: &str) -> io::Result<PathBuf> {
    prepare_state(&without_xdg_variables(env), name).or_else(|_| prepare_state(env, name))
}
