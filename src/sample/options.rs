//! The `[sample]` table, which overrides what the audit makes of a recorded sample's arrays.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::{Transform, Vector};
use crate::support::error::{Result, require};

/// The roles of a recorded sample's arrays. A name also covers the arrays nested under it, and `*`
/// stands for any number.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SampleOptions {
    /// Clouds that the model sees.
    pub inputs: Vec<String>,
    /// Clouds that the loss sees.
    pub targets: Vec<String>,
    /// Ray origins: one for a cloud, a row for each label, or a row for each ray.
    pub origins: Vec<String>,
    /// Arrays that say which time each row of a cloud is from.
    pub labels: Vec<String>,
    /// The pipeline's own masks, true for the rows that count.
    pub valid: Vec<String>,
    /// The model maps each scan by these.
    pub matrices: Vec<String>,
    /// The array that holds the present's id.
    pub present: Option<String>,
    /// Arrays to leave out.
    pub ignore: Vec<String>,
    /// For normalised or voxel coordinates: one length, or one for each of x, y and z.
    pub metres_per_unit: Vec<f64>,
    /// Where those coordinates are zero.
    pub zero_m: Option<[f64; 3]>,
}

impl SampleOptions {
    pub fn validate(&self) -> Result<()> {
        let is_length = |length: &f64| (1e-6..=1e6).contains(length);
        let fits = matches!(self.metres_per_unit.len(), 0 | 1 | 3)
            && self.metres_per_unit.iter().all(is_length);
        require(fits, "sample.metres_per_unit", "expected one length above 0, or three")?;
        let has_unit = self.zero_m.is_none() || !self.metres_per_unit.is_empty();
        require(has_unit, "sample.zero_m", "it goes with `sample.metres_per_unit`; set that too")
    }

    /// The keys that give arrays a role, each with the names that it lists.
    pub fn roles(&self) -> [(&'static str, &[String]); 7] {
        [
            ("inputs", &self.inputs),
            ("targets", &self.targets),
            ("origins", &self.origins),
            ("labels", &self.labels),
            ("valid", &self.valid),
            ("matrices", &self.matrices),
            ("present", self.present.as_slice()),
        ]
    }

    /// Only for applying to points: with three lengths it is no similarity.
    pub fn metres_from_units(&self) -> Option<Transform> {
        let lengths = self.metres_per_unit.iter().copied().cycle().take(3);
        let scales = Transform::from_scales(Vector::from_vec(
            Some(Vec::from_iter(lengths)).filter(|lengths| !lengths.is_empty())?,
        ));
        Some(scales.with_translation(self.zero_m.unwrap_or_default().into()))
    }
}

/// Whether one of `patterns` is the array's name, or that of a value which holds it.
pub fn lists(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| covers(pattern, name))
}

pub fn covers(pattern: &str, name: &str) -> bool {
    let mut rest = name;
    for (index, piece) in pattern.trim().split('*').enumerate() {
        let after_number = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        if index > 0 && after_number.len() == rest.len() {
            return false;
        }
        match (if index > 0 { after_number } else { rest }).strip_prefix(piece) {
            Some(after) => rest = after,
            None => return false,
        }
    }
    rest.is_empty() || rest.starts_with('.')
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_pattern_covers_nested_arrays_and_numbers() {
        for (pattern, name, expected) in [
            ("1", "1", true),
            ("1", "1.0", true),
            ("1", "10", false),
            ("pose", "pose0", false),
            ("pose*", "pose12", true),
            ("pose*", "pose", false),
            ("metas.*.pose", "metas.4.pose", true),
            ("metas.*.pose", "metas.a.pose", false),
        ] {
            assert_eq!(covers(pattern, name), expected, "{pattern} and {name}");
        }
    }
}
