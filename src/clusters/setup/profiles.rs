//! Maintains the `[sso-session]` section and the profiles that `--write-profiles` puts in the AWS
//! config file, for use by the AWS CLI and the SDKs.

use std::collections::HashSet;

use super::aws_config::{Author, AwsConfig, ConfigSection, PROFILE, SESSION};
use super::portal::RoleId;
use crate::auth::identity::profiles::Profiles;
use crate::auth::identity::{self, ACCOUNT_SCOPE, Portal};
use crate::clusters::phrases::{all_of, count};
use crate::clusters::report::Report;
use crate::error::Result;
use crate::kubeconfig::{edit_file, read_file};
use crate::system::{Env, System};

pub struct NewProfile {
    pub name: String,
    pub role: RoleId,
    pub region: String,
}

/// Returns the sections of the AWS config file that `setup` wrote and that have not been edited
/// since.
pub fn written(env: &Env) -> Vec<ConfigSection> {
    // A read error is ignored here, because the code that needs the file reports it.
    let bytes = identity::config_file(env).and_then(|path| read_file(&path)).unwrap_or_default();
    let sections = AwsConfig::parse(bytes.as_deref()).sections();
    sections.into_iter().filter(|it| it.author == Author::Setup).collect()
}

pub fn role_of(profile: &ConfigSection) -> RoleId {
    RoleId {
        account: profile.get("sso_account_id").into(),
        name: profile.get("sso_role_name").into(),
    }
}

/// Adds the profiles in `wanted` that are missing, and removes the unedited profiles that `setup`
/// wrote for the roles in `gone`.
pub fn update(
    portal: &Portal,
    wanted: &[NewProfile],
    gone: &HashSet<RoleId>,
    system: &System,
    report: &mut Report,
) -> Result<()> {
    edit(!wanted.is_empty(), system, report, |config, notes| {
        let (sections, session) = (config.sections(), portal.sign_in_name());
        if !wanted.is_empty() && !sections.iter().any(|it| it.kind == SESSION && it.name == session)
        {
            let values = [
                ("sso_start_url", portal.start_url.as_str()),
                ("sso_region", &portal.region),
                ("sso_registration_scopes", ACCOUNT_SCOPE),
            ];
            config.append(SESSION, session, &values)?;
        }
        let (mut present, mut removed) = (HashSet::new(), Vec::new());
        for section in
            sections.iter().filter(|it| it.kind == PROFILE && it.get("sso_session") == session)
        {
            if section.author == Author::Setup && gone.contains(&role_of(section)) {
                config.remove(section);
                removed.push(&section.name);
            } else if section.author != Author::Person {
                present.insert(role_of(section));
            }
        }
        // These names include the profiles in the credentials file, because a new profile of the
        // same name would hide their access keys.
        let mut taken: HashSet<String> =
            Profiles::load(&system.env)?.names().into_iter().map(Into::into).collect();
        let (mut added, mut left) = (Vec::new(), Vec::new());
        for NewProfile { name, role, region } in
            wanted.iter().filter(|it| !present.contains(&it.role))
        {
            if !taken.insert(name.clone()) {
                left.push(name);
                continue;
            }
            let values = [
                ("sso_session", session),
                ("sso_account_id", &role.account),
                ("sso_role_name", &role.name),
                ("region", region),
            ];
            config.append(PROFILE, name, &values)?;
            added.push(name);
        }
        notes.extend(summary_line("Added", &added, " for the AWS CLI and the SDKs"));
        notes.extend(summary_line("Removed", &removed, " whose role you no longer have"));
        notes.extend(summary_line(
            "Left",
            &left,
            " that you wrote or changed, or that use another sign-in",
        ));
        Ok(())
    })
}

/// Removes the unedited sections that `setup` wrote for the start URLs that `is_selected` accepts.
/// A profile is kept if a context or another profile uses it, and so is an `[sso-session]` that a
/// remaining profile uses. Returns whether anything was removed.
pub fn remove(
    is_selected: impl Fn(&str) -> bool,
    used_by_contexts: &HashSet<String>,
    system: &System,
    report: &mut Report,
) -> Result<bool> {
    edit(false, system, report, |config, notes| {
        let sections = config.sections();
        let is_for_portal = |profile: &ConfigSection| {
            let mut sessions = sections.iter().filter(|it| it.kind == SESSION);
            let session = sessions.find(|it| it.name == profile.get("sso_session"));
            is_selected(session.map_or("", |it| it.get("sso_start_url")))
        };
        let source_profiles: HashSet<_> =
            sections.iter().map(|it| it.get("source_profile")).collect();
        let is_needed =
            |name: &str| used_by_contexts.contains(name) || source_profiles.contains(name);
        let mut needed = Vec::new();
        let (mut removed, mut left, mut in_use) = (Vec::new(), Vec::new(), HashSet::new());
        for section in sections.iter().filter(|it| it.kind != SESSION) {
            match section.author {
                Author::Setup if is_for_portal(section) && is_needed(&section.name) => {
                    needed.push(&section.name)
                }
                Author::Setup if is_for_portal(section) => {
                    config.remove(section);
                    removed.push(&section.name);
                    continue;
                }
                Author::Both if is_for_portal(section) => left.push(&section.name),
                Author::Setup | Author::Both | Author::Person => {}
            }
            in_use.insert(section.get("sso_session"));
        }
        notes.extend(summary_line("Removed", &removed, ""));
        notes.extend(summary_line("Left", &left, " that you changed"));
        notes.extend(summary_line("Left", &needed, " that your own contexts or profiles use"));
        let mut has_removed = !removed.is_empty();
        for session in sections.iter().filter(|it| it.kind == SESSION && it.author == Author::Setup)
        {
            match is_selected(session.get("sso_start_url")) {
                true if in_use.contains(session.name.as_str()) => {
                    notes.push(format!(
                        "Left [{SESSION} {}], which your own profiles use.",
                        session.name
                    ));
                }
                true => {
                    config.remove(session);
                    has_removed = true;
                }
                false => {}
            }
        }
        Ok(has_removed)
    })
}

/// Edits the AWS config file. The notes that `change` collects are added to the report only if the
/// file is saved successfully.
fn edit<T: Default>(
    may_create: bool,
    system: &System,
    report: &mut Report,
    change: impl FnOnce(&mut AwsConfig, &mut Vec<String>) -> Result<T>,
) -> Result<T> {
    let path = identity::config_file(&system.env)?;
    let (mut notes, mut outcome) = (Vec::new(), T::default());
    let saved = edit_file(&path, may_create, report.is_dry_run(), system, |old| {
        let mut config = AwsConfig::parse(old);
        outcome = change(&mut config, &mut notes)?;
        Ok(config.into_bytes())
    })?;
    report.say_all(notes);
    report.saved(&path, saved);
    Ok(outcome)
}

fn summary_line(verb: &str, names: &[&String], which: &str) -> Option<String> {
    (!names.is_empty())
        .then(|| format!("{verb} {}{which}: {}.", count(names.len(), PROFILE), all_of(names)))
}
