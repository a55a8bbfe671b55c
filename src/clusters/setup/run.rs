//! Runs `setup`: asks AWS about each source, and then writes the contexts, the profiles and the
//! saved sources. Each file is edited once, however many sources there are.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::choices::Choices;
use super::claims::Claims;
use super::contexts::Convergence;
use super::migration::sign_ins::ReleasedSignIns;
use super::profiles::{self, ProfileUses};
use super::request::SetupRequest;
use super::source::{self, Source};
use super::summary::Difference;
use super::survey::Survey;
use super::{existing, saved, user};
use crate::auth::aws::settings::Service;
use crate::auth::identity;
use crate::auth::sources::sso::SignInMethod;
use crate::clusters::absence;
use crate::clusters::current::{Candidates, CurrentContext};
use crate::clusters::report::Report;
use crate::error::Result;
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Draft, Kubeconfig};
use crate::system::System;

const NOT_PRUNING: &str = "To remove what is gone, run: eks-token setup --prune";
const OVERRIDDEN: &str =
    "An endpoint override is set, so that answer may not be AWS's, and --prune removes nothing.";

pub struct SetupRun<'a> {
    /// The choices that were typed on the command line.
    pub typed: &'a Choices,
    /// The values of `--from`.
    pub files: &'a [String],
    pub method: SignInMethod,
    pub prune: bool,
    pub system: &'a System,
}

impl SetupRun<'_> {
    pub fn run(&self, report: &mut Report) -> Result<()> {
        let mut sources = saved::load(&self.system.env)?;
        let requests = SetupRequest::all(self.typed, self.files, &sources, self.system)?;
        let has_several = requests.len() > 1;
        let mut surveys = Vec::new();
        // A failure for one source must not stop the others.
        for request in requests {
            if let Some(request) = request.as_ref().ok().filter(|_| has_several) {
                self.system.log.tell(format_args!("Setting up {}.", request.source.id()));
            }
            match request.and_then(|request| Survey::take(request, self.method, report)) {
                Ok(survey) => surveys.push(survey),
                Err(error) => report.fail(error),
            }
        }
        surveys.iter().for_each(|it| source::insert(&mut sources, it.request.source.clone()));
        surveys.iter_mut().try_for_each(|survey| confirm_what_is_gone(survey, &sources))?;
        if !report.has_failed()
            && surveys.iter().all(|it| it.pairs.is_empty())
            && surveys.iter().any(|it| !it.accounts.is_empty())
        {
            report.say("Found no cluster to add.");
        }

        let mut uses = ProfileUses::default();
        for group in
            grouped(&surveys, |it| it.request.paths.iter().map(Path::to_owned).collect::<Vec<_>>())
        {
            self.write_contexts(&self.claims(&sources, &group)?, &group, &mut uses, report)?;
        }
        for group in
            grouped(&surveys, |it| identity::config_file(&it.request.caller.system().env).ok())
        {
            let claims = self.claims(&sources, &group)?;
            if let Err(error) =
                profiles::converge(&claims, &uses, group[0].request.caller.system(), report)
            {
                let has_advice = error.advice().is_some();
                report.fail(if has_advice {
                    error
                } else {
                    error.remedy("To go without profiles, pass --write-profiles=false.")
                });
            }
        }
        self.save(&surveys, report);
        Ok(())
    }

    fn claims<'c>(&self, sources: &'c [Source], surveys: &[&'c Survey]) -> Result<Claims<'c>> {
        let mut keep_because = (!self.prune).then_some(NOT_PRUNING);
        for SetupRequest { caller, .. } in surveys.iter().map(|it| &it.request) {
            if absence::may_be_an_emulator(
                &identity::network_settings(caller.options(), &caller.system().env)?,
                Service::Sso,
            ) {
                keep_because = Some(OVERRIDDEN);
            }
        }
        let may_rename = self.prune || self.typed.alias.is_some();
        Ok(Claims { keep_because, may_rename, ..Claims::new(sources, surveys) })
    }

    /// Edits the kubeconfig that the sources of `surveys` share.
    fn write_contexts(
        &self,
        claims: &Claims<'_>,
        surveys: &[&Survey],
        uses: &mut ProfileUses,
        report: &mut Report,
    ) -> Result<()> {
        let SetupRequest { paths, source, .. } = &surveys[0].request;
        let env = &self.system.env;
        let convergence = Convergence {
            claims,
            own: &OwnCommand::find(env)?,
            typed_keys: self.typed_keys(),
            env,
        };
        let uses = RefCell::new(uses);
        let change = |draft: &mut Draft<'_>, report: &mut Report| {
            let difference = convergence.apply(draft, report);
            difference.tell(claims, draft.home(), report);
            let mut skipped: Vec<_> = surveys.iter().flat_map(|it| &it.skipped).collect();
            skipped.dedup();
            report.say_all(skipped);
            uses.borrow_mut().add(draft.config, &difference);
            self.candidates(claims, &difference, draft.current_context().is_none(), report)
        };
        // With nothing to add and no kubeconfig, not even its folder is created.
        if surveys.iter().all(|it| it.pairs.is_empty()) && !paths.iter().any(|path| path.exists()) {
            change(&mut Draft::new(&Kubeconfig::load(paths)?, paths.first()), report);
            return Ok(());
        }
        CurrentContext { needs_path: source.options.kubeconfig.is_some() }.apply(
            paths,
            self.system,
            report,
            change,
        )
    }

    fn typed_keys(&self) -> Vec<&'static str> {
        let Choices { sign_in, ca_bundle, cache_dir, keyring, absolute, .. } = self.typed;
        let given = [
            (user::SIGN_IN, sign_in.is_some()),
            (user::CA_BUNDLE, ca_bundle.is_some()),
            (user::CACHE_DIR, cache_dir.is_some()),
            (user::KEYRING, keyring.is_some()),
            (user::COMMAND, *absolute),
        ];
        given.into_iter().filter(|(_, is_given)| *is_given).map(|(key, _)| key).collect()
    }

    /// Only a source's first run selects a context, unless `--current-context` was typed, and only
    /// one of that source's own.
    fn candidates(
        &self,
        claims: &Claims<'_>,
        difference: &Difference,
        has_no_current: bool,
        report: &mut Report,
    ) -> Candidates {
        let mut candidates = Candidates::default();
        let added: Vec<_> = difference.written.iter().filter(|it| it.is_new).collect();
        let is_first_run =
            |at: &usize| claims.sources[*at].survey.is_some_and(|it| it.request.is_first_run);
        candidates.added = added.iter().map(|it| it.name.clone()).collect();
        candidates.may_select = added.iter().all(|it| it.sources.iter().any(is_first_run));
        let mut missing = None;
        for (at, claimant) in
            claims.sources.iter().enumerate().filter(|(_, it)| it.survey.is_some())
        {
            let may_select = is_first_run(&at) || self.typed.current_context.is_some();
            let Some(name) = claimant.choices.current_context.as_ref().filter(|_| may_select)
            else {
                continue;
            };
            let own = || difference.written.iter().filter(|it| it.sources.contains(&at));
            let found = own()
                .find(|it| it.name == *name)
                .or_else(|| own().find(|it| it.usual_name == *name));
            candidates.wanted = found.map(|it| it.name.clone()).or(candidates.wanted);
            missing = Some(name);
        }
        if let Some(name) = missing.filter(|_| candidates.wanted.is_none() && has_no_current) {
            report.warn(format!("you have no context {name}, so it was not made the current one"));
            candidates.may_select = false;
        }
        candidates
    }

    /// A source that found no role is not saved, so that a mistyped filter is not repeated.
    fn save(&self, surveys: &[Survey], report: &mut Report) {
        let sources: Vec<_> = surveys
            .iter()
            .filter(|it| !it.roles.is_empty())
            .map(|it| it.request.source.clone())
            .collect();
        if !sources.is_empty()
            && !report.is_dry_run()
            && let Err(error) = saved::update(self.system, |saved| {
                sources.into_iter().for_each(|it| source::insert(saved, it))
            })
        {
            report.warn(format!("setup cannot remember your choices: {}", error.message()));
        }
    }
}

/// Lets `survey` ask about the roles and clusters of its source's existing entries.
fn confirm_what_is_gone(survey: &mut Survey, sources: &[Source]) -> Result<()> {
    let SetupRequest { paths, caller, portal, source, .. } = &survey.request;
    let (claims, env) = (Claims::new(sources, &[]), &caller.system().env);
    let is_own = |owners: &[usize]| owners.iter().any(|&at| sources[at].has_id(source.id()));
    let config = Kubeconfig::load(paths)?;
    let mut sign_ins = ReleasedSignIns::new(sources.iter().collect(), vec![portal]);
    let (contexts, _) = existing::read(&Draft::new(&config, paths.first()), &mut sign_ins, env);
    let contexts: Vec<_> = contexts
        .into_values()
        .filter(|it| is_own(&claims.owners(&it.sources, &it.start_url)))
        .collect();
    let of_profiles =
        profiles::written(&claims, env).into_iter().filter(|(_, owners)| is_own(owners));
    let roles = contexts
        .iter()
        .map(|it| it.role.clone())
        .chain(of_profiles.map(|(role, _)| role))
        .collect();
    survey.confirm_what_is_gone(roles, contexts.iter().map(|it| &*it.cluster_arn).collect());
    Ok(())
}

/// Groups the surveys by the file that they edit.
fn grouped<K: Ord>(surveys: &[Survey], file: impl Fn(&Survey) -> K) -> Vec<Vec<&Survey>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    surveys.iter().for_each(|survey| groups.entry(file(survey)).or_default().push(survey));
    groups.into_values().collect()
}
