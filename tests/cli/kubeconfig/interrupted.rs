//! Signals, pagers and closed pipes leave the old file or the new one, and nothing else.

use std::fs;

use harness::{Sandbox, time};

use super::{CONFIG, MIXED, many_users};
use crate::support::{sandbox, spawn_waiter};

fn files_beside_the_kubeconfig(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(".kube")).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_signal_during_an_edit_waits_for_its_end() {
    let sandbox = sandbox();
    let before = many_users(2000);
    for signal in ["INT", "TERM"] {
        // On a busy machine the edit can be over before we see its lock.
        let editor = time::wait_for("an edit in progress", || {
            sandbox.write(CONFIG, &before);
            let mut editor = sandbox.eks_token("kubeconfig convert").spawn();
            let is_locked = || sandbox.path(".kube/config.lock").exists();
            time::wait_for("the lock", || (is_locked() || !editor.is_running()).then_some(()));
            editor.stop();
            is_locked().then_some(editor)
        });
        let kill = format!("kill -{signal} {}", editor.id());
        sandbox.command("sh").args(["-c", &kill]).run().succeeds();
        editor.resume();

        assert_eq!(editor.wait().code, None, "it ends by the signal");
        assert!(sandbox.read(CONFIG) == before.replace("command: aws", "command: eks-token"));
        assert_eq!(files_beside_the_kubeconfig(&sandbox), ["config"]);
    }
}

#[test]
fn a_signal_ends_a_wait_for_another_writer_at_once() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, MIXED);
    sandbox.write(".kube/a", "");
    sandbox.write(".kube/config.lock", "");
    let waiting = spawn_waiter(
        sandbox.eks_token("kubeconfig convert").env("KUBECONFIG", ".kube/config:.kube/a"),
    );

    waiting.terminate();

    let output = waiting.wait();
    assert!(output.code.is_none() && !output.stderr.contains("error"), "{output}");
    assert_eq!(files_beside_the_kubeconfig(&sandbox), ["a", "config", "config.lock"]);
}

#[test]
fn a_reader_that_stalls_and_then_leaves_holds_up_nothing() {
    let sandbox = sandbox();
    // The report on so many entries is more than a pipe holds.
    let before = many_users(4000);
    sandbox.write(CONFIG, &before);
    sandbox.write(".kube/second", MIXED);
    let (pager, pipe) = std::io::pipe().unwrap();
    let convert =
        sandbox.eks_token("kubeconfig convert").env("KUBECONFIG", ".kube/config:.kube/second");
    let mut editor = convert.stdout(pipe).spawn();

    let done = ["config", "second"];
    time::wait_for("both edits", || {
        (sandbox.backups().len() == 2 && files_beside_the_kubeconfig(&sandbox) == done)
            .then_some(())
    });
    assert!(editor.is_running());
    drop(pager);

    editor.wait();
    assert_eq!(sandbox.read(".kube/second"), super::converted(MIXED));
}

#[test]
fn after_sigkill_the_next_edit_works_and_removes_the_staged_copy() {
    let sandbox = sandbox();
    let before = many_users(2000);
    let has_a_copy =
        || files_beside_the_kubeconfig(&sandbox).iter().any(|it| it.contains("staged"));
    // On a busy machine the edit can be over before we see its copy.
    let editor = time::wait_for("a staged copy", || {
        sandbox.write(CONFIG, &before);
        let mut editor = sandbox.eks_token("kubeconfig convert").spawn();
        while !has_a_copy() && editor.is_running() {}
        editor.stop();
        if has_a_copy() {
            return Some(editor);
        }
        editor.resume();
        editor.wait();
        None
    });
    sandbox.command("sh").args(["-c", &format!("kill -KILL {}", editor.id())]).run().succeeds();
    assert_eq!(editor.wait().code, None);

    sandbox.run("kubeconfig convert").succeeds();
    assert!(sandbox.read(CONFIG) == before.replace("command: aws", "command: eks-token"));
    assert_eq!(files_beside_the_kubeconfig(&sandbox), ["config"]);
    assert_eq!(sandbox.backups().len(), 1);
}

#[test]
fn staged_copies_go_even_if_nothing_is_left_to_change_and_another_files_stay() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, super::converted(MIXED));
    let of_another_file = ".eks-token-staged-config-2-a1B2c3";
    for copy in [".eks-token-staged-a1B2c3", ".eks-token-staged-config-a1B2c3", of_another_file] {
        sandbox.write(format!(".kube/{copy}"), MIXED);
    }
    sandbox.run("kubeconfig convert").succeeds();
    assert_eq!(files_beside_the_kubeconfig(&sandbox), [of_another_file, "config"]);
}
