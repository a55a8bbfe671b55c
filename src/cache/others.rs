//! The cache folders in which a session that took an MFA code was stored.
//!
//! Such a session works for as long as its file is there, so `logout` must find it even in a folder
//! that only Terraform's arguments or another shell's variable name.

use std::io;
use std::path::PathBuf;

use super::Cache;
use crate::identity::Key;
use crate::system::files::{self, KIB};
use crate::system::{Env, state};

const FOLDER: &str = "cache-folders";

impl Cache<'_> {
    pub fn note_folder_for_logout(&self) {
        let Some(folder) = self.writable_folder() else { return };
        let note = || {
            let path = std::path::absolute(&folder.path)?;
            let path = path.to_str().ok_or_else(|| io::Error::other("its name is not Unicode"))?;
            let notes = state::prepare(&self.system.env, FOLDER)?;
            let name = Key::builder("cache folder").add(path).finish().to_string();
            files::replace(files::stage(&notes, path.as_bytes())?, &notes.join(name))
        };
        if let Err(cause) = note() {
            self.system.log.note(format_args!("cannot note the cache folder for logout: {cause}"));
        }
    }

    pub fn noted_folders(env: &Env) -> Vec<PathBuf> {
        let notes = state::folder(env, FOLDER).and_then(|folder| folder.read_dir().ok());
        let paths = notes.into_iter().flatten().flatten().map(|note| note.path());
        paths.filter_map(|path| files::read_text(&path, 64 * KIB).ok()).map(Into::into).collect()
    }
}
