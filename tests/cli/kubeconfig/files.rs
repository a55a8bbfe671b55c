//! Links, modes, owners, locks and other writers.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};

use harness::{is_root, set_mode};

use super::{CONFIG, Config, MIXED, account, converted, start_as_json};
use crate::support::{sandbox, spawn_waiter};

#[test]
fn links_mode_and_owner_survive() {
    let sandbox = sandbox();
    let real = sandbox.write("dotfiles/kube", MIXED);
    set_mode(&real, 0o640);
    if is_root() {
        chown(&real, Some(1234), Some(5678)).unwrap();
    }
    let identity = || real.metadata().map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
    let before = identity();
    fs::create_dir(sandbox.path(".kube")).unwrap();
    symlink("dotfiles/kube", sandbox.path("step")).unwrap();
    symlink("../step", sandbox.path(CONFIG)).unwrap();

    sandbox.run("kubeconfig convert").succeeds();

    assert_eq!(sandbox.read("dotfiles/kube"), converted(MIXED));
    assert!(sandbox.path(CONFIG).is_symlink() && sandbox.path("step").is_symlink());
    assert_eq!(identity(), before);
    assert_eq!(sandbox.backup().metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(
        fs::read_dir(sandbox.path("dotfiles")).unwrap().count(),
        1,
        "no lock or staged file is left"
    );
}

#[test]
fn a_new_file_is_private_even_behind_a_dangling_link() {
    let (sandbox, ..) = account();
    symlink("elsewhere/kube", sandbox.path("link")).unwrap();

    sandbox.run("kubeconfig add --cluster-name prod --profile dev --kubeconfig link").succeeds();

    assert!(sandbox.path("link").is_symlink());
    assert_eq!(sandbox.path("elsewhere/kube").metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn one_file_listed_under_two_names_is_edited_once() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, MIXED);
    symlink(CONFIG, sandbox.path("link")).unwrap();
    sandbox.set_env("KUBECONFIG", "link:/dev/null:.kube/../.kube/config");

    sandbox.run("kubeconfig convert").succeeds();

    assert_eq!(
        [sandbox.read(CONFIG), sandbox.read(sandbox.backup())],
        [converted(MIXED), MIXED.into()]
    );
}

#[test]
fn a_file_that_cannot_be_replaced_faithfully_is_left_and_the_rest_are_done() {
    let sandbox = sandbox();
    let names = ["read-only", "sealed/config", "linked", "fine"];
    for name in names {
        sandbox.write(name, MIXED);
    }
    set_mode(sandbox.path("read-only"), 0o400);
    set_mode(sandbox.path("sealed"), 0o500);
    fs::hard_link(sandbox.path("linked"), sandbox.path("twin")).unwrap();

    let output = sandbox
        .eks_token("kubeconfig convert")
        .env("KUBECONFIG", names.join(":"))
        .unprivileged()
        .run();
    set_mode(sandbox.path("sealed"), 0o700);

    output.exits(1).mentions(&[
        "left read-only as it is: Permission denied",
        "left sealed/config",
        "hard links",
    ]);
    assert_eq!(names.map(|name| sandbox.read(name) == MIXED), [true, true, true, false]);
}

#[test]
fn kubectls_lock_is_waited_for_and_its_edit_kept() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, "half written: [");
    let lock = sandbox.write(".kube/config.lock", "");

    let waiting = spawn_waiter(sandbox.eks_token("kubeconfig convert"));
    sandbox.write(CONFIG, MIXED);
    fs::remove_file(lock).unwrap();

    waiting.wait().succeeds();
    assert_eq!(sandbox.read(CONFIG), converted(MIXED));
}

#[test]
fn an_abandoned_lock_is_named_and_not_broken() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, MIXED);
    let lock = sandbox.write(".kube/config.lock", "");
    sandbox.hurry();

    sandbox.run("kubeconfig convert --dry-run").succeeds();
    sandbox.run("kubeconfig convert").fails(1).mentions(&["config.lock", "rm "]);

    assert!(lock.exists());
    assert_eq!(sandbox.read(CONFIG), MIXED);
}

#[test]
fn ten_writers_lose_nothing() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    let aliases: Vec<_> = (0..10).map(|n| format!("writer-{n}")).collect();

    let add = |alias| {
        sandbox
            .eks_token("kubeconfig add --cluster-name prod --profile dev --alias")
            .arg(alias)
            .spawn()
    };
    for writer in aliases.iter().map(add).collect::<Vec<_>>() {
        writer.wait().succeeds();
    }

    let config = Config::read(&sandbox);
    let mut contexts = config.names("context");
    contexts.sort_unstable();
    assert_eq!(contexts, aliases);
}
