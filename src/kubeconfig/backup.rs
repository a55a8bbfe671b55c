//! Backs up a file before it is edited. A kubeconfig holds secrets, so backups go in a private
//! folder of eks-token, where git, a `KUBECONFIG` glob and desktop clients do not find them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::migration;
use super::publish::{TemporaryFile, beside};
use crate::auth::identity::Digest;
use crate::system::{Env, files, folders, locked, private};

const FOLDER: &str = "backups";

/// The files that this process has already edited.
static EDITED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Saves `contents` as the backup of `target`, and returns the backup's path. The caller must have
/// resolved any symlinks in `target`.
///
/// An empty file needs no backup. If one command edits a file twice, only the first edit makes one,
/// so that the backup always shows the file as it was before the command.
pub fn keep_first(target: &Path, contents: &[u8], env: &Env) -> io::Result<Option<PathBuf>> {
    let (mut edited, path) = (locked(&EDITED), files::absolute(target));
    let is_needed = !contents.is_empty() && !edited.contains(&path);
    let backup = is_needed.then(|| keep(target, contents, env)).transpose()?;
    edited.insert(path);
    Ok(backup)
}

fn keep(target: &Path, contents: &[u8], env: &Env) -> io::Result<PathBuf> {
    let folder = folders::prepare_state(env, FOLDER)
        .or_else(|cause| in_temporary_folder().map_err(|_| cause))?;
    let whole_path = files::resolve_links(target);
    let digest = Digest::builder("backup").add(whole_path.as_os_str().as_encoded_bytes()).finish();
    let name = folder.join(target.file_name().unwrap_or_default());
    let path = |ending: &str| beside(&name, "", &format!("-{:.8}{ending}", digest.to_string()));

    TemporaryFile::private(&path(".bak"), contents)?.publish()?;
    migration::remove_temporary_files_beside(&name);
    migration::move_backup(target, &path(".earlier.bak"));
    Ok(path(".bak"))
}

/// Creates the fallback folder for backups, for a container whose home folder is missing or
/// read-only.
fn in_temporary_folder() -> io::Result<PathBuf> {
    let folder = std::env::temp_dir().join(private::own_folder_name()? + "-" + FOLDER);
    private::create_folder(&folder)?;
    // Any local user could have created a symlink here, to redirect the backups into another folder
    // that this user owns.
    if folder.is_symlink() {
        return Err(io::Error::other("it is a link"));
    }
    private::restrict_folder(&folder).map(|()| folder)
}
