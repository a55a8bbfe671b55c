//! `logout`: signs out of the identity that the options name, or out of everything if they name
//! none.

use std::collections::HashSet;
use std::path::PathBuf;

use super::tunnel;
use crate::auth::aws::client::AwsClient;
use crate::auth::aws::settings::Settings;
use crate::auth::cache::{self, Cache, CacheMode};
use crate::auth::caller::Caller;
use crate::auth::identity::{self, Identity, SignIn};
use crate::auth::sessions::{self, SessionStatus};
use crate::auth::sign_in::{SignInRefresher, SignOutResult, check_not_signed_out};
use crate::auth::sign_out::{SignOut, SignOutReport};
use crate::cli::LogoutArgs;
use crate::error::{Error, Result};
use crate::kubeconfig::{Kubeconfig, Paths, Selection};
use crate::subject::{CommandName, IdentityRequest, IdentitySelector, Subject};
use crate::system::{Env, Log, System};

pub fn run(LogoutArgs { all, subject }: LogoutArgs, system: &System) -> Result<()> {
    let args = &IdentitySelector::from(subject);
    let is_named = args.names_a_context() || args.names_an_identity();
    if all && is_named {
        return Err(Error::usage("--all cannot be used with a context or with identity options")
            .remedy("Remove one or the other."));
    }
    let request = IdentityRequest { command: CommandName::Logout, args, system };
    let subjects = if is_named { request.subjects()? } else { Vec::new() };
    let base_caller = request.caller_of_options()?;

    let (environments, mut folders) = environments_and_folders(args, system);
    let callers = subjects.iter().map(|subject| &subject.caller).chain([&base_caller]);
    folders.extend(callers.filter_map(|it| cache_folder(it.system(), it.cache_options())));
    folders.extend(cache_folder(system, &cache::CacheOptions::default()));
    let mut sign_out = SignOut::new(system, folders);
    if !is_named {
        let settings = identity::network_settings_without_profile(&system.env).unwrap_or_default();
        sign_out.everything(
            &base_caller.open_cache(None),
            &AwsClient::new(system, &settings),
            &environments,
        );
    }
    let results: Vec<_> =
        subjects.iter().map(|subject| sign_out_subject(subject, &mut sign_out)).collect();

    let stopped = stop_tunnels(args, is_named, system);

    let mut report = sign_out.finish();
    report.failures.extend(results.into_iter().chain([stopped]).filter_map(Result::err));
    print_report(&report, is_named, &system.log);
    Error::combine("sign out completely", report.failures)?;
    subjects
        .iter()
        .map(|subject| &subject.caller)
        .chain(Some(&base_caller).filter(|_| !is_named))
        .for_each(say_what_still_works);
    Ok(())
}

/// Ends the subject's sign-in, or removes its cached sessions if it has no sign-in.
fn sign_out_subject(subject: &Subject, sign_out: &mut SignOut<'_>) -> Result<()> {
    subject.announce();
    let Subject { caller, portal, .. } = subject;
    let (system, cache) = (caller.system(), caller.open_cache(None));
    let end_sign_in = |sign_out: &mut SignOut<'_>, sign_in: SignIn<'_>, settings: &Settings| {
        // Record which sign-in the start URL refers to. Otherwise, once the sign-in's file is
        // removed, the URL could resolve to a different sign-in.
        if let SignIn::IdentityCenter(portal) = sign_in {
            portal.record_if_inferred(system);
        }
        let refresher = SignInRefresher { system, cache: &cache, sign_in };
        sign_out.sign_in(&refresher, &AwsClient::new(system, settings));
    };
    if let Some(portal) = portal {
        let settings = identity::network_settings(caller.options(), &system.env)?;
        end_sign_in(sign_out, SignIn::IdentityCenter(portal), &settings);
        return Ok(());
    }
    let identity = caller.identity()?;
    let hidden = caller.hidden_profile(&identity).map(|hidden| hidden.meant);
    for identity in hidden.into_iter().chain([identity]) {
        match identity.source.traits().sign_in {
            Some(sign_in) => end_sign_in(sign_out, sign_in, &identity.settings),
            None => sign_out.sessions(&identity),
        }
        sign_out.sessions_of_the_aws_cli(&identity);
    }
    Ok(())
}

/// Stops the tunnels whose credentials came from what was just signed out, and the tunnel of a
/// context that the user named. If nothing was named, stops every tunnel.
fn stop_tunnels(args: &IdentitySelector, is_named: bool, system: &System) -> Result<()> {
    let (context, file) = (args.context.as_deref(), args.kubeconfig.as_deref());
    let named = match args.names_a_context() {
        true => tunnel::entry_of(context, file, &system.env)?.1.tunnel,
        false => None,
    };
    let stopped = tunnel::stop_each(system, |running| {
        !is_named
            || check_not_signed_out(system, &running.provenance).is_err()
            || named.as_ref().is_some_and(|named| running.tunnel.has_same_endpoints(named))
    });
    stopped.map(drop)
}

/// Returns the environments and cache folders that the kubeconfig's exec entries use. Kubeconfig
/// files that cannot be read are skipped.
fn environments_and_folders(args: &IdentitySelector, system: &System) -> (Vec<Env>, Vec<PathBuf>) {
    let paths = Paths::find(args.kubeconfig.as_deref(), &system.env);
    let config = paths.map(|paths| Kubeconfig::load_readable(&paths));
    let mut seen = HashSet::new();
    let place = |selection: Selection<'_>| {
        let invocation = selection.read(&system.env).direct()?;
        let (env, cache) = (invocation.env, invocation.get.cache);
        seen.insert((selection.user.exec.as_ref()?.env.clone(), cache.folder.clone()))
            .then_some(())?;
        Some((env.clone(), cache_folder(&System { env, ..system.clone() }, &cache)?))
    };
    config.iter().flat_map(Kubeconfig::selections).filter_map(place).unzip()
}

/// Returns the cache folder for `options`. The cache mode is ignored, because `logout` removes
/// entries even with `--no-cache`.
fn cache_folder(system: &System, options: &cache::CacheOptions) -> Option<PathBuf> {
    let options = cache::CacheOptions { mode: CacheMode::Normal, ..options.clone() };
    Cache::open_unencrypted(system, &options).path().map(Into::into)
}

fn print_report(report: &SignOutReport, is_named: bool, log: &Log) {
    let is_complete = report.failures.is_empty();
    for (name, result) in &report.sign_ins {
        match result {
            SignOutResult::RequestFailed(error) => log.warn(format_args!(
                "AWS was not told to end your sign-in to {name}: {}\n  To end it there too, sign out in your AWS access portal.",
                error.message()
            )),
            SignOutResult::Ended if !is_complete => log.tell(format_args!("AWS has ended your sign-in to {name}.")),
            SignOutResult::Ended => log.tell(format_args!("Signed out of {name}.")),
            SignOutResult::NotPossible => {}
        }
        match result {
            SignOutResult::RequestFailed(_) if is_complete => log.tell(format_args!("Removed your sign-in to {name} from this machine.")),
            SignOutResult::NotPossible if is_complete => log.tell(format_args!(
                "Removed your sign-in to {name} from this machine. AWS offers no way to end it early."
            )),
            _ => {}
        }
    }
    match report.entries {
        0 if !report.sign_ins.is_empty() || !is_complete => {}
        0 if is_named => log.tell(format_args!(
            "This identity has no sign-in to end. To sign out of everything, run: eks-token logout"
        )),
        0 => log.tell(format_args!("You were not signed in to anything.")),
        1 => log.tell(format_args!("Removed 1 cached session or token. A copy of it elsewhere would work until it expires.")),
        count => log.tell(format_args!(
            "Removed {count} cached sessions and tokens. A copy of them elsewhere would work until they expire."
        )),
    }
}

/// Tells the user if the identity can still get a token. Access keys, a credential helper and a
/// machine's role need no sign-in, and `logout` must not remove them.
fn say_what_still_works(caller: &Caller) {
    let (system, cache) = (caller.system(), caller.cache_options());
    let works = |identity: &Identity| {
        let status = sessions::status(
            &caller.sessions(identity, &Cache::open_unencrypted(system, cache)).context,
            cache.keyring,
        );
        identity.source.traits().sign_in.is_none() && !matches!(status, SessionStatus::NeedsUser(_))
    };
    if let Some(Identity { source, .. }) = caller.identity().ok().filter(works) {
        system.log.tell(format_args!(
            "The {source} can still get a token, because it needs no sign-in. eks-token does not remove it."
        ));
    }
}
