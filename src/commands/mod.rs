//! One file for each command.

mod cache;
mod completions;
mod doctor;
mod get;
mod kubeconfig;
mod login;
mod man;
mod subject;
mod verify;
mod whoami;

use std::cell::Cell;
use std::io::{self, Write};

use serde_json::Value;

use crate::cli::{Command, EksCommand, Format};
use crate::credentials::{Interaction, parse_code};
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::text::printable;

pub fn run(command: Command, system: System) -> Result<()> {
    match command {
        Command::Get(args) => get::run(args.into_get(&system.env)?, system),
        Command::Eks(EksCommand::GetToken(args)) => get::run(args.into_get(&system.env)?, system),
        Command::Eks(EksCommand::UpdateKubeconfig(args)) => kubeconfig::update::run(args, system),
        Command::Token(args) => get::run(args.into_get(&system.env)?, system),
        Command::Login(args) => login::run(args, system),
        Command::Whoami(args) => whoami::run(args, system),
        Command::Verify(args) => verify::run(args, &system),
        Command::Doctor(args) => doctor::run(args, system),
        Command::Kubeconfig(command) => kubeconfig::run(command, system),
        Command::Cache(command) => cache::run(command, &system),
        Command::Completions(args) => completions::run(&args, &system.env),
        Command::Man => man::run(),
    }
}

fn interaction(attended: bool, mfa_code: Option<&str>) -> Result<Interaction> {
    let code = mfa_code.map(|code| {
        parse_code(code).ok_or_else(|| {
            Error::usage("--mfa-code is not six digits")
                .remedy("Copy the current code from the device.")
        })
    });
    Ok(Interaction {
        attended,
        requested: false,
        may_run_helper: true,
        may_spend: true,
        code: Cell::new(code.transpose()?),
    })
}

/// Unlike `print!`, this survives a closed stdout.
fn print(text: &str) -> Result<()> {
    write_out(io::stdout().lock(), text)
}

fn write_out(mut stdout: impl Write, text: &str) -> Result<()> {
    stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        .map_err(|cause| Error::other(format!("cannot write to stdout: {cause}")))
}

/// Facts as `(JSON key, title, value)`: an object, or aligned lines.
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
