//! Fills in, from a training config, the keys that the audit config and `--set` leave out.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::settings::Settings;
use crate::dataset::formats::Format;
use crate::findings::Evidence;
use crate::support::error::{Error, Result, require};
use crate::support::place::Place;
use crate::support::{files, limits};
use crate::training::Training;
use crate::training::limits::BINDINGS;
use crate::training::stated::{Entry, InfoFile, Reading, Stated};

/// All that is imported beside a recording: where the data is, and which rays the loss keeps. The
/// recording shows the rest.
const BESIDE_A_RECORDING: [&str; 5] =
    ["dataset.path", "dataset.version", "dataset.split", "rays.volume", "rays.frame"];

/// `target` is the training config, if the command was given one in place of an audit config.
/// Gives the training config that was followed.
pub fn follow(
    settings: &mut Settings,
    target: Option<&Path>,
    evidence: Evidence,
) -> Result<Option<PathBuf>> {
    let named = settings.text("training")?;
    let named = named.map(|written| files::resolve(&settings.base_of("training"), &written));
    if let Some(path) = &named {
        let absent = format!("there is no file {}; set it to the training config", path.display());
        require(path.is_file(), "training", absent)?;
    }
    let Some(path) = named.as_deref().or(target) else {
        let needs = "this refers to a training config; add `training = \"...\"` above the tables";
        require(settings.get("bind").is_none(), "bind", needs)?;
        require(settings.text("training_dataset")?.is_none(), "training_dataset", needs)?;
        return Ok(None);
    };
    let training = Training::read(path)?;
    for (key, path) in bindings(settings)? {
        if settings.get(&key).is_none() {
            let binding = format!("bind.{key}");
            let mut entry =
                training.bound(&path).map_err(|error| Error::at_key(&binding, error))?;
            // A value of the wrong type may be the fault of either line.
            for place in entry.parts.iter_mut().map(|(_, place)| place).chain([&mut entry.place]) {
                place.label += &format!(", bound at {}", settings.label_of(&binding));
            }
            settings.fill(&key, entry);
        }
    }
    let Stated { format, mut dataset, info_files, others, mut pipeline } =
        training.stated(settings.text("training_dataset")?.as_deref())?;
    for readings in [&mut dataset, &mut pipeline] {
        readings
            .retain(|(key, _)| evidence == Evidence::Declared || BESIDE_A_RECORDING.contains(key));
    }
    let mut unaudited = Vec::new();
    if let Some(format) = its_format(settings, format, evidence)? {
        let are_its_frames = offer_dataset(settings, format, dataset)?;
        if are_its_frames
            && takes(format, "dataset.infos")
            && settings.get("dataset.infos").is_none()
        {
            unaudited = offer_infos(settings, format, info_files, evidence)?;
        }
        unaudited.extend(others);
    }
    pipeline
        .push(("unaudited", Ok(Entry::list(unaudited).filter(|_| evidence == Evidence::Declared))));
    pipeline.into_iter().try_for_each(|(key, reading)| offer(settings, key, reading))?;
    Ok(Some(path.into()))
}

/// Each bound key with its path. `rays.count = "..."` without quotes is a table to TOML.
fn bindings(settings: &mut Settings) -> Result<Vec<(String, String)>> {
    let Some(table) = settings.take("bind") else { return Ok(Vec::new()) };
    let example = "expected entries such as \"rays.count\" = \"MODEL.NUM_RAYS\"";
    let mut bindings = Vec::new();
    for (name, value) in table.as_object().ok_or_else(|| Error::at_key("bind", example))? {
        let entries = match value.as_object() {
            Some(inner) => {
                inner.iter().map(|(key, path)| (format!("{name}.{key}"), path)).collect()
            }
            None => vec![(name.clone(), value)],
        };
        for (key, path) in entries {
            let path = path.as_str().filter(|_| key.contains('.'));
            let path = path.ok_or_else(|| Error::at_key(format!("bind.{key}"), example))?;
            require(bindings.len() < BINDINGS, "bind", format!("at most {BINDINGS} entries"))?;
            if !path.is_empty() {
                super::spelling::check_key(&key)
                    .map_err(|problem| Error::at_key(format!("bind.{key}"), problem))?;
                bindings.push((key, path.into()));
            }
        }
    }
    Ok(bindings)
}

/// Sets the format. `None` if the user has put another dataset in place of the training config's.
fn its_format(
    settings: &mut Settings,
    stated: Result<Entry>,
    evidence: Evidence,
) -> Result<Option<Format>> {
    const KEY: &str = "dataset.format";
    match stated {
        Ok(entry) if settings.get(KEY).is_some() && !agrees(settings, KEY, &entry) => Ok(None),
        Ok(entry) => {
            let format = serde_json::from_value(entry.value.clone()).map_err(Error::new)?;
            offer(settings, KEY, Ok(Some(entry))).map(|()| Some(format))
        }
        // `run` finds the dataset from the files that samples open.
        Err(_) if settings.get("dataset.path").is_some() || evidence == Evidence::Recorded => {
            Ok(None)
        }
        Err(error) => Err(Error::new(format!(
            "{error}; to audit its pipeline on data that can be loaded, give `dataset.path` in an \
             audit config or with --set"
        ))),
    }
}

fn takes(format: Format, key: &str) -> bool {
    key == "dataset.path" || format.loader().keys().contains(&key.trim_start_matches("dataset."))
}

/// False if the user has chosen another split or version, which the info file does not list.
fn offer_dataset(
    settings: &mut Settings,
    format: Format,
    all: Vec<(&str, Reading)>,
) -> Result<bool> {
    let mut are_its_frames = true;
    for (key, reading) in all.into_iter().filter(|(key, _)| takes(format, key)) {
        if let ("dataset.split" | "dataset.version", Ok(Some(entry))) = (key, &reading) {
            are_its_frames &= settings.get(key).is_none() || agrees(settings, key, entry);
        }
        if key != "dataset.annotated_only" || !is_unlabelled_once(settings)? {
            offer(settings, key, reading)?;
        }
    }
    Ok(are_its_frames)
}

/// Training on data with no labels, such as a raw split, takes a loader that keeps every frame.
fn is_unlabelled_once(settings: &Settings) -> Result<bool> {
    let split = settings.text("dataset.split")?.unwrap_or_default();
    let data = root(settings)?.join("data");
    let has_labels = |name: &String| {
        let file = data.join(name).join(format!("{name}.json"));
        let bytes = files::read_bytes(&file, limits::TABLE_BYTES).ok()?;
        Some(memchr::memmem::find(&bytes, b"\"annos\"").is_some())
    };
    let sequences = files::names_in(&data).unwrap_or_default();
    let mut labelled = sequences.iter().filter_map(has_labels).peekable();
    Ok(split.to_lowercase().starts_with("raw")
        || labelled.peek().is_some() && !labelled.contains(&true))
}

fn root(settings: &Settings) -> Result<PathBuf> {
    let written = settings.text("dataset.path")?.unwrap_or_default();
    Ok(files::resolve(&settings.base_of("dataset.path"), &written))
}

fn agrees(settings: &Settings, key: &str, entry: &Entry) -> bool {
    let both = settings.get(key).and_then(Value::as_str).zip(entry.value.as_str());
    both.is_some_and(|(given, stated)| given.trim().eq_ignore_ascii_case(stated))
}

/// Sets `dataset.infos` to the first file that is on disk, and says why each other is unaudited.
fn offer_infos(
    settings: &mut Settings,
    format: Format,
    all: Result<Vec<InfoFile>>,
    evidence: Evidence,
) -> Result<Vec<Entry>> {
    const KEY: &str = "dataset.infos";
    let all = match all {
        Ok(all) => all.into_iter().unique_by(|file| file.name.clone()).collect_vec(),
        Err(_) if evidence == Evidence::Recorded => Vec::new(),
        Err(error) => return offer(settings, KEY, Err(error)).map(|()| Vec::new()),
    };
    // A recording may draw on any of several files, and the tables have the frames of all.
    if evidence == Evidence::Recorded && all.len() > 1 {
        return Ok(Vec::new());
    }
    let root = root(settings)?;
    // With nothing to take its place, a missing file is set all the same, so that the error names it.
    let is_only_source = matches!(format, Format::Waymo | Format::Nuplan)
        && evidence == Evidence::Declared
        && all.len() == 1
        && !format.loader().recognises(&root);
    let mut unaudited = Vec::new();
    for InfoFile { name, folder, place } in all {
        let place = Place { base: folder.unwrap_or_else(|| root.clone()), ..place };
        let is_on_disk = files::resolve(&place.base, &name).is_file();
        let entry = |text: String| Entry { value: text.into(), place, parts: Vec::new() };
        if !is_on_disk && !is_only_source {
            unaudited.push(entry(format!(
                "Training reads the info file `{name}`, which is not on disk. Set `dataset.infos` to \
                 it, or choose the dataset's own tables with `--set dataset.infos=`."
            )));
        } else if settings.get(KEY).is_some() {
            unaudited.push(entry(format!(
                "Training reads the info file `{name}` too, and an audit reads one. Audit each in \
                 turn by naming it in `dataset.infos`."
            )));
        } else {
            settings.fill(KEY, entry(name));
        }
    }
    Ok(unaudited)
}

/// Takes what the training config says of a key that nothing else has set.
fn offer(settings: &mut Settings, key: &str, reading: Reading) -> Result<()> {
    if settings.get(key).is_none() {
        let mend = format!("correct that, or give `{key}` in an audit config or with --set");
        if let Some(entry) = reading.map_err(|error| Error::new(format!("{error}; {mend}")))? {
            settings.fill(key, entry);
        }
    }
    Ok(())
}
