//! Kubeconfig files: finding them, reading them as client-go does, and editing them without loss.

mod addition;
mod address;
mod backup;
mod diff;
mod draft;
mod editor;
mod encoding;
mod entries;
pub mod entry_name;
mod exec;
mod fields;
mod file;
mod file_draft;
mod kuberc;
mod lock;
mod merged;
mod migration;
mod paths;
pub mod program;
mod publish;
mod reading;
pub mod redact;
mod replacement;
mod switch;
mod tunnel;
pub mod yaml;

pub use addition::{Addition, UserName};
pub use address::Address;
pub use draft::{Added, Draft, Effect};
pub use editor::{Editor, Saved, edit_file, read_file};
pub use entries::{Cluster, Context, User};
pub use exec::compatibility::converted;
pub use exec::{Arguments, Exec, NewExec, Unacceptable, arguments_in, set_arguments, wrapper};
#[cfg(any(test, feature = "testing"))]
pub use file::File;
pub use kuberc::Kuberc;
pub use lock::lock_paths;
pub use merged::{Kubeconfig, Selection};
pub use paths::Paths;
pub use reading::{ContextAuth, Invocation};
pub use switch::{
    Conversion, Direction, REUSE_HELPER, ReuseHelper, Switch, SwitchOutcome, Switched,
};
