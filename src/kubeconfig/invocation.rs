//! What an exec entry's command line does, as far as its words show.

use serde_json::Value;

use super::entries::Exec;
use super::merged::Selection;
use super::program::{Program, same_file};
use crate::cli::{self, Get};
use crate::error::{Error, Kind, Result};
use crate::exec::{ExecInfo, INFO_VARIABLE};
use crate::system::Env;
use crate::token::host::region_of_server;

/// An entry's request for a token.
pub struct Invocation {
    pub get: Get,
    /// The environment that the plugin gets.
    pub env: Env,
}

impl Invocation {
    pub fn of(selection: &Selection<'_>, inherited: &Env) -> Result<Self> {
        let Selection { cluster, user, .. } = selection;
        let place = format!("the user {} ({})", user.name, user.origin);
        let exec = user.exec.as_ref().filter(|exec| Self::is_direct(exec)).ok_or_else(|| {
            Error::config(format!(
                "{place} does not run eks-token, aws or aws-iam-authenticator directly"
            ))
            .remedy("Pass --profile and the other identity options instead.")
        })?;
        let env = exec.environment(inherited);
        let config = if exec.provide_cluster_info { &cluster.exec_extension } else { &Value::Null };
        let informed = env.with([(INFO_VARIABLE, ExecInfo::passing_on(config))]);
        let mut get = cli::parse_get(&exec.args, &informed)
            .map_err(|error| error.with_kind(Kind::Config).context(place))?;
        get.options.server_region = cluster
            .server
            .as_deref()
            .filter(|_| exec.provide_cluster_info)
            .and_then(region_of_server)
            .or(get.options.server_region);
        Ok(Self { get, env })
    }

    /// Whether the entry runs eks-token, the AWS CLI or aws-iam-authenticator, with no wrapper around it.
    pub fn is_direct(exec: &Exec) -> bool {
        Program::named_by(&exec.command).is_some()
            || std::env::current_exe().is_ok_and(|own| same_file(&own, &exec.program))
    }
}
