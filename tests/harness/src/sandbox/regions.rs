//! Holds the product's table of regions to the data that AWS's own tools carry.

use std::collections::BTreeSet;

use super::Sandbox;

impl Sandbox {
    /// Each region and EKS host that `--region all` asks, for keys whose own region is `home`.
    #[track_caller]
    pub fn places_searched_from(&self, home: &str) -> BTreeSet<(String, String)> {
        self.use_real_host_names();
        self.export_keys(&self.aws.user("alice"));
        let earlier = self.aws.count("ListClusters");
        self.eks_token("kubeconfig add --all --region all")
            .env("AWS_REGION", home)
            .run()
            .succeeds();
        let calls = self.aws.calls_to("ListClusters").into_iter().skip(earlier);
        let place = |call: crate::Call| {
            let scope = call.request.header("authorization").expect("a signature");
            (scope.split('/').nth(2).expect("a region").into(), call.request.host().into())
        };
        calls.map(place).collect()
    }
}
