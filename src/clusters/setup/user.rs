//! Names the kubeconfig users that `setup` writes, and recognizes, updates and removes them in
//! later runs.

use std::collections::HashMap;
use std::path::PathBuf;

use super::migration;
use super::portal::RoleId;
use crate::auth::arguments::TokenRequest;
use crate::auth::aws::arn::Arn;
use crate::auth::identity::{self, Options, Portal};
use crate::clusters::entry_template::EntryTemplate;
use crate::kubeconfig::program::is_path;
use crate::kubeconfig::{Context, Draft, Kubeconfig, User};
use crate::system::Env;

/// A kubeconfig user that `setup` wrote, and whose identity has not been changed since.
pub struct SetupUser {
    name: String,
    pub role: RoleId,
    pub cluster_arn: String,
    /// The portal's start URL. This and `login` are empty if the entry's `[sso-session]` is
    /// missing.
    pub start_url: String,
    pub sign_in_file: PathBuf,
    /// The AWS config file that the exec entry's `env` names, if any.
    pub aws_config_file: Option<String>,
}

/// Returns the name of the kubeconfig user for a role and a cluster. The name contains nothing that
/// can change, so a later run finds the user's contexts even if they have been renamed.
pub fn name(role: &str, cluster_arn: &str) -> String {
    format!("sso/{role}@{cluster_arn}")
}

/// Returns the kubeconfig users that `setup` wrote, in two lists: those that still have their
/// original identity, and the names of those whose identity has been edited.
pub fn all<'a>(config: &'a Kubeconfig, env: &Env) -> (Vec<SetupUser>, Vec<&'a str>) {
    let (mut users, mut changed, mut sign_ins) = (Vec::new(), Vec::new(), HashMap::new());
    for user in config.visible_users() {
        let Some((role, arn)) = parse_name(&user.name) else { continue };
        let Some((get, exec)) =
            request_if_unchanged(user, arn.account, role, env).zip(user.exec.as_ref())
        else {
            changed.push(user.name.as_str());
            continue;
        };
        let Options { sso_session, sso_start_url, sso_region, .. } = get.options.clone();
        // The result is cached, because thousands of kubeconfig users may share a few sign-ins, and
        // each lookup reads the AWS config file.
        let sign_in = sign_ins
            .entry((sso_session, sso_start_url, sso_region, &exec.env))
            .or_insert_with(|| {
                let portal =
                    identity::named_portal(&get.options, &exec.environment(env)).ok().flatten();
                portal
                    .map(|portal| (portal.start_url, portal.sign_in_file.path))
                    .unwrap_or_default()
            });
        let (start_url, sign_in_file) = sign_in.clone();
        let role = RoleId { account: arn.account.into(), name: role.into() };
        users.push(SetupUser {
            name: user.name.clone(),
            role,
            cluster_arn: arn.to_string(),
            start_url,
            sign_in_file,
            aws_config_file: exec
                .environment(&Env::default())
                .get("AWS_CONFIG_FILE")
                .map(Into::into),
        });
    }
    (users, changed)
}

/// Returns the contexts of `users`. A context that someone has pointed at another cluster entry no
/// longer belongs to `setup`, and is left out.
pub fn contexts<'a>(users: &[&SetupUser], draft: &Draft<'a>) -> Vec<&'a Context> {
    let of_user = |user: &&SetupUser| {
        let contexts = draft.contexts_using(&user.name).iter().copied();
        contexts.filter(|it| it.cluster.as_ref() == Some(&user.cluster_arn)).collect::<Vec<_>>()
    };
    users.iter().flat_map(of_user).collect()
}

/// Removes the contexts of `users`, and then the user and cluster entries that no other context
/// needs.
pub fn remove(users: &[&SetupUser], draft: &mut Draft<'_>) {
    draft.remove_contexts(&contexts(users, draft));
    draft.remove_unused(users.iter().map(|it| &*it.name), users.iter().map(|it| &*it.cluster_arn));
}

/// Parses the role name and the cluster ARN out of a [`name`].
fn parse_name(name: &str) -> Option<(&str, Arn<'_>)> {
    let (role, arn) = name.strip_prefix("sso/")?.rsplit_once('@')?;
    Some((role, Arn::of_cluster(arn)?))
}

/// Parses the exec arguments of a kubeconfig user. Returns `None` if the entry has been edited so
/// that it no longer runs eks-token directly as this account and role.
fn request_if_unchanged(user: &User, account: &str, role: &str, env: &Env) -> Option<TokenRequest> {
    let exec =
        user.exec.as_ref().filter(|it| it.is_direct() && user.other_credentials.is_none())?;
    let (get, _) = exec.arguments().request(env).ok()?;
    let Options { sso_account_id, sso_role_name, profile, role_arns, .. } = &get.options;
    let is_same =
        (sso_account_id.as_deref(), sso_role_name.as_deref()) == (Some(account), Some(role));
    (is_same && profile.is_none() && role_arns.is_empty()).then_some(get)
}

/// Returns the updated command and arguments for a kubeconfig user that an earlier run wrote, or
/// `None` to leave it unchanged. Only the options that this run specifies are changed, and none of
/// those changes the identity.
pub fn amended<'a>(
    user: &'a User,
    identity: &Options,
    portal: &Portal,
    template: &'a EntryTemplate,
    env: &Env,
) -> Option<(&'a str, Vec<String>)> {
    let Options { sso_account_id, sso_role_name, sign_in, ca_bundle, .. } = identity.clone();
    let present = request_if_unchanged(user, &sso_account_id?, &sso_role_name?, env)?.options;
    let exec = user.exec.as_ref()?;

    let mut given = Options { sign_in, ca_bundle, ..Options::default() };
    if migration::names_sign_in_in_part(&present, portal, &exec.environment(env)) {
        let Options { sso_session, sso_start_url, sso_region, .. } = identity.clone();
        given = Options { sso_session, sso_start_url, sso_region, ..given };
    }
    let mut given = given.to_arguments();
    given.extend(template.cache.to_arguments());
    let args = exec.arguments().with(&given);

    let has_moved = is_path(&exec.command) && !exec.program.exists();
    let is_replaced = template.absolute || has_moved;
    Some((if is_replaced { template.own.spelled(true) } else { &exec.command }, args))
}
