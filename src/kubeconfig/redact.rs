//! Masks the secrets in kubeconfig text before it is printed, because output often ends up in CI
//! logs.

use std::collections::BTreeSet;

use serde_json::Value;

use super::yaml::{Document, Node, Problem, Splice};
use crate::system::secret::is_secret_name;

/// The placeholder for a secret. `kubectl config view` prints the same one.
const MASK: &str = "REDACTED";

fn is_secret_flag(word: &str) -> bool {
    word.starts_with("--") && !word.contains('=') && is_secret_name(word)
}

/// Whether `word` is a shell's `-c` flag, alone or combined as in `-ec`. The next argument is then
/// a script, in which a space ends a variable's value.
fn is_script_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c')
}

/// Returns the document's text with every secret value masked. The number of lines is unchanged.
pub fn document(document: &Document) -> String {
    let mut spans = BTreeSet::new();
    find_secrets(document.root(), &mut |secret| {
        if secret.text().is_some() {
            spans.insert((secret.span().start, secret.span().end));
        }
    });
    let mask = |(start, end): (usize, usize)| {
        let newlines = document.text()[start..end].matches('\n').count();
        Splice::new(start..end, format!("{MASK}{}", "\n".repeat(newlines)))
    };
    // Scalars cannot overlap. If they ever did, printing nothing is safer than printing secrets.
    document.text_with(spans.into_iter().map(mask).collect()).unwrap_or_default()
}

/// Returns a copy of `data` without the fields whose whole value is a secret. Secrets inside other
/// values are masked.
pub fn data(data: &Value) -> Result<Value, Problem> {
    fn remove_secrets(value: &mut Value) {
        match value {
            Value::String(text) => *text = words(text),
            Value::Array(items) => items.iter_mut().for_each(remove_secrets),
            Value::Object(fields) => {
                fields.retain(|_, value| value != MASK);
                fields.values_mut().for_each(remove_secrets);
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    let mut masked = Document::parse(document(&Document::of(data)?))?.root().data();
    remove_secrets(&mut masked);
    Ok(masked)
}

fn find_secrets(node: &Node, found: &mut dyn FnMut(&Node)) {
    let pairs = node.pairs();
    let is_secret_variable = node.get("name").and_then(Node::text).is_some_and(is_secret_name);
    for (key, value) in pairs {
        if is_secret_name(key) || (is_secret_variable && key == "value") {
            found(value);
        }
        find_secrets(value, found);
    }
    let mut previous = "";
    for item in node.items().unwrap_or_default() {
        let text = item.text().unwrap_or_default();
        // In an argument such as the one in `env NAME=VALUE`, the value runs to the end of the
        // argument, spaces included.
        let assigns_several_words = !is_script_flag(previous)
            && text.split_once(' ').is_some_and(|(first, _)| start_of_secret(first).is_some());
        if is_secret_flag(previous) || assigns_several_words {
            found(item);
        }
        previous = text;
        find_secrets(item, found);
    }
}

/// Masks the secrets that can be recognised in unstructured text, such as a comment or a shell
/// command: `token: x`, `TOKEN=x`, `--token x` and the password in a URL.
pub fn words(line: &str) -> String {
    let mut masked = String::with_capacity(line.len());
    let mut previous = "";
    // The opening quote, while the loop is inside a quoted secret that contains spaces.
    let mut open_quote = None;
    for piece in line.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let secret_is_next = precedes_secret(previous);
        if word.is_empty() || secret_is_next && ["=", "Bearer", "Basic"].contains(&word) {
            masked.push_str(piece);
            continue;
        } else if let Some(quote) = open_quote {
            open_quote = open_quote.filter(|_| unpaired_quote(word) != Some(quote));
        } else if secret_is_next && !word.starts_with(MASK) {
            masked.push_str(MASK);
            open_quote = unpaired_quote(word);
        } else if let Some(at) = start_of_secret(word) {
            masked.extend([&word[..at], MASK]);
            open_quote = unpaired_quote(if is_script_flag(previous) { &word[at..] } else { word });
        } else {
            // Compact JSON is a single word that holds many values, so check each one for a URL.
            for value in word.split_inclusive('"') {
                match split_around_credentials(value) {
                    Some((scheme, host)) => masked.extend([scheme, "://", MASK, "@", host]),
                    None => masked.push_str(value),
                }
            }
        }
        masked.push_str(&piece[word.len()..]);
        previous = word;
    }
    masked
}

/// Whether the word after this one is a secret, as after `--token`, `token:`, `Authorization:` and
/// the name in `aws configure set aws_secret_access_key VALUE`.
fn precedes_secret(word: &str) -> bool {
    let is_a_variable =
        word.contains('_') && !word.contains('=') && word.ends_with(char::is_alphanumeric);
    is_secret_flag(word)
        || word
            .strip_suffix(':')
            .is_some_and(|name| is_secret_name(name) || name.ends_with("Authorization"))
        || is_a_variable && is_secret_name(word)
}

/// Returns the offset of `VALUE` if `word` contains `NAME=VALUE` and `NAME` is the name of a
/// secret.
fn start_of_secret(word: &str) -> Option<usize> {
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let assigns_a_secret = |&at: &usize| {
        let name = word[..at].rsplit(|c| !is_in_a_name(c)).next().unwrap_or_default();
        // Require a value after the `=`, because base64 data, such as a certificate, also ends in
        // `=`.
        is_secret_name(name) && !word[at..].trim_start_matches('=').is_empty()
    };
    word.match_indices('=').map(|(at, _)| at).find(assigns_a_secret).map(|at| at + 1)
}

fn unpaired_quote(word: &str) -> Option<char> {
    ['"', '\''].into_iter().find(|&quote| word.matches(quote).count() % 2 == 1)
}

/// Returns the text before `://` and the text after `@`, if `word` contains a URL with credentials.
/// `word` need not be a valid URL.
fn split_around_credentials(word: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = word.split_once("://")?;
    Some((scheme, rest.rsplit_once('@')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_wherever_they_stand() {
        let text = "\
proxy-url: http://robin:hush@proxy:3128
json: {\"a\":\"https://shown\",\"b\":\"dev@arn\",\"c\":\"http://robin:hush@proxy\"}
user:
  password: 'hush hush'
  # token:  hush
  client-key-data: |
    hush
    hush
  auth-provider: {config: {refresh-token: hush}}
  exec:
    env: [{value: hush, name: AWS_SECRET_ACCESS_KEY}, {name: AWS_PROFILE, value: dev}]
    args:
    - --oidc-client-secret=hush
    - --password
    - hush
    - AWS_VAULT_FILE_PASSPHRASE=hush hush
    - -c
    - AWS_SESSION_TOKEN=hush aws eks get-token --cluster-name prod
    - aws configure set aws_secret_access_key hush; $env:AWS_SESSION_TOKEN = \"hush\"
    - 'curl -H \"Authorization: Bearer hush\"'
";
        let masked = document(&Document::parse(text.into()).unwrap());
        let shown: Vec<_> = masked.lines().map(words).collect();
        assert_eq!(shown.len(), text.lines().count());
        let shown = shown.join("\n");
        assert!(!shown.contains("hush"), "{shown}");
        for kept in
            ["@proxy:3128", "//shown", "value: dev", "aws eks get-token --cluster-name prod"]
        {
            assert!(shown.contains(kept), "{shown}");
        }
    }
}
