//! Times whole processes side by side. Run it with `benches/run`.

#[cfg(target_os = "linux")]
mod cases;
#[cfg(target_os = "linux")]
mod contexts;
#[cfg(target_os = "linux")]
mod day;
#[cfg(target_os = "linux")]
mod discovery;
#[cfg(target_os = "linux")]
mod measure;
#[cfg(target_os = "linux")]
mod relay;
#[cfg(target_os = "linux")]
mod rsa_endpoint;
#[cfg(target_os = "linux")]
mod scale;
#[cfg(target_os = "linux")]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;
#[cfg(target_os = "linux")]
mod tunnel;

#[cfg(target_os = "linux")]
fn main() {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let arguments = std::env::args().skip(1);
    let filters: Vec<_> = arguments.filter(|it| !it.starts_with("--")).collect();
    // Discovery mostly waits, so it takes long and varies little.
    for (table, rounds) in [
        (cases::PLUGINS, 21),
        (cases::SOURCES, 21),
        (cases::ASKED_SOURCES, 21),
        (scale::MISSES, 21),
        (tunnel::TUNNEL, 21),
        (cases::KUBECTL, 21),
        (discovery::DISCOVERY, 1),
        (contexts::CONTEXTS, 3),
    ] {
        measure::compare(table, rounds, &filters);
    }
    if measure::is_wanted(relay::NAME, &filters) {
        relay::compare();
    }
    if measure::is_wanted(day::NAME, &filters) {
        day::compare();
    }
    let binary = std::fs::metadata(support::sandbox().binary()).expect("the binary");
    println!("Binary: {:.2} MB", binary.len() as f64 / 1e6);
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("the benchmark runs on Linux only");
}
