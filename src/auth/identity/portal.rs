//! The two kinds of browser sign-in, IAM Identity Center and `aws login`, and the rules that decide
//! which stored sign-in the options or a profile refer to.

use std::path::PathBuf;

use url::{Position, Url};

use super::profiles::{Profile, Profiles};
use super::setting::{Origin, Setting};
use super::values::region_name;
use super::{Options, SignInFile, start_url_record};
use crate::auth::token::host::is_region;
use crate::error::{Error, Result};
use crate::system::{Env, System};

/// The OAuth scope that lets a client list the user's accounts, get credentials for their roles,
/// and refresh the sign-in.
pub const ACCOUNT_SCOPE: &str = "sso:account:access";

/// The prefix of the name that `setup` gives to a new sign-in. It keeps an `[sso-session]` that the
/// user adds later from having the same name by chance, and so replacing that sign-in.
pub const SETUP_PREFIX: &str = "eks-token-";

#[derive(Clone, Copy, Debug)]
pub enum SignIn<'a> {
    IdentityCenter(&'a Portal),
    Console(&'a Console),
}

/// An AWS access portal of IAM Identity Center, with the sign-in that is stored for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Portal {
    pub start_url: String,
    pub region: String,
    /// The session name, from which the name of the sign-in's file is derived. The AWS config file
    /// need not have an `[sso-session]` of this name. If `None`, the file name is derived from the
    /// start URL.
    pub session: Option<String>,
    /// True if no session name was given, and the sign-in was inferred because no usable one is
    /// recorded for the start URL.
    pub is_inferred: bool,
    /// The OAuth scopes to request. The list is empty for a profile in the AWS CLI's legacy layout,
    /// whose sign-in cannot be refreshed.
    pub scopes: Vec<String>,
    pub sign_in_file: SignInFile,
}

/// An AWS console sign-in, created by `aws login`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Console {
    pub session: String,
    pub profile: String,
    pub sign_in_file: SignInFile,
}

impl<'a> SignIn<'a> {
    pub fn file(self) -> &'a SignInFile {
        match self {
            Self::IdentityCenter(portal) => &portal.sign_in_file,
            Self::Console(console) => &console.sign_in_file,
        }
    }

    /// The name to show to the user, as in "your sign-in to acme".
    pub fn name(self) -> String {
        match self {
            Self::IdentityCenter(portal) => portal.name(),
            Self::Console(console) => format!("the AWS console as {}", console.session),
        }
    }
}

impl Portal {
    /// The name to show to the user: a session name that they chose, or else the portal's
    /// awsapps.com subdomain, or else the start URL.
    pub fn name(&self) -> String {
        let subdomain = || {
            let url = Url::parse(&self.start_url).ok()?;
            Some(url.host_str()?.strip_suffix(".awsapps.com")?.to_owned())
        };
        let is_chosen_by_user =
            |name: &String| !name.starts_with(SETUP_PREFIX) && *name != self.start_url;
        let chosen = self.session.clone().filter(is_chosen_by_user);
        chosen.or_else(subdomain).unwrap_or_else(|| self.start_url.clone())
    }

    /// The name that is hashed to form the name of the sign-in's file.
    pub fn sign_in_name(&self) -> &str {
        self.session.as_ref().unwrap_or(&self.start_url)
    }

    /// If this sign-in was inferred from its start URL and is stored on disk, records it, so that
    /// the URL keeps referring to it.
    pub fn record_if_inferred(&self, system: &System) {
        if self.is_inferred && self.sign_in_file.contents.is_ok() {
            self.record_for_start_url(system);
        }
    }

    /// Records this as the sign-in to use whenever its start URL is given without a session name.
    pub fn record_for_start_url(&self, system: &System) {
        let (url, name) = (&self.start_url, self.sign_in_name());
        if let Err(cause) = start_url_record::write(&system.env, url, &self.region, name) {
            system.log.note(format_args!("cannot record which sign-in {url} means: {cause}"));
        }
    }

    /// Returns the portal of each `[sso-session]`, skipping sections that are incomplete or
    /// invalid.
    pub fn all_configured(env: &Env) -> Result<Vec<Self>> {
        let profiles = Profiles::load(env)?;
        let sessions = profiles.sections("sso-session")?;
        Ok(sessions.iter().filter_map(|session| Self::from_session(env, session).ok()).collect())
    }

    /// Returns the portal of each profile that has its own start URL, which is the AWS CLI's legacy
    /// layout.
    pub fn all_in_legacy_profiles(env: &Env) -> Result<Vec<Self>> {
        let profiles = Profiles::load(env)?;
        let of_profile = |name| {
            let profile = profiles.find(name).ok()?.filter(|it| !it.has("sso_session"))?;
            let settings =
                ProfileSettings::find(&profiles, &profile, ["sso_start_url"; 2]).ok()??;
            settings.portal(env).ok()
        };
        Ok(profiles.names().into_iter().filter_map(of_profile).collect())
    }

    /// Whether the sign-in has the scope for listing accounts and getting role credentials. An
    /// `[sso-session]` that an IDE created may have only other scopes.
    pub fn can_list_accounts(&self) -> bool {
        has_account_scope(&self.scopes)
    }

    /// Reads the portal from a sign-in file, even one that no setting refers to. Returns `None` if
    /// the file is not an Identity Center sign-in.
    pub fn of_file(path: PathBuf) -> Option<Self> {
        let sign_in_file = SignInFile::read(path);
        let contents = sign_in_file.contents.as_ref().ok()?;
        contents.access_token.as_ref()?;
        let start_url = contents.start_url.clone()?;
        let region = contents.region.clone().filter(|name| is_region(name))?;
        Some(Self {
            start_url,
            region,
            session: None,
            is_inferred: false,
            scopes: Vec::new(),
            sign_in_file,
        })
    }

    /// Returns the portal that `--sso-session`, `--sso-start-url` and `--sso-region` specify.
    pub(super) fn from_flags(options: &Options, env: &Env, profiles: &Profiles) -> Result<Self> {
        match (&options.sso_session, &options.sso_start_url, &options.sso_region) {
            (Some(name), Some(url), Some(region)) => {
                Self::from_parts(env, profiles, name, url, region)
            }
            (Some(name), None, None) => {
                profiles.check_readable()?;
                match session_section(profiles, name) {
                    Ok(section) => Self::from_session(env, &section),
                    Err(no_section) => Self::named_by_setup(env, profiles, name).ok_or(no_section),
                }
            }
            (None, Some(url), Some(region)) => Self::from_start_url(env, profiles, url, region),
            _ => {
                let remedy = "Pass --sso-session NAME, or both --sso-start-url URL and \
                              --sso-region REGION, or all three.";
                Err(Error::usage("the --sso options do not say where to sign in").remedy(remedy))
            }
        }
    }

    /// Finds the portal of a sign-in that `setup` named. Such a sign-in has no `[sso-session]`, so
    /// the start URL and region are read from the sign-in's own file.
    fn named_by_setup(env: &Env, profiles: &Profiles, name: &str) -> Option<Self> {
        let file =
            SignInFile::for_sso(env, name).ok().filter(|_| name.starts_with(SETUP_PREFIX))?;
        let Self { start_url, region, .. } = Self::of_file(file.path)?;
        Self::from_parts(env, profiles, name, &start_url, &region).ok()
    }

    /// Builds a portal from explicit values, with no need for a config file. If an `[sso-session]`
    /// has the same name, it shares the sign-in, and other tools may need its scopes. Those are
    /// therefore requested, provided that they include [`ACCOUNT_SCOPE`].
    fn from_parts(
        env: &Env,
        profiles: &Profiles,
        name: &str,
        start_url: &str,
        region: &str,
    ) -> Result<Self> {
        let section = session_section(profiles, name).ok();
        let listed = section.and_then(|it| it.get("sso_registration_scopes").ok()?);
        Ok(Self {
            start_url: start_url.into(),
            region: region.into(),
            session: Some(name.into()),
            is_inferred: false,
            scopes: Some(scopes(listed))
                .filter(|it| has_account_scope(it))
                .unwrap_or_else(|| scopes(None)),
            sign_in_file: SignInFile::for_sso(env, name)?,
        })
    }

    /// Uses the sign-in that is recorded for this start URL. Infers one instead if there is no
    /// record, or if the recorded name belongs to an `[sso-session]` for a different portal.
    fn from_start_url(
        env: &Env,
        profiles: &Profiles,
        start_url: &str,
        region: &str,
    ) -> Result<Self> {
        let is_for_another_portal = |name: &str| {
            let section = session_section(profiles, name).ok();
            let url = section.and_then(|it| it.get("sso_start_url").ok()?);
            url.is_some_and(|url| !is_same_portal(&url.value, start_url))
        };
        match start_url_record::read(env, start_url, region) {
            Some(name) if !is_for_another_portal(&name) => {
                Self::from_parts(env, profiles, &name, start_url, region)
            }
            _ => {
                Ok(Self { is_inferred: true, ..Self::inferred(env, profiles, start_url, region)? })
            }
        }
    }

    /// Infers the sign-in for a start URL. One that is stored under the URL itself is preferred,
    /// and then that of the `[sso-session]` for the portal. If several sections match, they exist
    /// to keep different users apart, so none of them is used.
    fn inferred(env: &Env, profiles: &Profiles, start_url: &str, region: &str) -> Result<Self> {
        profiles.check_readable()?;
        let sessions = profiles.sections("sso-session")?;
        let mut matching = sessions
            .iter()
            .filter_map(|session| Self::from_session(env, session).ok())
            .filter(|portal| {
                is_same_portal(&portal.start_url, start_url)
                    && portal.region == region
                    && portal.can_list_accounts()
            });
        let shared = matching.next().filter(|_| matching.next().is_none());
        let own = Self::from_parts(env, profiles, start_url, start_url, region)?;
        // The AWS CLI also stores the sign-in of a legacy profile under the start URL, without a
        // refresh token. Many of those expired long ago, so one is preferred only if the
        // `[sso-session]` has no sign-in.
        let prefers_own_to = |shared: &Self| {
            let contents = own.sign_in_file.contents.as_ref();
            contents
                .is_ok_and(|it| it.refresh_token.is_some() || shared.sign_in_file.contents.is_err())
        };
        Ok(match shared {
            Some(shared) if !prefers_own_to(&shared) => {
                Self { start_url: start_url.into(), ..shared }
            }
            _ => own,
        })
    }

    fn from_session(env: &Env, session: &Profile<'_>) -> Result<Self> {
        let require = |key| {
            session.get(key)?.ok_or_else(|| {
                Error::config(format!("[sso-session {}] has no {key}", session.name))
                    .remedy(format!("Set {key} there."))
            })
        };
        Ok(Self {
            start_url: require("sso_start_url")?.value,
            region: region_name(&require("sso_region")?)?,
            session: Some(session.name.clone()),
            is_inferred: false,
            scopes: scopes(session.get("sso_registration_scopes")?),
            sign_in_file: SignInFile::for_sso(env, &session.name)?,
        })
    }
}

/// A profile's `sso_*` settings, some of which may be in the `[sso-session]` that it refers to.
pub(super) struct ProfileSettings<'a> {
    profile: &'a Profile<'a>,
    session: Option<Profile<'a>>,
    /// The profile key that makes the other settings required. Errors about a missing setting name
    /// it.
    needed_by: &'a str,
}

impl<'a> ProfileSettings<'a> {
    /// Returns `None` unless the profile has one of `keys`.
    pub fn find(
        profiles: &'a Profiles,
        profile: &'a Profile<'a>,
        keys: [&'a str; 2],
    ) -> Result<Option<Self>> {
        let Some(needed_by) = keys.into_iter().find(|key| profile.has(key)) else {
            return Ok(None);
        };
        let session = profile.verbatim("sso_session")?;
        let session = session.map(|name| profiles.section("sso-session", &name)).transpose()?;
        Ok(Some(Self { profile, session, needed_by }))
    }

    pub fn require(&self, key: &str) -> Result<Setting<'a>> {
        match (self.profile.get(key)?, self.in_session(key)?) {
            (Some(own), Some(shared)) if own.value != shared.value => Err(own
                .error(format_args!("differs from {}", shared.origin))
                .remedy("Remove it from the profile.")),
            (own, shared) => {
                own.or(shared).ok_or_else(|| self.profile.missing_key_error(key, self.needed_by))
            }
        }
    }

    pub fn portal(&self, env: &Env) -> Result<Portal> {
        let start_url = self.require("sso_start_url")?.value;
        let session = self.session.as_ref().map(|session| session.name.clone());
        Ok(Portal {
            region: region_name(&self.require("sso_region")?)?,
            scopes: match session {
                Some(_) => scopes(self.in_session("sso_registration_scopes")?),
                None => Vec::new(),
            },
            sign_in_file: SignInFile::for_sso(env, session.as_ref().unwrap_or(&start_url))?,
            start_url,
            session,
            is_inferred: false,
        })
    }

    fn in_session(&self, key: &str) -> Result<Option<Setting<'a>>> {
        self.session.as_ref().map_or(Ok(None), |session| session.get(key))
    }
}

fn session_section<'p>(profiles: &'p Profiles, name: &str) -> Result<Profile<'p>> {
    profiles.section(
        "sso-session",
        &Setting { value: name.into(), origin: Origin::Flag("--sso-session") },
    )
}

fn has_account_scope(scopes: &[String]) -> bool {
    scopes.iter().any(|scope| scope == ACCOUNT_SCOPE)
}

fn scopes(setting: Option<Setting<'_>>) -> Vec<String> {
    let listed = setting.iter().flat_map(|setting| setting.value.split(',')).map(str::trim);
    let listed: Vec<_> = listed.filter(|scope| !scope.is_empty()).map(String::from).collect();
    if listed.is_empty() { vec![ACCOUNT_SCOPE.into()] } else { listed }
}

/// Whether two start URLs refer to the same portal. Users copy a start URL with or without the `/`
/// and `#` that the portal's page appends, so those are ignored, as is case.
pub fn is_same_portal(a: &str, b: &str) -> bool {
    a == b || normalize_start_url(a) == normalize_start_url(b)
}

fn normalize_start_url(start_url: &str) -> String {
    let url = Url::parse(start_url);
    let without_fragment = url.as_ref().map_or(start_url, |url| &url[..Position::AfterQuery]);
    without_fragment.trim_end_matches('/').to_ascii_lowercase()
}
