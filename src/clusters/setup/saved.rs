//! Each access portal's last run of `setup`, kept in the person's configuration folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::rules::ClusterRule;
use crate::auth::identity::is_same_portal;
use crate::error::{Error, Result};
use crate::kubeconfig::{edit_file, read_file};
use crate::system::{Env, System, folders, text};

/// A release that changes the meaning of a field must raise it. A new field needs a default.
const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct SavedRun {
    pub start_url: String,
    /// The name of the sign-in that its entries use. `None` if they give only the start URL.
    pub session: Option<String>,
    /// Only those of the options and the prompts. A team's file is read again each time.
    pub options: Choices,
    /// What the entries may have been given, which tells our values from a person's. There are
    /// several while runs fail in part, and so leave some entries behind.
    pub applied: Vec<Applied>,
}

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

/// Puts `new`, if any, in place of the runs for these portals.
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
