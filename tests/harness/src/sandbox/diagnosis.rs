//! What `doctor --output json` printed.

use serde_json::Value;

use super::{Command, Output};

const STEPS: &str = "entry identity cache clock sts token cluster-name cluster access";

pub struct Diagnosis {
    checks: Vec<Value>,
    output: Output,
}

impl Command<'_> {
    /// Runs a `doctor` command, and checks all that holds for every report.
    #[track_caller]
    pub fn diagnose(self) -> Diagnosis {
        let aws = self.sandbox.aws.clone();
        let output = self.args(["--output", "json"]).run();
        aws.assert_no_secret_in(&output.stdout);
        let checks = output.json()["checks"].as_array().expect("checks").clone();
        let ids: Vec<_> = checks.iter().map(|check| check["id"].as_str().expect("an id")).collect();
        assert_eq!(ids.join(" "), STEPS);

        let diagnosis = Diagnosis { checks, output };
        let is_checked = |step| !diagnosis.steps_that_are("skipped").contains(&step);
        let reached_its_end = is_checked("cluster") && is_checked("access")
            || diagnosis.text("token").contains("No cluster is named")
                && !diagnosis.text("entry").contains("cannot check further");
        let passes = reached_its_end && diagnosis.steps_that_are("fault").is_empty();
        diagnosis.output.exits(i32::from(!passes));
        for check in diagnosis.checks.iter().filter(|check| check["status"] == "fault") {
            assert!(check["fix"].is_string(), "a fault with no fix\n{}", diagnosis.output);
        }
        diagnosis
    }
}

impl Diagnosis {
    /// The step has this status, and its message or fix holds each fact.
    #[track_caller]
    pub fn says(&self, step: &str, status: &str, facts: &[&str]) -> &Self {
        assert!(
            self.steps_that_are(status).contains(&step),
            "expected {step} to be {status}\n{}",
            self.output
        );
        for fact in facts {
            assert!(
                self.text(step).contains(fact),
                "expected {fact:?} under {step}\n{}",
                self.output
            );
        }
        self
    }

    /// The step is the first one at fault, and names each fact.
    #[track_caller]
    pub fn blames(&self, step: &str, facts: &[&str]) -> &Self {
        assert_eq!(self.steps_that_are("fault").first(), Some(&step), "{}", self.output);
        self.says(step, "fault", facts)
    }

    #[track_caller]
    pub fn is_all_ok(&self) -> &Self {
        assert_eq!(self.steps_that_are("ok").join(" "), STEPS, "{}", self.output);
        self
    }

    /// The step's message, then its fix.
    pub fn text(&self, step: &str) -> String {
        let check = self.checks.iter().find(|check| check["id"] == step).expect("a step");
        ["message", "fix"].map(|field| check[field].as_str().unwrap_or_default()).join("\n")
    }

    fn steps_that_are(&self, status: &str) -> Vec<&str> {
        let checks = self.checks.iter().filter(|check| check["status"] == status);
        checks.filter_map(|check| check["id"].as_str()).collect()
    }
}
