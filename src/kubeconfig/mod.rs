//! Kubeconfig files: finding them, reading them as client-go does, and editing them without loss.

mod arguments;
mod diff;
mod draft;
mod editor;
mod encoding;
mod entries;
mod file;
pub mod invocation;
mod lock;
mod merged;
mod paths;
pub mod program;
mod publish;
mod redact;
mod switch;
mod wrapper;
pub mod yaml;

pub use draft::{Added, Addition, Draft, Effect, UserName};
pub use editor::{Editor, Saved};
pub use entries::{Cluster, Exec};
pub use file::File;
pub use merged::{Kubeconfig, Selection};
pub use paths::Paths;
pub use switch::{Direction, Switch, Switched, Verdict};
