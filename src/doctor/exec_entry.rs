//! The `entry` step: whether kubectl would run the plugin in a context's exec entry, and understand
//! its output.

use std::path::PathBuf;

use super::{Check, CheckedContext, Finding, Report, manual_command, program};
use crate::auth::arguments::TokenRequest;
use crate::auth::exec_credential::{V1ALPHA1, V1BETA1};
use crate::error::Result;
use crate::kubeconfig::program::{Program, crosses_to_windows};
use crate::kubeconfig::{
    ContextAuth, Exec, Invocation, Kubeconfig, Kuberc, Selection, Unacceptable, User, converted,
};
use crate::subject::Subject;
use crate::system::Env;

const INTERACTIVE_MODE: &str = "interactiveMode: IfAvailable";
const OTHER_CONTEXTS: &str =
    "Name another with --context, or pass --all to check every EKS context.";

/// Checks the context's exec entry and adds the findings to `report`. Returns the entry's token
/// request, or `None` if the later steps have nothing that they can check.
pub fn check(context: &CheckedContext<'_>, env: &Env, report: &mut Report) -> Option<Invocation> {
    let selection @ Selection { cluster, user, .. } = &context.selection;
    let mut add = |finding| report.add(Check::Entry, finding);
    let auth = selection.read(env);
    let Some(exec) = user.exec.as_ref().filter(|_| auth.is_for_eks()) else {
        add(match auth {
            ContextAuth::Broken(error) => error.into(),
            _ => Finding::fault(format!(
                "The context {} is not for EKS, so there is nothing to check.",
                selection.context.name
            ))
            .fix(OTHER_CONTEXTS),
        });
        return None;
    };
    if let Some(field) = user.other_credentials {
        add(Finding::fault(format!(
            "The kubeconfig's user also has `{field}`, so kubectl sends that and never asks for an EKS token."
        ))
        .fix(format!("Remove `{field}` from the user at {}.", user.origin)));
    }
    if cluster.server.as_ref().is_some_and(|server| server.starts_with("http://")) {
        add(Finding::fault(
            "The server's address begins with http://, so kubectl sends it no token.",
        )
        .fix(format!("Change it to https:// in the cluster at {}.", cluster.origin)));
    }
    if cluster.certificate_authority.is_some() && cluster.certificate_authority_data.is_some() {
        add(Finding::fault("kubectl refuses a cluster that has both certificate-authority and certificate-authority-data.")
        .fix(format!("Remove one of the two from the cluster at {}.", cluster.origin)));
    }
    if let Some(name) = &user.impersonates {
        add(Finding::warning(format!("The kubeconfig's user has `as`, so kubectl acts as {name}. doctor checks only your own access."))
        .fix(format!("To act as yourself, remove `as` from the user at {}.", user.origin)));
    }
    let request =
        if let ContextAuth::Direct(invocation) = &auth { Some(&invocation.get) } else { None };
    let found = check_kubectl_runs(context, exec, request, env, &mut add);

    let invocation = match auth {
        ContextAuth::Direct(invocation) => *invocation,
        // The command cannot be run, which is already in the report and may be the only problem.
        ContextAuth::Broken(_) if found.is_none() && !exec.is_direct() => return None,
        ContextAuth::Broken(error) => {
            add(error.into());
            return None;
        }
        ContextAuth::Wrapped | ContextAuth::NotForEks => {
            found.iter().for_each(|_| add(wrapped(exec, env)));
            return None;
        }
    };
    let note = match Program::other_plugin_named_by(&exec.command) {
        Some(_) => " doctor does not run it, but gets a token as it would.",
        None => "",
    };
    let entry = selection.context;
    add(Finding::ok(format!(
        "The context {} ({}) runs {}.{note}",
        entry.name, entry.origin, exec.command
    )));
    Some(invocation)
}

/// Reports each reason why kubectl would not run the plugin. Returns the plugin's path if it was
/// found and can run.
fn check_kubectl_runs(
    context: &CheckedContext<'_>,
    exec: &Exec,
    request: Option<&TokenRequest>,
    env: &Env,
    mut add: impl FnMut(Finding),
) -> Option<PathBuf> {
    let can_convert = can_convert(exec, env);
    for why in exec.why_unacceptable(request) {
        add(unacceptable(why, context, can_convert));
    }
    if exec.interactive_mode.as_deref() == Some("Always") {
        let warning = Finding::warning(
            "The entry's interactiveMode is Always, so kubectl fails in scripts and wherever else it has no terminal.",
        );
        add(with_setting(warning, context, INTERACTIVE_MODE));
    }
    let repair = can_convert.then(|| context.command(&["kubeconfig", "convert", "--absolute"]));
    let found = program::locate(exec, env, repair.as_deref()).map_err(&mut add).ok();
    match Kuberc::load(env).map(|kuberc| kuberc?.check_found(&exec.command, found.as_deref()).err())
    {
        Ok(blocked) => blocked.into_iter().for_each(|error| add(error.into())),
        Err(error) => {
            add(Finding::warning(super::sentence(&error.message())).advised(error.advice()))
        }
    }
    found
}

/// Runs the `entry` step when the current context yields no identity, so that `subject` was chosen
/// as a fallback. Returns whether the later steps should check `subject`.
pub fn check_other(
    config: &Kubeconfig,
    current: &Result<CheckedContext<'_>>,
    subject: &Subject,
    report: &mut Report,
) -> bool {
    let env = &subject.caller.system().env;
    let choice = subject.choice().filter(|_| !subject.has_no_credentials()).unwrap_or_default();
    // A plugin that kubectl cannot run is worth reporting even if the current context is not for
    // EKS.
    if let Ok(context) = current
        && let User { exec: Some(exec), other_credentials: None, .. } = context.selection.user
        && !context.selection.read(env).is_for_eks()
    {
        check_kubectl_runs(context, exec, None, env, |finding| report.add(Check::Entry, finding));
    }
    match current {
        // Without a kubeconfig there may still be an identity to check, as in a pod.
        _ if config.require_a_file().is_err() => {
            let finding = Finding::warning(format!("There is no kubeconfig. {choice}").trim_end())
                .fix("To write one, run `eks-token setup`. To check a cluster without one, pass --cluster-name.");
            report.add(Check::Entry, finding.symptom());
            return true;
        }
        Ok(context)
            if !context.selection.read(env).is_for_eks() && !subject.has_no_credentials() =>
        {
            let name = &context.selection.context.name;
            let message = format!("The current context, {name}, is not for EKS. {choice}");
            report.add(Check::Entry, Finding::warning(message).fix(OTHER_CONTEXTS));
            return true;
        }
        Ok(context) => drop(check(context, env, report)),
        Err(error) => report.add(Check::Entry, error.clone().into()),
    }
    report.mark_later_faults_as_symptoms();
    if !subject.has_no_credentials() {
        report
            .add(Check::Entry, Finding::warning(format!("{choice} kubectl may be someone else.")));
    }
    !subject.has_no_credentials()
}

/// Whether `kubeconfig convert` could rewrite the entry.
fn can_convert(exec: &Exec, env: &Env) -> bool {
    match Program::named_by(&exec.command) {
        Some(Program::EksToken) => true,
        Some(_) => {
            !crosses_to_windows(&exec.command, env)
                && converted(&exec.args, &exec.environment(env)).is_ok()
        }
        None => false,
    }
}

fn unacceptable(why: Unacceptable<'_>, context: &CheckedContext<'_>, can_convert: bool) -> Finding {
    let refused_version = |version| {
        Finding::fault(format!("kubectl does not accept the entry's apiVersion, {version}."))
    };
    let api_version = format!("apiVersion: {V1BETA1}");
    let (fault, setting) = match why {
        Unacceptable::OutdatedApiVersion if can_convert => {
            return refused_version(V1ALPHA1)
                .fix("Upgrade the entry, and have it run eks-token:")
                .paste(context.command(&["kubeconfig", "convert"]));
        }
        Unacceptable::OutdatedApiVersion => (refused_version(V1ALPHA1), &*api_version),
        Unacceptable::ApiVersion(Some(other)) => (refused_version(other), &*api_version),
        Unacceptable::ApiVersion(None) => {
            (Finding::fault("The kubeconfig entry has no apiVersion."), &*api_version)
        }
        Unacceptable::InteractiveMode(Some(other)) => (
            Finding::fault(format!("kubectl does not know the entry's interactiveMode, {other}.")),
            INTERACTIVE_MODE,
        ),
        Unacceptable::InteractiveMode(None) => (
            Finding::fault(
                "The kubeconfig entry has no interactiveMode, which apiVersion v1 requires.",
            ),
            INTERACTIVE_MODE,
        ),
        Unacceptable::NotText { line } => {
            let file = context.selection.user.origin.file.display();
            return Finding::fault(
                "kubectl cannot read the kubeconfig, because the entry has a number or a boolean \
                 where it needs a string.",
            )
            .fix(format!("Put quotes around the value at {file}:{line}."));
        }
        Unacceptable::UnnamedVariable => {
            return Finding::fault(
                "kubectl refuses the entry, because an item of its `env` has no name.",
            )
            .fix(format!("Remove that item from {}.", place(context)));
        }
        Unacceptable::Output => {
            return Finding::fault("The entry's arguments change the output, but kubectl can read only an ExecCredential.")
                .fix(format!("Remove --output, --query and --token-only from {}.", place(context)));
        }
    };
    with_setting(fault, context, setting)
}

fn with_setting(finding: Finding, context: &CheckedContext<'_>, setting: &str) -> Finding {
    finding.fix(format!("Set this in {}:", place(context))).paste(setting)
}

fn place(context: &CheckedContext<'_>) -> String {
    format!("the `exec` section of the user at {}", context.selection.user.origin)
}

/// Returns the finding for an entry that gets its token through a wrapper, such as aws-vault.
fn wrapped(exec: &Exec, env: &Env) -> Finding {
    let finding = Finding::unchecked(format!(
        "The context gets its token through {}. doctor runs no program that a kubeconfig names, so it cannot check further.",
        exec.command
    ));
    match manual_command::command(exec, env) {
        Some(line) => finding.fix("If you trust that program, run doctor through it:").paste(line),
        None => finding
            .fix("Run doctor with --cluster-name, and the profile or role that this program uses."),
    }
}
