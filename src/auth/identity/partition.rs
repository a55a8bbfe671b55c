//! Makes sure that an identity's region is in the same AWS partition as its credentials. GovCloud,
//! China and the other partitions each have their own STS, which rejects the access keys of any
//! other partition as nonexistent.

use super::{Identity, Options, Source};
use crate::auth::aws::arn::Arn;
use crate::auth::token::host::Partition;
use crate::auth::token::regions;
use crate::error::{Error, Result};

/// Returns a region to switch to if the identity's region is unset or in the wrong partition, or
/// `None` if no change is needed. Fails instead of overriding `--region`, or if the partition is in
/// doubt.
pub fn corrected_region(identity: &Identity, options: &Options) -> Result<Option<String>> {
    let Some((name, home)) = partition_evidence(identity) else { return Ok(None) };
    let region = identity.region.as_deref();
    let partition = Partition::of(Some(home));
    let uses_instance_region = region.is_none() && matches!(identity.source, Source::Instance(_));
    if partition == Partition::of(region) || uses_instance_region {
        return Ok(None);
    }
    // People write `arn:aws:` out of habit, so that prefix is not enough to override a configured
    // region.
    let is_partition_certain =
        partition != Partition::of(None) || matches!(identity.source, Source::Sso(_));
    match region {
        Some(region) if options.region.is_some() || !is_partition_certain => {
            Err(Error::config(format!(
                "{name} is in the partition {}, and cannot be used in {region}, which is in {}",
                partition.name,
                Partition::of(Some(region)).name
            ))
            .remedy(format!(
                "Pass a --region in its partition, such as {home}, or use another identity."
            )))
        }
        _ => Ok(Some(home.into())),
    }
}

/// Returns the first start URL or ARN in the identity that shows its partition, and a region in
/// that partition.
fn partition_evidence(identity: &Identity) -> Option<(&str, &str)> {
    let arn = match (&identity.source, identity.roles.first()) {
        (Source::Sso(sso), _) => return Some((&sso.portal.start_url, &sso.portal.region)),
        (Source::WebIdentity(web), _) => &web.role_arn,
        (_, Some(role)) => &role.role_arn,
        (Source::Console(console), None) => &console.session,
        (_, None) => &identity.mfa_session.as_ref()?.mfa.serial,
    };
    Some((arn, regions::oldest_in(Arn::parse(arn)?.partition)?))
}
