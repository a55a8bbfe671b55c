//! Where the cache is, and whether it is safe to write there.

use std::io;
use std::path::{Path, PathBuf};

use super::name::EntryName;
use crate::error::{Error, Result};
use crate::system::private::{self, Sharing};
use crate::system::{Env, files, folders};

pub struct Folder {
    pub path: PathBuf,
    kind: FolderKind,
    /// A home folder that we must not be the one to create.
    home: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FolderKind {
    /// It holds only the cache, so we may close it to others.
    Dedicated,
    /// The user chose it. It may hold other things, so its mode is not ours to change.
    Named,
    /// Our private folder inside one that others can write to.
    InsideShared,
}

impl Folder {
    pub fn find(named: Option<&Path>, env: &Env) -> Result<Self> {
        let folder = match named {
            Some(path) => Self { path: path.into(), kind: FolderKind::Named, home: None },
            None => Self::usual(env)?,
        };
        match private::sharing(&folder.path) {
            Sharing::None => Ok(folder),
            Sharing::Ours { .. } if folder.kind == FolderKind::Dedicated => Ok(folder),
            Sharing::Ours { by_fs_group: true } if holds_only_the_cache(&folder.path) => {
                Ok(Self { kind: FolderKind::Dedicated, ..folder })
            }
            Sharing::Ours { .. } | Sharing::Volume => {
                let name = private::own_folder_name().map_err(|cause| folder.unusable(&cause))?;
                Ok(Self { path: folder.path.join(name), kind: FolderKind::InsideShared, ..folder })
            }
        }
    }

    /// The folder of a program that has no variable to name another.
    pub fn default_path(env: &Env) -> Option<PathBuf> {
        folders::cache(&folders::without_xdg_variables(env))
    }

    fn usual(env: &Env) -> Result<Self> {
        let path = folders::cache(env).ok_or_else(|| {
            Error::config("there is no home folder for the cache")
                .remedy("Set HOME or EKS_TOKEN_CACHE_DIR.")
        })?;
        Ok(Self { path, kind: FolderKind::Dedicated, home: env.named_home() })
    }

    /// Makes the folder if need be, and fails unless we alone can write to it.
    pub fn prepare(&self) -> io::Result<()> {
        self.check_home()?;
        private::create_folder(&self.path)?;
        match self.kind {
            FolderKind::Named => private::check_folder(&self.path),
            // Anybody could have put it there, to aim us at another folder of ours.
            FolderKind::InsideShared if self.path.is_symlink() => {
                Err(io::Error::other("it is a link"))
            }
            FolderKind::Dedicated | FolderKind::InsideShared => {
                private::restrict_folder(&self.path)
            }
        }
    }

    /// Tries a write. Without `may_create`, a folder that is not there yet is judged by its nearest ancestor.
    pub fn probe(&self, may_create: bool) -> io::Result<()> {
        self.check_home()?;
        if may_create {
            self.prepare()?;
        }
        let nearest = self.path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
        // A folder of ours that is open to others is closed by the next write.
        if nearest == self.path && !matches!(private::sharing(nearest), Sharing::Ours { .. }) {
            private::check_folder(nearest)?;
        }
        files::stage(nearest, b"probe").map(drop)
    }

    pub fn unusable(&self, cause: &io::Error) -> Error {
        Error::config(format!("cannot use the cache folder {}: {cause}", self.path.display()))
            .remedy(
                "Make sure that you own the folder and can write to it, or name another one in EKS_TOKEN_CACHE_DIR.",
            )
    }

    fn check_home(&self) -> io::Result<()> {
        folders::check_home_exists(self.home.clone(), &self.path)
    }
}

fn holds_only_the_cache(folder: &Path) -> bool {
    let is_ours =
        |name: &str| EntryName::parse(name).is_some() || name.starts_with(files::STAGED_PREFIX);
    folder.read_dir().is_ok_and(|mut files| {
        files.all(|file| file.is_ok_and(|file| is_ours(&file.file_name().to_string_lossy())))
    })
}
