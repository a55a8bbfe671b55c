//! Chooses an identity's credential source and roles, in the AWS CLI's order of precedence.
//!
//! A source that is configured but broken is an error. Falling back to the next source would
//! silently select a different identity.

mod keys;
mod sign_ins;

use super::assume_role::{DEFAULT_SESSION_NAME, MAX_CHAINED_SESSION_SECONDS};
use super::profiles::{Profile, Profiles};
use super::setting::{Origin, Setting};
use super::{
    AssumeRole, Mfa, MfaSession, Options, SessionName, Source, WebIdentity, issuer, values,
    workload,
};
use crate::error::{Cause, Error, InstanceRole, Result};
use crate::system::Env;

const MAX_ROLES: usize = 16;

/// A source and the roles to assume from it, while the identity is being resolved.
struct Chain<'a> {
    source: Source,
    roles: Vec<AssumeRole>,
    /// The profile that defines the source, if a profile does.
    source_profile: Option<Profile<'a>>,
    /// The `mfa_session` setting of the earliest role in the chain whose profile has one.
    mfa_session: Option<Setting<'a>>,
}

impl From<Source> for Chain<'_> {
    fn from(source: Source) -> Self {
        Self { source, roles: Vec::new(), source_profile: None, mfa_session: None }
    }
}

/// Returns the credential source, the roles to assume from it in order, and the MFA session if one
/// can be used.
pub fn choose<'a>(
    options: &Options,
    env: &Env,
    profiles: &'a Profiles,
    profile: Profile<'a>,
    region: Option<&str>,
) -> Result<(Source, Vec<AssumeRole>, Option<MfaSession>)> {
    let default_name = default_session_name(options, env)?;
    let mut flag_roles = AssumeRole::from_flags(options, &default_name);
    let flag_mfa = Mfa::from_flag(options, &profile)?;
    let profile_reuse = profile.get("reuse_helper")?;
    let mut chain = match &options.web_identity {
        Some(choice) => {
            if flag_roles.is_empty() {
                return Err(Error::usage("--web-identity needs a role to assume")
                    .remedy("Add --role-arn ARN."));
            }
            let AssumeRole { role_arn, mut session_name, .. } = flag_roles.remove(0);
            if session_name == SessionName::Forwarded {
                session_name = SessionName::Fixed(default_name);
            }
            let token = issuer::token(choice, options.audience.as_deref(), env, region)?;
            Source::WebIdentity(WebIdentity { token, role_arn, session_name, duration: None })
                .into()
        }
        None if options.names_identity_center() => {
            sign_ins::sso_from_flags(options, env, profiles)?.into()
        }
        None => default_chain(options, env, profiles, profile)?,
    };
    chain.roles.append(&mut flag_roles);
    if chain.roles.len() > MAX_ROLES {
        return Err(too_many_roles());
    }
    let mfa_session = apply_mfa_settings(options, flag_mfa, &mut chain)?;
    let Chain { mut source, mut roles, source_profile, .. } = chain;
    let source_setting = source_profile.map_or(Ok(None), |profile| profile.get("reuse_helper"))?;
    let configured_reuse = profile_reuse.or(source_setting).map(values::reuse_span).transpose()?;
    let reuse = options.reuse_helper.clone().or(configured_reuse).map(|span| span.seconds.into());
    source.program_mut().into_iter().for_each(|helper| helper.reuse = reuse);
    apply_role_flags(options, mfa_session.is_some(), &mut source, &mut roles)?;
    Ok((source, roles, mfa_session))
}

/// Returns the session name to use if no option sets one. As in the AWS CLI,
/// `AWS_ROLE_SESSION_NAME` applies only to web identities.
fn default_session_name(options: &Options, env: &Env) -> Result<String> {
    let applies = options.web_identity.is_some() && options.session_name.is_none();
    let variable = applies.then(|| Setting::variable(env, &["AWS_ROLE_SESSION_NAME"])).flatten();
    Ok(values::SESSION_NAME
        .check_optional(variable)?
        .unwrap_or_else(|| DEFAULT_SESSION_NAME.into()))
}

fn default_chain<'a>(
    options: &Options,
    env: &Env,
    profiles: &'a Profiles,
    profile: Profile<'a>,
) -> Result<Chain<'a>> {
    // As in the AWS CLI, `--profile` overrides access keys and web identity variables in the
    // environment, but `AWS_PROFILE` does not.
    let credentials_env = if options.profile.is_some() { &Env::default() } else { env };
    if let Some(source) = keys::from_environment(options, credentials_env)? {
        return Ok(source.into());
    }
    profiles.check_readable()?;
    if assumes_role(&profile) {
        return role_chain(options, env, profiles, &profile);
    }
    if let Some(source) = own_source(env, credentials_env, profiles, &profile)? {
        return Ok(Chain { source_profile: Some(profile), ..source.into() });
    }
    profiles.check_no_stray_settings()?;
    let source = if let Some(source) = keys::from_legacy_files(env)? {
        source
    } else if let Some(container) = workload::container(env)? {
        container
    } else {
        workload::instance(env, &profile, true)?
            .ok_or(Cause::NoCredentials(InstanceRole::SwitchedOff))?
    };
    Ok(source.into())
}

fn assumes_role(profile: &Profile<'_>) -> bool {
    profile.has("role_arn") && !profile.has("web_identity_token_file")
}

/// Returns the source that a profile defines by itself, without following `source_profile`.
fn own_source(
    env: &Env,
    credentials_env: &Env,
    profiles: &Profiles,
    profile: &Profile<'_>,
) -> Result<Option<Source>> {
    let candidates: [&dyn Fn() -> Result<Option<Source>>; 7] = [
        &|| workload::web_identity(env, credentials_env, profile),
        &|| sign_ins::sso(env, profiles, profile),
        &|| keys::from_section(profile, &profile.credentials),
        &|| sign_ins::console(env, profile),
        &|| sign_ins::helper(env, profile),
        &|| keys::from_section(profile, &profile.config),
        &|| keys::reject_lone_secret(profile),
    ];
    candidates.iter().find_map(|candidate| candidate().transpose()).transpose()
}

/// Follows `source_profile` from `profile` back to a source.
fn role_chain<'a>(
    options: &Options,
    env: &Env,
    profiles: &'a Profiles,
    profile: &Profile<'a>,
) -> Result<Chain<'a>> {
    let mut mfa_session = None;
    let mut roles = Vec::new();
    let mut visited = Vec::new();
    let mut next;
    let mut current = profile;
    loop {
        roles.insert(0, AssumeRole::from_profile(current)?);
        mfa_session = current.get("mfa_session")?.or(mfa_session);
        visited.push(current.name.clone());
        let link = match (current.verbatim("source_profile")?, current.get("credential_source")?) {
            (Some(link), None) => link,
            (None, Some(kind)) => {
                let source = credential_source(options, env, profile, &kind)?;
                return Ok(Chain { source, roles, source_profile: None, mfa_session });
            }
            (Some(link), Some(_)) => {
                return Err(link
                    .error("cannot stand beside credential_source")
                    .remedy("Remove one of the two."));
            }
            (None, None) => {
                return Err(
                    current.missing_key_error("source_profile or credential_source", "role_arn")
                );
            }
        };
        next = profiles.named(&link)?;
        let has_keys = next.has("aws_access_key_id") || next.has("aws_secret_access_key");
        let is_self = visited.last() == Some(&next.name);
        if visited.contains(&next.name) && !(is_self && has_keys) {
            let error =
                link.error(format_args!("makes a loop: {} -> {}", visited.join(" -> "), next.name));
            return Err(error.remedy("End the chain at a profile that has credentials of its own."));
        }
        // In a source profile, access keys take precedence over `role_arn`.
        if has_keys || !assumes_role(&next) {
            let source = own_source(env, &Env::default(), profiles, &next)?.ok_or_else(|| {
                link.error(format_args!(
                    "names the profile {:?}, which has no credentials",
                    next.name
                ))
                .remedy("Give it access keys, an Identity Center role or a credential_process.")
            })?;
            return Ok(Chain { source, roles, source_profile: Some(next), mfa_session });
        }
        if roles.len() == MAX_ROLES {
            return Err(too_many_roles());
        }
        current = &next;
    }
}

fn credential_source(
    options: &Options,
    env: &Env,
    profile: &Profile<'_>,
    kind: &Setting<'_>,
) -> Result<Source> {
    let (source, absence) = match kind.value.to_ascii_lowercase().as_str() {
        "environment" => (keys::from_environment(options, env)?, "AWS_ACCESS_KEY_ID is not set"),
        "ecscontainer" => (
            workload::container(env)?,
            "neither AWS_CONTAINER_CREDENTIALS_FULL_URI nor its RELATIVE_URI is set",
        ),
        "ec2instancemetadata" => {
            (workload::instance(env, profile, false)?, "AWS_EC2_METADATA_DISABLED is set")
        }
        _ => (None, "there is no such source"),
    };
    source.ok_or_else(|| {
        kind.error(format_args!("is {:?}, but {absence}", kind.value))
            .remedy("Use whichever of Environment, EcsContainer and Ec2InstanceMetadata has the credentials.")
    })
}

/// Sets the MFA device of the first role and the MFA command of every device. Returns the MFA
/// session, if the first role can be assumed from one or if one was requested without a role.
fn apply_mfa_settings(
    options: &Options,
    flag_mfa: Option<Mfa>,
    chain: &mut Chain<'_>,
) -> Result<Option<MfaSession>> {
    let source_profile = chain.source_profile.as_ref();
    let source_setting = source_profile.map_or(Ok(None), |profile| profile.get("mfa_session"))?;
    // The option or setting that requests an MFA session, and the session's lifetime in seconds.
    let request = match (&options.mfa_session, chain.mfa_session.take().or(source_setting)) {
        (Some(span), _) => Some((Origin::Flag("--mfa-session"), span.seconds)),
        (None, Some(setting)) => Some((setting.origin, values::session_span(setting)?.seconds)),
        (None, None) => None,
    };
    let (requested_by, duration) = request.unzip();

    let mut first = flag_mfa.or_else(|| chain.roles.first()?.mfa.clone());
    // The AWS CLI ignores an `mfa_serial` in the profile that holds the access keys. So do we,
    // unless an MFA session is requested.
    if let (None, Some(_), Some(profile)) = (&first, &requested_by, source_profile) {
        first = Mfa::from_profile(profile)?;
    }
    let role_devices: Vec<_> = chain.roles.iter().flat_map(|role| role.mfa.clone()).collect();
    let later = chain.roles.iter_mut().skip(1).flat_map(|role| &mut role.mfa);
    for mfa in first.iter_mut().chain(later) {
        mfa.command = options.mfa_command.clone().or(mfa.command.take());
        mfa.inherit_command(&role_devices, source_profile)?;
    }
    if let Some(role) = chain.roles.first_mut() {
        role.mfa.clone_from(&first);
    }

    match (first, requested_by) {
        (None, Some(requested_by)) if options.mfa_session.is_some() => {
            Err(requested_by.error("would have no effect: no MFA device is named").remedy(
                "Remove it, or name the device with --mfa-serial or the profile's mfa_serial.",
            ))
        }
        (Some(_), Some(requested_by)) if !chain.source.traits().may_be_long_term => {
            Err(requested_by
                .error(format_args!("needs an IAM user's long-term keys, not {}", chain.source))
                .remedy("Remove it. Each role will then ask for its own code."))
        }
        (Some(mfa), requested_by) if requested_by.is_some() || !chain.roles.is_empty() => {
            Ok(chain.source.traits().may_be_long_term.then_some(MfaSession { mfa, duration }))
        }
        _ => Ok(None),
    }
}

/// Applies options such as `--duration` and `--tag` to the last role or to the web identity. Fails
/// if one of them has nothing to apply to.
fn apply_role_flags(
    options: &Options,
    has_mfa_session: bool,
    source: &mut Source,
    roles: &mut [AssumeRole],
) -> Result<()> {
    let mut duration = options.duration;
    // A chained role's session lasts an hour at most, so a longer duration goes to the web
    // identity's role. The later roles are assumed again for as long as that first session lasts.
    if let Source::WebIdentity(web) = source
        && (roles.is_empty() || duration > Some(MAX_CHAINED_SESSION_SECONDS))
    {
        web.duration = duration.take();
    }
    if let Some(last) = roles.last_mut() {
        last.apply_last_role_flags(options, duration);
        return Ok(());
    }

    let is_web_identity = matches!(source, Source::WebIdentity(_));
    let flags = [
        ("--duration", duration.is_some()),
        ("--external-id", options.external_id.is_some()),
        ("--source-identity", options.source_identity.is_some()),
        ("--tag", !options.tags.is_empty()),
        ("--transitive-tag", !options.transitive_tags.is_empty()),
        ("--mfa-serial", options.mfa_serial.is_some() && !has_mfa_session),
    ];
    let Some((flag, _)) = flags.into_iter().find(|(_, given)| *given) else { return Ok(()) };
    let reason = if is_web_identity {
        "a web identity exchange has no such parameter"
    } else {
        "no role is assumed"
    };
    Err(Error::usage(format!("{flag} would have no effect: {reason}"))
        .remedy("Remove it, or add a --role-arn for it to apply to."))
}

fn too_many_roles() -> Error {
    Error::config(format!("the role chain is longer than the limit of {MAX_ROLES} roles"))
        .remedy("Assume a later role more directly.")
}
