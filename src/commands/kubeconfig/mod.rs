//! `kubeconfig add`, `convert` and `revert`, and `eks update-kubeconfig`.

mod add;
mod alias;
mod lookup;
mod report;
mod switch;
pub mod update;

use crate::cli::KubeconfigCommand;
use crate::error::Result;
use crate::kubeconfig::Direction;
use crate::system::System;

pub fn run(command: KubeconfigCommand, system: System) -> Result<()> {
    match command {
        KubeconfigCommand::Add(args) => add::run(*args, system),
        KubeconfigCommand::Convert { wrapped, switch } => {
            switch::run(Direction::Convert { wrapped }, &switch, &system)
        }
        KubeconfigCommand::Revert(args) => switch::run(Direction::Revert, &args, &system),
    }
}
