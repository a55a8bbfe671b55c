//! `kubeconfig sync`: makes entries follow their clusters.

mod ask;
mod target;

use ask::Answer;
use target::Target;

use super::phrases::{all_of, count_are};
use super::report::Report;
use crate::aws::eks::Cluster;
use crate::cli::SyncArgs;
use crate::error::{Error, Result};
use crate::kubeconfig::{Context, Draft, Editor, Kubeconfig, Paths};
use crate::system::System;

pub fn run(args: &SyncArgs, system: &System) -> Result<()> {
    let paths = Paths::to_edit(args.edit.kubeconfig.as_deref(), &system.env)?;
    let before = Kubeconfig::load(&paths)?;
    before.require_a_file()?;
    let chosen = match args.context.as_deref() {
        Some(name) => vec![before.select(Some(name))?],
        None => before.selections().collect(),
    };
    let (targets, unrelated) = Target::all(chosen, &system.env);
    if let (Some(name), []) = (&args.context, &targets[..]) {
        return Err(Error::other(format!("the context {name} is not for EKS"))
            .remedy("Name another, or leave out --context to sync all that are."));
    }
    let answers = ask::ask_about(&targets, system);

    let mut report = Report::new("sync every context", args.edit.dry_run);
    Editor::edit(&paths, None, args.edit.dry_run, system, |editor| {
        let draft = Draft::new(&editor.config, paths.first());
        let (gone, up_to_date) = Default::default();
        let mut sync =
            Sync { args, config: &editor.config, draft, report: &mut report, gone, up_to_date };
        targets.iter().zip(answers).for_each(|(target, answer)| sync.follow(target, answer));
        sync.finish(editor, unrelated)
    })?;
    report.finish(&system.log)
}

struct Sync<'a> {
    args: &'a SyncArgs,
    /// As it is now, which may differ from what EKS was asked about.
    config: &'a Kubeconfig,
    draft: Draft<'a>,
    report: &'a mut Report,
    gone: Vec<&'a Context>,
    up_to_date: usize,
}

impl Sync<'_> {
    fn follow(&mut self, target: &Target<'_>, answer: Answer) {
        let entry = self.config.cluster(&target.entry.name);
        if entry.is_none_or(|entry| entry.server != target.entry.server) {
            let why = "its cluster entry was changed while EKS was being asked";
            return self.leave(target, why, Some("Run this command again."));
        }
        match answer {
            Answer::Exists(cluster) => self.correct(target, &cluster),
            Answer::Gone if self.args.prune => self.remove(target),
            Answer::Gone => self.report.say(format!(
                "Kept {}, though the cluster no longer exists. To remove it, pass --prune.",
                target.names()
            )),
            Answer::Unknown { why, advice } => self.leave(target, &why, advice.as_deref()),
            Answer::Failed(error) => target.contexts.iter().for_each(|it| {
                self.report.fail_for("cannot sync", it.context.name.clone(), error.clone())
            }),
        }
    }

    fn correct(&mut self, target: &Target<'_>, cluster: &Cluster) {
        if let Some(why) = cluster.why_unusable() {
            return self.leave(target, &why, None);
        }
        let address = super::lookup::address_of(cluster);
        if address.is_behind_gateway(target.entry) {
            return self.leave(target, "it reaches the cluster through another server", None);
        }
        // Another account may have a cluster of the same name.
        if target.account.is_none() && !address.is_host_of(target.entry) {
            let why = format!(
                "{} has another address, and the entry does not name it by its ARN",
                cluster.arn
            );
            return self.leave(
                target,
                &why,
                Some(&format!("If it is the same cluster, run: {}", target.add_command())),
            );
        }
        let corrections = address.corrections_for(target.entry);
        match &corrections.parts()[..] {
            [] => self.up_to_date += target.contexts.len(),
            parts => {
                self.draft.set_address(&target.entry.name, &corrections);
                self.report.say(format!("Updated the {} of {}.", all_of(parts), target.names()));
            }
        }
    }

    fn remove(&mut self, target: &Target<'_>) {
        let present = target.contexts.iter().filter_map(|it| self.config.context(&it.context.name));
        for context in present.filter(|it| it.cluster.as_ref() == Some(&target.entry.name)) {
            self.report
                .say(format!("Removed {}, because its cluster no longer exists.", context.name));
            if self.config.current_context() == Some(&context.name) {
                self.report.say("  It was the current context. Choose another with: kubectl config use-context NAME");
            }
            self.gone.push(context);
        }
    }

    fn leave(&mut self, target: &Target<'_>, why: &str, advice: Option<&str>) {
        if self.args.context.is_some() {
            let error = Error::other(format!("cannot sync {}: {why}", target.names()));
            return self.report.fail(advice.into_iter().fold(error, Error::remedy));
        }
        self.report.say(format!("Left {} unchanged: {why}.", target.names()));
        advice.iter().for_each(|advice| self.report.say(format!("  {advice}")));
    }

    fn finish(mut self, editor: &Editor, unrelated: usize) -> Result<()> {
        if self.up_to_date > 0 {
            self.report.say(format!("{} up to date.", count_are(self.up_to_date, "context", "")));
        }
        if unrelated > 0 {
            self.report
                .say(format!("Left {} not for EKS.", count_are(unrelated, "context", " that")));
        }
        if self.config.selections().next().is_none() {
            self.report.say("There is no context to sync.");
        }
        self.draft.remove_contexts(&self.gone);
        self.draft
            .save(editor)?
            .into_iter()
            .for_each(|(file, saved)| self.report.saved(file, saved));
        Ok(())
    }
}
