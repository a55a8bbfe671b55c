//! Stores the last `setup` run for each access portal in `setup.json`, in the user's configuration
//! folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::rules::ClusterRule;
use crate::auth::identity::is_same_portal;
use crate::error::{Error, Result};
use crate::kubeconfig::{edit_file, read_file};
use crate::system::{Env, System, folders, text};

/// The version of the file's format. Increase it when the meaning of a field changes. A new field
/// must have a default, so that existing files still load.
const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct SavedRun {
    pub start_url: String,
    /// The session name of the sign-in that the run's entries use, or `None` if they have only the
    /// start URL.
    pub session: Option<String>,
    /// The choices from the command line and from prompts. The choices in a team's file are not
    /// stored, because that file is read again on each run.
    pub options: Choices,
    /// The aliases and rules that existing entries may have been written with. They let a later run
    /// tell the values that `setup` wrote from the user's edits. There is more than one after a run
    /// fails in part, because that run leaves some entries as they were.
    pub applied: Vec<Applied>,
}

/// The alias and the cluster rules that one run applied.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Applied {
    pub alias: Option<String>,
    pub clusters: Vec<ClusterRule>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    portals: T,
}

pub fn load(env: &Env) -> Result<Vec<SavedRun>> {
    let Some(path) = path(env) else { return Ok(Vec::new()) };
    parse(read_file(&path)?.as_deref())
        .map_err(|error| error.context(format_args!("cannot read {}", path.display())))
}

/// Removes the saved runs for `start_urls`, and stores `new`, if any, in their place.
pub fn replace(start_urls: &[&str], new: Option<SavedRun>, system: &System) -> Result<()> {
    let path = path(&system.env).ok_or_else(|| Error::config("there is no home folder"))?;
    edit_file(&path, new.is_some(), false, system, |old| {
        let is_replaced =
            |run: &SavedRun| start_urls.iter().any(|it| is_same_portal(it, &run.start_url));
        let mut portals = parse(old)?;
        let place = portals.iter().position(is_replaced).unwrap_or(portals.len());
        portals.retain(|run| !is_replaced(run));
        portals.splice(place..place, new);
        let stored = (!portals.is_empty()).then_some(Stored { version: VERSION, portals });
        Ok(stored.map(|it| format!("{:#}\n", serde_json::json!(it)).into_bytes()))
    })?;
    Ok(())
}

fn parse(bytes: Option<&[u8]>) -> Result<Vec<SavedRun>> {
    let text = text::decode(bytes.unwrap_or_default().into());
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let damaged = |cause: serde_json::Error| {
        Error::config(format!("it is damaged at line {}", cause.line()))
            .remedy("Delete it, and run setup with your start URL or with --from.")
    };
    let header: Stored<Option<serde::de::IgnoredAny>> =
        serde_json::from_str(&text).map_err(damaged)?;
    if header.version != VERSION {
        return Err(Error::config("another version of eks-token wrote it")
            .remedy("Upgrade eks-token, or delete the file."));
    }
    Ok(serde_json::from_str::<Stored<_>>(&text).map_err(damaged)?.portals)
}

fn path(env: &Env) -> Option<PathBuf> {
    Some(folders::config(env)?.join("setup.json"))
}
