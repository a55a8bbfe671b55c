//! Runs the parsed command. Each command has a file of its own; this one holds the dispatch and the
//! shared output functions.

mod cache;
mod completions;
mod doctor;
mod get;
mod kubeconfig;
mod login;
mod logout;
mod man;
mod setup;
mod status;
mod tunnel;
mod verify;
mod whoami;

use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::Value;

use crate::cli::{Command, EksCommand, Format};
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::text::printable;

pub fn run(command: Command, system: System) -> Result<ExitCode> {
    let outcome = match command {
        Command::Get(args) => get::run(args.into_request(&system.env)?, system),
        Command::Eks(EksCommand::GetToken(args)) => {
            get::run(args.into_request(&system.env)?, system)
        }
        Command::Eks(EksCommand::UpdateKubeconfig(args)) => kubeconfig::update::run(args, &system),
        Command::Token(args) => get::run(args.into_request(&system.env)?, system),
        Command::Setup(args) => setup::run(&args, &system),
        Command::Login(args) => login::run(args, &system),
        Command::Status(args) => return status::run(args, &system),
        Command::Logout(args) => logout::run(args, &system),
        Command::Whoami(args) => whoami::run(args, &system),
        Command::Verify(args) => verify::run(args, &system),
        Command::Doctor(args) => return doctor::run(args, &system),
        Command::Kubeconfig(command) => kubeconfig::run(command, system),
        Command::Tunnel(command) => tunnel::run(command, &system),
        Command::Cache(command) => cache::run(command, &system),
        Command::Completions(args) => completions::run(&args, &system.env),
        Command::Man => man::run(),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}

/// Writes `text` to stdout. If stdout is closed, this returns an error where `print!` would panic.
fn print(text: &str) -> Result<()> {
    write_out(io::stdout().lock(), text)
}

fn write_out(mut stdout: impl Write, text: &str) -> Result<()> {
    stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        .map_err(|cause| Error::other(format!("cannot write to stdout: {cause}")))
}

/// Prints `facts` as a JSON object or as aligned lines of text. Each fact is
/// `(JSON key, title, value)`.
fn print_facts(format: Format, facts: &[(&str, &str, String)]) -> Result<()> {
    let width = facts.iter().map(|(_, title, _)| title.len() + 1).max().unwrap_or_default();
    print(&match format {
        Format::Json => format!(
            "{:#}\n",
            facts.iter().map(|(key, _, value)| (*key, value.as_str())).collect::<Value>()
        ),
        Format::Text => facts
            .iter()
            .map(|(_, title, value)| {
                format!("{:width$} {}\n", format!("{title}:"), printable(value))
            })
            .collect(),
    })
}
