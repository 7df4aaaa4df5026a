//! Takes the spellings of a value that can only mean one thing: `nuScenes`, `3` for `[3]`. They
//! follow from each key's form, so no key is listed here.

use itertools::Itertools;
use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use super::form::{CONFIG, Form};
use crate::support::error::{Error, Result};
use crate::support::words;

/// Gives `value`, which stands at `key`, its usual spelling, or says how it does not fit `form`.
pub fn normalise(key: &str, value: &mut Value, form: &Form) -> Result<()> {
    match (form, &mut *value) {
        (Form::Any, _)
        | (Form::Null, Value::Null)
        | (Form::Flag, Value::Bool(_))
        | (Form::Number, Value::Number(_))
        | (Form::Text, Value::String(_)) => {}
        // A name may be all digits.
        (Form::Text, Value::Number(number)) => *value = number.to_string().into(),
        (Form::Whole { least }, Value::Number(number))
            if let Some(real) = number.as_f64().filter(|real| real.fract() == 0.0)
                && least.is_none_or(|least| real >= least as f64) =>
        {
            if number.is_f64() {
                *value = (real as i64).into();
            }
        }
        (Form::Word(choices), Value::String(word)) => {
            *word = word.trim().to_lowercase().replace('_', "-");
            if !choices.contains(word) {
                let hint = words::suggestion(word, choices);
                return Err(Error::at_key(key, format!("unknown value `{word}`; {hint}")));
            }
        }
        (Form::List { item, length }, Value::Array(items))
            if length.is_none_or(|length| length == items.len()) =>
        {
            for (index, value) in items.iter_mut().enumerate() {
                normalise(&format!("{key}[{index}]"), value, item)?;
            }
        }
        (Form::List { item, length: None }, _) => {
            normalise(key, value, item)?;
            *value = Value::Array(vec![value.take()]);
        }
        (Form::Table(_) | Form::Named(_), Value::Object(entries)) => {
            // An empty value takes back what an earlier layer set.
            entries.retain(|_, value| value != "");
            for (name, value) in entries {
                let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                normalise(&key, value, form_of(&key, name, form)?)?;
            }
        }
        (Form::Either(forms), _) => {
            if let (Ok(only), false) = (Form::writable(forms).exactly_one(), value.is_null()) {
                return normalise(key, value, only);
            }
            if !forms.iter().any(|form| normalise(key, value, form).is_ok()) {
                return Err(misfit(key, value, form));
            }
        }
        _ => return Err(misfit(key, value, form)),
    }
    Ok(())
}

fn misfit(key: &str, value: &Value, form: &Form) -> Error {
    let found: String = value.to_string().chars().take(80).collect();
    Error::at_key(key, format!("expected {}, found {found}", form.description()))
}

/// The form of the entry `name` of a table, whose whole key is `key`.
fn form_of<'a>(key: &str, name: &str, table: &'a Form) -> Result<&'a Form> {
    if let Form::Named(form) = table {
        return Ok(form);
    }
    let within = |table: &'a Form| table.keys().find(|(known, _)| *known == name);
    within(table).map(|(_, form)| form).ok_or_else(|| {
        let hint = match CONFIG.keys().find(|(_, other)| within(other).is_some()) {
            Some((other, _)) => format!("`{name}` belongs under `[{other}]`"),
            None if within(&CONFIG).is_some() => format!("`{name}` belongs above the first table"),
            None => words::suggestion(name, table.keys().map(|(known, _)| known)),
        };
        Error::at_key(key, format!("unknown key; {hint}"))
    })
}

/// Whether a dotted key is one of the config's.
pub fn check_key(key: &str) -> Result<(), String> {
    let keys = (CONFIG.keys())
        .flat_map(|(table, keys)| keys.keys().map(move |(name, _)| format!("{table}.{name}")))
        .collect_vec();
    if key.starts_with("conventions.") || keys.iter().any(|known| known == key) {
        return Ok(());
    }
    Err(format!("unknown key; {}", words::suggestion(key, keys)))
}

/// Widens a schema, and those within it, to every spelling that [`normalise`] takes.
pub fn allow_spellings(schema: &mut Schema) {
    transform_subschemas(&mut allow_spellings, schema);
    let Some(own) = schema.as_object_mut() else { return };
    for (keyword, value) in own.iter_mut() {
        let entries = match (keyword.as_str(), value) {
            ("properties", Value::Object(keys)) => keys.values_mut().collect(),
            ("additionalProperties", entry @ Value::Object(_)) => vec![entry],
            _ => Vec::new(),
        };
        entries.into_iter().for_each(|entry| allow(entry, json!({ "const": "" })));
    }
    let mut value = schema.as_value().clone();
    let is = |name| {
        value["type"]
            .as_array()
            .map_or(value["type"] == name, |all| all.iter().any(|one| one == name))
    };
    let words = value["enum"].as_array().into_iter().flatten().chain([&value["const"]]);
    let words = words.filter_map(Value::as_str).map(in_any_case).join("|");
    let other = if !words.is_empty() {
        json!({ "type": "string", "pattern": format!(r"^\s*({words})\s*$") })
    } else if is("string") {
        json!({ "type": "number" })
    } else if is("array") && value["maxItems"].is_null() {
        value["items"].clone()
    } else {
        return;
    };
    allow(&mut value, other);
    *schema = value.try_into().unwrap_or_default();
}

/// Lets `schema` take what `other` takes too. Editors still find its description at the top.
fn allow(schema: &mut Value, other: Value) {
    let Value::Object(mut own) = schema.take() else { return *schema = true.into() };
    let notes = ["description", "default"].map(|note| own.shift_remove_entry(note));
    let choices = ("anyOf".to_owned(), json!([own, other]));
    *schema = notes.into_iter().flatten().chain([choices]).collect();
}

fn in_any_case(word: &str) -> String {
    let either = |letter: char| match letter {
        '-' => "[-_]".into(),
        _ => format!("[{letter}{}]", letter.to_ascii_uppercase()),
    };
    word.chars().map(either).collect()
}
