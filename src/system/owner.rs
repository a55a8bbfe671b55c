//! Whose the files are that we write as root in somebody else's folders.
//!
//! `sudo -E kubectl` runs us as root with the user's `HOME`. A private file of root's there would
//! lock the user out of their own sign-in or cache, so what we create is handed over to them.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::process::geteuid;

/// Whether a file is this user's. Root already runs whatever the AWS config in its `HOME` names,
/// so the files of that home's owner count as its own.
pub fn is_ours(file: &Metadata) -> bool {
    file.uid() == geteuid().as_raw() || Some(file.uid()) == home_owner()
}

/// Gives a file or folder that we have just created at `path` to the owner of the home folder, if
/// we are root and the folder around it is theirs.
pub fn hand_over(created: &File, path: &Path) {
    if let Some(user) = home_owner()
        && let Some(folder) = folder_of(path).filter(|folder| folder.uid() == user)
    {
        give(created, &folder);
    }
}

/// Gives `staged` the owner of the file that it is about to replace, if we are root and the folder
/// is that owner's too. This is the case of a `~/.aws` that is mounted into a container.
pub fn keep(staged: &File, target: &Path) {
    if geteuid().is_root()
        && let Ok(old) = fs::symlink_metadata(target)
        && old.uid() != 0
        && folder_of(target).is_some_and(|folder| folder.uid() == old.uid())
    {
        give(staged, &old);
    }
}

fn give(file: &File, like: &Metadata) {
    // Root in a container may lack the right. To fail for that would lose a refreshed sign-in.
    let _ = fchown(file, Some(like.uid()), Some(like.gid()));
}

fn folder_of(path: &Path) -> Option<Metadata> {
    fs::metadata(Path::new(".").join(path.parent()?)).ok()
}

/// The owner of `HOME`, if we are root and it is somebody else. This is the process's own variable,
/// because the environment in a kubeconfig entry must not decide whom root trusts.
fn home_owner() -> Option<u32> {
    let home = geteuid().is_root().then(|| std::env::var_os("HOME"))??;
    Some(fs::metadata(home).ok()?.uid()).filter(|&owner| owner != 0)
}
