//! The kubeconfig users that `setup` writes: their names, and their `exec` sections as plain values.

use serde_json::{Value, json};

use super::record::{Change, Values};
use crate::auth::aws::arn::Arn;
use crate::auth::identity::SHARED_FILES;
use crate::kubeconfig::{Arguments, Draft, NewExec, arguments_in, set_arguments};

pub const COMMAND: &str = "command";
pub const CLUSTER_NAME: &str = "--cluster-name";
pub const CLUSTER_ID: &str = "--cluster-id";
pub const REGION: &str = "--region";
pub const SSO_SESSION: &str = "--sso-session";
pub const START_URL: &str = "--sso-start-url";
pub const SSO_REGION: &str = "--sso-region";
pub const ACCOUNT: &str = "--sso-account-id";
pub const ROLE: &str = "--sso-role-name";
/// The value holds the ARN of each role of the chain, with spaces between them.
pub const ROLE_ARN: &str = "--role-arn";
pub const FORWARD_SESSION_NAME: &str = "--forward-session-name";
pub const SIGN_IN: &str = "--sign-in";
pub const CA_BUNDLE: &str = "--ca-bundle";
pub const CACHE_DIR: &str = "--cache-dir";
pub const KEYRING: &str = "--keyring";
/// The tunnel's port, host and account follow from the cluster, so they are not values.
pub const TUNNEL: &str = "--tunnel";
pub const AWS_CONFIG_FILE: &str = "AWS_CONFIG_FILE";
/// The value of a switch that is present.
pub const ON: &str = "true";

/// The options other than [`TUNNEL`], in the order in which they are written.
const OPTIONS: [&str; 14] = [
    CLUSTER_NAME,
    CLUSTER_ID,
    REGION,
    SSO_SESSION,
    START_URL,
    SSO_REGION,
    ACCOUNT,
    ROLE,
    ROLE_ARN,
    FORWARD_SESSION_NAME,
    SIGN_IN,
    CA_BUNDLE,
    CACHE_DIR,
    KEYRING,
];

/// Returns the name of the kubeconfig user for a role and a cluster. The name contains nothing that
/// can change, so a later run finds the user even if its context has been renamed.
pub fn name(role: &str, cluster_arn: &str) -> String {
    format!("sso/{role}@{cluster_arn}")
}

/// Parses the role name and the cluster ARN out of a [`name`].
pub fn parse_name(name: &str) -> Option<(&str, Arn<'_>)> {
    let (role, arn) = name.strip_prefix("sso/")?.rsplit_once('@')?;
    Some((role, Arn::of_cluster(arn)?))
}

/// Returns the values that the kubeconfig user `name` has now.
pub fn values(draft: &Draft<'_>, name: &str) -> Values {
    let user = draft.fields("user", name);
    let mut values = Values::new();
    for (option, value) in Arguments(&arguments_in(user)).pairs() {
        let Some(key) = OPTIONS.into_iter().chain([TUNNEL]).find(|key| key[2..] == *option) else {
            continue;
        };
        let value = value.unwrap_or(ON);
        let chain =
            values.get(key).filter(|_| key == ROLE_ARN).map(|roles| format!("{roles} {value}"));
        values.insert(key.into(), chain.unwrap_or_else(|| value.into()));
    }
    let variables = user["exec"]["env"].as_array().into_iter().flatten();
    let variables = variables.filter_map(|it| it["name"].as_str().zip(it["value"].as_str()));
    let texts = variables.filter(|(name, _)| SHARED_FILES.contains(name));
    let command = user["exec"][COMMAND].as_str().map(|command| (COMMAND, command));
    values.extend(texts.chain(command).map(|(key, value)| (key.into(), value.into())));
    values
}

/// Returns the `exec` section that has `values`, without its tunnel.
pub fn exec_of(values: &Values) -> NewExec {
    let options = OPTIONS.into_iter().flat_map(|key| words(key, values.get(key)));
    let variables =
        SHARED_FILES.into_iter().filter_map(|name| Some((name.into(), values.get(name)?.clone())));
    NewExec {
        command: values.get(COMMAND).cloned().unwrap_or_default(),
        args: ["get".into()].into_iter().chain(options).collect(),
        env: variables.collect(),
    }
}

/// Applies one change, other than that of the tunnel, and leaves the rest of the entry as it is.
pub fn apply(draft: &mut Draft<'_>, name: &str, Change { key, new, .. }: &Change) {
    draft.edit_entry("user", name, |user| match key.strip_prefix("--") {
        Some(option) => set_arguments(user, |old| match words(key, new.as_ref()) {
            words if words.len() == 2 && key != ROLE_ARN => Arguments(old).with(&words),
            words => [Arguments(old).without(&[option]), words].concat(),
        }),
        None if key == COMMAND => user["exec"][COMMAND] = json!(new),
        None => {
            let mut variables = user["exec"]["env"].as_array().cloned().unwrap_or_default();
            variables.retain(|it| it["name"] != **key);
            variables.extend(new.as_ref().map(|value| json!({"name": key, "value": value})));
            if let Some(Value::Object(exec)) = user.get_mut("exec") {
                match variables.is_empty() {
                    true => exec.shift_remove("env"),
                    false => exec.insert("env".into(), variables.into()),
                };
            }
        }
    });
}

/// Puts the arguments in the order of a new entry's, if they differ from `usual` in nothing else.
pub fn restore_order(draft: &mut Draft<'_>, name: &str, usual: Vec<String>) {
    let sorted = |words: &[String]| {
        let mut words = words.to_vec();
        words.sort_unstable();
        words
    };
    let reorder = |old: &[String]| if sorted(old) == sorted(&usual) { usual } else { old.into() };
    draft.edit_entry("user", name, |user| set_arguments(user, reorder));
}

fn words(key: &str, value: Option<&String>) -> Vec<String> {
    match (key, value) {
        (_, None) => Vec::new(),
        (FORWARD_SESSION_NAME | KEYRING, Some(_)) => vec![key.into()],
        (ROLE_ARN, Some(chain)) => {
            chain.split(' ').flat_map(|arn| [key.into(), arn.into()]).collect()
        }
        (_, Some(value)) => vec![key.into(), value.clone()],
    }
}
