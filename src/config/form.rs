//! What each key of an audit config takes, as the config's JSON Schema says.

use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::Value;

/// The form of a whole config. A new key needs nothing here, since its type gives its schema.
pub static CONFIG: LazyLock<Form> = LazyLock::new(|| {
    let schema = schemars::schema_for!(super::Config).to_value();
    Form::of(&schema, &schema)
});

#[derive(Debug, Clone)]
pub enum Form {
    Any,
    Null,
    Flag,
    Number,
    Whole {
        least: Option<i64>,
    },
    Text,
    /// One of a fixed list of lower-case words.
    Word(Vec<String>),
    List {
        item: Box<Form>,
        length: Option<usize>,
    },
    Table(Vec<(String, Form)>),
    /// A table whose keys the user names.
    Named(Box<Form>),
    Either(Vec<Form>),
}

impl Form {
    fn of(schema: &Value, root: &Value) -> Self {
        let inner = |schema| Self::of(schema, root);
        let all = |key: &str| match &schema[key] {
            Value::Array(items) => items.as_slice(),
            Value::Null => &[],
            one => std::slice::from_ref(one),
        };
        if let Some(target) = schema["$ref"].as_str().and_then(|to| root.pointer(&to[1..])) {
            return inner(target);
        }
        let words = all("enum").iter().chain(all("const")).filter_map(Value::as_str);
        let words = words.map_into().collect_vec();
        if !words.is_empty() {
            return Self::Word(words);
        }
        let of_type = |name: &Value| match (name.as_str(), schema["properties"].as_object()) {
            (Some("null"), _) => Self::Null,
            (Some("boolean"), _) => Self::Flag,
            (Some("number"), _) => Self::Number,
            (Some("integer"), _) => Self::Whole { least: schema["minimum"].as_i64() },
            (Some("string"), _) => Self::Text,
            (Some("array"), _) => Self::List {
                item: inner(&schema["items"]).into(),
                length: schema["maxItems"].as_u64().map(|length| length as usize),
            },
            (_, Some(keys)) => {
                Self::Table(keys.iter().map(|(name, key)| (name.clone(), inner(key))).collect())
            }
            (_, None) => Self::Named(inner(&schema["additionalProperties"]).into()),
        };
        let choices = all("anyOf").iter().chain(all("oneOf")).map(inner);
        let joined = choices.chain(all("type").iter().map(of_type)).coalesce(|a, b| match (a, b) {
            (Self::Word(a), Self::Word(b)) => Ok(Self::Word([a, b].concat())),
            apart => Err(apart),
        });
        match joined.at_most_one() {
            Ok(only) => only.unwrap_or(Self::Any),
            Err(several) => Self::Either(several.collect()),
        }
    }

    /// A table's keys, each with its form.
    pub fn keys(&self) -> impl Iterator<Item = (&String, &Self)> {
        let keys = if let Self::Table(keys) = self { Some(keys) } else { None };
        keys.into_iter().flatten().map(|(name, form)| (name, form))
    }

    /// What follows "expected" in a message.
    pub fn description(&self) -> String {
        match self {
            Self::Any | Self::Null => "a value".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a number".into(),
            Self::Whole { least: None } => "a whole number".into(),
            Self::Whole { least: Some(least) } => format!("a whole number from {least}"),
            Self::Text => "a string".into(),
            Self::Word(words) => words.iter().map(|word| format!("\"{word}\"")).join(" or "),
            Self::List { length: None, .. } => "a list".into(),
            Self::List { length: Some(length), .. } => format!("a list of {length} items"),
            Self::Table(_) | Self::Named(_) => "a table".into(),
            Self::Either(forms) => Self::writable(forms).map(Self::description).join(", or "),
        }
    }

    /// Those that TOML can spell, which has no null.
    pub fn writable(forms: &[Self]) -> impl Iterator<Item = &Self> {
        forms.iter().filter(|form| !matches!(form, Self::Null))
    }
}
