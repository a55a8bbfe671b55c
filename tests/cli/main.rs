//! Drives the binary from outside, in a sandbox, against the fake AWS of `tests/harness`.

mod sources;
mod support;

mod ambient;
mod arguments;
mod aws_cli_cache;
mod aws_errors;
mod backups;
mod cache;
#[cfg(unix)]
mod cache_faults;
mod clock;
mod cluster_config;
mod config_files;
mod console_login;
mod doctor;
mod every_source;
#[cfg(unix)]
mod helpers;
mod identity_center;
mod issuers;
mod job_secrets;
// Elsewhere, `--keyring` would reach the developer's own keyring.
#[cfg(target_os = "linux")]
mod keyring;
mod kubeconfig;
mod layers;
mod lifetime;
// Only Linux enforces the memory cap.
#[cfg(target_os = "linux")]
mod limits;
mod locks;
mod login;
mod logout;
mod manual;
mod metadata;
mod mfa;
mod mfa_devices;
mod mfa_session;
mod model;
mod network;
mod outages;
#[cfg(unix)]
mod owners;
mod partitions;
mod precedence;
mod prompts;
mod protocol;
#[cfg(unix)]
mod refresh;
mod rejection;
mod role_wait;
mod roles;
#[cfg(unix)]
mod screens;
mod secrets;
mod sign_in_from_get;
mod start_url;
mod status;
mod stored_format;
mod subject;
#[cfg(unix)]
mod token_command;
mod tokens;
mod tunnel;
mod verify;
mod web_identity;
#[cfg(windows)]
mod windows;
