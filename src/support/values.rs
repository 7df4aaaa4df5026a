//! Config values that several stages share.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A number of things, or all of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    Count(usize),
    All,
}

impl Amount {
    pub fn limit(self) -> usize {
        match self {
            Self::Count(count) => count,
            Self::All => usize::MAX,
        }
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Count(count) => count.serialize(serializer),
            Self::All => serializer.serialize_str("all"),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match value.as_u64().and_then(|count| usize::try_from(count).ok()) {
            Some(count) if count > 0 => Ok(Self::Count(count)),
            _ if value == "all" => Ok(Self::All),
            _ => Err(D::Error::custom(format!(
                "expected a whole number from 1, or \"all\", found {value}"
            ))),
        }
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": "all" }] })
    }
}

/// A path that reports show as it was written, so that they are the same on every machine.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct WrittenPath {
    pub written: String,
    /// The folder that it is relative to.
    #[serde(skip)]
    pub base: PathBuf,
}

impl WrittenPath {
    pub fn new(written: impl AsRef<Path>) -> Self {
        Self { written: written.as_ref().to_string_lossy().into_owned(), base: PathBuf::new() }
    }

    pub fn resolved(&self) -> PathBuf {
        super::files::resolve(&self.base, &self.written)
    }
}

/// A value for each scan of a pair.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Both<T> {
    pub present: T,
    pub future: T,
}

impl<T> Both<T> {
    pub(crate) fn into_array(self) -> [T; 2] {
        [self.present, self.future]
    }
}

impl<T> From<[T; 2]> for Both<T> {
    fn from([present, future]: [T; 2]) -> Self {
        Self { present, future }
    }
}
