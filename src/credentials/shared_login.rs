//! Writes the sign-in files that we share with the AWS CLI, which knows nothing of our locks.

use std::io;
use std::path::Path;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Broker, plan_changed, withheld};
use crate::error::{Error, Result};
use crate::plan::LoginFile;
use crate::system::lock::FileLock;
use crate::system::{System, files, private};

/// Lets `renew` change a copy of the file's contents, then stores that. A
/// refresh token works once, so only one process may be at it.
pub fn refresh(
    broker: &Broker<'_>,
    login: &LoginFile,
    renew: impl FnOnce(&mut Value) -> Result<()>,
) -> Result<Value> {
    if !broker.interaction.may_spend {
        return Err(withheld("the sign-in has expired, and needs a refresh"));
    }
    let system = broker.system;
    let _lock = lock(system, &login.path);
    check_unchanged(login)?;
    system.log.note(format_args!("refreshing the sign-in in {}", login.path.display()));
    let mut contents = login.contents.clone().map_err(Error::login)?;
    renew(&mut contents).map_err(|error| check_unchanged(login).err().unwrap_or(error))?;
    login.pass_lineage_to(&mut contents);

    let staged = stage(&login.path, &contents);
    // Somebody may have signed in or out while we were waiting for AWS.
    check_unchanged(login)?;
    if let Err(cause) = staged.and_then(|staged| publish(staged, &login.path)) {
        system.log.warn_if_watched(format_args!(
            "cannot save the refreshed sign-in to {}: {cause}",
            login.path.display()
        ));
    }
    Ok(contents)
}

/// Stores a new sign-in over whatever is there.
pub fn replace(system: &System, path: &Path, contents: &Value) -> Result<()> {
    let _lock = lock(system, path);
    stage(path, contents)
        .and_then(|staged| publish(staged, path))
        .map_err(|cause| unwritable(path, &cause))
}

pub fn check_writable(path: &Path) -> Result<()> {
    stage(path, &Value::Null).map(drop).map_err(|cause| unwritable(path, &cause))
}

pub fn check_unchanged(login: &LoginFile) -> Result<()> {
    if LoginFile::read(login.path.clone()) == *login { Ok(()) } else { Err(plan_changed()) }
}

/// Beside the file, not in our cache, since callers with different caches share the file.
fn lock(system: &System, path: &Path) -> Option<FileLock> {
    let lock = FileLock::acquire(&path.with_extension("lock"), system.deadline.left_for_locks());
    lock.inspect_err(|cause| {
        system.log.note(format_args!("going on without the sign-in's lock: {cause}"))
    })
    .ok()
}

fn stage(path: &Path, contents: &Value) -> io::Result<NamedTempFile> {
    let target = files::behind_links(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    private::create_folder(folder)?;
    let staged = files::stage(folder, contents.to_string().as_bytes())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn publish(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(files::behind_links(path))?;
    Ok(())
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::config(format!("cannot store the sign-in in {}: {cause}", path.display()))
        .remedy("Make that folder writable.")
}
