//! A cache fault never costs a token, and a doubtful entry is never believed.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::{Path, PathBuf};

use harness::{Sandbox, is_root, set_mode};

use crate::support::*;

fn entries(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = [sandbox.cache_files("token-"), sandbox.cache_files("session-")].concat();
    assert_eq!(entries.len(), 2);
    entries
}

/// Spoils the token and the session. Neither may be used, and the cache must heal.
#[track_caller]
fn assert_is_a_miss(sandbox: &Sandbox, spoil: impl Fn(&Path)) {
    let old = sandbox.caller(AS_ADMIN);
    entries(sandbox).iter().for_each(|entry| spoil(entry));
    sandbox.run("cache list").succeeds();
    let new = sandbox.caller_of(sandbox.get(AS_ADMIN).run().is_quiet());
    assert_ne!(new, old, "a spoiled entry was used");
    assert_eq!(sandbox.caller(AS_ADMIN), new, "the cache did not heal");
}

fn rewrite(entry: &Path, change: impl Fn(&mut Vec<u8>)) {
    let mut bytes = fs::read(entry).unwrap();
    change(&mut bytes);
    fs::write(entry, bytes).unwrap();
}

#[test]
fn an_entry_that_is_cut_zeroed_or_extended_is_a_miss() {
    let sandbox = alice();
    let changes: [fn(&mut Vec<u8>); 6] = [
        Vec::clear,
        |bytes| bytes.truncate(1),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| bytes.fill(0),
        |bytes| bytes.push(b'x'),
    ];
    for change in changes {
        assert_is_a_miss(&sandbox, |entry| rewrite(entry, change));
    }
}

#[test]
fn an_entry_altered_in_one_byte_is_a_miss() {
    let sandbox = alice();
    let mut random = fastrand::Rng::with_seed(1);
    // The first bytes hold the format's version, so these include entries from a later release.
    for position in (0..24).chain((0..24).map(|_| random.usize(..))) {
        assert_is_a_miss(&sandbox, |entry| {
            rewrite(entry, |bytes| {
                let index = position % bytes.len();
                bytes[index] = bytes[index].wrapping_add(1);
            });
        });
    }
}

#[test]
fn an_entry_under_another_entrys_name_is_a_miss() {
    let (sandbox, other) = (alice(), alice());
    other.caller(AS_ADMIN);
    assert_is_a_miss(&sandbox, |entry| {
        let kind = if sandbox.cache_files("token-").contains(&entry.into()) {
            "token-"
        } else {
            "session-"
        };
        fs::copy(&other.cache_files(kind)[0], entry).unwrap();
    });
}

#[test]
fn an_entry_that_others_could_read_or_write_is_a_miss() {
    let sandbox = alice();
    for mode in [0o640, 0o604, 0o622] {
        assert_is_a_miss(&sandbox, |entry| set_mode(entry, mode));
    }
}

#[test]
fn another_users_entry_is_not_read_and_their_folder_is_not_written() {
    let sandbox = alice();
    if is_root() {
        assert_is_a_miss(&sandbox, |entry| chown(entry, Some(4242), None).unwrap());
        chown(sandbox.cache_dir(), Some(4242), None).unwrap();
        let before = all_text_under(&sandbox.cache_dir());
        assert_eq!(sandbox.caller(&format!("{AS_ADMIN} --session-name other")).principal, ADMIN);
        assert_eq!(all_text_under(&sandbox.cache_dir()), before);
    } else {
        // Only root can give a file away. What a user would meet in another's 0600 entry is a
        // file that cannot be opened.
        assert_is_a_miss(&sandbox, |entry| set_mode(entry, 0));
    }
}

#[test]
fn a_symlink_is_neither_read_nor_written_through() {
    let sandbox = alice();
    let target = |entry: &Path| sandbox.path("elsewhere").join(entry.file_name().unwrap());
    fs::create_dir(sandbox.path("elsewhere")).unwrap();
    sandbox.caller(AS_ADMIN);
    let originals = entries(&sandbox)
        .into_iter()
        .map(|entry| (target(&entry), fs::read(entry).unwrap()))
        .collect::<Vec<_>>();
    assert_is_a_miss(&sandbox, |entry| {
        fs::rename(entry, target(entry)).unwrap();
        symlink(target(entry), entry).unwrap();
    });
    for (target, bytes) in originals {
        assert_eq!(fs::read(target).unwrap(), bytes);
    }
}

#[test]
fn any_file_replaced_by_a_pipe_a_folder_or_a_link_costs_no_token() {
    for replace in [r#"mkfifo -m 600 "$1""#, r#"mkdir "$1""#, r#"ln -s "$HOME/precious" "$1""#] {
        let sandbox = alice();
        sandbox.write("precious", "mine");
        sandbox.caller(AS_ADMIN);
        sandbox.get("--profile missing").run().fails(CONFIGURATION);
        for file in sandbox.cache_files("") {
            fs::remove_file(&file).unwrap();
            sandbox.command("sh").args(["-c", replace, "sh"]).arg(file).run().succeeds();
        }
        sandbox.run("cache list").succeeds();
        sandbox.caller_of(sandbox.get(AS_ADMIN).run().is_quiet());
        sandbox.get("--profile missing").run().fails(CONFIGURATION);
        assert_eq!(sandbox.read("precious"), "mine");
    }
}

#[test]
fn a_folder_that_others_can_write_gets_no_secret_while_it_stays_so() {
    let sandbox = alice();
    fs::create_dir_all(sandbox.cache_dir()).unwrap();
    set_mode(sandbox.cache_dir(), 0o777);
    sandbox.caller_of(sandbox.get(AS_ADMIN).run().is_quiet());
    let is_private = sandbox.cache_dir().metadata().unwrap().mode() & 0o077 == 0;
    assert!(is_private || sandbox.cache_files("session-").is_empty());
}

#[test]
fn a_full_disk_costs_no_token_and_leaves_no_stump() {
    let sandbox = alice();
    // A file size limit fails writes as a full disk does, and needs no privilege.
    let output = sandbox.get(AS_ADMIN).in_shell(r#"trap '' XFSZ; ulimit -f 0; exec "$@""#).run();
    sandbox.caller_of(output.is_quiet());
    assert_eq!(sandbox.cache_files(""), sandbox.cache_files("lock-"));
    assert_eq!(sandbox.caller(AS_ADMIN), sandbox.caller(AS_ADMIN));
}

#[test]
fn a_read_only_cache_still_serves_what_it_holds_and_mints_the_rest() {
    let sandbox = alice();
    let first = sandbox.caller_of(&sandbox.get(AS_ADMIN).unprivileged().run());
    set_mode(sandbox.cache_dir(), 0o500);
    let hit = sandbox.get(AS_ADMIN).unprivileged().run();
    let miss = sandbox.get(&format!("{AS_ADMIN} --session-name other")).unprivileged().run();
    set_mode(sandbox.cache_dir(), 0o700);
    assert_eq!(sandbox.caller_of(&hit), first);
    assert_eq!(sandbox.caller_of(miss.is_quiet()).session_name.unwrap(), "other");
}

#[test]
fn a_home_that_is_missing_or_not_a_folder_costs_no_token() {
    let sandbox = alice();
    let file = sandbox.write("file", "");
    for home in [file.clone(), file.join("home"), "/dev/null".into()] {
        let output = sandbox.get(AS_ADMIN).env("HOME", home).run();
        assert_eq!(sandbox.caller_of(output.is_quiet()).principal, ADMIN);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_unset_home_costs_no_token() {
    let sandbox = alice();
    // Without these, the product could find the developer's real home in the user database.
    let nowhere = sandbox.write("file", "").join("nowhere");
    for name in ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "XDG_CACHE_HOME"] {
        sandbox.set_env(name, &nowhere);
    }
    let output = sandbox.get(AS_ADMIN).env_remove("HOME").unprivileged().run();
    assert_eq!(sandbox.caller_of(output.is_quiet()).principal, ADMIN);
}
