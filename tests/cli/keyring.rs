//! `--keyring` where the keyring does not work: a token within seconds, and nothing in clear.
//!
//! A working Secret Service is in the end-to-end tests.

use std::os::unix::net::UnixListener;
use std::time::Duration;

use harness::Sandbox;

use crate::support::*;

#[track_caller]
fn assert_goes_uncached(sandbox: &Sandbox, options: &str) {
    let output =
        sandbox.get(&format!("{AS_ADMIN} {options}")).deadline(Duration::from_secs(20)).run();
    assert_eq!(sandbox.caller_of(output.is_quiet()).principal, ADMIN);
    sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.cache_dir()));
}

#[test]
fn an_absent_keyring_means_no_cache() {
    let sandbox = alice();
    assert_goes_uncached(&sandbox, "--keyring");
    sandbox.set_env("EKS_TOKEN_KEYRING", "1");
    assert_goes_uncached(&sandbox, "");
    assert_eq!(sandbox.aws.count("AssumeRole"), 2);
}

#[test]
fn a_mute_keyring_is_given_up_on() {
    let sandbox = alice();
    let socket = sandbox.path("bus");
    let bus = UnixListener::bind(&socket).unwrap();
    sandbox.set_env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", socket.display()));
    assert_goes_uncached(&sandbox, "--keyring");
    bus.set_nonblocking(true).unwrap();
    assert!(bus.accept().is_ok(), "the keyring was never tried");
}

#[test]
fn a_plain_entry_does_not_stand_in_when_the_keyring_is_absent() {
    let sandbox = alice();
    let plain = sandbox.caller(AS_ADMIN);
    assert_ne!(sandbox.caller(&format!("{AS_ADMIN} --keyring")), plain);
}

#[test]
fn the_variable_can_say_no() {
    for value in ["0", "false"] {
        let sandbox = alice();
        sandbox.set_env("EKS_TOKEN_KEYRING", value);
        assert_eq!(sandbox.caller(AS_ADMIN), sandbox.caller(AS_ADMIN));
    }
}

#[test]
fn a_terminal_is_told_why_nothing_is_cached_unless_that_was_asked_for() {
    let sandbox = alice();
    for (option, is_told) in [("--keyring", true), ("--no-cache", false)] {
        let terminal = harness::Terminal::open();
        sandbox.get(&format!("{AS_ADMIN} {option}")).on(&terminal).run().succeeds();
        assert_eq!(terminal.screen().contains("nothing will be cached"), is_told, "{option}");
    }
}

#[test]
fn a_cancelled_prompt_is_remembered_without_the_keyring() {
    let sandbox = crate::mfa::guarded("");
    let terminal = harness::Terminal::open();
    let get = sandbox.get("--keyring").controlled_by(&terminal).spawn();
    terminal.wait_for("Enter MFA code");
    terminal.press("\n");
    get.wait().fails(NEEDS_LOGIN);
    let again = sandbox.get("--keyring").controlled_by(&harness::Terminal::open()).run();
    again.fails(NEEDS_LOGIN).mentions(&["the last prompt ended without one"]);
}
