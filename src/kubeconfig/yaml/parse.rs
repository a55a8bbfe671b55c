//! Builds the tree of nodes from the YAML parser's events. Depth and size are limited, so that a
//! hostile file cannot exhaust the stack or memory.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarKind, Span, StrInput, StructureStyle};

use super::problem::Problem;
use super::scalar::{Notation, Text};
use super::text::line_end;
use super::tree::{Collection, Member, Node, NodeKind};

/// The limit on nesting. An ordinary kubeconfig is 7 levels deep.
const MAX_DEPTH: usize = 64;
/// The limit on keys and values. A context with its cluster and user has about 45.
const MAX_NODES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 128 << 20;

pub fn first_document(text: &Arc<String>) -> Result<Rc<Node>, Problem> {
    let mut builder = Builder {
        text,
        events: Parser::new_from_str(text),
        cursor: 0,
        anchors: HashMap::new(),
        size: Size::default(),
        deepest: 0,
    };
    loop {
        match builder.next()? {
            (Event::StreamStart { .. } | Event::DocumentStart { .. }, _) => {}
            (Event::StreamEnd { .. }, _) => return Ok(Rc::new(builder.omitted(1))),
            (event, span) => {
                let root = builder.node(event, span, Position { depth: 0, in_flow: false })?;
                // Read one more event: if stray text follows the root value, the parser reports an
                // error here instead of the end of the document.
                builder.next()?;
                return Ok(root);
            }
        }
    }
}

/// The amount of data, counted as if every alias were expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    text_bytes: usize,
}

/// A node that has an anchor, with the size and depth that each alias of it adds.
struct Anchored {
    node: Rc<Node>,
    size: Size,
    height: usize,
}

#[derive(Clone, Copy)]
struct Position {
    depth: usize,
    in_flow: bool,
}

struct Builder<'a> {
    text: &'a Arc<String>,
    events: Parser<'a, StrInput<'a>>,
    /// The byte offset just past the last scalar, alias, bracket, dash or colon that was read.
    cursor: usize,
    anchors: HashMap<usize, Anchored>,
    size: Size,
    /// The greatest depth reached within the node being built, with aliases expanded.
    deepest: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        match self.events.next_event() {
            Some(event) => event.map_err(|error| Problem::at(error.marker().line(), error.info())),
            None => Err(Problem { line: None, message: "the text ends too early".into() }),
        }
    }

    fn node(
        &mut self,
        event: Event<'a>,
        span: Span,
        position: Position,
    ) -> Result<Rc<Node>, Problem> {
        let line = span.start.line();
        let anchor = event.anchor_id();
        let (size_before, deepest_before) = (self.size, std::mem::take(&mut self.deepest));
        let text_bytes = event.scalar().map_or(0, |(text, _)| text.len());
        self.add_size(Size { nodes: 1, text_bytes }, position.depth, line)?;

        let node = Rc::new(match event {
            Event::Scalar { style, .. } if style.is_omitted() => self.omitted(line),
            Event::Scalar { value, style, tag, .. } => {
                let notation = match style.kind() {
                    ScalarKind::Plain
                        if tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")) =>
                    {
                        Notation::Tagged
                    }
                    ScalarKind::Plain => Notation::Plain { in_flow: position.in_flow },
                    ScalarKind::SingleQuoted => Notation::SingleQuoted,
                    ScalarKind::DoubleQuoted => Notation::DoubleQuoted,
                    _ => Notation::Block,
                };
                let span = self.consume(span);
                let text = Text::new(self.text, span.clone(), &value);
                Node { kind: NodeKind::Scalar { text, notation }, span, line }
            }
            Event::Alias { anchor_id, .. } => {
                let Anchored { node, size, height } = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or_else(|| Problem::at(line, "an anchor contains itself"))?;
                let (kind, size, depth) =
                    (NodeKind::Alias(Rc::clone(node)), *size, position.depth + height);
                self.add_size(size, depth, line)?;
                Node { kind, span: self.consume(span), line }
            }
            Event::SequenceStart { style, .. } => self.collection(false, style, span, position)?,
            Event::MappingStart { style, .. } => self.collection(true, style, span, position)?,
            _ => return Err(Problem::at(line, "a value is missing")),
        });

        if let Some(id) = anchor {
            let size = Size {
                nodes: self.size.nodes - size_before.nodes,
                text_bytes: self.size.text_bytes - size_before.text_bytes,
            };
            self.anchors.insert(
                id,
                Anchored { node: Rc::clone(&node), size, height: self.deepest - position.depth },
            );
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn collection(
        &mut self,
        is_mapping: bool,
        style: StructureStyle,
        opening: Span,
        position: Position,
    ) -> Result<Node, Problem> {
        let flow = style == StructureStyle::Flow;
        let inside = Position { depth: position.depth + 1, in_flow: flow };
        let bracket = flow.then(|| self.consume(opening).start);
        let mut members = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, closing) => {
                    if flow {
                        self.consume(closing);
                    }
                    break;
                }
                (event, span) if is_mapping => members.push(self.pair(event, span, inside)?),
                (event, span) => members.push(self.item(event, span, inside)?),
            }
        }
        members.shrink_to_fit();
        let start = bracket.or(members.first().map(|first| first.start)).unwrap_or(self.cursor);
        let collection = Collection { flow, members };
        let kind = if is_mapping { NodeKind::Map(collection) } else { NodeKind::List(collection) };
        Ok(Node { kind, span: start..self.cursor, line: opening.start.line() })
    }

    fn pair(
        &mut self,
        event: Event<'a>,
        span: Span,
        position: Position,
    ) -> Result<Member, Problem> {
        let key = self.node(event, span, position)?;
        if key.is_map() || key.items().is_some() {
            return Err(Problem::at(key.line, "a key is a list or a map"));
        }
        if let Some(after_colon) = self.text[self.cursor..].trim_start().strip_prefix(':') {
            self.cursor = self.text.len() - after_colon.len();
        }
        let after_indicator = self.cursor;
        let (event, span) = self.next()?;
        let value = self.node(event, span, position)?;
        Ok(Member {
            start: key.span.start,
            after_indicator,
            key: Text::new(self.text, key.span(), key.text().unwrap_or_default()),
            value,
        })
    }

    fn item(
        &mut self,
        event: Event<'a>,
        span: Span,
        position: Position,
    ) -> Result<Member, Problem> {
        let dash = if position.in_flow { None } else { self.consume_dash() };
        let value = self.node(event, span, position)?;
        let start = dash.unwrap_or(value.span.start);
        Ok(Member {
            start,
            after_indicator: dash.map_or(start, |dash| dash + 1),
            key: Text::empty(self.text),
            value,
        })
    }

    /// Moves past the dash of the next list item and returns its offset. The parser has no event
    /// for the dash, so this scans the text. Only indicators, anchors, tags and comments can
    /// precede it.
    fn consume_dash(&mut self) -> Option<usize> {
        let mut at = self.cursor;
        loop {
            let rest = self.text[at..].trim_start();
            at = self.text.len() - rest.len();
            at = match rest.split_whitespace().next()? {
                "-" => break,
                word if word.starts_with('#') => line_end(self.text, at),
                word => at + word.len(),
            };
        }
        self.cursor = at + 1;
        Some(at)
    }

    /// Moves the cursor past a token and returns its byte range, without the trailing blank lines
    /// that the parser includes in a block scalar.
    fn consume(&mut self, span: Span) -> Range<usize> {
        let written =
            span.byte_range().and_then(|range| Some((range.start, self.text.get(range)?)));
        let (start, written) = written.unwrap_or((self.cursor, ""));
        let end = start + written.trim_ascii_end().len();
        if end > start {
            self.cursor = self.cursor.max(end);
            return start..end;
        }
        self.cursor..self.cursor
    }

    /// Returns the null node for a value that is left out, as in `key:`.
    fn omitted(&self, line: usize) -> Node {
        let kind = NodeKind::Scalar {
            text: Text::empty(self.text),
            notation: Notation::Plain { in_flow: false },
        };
        Node { kind, span: self.cursor..self.cursor, line }
    }

    /// Adds to the running totals, and fails if they exceed a limit.
    fn add_size(&mut self, by: Size, depth: usize, line: usize) -> Result<(), Problem> {
        self.size.nodes += by.nodes;
        self.size.text_bytes += by.text_bytes;
        self.deepest = self.deepest.max(depth);
        let excess = if depth > MAX_DEPTH {
            format!("values nest more than {MAX_DEPTH} deep")
        } else if self.size.nodes > MAX_NODES {
            format!("there are more than {MAX_NODES} keys and values, with aliases expanded")
        } else if self.size.text_bytes > MAX_TEXT_BYTES {
            format!(
                "there is more than {} MiB of text, with aliases expanded",
                MAX_TEXT_BYTES >> 20
            )
        } else {
            return Ok(());
        };
        Err(Problem::at(line, excess))
    }
}
