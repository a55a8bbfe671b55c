//! Types for secrets, which cannot be printed by accident and are wiped from memory when dropped,
//! and functions that redact secrets from text.

mod names;

use std::ops::Deref;
use std::{fmt, io};

use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zeroize::{Zeroize, Zeroizing};

pub use names::{is_secret_name, is_secret_variable};

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(Zeroizing<String>);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(Zeroizing::new(value.into()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<redacted>")
    }
}

/// JSON that may contain secrets anywhere. All its string values are wiped when it is dropped.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SecretJson(pub Value);

impl Deref for SecretJson {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Drop for SecretJson {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

fn wipe(value: &mut Value) {
    match value {
        Value::String(text) => text.zeroize(),
        Value::Array(items) => items.iter_mut().for_each(wipe),
        Value::Object(fields) => fields.values_mut().for_each(wipe),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// AWS credentials, long-term or temporary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessKeys {
    pub access_key_id: String,
    pub secret_access_key: Secret,
    pub session_token: Option<Secret>,
    /// When the credentials expire, in Unix seconds by AWS's clock.
    pub expires: Option<i64>,
}

impl AccessKeys {
    /// Builds temporary credentials from a service's response. Returns `None` if any part is
    /// missing or malformed.
    pub fn temporary(id: &str, secret: &str, token: &str, expires: i64) -> Option<Self> {
        let is_complete = expires > 0 && [id, secret, token].into_iter().all(is_key_part);
        is_complete.then(|| Self {
            access_key_id: id.into(),
            secret_access_key: Secret::new(secret),
            session_token: Some(Secret::new(token)),
            expires: Some(expires),
        })
    }

    /// The access key ID with all but its last four characters masked, which is enough to tell two
    /// keys apart.
    pub fn masked_id(&self) -> String {
        let id = &self.access_key_id;
        format!("****{}", &id[id.floor_char_boundary(id.len().saturating_sub(4))..])
    }

    pub fn secrets(&self) -> Vec<&Secret> {
        std::iter::once(&self.secret_access_key).chain(&self.session_token).collect()
    }
}

/// Whether `text` could be an access key ID, a secret key or a session token: it must be non-empty,
/// printable ASCII without spaces. Signing would accept a key that was split in two by pasting, and
/// the cluster would then answer 401 with no explanation.
pub fn is_key_part(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

impl From<&AccessKeys> for aws_credential_types::Credentials {
    fn from(keys: &AccessKeys) -> Self {
        let token = keys.session_token.as_ref().map(|token| token.expose().to_owned());
        Self::new(&keys.access_key_id, keys.secret_access_key.expose(), token, None, "eks-token")
    }
}

/// Returns cryptographically secure random bytes.
pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| io::Error::other("the OS gives no random numbers"))?;
    Ok(bytes)
}

/// Makes text from a server or another program safe to quote in an error. The result is one line of
/// limited length, without control characters. `secrets` are redacted, because servers do echo them
/// back.
pub fn quote_safely(text: &str, secrets: &[&Secret]) -> String {
    const MAX_CHARS: usize = 600;
    let text = redact(text, secrets);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_CHARS) {
        Some((cut, _)) => format!("{}...", &line[..cut]),
        None => line,
    }
}

/// Replaces each of `secrets` in `text` with `<redacted>`, whether it is plain or percent-encoded.
pub fn redact(text: &str, secrets: &[&Secret]) -> String {
    let secrets = secrets.iter().map(|secret| secret.expose()).filter(|secret| !secret.is_empty());
    secrets.fold(text.to_owned(), |text, secret| {
        text.replace(secret, "<redacted>").replace(&url_encode(secret), "<redacted>")
    })
}

/// Percent-encodes all but RFC 3986's unreserved characters, as SigV4 does.
pub fn url_encode(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_loses_secrets_and_control_characters() {
        let secret = Secret::new("a/b+c=");
        let quoted = quote_safely("bad\n\x1b[2J token a/b+c= in ?t=a%2Fb%2Bc%3D", &[&secret]);
        assert_eq!(quoted, "bad [2J token <redacted> in ?t=<redacted>");
    }

    #[test]
    fn quoted_text_is_bounded() {
        assert_eq!(quote_safely(&"é".repeat(5000), &[]).chars().count(), 603);
    }
}
