use fastrand::Rng;
use serde_json::{Value, json};

use super::{Document, Problem, ScalarChange};

fn parse(text: &str) -> Document {
    Document::parse(text.into()).unwrap_or_else(|problem| panic!("{problem} in:\n{text}"))
}

fn edited(text: &str, change: impl FnOnce(&mut Value)) -> Result<String, Problem> {
    let document = parse(text);
    let mut data = document.root().data();
    change(&mut data);
    document.with_data(&data).map(|document| document.text().to_owned())
}

#[test]
fn adds_an_item_in_the_style_of_its_list() {
    for (before, after) in [
        ("", "users:\n- name: b\n"),
        ("# mine", "# mine\nusers:\n- name: b\n"),
        ("---\n", "---\nusers:\n- name: b\n"),
        ("kind: Config", "kind: Config\nusers:\n- name: b"),
        ("users:\nkind: Config\n", "users:\n- name: b\nkind: Config\n"),
        ("users: null # none\r\n", "users: # none\r\n- name: b\r\n"),
        ("users: []\r", "users:\r- name: b\r"),
        ("users: # none\n", "users: # none\n- name: b\n"),
        (
            "users:\n    - name: a # é\n\n# end\n",
            "users:\n    - name: a # é\n    - name: b\n\n# end\n",
        ),
        ("users: &all\n# - x\n-\n  name: a\n", "users: &all\n# - x\n-\n  name: a\n- name: b\n"),
        ("users:\n- hint: |\n    a\n\nx: y\n", "users:\n- hint: |\n    a\n- name: b\n\nx: y\n"),
        ("users:\n- name: a\n---\nusers: []\n", "users:\n- name: a\n- name: b\n---\nusers: []\n"),
        ("users: [{name: a},]\n", "users: [{name: a}, {\"name\": \"b\"},]\n"),
        (r#"{"users":null}"#, r#"{"users":[{"name": "b"}]}"#),
        ("{}", "{\n  \"users\": [\n    {\n      \"name\": \"b\"\n    }\n  ]\n}"),
        (
            "{\n\t\"users\": []\n}\n",
            "{\n\t\"users\": [\n\t\t{\n\t\t\t\"name\": \"b\"\n\t\t}\n\t]\n}\n",
        ),
    ] {
        let got = edited(before, |data| {
            let mut users = data["users"].as_array().cloned().unwrap_or_default();
            users.push(json!({"name": "b"}));
            data["users"] = users.into();
        });
        assert_eq!(got.as_deref(), Ok(after), "{before:?}");
    }
}

#[test]
fn items_around_a_change_keep_their_comments() {
    let before = "args:\n- a # first\n- b\n- c # last\n";
    for (args, after) in [
        (json!(["a", "c"]), "args:\n- a # first\n- c # last\n"),
        (json!(["a", "x", "b", "c"]), "args:\n- a # first\n- x\n- b\n- c # last\n"),
        (json!(["a", "b"]), "args:\n- a # first\n- b\n # last\n"),
        (json!([]), "args: []\n # first\n # last\n"),
    ] {
        assert_eq!(edited(before, |data| data["args"] = args).as_deref(), Ok(after));
    }
}

#[test]
fn removing_named_entries_leaves_the_others_as_they_were_written() {
    let block = "users:\n# a\n- name: a\n# b\n- {name: 'b'} # mine\n- name: c\n  k: v\n-   name: d\n# end\n";
    for (before, names, after) in [
        (block, "bd", "users:\n# a\n# b\n- {name: 'b'} # mine\n-   name: d\n# end\n"),
        (block, "", "users: []\n# a\n# b\n # mine\n# end\n"),
        ("users: [{name: a}, {name: 'b'}, {name: c}]", "b", "users: [{name: 'b'}]"),
    ] {
        let got = edited(before, |data| {
            let users = data["users"].as_array_mut().unwrap();
            users.retain(|user| names.contains(user["name"].as_str().unwrap()));
        });
        assert_eq!(got.as_deref(), Ok(after));
    }
}

#[test]
fn shared_values_are_overridden_or_refused_but_never_changed_for_others() {
    let text = "base: &base\n  k: v\nmerged:\n  <<: *base\nalias: *base\n";
    let merged = edited(text, |data| data["merged"]["k"] = "w".into());
    assert_eq!(
        merged.as_deref(),
        Ok("base: &base\n  k: v\nmerged:\n  <<: *base\n  k: w\nalias: *base\n")
    );
    let alias = edited(text, |data| data["alias"]["k"] = "w".into());
    assert_eq!(alias.as_deref(), Ok("base: &base\n  k: v\nmerged:\n  <<: *base\nalias:\n  k: w\n"));
    assert_eq!(edited(text, |data| data["base"]["k"] = "w".into()), Err(Problem::unsafe_edit()));
}

#[test]
fn the_last_pair_for_a_key_counts() {
    let document = parse(
        "a: &a {k: a}\nb: &b {k: b}\ntwice: {k: x, k: z}\nfirst: {<<: [*a, *b]}\nown: {<<: *a, k: own}\n",
    );
    let value = |map| document.root().get(map).and_then(|map| map.get("k")?.text());
    assert_eq!([value("twice"), value("first"), value("own")], [Some("z"), Some("a"), Some("own")]);
}

#[test]
fn a_respelled_scalar_keeps_its_notation_where_it_can() {
    for (before, value, after) in [
        ("c: aws # x", "eks-token", "c: eks-token # x"),
        ("c: 'aws'", "it's", "c: 'it''s'"),
        ("c: \"aws\"", r"C:\bin", r#"c: "C:\\bin""#),
        ("c: aws", "/a #b", "c: \"/a #b\""),
        ("{c: aws}", "/a,b", "{c: \"/a,b\"}"),
        ("c: &x !!str aws\nd: *x", "eks-token", "c: &x !!str eks-token\nd: *x"),
        ("c: >-\n  aws\nd: e\n", "eks-token", "c: >-\n  eks-token\nd: e\n"),
    ] {
        let document = parse(before);
        let change = ScalarChange {
            node: document.root().get("c").unwrap(),
            value: value.into(),
            spelling: None,
        };
        assert_eq!(
            document.with_scalars(&[change]).map(|document| document.text().to_owned()).as_deref(),
            Ok(after)
        );
    }
}

const STRINGS_THAT_NEED_QUOTES: &[&str] = &[
    "",
    " ",
    "a: b",
    "a #b",
    "a:",
    "- a",
    "-",
    "--",
    "---",
    "*a",
    "&a",
    "!a",
    "|",
    ">",
    "%a",
    "@a",
    "`a",
    "'",
    "\"",
    "\\",
    "{a}",
    "[a]",
    "a,b",
    "? a",
    "~",
    "null",
    "no",
    "Y",
    "On",
    "true",
    "012345678901",
    "1e3",
    "0x1f",
    "1_000",
    "1:30",
    ".5",
    "-.inf",
    "2024-01-02",
    "=",
    "a\nb: c",
    "a\r",
    "\ta",
    "a ",
    "\0",
    "\u{7f}",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "é",
    "日本",
    "🙂",
];

#[test]
fn text_that_looks_like_anything_else_is_quoted() {
    for &text in STRINGS_THAT_NEED_QUOTES {
        let yaml = edited("k: v\n", |data| data["k"] = text.into()).unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(&yaml["k: ".len()..]).ok(),
            Some(text.into()),
            "{yaml}"
        );
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let multiplied = |seed: &str| {
        let levels = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
        format!("a0: &a0 {seed}\n{}", levels.collect::<String>())
    };
    let chained: String = (1..100).map(|n| format!("a{n}: &a{n} {{<<: *a{}}}\n", n - 1)).collect();
    for (text, rule) in [
        ("[".repeat(100), "nest more than 64"),
        ("- ".repeat(100), "nest more than 64"),
        (format!("a0: &a0 {{}}\n{chained}"), "nest more than 64"),
        (multiplied("x"), "more than 1000000 keys"),
        (multiplied(&"x".repeat(10_000)), "more than 128 MiB"),
        ("a: &a [*a]".into(), "contains itself"),
    ] {
        let text = if text.starts_with('[') { text + &"]".repeat(100) } else { text };
        let problem = Document::parse(text).err().expect(rule);
        assert!(problem.message.contains(rule), "{problem}");
    }
}

/// Writes random data in random notation, and records the byte range of each member.
struct Writer {
    rng: Rng,
    text: String,
    json: bool,
    /// The JSON pointer of each value, with the start and end offsets of its member in `text`.
    member_ranges: Vec<(String, usize, usize)>,
}

impl Writer {
    fn data(&mut self, depth: usize) -> Value {
        match self.rng.usize(if depth == 0 { 0..4 } else { 0..10 }) {
            0 => Value::Null,
            1 => self.rng.choice(STRINGS_THAT_NEED_QUOTES).copied().into(),
            2 | 3 => format!("word{}", self.rng.u8(..)).into(),
            4..=6 => (0..self.rng.usize(..4)).map(|_| self.data(depth - 1)).collect(),
            _ => self.map(depth, 0),
        }
    }

    fn map(&mut self, depth: usize, min_members: usize) -> Value {
        Value::Object(
            (0..self.rng.usize(min_members..4))
                .map(|n| (format!("k{n}"), self.data(depth - 1)))
                .collect(),
        )
    }

    fn members<'a>(value: &'a Value, path: &str) -> Vec<(Option<&'a str>, String, &'a Value)> {
        let members = super::render::members(value).into_iter().enumerate();
        members
            .map(|(n, (key, value))| {
                (key, format!("{path}/{}", key.map_or(n.to_string(), Into::into)), value)
            })
            .collect()
    }

    fn comment(&mut self) {
        if !self.json && self.rng.usize(..3) == 0 {
            self.text += " # é - k0: [x";
        }
    }

    fn block(&mut self, value: &Value, path: &str, column: usize, mut on_dash_line: bool) {
        for (key, path, value) in Self::members(value, path) {
            if !std::mem::take(&mut on_dash_line) {
                self.comment();
                self.text += ["\n", "\n", "\n\n", "\n# - note\n"][self.rng.usize(..4)];
                self.text += &" ".repeat(column);
            }
            let start = self.text.len();
            self.text += &key.map_or("-".into(), |key| format!("{key}:"));
            if !super::render::is_block(value) || self.rng.usize(..4) == 0 {
                if !value.is_null() || self.rng.bool() {
                    self.text.push(' ');
                    self.flow(value, &path, column + 2);
                }
            } else if key.is_none() && self.rng.bool() {
                self.text.push(' ');
                self.block(value, &path, column + 2, true);
            } else {
                let indent = self.rng.usize(usize::from(key.is_none() || !value.is_array())..5);
                self.block(value, &path, column + indent, false);
            }
            self.member_ranges.push((path, start, self.text.len()));
        }
    }

    fn flow(&mut self, value: &Value, path: &str, column: usize) {
        let brackets = match value {
            Value::Array(_) => ['[', ']'],
            Value::Object(_) => ['{', '}'],
            Value::String(word) if word.starts_with("word") && !self.json => {
                let quote = ["", "'", "\""][self.rng.usize(..3)];
                return self.text += &format!("{quote}{word}{quote}");
            }
            _ => return self.text += &super::render::flow(value, None),
        };
        let gap = if self.rng.bool() { format!("\n{}", " ".repeat(column)) } else { String::new() };
        self.text.push(brackets[0]);
        for (n, (key, path, value)) in Self::members(value, path).into_iter().enumerate() {
            self.text += &format!("{}{gap}", if n > 0 { "," } else { "" });
            let start = self.text.len();
            self.text += &key.map_or(String::new(), |key| format!("\"{key}\": "));
            self.flow(value, &path, column + 2);
            self.member_ranges.push((path, start, self.text.len()));
        }
        self.text += &format!("{gap}{}", brackets[1]);
    }

    /// Makes a random change: replaces `target`, adds a member to it, or removes one.
    fn change(&mut self, target: &mut Value) {
        let fresh = self.data(2);
        match (self.rng.usize(..3), target) {
            (0, Value::Array(items)) => items.insert(self.rng.usize(..=items.len()), fresh),
            (0, Value::Object(map)) => drop(map.insert("added".into(), fresh)),
            (1, Value::Array(items)) if !items.is_empty() => {
                drop(items.remove(self.rng.usize(..items.len())))
            }
            (1, Value::Object(map)) => drop(map.shift_remove(&format!("k{}", self.rng.usize(..3)))),
            (_, target) => *target = fresh,
        }
    }
}

#[test]
fn an_edit_changes_nothing_but_its_target() {
    for seed in 0..3000 {
        let mut writer = Writer {
            rng: Rng::with_seed(seed),
            text: String::new(),
            json: seed % 4 == 0,
            member_ranges: Vec::new(),
        };
        let mut data = writer.map(4, 1);
        if writer.json {
            writer.flow(&data, "", 2);
        } else {
            writer.block(&data, "", 0, true);
            writer.comment();
        }
        writer.text += ["", "\n"][writer.rng.usize(..2)];
        let line_break =
            if writer.text.contains('\n') { ["\n", "\r\n"][writer.rng.usize(..2)] } else { "\n" };
        let document = parse(&writer.text.replace('\n', line_break));
        assert_eq!(document.root().data(), data, "seed {seed}:\n{}", writer.text);

        let (path, start, end) = writer.rng.choice(writer.member_ranges.clone()).unwrap();
        writer.change(data.pointer_mut(&path).unwrap());
        let context =
            format!("seed {seed}, {path} = {}, in:\n{}", data.pointer(&path).unwrap(), writer.text);
        let after = document
            .with_data(&data)
            .unwrap_or_else(|problem| panic!("{problem}; {context}"))
            .text()
            .to_owned();

        let unified = after.replace("\r\n", "\n");
        assert_eq!(after, unified.replace('\n', line_break), "line breaks; {context}");
        let (head, tail) = (&writer.text[..start], &writer.text[end..]);
        // New lines go below a comment that ends the target's last line.
        let (comment, tail) = tail.split_at(if tail.starts_with(" #") {
            tail.find('\n').unwrap_or(tail.len())
        } else {
            0
        });
        let between = unified.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
        assert!(
            between.is_some_and(|between| between.contains(comment)),
            "{context}\nbecame:\n{after}"
        );
        if writer.json {
            assert_eq!(serde_json::from_str::<Value>(&after).ok(), Some(data), "{context}");
        }
    }
}

#[test]
fn a_new_document_can_hold_an_empty_collection() {
    for (data, text) in [(json!({}), "{}\n"), (json!([]), "[]\n")] {
        assert_eq!(Document::of(&data).map(|it| it.text().to_owned()), Ok(text.into()));
    }
}
