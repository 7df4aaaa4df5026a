//! Takes the spellings of a value that can only mean one thing: `nuScenes`, `3` for `[3]`.

use serde_json::{Map, Value};

use crate::support::words;

/// Keys whose values come from a fixed list of lower-case words.
const WORDS: [&str; 15] = [
    "dataset.format",
    "dataset.quaternion",
    "dataset.poses",
    "dataset.points_frame",
    "pairs.frames",
    "pairs.sample",
    "pairs.supervision",
    "conventions",
    "rays.count",
    "rays.mask",
    "rays.frame",
    "augmentation.skips",
    "augmentation.steps",
    "gates.allow",
    "gates.deny",
];
const LISTS: [&str; 7] = [
    "dataset.sequences",
    "pairs.offsets",
    "pairs.only",
    "conventions",
    "augmentation.skips",
    "gates.allow",
    "gates.deny",
];
/// Keys whose values are names, which may be all digits.
const NAMES: [&str; 5] =
    ["dataset.path", "dataset.split", "dataset.version", "dataset.sequences", "pairs.only"];

pub fn normalise(tree: &mut Map<String, Value>) {
    for (table, entries) in tree {
        let Some(entries) = entries.as_object_mut() else { continue };
        // An empty value takes back what an earlier layer set.
        entries.retain(|_, value| value != "");
        for (name, value) in entries {
            let key = format!("{table}.{name}");
            let is_among = |keys: &[&str]| keys.contains(&&*key) || keys.contains(&&**table);
            if is_among(&LISTS) && !value.is_array() {
                *value = Value::Array(vec![value.take()]);
            }
            each_leaf(value, &|leaf| match leaf {
                Value::String(word) if is_among(&WORDS) => {
                    *word = word.trim().to_lowercase().replace('_', "-")
                }
                Value::Number(number) if is_among(&NAMES) => *leaf = number.to_string().into(),
                _ => {}
            });
        }
    }
}

fn each_leaf(value: &mut Value, change: &impl Fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_leaf(item, change)),
        Value::Object(entries) => entries.values_mut().for_each(|item| each_leaf(item, change)),
        leaf => change(leaf),
    }
}

/// Whether a dotted key is one of the config's.
pub fn check_key(key: &str) -> Result<(), String> {
    let defaults = serde_json::to_value(super::Config::default()).unwrap_or_default();
    let tables = defaults.as_object().into_iter().flatten();
    let keys = tables.flat_map(|(table, keys)| {
        keys.as_object().into_iter().flatten().map(move |(name, _)| format!("{table}.{name}"))
    });
    let keys: Vec<String> = keys.collect();
    if key.starts_with("conventions.") || keys.iter().any(|known| known == key) {
        return Ok(());
    }
    Err(format!("unknown key; {}", words::suggestion(key, keys)))
}

/// The table that has the key `name`, for one that was written at `key`, under another heading.
pub fn other_table_with(key: &str, name: &str) -> Option<String> {
    let defaults = serde_json::to_value(super::Config::default()).ok()?;
    let has_it =
        |(table, keys): &(&String, &Value)| keys.get(name).is_some() && !key.starts_with(*table);
    defaults.as_object()?.iter().find(has_it).map(|(table, _)| table.clone())
}
