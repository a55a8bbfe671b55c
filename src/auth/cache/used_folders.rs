//! Lists the cache folders in which credentials have been stored, so that `logout` finds each of them,
//! even one that only Terraform's arguments or another program's variables name.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::Folder;
use crate::auth::identity::Digest;
use crate::system::files::{self, KIB};
use crate::system::{Env, folders};

/// In the state folder. It has one file for each cache folder, which holds that folder's path.
const LIST: &str = "cache-folders";
/// Longer than any session lasts.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(48 * 60 * 60);

pub fn used_folders(env: &Env) -> Vec<PathBuf> {
    let notes = folders::all_states(env, LIST).into_iter().flat_map(|list| notes_in(&list));
    notes.filter_map(|note| folder_in(&note)).chain(Folder::default_path(env)).collect()
}

pub(super) fn add(folder: &Path, env: &Env) -> io::Result<()> {
    if Folder::default_path(env).is_some_and(|default| default == folder) {
        return Ok(());
    }
    let path = std::path::absolute(folder)?;
    let path = path.to_str().ok_or_else(|| io::Error::other("its name is not Unicode"))?;
    let list = folders::prepare_shared_state(env, LIST)?;
    let note = list.join(Digest::builder("cache folder").add(path).finish().to_string());
    if !note.exists() {
        forget_removed_folders(&list);
    }
    // Written anew each time, so that the note's age says when the folder was last used.
    files::replace(files::stage(&list, path.as_bytes())?, &note)
}

/// A CI runner may give each job a new folder. A recent one stays listed even if it seems to be
/// gone, since it may be in a container that shares this home folder.
fn forget_removed_folders(list: &Path) {
    let is_old = |note: &Path| {
        let age =
            note.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        age.is_some_and(|age| age > FORGOTTEN_AFTER)
    };
    for note in notes_in(list) {
        if is_old(&note) && folder_in(&note).is_none_or(|folder| !folder.exists()) {
            let _ = std::fs::remove_file(note);
        }
    }
}

fn notes_in(list: &Path) -> Vec<PathBuf> {
    list.read_dir().into_iter().flatten().flatten().map(|note| note.path()).collect()
}

fn folder_in(note: &Path) -> Option<PathBuf> {
    files::read_text(note, 64 * KIB).ok().map(Into::into)
}
