//! Formats counts and lists of names for use in English sentences.

use std::collections::BTreeSet;
use std::fmt::Display;

/// The most names that [`all_of`] shows. A longer list is cut short and ends in "and N more".
const MAX_NAMES: usize = 6;

/// Returns, for example, "1 cluster" or "2 clusters".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Returns, for example, "1 cluster is" or "2 clusters are". `between` is inserted before the verb.
pub fn count_are(number: usize, noun: &str, between: &str) -> String {
    format!("{}{between} {}", count(number, noun), if number == 1 { "is" } else { "are" })
}

/// Returns a sentence such as "Skipped 2 regions that are closed: a and b.", or `None` if `names`
/// is empty. If `why` begins with "are", that becomes "is" for a single name.
pub fn skipped(names: &BTreeSet<impl Display>, noun: &str, why: &str) -> Option<String> {
    let subject = match why.strip_prefix("are ") {
        Some(rest) => format!("{} {rest}", count_are(names.len(), noun, " that")),
        None => format!("{} that {why}", count(names.len(), noun)),
    };
    (!names.is_empty()).then(|| format!("Skipped {subject}: {}.", all_of(names)))
}

/// Returns "a, b and c", or for a long list "a, b, c, d, e and 7 more".
pub fn all_of(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() > MAX_NAMES {
        let rest = names.split_off(MAX_NAMES - 1);
        names.push(format!("{} more", rest.len()));
    }
    joined(names, "and")
}

/// Returns "a, b or c".
pub fn one_of(names: impl IntoIterator<Item = impl ToString>) -> String {
    joined(names, "or")
}

/// Joins all the names, however many there are, with `conjunction` before the last one.
pub fn joined(names: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    match &names[..] {
        [front @ .., last] if !front.is_empty() => {
            format!("{} {conjunction} {last}", front.join(", "))
        }
        _ => names.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_ends_in_a_count() {
        let lists = [1, 2, 6, 7].map(|length| all_of(1..=length));
        assert_eq!(lists, ["1", "1 and 2", "1, 2, 3, 4, 5 and 6", "1, 2, 3, 4, 5 and 2 more"]);
    }
}
