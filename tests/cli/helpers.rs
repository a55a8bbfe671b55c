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
fn a_change_inside_the_helper_shows_at_once() {
    let long_term: fn(&Sandbox, &str) -> Keys = |sandbox, name| sandbox.aws.user(name);
    let temporary: fn(&Sandbox, &str) -> Keys =
        |sandbox, name| sandbox.aws.session(&user(name).replace(":user/", ":role/"), "robin", HOUR);
    for (keys, options) in
        [(long_term, ""), (long_term, AS_ADMIN), (temporary, ""), (temporary, AS_ADMIN)]
    {
        let sandbox = with_helper("");
        for name in ["owner", "reader", "owner"] {
            will_print(&sandbox, &keys(&sandbox, name));
            assert!(sandbox.caller(options).origin.ends_with(name));
        }
    }
}

#[test]
fn the_role_behind_it_is_assumed_once_whatever_the_environment() {
    let sandbox = with_helper("");
    let get = |id: usize| sandbox.get(AS_ADMIN).env("ATUIN_HISTORY_ID", id.to_string()).run();
    let first = sandbox.caller_of(&get(0));
    let entries = sandbox.cache_files("");
    assert_eq!(sandbox.caller_of(&get(1)), first);
    assert_eq!(sandbox.aws.actions(), ["GetCallerIdentity", "AssumeRole"]);

    // Keys that are new each time are known by whose they are.
    for id in 2..5 {
        will_print(&sandbox, &sandbox.aws.session(STAFF, "alice", HOUR));
        assert_eq!(sandbox.caller_of(&get(id)), first);
    }
    assert_eq!((sandbox.aws.count("AssumeRole"), runs(&sandbox)), (1, 5));
    assert_eq!(sandbox.cache_files(""), entries);
}

#[test]
fn under_reuse_it_is_not_run_until_the_time_is_over() {
    for (key, option) in [("reuse_helper = 30m", ""), ("", "--reuse-helper 1800")] {
        let sandbox = with_helper("");
        sandbox.write_config(format!("[default]\ncredential_process = creds\n{key}\n"));
        sandbox.caller(option);
        will_print(&sandbox, &sandbox.aws.user("bob"));
        sandbox.advance(29 * MINUTE);
        assert_eq!(sandbox.caller(&format!("{option} {AS_ADMIN}")).origin, STAFF);
        sandbox
            .eks_token(&format!("get --cluster-name staging {option}"))
            .env("TERM", "x")
            .run()
            .token();
        assert_eq!(runs(&sandbox), 1);
        sandbox.advance(2 * MINUTE);
        assert_eq!(sandbox.caller(option).origin, user("bob"));
    }
}

#[test]
fn a_reuse_holds_in_every_folder_unless_the_command_has_a_relative_path() {
    for (arguments, expected_runs) in [
        ("dev prod/admin op://vault/item", 1),
        ("settings.toml", 2),
        ("--config=./dev", 2),
        ("dev/nested", 2),
    ] {
        let sandbox = sandbox();
        sandbox.script("creds", "cd; echo run >> runs; cat keys.json");
        will_print(&sandbox, &sandbox.aws.session(STAFF, "alice", HOUR));
        sandbox.write_config(format!("[default]\ncredential_process = creds {arguments}\n"));
        for project in ["shop", "billing"] {
            sandbox.write(format!("{project}/dev/nested/file"), "");
            sandbox.write(format!("{project}/settings.toml"), "");
            sandbox.get("--reuse-helper 1h").current_dir(sandbox.path(project)).run().token();
        }
        assert_eq!(runs(&sandbox), expected_runs, "{arguments}");
    }
}

#[test]
fn a_reuse_is_bound_to_the_words_and_the_aws_variables() {
    let sandbox = with_helper("");
    let get = || sandbox.get("--reuse-helper 1h");
    get().run().token();
    get().env("AWS_VAULT_BACKEND", "file").run().token();
    sandbox.write_config("[default]\ncredential_process = creds other\n");
    get().run().token();
    assert_eq!(runs(&sandbox), 3);
    for ending in
        ["get --cluster-name prod --reuse-helper 1h --refresh", "logout --profile default"]
    {
        let before = runs(&sandbox);
        sandbox.run(ending).succeeds();
        get().run().token();
        assert_eq!(runs(&sandbox), before + 1, "{ending}");
    }
    sandbox.get("--reuse-helper soon").run().fails(USAGE).mentions(&["--reuse-helper", "15m"]);
}

#[test]
fn long_term_keys_are_not_stored_under_reuse_and_never_sign_for_someone_else() {
    let sandbox = with_helper("");
    let (alice, reuse) = (sandbox.aws.user("alice"), "--reuse-helper 1h");
    will_print(&sandbox, &alice);
    let first = sandbox.caller(&format!("{reuse} {AS_ADMIN}"));
    sandbox.advance(20 * MINUTE);
    assert_eq!((sandbox.caller(&format!("{reuse} {AS_ADMIN}")), runs(&sandbox)), (first, 1));
    assert!(!all_text_under(&sandbox.cache_dir()).contains(&alice.secret));

    // Signing takes the keys, so the helper runs after all, and what it says then counts.
    will_print(&sandbox, &sandbox.aws.user("bob"));
    assert_eq!(sandbox.caller(reuse).origin, user("bob"));
    will_print(&sandbox, &alice);
    assert_eq!(sandbox.caller(&format!("{reuse} --refresh")).origin, user("alice"));
    assert_eq!(sandbox.caller(reuse).origin, user("alice"));
}

#[test]
fn doctor_suggests_reuse_for_a_slow_one() {
    let sandbox = with_helper("sleep 1.1");
    sandbox.run("doctor").succeeds().prints(&["creds took", "--reuse-helper", "reuse_helper"]);
    assert!(!sandbox.run("doctor --reuse-helper 15m").succeeds().stdout.contains("creds took"));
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
fn parallel_callers_under_reuse_run_it_once() {
    let sandbox = with_helper("mkdir busy || exit 1; sleep 0.1; rmdir busy");
    for output in stampede((0..10).map(|_| sandbox.get("--reuse-helper 1m"))) {
        sandbox.caller_of(&output);
    }
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn callers_wait_for_the_first_run_and_then_run_side_by_side() {
    // The first run waits to be unlocked, and each later one waits until all have begun.
    let sandbox = with_helper(
        "if mkdir first 2> /dev/null; then until [ -e unlocked ]; do sleep 0.02; done\n\
         else until [ $(wc -l < runs) -eq 6 ]; do sleep 0.02; done; fi",
    );
    let first = sandbox.get("").spawn();
    harness::time::wait_for("the first run", || sandbox.path("first").exists().then_some(()));
    let others: Vec<_> = (0..5).map(|_| spawn_waiter(sandbox.get(""))).collect();
    assert_eq!(runs(&sandbox), 1);

    sandbox.write("unlocked", "");
    for process in others.into_iter().chain([first]) {
        sandbox.caller_of(&process.wait());
    }
}

#[test]
fn a_run_for_another_identity_holds_nobody_up() {
    let sandbox = with_helper(r#"while [ "$AWS_VAULT" = stuck ]; do sleep 0.1; done"#);
    let _stuck = sandbox.get("").env("AWS_VAULT", "stuck").spawn();
    harness::time::wait_for("its run", || sandbox.path("runs").exists().then_some(()));
    sandbox.caller_of(&sandbox.get("").env("AWS_VAULT", "other").run());
}

#[test]
fn login_says_that_a_helper_will_run_again_unless_it_is_reused() {
    let sandbox = with_helper("");
    sandbox.run("login").succeeds().mentions(&["creds will run again", "--reuse-helper 15m"]);
    sandbox.write_config("[default]\ncredential_process = creds\nreuse_helper = 15m\n");
    assert!(!sandbox.run("login").succeeds().stderr.contains("run again"));
    sandbox.caller("");
    assert_eq!(runs(&sandbox), 2);
}

#[test]
fn a_slow_helper_is_waited_for_by_everyone() {
    let sandbox = with_helper(&format!("sleep {}", PAST_THE_DEADLINE.as_secs()));
    sandbox.hurry();
    for output in stampede((0..3).map(|_| sandbox.get(AS_ADMIN).args(["--reuse-helper", "1m"]))) {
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
fn any_variable_may_steer_it() {
    let sandbox = steered_by_a_variable(|sandbox, name| sandbox.aws.user(name));
    for options in ["", AS_ADMIN] {
        assert_eq!(sandbox.caller(options).origin, user("admin"));
        let as_reader = sandbox.get(options).env("VAULT_ROLE", "reader").run();
        assert_eq!(sandbox.caller_of(&as_reader).origin, user("reader"));
    }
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
        sandbox.run(&format!("status {guarded}")).succeeds().prints(&["It lasts for another"]);
        sandbox.run(&format!("logout {guarded}")).succeeds();
        assert_eq!(runs(&sandbox), before, "neither status nor logout runs a helper");
        from_the_desktop().run().fails(NEEDS_LOGIN);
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
fn it_is_whoever_its_working_folder_makes_it() {
    let sandbox = sandbox();
    sandbox.write_config("[default]\ncredential_process = sh ./creds.sh\n");
    for name in ["alice", "bobby"] {
        let keys = sandbox.aws.user(name).process_json();
        let script = sandbox.write(format!("{name}/creds.sh"), format!("echo '{keys}'"));
        let output = sandbox.get("").current_dir(script.parent().unwrap()).run();
        assert_eq!(sandbox.caller_of(&output).arn, user(name));
    }
}

#[test]
fn each_failed_helpers_stderr_is_shown() {
    let sandbox = sandbox();
    let helper = sandbox.script("vault", r#"echo "the vault $1 is locked" >&2; exit 1"#);
    let profile = |name| {
        format!(
            "[profile {name}]\nregion = eu-west-1\ncredential_process = {} {name}\n",
            helper.display()
        )
    };
    sandbox.write_config(profile("a") + &profile("b"));
    for command in ["login", "kubeconfig add --all"] {
        let output = sandbox.run(&format!("{command} --profile a --profile b"));
        output.exits(CONFIGURATION).mentions(&["the vault a is locked", "the vault b is locked"]);
    }
}
