//! The keys at which two trees of values differ.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

/// One key whose value is not the same in two arms.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Difference {
    pub key: String,
    /// `None` where that side does not have the key.
    pub a: Option<Value>,
    pub b: Option<Value>,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [a, b] = [&self.a, &self.b]
            .map(|side| side.as_ref().map_or("(absent)".into(), Value::to_string));
        write!(formatter, "{}: {a} -> {b}", self.key)
    }
}

pub fn differences(a: &Value, b: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    collect(String::new(), Some(a), Some(b), &mut found);
    found
}

fn collect(key: String, a: Option<&Value>, b: Option<&Value>, found: &mut Vec<Difference>) {
    match (a, b) {
        (Some(Value::Object(a)), Some(Value::Object(b))) => {
            for name in a.keys().chain(b.keys().filter(|name| !a.contains_key(*name))) {
                let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                collect(key, a.get(name), b.get(name), found);
            }
        }
        // A list of tables is compared item by item, and a list of numbers or names as one value.
        (Some(Value::Array(a)), Some(Value::Array(b)))
            if a.iter().chain(b).any(Value::is_object) =>
        {
            for index in 0..a.len().max(b.len()) {
                collect(format!("{key}[{index}]"), a.get(index), b.get(index), found);
            }
        }
        (Some(a), Some(b)) if is_same(a, b) => {}
        _ => found.push(Difference { key, a: a.cloned(), b: b.cloned() }),
    }
}

/// Equality in which 1 is 1.0.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        _ => a == b,
    }
}
