//! Finds the temporary sign-in files that release 0.1.0 left when it was killed during a refresh.

use std::path::{Path, PathBuf};

use crate::auth::identity::SignInFile;
use crate::system::files;

/// Returns the temporary files that belong to the sign-in at `path`. One of them may hold its only
/// valid refresh token. Their names do not say which sign-in they are for, so they are matched by
/// OAuth client ID.
pub fn temporary_files_of(path: &Path) -> Vec<PathBuf> {
    let client_id_of = |path: &Path| SignInFile::read(path.into()).contents.ok()?.client_id;
    let mut candidates =
        files::unnamed_temporary_files(files::folder_of(&files::resolve_links(path)));
    candidates.retain(|file| client_id_of(file).is_some_and(|id| client_id_of(path) == Some(id)));
    candidates
}
