//! The results of the permission checks, shared by the Unix and Windows implementations.

use std::io;

/// Whether other users can change a folder's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "only Unix has volumes that belong to root"))]
pub enum Sharing {
    /// Other users cannot write to the folder. This also covers a folder that is missing or belongs
    /// to another user, which `check_folder` reports.
    None,
    /// The folder is ours, and other users can write to it. `by_fs_group` is true if it has the
    /// mode that the kubelet sets on a private folder when a pod specifies `fsGroup`.
    Ours { by_fs_group: bool },
    /// The folder belongs to root, and other users can write to it, like `/tmp` or a pod's new
    /// volume.
    Volume,
}

pub fn refusal(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, reason)
}
