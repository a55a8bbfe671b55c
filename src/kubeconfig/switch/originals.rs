//! Records the values that `convert` replaced and that `revert` could not work out for itself: a
//! path, another name for the program, unusual quoting, or an old `apiVersion`.
//!
//! The record is a hidden file beside the kubeconfig, so that eks-token adds no field of its own to
//! the kubeconfig.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::kubeconfig::publish::{TemporaryFile, beside, follow_links};
use crate::system::files::{self, MIB};

/// The replaced values of one kubeconfig user as they were written, quotes included.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredOriginal", into = "StoredOriginal")]
pub struct Original {
    pub command: Option<String>,
    pub api_version: Option<String>,
}

/// A command alone is stored as a string, and anything more as an object.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredOriginal {
    Command(String),
    Fields { command: Option<String>, api_version: Option<String> },
}

impl From<StoredOriginal> for Original {
    fn from(stored: StoredOriginal) -> Self {
        match stored {
            StoredOriginal::Command(command) => Self { command: Some(command), api_version: None },
            StoredOriginal::Fields { command, api_version } => Self { command, api_version },
        }
    }
}

impl From<Original> for StoredOriginal {
    fn from(Original { command, api_version }: Original) -> Self {
        match (command, api_version) {
            (Some(command), None) => Self::Command(command),
            (command, api_version) => Self::Fields { command, api_version },
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Originals {
    path: PathBuf,
    by_user: BTreeMap<String, Original>,
}

impl Originals {
    /// Reads the record for `kubeconfig`. A missing or damaged record reads as empty, and `revert`
    /// then writes the programs' plain names.
    pub fn load(kubeconfig: &Path) -> Self {
        let path = beside(&follow_links(kubeconfig), ".", ".eks-token-commands");
        let by_user =
            files::read(&path, 16 * MIB).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { path, by_user: by_user.unwrap_or_default() }
    }

    pub fn get(&self, user: &str) -> Original {
        self.by_user.get(user).cloned().unwrap_or_default()
    }

    pub fn set(&mut self, user: &str, original: Original) {
        if original == Original::default() {
            self.by_user.remove(user);
        } else {
            self.by_user.insert(user.to_owned(), original);
        }
    }

    pub fn store(&self) -> io::Result<()> {
        if self.by_user.is_empty() {
            return files::remove_if_present(&self.path);
        }
        TemporaryFile::private(&self.path, &serde_json::to_vec_pretty(&self.by_user)?)?.publish()
    }
}
