//! EKS publishes a cluster's next certificate authority before it switches to it.

use harness::net::Authority;
use harness::{Cluster, Fault, Service};

use super::world::World;

#[test]
fn a_published_authority_that_the_kubeconfig_lacks_is_a_warning_that_sync_mends() {
    let mut world = World::new();
    let cluster = world.add("prod", "--profile work");
    let sandbox = &world.sandbox;
    let ca_pem = format!("{}{}", cluster.ca_pem, Authority::generate().pem());
    sandbox.aws.add_cluster(Cluster { ca_pem, ..cluster });

    let facts = ["another certificate authority", "eks-token kubeconfig sync --context prod"];
    sandbox.eks_token("doctor").diagnose().says("cluster", "warning", &facts);
    sandbox.run("kubeconfig sync --context prod").succeeds();
    sandbox.eks_token("doctor").diagnose().is_all_ok();
}

#[test]
fn a_cluster_that_works_passes_whatever_else_eks_says() {
    let mut world = World::new();
    let cluster = world.add("prod", "--profile work");
    let sandbox = &world.sandbox;
    let ca_pem = Authority::generate().pem() + &Authority::generate().pem();
    sandbox.aws.add_cluster(Cluster { ca_pem, ..cluster });
    sandbox.eks_token("doctor").diagnose().is_all_ok();

    sandbox.aws.fail(Service::Eks, Fault::Refuse(403, "AccessDeniedException", "No"));
    sandbox.eks_token("doctor").diagnose().is_all_ok();
}
