//! Finds EKS clusters and writes them to the kubeconfig. This module implements `setup`,
//! `kubeconfig add`, `eks update-kubeconfig` and `kubeconfig sync`. Each of those commands queries
//! EKS through [`search`] and edits the kubeconfig through [`apply`].

pub mod absence;
pub mod add;
mod alias;
mod apply;
mod caller;
mod current;
pub mod eks;
pub mod entry_template;
pub mod helper_reuse;
mod outdated_tunnels;
mod pace;
mod paging;
mod parallel;
pub mod phrases;
mod ports;
mod prompt;
mod regions;
mod report;
mod search;
pub mod setup;
mod silence;
pub mod sync;
pub mod tunnels;

pub use alias::Alias;
pub use apply::apply;
pub use caller::EksCaller;
pub use current::{Candidates, CurrentContext};
pub use parallel::{Progress, in_parallel};
pub use regions::Regions;
pub use report::Report;
pub use search::{SearchScope, search};
