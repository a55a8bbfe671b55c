//! Says which variables, options and fields hold secrets, judging by their names. Dry runs, logs,
//! advice and a tunnel's output all ask here. The names may be any tool's, so the rule errs towards
//! hiding too much.

/// A name that contains one of these holds a secret.
const SECRET_WORDS: [&str; 9] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "access_key",
    "key_data",
    "mfa_code",
];

/// So does a name that begins with one of these. They unlock the vaults of 1Password and Bitwarden.
const SECRET_BEGINNINGS: [&str; 2] = ["op_session", "bw_session"];

/// So does a name that ends in one of these words.
const SECRET_ENDINGS: [&str; 7] = ["_key", "_pass", "_pwd", "_pin", "_pat", "_jwt", "_assertion"];

/// A name with one of these endings says where a secret is or how it is used, as in `tokenFile`.
const SETTING_ENDINGS: [&str; 7] = ["file", "_path", "_dir", "_url", "_uri", "_only", "_ttl"];

/// `name` is that of a variable, an option or a field, in any case, such as `AWS_SECRET_KEY`,
/// `--client-secret` or `client-key-data`.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    // Our own variables are all settings, and a kubeconfig's `client-key` is a path.
    let is_a_setting = name.starts_with("eks_token_")
        || name == "client_key"
        || SETTING_ENDINGS.iter().any(|ending| name.ends_with(ending));
    !is_a_setting
        && (SECRET_WORDS.iter().any(|word| name.contains(word))
            || SECRET_BEGINNINGS.iter().any(|beginning| name.starts_with(beginning))
            || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

/// Whether a variable must be kept out of a command that we print: for its name, or because it is a
/// URL with a user part or a query, where a password or a signature may stand.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    is_secret_name(name) || value.contains("://") && value.contains(['@', '?'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_secrets_from_settings() {
        let secrets = "AWS_SECRET_KEY AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN \
            AWS_VAULT_FILE_PASSPHRASE CIRCLE_OIDC_TOKEN_V2 SYSTEM_ACCESSTOKEN OP_SESSION_acme BW_SESSION \
            SOPS_AGE_KEY MYSQL_PWD db_pass token client-key-data --client-secret --mfa-code";
        let settings = "AWS_PROFILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE EKS_TOKEN_CACHE_DIR PWD \
            DESKTOP_SESSION AWS_SESSION_TOKEN_TTL tokenFile client-key --token-only --sso-session --keyring";
        secrets.split(' ').for_each(|name| assert!(is_secret_name(name), "{name}"));
        settings.split(' ').for_each(|name| assert!(!is_secret_name(name), "{name}"));
    }
}
