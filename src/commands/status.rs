//! `status`: who the caller is and for how long, with no call and no program run.

use serde_json::json;

use crate::cache::Cache;
use crate::cli::{Format, StatusArgs};
use crate::error::{Cause, Error, Kind, Result};
use crate::plan::SignIn;
use crate::sessions::Outlook;
use crate::sessions::sign_in::Keeper;
use crate::subject::{Asker, Command, Subject};
use crate::system::System;
use crate::system::clock::{format_span, format_time};
use crate::system::text::printable;

pub fn run(args: &StatusArgs, system: &System) -> Result<()> {
    let subject = Asker { command: Command::Status, args: &args.subject, system }.subject()?;
    let origin = &subject.chosen_by;
    subject.passed_over.iter().for_each(|why| system.log.tell(format_args!("{why}")));
    let (identity, outlook) = examine(&subject)?;
    let is_signed_in = !matches!(outlook, Outlook::NeedsPerson(_));
    super::print(&match args.output {
        Format::Json => {
            let expires = match outlook {
                Outlook::Until(end) | Outlook::SeemsExpired(end) => Some(format_time(end)),
                Outlook::Renews | Outlook::Open | Outlook::NeedsPerson(_) => None,
            };
            let report = json!({
                "signed_in": is_signed_in,
                "identity": identity,
                "expires": expires,
                "renews": matches!(outlook, Outlook::Renews),
                "chosen_by": origin.to_string(),
            });
            format!("{report:#}\n")
        }
        Format::Text => {
            let now = system.clock.now();
            let verdict = match (&outlook, how_long(&outlook, now)) {
                (Outlook::SeemsExpired(end), _) => format!(
                    "These credentials seem to have expired {} ago. Sign in again with the tool that wrote them.",
                    format_span(now - end)
                ),
                (_, Some(span)) => format!("Signed in. {span}"),
                (_, None) => "Not signed in.".into(),
            };
            let identity = printable(identity.as_deref().unwrap_or("none"));
            format!("{verdict}\n  Identity:  {identity}\n  Chosen by: {origin}\n")
        }
    })?;
    match outlook {
        Outlook::NeedsPerson(error) => Err(error.with_kind(Kind::Login)),
        Outlook::Renews | Outlook::Open | Outlook::Until(_) | Outlook::SeemsExpired(_) => Ok(()),
    }
}

/// The identity in words, if there is one, and its outlook.
fn examine(Subject { caller, portal, .. }: &Subject) -> Result<(Option<String>, Outlook)> {
    let system = caller.system();
    let cache = Cache::open_unsealed(system, caller.cache_options());
    if let Some(portal) = portal {
        let keeper = Keeper { system, cache: &cache, sign_in: SignIn::IdentityCenter(portal) };
        let outlook = match keeper.lasts_until() {
            Ok(end) => end.map_or(Outlook::Renews, Outlook::Until),
            Err(error) => Outlook::NeedsPerson(error.remedy(caller.portal_login_line(portal))),
        };
        return Ok((Some(format!("Identity Center at {}", portal.start_url)), outlook));
    }
    let failure = match caller.plan() {
        Ok(plan) => match caller.sessions(&plan, &cache).outlook(caller.cache_options().keyring) {
            Outlook::NeedsPerson(error) if plan.source.is_last_resort() => error,
            Outlook::NeedsPerson(error) => {
                return Ok((
                    Some(plan.to_string()),
                    Outlook::NeedsPerson(caller.with_advice(error, &plan)),
                ));
            }
            outlook => return Ok((Some(plan.to_string()), outlook)),
        },
        Err(error) => error,
    };
    match *failure.cause {
        Cause::NoCredentials(_) => {
            let error = Error::new(Kind::Login, "no AWS identity is set up here")
                .remedy("If your company uses IAM Identity Center, run `eks-token setup`.\nTo ask about an AWS profile, pass --profile NAME.");
            Ok((None, Outlook::NeedsPerson(error)))
        }
        _ => Err(failure),
    }
}

/// A sentence that says how long it is until a person is needed. `None` if that is now.
pub fn how_long(outlook: &Outlook, now: i64) -> Option<String> {
    match outlook {
        Outlook::Renews => {
            Some("Your sign-in renews itself for as long as your organization allows.".into())
        }
        Outlook::Open => Some("These credentials have no known end.".into()),
        Outlook::Until(end) => Some(format!("It lasts for another {}.", format_span(end - now))),
        Outlook::SeemsExpired(_) | Outlook::NeedsPerson(_) => None,
    }
}
