//! Name servers that do not answer, as when a VPN has dropped and left its own at the top of the list.

use std::net::UdpSocket;
use std::process::Command;
use std::{env, thread};

use harness::{ACCOUNT, Cluster, Role, SSO_REGION, START_URL, Sandbox};

use crate::support::sandbox;

const SILENT: &str = "127.0.0.2";
const WORKING: &str = "127.0.0.3";
/// Set for the copy of a test that runs inside the namespaces.
const INSIDE: &str = "EKS_TOKEN_TEST_OWN_NETWORK";

/// Runs `check` in new namespaces, where loopback is the only network and these are the name servers.
fn with_name_servers(servers: &[&str], check: impl FnOnce(&Sandbox, &str)) {
    let sandbox = sandbox();
    if env::var_os(INSIDE).is_some() {
        let _silent = UdpSocket::bind((SILENT, 53)).unwrap();
        let working = UdpSocket::bind((WORKING, 53)).unwrap();
        thread::spawn(move || answer_with_loopback(&working));
        sandbox.export_keys(&sandbox.aws.user("alice"));
        sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.url().replace("127.0.0.1", "sts.test"));
        sandbox.set_env("NO_PROXY", "sts.test");
        let role = sandbox.aws.add_role(Role::named("admin"));
        return check(&sandbox, &format!("get --cluster-name prod --role-arn {role}"));
    }

    let list: String = servers.iter().map(|server| format!("nameserver {server}\n")).collect();
    let enter = r#"PATH=$PATH:/usr/sbin:/sbin; ip link set lo up &&
        mount --bind "$1" /etc/resolv.conf && mount --bind "$2" /etc/nsswitch.conf &&
        shift 2 && exec "$@""#;
    let output = Command::new("unshare")
        .args((!harness::is_root()).then_some("--map-root-user"))
        .args(["--net", "--mount", "sh", "-c", enter, "sh"])
        .args([sandbox.write("resolv.conf", list), sandbox.write("nsswitch.conf", "hosts: dns\n")])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
}

/// A name under `.test` has the address 127.0.0.1, and there is no other address. The layout is
/// RFC 1035's.
fn answer_with_loopback(socket: &UdpSocket) {
    let mut query = [0; 512];
    while let Ok((_, client)) = socket.recv_from(&mut query) {
        let name_end = 12 + query[12..].iter().position(|&byte| byte == 0).unwrap();
        let wants_ipv4 = query[name_end + 1..name_end + 3] == [0, 1];
        let has_answer = wants_ipv4 && query[..name_end].ends_with(b"test");
        let header = [0x81, 0x80, 0, 1, 0, u8::from(has_answer), 0, 0, 0, 0];
        let mut reply = [&query[..2], &header, &query[12..name_end + 5]].concat();
        if has_answer {
            reply.extend([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1]);
        }
        socket.send_to(&reply, client).unwrap();
    }
}

#[test]
fn a_silent_first_name_server_still_gives_a_token() {
    with_name_servers(&[SILENT, WORKING], |sandbox, get| {
        assert!(sandbox.who(&sandbox.run(get), "prod").principal.ends_with("role/admin"));
        assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    });
}

#[test]
fn with_no_working_name_server_the_error_names_the_host() {
    with_name_servers(&[SILENT], |sandbox, get| {
        sandbox.run(get).fails(6).mentions(&["cannot reach", "sts.test"]);
    });
}

#[test]
fn setup_goes_on_without_a_region_whose_name_gets_no_answer() {
    with_name_servers(&[SILENT], |sandbox, _| set_up_without_one_region(sandbox));
}

#[test]
fn setup_goes_on_without_a_region_whose_name_has_no_address() {
    with_name_servers(&[WORKING], |sandbox, _| set_up_without_one_region(sandbox));
}

/// The fake's proxy serves every host but one, which eks-token has to resolve itself.
fn set_up_without_one_region(sandbox: &Sandbox) {
    sandbox.use_real_host_names();
    sandbox.set_env("NO_PROXY", "eks.me-south-1.amazonaws.com");
    sandbox.aws.assign(ACCOUNT, "Shop", &["Admin", "View"]);
    sandbox.aws.add_cluster(Cluster::new("web", "eu-west-1"));
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 3600));

    let output = sandbox.run(&format!("setup {START_URL} --sso-region {SSO_REGION}"));

    output.succeeds().prints(&["added 2 contexts", "could not be checked: me-south-1"]);
}
