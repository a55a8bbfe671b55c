//! Random sequences of edits. The end-to-end tests run the same ones, with kubectl as the reader.

#[path = "random_edits.rs"]
mod random_edits;

use crate::support::{each_in_parallel, sandbox};

#[test]
fn no_sequence_of_edits_touches_what_is_not_ours() {
    each_in_parallel(0..12, |seed| {
        let sandbox = sandbox();
        random_edits::run(&sandbox, seed, || {
            let contexts = sandbox.run("completions --names context").succeeds().stdout.clone();
            contexts.lines().map(String::from).collect()
        });
    });
}
