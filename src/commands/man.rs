//! `man`: one page for all commands, made from their definitions.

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
    for command in leaves(root) {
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

fn leaves(command: &Command) -> Vec<&Command> {
    match command.has_subcommands() {
        true => command.get_subcommands().flat_map(leaves).collect(),
        false => vec![command],
    }
}

/// The examples keep their line breaks and their ASCII hyphens and quotes, so that they can be pasted.
fn examples(command: &Command) -> String {
    let text =
        command.get_after_long_help().or(command.get_after_help()).unwrap_or_default().to_string();
    format!(".PP\n.nf\n{}\n.fi\n", text.replace('-', "\\-").replace('\'', "\\(aq"))
}
