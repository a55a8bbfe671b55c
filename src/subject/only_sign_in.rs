//! The last fallbacks when nothing names an identity: the one sign-in that the kubeconfig's
//! contexts share, or the only `sso-session` in the AWS config file.

use std::collections::HashSet;

use super::{ChosenBy, IdentityRequest, Subject};
use crate::auth::caller::Caller;
use crate::auth::identity::{Identity, Options, Portal, SignIn};
use crate::kubeconfig::Kubeconfig;

/// Returns the sign-in that the kubeconfig's contexts use, or `None` if they use none or several.
/// If they use different identities from one Identity Center sign-in, the subject is that sign-in
/// with no role.
///
/// `base_caller` is the caller built from the command's arguments alone.
pub fn of_contexts(
    request: &IdentityRequest<'_>,
    config: &Kubeconfig,
    base_caller: &Caller,
) -> Option<Subject> {
    let mut seen = HashSet::new();
    let mut signed_in = config.selections().filter_map(|selection| {
        let invocation = selection.read(&request.system.env).direct()?;
        // Skip duplicates. Thousands of contexts may share a few identities, and resolving each one
        // reads the AWS config files.
        let options = Options { region: None, ..invocation.get.options.clone() };
        seen.insert((options.to_arguments(), &selection.user.exec.as_ref()?.env)).then_some(())?;
        let name = &selection.context.name;
        let caller = request.caller_of_entry(name, invocation).ok()?;
        let identity = caller.identity().ok().filter(|identity| sign_in(identity).is_some())?;
        Some((name, caller, identity))
    });
    let (context, caller, identity) = signed_in.next()?;
    let mut is_one_identity = true;
    for (.., other) in signed_in {
        (sign_in(&other)?.file() == sign_in(&identity)?.file()).then_some(())?;
        is_one_identity &= (&other.source, &other.roles) == (&identity.source, &identity.roles);
    }

    let chosen_by = ChosenBy::SignInOfContexts(context.clone());
    Some(match sign_in(&identity)? {
        SignIn::IdentityCenter(portal) if !is_one_identity => {
            let Options { sso_session, sso_start_url, sso_region, .. } = caller.options().clone();
            let profile = identity.profile.clone();
            let options =
                Options { profile, sso_session, sso_start_url, sso_region, ..Options::default() };
            of_portal(base_caller.with_options(options), portal.clone(), chosen_by)
        }
        _ => Subject { caller, portal: None, chosen_by, cluster: None, why_context_skipped: None },
    })
}

/// Returns the sign-in of the AWS config file's `sso-session`, if it has exactly one.
pub fn of_the_only_sso_session(base_caller: &Caller) -> Option<Subject> {
    let [portal] = Portal::all_configured(&base_caller.system().env).ok()?.try_into().ok()?;
    let Portal { session, .. } = &portal;
    let options = Options { sso_session: session.clone(), ..Options::default() };
    Some(of_portal(base_caller.with_options(options), portal, ChosenBy::OnlySsoSession))
}

fn of_portal(caller: Caller, portal: Portal, chosen_by: ChosenBy) -> Subject {
    Subject { caller, portal: Some(portal), chosen_by, cluster: None, why_context_skipped: None }
}

fn sign_in(identity: &Identity) -> Option<SignIn<'_>> {
    identity.source.traits().sign_in
}
