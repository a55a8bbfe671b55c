//! What a token holds, and which STS host it names.

use harness::{Role, Token};
use serde_json::json;

use crate::support::*;

#[test]
fn a_token_serves_its_own_cluster_alone_and_cannot_be_altered() {
    let sandbox = alice();
    let token = sandbox.get("--region eu-west-1").run().token();
    assert_eq!(sandbox.aws.verify(&token, "prod").unwrap().arn, user("alice"));
    assert!(sandbox.aws.verify(&token, "staging").unwrap_err().contains("SignatureDoesNotMatch"));
    for (from, to, why) in [
        ("X-Amz-Expires=60", "X-Amz-Expires=61", "SignatureDoesNotMatch"),
        ("sts.eu-west-1", "sts.eu-west-2", "SignatureDoesNotMatch"),
        ("amazonaws.com", "example.com", "unexpected hostname"),
        ("GetCallerIdentity", "GetSessionToken", "unexpected action"),
    ] {
        let altered = Token::from_url(&token.url().as_str().replace(from, to));
        let refusal = sandbox.aws.verify(&altered, "prod").unwrap_err();
        assert!(refusal.contains(why), "{to}: {refusal}");
    }
}

#[test]
fn names_the_host_of_each_partition() {
    let sandbox = alice();
    for (region, fips, dual_stack, host) in [
        ("aws-global", false, false, "sts.amazonaws.com"),
        ("us-east-1", false, false, "sts.us-east-1.amazonaws.com"),
        ("ap-southeast-42", false, false, "sts.ap-southeast-42.amazonaws.com"),
        ("us-east-1", true, false, "sts-fips.us-east-1.amazonaws.com"),
        ("eu-west-1", false, true, "sts.eu-west-1.api.aws"),
        ("us-west-2", true, true, "sts-fips.us-west-2.api.aws"),
        ("us-gov-west-1", false, false, "sts.us-gov-west-1.amazonaws.com"),
        ("us-gov-west-1", true, false, "sts.us-gov-west-1.amazonaws.com"),
        ("cn-north-1", false, false, "sts.cn-north-1.amazonaws.com.cn"),
        ("cn-south-9", false, false, "sts.cn-south-9.amazonaws.com.cn"),
        ("cn-north-1", false, true, "sts.cn-north-1.api.amazonwebservices.com.cn"),
        ("eusc-de-east-1", false, false, "sts.eusc-de-east-1.amazonaws.eu"),
        ("us-iso-east-1", false, false, "sts.us-iso-east-1.c2s.ic.gov"),
        ("us-isob-east-1", false, false, "sts.us-isob-east-1.sc2s.sgov.gov"),
        ("eu-isoe-west-1", false, false, "sts.eu-isoe-west-1.cloud.adc-e.uk"),
        ("us-isof-south-1", false, false, "sts.us-isof-south-1.csp.hci.ic.gov"),
    ] {
        sandbox.set_env("AWS_USE_FIPS_ENDPOINT", fips.to_string());
        sandbox.set_env("AWS_USE_DUALSTACK_ENDPOINT", dual_stack.to_string());
        let starts = [
            ("us-gov", "-us-gov"),
            ("cn", "-cn"),
            ("eusc", "-eusc"),
            ("us-iso-", "-iso"),
            ("us-isob", "-iso-b"),
            ("eu-isoe", "-iso-e"),
            ("us-isof", "-iso-f"),
        ];
        let partition = starts.iter().find(|it| region.starts_with(it.0)).map_or("", |it| it.1);
        let role = harness::Role::with_arn(&ADMIN.replace("aws", &format!("aws{partition}")));
        for role in [String::new(), format!("--role-arn {}", sandbox.aws.add_role(role))] {
            let output = sandbox.get(&format!("--region {region} {role}")).run();
            assert_eq!(output.token().host(), host);
            sandbox.caller_of(&output);
        }
    }
}

#[test]
fn fips_and_dual_stack_come_from_the_profile_too() {
    let sandbox = alice();
    sandbox.write_config(
        "[default]\nregion = us-east-2\nuse_fips_endpoint = True\nuse_dualstack_endpoint = true\n",
    );
    assert_eq!(sandbox.get("").run().token().host(), "sts-fips.us-east-2.api.aws");
    let output = sandbox.get("").env("AWS_USE_FIPS_ENDPOINT", "false").run();
    assert_eq!(output.token().host(), "sts.us-east-2.api.aws");
}

#[test]
fn fips_with_no_region_names_a_host_that_exists() {
    let sandbox = alice();
    let output = sandbox.get("").env("AWS_USE_FIPS_ENDPOINT", "true").run();
    assert_eq!(output.token().host(), "sts-fips.us-east-1.amazonaws.com");
    sandbox.caller_of(&output);
}

fn cluster_info(server: &str) -> String {
    let spec = json!({"interactive": false, "cluster": {"server": server, "config": null}});
    json!({"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1", "spec": spec})
        .to_string()
}

#[test]
fn takes_the_region_from_flag_environment_profile_and_server_in_that_order() {
    let sandbox = alice();
    let host = |options: &str, server: &str| {
        let get = sandbox.get(&format!("{AS_ADMIN} {options}"));
        get.env("KUBERNETES_EXEC_INFO", cluster_info(server)).run().token().host()
    };
    let server = "https://0A1B.gr7.eu-north-1.eks.amazonaws.com";
    assert_eq!(host("", "https://kubernetes.test"), "sts.amazonaws.com");
    assert_eq!(host("", server), "sts.eu-north-1.amazonaws.com");
    sandbox.write_config("[default]\nregion = eu-west-1\n");
    assert_eq!(host("", server), "sts.eu-west-1.amazonaws.com");
    sandbox.set_env("AWS_DEFAULT_REGION", "eu-west-2");
    assert_eq!(host("", server), "sts.eu-west-2.amazonaws.com");
    sandbox.set_env("AWS_REGION", "eu-west-3");
    assert_eq!(host("", server), "sts.eu-west-3.amazonaws.com");
    assert_eq!(host("--region us-west-2", server), "sts.us-west-2.amazonaws.com");
}

#[test]
fn reads_the_region_from_each_form_of_server_name() {
    let sandbox = alice();
    for (server, host) in [
        ("https://0a1b.yl4.cn-north-1.eks.amazonaws.com.cn", "sts.cn-north-1.amazonaws.com.cn"),
        ("https://0a1b.gr7.us-west-2.api.aws", "sts.us-west-2.amazonaws.com"),
        ("https://0a1b.gr7.us-west-2.eks.amazonaws.com:443/", "sts.us-west-2.amazonaws.com"),
        ("https://127.0.0.1:6443", "sts.amazonaws.com"),
    ] {
        let output = sandbox.get("").env("KUBERNETES_EXEC_INFO", cluster_info(server)).run();
        assert_eq!(output.token().host(), host, "{server}");
    }
}

#[test]
fn keys_with_no_region_use_the_global_host_and_probe_nothing() {
    let sandbox = alice();
    sandbox.aws.set_instance_role(ADMIN);
    let output = sandbox.get("").env("AWS_STS_REGIONAL_ENDPOINTS", "regional").run();
    assert_eq!(output.token().host(), "sts.amazonaws.com");
    sandbox.caller_of(&output);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_region_cannot_steer_the_token_to_another_host() {
    let sandbox = alice();
    for region in ["example.test/", "eu-west-1.example.test#", "eu west 1"] {
        sandbox.get("").env("AWS_REGION", region).run().fails(CONFIGURATION).mentions(&[region]);
    }
}

#[test]
fn a_role_in_another_partition_is_assumed_there() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.export_keys(&sandbox.aws.user_with_arn("arn:aws-cn:iam::111122223333:user/li"));
    let role = sandbox.aws.add_role(Role::with_arn("arn:aws-cn:iam::111122223333:role/admin"));
    assert_eq!(sandbox.caller(&format!("--region cn-north-1 --role-arn {role}")).principal, role);
    assert_eq!(sandbox.aws.last("AssumeRole").request.host(), "sts.cn-north-1.amazonaws.com.cn");
}

#[test]
fn a_large_token_is_left_to_the_cluster_and_only_a_terminal_is_warned() {
    let sandbox = alice();
    sandbox.aws.set_session_token_length(4096);
    for _cold_then_cached in 0..2 {
        let output = sandbox.get(AS_ADMIN).run();
        assert!(output.succeeds().is_quiet().stdout.len() > 5000);
        let verified = sandbox.eks_token("verify -i prod").input(output.stdout).run();
        verified.succeeds().is_quiet().prints(&[ADMIN]);
    }
    #[cfg(unix)]
    {
        let terminal = harness::Terminal::open();
        sandbox.get(AS_ADMIN).on(&terminal).run().succeeds();
        terminal.wait_for("4,096");
    }
}
