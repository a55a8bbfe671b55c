//! Reads the kubeconfig under its locks, and saves edits to it.

use std::path::{Path, PathBuf};

use super::file::File;
use super::lock::Locks;
use super::merged::Kubeconfig;
use super::paths::Paths;
use super::publish::follow_links;
use super::replacement::Replacement;
use super::yaml::Document;
use crate::error::Result;
use crate::system::files::folder_of;
use crate::system::{Env, System};

pub struct Editor {
    pub config: Kubeconfig,
    /// A dry run takes none.
    locks: Option<Locks>,
    env: Env,
}

pub enum Saved {
    Unchanged,
    /// What a dry run shows, with secrets masked.
    Preview(String),
    Written {
        backup: Option<PathBuf>,
    },
}

impl Editor {
    /// Runs `work` while holding kubectl's locks and putting off signals. So `work` must neither
    /// use the network nor print: either could keep other programs waiting.
    ///
    /// `may_create` is the file, if any, whose folder is made if there is none.
    pub fn edit<T>(
        paths: &Paths,
        may_create: Option<&Path>,
        dry_run: bool,
        system: &System,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(path) = may_create.filter(|_| !dry_run) {
            // If this fails, so does the lock, which is reported if the file is ever saved.
            let _ = std::fs::create_dir_all(folder_of(&follow_links(path)));
        }
        let locks = (!dry_run).then(|| Locks::take(paths.iter(), system)).transpose()?;
        work(&Self { config: Kubeconfig::load(paths)?, locks, env: system.env.clone() })
    }

    pub fn is_dry_run(&self) -> bool {
        self.locks.is_none()
    }

    pub fn save(&self, file: &File, edited: &Document) -> Result<Saved> {
        self.prepare(file, edited)?()
    }

    /// Changes no file unless every one is ready to be replaced.
    pub fn save_all<'a>(&self, edits: &[(&'a File, Document)]) -> Result<Vec<(&'a File, Saved)>> {
        let ready = edits.iter().map(|(file, edited)| Ok((*file, self.prepare(file, edited)?)));
        let mut saved: Vec<(&File, _)> = Vec::new();
        for (file, finish) in ready.collect::<Result<Vec<_>>>()? {
            let outcome = finish().map_err(|error| {
                saved.iter().fold(error, |error, (earlier, _)| {
                    error.context(format_args!("saved {}, but then", earlier.path.display()))
                })
            });
            saved.push((file, outcome?));
        }
        Ok(saved)
    }

    /// Does all that can be done without changing the file, and gives the last step.
    fn prepare<'a>(
        &'a self,
        file: &'a File,
        edited: &'a Document,
    ) -> Result<impl FnOnce() -> Result<Saved> + 'a> {
        let failed = |cause| {
            file.cannot_edit(cause)
                .remedy("Use --dry-run to see the change, or --kubeconfig to edit another file.")
        };
        let has_changed = edited.text() != file.document.text();
        let replacement = self.locks.as_ref().filter(|_| has_changed).map(|locks| {
            let new = file.encoding.encode(edited.text());
            Replacement::prepare(&file.path, file.bytes(), Some(new), locks, &self.env)
        });
        let replacement = replacement.transpose().map_err(failed)?;
        Ok(move || match replacement {
            Some(replacement) => {
                Ok(Saved::Written { backup: replacement.publish().map_err(failed)? })
            }
            None if has_changed => Ok(Saved::Preview(file.diff(edited))),
            None => Ok(Saved::Unchanged),
        })
    }
}
