//! A `Finding`: one result of a check, with advice on how to fix it.

use serde::{Serialize, Serializer};

use crate::error::{Advice, AdvicePart, Cause, Error, Refusal, RefusalHint};
use crate::system::text::printable;

/// The severity of a finding. The variants are ordered from best to worst, and are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ok,
    /// The check does not apply, or the verdict does not depend on it.
    Skipped,
    Warning,
    /// The check could not be made, so we cannot say whether the cluster can be used.
    Unchecked,
    Fault,
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Ok => "ok",
            Self::Skipped | Self::Unchecked => "skipped",
            Self::Warning => "warning",
            Self::Fault => "fault",
        })
    }
}

/// One line of the advice on how to fix a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Prose(String),
    /// A command or setting for the user to copy. It is never wrapped.
    Paste(String),
    /// Prose that the short report leaves out.
    Detail(String),
}

impl Line {
    pub fn text(&self) -> &str {
        let (Self::Prose(text) | Self::Paste(text) | Self::Detail(text)) = self;
        text
    }
}

/// One result of a check. The methods escape control characters in all text that they take, so that
/// a name from a file or a server cannot send escape sequences to the terminal.
#[derive(Clone, Debug)]
pub struct Finding {
    pub status: Status,
    /// One or more whole sentences.
    pub message: String,
    pub fix: Vec<Line>,
    /// Whether this finding is only a consequence of another. If so, the short report leaves it
    /// out.
    pub is_symptom: bool,
    /// Whether this finding is only the likeliest explanation, which a better one should replace.
    pub is_guess: bool,
    /// Whether the fix also repairs every other context that has the same message, so that `--all`
    /// needs to print it only once.
    pub has_common_fix: bool,
}

impl Finding {
    pub fn new(status: Status, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref()).into_owned();
        Self {
            status,
            message,
            fix: Vec::new(),
            is_symptom: false,
            is_guess: false,
            has_common_fix: false,
        }
    }

    pub fn ok(message: impl AsRef<str>) -> Self {
        Self::new(Status::Ok, message)
    }

    pub fn skipped(message: impl AsRef<str>) -> Self {
        Self::new(Status::Skipped, message)
    }

    pub fn warning(message: impl AsRef<str>) -> Self {
        Self::new(Status::Warning, message)
    }

    pub fn unchecked(message: impl AsRef<str>) -> Self {
        Self::new(Status::Unchecked, message)
    }

    pub fn fault(message: impl AsRef<str>) -> Self {
        Self::new(Status::Fault, message)
    }

    /// Appends prose to the fix.
    pub fn fix(self, text: impl AsRef<str>) -> Self {
        self.line(Line::Prose, text.as_ref())
    }

    /// Appends a command or setting to copy. A command must work exactly as printed, so it must not
    /// contain a placeholder unless the prose before it tells the user to fill that in.
    pub fn paste(self, text: impl AsRef<str>) -> Self {
        self.line(Line::Paste, text.as_ref())
    }

    /// Appends prose that the short report leaves out.
    pub fn detail(self, text: impl AsRef<str>) -> Self {
        self.line(Line::Detail, text.as_ref())
    }

    pub fn symptom(self) -> Self {
        Self { is_symptom: true, ..self }
    }

    pub fn guess(self) -> Self {
        Self { is_guess: true, ..self }
    }

    /// Marks this finding as a symptom of `cause`, and replaces its fix with that of `cause`.
    pub fn caused_by(self, cause: &Self) -> Self {
        Self { fix: cause.fix.clone(), ..self.symptom() }
    }

    /// Appends an error's advice to the fix.
    pub fn advised(self, advice: Option<Advice>) -> Self {
        advice.unwrap_or_default().0.into_iter().fold(self, |finding, part| match part {
            AdvicePart::Text(text) => text.replace(",\n", ", ").lines().fold(finding, Self::fix),
            AdvicePart::Command(command) => finding.paste(command),
            AdvicePart::Document(document) => finding.paste(document.to_string()),
        })
    }

    fn line(mut self, kind: fn(String) -> Line, text: &str) -> Self {
        self.fix.push(kind(printable(text).into_owned()));
        self
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        let (message, quotation) = match &*error.cause {
            // Many roles may depend on one sign-in, so leave out which of them found that it had
            // ended.
            Cause::SignInEnded { .. } => (error.cause.to_string(), None),
            // AWS's message for an ordinary denial takes four lines to repeat who asked for what.
            // Show the error code instead, and keep the message for the full report.
            Cause::Refused { why: Refusal::Denied, code, hint, explanation, .. }
                if *hint != Some(RefusalHint::ExplicitDeny) =>
            {
                (error.message().replace(explanation, code), Some(explanation))
            }
            _ => (error.message(), None),
        };
        let has_common_fix = matches!(*error.cause, Cause::SignInEnded { .. });
        let mut finding = Self { has_common_fix, ..Self::fault(sentence(&message)) };
        if let Some(explanation) = quotation {
            finding = finding.detail(format!("The whole answer was: {}", sentence(explanation)));
        }
        match error.advice() {
            Some(_) => finding.advised(error.advice()),
            None => finding.fix("Correct that, and run doctor again."),
        }
    }
}

/// Turns an error message into a sentence, with a capital and a full stop. A first word that looks
/// like a path or an identifier keeps its case.
pub fn sentence(message: &str) -> String {
    let mut sentence = message.trim_end_matches('.').to_owned() + ".";
    let first_word = message.split(' ').next().unwrap_or_default();
    if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        sentence[..1].make_ascii_uppercase();
    }
    sentence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_leaves_paths_and_names_as_they_are() {
        assert_eq!(sentence("cannot read it"), "Cannot read it.");
        assert_eq!(sentence("role_arn has no value."), "role_arn has no value.");
        assert_eq!(sentence("é"), "é.");
    }
}
