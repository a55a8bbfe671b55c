//! The contents of a sign-in's file, in the AWS CLI's format.
//!
//! The AWS CLI and the SDKs read and write the same file. Fields that we do not know are therefore
//! kept, and are written back unchanged.

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::Digest;
use crate::system::secret::{Secret, SecretJson};

/// A sign-in to IAM Identity Center, or one that `aws login` made. Times are RFC 3339 text.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredSignIn {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access_token: Option<AccessToken>,
    /// When Identity Center's access token expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registration_expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_token: Option<Secret>,
    /// Written only by `aws login`. The token's issuer claim shows the region of the sign-in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id_token: Option<Secret>,
    /// Written only by `aws login`: the private key, in PEM, to which the refresh token is bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dpop_key: Option<Secret>,
    /// The only field that eks-token adds to the format. Its form is `FIRST:CURRENT`: the digest of
    /// the sign-in's first access token, and the digest of the token that our last refresh wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eks_token_lineage: Option<String>,
    #[serde(flatten)]
    pub other_fields: SecretJson,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum AccessToken {
    IdentityCenter(Secret),
    Console(ConsoleKeys),
}

/// The credentials of an `aws login` session. Keep the fields in this order, which is the AWS
/// CLI's, because a digest of their JSON is part of cache keys.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConsoleKeys {
    pub access_key_id: String,
    pub secret_access_key: Secret,
    pub session_token: Secret,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_id: Option<String>,
    pub expires_at: String,
    #[serde(flatten)]
    pub other_fields: SecretJson,
}

impl StoredSignIn {
    pub fn portal_token(&self) -> Option<&Secret> {
        match self.access_token.as_ref()? {
            AccessToken::IdentityCenter(token) => Some(token),
            AccessToken::Console(_) => None,
        }
    }

    pub fn console_keys(&self) -> Option<&ConsoleKeys> {
        match self.access_token.as_ref()? {
            AccessToken::IdentityCenter(_) => None,
            AccessToken::Console(keys) => Some(keys),
        }
    }

    /// Identifies this sign-in in cache keys. The value stays the same when we refresh the access
    /// token, so cached sessions remain usable. If anything else replaces the token, a different
    /// user may have signed in, so the value changes.
    pub fn lineage(&self) -> String {
        let current = self.access_token_digest();
        match self.eks_token_lineage.as_ref().and_then(|field| field.split_once(':')) {
            Some((first, written)) if written == current => first.into(),
            _ => current,
        }
    }

    /// Marks this as the result of refreshing the sign-in whose [`Self::lineage`] is `lineage`.
    pub fn continue_lineage(&mut self, lineage: &str) {
        self.eks_token_lineage = Some(format!("{lineage}:{}", self.access_token_digest()));
    }

    pub fn to_json(&self) -> Zeroizing<String> {
        to_json(self)
    }

    fn access_token_digest(&self) -> String {
        Digest::builder("login").add(to_json(&self.access_token)).finish().to_string()
    }
}

fn to_json(value: &impl Serialize) -> Zeroizing<String> {
    Zeroizing::new(serde_json::to_string(value).expect("every key is a string"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn with_token(token: &str) -> StoredSignIn {
        serde_json::from_value(json!({"accessToken": token})).unwrap()
    }

    #[test]
    fn only_our_own_refresh_keeps_the_lineage() {
        let (first, mut refreshed) = (with_token("one"), with_token("two"));
        refreshed.continue_lineage(&first.lineage());
        assert_eq!(refreshed.lineage(), first.lineage());

        // Another tool replaces the token, and keeps the fields that it does not know.
        refreshed.access_token = with_token("three").access_token;
        assert_ne!(refreshed.lineage(), first.lineage());
    }

    #[test]
    fn fields_that_we_do_not_know_are_written_back() {
        let keys = json!({"accessKeyId": "a", "secretAccessKey": "b", "sessionToken": "c", "expiresAt": "d", "scope": [1]});
        for file in [
            json!({"accessToken": "one", "refreshToken": "two", "receivedAt": {"seconds": 1.5}}),
            json!({"accessToken": keys, "tokenType": "aws_sigv4"}),
        ] {
            let stored: StoredSignIn = serde_json::from_str(&file.to_string()).unwrap();
            assert_eq!(serde_json::from_str::<Value>(&stored.to_json()).unwrap(), file);
        }
    }
}
