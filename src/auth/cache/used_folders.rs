//! Keeps a list of the cache folders in which credentials have been stored. `logout` uses it to
//! find all of them, even a folder that is named only in Terraform's arguments or in another
//! program's environment.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::Folder;
use crate::auth::identity::Digest;
use crate::system::files::{self, KIB};
use crate::system::{Env, folders};

/// The subfolder of the state folder that holds the list. It has one record file for each cache
/// folder, which contains that folder's path.
const LIST_FOLDER: &str = "cache-folders";
/// How long an unused cache folder stays listed even if it seems to be gone. This is longer than
/// any AWS session lasts.
const RECORD_LIFETIME: Duration = Duration::from_secs(48 * 60 * 60);

/// Returns every listed cache folder, and the default one, which is never listed.
pub fn used_folders(env: &Env) -> Vec<PathBuf> {
    let records =
        folders::state_locations(env, LIST_FOLDER).into_iter().flat_map(|list| records_in(&list));
    records.filter_map(|record| read_record(&record)).chain(Folder::default_path(env)).collect()
}

pub(super) fn add(folder: &Path, env: &Env) -> io::Result<()> {
    if Folder::default_path(env).is_some_and(|default| default == folder) {
        return Ok(());
    }
    let path = std::path::absolute(folder)?;
    let path = path.to_str().ok_or_else(|| io::Error::other("its name is not Unicode"))?;
    let list = folders::prepare_shared_state(env, LIST_FOLDER)?;
    let record = list.join(Digest::builder("cache folder").add(path).finish().to_string());
    if !record.exists() {
        forget_removed_folders(&list);
    }
    // The record is rewritten every time, so that its age shows when the folder was last used.
    files::write_atomically(&record, path.as_bytes())
}

/// Removes the old records of folders that no longer exist, because a CI runner may use a new
/// folder for every job. A recent record stays even if its folder seems to be gone: the folder may
/// be inside a container that shares this home folder.
fn forget_removed_folders(list: &Path) {
    let is_old = |record: &Path| {
        let age =
            record.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        age.is_some_and(|age| age > RECORD_LIFETIME)
    };
    for record in records_in(list) {
        if is_old(&record) && read_record(&record).is_none_or(|folder| !folder.exists()) {
            let _ = std::fs::remove_file(record);
        }
    }
}

fn records_in(list: &Path) -> Vec<PathBuf> {
    list.read_dir().into_iter().flatten().flatten().map(|record| record.path()).collect()
}

fn read_record(record: &Path) -> Option<PathBuf> {
    files::read_text(record, 64 * KIB).ok().map(Into::into)
}
