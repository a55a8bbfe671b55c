//! Cleans up the copies of a kubeconfig that earlier releases left beside it, because they contain
//! its secrets.

use std::path::Path;

use super::publish::{TemporaryFile, beside};
use crate::system::files::{self, MIB, folder_of};

/// Release 0.1.0 kept the backup of `kubeconfig` in the same folder. This moves it to `destination`.
/// A failure is ignored, because it must not stop the edit that is under way.
pub fn move_backup(kubeconfig: &Path, destination: &Path) {
    let backup = beside(kubeconfig, "", ".eks-token.bak");
    let _ = files::read(&backup, 64 * MIB).and_then(|contents| {
        TemporaryFile::private(destination, &contents)?.publish()?;
        std::fs::remove_file(&backup)
    });
}

/// An earlier release that was killed during an edit left a temporary file whose name does not say
/// which file it was to replace. This removes those beside `target`.
pub fn remove_temporary_files_beside(target: &Path) {
    for copy in files::unnamed_temporary_files(folder_of(target)) {
        let _ = std::fs::remove_file(copy);
    }
}
