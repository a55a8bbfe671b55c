//! `login` for Identity Center, with the test as the person at the browser.

use harness::time::{HOUR, wait_for};
use harness::{Fault, Output, Role, SSO_REGION, START_URL, Sandbox, Service, sso_config};
use serde_json::Value;
use url::Url;

use crate::sources::legacy_sso_lines;
use crate::support::*;

const LOGIN: &str = "login --profile work";
const WORK: &str = "--profile work";
const PKCE_PAGE: &str = "/authorize?";
const DEVICE_PAGE: &str = "user_code=";

fn configured() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    sandbox
}

fn sign_in(sandbox: &Sandbox, options: &str, page: &str, person: &str) -> Output {
    let login = sandbox.eks_token(&format!("{LOGIN} {options}")).spawn();
    sandbox.aws.approve_sign_in(&login.wait_for_word(page), person);
    login.wait()
}

/// The address that the browser is sent back to, with this query.
fn callback(page: &str, query: &str) -> Url {
    let page = harness::net::Request::new("GET", page);
    let query = query.replace("STATE", &page.param("state"));
    Url::parse(&format!("{}?{query}", page.param("redirect_uri"))).unwrap()
}

#[test]
fn signs_in_with_pkce_and_saves_a_login_that_can_be_refreshed() {
    let sandbox = configured();
    sign_in(&sandbox, "", PKCE_PAGE, "alice").succeeds();
    assert_eq!(sandbox.caller(WORK).origin, "alice");

    let file = sandbox.sso_login_file("acme");
    let saved: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    assert_eq!((&saved["startUrl"], &saved["region"]), (&START_URL.into(), &SSO_REGION.into()));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);

    sandbox.advance(2 * HOUR);
    assert_eq!(sandbox.caller(WORK).origin, "alice");
}

#[test]
fn signs_in_with_a_device_code_and_polls_until_it_is_approved() {
    let sandbox = configured();
    let login = sandbox.eks_token(&format!("{LOGIN} --use-device-code")).spawn();
    let page = login.wait_for_word(DEVICE_PAGE);
    wait_for("a poll to be told to wait", || {
        sandbox.aws.calls().into_iter().find_map(|call| call.refusal)
    });
    sandbox.aws.approve_sign_in(&page, "alice");
    login.wait().succeeds();
    sandbox.advance(2 * HOUR);
    assert_eq!(sandbox.caller(WORK).origin, "alice");
}

#[test]
fn a_legacy_profile_uses_the_device_flow_and_the_start_urls_file() {
    let sandbox = sandbox();
    sandbox.write_config(format!("[profile work]\n{}", legacy_sso_lines()));
    sign_in(&sandbox, "", DEVICE_PAGE, "alice").succeeds();
    assert!(sandbox.sso_login_file(START_URL).exists());
    assert_eq!(sandbox.caller(WORK).origin, "alice");
}

#[test]
fn signs_in_for_the_source_of_a_role_profile() {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox.write_config(format!(
        "{}[profile work]\nrole_arn = {ADMIN}\nsource_profile = base\n",
        sso_config("base")
    ));
    sign_in(&sandbox, "", PKCE_PAGE, "alice").succeeds();
    let calls = sandbox.aws.calls().len();
    assert_eq!(sandbox.caller(WORK).principal, ADMIN);
    assert_eq!(sandbox.aws.calls().len(), calls, "login did not store its session");
}

#[test]
fn a_new_sign_in_replaces_a_revoked_one_and_its_sessions() {
    let sandbox = configured();
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", HOUR));
    sandbox.caller(WORK);
    sandbox.aws.revoke_sso_logins();
    sign_in(&sandbox, "", PKCE_PAGE, "bob").succeeds();
    assert_eq!(sandbox.caller(WORK).origin, "bob");
}

#[cfg(unix)]
#[test]
fn hands_the_page_to_the_browser_unless_told_not_to() {
    let sandbox = configured();
    sandbox.set_env(
        "BROWSER",
        sandbox.script("browser", r#"printf %s "$1" > page.new; mv page.new page"#),
    );
    sign_in(&sandbox, "--no-browser", PKCE_PAGE, "alice").succeeds();
    assert!(!sandbox.path("page").exists());

    sandbox.aws.revoke_sso_logins();
    let login = sandbox.eks_token(LOGIN).spawn();
    let page = wait_for("the browser", || std::fs::read_to_string(sandbox.path("page")).ok());
    sandbox.aws.approve_sign_in(&page, "bob");
    login.wait().succeeds();
}

#[test]
fn a_missing_browser_does_not_stop_the_sign_in() {
    let sandbox = configured();
    sandbox.set_env("BROWSER", "no-such-browser");
    sign_in(&sandbox, "", PKCE_PAGE, "alice").succeeds();
}

#[test]
fn stray_requests_to_the_callback_neither_sign_in_nor_end_the_wait() {
    let sandbox = configured();
    let login = sandbox.eks_token(LOGIN).spawn();
    let page = login.wait_for_word(PKCE_PAGE);
    let stale = callback(&page, "code=from-an-old-tab&state=other");
    // Browsers open spare connections and say nothing on them.
    let _idle = std::net::TcpStream::connect(stale.authority()).unwrap();
    sandbox.aws.visit_callback(&stale.join("/favicon.ico").unwrap());
    sandbox.aws.visit_callback(&stale);
    sandbox.aws.approve_sign_in(&page, "alice");
    login.wait().succeeds();
    assert_eq!(sandbox.aws.count("CreateToken"), 1);
}

#[test]
fn a_denied_sign_in_fails_and_saves_nothing() {
    let sandbox = configured();
    let login = sandbox.eks_token(LOGIN).spawn();
    let page = login.wait_for_word(PKCE_PAGE);
    let reply =
        sandbox.aws.visit_callback(&callback(&page, "error=access_denied%3Cscript%3E&state=STATE"));
    assert!(!reply.contains("<script>"), "{reply}");
    let output = login.wait();
    assert!(matches!(output.code, Some(NEEDS_LOGIN | REFUSED)), "{output}");
    output.mentions(&["access_denied"]);
    assert!(!sandbox.sso_login_file("acme").exists());
}

#[test]
fn the_device_flow_stops_at_a_final_answer() {
    each_in_parallel(["AccessDeniedException", "ExpiredTokenException"], |code| {
        let sandbox = configured();
        let login = sandbox.eks_token(&format!("{LOGIN} --use-device-code")).spawn();
        login.wait_for_word(DEVICE_PAGE);
        sandbox.aws.fail(Service::SsoOidc, Fault::Refuse(400, code, "No"));
        let output = login.wait();
        assert!(matches!(output.code, Some(NEEDS_LOGIN | REFUSED)), "{output}");
    });
}

#[test]
fn an_outage_is_a_network_error() {
    let sandbox = configured();
    sandbox.aws.fail(Service::SsoOidc, Fault::Unavailable);
    sandbox.run(LOGIN).fails(NETWORK);
}

#[test]
fn fails_if_it_cannot_save_the_login() {
    let sandbox = configured();
    let login = sandbox.eks_token(LOGIN).spawn();
    let page = login.wait_for_word(PKCE_PAGE);
    let _ = std::fs::remove_dir_all(sandbox.path(".aws/sso"));
    sandbox.write(".aws/sso", "a file in the folder's place");
    sandbox.aws.approve_sign_in(&page, "alice");
    let output = login.wait();
    assert_ne!(output.mentions(&["error", "sso"]).code, Some(0));
}
