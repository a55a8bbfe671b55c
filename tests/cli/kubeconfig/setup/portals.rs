//! Which access portal `setup` uses, and whose sign-in.

use harness::time::HOUR;

use super::*;

fn session(name: &str, scopes: &str) -> String {
    format!(
        "[sso-session {name}]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n\
         sso_registration_scopes = {scopes}\n"
    )
}

fn signed_out() -> Sandbox {
    let sandbox = sandbox();
    add_company(&sandbox);
    start_as_json(&sandbox);
    sandbox
}

#[track_caller]
fn person(sandbox: &Sandbox) -> String {
    Config::read(sandbox).who(sandbox, "Shop/main@View", "main").origin
}

#[test]
fn a_start_url_in_legacy_profiles_is_used_and_they_go_on_working() {
    let sandbox = company();
    sandbox.write_config(format!(
        "[profile old]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n\
         sso_account_id = {SHOP}\nsso_role_name = View\n"
    ));
    sandbox.run(&format!("setup {IN_USE} --write-profiles")).succeeds();
    assert_eq!(person(&sandbox), "alice");
    let by_profile = sandbox.run("get --cluster-name main --profile old");
    assert_eq!(sandbox.who(&by_profile, "main").origin, "alice");
}

#[test]
fn of_two_sessions_for_one_portal_the_person_chooses() {
    let sandbox = signed_out();
    sandbox.write_config(["me", "ops"].map(|it| session(it, "sso:account:access")).concat());
    for (name, person) in [("me", "alice"), ("ops", "bob")] {
        sandbox.write_sso_login(name, &sandbox.aws.sso_login(person, 8 * HOUR));
    }
    setup(&sandbox, "").fails(CONFIGURATION).mentions(&["--sso-session", "me or ops"]);
    sandbox.run("setup --sso-session mee").fails(CONFIGURATION).mentions(&["mee"]);
    let elsewhere = "setup https://other.awsapps.com/start --sso-session me";
    sandbox.run(elsewhere).fails(CONFIGURATION).mentions(&["another portal"]);
    assert_eq!(sandbox.aws.connections(), 0);

    sandbox.run(&format!("setup --sso-session ops {IN_USE}")).succeeds();
    sandbox.run("setup").succeeds().is_quiet();
    assert_eq!(person(&sandbox), "bob");
    sandbox.run("setup --print").succeeds().prints(&[START_URL]);
}

#[test]
fn an_editors_session_is_not_borrowed() {
    let sandbox = company();
    sandbox.write_config(session("acme", "codewhisperer:completions"));
    let editors = sandbox.write_sso_login("acme", &sandbox.aws.sso_login("bob", 8 * HOUR));
    let before = sandbox.read(&editors);

    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();

    assert_eq!((person(&sandbox), sandbox.read(editors)), ("alice".into(), before));
    sandbox.run("setup --sso-session acme").fails(CONFIGURATION).mentions(&["sso:account:access"]);
}

#[test]
fn the_region_is_taken_from_an_address_that_has_it() {
    let sandbox = signed_out();
    let url = format!("https://ssoins-1234567890abcdef.portal.{SSO_REGION}.app.aws");
    let mut login = sandbox.aws.sso_login("alice", 8 * HOUR);
    login["startUrl"] = url.as_str().into();
    sandbox.write_sso_login(&url, &login);
    sandbox.run(&format!("setup {url} {IN_USE}")).succeeds();
    assert_eq!(person(&sandbox), "alice");
}

#[test]
fn a_bare_setup_repeats_each_portal() {
    let sandbox = company();
    let other = "https://other.awsapps.com/start";
    let mut login = sandbox.aws.sso_login("bob", 8 * HOUR);
    login["startUrl"] = other.into();
    sandbox.write_sso_login(other, &login);
    setup(&sandbox, &format!("{IN_USE} --account Shop")).succeeds();
    let line = format!("setup {other} --sso-region {SSO_REGION} {IN_USE} --account {DATA}");
    sandbox.run(&line).succeeds();
    for account in [SHOP, DATA] {
        sandbox.aws.add_cluster(cluster_in(account, "new", REGION));
    }

    sandbox.run("setup").succeeds();

    let config = Config::read(&sandbox);
    let people = ["Shop/new@Admin", "Data-Lake/new@Admin"];
    assert_eq!(people.map(|it| config.who(&sandbox, it, "new").origin), ["alice", "bob"]);
    sandbox.run("setup --print").fails(USAGE).mentions(&[START_URL, other]);
    sandbox.run(&format!("setup {other} --print")).succeeds().prints(&[DATA]);
}

#[test]
fn three_runs_at_once_sign_in_once() {
    let sandbox = signed_out();
    let line = setup_line(&format!("--region {REGION} --use-device-code"));
    let first = sandbox.eks_token(&line).spawn();
    let page = first.wait_for_word(SIGN_IN_PAGE);
    let others = [(); 2].map(|()| sandbox.eks_token(&line).spawn());
    others.iter().for_each(|process| drop(process.wait_for_word("Waiting")));

    sandbox.aws.approve_sign_in(&page, "alice");

    for process in others.into_iter().chain([first]) {
        process.wait().succeeds();
    }
    assert_eq!(sandbox.aws.count("StartDeviceAuthorization"), 1);
    assert_eq!(contexts(&sandbox), CONTEXTS[..2]);
}
