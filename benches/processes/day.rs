//! Replays one seeded working day for each kind of user, with eks-token and with the AWS CLI.
//!
//! The shipped binary's clock cannot be moved, so the day is replayed with the build that the tests
//! use, which gives the counts. The time of a call comes from the shipped binary.

use std::time::Instant;

use fastrand::Rng;
use harness::time::{HOUR, MINUTE};
use harness::{ACCOUNT, Command, Output, Role, Sandbox, Terminal, sso_config};

use crate::support::{peer, sandbox};

pub const NAME: &str = "A working day";

const SEED: u64 = 1;
/// Each appears as often as its weight.
const ACCOUNTS: [&str; 6] = [
    "111111111111",
    "111111111111",
    "111111111111",
    "222222222222",
    "222222222222",
    "333333333333",
];
const MEAN_GAP: f64 = 13.0 * MINUTE as f64;
/// TCP, TLS 1.3 and the request itself, since each request of a call goes to another host.
const ROUND_TRIPS_PER_REQUEST: f64 = 3.0;
const ROUND_TRIP_SECONDS: f64 = 0.1;
const HELPER_SECONDS: f64 = 2.0;
const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
const GET: [&str; 6] = ["eks", "get-token", "--cluster-name", "prod", "--region", "eu-west-1"];

#[derive(Clone, Copy, PartialEq)]
enum User {
    IdentityCenter {
        session_hours: i64,
    },
    /// Someone whose role needs an MFA code, and who runs `aws` after every fifth call.
    Mfa,
    Helper {
        is_reused: bool,
    },
    CiJob,
}

const USERS: [(&str, User); 6] = [
    ("Identity Center, 1-hour sessions", User::IdentityCenter { session_hours: 1 }),
    ("Identity Center, 8-hour sessions", User::IdentityCenter { session_hours: 8 }),
    ("An MFA role, and `aws` too", User::Mfa),
    ("A CI job with `--role-arn`", User::CiJob),
    ("A 2 s helper, reused for 15m", User::Helper { is_reused: true }),
    ("A 2 s helper, not reused", User::Helper { is_reused: false }),
];

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    EksToken,
    AwsCli,
}

#[derive(Default)]
struct Counts {
    calls: usize,
    /// MFA codes that were typed, for kubectl or for `aws`.
    prompts: usize,
    /// Calls for a token that waited for AWS or for the helper.
    waits: usize,
    requests: usize,
    helper_runs: usize,
}

impl User {
    /// The second at which each call comes, and its account.
    fn calls(self) -> Vec<(i64, &'static str)> {
        if self == Self::CiJob {
            return (0..50).map(|call| (call * 12, ACCOUNT)).collect();
        }
        let (mut random, mut calls, mut now) = (Rng::with_seed(SEED), Vec::new(), 0);
        while now < 8 * HOUR {
            let account = ACCOUNTS[random.usize(..ACCOUNTS.len())];
            calls.push((now, account));
            for _ in 1..random.usize(1..=5) {
                now += random.i64(5..=90);
                calls.push((now, account));
            }
            now += (-MEAN_GAP * (1.0 - random.f64()).ln()) as i64;
        }
        calls
    }

    /// The helper returns at once unless the file `slow` exists.
    fn laptop(self) -> Sandbox {
        let sandbox = sandbox();
        sandbox.use_real_host_names();
        sandbox.write("runs", "");
        let (alice, admin) = (sandbox.aws.user("alice"), Role::named("admin"));
        match self {
            Self::IdentityCenter { session_hours } => {
                let config = sso_config("NAME");
                let (session, profile) =
                    config.split_at(config.find("[profile").expect("a profile"));
                let profiles = [ACCOUNTS[0], ACCOUNTS[3], ACCOUNTS[5]]
                    .map(|account| profile.replace("NAME", account).replace(ACCOUNT, account));
                sandbox.write_config(profiles.concat() + session);
                ACCOUNTS
                    .iter()
                    .for_each(|account| sandbox.aws.assign(account, account, &["Admin"]));
                sandbox.aws.set_permission_set_duration("Admin", session_hours * HOUR);
                sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", HOUR));
            }
            Self::Mfa => {
                let role = sandbox.aws.add_role(admin.needs_mfa());
                sandbox.write_credentials(format!("[base]\n{}", alice.ini()));
                sandbox.write_config(format!(
                    "[default]\nrole_arn = {role}\nsource_profile = base\nmfa_serial = {SERIAL}\n"
                ));
            }
            Self::Helper { is_reused } => {
                let keys = sandbox.aws.session(&sandbox.aws.add_role(admin), "alice", 12 * HOUR);
                let (keys, reuse) = (keys.process_json(), if is_reused { "15m" } else { "0" });
                sandbox.script(
                    "creds",
                    &format!(
                        "echo >> runs; [ ! -e slow ] || sleep {HELPER_SECONDS}; echo '{keys}'"
                    ),
                );
                sandbox.write_config(format!(
                    "[default]\ncredential_process = creds\nreuse_helper = {reuse}\n"
                ));
            }
            Self::CiJob => {
                sandbox.aws.add_role(admin);
                sandbox.export_keys(&alice);
            }
        }
        sandbox
    }

    fn get<'a>(self, program: Command<'a>, account: &str) -> Command<'a> {
        let get = program.args(GET).exec_info(true);
        match self {
            Self::IdentityCenter { .. } => get.args(["--profile", account]),
            Self::CiJob => get.args(["--role-arn", &format!("arn:aws:iam::{ACCOUNT}:role/admin")]),
            Self::Mfa | Self::Helper { .. } => get,
        }
    }
}

impl Tool {
    fn with_a_moving_clock(self, sandbox: &Sandbox) -> Command<'_> {
        let ahead = sandbox.local_now() - harness::time::now();
        match self {
            Self::EksToken => sandbox.command(env!("CARGO_BIN_EXE_eks-token")),
            Self::AwsCli => {
                sandbox.command("faketime").args(["-f", &format!("{ahead:+}")]).arg(peer("aws"))
            }
        }
    }

    fn as_shipped(self, sandbox: &Sandbox) -> Command<'_> {
        match self {
            Self::EksToken => sandbox.command(sandbox.binary()),
            Self::AwsCli => sandbox.command(peer("aws")),
        }
    }
}

/// Runs `command` at a terminal, and types an MFA code if it asks for one.
fn attend(sandbox: &Sandbox, command: Command<'_>, prompts: &mut usize) -> Output {
    let terminal = Terminal::open();
    let mut process = command.controlled_by(&terminal).spawn();
    let is_asking = || terminal.screen().contains("Enter MFA code");
    harness::time::wait_for("a prompt or the end", || {
        (is_asking() || !process.is_running()).then_some(())
    });
    if is_asking() {
        *prompts += 1;
        terminal.press(&(sandbox.aws.mfa_code(SERIAL) + "\n"));
    }
    process.wait()
}

fn replay(user: User, tool: Tool) -> Counts {
    let sandbox = user.laptop();
    let so_far = || [sandbox.aws.calls().len(), sandbox.read("runs").len()];
    let (start, mut counts) = (sandbox.local_now(), Counts::default());
    for (second, account) in user.calls() {
        sandbox.advance((start + second - sandbox.local_now()).max(0));
        let before = so_far();
        let get = user.get(tool.with_a_moving_clock(&sandbox), account);
        sandbox.who(&attend(&sandbox, get, &mut counts.prompts), "prod");
        let after = so_far();
        counts.calls += 1;
        counts.waits += usize::from(after != before);
        counts.requests += after[0] - before[0];
        counts.helper_runs += after[1] - before[1];
        if user == User::Mfa && counts.calls % 5 == 0 {
            let aws =
                Tool::AwsCli.with_a_moving_clock(&sandbox).args(["sts", "get-caller-identity"]);
            attend(&sandbox, aws.args(["--region", "eu-west-1"]), &mut counts.prompts).succeeds();
        }
    }
    counts
}

/// Returns the median seconds that a call takes, with AWS on loopback and a helper that is quick.
/// `is_cold` empties eks-token's cache before each call.
fn time_of_a_call(user: User, tool: Tool, is_cold: bool) -> f64 {
    let sandbox = user.laptop();
    let get = |program| user.get(program, ACCOUNTS[0]);
    attend(&sandbox, get(tool.as_shipped(&sandbox)), &mut 0).succeeds();
    let program = match tool {
        Tool::EksToken => sandbox.binary().into(),
        Tool::AwsCli => peer("aws"),
    };
    // Each call has a parent of its own, as under kubectl, so its time includes a small shell's.
    sandbox.script("call", &format!(r#""{}" "$@"; exit"#, program.display()));
    let line = get(sandbox.command("echo")).run().stdout;
    let hyperfine = sandbox.command("hyperfine").exec_info(true);
    let hyperfine =
        hyperfine.args(["--shell=none", "--style=none", "--runs=11", "--export-json=times.json"]);
    let prepare = is_cold.then_some("--prepare=eks-token cache clear");
    hyperfine.args(prepare).arg(format!("call {line}")).run().succeeds();
    let times: serde_json::Value = serde_json::from_str(&sandbox.read("times.json")).expect("JSON");
    times["results"][0]["median"].as_f64().expect("a time")
}

fn total_seconds(user: User, tool: Tool, counts: &Counts) -> f64 {
    let warm = time_of_a_call(user, tool, false);
    // A renewal takes the AWS CLI longer than a warm call too. Leaving that out favours it.
    let cold = if tool == Tool::EksToken { time_of_a_call(user, tool, true) } else { warm };
    (counts.calls - counts.waits) as f64 * warm
        + counts.waits as f64 * cold
        + counts.requests as f64 * ROUND_TRIPS_PER_REQUEST * ROUND_TRIP_SECONDS
        + counts.helper_runs as f64 * HELPER_SECONDS
}

/// Returns the seconds until the last of `count` simultaneous callers of a slow helper has a token.
fn time_of_a_crowd(tool: Tool, count: usize) -> f64 {
    let user = User::Helper { is_reused: false };
    let sandbox = user.laptop();
    sandbox.write("slow", "");
    let started = Instant::now();
    let callers: Vec<_> =
        (0..count).map(|_| user.get(tool.as_shipped(&sandbox), "").spawn()).collect();
    callers.into_iter().for_each(|caller| drop(sandbox.who(&caller.wait(), "prod")));
    started.elapsed().as_secs_f64()
}

pub fn compare() {
    println!(
        "| {NAME}: eks-token / AWS CLI | Calls | MFA prompts | Calls that waited | Total, s | Times faster |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, user) in USERS {
        let [(ours, our_time), (theirs, their_time)] = [Tool::EksToken, Tool::AwsCli].map(|tool| {
            let counts = replay(user, tool);
            let seconds = total_seconds(user, tool, &counts);
            (counts, seconds)
        });
        println!(
            "| {name} | {} | {} / {} | {} / {} | {our_time:.1} / {their_time:.1} | {:.1} |",
            ours.calls,
            ours.prompts,
            theirs.prompts,
            ours.waits,
            theirs.waits,
            their_time / our_time
        );
    }
    for count in [30, 2] {
        let [ours, theirs] =
            [Tool::EksToken, Tool::AwsCli].map(|tool| time_of_a_crowd(tool, count));
        println!(
            "| The same, {count} callers at once | {count} | 0 / 0 | {count} / {count} | {ours:.1} / {theirs:.1} | {:.1} |",
            theirs / ours
        );
    }
    println!();
}
