//! `setup` writes tunnels that work, and stops those whose contexts it removes.

use harness::{ACCOUNT, Cluster, SSO_REGION, START_URL};
use serde_json::json;

use super::{Private, stand_in};

/// Beside `prod`, which `setup` did not write, `shop` and `web` have their tunnels running.
fn after_setup() -> Private {
    let private = Private::new();
    let sandbox = private.sandbox();
    sandbox.aws.assign(ACCOUNT, "Own", &["Admin"]);
    sandbox.aws.assign("100000000001", "Shop", &["View"]);
    for name in ["shop", "web"] {
        sandbox.aws.add_cluster(cluster(name));
    }
    let file = json!({
        "start-url": START_URL,
        "sso-region": SSO_REGION,
        "region": "eu-west-1",
        "account": format!("!{ACCOUNT}"),
        "alias": "{cluster}",
        "clusters": [{"match": "*", "tunnel": stand_in::line("")}],
    });
    let file = sandbox.write("acme.yaml", file.to_string());
    sandbox.eks_token("setup --from").arg(file).run().succeeds().prints(&["2 clusters open"]);
    assert_eq!(private.runs(), []);

    private.open();
    for name in ["shop", "web"] {
        // Its usual port is the same in every test.
        let port = harness::net::unused_port();
        sandbox.run(&format!("kubeconfig sync --context {name} --tunnel-port {port}")).succeeds();
        private.use_context(name);
    }
    private
}

fn cluster(name: &str) -> Cluster {
    Cluster { account: "100000000001".into(), ..Cluster::new(name, "eu-west-1") }
}

#[test]
fn prune_and_remove_stop_the_tunnels_of_what_they_remove_and_no_others() {
    let private = after_setup();
    let sandbox = private.sandbox();
    sandbox.use_real_host_names();
    sandbox.aws.delete_cluster(&cluster("shop").arn());
    for command in ["setup", "setup --prune --dry-run", "setup --remove --dry-run"] {
        sandbox.run(command).succeeds();
        assert_eq!(private.alive(), [true; 3], "{command}");
    }

    sandbox.run("setup --prune").succeeds().prints(&["Stopped the tunnel to shop."]);
    assert_eq!(private.alive(), [true, false, true]);

    sandbox.run("setup --remove").succeeds().prints(&["Stopped the tunnel to web."]);
    assert_eq!(private.alive(), [true, false, false]);
}

#[test]
fn logout_of_a_profile_that_was_written_later_stops_the_tunnels_of_its_sign_in() {
    let private = Private::new();
    let sandbox = private.sandbox();
    let other_portal = "https://shop.awsapps.com/start";
    sandbox.write_sso_login(other_portal, &sandbox.aws.sso_login("bob", 3600));
    sandbox.aws.assign("100000000001", "Shop", &["View"]);
    sandbox.aws.add_cluster(cluster("shop"));
    let setup =
        format!("setup {other_portal} --sso-region {SSO_REGION} --region eu-west-1 --account Shop");
    sandbox.run(&format!("{setup} --alias {{cluster}}")).succeeds();
    let sync =
        format!("kubeconfig sync --context shop --tunnel-port {}", harness::net::unused_port());
    sandbox.eks_token(&sync).args(["--tunnel", &stand_in::line("")]).run().succeeds();
    private.use_context("shop");

    sandbox.run("setup --write-profiles").succeeds();
    sandbox.run("logout --profile Shop/View").succeeds();
    assert_eq!(private.alive(), [false]);
}
