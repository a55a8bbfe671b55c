//! `credential_process`, and running helpers in general.

use std::time::Duration;

use serde_json::Value;

use super::{Broker, withheld};
use crate::error::{Error, Result};
use crate::plan::Helper;
use crate::secret::{Keys, Secret, is_key_part, redact};
use crate::system::{Env, child, clock};

/// A helper may wait for a person to sign in.
const PATIENCE: Duration = Duration::from_secs(300);

pub fn credentials(broker: &Broker<'_>, helper: &Helper) -> Result<Keys> {
    if !broker.interaction.may_run_helper {
        return Err(withheld(format!("it needs the credential_process {}", helper.words[0])));
    }
    let output = run(broker, "the credential_process", &helper.words)?;
    parse_output(&output).map_err(|problem| {
        Error::config(format!("the credential_process {} printed {problem}", helper.words[0]))
            .remedy(r#"It must print only {"Version": 1, "AccessKeyId": …, "SecretAccessKey": …}, and any SessionToken and Expiration."#)
    })
}

/// Returns what the program printed. `role` says what it is to us.
pub fn run(broker: &Broker<'_>, role: &str, words: &[String]) -> Result<String> {
    let Broker { system, cache, interaction, .. } = broker;
    let title = format!("{role} {}", words[0]);
    let mut words = words.to_vec();
    if words[0].starts_with("~/") {
        words[0] = system.env.expand_path(&words[0]).display().to_string();
    }

    system.log.note(format_args!("running {title}"));
    let output =
        child::run(&words, &cache.helper_environment(), interaction.terminal().ok(), PATIENCE);
    system.deadline.restart();
    let output = output.map_err(|cause| {
        Error::config(format!("cannot run {title}: {cause}"))
            .remedy("Check that it is on PATH, or give its full path, in quotes if that holds a space. It runs without a shell.")
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let error = Error::config(format!("{title} failed ({})", output.status))
        .remedy("Run it by hand to see what it needs.");
    Err(Error { helper_stderr: Some(presentable(&output.stderr, &system.env).into()), ..error })
}

/// Without control characters, or the secrets that we handed to the helper.
fn presentable(stderr: &str, env: &Env) -> String {
    let secrets: Vec<_> = env.secrets().map(Secret::new).collect();
    redact(stderr, &secrets.iter().collect::<Vec<_>>())
        .replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

/// The error says what is wrong, and never quotes the output.
pub fn parse_output(output: &str) -> std::result::Result<Keys, String> {
    let json = serde_json::from_str(output)
        .ok()
        .filter(Value::is_object)
        .ok_or("something that is not a JSON object")?;
    if json["Version"] != 1 {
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
    let expires = optional("Expiration")?
        .map(|text| clock::parse_time(text).ok_or("an Expiration that is not an ISO 8601 time"));
    Ok(Keys {
        access_key_id: required("AccessKeyId")?.into(),
        secret_access_key: Secret::new(required("SecretAccessKey")?),
        session_token: key_part("SessionToken")?.map(Secret::new),
        expires: expires.transpose()?,
    })
}
