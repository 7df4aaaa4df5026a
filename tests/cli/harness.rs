//! A scratch folder to run the command from, and what a run gave.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const SOUND: &str = "pose.convention=corrected";

/// A path in the repository.
pub fn own(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn example(name: &str) -> String {
    own(&format!("configs/{name}"))
}

pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// With a copy of one of the sample datasets at its root.
    pub fn with_sample(dataset: &str) -> Self {
        let folder = Self::with(&[]);
        copy(Path::new(&own(&format!("sample_scans/{dataset}"))), folder.0.path());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.read(name)).unwrap();
        edit(&mut value);
        self.write(name, value.to_string());
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lidar-audit"));
        command.args(arguments).current_dir(self.0.path()).env("HOME", self.0.path());
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// `command` as JSON, with each of `settings` as a `--set`.
    pub fn run_with(&self, command: &str, target: &str, settings: &[&str]) -> Run {
        let settings = settings.iter().flat_map(|setting| ["--set", setting]);
        self.run(&Vec::from_iter([command, target, "--format=json"].into_iter().chain(settings)))
    }

    /// The report, whose verdict the exit code must match.
    #[track_caller]
    pub fn check(&self, target: &str, settings: &[&str]) -> Value {
        let run = self.run_with("check", target, settings);
        let report = run.json();
        assert_eq!(report["verdict"], ["pass", "fail", "", "inconclusive"][run.code as usize]);
        report
    }
}

#[track_caller]
pub fn check(target: &str, settings: &[&str]) -> Value {
    Folder::with(&[]).check(target, settings)
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }

    /// It exits 2 with a message that has each of `parts`, and prints no result.
    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        assert_has(&self.stderr, parts);
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in: {text}"));
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((number(found) - expected).abs() <= tolerance, "{found} is not {expected}");
}

/// The two have one shape, and numbers that agree. Names are not compared.
#[track_caller]
pub fn assert_same_figures(found: &Value, expected: &Value, tolerance: f64) {
    match (found, expected) {
        (_, Value::Number(_)) => assert_near(found, number(expected), tolerance),
        (_, Value::Object(fields)) => fields
            .iter()
            .for_each(|(name, value)| assert_same_figures(&found[name], value, tolerance)),
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found
                .iter()
                .zip(expected)
                .for_each(|(found, expected)| assert_same_figures(found, expected, tolerance));
        }
        (Value::String(_), Value::String(_)) => {}
        _ => assert_eq!(found, expected),
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// One figure of each pair, by its JSON pointer.
pub fn of_pairs(report: &Value, pointer: &str) -> Value {
    list(&report["pairs"]).iter().map(|pair| pair.pointer(pointer).unwrap().clone()).collect()
}

pub fn codes<'a>(report: &'a Value, severity: &str) -> Vec<&'a str> {
    let findings =
        list(&report["findings"]).iter().filter(|finding| finding["severity"] == severity);
    findings.map(|finding| finding["code"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn message<'a>(report: &'a Value, code: &str) -> &'a str {
    let finding = list(&report["findings"]).iter().find(|finding| finding["code"] == code);
    finding.unwrap_or_else(|| panic!("no {code} in {}", report["findings"]))["message"]
        .as_str()
        .unwrap()
}

pub fn floats(path: impl AsRef<Path>) -> Vec<f32> {
    fs::read(path).unwrap().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

pub fn bytes(floats: impl IntoIterator<Item = f32>) -> Vec<u8> {
    floats.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// The paths of the files below `folder`, from there, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let below = |entry: fs::DirEntry| match PathBuf::from(entry.file_name()) {
        name if entry.path().is_dir() => {
            files_in(&entry.path()).iter().map(|file| name.join(file)).collect()
        }
        name => vec![name],
    };
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().flatten().flat_map(below).collect();
    files.sort();
    files
}

fn copy(from: &Path, to: &Path) {
    for file in files_in(from) {
        fs::create_dir_all(to.join(&file).parent().unwrap()).unwrap();
        fs::copy(from.join(&file), to.join(&file)).unwrap();
    }
}
