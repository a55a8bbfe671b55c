//! The team's file: the YAML file of shared settings that `setup --from` reads and `setup --print`
//! writes. It is edited by hand, so errors name the line at fault.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::choices::Choices;
use super::choose_portal::{checked_region, checked_url};
use super::names::PLACEHOLDERS;
use super::rules::{
    ClusterRule, ROLE_ARN, ROLE_PLACEHOLDERS, ROUTE_KEYS, SETTINGS, TUNNEL, fill_roles,
};
use crate::auth::identity::OptionArgs;
use crate::auth::token::host;
use crate::clusters::alias::Alias;
use crate::clusters::entry_template::EntrySettings;
use crate::clusters::phrases::{joined, one_of};
use crate::error::{Error, Kind, Result};
use crate::kubeconfig::yaml::{Document, Node};
use crate::system::files::{self, MIB};
use crate::system::{suggestion, text};
use crate::tunnel::TunnelLine;

const KEYS: [&str; 9] = [
    "start-url",
    "sso-region",
    "region",
    "account",
    "role-name",
    "alias",
    "current-context",
    "write-profiles",
    "clusters",
];
const NEEDS_QUOTES: &str = "YAML needs quotes around a value that begins with *, ! or {.";

/// This struct is part of the stored format of `setup.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TeamFile {
    pub choices: Choices,
    pub rules: Vec<ClusterRule>,
}

impl TeamFile {
    pub fn load(path: &str) -> Result<Self> {
        let text = files::read_text(Path::new(path), MIB).map_err(|cause| {
            Error::config(format!("cannot read {path}: {cause}"))
                .remedy("Name your team's file with --from. It must be on this machine.")
        })?;
        Self::parse(path, text)
    }

    pub fn parse(path: &str, text: String) -> Result<Self> {
        let document = Document::parse(text).map_err(|problem| {
            Error::config(format!("{path}:{}: {}", problem.line.unwrap_or(1), problem.message))
                .remedy(format!(
                    "Check that line's indentation, with spaces and no tabs.\n{NEEDS_QUOTES}"
                ))
        })?;
        Reader { path, document: &document }.file()
    }

    pub fn to_yaml(&self) -> Result<String> {
        let mut data = json!(self.choices);
        data["clusters"] = json!(self.rules);
        for rule in data["clusters"].as_array_mut().into_iter().flatten() {
            if let Some(chain) =
                rule.get(ROLE_ARN).and_then(Value::as_str).filter(|it| it.contains(' '))
            {
                rule[ROLE_ARN] = chain.split(' ').collect();
            }
        }
        let is_set = |value: &Value| ![json!(null), json!([]), json!("")].contains(value);
        let pairs =
            KEYS.into_iter().map(|key| (key, data[key].take())).filter(|(_, it)| is_set(it));
        let document =
            Document::of(&pairs.collect()).map_err(|why| Error::other(why.to_string()))?;
        Ok(document.text().into())
    }
}

struct Reader<'a> {
    path: &'a str,
    document: &'a Document,
}

impl Reader<'_> {
    fn file(&self) -> Result<TeamFile> {
        let root = self.document.root();
        let (mut choices, mut rules) = (Choices::default(), Vec::new());
        for (key, node) in self.pairs(root, &KEYS, "start-url: https://acme.awsapps.com/start")? {
            let any = |text: &str| Ok(text.to_owned());
            match key {
                "start-url" => choices.start_url = Some(self.value(key, node, checked_url)?),
                "sso-region" => choices.sso_region = Some(self.value(key, node, checked_region)?),
                "region" => choices.region = self.list(key, node, regions)?,
                "account" => choices.account = self.list(key, node, any)?,
                "role-name" => choices.role_name = self.list(key, node, any)?,
                "alias" => choices.alias = Some(self.value(key, node, alias)?),
                "current-context" => choices.current_context = Some(self.value(key, node, any)?),
                "write-profiles" => choices.write_profiles = Some(self.value(key, node, boolean)?),
                _ if node.is_null() => {}
                _ => {
                    rules =
                        items(node).into_iter().map(|it| self.rule(it)).collect::<Result<_>>()?
                }
            }
        }
        match self.document.line_of_a_later_document() {
            Some(line) => Err(self.error(line, "a second YAML document begins here").remedy(
                "Give each access portal a file of its own, or remove the line with --- above.",
            )),
            None => Ok(TeamFile { choices, rules }),
        }
    }

    fn rule(&self, item: &Node) -> Result<ClusterRule> {
        let mut rule = ClusterRule::default();
        let keys = [&["match"][..], &SETTINGS].concat();
        for (key, node) in self.pairs(item, &keys, "- match: acme-prod/*")? {
            if key == "match" {
                rule.patterns = self.list(key, node, cluster_patterns)?.join(", ");
            } else if key == ROLE_ARN {
                rule.settings.insert(key.into(), self.list(key, node, role_arn)?.join(" "));
            } else if key == TUNNEL {
                // The tunnel command is parsed from the raw text, without unquoting it, because
                // quotes at its two ends belong to its first and last words.
                let line = self
                    .value(key, node, |_| TunnelLine::parse_new(node.text().unwrap_or_default()))?;
                rule.settings.insert(key.into(), line.as_str().into());
            } else {
                rule.settings.insert(key.into(), self.value(key, node, |it| setting(key, it))?);
            }
        }
        if rule.patterns.is_empty() {
            return Err(self.error(item.line(), "this rule has no match").remedy(
                "Say which clusters it is for, as in `match: acme-prod/*`. Only a rule's first line has a dash.",
            ));
        }
        if ROUTE_KEYS.iter().all(|key| rule.settings.contains_key(*key)) {
            return Err(self
                .error(item.line(), "this rule has both a tunnel and a proxy-url")
                .remedy("Remove one of the two."));
        }
        Ok(rule)
    }

    /// Returns the keys and values of a map, and rejects keys that are repeated or not `known`.
    /// `example` shows the expected form in an error's advice.
    fn pairs<'n>(
        &self,
        node: &'n Node,
        known: &[&str],
        example: &str,
    ) -> Result<Vec<(&'n str, &'n Node)>> {
        if !node.is_map() {
            return Err(self
                .error(node.line(), "keys with values are expected here")
                .remedy(format!("Write each with a colon and a space, as in `{example}`.")));
        }
        let mut lines = HashMap::new();
        for (key, line) in self.document.keys(node) {
            if let Some(first) = lines.insert(key, line) {
                return Err(self
                    .error(line, format!("{key:.40} is already set on line {first}"))
                    .remedy("Remove one of the two. For several values, write a list."));
            }
        }
        let pairs = node.pairs();
        let Some((key, value)) = pairs.iter().find(|(key, _)| !known.contains(key)) else {
            return Ok(pairs);
        };
        let nearest = suggestion::nearest(key, known);
        let line = lines.get(key).copied().unwrap_or(value.line());
        Err(self.error(line, format!("{key:.40?} is not a key that can be set here")).remedy(
            format!(
                "The nearest is {}. The keys are {}.",
                nearest.unwrap_or_default(),
                joined(known, "and")
            ),
        ))
    }

    /// Reads a list that must not be empty. A single value is accepted as a list of one.
    fn list(
        &self,
        key: &str,
        node: &Node,
        check: impl Fn(&str) -> Result<String>,
    ) -> Result<Vec<String>> {
        let values = items(node).into_iter().map(|item| self.value(key, item, &check));
        let values = values.collect::<Result<Vec<_>>>()?;
        if values.is_empty() {
            return Err(self
                .error(node.line(), format!("{key} is an empty list"))
                .remedy("Give it a value, or remove it."));
        }
        Ok(values)
    }

    /// Reads a scalar and validates it with `check`. The value is always read as text, so an
    /// account ID keeps its leading zeros.
    fn value<T>(&self, key: &str, node: &Node, check: impl Fn(&str) -> Result<T>) -> Result<T> {
        let failure = |what: &str| self.error(node.line(), format!("{key} {what}"));
        match node.text().map(text::unquote) {
            // Without quotes, YAML reads `!audit` as a tag. The exclusion would be lost, and what
            // it was meant to exclude would be selected.
            _ if self.document.has_local_tag(node) => {
                Err(failure("has a ! outside quotes").remedy(NEEDS_QUOTES))
            }
            None if !node.is_null() => {
                Err(failure("must be text, and not a list or a map").remedy(NEEDS_QUOTES))
            }
            None | Some("") => Err(failure("has no value")
                .remedy(format!("Give it one, or remove it. {NEEDS_QUOTES}"))),
            Some(value) if text::is_garbled(value) => {
                Err(failure("is not UTF-8").remedy(text::SAVE_AS_UTF8))
            }
            Some(value) => check(value).map_err(|error| {
                error.with_kind(Kind::Config).context(format_args!("{}:{}", self.path, node.line()))
            }),
        }
    }

    fn error(&self, line: usize, problem: impl AsRef<str>) -> Error {
        Error::config(format!("{}:{line}: {}", self.path, problem.as_ref()))
    }
}

fn items(node: &Node) -> Vec<&Node> {
    node.items().unwrap_or_else(|| vec![node])
}

fn regions(list: &str) -> Result<String> {
    let names = list.split(',').map(text::trim);
    for name in names.filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("all")) {
        host::checked_region(name, |problem| Error::config(format!("it {problem}")))?;
    }
    Ok(list.into())
}

fn alias(template: &str) -> Result<String> {
    Alias::parse(template.into(), PLACEHOLDERS).map(|_| template.into())
}

fn boolean(value: &str) -> Result<bool> {
    Some(text::is_true(value)).filter(|&is_on| is_on || text::is_false(value)).ok_or_else(|| {
        Error::config(format!("{value:.40?} is neither true nor false"))
            .remedy("Write true or false.")
    })
}

fn cluster_patterns(list: &str) -> Result<String> {
    match list.split(',').map(text::trim).find(|it| !it.contains(['/', '*'])) {
        Some(name) => Err(Error::config(format!("{name:.80?} can match no cluster")).remedy(
            format!("Write ACCOUNT_NAME/CLUSTER, as in \"*/{name:.80}\" or \"{name:.80}/*\"."),
        )),
        None => Ok(list.into()),
    }
}

fn role_arn(template: &str) -> Result<String> {
    let example = fill_roles(template, ["111122223333", "prod", "eu-west-1"]);
    if example.contains(['{', '}']) || example.contains(char::is_whitespace) {
        let placeholders = one_of(ROLE_PLACEHOLDERS.map(|name| format!("{{{name}}}")));
        return Err(Error::config(format!("{template:.80?} is not the ARN of one role"))
            .remedy(format!("It may hold {placeholders}. For a chain of roles, write a list.")));
    }
    OptionArgs { role_arns: vec![example], ..OptionArgs::default() }
        .parse(None, None)
        .map(|_| template.into())
}

fn setting(key: &str, value: &str) -> Result<String> {
    let if_named = |name| (key == name).then(|| value.to_owned());
    let [namespace, proxy_url, tls_server_name] =
        ["namespace", "proxy-url", "tls-server-name"].map(if_named);
    if proxy_url.as_ref().is_some_and(|url| url.contains('@')) {
        return Err(Error::config(
            "proxy-url holds a user name or a password, and this file is for sharing",
        )
        .remedy(
            "Leave them out. Each person can add theirs to the kubeconfig, where setup keeps them.",
        ));
    }
    EntrySettings { namespace, proxy_url, tls_server_name }.checked().map(|_| value.into())
}
