//! `--mfa-session`: one code for every role of a device.

use harness::time::{HOUR, MINUTE};
use harness::{Role, Sandbox};

use crate::mfa::SERIAL;
use crate::support::*;

fn role(number: usize) -> String {
    format!("arn:aws:iam::111122223333:role/r{number}")
}

/// The profiles `r0` to `r4`, whose roles want MFA, and their source `keys`, with these lines.
fn five_roles(source_lines: &str) -> Sandbox {
    let sandbox = sandbox();
    let mut config = format!("[profile keys]\n{}{source_lines}\n", sandbox.aws.user("alice").ini());
    for number in 0..5 {
        let arn = sandbox.aws.add_role(Role::with_arn(&role(number)).needs_mfa());
        config += &format!(
            "[profile r{number}]\nrole_arn = {arn}\nsource_profile = keys\nmfa_serial = {SERIAL}\nduration_seconds = 7200\n"
        );
    }
    sandbox.write_config(config);
    sandbox
}

fn code(sandbox: &Sandbox) -> String {
    format!("--mfa-code {}", sandbox.aws.mfa_code(SERIAL))
}

#[test]
fn one_code_serves_every_role_all_day_with_no_option() {
    let sandbox = five_roles("");
    sandbox.caller(&format!("--profile r0 --mfa-session 12h {}", code(&sandbox)));
    let call = sandbox.aws.last("GetSessionToken");
    assert_eq!(call.param("DurationSeconds").as_deref(), Some("43200"));
    for _ in 0..3 {
        for (number, region) in [(1, ""), (2, "--region ap-east-1"), (4, "--region eu-west-1")] {
            assert_eq!(
                sandbox.caller(&format!("--profile r{number} {region}")).principal,
                role(number)
            );
        }
        sandbox.advance(4 * HOUR + 10 * MINUTE);
    }
    sandbox.get("--profile r1").run().fails(NEEDS_LOGIN).mentions(&[SERIAL]);
    assert_eq!(sandbox.aws.count("GetSessionToken"), 1);
}

#[test]
fn a_role_that_came_from_the_session_is_renewed_like_any_that_needs_no_person() {
    let sandbox = five_roles("mfa_session = 12h");
    let first = sandbox.caller(&format!("--profile r0 {}", code(&sandbox)));
    sandbox.advance(50 * MINUTE);
    let output = sandbox.get("--profile r0 --output external").run();
    assert_ne!(sandbox.caller_of(&output), first);
}

#[test]
fn without_opting_in_each_role_takes_its_own_code() {
    let sandbox = five_roles("");
    sandbox.caller(&format!("--profile r0 {}", code(&sandbox)));
    sandbox.get("--profile r1").run().fails(NEEDS_LOGIN);
    assert_eq!(sandbox.aws.count("GetSessionToken"), 0);
}

#[test]
fn the_key_may_stand_in_the_source_profile_which_then_signs_with_the_session() {
    let sandbox = five_roles(&format!("mfa_serial = {SERIAL}\nmfa_session = 90m"));
    sandbox
        .get("--profile keys")
        .run()
        .fails(NEEDS_LOGIN)
        .mentions(&["eks-token login --profile keys"]);
    sandbox.run(&format!("login --profile r3 {}", code(&sandbox))).succeeds();
    let caller = sandbox.caller("--profile keys");
    assert!(caller.arn == user("alice") && caller.mfa_at.is_some(), "{caller:?}");
    assert_eq!(
        sandbox.aws.last("GetSessionToken").param("DurationSeconds").as_deref(),
        Some("5400")
    );
}

#[test]
fn the_session_serves_no_other_keys_or_device() {
    let sandbox = five_roles("mfa_session = 12h");
    sandbox.caller(&format!("--profile r0 {}", code(&sandbox)));
    sandbox.caller("--profile r2");
    sandbox.get(&format!("--profile r1 --mfa-serial {SERIAL}2")).run().fails(NEEDS_LOGIN);
    sandbox.write_credentials(format!("[keys]\n{}", sandbox.aws.user("bobby").ini()));
    sandbox.get("--profile r1").run().fails(NEEDS_LOGIN);
}

#[test]
fn a_role_that_wants_a_recent_code_gets_its_own_and_the_session_stays() {
    let sandbox = five_roles("mfa_session = 12h");
    sandbox.aws.add_role(Role::with_arn(&role(1)).needs_mfa_within(5 * MINUTE));
    sandbox.caller(&format!("--profile r0 {}", code(&sandbox)));
    sandbox.advance(HOUR);
    sandbox.get("--profile r1").run().fails(NEEDS_LOGIN);
    let with_code = sandbox.caller(&format!("--profile r1 {}", code(&sandbox)));
    sandbox.advance(HOUR);
    assert_eq!(sandbox.caller("--profile r1"), with_code);
    assert_eq!(sandbox.caller("--profile r2").principal, role(2));
}

#[test]
fn a_revoked_session_is_replaced_with_a_new_code() {
    let sandbox = five_roles("mfa_session = 12h");
    sandbox.caller(&format!("--profile r0 {}", code(&sandbox)));
    sandbox.aws.revoke_sessions();
    sandbox.caller(&format!("--profile r1 {}", code(&sandbox)));
    assert_eq!(sandbox.caller("--profile r2").principal, role(2));
}

#[test]
fn a_wrong_code_keeps_the_session_and_login_renews_it_only_when_that_is_worth_a_code() {
    let sandbox = five_roles("mfa_session = 12h");
    sandbox
        .run(&format!("login --profile r0 --profile r1 {}", code(&sandbox)))
        .succeeds()
        .mentions(&["11 hours"]);
    sandbox
        .run("login --profile r2 --mfa-code 000000")
        .fails(REFUSED)
        .mentions(&["works only once"]);
    sandbox.run("login --profile r2").succeeds();
    sandbox.caller("--profile r3 --refresh");
    sandbox.advance(7 * HOUR);
    sandbox.run("login --profile r2").fails(NEEDS_LOGIN);
    sandbox.caller("--profile r2");
}

#[test]
fn a_setting_that_cannot_work_is_explained_before_any_call() {
    let sandbox = five_roles("");
    for duration in ["899", "37h", "soon", "-1"] {
        let output = sandbox.get(&format!("--profile r0 --mfa-session={duration}")).run();
        output.fails(USAGE).mentions(&["--mfa-session", "15m to 36h"]);
    }
    sandbox.get("--profile keys --mfa-session 1h").run().fails(USAGE).mentions(&["--mfa-serial"]);
    sandbox.export_keys(&sandbox.aws.session(ADMIN, "alice", HOUR));
    let temporary = format!("--mfa-serial {SERIAL} --mfa-session 1h");
    sandbox.get(&temporary).run().fails(USAGE).mentions(&["long-term keys"]);
    assert_eq!(sandbox.aws.connections(), 0);
    five_roles("mfa_session = 2 days")
        .get("--profile r0")
        .run()
        .fails(CONFIGURATION)
        .mentions(&["config:4: mfa_session"]);
}

#[cfg(unix)]
#[test]
fn roles_asked_for_at_once_share_one_prompt_that_says_what_it_is_for() {
    let sandbox = five_roles("mfa_session = 12h");
    let terminal = harness::Terminal::open();
    let script = r#"for n in 0 1 2 3 4; do "$@" --profile r$n > token$n & done; wait"#;
    let all = sandbox.get("").in_shell(script).controlled_by(&terminal).spawn();
    terminal.wait_for("Enter MFA code");
    terminal.press(&format!("{}\n", sandbox.aws.mfa_code(SERIAL)));
    all.wait().succeeds().is_quiet();
    assert_eq!(terminal.screen().matches("for 12 hours").count(), 1);
    assert_eq!(sandbox.aws.count("AssumeRole"), 5);
}

#[test]
fn the_second_prompt_for_a_device_mentions_the_option() {
    let sandbox = five_roles("");
    for (number, has_tip) in [(0, false), (1, true)] {
        let terminal = harness::Terminal::open();
        let get = sandbox.get(&format!("--profile r{number}")).controlled_by(&terminal).spawn();
        terminal.wait_for("Enter MFA code");
        terminal.press(&format!("{}\n", sandbox.aws.mfa_code(SERIAL)));
        get.wait().succeeds();
        let screen = terminal.screen();
        assert!(
            screen.contains(&role(number)) && screen.contains("--mfa-session") == has_tip,
            "{screen}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_code_that_a_command_repeats_is_not_sent_twice() {
    let sandbox = five_roles("");
    let [first, second] = [(); 2].map(|()| sandbox.aws.mfa_code(SERIAL));
    sandbox.script("device", &format!(r#"echo >> runs; if [ "$(wc -l < runs)" -le 2 ]; then echo {first}; else echo {second}; fi"#));
    sandbox.caller("--profile r0 --mfa-command device");
    sandbox.caller("--profile r1 --mfa-command device");
    let sent: Vec<_> = sandbox
        .aws
        .calls_to("AssumeRole")
        .iter()
        .filter_map(|call| call.param("TokenCode"))
        .collect();
    assert_eq!(sent, [first, second]);
}
