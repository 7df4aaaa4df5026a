//! The config for samples that were drawn from a running pipeline, which needs no file.

use std::path::{Path, PathBuf};

use super::Config;
use super::settings::Settings;
use crate::dataset::locate::locate;
use crate::findings::Evidence;
use crate::support::error::Result;
use crate::support::place::Place;
use crate::training::Training;
use crate::training::stated::Entry;

/// What the user gave to `run` or `audit`.
#[derive(Clone)]
pub struct Given {
    pub config: Option<PathBuf>,
    pub overrides: Vec<String>,
    /// The arguments of the training script. One may be a training config.
    pub script_arguments: Vec<String>,
}

impl Given {
    /// Finds a mistake in the config before the script is run and the samples are drawn.
    pub fn validate(&self) -> Result<()> {
        self.load(|settings| {
            fill(settings, "dataset.path", ".".into());
            Ok(())
        })
        .map(drop)
    }

    /// `scans` are the files that the samples opened.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    pub fn config(&self, scans: &[PathBuf]) -> Result<Config> {
        self.load(|settings| {
            let found = locate(scans)?;
            fill(settings, "dataset.path", found.root.to_string_lossy().into());
            fill(settings, "dataset.format", found.format.to_string());
            found.version.into_iter().for_each(|name| fill(settings, "dataset.version", name));
            Ok(())
        })
    }

    fn load(&self, find_dataset: impl FnOnce(&mut Settings) -> Result<()>) -> Result<Config> {
        Config::load_with(Evidence::Recorded, self.config.as_deref(), &self.overrides, |settings| {
            self.take_rays(settings);
            if settings.get("dataset.path").is_none() { find_dataset(settings) } else { Ok(()) }
        })
    }

    /// Takes the `[rays]` keys of a training config among the script's arguments. The samples
    /// themselves show the rest. Any other file, and any value that cannot be read, is passed over.
    fn take_rays(&self, settings: &mut Settings) {
        let values = self.script_arguments.iter().map(|argument| match argument.split_once('=') {
            Some((_, value)) if !Path::new(argument).is_file() => value,
            _ => argument,
        });
        let configs =
            values.filter_map(|path| Training::read(path.as_ref()).ok()?.stated(None).ok());
        for (key, reading) in configs.flat_map(|stated| stated.pipeline) {
            if let Ok(Some(entry)) = reading
                && key.starts_with("rays.")
                && settings.get(key).is_none()
            {
                settings.fill(key, entry);
            }
        }
    }
}

fn fill(settings: &mut Settings, key: &str, value: String) {
    if settings.get(key).is_none() {
        settings
            .fill(key, Entry { value: value.into(), place: Place::default(), parts: Vec::new() });
    }
}
