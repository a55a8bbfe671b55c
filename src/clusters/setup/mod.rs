//! Implements `setup`: takes an IAM Identity Center start URL or a team's file, and writes a
//! context for every cluster and role that the user can access.

mod aws_config;
mod choices;
mod choose_portal;
mod entries;
mod filter;
mod lost;
mod migration;
mod names;
mod pattern;
mod portal;
mod profiles;
mod remove;
mod request;
mod rules;
mod run;
mod saved;
mod search;
mod summary;
mod team_file;
mod tunnels;
mod user;
mod written;

pub use choices::Choices;
pub use remove::remove;
pub use request::{SetupRequest, last_choices};
pub use run::SetupRun;
#[cfg(any(test, feature = "testing"))]
pub use team_file::TeamFile;
