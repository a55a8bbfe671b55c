//! `logout` ends a sign-in at AWS, and leaves nothing that came from it.

use std::fs;

use harness::time::{HOUR, MINUTE};
use harness::{Fault, Role, Sandbox, Service, sso_config};
use serde_json::json;

use crate::doctor::write_context;
use crate::identity_center::{WORK, saved_login, signed_in};
use crate::mfa::{SERIAL, guarded};
use crate::sources::Source;
use crate::support::*;

#[track_caller]
fn assert_nothing_left(sandbox: &Sandbox) {
    sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.home()));
}

#[test]
fn it_ends_the_sign_in_at_aws_and_removes_every_role_and_token_of_it() {
    // An access token that has expired must be refreshed before it can end anything.
    for later in [0, 2 * HOUR] {
        let sandbox = signed_in(HOUR);
        sandbox.aws.add_role(Role::with_arn(ADMIN));
        sandbox.caller(&format!("{WORK} {AS_ADMIN}"));
        sandbox.aws.assign("444455556666", "Other", &["Other"]);
        sandbox.caller("--sso-session acme --sso-account-id 444455556666 --sso-role-name Other");
        let copy = saved_login(&sandbox);
        sandbox.write(
            ".aws/cli/cache/role.json",
            json!({"ProviderType": "sso", "Credentials": copy}).to_string(),
        );
        sandbox.advance(later);

        sandbox.run(&format!("logout {WORK}")).succeeds().mentions(&["Signed out of acme."]);
        assert_nothing_left(&sandbox);
        assert_eq!(sandbox.aws.last("Logout").refusal, None);
        sandbox.write_sso_login("acme", &copy);
        sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    }
}

#[test]
fn it_leaves_other_identities_alone() {
    let sandbox = signed_in(HOUR);
    let other = sso_config("other").replace("acme", "globex");
    sandbox.write_config(format!(
        "{}{other}[default]\n{}",
        sso_config("work"),
        sandbox.aws.user("carol").ini()
    ));
    sandbox.write_sso_login("globex", &sandbox.aws.sso_login("bobby", HOUR));
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    let kept = sandbox.write(".aws/cli/cache/role.json", json!({"Credentials": {}}).to_string());
    let others = || ["--profile other", AS_ADMIN].map(|options| sandbox.caller(options));
    let before = others();
    sandbox.run(&format!("logout {WORK}")).succeeds();
    assert!(others() == before && kept.exists());
}

#[test]
fn it_removes_the_sessions_of_a_sign_in_that_is_already_gone() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    fs::remove_file(sandbox.sso_login_file("acme")).unwrap();
    sandbox.run(&format!("logout {WORK}")).succeeds().mentions(&["Removed 2"]);
    assert_nothing_left(&sandbox);
    sandbox.run(&format!("logout {WORK}")).succeeds().mentions(&["no sign-in"]);
}

#[test]
fn offline_it_removes_the_files_and_says_that_aws_was_not_told() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    sandbox.aws.fail(Service::Sso, Fault::HangUp);
    sandbox
        .run(&format!("logout {WORK}"))
        .succeeds()
        .mentions(&["AWS was not told", "access portal"]);
    assert_nothing_left(&sandbox);
}

#[test]
fn it_covers_an_aws_login_session() {
    let sandbox = sandbox();
    sandbox.write_config("[default]\nlogin_session = console\n");
    sandbox.write_console_login("console", &sandbox.aws.console_login(ADMIN, "alice", 15 * MINUTE));
    sandbox.caller("");
    sandbox.run("logout").succeeds().mentions(&["AWS console"]);
    assert_nothing_left(&sandbox);
}

#[test]
fn it_covers_an_mfa_session_and_every_role_that_came_from_it() {
    let sandbox = guarded("");
    sandbox.caller(&format!("--mfa-session 12h --mfa-code {}", sandbox.aws.mfa_code(SERIAL)));
    sandbox.caller("--duration 900");
    sandbox.run("logout").succeeds();
    sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.cache_dir()));
    sandbox.get("").run().fails(NEEDS_LOGIN);
}

#[test]
fn all_ends_sign_ins_that_no_setting_names_even_with_a_wrong_profile() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    let own_folder = format!("{WORK} --cache-dir {}", sandbox.path("elsewhere").display());
    write_context(&sandbox, &own_folder, serde_json::Value::Null);
    sandbox.caller(&own_folder);
    sandbox.write_sso_login("forgotten", &sandbox.aws.sso_login("bobby", HOUR));
    sandbox.write_console_login("console", &sandbox.aws.console_login(ADMIN, "alice", 15 * MINUTE));
    let theirs =
        sandbox.write(".aws/sso/cache/editor-auth-token.json", r#"{"accessToken": "theirs"}"#);
    sandbox.set_env("AWS_PROFILE", "absent");

    sandbox.run("logout --all").succeeds();
    assert_nothing_left(&sandbox);
    assert!(sandbox.aws.count("Logout") == 2 && theirs.exists());
    sandbox.run("logout --all").succeeds().mentions(&["not signed in"]);
    sandbox.run("logout --all --profile work").fails(USAGE);
}

#[cfg(unix)]
#[test]
fn a_sign_in_behind_a_link_is_removed_where_it_is() {
    for command in ["logout", "logout --profile default"] {
        let sandbox = sandbox();
        sandbox.write_config("[default]\nlogin_session = console\n");
        let login = sandbox.aws.console_login(ADMIN, "alice", 15 * MINUTE);
        let link = sandbox.write_console_login("console", &login);
        let target = sandbox.path("shared.json");
        fs::rename(&link, &target).unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();

        sandbox.run(command).succeeds().mentions(&["AWS console"]);
        assert!(!target.exists(), "{command}");
        sandbox.run("logout --all").succeeds().mentions(&["not signed in"]);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_removed_is_an_error_and_aws_is_told_all_the_same() {
    let sandbox = signed_in(HOUR);
    harness::set_mode(sandbox.path(".aws/sso/cache"), 0o555);
    sandbox
        .eks_token(&format!("logout {WORK}"))
        .unprivileged()
        .run()
        .fails(CONFIGURATION)
        .mentions(&["cannot remove"]);
    harness::set_mode(sandbox.path(".aws/sso/cache"), 0o755);
    assert!(!sandbox.aws.can_refresh(&saved_login(&sandbox)));
}

#[test]
fn a_refresh_that_is_under_way_does_not_put_the_sign_in_back() {
    let sandbox = signed_in(-HOUR);
    sandbox.aws.hold_replies(Service::SsoOidc);
    let get = sandbox.get(WORK).spawn();
    sandbox.aws.wait_for_calls("CreateToken", 1);
    let logout = sandbox.eks_token(&format!("logout {WORK} --verbose")).spawn();
    logout.wait_for_word("waiting");
    sandbox.aws.release();
    logout.wait().succeeds();
    get.wait();
    assert!(!sandbox.sso_login_file("acme").exists());
    assert_eq!(sandbox.aws.last("Logout").refusal, None);
    sandbox.get(WORK).run().fails(NEEDS_LOGIN);
}

#[test]
fn a_start_url_does_not_lead_to_another_persons_sign_in_afterwards() {
    for command in ["logout", "logout --context prod"] {
        let sandbox = sandbox();
        let options = Source::PortalOptions.sign_in(&sandbox, "alice").options;
        write_context(&sandbox, &options, serde_json::Value::Null);
        sandbox.caller(&options);
        sandbox.run(command).succeeds();
        assert_eq!(sandbox.sso_login_file(harness::START_URL).exists(), command != "logout");
        sandbox.get(&options).run().fails(NEEDS_LOGIN);
        sandbox
            .run(&format!(
                "logout --sso-session {0} --sso-start-url {0} --sso-region {1}",
                harness::START_URL,
                harness::SSO_REGION
            ))
            .succeeds();
        assert_nothing_left(&sandbox);
    }
}

#[test]
fn with_no_option_it_ends_everything_whatever_the_kubeconfig_is() {
    let arrangements: [fn(&Sandbox); 3] = [
        |sandbox| crate::subject::write_contexts(sandbox, &[WORK.into()]),
        |sandbox| write_context(sandbox, "", json!({"command": "aws-vault"})),
        |sandbox| drop(sandbox.write(".kube/config", "users: {")),
    ];
    for arrange in arrangements {
        let sandbox = signed_in(HOUR);
        sandbox.write_sso_login("globex", &sandbox.aws.sso_login("bobby", HOUR));
        sandbox.caller(WORK);
        arrange(&sandbox);
        sandbox.run("logout").succeeds().mentions(&["Signed out of acme."]);
        assert_nothing_left(&sandbox);
    }
}

#[test]
fn it_finds_a_profiles_sessions_in_every_region_and_form_and_says_what_still_works() {
    let sandbox = alice();
    let other = sandbox.aws.add_role(Role::named("other"));
    let profile = |name, role| {
        format!("[profile {name}]\nrole_arn = {role}\ncredential_source = Environment\n")
    };
    sandbox.write_config(profile("work", ADMIN) + &profile("other", &other));
    let kept = sandbox.caller("--profile other");
    for options in ["--region eu-west-1", "--region us-east-2 --duration 900"] {
        sandbox.caller(&format!("{WORK} {options}"));
    }
    let theirs = json!({"Credentials": {}, "AssumedRoleUser": {"Arn": sandbox.caller(WORK).arn}});
    let theirs = sandbox.write(".aws/cli/cache/role.json", theirs.to_string());

    sandbox
        .run(&format!("logout {WORK}"))
        .succeeds()
        .mentions(&["Removed 7", "can still get a token"]);
    assert_eq!((sandbox.cache_files("session-").len(), theirs.exists()), (1, false));
    assert_eq!(sandbox.caller("--profile other"), kept);
}

#[test]
fn it_finds_an_mfa_session_in_a_cache_folder_that_nothing_names_now() {
    for command in ["logout", "logout --profile work"] {
        let sandbox = guarded("");
        let elsewhere = format!("{WORK} --region eu-west-1 --cache-dir elsewhere");
        sandbox.caller(&format!("{elsewhere} --mfa-code {}", sandbox.aws.mfa_code(SERIAL)));
        sandbox.run(command).succeeds();
        sandbox.get(&elsewhere).run().fails(NEEDS_LOGIN);
    }
}

#[cfg(unix)]
#[test]
fn a_cache_that_cannot_be_emptied_is_a_failure() {
    for command in ["logout", "logout --profile work"] {
        let sandbox = guarded("");
        let code = format!("{WORK} --mfa-code {}", sandbox.aws.mfa_code(SERIAL));
        sandbox.get(&code).unprivileged().run().token();
        harness::set_mode(sandbox.cache_dir(), 0o500);
        let output = sandbox.eks_token(command).unprivileged().run();
        harness::set_mode(sandbox.cache_dir(), 0o700);
        output.fails(CONFIGURATION).mentions(&["cannot remove 2 of the cached sessions"]);
    }
}

#[test]
fn a_request_that_is_under_way_gets_nothing_and_leaves_nothing() {
    for command in ["logout", "logout --profile work"] {
        let sandbox = guarded("");
        sandbox.aws.hold_replies(Service::Sts);
        let get =
            sandbox.get(&format!("{WORK} --mfa-code {}", sandbox.aws.mfa_code(SERIAL))).spawn();
        sandbox.aws.wait_for_calls("AssumeRole", 1);
        sandbox.run(command).succeeds();
        sandbox.aws.release();
        get.wait().fails(NEEDS_LOGIN).mentions(&["signed out"]);
        sandbox.get(WORK).run().fails(NEEDS_LOGIN);
        sandbox.caller(&format!("{WORK} --mfa-code {}", sandbox.aws.mfa_code(SERIAL)));
    }
}

#[test]
fn of_two_sessions_at_one_portal_it_leaves_the_other_its_entries() {
    let sandbox = signed_in(HOUR);
    let second =
        sso_config("other").replace("session acme", "session second").replace("= acme", "= second");
    sandbox.write_config(sso_config("work") + &second);
    sandbox.write_sso_login("second", &sandbox.aws.sso_login("bobby", HOUR));
    let before = [WORK, "--profile other"].map(|options| sandbox.caller(options));
    sandbox.run("logout --sso-session acme").succeeds().mentions(&["Removed 2"]);
    assert_eq!(sandbox.caller("--profile other"), before[1]);
}

#[cfg(target_os = "linux")]
#[test]
fn it_empties_the_cache_folders_of_other_environments() {
    for named in ["", AS_ADMIN] {
        let sandbox = alice();
        let folders = ["shell", "client"].map(|name| sandbox.path(name));
        let in_environment = |line: &str, folder: &std::path::Path| {
            let command = sandbox.eks_token(line).env("XDG_CACHE_HOME", folder.join("cache"));
            command.env("XDG_STATE_HOME", folder.join("state")).run().succeeds().clone()
        };
        let get = format!("get --cluster-name prod {AS_ADMIN}");
        sandbox.run(&get).succeeds();
        folders.iter().for_each(|folder| drop(in_environment(&get, folder)));

        in_environment(&format!("logout {named}"), &folders[0]);
        sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.home()));
    }
}
