//! `status`: shows who the user is signed in as, and for how long. It makes no network call and
//! runs no program.

use std::process::ExitCode;

use serde_json::json;

use super::tunnel::{as_json, summary};
use crate::auth::cache::Cache;
use crate::auth::identity::{Identity, SignIn};
use crate::auth::sessions::{self, SessionStatus};
use crate::auth::sign_in::SignInRefresher;
use crate::cli::{Format, StatusArgs};
use crate::error::{Cause, Error, Kind, Result};
use crate::subject::{CommandName, IdentityRequest, Subject};
use crate::system::System;
use crate::system::clock::{HOUR, MINUTE, format_span, format_time};
use crate::system::text::printable;
use crate::tunnel;

pub fn run(args: StatusArgs, system: &System) -> Result<ExitCode> {
    let subject =
        IdentityRequest { command: CommandName::Status, args: &args.subject.into(), system }
            .subject()?;
    let origin = &subject.chosen_by;
    let (description, status) = examine(&subject)?;
    let is_signed_in = !matches!(status, SessionStatus::NeedsUser(_));
    let identity = subject.caller.identity().ok().filter(|_| description.is_some());
    let identity = identity.as_ref().filter(|_| subject.portal.is_none());
    if args.short {
        // A shell prompt has no room for advice, so the exit code alone reports a failure.
        super::print(&short_line(&subject, identity, &status, system.clock.now()))?;
        return Ok(if is_signed_in {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(Kind::Login as u8)
        });
    }
    subject.why_context_skipped.iter().for_each(|why| system.log.tell(format_args!("{why}")));
    let (account, role) = identity.map(Identity::account_and_role).unwrap_or_default();
    let tunnels = tunnel::running(&system.env);
    super::print(&match args.output {
        Format::Json => {
            let expires = match status {
                SessionStatus::Until(end) | SessionStatus::SeemsExpired(end) => {
                    Some(format_time(end))
                }
                SessionStatus::Renews
                | SessionStatus::NoKnownExpiry
                | SessionStatus::NeedsUser(_) => None,
            };
            let report = json!({
                "signed_in": is_signed_in,
                "identity": description,
                "role": role,
                "account": account,
                "cluster": subject.cluster,
                "expires": expires,
                "renews": matches!(status, SessionStatus::Renews),
                "chosen_by": origin.to_string(),
                "tunnels": as_json(&tunnels),
            });
            format!("{report:#}\n")
        }
        Format::Text => {
            let now = system.clock.now();
            let verdict = match (&status, describe_lifetime(&status, now)) {
                (SessionStatus::SeemsExpired(end), _) => format!(
                    "These credentials seem to have expired {} ago. Sign in again with the tool that wrote them.",
                    format_span(now - end)
                ),
                (_, Some(span)) => format!("Signed in. {span}"),
                (_, None) => "Not signed in.".into(),
            };
            let description = printable(description.as_deref().unwrap_or("none"));
            let tunnels: String = tunnels
                .iter()
                .map(|it| format!("  Tunnel:    {}\n", summary(it, system)))
                .collect();
            format!("{verdict}\n  Identity:  {description}\n  Chosen by: {origin}\n{tunnels}")
        }
    })?;
    match status {
        SessionStatus::NeedsUser(error) => Err(error.with_kind(Kind::Login)),
        SessionStatus::Renews
        | SessionStatus::NoKnownExpiry
        | SessionStatus::Until(_)
        | SessionStatus::SeemsExpired(_) => Ok(ExitCode::SUCCESS),
    }
}

/// Returns a line such as `Admin 111122223333 42m`. If the settings do not show the role and the
/// account, the name of the profile or of the sign-in takes their place.
fn short_line(
    subject: &Subject,
    identity: Option<&Identity>,
    status: &SessionStatus,
    now: i64,
) -> String {
    let (account, role) = identity.map(Identity::account_and_role).unwrap_or_default();
    let mut words: Vec<_> = role.into_iter().chain(account).map(String::from).collect();
    if words.is_empty() {
        words.extend(subject.portal.as_ref().map(|portal| portal.name()));
        words.extend(identity.map(|it| it.profile.clone().unwrap_or_else(|| "default".into())));
    }
    words.extend(match *status {
        SessionStatus::Until(end) => {
            Some(match ((end - now) / HOUR, (end - now) % HOUR / MINUTE) {
                (0, minutes) => format!("{minutes}m"),
                (hours, minutes) => format!("{hours}h{minutes:02}m"),
            })
        }
        SessionStatus::SeemsExpired(_) => Some("expired".into()),
        SessionStatus::NeedsUser(_) => Some("signed out".into()),
        SessionStatus::Renews | SessionStatus::NoKnownExpiry => None,
    });
    format!("{}\n", printable(&words.join(" ")))
}

/// Returns a description of the identity, or `None` if no identity is configured, and the status of
/// its session.
fn examine(Subject { caller, portal, .. }: &Subject) -> Result<(Option<String>, SessionStatus)> {
    let system = caller.system();
    let cache = Cache::open_unencrypted(system, caller.cache_options());
    if let Some(portal) = portal {
        let refresher =
            SignInRefresher { system, cache: &cache, sign_in: SignIn::IdentityCenter(portal) };
        let status = match refresher.lasts_until() {
            Ok(end) => end.map_or(SessionStatus::Renews, SessionStatus::Until),
            Err(error) => {
                SessionStatus::NeedsUser(error.remedy(caller.portal_login_advice(portal)))
            }
        };
        return Ok((Some(format!("Identity Center at {}", portal.start_url)), status));
    }
    let failure = match caller.identity() {
        Ok(identity) => {
            match sessions::status(
                &caller.sessions(&identity, &cache).context,
                caller.cache_options().keyring,
            ) {
                SessionStatus::NeedsUser(error) if identity.source.is_last_resort() => error,
                SessionStatus::NeedsUser(error) => {
                    return Ok((
                        Some(identity.to_string()),
                        SessionStatus::NeedsUser(caller.with_advice(error, &identity)),
                    ));
                }
                status => return Ok((Some(identity.to_string()), status)),
            }
        }
        Err(error) => error,
    };
    match *failure.cause {
        Cause::NoCredentials(_) => {
            let error = Error::new(Kind::Login, "no AWS identity is set up here")
                .remedy("If your company uses IAM Identity Center, run `eks-token setup`.\nTo ask about an AWS profile, pass --profile NAME.");
            Ok((None, SessionStatus::NeedsUser(error)))
        }
        _ => Err(failure),
    }
}

/// Returns a sentence that says how long the credentials will work without the user's help, or
/// `None` if they need it already or seem to have expired.
pub fn describe_lifetime(status: &SessionStatus, now: i64) -> Option<String> {
    match status {
        SessionStatus::Renews => {
            Some("Your sign-in renews itself for as long as your organization allows.".into())
        }
        SessionStatus::NoKnownExpiry => Some("These credentials have no known end.".into()),
        SessionStatus::Until(end) => {
            Some(format!("It lasts for another {}.", format_span(end - now)))
        }
        SessionStatus::SeemsExpired(_) | SessionStatus::NeedsUser(_) => None,
    }
}
