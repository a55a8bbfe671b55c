//! The record that `setup` keeps in each entry: the values that it last wrote there, and for which
//! sources. A value that still equals the record is `setup`'s to change, and any other is the
//! user's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::kubeconfig::Draft;

/// The name of the record's item in the `extensions` of a kubeconfig entry.
const EXTENSION: &str = "eks-token/setup";
/// Increase this when the meaning of a field changes. A new field must have a default.
const VERSION: u32 = 1;

/// The key under which the name of a context or a profile counts as one of its values.
pub const NAME: &str = "name";

pub type Values = BTreeMap<String, String>;

/// This struct is a stored format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub sources: Vec<String>,
    #[serde(deserialize_with = "scalars_as_text")]
    pub values: Values,
    /// What AWS said about the entry. With it, the entry can be rewritten without asking again.
    #[serde(
        default,
        skip_serializing_if = "Values::is_empty",
        deserialize_with = "scalars_as_text"
    )]
    pub facts: Values,
}

pub enum Recorded {
    Nothing,
    Valid(Record),
    /// The record is damaged, or comes from a later version.
    Unreadable,
}

/// One value that `setup` sets, changes or removes. A value that is too long to show, such as a
/// certificate, has neither an `old` nor a `new`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Record {
    pub fn new(values: Values) -> Self {
        Self { version: VERSION, sources: Vec::new(), values, facts: Values::new() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// Returns the changes that lead from `present` to `wanted` and leave the user's values alone,
    /// and records them. A key in `forced` is changed even if its value is the user's.
    pub fn merge(&mut self, present: &Values, wanted: &Values, forced: &[&str]) -> Vec<Change> {
        let keys: BTreeSet<_> =
            self.values.keys().chain(wanted.keys()).chain(present.keys()).cloned().collect();
        let mut changes = Vec::new();
        for key in keys {
            let (old, new) = (present.get(&key).cloned(), wanted.get(&key).cloned());
            if old == new || old.as_ref() == self.values.get(&key) || forced.contains(&&*key) {
                set(&mut self.values, &key, new.as_deref());
                changes.extend((old != new).then_some(Change { key, old, new }));
            }
        }
        changes
    }

    pub fn write_to(&self, draft: &mut Draft<'_>, kind: &'static str, name: &str) {
        let item = json!({"name": EXTENSION, "extension": self});
        draft.edit_entry(kind, name, |fields| {
            match fields.get_mut("extensions").and_then(Value::as_array_mut) {
                Some(items) => match items.iter_mut().find(|it| it["name"] == EXTENSION) {
                    Some(old) => *old = item,
                    None => items.push(item),
                },
                None => drop(fields.insert("extensions".into(), json!([item]))),
            }
        });
    }
}

impl Recorded {
    pub fn parse(stored: &Value) -> Self {
        match Record::deserialize(stored) {
            Ok(record) if record.version == VERSION => Self::Valid(record),
            _ => Self::Unreadable,
        }
    }

    pub fn of_entry(draft: &Draft<'_>, kind: &'static str, name: &str) -> Self {
        let mut items = draft.fields(kind, name)["extensions"].as_array().into_iter().flatten();
        items
            .find(|it| it["name"] == EXTENSION)
            .map_or(Self::Nothing, |it| Self::parse(&it["extension"]))
    }

    pub fn valid(self) -> Option<Record> {
        if let Self::Valid(record) = self { Some(record) } else { None }
    }
}

/// The AWS CLI rewrites a kubeconfig without the quotes around a word such as `no`, which kubectl
/// and eks-token then read as a boolean. That must not make the whole record unreadable.
fn scalars_as_text<'de, D: Deserializer<'de>>(stored: D) -> Result<Values, D::Error> {
    let values = BTreeMap::<String, Value>::deserialize(stored)?;
    Ok(values.into_iter().map(|(key, value)| (key, as_text(&value))).collect())
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// Collects the pairs that have a value.
pub fn values<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Values {
    pairs.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))).collect()
}

pub fn set(values: &mut Values, key: &str, value: Option<&str>) {
    match value {
        Some(value) => values.insert(key.into(), value.into()),
        None => values.remove(key),
    };
}

/// Returns the values of these `keys` in a cluster or context entry. An empty value is absent.
pub fn fields(draft: &Draft<'_>, kind: &'static str, name: &str, keys: &[&str]) -> Values {
    let entry = draft.fields(kind, name);
    let present = keys.iter().filter(|key| !entry[**key].is_null() && entry[**key] != "");
    present.map(|&key| (key.into(), as_text(&entry[key]))).collect()
}

/// Returns the warning for an entry whose record is [`Recorded::Unreadable`].
pub fn unreadable_warning(kind: &str, name: &str) -> String {
    format!(
        "the record in the {kind} {name} is damaged or comes from a later eks-token, so setup leaves that {kind} to you"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_value_that_equals_the_record_is_changed() {
        let (a, b, c) = (Some("a"), Some("b"), Some("c"));
        for (recorded, present, wanted, is_changed, then_recorded) in [
            (a, a, b, true, b),
            (a, a, None, true, None),
            (None, None, b, true, b),
            (a, c, b, false, a),
            (a, None, b, false, a),
            (None, c, None, false, None),
            (a, b, b, false, b),
        ] {
            let one = |value| values([("key", value)]);
            let mut record = Record::new(one(recorded));
            let changes = record.merge(&one(present), &one(wanted), &[]);
            assert_eq!((!changes.is_empty(), record.get("key")), (is_changed, then_recorded));
        }
    }
}
