//! Finds the smallest splices that make a text hold other data.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::{Map, Value};

use super::render::{self, Layout};
use super::text::{LINE_BREAKS, Splice, indentation, line_end, line_start};
use super::tree::{Collection, Member, Node, NodeKind};

pub fn splices(text: &str, root: &Node, wanted: &Value) -> Vec<Splice> {
    let step = match &root.kind {
        NodeKind::Map(Collection { flow: true, members }) => {
            members.first().and_then(|first| indentation(text, first.start))
        }
        _ => None,
    };
    let mut editor = Splicer { text, step: step.unwrap_or("  "), splices: Vec::new() };
    if !editor.edit_within(root, &root.data(), wanted) {
        editor.replace_root(root, wanted);
    }
    editor.splices
}

/// A member to add: its key, unless it goes into a list, and its value.
type Insertion<'a> = (Option<&'a str>, &'a Value);

struct Splicer<'a> {
    text: &'a str,
    /// One level of indentation in flow collections.
    step: &'a str,
    splices: Vec<Splice>,
}

impl<'a> Splicer<'a> {
    fn splice(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.splices.push(Splice::new(range, text));
    }

    fn replace_root(&mut self, root: &Node, wanted: &Value) {
        if !root.span.is_empty() {
            let json = render::flow(wanted, Some(Layout { margin: "", step: self.step }));
            return self.splice(root.span.clone(), json);
        }
        let gap = if self.text.is_empty() || self.text.ends_with(LINE_BREAKS) { "" } else { "\n" };
        self.splice(
            self.text.len()..self.text.len(),
            format!("{gap}{}\n", render::block(wanted, 0)),
        );
    }

    /// Edits inside `node`. False, with nothing done, if it has to be replaced whole.
    fn edit_within(&mut self, node: &Node, old: &Value, new: &Value) -> bool {
        match (&node.kind, old, new) {
            _ if old == new => true,
            (NodeKind::Scalar { .. }, Value::String(_), Value::String(text))
                if !node.is_block_scalar() =>
            {
                self.splice(node.span.clone(), node.spell(text));
                true
            }
            (NodeKind::Map(map), Value::Object(old), Value::Object(new)) => {
                self.edit_map(map, old, new)
            }
            (NodeKind::List(list), Value::Array(old), Value::Array(new)) => {
                self.edit_list(list, old, new)
            }
            _ => false,
        }
    }

    fn edit_map(
        &mut self,
        map: &Collection,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
    ) -> bool {
        let stays = |pair: &Member| new.contains_key(&*pair.key) || !old.contains_key(&*pair.key);
        let kept: Vec<bool> = map.members.iter().map(stays).collect();
        let Some(last_kept) = kept.iter().rposition(|&kept| kept) else {
            return false;
        };
        let mut additions = Vec::new();
        for (key, value) in new.iter().filter(|&(key, value)| old.get(key) != Some(value)) {
            // A key that was only merged in with `<<` is overridden here, and stays as it is at its source.
            match (map.members.iter().rfind(|pair| *pair.key == **key), old.get(key)) {
                (Some(pair), Some(old)) => self.edit_member(map, pair, true, old, value),
                _ => additions.push((Some(key.as_str()), value)),
            }
        }
        self.insert_after(map, last_kept, &additions);
        self.remove(map, &kept);
        true
    }

    fn edit_list(&mut self, list: &Collection, old: &[Value], new: &[Value]) -> bool {
        if old.is_empty() || new.is_empty() {
            return false;
        }
        if let Some(kept) = survivors(old, new) {
            let staying = list.members.iter().zip(old).zip(&kept).filter(|(_, kept)| **kept);
            for (((item, old), _), new) in staying.zip(new) {
                self.edit_member(list, item, false, old, new);
            }
            let last_kept = kept.iter().rposition(|&kept| kept).unwrap_or(0);
            let appended = &new[kept.iter().filter(|&&kept| kept).count()..];
            let additions: Vec<_> = appended.iter().map(|item| (None, item)).collect();
            self.insert_after(list, last_kept, &additions);
            self.remove(list, &kept);
            return true;
        }
        // Items are paired from the front, but for a common tail: then those after a gap keep their comments.
        let shorter = old.len().min(new.len());
        let common_tail =
            old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let tail = common_tail.min(if new.len() > old.len() { shorter - 1 } else { shorter });
        let paired = shorter - tail;
        for ((item, old), new) in list.members.iter().zip(old).zip(new).take(paired) {
            self.edit_member(list, item, false, old, new);
        }
        let additions: Vec<_> =
            new[paired..new.len() - tail].iter().map(|item| (None, item)).collect();
        self.insert_after(list, paired.saturating_sub(1), &additions);
        let surplus = paired..old.len() - tail;
        self.remove(
            list,
            &(0..old.len()).map(|index| !surplus.contains(&index)).collect::<Vec<_>>(),
        );
        true
    }

    fn edit_member(
        &mut self,
        parent: &Collection,
        member: &Member,
        keyed: bool,
        old: &Value,
        new: &Value,
    ) {
        if self.edit_within(&member.value, old, new) {
            return;
        }
        let Range { start, end } = member.value.span;
        if parent.flow {
            let gap = if start == end { " " } else { "" };
            let json = render::flow(new, self.layout(member));
            return self.splice(start..end, format!("{gap}{json}"));
        }
        let column = self.column(member);
        if let NodeKind::List(list @ Collection { flow: false, .. }) = &member.value.kind
            && keyed
            && new.as_array().is_some_and(Vec::is_empty)
            && self.text[member.slot..].trim_start().starts_with(['-', '#'])
        {
            // Item by item, so that the comments among them stay.
            self.splice(member.slot..member.slot, " []");
            self.remove(list, &vec![false; list.members.len()]);
        } else if !keyed {
            self.splice(member.start..end, render::block_member(None, new, column));
        } else if render::is_block(new) {
            // A comment after the old value stays on its key's line.
            self.splice(member.slot..end, "");
            let line_end = line_end(self.text, end);
            self.splice(line_end..line_end, render::after_colon(new, column));
        } else {
            self.splice(member.slot..end, render::after_colon(new, column));
        }
    }

    fn insert_after(&mut self, parent: &Collection, index: usize, additions: &[Insertion<'_>]) {
        let previous = &parent.members[index];
        let end = previous.value.span.end;
        for &(key, value) in additions {
            if parent.flow {
                let layout = self.layout(previous);
                let gap =
                    layout.map_or_else(|| " ".to_owned(), |layout| format!("\n{}", layout.margin));
                self.splice(end..end, format!(",{gap}{}", render::flow_member(key, value, layout)));
            } else {
                let (column, at) = (self.column(previous), line_end(self.text, end));
                self.splice(
                    at..at,
                    render::new_line(column) + &render::block_member(key, value, column),
                );
            }
        }
    }

    /// Removes the members that are not `kept`. A flow collection must keep at least one.
    fn remove(&mut self, parent: &Collection, kept: &[bool]) {
        let first_kept = kept.iter().position(|&kept| kept).unwrap_or(0);
        for (index, member) in parent.members.iter().enumerate().filter(|&(index, _)| !kept[index])
        {
            let end = member.value.span.end;
            let range = if !parent.flow {
                self.with_emptied_line(member.start..end)
            } else if index < first_kept {
                member.start..parent.members[index + 1].start
            } else {
                parent.members[index - 1].value.span.end..end
            };
            self.splice(range, "");
        }
    }

    /// Widens a removal to the preceding line break, if nothing else (not even a comment) is on its lines.
    fn with_emptied_line(&self, range: Range<usize>) -> Range<usize> {
        let end = line_end(self.text, range.end);
        if indentation(self.text, range.start).is_none()
            || !self.text[range.end..end].trim_ascii().is_empty()
        {
            return range;
        }
        let before = &self.text[..line_start(self.text, range.start)];
        let before =
            before.strip_suffix("\r\n").or(before.strip_suffix(LINE_BREAKS)).unwrap_or(before);
        before.len()..end
    }

    fn column(&self, member: &Member) -> usize {
        member.start - line_start(self.text, member.start)
    }

    /// A member of a flow collection that has a line to itself sets the pattern for what is added beside it.
    fn layout(&self, member: &Member) -> Option<Layout<'a>> {
        indentation(self.text, member.start).map(|margin| Layout { margin, step: self.step })
    }
}

/// Which items of `old` are still there, if these are lists of named entries. Each then becomes the
/// next item of `new`, perhaps under a new name, and the rest of `new` is appended.
fn survivors<'a>(old: &'a [Value], new: &'a [Value]) -> Option<Vec<bool>> {
    let names = |items: &'a [Value]| -> Option<Vec<_>> {
        items.iter().map(|item| Some(item.get("name")?.to_string())).collect()
    };
    let (old, new) = (names(old)?, names(new)?);
    let (had, has): (HashSet<_>, HashSet<_>) = (old.iter().collect(), new.iter().collect());
    let mut wanted = new.iter().peekable();
    let stays = |name: &String| {
        wanted.next_if(|next| *next == name || !had.contains(next) && !has.contains(name)).is_some()
    };
    Some(old.iter().map(stays).collect::<Vec<_>>()).filter(|kept| kept.contains(&true))
}
