//! AWS partitions, region names, and the public STS host names.
//!
//! The SDK's endpoint resolver has the same data, but compiles regular expressions on every run,
//! which is slow. A test checks that the table here agrees with that resolver.

use url::Url;

use crate::error::{Error, Result};
use crate::system::address;

#[derive(Debug, PartialEq, Eq)]
pub struct Partition {
    pub name: &'static str,
    region_prefix: &'static str,
    suffix: &'static str,
    /// The domain of dual-stack hosts, or `None` in partitions whose clusters reject the dual-stack
    /// STS host.
    dual_stack_suffix: Option<&'static str>,
}

/// A region belongs to the first partition whose prefix it has. The last row matches every other
/// region, including future ones.
static PARTITIONS: [Partition; 8] = [
    partition("aws-us-gov", "us-gov-", "amazonaws.com", Some("api.aws")),
    partition("aws-cn", "cn-", "amazonaws.com.cn", Some("api.amazonwebservices.com.cn")),
    partition("aws-eusc", "eusc-de-", "amazonaws.eu", Some("api.amazonwebservices.eu")),
    partition("aws-iso", "us-iso-", "c2s.ic.gov", None),
    partition("aws-iso-b", "us-isob-", "sc2s.sgov.gov", None),
    partition("aws-iso-e", "eu-isoe-", "cloud.adc-e.uk", None),
    partition("aws-iso-f", "us-isof-", "csp.hci.ic.gov", None),
    partition("aws", "", "amazonaws.com", Some("api.aws")),
];

const fn partition(
    name: &'static str,
    region_prefix: &'static str,
    suffix: &'static str,
    dual_stack_suffix: Option<&'static str>,
) -> Partition {
    Partition { name, region_prefix, suffix, dual_stack_suffix }
}

const GLOBAL_HOST: &str = "sts.amazonaws.com";
const GLOBAL_SIGNING_REGION: &str = "us-east-1";

impl Partition {
    /// The partition that `region` is in. With no region, this is the commercial partition, `aws`.
    pub fn of(region: Option<&str>) -> &'static Self {
        let [special @ .., commercial] = &PARTITIONS;
        special
            .iter()
            .find(|partition| region.unwrap_or_default().starts_with(partition.region_prefix))
            .unwrap_or(commercial)
    }

    fn suffixes(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.suffix).chain(self.dual_stack_suffix)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StsHost {
    pub name: String,
    pub signing_region: String,
}

impl StsHost {
    pub fn new(region: Option<&str>, fips: bool, dual_stack: bool) -> Self {
        // The global host has no FIPS or dual-stack variant, so use us-east-1's if one is wanted
        // and there is no region.
        let Some(region) = region.or((fips || dual_stack).then_some(GLOBAL_SIGNING_REGION)) else {
            return Self { name: GLOBAL_HOST.into(), signing_region: GLOBAL_SIGNING_REGION.into() };
        };
        let partition = Partition::of(Some(region));
        let dual_stack_suffix = partition.dual_stack_suffix.filter(|_| dual_stack);
        let plain_host_is_fips = partition.name == "aws-us-gov" && dual_stack_suffix.is_none();
        let service = if fips && !plain_host_is_fips { "sts-fips" } else { "sts" };
        let name = [service, region, dual_stack_suffix.unwrap_or(partition.suffix)].join(".");
        Self { name, signing_region: region.into() }
    }

    /// Parses an STS host name. Returns `None` unless a cluster would accept a token for this host.
    pub fn parse(name: &str) -> Option<Self> {
        if name == GLOBAL_HOST {
            return Some(Self::new(None, false, false));
        }
        let (region, suffix) = name
            .strip_prefix("sts.")
            .or_else(|| name.strip_prefix("sts-fips."))?
            .split_once('.')?;
        let known = is_region(region)
            && Partition::of(Some(region)).suffixes().any(|known| known == suffix);
        known.then(|| Self { name: name.into(), signing_region: region.into() })
    }

    pub fn is_global(&self) -> bool {
        self.name == GLOBAL_HOST
    }
}

/// Validates a region that the user supplied, and returns it in lower case. Regions become part of
/// host names, so any other text must be rejected.
///
/// `error` receives the end of a sentence ("is not a region: …"), and must build an error that says
/// where the text came from.
pub fn checked_region(text: &str, error: impl FnOnce(String) -> Error) -> Result<String> {
    Some(text.to_ascii_lowercase()).filter(|name| is_region(name)).ok_or_else(|| {
        error(format!("is not a region: {text:.80?}")).remedy("Use a name such as eu-west-1.")
    })
}

/// Whether `text` is a region in the same partition as the region `other`.
pub fn is_region_in_partition_of(text: &str, other: &str) -> bool {
    is_region(text) && Partition::of(Some(text)) == Partition::of(Some(other))
}

/// Whether `text` has the form of a region name, such as `eu-west-1`. The region need not exist.
pub fn is_region(text: &str) -> bool {
    let Some((place, number)) = text.rsplit_once('-') else { return false };
    let made_of = |text: &str, allowed: fn(&u8) -> bool| {
        !text.is_empty() && text.as_bytes().iter().all(allowed)
    };
    text.len() < 64
        && place.contains('-')
        && place.split('-').all(|word| made_of(word, u8::is_ascii_lowercase))
        && made_of(number, u8::is_ascii_digit)
}

/// The region in the address of an EKS API server, such as
/// `https://ID.gr7.eu-west-1.eks.amazonaws.com`.
pub fn region_of_server(server: &str) -> Option<String> {
    region_of_url(&address::parse(server, "https")?)
}

/// Like [`region_of_server`], for a parsed URL. Returns `None` if the host is not that of an EKS
/// API server.
pub fn region_of_url(server: &Url) -> Option<String> {
    let host = server.domain()?;
    PARTITIONS.iter().flat_map(Partition::suffixes).find_map(|suffix| {
        let front = host.strip_suffix(suffix)?.strip_suffix('.')?;
        let is_dual_stack = suffix.starts_with("api.");
        let front = front.strip_suffix(".eks").or(is_dual_stack.then_some(front))?;
        front.rsplit('.').next().filter(|region| is_region(region)).map(str::to_owned)
    })
}

#[cfg(test)]
mod tests {
    use aws_sdk_sts::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};

    use super::*;

    const REGIONS: [&str; 11] = [
        "us-east-1",
        "eu-west-3",
        "ap-future-9",
        "us-gov-west-1",
        "cn-north-1",
        "cn-northwest-1",
        "eusc-de-east-1",
        "us-iso-east-1",
        "us-isob-east-1",
        "eu-isoe-west-1",
        "us-isof-south-1",
    ];

    #[test]
    fn hosts_match_the_sdk_resolver() {
        for region in REGIONS {
            for (fips, dual_stack) in [(false, false), (true, false), (false, true), (true, true)] {
                let clusters_accept_it = dual_stack && !region.contains("-iso");
                let params = Params::builder()
                    .region(region)
                    .use_fips(fips)
                    .use_dual_stack(clusters_accept_it)
                    .build()
                    .unwrap();
                let endpoint =
                    pollster::block_on(DefaultResolver::new().resolve_endpoint(&params)).unwrap();
                let host = StsHost::new(Some(region), fips, dual_stack);
                assert_eq!(
                    format!("https://{}", host.name),
                    endpoint.url(),
                    "{region} {fips} {dual_stack}"
                );
                assert_eq!(StsHost::parse(&host.name), Some(host));
            }
        }
    }

    #[test]
    fn without_a_region_only_the_plain_host_is_global() {
        assert_eq!(StsHost::new(None, false, false).name, "sts.amazonaws.com");
        assert_eq!(StsHost::new(None, true, false).name, "sts-fips.us-east-1.amazonaws.com");
        assert_eq!(StsHost::new(None, false, true).name, "sts.us-east-1.api.aws");
    }

    #[test]
    fn other_hosts_are_not_sts() {
        for host in [
            "sts.eu-west-1.amazonaws.com.example.com",
            "sts.eu-west-1.amazonaws.com:443",
            "sts.s3.amazonaws.com",
            "sts.cn-north-1.amazonaws.com",
            "sts.us-iso-east-1.api.aws.ic.gov",
            "vpce-1.sts.eu-west-1.vpce.amazonaws.com",
        ] {
            assert_eq!(StsHost::parse(host), None, "{host}");
        }
    }

    #[test]
    fn finds_the_region_in_a_server_address() {
        for (server, want) in [
            ("https://AB12.gr7.eu-west-1.eks.amazonaws.com", Some("eu-west-1")),
            ("https://AB12.yl4.cn-north-1.eks.amazonaws.com.cn:443/", Some("cn-north-1")),
            ("https://ab12.gr7.us-gov-west-1.api.aws", Some("us-gov-west-1")),
            ("https://ab12.gr7.cn-north-1.api.amazonwebservices.com.cn", Some("cn-north-1")),
            ("https://api.eu-west-1.example.com", None),
            ("https://127.0.0.1:6443", None),
            ("https://ab12.gr7.eu-west-1.eks.amazonaws.com:443@example.com", None),
            ("https://example.com?.eu-west-1.eks.amazonaws.com", None),
        ] {
            assert_eq!(region_of_server(server).as_deref(), want, "{server}");
        }
    }
}
