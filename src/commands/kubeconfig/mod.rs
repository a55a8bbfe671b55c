//! The `kubeconfig` commands, and `eks update-kubeconfig`.

mod add;
mod switch;
mod sync;
pub mod update;

use crate::auth::identity::OptionArgs;
use crate::cli::KubeconfigCommand;
use crate::error::Result;
use crate::kubeconfig::{Conversion, Direction, ReuseHelper};
use crate::system::System;

pub fn run(command: KubeconfigCommand, system: System) -> Result<()> {
    match command {
        KubeconfigCommand::Add(args) => add::run(*args, &system),
        KubeconfigCommand::Sync(args) => sync::run(&args, &system),
        KubeconfigCommand::Convert { wrapped, sign_in, reuse_helper, switch } => {
            let options =
                OptionArgs { sign_in, reuse_helper, ..OptionArgs::default() }.parse(None, None)?;
            let sign_in = options.sign_in.map(|mode| mode.to_string());
            let span = options.reuse_helper.map(|span| span.to_string());
            let reuse_helper = span.as_deref().map_or(ReuseHelper::Unchanged, ReuseHelper::Given);
            let conversion = Conversion { wrapped, sign_in: sign_in.as_deref(), reuse_helper };
            switch::run(Direction::Convert(conversion), &switch, &system)
        }
        KubeconfigCommand::Revert(args) => switch::run(Direction::Revert, &args, &system),
    }
}
