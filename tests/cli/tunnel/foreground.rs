//! `tunnel start`.

use harness::Terminal;

use super::Private;
use crate::support::*;

#[test]
fn start_takes_over_from_the_background_and_lasts_until_it_is_stopped() {
    let private = Private::new();
    private.open();

    let start = private.sandbox().eks_token("tunnel start").spawn();
    start.wait_for_word("Ctrl-C");
    private.open();
    assert_eq!(private.alive(), [false, true]);

    private.end_command();
    private.open();
    assert_eq!(private.alive(), [false, false, true]);

    private.sandbox().run("tunnel stop").succeeds();
    start.wait().succeeds().mentions(&["has stopped the tunnel to prod"]);
    assert_eq!(private.alive(), [false; 3]);
}

#[test]
fn start_does_not_wait_out_a_pause_and_shows_why_its_command_fails() {
    let private = Private::new();
    private.set_script("complain fail");
    private.entry(0).run().fails(CONFIGURATION);

    let output = private.sandbox().run("tunnel start --context prod");

    output.exits(CONFIGURATION).mentions(&["255"]);
    assert_eq!((private.runs().len(), output.stderr.matches("Permission denied").count()), (2, 1));
}

#[test]
fn start_needs_a_context_that_has_a_tunnel() {
    let mut private = Private::new();
    private.world.add("public", "--profile work");

    private
        .sandbox()
        .run("tunnel start --context public")
        .fails(CONFIGURATION)
        .mentions(&["public has no tunnel"]);
}

#[test]
fn the_command_can_prompt_each_time_it_starts() {
    let private = Private::new();
    private.set_script("child ask forward");
    let terminal = Terminal::open();
    let start = private.sandbox().eks_token("tunnel start").on(&terminal).spawn();

    for count in 1..=2 {
        terminal.wait_for_nth(count, "Password:");
        terminal.press("open sesame\r");
        terminal.wait_for_nth(count, "Press Ctrl-C");
        private.open();
        if count == 1 {
            private.runs()[0].tell("exit");
            private.runs()[1].ends();
            let _get = private.entry(0).spawn();
            terminal.wait_for_nth(2, "Password:");
        }
    }

    private.sandbox().run("tunnel stop").succeeds();
    start.wait().succeeds();
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_every_process_at_the_prompt_and_after_it() {
    for answer in [None, Some("open sesame\r")] {
        let private = Private::new();
        private.set_script("child ask forward");
        let terminal = Terminal::open();
        let start = private.sandbox().eks_token("tunnel start").on(&terminal).spawn();
        terminal.wait_for("Password:");
        if let Some(answer) = answer {
            terminal.press(answer);
            terminal.wait_for("Press Ctrl-C");
        }

        terminal.press("\x03");

        assert_eq!(start.wait().code, None, "it ends by the signal");
        private.runs().iter().for_each(|run| run.ends());
        assert!(
            !private.is_listening() && !terminal.screen().contains("error"),
            "{}",
            terminal.screen()
        );
    }
}
