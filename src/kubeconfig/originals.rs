//! The commands that `convert` replaced, where `revert` could not work them out: paths, `.exe`, unusual quoting.
//!
//! They are kept in a hidden file beside the kubeconfig, since nothing in the kubeconfig but the command may change.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::publish::{Staged, beside, follow_links};
use crate::system::files::{self, MIB};

#[derive(Clone, PartialEq)]
pub struct Originals {
    path: PathBuf,
    /// Each user's command as it was written, quotes included.
    pub spellings: BTreeMap<String, String>,
}

impl Originals {
    /// If the file is lost or damaged, `revert` writes bare names.
    pub fn load(kubeconfig: &Path) -> Self {
        let path = beside(&follow_links(kubeconfig), ".", ".eks-token-commands");
        let spellings =
            files::read(&path, 16 * MIB).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { path, spellings: spellings.unwrap_or_default() }
    }

    pub fn store(&self) -> io::Result<()> {
        if !self.spellings.is_empty() {
            return Staged::private(&self.path, &serde_json::to_vec_pretty(&self.spellings)?)?
                .publish();
        }
        files::remove_if_present(&self.path)
    }
}
