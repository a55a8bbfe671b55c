//! Start URLs that are a company's own, and those of one region's portal.

use std::sync::{Arc, Mutex};

use harness::net::{Request, Response, Server};
use harness::time::HOUR;
use harness::{Output, START_URL, Sandbox, sso_config};

use crate::identity_center::{WORK, saved_login};
use crate::support::*;

const IN_IRELAND: &str = "https://ssoins-1234.eu-west-1.portal.amazonaws.com";

/// The company's own address, which is the profile's start URL.
struct Redirect {
    server: Server,
    requests: Arc<Mutex<Vec<Request>>>,
}

fn redirected_to(location: &'static str) -> (Sandbox, Redirect) {
    let (sandbox, requests) = (sandbox(), Arc::<Mutex<Vec<Request>>>::default());
    let seen = requests.clone();
    let answer = move |request| {
        seen.lock().unwrap().push(request);
        Response::text(302, "").header("Location", location)
    };
    let server = Server::tls(sandbox.aws.authority(), Arc::new(answer));
    sandbox.use_real_host_names();
    sandbox.write_config(sso_config("work").replace(START_URL, &server.url()));
    (sandbox, Redirect { server, requests })
}

fn approved(sandbox: &Sandbox, line: &str) -> Output {
    let process = sandbox.eks_token(line).spawn();
    let page = if line.contains("--use-device-code") { "user_code=" } else { "/authorize?" };
    sandbox.aws.approve_sign_in(&process.wait_for_word(page), "alice");
    process.wait()
}

fn hosts(sandbox: &Sandbox) -> Vec<String> {
    let mut hosts: Vec<_> =
        sandbox.aws.calls().iter().map(|it| it.request.host().to_owned()).collect();
    hosts.sort();
    hosts.dedup();
    hosts
}

#[test]
fn a_redirect_to_another_region_moves_the_whole_sign_in_there() {
    let (sandbox, redirect) = redirected_to(IN_IRELAND);
    approved(&sandbox, &format!("login {WORK}")).succeeds().mentions(&["the portal in eu-west-1"]);
    assert_eq!(sandbox.aws.last("RegisterClient").param("issuerUrl").unwrap(), IN_IRELAND);
    assert_eq!(saved_login(&sandbox)["region"], "eu-west-1");
    assert_eq!(saved_login(&sandbox)["startUrl"], redirect.server.url());

    sandbox.advance(2 * HOUR);
    assert_eq!(sandbox.caller(WORK).origin, "alice");
    sandbox.run("logout --profile work").succeeds().mentions(&["Signed out of acme"]);

    assert_eq!(sandbox.aws.last("Logout").refusal, None);
    assert_eq!(
        hosts(&sandbox),
        ["oidc.eu-west-1.amazonaws.com", "portal.sso.eu-west-1.amazonaws.com"]
    );
    let requests = redirect.requests.lock().unwrap();
    assert_eq!(requests.len(), 1);
    sandbox.aws.assert_no_secret_in(&format!("{requests:?}"));
}

#[test]
fn setup_asks_the_portal_that_the_redirect_led_to() {
    let (sandbox, redirect) = redirected_to(IN_IRELAND);
    sandbox.write_config("");
    sandbox.aws.add_cluster(harness::Cluster::new("prod", "eu-west-1"));
    let line = format!("setup {} --sso-region us-east-2 --region eu-west-1", redirect.server.url());
    approved(&sandbox, &line).succeeds().prints(&["Acme/prod@Admin"]);
    sandbox.run("whoami").succeeds().prints(&["AWSReservedSSO_Admin"]);
    assert!(hosts(&sandbox).iter().all(|host| host.contains("eu-west-1")), "{:?}", hosts(&sandbox));
}

#[test]
fn a_redirect_chooses_only_among_the_hosts_of_aws_in_the_partition() {
    for location in [
        "https://ssoins-1.eu-west-1.portal.amazonaws.com.example",
        "http://ssoins-1.portal.eu-west-1.app.aws",
    ] {
        let (sandbox, redirect) = redirected_to(location);
        approved(&sandbox, &format!("login {WORK}")).succeeds();
        assert_eq!(
            sandbox.aws.last("RegisterClient").param("issuerUrl"),
            Some(redirect.server.url())
        );
        assert_eq!(
            hosts(&sandbox),
            ["oidc.us-east-2.amazonaws.com", "portal.sso.us-east-2.amazonaws.com"]
        );
    }
    let (sandbox, _redirect) = redirected_to("https://ssoins-1.cn-north-1.portal.amazonaws.com.cn");
    sandbox
        .run(&format!("login {WORK}"))
        .fails(CONFIGURATION)
        .mentions(&["another partition", "cn-north-1"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_device_code_comes_from_the_kind_of_endpoint_that_the_portal_has() {
    let cases = [
        ("https://ssoins-1234.portal.us-east-2.app.aws", "oidc.us-east-2.api.aws"),
        ("https://ssoins-1234.us-east-2.portal.amazonaws.com", "oidc.us-east-2.amazonaws.com"),
    ];
    each_in_parallel(cases, |(url, host)| {
        let sandbox = sandbox();
        sandbox.use_real_host_names();
        sandbox.write_config(sso_config("work").replace(START_URL, url));
        approved(&sandbox, &format!("login {WORK} --use-device-code")).succeeds();
        assert_eq!(sandbox.aws.last("StartDeviceAuthorization").request.host(), host);
    });
}
