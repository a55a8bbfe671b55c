//! What the checks found, and how it is shown.

mod finding;
mod page;
mod results;
mod views;

pub use finding::{Finding, Status, sentence};
pub use page::Style;
pub use results::{Check, Report};
pub use views::{full, overview, short};
