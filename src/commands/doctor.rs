//! `doctor`: chooses what to examine, and prints the report.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::json;

use crate::auth::arguments;
use crate::auth::identity::non_blank;
use crate::auth::sources::Interaction;
use crate::cli::{DoctorArgs, Format};
use crate::clusters::in_parallel;
use crate::doctor::report::{self, Check, Finding, Report, Style};
use crate::doctor::{self, CheckedCluster, CheckedContext, stale_lock};
use crate::error::{Error, Kind, Result};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::subject::{CommandName, IdentityRequest, IdentitySelector, Subject};
use crate::system::{System, shell};

/// How many contexts `--all` checks in parallel. A check mostly waits on the network, but a higher
/// number would risk AWS's rate limits.
const CONTEXTS_AT_ONCE: usize = 16;

/// Runs the checks and prints the report. The report already explains a failed check, so that
/// results in a failing exit code and not in an `Err`, which would print a second message.
pub fn run(args: DoctorArgs, system: &System) -> Result<ExitCode> {
    let DoctorArgs { cluster_name, all, output, subject } = args;
    let args = IdentitySelector::from(subject);
    let cluster = non_blank(cluster_name).map(arguments::cluster_name).transpose()?;
    if all && (args.names_an_identity() || args.identity.role.mfa_code.is_some()) {
        return Err(Error::usage("identity options and --mfa-code cannot be used with --all")
            .remedy("Each context's entry supplies its own identity."));
    }
    let request = IdentityRequest { command: CommandName::Doctor, args: &args, system };
    let doctor_run = DoctorRun { request, args: &args, system, all, output };
    let mut report = Report::default();
    if cluster.is_some() || args.names_an_identity() {
        args.check_no_context()?;
        report.add(Check::Entry, Finding::skipped("The options take the place of a kubeconfig."));
        doctor_run.examine_identity(&request.subject_of_the_options()?, cluster, &mut report);
        return doctor_run.print(report);
    }

    let paths = Paths::find(args.kubeconfig.as_deref(), &system.env);
    match paths.and_then(|paths| Kubeconfig::load(&paths)) {
        Ok(config) if all => return doctor_run.examine_all(&config),
        Ok(config) => report = doctor_run.examine_one(&config)?,
        Err(error) if all && output == Format::Json => return Err(error),
        Err(error) => report.add(Check::Entry, error.into()),
    }
    doctor_run.print(report)
}

struct DoctorRun<'a> {
    request: IdentityRequest<'a>,
    args: &'a IdentitySelector,
    system: &'a System,
    all: bool,
    output: Format,
}

impl DoctorRun<'_> {
    /// Checks the named or current context. If that yields no identity, checks the fallback
    /// identity that the other commands would use.
    fn examine_one(&self, config: &Kubeconfig) -> Result<Report> {
        let context = self.context(config, self.args.context.as_deref());
        let stale_lock = stale_lock::find(config, self.system);
        let subject = match self.request.subject_in(config) {
            Ok(subject) if !subject.chosen_by.is_a_context() => subject,
            Err(error) if error.kind() == Kind::Usage => return Err(error),
            // If the context could not be resolved, the `entry` step explains why better than this
            // error does.
            _ if self.args.names_a_context()
                || context
                    .as_ref()
                    .is_ok_and(|it| it.selection.read(&self.system.env).is_for_eks()) =>
            {
                return self.examine_context(&context, stale_lock);
            }
            outcome => return self.examine_context(&outcome.and(context), stale_lock),
        };
        let mut report = Report::default();
        stale_lock.into_iter().for_each(|finding| report.add(Check::Entry, finding));
        if doctor::check_other_entry(config, &context, &subject, &mut report) {
            self.examine_identity(&subject, None, &mut report);
        }
        Ok(report)
    }

    fn examine_identity(&self, subject: &Subject, cluster: Option<String>, report: &mut Report) {
        let target = CheckedCluster {
            cluster,
            context: None,
            tunnel: None,
            client_env: self.system.env.clone(),
        };
        match &subject.portal {
            Some(portal) if target.cluster.is_some() => {
                report.add(Check::Identity, subject.missing_role_error(portal).into())
            }
            Some(portal) => doctor::examine_sign_in(&subject.caller, portal, report),
            None => doctor::examine(&subject.caller, &target, report),
        }
    }

    fn examine_context(
        &self,
        context: &Result<CheckedContext<'_>>,
        stale_lock: Option<Finding>,
    ) -> Result<Report> {
        let mut report = Report::default();
        stale_lock.into_iter().for_each(|finding| report.add(Check::Entry, finding));
        let context = match context {
            Ok(context) => context,
            Err(error) => {
                report.add(Check::Entry, error.clone().into());
                return Ok(report);
            }
        };
        let Some(invocation) = doctor::check_entry(context, &self.system.env, &mut report) else {
            return Ok(report);
        };
        let (cluster, tunnel) = (Some(invocation.get.cluster.clone()), invocation.tunnel.clone());
        let caller = self.request.caller_of_entry(&context.selection.context.name, invocation)?;
        let target = CheckedCluster {
            cluster,
            context: Some(context),
            tunnel,
            client_env: self.system.env.clone(),
        };
        // Do not prompt if the entry forbids it, or with `--all`, where parallel checks cannot
        // share one terminal.
        match self.all || target.forbids_prompts() {
            true => doctor::examine(
                &caller.with_interaction(Interaction::unattended()),
                &target,
                &mut report,
            ),
            false => doctor::examine(&caller, &target, &mut report),
        }
        Ok(report)
    }

    fn context<'c>(
        &'c self,
        config: &'c Kubeconfig,
        name: Option<&str>,
    ) -> Result<CheckedContext<'c>> {
        let file = self.args.kubeconfig.as_deref();
        let selection = config.select(name)?;
        Ok(CheckedContext {
            selection,
            alternatives: if self.all { Vec::new() } else { config.alternatives_to(selection) },
            file,
            is_explicit: name.is_some(),
            is_named: self.args.context.is_some(),
        })
    }

    fn examine_all(&self, config: &Kubeconfig) -> Result<ExitCode> {
        let for_eks =
            config.visible_contexts().filter(|it| config.read(it, &self.system.env).is_for_eks());
        let contexts: Vec<_> =
            for_eks.map(|entry| (entry, self.context(config, Some(&entry.name)))).collect();
        let stale_lock = stale_lock::find(config, self.system);
        let reports = in_parallel(&contexts, CONTEXTS_AT_ONCE, |(entry, context)| {
            let report = self.examine_context(context, stale_lock.clone())?;
            Ok((entry.name.as_str(), self.with_own_path(report)))
        });
        let reports = reports.into_iter().collect::<Result<Vec<_>>>()?;

        let text = match self.output {
            Format::Json => {
                let entry = |(name, report): &(_, Report)| json!({"context": name, "checks": report.checks_as_json()});
                format!(
                    "{:#}\n",
                    json!({"contexts": reports.iter().map(entry).collect::<Vec<_>>()})
                )
            }
            Format::Text => report::overview(&reports, self.system.log.is_verbose(), &self.style()),
        };
        finish(&text, !reports.is_empty() && reports.iter().all(|(_, report)| report.passes()))
    }

    fn print(&self, report: Report) -> Result<ExitCode> {
        let report = self.with_own_path(report);
        let text = match self.output {
            Format::Json => format!("{:#}\n", json!({"checks": report.checks_as_json()})),
            Format::Text if self.system.log.is_verbose() => report::full(&report, &self.style()),
            Format::Text => report::short(&report, &self.style()),
        };
        finish(&text, report.passes())
    }

    /// Puts this program's full path into the report's commands if it is not on PATH, so that they
    /// work when pasted.
    fn with_own_path(&self, mut report: Report) -> Report {
        if let Ok(OwnCommand { full_path, is_on_path: false }) = OwnCommand::find(&self.system.env)
        {
            // PowerShell treats a quoted path as a string unless the call operator `&` precedes it.
            let call = if cfg!(windows) { "& " } else { "" };
            report.set_program_path(&format!("{call}{}", shell::quote(&full_path)));
        }
        report
    }

    fn style(&self) -> Style {
        let is_capable_terminal =
            io::stdout().is_terminal() && self.system.env.get("TERM") != Some("dumb");
        Style {
            has_symbols: is_capable_terminal && supports_unicode::supports_unicode(),
            home: self.system.env.home_from_env(),
        }
    }
}

fn finish(text: &str, passes: bool) -> Result<ExitCode> {
    // anstream strips the colour codes unless stdout is a terminal that can show them.
    super::write_out(anstream::stdout(), text)?;
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
