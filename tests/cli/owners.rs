//! Folders that are not simply ours: a user's home under `sudo -E`, and a pod's volumes.
//!
//! Only root can make a file somebody else's. For any other user, these tests check the same rules
//! with that user as every file's owner.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown, symlink};
use std::path::{Path, PathBuf};

use harness::time::MINUTE;
use harness::{Sandbox, is_root, set_mode, sso_config};

use crate::support::*;

const WORK: &str = "--profile work";

/// `path` and everything under it.
fn tree(path: &Path) -> Vec<PathBuf> {
    let inside = fs::read_dir(path).into_iter().flatten().flatten();
    inside.flat_map(|file| tree(&file.path())).chain([path.into()]).collect()
}

fn owner(path: &Path) -> (u32, u32) {
    let metadata = path.symlink_metadata().unwrap();
    (metadata.uid(), metadata.gid())
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

#[track_caller]
fn assert_has_one_owner(folder: &Path) {
    for path in tree(folder) {
        assert_eq!(owner(&path), owner(folder), "{}", path.display());
    }
}

/// Alice's sign-in is due for a refresh.
fn about_to_refresh() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", MINUTE));
    sandbox
}

#[test]
fn under_sudo_all_that_is_written_in_the_home_stays_its_owners() {
    let sandbox = about_to_refresh();
    sandbox.set_env("EKS_TOKEN_LOG", "~/eks-token.log");
    // Making this command gives the home to its user.
    let as_user = sandbox.get(WORK).unprivileged();

    let under_sudo = sandbox.get(WORK).run();
    sandbox.get("--profile missing").run().fails(CONFIGURATION);

    assert_eq!(sandbox.aws.actions(), ["CreateToken", "GetRoleCredentials"]);
    assert_has_one_owner(&sandbox.home());
    assert_eq!(as_user.run().succeeds().stdout, under_sudo.succeeds().stdout);
    assert_eq!(sandbox.get(WORK).run().stdout, under_sudo.stdout);
    assert_eq!(sandbox.aws.count("GetRoleCredentials"), 1);
}

#[track_caller]
fn assert_caches(sandbox: &Sandbox, prepare: impl Fn()) {
    let calls = sandbox.aws.count("AssumeRole");
    let runs = [(); 2].map(|()| sandbox.get(AS_ADMIN).unprivileged());
    prepare();
    for run in runs {
        sandbox.caller_of(run.run().is_quiet());
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), calls + 1, "the second run was not a hit");
}

#[test]
fn a_volume_gets_a_private_folder_inside_it() {
    for volume_mode in [0o777, 0o2775, 0o1777] {
        // Only root can make the usual folder somebody else's, and one of ours is simply closed.
        for is_named in [true, !is_root()] {
            let sandbox = alice();
            let volume = if is_named { sandbox.path("volume") } else { sandbox.cache_dir() };
            if is_named {
                sandbox.set_env("EKS_TOKEN_CACHE_DIR", &volume);
            }
            fs::create_dir_all(&volume).unwrap();
            assert_caches(&sandbox, || {
                lchown(&volume, is_root().then_some(0), None).unwrap();
                set_mode(&volume, volume_mode);
            });
            let inside: Vec<_> = volume.read_dir().unwrap().flatten().collect();
            assert_eq!((inside.len(), mode(&inside[0].path())), (1, 0o700));
            assert_eq!(mode(&volume), volume_mode & 0o777);
        }
    }
}

#[test]
fn a_cache_that_the_kubelet_has_opened_to_a_group_is_repaired() {
    let sandbox = alice();
    let cache = sandbox.path("volume/cache");
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", &cache);
    assert_caches(&sandbox, || {});
    assert_caches(&sandbox, || {
        for path in tree(&cache) {
            set_mode(&path, if path.is_dir() { 0o2770 } else { 0o660 });
        }
    });
    for path in tree(&cache) {
        assert_eq!(mode(&path), if path == cache { 0o700 } else { 0o600 }, "{}", path.display());
    }
}

#[test]
fn a_teams_folder_keeps_its_mode() {
    let sandbox = alice();
    let team = sandbox.write("team/notes", "ours").with_file_name("");
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", &team);
    assert_caches(&sandbox, || set_mode(&team, 0o2770));
    assert_eq!(mode(&team), 0o770);
}

#[test]
fn a_link_in_place_of_the_private_folder_is_not_followed() {
    let sandbox = alice();
    let (volume, public) = (sandbox.path("volume"), sandbox.path("public"));
    for (folder, mode) in [(&volume, 0o777), (&public, 0o755)] {
        fs::create_dir(folder).unwrap();
        set_mode(folder, mode);
    }
    symlink(&public, volume.join(format!("eks-token-{}", owner(&volume).0))).unwrap();
    sandbox.caller_of(&sandbox.get(AS_ADMIN).env("EKS_TOKEN_CACHE_DIR", &volume).run());
    assert_eq!((tree(&public).len(), mode(&public)), (1, 0o755));
    assert_eq!(volume.read_dir().unwrap().count(), 1);
}
