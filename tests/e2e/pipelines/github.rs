//! A stand-in for GitHub's runner. It knows only what our workflows and our action use.

use std::fs;

use harness::Output;
use serde_json::{Map, Value, json};

use super::{Job, text};
use crate::support::repository;

const ACTION: &str = concat!("OWNER/eks-token/packaging/action@v", env!("CARGO_PKG_VERSION"));
const OWN_REPOSITORY: &str = "inputs.repository || format('{0}/{1}', github.server_url, github.action_repository || github.repository)";

/// Runs a workflow's job in the repository `OWNER/shop`, up to its first failure, and gives the last step's output.
pub fn run(job: &mut Job<'_>, definition: &Value, owner: &str) -> Output {
    let trigger = match definition["environment"].as_str() {
        Some(environment) => format!("environment:{environment}"),
        None => "ref:refs/heads/main".into(),
    };
    if definition["permissions"]["id-token"] == "write" {
        let aws = &job.runner.aws;
        let token = aws.github_job(&format!("repo:{owner}/shop:{trigger}"));
        let url = format!("{}/github/token?api-version=2.0", aws.url());
        job.set("ACTIONS_ID_TOKEN_REQUEST_URL", url);
        job.set("ACTIONS_ID_TOKEN_REQUEST_TOKEN", token);
    }
    let temp = job.run("mktemp -d").succeeds().stdout.trim().to_owned();
    for name in ["GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT"] {
        job.set(name, format!("{temp}/{name}"));
    }
    job.set("RUNNER_TEMP", temp);
    job.set("RUNNER_OS", "Linux");
    job.set("RUNNER_ARCH", if cfg!(target_arch = "aarch64") { "ARM64" } else { "X64" });
    job.set("GITHUB_ACTION_PATH", repository().join("packaging/action"));
    run_steps(job, &definition["steps"], &mut json!({}))
}

/// `context` holds what expressions can name: `inputs` and `steps`.
fn run_steps(job: &mut Job<'_>, steps: &Value, context: &mut Value) -> Output {
    let mut last = None;
    for step in steps.as_array().expect("steps") {
        assert!(step["if"].is_null(), "conditions are not known here");
        let (output, outputs) = match step["uses"].as_str() {
            Some(action) => run_action(job, action, &step["with"], context),
            None => run_script(job, step, context),
        };
        if output.code != Some(0) {
            return output;
        }
        context["steps"][step["id"].as_str().unwrap_or_default()] = json!({"outputs": outputs});
        last = Some(output);
    }
    last.expect("a step")
}

fn run_action(job: &mut Job<'_>, name: &str, with: &Value, outer: &Value) -> (Output, Value) {
    assert_eq!(name, ACTION);
    let file = fs::read_to_string(repository().join("packaging/action/action.yml"));
    let action = job.yaml(&file.expect("the action"));
    let mut context = json!({});
    for (name, input) in entries(&action["inputs"]) {
        context["inputs"][name] = input["default"].clone();
    }
    for (name, value) in entries(with) {
        assert!(action["inputs"].get(&name).is_some(), "the action has no input {name}");
        context["inputs"][name] = expand(text(&value), outer).into();
    }
    let output = run_steps(job, &action["runs"]["steps"], &mut context);
    let outputs = entries(&action["outputs"]).into_iter();
    let outputs = outputs.map(|(name, output)| (name, expand(text(&output["value"]), &context)));
    (output, outputs.collect())
}

fn run_script(job: &mut Job<'_>, step: &Value, context: &Value) -> (Output, Value) {
    let mut shell = job.shell(&expand(text(&step["run"]), context));
    for (name, value) in entries(&step["env"]) {
        shell = shell.env(&name, expand(text(&value), context));
    }
    let output = shell.run();

    let [variables, folders, outputs] =
        ["GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT"].map(|name| {
            let written = fs::read_to_string(&job.env[name]).unwrap_or_default();
            fs::write(&job.env[name], "").expect("an empty file");
            written
        });
    for (name, value) in variables.lines().filter_map(|line| line.split_once('=')) {
        job.set(name, value);
    }
    for folder in folders.lines() {
        job.set("PATH", format!("{folder}:{}", job.env["PATH"].display()));
    }
    (output, outputs.lines().filter_map(|line| line.split_once('=')).collect())
}

fn expand(template: &str, context: &Value) -> String {
    let Some((before, rest)) = template.split_once("${{") else { return template.into() };
    let (expression, after) = rest.split_once("}}").expect("the expression's end");
    [before, &evaluate(expression.trim(), context), &expand(after, context)].concat()
}

/// As on GitHub, whatever is not set is an empty string.
fn evaluate(expression: &str, context: &Value) -> String {
    if expression == OWN_REPOSITORY {
        return "https://github.com/OWNER/eks-token".into();
    }
    assert!(!expression.contains(' '), "an unknown expression: {expression}");
    let value = expression.split('.').fold(context, |value, name| &value[name]);
    value.as_str().unwrap_or_default().into()
}

fn entries(value: &Value) -> Map<String, Value> {
    value.as_object().cloned().unwrap_or_default()
}
