//! Suggests what a mistyped name may have meant.

/// Returns "Did you mean …?" with up to three of `names` that resemble `typed`. Use it for names in
/// the user's own files, such as profiles and contexts.
pub fn for_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let scored = names.into_iter().map(|name| (similarity(typed, name), name));
    let mut near: Vec<_> = scored.filter(|(score, _)| *score > 0.75).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    did_you_mean(near.into_iter().map(|(_, name)| name).take(3))
}

/// Returns "Did you mean …?" for a cluster name. Only a single typo is tolerated, and none in a
/// digit, because `dev-eu` and `dev-us`, or `prod-1` and `prod-2`, are different clusters.
pub fn for_cluster<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let digits = |text: &str| text.matches(char::is_numeric).collect::<String>();
    did_you_mean(
        names
            .into_iter()
            .find(|name| edit_distance(typed, name) <= 1 && digits(typed) == digits(name)),
    )
}

/// Returns the name that is closest to `typed`, however different it is. Use it only for a short,
/// fixed list of names.
pub fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    names.iter().copied().min_by_key(|name| edit_distance(typed, name))
}

/// Scores how alike two names are, from 0 (unrelated) to 1 (a match).
fn similarity(typed: &str, name: &str) -> f64 {
    let (typed, name) = (typed.to_lowercase(), name.to_lowercase());
    // A context's name is often an ARN, and users tend to type only its last part.
    if name.ends_with(&typed) { 1.0 } else { strsim::jaro_winkler(&name, &typed) }
}

fn edit_distance(typed: &str, name: &str) -> usize {
    strsim::osa_distance(&typed.to_lowercase(), &name.to_lowercase())
}

fn did_you_mean<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let quoted: Vec<_> = names.into_iter().map(|name| format!("{name:?}")).collect();
    (!quoted.is_empty()).then(|| format!("Did you mean {}?", quoted.join(" or ")))
}
