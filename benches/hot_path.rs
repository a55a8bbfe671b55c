//! Prints the symbol of each function that a cache hit runs, for `packaging/order-hot-path`.

#[cfg(target_os = "linux")]
#[path = "../tests/e2e/support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
fn main() {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let others = ["get --cluster-name prod --output token", "token -i prod"];
    for (index, source) in support::Source::ALL.into_iter().enumerate() {
        let sandbox = support::sandbox();
        let usual = source.set_up(&sandbox);
        for get in [&usual[..]].into_iter().chain(others.into_iter().filter(|_| index == 0)) {
            sandbox.eks_token(get).exec_info(false).run().succeeds();
            let options = "--tool=callgrind --demangle=no --compress-strings=no --show-below-main=yes --callgrind-out-file=profile";
            let valgrind =
                sandbox.command("valgrind").args(options.split(' ')).arg(sandbox.binary());
            valgrind.args(get.split_whitespace()).exec_info(false).run().succeeds();
            for name in sandbox.read("profile").lines().filter_map(|line| line.strip_prefix("fn="))
            {
                println!("{}", name.split('\'').next().unwrap_or(name));
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {}
