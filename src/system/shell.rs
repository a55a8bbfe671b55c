//! Splits configured command lines into words, and quotes commands for the user to paste into a
//! shell.

/// Splits a command line, such as a `credential_process`, as the AWS CLI does on this platform.
/// Returns `None` if a quote is left open.
pub fn split(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_windows(line) } else { split_posix(line) }
}

/// Splits a line as Python's `shlex.split` does, which the AWS CLI uses on Unix. The shlex and
/// shell-words crates would produce a different command: they treat `#` as the start of a comment,
/// and drop the backslash in `"\$"`.
pub fn split_posix(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => {
                let escaped = chars.next()?;
                let word = word.get_or_insert_default();
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// Splits a line by the Microsoft C runtime's rules: only double quotes group words, and
/// backslashes are literal unless they come directly before a quote. Like the AWS CLI, and unlike
/// Windows's own parser, this function rejects a quote that is left open.
pub fn split_windows(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut backslashes = 0;
    for c in line.chars() {
        match c {
            ' ' | '\t' | '\r' | '\n' if !quoted => words.extend(word.take()),
            '"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - backslashes + backslashes / 2);
                if backslashes % 2 == 1 { word.push('"') } else { quoted = !quoted }
            }
            _ => word.get_or_insert_default().push(c),
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    (!quoted).then_some(words)
}

/// Returns the first thing in a command's `words` that only a shell would understand. Two kinds of
/// argument are taken to be meant for a shell that the command runs itself: the one after `-c`, and
/// one with a space, which must have been quoted, unless it begins with a substitution.
pub fn syntax_in(words: &[String]) -> Option<&'static str> {
    let is_name = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let assignment = words.first()?.split_once('=').filter(|(name, _)| is_name(name)).map(|_| "=");
    let in_word = |word: &String| {
        let expands =
            |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "_({".contains(c));
        let operator = ["|", "&&", ";", ">", "`"].into_iter().find(|it| word.contains(it));
        operator
            .or(word.split('$').skip(1).any(expands).then_some("$"))
            .or((word == "&").then_some("&"))
    };
    let is_for_us = |pair: &&[String]| {
        pair[0] != "-c"
            && (!pair[1].contains(' ') || pair[1].starts_with("$(") || pair[1].starts_with('`'))
    };
    assignment.or_else(|| words.windows(2).filter(is_for_us).find_map(|pair| in_word(&pair[1])))
}

/// Joins `words` into a line that [`split`] turns back into the same words.
pub fn join(words: &[String]) -> String {
    let quote = if cfg!(windows) { quote_windows } else { quote };
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Quotes a word for [`split_windows`]. Backslashes are doubled where a quote follows them,
/// including the closing quote.
fn quote_windows(word: &str) -> String {
    let doubled = |piece: &str| format!("{piece}{}", &piece[piece.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}

/// Quotes one word, if necessary, for a POSIX shell, or for PowerShell on Windows.
pub fn quote(word: &str) -> String {
    let plain = |c: char| {
        c.is_ascii_alphanumeric() || "_-./:=+".contains(c) || (cfg!(unix) && "@,".contains(c))
    };
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
}

/// Returns a shell command that runs `words` with the environment `variables` set.
pub fn command_line(variables: &[(&str, &str)], words: &[impl AsRef<str>]) -> String {
    let assign = |(name, value): &(&str, &str)| {
        if cfg!(windows) {
            format!("$env:{name}='{}';", value.replace('\'', "''"))
        } else {
            format!("{name}={}", quote(value))
        }
    };
    let words = words.iter().map(|word| quote(word.as_ref()));
    variables.iter().map(assign).chain(words).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_is_quoted_for_windows_is_split_back_whole() {
        for word in ["", r"C:\my tools\", r#"{"aud": "a\"b"}"#, r"\\host\share"] {
            assert_eq!(split_windows(&quote_windows(word)).unwrap(), [word]);
        }
    }

    #[test]
    fn splits_as_python_does() {
        for (line, want) in [
            (r#"creds --team "blue one" ''"#, vec!["creds", "--team", "blue one", ""]),
            (r#""C:\Acme Tools\creds.exe" a\ b"#, vec![r"C:\Acme Tools\creds.exe", "a b"]),
            (r#"a #b "\$c\"" '\'"#, vec!["a", "#b", r#"\$c""#, r"\"]),
            ("a\n  b; $(c)", vec!["a", "b;", "$(c)"]),
        ] {
            assert_eq!(split_posix(line).unwrap(), want, "{line}");
        }
        assert_eq!(split_posix("a 'b"), None);
        assert_eq!(split_posix("a \\"), None);
    }

    #[test]
    fn splits_as_windows_does() {
        for (line, want) in [
            (
                r#""C:\Acme Tools\creds.exe" --team "blue one""#,
                vec![r"C:\Acme Tools\creds.exe", "--team", "blue one"],
            ),
            (r#"\\host\share\a.exe 'b c' """#, vec![r"\\host\share\a.exe", "'b", "c'", ""]),
            (r#"a\"b "c\\" d\\\"e"#, vec![r#"a"b"#, r"c\", r#"d\"e"#]),
        ] {
            assert_eq!(split_windows(line).unwrap(), want, "{line}");
        }
        assert_eq!(split_windows("a \"b"), None);
    }

    #[cfg(unix)]
    #[test]
    fn a_quoted_line_splits_back_into_its_words() {
        let words = ["eks-token", "--profile", "Robin's team", "", "$(id)", "a\nb"];
        assert_eq!(split_posix(&command_line(&[], &words)).unwrap(), words);
    }
}
