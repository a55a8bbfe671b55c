//! Paths, access lists and open files, as Windows has them.

use std::fs::{self, File};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;
use std::{ptr, thread};

use harness::time::{HOUR, MINUTE};
use harness::{Output, Sandbox, sso_config};
use serde_json::json;
use windows_sys::Win32::Security::Authorization::ConvertStringSecurityDescriptorToSecurityDescriptorW;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, SetFileSecurityW};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

use crate::support::*;

#[test]
fn a_helper_is_found_from_the_home_folder_and_without_its_extension() {
    let sandbox = sandbox();
    sandbox
        .write("keys.json", sandbox.aws.session(ADMIN, "alice", HOUR).process_json().to_string());
    sandbox.batch_file("on-path", "type keys.json");
    sandbox.write(r"tools\creds.cmd", "@type keys.json\r\n");
    sandbox.unset_env("PATHEXT");
    for command in [r"~\tools\creds.cmd", r"~\tools\creds", "~/tools/creds", "on-path"] {
        sandbox.write_config(format!("[default]\ncredential_process = {command}\n"));
        assert_eq!(sandbox.caller("--no-cache").principal, ADMIN, "{command}");
    }
}

#[test]
fn a_path_may_hold_a_variable_between_percent_signs() {
    let sandbox = sandbox();
    sandbox.write("team.ini", format!("[default]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.set_env("AWS_CONFIG_FILE", r"%USERPROFILE%\team.ini");
    assert_eq!(sandbox.caller("").arn, user("alice"));
}

#[test]
fn doctor_finds_the_plugin_without_pathext() {
    let sandbox = alice();
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "eks-token",
        "args": ["get", "--cluster-name", "prod"],
    });
    let config = json!({
        "current-context": "prod",
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"insecure-skip-tls-verify": true}}],
        "users": [{"name": "u", "user": {"exec": exec}}],
    });
    sandbox.write(".kube/config", config.to_string());
    sandbox.eks_token("doctor").env_remove("PATHEXT").diagnose().says("entry", "ok", &[]);
}

/// Runs `get` while `file` is open here, as in a virus scanner, until just after AWS gets `action`.
fn get_while_open(sandbox: &Sandbox, options: &str, file: &Path, action: &str) -> Output {
    let open = File::options().read(true).share_mode(FILE_SHARE_READ).open(file).unwrap();
    let calls = sandbox.aws.count(action);
    let get = sandbox.get(options).spawn();
    sandbox.aws.wait_for_calls(action, calls + 1);
    thread::sleep(Duration::from_millis(200));
    drop(open);
    get.wait()
}

#[test]
fn a_sign_in_that_another_program_has_open_is_not_lost() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    let file = sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", MINUTE));
    get_while_open(&sandbox, "--profile work", &file, "CreateToken").succeeds();
    sandbox.advance(2 * HOUR);
    assert_eq!(sandbox.caller("--profile work").origin, "alice");
}

#[test]
fn refresh_replaces_a_token_that_another_program_has_open() {
    let sandbox = alice();
    let old = sandbox.caller(AS_ADMIN);
    let token = &sandbox.cache_files("token")[0];
    let output = get_while_open(&sandbox, &format!("{AS_ADMIN} --refresh"), token, "AssumeRole");
    let new = sandbox.caller_of(&output);
    assert_ne!(new, old);
    assert_eq!(sandbox.caller(AS_ADMIN), new);
}

#[allow(unsafe_code, reason = "the standard library cannot change an access list")]
fn open_to_everyone(folder: &Path) {
    let list: Vec<u16> = "D:(A;OICI;FA;;;WD)\0".encode_utf16().collect();
    let path: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
    let mut descriptor = ptr::null_mut();
    // SAFETY: both strings end in a zero, and the descriptor is used only if it was made.
    let is_set = unsafe {
        let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        convert(list.as_ptr(), 1, &mut descriptor, ptr::null_mut()) != 0
            && SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, descriptor) != 0
    };
    assert!(is_set, "{}", std::io::Error::last_os_error());
}

#[test]
fn a_folder_that_everyone_may_write_to_gets_a_private_one_inside_it() {
    let sandbox = alice();
    let shared = sandbox.path("shared");
    fs::create_dir(&shared).unwrap();
    open_to_everyone(&shared);
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", &shared);

    assert_eq!(sandbox.caller(AS_ADMIN), sandbox.caller(AS_ADMIN));

    let inside: Vec<_> = shared.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    assert!(inside.len() == 1 && inside[0].is_dir(), "{inside:?}");
}
