//! A kubeconfig's previous contents. They hold secrets, so they are kept in a private folder of
//! ours, where git, a `KUBECONFIG` glob and desktop clients do not find them.

use std::io;
use std::path::{Path, PathBuf};

use super::migration;
use super::publish::{Staged, beside};
use crate::auth::identity::Digest;
use crate::system::{Env, files, folders, private};

const FOLDER: &str = "backups";

/// Gives the backup's path. `target` is the real file, behind any links.
pub fn keep(target: &Path, contents: &[u8], env: &Env) -> io::Result<PathBuf> {
    let folder = folders::prepare_state(env, FOLDER)
        .or_else(|cause| in_temporary_folder().map_err(|_| cause))?;
    let whole_path = files::behind_links(target);
    let digest = Digest::builder("backup").add(whole_path.as_os_str().as_encoded_bytes()).finish();
    let name = folder.join(target.file_name().unwrap_or_default());
    let path = |ending: &str| beside(&name, "", &format!("-{:.8}{ending}", digest.to_string()));

    Staged::private(&path(".bak"), contents)?.publish()?;
    migration::remove_temporary_files_beside(&name);
    migration::move_backup(target, &path(".earlier.bak"));
    Ok(path(".bak"))
}

/// For a container whose home folder is missing or read-only.
fn in_temporary_folder() -> io::Result<PathBuf> {
    let folder = std::env::temp_dir().join(private::own_folder_name()? + "-" + FOLDER);
    private::create_folder(&folder)?;
    // Anybody could have put a link there, to aim us at another folder of ours.
    if folder.is_symlink() {
        return Err(io::Error::other("it is a link"));
    }
    private::restrict_folder(&folder).map(|()| folder)
}
