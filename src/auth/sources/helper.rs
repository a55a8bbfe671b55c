//! Runs a profile's `credential_process`, and parses the credentials that it prints.

use serde_json::Value;

use super::{SourceContext, program};
use crate::auth::identity::Helper;
use crate::error::{Error, Result};
use crate::system::clock;
use crate::system::secret::{AccessKeys, Secret, SecretJson, is_key_part};

pub fn credentials(io: SourceContext<'_>, helper: &Helper) -> Result<AccessKeys> {
    let output = program::run(io, "the credential_process", &helper.words, helper.key)?;
    parse_output(output.expose()).map_err(|problem| {
        Error::config(format!("the credential_process {} printed {problem}", helper.words[0]))
            .remedy(r#"It must print only {"Version": 1, "AccessKeyId": …, "SecretAccessKey": …}, and any SessionToken and Expiration."#)
    })
}

/// Parses the JSON that a `credential_process` prints. The error completes the sentence "it printed
/// …", and never quotes the output, which may contain secrets.
pub fn parse_output(output: &str) -> std::result::Result<AccessKeys, String> {
    let json = serde_json::from_str::<SecretJson>(output)
        .ok()
        .filter(|json| json.is_object())
        .ok_or("something that is not a JSON object")?;
    if json["Version"].as_f64() != Some(1.0) {
        return Err("a Version other than 1".into());
    }
    let optional = |name: &str| match &json[name] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
        _ => Err(format!("a value for {name} that is not a string")),
    };
    let key_part = |name: &str| match optional(name)? {
        Some(text) if !is_key_part(text) => {
            Err(format!("a value for {name} with a space or a line break in it"))
        }
        text => Ok(text),
    };
    let required = |name: &str| key_part(name)?.ok_or(format!("no {name}"));
    let expires = optional("Expiration")?.map(|text| {
        clock::parse_time(text)
            .ok_or("an Expiration that is not a time such as 2030-01-02T03:04:05Z")
    });
    Ok(AccessKeys {
        access_key_id: required("AccessKeyId")?.into(),
        secret_access_key: Secret::new(required("SecretAccessKey")?),
        session_token: key_part("SessionToken")?.map(Secret::new),
        expires: expires.transpose()?,
    })
}
