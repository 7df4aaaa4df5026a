//! Writes a config as a commented audit config, for `init`.

use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::Key;
use toml_edit::ser::ValueSerializer;

use super::Config;
use crate::support::error::{Error, Result};
use crate::support::values::WrittenPath;
use crate::support::words;
use crate::training;

const HEADER: &str = "\
# An audit config. Save it in the folder where it was printed: its paths start there.
# Each value says where it came from, and docs/config.md describes every key.
";
const COPY_NOTE: &str = "This copies the training config as it is today. To follow it instead, put
`training = \"its path\"` here, and keep only your own answers below.";
/// Where a comment starts, if the value leaves room.
const COMMENT_COLUMN: usize = 44;

/// A key that only the pipeline's code can answer: the key, the question, and an example answer.
const QUESTIONS: [(&str, &str, Option<&str>); 5] = [
    ("pairs.offsets", "How many frames after the present is each future?", None),
    (
        "pose.convention",
        "How does the pipeline map the future into the present's frame: \"corrected\", \"none\",\n\
         or a fault from `lidar-audit explain`? Without an answer or a recording, nothing passes.",
        Some("\"corrected\""),
    ),
    ("rays.count", "How many rays does it draw from each future scan: a number, or \"all\"?", None),
    (
        "rays.mask",
        "Which rays count: \"endpoint\", \"endpoint-xy\", \"segment\" or \"ray\" in the volume?",
        None,
    ),
    (
        "augmentation.skips",
        "Do ray origins move with their points? List what the steps leave behind, of\n\
         \"present-origin\", \"future-origin\" and \"future-points\"; [] says that everything moves.\n\
         With steps, and without an answer or a recording, nothing passes.",
        Some("[]"),
    ),
];

/// What a list means, said above it when it has items.
const REMARKS: [(&str, &str); 3] = [
    (
        "unaudited",
        "Training reads these, and this audit does not. See to each and empty this list, or pass a\n\
         recording; until then nothing passes.",
    ),
    (
        "augmentation.unknown",
        "These may move points, and are not understood. Describe them in `steps` and empty this\n\
         list, or pass a recording; until then nothing passes.",
    ),
    ("augmentation.not_modelled", "These change single objects or points, and are only listed."),
];

/// Keys whose default is no value, with what is done then.
const FALLBACKS: [(&str, &str); 2] = [
    ("dataset.format", "default: from the layout"),
    ("rays.volume", "default: the usual one for the dataset"),
];

/// TOML that, saved in the current folder, loads as `config`.
pub fn render(config: &Config) -> Result<String> {
    let mut moved = config.clone();
    from_current_folder(&mut moved.dataset.path);
    moved.dataset.infos.iter_mut().for_each(from_current_folder);
    let (values, defaults) = (tables(&moved)?, tables(&Config::default())?);
    let mut page = Page { config, text: HEADER.into() };
    if config.places.has_imports() {
        page.comment(COPY_NOTE);
    }
    // In TOML, the keys of no table come first.
    for (key, value) in values.iter().filter(|(_, value)| value.is_array()) {
        page.entry(key, key, value, None)?;
    }
    for (table, entries) in &values {
        let Some(entries) = entries.as_object() else { continue };
        page.text += &format!("\n[{table}]\n");
        for (name, value) in entries {
            let default = defaults.get(table).and_then(|table| table.get(name));
            page.entry(&format!("{table}.{name}"), &key_text(name), value, default)?;
        }
    }
    Ok(page.text)
}

fn tables(config: &Config) -> Result<Map<String, Value>> {
    serde_json::to_value(config).and_then(serde_json::from_value).map_err(Error::new)
}

fn from_current_folder(path: &mut WrittenPath) {
    if !path.written.starts_with('~') {
        let joined = training::joined(&path.base, &path.written).to_string_lossy().into_owned();
        let needs_dot = joined.is_empty() || joined.starts_with('~');
        path.written = if needs_dot { format!("./{joined}") } else { joined };
    }
}

struct Page<'a> {
    config: &'a Config,
    text: String,
}

impl Page<'_> {
    fn entry(
        &mut self,
        key: &str,
        name: &str,
        value: &Value,
        default: Option<&Value>,
    ) -> Result<()> {
        let is_stated = !value.is_null() && (self.config.places.has(key) || default != Some(value));
        if !is_stated {
            return self.unstated(key, name, value);
        }
        let items = value.as_array().map(Vec::as_slice).unwrap_or_default();
        let remark = lookup(&REMARKS, key).filter(|_| !items.is_empty());
        self.comment(remark.unwrap_or_default());
        if remark.is_none() && !items.iter().any(Value::is_object) {
            self.line(&format!("{name} = {}", inline(value)?), &self.source(key));
            return Ok(());
        }
        self.text += &format!("{name} = [\n");
        for (index, item) in items.iter().enumerate() {
            self.line(&format!("  {},", inline(item)?), &self.source(&format!("{key}[{index}]")));
        }
        self.text += "]\n";
        Ok(())
    }

    /// Commented out, so that saving the page states nothing new.
    fn unstated(&mut self, key: &str, name: &str, default: &Value) -> Result<()> {
        let question = QUESTIONS.iter().find(|(asked, ..)| *asked == key);
        if let Some((_, question, _)) = question {
            self.comment(&format!("QUESTION: {question}"));
        }
        if let Some((_, _, Some(example))) = question {
            self.line(&format!("# {name} = {example}"), "an example; there is no default");
        } else if let Some(fallback) = lookup(&FALLBACKS, key) {
            self.line(&format!("# {name}"), fallback);
        } else if !default.is_null() {
            self.line(&format!("# {name} = {}", inline(default)?), "default");
        }
        Ok(())
    }

    fn source(&self, key: &str) -> String {
        match self.config.places.of(key).filter(|place| !place.label.is_empty()) {
            Some(place) if place.note.is_empty() => place.label.clone(),
            Some(place) => format!("{} ({})", place.label, place.note),
            None => "the command line".into(),
        }
    }

    fn comment(&mut self, text: &str) {
        text.lines().for_each(|line| self.text += &format!("# {line}\n"));
    }

    fn line(&mut self, code: &str, comment: &str) {
        self.text += &format!("{code:<COMMENT_COLUMN$}  # {}\n", words::printable(comment));
    }
}

fn lookup(texts: &[(&str, &'static str)], key: &str) -> Option<&'static str> {
    texts.iter().find(|(listed, _)| *listed == key).map(|(_, text)| *text)
}

fn inline(value: &Value) -> Result<String> {
    let text = value.serialize(ValueSerializer::new()).map_err(Error::new)?.to_string();
    Ok(plain_or_escaped(text, value))
}

fn key_text(name: &str) -> String {
    plain_or_escaped(Key::new(name).to_string(), &name.into())
}

/// toml_edit writes line breaks and direction marks as they are, where they could hide text. Strings
/// and lists in JSON are TOML too, and there any character can be escaped.
fn plain_or_escaped(toml: String, value: &Value) -> String {
    if !toml.contains(words::is_hidden) {
        return toml;
    }
    let escaped = |one: char| match words::is_hidden(one) {
        true => format!("\\u{:04x}", one as u32),
        false => one.into(),
    };
    value.to_string().chars().map(escaped).collect()
}
