//! Parses text with placeholders such as `{cluster}`, as used by `--alias` and `--tunnel`.

pub enum Piece<'a> {
    Text(&'a str),
    /// The name between the braces.
    Placeholder(&'a str),
}

/// Splits `template` into literal text and placeholders. Filling in these pieces takes a single
/// pass, so a substituted value is never mistaken for a placeholder.
///
/// Braces around anything other than a name are literal text, as in the JSON that `aws ssm
/// start-session` takes. So is `${NAME}`, which is meant for a shell.
pub fn pieces(template: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = template;
    std::iter::from_fn(move || {
        // Cutting before each `{` and after each `}` makes a placeholder a piece of its own.
        let is_cut = |&at: &usize| match (rest.as_bytes()[at - 1], rest.as_bytes()[at]) {
            (b'$', b'{') => false,
            (before, after) => before == b'}' || after == b'{',
        };
        let piece;
        (piece, rest) = rest.split_at((1..rest.len()).find(is_cut).unwrap_or(rest.len()));
        (!piece.is_empty())
            .then(|| placeholder_name(piece).map_or(Piece::Text(piece), Piece::Placeholder))
    })
}

pub fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).filter_map(|piece| match piece {
        Piece::Text(_) => None,
        Piece::Placeholder(name) => Some(name),
    })
}

fn placeholder_name(piece: &str) -> Option<&str> {
    let name = piece.strip_prefix('{')?.strip_suffix('}')?;
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    is_name.then_some(name)
}
