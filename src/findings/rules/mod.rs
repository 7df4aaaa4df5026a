//! A file for each rule, which holds its test, its message and its explanation.

mod augmented_before_mapping;
mod code_not_observed;
mod future_from_other_sequence;
mod future_in_input;
mod future_misplaced;
mod future_not_augmented;
mod future_rays_starved;
mod infos_differ_from_tables;
mod label_spans_origins;
mod labels_unreadable;
mod mounting_published;
mod no_motion;
mod objects_pasted;
mod origin_at_other_lidar;
mod origin_misplaced;
mod origins_not_exercised;
mod own_odometry;
mod pairs_skipped;
mod pipeline_undeclared;
mod pose_fault_present;
mod poses_disagree_with_scans;
mod poses_not_confirmed;
mod rays_hit_ego;
mod rows_unexplained;
mod samples_unmatched;
mod scan_unreadable;
mod sweep_misplaced;
mod time_gap;
mod time_label_wrong;
mod turns_not_exercised;
mod wrong_horizon;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Rule;

/// A finding's name.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    FutureRaysStarved,
    FutureMisplaced,
    SweepMisplaced,
    PoseFaultPresent,
    InfosDifferFromTables,
    OriginMisplaced,
    FutureNotAugmented,
    AugmentedBeforeMapping,
    FutureFromOtherSequence,
    FutureInInput,
    WrongHorizon,
    TimeLabelWrong,
    RaysHitEgo,
    ScanUnreadable,
    PipelineUndeclared,
    NoMotion,
    PosesDisagreeWithScans,
    SamplesUnmatched,
    RowsUnexplained,
    PairsSkipped,
    TimeGap,
    OriginAtOtherLidar,
    LabelSpansOrigins,
    TurnsNotExercised,
    PosesNotConfirmed,
    OriginsNotExercised,
    LabelsUnreadable,
    MountingPublished,
    ObjectsPasted,
    OwnOdometry,
    CodeNotObserved,
}

impl Code {
    pub(crate) fn rule(self) -> Rule {
        match self {
            Self::FutureRaysStarved => future_rays_starved::RULE,
            Self::FutureMisplaced => future_misplaced::RULE,
            Self::SweepMisplaced => sweep_misplaced::RULE,
            Self::PoseFaultPresent => pose_fault_present::RULE,
            Self::InfosDifferFromTables => infos_differ_from_tables::RULE,
            Self::OriginMisplaced => origin_misplaced::RULE,
            Self::FutureNotAugmented => future_not_augmented::RULE,
            Self::AugmentedBeforeMapping => augmented_before_mapping::RULE,
            Self::FutureFromOtherSequence => future_from_other_sequence::RULE,
            Self::FutureInInput => future_in_input::RULE,
            Self::WrongHorizon => wrong_horizon::RULE,
            Self::TimeLabelWrong => time_label_wrong::RULE,
            Self::RaysHitEgo => rays_hit_ego::RULE,
            Self::ScanUnreadable => scan_unreadable::RULE,
            Self::PipelineUndeclared => pipeline_undeclared::RULE,
            Self::NoMotion => no_motion::RULE,
            Self::PosesDisagreeWithScans => poses_disagree_with_scans::RULE,
            Self::SamplesUnmatched => samples_unmatched::RULE,
            Self::RowsUnexplained => rows_unexplained::RULE,
            Self::PairsSkipped => pairs_skipped::RULE,
            Self::TimeGap => time_gap::RULE,
            Self::OriginAtOtherLidar => origin_at_other_lidar::RULE,
            Self::LabelSpansOrigins => label_spans_origins::RULE,
            Self::TurnsNotExercised => turns_not_exercised::RULE,
            Self::PosesNotConfirmed => poses_not_confirmed::RULE,
            Self::OriginsNotExercised => origins_not_exercised::RULE,
            Self::LabelsUnreadable => labels_unreadable::RULE,
            Self::MountingPublished => mounting_published::RULE,
            Self::ObjectsPasted => objects_pasted::RULE,
            Self::OwnOdometry => own_odometry::RULE,
            Self::CodeNotObserved => code_not_observed::RULE,
        }
    }
}
