//! `credential_process`, as aws-vault, granted and the like are used.

use harness::time::{HOUR, MINUTE};
use harness::{Keys, Role, Sandbox, Terminal};
use serde_json::json;

use crate::mfa::SERIAL;
use crate::support::*;

const STAFF: &str = "arn:aws:iam::111122223333:role/staff";

/// The default profile runs `creds`, which does `before` and then prints a staff session.
fn with_helper(before: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox.write_config("[default]\ncredential_process = creds\n");
    sandbox.script("creds", &format!("echo run >> runs\n{before}\ncat keys.json"));
    will_print(&sandbox, &sandbox.aws.session(STAFF, "alice", HOUR));
    sandbox
}

fn will_print(sandbox: &Sandbox, keys: &Keys) {
    sandbox.write("keys.json", keys.process_json().to_string());
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.read("runs").lines().count()
}

#[test]
fn splits_the_command_as_the_cli_does_and_uses_no_shell() {
    let sandbox = with_helper("");
    let helper =
        sandbox.script("Acme Tools/creds.exe", "printf '[%s]' \"$@\" > arguments; cat keys.json");
    sandbox.write_config(format!(
        "[default]\ncredential_process = \"{}\" --team \"blue one\" 'C:\\keys' a\\ b \"\" $HOME * ; > out a#b\n",
        helper.display()
    ));
    assert_eq!(sandbox.caller("").principal, STAFF);
    assert_eq!(
        sandbox.read("arguments"),
        r"[--team][blue one][C:\keys][a b][][$HOME][*][;][>][out][a#b]"
    );
}

#[test]
fn an_unclosed_quote_is_a_configuration_error() {
    let sandbox = with_helper("");
    sandbox.write_config("[default]\ncredential_process = creds \"blue\n");
    sandbox.get("").run().fails(CONFIGURATION).mentions(&["credential_process"]);
}

#[test]
fn a_hit_starts_no_process() {
    for options in ["", AS_ADMIN] {
        let sandbox = with_helper("");
        assert_eq!(sandbox.caller(options), sandbox.caller(options));
        assert_eq!(runs(&sandbox), 1);
    }
}

#[test]
fn the_aws_environment_is_in_the_key() {
    let sandbox = with_helper("");
    sandbox.caller("");
    will_print(&sandbox, &sandbox.aws.user("bob"));
    assert_eq!(sandbox.caller_of(&sandbox.get("").env("OLDPWD", "/").run()).principal, STAFF);
    assert_eq!(
        sandbox.caller_of(&sandbox.get("").env("AWS_VAULT_BACKEND", "file").run()).arn,
        user("bob")
    );
}

#[test]
fn a_change_inside_the_helper_shows_within_fifteen_minutes_or_after_login() {
    let sandbox = with_helper("");
    sandbox.caller(AS_ADMIN);
    will_print(&sandbox, &sandbox.aws.user("bob"));
    sandbox.advance(16 * MINUTE);
    assert_eq!(sandbox.caller(AS_ADMIN).origin, user("bob"));

    sandbox.caller("");
    will_print(&sandbox, &sandbox.aws.user("carol"));
    sandbox.run("login").succeeds();
    assert_eq!(sandbox.caller("").origin, user("carol"));
}

#[test]
fn the_helpers_expiry_bounds_the_token_in_any_usual_format() {
    let sandbox = with_helper("");
    let keys = sandbox.aws.session(STAFF, "alice", 10 * MINUTE);
    let end = chrono::DateTime::from_timestamp(keys.expires.unwrap(), 0).unwrap();
    let in_zurich = end.with_timezone(&chrono::FixedOffset::east_opt(3600).unwrap());
    for text in [
        in_zurich.to_rfc3339(),
        end.format("%FT%T.000000Z").to_string(),
        end.format("%FT%T+0000").to_string(),
    ] {
        let mut json = keys.process_json();
        json["Expiration"] = json!(text);
        sandbox.write("keys.json", format!("\u{feff}{json:#}\r\n"));
        assert_eq!(sandbox.get("--no-cache").run().expiry(), end.timestamp() - MINUTE, "{text}");
    }
}

#[test]
fn bad_output_is_explained_and_never_shown() {
    let sandbox = with_helper("");
    let good = sandbox.aws.session(STAFF, "alice", HOUR).process_json();
    let with = |field: &str, value| {
        let mut json = good.clone();
        json[field] = value;
        json.to_string()
    };
    for (text, fact) in [
        (String::new(), "JSON"),
        (format!("Welcome!\n{good}"), "JSON"),
        (with("Version", json!(2)), "Version"),
        (with("Version", good["SecretAccessKey"].clone()), "creds"),
        (with("SecretAccessKey", json!(null)), "SecretAccessKey"),
        (with("Expiration", json!("soon")), "Expiration"),
        (with("Expiration", json!("2020-01-01T00:00:00Z")), "expired"),
    ] {
        sandbox.write("keys.json", text);
        sandbox.get("").run().fails(CONFIGURATION).mentions(&["creds", fact]);
    }
}

#[test]
fn its_stderr_shows_only_on_failure() {
    with_helper("echo 'a new version is out' >&2").get("").run().succeeds().is_quiet();
    let output = with_helper("echo 'the vault is sealed' >&2; exit 7").get("").run();
    output.fails(CONFIGURATION).mentions(&["creds", "7", "the vault is sealed"]);
}

#[test]
fn a_helper_that_writes_much_to_stderr_does_not_block() {
    let sandbox = with_helper("head -c 300000 /dev/zero | tr '\\0' . >&2");
    assert_eq!(sandbox.caller("").principal, STAFF);
}

#[test]
fn a_helper_that_leaves_an_agent_running_does_not_block() {
    let sandbox = with_helper("(while [ -e runs ]; do sleep 0.2; done) &");
    assert_eq!(sandbox.caller("").principal, STAFF);
}

#[test]
fn its_question_shows_on_the_terminal_and_can_be_answered() {
    let sandbox = with_helper(
        "printf 'Passphrase: ' >&2; read -r answer; [ \"$answer\" = sesame ] || exit 1",
    );
    let terminal = Terminal::open();
    let process = sandbox.get("").on(&terminal).spawn();
    terminal.wait_for("Passphrase: ");
    terminal.press("sesame\n");
    assert_eq!(sandbox.caller_of(&process.wait()).principal, STAFF);
}

#[test]
fn it_cannot_eat_a_manifest_on_stdin() {
    let sandbox = with_helper("cat > eaten");
    sandbox.get("").input("kind: ConfigMap\n").run().succeeds();
    assert_eq!(sandbox.read("eaten"), "");
}

#[test]
fn parallel_callers_run_it_once_for_one_token_and_never_twice_at_a_time() {
    let sandbox = with_helper("mkdir busy || exit 1; sleep 0.1; rmdir busy");
    for output in stampede((0..10).map(|_| sandbox.get(""))) {
        sandbox.caller_of(&output);
    }
    assert_eq!(runs(&sandbox), 1);
    for output in stampede(
        (0..5).map(|index| sandbox.get(&format!("{AS_ADMIN} --session-name name-{index}"))),
    ) {
        sandbox.caller_of(&output);
    }
}

#[test]
fn a_slow_helper_is_waited_for_by_everyone() {
    let sandbox = with_helper("sleep 16");
    for output in stampede((0..3).map(|_| sandbox.get(AS_ADMIN))) {
        assert_eq!(sandbox.caller_of(&output).principal, ADMIN);
    }
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn a_helper_that_calls_us_back_for_the_same_identity_is_an_error_not_a_deadlock() {
    for options in ["", "--no-cache"] {
        let sandbox = with_helper(&format!(
            "[ $(wc -l < runs) -gt 3 ] && exit 9\neks-token get --cluster-name vault {options} || {{ echo $? > inner; exit 1; }}"
        ));
        sandbox.get(options).run().fails(CONFIGURATION);
        assert_eq!((sandbox.read("inner").trim(), runs(&sandbox)), ("3", 1));
    }
}

#[test]
fn a_helper_may_call_us_for_another_identity() {
    let sandbox = with_helper(&format!(
        "eks-token get --cluster-name vault --profile base {AS_ADMIN} > /dev/null || exit 1"
    ));
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("bob").ini()));
    assert_eq!(sandbox.caller("").principal, STAFF);
}

/// `creds` becomes whoever VAULT_ROLE names, with long-term or temporary keys.
fn steered_by_a_variable(keys: impl Fn(&Sandbox, &str) -> Keys) -> Sandbox {
    let sandbox = with_helper(r#"cp "$VAULT_ROLE.json" keys.json"#);
    for name in ["admin", "reader"] {
        sandbox.write(format!("{name}.json"), keys(&sandbox, name).process_json().to_string());
    }
    sandbox.set_env("VAULT_ROLE", "admin");
    sandbox
}

#[test]
fn any_variable_may_steer_it_but_those_of_the_terminal_and_the_shell() {
    let sandbox = steered_by_a_variable(|sandbox, name| sandbox.aws.user(name));
    for options in ["", AS_ADMIN] {
        assert_eq!(sandbox.caller(options).origin, user("admin"));
        let as_reader = sandbox.get(options).env("VAULT_ROLE", "reader").run();
        assert_eq!(sandbox.caller_of(&as_reader).origin, user("reader"));
    }
    for name in ["TERM", "PWD", "SHLVL", "TMUX_PANE", "LANG", "DISPLAY"] {
        sandbox.caller_of(&sandbox.get("").exec_info(false).env(name, "7").run());
    }
    assert_eq!(runs(&sandbox), 4);
}

#[test]
fn a_session_that_cost_a_code_follows_the_person_and_not_the_environment() {
    let long_term: fn(&Sandbox, &str) -> Keys = |sandbox, name| sandbox.aws.user(name);
    let temporary: fn(&Sandbox, &str) -> Keys =
        |sandbox, name| sandbox.aws.session(STAFF, name, 12 * HOUR);
    for (keys, option) in [(long_term, ""), (temporary, ""), (long_term, "--mfa-session 12h")] {
        let sandbox = steered_by_a_variable(keys);
        let guarded = format!("{AS_ADMIN} --mfa-serial {SERIAL}");
        let first = sandbox
            .caller(&format!("{guarded} {option} --mfa-code {}", sandbox.aws.mfa_code(SERIAL)));

        assert_eq!(runs(&sandbox), 1, "one run must both tell who it is and give the keys");

        // Temporary keys are new each time.
        if let fresh @ Keys { expires: Some(_), .. } = keys(&sandbox, "admin") {
            sandbox.write("admin.json", fresh.process_json().to_string());
        }
        let from_the_desktop = || sandbox.get(&guarded).env("LAUNCHED_BY", "desktop");
        assert_eq!(sandbox.caller_of(&from_the_desktop().run()), first);
        from_the_desktop().env("VAULT_ROLE", "reader").run().fails(NEEDS_LOGIN);

        let before = runs(&sandbox);
        sandbox.eks_token(&format!("get --cluster-name staging {guarded}")).run().succeeds();
        assert_eq!(runs(&sandbox), before, "the same environment needs no second look");
    }
}

#[test]
fn it_may_print_what_the_aws_cli_takes() {
    let sandbox = with_helper("");
    let keys = sandbox.aws.session(STAFF, "alice", 10 * MINUTE);
    let mut output = keys.process_json();
    output["Version"] = json!(1.0);
    output["Expiration"] =
        json!(harness::time::format(keys.expires.unwrap(), "%a, %d %b %Y %H:%M:%S GMT"));
    sandbox.write("keys.json", output.to_string());
    assert_eq!(sandbox.get("").run().expiry(), keys.expires.unwrap() - MINUTE);
}

#[test]
fn a_login_line_repeats_no_variable_that_it_does_not_know() {
    let sandbox = with_helper("");
    sandbox.set_env("EKS_TOKEN_LOG", "log");
    for name in ["AWS_BEARER_TOKEN_BEDROCK", "AWS_VAULT_FILE_PW", "AWS_ENDPOINT_URL_KEY"] {
        sandbox.set_env(name, "planted-value");
    }
    let output = sandbox.get(&format!("{AS_ADMIN} --mfa-serial {SERIAL}")).run();
    output.fails(NEEDS_LOGIN).mentions(&["eks-token login"]);
    assert!(!(output.stderr + &all_text_under(&sandbox.home())).contains("planted-value"));
}

#[test]
fn a_relative_path_is_another_program_in_each_folder() {
    let sandbox = sandbox();
    sandbox.write_config("[default]\ncredential_process = ./creds\n");
    for name in ["alice", "bobby"] {
        let keys = sandbox.aws.user(name).process_json();
        let program = sandbox.script(&format!("{name}/creds"), &format!("echo '{keys}'"));
        let output = sandbox.get("").current_dir(program.parent().unwrap()).run();
        assert_eq!(sandbox.caller_of(&output).arn, user(name));
    }
}
