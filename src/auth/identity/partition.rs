//! Keeps an identity's region in its partition. GovCloud, China and the others each have their own
//! STS, which takes the keys of any other for keys that do not exist.

use super::{Identity, Options, Source};
use crate::auth::aws::arn::Arn;
use crate::auth::token::host::Partition;
use crate::auth::token::regions;
use crate::error::{Error, Result};

/// The region to use instead, if the identity has none in its partition and nobody asked for another.
pub fn better_region(identity: &Identity, options: &Options) -> Result<Option<String>> {
    let Some((name, home)) = home(identity) else { return Ok(None) };
    let region = identity.region.as_deref();
    let partition = Partition::of(Some(home));
    let is_the_instances = region.is_none() && matches!(identity.source, Source::Instance(_));
    if partition == Partition::of(region) || is_the_instances {
        return Ok(None);
    }
    // `arn:aws:` is written out of habit, so it does not outweigh a region that is set.
    let is_certain = partition != Partition::of(None) || matches!(identity.source, Source::Sso(_));
    match region {
        Some(region) if options.region.is_some() || !is_certain => Err(Error::config(format!(
            "{name} is in the partition {}, and cannot be used in {region}, which is in {}",
            partition.name,
            Partition::of(Some(region)).name
        ))
        .remedy(format!(
            "Pass a --region in its partition, such as {home}, or use another identity."
        ))),
        _ => Ok(Some(home.into())),
    }
}

/// The first part of the identity that shows its partition, and a region there.
fn home(identity: &Identity) -> Option<(&str, &str)> {
    let arn = match (&identity.source, identity.roles.first()) {
        (Source::Sso(sso), _) => return Some((&sso.portal.start_url, &sso.portal.region)),
        (Source::WebIdentity(web), _) => &web.role_arn,
        (_, Some(role)) => &role.role_arn,
        (Source::Console(console), None) => &console.session,
        (_, None) => &identity.mfa_session.as_ref()?.mfa.serial,
    };
    Some((arn, regions::oldest_in(Arn::parse(arn)?.partition)?))
}
