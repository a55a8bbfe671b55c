//! `get`: prints a token for a cluster. This is the command that kubectl runs. `eks get-token` and
//! `token` run it too.

use serde_json::{Value, json};

use crate::auth::arguments::{Output, TokenRequest};
use crate::auth::caller::{Caller, LastFailure, TokenNeeds};
use crate::auth::exec_credential::ExecInfo;
use crate::auth::sources::{Interaction, Purpose};
use crate::auth::token::host::region_of_server;
use crate::auth::token::{Token, size_warning};
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::clock::format_time;
use crate::system::secret::Secret;
use crate::tunnel::{self, Tunnel, TunnelOpener};

pub fn run(get: TokenRequest, system: System) -> Result<()> {
    let tunnel = Tunnel::of_request(&get)?;
    let TokenRequest { cluster, mut options, cache, mfa_code, output, query, tunnel: _ } = get;
    let info = ExecInfo::read(&system.env);
    if let Some(path) = &query {
        // Try `--query` on a dummy credential first, so that a mistyped path fails before any
        // prompt.
        select(info.credential(&Token { value: Secret::new(""), expires: 0 }), path)?;
    }
    options.server_region =
        info.server.as_deref().and_then(region_of_server).or(options.server_region);
    let sign_in = options.sign_in_mode(&system.env, info.interactive == Some(true))?;
    let purpose =
        if info.interactive == Some(false) { Purpose::Unattended } else { Purpose::Attended };
    let interaction = Interaction::new(purpose, mfa_code.as_deref())?;
    let is_exec_credential = output == Output::Json && query.is_none();
    let is_for_a_client = info.present && is_exec_credential;
    let wants_session = tunnel.as_ref().is_some_and(|it| !tunnel::keep_open(it, &system));
    let caller = Caller::new(system, options, cache, interaction);

    let needs = TokenNeeds { cluster: &cluster, is_for_a_client, sign_in, wants_session };
    let (mut token, session) =
        caller.token(needs).inspect_err(|error| LastFailure::record(&caller, &cluster, error))?;
    if let Some(tunnel) = &tunnel {
        let start_command = &|| super::tunnel::start_command(tunnel, &caller);
        TunnelOpener { tunnel, caller: &caller, is_for_a_client, start_command }.open(session)?;
        let System { env, clock, .. } = caller.system();
        if is_exec_credential {
            token.expires = token.expires.min(clock.now() + tunnel::max_token_lifetime(env));
        }
    }
    if let Some(warning) = size_warning(token.value.expose()) {
        caller.system().log.warn_if_terminal(format_args!("{warning}"));
    }
    super::print(&render(&token, &info, output, query.as_deref())?)
}

fn render(token: &Token, info: &ExecInfo, output: Output, query: Option<&str>) -> Result<String> {
    let selected = || query.into_iter().try_fold(info.credential(token), select);
    let mut text = match output {
        Output::Json => selected()?.to_string(),
        Output::Text => as_text(&selected()?),
        Output::Token => token.value.expose().to_owned(),
        Output::Header => format!("Authorization: Bearer {}", token.value.expose()),
        Output::External => {
            json!({"token": token.value.expose(), "expiration": format_time(token.expires)})
                .to_string()
        }
    };
    text.push('\n');
    Ok(text)
}

/// Returns the field of `credential` at `path`, a dotted `--query` path such as `status.token`.
fn select(mut credential: Value, path: &str) -> Result<Value> {
    let field = path
        .split('.')
        .try_fold(&mut credential, |value, name| value.get_mut(name.trim_matches('"')));
    field.map(Value::take).ok_or_else(|| {
        Error::usage(format!("--query {path:?} is not a dotted path to a field"))
            .remedy("Use status.token or status.expirationTimestamp, or pipe the JSON to jq.")
    })
}

/// Formats `value` as the AWS CLI's `--output text` does: an object's strings on one line in key
/// order, and then a line for each nested object.
fn as_text(value: &Value) -> String {
    let Value::Object(object) = value else { return value.as_str().unwrap_or_default().into() };
    let mut fields: Vec<_> = object.iter().collect();
    fields.sort_unstable_by_key(|(name, _)| *name);
    let strings: Vec<_> = fields.iter().filter_map(|(_, value)| value.as_str()).collect();
    let objects = fields
        .iter()
        .filter(|(_, value)| value.as_object().is_some_and(|object| !object.is_empty()));
    objects.fold(strings.join("\t"), |text, (name, value)| {
        format!("{text}\n{}\t{}", name.to_uppercase(), as_text(value))
    })
}
