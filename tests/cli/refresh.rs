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
    sandbox.hurry();
    let together = (0..5).map(|_| sandbox.get(WORK));
    let callers: Vec<_> = together.chain(apart(&sandbox, 5)).map(|get| get.spawn()).collect();
    sandbox.aws.wait_for_calls("CreateToken", 1);
    sleep(PAST_THE_DEADLINE);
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
fn a_read_only_sign_in_is_used_while_it_lasts_and_then_login_keeps_one_of_its_own() {
    for is_the_folder in [true, false] {
        let sandbox = signed_in(10 * MINUTE);
        let (file, theirs) = (sandbox.sso_login_file("acme"), saved_login(&sandbox));
        let closed = if is_the_folder { file.parent().unwrap() } else { &file };
        set_mode(closed, 0o555);
        let run = |line: &str| sandbox.eks_token(line).unprivileged();
        let get = || sandbox.get(WORK).unprivileged().run();
        assert_eq!(sandbox.caller_of(&get()).origin, "alice");
        run("status --profile work").run().succeeds().prints(&["It lasts for another"]);
        sandbox.advance(2 * HOUR);
        get().fails(NEEDS_LOGIN).mentions(&["read-only", "eks-token login"]);
        assert_eq!(sandbox.aws.count("CreateToken"), 0);

        let login = run("login --profile work").spawn();
        sandbox.aws.approve_sign_in(&login.wait_for_word("/authorize?"), "bobby");
        login.wait().succeeds();
        for _ in 0..2 {
            assert_eq!(sandbox.caller_of(&get()).origin, "bobby");
            sandbox.advance(2 * HOUR);
        }
        assert!(saved_login(&sandbox) == theirs && sandbox.aws.can_refresh(&theirs));

        set_mode(closed, 0o700);
        assert_eq!(sandbox.caller_of(&get()).origin, "alice");
        run("logout --profile work").run().succeeds();
        sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.home()));
    }
}

#[test]
fn on_a_full_disk_the_refresh_token_is_not_spent() {
    let sandbox = signed_in(-HOUR);
    let full = sandbox.get(WORK).in_shell(r#"trap '' XFSZ; ulimit -f 1; exec "$@""#).run();
    full.fails(CONFIGURATION).mentions(&["cannot save your sign-in", "Free some space"]);
    assert_eq!(sandbox.aws.count("CreateToken"), 0);
    sandbox.caller(WORK);
    assert_sent_once_and_kept(&sandbox);
}

/// Kills a `get` while it waits for a refresh. Then puts a live sign-in into the file that it had
/// made ready, which is how things stand if it is killed a moment later.
fn killed_during_a_refresh() -> (Sandbox, serde_json::Value) {
    let sandbox = signed_in(-HOUR);
    let (file, before) = (sandbox.sso_login_file("acme"), saved_login(&sandbox));
    sandbox.aws.hold(Service::SsoOidc);
    let mut get = sandbox.get(WORK).spawn();
    sandbox.aws.wait_for_calls("CreateToken", 1);
    get.kill();
    let mut files = file.parent().unwrap().read_dir().unwrap().map(|it| it.unwrap().path());
    let staged = files.find(|path| *path != file).expect("room for the successor");
    sandbox.aws.fail_next(1, Service::SsoOidc, Fault::Unavailable);
    sandbox.aws.release();
    wait_for("the refusal", || sandbox.aws.last("CreateToken").refusal);

    let room = sandbox.read(&staged);
    sandbox.caller(&format!("{WORK} --no-cache"));
    assert!(room.trim() == "{}" && !staged.exists(), "an empty one is removed by the next refresh");
    let successor = saved_login(&sandbox);
    fs::rename(&file, staged).unwrap();
    sandbox.write_sso_login("acme", &before);
    (sandbox, successor)
}

#[test]
fn a_successor_that_a_killed_run_left_is_taken_up() {
    let (sandbox, successor) = killed_during_a_refresh();
    assert_eq!(sandbox.caller(WORK).origin, "alice");
    assert_eq!(saved_login(&sandbox), successor);
}

#[test]
fn a_successor_that_a_killed_run_left_is_ended_and_removed_by_logout() {
    for command in ["logout", "logout --profile work"] {
        let (sandbox, successor) = killed_during_a_refresh();
        sandbox.run(command).succeeds();
        assert!(!sandbox.aws.can_refresh(&successor));
        sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.home()));
    }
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
