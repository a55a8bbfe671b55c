//! A refresh token is sent once, and its successor is kept, whatever happens meanwhile.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use harness::time::{HOUR, MINUTE, wait_for};
use harness::{Fault, Process, Sandbox, Service, set_mode};

use crate::identity_center::{WORK, saved_login, signed_in};
use crate::support::*;

#[track_caller]
fn assert_sent_once_and_kept(sandbox: &Sandbox) {
    assert_eq!(sandbox.aws.count("CreateToken"), 1);
    assert!(sandbox.aws.can_refresh(&saved_login(sandbox)), "the stored refresh token is dead");
}

/// Callers that share the sign-in and nothing else.
fn apart(sandbox: &Sandbox, count: usize) -> impl Iterator<Item = harness::Command<'_>> {
    (0..count).map(|n| sandbox.get(&format!("{WORK} --cache-dir cache-{n}")))
}

#[test]
fn a_slow_reply_is_awaited_even_while_the_sign_in_still_works() {
    let sandbox = signed_in(10 * MINUTE);
    sandbox.aws.hold_replies(Service::SsoOidc);
    let get = sandbox.get(WORK).spawn();
    sandbox.aws.wait_for_calls("CreateToken", 1);
    sleep(Duration::from_secs(7));
    sandbox.aws.release();
    sandbox.caller_of(get.wait().is_quiet());
    assert_sent_once_and_kept(&sandbox);
}

#[test]
fn callers_wait_for_a_reply_that_outlasts_their_own_deadline() {
    let sandbox = signed_in(-HOUR);
    sandbox.aws.hold_replies(Service::SsoOidc);
    let together = (0..5).map(|_| sandbox.get(WORK));
    let callers: Vec<_> = together.chain(apart(&sandbox, 5)).map(|get| get.spawn()).collect();
    sandbox.aws.wait_for_calls("CreateToken", 1);
    sleep(Duration::from_secs(16));
    sandbox.aws.release();
    for caller in callers {
        assert_eq!(sandbox.caller_of(&caller.wait()).origin, "alice");
    }
    assert_sent_once_and_kept(&sandbox);
}

#[test]
fn a_signal_takes_effect_once_the_successor_is_stored() {
    for signal in [Process::interrupt, Process::terminate] {
        let sandbox = signed_in(-HOUR);
        sandbox.aws.hold_replies(Service::SsoOidc);
        let get = sandbox.get(WORK).spawn();
        sandbox.aws.wait_for_calls("CreateToken", 1);
        signal(&get);
        sandbox.aws.release();
        let output = get.wait();
        assert_eq!((output.code, output.stdout.as_str()), (None, ""), "the signal was lost");
        assert_sent_once_and_kept(&sandbox);
    }
}

#[test]
fn a_request_that_may_have_been_acted_on_is_not_repeated() {
    for fault in [Fault::HangUp, Fault::Garbage] {
        let sandbox = signed_in(-HOUR);
        sandbox.aws.fail(Service::SsoOidc, fault);
        sandbox.get(WORK).run().fails(NETWORK);
        assert_sent_once_and_kept(&sandbox);
    }
}

#[test]
fn a_refused_token_is_not_sent_again() {
    let sandbox = signed_in(-HOUR);
    sandbox.aws.revoke_sso_logins();
    for _ in 0..3 {
        sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    }
    assert_eq!(sandbox.aws.count("CreateToken"), 1);
}

#[test]
fn a_read_only_folder_puts_the_refresh_off_and_then_the_cache_keeps_the_successor() {
    let sandbox = signed_in(10 * MINUTE);
    let folders = [".aws", ".aws/sso/cache"].map(|folder| sandbox.path(folder));
    folders.iter().for_each(|folder| set_mode(folder, 0o555));
    let get = || sandbox.caller_of(&sandbox.get(WORK).unprivileged().run()).origin;
    assert_eq!(get(), "alice");
    assert_eq!(sandbox.aws.count("CreateToken"), 0, "the token in the file is still the live one");

    for _ in 0..3 {
        sandbox.advance(2 * HOUR);
        assert_eq!(get(), "alice");
        sandbox.eks_token("cache clear").unprivileged().run().succeeds();
    }
    folders.iter().for_each(|folder| set_mode(folder, 0o755));
    sandbox.advance(2 * HOUR);
    assert_eq!(get(), "alice");
    assert!(sandbox.aws.can_refresh(&saved_login(&sandbox)));
    assert_eq!(sandbox.cache_files("signin-").len(), 0);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn without_locks_the_losers_of_the_race_wait_for_the_winners_file() {
    let sandbox = signed_in(-HOUR);
    // All of them have read the old token before any is answered.
    sandbox.aws.hold(Service::SsoOidc);
    let callers: Vec<_> = apart(&sandbox, 4).map(|get| get.without_locks().spawn()).collect();
    sandbox.aws.wait_for_calls("CreateToken", 4);
    sandbox.aws.release();
    for caller in callers {
        assert_eq!(sandbox.caller_of(&caller.wait()).origin, "alice");
    }
    assert!(sandbox.aws.can_refresh(&saved_login(&sandbox)));
}

#[test]
fn the_locks_of_an_earlier_release_are_removed_and_nothing_else() {
    let sandbox = signed_in(-HOUR);
    let login = sandbox.sso_login_file("acme");
    let ours = [login.clone(), sandbox.sso_login_file("other")]
        .map(|file| sandbox.write(file.with_extension("lock"), ""));
    let theirs = sandbox.write(".aws/sso/cache/another-tool.lock", "");
    sandbox.caller(WORK);
    assert!(!ours.iter().any(|lock| lock.exists()) && theirs.exists());
    assert_eq!(fs::read_dir(login.parent().unwrap()).unwrap().count(), 2);
}

#[test]
fn an_aws_login_session_survives_a_signal_too() {
    let sandbox = sandbox();
    sandbox.write_config("[default]\nlogin_session = console\n");
    let file =
        sandbox.write_console_login("console", &sandbox.aws.console_login(ADMIN, "alice", -MINUTE));
    sandbox.aws.hold_replies(Service::Signin);
    let mut get = sandbox.get("").spawn();
    sandbox.aws.wait_for_calls("CreateOAuth2Token", 1);
    get.interrupt();
    sandbox.aws.release();
    wait_for("the end", || (!get.is_running()).then_some(()));
    assert!(sandbox.aws.can_refresh(&serde_json::from_str(&sandbox.read(file)).unwrap()));
}
