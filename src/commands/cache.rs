//! `cache list` and `cache clear`.

use crate::auth::cache::Cache;
use crate::auth::sessions::rejection;
use crate::cli::CacheCommand;
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::clock::format_span;
use crate::system::secret::quote_safely;

pub fn run(command: CacheCommand, system: &System) -> Result<()> {
    match command {
        CacheCommand::List(args) => {
            list(&Cache::open_unencrypted(system, &args.into_options(&system.env)), system)
        }
        CacheCommand::Clear(args) => {
            let count = Cache::open_unencrypted(system, &args.into_options(&system.env)).clear()?;
            system.log.tell(format_args!(
                "Removed {count} cached {}.",
                if count == 1 { "entry" } else { "entries" }
            ));
            Ok(())
        }
        CacheCommand::CheckSession => rejection::run_check(system)
            .map_err(|cause| Error::other(format!("cannot check the session: {cause}"))),
    }
}

fn list(cache: &Cache<'_>, system: &System) -> Result<()> {
    let now = system.clock.now();
    let lines = cache.list()?.into_iter().map(|(name, header)| {
        let description = match header {
            Ok(header) => {
                let span = format_span(header.expires - now);
                let end = if header.expires > now {
                    format!("expires in {span}")
                } else {
                    format!("expired {span} ago")
                };
                let sealed = if header.sealed { " (encrypted)" } else { "" };
                format!("{end:29}  {}{sealed}", quote_safely(&header.label, &[]))
            }
            Err(cause) => format!("unusable: {cause}"),
        };
        format!("{:7}  {description}\n", name.kind())
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort_unstable();
    super::print(&lines.concat())
}
