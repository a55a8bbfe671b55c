//! Parses the value of `--tunnel` and fills in its placeholders. The line is split into words
//! before any value is substituted, so a value can never become an extra argument.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::system::template::{self, Piece};
use crate::system::{shell, text};

/// The value of `--tunnel` that hints show.
pub const EXAMPLE: &str = "ssh:BASTION";

const PLACEHOLDER_NAMES: [&str; 5] = ["port", "host", "cluster", "region", "account"];

/// What `ssh:` stands for. The destination follows. The keepalives make ssh exit once its
/// connection is lost, so that the tunnel has often been replaced before a client needs it.
const SSH: &str = "ssh -N -o ServerAliveInterval=15 -L 127.0.0.1:{port}:{host}:443 --";
/// What `ssm:` stands for. The instance follows.
const SSM: &str = "aws ssm start-session \
    --document-name AWS-StartPortForwardingSessionToRemoteHost \
    --parameters host={host},portNumber=443,localPortNumber={port} --target";

/// The first arguments of every tunnel's ssh. They override the user's own settings, because ssh
/// keeps the first value of each.
///
/// A shared connection would keep our port after the tunnel has ended, or end with the tunnel and
/// take the user's shell along. And the user's own ssh may already hold the ports of the other
/// forwards that their config has for the host, which must not end ours.
const SSH_OPTIONS: &str = "-o ControlPath=none -o ExitOnForwardFailure=no";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TunnelLine {
    text: String,
    /// The program and its arguments.
    words: Vec<String>,
}

impl TunnelLine {
    /// Parses a line that is about to be saved. Unlike [`Self::parse`], this refuses what looks
    /// like shell syntax, so that the mistake shows now and not when the cluster is first used.
    pub fn parse_new(line: &str) -> Result<Self> {
        let line = Self::parse(line)?;
        let Some(syntax) = shell::syntax_in(&line.words) else { return Ok(line) };
        if syntax == "&" {
            return Err(refusal("must stay in the foreground").remedy("Remove the &."));
        }
        let shell = if cfg!(windows) { "powershell -Command" } else { "sh -c" };
        // Inside a shell's line, ssh would not get its options from us.
        let with_options =
            line.text.strip_prefix("ssh ").map(|rest| format!("ssh {SSH_OPTIONS} {rest}"));
        let for_shell = shell::join(&[with_options.unwrap_or(line.text)]);
        Err(refusal(&format!("runs without a shell, so the {syntax} in it would be plain text"))
            .remedy(format!("To run it in a shell, write it as: {shell} {for_shell}")))
    }

    pub fn parse(line: &str) -> Result<Self> {
        let text = join_continued_lines(text::trim(line));
        let mut words = match text.split_once(':') {
            // This is the form in which ssh itself takes a destination with a port.
            Some(("ssh", rest)) if rest.starts_with("//") => expand(SSH, &text)?,
            Some(("ssh", rest))
                if rest.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()) =>
            {
                return Err(refusal(
                    "has a port after its host, which ssh takes only in an address",
                )
                .remedy(format!("Write it as: ssh://{rest}")));
            }
            Some(("ssh", destination)) => expand(SSH, destination)?,
            Some(("ssm", instance)) => expand(SSM, instance)?,
            _ => shell::split(&text)
                .ok_or_else(|| refusal("has a quote that is never closed").remedy("Close it."))?,
        };
        if words.first().is_some_and(|it| Path::new(it).file_stem() == Some("ssh".as_ref())) {
            words.splice(1..1, SSH_OPTIONS.split(' ').map(String::from));
        }
        let line = Self { text, words };
        line.check()?;
        Ok(line)
    }

    fn check(&self) -> Result<()> {
        const FORMS: &str = "Write ssh:DESTINATION or ssm:INSTANCE_ID, or a whole command that listens on the local port {port}.";
        if self.text.starts_with('-') {
            return Err(refusal("begins with an option").remedy(FORMS));
        }
        if let Some(unknown) = self.placeholders().find(|name| !PLACEHOLDER_NAMES.contains(name)) {
            let known = PLACEHOLDER_NAMES.map(|name| format!("{{{name}}}")).join(", ");
            return Err(refusal(&format!("has an unknown placeholder, {{{unknown}}}"))
                .remedy(format!("The placeholders are {known}.")));
        }
        if !self.uses("port") {
            return Err(refusal("has no {port}").remedy(FORMS));
        }
        Ok(())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(super) fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn uses(&self, placeholder: &str) -> bool {
        self.placeholders().any(|name| name == placeholder)
    }

    /// Returns the words, with each placeholder replaced by its value. One that has no value stays.
    pub(super) fn fill<'v>(&self, value_of: impl Fn(&str) -> Option<&'v str>) -> Vec<String> {
        let fill = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Placeholder(name) => value_of(name).map_or(format!("{{{name}}}"), Into::into),
        };
        self.words.iter().map(|word| template::pieces(word).map(fill).collect()).collect()
    }

    fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.words.iter().flat_map(|word| template::placeholders(word))
    }
}

/// Removes the backslashes with which a command is continued on the next line. YAML may already
/// have folded the line break after one into a space.
fn join_continued_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace("\\\n", "").replace(" \\ ", " ")
}

/// Returns the words of `line`, followed by the machine that the tunnel goes through.
fn expand(line: &str, destination: &str) -> Result<Vec<String>> {
    let destination = text::trim(destination);
    let problem = match destination {
        "" => "names no machine after the colon",
        _ if destination.starts_with('-') => "has a destination that begins with -",
        _ if destination.contains(char::is_whitespace) => {
            "has more than a destination after the colon"
        }
        _ => return Ok(line.split(' ').chain([destination]).map(String::from).collect()),
    };
    Err(refusal(problem).remedy(
        "Name one machine, as in ssh:me@bastion.example.com or ssm:i-0123456789abcdef0. To pass options, write the whole command, as the manual shows.",
    ))
}

fn refusal(problem: &str) -> Error {
    Error::usage(format!("the tunnel's command {problem}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        let values = [("port", "20443"), ("host", "api.test"), ("cluster", "a b; {host}")];
        let value_of = |name: &str| values.iter().find(|it| it.0 == name).map(|it| it.1);
        TunnelLine::parse_new(line).unwrap().fill(value_of)
    }

    #[test]
    fn values_go_into_their_words_and_are_never_read_again() {
        for (line, want) in [
            ("x -L {port}:{host}:443", vec!["x", "-L", "20443:api.test:443"]),
            ("é{port}é {cluster} {region}", vec!["é20443é", "a b; {host}", "{region}"]),
            (r#"x "{\"p\":[\"{port}\"]}" "" {}"#, vec!["x", r#"{"p":["20443"]}"#, "", "{}"]),
            ("x {{port}} }{", vec!["x", "{20443}", "}{"]),
            (r#"sh -c "x {port} ${USER}@b""#, vec!["sh", "-c", "x 20443 ${USER}@b"]),
            ("x \\\n  {port} \\\r\n  a \\ b", vec!["x", "20443", "a", "b"]),
        ] {
            assert_eq!(words(line), want, "{line}");
        }
    }

    #[test]
    fn a_short_form_is_a_whole_command_and_no_ssh_shares_its_connection() {
        let ssh = "-o ControlPath=none -o ExitOnForwardFailure=no";
        let forward = "-N -o ServerAliveInterval=15 -L 127.0.0.1:20443:api.test:443 --";
        let ssm = "aws ssm start-session --document-name AWS-StartPortForwardingSessionToRemoteHost --parameters host=api.test,portNumber=443,localPortNumber=20443";
        for (line, want) in [
            ("ssh:me@b", format!("ssh {ssh} {forward} me@b")),
            (" ssh: b\n", format!("ssh {ssh} {forward} b")),
            ("ssh://me@b:2222", format!("ssh {ssh} {forward} ssh://me@b:2222")),
            ("/bin/ssh.exe -L {port} b", format!("/bin/ssh.exe {ssh} -L 20443 b")),
            ("ssm:i-0abc", format!("{ssm} --target i-0abc")),
        ] {
            assert_eq!(words(line).join(" "), want);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_line_for_a_shell_is_refused_with_a_form_that_is_accepted() {
        for line in [
            "x {port} $(find it)",
            r#"x {port} "$(find it 'a b')""#,
            "x {port} `find it`",
            "x {port} $USER@b",
            "x {port} ${USER}@b",
            "x {port} | tee log",
            "x {port} 2>log",
            "login && x {port}",
            "AWS_PROFILE=net x {port}",
        ] {
            let advice = TunnelLine::parse_new(line).expect_err(line).advice().unwrap().to_string();
            let form = advice.split_once("write it as: ").unwrap().1;
            assert_eq!(words(form), ["sh", "-c", &line.replace("{port}", "20443")]);
        }
        for (line, remedy) in [
            ("ssh -i $HOME/key -L {port} b", "sh -c 'ssh -o ControlPath=none "),
            ("x {port} &", "Remove the &."),
            ("ssh:me@b:22", "ssh://me@b:22"),
        ] {
            assert!(
                TunnelLine::parse_new(line).unwrap_err().to_string().contains(remedy),
                "{line}"
            );
        }
        for line in [r#"ssh -L {port} -o "ProxyCommand=a $(b) | c" d"#, r"x {port} //nas/c$/key"] {
            assert!(TunnelLine::parse_new(line).is_ok(), "{line}");
        }
    }
}
