//! Runs `setup` for one access portal: signs in, queries AWS, and then writes the contexts, the
//! profiles and the saved choices.

use std::collections::{HashMap, HashSet};

use super::choices::Choices;
use super::entries::ContextWriter;
use super::filter::{self, Filter};
use super::lost::{self, GoneFromAws};
use super::portal::{Account, Role};
use super::profiles::{self, NewProfile};
use super::request::SetupRequest;
use super::search::{self, RoleClusters};
use super::user::{self, SetupUser};
use super::{choose_portal, names, summary};
use crate::auth::aws::settings::Service;
use crate::auth::identity::{self, is_same_portal};
use crate::auth::sources::sso::SignInMethod;
use crate::clusters::absence;
use crate::clusters::current::CurrentContext;
use crate::clusters::phrases::count;
use crate::clusters::report::Report;
use crate::error::{Error, Result};
use crate::kubeconfig::{Effect, Kubeconfig};

/// The settings that apply to every portal in one `setup` command, and that are not saved for the
/// next run.
pub struct SetupRun<'a> {
    /// The choices that were typed on the command line.
    pub typed: &'a Choices,
    pub method: SignInMethod,
    pub prune: bool,
    pub has_several_portals: bool,
}

/// Everything that the run learned from the access portal and from EKS.
struct Survey {
    accounts: Vec<Account>,
    roles: Vec<Role>,
    clusters: RoleClusters,
    lost: GoneFromAws,
}

impl SetupRun<'_> {
    pub fn run(&self, request: &mut SetupRequest, report: &mut Report) -> Result<()> {
        let survey = self.survey(request, report)?;
        let settings =
            identity::network_settings(request.caller.options(), &request.caller.system().env)?;
        let to_keep = match absence::may_be_an_emulator(&settings, Service::Sso) {
            true => Some(
                "An endpoint override is set, so that answer may not be AWS's, and --prune removes nothing.",
            ),
            false => {
                (!self.prune).then_some("To remove what is gone, run: eks-token setup --prune")
            }
        };
        if survey.clusters.is_empty() && !report.has_failed() && !survey.accounts.is_empty() {
            report.say("Found no cluster to add.");
        }
        if survey.clusters.is_empty() && survey.lost.is_empty() {
            report.say_all(&survey.clusters.skipped);
        } else {
            self.write_contexts(request, &survey, to_keep, report)?;
        }
        write_profiles(request, &survey, to_keep, report)
            .unwrap_or_else(|error| report.fail(error));
        if !survey.roles.is_empty()
            && !report.is_dry_run()
            && let Err(error) = request.save(!report.has_failed())
        {
            report.warn(format!("setup cannot remember your choices: {}", error.message()));
        }
        Ok(())
    }

    /// Signs in and makes all the calls to AWS. The connections are closed when this returns,
    /// before any file is written.
    fn survey(&self, request: &mut SetupRequest, report: &mut Report) -> Result<Survey> {
        let portal = choose_portal::connect(&request.caller, &request.portal, self.method)?;
        request.portal.sign_in_file = request.portal.sign_in_file.read_again();
        let accounts =
            portal.accounts().map_err(|error| error.context("cannot list your accounts"))?;
        if accounts.is_empty() {
            report.say(
                "The access portal shows you no account. Ask an administrator to assign you one.",
            );
        }
        let filter =
            Filter { values: &request.choices.account, is_typed: !self.typed.account.is_empty() };
        let chosen = filter.accounts(&accounts, report)?;
        let (mut offered, mut listed) = (Vec::new(), HashMap::new());
        for (account, roles) in chosen.iter().zip(portal.roles(&chosen)) {
            match roles {
                Ok(roles) => {
                    listed.insert(
                        account.id.clone(),
                        roles.iter().map(|it| it.name.clone()).collect(),
                    );
                    offered.extend(roles);
                }
                Err(error) => {
                    report.fail_for("cannot list your roles in", account.to_string(), error)
                }
            }
        }
        if request.choices.role_name.is_empty() {
            request.choices.role_name = filter::ask_for_roles(&offered)?;
            request.remembered.role_name.clone_from(&request.choices.role_name);
        }
        let filter = Filter {
            values: &request.choices.role_name,
            is_typed: !self.typed.role_name.is_empty(),
        };
        let roles: Vec<_> = filter.roles(&offered, report)?.into_iter().cloned().collect();
        let searched = search::as_each(&portal, &roles, &request.regions, report);

        let (users, others) = users_of(request, &Kubeconfig::load(&request.paths)?);
        if !others.is_empty() {
            report.warn(format!(
                "left {} with another sign-in to this portal. To replace them, first run: eks-token setup --remove",
                count(others.len(), "context")
            ));
        }
        let written = profiles::written(&request.caller.system().env);
        let of_session =
            written.iter().filter(|it| it.get("sso_session") == request.portal.sign_in_name());
        let known = users.iter().map(|it| it.role.clone()).chain(of_session.map(profiles::role_of));
        let lost_roles = lost::roles(&portal, known.collect(), &accounts, &listed);
        let lost = GoneFromAws::with_clusters(lost_roles, &users, &searched);
        Ok(Survey { accounts, roles, clusters: RoleClusters::sort(searched, report), lost })
    }

    fn write_contexts(
        &self,
        request: &SetupRequest,
        survey: &Survey,
        to_keep: Option<&str>,
        report: &mut Report,
    ) -> Result<()> {
        let SetupRequest { choices, paths, caller, .. } = request;
        let (writer, found) = (ContextWriter::new(request), survey.clusters.pairs());
        let current = CurrentContext {
            wanted: choices.current_context.as_deref(),
            is_one_of_several: self.has_several_portals,
            needs_path: choices.kubeconfig.is_some(),
        };
        current.apply(paths, caller.system(), report, |draft, report| {
            // Prune first, because that may free a name for a new context.
            let pruned = match survey.lost.is_empty() {
                true => Vec::new(),
                false => survey.lost.prune(&users_of(request, draft.config).0, to_keep, draft),
            };
            let written = writer.write_all(&found, &survey.accounts, draft, report);
            summary::tell(&written, draft, report);
            report.say_all(pruned.iter().chain(&survey.clusters.skipped));
            written.into_iter().filter(|it| it.effect == Effect::New).map(|it| it.context).collect()
        })
    }
}

/// Returns the kubeconfig users that `setup` wrote for this portal, in two lists: those with this
/// run's sign-in, and those with another sign-in. Another sign-in may belong to another person, so
/// the roles that this one lacks say nothing about it.
fn users_of(request: &SetupRequest, config: &Kubeconfig) -> (Vec<SetupUser>, Vec<SetupUser>) {
    let (users, _) = user::all(config, &request.caller.system().env);
    let of_portal =
        users.into_iter().filter(|it| is_same_portal(&it.start_url, &request.portal.start_url));
    of_portal.partition(|user| user.sign_in_file == request.portal.sign_in_file.path)
}

fn write_profiles(
    request: &SetupRequest,
    survey: &Survey,
    to_keep: Option<&str>,
    report: &mut Report,
) -> Result<()> {
    let SetupRequest { choices, portal, caller, .. } = request;
    let words = names::account_words(&survey.accounts);
    let pairs = survey.clusters.pairs().into_iter().rev();
    let regions: HashMap<_, _> =
        pairs.map(|(role, cluster)| (&role.account.id, &cluster.region)).collect();
    let profile = |role: &Role| {
        // A non-ASCII account name is replaced by the account ID. On Windows the AWS CLI reads the
        // config file in the local code page, and may fail on other characters.
        let word = Some(&words[role.account.id.as_str()]).filter(|word| word.is_ascii());
        NewProfile {
            name: format!("{}/{}", word.unwrap_or(&role.account.id), role.name),
            role: role.id(),
            region: regions.get(&role.account.id).copied().unwrap_or(&portal.region).clone(),
        }
    };
    let roles = survey.roles.iter().filter(|_| choices.write_profiles == Some(true));
    let wanted: Vec<_> = roles.map(profile).collect();
    let gone = if to_keep.is_none() { &survey.lost.roles } else { &HashSet::new() };
    if wanted.is_empty() && gone.is_empty() {
        return Ok(());
    }
    profiles::update(portal, &wanted, gone, caller.system(), report).map_err(|error: Error| {
        match error.advice() {
            Some(_) => error,
            None => error.remedy("To go without profiles, pass --write-profiles=false."),
        }
    })
}
