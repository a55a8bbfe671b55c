//! `cache list` and `cache clear`.

use crate::cache::Cache;
use crate::cli::CacheCommand;
use crate::error::Result;
use crate::secret::quote_safely;
use crate::system::System;
use crate::system::clock::format_time;

pub fn run(command: CacheCommand, system: &System) -> Result<()> {
    match command {
        CacheCommand::List(args) => {
            list(&Cache::open_unsealed(system, &args.into_options(&system.env)), system)
        }
        CacheCommand::Clear(args) => {
            let count = Cache::open_unsealed(system, &args.into_options(&system.env)).clear()?;
            system.log.tell(format_args!(
                "Removed {count} cached {}.",
                if count == 1 { "entry" } else { "entries" }
            ));
            Ok(())
        }
    }
}

fn list(cache: &Cache<'_>, system: &System) -> Result<()> {
    let now = system.clock.now();
    let lines = cache.list()?.into_iter().map(|(name, header)| {
        let description = match header {
            Ok(header) => {
                let state = if header.expires > now { "expires" } else { "expired" };
                let sealed = if header.sealed { " (sealed)" } else { "" };
                format!(
                    "{state} {}  {}{sealed}",
                    format_time(header.expires),
                    quote_safely(&header.label, &[])
                )
            }
            Err(cause) => format!("unusable: {cause}"),
        };
        format!("{:7}  {description}\n", name.kind())
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort_unstable();
    super::print(&lines.concat())
}
