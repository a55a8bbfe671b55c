//! Finds the cache folder, and checks that no other user can write to it.

use std::io;
use std::path::{Path, PathBuf};

use super::name::EntryName;
use crate::error::{Error, Result};
use crate::system::private::{self, Sharing};
use crate::system::{Env, files, folders};

pub struct Folder {
    pub path: PathBuf,
    kind: FolderKind,
    /// The user's home folder, for the default cache only. If it does not exist, the cache is not
    /// created inside it, because eks-token must not create a home folder.
    home: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FolderKind {
    /// The folder holds only the cache, so we may restrict its permissions.
    Dedicated,
    /// The user chose the folder. It may hold other files, so we must not change its permissions.
    Named,
    /// A private subfolder of ours, inside a folder that other users can write to.
    InsideShared,
}

impl Folder {
    /// Returns the `named` folder, or else the default one. If other users can write to it and its
    /// permissions are not ours to change, returns a private subfolder of it instead.
    pub fn find(named: Option<&Path>, env: &Env) -> Result<Self> {
        let folder = match named {
            Some(path) => Self { path: path.into(), kind: FolderKind::Named, home: None },
            None => Self::from_environment(env)?,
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

    /// Returns the cache folder that is used when no option or variable, including
    /// `XDG_CACHE_HOME`, names another.
    pub fn default_path(env: &Env) -> Option<PathBuf> {
        folders::cache(&folders::without_xdg_variables(env))
    }

    fn from_environment(env: &Env) -> Result<Self> {
        let path = folders::cache(env).ok_or_else(|| {
            Error::config("there is no home folder for the cache")
                .remedy("Set HOME or EKS_TOKEN_CACHE_DIR.")
        })?;
        Ok(Self { path, kind: FolderKind::Dedicated, home: env.home_from_env() })
    }

    /// Creates the folder if necessary, and fails unless only the current user can write to it.
    pub fn prepare(&self) -> io::Result<()> {
        self.check_home()?;
        private::create_folder(&self.path)?;
        match self.kind {
            FolderKind::Named => private::check_folder(&self.path),
            // Any user could have created this symlink, to redirect our writes to another folder
            // that we own.
            FolderKind::InsideShared if self.path.is_symlink() => {
                Err(io::Error::other("it is a link"))
            }
            FolderKind::Dedicated | FolderKind::InsideShared => {
                private::restrict_folder(&self.path)
            }
        }
    }

    /// Tests that the cache can be written, by creating a temporary file. Without `may_create`, a
    /// folder that does not exist yet is not created, and its nearest existing ancestor is tested.
    pub fn probe(&self, may_create: bool) -> io::Result<()> {
        self.check_home()?;
        if may_create {
            self.prepare()?;
        }
        let nearest = self.path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
        // A folder that we own but others can write to is not an error, because the next write
        // restricts its permissions.
        if nearest == self.path && !matches!(private::sharing(nearest), Sharing::Ours { .. }) {
            private::check_folder(nearest)?;
        }
        files::write_temporary(nearest, b"probe").map(drop)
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
        |name: &str| EntryName::parse(name).is_some() || name.starts_with(files::TEMPORARY_PREFIX);
    folder.read_dir().is_ok_and(|mut files| {
        files.all(|file| file.is_ok_and(|file| is_ours(&file.file_name().to_string_lossy())))
    })
}
