//! Chooses the AWS access portal that `setup` signs in to, and which stored sign-in to use for it.

use url::Url;

use super::choices::Choices;
use super::portal::PortalClient;
use super::source::Source;
use super::{migration, names};
use crate::auth::caller::Caller;
use crate::auth::identity::{self, ACCOUNT_SCOPE, Options, Portal, SETUP_PREFIX, is_same_portal};
use crate::auth::sources::sso::start_url::RegionalHost;
use crate::auth::sources::sso::{self, SignInMethod};
use crate::auth::token::{host, regions};
use crate::clusters::phrases::one_of;
use crate::clusters::prompt::Prompt;
use crate::error::{Cause, Error, Result};
use crate::system::address::origin;
use crate::system::{Env, System, address, text};

const WHERE_IT_IS: &str = "Your AWS access portal shows it under \"Access keys\".";

const WITHOUT_IDENTITY_CENTER: &str = "If your company has no IAM Identity Center, add your clusters with: eks-token kubeconfig add --all";

/// Returns the options that identify the sign-in in every entry: its name, the start URL and the
/// region. `own` is the source's earlier run, if that is known. This may prompt for the start URL
/// and the region.
pub fn options(
    choices: &Choices,
    own: Option<&Source>,
    saved: &[Source],
    env: &Env,
) -> Result<Options> {
    let url = choices.start_url.as_deref().map(checked_url).transpose()?;
    let url = url.or(own.map(|own| own.start_url.clone()));
    let last_run = |url: &str| {
        let mut known = own.into_iter().chain(saved);
        known.find(|it| is_same_portal(&it.start_url, url)).cloned().unwrap_or_default()
    };
    let region = choices.sso_region.as_deref().map(checked_region).transpose()?;
    if let Some(name) = &choices.sso_session {
        let (url, region) = match (session(name, env), url, region) {
            (Ok(portal), url, region) => {
                check_session(name, &portal, url.as_deref(), region.as_deref())?;
                (portal.start_url, portal.region)
            }
            (Err(_), Some(url), Some(region)) => (url, region),
            (Err(no_section), Some(url), None) => {
                let region = own.and_then(|own| own.sso_region.clone());
                (url, region.ok_or(no_section)?)
            }
            (Err(no_section), ..) => return Err(no_section),
        };
        return Ok(options_with_session(name, &url, &region));
    }

    let configured = Portal::all_configured(env)?;
    let sessions: Vec<_> = configured.iter().filter(|it| it.can_list_accounts()).collect();
    let legacy = Portal::all_in_legacy_profiles(env)?;
    let url = match url {
        Some(url) => url,
        None if sessions.is_empty() => only_or_ask(legacy.iter())?,
        None => only_or_ask(sessions.iter().copied())?,
    };
    let last = last_run(&url);
    let known = configured.iter().chain(&legacy).find(|it| is_same_portal(&it.start_url, &url));
    let region = region.or(known.map(|it| it.region.clone())).or(last.sso_region.clone());
    let region =
        region.or_else(|| Some(RegionalHost::of(&url)?.region)).map_or_else(ask_for_region, Ok)?;
    // A legacy profile's sign-in is stored under a hash of the start URL, so the URL must be
    // spelled exactly as in that profile.
    let legacy = legacy.iter().find(|it| is_same_portal(&it.start_url, &url));
    let url = legacy.map_or(&url, |it| &it.start_url);
    let by_address = portal_of(&by_address(url, &region), env)?;
    let name = sign_in_name(&last, &configured, &by_address, legacy.is_some())?;
    // Spell the start URL as the `[sso-session]` section does, so that profiles and contexts share
    // their cached sessions.
    let section = configured.iter().find(|it| it.sign_in_name() == name);
    Ok(options_with_session(&name, section.map_or(url, |it| &it.start_url), &region))
}

/// Chooses the session name that the sign-in is stored under. Later runs keep the name that the
/// first run chose, even if `[sso-session]` sections have been added or removed since. `by_address`
/// is the sign-in that the start URL would select without a session name.
fn sign_in_name(
    last: &Source,
    configured: &[Portal],
    by_address: &Portal,
    has_legacy_profile: bool,
) -> Result<String> {
    let (usable, unusable): (Vec<_>, Vec<_>) = configured.iter().partition(|it| {
        is_same_portal(&it.start_url, &by_address.start_url)
            && it.region == by_address.region
            && it.can_list_accounts()
    });
    // A section in the region of the last run only lags behind a team's file that has moved on.
    let has_moved = |it: &Portal| {
        is_same_portal(&it.start_url, &last.start_url)
            && it.can_list_accounts()
            && last.sso_region.as_ref() == Some(&it.region)
    };
    let is_free =
        |name: &&str| unusable.iter().all(|it| it.sign_in_name() != *name || has_moved(it));
    let is_in_use = !by_address.is_inferred || by_address.sign_in_file.contents.is_ok();
    let name = match (last.session.as_deref().filter(is_free), &usable[..]) {
        (Some(settled), _) => settled,
        _ if migration::sources::used_only_the_start_url(last) => by_address.sign_in_name(),
        (None, [only]) => only.sign_in_name(),
        _ if is_in_use => by_address.sign_in_name(),
        (None, []) if has_legacy_profile => by_address.sign_in_name(),
        (None, []) => return Ok(new_sign_in_name(by_address)),
        // Several sections for one portal exist to keep different people's sign-ins apart, so the
        // user has to choose one.
        (None, several) => {
            let names = one_of(several.iter().map(|it| it.sign_in_name()));
            return Err(Error::config(
                "your AWS config file has several sso-sessions for this access portal",
            )
            .remedy(format!("Choose one with --sso-session: {names}.")));
        }
    };
    Ok(name.into())
}

fn new_sign_in_name(portal: &Portal) -> String {
    format!("{SETUP_PREFIX}{}", names::word(portal.name().trim_start_matches("https://")))
}

/// Records `portal` as the sign-in for its start URL, so that commands such as
/// `login --sso-start-url` keep finding the sign-in that the contexts use. A section that the user
/// chose from several is not recorded, because the start URL alone never selects one of those.
pub fn record_for_start_url(portal: &Portal, system: &System) {
    let by_address = portal_of(&by_address(&portal.start_url, &portal.region), &system.env);
    let should_record = |by_address: Portal| {
        let is_new = portal.sign_in_name().starts_with(SETUP_PREFIX)
            && by_address.sign_in_file.contents.is_err();
        by_address.is_inferred
            && (is_new || by_address.sign_in_file.path == portal.sign_in_file.path)
    };
    if by_address.is_ok_and(should_record) {
        portal.record_for_start_url(system);
    }
}

/// Returns the portal that `--sso-session NAME` refers to.
pub fn session(name: &str, env: &Env) -> Result<Portal> {
    portal_of(&Options { sso_session: Some(name.into()), ..Options::default() }, env)
}

pub fn portal_of(options: &Options, env: &Env) -> Result<Portal> {
    identity::named_portal(options, env)?.ok_or_else(|| Error::other("no access portal was named"))
}

/// Returns a client for the portal's API, after signing in if necessary.
pub fn connect(caller: &Caller, portal: &Portal, method: SignInMethod) -> Result<PortalClient> {
    let access = caller.portal_access(portal, Some(method));
    let (aws, token) = access.map_err(|error| hint_if_unknown_region(error, &portal.region))?;
    record_for_start_url(portal, caller.system());
    let contents = portal.sign_in_file.read_again().contents;
    let region = contents.as_ref().map_or(&*portal.region, |it| sso::region_of(portal, it));
    Ok(PortalClient::new(aws, region, token))
}

fn options_with_session(name: &str, start_url: &str, region: &str) -> Options {
    Options { sso_session: Some(name.into()), ..by_address(start_url, region) }
}

fn by_address(start_url: &str, region: &str) -> Options {
    Options {
        sso_start_url: Some(start_url.into()),
        sso_region: Some(region.into()),
        ..Options::default()
    }
}

/// Checks that the `[sso-session]` matches any start URL and region that were also specified, and
/// that it has the scope needed to list accounts.
fn check_session(
    name: &str,
    portal: &Portal,
    url: Option<&str>,
    region: Option<&str>,
) -> Result<()> {
    let is_same = url.is_none_or(|url| is_same_portal(url, &portal.start_url))
        && region.is_none_or(|it| it == portal.region);
    if !is_same {
        return Err(Error::config(format!(
            "[sso-session {name}] is for another portal: {} in {}",
            portal.start_url, portal.region
        ))
        .remedy("Name another session, or leave out the start URL and --sso-region."));
    }
    if !portal.can_list_accounts() {
        return Err(Error::config(format!("[sso-session {name}] may not list your accounts"))
            .remedy(format!(
                "Add {ACCOUNT_SCOPE} to its sso_registration_scopes, or leave out --sso-session."
            )));
    }
    Ok(())
}

/// Returns the start URL if all of `portals` have the same one, and otherwise prompts for it.
fn only_or_ask<'a>(portals: impl Iterator<Item = &'a Portal>) -> Result<String> {
    let mut known: Vec<_> = portals.map(|portal| portal.start_url.as_str()).collect();
    known.sort_unstable();
    known.dedup_by(|a, b| is_same_portal(a, b));
    let hint = match known[..] {
        [only] => return Ok(only.into()),
        [] => format!(
            "It looks like https://COMPANY.awsapps.com/start, and is in your invitation to AWS.\n{WITHOUT_IDENTITY_CENTER}"
        ),
        _ => format!("Your AWS config file has {}.", one_of(known)),
    };
    let question = format!("What is the address of your AWS access portal?\n{hint}");
    Prompt::open().and_then(|it| it.ask("Start URL", &question, checked_url)).ok_or_else(|| {
        Error::config("setup needs the start URL of your AWS access portal")
            .remedy(format!("Run: eks-token setup START_URL --sso-region REGION\n{hint}"))
    })
}

fn ask_for_region() -> Result<String> {
    let question = format!("In which region is your IAM Identity Center?\n{WHERE_IT_IS}");
    Prompt::open().and_then(|it| it.ask("Region", &question, checked_region)).ok_or_else(|| {
        Error::config("setup needs the region of your IAM Identity Center")
            .remedy(format!("Pass --sso-region REGION. {WHERE_IT_IS}"))
    })
}

/// Adds advice to check `--sso-region` if the region is unknown. A mistyped region has no host name
/// in DNS, so the failure looks like a network problem.
fn hint_if_unknown_region(error: Error, region: &str) -> Error {
    let is_known = regions::all_in_partition_of(Some(region), false).contains(&region);
    match *error.cause {
        Cause::Unreachable { .. } if !is_known => {
            error.remedy(format!("Check --sso-region: eks-token knows of no region {region}."))
        }
        _ => error,
    }
}

/// Validates and normalizes a start URL. The fragment, query and trailing slash that the portal's
/// page adds are removed, so that the URL selects the same sign-in however it was copied.
pub fn checked_url(text: &str) -> Result<String> {
    let text = text::unquote(text);
    // A single word would parse as a host name, so a dot or a colon is required.
    let url = address::parse(text, "https").filter(|_| text.contains(['.', ':']));
    let is_usable = |url: &Url| {
        url.scheme() == "https" && url.username().is_empty() && url.password().is_none()
    };
    let url = url.filter(is_usable).ok_or_else(|| {
        Error::usage("that is not a start URL")
            .remedy("Use an address such as https://acme.awsapps.com/start.")
    })?;
    let is_company = url.host_str().is_some_and(|host| host.ends_with(".awsapps.com"));
    let path = match url.path().trim_end_matches('/') {
        "" if is_company => "/start",
        path => path,
    };
    Ok(format!("{}{path}", origin(&url)))
}

pub fn checked_region(text: &str) -> Result<String> {
    host::checked_region(text::unquote(text), |problem| {
        Error::usage(format!("--sso-region {problem}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_url_is_the_same_however_it_was_copied() {
        for text in [
            "https://acme.awsapps.com/start",
            " \"https://ACME.awsapps.com/start/#/?tab=accounts\"\n",
            "acme.awsapps.com/start#",
            "https://acme.awsapps.com",
        ] {
            assert_eq!(checked_url(text).unwrap(), "https://acme.awsapps.com/start", "{text}");
        }
        for text in ["acme", "", "http://acme.awsapps.com/start", "robin@acme.example"] {
            assert!(checked_url(text).is_err(), "{text}");
        }
    }
}
