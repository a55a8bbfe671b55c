//! GovCloud, China and the European Sovereign Cloud, and the table of regions.

use std::collections::{BTreeMap, BTreeSet};

use harness::time::HOUR;
use harness::{ACCOUNT, GITHUB_ISSUER, Role, SSO_REGION, Sandbox, sso_config};
use serde_json::Value;

use crate::identity_center::{WORK, signed_in};
use crate::support::*;

/// A partition, its oldest region, and its domain.
pub const PARTITIONS: [(&str, &str, &str); 3] = [
    ("aws-us-gov", "us-gov-west-1", "amazonaws.com"),
    ("aws-cn", "cn-north-1", "amazonaws.com.cn"),
    ("aws-eusc", "eusc-de-east-1", "amazonaws.eu"),
];

/// Each of the SDK's crates carries AWS's list as JSON, which no API gives out, so it is read from
/// the binary. Gives each domain and partition with its regions.
fn regions_that_the_sdk_knows(sandbox: &Sandbox) -> BTreeMap<(String, String), BTreeSet<String>> {
    let binary = std::fs::read(sandbox.binary()).unwrap();
    let (text, mut known) = (String::from_utf8_lossy(&binary), BTreeMap::<_, BTreeSet<_>>::new());
    for (start, _) in text.match_indices(r#"{"partitions":["#) {
        let list = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next();
        for partition in list.unwrap().unwrap()["partitions"].as_array().unwrap() {
            let [domain, name] =
                ["dnsSuffix", "name"].map(|key| partition["outputs"][key].as_str().unwrap().into());
            let regions = partition["regions"].as_object().unwrap().keys();
            known
                .entry((domain, name))
                .or_default()
                .extend(regions.filter(|it| !it.ends_with("-global")).cloned());
        }
    }
    known
}

#[test]
fn the_regions_and_partitions_are_those_that_the_sdk_knows() {
    let known = regions_that_the_sdk_knows(&sandbox());
    assert!(known.len() >= 8, "{known:?}");
    each_in_parallel(known, |((domain, name), regions)| {
        let sandbox = sandbox();
        let place = |region: &String| (region.clone(), format!("eks.{region}.{domain}"));
        let searched = sandbox.places_searched_from(regions.last().unwrap());
        assert_eq!(
            searched,
            regions.iter().map(place).collect(),
            "update src/auth/token/regions.rs"
        );

        let role =
            sandbox.aws.add_role(Role::with_arn(&format!("arn:{name}:iam::{ACCOUNT}:role/admin")));
        let token = sandbox.get(&format!("--role-arn {role}")).run().token();
        assert!(token.host().ends_with(&domain), "{}", token.host());
    });
}

#[test]
fn a_role_takes_its_own_partition_when_no_region_there_is_set() {
    each_in_parallel(PARTITIONS, |(partition, region, domain)| {
        let sandbox = sandbox();
        sandbox.use_real_host_names();
        sandbox.export_keys(
            &sandbox.aws.user_with_arn(&format!("arn:{partition}:iam::{ACCOUNT}:user/alice")),
        );
        let role = sandbox
            .aws
            .add_role(Role::with_arn(&format!("arn:{partition}:iam::{ACCOUNT}:role/admin")));
        let options = format!("--role-arn {role} --no-cache");
        for ambient in ["", "eu-west-1"] {
            let output = sandbox.get(&options).env("AWS_REGION", ambient).run();
            assert_eq!(sandbox.caller_of(&output).principal, role);
            assert_eq!(output.token().host(), format!("sts.{region}.{domain}"));
        }
        let output = sandbox.get(&format!("{options} --region eu-west-1")).run();
        output.fails(CONFIGURATION).mentions(&[&role, "eu-west-1", "--region", region]);
        let calls = sandbox.aws.calls();
        assert!(calls.iter().all(|call| call.request.host() == format!("sts.{region}.{domain}")));

        sandbox.run("whoami").fails(REFUSED).mentions(&["GovCloud, China", "--region"]);
    });
}

#[test]
fn a_portal_takes_its_own_partition_when_no_region_there_is_set() {
    each_in_parallel(PARTITIONS, |(_, region, domain)| {
        let sandbox = signed_in(HOUR);
        sandbox.use_real_host_names();
        sandbox.write_config(sso_config("work").replace(SSO_REGION, region));
        for ambient in ["", "eu-west-1"] {
            let output = sandbox.get(WORK).env("AWS_REGION", ambient).run();
            assert_eq!(sandbox.caller_of(&output).origin, "alice");
            assert_eq!(output.token().host(), format!("sts.{region}.{domain}"));
        }
    });
}

#[test]
fn a_commercial_arn_does_not_lead_out_of_the_partition_that_is_set() {
    let sandbox = alice();
    let output = sandbox.get(AS_ADMIN).env("AWS_REGION", "us-gov-west-1").run();
    output.fails(CONFIGURATION).mentions(&[ADMIN, "aws-us-gov"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_role_in_china_gets_an_oidc_token_for_china() {
    let sandbox = sandbox();
    let role = Role::with_arn(&format!("arn:aws-cn:iam::{ACCOUNT}:role/deploy"));
    let role = sandbox.aws.add_role(role.trusts_web(GITHUB_ISSUER, "sts.amazonaws.com.cn", "job"));
    sandbox.inject_github_job("job");
    assert_eq!(sandbox.caller(&format!("--web-identity github --role-arn {role}")).principal, role);
}
