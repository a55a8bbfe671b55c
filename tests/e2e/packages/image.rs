//! The container image, built by buildah. The tests reach no registry, so BusyBox stands in for Alpine.

use std::os::unix::fs::{MetadataExt, symlink};
use std::time::Duration;

use harness::{CLUSTER_ISSUER, Role, Sandbox};
use serde_json::Value;

use super::{assert_gives_a_token, shell};
use crate::support::{Cluster, REGION, aws_cli, kubectl, repository, sandbox};

const MAKE_BASE: &str = r#"
mkdir -p base/bin base/etc base/home
cp "$(command -v busybox)" base/bin
for name in sh cp mkdir; do ln -s busybox "base/bin/$name"; done
echo root:x:0:0::/root:/bin/sh >base/etc/passwd
echo root:x:0: >base/etc/group
buildah() { command buildah --root "$PWD/store" --runroot "$PWD/run" --storage-driver vfs "$@"; }
container=$(buildah from scratch)
buildah copy --quiet "$container" base /
buildah commit --quiet "$container" oci-archive:base.tar
"#;

/// Builds the image, unpacks the one for this machine into `root`, and gives each one's settings.
fn build(sandbox: &Sandbox, platforms: &[&str], options: &[&str]) -> Vec<Value> {
    let binaries =
        platforms.iter().map(|platform| format!("linux-{platform}={}", sandbox.binary().display()));
    let image =
        sandbox.command(repository().join("packaging/image")).arg("image.tar").args(binaries);
    image.args(options).deadline(Duration::from_secs(300)).run().succeeds();

    shell(sandbox, "mkdir image root; tar -xf image.tar -C image");
    let blob =
        |of: &Value| format!("image/blobs/{}", of["digest"].as_str().unwrap().replace(':', "/"));
    let json = |path: &str| serde_json::from_str::<Value>(&sandbox.read(path)).unwrap();
    let index = json(&blob(&json("image/index.json")["manifests"][0]));
    let manifests: Vec<_> =
        index["manifests"].as_array().unwrap().iter().map(|it| json(&blob(it))).collect();
    for layer in manifests[0]["layers"].as_array().unwrap() {
        shell(
            sandbox,
            &format!(
                "tar --no-same-owner -xf {0} -C root; tar --numeric-owner -tvf {0} >>listing",
                blob(layer)
            ),
        );
    }
    manifests.iter().map(|it| json(&blob(&it["config"]))).collect()
}

#[test]
fn the_bare_image_is_for_both_architectures_and_its_files_give_a_token() {
    let sandbox = sandbox();

    let images = build(&sandbox, &["x86_64", "aarch64"], &["--target", "bare"]);

    assert_eq!(images.iter().map(|it| &it["architecture"]).collect::<Vec<_>>(), ["amd64", "arm64"]);
    let program = images[0]["config"]["Entrypoint"][0].as_str().unwrap();
    sandbox.write("root/company.pem", sandbox.aws.authority().pem());
    let confined =
        format!("exec env -u HOME AWS_CA_BUNDLE=/company.pem unshare --root root {program} \"$@\"");
    assert_gives_a_token(&sandbox, &sandbox.script("confined", &confined));
}

#[test]
fn the_images_binary_under_the_name_aws_serves_an_unchanged_kubeconfig_in_a_pod() {
    let pod = sandbox();
    shell(&pod, MAKE_BASE);
    let base = format!("BASE=oci-archive:{}", pod.path("base.tar").display());
    let images = build(&pod, &[std::env::consts::ARCH], &["--build-arg", &base]);
    assert_eq!(images[0]["config"]["User"], "65532");
    assert!(pod.read("root/etc/passwd").contains("eks-token:x:65532:"));
    let listing = pod.read("listing");
    assert!(
        listing.lines().any(|it| it.contains(" 65532/65532 ") && it.ends_with("home/eks-token/")),
        "{listing}"
    );

    // This is what the manual's init container does.
    shell(
        &pod,
        "mkdir root/volume; unshare --root root /bin/cp /usr/local/bin/eks-token /volume/aws",
    );
    symlink(pod.path("root/volume/aws"), pod.bin_dir().join("aws")).unwrap();
    assert_eq!(
        pod.bin_dir().join("aws").metadata().unwrap().size(),
        pod.binary().metadata().unwrap().size()
    );

    let (cluster, subject) = (Cluster::start(&pod, "prod"), "system:serviceaccount:ci:runner");
    pod.aws.add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    let role = pod.aws.add_role(Role::named("runner").trusts_web(
        CLUSTER_ISSUER,
        "sts.amazonaws.com",
        subject,
    ));
    cluster.add_admin(&role);
    pod.inject_irsa(&role, subject);
    aws_cli(&pod, &format!("eks update-kubeconfig --name prod --region {REGION}")).run().succeeds();
    assert!(pod.read(".kube/config").contains("command: aws\n"));

    kubectl(&pod, "auth whoami").run().succeeds().prints(&[&role]).is_quiet();
}
