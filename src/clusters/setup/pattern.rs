//! The patterns of `--account`, `--role-name` and a cluster rule's `match`.

use regex_lite::Regex;

use crate::system::text;

/// A name in which `*` stands for any text. Case does not count.
pub struct Pattern {
    pub text: String,
    pub leaves_out: bool,
    /// `None` if it is too long to match anything.
    regex: Option<Regex>,
}

impl Pattern {
    /// `value` is a comma list, and a leading `!` makes a pattern one that leaves out.
    pub fn list(value: &str) -> impl Iterator<Item = Self> {
        value.split(',').map(text::trim).filter(|it| !it.is_empty()).map(|text| {
            let name = text.strip_prefix('!').map_or(text, text::trim);
            Self::of_pieces(name, name.split('*'), name != text)
        })
    }

    /// For a name that really has a comma, a `*` or a `!` in it.
    pub fn exactly(name: &str) -> Self {
        Self::of_pieces(name, [name].into_iter(), false)
    }

    fn of_pieces<'a>(text: &str, pieces: impl Iterator<Item = &'a str>, leaves_out: bool) -> Self {
        let pieces: Vec<_> =
            pieces.map(|piece| regex_lite::escape(&piece.to_lowercase())).collect();
        let regex = Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).ok();
        Self { text: text.into(), leaves_out, regex }
    }

    /// `names` are all those that one thing goes by.
    pub fn matches(&self, names: &[String]) -> bool {
        let regex = self.regex.as_ref();
        regex.is_some_and(|regex| names.iter().any(|name| regex.is_match(&name.to_lowercase())))
    }

    /// A thing is chosen if no pattern leaves it out, and if one names it or none names anything.
    pub fn choose(patterns: &[Self], names: &[String]) -> bool {
        let (out, wanted): (Vec<_>, Vec<_>) = patterns.iter().partition(|it| it.leaves_out);
        (wanted.is_empty() || wanted.iter().any(|it| it.matches(names)))
            && !out.iter().any(|it| it.matches(names))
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
