//! Lets several programs, and several names, make do with one sign-in.

use std::time::Duration;

use super::SignInRefresher;
use super::file::{self, Locked, Room};
use crate::error::{Error, Result};
use crate::identity::LoginFile;

/// Longer than a person gets to sign in.
const TURN_PATIENCE: Duration = Duration::from_secs(700);

impl SignInRefresher<'_> {
    /// Runs `sign_in` while no other process does, so that the first opens a tab and the rest find its result.
    pub fn in_turn<T>(&self, sign_in: impl FnOnce() -> T) -> T {
        let Self { system, cache, .. } = self;
        let explain = || {
            system
                .log
                .tell(format_args!("Waiting for the sign-in that another eks-token has begun."))
        };
        let _lock = file::lock_for(
            system,
            cache,
            &self.sign_in.file().path,
            "begin",
            TURN_PATIENCE,
            explain,
        );
        sign_in()
    }

    /// Moves the sign-in to another name's file. A refresh token works once, so it is never in both:
    /// `leaves_access` leaves the old name the access token alone.
    pub fn move_to(&self, new: &LoginFile, leaves_access: bool) -> Result<()> {
        let Self { system, cache, .. } = self;
        let target = new.place_to_write();
        let locks = [&self.sign_in.file().path, target].map(|path| file::lock(system, cache, path));
        if locks.iter().any(|lock| matches!(lock, Locked::Busy)) {
            return Err(Error::other("another eks-token is still renewing the sign-in")
                .remedy("Try again."));
        }
        let old = self.sign_in.file().read_again();
        let Ok(mut contents) = old.contents else { return Ok(()) };
        let save = |path, contents: &_| {
            Room::make(path)
                .and_then(|room| room.fill(contents))
                .map_err(|cause| self.cannot_save(path, &cause))
        };
        let room = Room::make(target).map_err(|cause| self.cannot_save(target, &cause))?;
        file::remove(&old.path)?;
        room.fill(&contents).map_err(|cause| self.cannot_save(target, &cause))?;
        if let Some(fields) = contents.0.as_object_mut().filter(|_| leaves_access) {
            fields.remove("refreshToken");
            save(&old.path, &contents)?;
        }
        Ok(())
    }
}
