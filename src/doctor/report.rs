//! What the checks found, one result for each step of the chain.

use std::fmt::Write;

use serde::Serialize;

use crate::error::Error;

/// The names are a part of the JSON output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Entry,
    Identity,
    Cache,
    Clock,
    Sts,
    Token,
    ClusterName,
    Cluster,
    Access,
}

const STEPS: [(Step, &str); 9] = [
    (Step::Entry, "entry"),
    (Step::Identity, "identity"),
    (Step::Cache, "cache"),
    (Step::Clock, "clock"),
    (Step::Sts, "sts"),
    (Step::Token, "token"),
    (Step::ClusterName, "cluster-name"),
    (Step::Cluster, "cluster"),
    (Step::Access, "access"),
];

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Skipped,
    Warning,
    Fault,
}

#[derive(Clone, Serialize)]
pub struct Finding {
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), fix: None }
    }

    pub fn ok(message: impl Into<String>) -> Self {
        Self::new(Status::Ok, message)
    }

    pub fn skipped(message: impl Into<String>) -> Self {
        Self::new(Status::Skipped, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Status::Warning, message)
    }

    pub fn fault(message: impl Into<String>) -> Self {
        Self::new(Status::Fault, message)
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        let fix = error.advice().unwrap_or_else(|| "Correct that, and run doctor again.".into());
        Self::fault(error.message()).fix(fix)
    }
}

#[derive(Serialize)]
pub struct Check {
    id: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

#[derive(Default)]
pub struct Report(Vec<(Step, Finding)>);

impl Report {
    pub fn add(&mut self, step: Step, finding: Finding) {
        self.0.push((step, finding));
    }

    pub fn faults(&self) -> usize {
        self.checks().iter().filter(|check| check.finding.status == Status::Fault).count()
    }

    /// Every step in order. One with several findings takes the worst status, and tells the worst first.
    pub fn checks(&self) -> Vec<Check> {
        let check = |(step, id)| {
            let mut findings: Vec<_> =
                self.0.iter().filter(|(at, _)| *at == step).map(|(_, finding)| finding).collect();
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.status));
            let Some(worst) = findings.first() else {
                return Check {
                    id,
                    finding: Finding::skipped("it needs the result of an earlier step"),
                };
            };
            let messages: Vec<_> =
                findings.iter().map(|finding| printable(&finding.message)).collect();
            let fixes: Vec<_> = findings
                .iter()
                .flat_map(|finding| &finding.fix)
                .flat_map(|fix| fix.lines())
                .map(printable)
                .collect();
            let fix = (!fixes.is_empty()).then(|| fixes.join("\n"));
            Check {
                id,
                finding: Finding { status: worst.status, message: messages.join("; "), fix },
            }
        };
        STEPS.into_iter().map(check).collect()
    }

    pub fn to_coloured_text(&self) -> String {
        let mut text = String::new();
        for Check { id, finding } in self.checks() {
            let (word, colour) = match finding.status {
                Status::Ok => ("ok", "32"),
                Status::Skipped => ("skipped", "2"),
                Status::Warning => ("warning", "33"),
                Status::Fault => ("FAULT", "1;31"),
            };
            let _ = writeln!(text, "\x1b[{colour}m{word:7}\x1b[0m  {id:12}  {}", finding.message);
            for (index, line) in finding.fix.iter().flat_map(|fix| fix.lines()).enumerate() {
                let _ = writeln!(text, "{:>21}  {line}", if index == 0 { "fix:" } else { "" });
            }
        }
        text
    }
}

/// Names come from files and servers, and must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
