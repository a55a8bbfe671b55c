//! The kubeconfig users that `setup` writes, and how a later run knows them.

use crate::cli::{self, Get};
use crate::clusters::entry::EntryTemplate;
use crate::identity::Options;
use crate::kubeconfig::User;
use crate::kubeconfig::program::is_path;
use crate::system::Env;

/// It holds nothing that may change, so a later run finds its contexts under any name.
pub fn name(role: &str, cluster_arn: &str) -> String {
    format!("sso/{role}@{cluster_arn}")
}

/// What the user asks for, unless a person has made it someone other than this role.
pub fn request(user: &User, account: &str, role: &str, env: &Env) -> Option<Get> {
    let exec =
        user.exec.as_ref().filter(|it| it.is_direct() && user.other_credentials.is_none())?;
    let get = cli::parse_get(&exec.args, env).ok()?;
    let Options { sso_account_id, sso_role_name, profile, role_arns, .. } = &get.options;
    let is_same =
        (sso_account_id.as_deref(), sso_role_name.as_deref()) == (Some(account), Some(role));
    (is_same && profile.is_none() && role_arns.is_empty()).then_some(get)
}

/// The command and the arguments of a user that an earlier run wrote. Only the options that this
/// run was given change, and none of those decides the identity. `None` leaves the user as it is.
pub fn amended<'a>(
    user: &'a User,
    identity: &Options,
    template: &'a EntryTemplate,
    env: &Env,
) -> Option<(&'a str, Vec<String>)> {
    let Options { sso_account_id, sso_role_name, sign_in, ca_bundle, .. } = identity.clone();
    request(user, &sso_account_id?, &sso_role_name?, env)?;
    let exec = user.exec.as_ref()?;
    let mut given = Options { sign_in, ca_bundle, ..Options::default() }.to_arguments();
    given.extend(template.cache.to_arguments());
    let mut args = exec.args.clone();
    given.chunk_by(|_, next| !next.starts_with("--")).for_each(|option| set(&mut args, option));

    let has_moved = is_path(&exec.command) && !exec.program.exists();
    let is_replaced = template.absolute || has_moved;
    Some((if is_replaced { template.own.spelled(true) } else { &exec.command }, args))
}

/// `option` is a flag, with its value if it takes one. Of several in `args`, the last counts.
fn set(args: &mut Vec<String>, option: &[String]) {
    match args.iter().rposition(|word| word.split('=').next() == Some(&option[0])) {
        Some(at) if args[at].contains('=') => args[at] = option.join("="),
        Some(at) => drop(args.splice(at..args.len().min(at + option.len()), option.to_vec())),
        None => args.extend_from_slice(option),
    }
}
