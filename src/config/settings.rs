//! Config values before they are typed, each with the place that set it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{form, spelling};
use crate::support::error::{Error, Result};
use crate::support::place::Place;
use crate::support::{files, limits};
use crate::training::stated::Entry;

/// Places by key, such as `rays.count` or `augmentation.steps[2].scale`.
#[derive(Debug, Clone, Default)]
pub struct Places {
    by_key: IndexMap<String, Place>,
    /// Stands in for the keys that nothing set.
    target: Option<PathBuf>,
}

impl Places {
    /// The place of `key`, or of the nearest list or table that holds it.
    pub fn of(&self, key: &str) -> Option<&Place> {
        let ends = key.rmatch_indices(['.', '[']).map(|(end, _)| end);
        std::iter::once(key.len()).chain(ends).find_map(|end| self.by_key.get(&key[..end]))
    }

    /// Whether `key` itself was set.
    pub fn has(&self, key: &str) -> bool {
        self.by_key.contains_key(key)
    }

    /// Whether a training config gave any value.
    pub fn has_imports(&self) -> bool {
        self.by_key.values().any(|place| !place.note.is_empty())
    }

    pub fn base_of(&self, key: &str) -> PathBuf {
        self.of(key).map(|place| place.base.clone()).unwrap_or_default()
    }

    pub fn place(&self, error: Error) -> Error {
        error.placed(|key| match self.of(key) {
            Some(place) => Some(place.label.clone()).filter(|label| !label.is_empty()),
            None => self.target.as_ref().map(|target| target.display().to_string()),
        })
    }
}

#[derive(Default)]
pub struct Settings {
    tree: Map<String, Value>,
    places: Places,
}

impl Settings {
    /// Sets a dotted key. What was there goes, with its places.
    pub fn set(&mut self, key: &str, value: Value, place: Place) {
        let is_within =
            |other: &str| other.strip_prefix(key).is_some_and(|rest| rest.starts_with(['.', '[']));
        self.places.by_key.retain(|other, _| !is_within(other));
        let (table, name) = match key.split_once('.') {
            None => (&mut self.tree, key),
            Some((table, name)) => {
                let entry = self.tree.entry(table).or_insert(Value::Null);
                if !entry.is_object() {
                    *entry = Value::Object(Map::new());
                    self.places.by_key.insert(table.into(), place.clone());
                }
                let Value::Object(table) = entry else { return };
                (table, name)
            }
        };
        table.insert(name.into(), value);
        self.places.by_key.insert(key.into(), place);
    }

    /// Sets a key beneath what the user wrote, and leaves a malformed table for typing to refuse.
    pub fn fill(&mut self, key: &str, entry: Entry) {
        let (table, name) = match key.split_once('.') {
            None => (Some(&mut self.tree), key),
            Some((table, name)) => {
                (self.tree.entry(table).or_insert(Map::new().into()).as_object_mut(), name)
            }
        };
        if let Some(table) = table {
            table.insert(name.into(), entry.value);
            self.places.by_key.insert(key.into(), entry.place);
            let parts = entry.parts.into_iter();
            self.places.by_key.extend(parts.map(|(part, place)| (format!("{key}{part}"), place)));
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        match key.split_once('.') {
            Some((table, name)) => self.tree.get(table)?.get(name),
            None => self.tree.get(key),
        }
    }

    /// A key's string, unless it is absent or empty.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        match self.get(key) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(other) => Err(Error::at_key(key, format!("expected a string, found {other}"))),
        }
    }

    /// Removes a table, and keeps its places.
    pub fn take(&mut self, table: &str) -> Option<Value> {
        self.tree.shift_remove(table)
    }

    pub fn base_of(&self, key: &str) -> PathBuf {
        self.places.base_of(key)
    }

    /// The line, or the `--set`, that gave a key its value.
    pub fn label_of(&self, key: &str) -> &str {
        self.places.of(key).map_or("", |place| &place.label)
    }

    pub fn place(&self, error: Error) -> Error {
        self.places.place(error)
    }

    pub fn read_toml(&mut self, path: &Path) -> Result<()> {
        let text = files::read_text(path, limits::CONFIG_BYTES)?;
        let lines = files::Lines::of(&text);
        let table = DeTable::parse(&text).map_err(|error| {
            let line = lines.at(error.span().map_or(0, |span| span.start));
            let shown: String =
                text.lines().nth(line - 1).unwrap_or("").trim().chars().take(80).collect();
            let hint = if shown.contains('\\') {
                "; write paths with / or in 'single quotes'"
            } else {
                ""
            };
            Error::at_line(
                path,
                line,
                format!("not valid TOML: {}, in `{shown}`{hint}", error.message().trim()),
            )
        })?;
        let base = path.parent().unwrap_or(Path::new(""));
        let place = |offset| Place {
            label: format!("{}:{}", path.display(), lines.at(offset)),
            base: base.into(),
            ..Place::default()
        };
        for (key, value) in table.get_ref() {
            let mut places = Vec::new();
            let value = plain(key.get_ref(), value, &mut places)
                .map_err(|(offset, problem)| Error::at_line(path, lines.at(offset), problem))?;
            self.tree.insert(key.get_ref().to_string(), value);
            self.places.by_key.extend(places.into_iter().map(|(key, offset)| (key, place(offset))));
        }
        Ok(())
    }

    /// Applies one `--set KEY=VALUE`, where the value is TOML or else a bare string.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let label = format!("--set {assignment}");
        let refuse = |problem: &str| Error::new(format!("{label}: {problem}"));
        let (key, text) = assignment
            .split_once('=')
            .ok_or_else(|| refuse("expected KEY=VALUE, such as rays.count=940"))?;
        let (key, text) = (key.trim(), text.trim());
        let bare = |text: &str| Value::from(text.trim().trim_matches(['"', '\'']));
        let value = match (
            DeValue::parse(text),
            text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')),
        ) {
            (Ok(value), _) => {
                plain(key, &value, &mut Vec::new()).map_err(|(_, problem)| refuse(&problem))?
            }
            // A shell takes the quotes out of ["a","b"].
            (Err(_), Some(items)) if !items.contains(['{', '[']) => {
                items.split(',').map(bare).collect()
            }
            (Err(error), _) if text.starts_with(['[', '{']) => {
                return Err(refuse(error.message().trim()));
            }
            (Err(_), _) => Value::from(text),
        };
        self.set(key, value, Place { label, ..Place::default() });
        Ok(())
    }

    pub fn into_typed<T: DeserializeOwned>(mut self, target: &Path) -> Result<(T, Places)> {
        self.places.target = target.is_file().then(|| target.into());
        let mut tree = Value::Object(self.tree);
        let typed = spelling::normalise("", &mut tree, &form::CONFIG).and_then(|()| {
            serde_path_to_error::deserialize(tree)
                .map_err(|error| Error::at_key(error.path(), error.inner()))
        });
        Ok((typed.map_err(|error| self.places.place(error))?, self.places))
    }
}

/// A TOML value as JSON. Notes where each key within it starts.
fn plain(
    key: &str,
    value: &Spanned<DeValue>,
    places: &mut Vec<(String, usize)>,
) -> Result<Value, (usize, String)> {
    let start = value.span().start;
    places.push((key.into(), start));
    let not_finite = || (start, format!("{key}: expected a finite number"));
    Ok(match value.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(date) => date.to_string().into(),
        DeValue::Integer(number) => {
            let whole = i128::from_str_radix(number.as_str(), number.radix()).ok();
            whole.and_then(serde_json::Number::from_i128).ok_or_else(not_finite)?.into()
        }
        DeValue::Float(number) => number
            .as_str()
            .parse()
            .ok()
            .and_then(serde_json::Number::from_f64)
            .ok_or_else(not_finite)?
            .into(),
        DeValue::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| plain(&format!("{key}[{index}]"), item, places))
            .collect::<Result<_, _>>()?,
        DeValue::Table(table) => (table.iter())
            .map(|(name, item)| {
                Ok((
                    name.get_ref().to_string(),
                    plain(&format!("{key}.{}", name.get_ref()), item, places)?,
                ))
            })
            .collect::<Result<_, _>>()?,
    })
}
