//! Fills in, from a training config, the keys that the audit config and `--set` leave out.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::Settings;
use crate::support::error::{Error, Result, require};
use crate::support::place::Place;
use crate::support::{files, words};
use crate::training::Training;
use crate::training::limits::BINDINGS;
use crate::training::stated::{Entry, InfoFile, Reading, Stated};

/// `target` is the training config, if the command was given one in place of an audit config.
/// Gives the training config that was followed.
pub fn follow(settings: &mut Settings, target: Option<&Path>) -> Result<Option<PathBuf>> {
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
            let entry = training.bound(&path);
            fill(
                settings,
                &key,
                entry.map_err(|error| Error::at_key(format!("bind.{key}"), error))?,
            );
        }
    }
    let Stated { format, dataset, info_files, pipeline } =
        training.stated(settings.text("training_dataset")?.as_deref())?;
    if is_its_dataset(settings, format)? {
        // An info file lists one split of one version.
        let mut are_its_frames = true;
        for (key, reading) in dataset {
            if let (Ok(Some(entry)), Some(_)) = (&reading, settings.get(key)) {
                are_its_frames &= key == "dataset.path" || agrees(settings, key, entry);
            }
            offer(settings, key, reading)?;
        }
        if are_its_frames && settings.get("dataset.infos").is_none() {
            let root = settings.text("dataset.path")?.unwrap_or_default();
            let root = files::resolve(&settings.base_of("dataset.path"), &root);
            offer(settings, "dataset.infos", info_files.and_then(|all| on_disk(all, &root)))?;
        }
    }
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

/// Sets the format. False if the user has put another dataset in place of the training config's.
fn is_its_dataset(settings: &mut Settings, format: Result<Entry>) -> Result<bool> {
    const KEY: &str = "dataset.format";
    let is_replaced = settings.get(KEY).is_some() && settings.get("dataset.path").is_some();
    match format {
        Ok(entry) if settings.get(KEY).is_some() => Ok(agrees(settings, KEY, &entry)),
        Ok(entry) => {
            fill(settings, KEY, entry);
            Ok(true)
        }
        Err(_) if is_replaced => Ok(false),
        Err(error) => Err(Error::new(format!(
            "{error}; to audit its pipeline on data that can be loaded, give `dataset.path` and \
             `dataset.format` in an audit config or with --set"
        ))),
    }
}

fn agrees(settings: &Settings, key: &str, entry: &Entry) -> bool {
    let both = settings.get(key).and_then(Value::as_str).zip(entry.value.as_str());
    both.is_some_and(|(given, stated)| given.trim().eq_ignore_ascii_case(stated))
}

fn on_disk(all: Vec<InfoFile>, root: &Path) -> Reading {
    let mut found = Vec::new();
    for InfoFile { name, folder, place } in all {
        let base = folder.unwrap_or_else(|| root.into());
        if files::resolve(&base, &name).is_file() {
            let place = Place { base, ..place };
            found.push(Entry { value: name.into(), place, item_places: Vec::new() });
        }
    }
    if let [first, _, ..] = &found[..] {
        let names = words::some_of(found.iter().map(|entry| &entry.value));
        let problem = format!("training reads {names}, and an audit reads one info file");
        return Err(Error::new(format!("{}: {problem}", first.place.label)));
    }
    Ok(found.pop())
}

/// Takes what the training config says of a key that nothing else has set.
fn offer(settings: &mut Settings, key: &str, reading: Reading) -> Result<()> {
    if settings.get(key).is_none() {
        let mend = format!("correct that, or give `{key}` in an audit config or with --set");
        if let Some(entry) = reading.map_err(|error| Error::new(format!("{error}; {mend}")))? {
            fill(settings, key, entry);
        }
    }
    Ok(())
}

fn fill(settings: &mut Settings, key: &str, entry: Entry) {
    settings.fill(key, entry.value, entry.place, entry.item_places);
}
