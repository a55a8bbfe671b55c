//! Our table of regions and the fake's list of errors, held to the data that the AWS CLI carries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harness::{ModelledError, Service};
use serde_json::Value;

use crate::support::{installed, sandbox};

fn botocore_data() -> PathBuf {
    let libraries = installed("peers/lib").read_dir().unwrap();
    let mut folders =
        libraries.map(|it| it.unwrap().path().join("site-packages/awscli/botocore/data"));
    folders.find(|folder| folder.exists()).expect("botocore's data")
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn every_region_in_which_botocore_knows_eks_is_searched() {
    let data = read(&botocore_data().join("endpoints.json"));
    let partitions = data["partitions"].as_array().unwrap();
    assert!(partitions.len() >= 8);
    for partition in partitions {
        let endpoints = partition["services"]["eks"]["endpoints"].as_object().unwrap();
        let regions: BTreeSet<_> =
            endpoints.keys().filter(|it| !it.contains("fips")).cloned().collect();
        let (sandbox, home) = (sandbox(), regions.last().unwrap());
        let searched =
            || BTreeSet::from_iter(sandbox.places_searched_from(home).into_iter().map(|it| it.0));
        // The SDK's list may be newer.
        assert_eq!(
            Vec::from_iter(regions.difference(&searched())),
            [""; 0],
            "add these to src/token/regions.rs"
        );

        let has_fips =
            |region: &&String| endpoints[*region]["variants"].to_string().contains("\"fips\"");
        let with_fips: BTreeSet<_> = regions.iter().filter(has_fips).cloned().collect();
        if !with_fips.is_empty() {
            sandbox.set_env("AWS_USE_FIPS_ENDPOINT", "true");
            assert_eq!(searched(), with_fips);
        }
    }
}

#[test]
fn the_fake_has_every_error_of_botocores_models() {
    let ours = ModelledError::all();
    for (service, folder) in [
        (Service::Sts, "sts"),
        (Service::Sso, "sso"),
        (Service::SsoOidc, "sso-oidc"),
        (Service::Signin, "signin"),
        (Service::Eks, "eks"),
        (Service::Container, "eks-auth"),
    ] {
        let version = botocore_data().join(folder).read_dir().unwrap().next().unwrap().unwrap();
        let model = read(&version.path().join("service-2.json"));
        let actions = ours.iter().filter(|it| it.service == service).map(|it| it.action);
        for action in BTreeSet::from_iter(actions) {
            let operation =
                if service == Service::Container { "AssumeRoleForPodIdentity" } else { action };
            let operation = model["operations"].get(operation).expect(action);
            for name in operation["errors"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| it["shape"].as_str().unwrap())
            {
                let shape = &model["shapes"][name];
                let code = shape["error"]["code"].as_str().unwrap_or(name);
                let status = shape["error"]["httpStatusCode"].as_u64();
                let has = |reason: Option<&str>| {
                    ours.iter().any(|it| {
                        (it.action, it.code) == (action, code)
                            && status.is_none_or(|status| status == u64::from(it.status))
                            && (reason.is_none() || it.reason == reason)
                    })
                };
                let reasons = shape["members"]["reason"]["shape"]
                    .as_str()
                    .map(|it| &model["shapes"][it]["enum"]);
                let reasons =
                    reasons.and_then(Value::as_array).into_iter().flatten().map(Value::as_str);
                for reason in reasons.chain([None]) {
                    assert!(
                        has(reason),
                        "the fake lacks {status:?} {code} {reason:?} for {action}"
                    );
                }
            }
        }
    }
}
