//! Opens saved reports, those of earlier releases too.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Report, SCHEMA, clouds};
use crate::checks::row::PairRow;
use crate::findings::Evidence;
use crate::sample::clouds::{CloudRow, Role, SampleRow};
use crate::sample::keys;
use crate::support::error::{Error, Result};
use crate::support::{files, limits};

impl Report {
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
            Ok(report) if report.schema == SCHEMA => {
                return Ok(report.with_samples().with_guesses_marked());
            }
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

    pub(crate) fn is_of_first_release(&self) -> bool {
        self.protocol.version == "0.1.0"
    }

    /// Version 0.1.0 stored no samples, since each was one pair.
    fn with_samples(mut self) -> Self {
        if !self.is_of_first_release() {
            return self;
        }
        self.samples = self.pairs.iter_mut().map(sample_of).collect();
        self.clouds = clouds::summary(&self.samples);
        self.not_checked = vec![String::from(match self.evidence {
            Evidence::Declared => "the pipeline's code",
            Evidence::Recorded => {
                "any rows but those of one present and one future (version 0.1.0)"
            }
        })];
        if self.evidence == Evidence::Recorded {
            // It stored the default here, and did not use the key for a recording.
            self.protocol.config.pairs.offsets = None;
        }
        self
    }
}

fn sample_of(row: &mut PairRow) -> SampleRow {
    let recorded = row.recorded.as_deref();
    let names = if recorded.is_some() {
        [keys::PRESENT_POINTS, keys::FUTURE_POINTS]
    } else {
        ["input", "target"]
    };
    let matched = recorded.map_or([true; 2], |own| own.matched.into_array());
    let unchecked = recorded.map_or([Some(0.0); 2], |own| own.unchecked_share.into_array());
    let horizons =
        [crate::dataset::timeline::Horizon { offset: 0, ..row.horizon() }, row.horizon()];
    let rays = row.conventions.last().and_then(|(_, own)| own.rays.as_ref());
    let cloud = |(scan, role): (usize, Role)| CloudRow {
        name: names[scan].into(),
        role,
        offsets: Vec::from_iter(matched[scan].then_some(horizons[scan])),
        rows: rays.filter(|_| role == Role::Target).map_or(0, |rays| rays.sampled),
        unexplained_share: unchecked[scan].unwrap_or(f64::from(!matched[scan])),
        has_origins: row.origins.origin_error_m.into_array()[scan].is_some(),
        ..CloudRow::default()
    };
    let sample = SampleRow {
        file: row.file().map(Into::into),
        present: Some(row.present.clone()),
        pairs: 1,
        is_matched: matched[0],
        clouds: [(0, Role::Input), (1, Role::Target)].map(cloud).into(),
        ..SampleRow::default()
    };
    row.cloud = names[1].into();
    sample
}
