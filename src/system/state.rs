//! Our private folder for what, unlike the cache, cannot be fetched again.

use std::io;
use std::path::PathBuf;

use super::{Env, private};

/// The path of the subfolder `name`, which may not exist.
pub fn folder(env: &Env, name: &str) -> Option<PathBuf> {
    let (variable, below_home, own) = match std::env::consts::OS {
        // There the cache has the plain name.
        "windows" => (Some("LOCALAPPDATA"), "AppData/Local", "eks-token-state"),
        "macos" => (None, "Library/Application Support", "eks-token"),
        _ => (Some("XDG_STATE_HOME"), ".local/state", "eks-token"),
    };
    let named = variable.and_then(|name| env.path(name)).filter(|path| path.is_absolute());
    let mut path = named.or_else(|| Some(env.home()?.join(below_home)))?;
    path.extend([own, name]);
    Some(path)
}

/// Makes the subfolder if need be, and closes it to other users.
pub fn prepare(env: &Env, name: &str) -> io::Result<PathBuf> {
    let has_no_home = || io::Error::other("there is no home folder");
    let path = folder(env, name).ok_or_else(has_no_home)?;
    // It is not for us to create one.
    if env.home().is_some_and(|home| path.starts_with(&home) && !home.is_dir()) {
        return Err(has_no_home());
    }
    private::create_folder(&path)?;
    private::restrict_folder(&path)?;
    Ok(path)
}
