//! A training config's values, each with the file and line where it was written.

use std::fmt::{self, Display};
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::limits::{self, Budget};
use crate::support::error::{Error, Result};
use crate::support::words;

#[derive(Debug, Clone)]
pub struct Source {
    pub file: Rc<Path>,
    pub line: usize,
}

impl Source {
    pub fn error(&self, message: impl Display) -> Error {
        Error::at_line(&self.file, self.line, message)
    }
}

impl Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.line)
    }
}

pub type Table<T> = IndexMap<Rc<str>, T>;

/// One value, whose items are `T`.
#[derive(Debug, Clone)]
pub enum Shape<T> {
    Null,
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(Rc<str>),
    /// The dotted name of something imported.
    Symbol(Rc<str>),
    List(Vec<T>),
    Tuple(Vec<T>),
    Table(Box<Table<T>>),
    /// What only running the config would tell, described by its source.
    Unknown(Rc<str>),
}

impl<T> Shape<T> {
    pub fn table(entries: Table<T>) -> Self {
        Self::Table(Box::new(entries))
    }

    /// An unknown that changes with its source `code`, and with the `inputs` that it came from.
    pub fn unknown(code: &str, inputs: &str) -> Self {
        let shown: String = code.chars().take(limits::SHOWN_SOURCE).collect();
        let is_whole = shown.len() == code.len() && inputs.is_empty();
        let hash = xxh3_64(format!("{code}\0{inputs}").as_bytes());
        Self::Unknown(if is_whole { shown } else { format!("{shown} #{hash:016x}") }.into())
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => Some(whole as f64),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[T]> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &T> {
        let entries = if let Self::Table(table) = self { Some(table.values()) } else { None };
        self.items().into_iter().flatten().chain(entries.into_iter().flatten())
    }

    /// Python's truth value.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Flag(flag) => Some(*flag),
            Self::Whole(_) | Self::Real(_) => Some(self.number() != Some(0.0)),
            Self::Text(text) => Some(!text.is_empty()),
            Self::Symbol(_) | Self::Unknown(_) => None,
            _ => Some(self.children().next().is_some()),
        }
    }

    /// What Python's `str` gives, where that is simple.
    pub fn printed(&self) -> Option<Rc<str>> {
        Some(match self {
            Self::Null => "None".into(),
            Self::Flag(flag) => if *flag { "True" } else { "False" }.into(),
            Self::Whole(whole) => whole.to_string().into(),
            Self::Real(real) if *real == 0.0 || (1e-4..1e16).contains(&real.abs()) => {
                format!("{real:?}").into()
            }
            Self::Text(text) => text.clone(),
            _ => return None,
        })
    }

    /// The bytes of text that it holds, without its items'.
    pub fn text_bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Symbol(text) | Self::Unknown(text) => text.len(),
            Self::Table(table) => table.keys().map(|key| key.len()).sum(),
            _ => 0,
        }
    }

    pub fn try_map<U>(&self, mut change: impl FnMut(&T) -> Result<U>) -> Result<Shape<U>> {
        Ok(match self {
            Self::Null => Shape::Null,
            Self::Flag(flag) => Shape::Flag(*flag),
            Self::Whole(whole) => Shape::Whole(*whole),
            Self::Real(real) => Shape::Real(*real),
            Self::Text(text) => Shape::Text(text.clone()),
            Self::Symbol(name) => Shape::Symbol(name.clone()),
            Self::Unknown(code) => Shape::Unknown(code.clone()),
            Self::List(items) => Shape::List(items.iter().map(change).collect::<Result<_>>()?),
            Self::Tuple(items) => Shape::Tuple(items.iter().map(change).collect::<Result<_>>()?),
            Self::Table(table) => Shape::table(
                (table.iter().map(|(key, item)| Ok((key.clone(), change(item)?))))
                    .collect::<Result<_>>()?,
            ),
        })
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    pub shape: Shape<Node>,
    pub source: Source,
}

impl Node {
    /// A copy to stand `depth` levels down, paid for as it is made.
    pub fn copied(&self, depth: usize, budget: &Budget, at: &Source) -> Result<Self> {
        limits::check_nesting(depth, at)?;
        budget.spend_text(self.shape.text_bytes(), at)?;
        let shape = self.shape.try_map(|item| item.copied(depth + 1, budget, at))?;
        Ok(Self { shape, source: self.source.clone() })
    }

    pub fn json(&self) -> Value {
        match &self.shape {
            Shape::Null => Value::Null,
            Shape::Flag(flag) => (*flag).into(),
            Shape::Whole(whole) => (*whole).into(),
            Shape::Real(real) if real.is_finite() => (*real).into(),
            Shape::Real(real) => format!("<{real}>").into(),
            Shape::Text(text) | Shape::Symbol(text) => text.as_ref().into(),
            Shape::Unknown(code) => format!("<unknown: {code}>").into(),
            Shape::List(items) | Shape::Tuple(items) => items.iter().map(Self::json).collect(),
            Shape::Table(table) => {
                table.iter().map(|(key, item)| (key.to_string(), item.json())).collect()
            }
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let table = if let Shape::Table(table) = &self.shape { Some(&**table) } else { None };
        table.into_iter().flatten().map(|(key, item)| (&**key, item))
    }

    /// A key's value, unless it is absent or null. Every key of an unknown is that unknown.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.shape {
            Shape::Table(table) => table.get(key).filter(|item| !matches!(item.shape, Shape::Null)),
            Shape::Unknown(_) | Shape::Symbol(_) => Some(self),
            _ => None,
        }
    }

    pub fn need(&self, key: &str) -> Result<&Self> {
        self.get(key).ok_or_else(|| self.source.error(format!("`{key}` is missing")))
    }

    /// The value at a path such as `a.b[2].c` or `a.b.2.c`.
    pub fn at_path(&self, path: &str) -> Result<&Self> {
        let mut node = self;
        for part in path.split(['.', '[', ']']).map(str::trim).filter(|part| !part.is_empty()) {
            let absent = |hint: String| {
                Error::in_file(&self.source.file, format!("`{path}` has no `{part}`; {hint}"))
            };
            node = match &node.shape {
                Shape::Table(table) => {
                    table.get(part).ok_or_else(|| absent(words::suggestion(part, table.keys())))?
                }
                Shape::List(items) | Shape::Tuple(items) => {
                    let item = part.parse().ok().and_then(|index| position(index, items.len()));
                    let size = words::counted(items.len(), "item");
                    &items[item.ok_or_else(|| absent(format!("the list has {size}, from 0")))?]
                }
                _ => return Err(node.unexpected(&format!("a table that holds `{part}`"))),
            };
        }
        Ok(node)
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        self.source.error(match &self.shape {
            Shape::Unknown(code) | Shape::Symbol(code) => format!(
                "expected {expected}, but `{}` is not known without running the config",
                words::printable(code)
            ),
            _ => {
                let found: String =
                    self.json().to_string().chars().take(limits::SHOWN_SOURCE).collect();
                format!("expected {expected}, found {found}")
            }
        })
    }

    /// Its JSON, provided that no part is unknown.
    pub fn constant(&self) -> Result<Value> {
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            if node.shape.truth().is_none() || node.shape.number().is_some_and(|n| !n.is_finite()) {
                return Err(node.unexpected("a constant"));
            }
            pending.extend(node.shape.children());
        }
        Ok(self.json())
    }

    pub fn text(&self) -> Result<&str> {
        match &self.shape {
            Shape::Text(text) => Ok(text),
            _ => Err(self.unexpected("a string")),
        }
    }

    /// A class's name without its module or scope, whether quoted or imported.
    pub fn class_name(&self) -> Result<&str> {
        let name = if let Shape::Symbol(name) = &self.shape { name } else { self.text()? };
        Ok(name.rsplit('.').next().unwrap_or(name))
    }

    pub fn flag(&self) -> Result<bool> {
        self.shape.truth().ok_or_else(|| self.unexpected("True or False"))
    }

    pub fn number(&self) -> Result<f64> {
        let number = self.shape.number().filter(|number| number.is_finite());
        number.ok_or_else(|| self.unexpected("a number"))
    }

    pub fn whole<T: TryFrom<i64>>(&self) -> Result<T> {
        match self.shape {
            Shape::Whole(whole) => whole.try_into().map_err(|_| {
                self.source
                    .error(format!("{whole} is out of range for a count of frames or columns"))
            }),
            _ => Err(self.unexpected("a whole number")),
        }
    }

    pub fn list(&self) -> Result<&[Self]> {
        self.shape.items().ok_or_else(|| self.unexpected("a list"))
    }

    /// A list's items, or else itself.
    pub fn one_or_more(&self) -> &[Self] {
        self.shape.items().unwrap_or(std::slice::from_ref(self))
    }

    pub fn numbers<const N: usize>(&self) -> Result<[f64; N]> {
        let misfit = || self.unexpected(&format!("a list of {N} numbers"));
        let numbers = self.shape.items().ok_or_else(misfit)?.iter().map(Self::number);
        numbers.collect::<Result<Vec<_>>>()?.try_into().map_err(|_| misfit())
    }
}

/// Where a Python index points among `length` items.
pub fn position(index: i64, length: usize) -> Option<usize> {
    let from_start = if index < 0 { index + length as i64 } else { index };
    usize::try_from(from_start).ok().filter(|&position| position < length)
}
