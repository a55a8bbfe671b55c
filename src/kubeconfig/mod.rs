//! Kubeconfig files: finding them, reading them as client-go does, and editing them without loss.

mod addition;
mod address;
mod arguments;
mod backup;
mod diff;
mod draft;
mod editor;
mod encoding;
mod entries;
mod file;
mod kuberc;
mod lock;
mod merged;
mod paths;
pub mod program;
mod publish;
mod reading;
pub mod redact;
mod replacement;
mod switch;
mod tunnel;
pub mod wrapper;
pub mod yaml;

pub use addition::{Addition, UserName};
pub use address::Address;
pub use arguments::converted;
pub use diff::changed_lines;
pub use draft::{Added, Draft, Effect};
pub use editor::{Editor, Saved};
pub use entries::{Cluster, Context, Exec, User};
#[cfg(any(test, feature = "testing"))]
pub use file::File;
pub use kuberc::Kuberc;
pub use lock::{Locks, lock_paths};
pub use merged::{Kubeconfig, Selection};
pub use paths::Paths;
pub use reading::{Invocation, Reading};
pub use replacement::Replacement;
pub use switch::{Direction, Switch, SwitchOutcome, Switched};
