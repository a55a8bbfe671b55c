//! Signs in for one source, and asks AWS what that source wants. The result is plain data, and all
//! the calls to AWS are over before any file is written.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::existing::{Access, ONLY_BY_NAME};
use super::filter::{self, Filter};
use super::named::NamedLookup;
use super::opinion::{Opinion, Reason};
use super::portal::{Account, PortalClient, Role, RoleId};
use super::request::SetupRequest;
use super::rules::{self, ClusterRules, RuleSubject};
use super::search::{self, AccountSearch, Searches};
use super::{choose_portal, gone, names};
use crate::auth::aws::arn::Arn;
use crate::auth::sources::sso::SignInMethod;
use crate::clusters::eks::Cluster;
use crate::clusters::prompt::Prompt;
use crate::clusters::regions::Regions;
use crate::clusters::report::Report;
use crate::error::Result;

pub struct Survey {
    pub request: SetupRequest,
    pub accounts: HashMap<String, Account>,
    /// Maps each account's ID to the word that stands for it in names.
    pub account_words: HashMap<String, String>,
    /// The roles that this run uses, sorted by account and name.
    pub roles: Vec<Role>,
    /// Every usable cluster that was found, by its ARN.
    pub clusters: HashMap<String, Cluster>,
    /// Each role and cluster ARN that gets a context, and whether the role has listed the cluster.
    pub pairs: BTreeMap<(RoleId, String), bool>,
    /// One report line for each reason why something was skipped.
    pub skipped: Vec<String>,
    /// The roles that the source's own filters select. This run's filters may select others.
    own_roles: HashSet<RoleId>,
    own_regions: Regions,
    used_roles: HashSet<RoleId>,
    /// The accounts and roles that the portal shows, and that the source's own filters leave out.
    other_accounts: HashSet<String>,
    other_roles: HashSet<RoleId>,
    gone_roles: HashSet<RoleId>,
    gone_clusters: HashSet<String>,
    searches: Searches,
    listed_roles: HashMap<String, Vec<String>>,
    portal: PortalClient,
}

impl Survey {
    pub fn take(
        mut request: SetupRequest,
        method: SignInMethod,
        report: &mut Report,
    ) -> Result<Self> {
        let portal = choose_portal::connect(&request.caller, &request.portal, method)?;
        let accounts =
            portal.accounts().map_err(|error| error.context("cannot list your accounts"))?;
        if accounts.is_empty() {
            report.say(
                "The access portal shows you no account. Ask an administrator to assign you one.",
            );
        }
        let in_force = |request: &SetupRequest| request.typed.clone().or(request.source.choices());
        let is_typed = !request.typed.account.is_empty();
        let chosen = Filter { values: &in_force(&request).account, is_typed, is_incomplete: false }
            .accounts(&accounts, report)?;
        let (offered, listed_roles) = list_roles(&portal, &chosen, report);
        if in_force(&request).role_name.is_empty() {
            request.source.answers.role_name = filter::ask_for_roles(&offered)?;
        }
        let (choices, own) = (in_force(&request), request.source.choices());
        let role_filter = Filter {
            values: &choices.role_name,
            is_typed: !request.typed.role_name.is_empty(),
            is_incomplete: listed_roles.len() < chosen.len(),
        };
        let roles: Vec<_> = role_filter.roles(&offered, report)?.into_iter().cloned().collect();
        if choices.write_profiles.is_none() && !roles.is_empty() && !report.is_dry_run() {
            request.source.answers.write_profiles = ask_about_profiles();
        }

        let quietly = |values| Filter { values, is_typed: false, is_incomplete: true };
        let own_accounts: HashSet<_> = quietly(&own.account)
            .accounts(&accounts, report)?
            .into_iter()
            .map(|it| &it.id)
            .collect();
        let own_roles = quietly(&own.role_name).roles(&offered, report)?.into_iter();
        let own_roles: HashSet<_> =
            own_roles.filter(|it| own_accounts.contains(&it.account.id)).map(Role::id).collect();
        let used_roles: HashSet<_> = roles.iter().map(Role::id).collect();

        let mut searches = Searches::new();
        search::as_each(&portal, &roles, &request.regions, &mut searches, report);
        // A role that is chosen for one run may not be allowed to look. The source's own then do.
        let is_needed = |role: &&Role| {
            own_roles.contains(&role.id())
                && !used_roles.contains(&role.id())
                && searches.get(&role.account.id).is_some_and(|it| it.listed.is_empty())
        };
        let spare: Vec<_> = offered.iter().filter(is_needed).cloned().collect();
        search::as_each(&portal, &spare, &request.regions, &mut searches, report);
        let (rules, account_words) =
            (ClusterRules::new(request.source.rules()), names::account_words(&accounts));
        NamedLookup { request: &request, rules: &rules, account_words: &account_words }
            .complete(&mut searches, report);

        let (mut pairs, mut subjects) = (BTreeMap::new(), Vec::new());
        for search in searches.values() {
            let spellings = names::spellings(&search.account, &account_words[&search.account.id]);
            for (role, cluster, subject, is_listed) in
                pairs_of(search, &spellings, &rules, &role_filter)
            {
                if used_roles.contains(&role) {
                    pairs.insert((role, cluster.arn.clone()), is_listed);
                    subjects.push(subject);
                }
            }
        }
        if !report.has_failed() && !pairs.is_empty() && !request.typed.has_a_filter() {
            rules.unused(&subjects).for_each(|it| {
                report.warn(format!("the rule for {it:?} matches none of your clusters"))
            });
        }
        let usable =
            searches.values().flat_map(|it| &it.clusters).filter(|it| it.why_unusable().is_none());
        Ok(Self {
            clusters: usable.map(|it| (it.arn.clone(), it.clone())).collect(),
            skipped: search::skipped_lines(&searches, &Regions::parse(&choices.region)),
            own_regions: Regions::parse(&own.region),
            other_accounts: accounts
                .iter()
                .map(|it| it.id.clone())
                .filter(|id| !own_accounts.contains(id))
                .collect(),
            other_roles: offered
                .iter()
                .map(Role::id)
                .filter(|it| !own_roles.contains(it))
                .collect(),
            accounts: accounts.iter().map(|it| (it.id.clone(), it.clone())).collect(),
            gone_roles: HashSet::new(),
            gone_clusters: HashSet::new(),
            request,
            account_words,
            roles,
            pairs,
            own_roles,
            used_roles,
            searches,
            listed_roles,
            portal,
        })
    }

    /// Asks AWS about those of the source's earlier roles and clusters that this run has not seen.
    ///
    /// A portal that shows no account has probably been signed in to as someone else, so nothing
    /// is concluded from it.
    pub fn confirm_what_is_gone(&mut self, roles: BTreeSet<RoleId>, cluster_arns: BTreeSet<&str>) {
        if !self.accounts.is_empty() {
            let accounts: Vec<_> = self.accounts.values().cloned().collect();
            self.gone_roles = gone::roles(&self.portal, roles, &accounts, &self.listed_roles);
            self.gone_clusters =
                gone::clusters(cluster_arns, &self.searches, &self.request.regions);
        }
    }

    pub fn opinion_of_profile(&self, role: &RoleId) -> Opinion {
        match (self.opinion_of_role(role), self.request.source.choices().write_profiles) {
            (opinion, Some(true)) | (opinion @ Opinion::Unwanted(_), _) => opinion,
            (_, Some(false)) => self.left_out(),
            (_, None) => Opinion::Unknown,
        }
    }

    pub fn opinion_of_context(&self, access: &Access) -> Opinion {
        let Access { role, cluster_arn, .. } = access;
        let region = Arn::parse(cluster_arn).map_or("", |arn| arn.region);
        let is_own_region = !matches!(&self.own_regions, Regions::Named(names) if !names.iter().any(|it| it == region));
        let is_found = self.pairs.contains_key(&(role.clone(), cluster_arn.clone()));
        match self.opinion_of_role(role) {
            Opinion::Wanted if is_found && is_own_region => Opinion::Wanted,
            _ if is_found => Opinion::WantedForThisRun,
            _ if self.gone_clusters.contains(cluster_arn) => Opinion::Unwanted(Reason::ClusterGone),
            unwanted @ Opinion::Unwanted(_) => unwanted,
            _ if !is_own_region => self.left_out(),
            Opinion::Wanted
                if access.facts.contains_key(ONLY_BY_NAME) && !self.is_still_named(access) =>
            {
                self.left_out()
            }
            _ => Opinion::Unknown,
        }
    }

    fn opinion_of_role(&self, role: &RoleId) -> Opinion {
        match self.used_roles.contains(role) {
            true if self.own_roles.contains(role) => Opinion::Wanted,
            true => Opinion::WantedForThisRun,
            false if self.gone_roles.contains(role) => Opinion::Unwanted(Reason::RoleGone),
            false
                if self.other_accounts.contains(&role.account)
                    || self.other_roles.contains(role) =>
            {
                self.left_out()
            }
            false => Opinion::Unknown,
        }
    }

    /// The opinion of something that the source no longer asks for. A filter that was just typed
    /// removes nothing, and neither does one that leaves no role at all.
    fn left_out(&self) -> Opinion {
        match self.request.typed.has_a_filter() || self.roles.is_empty() {
            true => Opinion::Unknown,
            false => Opinion::Unwanted(Reason::NotAskedFor),
        }
    }

    fn is_still_named(&self, Access { role, cluster_arn, .. }: &Access) -> bool {
        let Some((account, arn)) = self.accounts.get(&role.account).zip(Arn::parse(cluster_arn))
        else {
            return true;
        };
        let subject = RuleSubject::new(
            &names::spellings(account, &self.account_words[&account.id]),
            arn.name(),
            &role.name,
        );
        let rules = ClusterRules::new(self.request.source.rules());
        let filter = Filter {
            values: &self.request.source.choices().role_name,
            is_typed: false,
            is_incomplete: true,
        };
        filter.names_in_full(&role.name)
            || rules.names_the_role(&subject)
            || rules.names_the_cluster(&subject)
    }
}

/// Returns the roles in `accounts`, and the role names of each account whose roles could be listed.
fn list_roles(
    portal: &PortalClient,
    accounts: &[&Account],
    report: &mut Report,
) -> (Vec<Role>, HashMap<String, Vec<String>>) {
    let (mut all, mut listed) = (Vec::new(), HashMap::new());
    for (account, roles) in accounts.iter().zip(portal.roles(accounts)) {
        match roles {
            Ok(roles) => {
                listed.insert(account.id.clone(), roles.iter().map(|it| it.name.clone()).collect());
                all.extend(roles);
            }
            Err(error) => report.fail_for("cannot list your roles in", account.to_string(), error),
        }
    }
    (all, listed)
}

fn ask_about_profiles() -> Option<bool> {
    let question = "setup can also add a profile for each of these roles to your AWS config file, so that the AWS CLI\n\
                    and Terraform work with the same sign-in.";
    Prompt::open().map(|prompt| prompt.confirm("Add profiles?", question))
}

/// Returns each role and cluster of one account that gets a context, and whether the role has
/// listed the cluster.
///
/// Looking a cluster up is not entering it, so a role that may not list it still gets a context if
/// the role is named in full. A cluster that is named in full gets one for a role that enters
/// through `role-arn`, or for every role if none of them may list it.
fn pairs_of<'a>(
    search: &'a AccountSearch,
    spellings: &[String],
    rules: &ClusterRules,
    roles: &Filter<'_>,
) -> Vec<(RoleId, &'a Cluster, RuleSubject, bool)> {
    let mut pairs = Vec::new();
    for cluster in search.clusters.iter().filter(|it| it.why_unusable().is_none()) {
        let is_in_the_account = cluster.account() == search.account.id;
        for searched in &search.roles {
            let subject = RuleSubject::new(spellings, &cluster.name, &searched.role.name);
            let is_listed = is_in_the_account && searched.listed.contains(&cluster.region);
            let has_second_role = || rules.get(&subject, rules::ROLE_ARN).is_some();
            let is_role_named =
                || roles.names_in_full(&searched.role.name) || rules.names_the_role(&subject);
            let has_no_lister = is_in_the_account && !search.listed.contains(&cluster.region);
            if is_listed
                || is_in_the_account && is_role_named()
                || rules.names_the_cluster(&subject) && (has_no_lister || has_second_role())
            {
                pairs.push((searched.role.id(), cluster, subject, is_listed));
            }
        }
    }
    pairs
}
