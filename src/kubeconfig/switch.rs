//! `convert` and `revert`: changing which program an entry runs, and nothing else.

use std::collections::HashMap;

use super::editor::{Editor, Saved};
use super::entries::{Exec, User};
use super::file::File;
use super::invocation::{dialect, objection, unwrapped};
use super::originals::Originals;
use super::program::{OwnCommand, Program, find_on_path, is_path};
use super::yaml::{Document, Node, Respelling};
use crate::error::Result;
use crate::system::Env;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Convert,
    Revert,
}

pub struct Switch<'a> {
    pub direction: Direction,
    pub absolute: bool,
    /// The one entry to switch; by default, all.
    pub only: Option<&'a User>,
    pub own: &'a OwnCommand,
    pub env: &'a Env,
}

pub enum Verdict {
    Switched {
        from: String,
        to: String,
    },
    /// It runs the wanted program already.
    Done,
    Left {
        why: String,
        advice: Option<String>,
    },
}

pub struct Report<'a> {
    pub verdicts: Vec<(&'a User, Verdict)>,
    pub saved: Saved,
}

/// A new command, and what to remember of the old one.
struct Change<'a> {
    command: Respelling<'a>,
    original: Option<String>,
}

type Decision<'a> = std::result::Result<Change<'a>, Verdict>;

impl Switch<'_> {
    pub fn apply<'a>(&self, editor: &Editor, file: &'a File) -> Result<Report<'a>> {
        let before = Originals::load(&file.path);
        let mut after = before.clone();
        let (verdicts, edited) = self.edit(file, &mut after)?;
        let remember = |originals: &Originals| {
            originals.store().map_err(|cause| {
                file.cannot_edit(format!("cannot note the old commands beside it: {cause}"))
            })
        };
        let must_remember = after != before && !editor.dry_run;
        // Whenever we are stopped, the notes cover every entry that is converted.
        if must_remember && self.direction == Direction::Convert {
            remember(&after)?;
        }
        let saved = editor.save(file, edited.as_ref().unwrap_or(&file.document));
        if must_remember {
            // Failing here leaves a note too many, which is harmless.
            let _ = match (&saved, self.direction) {
                (Ok(_), Direction::Revert) => after.store(),
                (Err(_), Direction::Convert) => before.store(),
                _ => Ok(()),
            };
        }
        Ok(Report { verdicts, saved: saved? })
    }

    #[allow(clippy::type_complexity)]
    fn edit<'a>(
        &self,
        file: &'a File,
        originals: &mut Originals,
    ) -> Result<(Vec<(&'a User, Verdict)>, Option<Document>)> {
        let nodes = file.document.root().get("users").and_then(Node::items).unwrap_or_default();
        let is_chosen = |user: &User| self.only.is_none_or(|only| std::ptr::eq(only, user));
        let chosen = file.users.iter().zip(nodes).filter(|(user, _)| is_chosen(user));
        let mut decisions: Vec<_> = chosen
            .map(|(user, node)| {
                (user, self.decide(file, user, node, originals.spellings.get(&user.name)))
            })
            .collect();
        spare_shared_commands(&file.document, &mut decisions);

        let (mut verdicts, mut changes) = (Vec::new(), Vec::new());
        for (user, decision) in decisions {
            let verdict = decision.map(|Change { command, original }| {
                match original {
                    Some(original) => originals.spellings.insert(user.name.clone(), original),
                    None => originals.spellings.remove(&user.name),
                };
                let (from, to) =
                    (command.node.text().unwrap_or_default().to_owned(), command.value.clone());
                changes.push(command);
                Verdict::Switched { from, to }
            });
            verdicts.push((user, verdict.unwrap_or_else(|verdict| verdict)));
        }
        let edited = (!changes.is_empty()).then(|| file.document.with_scalars(&changes));
        Ok((verdicts, edited.transpose().map_err(|problem| file.cannot_edit(problem))?))
    }

    fn decide<'a>(
        &self,
        file: &File,
        user: &User,
        node: &'a Node,
        original: Option<&String>,
    ) -> Decision<'a> {
        let command = node.get("user").and_then(|user| user.get("exec")?.get("command"));
        let (Some(exec), Some(command)) = (&user.exec, command) else {
            return Err(left("it runs no credential plugin".into(), None));
        };
        let runs = if self.own.is_named_by(&exec.command) {
            Some(Program::EksToken)
        } else {
            Program::named_by(&exec.command)
        };
        let entry = Entry { exec, command, runs, dialect: dialect(&exec.args), original };
        match self.direction {
            Direction::Convert => self.convert(entry, file.document.spelling(command)),
            Direction::Revert => self.revert(entry),
        }
    }

    fn convert<'a>(&self, entry: Entry<'_, 'a>, spelling: &str) -> Decision<'a> {
        let Entry { exec, command, .. } = entry;
        let value = self.own.spelled(self.absolute || is_path(&exec.command));
        let original = match entry.runs {
            Some(Program::EksToken) if !self.absolute || exec.command == value => {
                return Err(Verdict::Done);
            }
            Some(Program::EksToken) => entry.original.cloned(),
            Some(peer) if entry.dialect == Some(peer) => {
                self.vet(Program::EksToken, exec)?;
                Some(spelling.to_owned())
            }
            Some(peer) => {
                return Err(left(format!("it runs {}, but not to get a token", peer.name()), None));
            }
            None => return Err(self.wrapped_or_unrelated(exec)),
        };
        // By itself, `revert` writes the peer's bare name in the notation that it finds.
        let original = entry.peer().and_then(|peer| {
            let bare = command.spell(peer.name());
            let keeps_notation = command.spell(value) == bare.replace(peer.name(), value);
            Some(original.unwrap_or_else(|| bare.clone()))
                .filter(|original| *original != bare || !keeps_notation)
        });
        Ok(Change {
            command: Respelling { node: command, value: value.to_owned(), spelling: None },
            original,
        })
    }

    fn revert<'a>(&self, entry: Entry<'_, 'a>) -> Decision<'a> {
        let peer = match (entry.runs, entry.peer()) {
            (None, _) => return Err(runs_another_plugin(entry.exec)),
            (Some(Program::EksToken), Some(peer)) => peer,
            (Some(Program::EksToken), None) => {
                let advice =
                    "write an entry for the AWS CLI with: aws eks update-kubeconfig --name CLUSTER";
                return Err(left("its arguments are eks-token's own".into(), Some(advice.into())));
            }
            (Some(_), _) => return Err(Verdict::Done),
        };
        self.vet(peer, entry.exec)?;
        let remembered = entry.original.and_then(|spelling| {
            let value = Document::parse(spelling.clone()).ok()?.root().text()?.to_owned();
            (Program::named_by(&value) == Some(peer)).then(|| (value, Some(spelling.clone())))
        });
        let (value, spelling) = match remembered {
            Some(remembered) if !self.absolute || is_path(&remembered.0) => remembered,
            _ if !self.absolute => (peer.name().to_owned(), None),
            _ => match find_on_path(peer.name(), self.env)
                .and_then(|path| path.into_os_string().into_string().ok())
            {
                Some(path) => (path, None),
                None => {
                    return Err(left(format!("--absolute needs {} on PATH", peer.name()), None));
                }
            },
        };
        Ok(Change { command: Respelling { node: entry.command, value, spelling }, original: None })
    }

    fn vet(&self, program: Program, exec: &Exec) -> std::result::Result<(), Verdict> {
        let refused =
            |why| left(format!("{} would not take its arguments: {why}", program.name()), None);
        objection(program, exec, self.env).map_or(Ok(()), |why| Err(refused(why)))
    }

    fn wrapped_or_unrelated(&self, exec: &Exec) -> Verdict {
        match unwrapped(exec, self.own.spelled(self.absolute || is_path(&exec.command))) {
            Some(line) => left(
                format!("{} wraps its command", exec.command),
                Some(format!("make it run: {line}")),
            ),
            None => runs_another_plugin(exec),
        }
    }
}

#[derive(Clone, Copy)]
struct Entry<'a, 'node> {
    exec: &'a Exec,
    command: &'node Node,
    runs: Option<Program>,
    dialect: Option<Program>,
    /// What an earlier `convert` noted.
    original: Option<&'a String>,
}

impl Entry<'_, '_> {
    fn peer(&self) -> Option<Program> {
        self.dialect.filter(|&program| program != Program::EksToken)
    }
}

fn left(why: String, advice: Option<String>) -> Verdict {
    Verdict::Left { why, advice }
}

fn runs_another_plugin(exec: &Exec) -> Verdict {
    left(format!("it runs {}", exec.command), None)
}

/// Through an anchor, one command can serve many entries. It changes only if all of them want the same.
fn spare_shared_commands(document: &Document, decisions: &mut [(&User, Decision<'_>)]) {
    let mut uses: HashMap<usize, usize> = HashMap::new();
    let sections = ["clusters", "contexts", "users", "current-context"];
    for section in sections.into_iter().filter_map(|key| document.root().get(key)) {
        section.for_each_scalar(&mut |scalar| *uses.entry(scalar.position()).or_default() += 1);
    }
    let wish = |change: &Change<'_>| (change.command.node.position(), change.command.value.clone());
    let mut wishes: HashMap<_, usize> = HashMap::new();
    for change in decisions.iter().filter_map(|(_, decision)| decision.as_ref().ok()) {
        *wishes.entry(wish(change)).or_default() += 1;
    }
    for (_, decision) in decisions {
        if let Ok(change) = decision
            && wishes.get(&wish(change)) != uses.get(&change.command.node.position())
        {
            let why = "a YAML anchor shares its command with entries that are not being switched";
            *decision = Err(left(
                why.into(),
                Some("switch them all at once, or give this one its own command".into()),
            ));
        }
    }
}
