//! Where the cache is, and whether it is safe to write there.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::system::{Env, files, private};

pub struct Folder {
    pub path: PathBuf,
    /// The user chose it, so it may hold other things and its mode is not ours to change.
    is_named: bool,
    /// A home folder that we must not be the one to create.
    home: Option<PathBuf>,
}

impl Folder {
    pub fn find(named: Option<&Path>, env: &Env) -> Result<Self> {
        if let Some(path) = named {
            return Ok(Self { path: path.into(), is_named: true, home: None });
        }
        let (variable, below_home) = match std::env::consts::OS {
            "windows" => (Some("LOCALAPPDATA"), "AppData/Local"),
            "macos" => (None, "Library/Caches"),
            _ => (Some("XDG_CACHE_HOME"), ".cache"),
        };
        let (base, home) = match (
            variable.and_then(|name| env.path(name)).filter(|path| path.is_absolute()),
            env.named_home(),
        ) {
            (Some(base), _) => (base, None),
            (None, Some(home)) => (home.join(below_home), Some(home)),
            (None, None) => {
                return Err(Error::config("there is no home folder for the cache")
                    .remedy("Set HOME or EKS_TOKEN_CACHE_DIR."));
            }
        };
        Ok(Self { path: base.join("eks-token"), is_named: false, home })
    }

    /// Makes the folder if need be, and fails unless we alone can write to it.
    pub fn prepare(&self) -> io::Result<()> {
        self.check_home()?;
        private::create_folder(&self.path)?;
        if self.is_named {
            private::check_folder(&self.path)
        } else {
            private::restrict_folder(&self.path)
        }
    }

    /// Tries a write. Without `may_create`, a folder that is not there yet is judged by its nearest ancestor.
    pub fn probe(&self, may_create: bool) -> io::Result<()> {
        self.check_home()?;
        if may_create {
            self.prepare()?;
        }
        let nearest = self.path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
        if nearest == self.path {
            private::check_folder(nearest)?;
        }
        files::stage(nearest, b"probe").map(drop)
    }

    pub fn unusable(&self, cause: &io::Error) -> Error {
        Error::config(format!("cannot use the cache folder {}: {cause}", self.path.display()))
            .remedy(
                "Make it yours alone and writable, or name another folder in EKS_TOKEN_CACHE_DIR.",
            )
    }

    fn check_home(&self) -> io::Result<()> {
        match &self.home {
            Some(home) if !home.is_dir() => Err(io::Error::other("the home folder does not exist")),
            _ => Ok(()),
        }
    }
}
