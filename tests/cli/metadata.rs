//! Pod Identity, ECS tasks and EC2 instance roles.

use std::time::Duration;

use harness::net::ClosedPort;
use harness::time::MINUTE;
use harness::{Fault, Role, Service};

use crate::sources::WORKLOAD;
use crate::support::*;

#[test]
fn the_token_file_beats_the_variable_and_may_end_in_a_newline() {
    let sandbox = sandbox();
    let file = sandbox.inject_pod_identity(WORKLOAD);
    sandbox.write(&file, sandbox.read(&file) + "\n");
    sandbox.set_env("AWS_CONTAINER_AUTHORIZATION_TOKEN", sandbox.aws.pod_identity_token(ADMIN));
    assert_eq!(sandbox.caller("").principal, WORKLOAD);
    sandbox.unset_env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    assert_eq!(sandbox.caller("").principal, ADMIN);
}

#[test]
fn a_task_needs_no_token_and_its_endpoint_may_use_tls() {
    let sandbox = sandbox();
    sandbox.aws.set_task_role(WORKLOAD);
    for base in [
        sandbox.aws.url(),
        sandbox.aws.tls_url(),
        sandbox.aws.url().replace("127.0.0.1", "localhost"),
    ] {
        sandbox.set_env("AWS_CONTAINER_CREDENTIALS_FULL_URI", format!("{base}/v1/credentials"));
        assert_eq!(sandbox.caller("").principal, WORKLOAD);
    }
    assert_eq!(sandbox.aws.count("ContainerCredentials"), 3, "the address is part of the key");
}

#[test]
fn a_bad_token_file_is_an_error_and_never_the_nodes_role() {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(ADMIN);
    let file = sandbox.inject_pod_identity(WORKLOAD);
    sandbox.write(&file, sandbox.read(&file) + "\r\nX-Evil: 1");
    sandbox.get("").run().fails(CONFIGURATION);
    std::fs::remove_file(&file).unwrap();
    sandbox.get("").run().fails(CONFIGURATION).mentions(&[file.to_str().unwrap()]);
    assert_eq!(sandbox.aws.connections(), 0);

    sandbox.write(&file, "unknown");
    sandbox.get("").run().fails(REFUSED).mentions(&["Service account token cannot be verified"]);
}

#[test]
fn a_hop_refused_after_pod_identity_mentions_tag_session() {
    let sandbox = sandbox();
    sandbox.inject_pod_identity(WORKLOAD);
    sandbox.aws.add_role(Role::with_arn(ADMIN).trusts(&user("someone-else")));
    sandbox.get(AS_ADMIN).run().fails(REFUSED).mentions(&["sts:TagSession"]);
}

#[test]
fn short_credentials_bound_the_token_and_a_pods_expired_ones_are_not_used() {
    for is_pod in [true, false] {
        let sandbox = sandbox();
        sandbox.aws.set_instance_role(WORKLOAD);
        if is_pod {
            sandbox.inject_pod_identity(WORKLOAD);
            sandbox.aws.add_role(Role::with_arn(WORKLOAD).sessions_last(-MINUTE));
            sandbox.get("").run().fails(CONFIGURATION).mentions(&["expired"]);
        }
        sandbox.aws.add_role(Role::with_arn(WORKLOAD).sessions_last(4 * MINUTE));
        assert_near(sandbox.get("").run().expiry(), sandbox.local_now() + 3 * MINUTE);
    }
}

#[test]
fn an_instance_supplies_the_region_unless_one_is_configured() {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(WORKLOAD);
    for (options, region) in
        [("", "ap-south-1"), ("--region eu-west-1", "eu-west-1"), ("", "ap-south-1")]
    {
        let output = sandbox.get(options).run();
        assert_eq!(output.token().host(), format!("sts.{region}.amazonaws.com"));
        assert_eq!(sandbox.caller_of(&output).principal, WORKLOAD);
    }
    assert!(sandbox.aws.calls().iter().all(|call| call.refusal.is_none()));
}

#[test]
fn a_role_on_an_instance_is_assumed_and_signed_in_the_instances_region() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.aws.set_instance_role(WORKLOAD);
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    for cluster in ["prod", "staging"] {
        let output = sandbox.run(&format!("get --cluster-name {cluster} {AS_ADMIN}"));
        assert_eq!(output.token().host(), "sts.ap-south-1.amazonaws.com");
    }
    assert_eq!(sandbox.aws.last("AssumeRole").request.host(), "sts.ap-south-1.amazonaws.com");
}

#[test]
fn a_pod_does_not_ask_the_node_for_a_region() {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(ADMIN);
    sandbox.inject_pod_identity(WORKLOAD);
    assert_eq!(sandbox.get("").run().token().host(), "sts.amazonaws.com");
    assert_eq!(sandbox.aws.actions(), ["ContainerCredentials"]);
}

#[test]
fn metadata_can_be_switched_off() {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(WORKLOAD);
    sandbox.caller("");
    let connections = sandbox.aws.connections();
    sandbox.get("").env("AWS_EC2_METADATA_DISABLED", "TRUE").run().fails(CONFIGURATION);
    assert_eq!(sandbox.aws.connections(), connections);
}

#[test]
fn off_ec2_the_answer_is_no_credentials_not_a_network_error() {
    let (sandbox, dead) = (sandbox(), ClosedPort::reserve());
    let get = || sandbox.get("").deadline(Duration::from_secs(25));
    get()
        .env("AWS_EC2_METADATA_SERVICE_ENDPOINT", dead.url("http"))
        .run()
        .fails(CONFIGURATION)
        .mentions(&["credentials"]);
    sandbox.aws.fail(Service::Imds, Fault::Silence);
    get().run().fails(CONFIGURATION).mentions(&["credentials"]);
}
