//! The report's data, and one renderer for each format.

pub mod clouds;
pub mod figures;
pub mod naming;
pub mod overview;
pub mod paper;
pub mod pictures;
pub mod render;
pub mod selection;
pub mod shard;
pub mod slices;
mod stored;
pub mod summary;
pub mod table;
pub mod tables;
pub mod tidy;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::Xxh3;

use self::clouds::CloudSummary;
use self::pictures::Picture;
use self::shard::Shard;
use self::slices::Slice;
use self::summary::{Floor, Stat, SummaryRow};
use crate::checks::hex;
use crate::checks::row::{Coverage, PairRow, Unmeasured};
use crate::config::Config;
use crate::findings::{Audited, Evidence, Finding, Judgement, Verdict};
use crate::sample::clouds::SampleRow;
use crate::sample::played::conventions::Conventions;
use crate::support::stats;
use crate::support::values::Both;
use indexmap::IndexMap;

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
    /// What the verdict does not cover.
    #[serde(default)]
    pub not_checked: Vec<String>,
    pub coverage: Coverage,
    /// What was made of each array of points, over all samples.
    #[serde(default)]
    pub clouds: Vec<CloudSummary>,
    /// The samples' other arrays, by what was made of them.
    #[serde(default)]
    pub arrays: IndexMap<String, Vec<String>>,
    /// A row for each offset and convention.
    pub summary: Vec<SummaryRow>,
    /// The static-scene floor for each offset.
    pub floor: Vec<Floor>,
    pub origin_error_m: Both<Option<Stat>>,
    pub slices: Vec<Slice>,
    pub unmeasured: Vec<Unmeasured>,
    #[serde(default, serialize_with = "one_to_a_line")]
    pub samples: Vec<SampleRow>,
    /// A row for each part of each sample, but the present.
    #[serde(serialize_with = "one_to_a_line")]
    pub pairs: Vec<PairRow>,
    /// Only a shard stores its pictures, for `merge`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) shard_pictures: Vec<Picture>,
    #[serde(skip)]
    pub(crate) pictures: Vec<Picture>,
    /// The names that the user gave to conventions, by their keys.
    #[serde(skip)]
    pub(crate) row_names: IndexMap<String, String>,
}

/// What someone else needs in order to get the same report.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Protocol {
    /// The version of lidar-audit.
    pub version: String,
    /// With every default filled in.
    pub config: Config,
    /// The keys of `config` that nothing stated, and whose defaults are only our guess.
    #[serde(default)]
    pub assumed: Vec<String>,
    /// The conventions whose faults are our guess from a reported symptom.
    #[serde(default)]
    pub guessed_conventions: Vec<String>,
    /// The keys of the rays' mask that a training config gave, each with its name and line there.
    #[serde(default)]
    pub from_training: IndexMap<String, String>,
    /// A hash of the scans, poses and recorded samples that were measured.
    pub fingerprint: String,
    /// A hash of the names and poses of all sampled pairs, which every shard of a run shares.
    pub sample_fingerprint: String,
    pub shard: Option<Shard>,
}

/// What a run measured, before it is judged.
pub(crate) struct Measured {
    pub config: Config,
    pub assumed: Vec<String>,
    pub from_training: IndexMap<String, String>,
    pub evidence: Evidence,
    pub sample_fingerprint: String,
    pub shard: Option<Shard>,
    pub coverage: Coverage,
    pub samples: Vec<SampleRow>,
    pub pairs: Vec<PairRow>,
    pub unmeasured: Vec<Unmeasured>,
}

impl Measured {
    pub fn audited(&self) -> Audited<'_> {
        static NONE: LazyLock<Conventions> = LazyLock::new(Conventions::new);
        let config = &self.config;
        Audited {
            samples: &self.samples,
            rows: &self.pairs,
            unmeasured: &self.unmeasured,
            coverage: &self.coverage,
            evidence: self.evidence,
            is_shard: self.shard.is_some(),
            gated: config.gated(self.evidence),
            own_row: config.own_row(self.evidence),
            conventions: config.conventions.as_ref().unwrap_or(&NONE),
            pairs: &config.pairs,
            rays: &config.rays,
            volume_is_assumed: self.assumed.iter().any(|key| key == "rays.volume"),
            augmentation: &config.augmentation,
            unaudited: &config.unaudited,
            gates: &config.gates,
        }
    }
}

impl Report {
    pub(crate) fn new(
        measured: Measured,
        Judgement { findings, verdict, not_checked }: Judgement,
    ) -> Self {
        let Measured {
            config,
            assumed,
            from_training,
            evidence,
            sample_fingerprint,
            shard,
            coverage,
            samples,
            pairs,
            unmeasured,
        } = measured;
        let groups = summary::Groups::new(&pairs, &config, evidence);
        let ((summary, floor), slices) =
            rayon::join(|| (groups.summary(), groups.floor()), || slices::slices(&groups));
        let origin_error_m = groups.origin_errors();
        let mut hash = Xxh3::new();
        pairs.iter().for_each(|row| hash.update(row.fingerprint.as_bytes()));
        let (version, fingerprint) = (env!("CARGO_PKG_VERSION").into(), hex(&hash));
        let protocol = Protocol {
            version,
            config,
            assumed,
            guessed_conventions: Vec::new(),
            from_training,
            fingerprint,
            sample_fingerprint,
            shard,
        };
        Self {
            schema: SCHEMA,
            verdict,
            evidence,
            protocol,
            findings,
            not_checked,
            coverage,
            clouds: clouds::summary(&samples),
            arrays: clouds::other_arrays(&samples),
            samples,
            summary,
            floor,
            origin_error_m,
            slices,
            unmeasured,
            pairs,
            shard_pictures: Vec::new(),
            pictures: Vec::new(),
            row_names: IndexMap::new(),
        }
        .with_guesses_marked()
    }

    fn with_guesses_marked(mut self) -> Self {
        let guessed = self.protocol.config.guessed_conventions();
        self.summary.iter_mut().for_each(|row| row.is_guess = guessed.contains(&row.convention));
        self.protocol.guessed_conventions = guessed;
        self
    }

    /// The convention that the verdict is about; `None` if nothing says what the pipeline does.
    pub fn gated(&self) -> Option<&str> {
        self.protocol.config.gated(self.evidence)
    }

    /// The convention that origins and the worst pair are measured under.
    pub(crate) fn own_row(&self) -> &str {
        self.protocol.config.own_row(self.evidence)
    }

    /// The findings to show. One whose cause is another's is told in that one's message.
    pub(crate) fn shown_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.part_of.is_none())
    }

    /// The dataset's format, which names the report where nothing else does.
    pub(crate) fn label(&self) -> String {
        self.protocol.config.dataset.format.map_or(String::new(), |format| format.to_string())
    }

    /// The pairs that have a distance, worst first: by the gated convention's target error where
    /// that is over the gate, and then by its structure distance.
    pub(crate) fn ranked_pairs(&self) -> Vec<&PairRow> {
        let (convention, gate) = (self.own_row(), self.protocol.config.gates.max_target_error_m);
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

/// Indented rows would be three times the size, and no easier to search or compare.
fn one_to_a_line<S: Serializer>(rows: &[impl Serialize], serializer: S) -> Result<S::Ok, S::Error> {
    use serde::ser::SerializeSeq;
    let mut sequence = serializer.serialize_seq(Some(rows.len()))?;
    for row in rows {
        sequence
            .serialize_element(&serde_json::value::to_raw_value(row).map_err(S::Error::custom)?)?;
    }
    sequence.end()
}
