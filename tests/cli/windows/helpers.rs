//! `credential_process` and `mfa_process` as batch files.

use harness::time::HOUR;
use harness::{Sandbox, Terminal};

use crate::mfa::{SERIAL, guarded};
use crate::support::*;

const STAFF: &str = "arn:aws:iam::111122223333:role/staff";

/// The default profile runs `creds.cmd`, which does `before` and then prints a staff session.
fn with_helper(before: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write_config("[default]\ncredential_process = creds.cmd\n");
    sandbox.batch_file("creds", &format!("echo run>>runs\n{before}\ntype keys.json"));
    let keys = sandbox.aws.session(STAFF, "alice", HOUR);
    sandbox.write("keys.json", keys.process_json().to_string());
    sandbox
}

#[test]
fn a_path_keeps_its_backslashes_and_a_quoted_argument_its_spaces() {
    let sandbox = with_helper("");
    let body = "echo [%~1][%~2]>arguments\ntype keys.json";
    let helper = sandbox.batch_file(r"Acme Tools\creds", body);
    let line = format!(r#""{}" "blue one" C:\keys"#, helper.display());
    sandbox.write_config(format!("[default]\ncredential_process = {line}\n"));
    assert_eq!(sandbox.caller("").principal, STAFF);
    assert_eq!(sandbox.read("arguments").trim(), r"[blue one][C:\keys]");
}

#[test]
fn parallel_callers_run_a_reused_helper_once() {
    let sandbox = with_helper("");
    for output in stampede((0..10).map(|_| sandbox.get("--reuse-helper 15m"))) {
        assert_eq!(sandbox.caller_of(&output).principal, STAFF);
    }
    assert_eq!(sandbox.read("runs").lines().count(), 1);
    sandbox.caller("");
    assert_eq!(sandbox.read("runs").lines().count(), 2);
}

#[test]
fn its_stderr_shows_only_on_failure() {
    with_helper("echo a new version is out>&2").get("").run().succeeds().is_quiet();
    let output = with_helper("echo the vault is sealed>&2\nexit 7").get("").run();
    output.fails(CONFIGURATION).mentions(&["creds", "7", "the vault is sealed"]);
}

#[test]
fn its_question_shows_on_the_console_and_can_be_answered() {
    let sandbox = with_helper("echo Passphrase?>&2\nset /p said=\nif not %said%==sesame exit 1");
    let console = Terminal::open();
    let process = sandbox.get("").on(&console).spawn();
    console.wait_for("Passphrase?");
    console.press("sesame\n");
    assert_eq!(sandbox.caller_of(&process.wait()).principal, STAFF);
}

#[test]
fn an_mfa_command_may_end_its_line_as_windows_does() {
    let sandbox = guarded("mfa_process = otp.cmd");
    sandbox.batch_file("otp", &format!("echo {}", sandbox.aws.mfa_code(SERIAL)));
    assert_eq!(sandbox.caller("").principal, ADMIN);
}
