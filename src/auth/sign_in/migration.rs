//! Finds the temporary sign-in files that release 0.1.0 left when it was killed during a refresh.

use std::path::{Path, PathBuf};

use crate::auth::identity::SignInFile;
use crate::system::files;

/// Such a file may hold the only valid refresh token of the sign-in at `path`. Its name does not
/// say which sign-in it is for, so it is matched by its OAuth client ID.
pub fn temporary_files_of(path: &Path) -> Vec<PathBuf> {
    let client = |path: &Path| SignInFile::read(path.into()).contents.ok()?.client_id;
    let mut staged = files::staged_without_target(files::folder_of(&files::behind_links(path)));
    staged.retain(|file| client(file).is_some_and(|id| client(path) == Some(id)));
    staged
}
