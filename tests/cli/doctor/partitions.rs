//! `setup`, `get` and `doctor` in each partition, none of which may call a host outside it.

use std::collections::BTreeSet;

use harness::{Cluster, START_URL};

use super::world::World;
use crate::partitions::PARTITIONS;
use crate::support::*;

#[test]
fn a_first_day_stays_within_the_partition() {
    each_in_parallel(PARTITIONS, |(partition, region, domain)| {
        let world = World::new();
        let sandbox = &world.sandbox;
        sandbox.use_real_host_names();
        sandbox.write_config("[default]\nregion = eu-west-1\n");
        let cluster = world.serve(Cluster::new("prod", region));

        let setup = sandbox.eks_token(&format!("setup {START_URL} --sso-region {region}")).spawn();
        let page = setup.wait_for_word("/authorize?");
        assert!(page.starts_with(&format!("https://oidc.{region}.{domain}/")), "{page}");
        sandbox.aws.approve_sign_in(&page, "alice");
        setup.wait().succeeds();

        let kubeconfig = sandbox.read(".kube/config");
        assert!(kubeconfig.contains(&format!("arn:{partition}:eks:{region}:")), "{kubeconfig}");
        assert!(kubeconfig.contains(&cluster.endpoint), "{kubeconfig}");
        let options = crate::sources::portal_options().replace(harness::SSO_REGION, region);
        let output = sandbox.get(&format!("{options} --region {region}")).run();
        assert!(sandbox.caller_of(&output).arn.starts_with(&format!("arn:{partition}:sts:")));
        assert_eq!(output.token().host(), format!("sts.{region}.{domain}"));

        let proxy = format!("    proxy-url: {}\n    server:", world.proxy_url());
        sandbox.write(".kube/config", kubeconfig.replace("    server:", &proxy));
        sandbox.eks_token("doctor").diagnose().is_all_ok();

        let family = partition.trim_start_matches("aws-");
        let hosts =
            BTreeSet::from_iter(sandbox.aws.calls().iter().map(|it| it.request.host().to_owned()));
        assert!(
            hosts
                .iter()
                .all(|host| host.contains(&format!(".{family}-")) && host.ends_with(domain)),
            "{hosts:?}"
        );
    });
}
