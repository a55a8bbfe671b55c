//! Holds the cache hit's cost by counts, which do not depend on the machine's load.

use harness::{Command, Sandbox};

use crate::support::{Source, fill_cache, sandbox};

/// About a quarter above what the shipped binary takes. Raise one only with the benchmark's consent.
const MAX_INSTRUCTIONS: u64 = 1_250_000;
const MAX_SYSTEM_CALLS: usize = 70;
const MAX_SYSTEM_CALLS_OF_A_SWEEPING_MISS: usize = 720;
const MAX_INSTRUCTIONS_PER_PROFILE: u64 = 720;
const MAX_PEAK_BYTES: u64 = 6_000_000;

/// The goal is 8 MB, which the binary misses. docs/performance.md says what meeting it would cost.
const MAX_BINARY_BYTES: u64 = 8_500_000;

/// No socket, process, thread, lock, or new or deleted file.
const FORBIDDEN: &str = "socket socketpair connect clone clone3 fork vfork execve execveat flock \
                         mkdir mkdirat rename renameat renameat2 unlink unlinkat getdents64";

fn cached_sources() -> impl Iterator<Item = Source> {
    Source::ALL.into_iter().filter(|source| !source.can_change_unseen())
}

/// A sandbox whose cache holds the token, and the arguments that ask for it.
fn warmed(source: Source) -> (Sandbox, String) {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    let get = source.set_up(&sandbox);
    sandbox.who(&sandbox.eks_token(&get).exec_info(false).run(), "prod");
    (sandbox, get)
}

fn run_under(sandbox: &Sandbox, tracer: Command, get: &str) {
    run(sandbox, tracer.arg(sandbox.binary()), get);
}

fn run(sandbox: &Sandbox, product: Command, get: &str) {
    let product = product.args(get.split_whitespace());
    // Each run needs a parent of its own, as under kubectl. A repeat for one parent is checked with STS.
    sandbox.who(&product.in_shell(r#""$@"; exit"#).exec_info(false).run(), "prod");
}

/// One line each, but for the `execve` that starts the product.
fn system_calls(sandbox: &Sandbox, get: &str) -> Vec<String> {
    let strace = sandbox.command("strace").args(["-qq", "--output=trace"]);
    run_under(sandbox, strace, get);
    let trace = sandbox.read("trace");
    trace.lines().skip(1).map(String::from).collect()
}

fn instructions(sandbox: &Sandbox, get: &str) -> u64 {
    let options = ["--tool=callgrind", "--callgrind-out-file=profile"];
    run_under(sandbox, sandbox.command("valgrind").args(options), get);
    let profile = sandbox.read("profile");
    let total = profile.lines().find_map(|it| it.strip_prefix("totals: "));
    total.expect("a total").parse().expect("a number")
}

#[test]
fn a_hit_opens_no_socket_starts_no_process_and_writes_only_its_recipient() {
    for source in cached_sources() {
        let (sandbox, get) = warmed(source);

        let calls = system_calls(&sandbox, &get);

        println!("{source:?}: {} calls", calls.len());
        let trace = calls.join("\n");
        assert!(trace.contains("write(1, "), "{source:?}:\n{trace}");
        assert!(calls.len() <= MAX_SYSTEM_CALLS, "{source:?}:\n{trace}");
        for call in &calls {
            let (name, _) = call.split_once('(').expect("a system call");
            let is_forbidden = FORBIDDEN.split_whitespace().any(|it| it == name);
            let writes = (call.contains("O_WRONLY") || call.contains("O_RDWR"))
                && !call.contains("/recipients-of-tokens");
            assert!(!is_forbidden && !writes, "{source:?}: {call}");
        }
    }
}

#[test]
fn a_hit_stays_within_its_instruction_budget() {
    let count = |source| {
        let (sandbox, get) = warmed(source);
        (source, instructions(&sandbox, &get))
    };
    let counts: Vec<_> = cached_sources().map(count).collect();
    println!("{counts:?}");
    let is_within = counts.iter().all(|(_, count)| *count <= MAX_INSTRUCTIONS);
    assert!(is_within, "{counts:?}");
}

#[test]
fn a_hit_maps_little_of_the_binary() {
    for source in cached_sources() {
        let (sandbox, get) = warmed(source);
        // Linux maps more of a file that was written in large pieces, as a linker writes it.
        let copy = r#"dd if="$0" of=copy bs=4k && chmod +x copy"#;
        sandbox.command("sh").args(["-c", copy]).arg(sandbox.binary()).run().succeeds();
        let time = sandbox.command("time").args(["--format=%M", "--output=peak", "./copy"]);
        run(&sandbox, time, &get);
        let kibibytes: u64 = sandbox.read("peak").trim().parse().expect("a number");
        println!("{source:?}: {kibibytes} KiB");
        assert!(kibibytes * 1024 <= MAX_PEAK_BYTES, "a cache hit touches too much memory");
    }
}

#[test]
fn the_binary_stays_within_its_size() {
    let bytes = sandbox().binary().metadata().expect("the binary").len();
    assert!(bytes <= MAX_BINARY_BYTES, "{bytes}");
}

#[test]
fn a_hit_grows_no_faster_than_the_config() {
    let (sandbox, get) = warmed(Source::Role);
    let config = sandbox.read(".aws/config");
    let [none, some, many] = [0, 2_000, 20_000].map(|count| {
        sandbox.write_config(crate::support::other_profiles(count) + &config);
        instructions(&sandbox, &get)
    });
    println!("{none} {some} {many}");

    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert!(some - none <= 2_000 * MAX_INSTRUCTIONS_PER_PROFILE, "{some}");
    assert!(many - none <= 20_000 * MAX_INSTRUCTIONS_PER_PROFILE, "{many}");
}

#[test]
fn a_miss_does_a_bounded_share_of_the_sweep_and_mostly_none() {
    const ENTRIES: usize = 2_000;
    let calls_of_misses = |entries, misses| {
        let (sandbox, get) = warmed(Source::Role);
        let token = sandbox.cache_files("token-").remove(0);
        fill_cache(&sandbox, entries);
        let miss = |_| {
            std::fs::remove_file(&token).expect("the token of the run before");
            system_calls(&sandbox, &get).len()
        };
        let counts: Vec<_> = (0..misses).map(miss).collect();
        assert_eq!(sandbox.cache_files("token-").len(), entries + 1);
        assert_eq!(sandbox.aws.count("AssumeRole"), 1);
        counts
    };

    let among_ten = calls_of_misses(10, 1)[0];
    let among_many = calls_of_misses(ENTRIES, ENTRIES / 64 + 3);

    println!("{among_ten} {among_many:?}");
    assert!(among_many.iter().all(|&count| count <= MAX_SYSTEM_CALLS_OF_A_SWEEPING_MISS));
    assert!(among_many.last() <= Some(&among_ten));
}
