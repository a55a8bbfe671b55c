//! Validates the cluster's name or ID, and reads it from the Kubernetes client's
//! `KUBERNETES_EXEC_INFO` when no option supplies it.

use serde_json::Value;

use crate::auth::aws::arn::Arn;
use crate::auth::exec_credential::EXTENSION;
use crate::auth::identity::non_blank;
use crate::auth::token::host::checked_region;
use crate::error::{Error, Result};
use crate::system::text;

/// Returns the cluster's name or ID, and its region if there is one, from `spec.cluster.config`.
/// That field lets a client run the same command for many clusters.
///
/// Anyone who can register a cluster with the client can write the field, so it is never used to
/// choose an identity.
pub fn from_config(config: &Value) -> Result<(String, Option<String>)> {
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
        Value::String(text) => Ok(non_blank(Some(text.clone()))),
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
    let check = |region: String| {
        checked_region(&region, |problem| Error::usage(format!("its `region` {problem}")))
    };
    Ok((cluster, text("region")?.map(check).transpose()?))
}

/// Validates a cluster name for use with the EKS API. The rules are stricter than those of
/// [`cluster_name`], because the name becomes part of a URL path.
pub fn eks_name(name: String) -> Result<String> {
    let name = cluster_name(text::trim(&name).to_owned())?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed) {
        return Ok(name);
    }
    Err(Error::usage(format!("{name:?} is not the name of an EKS cluster"))
        .remedy("A name begins with a letter or a digit, and may also hold - and _."))
}

/// Validates a cluster name to sign a token for. An ARN is rejected, because the cluster would not
/// accept a token that is signed for it.
pub fn cluster_name(name: String) -> Result<String> {
    match Arn::of_cluster(&name) {
        Some(arn) => Err(Error::usage("the cluster's name is an ARN, and the cluster would refuse a token that is signed for that")
            .remedy(format!("Use the name alone: {}", arn.name().escape_debug()))),
        None => cluster_id(name),
    }
}

/// Validates a cluster ID or name. It becomes the value of the signed `x-k8s-aws-id` header, so it
/// may contain only visible ASCII characters.
pub fn cluster_id(id: String) -> Result<String> {
    if id.starts_with("file://") || id.starts_with("fileb://") {
        return Err(Error::usage("the cluster's name cannot be read from a file:// address")
            .remedy("Pass the name itself."));
    }
    match id.chars().find(|c| !c.is_ascii_graphic()) {
        Some(c) => {
            Err(Error::usage(format!("the cluster's name holds {c:?}, as no cluster's does"))
                .remedy("Correct the name."))
        }
        None => Ok(id),
    }
}
