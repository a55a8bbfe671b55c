//! Decides who owns the files that we write as root in another user's folders.
//!
//! `sudo -E kubectl` runs us as root with the user's `HOME`. A private file there that belonged to
//! root would lock the user out of their own sign-in or cache, so we make the user the owner of
//! what we create.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::process::geteuid;

/// Whether a file belongs to the current user. For root, files that belong to the owner of `HOME`
/// count too, because root already trusts that user: it runs any program that the AWS config in
/// `HOME` names.
pub fn is_ours(file: &Metadata) -> bool {
    file.uid() == geteuid().as_raw() || Some(file.uid()) == home_owner()
}

/// Transfers a file or folder that we have just created at `path` to the owner of `HOME`. This does
/// nothing unless we are root and that user also owns the parent folder.
pub fn give_to_home_owner(created: &File, path: &Path) {
    if let Some(user) = home_owner()
        && let Some(folder) = parent_metadata(path).filter(|folder| folder.uid() == user)
    {
        set_owner(created, &folder);
    }
}

/// Makes the owner of `target` the owner of the temporary file that is about to replace it. This
/// does nothing unless we are root and that user also owns the parent folder, as when a `~/.aws` is
/// mounted into a container.
pub fn copy_from_target(temp_file: &File, target: &Path) {
    if geteuid().is_root()
        && let Ok(old) = fs::symlink_metadata(target)
        && old.uid() != 0
        && parent_metadata(target).is_some_and(|folder| folder.uid() == old.uid())
    {
        set_owner(temp_file, &old);
    }
}

fn set_owner(file: &File, same_as: &Metadata) {
    // Root in a container may not be allowed to change owners. The error is ignored, because
    // failing here would lose a refreshed sign-in.
    let _ = fchown(file, Some(same_as.uid()), Some(same_as.gid()));
}

fn parent_metadata(path: &Path) -> Option<Metadata> {
    fs::metadata(Path::new(".").join(path.parent()?)).ok()
}

/// The user ID that owns `HOME`, if we are root and the owner is not. This reads the process's own
/// variable, because the `env` of a kubeconfig's exec entry must not decide whom root trusts.
fn home_owner() -> Option<u32> {
    let home = geteuid().is_root().then(|| std::env::var_os("HOME"))??;
    Some(fs::metadata(home).ok()?.uid()).filter(|&owner| owner != 0)
}
