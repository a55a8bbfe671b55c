//! The cluster that a client names in `spec.cluster.config`, when it runs one command for many.
//!
//! Whoever registers a cluster writes this, so nothing that chooses an identity is read from it.

use serde_json::Value;

use super::get::{cluster_id, cluster_name};
use crate::error::{Error, Result};
use crate::exec::EXTENSION;
use crate::plan::given;
use crate::token::host::is_region;

/// The cluster's name or id, and its region if that is given.
pub fn read(config: &Value) -> Result<(String, Option<String>)> {
    if config.is_null() {
        return Err(Error::usage("no cluster is named").remedy(format!(
            "Pass --cluster-name NAME, or --cluster-id ID.\n\
             To use one command for many clusters, set provideClusterInfo, and put clusterName in each cluster's {EXTENSION} extension."
        )));
    }
    read_keys(config)
        .map_err(|error| error.context(format_args!("the cluster's {EXTENSION} extension")))
}

fn read_keys(config: &Value) -> Result<(String, Option<String>)> {
    let text = |key| match &config[key] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(given(Some(text.clone()))),
        _ => Err(Error::usage(format!("{key} is not a string")).remedy("Put its value in quotes.")),
    };
    let cluster = match (text("clusterName")?, text("clusterId")?) {
        (Some(name), None) => cluster_name(name)?,
        (None, Some(id)) => cluster_id(id)?,
        (None, None) => {
            return Err(Error::usage("it has no clusterName or clusterId")
                .remedy("Add one of them, or pass --cluster-name NAME."));
        }
        (Some(_), Some(_)) => {
            return Err(Error::usage("it has both clusterName and clusterId")
                .remedy("Remove one of the two."));
        }
    };
    match text("region")?.map(|region| region.to_ascii_lowercase()) {
        Some(region) if !is_region(&region) => {
            Err(Error::usage(format!("{region:.80?} is not a region"))
                .remedy("Use a name such as eu-west-1."))
        }
        region => Ok((cluster, region)),
    }
}
