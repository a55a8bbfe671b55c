//! A real OpenSSH server in front of a cluster, and a laptop's network, from which that server is
//! the only way to it.

use std::net::IpAddr;

use harness::net::unused_port;
use harness::{Command, Process, Sandbox, time};

use super::installed;

/// sshd runs as this user, which every system has, so that it needs no account or folder of its own.
const USER: (&str, u32) = ("nobody", 65534);

pub struct Bastion {
    /// The cluster's endpoint. Only the bastion can resolve it.
    pub host: String,
    /// The tunnel's local port.
    pub port: u16,
    /// Keeps the laptop's network namespace in being.
    laptop: Process,
}

impl Bastion {
    /// Puts ssh on the sandbox's PATH, with the host `bastion` in the file `.ssh/config` of its
    /// home. To the bastion, `host` has this `address`.
    pub fn start(sandbox: &Sandbox, host: &str, address: IpAddr) -> Self {
        // ssh takes its home from the user's account, and not from HOME.
        let ssh = installed("ssh/bin/ssh");
        sandbox.script("ssh", &format!(r#"exec {} -F "$HOME/.ssh/config" "$@""#, ssh.display()));
        for key in ["host_key", "user_key"] {
            let generate = sandbox.command(installed("ssh/bin/ssh-keygen"));
            generate.args(["-q", "-t", "ed25519", "-N", "", "-f", key]).run().succeeds();
        }
        write_server_files(sandbox, &format!("{address} {host}\n"));
        write_client_files(sandbox);

        let stay =
            "PATH=$PATH:/usr/sbin:/sbin ip link set lo up && echo ready >&2 && exec sleep infinity";
        let laptop = sandbox.command("unshare").args(["--net", "sh", "-c", stay]).spawn();
        laptop.wait_for_word("ready");
        Self { host: host.into(), port: unused_port(), laptop }
    }

    /// `get`'s options for this tunnel.
    pub fn options(&self) -> [String; 6] {
        let port = self.port.to_string();
        ["--tunnel", "ssh:bastion", "--tunnel-port", &port, "--tunnel-host", &self.host]
            .map(String::from)
    }

    /// A command line, split at whitespace, in the laptop's network. The fake AWS is not there.
    pub fn on_laptop<'a>(&self, sandbox: &'a Sandbox, line: &str) -> Command<'a> {
        let network = format!("--net=/proc/{}/ns/net", self.laptop.id());
        sandbox.command("nsenter").arg(network).args(line.split_whitespace())
    }

    /// For each connection so far, the ids of ssh and of the sshd that serves it.
    pub fn connections(&self, sandbox: &Sandbox) -> Vec<[u32; 2]> {
        let ids = |line: &str| {
            let (client, server) = line.split_once(' ').expect("two ids");
            [client, server].map(|id| id.parse().expect("a process id"))
        };
        sandbox.read("connections").lines().map(ids).collect()
    }

    /// Waits until a process that this test has started is gone.
    #[track_caller]
    pub fn outlives(&self, process_id: u32) {
        time::wait_for("a process to end", || {
            let state = std::fs::read_to_string(format!("/proc/{process_id}/stat"));
            (!state.is_ok_and(|state| !state.contains(") Z "))).then_some(())
        });
    }
}

/// Each connection gets an sshd in the test's own network, as inetd would start it.
fn write_server_files(sandbox: &Sandbox, hosts: &str) {
    let (home, sshd, id) = (sandbox.home(), installed("ssh/bin/sshd"), USER.1);
    let (home, sshd, test) = (home.display(), sshd.display(), std::process::id());
    sandbox.write("hosts", hosts);
    sandbox.write("connections", "");
    sandbox.write(
        "sshd_config",
        format!(
            "HostKey {home}/host_key\nAuthorizedKeysFile {home}/user_key.pub\nStrictModes no\n"
        ),
    );
    let as_user = format!(
        "unshare --map-user={id} --map-group={id} {sshd} -i -f {home}/sshd_config -E {home}/sshd.log"
    );
    sandbox.script(
        "connect-to-bastion",
        &format!(
            "echo $PPID $$ >>{home}/connections\n\
             exec nsenter --net=/proc/{test}/ns/net unshare --mount \
             sh -c 'mount --bind {home}/hosts /etc/hosts && exec {as_user}'"
        ),
    );
}

fn write_client_files(sandbox: &Sandbox) {
    let (home, user) = (sandbox.home(), USER.0);
    let home = home.display();
    sandbox.write("known_hosts", format!("bastion {}", sandbox.read("host_key.pub")));
    sandbox.write(
        ".ssh/config",
        format!(
            "Host bastion\nUser {user}\nProxyCommand connect-to-bastion\nIdentityFile {home}/user_key\n\
             IdentitiesOnly yes\nUserKnownHostsFile {home}/known_hosts\n"
        ),
    );
}
