//! The sign-in of `setup`'s contexts keeps its name and its file.

use harness::time::HOUR;

use super::*;

pub(super) fn add_section(sandbox: &Sandbox, name: &str, person: &str) {
    let before = std::fs::read_to_string(sandbox.path(AWS_CONFIG)).unwrap_or_default();
    sandbox.write_config(format!(
        "{before}\n[sso-session {name}]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n"
    ));
    sandbox.write_sso_login(name, &sandbox.aws.sso_login(person, 8 * HOUR));
}

#[track_caller]
pub(super) fn person(sandbox: &Sandbox) -> String {
    Config::read(sandbox).who(sandbox, "Shop/main@View", "main").origin
}

fn set_up_as_ana() -> Sandbox {
    let sandbox = sandbox();
    add_company(&sandbox);
    start_as_json(&sandbox);
    setup_as("ana", &sandbox).succeeds();
    sandbox
}

#[test]
fn no_later_section_or_profile_takes_the_contexts_over() {
    let sandbox = set_up_as_ana();
    for name in ["admin", "acme"] {
        add_section(&sandbox, name, "ana-admin");
        assert_eq!(person(&sandbox), "ana");
        sandbox.run(&format!("setup {IN_USE}")).succeeds().is_quiet();
        sandbox.run(&format!("logout --sso-session {name}")).succeeds();
        assert_eq!(person(&sandbox), "ana");
    }
    // This is where the AWS CLI keeps the sign-in of a profile with its own sso_start_url.
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("ana-admin", 8 * HOUR));
    assert_eq!(person(&sandbox), "ana");
}

#[test]
fn the_start_url_alone_signs_the_contexts_out() {
    let sandbox = set_up_as_ana();
    let address = format!("--sso-start-url {START_URL} --sso-region {SSO_REGION}");
    sandbox.run(&format!("logout {address}")).succeeds().mentions(&["Signed out of acme."]);
    sandbox.run("status --context Shop/main@View").exits(NEEDS_LOGIN);
}

#[test]
fn logout_of_a_profile_that_was_written_later_leaves_no_session() {
    let sandbox = set_up_as_ana();
    assert_eq!(person(&sandbox), "ana");
    sandbox.run(&format!("setup {IN_USE} --write-profiles")).succeeds();
    sandbox.run("logout --profile Shop/View").succeeds();
    let left = ["session-", "token-"].map(|kind| sandbox.cache_files(kind)).concat();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn the_contexts_name_the_config_file_of_their_shell_and_work_without_it() {
    let sandbox = company();
    sandbox.set_env("AWS_CONFIG_FILE", "work-config");
    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
    sandbox.unset_env("AWS_CONFIG_FILE");
    let named = Config::read(&sandbox).exec("Shop/main@View")["env"][0]["value"].clone();
    std::fs::remove_file(named.as_str().unwrap()).unwrap();
    assert_eq!(person(&sandbox), "alice");
}
