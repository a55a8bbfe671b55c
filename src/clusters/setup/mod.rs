//! Implements `setup`: takes an IAM Identity Center start URL or a team's file, and keeps a context
//! for every cluster and role that the user can access.
//!
//! It works as `kubectl apply` does. [`survey`] asks AWS what each [`source`] wants, as plain data.
//! [`claims`] compares that with the [`record`] in each entry, and [`contexts`] and [`profiles`]
//! apply the difference. `--remove` is the same comparison, in which a source wants nothing.

mod aws_config;
mod choices;
mod choose_portal;
mod claims;
mod context_names;
mod context_plan;
mod context_writer;
mod contexts;
mod existing;
mod filter;
mod gone;
mod migration;
mod named;
mod names;
mod opinion;
mod pattern;
mod portal;
mod profiles;
mod record;
mod remove;
mod request;
mod rules;
mod run;
mod saved;
mod search;
mod source;
mod summary;
mod survey;
mod team_file;
mod user;
mod wanted;

pub use choices::Choices;
pub use remove::remove;
pub use request::last_choices;
pub use run::SetupRun;
#[cfg(any(test, feature = "testing"))]
pub use team_file::TeamFile;
