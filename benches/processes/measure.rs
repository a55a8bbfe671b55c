//! Runs a table's cases in shuffled rounds, so that a busy moment falls on all of them alike.

use std::any::Any;
use std::path::Path;
use std::time::Duration;

use harness::{Command, Output, Sandbox};
use serde_json::Value;

/// For one run of hyperfine. The slowest case takes most of a minute.
const DEADLINE: Duration = Duration::from_secs(300);

/// A name, the runs in each round, and the set-up. A table's first case is its baseline.
pub type Case = (&'static str, u32, fn() -> Subject);

/// A command, ready to be timed.
pub struct Subject {
    pub sandbox: Sandbox,
    /// The program and its arguments.
    pub words: Vec<String>,
    /// A command that runs, untimed, before each run.
    pub prepare: Option<&'static str>,
    /// A command that runs after the last run.
    pub finish: Option<&'static str>,
    /// How often each run calls AssumeRole; a hit that turned into a miss fails the benchmark.
    pub role_calls: usize,
    /// Panics unless a run did its job.
    pub check: fn(&Sandbox, &Output),
    /// Servers that must outlive the runs.
    pub servers: Option<Box<dyn Any>>,
}

impl Subject {
    /// A program that prints a token for the cluster `prod`.
    pub fn new(sandbox: Sandbox, program: &Path, arguments: &str) -> Self {
        let program = program.to_string_lossy().into_owned();
        let arguments = arguments.split_whitespace().map(String::from);
        Self {
            sandbox,
            words: [program].into_iter().chain(arguments).collect(),
            prepare: None,
            finish: None,
            role_calls: 0,
            check: |sandbox, output| drop(sandbox.who(output, "prod")),
            servers: None,
        }
    }

    /// Runs it once, checks the result, and gives its peak memory in MB.
    fn run_checked(&self) -> f64 {
        if let Some(prepare) = self.prepare {
            self.command("sh").args(["-c", prepare]).run().succeeds();
        }
        let time = self.command("time").args(["--format=%M", "--output=peak"]);
        (self.check)(&self.sandbox, time.args(&self.words).run().succeeds());
        let kibibytes: f64 = self.sandbox.read("peak").trim().parse().expect("a number");
        kibibytes * 1024.0 / 1e6
    }

    fn time(&self, runs: u32) -> Figures {
        let calls_before = self.sandbox.aws.count("AssumeRole");
        let peak_mb = self.run_checked();
        let tokens = self.sandbox.cache_files("token-").len();
        let line = shlex::try_join(self.words.iter().map(String::as_str)).expect("plain words");
        self.command("hyperfine")
            .args(["--shell=none", "--style=none", "--export-json=times.json"])
            .arg(format!("--runs={runs}"))
            .args(self.prepare.map(|command| format!("--prepare={command}")))
            .arg(line)
            .run()
            .succeeds();
        // The check after a repeated request may remove the token at any time, so it can be absent
        // from either count.
        assert!(self.sandbox.cache_files("token-").len() <= tokens + 1, "{:?}", self.words);
        let calls = self.sandbox.aws.count("AssumeRole") - calls_before;
        assert_eq!(calls, self.role_calls * (runs as usize + 1), "{:?}", self.words);

        let times: Value = serde_json::from_str(&self.sandbox.read("times.json")).expect("JSON");
        let ms = |name: &str| times["results"][0][name].as_f64().expect("a time") * 1e3;
        Figures { wall_ms: ms("median"), cpu_ms: ms("user") + ms("system"), peak_mb }
    }

    fn command(&self, program: &str) -> Command<'_> {
        self.sandbox.command(program).exec_info(false).deadline(DEADLINE)
    }
}

#[derive(Clone, Copy)]
struct Figures {
    wall_ms: f64,
    cpu_ms: f64,
    peak_mb: f64,
}

pub fn is_wanted(name: &str, filters: &[String]) -> bool {
    filters.is_empty() || filters.iter().any(|it| name.contains(it))
}

/// Times the baseline and the cases that match a filter, and prints a Markdown table.
pub fn compare(table: &[Case], round_count: usize, filters: &[String]) {
    let mut cases = vec![table[0]];
    cases.extend(table[1..].iter().filter(|(name, ..)| is_wanted(name, filters)));
    if cases.len() == 1 {
        return;
    }
    let subjects: Vec<_> = cases.iter().map(|(_, _, set_up)| set_up()).collect();
    for subject in &subjects {
        subject.run_checked();
    }

    let mut rounds = vec![Vec::new(); cases.len()];
    let mut order: Vec<_> = (0..cases.len()).collect();
    for round in 1..=round_count {
        eprint!("round {round} of {round_count}\r");
        fastrand::shuffle(&mut order);
        for &index in &order {
            rounds[index].push(subjects[index].time(cases[index].1));
        }
    }

    for subject in &subjects {
        subject.finish.iter().for_each(|it| drop(subject.command("sh").args(["-c", it]).run()));
    }

    println!("| Case | Wall, ms | Ratio | CPU, ms | Ratio | Peak, MB |");
    println!("|---|--:|--:|--:|--:|--:|");
    let base = medians(&rounds[0]);
    for ((name, ..), rounds) in cases.iter().zip(&rounds) {
        let Figures { wall_ms, cpu_ms, peak_mb } = medians(rounds);
        let (wall, cpu) = (wall_ms / base.wall_ms, cpu_ms / base.cpu_ms);
        println!("| {name} | {wall_ms:.2} | {wall:.2} | {cpu_ms:.2} | {cpu:.2} | {peak_mb:.1} |");
    }
    println!();
}

fn medians(rounds: &[Figures]) -> Figures {
    let median = |figure: fn(&Figures) -> f64| {
        let mut values: Vec<_> = rounds.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Figures {
        wall_ms: median(|it| it.wall_ms),
        cpu_ms: median(|it| it.cpu_ms),
        peak_mb: median(|it| it.peak_mb),
    }
}
