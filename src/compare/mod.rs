//! What differs between the two arms of an ablation.

mod recordings;
mod reports;
mod samples;

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::config::Config;
use crate::report::Report;
use crate::report::render::text::{BOLD, paragraph};
use crate::support::differences::{Difference, differences};
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::values::WrittenPath;
use crate::support::words::counted;
use crate::training;

/// More of one key's consequences would bury their cause.
const MOST_CONSEQUENCES: usize = 24;

pub struct Comparison {
    /// What was compared.
    scope: String,
    changes: Vec<Change>,
    /// Differences that follow from `changes`, if there are any of those.
    consequences: Vec<Change>,
    expected: Vec<String>,
}

struct Change {
    key: String,
    line: String,
}

impl From<Difference> for Change {
    fn from(difference: Difference) -> Self {
        Self { line: difference.to_string(), key: difference.key }
    }
}

fn changes(a: &serde_json::Value, b: &serde_json::Value) -> Vec<Change> {
    differences(a, b).into_iter().map(Change::from).collect()
}

fn training_changes(a: &Path, b: &Path) -> Result<Vec<Change>> {
    Ok(changes(&training::resolved(a)?, &training::resolved(b)?))
}

/// A config's keys, with each path as `spell` gives it.
fn with_paths(config: &Config, spell: impl Fn(&WrittenPath) -> PathBuf) -> serde_json::Value {
    let (mut keys, dataset) = (json!(config), &config.dataset);
    for (key, path) in [("path", Some(&dataset.path)), ("infos", dataset.infos.as_ref())] {
        let path = path.filter(|path| !path.written.is_empty());
        keys["dataset"][key] = json!(path.map(|path| spell(path).display().to_string()));
    }
    keys
}

/// The same words in two folders are two datasets, and two ways to one folder are one.
fn with_real_paths(config: &Config) -> serde_json::Value {
    with_paths(config, |path| path.resolved().canonicalize().unwrap_or_else(|_| path.resolved()))
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Report,
    Recording,
    #[strum(to_string = "audit config")]
    AuditConfig,
    #[strum(to_string = "training config")]
    TrainingConfig,
}

fn kind_of(path: &Path) -> Result<(Kind, PathBuf)> {
    let saved = Report::path_in(path);
    // `run --out` keeps its recording under the report, in a folder of its own.
    let has_samples = || {
        files::names_in(path).unwrap_or_default().iter().any(|name| files::extension(name) == "npz")
    };
    Ok(match files::extension(path).as_str() {
        _ if saved.is_file() && !has_samples() => (Kind::Report, saved),
        _ if path.is_dir() => (Kind::Recording, path.into()),
        _ if !path.exists() => return Err(Error::in_file(path, "no such file or folder")),
        _ if training::is_training_config(path) => (Kind::TrainingConfig, path.into()),
        "toml" => (Kind::AuditConfig, path.into()),
        _ => (Kind::Report, path.into()),
    })
}

pub fn compare(a: &Path, b: &Path, expected: &[String]) -> Result<Comparison> {
    let ((kind, a), (other, b)) = (kind_of(a)?, kind_of(b)?);
    if kind != other {
        return Err(Error::new(format!(
            "{} ({kind}) and {} ({other}) are of different kinds; give two of one",
            a.display(),
            b.display()
        )));
    }
    let mut scope = format!("Compared the {kind}s {} and {}.", a.display(), b.display());
    let (changes, consequences) = match kind {
        Kind::Report => reports::compare(&Report::load(&a)?, &Report::load(&b)?),
        Kind::AuditConfig => {
            let [a, b] = [Config::load(&a, &[])?, Config::load(&b, &[])?];
            let mut changes = changes(&with_real_paths(&a), &with_real_paths(&b));
            match (a.followed, b.followed) {
                (Some(a), Some(b)) => changes.extend(training_changes(&a, &b)?),
                (None, None) => {}
                _ => {
                    scope +=
                        " Only one follows a training config, so its other keys were not compared."
                }
            }
            (changes, Vec::new())
        }
        Kind::TrainingConfig => (training_changes(&a, &b)?, Vec::new()),
        Kind::Recording => {
            let (remarks, changes) = recordings::compare(&a, &b)?;
            scope += &remarks;
            (changes, Vec::new())
        }
    };
    Ok(Comparison { scope, changes, consequences, expected: expected.into() })
}

/// Whether `key` is `named`, or lies under it.
fn covers(named: &str, key: &str) -> bool {
    let plain = named.strip_prefix("protocol.").unwrap_or(named);
    [named, plain, plain.strip_prefix("config.").unwrap_or(plain)]
        .iter()
        .filter_map(|named| key.strip_prefix(named))
        .any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl Comparison {
    fn is_expected(&self, change: &Change) -> bool {
        self.expected.iter().any(|named| covers(named, &change.key))
    }

    /// The consequences need naming only if nothing explains them.
    fn judged(&self) -> &[Change] {
        if self.changes.is_empty() { &self.consequences } else { &self.changes }
    }

    pub fn is_as_expected(&self) -> bool {
        self.judged().iter().all(|change| self.is_expected(change))
    }

    pub fn render(&self) -> String {
        let mut text = paragraph("", &self.scope);
        for change in self.judged() {
            text += &paragraph(
                if self.is_expected(change) { "  expected    " } else { "  UNEXPECTED  " },
                &change.line,
            );
        }
        if !self.changes.is_empty() {
            text.extend(
                self.consequences
                    .iter()
                    .take(MOST_CONSEQUENCES)
                    .map(|change| paragraph("  follows     ", &change.line)),
            );
            if let Some(more @ 1..) = self.consequences.len().checked_sub(MOST_CONSEQUENCES) {
                text += &format!("  follows     {}\n", counted(more, "more figure"));
            }
        }
        let all = || self.changes.iter().chain(&self.consequences);
        let idle =
            self.expected.iter().filter(|named| !all().any(|change| covers(named, &change.key)));
        text.extend(idle.map(|named| {
            paragraph(
                "  note        ",
                &format!("`{named}` was expected to differ, and no such key does."),
            )
        }));
        let unexpected = self.judged().iter().filter(|change| !self.is_expected(change)).count();
        text + &match (self.judged().len(), unexpected) {
            (0, _) => format!("{BOLD}SAME{BOLD:#}: no difference\n"),
            (all, 0) => format!("{BOLD}AS EXPECTED{BOLD:#}: {}\n", counted(all, "difference")),
            (_, some) => format!(
                "{BOLD}DIFFERENT{BOLD:#}: {}; allow one with --expect KEY\n",
                counted(some, "unexpected difference")
            ),
        }
    }
}
