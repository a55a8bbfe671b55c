//! Endpoint overrides, proxies and private CAs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness::net::{Authority, ClosedPort, Response, Via};
use harness::{Fault, Sandbox, Service};

use crate::support::*;

/// Assumes a role afresh, and gives the host that was called and the way there.
#[track_caller]
fn route(sandbox: &Sandbox, options: &str) -> (String, Via) {
    let output = sandbox.get(&format!("{AS_ADMIN} --region eu-west-1 --no-cache {options}")).run();
    assert_eq!(sandbox.caller_of(&output).principal, ADMIN);
    assert_eq!(output.token().host(), "sts.eu-west-1.amazonaws.com");
    let request = sandbox.aws.last("AssumeRole").request;
    (request.host().into(), request.via)
}

/// The fake over TLS, on a machine that does not trust its CA.
fn behind_a_private_ca() -> Sandbox {
    let sandbox = alice();
    sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url());
    sandbox.set_env("SSL_CERT_FILE", sandbox.write("public.pem", Authority::generate().pem()));
    sandbox
}

#[test]
fn overrides_steer_our_calls_in_the_clis_order_and_stay_out_of_the_token() {
    let sandbox = alice();
    sandbox.use_real_host_names();
    let host = |options| route(&sandbox, options).0;
    assert_eq!(host(""), "sts.eu-west-1.amazonaws.com");

    let profile = "[default]\nendpoint_url = https://profile.test\n";
    sandbox.write_config(profile);
    assert_eq!(host(""), "profile.test");
    sandbox.write_config(format!(
        "{profile}services = private\n[services private]\n\
         s3 =\n  endpoint_url = https://s3.test\nsts =\n  endpoint_url = https://services.test\n"
    ));
    assert_eq!(host(""), "services.test");
    sandbox.set_env("AWS_ENDPOINT_URL", "https://all.test/");
    assert_eq!(host(""), "all.test");
    sandbox.set_env("AWS_ENDPOINT_URL_STS", "https://vpce-0a1b.sts.vpce.test");
    assert_eq!(host(""), "vpce-0a1b.sts.vpce.test");
    assert_eq!(host("--endpoint-url https://flag.test:8443"), "flag.test:8443");

    sandbox.set_env("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true");
    assert_eq!(host(""), "sts.eu-west-1.amazonaws.com");
    assert_eq!(host("--endpoint-url https://flag.test"), "flag.test");
}

#[test]
fn an_override_works_together_with_fips() {
    let sandbox = alice();
    sandbox.set_env("AWS_USE_FIPS_ENDPOINT", "true");
    let output = sandbox.get(&format!("{AS_ADMIN} --region us-east-1")).run();
    assert_eq!(output.token().host(), "sts-fips.us-east-1.amazonaws.com");
}

#[test]
fn an_override_whose_host_mixes_capitals_and_other_scripts_is_read() {
    let output = alice().get("").env("AWS_ENDPOINT_URL_STS", "http://127.0.Pÿ").run();
    assert_eq!(output.token().host(), "sts.amazonaws.com");
}

#[test]
fn a_malformed_override_is_a_configuration_error() {
    alice()
        .get(AS_ADMIN)
        .env("AWS_ENDPOINT_URL_STS", "not a url")
        .run()
        .fails(CONFIGURATION)
        .mentions(&["AWS_ENDPOINT_URL_STS", "https://HOST"]);
}

#[test]
fn finds_the_proxy_under_each_of_its_names() {
    for name in ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"] {
        let sandbox = alice();
        sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url());
        sandbox.unset_env("NO_PROXY");
        sandbox.unset_env("HTTPS_PROXY");
        assert_eq!(route(&sandbox, "").1, Via::Tls);
        sandbox.set_env(name, sandbox.aws.proxy_url());
        assert_eq!(route(&sandbox, "").1, Via::Proxy, "{name}");
    }
}

// Windows does not tell the two spellings of a variable apart.
#[cfg(unix)]
#[test]
fn an_empty_lower_case_variable_turns_off_the_upper_case_one() {
    let sandbox = alice();
    sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url());
    sandbox.set_env("no_proxy", "");
    assert_eq!(route(&sandbox, "").1, Via::Proxy);
    sandbox.unset_env("no_proxy");
    sandbox.unset_env("NO_PROXY");
    sandbox.set_env("https_proxy", "");
    sandbox.set_env("ALL_PROXY", sandbox.aws.proxy_url());
    assert_eq!(route(&sandbox, "").1, Via::Tls);
}

#[test]
fn no_proxy_exempts_names_and_ranges() {
    let sandbox = alice();
    sandbox.unset_env("NO_PROXY");
    for (name, list, host, via) in [
        ("NO_PROXY", "other.test", "127.0.0.1", Via::Proxy),
        ("NO_PROXY", "other.test, localhost", "localhost", Via::Tls),
        ("no_proxy", "127.0.0.1", "127.0.0.1", Via::Tls),
        ("NO_PROXY", "10.0.0.0/8,127.0.0.0/8", "127.0.0.1", Via::Tls),
        ("NO_PROXY", "*", "localhost", Via::Tls),
        ("NO_PROXY", "*", "127.0.0.1", Via::Tls),
    ] {
        sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url().replace("127.0.0.1", host));
        sandbox.set_env(name, list);
        assert_eq!(route(&sandbox, "").1, via, "{name}={list} for {host}");
        sandbox.unset_env(name);
    }
}

#[test]
fn a_proxy_may_lack_a_scheme_or_carry_a_password() {
    let sandbox = alice();
    sandbox.use_real_host_names();
    let proxy = sandbox.aws.proxy_url();
    sandbox.set_env("HTTPS_PROXY", proxy.replace("http://", ""));
    assert_eq!(route(&sandbox, "").1, Via::Proxy);

    sandbox.set_env("HTTPS_PROXY", proxy.replace("://", "://robin:p%40ss@"));
    route(&sandbox, "");
    let expected = format!("Basic {}", BASE64_STANDARD.encode("robin:p@ss"));
    assert_eq!(
        sandbox.aws.last("AssumeRole").request.header("proxy-authorization"),
        Some(&*expected)
    );
}

#[test]
fn a_dead_proxy_is_named_without_its_password() {
    let sandbox = alice();
    sandbox.use_real_host_names();
    let dead = ClosedPort::reserve();
    sandbox.set_env("HTTPS_PROXY", dead.url("http").replace("://", "://robin:hunter2@"));
    let output = sandbox.get(AS_ADMIN).arg("--verbose").run();
    assert!(!output.fails(NETWORK).mentions(&["proxy"]).stderr.contains("hunter2"), "{output}");
}

#[test]
fn an_unknown_ca_is_refused_with_the_remedy() {
    let sandbox = behind_a_private_ca();
    sandbox.get(AS_ADMIN).run().fails(NETWORK).mentions(&["certificate", "AWS_CA_BUNDLE"]);
    assert_eq!(sandbox.aws.count("AssumeRole"), 0);
}

#[test]
fn a_machine_with_no_roots_still_connects_and_still_refuses_a_stranger() {
    let sandbox = behind_a_private_ca();
    sandbox.write("empty.pem", "");
    for roots in ["missing.pem", "empty.pem"] {
        sandbox.set_env("SSL_CERT_FILE", roots);
        sandbox.get(AS_ADMIN).run().fails(NETWORK).mentions(&["certificate", "AWS_CA_BUNDLE"]);
    }
    // Now it is the operating system that is asked.
    sandbox.unset_env("SSL_CERT_FILE");
    sandbox.get(AS_ADMIN).run().fails(NETWORK).mentions(&["certificate", "AWS_CA_BUNDLE"]);
    assert_eq!(sandbox.aws.count("AssumeRole"), 0);
}

#[test]
fn the_machines_roots_are_read_only_when_the_others_do_not_suffice() {
    let sandbox = alice();
    sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url());
    let asks_the_machine = || {
        let output = sandbox.get(&format!("{AS_ADMIN} --no-cache --verbose")).run();
        output.succeeds().stderr.contains("asking this machine")
    };
    assert!(asks_the_machine());
    sandbox.set_env("AWS_CA_BUNDLE", sandbox.write("company.pem", sandbox.aws.authority().pem()));
    assert!(!asks_the_machine());
}

#[test]
fn a_private_ca_comes_from_any_of_its_settings() {
    let sandbox = behind_a_private_ca();
    sandbox.write("company.pem", sandbox.aws.authority().pem());
    route(&sandbox, "--ca-bundle company.pem");
    route(&sandbox, "--ca-bundle=~/company.pem");
    for name in ["AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"] {
        sandbox.set_env(name, "company.pem");
        route(&sandbox, "");
        sandbox.unset_env(name);
    }
    sandbox.write_config("[default]\nca_bundle = ~/company.pem\n");
    route(&sandbox, "");
}

#[test]
fn the_systems_roots_may_be_a_folder() {
    let sandbox = behind_a_private_ca();
    sandbox.write("certs/0a1b2c3d.0", sandbox.aws.authority().pem());
    sandbox.set_env("SSL_CERT_DIR", sandbox.path("certs"));
    route(&sandbox, "");
}

#[test]
fn a_bundle_adds_to_the_systems_roots() {
    let sandbox = alice();
    sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url());
    sandbox.set_env("AWS_CA_BUNDLE", sandbox.write("other.pem", Authority::generate().pem()));
    route(&sandbox, "");
}

#[test]
fn a_proxy_and_a_private_ca_work_together() {
    let sandbox = behind_a_private_ca();
    sandbox.use_real_host_names();
    let bundle = format!(
        "\u{feff}# Company roots\n{}\n{}",
        Authority::generate().pem(),
        sandbox.aws.authority().pem()
    );
    sandbox.set_env("AWS_CA_BUNDLE", sandbox.write("company.pem", bundle.replace('\n', "\r\n")));
    assert_eq!(route(&sandbox, ""), ("sts.eu-west-1.amazonaws.com".into(), Via::Proxy));
}

#[test]
fn a_bad_bundle_is_named_and_matters_only_when_a_call_is_due() {
    let sandbox = behind_a_private_ca();
    sandbox.write("text.pem", "not a certificate");
    sandbox.write("cut.pem", &sandbox.aws.authority().pem()[..200]);
    for bundle in ["missing.pem", "text.pem", "cut.pem"] {
        sandbox.set_env("AWS_CA_BUNDLE", bundle);
        sandbox.get(AS_ADMIN).run().fails(CONFIGURATION).mentions(&[bundle]);
        sandbox.caller("");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let (sandbox, elsewhere) = (alice(), harness::FakeAws::start());
    sandbox.aws.fail(
        Service::Sts,
        Fault::Reply(Response::text(307, "").header("Location", &elsewhere.url())),
    );
    sandbox.get(AS_ADMIN).run().fails(NETWORK);
    assert_eq!(elsewhere.connections(), 0);
}
