//! The regions that have EKS. The list is hard-coded because no API that every role may call
//! returns it. Tests check it against the SDK's list and botocore's.

use crate::auth::token::host::Partition;

/// The regions that are enabled in every account of their partition. Each partition's oldest region
/// comes first.
const ALWAYS_ENABLED: &str = "us-east-1 us-east-2 us-west-1 us-west-2 ap-northeast-1 ap-northeast-2 \
    ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 ca-central-1 eu-central-1 eu-north-1 \
    eu-west-1 eu-west-2 eu-west-3 sa-east-1 cn-north-1 cn-northwest-1 us-gov-west-1 us-gov-east-1 \
    eusc-de-east-1 us-iso-east-1 us-iso-west-1 us-isob-east-1 us-isob-west-1 eu-isoe-west-1 \
    us-isof-south-1 us-isof-east-1";
/// The regions that an account must opt in to. Every future region will also be opt-in.
const OPT_IN: &str = "af-south-1 ap-east-1 ap-east-2 ap-south-2 ap-southeast-3 ap-southeast-4 \
    ap-southeast-5 ap-southeast-6 ap-southeast-7 ca-west-1 eu-central-2 eu-south-1 eu-south-2 \
    il-central-1 me-central-1 me-south-1 me-west-1 mx-central-1 sa-west-1";

/// All EKS regions in the same partition as `region`. With `fips`, only those where EKS has a FIPS
/// endpoint.
pub fn all_in_partition_of(region: Option<&str>, fips: bool) -> Vec<&'static str> {
    let partition = Partition::of(region);
    let all = ALWAYS_ENABLED.split(' ').chain(OPT_IN.split(' '));
    all.filter(|other| Partition::of(Some(other)) == partition)
        .filter(|other| !fips || other.starts_with("us-"))
        .collect()
}

/// The oldest region of the partition `name`, which is written as in an ARN, such as `aws-cn`.
pub fn oldest_in(name: &str) -> Option<&'static str> {
    ALWAYS_ENABLED.split(' ').find(|region| Partition::of(Some(region)).name == name)
}

pub fn needs_opt_in(region: &str) -> bool {
    !ALWAYS_ENABLED.split(' ').any(|enabled| enabled == region)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::auth::token::host::is_region;

    #[test]
    fn each_partition_has_its_own_regions() {
        assert_eq!(all_in_partition_of(None, false).len(), 36);
        assert!(all_in_partition_of(None, false).into_iter().all(is_region));
        assert_eq!(
            all_in_partition_of(Some("cn-northwest-1"), false),
            ["cn-north-1", "cn-northwest-1"]
        );
        assert_eq!(
            all_in_partition_of(Some("us-gov-east-1"), true),
            ["us-gov-west-1", "us-gov-east-1"]
        );
        assert_eq!(all_in_partition_of(Some("eu-west-1"), true).len(), 4);
    }
}
