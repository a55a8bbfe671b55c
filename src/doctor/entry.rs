//! The `entry` step: whether client-go would run the plugin, and understand its answer.

use std::path::PathBuf;

use super::{Finding, Report, Step, kuberc};
use crate::cli::{Get, Output};
use crate::exec::{V1, V1BETA1};
use crate::kubeconfig::invocation::{Invocation, unwrapped};
use crate::kubeconfig::program::{Program, find_on_path};
use crate::kubeconfig::{Exec, Selection};
use crate::system::Env;

/// Gives what the entry asks for, if the later steps can follow it.
pub fn check(selection: &Selection<'_>, env: &Env, report: &mut Report) -> Option<Invocation> {
    let Selection { context, cluster, user } = selection;
    let mut add = |finding| report.add(Step::Entry, finding);
    let place = format!("the user {} ({})", user.name, user.origin);
    let Some(exec) = &user.exec else {
        add(Finding::fault(format!("{place} runs no credential plugin"))
            .fix("For an EKS cluster, write its entries with: eks-token kubeconfig add --cluster-name NAME"));
        return None;
    };
    if let Some(field) = user.other_credentials {
        add(Finding::fault(format!(
            "{place} also has `{field}`, so clients do not run its plugin"
        ))
        .fix(format!("Remove `{field}`.")));
    }
    if cluster.server.as_ref().is_some_and(|server| server.starts_with("http://")) {
        add(Finding::fault("the server's address is plain http, for which clients run no plugin")
            .fix("Make it https."));
    }
    let found = locate(exec, env);
    let findings = [
        found.is_none().then(|| missing(exec)),
        kuberc::check(exec, found.as_deref(), env),
        api_version(exec),
        interactive_mode(exec),
    ];
    findings.into_iter().flatten().for_each(&mut add);

    if !Invocation::is_direct(exec) {
        let wrapped = unwrapped(exec, Program::EksToken.name())
            .map(|line| format!("\nTo speed it up, make it run: {line}"));
        add(Finding::skipped(format!("{place} runs {}, and doctor runs no command from a kubeconfig", exec.command))
            .fix(format!("Run `eks-token doctor --cluster-name NAME` under that program, or with the identity's options.{}", wrapped.unwrap_or_default())));
        return None;
    }
    let invocation = Invocation::of(selection, env).map_err(|error| add(error.into())).ok()?;
    output(&invocation.get).into_iter().for_each(&mut add);
    let is_peer = Program::peer_named_by(&exec.command).is_some();
    let note = if is_peer { ", for which eks-token's own logic stands in here" } else { "" };
    add(Finding::ok(format!(
        "the context {} ({}) runs {}{note}",
        context.name, context.origin, exec.command
    )));
    Some(invocation)
}

fn locate(exec: &Exec, env: &Env) -> Option<PathBuf> {
    match exec.program.is_absolute() {
        true => which::which(&exec.program).ok(),
        false => find_on_path(&exec.command, env),
    }
}

fn missing(exec: &Exec) -> Finding {
    let fix =
        "Install it, or write eks-token's full path with: eks-token kubeconfig convert --absolute";
    let problem = match exec.command.as_str() {
        "" => "the entry has no `command`".to_owned(),
        command if command.starts_with(['~', '$']) => {
            format!("clients do not expand the command {command}")
        }
        command if !exec.program.is_absolute() => format!("the command {command} is not on PATH"),
        _ => format!("there is no executable file at {}", exec.program.display()),
    };
    Finding::fault(problem).fix(fix)
}

fn api_version(exec: &Exec) -> Option<Finding> {
    let problem = match exec.api_version.as_deref() {
        Some(V1 | V1BETA1) => return None,
        Some(other) => format!("its apiVersion is {other}, which current clients refuse"),
        None => "it has no apiVersion".into(),
    };
    Some(Finding::fault(problem).fix(format!("Set `apiVersion: {V1BETA1}` in the exec entry.")))
}

fn interactive_mode(exec: &Exec) -> Option<Finding> {
    let finding = match exec.interactive_mode.as_deref() {
        Some("Never" | "IfAvailable") => return None,
        None if exec.api_version.as_deref() != Some(V1) => return None,
        None => Finding::fault("it has no interactiveMode, which apiVersion v1 requires"),
        Some("Always") => Finding::warning(
            "its interactiveMode is Always, so clients fail without a terminal on stdin",
        ),
        Some(other) => {
            Finding::fault(format!("its interactiveMode is {other}, which clients do not know"))
        }
    };
    Some(finding.fix("Set `interactiveMode: IfAvailable` in the exec entry."))
}

fn output(get: &Get) -> Option<Finding> {
    (get.output != Output::Json || get.query.is_some()).then(|| {
        Finding::fault("its arguments ask for another output than the ExecCredential, which is all that clients read")
            .fix("Remove --output, --query and --token-only from them.")
    })
}
