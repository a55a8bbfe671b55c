//! A stand-in for ssh that runs on every system: this test program, started again.
//!
//! It works in the sandbox's home, where it finds what to do and leaves a trace of each run.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, process, thread};

use harness::{Process, Sandbox, time};
use serde_json::{Value, json};

use super::Private;

/// The address of a proxy that answers as every cluster. Only a stand-in has this variable.
pub const FAR_END: &str = "STAND_IN_FAR_END";
/// To the test program, any further arguments are the names of tests that do not exist.
const ARGUMENTS: [&str; 3] =
    ["--exact", "tunnel::stand_in::the_stand_in_forwards_by_itself", "--nocapture"];
/// The first byte of a TLS connection. The stand-in echoes any other connection itself.
const TLS_HANDSHAKE: u8 = 22;
const SCRIPT: &str = "stand-in-script";
const RUNS: &str = "stand-in-runs";

/// The tunnel's line. `more` are further arguments.
pub fn line(more: &str) -> String {
    let program = env::current_exe().unwrap();
    format!("\"{}\" {} {{port}} {{host}} {more}", program.display(), ARGUMENTS.join(" "))
}

/// Starts the stand-in on the entry's own port, as a user might start ssh.
pub fn by_hand(private: &Private) -> Process {
    by_hand_on(private, private.port)
}

pub fn by_hand_on(private: &Private, port: u16) -> Process {
    let command = private.sandbox().command(env::current_exe().unwrap()).args(ARGUMENTS);
    let stand_in = command.args([port.to_string(), private.host.clone()]).spawn();
    time::wait_for("its port", || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok());
    stand_in
}

/// Has each later run take these steps, which [`act`] lists. By default it forwards.
pub fn set_script(sandbox: &Sandbox, steps: &str) {
    sandbox.write(SCRIPT, steps);
}

/// One process. Its trace is locked for as long as it lives.
#[derive(Debug, PartialEq)]
pub struct Run(PathBuf);

impl Run {
    /// The oldest first.
    pub fn all(sandbox: &Sandbox) -> Vec<Self> {
        let folders = fs::read_dir(sandbox.path(RUNS)).into_iter().flatten().flatten();
        let mut folders: Vec<_> = folders.map(|it| it.path()).collect();
        folders.retain(|folder| folder.join("facts").exists());
        folders.sort();
        folders.into_iter().map(Self).collect()
    }

    /// `pid`, `arguments`, and `env`.
    pub fn facts(&self) -> Value {
        serde_json::from_slice(&fs::read(self.0.join("facts")).unwrap()).unwrap()
    }

    pub fn is_alive(&self) -> bool {
        let lock = File::open(self.0.join("lock")).unwrap();
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    #[track_caller]
    pub fn ends(&self) {
        time::wait_for("the stand-in to end", || (!self.is_alive()).then_some(()));
    }

    /// `exit`; `hang`, after which it accepts connections and forwards nothing; `refuse`, after which
    /// it closes new connections; or `drop`, which has it ignore just the next one.
    pub fn tell(&self, order: &str) {
        fs::write(self.0.join(order), "").unwrap();
    }

    pub fn connections(&self) -> u64 {
        fs::metadata(self.0.join("connections")).map_or(0, |file| file.len())
    }
}

/// With [`FAR_END`] set, this is the stand-in's `main`.
#[test]
fn the_stand_in_forwards_by_itself() {
    if let Ok(far_end) = env::var(FAR_END) {
        act(&far_end);
    }
    let private = Private::new();
    let _stand_in = by_hand(&private);

    let mut client = TcpStream::connect((Ipv4Addr::LOCALHOST, private.port)).unwrap();
    client.write_all(&[TLS_HANDSHAKE; 16]).unwrap();

    const TLS_ALERT: u8 = 21;
    assert_eq!(BufReader::new(client).fill_buf().unwrap().first(), Some(&TLS_ALERT));
}

fn act(far_end: &str) -> ! {
    let arguments: Vec<_> = env::args().skip(1 + ARGUMENTS.len()).collect();
    // A test that has seen this run's trace may write the script for the next run.
    let script = fs::read_to_string(SCRIPT).unwrap_or("forward".into());
    let (folder, _lock) = leave_a_trace(&arguments);
    let exit = folder.join("exit");
    thread::spawn(move || {
        // It must not outlive a test that fails.
        time::poll(time::HANG, || exit.exists().then_some(()));
        process::exit(255);
    });
    for step in script.split_whitespace().filter(|_| !arguments.is_empty()) {
        match step {
            "child" => start_a_child(),
            "complain" => eprintln!("bastion: \x1b[31mPermission denied (publickey)."),
            "leak" => eprintln!("using {}", ask_for_credentials()),
            "touch" if io::stderr().is_terminal() => eprintln!("Confirm user presence"),
            "touch" => {}
            "ask" => ask_for_a_password(),
            "flood" => {
                let lines = (0..25_000).map(|n| format!("debug: packet {n:040}\n"));
                eprint!("{}", lines.collect::<String>());
            }
            "prompt" => eprint!("Password: "),
            "fail" => process::exit(255),
            "succeed" => process::exit(0),
            "wait" => time::wait_for("the go-ahead", || Path::new("go").exists().then_some(())),
            "forward" => forward(arguments[0].parse().unwrap(), &arguments[1], far_end, &folder),
            other => panic!("no step is called {other}"),
        }
    }
    loop {
        thread::sleep(Duration::MAX);
    }
}

/// Runs the `credential_process` of the last profile in the config file, as an AWS tool would.
fn ask_for_credentials() -> String {
    let config = fs::read_to_string(env::var("AWS_CONFIG_FILE").unwrap()).unwrap();
    let line = config.rsplit_once("credential_process = ").unwrap().1;
    let program = line.split_once(" tunnel credentials").unwrap().0.trim_matches(['"', '\'']);
    let output = process::Command::new(program).args(["tunnel", "credentials"]).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn ask_for_a_password() {
    if cfg!(windows) {
        // The console draws the answer where the cursor was when the read began. A prompt on stderr
        // may arrive after that and be drawn over, so this one goes straight to the console.
        let console = File::options().write(true).open("CONOUT$");
        console.and_then(|mut it| it.write_all(b"Password:\n")).unwrap();
    } else {
        eprint!("Password: ");
    }
    if io::stdin().lines().next().and_then(Result::ok).as_deref() != Some("open sesame") {
        process::exit(255);
    }
}

fn leave_a_trace(arguments: &[String]) -> (PathBuf, File) {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let folder = Path::new(RUNS).join(format!("{now}-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let variables: Value = env::vars().collect();
    let facts = json!({"pid": process::id(), "arguments": arguments, "env": variables});
    fs::write(folder.join("staged"), facts.to_string()).unwrap();
    fs::rename(folder.join("staged"), folder.join("facts")).unwrap();
    (folder, lock)
}

/// As `aws ssm start-session` starts its plugin. With no port, the child only waits.
#[allow(clippy::zombie_processes, reason = "it is for eks-token to end this one")]
fn start_a_child() {
    let traces = || {
        let folders = fs::read_dir(RUNS).unwrap().flatten();
        folders.filter(|it| it.path().join("facts").exists()).count()
    };
    let before = traces();
    process::Command::new(env::current_exe().unwrap()).args(ARGUMENTS).spawn().unwrap();
    time::wait_for("the child", || (traces() > before).then_some(()));
}

fn forward(port: u16, host: &str, far_end: &str, folder: &Path) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).unwrap();
    let mut count = File::create(folder.join("connections")).unwrap();
    let mut ignored = Vec::new();
    thread::scope(|scope| {
        for client in listener.incoming().flatten() {
            count.write_all(b".").unwrap();
            if folder.join("hang").exists() || fs::remove_file(folder.join("drop")).is_ok() {
                ignored.push(client);
            } else if !folder.join("refuse").exists() {
                scope.spawn(move || {
                    let mut first = [0];
                    client.peek(&mut first)?;
                    if first == [TLS_HANDSHAKE] {
                        relay(&client, host, far_end)
                    } else {
                        echo(&client, folder)
                    }
                });
            }
        }
    });
}

/// Sends back what it gets, and `bye` once the client has finished sending.
fn echo(mut client: &TcpStream, folder: &Path) -> io::Result<()> {
    let mut buffer = [0; 8192];
    while let length @ 1.. = client.read(&mut buffer)? {
        if !folder.join("hang").exists() {
            client.write_all(&buffer[..length])?;
        }
    }
    client.write_all(b"bye")
}

fn relay(client: &TcpStream, host: &str, far_end: &str) -> io::Result<()> {
    let mut server = &TcpStream::connect(far_end)?;
    server.write_all(format!("CONNECT {host}:443 HTTP/1.1\r\n\r\n").as_bytes())?;
    BufReader::new(server).lines().map_while(Result::ok).find(String::is_empty);
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(client, server));
        pump(server, client);
    });
    Ok(())
}
