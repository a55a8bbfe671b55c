//! Remembers which process was given which token, since asking for it again is all that a client
//! does about a 401.
//!
//! This is the one write of a cache hit, so it is one small file of digests, changed in place with
//! no lock. Two digests may want the same slot, and then a repeat is seen one run later.

use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::system::{files, private};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    First,
    Repeated,
}

impl Cache<'_> {
    /// `delivery` is a digest of a token and its recipient.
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
            files::replace(files::stage(&folder.path, &[0])?, &path)?;
            private::open(&path)
        })?;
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
