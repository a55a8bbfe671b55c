//! `man`: prints one man page for all commands, generated from their clap definitions.

use std::io;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::cli::Cli;
use crate::error::{Error, Result};

pub fn run() -> Result<()> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let page =
        page(&root).map_err(|cause| Error::other(format!("cannot make the man page: {cause}")))?;
    super::print(&page)
}

fn page(root: &Command) -> io::Result<String> {
    let (man, mut front) = (Man::new(root.clone()), Vec::new());
    man.render_title(&mut front)?;
    man.render_name_section(&mut front)?;
    man.render_synopsis_section(&mut front)?;
    man.render_options_section(&mut front)?;
    let mut page = String::from_utf8_lossy(&front).into_owned() + &examples(root);
    for command in leaf_commands(root) {
        let mut options = Vec::new();
        Man::new(command.clone()).render_options_section(&mut options)?;
        page += &format!(
            ".SH \"{}\"\n{}.\n{}{}",
            command.get_bin_name().unwrap_or_default().replace('-', "\\-"),
            command.get_about().unwrap_or_default(),
            String::from_utf8_lossy(&options).replace(".SH ", ".SS "),
            examples(command),
        );
    }
    Ok(page)
}

fn leaf_commands(command: &Command) -> Vec<&Command> {
    match command.has_subcommands() {
        true => command.get_subcommands().flat_map(leaf_commands).collect(),
        false => vec![command],
    }
}

/// Renders a command's examples as roff. Line breaks, ASCII hyphens and quotes are preserved, so
/// that the examples can be pasted into a shell.
fn examples(command: &Command) -> String {
    let text =
        command.get_after_long_help().or(command.get_after_help()).unwrap_or_default().to_string();
    format!(".PP\n.nf\n{}\n.fi\n", text.replace('-', "\\-").replace('\'', "\\(aq"))
}
