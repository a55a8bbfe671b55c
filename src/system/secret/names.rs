//! Decides from its name whether a variable, an option or a field holds a secret. Dry runs, logs,
//! advice and a tunnel's output all use this one rule. The names may belong to any tool, so the
//! rule errs towards hiding too much.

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

/// A name that begins with one of these holds a secret. Such variables unlock 1Password and
/// Bitwarden vaults.
const SECRET_PREFIXES: [&str; 2] = ["op_session", "bw_session"];

/// A name that ends with one of these holds a secret.
const SECRET_SUFFIXES: [&str; 7] = ["_key", "_pass", "_pwd", "_pin", "_pat", "_jwt", "_assertion"];

/// A name that ends with one of these is not a secret itself. It says where a secret is or how it
/// is used, as `tokenFile` does.
const SETTING_SUFFIXES: [&str; 7] = ["file", "_path", "_dir", "_url", "_uri", "_only", "_ttl"];

/// Whether a variable, an option or a field with this name holds a secret. The name may be in any
/// style, such as `AWS_SECRET_KEY`, `--client-secret` or `client-key-data`.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    // The "token" in our own name says nothing, and a kubeconfig's `client-key` is a path.
    let name = name.strip_prefix("eks_token_").unwrap_or(&name);
    let is_a_setting =
        name == "client_key" || SETTING_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
    !is_a_setting
        && (SECRET_WORDS.iter().any(|word| name.contains(word))
            || SECRET_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || SECRET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)))
}

/// Whether a variable must be left out of a command that we print. That is so if its name suggests
/// a secret, or if its value is a URL with user info or a query, which may contain a password or a
/// signature.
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
            EKS_TOKEN_TUNNEL_PASSWORD SOPS_AGE_KEY MYSQL_PWD db_pass token client-key-data --client-secret --mfa-code";
        let settings = "AWS_PROFILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE EKS_TOKEN_CACHE_DIR PWD \
            DESKTOP_SESSION AWS_SESSION_TOKEN_TTL tokenFile client-key --token-only --sso-session --keyring";
        secrets.split(' ').for_each(|name| assert!(is_secret_name(name), "{name}"));
        settings.split(' ').for_each(|name| assert!(!is_secret_name(name), "{name}"));
    }
}
