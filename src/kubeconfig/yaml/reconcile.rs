//! Computes the smallest text replacements (splices) that make a YAML document hold new data.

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
    let mut splicer = Splicer { text, step: step.unwrap_or("  "), splices: Vec::new() };
    if !splicer.edit_within(root, &root.data(), wanted) {
        splicer.replace_root(root, wanted);
    }
    splicer.splices
}

/// A member to add to a collection: its key (`None` for a list item) and its value.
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

    /// Edits `node` in place. Returns `false`, having added no splices, if the caller must replace
    /// the whole node instead.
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
            // A key that was only merged in with `<<` gets an overriding pair in this map. The map
            // that it was merged from is not changed.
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
        if let Some(kept) = kept_by_name(old, new) {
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
        // Pair old and new items from the front, but leave out the tail that both lists share. That
        // way the items after an insertion or a removal keep their comments.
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
        is_in_map: bool,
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
            && is_in_map
            && new.as_array().is_some_and(Vec::is_empty)
            && self.text[member.after_indicator..].trim_start().starts_with(['-', '#'])
        {
            // Remove the items one by one, so that the comments between them are kept.
            self.splice(member.after_indicator..member.after_indicator, " []");
            self.remove(list, &vec![false; list.members.len()]);
        } else if !is_in_map {
            self.splice(member.start..end, render::block_member(None, new, column));
        } else if render::is_block(new) {
            // A comment after the old value stays on its key's line.
            self.splice(member.after_indicator..end, "");
            let line_end = line_end(self.text, end);
            self.splice(line_end..line_end, render::after_colon(new, column));
        } else {
            self.splice(member.after_indicator..end, render::after_colon(new, column));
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

    /// Extends a range that is being removed to include the preceding line break, if nothing else
    /// (not even a comment) is on its lines.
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

    /// Returns the indentation for values written next to `member` of a flow collection. Returns
    /// `None`, which means one line, unless `member` begins its own line.
    fn layout(&self, member: &Member) -> Option<Layout<'a>> {
        indentation(self.text, member.start).map(|margin| Layout { margin, step: self.step })
    }
}

/// Matches two lists of named entries, and returns whether each item of `old` is kept. The kept
/// items correspond in order to the first items of `new`, perhaps renamed, and the rest of `new` is
/// to be appended. Returns `None` if an item has no name or none is kept.
fn kept_by_name<'a>(old: &'a [Value], new: &'a [Value]) -> Option<Vec<bool>> {
    let names = |items: &'a [Value]| -> Option<Vec<_>> {
        items.iter().map(|item| Some(item.get("name")?.to_string())).collect()
    };
    let (old, new) = (names(old)?, names(new)?);
    let (old_names, new_names): (HashSet<_>, HashSet<_>) =
        (old.iter().collect(), new.iter().collect());
    let mut wanted = new.iter().peekable();
    let stays = |name: &String| {
        wanted
            .next_if(|next| *next == name || !old_names.contains(next) && !new_names.contains(name))
            .is_some()
    };
    Some(old.iter().map(stays).collect::<Vec<_>>()).filter(|kept| kept.contains(&true))
}
