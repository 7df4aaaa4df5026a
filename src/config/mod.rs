//! The audit config: the stages' own option tables, and how a target becomes one.

pub mod drawn;
mod follow;
mod form;
pub mod init;
mod settings;
mod spelling;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use self::settings::{Places, Settings};
use crate::dataset::options::DatasetOptions;
use crate::dataset::pairs::PairOptions;
use crate::findings::Evidence;
use crate::findings::gates::Gates;
use crate::geometry::volume::Volume;
use crate::sample::options::SampleOptions;
use crate::sample::played::augmentation::AugmentationOptions;
use crate::sample::played::conventions::{self, CORRECTED, Conventions, PoseOptions, RECORDED};
use crate::sample::played::rays::RayOptions;
use crate::support::error::{Error, Result, require};
use crate::support::files;
use crate::support::place::Place;
use crate::training;

/// An audit config. `docs/config.md` describes every key.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    // These three are only used while loading, so reports leave them out.
    /// A training config to take values from, relative to this file. Keys here override it.
    #[serde(skip_serializing)]
    training: Option<String>,
    /// The dotted path of the dataset to audit, where the training config has several.
    #[serde(skip_serializing)]
    training_dataset: Option<String>,
    /// Keys that take their values from dotted paths in the training config.
    #[serde(skip_serializing)]
    bind: IndexMap<String, Binding>,
    /// What training reads and this audit does not, such as a missing info file. It is filled in
    /// from the training config, and any item keeps declared evidence inconclusive.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) unaudited: Vec<String>,
    pub(crate) dataset: DatasetOptions,
    pub(crate) pairs: PairOptions,
    pub(crate) pose: PoseOptions,
    /// Named lists of faults, each a row of the tables. `none` and `corrected` are always there.
    pub(crate) conventions: Option<Conventions>,
    pub(crate) rays: RayOptions,
    pub(crate) augmentation: AugmentationOptions,
    pub(crate) sample: SampleOptions,
    pub(crate) gates: Gates,
    /// The training config that values were taken from.
    #[serde(skip)]
    pub(crate) followed: Option<PathBuf>,
    #[serde(skip)]
    places: Places,
}

/// A dotted path in the training config. TOML makes a table of `rays.count = "..."` without quotes.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Binding {
    Path(String),
    Table(IndexMap<String, String>),
}

/// The JSON Schema of an audit config, in every spelling that is read.
pub fn schema() -> Schema {
    let mut schema = schemars::schema_for!(Config);
    spelling::allow_spellings(&mut schema);
    schema
}

impl Config {
    /// Reads an audit config, a dataset folder or a training config, then applies `overrides`,
    /// each `KEY=VALUE` as `--set` takes it.
    pub fn load(target: impl AsRef<Path>, overrides: &[String]) -> Result<Self> {
        Self::load_for(None, target, overrides)
    }

    /// The same for an audit of `recording`, if there is one. A training config then gives only the
    /// dataset and the volume, since the recording shows the rest.
    pub fn load_for(
        recording: Option<&Path>,
        target: impl AsRef<Path>,
        overrides: &[String],
    ) -> Result<Self> {
        let evidence = if recording.is_some() { Evidence::Recorded } else { Evidence::Declared };
        Self::load_with(evidence, Some(target.as_ref()), overrides, |_| Ok(()))
    }

    /// `complete` may fill in what the target and the overrides leave out.
    fn load_with(
        evidence: Evidence,
        target: Option<&Path>,
        overrides: &[String],
        complete: impl FnOnce(&mut Settings) -> Result<()>,
    ) -> Result<Self> {
        let target = target.map(|path| files::resolve(Path::new(""), &path.to_string_lossy()));
        let mut settings = target.as_deref().map(settings_in).transpose()?.unwrap_or_default();
        let training = target.as_deref().filter(|path| training::is_training_config(path));
        overrides.iter().try_for_each(|assignment| settings.assign(assignment))?;
        let followed = follow::follow(&mut settings, training, evidence)
            .map_err(|error| settings.place(error))?;
        complete(&mut settings)?;
        let (mut config, places): (Self, _) = settings.into_typed(&target.unwrap_or_default())?;
        config.dataset.path.base = places.base_of("dataset.path");
        if let Some(infos) = &mut config.dataset.infos {
            infos.base = places.base_of("dataset.infos");
        }
        (config.followed, config.places) = (followed, places);
        config.validate().map_err(|error| config.place(error))?;
        Ok(config)
    }

    fn validate(&self) -> Result<()> {
        let has_path = !self.dataset.path.written.is_empty();
        require(has_path, "dataset.path", "not set; add `path = \"...\"` under `[dataset]`")?;
        self.dataset.validate()?;
        self.pairs.validate()?;
        self.rays.validate()?;
        self.augmentation.validate()?;
        self.sample.validate()?;
        self.gates.validate()
    }

    /// A copy with the values that depend on the dataset, as a report states them.
    pub(crate) fn resolved(
        &self,
        dataset: DatasetOptions,
        played_offsets: Option<Vec<i32>>,
        (pose, conventions): (PoseOptions, Conventions),
        volume: Volume,
    ) -> Self {
        let offsets = played_offsets.or_else(|| self.pairs.offsets.clone());
        Self {
            dataset,
            pairs: PairOptions { offsets, ..self.pairs.clone() },
            pose,
            conventions: Some(conventions),
            rays: RayOptions { volume: Some(volume), ..self.rays.clone() },
            ..self.clone()
        }
    }

    /// The convention that the verdict is about; `None` if nothing says what the pipeline does.
    pub(crate) fn gated(&self, evidence: Evidence) -> Option<&str> {
        match evidence {
            Evidence::Declared => self.pose.convention.as_deref(),
            Evidence::Recorded => Some(RECORDED),
        }
    }

    /// The convention that samples are measured under. Where none is stated, the tables still need
    /// origins and a worst pair, so `corrected` is played, and `pipeline-undeclared` is raised.
    pub(crate) fn own_row(&self, evidence: Evidence) -> &str {
        self.gated(evidence).unwrap_or(CORRECTED)
    }

    /// The conventions whose faults are only our guess.
    pub(crate) fn guessed_conventions(&self) -> Vec<String> {
        let all = self.conventions.iter().flatten();
        let guessed =
            all.filter(|(name, faults)| conventions::is_guess(self.dataset.format, name, faults));
        guessed.map(|(name, _)| name.clone()).collect()
    }

    /// The keys of the rays' mask that a training config gave, each with its name and line there.
    /// The file is named without its folder, which differs between machines.
    pub(crate) fn mask_from_training(&self) -> IndexMap<String, String> {
        let source = |key: &str| {
            let place = self.places.of(key).filter(|place| !place.note.is_empty())?;
            let line = Path::new(place.label.split(", bound at ").next()?).file_name()?;
            Some((key.into(), format!("{} at {}", place.note, line.display())))
        };
        ["rays.volume", "rays.mask", "rays.frame"].into_iter().filter_map(source).collect()
    }

    /// Points an error about a key at the line or the `--set` that gave the key its value.
    pub(crate) fn place(&self, error: Error) -> Error {
        self.places.place(error)
    }
}

/// What the target itself sets. A training config is followed later, beneath the overrides.
fn settings_in(target: &Path) -> Result<Settings> {
    let mut settings = Settings::default();
    if target.is_dir() {
        settings.set("dataset.path", target.to_string_lossy().into(), Place::default());
    } else if !target.exists() {
        let expected = "no such file or folder; expected an audit config, a dataset folder or a training config";
        return Err(Error::in_file(target, expected));
    } else if files::extension(target) == "json" {
        return Err(Error::in_file(
            target,
            "expected a TOML audit config; `tables`, `merge` and `compare` take reports",
        ));
    } else if !training::is_training_config(target) {
        settings.read_toml(target)?;
    }
    Ok(settings)
}
