//! Reads one YAML file as PyYAML's `safe_load` does, and keeps the lines.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::limits::{self, Budget};
use super::tree::{Node, Shape, Source, Table};
use crate::support::error::Result;

pub fn parse(text: &str, start: Source, budget: &Budget) -> Result<Node> {
    let events = Parser::new_from_str(text);
    let mut reader = Reader { events, at: start, anchors: FxHashMap::default(), budget };
    let root = reader.node(0)?;
    if let Some(second) = reader.node(0)? {
        return Err(second.source.error("a second YAML document starts here; keep one"));
    }
    match root {
        Some(root @ Node { shape: Shape::Table(_), .. }) => Ok(root),
        Some(root) => Err(root.unexpected("a training config's `KEY: value` lines")),
        None => Err(reader.at.error("the file is empty; expected a training config")),
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    at: Source,
    anchors: FxHashMap<usize, Node>,
    budget: &'a Budget,
}

impl Reader<'_> {
    /// The next value, or `None` at the end of the list, table or file.
    fn node(&mut self, depth: usize) -> Result<Option<Node>> {
        while let Some(event) = self.events.next() {
            let (event, span) = event.map_err(|error| {
                self.at.line = error.marker().line();
                self.at.error(format!("not valid YAML: {}; correct it", error.info()))
            })?;
            self.at.line = span.start.line();
            let source = self.at.clone();
            limits::check_nesting(depth, &source)?;
            let (shape, anchor, tag) = match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let is_plain = matches!(style, ScalarStyle::Plain { .. });
                    (scalar(&value, is_plain, tag.as_deref()), anchor_id, tag)
                }
                Event::SequenceStart { anchor_id, tag, .. } => {
                    let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                    (Shape::List(items.collect::<Result<_>>()?), anchor_id, tag)
                }
                Event::MappingStart { anchor_id, tag, .. } => {
                    (Shape::table(self.table(depth + 1)?), anchor_id, tag)
                }
                Event::Alias { anchor_id, .. } => {
                    let anchored = self.anchors.get(&anchor_id).ok_or_else(|| {
                        source.error("this alias is inside its own anchor; write the value out")
                    })?;
                    return anchored.copied(depth, self.budget, &source).map(Some);
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            self.budget.spend_text(shape.text_bytes(), &source)?;
            let mut node = Node { shape, source };
            if let Some(tag) = tag.filter(|tag| !is_understood(tag)) {
                let code = format!("!{}", tag.suffix());
                node.shape = Shape::unknown(&code, &node.json().to_string());
            }
            if anchor != 0 {
                self.anchors.insert(anchor, node.copied(depth, self.budget, &node.source)?);
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    /// The last of a repeated key wins. Own keys win over those merged by `<<`.
    fn table(&mut self, depth: usize) -> Result<Table<Node>> {
        let (mut merged, mut own) = (Table::new(), Table::new());
        while let Some(key) = self.node(depth)? {
            let Some(value) = self.node(depth)? else { break };
            let name: Rc<str> = key.shape.printed().ok_or_else(|| key.unexpected("a key"))?;
            if &*name != "<<" {
                own.insert(name, value);
                continue;
            }
            for other in value.one_or_more().iter().rev() {
                match other.copied(depth, self.budget, &key.source)?.shape {
                    Shape::Table(table) => merged.extend(*table),
                    _ => return Err(other.unexpected("a table after `<<`")),
                }
            }
        }
        merged.extend(own);
        Ok(merged)
    }
}

fn is_understood(tag: &Tag) -> bool {
    tag.core_suffix().is_some() || tag.suffix() == "python/tuple"
}

/// YAML 1.1 as PyYAML has it: `y` and `1e-3` are strings, `on` is true, and `010` is 8.
fn scalar(text: &str, is_plain: bool, tag: Option<&Tag>) -> Shape<Node> {
    let as_text = || Shape::Text(text.into());
    match tag.and_then(Tag::core_suffix) {
        Some("str") => return as_text(),
        Some("float") => return text.parse().map_or_else(|_| as_text(), Shape::Real),
        None if !is_plain => return as_text(),
        _ => {}
    }
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Shape::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Shape::Flag(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            Shape::Flag(false)
        }
        ".nan" | ".NaN" | ".NAN" => Shape::Real(f64::NAN),
        _ => number(text).unwrap_or_else(as_text),
    }
}

fn number(text: &str) -> Option<Shape<Node>> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let sign: i8 = if text.starts_with('-') { -1 } else { 1 };
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Some(Shape::Real(f64::from(sign) * f64::INFINITY));
    }
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) && !text.starts_with('.') {
        return None;
    }
    let digits = unsigned.replace('_', "");
    if digits.contains('.') {
        let exponent = digits.split_once(['e', 'E']).map(|(_, exponent)| exponent);
        let real = digits.parse::<f64>().ok()?;
        let is_real = exponent.is_none_or(|exponent| exponent.starts_with(['-', '+']));
        return is_real.then_some(Shape::Real(f64::from(sign) * real));
    }
    let (radix, digits) = [("0x", 16), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((radix, digits.strip_prefix(prefix)?)))
        .filter(|(_, rest)| !rest.is_empty())
        .unwrap_or((10, &digits));
    let whole = i64::from_str_radix(digits, radix).ok().filter(|_| !digits.contains(['-', '+']))?;
    Some(Shape::Whole(i64::from(sign) * whole))
}
