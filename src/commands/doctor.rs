//! `doctor`: chooses what to examine, and prints the report.

use serde_json::json;

use super::subject;
use crate::cli::{self, DoctorArgs, Format, SubjectArgs, given};
use crate::doctor::{self, Finding, Report, Step, Target};
use crate::error::{Error, Result};
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::System;

pub fn run(args: DoctorArgs, system: System) -> Result<()> {
    let DoctorArgs { cluster_name, output, subject } = args;
    let cluster = given(cluster_name).map(cli::cluster_name).transpose()?;
    let names_a_context = subject::names_a_context(&subject);
    if names_a_context {
        subject::check_no_identity(&subject)?;
    }

    let mut report = Report::default();
    if cluster.is_some() || subject::names_an_identity(&subject) {
        report.add(Step::Entry, Finding::skipped("options stand in for a context"));
        doctor::examine(
            subject::from_options(&subject, &system)?,
            &Target::named(cluster),
            &mut report,
        );
    } else {
        match Paths::find(subject.kubeconfig.as_deref(), &system.env)
            .and_then(|paths| Kubeconfig::load(&paths))
        {
            // A pod has no kubeconfig, and still has an identity to look at.
            Ok(config) if !names_a_context && config.require_a_file().is_err() => {
                let finding = Finding::warning(
                    "there is no kubeconfig, so only this shell's identity is checked",
                );
                report.add(Step::Entry, finding.fix("Pass --cluster-name NAME, or make one with: eks-token kubeconfig add --cluster-name NAME"));
                doctor::examine(
                    subject::from_options(&subject, &system)?,
                    &Target::named(None),
                    &mut report,
                );
            }
            Ok(config) => examine_context(&config, subject, system, &mut report)?,
            Err(error) => report.add(Step::Entry, error.into()),
        }
    }

    print(&report, output)?;
    match report.faults() {
        0 => Ok(()),
        1 => Err(Error::other("doctor found a fault")),
        count => Err(Error::other(format!("doctor found {count} faults"))),
    }
}

fn examine_context(
    config: &Kubeconfig,
    args: SubjectArgs,
    system: System,
    report: &mut Report,
) -> Result<()> {
    match config.select(args.context.as_deref()) {
        Ok(selection) => {
            if let Some(invocation) = doctor::check_entry(&selection, &system.env, report) {
                let target = Target::of_context(&selection, &invocation, &system.env);
                let trust = subject::Trust::Limited { explicit_command: "whoami" };
                let caller = subject::from_entry(
                    &args,
                    &selection.context.name,
                    invocation,
                    &system,
                    trust,
                )?;
                doctor::examine(caller, &target, report);
            }
        }
        Err(error) => report.add(Step::Entry, error.into()),
    }
    Ok(())
}

fn print(report: &Report, format: Format) -> Result<()> {
    match format {
        Format::Json => super::print(&format!("{:#}\n", json!({"checks": report.checks()}))),
        // The stream drops the colours unless a terminal will show them.
        Format::Text => super::write_out(anstream::stdout(), &report.to_coloured_text()),
    }
}
