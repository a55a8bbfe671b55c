//! `get` finds that the sign-in has ended, and offers a new one.

use harness::time::{HOUR, MINUTE, wait_for};
use harness::{Command, Process, Role, Sandbox, Terminal};
use url::Url;

use crate::identity_center::{WORK, signed_in};
use crate::support::*;

const QUESTION: &str = "Your sign-in to acme has ended. Press Enter to sign in with your browser.";

/// The sign-in has ended, and the browser saves the address of each page as a file in `tabs`.
fn signed_out() -> Sandbox {
    let sandbox = signed_in(-HOUR);
    sandbox.aws.revoke_sso_logins();
    std::fs::create_dir(sandbox.path("tabs")).unwrap();
    #[cfg(unix)]
    sandbox.set_env("BROWSER", sandbox.script("browser", r#"printf %s "$1" > $$; mv $$ tabs"#));
    #[cfg(windows)]
    {
        // Not a batch file, which would read the & and % of an address as its own.
        let script = r#"var files = new ActiveXObject("Scripting.FileSystemObject");
            var name = files.GetTempName(), tab = files.CreateTextFile(name);
            tab.Write(WScript.Arguments.Item(0));
            tab.Close();
            files.MoveFile(name, "tabs\\" + name);"#;
        sandbox.write("browser.js", script);
        sandbox.set_env("BROWSER", "wscript browser.js");
    }
    sandbox
}

fn tabs(sandbox: &Sandbox) -> Vec<String> {
    sandbox.path("tabs").read_dir().unwrap().map(|tab| sandbox.read(tab.unwrap().path())).collect()
}

fn wait_for_tab(sandbox: &Sandbox, number: usize) -> String {
    wait_for("a tab", || tabs(sandbox).get(number - 1).cloned())
}

fn asked(command: Command<'_>) -> (Terminal, Process) {
    let terminal = Terminal::open();
    let process = command.controlled_by(&terminal).spawn();
    terminal.wait_for("Press Enter");
    (terminal, process)
}

#[track_caller]
fn assert_fails_unasked(command: Command<'_>) {
    let terminal = Terminal::open();
    command
        .controlled_by(&terminal)
        .run()
        .fails(NEEDS_LOGIN)
        .mentions(&["eks-token login --profile work"]);
    assert_eq!(terminal.screen(), "");
}

#[test]
fn enter_opens_the_browser_and_the_token_follows_with_stdin_unread() {
    let sandbox = signed_out();
    let get = sandbox.get(WORK).input("kind: ConfigMap\n");
    #[cfg(unix)]
    let get = get.in_shell(r#""$@" && cat > rest"#);
    let (terminal, get) = asked(get);
    terminal.wait_for(QUESTION);
    assert_eq!(tabs(&sandbox).len(), 0);
    terminal.press("\n");
    sandbox.aws.approve_sign_in(&wait_for_tab(&sandbox, 1), "bobby");

    assert_eq!(sandbox.caller_of(get.wait().is_quiet()).origin, "bobby");
    #[cfg(unix)]
    assert_eq!(sandbox.read("rest"), "kind: ConfigMap\n");
    assert!(terminal.is_sane());
    sandbox.aws.assert_no_secret_in(&terminal.screen());
}

#[test]
fn a_script_is_never_asked_and_nothing_opens() {
    let sandbox = signed_out();
    assert_fails_unasked(sandbox.eks_token(&format!("get --cluster-name prod {WORK}")));
    assert_fails_unasked(sandbox.get(WORK).exec_info(false));
    assert_fails_unasked(sandbox.get(WORK).exec_info(false).args(["--sign-in", "ask"]));
    assert_fails_unasked(sandbox.get(WORK).env("EKS_TOKEN_SIGN_IN", "never"));
    assert_fails_unasked(
        sandbox.get(WORK).env("EKS_TOKEN_SIGN_IN", "auto").args(["--sign-in", "never"]),
    );
    sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    sandbox
        .get(WORK)
        .args(["--sign-in", "auto"])
        .env_remove("BROWSER")
        .env("SSH_TTY", "x")
        .run()
        .fails(NEEDS_LOGIN);
    assert_eq!((tabs(&sandbox).len(), sandbox.aws.count("RegisterClient")), (0, 0));
}

#[test]
fn a_mistyped_choice_is_an_error_that_lists_the_right_ones() {
    let sandbox = signed_in(HOUR);
    sandbox
        .get(&format!("{WORK} --sign-in always"))
        .run()
        .fails(USAGE)
        .mentions(&["ask, auto or never"]);
    sandbox
        .get(WORK)
        .env("EKS_TOKEN_SIGN_IN", "1")
        .run()
        .fails(CONFIGURATION)
        .mentions(&["EKS_TOKEN_SIGN_IN"]);
}

#[test]
fn any_number_of_callers_and_roles_open_one_tab() {
    let sandbox = signed_out();
    let roles: Vec<_> =
        (0..5).map(|n| sandbox.aws.add_role(Role::named(&format!("team-{n}")))).collect();
    let get =
        |role| sandbox.get(&format!("{WORK} --role-arn {role} --sign-in auto")).exec_info(false);
    let callers: Vec<_> =
        roles.iter().chain(&roles).map(|role| (role, get(role).spawn())).collect();
    sandbox.aws.approve_sign_in(&wait_for_tab(&sandbox, 1), "alice");
    for (role, caller) in callers {
        assert_eq!(&sandbox.caller_of(caller.wait().is_quiet()).principal, role);
    }
    assert_eq!(tabs(&sandbox).len(), 1);
}

#[test]
fn callers_at_other_terminals_wait_for_the_one_question() {
    let sandbox = signed_out();
    let (terminal, first) = asked(sandbox.get(WORK));
    let other_terminal = Terminal::open();
    let second = sandbox.get(WORK).controlled_by(&other_terminal).spawn();
    other_terminal.wait_for("Waiting");
    terminal.press("\n");
    sandbox.aws.approve_sign_in(&wait_for_tab(&sandbox, 1), "alice");
    assert_eq!(sandbox.caller_of(&first.wait()), sandbox.caller_of(&second.wait()));
    assert!(!other_terminal.screen().contains("Press Enter"));
}

#[test]
fn a_refusal_is_not_asked_again_at_once() {
    // Under Wine, Ctrl-C would also close the test's console.
    let refusals: &[_] = if cfg!(windows) { &["n\n", "\x1a\n"] } else { &["n\n", "\x04", "\x03"] };
    for keys in refusals {
        let sandbox = signed_out();
        let (terminal, get) = asked(sandbox.get(WORK));
        terminal.press(keys);
        assert_ne!(get.wait().code, Some(0));
        assert!(terminal.is_sane());
        assert_fails_unasked(sandbox.get(WORK));

        sandbox.advance(MINUTE);
        asked(sandbox.get(WORK));
        assert_eq!(tabs(&sandbox).len(), 0);
    }
}

#[test]
fn abandoned_tabs_come_ever_more_seldom() {
    let sandbox = signed_out();
    let get = || sandbox.get(&format!("{WORK} --sign-in auto"));
    for (number, minutes) in [(1, 5), (2, 10), (3, 20)] {
        let mut abandoned = get().spawn();
        wait_for_tab(&sandbox, number);
        abandoned.kill();
        sandbox.advance((minutes - 1) * MINUTE);
        get().run().fails(NEEDS_LOGIN);
        assert_eq!(tabs(&sandbox).len(), number);
        sandbox.advance(2 * MINUTE);
    }
}

#[test]
fn a_denied_consent_gives_the_next_step() {
    let sandbox = signed_out();
    let get = sandbox.get(&format!("{WORK} --sign-in auto")).spawn();
    let page = harness::net::Request::new("GET", &wait_for_tab(&sandbox, 1));
    let back =
        |query: String| Url::parse(&format!("{}?{query}", page.param("redirect_uri"))).unwrap();
    assert!(sandbox.aws.visit_callback(&back("error=from_any_page".into())).contains("404"));
    sandbox.aws.visit_callback(&back(format!("error=access_denied&state={}", page.param("state"))));
    get.wait().fails(NEEDS_LOGIN).mentions(&["access_denied", "eks-token login --profile work"]);
}

#[test]
fn a_browser_that_cannot_start_fails_at_once_unless_the_address_can_be_shown() {
    let sandbox = signed_out();
    sandbox.set_env("BROWSER", "no-such-browser");
    let output = sandbox.get(&format!("{WORK} --sign-in auto")).run();
    output.fails(NEEDS_LOGIN).mentions(&["browser could not be started", "eks-token login"]);

    let (terminal, get) = asked(sandbox.get(WORK));
    terminal.press("\n");
    terminal.wait_for("open that address yourself");
    let screen = terminal.screen();
    sandbox.aws.approve_sign_in(
        screen.split_whitespace().find(|word| word.contains("/authorize?")).unwrap(),
        "alice",
    );
    sandbox.caller_of(&get.wait());
}

#[test]
fn with_no_display_it_shows_a_device_code() {
    let sandbox = signed_out();
    let (terminal, get) =
        asked(sandbox.get(WORK).env_remove("BROWSER").env("SSH_TTY", "/dev/pts/0"));
    terminal.press("\n");
    terminal.wait_for("Confirm the code");
    let screen = terminal.screen();
    sandbox.aws.approve_sign_in(
        screen.split_whitespace().find(|word| word.contains("user_code=")).unwrap(),
        "alice",
    );
    sandbox.caller_of(get.wait().is_quiet());
}

#[test]
fn a_sign_in_made_elsewhere_ends_the_question() {
    let sandbox = signed_out();
    let (_terminal, get) = asked(sandbox.get(WORK));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("carol", HOUR));
    assert_eq!(sandbox.caller_of(&get.wait()).origin, "carol");
}

#[test]
fn no_other_failure_opens_a_browser() {
    let sandbox = signed_out();
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", HOUR));
    sandbox.set_env("EKS_TOKEN_SIGN_IN", "auto");
    sandbox.get(&format!("{WORK} {AS_ADMIN}")).run().fails(REFUSED);
    sandbox
        .get(&format!("{WORK} {AS_ADMIN} --mfa-serial arn:aws:iam::111122223333:mfa/alice"))
        .run()
        .fails(NEEDS_LOGIN);
    sandbox.aws.fail(harness::Service::Sso, harness::Fault::Throttle);
    sandbox.get(&format!("{WORK} --refresh")).run().fails(NETWORK);
    sandbox.write_config("[default]\nlogin_session = console\n");
    sandbox.get("").run().fails(NEEDS_LOGIN).mentions(&["aws login"]);
    assert_eq!(tabs(&sandbox).len(), 0);
}

#[test]
fn after_logout_auto_opens_no_tab_until_a_person_has_signed_in() {
    for command in ["logout", "logout --profile work"] {
        let sandbox = signed_out();
        let auto = || sandbox.get(&format!("{WORK} --sign-in auto")).exec_info(false);
        sandbox.run(command).succeeds();
        auto().run().fails(NEEDS_LOGIN).mentions(&["eks-token login"]);
        assert_eq!(sandbox.aws.count("RegisterClient"), 0);

        sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", -HOUR));
        sandbox.aws.revoke_sso_logins();
        let get = auto().spawn();
        sandbox.aws.approve_sign_in(&wait_for_tab(&sandbox, 1), "bobby");
        assert_eq!(sandbox.caller_of(&get.wait()).origin, "bobby");
    }
}

#[test]
fn a_question_that_was_overtaken_does_not_swallow_the_next_answer() {
    let sandbox = signed_out();
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    let terminal = Terminal::open();
    let options = format!("{WORK} {AS_ADMIN} --mfa-serial {}", crate::mfa::SERIAL);
    let get = sandbox.get(&options).on(&terminal).spawn();
    terminal.wait_for(QUESTION);
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("bobby", HOUR));
    terminal.wait_for("Enter MFA code");
    terminal.press(&format!("{}\n", sandbox.aws.mfa_code(crate::mfa::SERIAL)));
    assert_eq!(sandbox.caller_of(&get.wait()).origin, "bobby");
}

#[cfg(unix)]
#[test]
fn browser_is_a_list_and_the_first_that_works_opens_one_tab() {
    let lists = [
        "browser:other",
        "missing:browser",
        "broken:browser:other",
        "missing %s:browser %s",
        "flagged --proxy=host:80",
    ];
    each_in_parallel(lists, |list| {
        let sandbox = signed_out();
        sandbox.script("broken", "exit 3");
        sandbox.script("other", "echo > tabs/other");
        sandbox.script("flagged", r#"[ "$1" = --proxy=host:80 ] && exec browser "$2""#);
        let get = sandbox.get(&format!("{WORK} --sign-in auto")).env("BROWSER", list).spawn();
        sandbox.aws.approve_sign_in(&wait_for_tab(&sandbox, 1), "alice");
        sandbox.caller_of(&get.wait());
        assert_eq!(tabs(&sandbox).len(), 1);
    });
}

#[cfg(unix)]
#[test]
fn an_opener_that_exits_with_an_error_ends_the_wait_where_nobody_sees_the_address() {
    let ways = [
        "BROWSER",
        #[cfg(target_os = "linux")]
        "DISPLAY",
    ];
    each_in_parallel(ways, |variable| {
        let sandbox = signed_out();
        sandbox.script("xdg-open", "/bin/sleep 0.5; exit 3");
        sandbox.unset_env("BROWSER");
        // With this PATH, no opener of the machine's own can be found.
        let get = sandbox.get(&format!("{WORK} --sign-in auto")).env("PATH", sandbox.bin_dir());
        let output =
            get.env(variable, if variable == "BROWSER" { "xdg-open" } else { ":99" }).run();
        output.fails(NEEDS_LOGIN).mentions(&["xdg-open ended", "eks-token login --profile work"]);
    });
}

#[test]
fn while_login_has_the_browser_get_opens_no_tab_and_uses_its_sign_in() {
    let sandbox = signed_out();
    let login = sandbox.eks_token(&format!("login {WORK}")).spawn();
    let page = wait_for_tab(&sandbox, 1);
    let terminal = Terminal::open();
    let get = sandbox.get(&format!("{WORK} --sign-in auto")).controlled_by(&terminal).spawn();
    terminal.wait_for("Waiting for the sign-in");
    sandbox.aws.approve_sign_in(&page, "bobby");

    login.wait().succeeds();
    assert_eq!(sandbox.caller_of(&get.wait()).origin, "bobby");
    assert_eq!(tabs(&sandbox).len(), 1);
}
