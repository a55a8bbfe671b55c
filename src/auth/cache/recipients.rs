//! Records which process received which token. When a cluster answers 401, all that a client does
//! is ask for a token again, so a repeated request is the only sign of one.
//!
//! This is the only write on a cache hit, so it has to be cheap: one small file holds a table of
//! digests, and is updated in place without a lock. If two digests map to the same slot, a repeated
//! request is noticed one run later.

use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::system::{files, private};

/// Whether a process has received the same token before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    First,
    Repeated,
}

impl Cache<'_> {
    /// Records `delivery`, a digest of a token and the process that receives it, and returns
    /// whether it was already recorded. Any error counts as [`Delivery::First`].
    pub fn note_delivery(&self, delivery: Digest) -> Delivery {
        let log = &self.system.log;
        self.record(delivery)
            .inspect_err(|cause| log.note(format_args!("a 401 would go unnoticed: {cause}")))
            .unwrap_or(Delivery::First)
    }

    fn record(&self, delivery: Digest) -> io::Result<Delivery> {
        let Some(folder) = self.writable_folder() else { return Ok(Delivery::First) };
        let path = folder.path.join(EntryName::Recipients.to_string());
        let existing = private::check_folder(&folder.path).and_then(|()| private::open(&path));
        let mut file = existing.or_else(|_| {
            folder.prepare()?;
            files::write_atomically(&path, &[0])?;
            private::open(&path)
        })?;
        // The digest's first byte selects the slot, and the other bytes are stored in it.
        let [slot, digest @ ..] = delivery.bytes();
        let position = SeekFrom::Start(u64::from(slot) * digest.len() as u64);

        let mut recorded = digest.map(|_| 0);
        file.seek(position)?;
        if file.read_exact(&mut recorded).is_ok() && recorded == digest {
            return Ok(Delivery::Repeated);
        }
        file.seek(position)?;
        file.write_all(&digest).map(|()| Delivery::First)
    }
}
