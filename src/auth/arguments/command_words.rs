//! Finds the subcommand in a list of arguments. The AWS CLI and aws-iam-authenticator allow options
//! both before and after the subcommand, so it need not come first.

use std::ffi::{OsStr, OsString};

use clap::{Arg, Command};

/// The commands to look for.
pub struct CommandSet {
    /// Whether a word is a command of the given group, or a top-level command if the group is
    /// `None`.
    pub has_command: fn(Option<&str>, &str) -> bool,
    /// The commands that take a second word, such as `eks`.
    pub groups: &'static [&'static str],
    /// Builds the clap definitions of all the commands. This is slow, so it is called only when a
    /// word could be either a command or the value of the option before it.
    pub definitions: fn() -> Command,
}

impl CommandSet {
    /// Returns the positions of the command's one or two words. An option's value is never taken
    /// for a command, which matters because a profile may well be named `eks`.
    pub fn command_words(&self, arguments: &[impl AsRef<OsStr>]) -> Vec<usize> {
        let (mut positions, mut group, mut previous) = (Vec::new(), None, "");
        for (position, word) in arguments.iter().enumerate() {
            let word = word.as_ref().to_str().unwrap_or_default();
            let flag =
                Some(std::mem::replace(&mut previous, word)).filter(|word| is_bare_flag(word));
            let is_value =
                flag.is_some_and(|flag| !(self.has_command)(group, word) || !self.is_switch(flag));
            if word.starts_with('-') || is_value {
                continue;
            }
            positions.push(position);
            if group.is_some() || !self.groups.contains(&word) {
                break;
            }
            group = Some(word);
        }
        positions
    }

    /// Moves the command's words to the front, and keeps the other arguments in order.
    pub fn command_first(&self, mut arguments: Vec<OsString>) -> Vec<OsString> {
        for (front, position) in self.command_words(&arguments).into_iter().enumerate() {
            arguments[front..=position].rotate_right(1);
        }
        arguments
    }

    /// Whether `flag` is a known option that does not take the next word as its value.
    fn is_switch(&self, flag: &str) -> bool {
        find_option(&self.built_definitions(), flag)
            .is_some_and(|option| !takes_the_next_word(option))
    }

    pub fn built_definitions(&self) -> Command {
        let mut definitions = (self.definitions)();
        definitions.build();
        definitions
    }
}

/// Whether the word is a flag with no value attached.
fn is_bare_flag(word: &str) -> bool {
    if word.starts_with("--") {
        !word.contains('=')
    } else {
        word.starts_with('-') && word.len() == 2
    }
}

/// Finds the option that `flag`, such as `--role` or `-r`, names in `command` or any of its
/// subcommands.
pub fn find_option<'c>(command: &'c Command, flag: &str) -> Option<&'c Arg> {
    let Some(name) = flag.strip_prefix("--") else {
        let letter = flag.chars().nth(1)?;
        let has_letter = |option: &Arg| {
            option.get_short() == Some(letter)
                || option.get_all_short_aliases().is_some_and(|all| all.contains(&letter))
        };
        return first_option(command, &has_letter);
    };
    let with_name = |is_match: &dyn Fn(&str) -> bool| {
        first_option(command, &|option| {
            option
                .get_long()
                .into_iter()
                .chain(option.get_all_aliases().unwrap_or_default())
                .any(is_match)
        })
    };
    // The AWS CLI accepts any unambiguous prefix of an option's name, so fall back to a prefix
    // match.
    with_name(&|long| long == name).or_else(|| with_name(&|long| long.starts_with(name)))
}

fn first_option<'c>(command: &'c Command, is_match: &dyn Fn(&Arg) -> bool) -> Option<&'c Arg> {
    let own = command.get_arguments().find(|option| is_match(option));
    own.or_else(|| {
        command.get_subcommands().find_map(|subcommand| first_option(subcommand, is_match))
    })
}

pub fn takes_the_next_word(option: &Arg) -> bool {
    option.get_action().takes_values() && !option.is_require_equals_set()
}
