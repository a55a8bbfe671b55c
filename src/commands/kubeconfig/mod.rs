//! The `kubeconfig` commands, and `eks update-kubeconfig`.

mod add;
mod switch;
mod sync;
pub mod update;

use crate::auth::identity::OptionArgs;
use crate::cli::KubeconfigCommand;
use crate::error::Result;
use crate::kubeconfig::Direction;
use crate::system::System;

pub fn run(command: KubeconfigCommand, system: System) -> Result<()> {
    match command {
        KubeconfigCommand::Add(args) => add::run(*args, &system),
        KubeconfigCommand::Sync(args) => sync::run(&args, &system),
        KubeconfigCommand::Convert { wrapped, sign_in, switch } => {
            let sign_in =
                OptionArgs { sign_in, ..OptionArgs::default() }.parse(None, None)?.sign_in;
            let sign_in = sign_in.map(|mode| mode.to_string());
            switch::run(Direction::Convert { wrapped }, sign_in.as_deref(), &switch, &system)
        }
        KubeconfigCommand::Revert(args) => switch::run(Direction::Revert, None, &args, &system),
    }
}
