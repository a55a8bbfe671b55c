//! What is cached, under which key and where, and the `cache` command.

use std::collections::HashSet;
use std::fs;

use harness::time::{HOUR, MINUTE};
use harness::{FakeAws, Role, Sandbox};

use crate::support::*;

#[test]
fn all_clusters_and_regions_share_one_session() {
    let sandbox = alice();
    for (cluster, region) in
        [("prod", "eu-west-1"), ("staging", "eu-west-1"), ("prod", "us-west-2")]
    {
        let output =
            sandbox.run(&format!("get --cluster-name {cluster} --region {region} {AS_ADMIN}"));
        assert_eq!(sandbox.who(&output, cluster).principal, ADMIN);
        assert_eq!(output.token().host(), format!("sts.{region}.amazonaws.com"));
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert_eq!(
        (sandbox.cache_files("session-").len(), sandbox.cache_files("token-").len()),
        (1, 3)
    );
}

#[test]
fn chains_share_the_hops_that_they_have_in_common() {
    let sandbox = alice();
    for name in ["blue", "green"] {
        let role = sandbox.aws.add_role(Role::named(name));
        assert_eq!(sandbox.caller(&format!("{AS_ADMIN} --role-arn {role}")).principal, role);
    }
    assert_eq!(sandbox.caller(AS_ADMIN).principal, ADMIN);
    assert_eq!(sandbox.aws.count("AssumeRole"), 3);
}

#[test]
fn whatever_shapes_a_session_is_in_its_key() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).allows_tags().allows_source_identity());
    let variants = [
        "--region eu-west-1",
        "--region aws-global",
        "--session-name ab",
        "--session-name ab --external-id cde",
        "--session-name abc --external-id de",
        "--source-identity ab",
        "--duration 1800",
        "--duration 2400",
        "--tag a=bc",
        "--tag ab=c",
        "--tag ab=d",
        "--tag ab=d --transitive-tag ab",
        "--forward-session-name",
    ];
    let sessions =
        || variants.map(|options| sandbox.caller(&format!("{AS_ADMIN} {options}")).access_key_id);
    let first = sessions();
    assert_eq!(HashSet::from(first.clone()).len(), variants.len());
    assert_eq!(sessions(), first);
}

#[test]
fn a_session_from_one_endpoint_is_not_served_for_another() {
    let (sandbox, other) = (alice(), FakeAws::start());
    sandbox.caller(AS_ADMIN);
    sandbox.get(AS_ADMIN).env("AWS_ENDPOINT_URL_STS", other.url()).run().fails(REFUSED);
}

#[test]
fn a_wrong_secret_does_not_unlock_the_cache() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    sandbox.get(AS_ADMIN).env("AWS_SECRET_ACCESS_KEY", "wrong").run().fails(REFUSED);
}

#[test]
fn a_generated_session_name_and_unrelated_edits_keep_the_key() {
    let sandbox = alice();
    let config = format!("[profile hop]\nrole_arn = {ADMIN}\ncredential_source = Environment\n");
    sandbox.write_config(&config);
    let first = sandbox.caller("--profile hop");
    sandbox.advance(MINUTE);
    sandbox.write_config(format!(
        "# new\n{config}output = json\n[profile other]\nregion = us-east-1\n"
    ));
    assert_eq!(sandbox.caller("--profile hop"), first);
}

#[test]
fn plain_keys_touch_no_cache() {
    let sandbox = alice();
    sandbox.caller("");
    assert_eq!(fs::read_dir(sandbox.home()).unwrap().count(), 0);
}

#[test]
fn a_hit_writes_nothing_but_its_recipient() {
    let sandbox = alice();
    let times = || {
        let paths = sandbox.cache_files("").into_iter().chain([sandbox.cache_dir()]);
        let paths = paths.filter(|path| !path.ends_with("recipients-of-tokens"));
        paths.map(|path| (path.metadata().unwrap().modified().unwrap(), path)).collect::<Vec<_>>()
    };
    let token = sandbox.get(AS_ADMIN).run().token();
    let before = times();
    sandbox.advance(MINUTE);
    assert_eq!(sandbox.get(AS_ADMIN).run().token(), token);
    assert_eq!(times(), before);
}

#[test]
fn refresh_replaces_the_session_for_every_cluster() {
    let sandbox = alice();
    let staging = || {
        sandbox.who(
            &sandbox
                .eks_token(&format!("get --cluster-name staging {AS_ADMIN}"))
                .exec_info(false)
                .run(),
            "staging",
        )
    };
    let old = staging();
    let new = sandbox.caller(&format!("{AS_ADMIN} --refresh"));
    assert_ne!(new, old);
    assert_eq!((sandbox.caller(AS_ADMIN), staging()), (new.clone(), new));
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let sandbox = alice();
    let uncached = format!("{AS_ADMIN} --no-cache");
    sandbox.caller(&uncached);
    sandbox.get("--no-cache --profile missing").run().fails(CONFIGURATION);
    assert!(!sandbox.cache_dir().exists());

    let cached = sandbox.caller(AS_ADMIN);
    assert_ne!(sandbox.caller(&uncached), cached);
    assert_eq!(sandbox.caller(AS_ADMIN), cached);
}

#[test]
fn the_folder_comes_from_the_flag_then_the_variable() {
    let sandbox = alice();
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", sandbox.path("by/variable"));
    sandbox.caller(&format!("{AS_ADMIN} --cache-dir by/flag"));
    assert!(sandbox.path("by/flag").exists() && !sandbox.path("by/variable").exists());
    sandbox.caller(AS_ADMIN);
    assert!(sandbox.path("by/variable").exists() && !sandbox.cache_dir().exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_folder_follows_xdg() {
    let sandbox = alice();
    sandbox.set_env("XDG_CACHE_HOME", sandbox.path("xdg"));
    sandbox.caller(AS_ADMIN);
    assert!(sandbox.path("xdg/eks-token").exists() && !sandbox.cache_dir().exists());
}

#[cfg(unix)]
#[test]
fn everything_is_private_whatever_the_umask() {
    use std::os::unix::fs::MetadataExt;
    let sandbox = alice();
    sandbox.get(AS_ADMIN).in_shell(r#"umask 0; exec "$@""#).run().succeeds();
    sandbox.get("--profile missing").in_shell(r#"umask 0; exec "$@""#).run().fails(CONFIGURATION);
    assert_eq!(sandbox.cache_dir().metadata().unwrap().mode() & 0o777, 0o700);
    for file in sandbox.cache_files("") {
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600, "{file:?}");
    }
}

#[test]
fn a_miss_sweeps_dead_entries_and_nothing_else() {
    let sandbox = alice();
    sandbox.caller(&format!("{AS_ADMIN} --session-name old"));
    let dead = [sandbox.cache_files("token-"), sandbox.cache_files("session-")].concat();
    let theirs = sandbox.write(sandbox.cache_dir().join("token-notes.txt"), "mine");
    sandbox.advance(2 * HOUR);
    sandbox.caller(AS_ADMIN);
    assert_eq!(dead.iter().map(|file| file.exists()).collect::<Vec<_>>(), [false, false]);
    assert!(theirs.exists());
}

/// Files with a token's name and another's contents, which count as damaged.
fn add_dead_entries(sandbox: &Sandbox, count: usize) {
    let entry = &sandbox.cache_files("token-")[0];
    for number in 0..count {
        fs::copy(entry, entry.with_file_name(format!("token-{number:080x}"))).unwrap();
    }
}

fn dead_entries(sandbox: &Sandbox) -> usize {
    sandbox.cache_files(&format!("token-{:060}", 0)).len()
}

fn miss(sandbox: &Sandbox, number: usize) {
    sandbox.run(&format!("get --cluster-name cluster-{number} {AS_ADMIN}")).succeeds();
}

#[test]
fn misses_share_the_sweep_of_a_large_folder_and_leave_no_dead_entry() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    add_dead_entries(&sandbox, 300);
    // More than one run's share, so a sweep that always began at the top could stall on them.
    for number in 0..200 {
        sandbox.write(sandbox.cache_dir().join(format!("notes-{number}")), "mine");
    }

    // A file that is added meanwhile can shift the listing, so it may take a second round.
    for number in 0..20 {
        let before = dead_entries(&sandbox);
        miss(&sandbox, number);
        assert!(before - dead_entries(&sandbox) <= 64);
        sandbox.advance(if number == 9 { 6 * MINUTE } else { 0 });
    }

    assert_eq!(dead_entries(&sandbox), 0);
    assert_eq!(sandbox.cache_files("notes-").len(), 200);
    assert_eq!(sandbox.cache_files("token-").len(), 21);
}

#[test]
fn refresh_drops_every_old_token_while_the_sweep_is_resting() {
    let sandbox = alice();
    let first = sandbox.caller(AS_ADMIN);
    for number in 0..100 {
        sandbox.write(sandbox.cache_dir().join(format!("notes-{number}")), "mine");
    }
    (0..4).for_each(|number| miss(&sandbox, number));
    add_dead_entries(&sandbox, 1);

    sandbox.run(&format!("get --cluster-name other --refresh {AS_ADMIN}")).succeeds();

    assert_eq!((dead_entries(&sandbox), sandbox.cache_files("token-").len()), (1, 2));
    assert_ne!(sandbox.caller(AS_ADMIN), first);
}

#[test]
fn list_shows_each_entry_and_no_secret() {
    let sandbox = alice();
    sandbox.run("cache list").succeeds();
    sandbox.caller(AS_ADMIN);
    sandbox.run(&format!("get --cluster-name staging {AS_ADMIN}")).succeeds();
    let list = sandbox.run("cache list");
    list.succeeds().prints(&["prod", "staging", "admin"]);
    let count = |kind| {
        list.stdout.lines().filter(|line| line.split_whitespace().any(|word| word == kind)).count()
    };
    assert_eq!((count("token"), count("session")), (2, 1), "{list}");
    sandbox.aws.assert_no_secret_in(&list.stdout);
}

#[test]
fn clear_removes_our_entries_and_nothing_else() {
    let sandbox = alice();
    sandbox.run("cache clear").succeeds();
    let first = sandbox.caller(AS_ADMIN);
    let theirs = ["notes.txt", "token-notes.txt", "session-1/keep"]
        .map(|name| sandbox.write(sandbox.cache_dir().join(name), "mine"));
    sandbox.run("cache clear").succeeds();
    assert_eq!(all_text_under(&sandbox.cache_dir()), "mine".repeat(theirs.len()));
    assert_ne!(sandbox.caller(AS_ADMIN), first);
}
