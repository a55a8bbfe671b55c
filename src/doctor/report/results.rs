//! A `Report`: the findings of every step, and the verdict that follows from them.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::finding::{Finding, Line, Status};

/// A step of the diagnosis. The variants must stay in the same order as [`CHECKS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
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

/// Each step, with its id in the JSON output and its title in the text output. Scripts depend on
/// the ids.
pub(super) const CHECKS: [(Check, &str, &str); 9] = [
    (Check::Entry, "entry", "kubeconfig"),
    (Check::Identity, "identity", "identity"),
    (Check::Cache, "cache", "cache"),
    (Check::Clock, "clock", "clock"),
    (Check::Sts, "sts", "AWS"),
    (Check::Token, "token", "token"),
    (Check::ClusterName, "cluster-name", "cluster name"),
    (Check::Cluster, "cluster", "server"),
    (Check::Access, "access", "access"),
];

#[derive(Default)]
pub struct Report {
    findings: Vec<(Check, Finding)>,
    /// The verdict to print first if nothing is wrong. The report does not pass until this is set.
    pub(super) success: Option<Finding>,
    /// If set, every fault that is added afterwards is recorded as a symptom of this one.
    root_cause: Option<Finding>,
}

impl Report {
    pub fn add(&mut self, step: Check, finding: Finding) {
        let finding = match &self.root_cause {
            Some(cause) if finding.status == Status::Fault => finding.caused_by(cause),
            _ => finding,
        };
        self.findings.push((step, finding));
    }

    /// Adds a fault that makes the later steps check the wrong thing, such as the wrong identity.
    /// Their faults then say nothing new, and are recorded as symptoms of this one.
    pub fn add_root_cause(&mut self, step: Check, fault: Finding) {
        self.add(step, fault.clone());
        self.root_cause = Some(fault);
    }

    /// Makes the most recently added finding the root cause, as in [`Self::add_root_cause`].
    pub fn mark_later_faults_as_symptoms(&mut self) {
        self.root_cause = self.findings.last().map(|(_, finding)| finding.clone());
    }

    /// Records that the checks ran to their end. `message` is the verdict to print if the report
    /// passes.
    pub fn conclude(&mut self, message: String) {
        self.success = Some(Finding::ok(message));
    }

    /// Adds a sentence to print under the verdict of a report that passes.
    pub fn add_to_conclusion(&mut self, sentence: &str) {
        self.success = self.success.take().map(|success| success.fix(sentence));
    }

    /// Whether the checks ran to their end and found nothing worse than a warning.
    pub fn passes(&self) -> bool {
        self.success.is_some() && self.findings.iter().all(|(_, it)| it.status <= Status::Warning)
    }

    /// Replaces `eks-token` with `spelling` in the commands to paste. This is needed when the
    /// program is not on PATH.
    pub fn set_program_path(&mut self, spelling: &str) {
        for line in self.findings.iter_mut().flat_map(|(_, finding)| &mut finding.fix) {
            if let Line::Paste(command) = line {
                let spelled =
                    format!(" {command}").replacen(" eks-token ", &format!(" {spelling} "), 1);
                *command = spelled[1..].to_owned();
            }
        }
    }

    /// Returns an array with an object for each step, in order. A step with several findings gets
    /// the worst of their statuses, and its messages are joined with the worst first.
    pub fn checks_as_json(&self) -> Value {
        let check = |(step, id, _)| {
            let findings = self.of_step(step);
            let Some(worst) = findings.first() else {
                let message = "Not checked, because of an earlier step.";
                return json!({"id": id, "status": Status::Skipped, "message": message, "fix": null});
            };
            let messages: Vec<_> = findings.iter().map(|finding| &*finding.message).collect();
            let fix: Vec<_> = findings.iter().flat_map(|it| &it.fix).map(Line::text).collect();
            let fix = (!fix.is_empty()).then(|| fix.join("\n"));
            json!({"id": id, "status": worst.status, "message": messages.join(" "), "fix": fix})
        };
        CHECKS.into_iter().map(check).collect()
    }

    /// Returns the findings of `step`, with the worst first.
    pub(super) fn of_step(&self, step: Check) -> Vec<&Finding> {
        let at_step = self.findings.iter().filter(|(at, _)| *at == step);
        let mut findings: Vec<_> = at_step.map(|(_, finding)| finding).collect();
        findings.sort_by_key(|finding| Reverse(finding.status));
        findings
    }

    /// Returns the findings that need attention, with the worst first and then in the order of the
    /// steps. Symptoms are left out if a fault or an unchecked step explains them.
    pub(super) fn concerns(&self) -> Vec<(Check, &Finding)> {
        let all = self.findings.iter().map(|(step, finding)| (*step, finding));
        let mut concerns: Vec<_> = all.filter(|(_, it)| it.status >= Status::Warning).collect();
        if concerns.iter().any(|(_, it)| it.status >= Status::Unchecked && !it.is_symptom) {
            concerns.retain(|(_, finding)| !finding.is_symptom);
        }
        concerns
            .sort_by_key(|(step, finding)| (Reverse(finding.status), finding.is_symptom, *step));
        concerns
    }
}

impl Check {
    pub(super) fn title(self) -> &'static str {
        CHECKS[self as usize].2
    }
}
