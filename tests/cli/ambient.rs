//! An identity that names no profile does not depend on the one that happens to be selected.

use harness::time::HOUR;
use harness::{FakeAws, START_URL, Sandbox};

use crate::sources::{Source, portal_options};
use crate::support::*;

/// Each way to aim every AWS service at an emulator.
const WAYS: [fn(&Sandbox, &str); 3] = [
    |sandbox, url| drop(sandbox.write_config(format!("[default]\nendpoint_url = {url}\n"))),
    |sandbox, url| sandbox.set_env("AWS_ENDPOINT_URL", url),
    |sandbox, url| {
        let service = |name| format!("{name} =\n  endpoint_url = {url}\n");
        let services = ["sso", "sso_oidc", "sts"].map(service).concat();
        sandbox.write_config(format!("[default]\nservices = local\n[services local]\n{services}"));
    },
];

#[test]
fn its_sign_in_goes_to_no_emulator() {
    for aim in WAYS {
        let (sandbox, emulator) = (sandbox(), FakeAws::start());
        sandbox.use_real_host_names();
        let web = Source::TokenFile.sign_in(&sandbox, "alice").options;
        sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", -HOUR));
        aim(&sandbox, &emulator.url());
        for options in [web, portal_options()] {
            assert_eq!(sandbox.caller(&options).origin, "alice");
        }
        sandbox.run("logout").succeeds().mentions(&["Signed out of acme."]);
        assert_eq!(emulator.connections(), 0);
    }
}

#[test]
fn an_override_for_that_very_service_is_used() {
    let sandbox = sandbox();
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", HOUR));
    sandbox.caller_of(
        &sandbox.get(&portal_options()).env("AWS_ENDPOINT_URL_SSO", sandbox.aws.url()).run(),
    );
    let host = sandbox.aws.url().replace("http://", "");
    assert_eq!(sandbox.aws.last("GetRoleCredentials").request.header("host"), Some(&*host));
}

#[test]
fn it_takes_the_profiles_region_and_does_not_mind_one_that_is_missing_or_broken() {
    for source in [Source::TokenFile, Source::PortalOptions] {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        let profiles =
            "[profile far]\nregion = ap-south-1\nrole_arn = no\n[profile broken]\nno key\n";
        sandbox.write_config(sandbox.read(".aws/config") + profiles);
        for (profile, host) in [
            ("far", "sts.ap-south-1.amazonaws.com"),
            ("absent", "sts.amazonaws.com"),
            ("broken", "sts.amazonaws.com"),
        ] {
            let output = sandbox.get(&options).env("AWS_PROFILE", profile).run();
            assert_eq!(sandbox.caller_of(&output).origin, "alice");
            assert_eq!(output.token().url().host_str(), Some(host));
        }
        sandbox.get(&format!("{options} --profile absent")).run().fails(CONFIGURATION);
    }
}
