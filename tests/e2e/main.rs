//! The shipped binary among the real programs that call it. Run these with `tests/e2e/run`.
#![cfg(target_os = "linux")]

mod aws_cli_cache;
mod aws_data;
mod callers;
mod completions;
mod day;
mod demo;
mod differential;
mod doctor;
mod doctor_fixes;
mod expiry;
mod hit_path;
mod keyring;
mod kubeconfig;
mod live_script;
mod moto;
mod name_servers;
mod packages;
mod peers;
mod pipelines;
mod readme;
mod rejection;
mod session_manager;
mod setup;
mod support;
mod terraform;
mod tunnel;
mod warm_cache;
