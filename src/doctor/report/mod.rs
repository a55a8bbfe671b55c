//! The `doctor` report: the findings of the checks, and their text and JSON output.

mod finding;
mod page;
mod results;
mod views;

pub use finding::{Finding, Status, sentence};
pub use page::Style;
pub use results::{Check, Report};
pub use views::{full, overview, short};
