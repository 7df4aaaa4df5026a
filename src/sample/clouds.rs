//! What the report keeps of each sample: its clouds, and how many of their rows were explained.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::timeline::Horizon;

/// Under more noise than this, most rows of one scan are near some return of its neighbours.
pub const WIDE_NOISE_M: f64 = 0.1;

/// Headings in [`SampleRow::arrays`].
pub const NOT_USED: &str = "not used";
pub const VOXELS: &str = "not used (voxels)";
pub const NOT_READ: &str = "could not be read";

/// Who sees a cloud.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// The model.
    Input,
    /// The loss.
    #[default]
    Target,
    /// The sample has no other input, so the model takes its input from this cloud too.
    Both,
}

/// One sample. A field that has nothing to say is left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SampleRow {
    /// Its path under the recording's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub present: Option<String>,
    /// How many rows of `pairs` it gave.
    pub pairs: usize,
    /// Whether rows were traced to the present, so that the other scans could be placed against it.
    pub is_matched: bool,
    /// Whether another scan would have done as well for the present, and given other offsets.
    #[serde(skip_serializing_if = "is_default")]
    pub present_is_a_guess: bool,
    /// A scan that `future_id` names, in whose place the target holds others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent_future: Option<String>,
    /// The value of `sample.matrices` that maps its scans rightly, if that key is not set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unnamed_matrices: Vec<String>,
    pub clouds: Vec<CloudRow>,
    /// The other arrays, by what was made of them. In a name, `*` stands for any number.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub arrays: IndexMap<String, Vec<String>>,
}

/// One cloud of one sample.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CloudRow {
    pub name: String,
    pub role: Role,
    /// Those of the scans that it holds.
    pub offsets: Vec<Horizon>,
    /// Its rows, without padding.
    pub rows: usize,
    /// The share of its rows that nothing explains, or of its valid rows if that is larger.
    pub unexplained_share: f64,
    /// Whether any of its rays has an origin.
    pub has_origins: bool,
    /// Where the unexplained rows lie, and the likely causes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unexplained: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub padding_rows: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub query_rows: usize,
    /// The rows in compact, object-sized clumps.
    #[serde(skip_serializing_if = "is_default")]
    pub pasted_rows: usize,
    /// How far a row may lie from its return, if that is more than rounding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise_m: Option<f64>,
    /// Whether the car moved too little to tell which of its scans some rows are from.
    #[serde(skip_serializing_if = "is_default")]
    pub has_twins: bool,
    /// Where its time labels are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_problem: Option<String>,
    /// Whether later scans have larger labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels_rise: Option<bool>,
    /// The largest distance between the sensors of scans that share a label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_span_m: Option<f64>,
    /// The array that holds its origins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origins: Option<String>,
    /// The array that holds its mask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<String>,
}

impl SampleRow {
    /// Lists those of these arrays that turned out to be no cloud's origins.
    pub(crate) fn note_origins<'a>(&mut self, tables: impl Iterator<Item = &'a str>) {
        for name in tables
            .filter(|name| self.clouds.iter().all(|cloud| cloud.origins.as_deref() != Some(name)))
        {
            self.arrays.entry(NOT_USED.into()).or_default().push(name.into());
        }
    }
}

impl CloudRow {
    pub fn is_target(&self) -> bool {
        self.role != Role::Input
    }

    pub fn holds_a_later_scan(&self) -> bool {
        self.offsets.iter().any(|horizon| horizon.offset > 0)
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
