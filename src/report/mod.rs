//! The report's data, and one renderer for each format.

pub mod figures;
pub mod merge;
pub mod render;
pub mod slices;
pub mod summary;
pub mod table;
pub mod tables;
pub mod tidy;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::Xxh3;

use self::figures::overlay::Overlay;
use self::merge::Shard;
use self::slices::Slice;
use self::summary::{Floor, Stat, SummaryRow};
use crate::checks::row::{Coverage, PairRow, Unmeasured};
use crate::config::Config;
use crate::findings::{self, Audited, Evidence, Finding, Verdict};
use crate::pipeline::conventions::{CORRECTED, Conventions, RECORDED};
use crate::support::error::{Error, Result};
use crate::support::values::Both;
use crate::support::{files, limits, stats};

const SCHEMA: u32 = 1;

/// The result of an audit, as `report.json` holds it. The same inputs give the same bytes.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this layout.
    pub schema: u32,
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub protocol: Protocol,
    /// Gravest first.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// A row for each offset and convention.
    pub summary: Vec<SummaryRow>,
    /// The static-scene floor for each offset.
    pub floor: Vec<Floor>,
    pub origin_error_m: Both<Option<Stat>>,
    pub slices: Vec<Slice>,
    pub unmeasured: Vec<Unmeasured>,
    #[serde(serialize_with = "one_to_a_line")]
    pub pairs: Vec<PairRow>,
    /// Drawn from the scans, so a saved report has none.
    #[serde(skip)]
    pub(crate) overlays: Vec<Overlay>,
}

/// What someone else needs in order to get the same report.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Protocol {
    /// The version of lidar-audit.
    pub version: String,
    /// With every default filled in.
    pub config: Config,
    /// A hash of the scans, poses and recorded samples that were measured.
    pub fingerprint: String,
    /// A hash of the names and poses of all sampled pairs, which every shard of a run shares.
    pub sample_fingerprint: String,
    pub shard: Option<Shard>,
}

/// What a run measured, before it is judged.
pub(crate) struct Measured {
    pub config: Config,
    pub evidence: Evidence,
    pub sample_fingerprint: String,
    pub shard: Option<Shard>,
    pub coverage: Coverage,
    pub pairs: Vec<PairRow>,
    pub unmeasured: Vec<Unmeasured>,
}

impl Report {
    pub(crate) fn new(measured: Measured) -> Self {
        let Measured { config, evidence, sample_fingerprint, shard, coverage, pairs, unmeasured } =
            measured;
        let (findings, verdict) = findings::judge(&Audited {
            rows: &pairs,
            unmeasured: &unmeasured,
            coverage: &coverage,
            evidence,
            is_shard: shard.is_some(),
            offsets: &config.pairs.offsets,
            gated: gated(&config, evidence),
            conventions: config.conventions.as_ref().unwrap_or(&Conventions::new()),
            rays: &config.rays,
            augmentation: &config.augmentation,
            gates: &config.gates,
        });
        let groups = summary::Groups::new(&pairs, &config, evidence);
        let ((summary, floor), slices) =
            rayon::join(|| (groups.summary(), groups.floor()), || slices::slices(&groups));
        let origin_error_m = groups.origin_errors();
        let mut hash = Xxh3::new();
        pairs.iter().for_each(|row| hash.update(row.fingerprint.as_bytes()));
        let (version, fingerprint) = (env!("CARGO_PKG_VERSION").into(), hex(&hash));
        let protocol = Protocol { version, config, fingerprint, sample_fingerprint, shard };
        Self {
            schema: SCHEMA,
            verdict,
            evidence,
            protocol,
            findings,
            coverage,
            summary,
            floor,
            origin_error_m,
            slices,
            unmeasured,
            pairs,
            overlays: Vec::new(),
        }
    }

    /// Where `--out` saves the report in `folder`.
    pub(crate) fn path_in(folder: &Path) -> PathBuf {
        folder.join("report.json")
    }

    /// Reads a saved `report.json`, or the one in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            schema: serde_json::Value,
        }
        let path = path.as_ref();
        let path = &if path.is_dir() { Self::path_in(path) } else { path.into() };
        let text = files::read_text(path, limits::REPORT_BYTES)?;
        let problem = match serde_json::from_str::<Self>(&text) {
            Ok(report) if report.schema == SCHEMA => return Ok(report),
            other => other.err().map(|error| error.to_string()).unwrap_or_default(),
        };
        Err(Error::in_file(
            path,
            match serde_json::from_str(&text) {
                Ok(Head { schema }) if schema != SCHEMA => {
                    format!(
                        "the report has schema {schema}, and this version reads {SCHEMA}; upgrade lidar-audit"
                    )
                }
                _ => format!(
                    "not a whole lidar-audit report ({problem}); write one with `check --format json`"
                ),
            },
        ))
    }

    /// The convention that the verdict is about; `None` if nothing says what the pipeline does.
    pub fn gated(&self) -> Option<&str> {
        gated(&self.protocol.config, self.evidence)
    }

    /// The dataset's format, which names the report where nothing else does.
    pub(crate) fn label(&self) -> String {
        self.protocol.config.dataset.format.map_or(String::new(), |format| format.to_string())
    }

    /// The pairs that have a distance, worst first: by the gated convention's target error where
    /// that is over the gate, and then by its structure distance.
    pub(crate) fn ranked_pairs(&self) -> Vec<&PairRow> {
        let (convention, gate) =
            (self.gated().unwrap_or(CORRECTED), self.protocol.config.gates.max_target_error_m);
        let badness = |row: &PairRow| {
            let own = row.conventions.get(convention)?;
            let misplaced = own.target_error_m().filter(|&error| error > gate);
            Some(
                [misplaced.unwrap_or(0.0), own.structure_distance_m().or(own.distance_m())?]
                    .map(stats::sort_key),
            )
        };
        let mut ranked: Vec<_> =
            self.pairs.iter().filter_map(|row| Some((badness(row)?, row))).collect();
        ranked.sort_by_key(|(badness, _)| std::cmp::Reverse(*badness));
        ranked.into_iter().map(|(_, row)| row).collect()
    }
}

pub(crate) fn gated(config: &Config, evidence: Evidence) -> Option<&str> {
    match evidence {
        Evidence::Declared => config.pose.convention.as_deref(),
        Evidence::Recorded => Some(RECORDED),
    }
}

pub(crate) fn hex(hash: &Xxh3) -> String {
    format!("{:016x}", hash.digest())
}

/// Indented rows would be three times the size, and no easier to search or compare.
fn one_to_a_line<S: Serializer>(rows: &[PairRow], serializer: S) -> Result<S::Ok, S::Error> {
    use serde::ser::SerializeSeq;
    let mut sequence = serializer.serialize_seq(Some(rows.len()))?;
    for row in rows {
        sequence
            .serialize_element(&serde_json::value::to_raw_value(row).map_err(S::Error::custom)?)?;
    }
    sequence.end()
}
