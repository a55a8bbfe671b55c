//! What the topics share.

use std::fs;
use std::path::Path;
use std::thread;

use harness::{ACCOUNT, Caller, Command, Output, Role, Sandbox};

pub const USAGE: i32 = 2;
pub const CONFIGURATION: i32 = 3;
pub const NEEDS_LOGIN: i32 = 4;
pub const REFUSED: i32 = 5;
pub const NETWORK: i32 = 6;

/// How many regions the commercial partition has.
pub const REGION_COUNT: usize = 36;

/// The role that [`alice`] may assume, and the option that does so.
pub const ADMIN: &str = "arn:aws:iam::111122223333:role/admin";
pub const AS_ADMIN: &str = "--role-arn arn:aws:iam::111122223333:role/admin";

/// Longer than the time that calls to AWS have, in a sandbox that is hurried.
pub const PAST_THE_DEADLINE: std::time::Duration = std::time::Duration::from_secs(6);

pub fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_eks-token"))
}

/// A sandbox with Alice's long-term keys in its environment.
pub fn alice() -> Sandbox {
    let sandbox = sandbox();
    sandbox.export_keys(&sandbox.aws.user("alice"));
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox
}

pub fn user(name: &str) -> String {
    format!("arn:aws:iam::{ACCOUNT}:user/{name}")
}

/// Most tests want a token for a cluster called `prod`.
pub trait Prod {
    /// `get` with these options, as kubectl runs it.
    fn get(&self, options: &str) -> Command<'_>;

    /// Whom the cluster takes a run's token for.
    fn caller_of(&self, output: &Output) -> Caller;

    #[track_caller]
    fn caller(&self, options: &str) -> Caller {
        self.caller_of(&self.get(options).run())
    }
}

impl Prod for Sandbox {
    fn get(&self, options: &str) -> Command<'_> {
        self.eks_token(&format!("get --cluster-name prod {options}")).exec_info(true)
    }

    #[track_caller]
    fn caller_of(&self, output: &Output) -> Caller {
        let caller = self.who(output, "prod");
        // Every test that looks at a token thereby checks that it lives as long as it claims.
        if output.stdout.contains("expiration") {
            let end = output.expiry() + self.aws.now() - self.local_now();
            let verdict = self.aws.verify_at(&output.token(), "prod", end);
            assert!(verdict.is_ok(), "dead before its expiry: {verdict:?}\n{output}");
        }
        caller
    }
}

/// Compares two readings of a clock, which a busy machine may take some seconds apart.
#[track_caller]
pub fn assert_near(time: i64, expected: i64) {
    assert!((time - expected).abs() <= 30, "off by {} s", time - expected);
}

/// Checks all cases at once, for those that mostly wait. A failing thread is named for its case.
pub fn each_in_parallel<T: std::fmt::Debug + Send>(
    cases: impl IntoIterator<Item = T>,
    check: impl Fn(T) + Sync,
) {
    thread::scope(|scope| {
        for case in cases {
            let thread = thread::Builder::new().name(format!("{case:?}"));
            thread.spawn_scoped(scope, || check(case)).unwrap();
        }
    });
}

/// The bytes of every file under `folder`, as text.
pub fn all_text_under(folder: &Path) -> String {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let text = |path: &Path| match fs::read(path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => all_text_under(path),
    };
    entries.map(|entry| text(&entry.path())).collect()
}

/// Starts all the commands at the same moment, however long it takes to create them.
#[cfg(unix)]
pub fn stampede<'a>(commands: impl IntoIterator<Item = Command<'a>>) -> Vec<Output> {
    let (gate, opener) = std::io::pipe().unwrap();
    let hold = |command: Command<'a>| {
        command.in_shell(r#"read -r _; exec "$@""#).stdin(gate.try_clone().unwrap()).spawn()
    };
    let processes: Vec<_> = commands.into_iter().map(hold).collect();
    drop(opener);
    processes.into_iter().map(harness::Process::wait).collect()
}

#[cfg(windows)]
pub fn stampede<'a>(commands: impl IntoIterator<Item = Command<'a>>) -> Vec<Output> {
    let processes: Vec<_> = commands.into_iter().map(|command| command.stopped().spawn()).collect();
    processes.iter().for_each(harness::Process::resume);
    processes.into_iter().map(harness::Process::wait).collect()
}

/// Starts a command, and returns once it waits for another process's lock.
pub fn spawn_waiter(command: Command<'_>) -> harness::Process {
    let process = command.arg("--verbose").spawn();
    process.wait_for_word("waiting");
    process
}
