//! The MFA prompt, on a real pseudo-terminal or Windows console.

use harness::time::MINUTE;
use harness::{Command, Output, Sandbox, Terminal};

use crate::mfa::{SERIAL, guarded};
use crate::support::*;

const PROMPT: &str = "Enter MFA code for arn:aws:iam::111122223333:mfa/alice: ";

/// Runs a command on a new terminal, and presses `keys` at its prompt.
fn answer(command: Command<'_>, keys: &str) -> Output {
    let terminal = Terminal::open();
    let process = command.controlled_by(&terminal).spawn();
    terminal.wait_for(PROMPT);
    terminal.press(keys);
    let output = process.wait();
    assert!(terminal.is_sane(), "the terminal was not restored\n{output}");
    output
}

fn good_code(sandbox: &Sandbox) -> String {
    sandbox.aws.mfa_code(SERIAL) + "\n"
}

#[track_caller]
fn without_prompt(command: Command<'_>, terminal: &Terminal) -> Output {
    let output = command.controlled_by(terminal).run();
    assert_eq!(terminal.screen(), "", "{output}");
    output
}

#[test]
fn asks_on_the_terminal_even_when_every_stream_is_redirected() {
    let sandbox = guarded("");
    let output = answer(sandbox.get("").input("kind: ConfigMap\n"), &good_code(&sandbox));
    assert_eq!(sandbox.caller_of(output.is_quiet()).principal, ADMIN);
    assert_eq!(output.json()["kind"], "ExecCredential");
}

#[test]
fn asks_when_the_caller_says_nothing_about_interaction() {
    let sandbox = guarded("");
    sandbox.caller_of(&answer(sandbox.eks_token("get --cluster-name prod"), &good_code(&sandbox)));
}

#[test]
fn accepts_a_code_as_authenticator_apps_show_it() {
    let sandbox = guarded("");
    let code = good_code(&sandbox);
    sandbox.caller_of(&answer(sandbox.get(""), &format!(" {} {}", &code[..3], &code[3..])));
}

#[test]
fn a_mistyped_code_is_asked_for_again_but_not_for_ever() {
    for (mistakes, options) in [(2, ""), (1, "--mfa-session 12h"), (3, "")] {
        let (sandbox, terminal) = (guarded(""), Terminal::open());
        let process = sandbox.get(options).controlled_by(&terminal).spawn();
        for attempt in 1..=3.min(mistakes + 1) {
            terminal.wait_for_nth(attempt, PROMPT);
            terminal.press(&if attempt > mistakes {
                good_code(&sandbox)
            } else {
                format!("00000{attempt}\n")
            });
        }
        match mistakes {
            3 => _ = process.wait().fails(REFUSED).mentions(&["MFA"]),
            _ => assert_eq!(sandbox.caller_of(&process.wait()).principal, ADMIN),
        }
        terminal.wait_for("AWS did not accept that code");
    }
}

#[test]
fn kubectls_next_run_does_not_ask_again_after_three_refused_codes() {
    let (sandbox, terminal) = (guarded(""), Terminal::open());
    let process = sandbox.get("").controlled_by(&terminal).spawn();
    for attempt in 1..=3 {
        terminal.wait_for_nth(attempt, PROMPT);
        terminal.press(&format!("00000{attempt}\n"));
    }
    process.wait().fails(REFUSED);

    let next = without_prompt(sandbox.get(""), &Terminal::open());
    next.fails(NEEDS_LOGIN).mentions(&["the last prompt ended without one"]);
    sandbox.advance(11);
    sandbox.caller_of(&answer(sandbox.get(""), &good_code(&sandbox)));
}

#[test]
fn login_asks_so_that_get_need_not() {
    let sandbox = guarded("");
    answer(sandbox.eks_token("login"), &good_code(&sandbox)).succeeds();
    assert_eq!(sandbox.caller("").principal, ADMIN);
}

#[cfg(unix)]
#[test]
fn parallel_callers_on_one_terminal_share_one_prompt() {
    let (sandbox, terminal) = (guarded(""), Terminal::open());
    let script = r#"for cluster in a b c d e f; do "$@" $cluster > $cluster.json & done; wait"#;
    let terraform =
        sandbox.eks_token("get --cluster-name").in_shell(script).controlled_by(&terminal).spawn();
    terminal.wait_for(PROMPT);
    terminal.press(&good_code(&sandbox));
    terraform.wait().succeeds().is_quiet();
    for cluster in ["a", "b", "c", "d", "e", "f"] {
        let token = harness::Token::find(&sandbox.read(format!("{cluster}.json"))).unwrap();
        assert_eq!(sandbox.aws.verify(&token, cluster).unwrap().principal, ADMIN);
    }
    assert_eq!(terminal.screen().matches(PROMPT).count(), 1);
}

#[test]
fn others_wait_for_a_slow_person_and_the_person_is_not_held_to_the_networks_deadline() {
    let (sandbox, terminal) = (guarded(""), Terminal::open());
    sandbox.hurry();
    let asker = sandbox.get("").controlled_by(&terminal).spawn();
    terminal.wait_for(PROMPT);
    let waiter = spawn_waiter(sandbox.get(""));
    std::thread::sleep(PAST_THE_DEADLINE);
    terminal.press(&good_code(&sandbox));
    assert_eq!(sandbox.caller_of(&waiter.wait()), sandbox.caller_of(&asker.wait()));
}

#[test]
fn does_not_ask_when_the_caller_says_not_to() {
    without_prompt(guarded("").get("").exec_info(false), &Terminal::open()).fails(NEEDS_LOGIN);
}

#[test]
fn does_not_ask_under_a_full_screen_program() {
    let terminal = Terminal::open();
    terminal.make_raw();
    without_prompt(guarded("").get(""), &terminal).fails(NEEDS_LOGIN);
    assert!(!terminal.is_sane(), "the other program's mode was changed");
}

#[cfg(unix)]
#[test]
fn does_not_ask_from_the_background() {
    let (sandbox, terminal) = (guarded(""), Terminal::open());
    let output =
        sandbox.get("").in_shell(r#"set -m; "$@" & wait $!"#).controlled_by(&terminal).run();
    output.fails(NEEDS_LOGIN);
    assert!(!terminal.screen().contains(PROMPT));
}

#[test]
fn asks_only_when_under_six_minutes_remain() {
    let sandbox = guarded("");
    let session = sandbox.caller_of(&answer(sandbox.get(""), &good_code(&sandbox)));
    sandbox.advance(51 * MINUTE);
    let output = without_prompt(sandbox.get("--output external"), &Terminal::open());
    assert_eq!(sandbox.caller_of(&output), session);
    sandbox.advance(3 * MINUTE);
    assert_ne!(sandbox.caller_of(&answer(sandbox.get(""), &good_code(&sandbox))), session);
}

#[test]
fn ctrl_c_restores_the_terminal_and_frees_the_lock() {
    let sandbox = guarded("");
    let output = answer(sandbox.get(""), "12\x03");
    assert!(output.code != Some(0) && output.stdout.is_empty(), "{output}");
    sandbox.advance(11);
    sandbox.caller_of(&answer(sandbox.get(""), &good_code(&sandbox)));
}

#[cfg(unix)]
#[test]
fn a_terminated_prompt_leaves_the_terminal_sane() {
    let (sandbox, terminal) = (guarded(""), Terminal::open());
    let process = sandbox.get("").on(&terminal).spawn();
    terminal.wait_for(PROMPT);
    process.terminate();
    process.wait();
    assert!(terminal.is_sane());
}

fn assert_cancels_for_ten_seconds(keys: &str) {
    let sandbox = guarded("");
    answer(sandbox.get(""), keys).fails(NEEDS_LOGIN);
    without_prompt(sandbox.get(""), &Terminal::open()).fails(NEEDS_LOGIN);
    sandbox.advance(11);
    sandbox.caller_of(&answer(sandbox.get(""), &good_code(&sandbox)));
}

#[test]
fn a_cancelled_prompt_is_not_repeated_for_ten_seconds() {
    assert_cancels_for_ten_seconds("\n");
}

#[test]
fn the_end_of_input_cancels_too() {
    assert_cancels_for_ten_seconds(if cfg!(windows) { "\x1a\n" } else { "\x04" });
}

#[test]
fn login_asks_even_right_after_a_cancelled_prompt() {
    let sandbox = guarded("");
    answer(sandbox.get(""), "\n").fails(NEEDS_LOGIN);
    answer(sandbox.eks_token("login"), &good_code(&sandbox)).succeeds();
}
