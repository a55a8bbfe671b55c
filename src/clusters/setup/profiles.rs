//! Makes the AWS config file match what the sources want: the profiles of `--write-profiles`, for
//! the AWS CLI and the SDKs, and the `[sso-session]` that they need.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::aws_config::{AwsConfig, ConfigSection, PROFILE, SESSION};
use super::claims::{Claim, Claims};
use super::names::{self, TakenNames};
use super::opinion::{Opinion, Reason};
use super::portal::RoleId;
use super::record::{self, Change, NAME, Record, Recorded, Values};
use super::source::Source;
use super::summary::{self, line};
use crate::auth::identity::profiles::Profiles;
use crate::auth::identity::{self, ACCOUNT_SCOPE};
use crate::clusters::report::Report;
use crate::error::Result;
use crate::kubeconfig::{Kubeconfig, edit_file, read_file};
use crate::system::{Env, System};

const SSO_SESSION: &str = "sso_session";
const START_URL: &str = "sso_start_url";
const ACCOUNT: &str = "sso_account_id";
const ROLE: &str = "sso_role_name";
const REGION: &str = "region";

/// What the kubeconfig says about profiles.
#[derive(Default)]
pub struct ProfileUses {
    /// The profiles that contexts name. They are neither removed nor renamed.
    pub by_contexts: HashSet<String>,
    /// The name and the region of each account's first cluster.
    pub first_clusters: HashMap<String, (String, String)>,
}

/// The profile for one role.
struct Plan<'s> {
    role: RoleId,
    section: Option<(&'s ConfigSection, &'s Record)>,
    start_url: &'s str,
    claim: Claim,
}

#[derive(Default)]
struct Difference {
    added: Vec<String>,
    renamed: Vec<(String, String)>,
    outdated_names: Vec<(String, String)>,
    updated: Vec<(String, Vec<Change>)>,
    unwanted: BTreeMap<Reason, Vec<String>>,
    /// The profiles that were left, under each reason for leaving them.
    left: BTreeMap<&'static str, Vec<String>>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// Returns the role and the sources of each profile that `setup` has written.
pub fn written(claims: &Claims<'_>, env: &Env) -> Vec<(RoleId, Vec<usize>)> {
    // A read error is ignored here, because the code that needs the file reports it.
    let bytes = identity::config_file(env).and_then(|path| read_file(&path)).unwrap_or_default();
    let sections = AwsConfig::parse(bytes.as_deref()).sections();
    let plans = plan(&sections, claims).into_iter();
    plans
        .filter_map(|it| Some((it.role, claims.owners(&it.section?.1.sources, it.start_url))))
        .collect()
}

/// Edits the AWS config file of `system`. Returns whether it changed.
pub fn converge(
    claims: &Claims<'_>,
    uses: &ProfileUses,
    system: &System,
    report: &mut Report,
) -> Result<bool> {
    let path = identity::config_file(&system.env)?;
    // These names include the profiles in the credentials file, because a new profile of the same
    // name would hide their access keys.
    let names: Vec<_> =
        Profiles::load(&system.env)?.names().into_iter().map(String::from).collect();
    let edited = |old: Option<&[u8]>| {
        let mut config = AwsConfig::parse(old);
        let sections = config.sections();
        let mut editor = ProfileEditor {
            claims,
            uses,
            sections: &sections,
            config: &mut config,
            difference: Difference::default(),
        };
        editor.apply(&names)?;
        let difference = editor.difference;
        Result::Ok((config.into_bytes(), difference))
    };
    // Most runs change nothing, and then need neither the file's lock nor a writable folder.
    let old = read_file(&path)?;
    let (new, mut difference) = edited(old.as_deref())?;
    let mut saved = None;
    if new != old {
        saved = Some(edit_file(&path, true, report.is_dry_run(), system, |old| {
            let new;
            (new, difference) = edited(old)?;
            Ok(new)
        })?);
    }
    difference.tell(claims, report);
    Ok(saved.map(|saved| report.saved(&path, saved)).is_some())
}

/// Judges every profile that exists or is wanted, in the order in which they are named.
fn plan<'s>(sections: &'s [ConfigSection], claims: &Claims<'_>) -> Vec<Plan<'s>> {
    let portals: HashMap<_, _> = sections
        .iter()
        .filter(|it| it.kind == SESSION)
        .map(|it| (it.get(NAME), it.get(START_URL)))
        .collect();
    let mut by_role = BTreeMap::new();
    for section in sections.iter().filter(|it| it.kind == PROFILE) {
        if let Some(record) = section.valid_record() {
            let [account, name] =
                [ACCOUNT, ROLE].map(|key| record.get(key).unwrap_or_default().to_owned());
            // A copy of a profile has a copy of its record, but not the recorded name.
            let known = by_role.entry(RoleId { account, name }).or_insert(Some((section, record)));
            if record.get(NAME) == Some(section.get(NAME)) {
                *known = Some((section, record));
            }
        }
    }
    for survey in claims.surveys() {
        let wanted = survey.roles.iter().map(|role| role.id());
        for role in wanted.filter(|role| {
            matches!(survey.opinion_of_profile(role), Opinion::Wanted | Opinion::WantedForThisRun)
        }) {
            by_role.entry(role).or_insert(None);
        }
    }
    let judge = |(role, section): (RoleId, Option<(&'s ConfigSection, &'s Record)>)| {
        let start_url = section
            .and_then(|(section, _)| portals.get(section.get(SSO_SESSION)).copied())
            .unwrap_or_default();
        let ids = section.map_or(&[][..], |(_, record)| &record.sources);
        Plan {
            claim: claims.judge(ids, start_url, |survey| survey.opinion_of_profile(&role)),
            role,
            section,
            start_url,
        }
    };
    let mut plans: Vec<_> = by_role.into_iter().map(judge).collect();
    plans.sort_by_key(|plan| plan.claim.sources.first().copied());
    plans
}

struct ProfileEditor<'a> {
    claims: &'a Claims<'a>,
    uses: &'a ProfileUses,
    sections: &'a [ConfigSection],
    config: &'a mut AwsConfig,
    difference: Difference,
}

impl<'a> ProfileEditor<'a> {
    /// `existing_names` are those of all the profiles in both AWS files.
    fn apply(&mut self, existing_names: &[String]) -> Result<()> {
        for section in self.sections.iter().filter(|it| matches!(it.record, Recorded::Unreadable)) {
            self.difference
                .warnings
                .push(record::unreadable_warning(section.kind, section.get(NAME)));
        }
        let mut needed: HashSet<&str> = self.uses.by_contexts.iter().map(String::as_str).collect();
        needed.extend(self.sections.iter().filter_map(|it| it.source_profile.as_deref()));
        let all = plan(self.sections, self.claims);
        let portals: HashMap<_, _> =
            all.iter().filter_map(|it| Some((it.section?.0.get(NAME), it.start_url))).collect();
        let (unwanted, plans): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.claim.unwanted.is_some());
        let removed = self.remove(&unwanted, &needed);

        let names = self.choose_names(
            &plans,
            existing_names.iter().map(String::as_str).filter(|it| !removed.contains(it)),
            &needed,
            &portals,
        );
        // Maps each profile to its `[sso-session]`, as the file will have them.
        let remaining =
            self.sections.iter().filter(|it| it.kind != SESSION && !removed.contains(it.get(NAME)));
        let mut sessions: HashMap<_, _> =
            remaining.map(|it| (it.get(NAME).to_owned(), it.get(SSO_SESSION).to_owned())).collect();
        let mut written_sessions = HashSet::new();
        for (plan, name) in plans.iter().zip(names) {
            let source = plan
                .claim
                .sources
                .iter()
                .rev()
                .map(|&at| self.claims.sources[at].source)
                .find(|it| it.session.is_some());
            let Some((source, name)) = source.zip(name) else { continue };
            if self.is_seen(plan) && written_sessions.insert(&source.session) {
                self.write_session(source)?;
            }
            sessions.extend(self.write_profile(plan, &name, source)?);
        }
        self.remove_unused_sessions(&sessions.values().map(String::as_str).collect());
        Ok(())
    }

    /// Whether one of the profile's sources has used its role in this run.
    fn is_seen(&self, plan: &Plan<'_>) -> bool {
        self.usual_name(plan).is_some()
    }

    fn usual_name(&self, Plan { role, claim, .. }: &Plan<'_>) -> Option<String> {
        let mut surveys = claim.sources.iter().filter_map(|&at| self.claims.sources[at].survey);
        let survey = surveys.find(|it| it.opinion_of_profile(role) != Opinion::Unknown)?;
        Some(names::of_profile(survey.account_words.get(&role.account)?, &role.account, &role.name))
    }

    /// Removes the profiles that no source wants, or notes why they are kept. Returns the names of
    /// those that it removed.
    fn remove(&mut self, unwanted: &[Plan<'a>], needed: &HashSet<&str>) -> HashSet<&'a str> {
        let mut removed = HashSet::new();
        for (section, reason) in
            unwanted.iter().filter_map(|it| Some((it.section?.0, it.claim.unwanted?)))
        {
            let name = section.get(NAME);
            let list = match (section.is_untouched(), needed.contains(name)) {
                // A run that removes nothing has no need to say what it would not remove either.
                (false, _) | (_, true) if self.claims.keep_because.is_some() => continue,
                (false, _) => self.difference.left.entry(" that you changed").or_default(),
                (true, true) => self
                    .difference
                    .left
                    .entry(" that your own contexts or profiles use")
                    .or_default(),
                (true, false) => {
                    if self.claims.keep_because.is_none() {
                        self.config.remove(section);
                        removed.insert(name);
                    }
                    self.difference.unwanted.entry(reason).or_default()
                }
            };
            list.push(name.into());
        }
        removed
    }

    /// Returns the name of each profile, or `None` if one of the user's own has that name.
    /// `portals` has the start URL of each profile that `setup` has written.
    fn choose_names<'n>(
        &mut self,
        plans: &[Plan<'_>],
        existing: impl Iterator<Item = &'n str> + Clone,
        needed: &HashSet<&str>,
        portals: &HashMap<&str, &str>,
    ) -> Vec<Option<String>> {
        let has_our_name = |plan: &&Plan<'_>| {
            plan.section.is_some_and(|(it, record)| {
                record.get(NAME) == Some(it.get(NAME)) && !needed.contains(it.get(NAME))
            }) && self.is_seen(plan)
        };
        let assign = |may_rename: bool| -> Vec<_> {
            let renamed: HashSet<_> = plans
                .iter()
                .filter(|it| may_rename && has_our_name(it))
                .filter_map(|it| Some(it.section?.0.get(NAME)))
                .collect();
            let (mut taken, mut users_own) = (TakenNames::default(), HashSet::new());
            for name in existing.clone().filter(|name| !renamed.contains(name)) {
                taken.insert(name, portals.get(name).copied().filter(|url| !url.is_empty()));
                users_own.extend(Some(name).filter(|name| !portals.contains_key(name)));
            }
            let name = |plan: &Plan<'_>| {
                let present = plan.section.map(|(section, _)| section.get(NAME));
                if let Some(name) = present.filter(|name| !renamed.contains(name)) {
                    return Some(name.to_owned());
                }
                let usual = self.usual_name(plan)?;
                let first = if users_own.contains(&*usual) { present?.to_owned() } else { usual };
                let numbered = (2..).map(|number: u32| format!("{first}-{number}"));
                taken.take(
                    [first.clone()].into_iter().chain(numbered),
                    &self.claims.sources[*plan.claim.sources.first()?].source.start_url,
                )
            };
            plans.iter().map(name).collect()
        };
        let (names, ideal) = (assign(self.claims.may_rename), assign(true));
        let usual: Vec<_> = plans.iter().map(|plan| self.usual_name(plan)).collect();
        for ((name, ideal), usual) in names.iter().zip(ideal).zip(usual) {
            match (name, ideal) {
                (Some(name), Some(ideal)) if *name != ideal => {
                    self.difference.outdated_names.push((name.clone(), ideal))
                }
                (None, _) => {
                    self.difference.left.entry(" that you wrote").or_default().extend(usual)
                }
                _ => {}
            }
        }
        names
    }

    /// Returns the profile's name before this run, and its `[sso-session]` after it.
    fn write_profile(
        &mut self,
        plan: &Plan<'_>,
        name: &str,
        source: &Source,
    ) -> Result<Option<(String, String)>> {
        let recorded = |key| plan.section.and_then(|(_, record)| record.get(key));
        let of_cluster =
            self.uses.first_clusters.get(&plan.role.account).map(|(_, region)| region.as_str());
        let of_portal = source.sso_region.as_deref();
        // Scripts rely on a profile's region as they do on its name, so both change at the same time.
        let region = if self.claims.may_rename && self.is_seen(plan) {
            of_cluster.or(of_portal)
        } else {
            recorded(REGION).or(of_cluster).or(of_portal)
        };
        let mut wanted = record::values([
            (NAME, Some(name)),
            (SSO_SESSION, source.session.as_deref()),
            (ACCOUNT, Some(&*plan.role.account)),
            (ROLE, Some(&*plan.role.name)),
            (REGION, region),
        ]);
        let sources = self.claims.ids(&plan.claim.sources);
        let Some((section, _)) = plan.section else {
            self.config.append(PROFILE, &Record { sources, ..Record::new(wanted) })?;
            self.difference.added.push(name.into());
            return Ok(source.session.clone().map(|session| (name.into(), session)));
        };
        // A name that the user gave must not become `setup`'s by being recorded.
        if section.get(NAME) == name {
            record::set(&mut wanted, NAME, recorded(NAME));
        }
        let changes = self.merge(section, &wanted, sources)?;
        let session = changes.iter().find(|it| it.key == SSO_SESSION).and_then(|it| it.new.clone());
        Ok(session.map(|session| (section.get(NAME).into(), session)))
    }

    fn write_session(&mut self, source: &Source) -> Result<()> {
        let wanted = record::values([
            (NAME, source.session.as_deref()),
            (START_URL, Some(&*source.start_url)),
            ("sso_region", source.sso_region.as_deref()),
            ("sso_registration_scopes", Some(ACCOUNT_SCOPE)),
        ]);
        let sources = vec![source.id().to_owned()];
        match self
            .sections
            .iter()
            .find(|it| it.kind == SESSION && Some(it.get(NAME)) == source.session.as_deref())
        {
            Some(section) => self.merge(section, &wanted, sources).map(drop),
            None => self.config.append(SESSION, &Record { sources, ..Record::new(wanted) }),
        }
    }

    /// Changes the values of `section` that are still `setup`'s, if it has a record.
    fn merge(
        &mut self,
        section: &ConfigSection,
        wanted: &Values,
        sources: Vec<String>,
    ) -> Result<Vec<Change>> {
        let Some(old) = section.valid_record() else { return Ok(Vec::new()) };
        // A section that an earlier release wrote keeps its comment until something changes.
        let is_released = old.sources.is_empty() && sources.len() == 1;
        let mut record = Record { sources, ..old.clone() };
        // `setup` adds no line to a section, so a missing one is one that the user has removed.
        let mut wanted = wanted.clone();
        wanted.retain(|key, _| section.values.contains_key(key));
        let changes = record.merge(&section.values, &wanted, &[]);
        record.values.extend(
            old.values.clone().into_iter().filter(|(key, _)| !section.values.contains_key(key)),
        );
        if !changes.is_empty() || !is_released && record != *old {
            self.config.update(section, &changes, &record)?;
        }
        let (renames, others): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|it| it.key == NAME);
        self.difference.renamed.extend(renames.into_iter().filter_map(|it| it.old.zip(it.new)));
        if !others.is_empty() {
            self.difference
                .updated
                .push((wanted.get(NAME).map_or(section.get(NAME), String::as_str).into(), others));
        }
        Ok(changes)
    }

    fn remove_unused_sessions(&mut self, in_use: &HashSet<&str>) {
        let claims = self.claims;
        for section in self
            .sections
            .iter()
            .filter(|it| it.kind == SESSION && it.is_untouched() && claims.keep_because.is_none())
        {
            let (name, ids) =
                (section.get(NAME), section.valid_record().map_or(&[][..], |it| &it.sources));
            let claim = claims
                .judge(ids, section.get(START_URL), |_| Opinion::Unwanted(Reason::NotAskedFor));
            match (claim.unwanted, in_use.contains(name)) {
                (Some(_), false) => self.config.remove(section),
                (Some(Reason::Removed), true) => self
                    .difference
                    .notes
                    .push(format!("Left [{SESSION} {name}], which other profiles use.")),
                _ => {}
            }
        }
    }
}

impl Difference {
    fn tell(&self, claims: &Claims<'_>, report: &mut Report) {
        report.say_all(line("Added", PROFILE, " for the AWS CLI and the SDKs", &self.added));
        summary::tell_of_names(PROFILE, &self.renamed, &self.outdated_names, report);
        summary::tell_of_updates(
            "AWS config section",
            self.updated.iter().map(|(name, changes)| (&**name, &**changes)).collect(),
            report,
        );
        summary::tell_of_unwanted(PROFILE, &self.unwanted, claims, report);
        report
            .say_all(self.left.iter().filter_map(|(why, names)| line("Left", PROFILE, why, names)));
        report.say_all(&self.notes);
        self.warnings.iter().for_each(|warning| report.warn(warning));
    }
}

impl ProfileUses {
    /// Adds what one kubeconfig says, once `difference` has been applied to it.
    pub fn add(&mut self, config: &Kubeconfig, difference: &summary::Difference) {
        // No entry that `setup` writes names a profile, so each of these is one that stays.
        self.by_contexts
            .extend(config.visible_users().filter_map(|user| user.exec.as_ref()?.profile()));
        for (account, cluster) in &difference.wanted_clusters {
            let first =
                self.first_clusters.entry(account.clone()).or_insert_with(|| cluster.clone());
            *first = cluster.clone().min(first.clone());
        }
    }
}
