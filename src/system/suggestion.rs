//! Suggests what a mistyped name may have meant.

/// "Did you mean …?" for a name in the user's own files, such as a profile or a context.
pub fn for_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let scored = names.into_iter().map(|name| (likeness(typed, name), name));
    let mut near: Vec<_> = scored.filter(|(score, _)| *score > 0.75).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    question(near.into_iter().map(|(_, name)| name).take(3))
}

/// "Did you mean …?" for a cluster. It allows only one slip of the finger, and none in a digit,
/// because `dev-eu` and `dev-us`, or `prod-1` and `prod-2`, are different clusters.
pub fn for_cluster<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let digits = |text: &str| text.matches(char::is_numeric).collect::<String>();
    question(
        names.into_iter().find(|name| edits(typed, name) <= 1 && digits(typed) == digits(name)),
    )
}

/// The one of a short, fixed list that is nearest to `typed`, however far that is.
pub fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    names.iter().copied().min_by_key(|name| edits(typed, name))
}

/// From 0 to 1.
fn likeness(typed: &str, name: &str) -> f64 {
    let (typed, name) = (typed.to_lowercase(), name.to_lowercase());
    // A context is often an ARN, of which people type the end.
    if name.ends_with(&typed) { 1.0 } else { strsim::jaro_winkler(&name, &typed) }
}

fn edits(typed: &str, name: &str) -> usize {
    strsim::osa_distance(&typed.to_lowercase(), &name.to_lowercase())
}

fn question<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let quoted: Vec<_> = names.into_iter().map(|name| format!("{name:?}")).collect();
    (!quoted.is_empty()).then(|| format!("Did you mean {}?", quoted.join(" or ")))
}
