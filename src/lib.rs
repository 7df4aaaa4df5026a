//! Audits the geometry of future-frame supervision in lidar training pipelines: how many future
//! rays pass the validity mask, where the future scan lands, and whether ray origins move with
//! their points.
//!
//! ```
//! use lidar_audit::{CheckOptions, Config, Format, Verdict};
//!
//! let config = Config::load("configs/once.toml", &["rays.count=940".into()])?;
//! let report = lidar_audit::check(&config, &CheckOptions::default(), &())?;
//! println!("{}", report.render(Format::Text)?);
//! assert_eq!(report.verdict, Verdict::Pass);
//! # Ok::<(), lidar_audit::Error>(())
//! ```

// Each module imports only from those above it.
mod support;

mod geometry;

mod dataset;

mod reference;

mod sample;

mod attribute;

mod checks;

mod findings;

mod training;

mod config;

mod report;

mod audit;
mod compare;
mod identify;
mod simulate;

pub mod cli;
#[cfg(feature = "python")]
mod python;

pub use audit::merge::merge;
pub use audit::{CheckOptions, check};
pub use config::Config;
pub use findings::{Code, Evidence, Finding, Severity, Verdict};
pub use reference::faults::Fault;
pub use report::Report;
pub use report::render::Format;
pub use report::shard::Shard;
pub use support::error::{Error, Result};
pub use support::progress::Progress;

/// The parts of a [`Report`]. `docs/metrics.md` defines each figure.
pub mod figures {
    pub use crate::checks::distance::{Placement, Spread};
    pub use crate::checks::origins::OtherLidar;
    pub use crate::checks::origins::{OriginCause, OriginCheck};
    pub use crate::checks::rays::RayCounts;
    pub use crate::checks::row::{ConventionRow, Coverage, PairRow, Unmeasured};
    pub use crate::checks::supervision::{OverRays, Supervision};
    pub use crate::dataset::pairs::SetAside;
    pub use crate::dataset::sequence::Skip;
    pub use crate::dataset::timeline::{Horizon, OffsetUnit};
    pub use crate::findings::WorstPair;
    pub use crate::geometry::motion::Motion;
    pub use crate::reference::infos::{InfoCheck, Mappings};
    pub use crate::reference::poses::{PoseCheck, Rereading};
    pub use crate::report::Protocol;
    pub use crate::report::clouds::CloudSummary;
    pub use crate::report::slices::{Mean, Slice, SliceBy, SliceFigures};
    pub use crate::report::summary::{Floor, RaySummary, Stat, SummaryRow};
    pub use crate::sample::attribution::FutureAugmentation;
    pub use crate::sample::attribution::RecordedRow;
    pub use crate::sample::clouds::{CloudRow, Role, SampleRow};
    pub use crate::support::values::Both;
}

/// What the benchmarks and the fuzz targets reach into. It is no part of the API.
#[doc(hidden)]
pub mod internals {
    pub use crate::attribute::fit::find as find_similarity;
    pub use crate::attribute::fit::probes::Probes;
    pub use crate::attribute::layout::{Layout, SmallArrays};
    pub use crate::dataset::infos::sequences as read_infos;
    pub use crate::dataset::las_scan::read_points as read_las_scan;
    pub use crate::dataset::pairs::Frames;
    pub use crate::dataset::pcd_scan::read_points as read_pcd_scan;
    pub use crate::dataset::ply_scan::read_points as read_ply_scan;
    pub use crate::dataset::pose_file::parse_poses;
    pub use crate::dataset::raw::read_points as read_raw_scan;
    pub use crate::dataset::scan::Scan;
    pub use crate::geometry::Transform;
    pub use crate::geometry::registration::{register, screen};
    pub use crate::geometry::search::ScanTree;
    pub use crate::sample::file::read as read_sample;
    pub use crate::training::resolved as resolve_training_config;
}
