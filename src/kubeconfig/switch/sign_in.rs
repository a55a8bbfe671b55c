//! The one argument that `convert` can add. `revert` takes it out, since the other programs refuse it.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use serde_json::Value;

use crate::kubeconfig::yaml::{Document, Problem};

const FLAG: &str = "--sign-in";

pub struct SignInChange {
    /// The places in `args` that the option takes now.
    old: Range<usize>,
    mode: Option<String>,
}

impl SignInChange {
    /// `None` if `args` say that already.
    pub fn to(mode: Option<&str>, args: &[String]) -> Option<Self> {
        let (old, present) = find(args);
        (present != mode).then(|| Self { old, mode: mode.map(Into::into) })
    }

    /// Makes each change in the user of that name.
    pub fn apply_all(
        changes: &HashMap<&str, Self>,
        document: Document,
    ) -> Result<Document, Problem> {
        if changes.is_empty() {
            return Ok(document);
        }
        let mut data = document.root().data();
        for user in data["users"].as_array_mut().into_iter().flatten() {
            let change = user["name"].as_str().and_then(|name| changes.get(name));
            let args = user.pointer_mut("/user/exec/args").and_then(Value::as_array_mut);
            if let Some((Self { old, mode }, args)) = change.zip(args) {
                let words = mode.iter().flat_map(|mode| [FLAG, mode]);
                args.splice(old.clone(), words.map(Value::from));
            }
        }
        document.with_data(&data)
    }
}

impl fmt::Display for SignInChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.mode {
            Some(mode) => write!(f, "with {FLAG} {mode}"),
            None => write!(f, "without {FLAG}"),
        }
    }
}

pub fn without_it(args: &[String]) -> Vec<String> {
    let (place, _) = find(args);
    [&args[..place.start], &args[place.end..]].concat()
}

/// Where the option stands, and its value. If it is absent, the place is the end.
fn find(args: &[String]) -> (Range<usize>, Option<&str>) {
    let at = |index: usize| match args[index].strip_prefix(FLAG)? {
        "" => Some((index..index + 2, Some(args.get(index + 1)?.as_str()))),
        rest => Some((index..index + 1, Some(rest.strip_prefix('=')?))),
    };
    (0..args.len()).rev().find_map(at).unwrap_or((args.len()..args.len(), None))
}
