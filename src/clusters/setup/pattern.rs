//! Wildcard patterns for `--account`, `--role-name` and the `match` key of a cluster rule.

use regex_lite::Regex;

use crate::system::text;

/// A case-insensitive pattern in which `*` matches any text.
pub struct Pattern {
    pub text: String,
    /// Whether the pattern began with `!`, and so excludes what it matches.
    pub excludes: bool,
    /// `None` if the pattern is too long to compile, in which case it matches nothing.
    regex: Option<Regex>,
}

impl Pattern {
    /// Parses a comma-separated list of patterns. A leading `!` makes a pattern an exclusion.
    pub fn list(value: &str) -> impl Iterator<Item = Self> {
        value.split(',').map(text::trim).filter(|it| !it.is_empty()).map(|text| {
            let name = text.strip_prefix('!').map_or(text, text::trim);
            Self::of_pieces(name, name.split('*'), name != text)
        })
    }

    /// Parses the `match` of a rule, whose patterns are for `ACCOUNT/CLUSTER@ROLE`. One with no
    /// role is for every role.
    pub fn list_for_clusters(value: &str) -> impl Iterator<Item = Self> {
        Self::list(value).map(|pattern| {
            let (place, role) = pattern.place_and_role();
            let whole = format!("{place}@{}", role.unwrap_or("*"));
            Self::of_pieces(&pattern.text, whole.split('*'), pattern.excludes)
        })
    }

    /// Splits a rule's pattern into `ACCOUNT/CLUSTER` and the role, if it has one. The name of an
    /// account may hold an `@` too, and that of a role cannot hold a `/`.
    pub fn place_and_role(&self) -> (&str, Option<&str>) {
        let cluster_at = self.text.rfind('/').unwrap_or(0);
        match self.text[cluster_at..].find('@') {
            Some(at) => (&self.text[..cluster_at + at], Some(&self.text[cluster_at + at + 1..])),
            None => (&self.text, None),
        }
    }

    /// Creates a pattern that matches `name` literally, even if it contains a comma, a `*` or a
    /// `!`.
    pub fn exactly(name: &str) -> Self {
        Self::of_pieces(name, [name].into_iter(), false)
    }

    fn of_pieces<'a>(text: &str, pieces: impl Iterator<Item = &'a str>, excludes: bool) -> Self {
        let pieces: Vec<_> =
            pieces.map(|piece| regex_lite::escape(&piece.to_lowercase())).collect();
        let regex = Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).ok();
        Self { text: text.into(), excludes, regex }
    }

    /// Whether the pattern matches any of `names`, which are the alternative names of one item.
    pub fn matches(&self, names: &[String]) -> bool {
        let regex = self.regex.as_ref();
        regex.is_some_and(|regex| names.iter().any(|name| regex.is_match(&name.to_lowercase())))
    }

    /// Whether `patterns` select the item with these `names`. No exclusion may match it, and if
    /// there are any other patterns, at least one of them must match.
    pub fn choose(patterns: &[Self], names: &[String]) -> bool {
        let (exclusions, wanted): (Vec<_>, Vec<_>) = patterns.iter().partition(|it| it.excludes);
        (wanted.is_empty() || wanted.iter().any(|it| it.matches(names)))
            && !exclusions.iter().any(|it| it.matches(names))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_stays_out_in_any_order() {
        let names = ["acme-dev", "Acme-Prod", "acme-audit", "a.me-dev", "sandbox"];
        for (value, want) in [
            ("", &names[..]),
            ("ACME-*", &names[..3]),
            ("!acme-audit, acme-*", &names[..2]),
            ("!acme-*", &names[3..]),
            ("a.me-dev,,dev", &names[3..4]),
            ("*-*d*,!*it", &["acme-dev", "Acme-Prod", "a.me-dev"]),
        ] {
            let patterns: Vec<_> = Pattern::list(value).collect();
            let chosen =
                names.into_iter().filter(|it| Pattern::choose(&patterns, &[it.to_string()]));
            assert_eq!(chosen.collect::<Vec<_>>(), want, "{value}");
        }
    }
}
