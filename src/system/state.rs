//! Our private folder for what, unlike the cache, cannot be fetched again.

use std::io;
use std::path::PathBuf;

use super::{Env, private};

/// The path of the subfolder `name`, which may not exist.
pub fn folder(env: &Env, name: &str) -> Option<PathBuf> {
    let named = match std::env::consts::OS {
        "windows" | "macos" => None,
        _ => env.path("XDG_STATE_HOME").filter(|path| path.is_absolute()),
    };
    named.map(|base| base.join("eks-token").join(name)).or_else(|| default_folder(env, name))
}

/// The same path where `XDG_STATE_HOME` is not set, as it often is not for a desktop client.
fn default_folder(env: &Env, name: &str) -> Option<PathBuf> {
    let below_home = |path| Some(env.home()?.join(path));
    let mut path = match std::env::consts::OS {
        "windows" => {
            let named = env.path("LOCALAPPDATA").filter(|path| path.is_absolute());
            // There the cache has the plain name.
            named.or_else(|| below_home("AppData/Local"))?.join("eks-token-state")
        }
        "macos" => below_home("Library/Application Support")?.join("eks-token"),
        _ => below_home(".local/state")?.join("eks-token"),
    };
    path.push(name);
    Some(path)
}

/// Each place where the subfolder `name` may be: the default one, and this environment's own.
pub fn all_folders(env: &Env, name: &str) -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        default_folder(env, name).into_iter().chain(folder(env, name)).collect();
    folders.dedup();
    folders
}

/// Makes the subfolder if need be, and closes it to other users.
pub fn prepare(env: &Env, name: &str) -> io::Result<PathBuf> {
    create(env, folder(env, name))
}

/// As [`prepare`], for files that a shell and a desktop client must both find, whichever of them sets
/// `XDG_STATE_HOME`. Read them from [`all_folders`].
pub fn prepare_for_all(env: &Env, name: &str) -> io::Result<PathBuf> {
    create(env, default_folder(env, name)).or_else(|_| prepare(env, name))
}

fn create(env: &Env, path: Option<PathBuf>) -> io::Result<PathBuf> {
    let has_no_home = || io::Error::other("there is no home folder");
    let path = path.ok_or_else(has_no_home)?;
    // It is not for us to create one.
    if env.home().is_some_and(|home| path.starts_with(&home) && !home.is_dir()) {
        return Err(has_no_home());
    }
    private::create_folder(&path)?;
    private::restrict_folder(&path)?;
    Ok(path)
}
