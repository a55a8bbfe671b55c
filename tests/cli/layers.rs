//! Imports point down the list in docs/architecture.md, and no two files import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A path from the crate's root, such as `["cache", "entry", "Entry"]`.
type ItemPath = Vec<String>;

/// Each source file, by its module's path, with every path into the crate that it mentions.
struct Sources(BTreeMap<ItemPath, Vec<ItemPath>>);

impl Sources {
    fn of_the_product() -> Self {
        let mut files = Vec::new();
        read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
        Self::parse(files.iter().map(|(module, code)| (&**module, &**code)))
    }

    fn parse<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let parse = |(module, code): (&str, &str)| {
            let module: ItemPath = module.split("::").map(String::from).collect();
            let paths = paths_in(code.parse().unwrap(), &module);
            (module, paths)
        };
        Self(files.into_iter().map(parse).collect())
    }

    /// The file that defines an item, following re-exports.
    fn file_of(&self, path: &[String]) -> Option<&ItemPath> {
        let mut prefixes = (1..=path.len()).rev().map(|length| &path[..length]);
        let (file, mentioned) = prefixes.find_map(|prefix| self.0.get_key_value(prefix))?;
        let from_below = mentioned
            .iter()
            .filter(|other| other.last() == path.get(file.len()) && other.starts_with(file))
            .find(|other| self.0.keys().any(|it| it.len() > file.len() && other.starts_with(it)));
        from_below.map_or(Some(file), |original| self.file_of(original))
    }

    /// Pairs of an importing file and an imported one.
    fn imports(&self) -> BTreeSet<(&ItemPath, &ItemPath)> {
        let mentions = self.0.iter().flat_map(|(file, paths)| paths.iter().map(move |p| (file, p)));
        mentions.filter_map(|(file, path)| Some((file, self.file_of(path)?))).collect()
    }

    /// Files that import each other, apart from a module and its own children.
    fn cycles(&self) -> Vec<String> {
        let imports = self.imports();
        let mutual = imports
            .iter()
            .filter(|&&(a, b)| a < b && !b.starts_with(a) && imports.contains(&(b, a)));
        mutual.map(|(a, b)| format!("{} and {}", a.join("::"), b.join("::"))).collect()
    }
}

fn read_folder(folder: &Path, module: &str, files: &mut Vec<(String, String)>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let module = match path.file_stem().unwrap().to_str().unwrap() {
            "mod" => module.to_owned(),
            name => format!("{module}::{name}").trim_start_matches(':').to_owned(),
        };
        if path.is_dir() {
            read_folder(&path, &module, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push((module, fs::read_to_string(path).unwrap()));
        }
    }
}

/// Reads tokens and not a syntax tree, so that paths inside macro calls count too. A path into
/// another crate comes out as an item of `module` itself, which is harmless.
fn paths_in(code: TokenStream, module: &[String]) -> Vec<ItemPath> {
    let tokens: Vec<_> = code.into_iter().collect();
    let (mut rest, mut paths) = (&tokens[..], Vec::new());
    loop {
        rest = match rest {
            [] => return paths,
            [
                TokenTree::Ident(word),
                TokenTree::Ident(name),
                TokenTree::Group(body),
                after @ ..,
            ] if word == "mod" => {
                paths.extend(paths_in(body.stream(), &[module, &[name.to_string()]].concat()));
                after
            }
            [TokenTree::Ident(_), after @ ..] if after_separator(after).is_some() => {
                read_path(rest, module.to_vec(), &mut paths)
            }
            [TokenTree::Group(group), after @ ..] => {
                paths.extend(paths_in(group.stream(), module));
                after
            }
            [_, after @ ..] => after,
        };
    }
}

/// Adds each path that `a::b` or `a::{b, c::d}` stands for, and returns the tokens that follow.
fn read_path<'a>(
    tokens: &'a [TokenTree],
    mut path: ItemPath,
    paths: &mut Vec<ItemPath>,
) -> &'a [TokenTree] {
    match tokens {
        [TokenTree::Ident(name), after @ ..] => {
            match &*name.to_string() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.into()),
            }
            if let Some(rest) = after_separator(after) {
                return read_path(rest, path, paths);
            }
            paths.push(path);
            after
        }
        [TokenTree::Group(list), after @ ..] if list.delimiter() == Delimiter::Brace => {
            let list: Vec<_> = list.stream().into_iter().collect();
            for item in list.split(|token| is_mark(token, ',')).filter(|item| !item.is_empty()) {
                read_path(item, path.clone(), paths);
            }
            after
        }
        _ => {
            paths.push(path);
            tokens
        }
    }
}

fn after_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (marks, rest) = tokens.split_at_checked(2)?;
    marks.iter().all(|token| is_mark(token, ':')).then_some(rest)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

#[test]
fn no_module_imports_one_above_it() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md");
    let page = fs::read_to_string(page).unwrap();
    let sources = Sources::of_the_product();
    for (heading, parent, unlisted) in
        [("| `src/`", &[][..], &["main", "lib"][..]), ("| `src/auth/`", &["auth"], &[])]
    {
        let rows =
            page.lines().skip_while(|line| !line.starts_with(&format!("{heading} |"))).skip(2);
        let listed = rows.map_while(|row| row.split('`').nth(1));
        let layers: Vec<_> = unlisted.iter().copied().chain(listed).collect();
        let module = |file: &ItemPath| {
            file.get(parent.len()).filter(|_| file[..parent.len()] == *parent).cloned()
        };
        let modules: BTreeSet<_> = sources.0.keys().filter_map(module).collect();
        assert_eq!(
            modules,
            layers.iter().map(ToString::to_string).collect(),
            "the list must name every module"
        );

        let depth = |file| layers.iter().position(|layer| Some(*layer) == module(file).as_deref());
        assert_no_import(&sources, |from, to| {
            depth(from).zip(depth(to)).is_some_and(|(from, to)| to < from)
        });
    }
}

#[test]
fn only_the_commands_know_the_command_line() {
    let may_know_it = |file: &ItemPath| ["lib", "cli", "commands"].contains(&&*file[0]);
    assert_no_import(&Sources::of_the_product(), |from, to| to[0] == "cli" && !may_know_it(from));
}

#[test]
fn auth_imports_nothing_but_system_and_error() {
    let is_allowed = |file: &ItemPath| ["auth", "system", "error"].contains(&&*file[0]);
    assert_no_import(&Sources::of_the_product(), |from, to| is_allowed(from) && !is_allowed(to));
}

#[track_caller]
fn assert_no_import<'a>(
    sources: &'a Sources,
    is_forbidden: impl Fn(&'a ItemPath, &'a ItemPath) -> bool,
) {
    let found = sources.imports().into_iter().filter(|(from, to)| is_forbidden(from, to));
    let found: Vec<_> =
        found.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let cycles = |code| {
        let top = "mod inner; pub use inner::{Item, Other};";
        let inner = "use crate::low::file::Thing;";
        Sources::parse([("top", top), ("top::inner", inner), ("low", ""), ("low::file", code)])
            .cycles()
    };
    for code in [
        "use crate::top::inner::Item;",
        "use crate::top::Item;",
        "use crate::{low::Near, top::{self, Item as Renamed}};",
        "use super::super::top::inner::*;",
        "mod tests { use super::super::super::top::Other; }",
        "fn show() { println!(\"{}\", crate::top::Item::new()); }",
    ] {
        assert_eq!(cycles(code), ["low::file and top::inner"], "{code}");
    }
    for code in ["// crate::top::Item", "const A: &str = \"crate::top::Item\";", "use top::Item;"] {
        assert!(cycles(code).is_empty(), "{code}");
    }
}

#[test]
fn no_two_files_import_each_other() {
    assert_eq!(Sources::of_the_product().cycles(), [""; 0]);
}
