//! Parses the `--tunnel` command line and fills in its placeholders. The line is split into words
//! before any value is substituted, so a value can never become an extra argument.

use crate::error::{Error, Result};
use crate::system::template::{self, Piece};
use crate::system::{shell, text};

const PLACEHOLDER_NAMES: [&str; 5] = ["port", "host", "cluster", "region", "account"];
const EXAMPLE: &str = "ssh -N -L 127.0.0.1:{port}:{host}:443 bastion.example.com";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TunnelLine {
    text: String,
    words: Vec<String>,
}

/// The values to substitute for a command's placeholders.
pub struct Placeholders<'a> {
    pub port: u16,
    pub host: &'a str,
    pub cluster: &'a str,
    pub region: Option<&'a str>,
    pub account: Option<&'a str>,
}

impl TunnelLine {
    pub fn parse(line: &str) -> Result<Self> {
        let refusal = |problem: &str| Error::usage(format!("the tunnel's command {problem}"));
        let text = text::trim(line).to_owned();
        let words = shell::split(&text)
            .ok_or_else(|| refusal("has a quote that is never closed").remedy("Close it."))?;
        let line = Self { text, words };
        if line.text.starts_with('-') {
            return Err(refusal("begins with an option")
                .remedy(format!("Begin it with the program, as in: {EXAMPLE}")));
        }
        if let Some(unknown) = line.placeholders().find(|name| !PLACEHOLDER_NAMES.contains(name)) {
            return Err(refusal(&format!("has an unknown placeholder, {{{unknown}}}")).remedy(
                format!(
                    "The placeholders are {}.",
                    PLACEHOLDER_NAMES.map(|name| format!("{{{name}}}")).join(", ")
                ),
            ));
        }
        if !line.uses("port") {
            return Err(refusal("has no {port}")
                .remedy(format!("Put {{port}} where it takes the local port, as in: {EXAMPLE}")));
        }
        Ok(line)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn uses(&self, placeholder: &str) -> bool {
        self.placeholders().any(|name| name == placeholder)
    }

    pub fn fill(&self, values: &Placeholders<'_>) -> Result<Vec<String>> {
        let port = values.port.to_string();
        let missing_value = |name: &str, option: &str| {
            Error::usage(format!("the tunnel's command has {{{name}}}, and that is not known"))
                .remedy(format!("Pass {option}."))
        };
        let fill = |piece| match piece {
            Piece::Text(text) => Ok(text),
            Piece::Placeholder("port") => Ok(port.as_str()),
            Piece::Placeholder("host") => Ok(values.host),
            Piece::Placeholder("cluster") => Ok(values.cluster),
            Piece::Placeholder(name @ "region") => {
                values.region.ok_or_else(|| missing_value(name, "--region"))
            }
            // This must be `{account}`, because `parse` has rejected every unknown name.
            Piece::Placeholder(name) => {
                values.account.ok_or_else(|| missing_value(name, "--tunnel-account"))
            }
        };
        self.words.iter().map(|word| template::pieces(word).map(fill).collect()).collect()
    }

    fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.words.iter().flat_map(|word| template::placeholders(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_go_into_their_words_and_are_never_read_again() {
        let values = Placeholders {
            port: 20443,
            host: "api.test",
            cluster: "a b; {host}",
            region: Some("eu-west-1"),
            account: None,
        };
        for (line, want) in [
            ("ssh -L {port}:{host}:443", vec!["ssh", "-L", "20443:api.test:443"]),
            ("é{port}é {cluster} {region}", vec!["é20443é", "a b; {host}", "eu-west-1"]),
            (r#"x "{\"p\":[\"{port}\"]}" "" {}"#, vec!["x", r#"{"p":["20443"]}"#, "", "{}"]),
            ("x {{port}} }{", vec!["x", "{20443}", "}{"]),
        ] {
            assert_eq!(TunnelLine::parse(line).unwrap().fill(&values).unwrap(), want, "{line}");
        }
    }
}
