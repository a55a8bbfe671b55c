//! Records when each identity was last signed out, so that a concurrent run cannot undo a `logout`.
//!
//! `logout` records the time before it removes anything, and a run checks the time after it has
//! stored credentials. Either `logout` finds those credentials and removes them, or the run sees
//! the sign-out and removes them itself.

use std::io;

use crate::auth::identity::Digest;
use crate::error::{Cause, Result};
use crate::system::files::{self, KIB};
use crate::system::{System, folders};

const FOLDER: &str = "signed-out";
/// The name of the file that records a sign-out of all identities.
const EVERYTHING: &str = "everything";

/// Records the current time as the sign-out time of `root`, which is one of the digests in a cache
/// entry's provenance. `None` stands for every identity.
pub fn record(system: &System, root: Option<Digest>) -> io::Result<()> {
    let folder = folders::prepare_shared_state(&system.env, FOLDER)?;
    let path = folder.join(root.map_or(EVERYTHING.into(), |key| key.to_string()));
    files::write_atomically(&path, system.clock.now_micros().to_string().as_bytes())
}

/// Fails with [`Cause::SignedOut`] if anything in `provenance` has been signed out since this
/// process started.
pub fn check_none_since_start(system: &System, provenance: &[Digest]) -> Result<()> {
    // A time in the future is ignored, because it was written before the clock was set back.
    let is_during_run =
        |time| (system.clock.started_micros()..=system.clock.now_micros()).contains(&time);
    if times(system, provenance).any(is_during_run) { Err(Cause::SignedOut.into()) } else { Ok(()) }
}

/// Returns whether anything in `provenance` has ever been signed out.
pub fn has_any(system: &System, provenance: &[Digest]) -> bool {
    times(system, provenance).next().is_some()
}

fn times(system: &System, provenance: &[Digest]) -> impl Iterator<Item = i64> {
    let folders =
        folders::state_locations(&system.env, FOLDER).into_iter().filter(|it| it.exists());
    let paths = folders.flat_map(|folder| {
        let names = provenance.iter().map(Digest::to_string).chain([EVERYTHING.into()]);
        names.map(move |name| folder.join(name))
    });
    paths.filter_map(|path| files::read_text(&path, KIB).ok()?.parse().ok())
}
