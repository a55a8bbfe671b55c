//! What the checks on each platform can find.

use std::io;

/// Whether others can change what a folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "only Unix has volumes that belong to root"))]
pub enum Sharing {
    /// They cannot. Or the folder is missing or another user's, which `check_folder` reports.
    None,
    /// They can, and the folder is ours. `by_fs_group` says that it has the mode which the kubelet
    /// gives to a private folder when a pod sets `fsGroup`.
    Ours { by_fs_group: bool },
    /// They can, and the folder is root's, like `/tmp` or a pod's fresh volume.
    Volume,
}

pub fn refusal(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, reason)
}
