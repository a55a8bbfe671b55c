//! Replays one seeded working day, and counts how often each tool waits on the network.

use fastrand::Rng;
use harness::time::{HOUR, MINUTE};
use harness::{ACCOUNT, Command, Sandbox, sso_config};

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

type Tool = fn(&Sandbox) -> Command<'_>;

/// The second of the day at which each call comes, and its account.
fn calls() -> Vec<(i64, &'static str)> {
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

/// The shipped binary's clock cannot be moved, so this is the build that the tests use.
fn ours(sandbox: &Sandbox) -> Command<'_> {
    sandbox.command(env!("CARGO_BIN_EXE_eks-token"))
}

fn aws_cli(sandbox: &Sandbox) -> Command<'_> {
    let ahead = sandbox.local_now() - harness::time::now();
    sandbox.command("faketime").args(["-f", &format!("{ahead:+}")]).arg(peer("aws"))
}

/// Gives how many calls waited on the network, and how many requests they made.
fn replay(tool: Tool, session_seconds: i64) -> (usize, usize) {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    let config = sso_config("NAME");
    let (session, profile) = config.split_at(config.find("[profile").expect("a profile"));
    let profiles = [ACCOUNTS[0], ACCOUNTS[3], ACCOUNTS[5]]
        .map(|account| profile.replace("NAME", account).replace(ACCOUNT, account));
    sandbox.write_config(profiles.concat() + session);
    ACCOUNTS.iter().for_each(|account| sandbox.aws.assign(account, account, &["Admin"]));
    sandbox.aws.set_permission_set_duration("Admin", session_seconds);
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", HOUR));

    let (start, mut waits) = (sandbox.local_now(), 0);
    for (second, account) in calls() {
        sandbox.advance((start + second - sandbox.local_now()).max(0));
        let before = sandbox.aws.calls().len();
        let words = ["eks", "get-token", "--cluster-name", "prod", "--region", "eu-west-1"];
        let output = tool(&sandbox).args(words).args(["--profile", account]).exec_info(false).run();
        assert_eq!(sandbox.who(&output, "prod").account, account);
        waits += usize::from(sandbox.aws.calls().len() > before);
    }
    (waits, sandbox.aws.calls().len())
}

pub fn compare() {
    println!(
        "| {NAME} of {} calls | Calls that waited | Requests | Modelled wait, s |",
        calls().len()
    );
    println!("|---|--:|--:|--:|");
    for hours in [1, 8] {
        for (name, tool) in [("eks-token", ours as Tool), ("AWS CLI", aws_cli)] {
            let (waits, requests) = replay(tool, hours * HOUR);
            let seconds = requests as f64 * ROUND_TRIPS_PER_REQUEST * ROUND_TRIP_SECONDS;
            println!("| {name}, {hours}-hour sessions | {waits} | {requests} | {seconds:.1} |");
        }
    }
    println!();
}
