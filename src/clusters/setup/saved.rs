//! Stores the user's sources in `setup.json`, in their configuration folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::migration;
use super::source::Source;
use crate::error::{Error, Result};
use crate::kubeconfig::{edit_file, read_file};
use crate::system::{Env, System, folders, text};

/// The version of the file's format. Increase it when the meaning of a field changes. A new field
/// must have a default, so that existing files still load.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    portals: T,
}

pub fn load(env: &Env) -> Result<Vec<Source>> {
    let Some(path) = path(env) else { return Ok(Vec::new()) };
    parse(read_file(&path)?.as_deref())
        .map_err(|error| error.context(format_args!("cannot read {}", path.display())))
}

/// Lets `change` edit the list as it is now, since another `setup` may have saved it meanwhile.
pub fn update(system: &System, change: impl FnOnce(&mut Vec<Source>)) -> Result<()> {
    let path = path(&system.env).ok_or_else(|| Error::config("there is no home folder"))?;
    edit_file(&path, true, false, system, |old| {
        let mut portals = parse(old)?;
        change(&mut portals);
        let stored = (!portals.is_empty()).then_some(Stored { version: VERSION, portals });
        Ok(stored.map(|it| format!("{:#}\n", serde_json::json!(it)).into_bytes()))
    })?;
    Ok(())
}

fn parse(bytes: Option<&[u8]>) -> Result<Vec<Source>> {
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
    let Stored::<Vec<Source>> { portals, .. } = serde_json::from_str(&text).map_err(damaged)?;
    Ok(portals.into_iter().map(migration::sources::upgrade_source).collect())
}

fn path(env: &Env) -> Option<PathBuf> {
    Some(folders::config(env)?.join("setup.json"))
}
