//! Counts steps in time between frames, in keyframes or in sweeps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Dataset;
use super::pairs::Frames;
use super::sequence::FrameId;

/// What an offset counts.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OffsetUnit {
    /// In a dataset without sweeps, every scan is a keyframe.
    #[default]
    Keyframes,
    /// Every scan, whether it is a keyframe or not.
    Sweeps,
}

/// An offset with its unit.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Horizon {
    pub unit: OffsetUnit,
    pub offset: i32,
}

/// Keyframes are the usual unit, and go unnamed.
impl std::fmt::Display for Horizon {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.unit {
            OffsetUnit::Keyframes => write!(formatter, "{}", self.offset),
            OffsetUnit::Sweeps if self.offset.abs() == 1 => {
                write!(formatter, "{} sweep", self.offset)
            }
            OffsetUnit::Sweeps => write!(formatter, "{} sweeps", self.offset),
        }
    }
}

impl Dataset {
    /// The unit in which steps from this frame are counted.
    pub fn unit_at(&self, id: FrameId) -> OffsetUnit {
        let sequence = &self.sequences[id.sequence];
        let has_sweeps = sequence.keyframes.len() < sequence.frames.len();
        if has_sweeps && (self.counted == Frames::All || !self.frame(id).is_keyframe) {
            OffsetUnit::Sweeps
        } else {
            OffsetUnit::Keyframes
        }
    }

    /// Whether `pairs.frames` chooses this frame.
    pub fn is_counted(&self, id: FrameId) -> bool {
        self.counted == Frames::All || self.frame(id).is_keyframe
    }

    /// The frame `offset` after `id` in its sequence, among those that `pairs.frames` chooses.
    pub fn step(&self, id: FrameId, offset: i32) -> Option<FrameId> {
        self.step_in(self.unit_at(id), id, offset)
    }

    /// The frame `offset` keyframes or sweeps after `id`.
    pub fn step_in(&self, unit: OffsetUnit, id: FrameId, offset: i32) -> Option<FrameId> {
        if offset == 0 {
            return Some(id);
        }
        let sequence = &self.sequences[id.sequence];
        let position = self.position(unit, id)?.checked_add_signed(offset as isize)?;
        let index = match unit {
            OffsetUnit::Keyframes => *sequence.keyframes.get(position)?,
            OffsetUnit::Sweeps => Some(position).filter(|&index| index < sequence.frames.len())?,
        };
        Some(FrameId { index, ..id })
    }

    /// The steps from one frame to another: keyframes if both are, and otherwise sweeps. Frames of
    /// different sequences count as 0 apart.
    pub fn horizon(&self, from: FrameId, to: FrameId) -> Horizon {
        if from.sequence != to.sequence {
            return Horizon { unit: self.unit_at(from), offset: 0 };
        }
        let unit = self.unit_at(from).max(self.unit_at(to));
        let [from, to] = [from, to].map(|id| self.position(unit, id).unwrap_or(0) as i64);
        Horizon { unit, offset: (to - from) as i32 }
    }

    /// The median time that one step takes in this frame's sequence.
    pub fn usual_step_s(&self, id: FrameId, unit: OffsetUnit) -> Option<f64> {
        let sequence = &self.sequences[id.sequence];
        match unit {
            OffsetUnit::Keyframes => sequence.keyframe_step_s,
            OffsetUnit::Sweeps => sequence.frame_step_s,
        }
    }

    fn position(&self, unit: OffsetUnit, id: FrameId) -> Option<usize> {
        match unit {
            OffsetUnit::Keyframes => {
                self.sequences[id.sequence].keyframes.binary_search(&id.index).ok()
            }
            OffsetUnit::Sweeps => Some(id.index),
        }
    }
}
