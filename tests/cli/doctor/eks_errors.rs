//! EKS fails while `doctor` asks why a cluster refuses someone.

use harness::{ACCOUNT, ModelledError, sso_principal};

use super::world::World;
use crate::support::*;

#[test]
fn access_entries_that_cannot_be_read_are_not_taken_for_missing() {
    let errors = ModelledError::all().into_iter().filter(|error| match error.action {
        "ListAccessEntries" => true,
        // Its 404 does mean that the entry is missing.
        "DescribeAccessEntry" => error.status != 404,
        _ => false,
    });
    each_in_parallel(errors, |error| {
        let mut world = World::new();
        world.add_closed("prod", "--profile work");
        let aws = &world.sandbox.aws;
        aws.deny_eks(&sso_principal(ACCOUNT, "Admin"), "ListAccessEntries");
        aws.fail_with(error);

        let facts = ["cannot be read", error.code, &error.message()];
        world.sandbox.eks_token("doctor").diagnose().says("access", "fault", &facts);
        assert_eq!(aws.count(error.action) > 1, error.status >= 500);
    });
}
