//! Whether the audit is of all the data that training reads.

use lidar_audit::Config;
use serde_json::{Value, json};

use super::mmdet3d::{DATASET, release_one, release_zero};
use super::{Folder, ONCE};
use crate::harness::{SOUND, assert_has, codes, list, message, own};

fn unaudited(folder: &Folder, arguments: &[&str]) -> Vec<String> {
    match folder.init(arguments)["unaudited"].take() {
        Value::Null => Vec::new(),
        items => list(&items).iter().map(|item| item.as_str().unwrap().into()).collect(),
    }
}

#[test]
fn each_dataset_class_gives_its_format_and_its_own_keys() {
    let yaml = |class: &str, rest: &str| {
        ("a.yaml", ONCE.replace("ONCE", class).replace("../data/once", "d") + rest)
    };
    let python = |class: &str| {
        let text = release_zero("dict(type='LoadPointsFromFile', load_dim=6)");
        ("a.py", text.replace("NuScenes", class).replace("data/nus", "d"))
    };
    for ((name, text), expected) in [
        (
            yaml("Waymo", "PROCESSED_DATA_TAG: v5\nDATA_SPLIT: {train: train}"),
            json!({"path": "d", "format": "waymo", "version": "v5", "split": "train"}),
        ),
        (yaml("Lyft", "VERSION: trainval"), json!({"path": "d/trainval", "format": "nuscenes"})),
        (yaml("Kitti360", ""), json!({"path": "d", "format": "kitti360"})),
        (
            python("Waymo"),
            json!({"path": "d", "format": "waymo", "infos": "d/train.pkl", "columns": 6}),
        ),
        (python("NuPlanViDAR"), json!({"path": "d", "format": "nuplan", "infos": "d/train.pkl"})),
        (python("KITTI_Raw"), json!({"path": "d", "format": "kitti-raw", "columns": 6})),
        (python("SemanticKitti"), json!({"path": "d", "format": "kitti", "columns": 6})),
    ] {
        assert_eq!(Folder::with(&[(name, &text)]).init(&[name])["dataset"], expected, "{text}");
    }
    let (name, text) = python("NuPlanViDAR");
    Folder::with(&[(name, &text), ("d/log/a.pcd", "")])
        .run(&["check", name])
        .assert_refused(&["train.pkl"]);
}

#[test]
fn a_missing_info_file_passes_only_once_the_tables_are_chosen() {
    let folder = Folder::with(&[("a.py", &release_one(""))]);
    let root = format!("dataset.path={}", own("sample_scans/nuscenes"));
    let report = folder.check("a.py", &[&root, SOUND]);
    assert_eq!(codes(&report, "inconclusive"), ["pipeline-undeclared"]);
    assert_has(message(&report, "pipeline-undeclared"), &["`train.pkl`", "not on disk"]);
    assert_eq!(folder.check("a.py", &[&root, SOUND, "dataset.infos="])["verdict"], "pass");
}

#[test]
fn beside_a_recording_only_the_data_and_the_volume_are_imported() {
    let text = release_zero("dict(type='LoadPointsFromFile', load_dim=4), dict(type='GlobalRotScaleTrans', rot_range=mine())")
        .replace("NuScenesDataset'", "NuScenesViDARDataset', future_length=3")
        + "point_cloud_range = [-9, -9, -9, 9, 9, 9]";
    let folder = Folder::with(&[("a.py", &text)]);
    let load = |target: &str, settings: &[&str]| {
        let settings = Vec::from_iter(settings.iter().map(|&setting| setting.to_owned()));
        let config = Config::load_for(Some(&folder.path("rec")), folder.path(target), &settings);
        serde_json::to_value(config.unwrap()).unwrap()
    };
    folder.write(
        "a.toml",
        "dataset.format = 'nuscenes'\nrays = { frame = 'future', volume = [-9, -9, -9, 9, 9, 9] }",
    );
    assert_eq!(load("a.py", &["dataset.path=x"]), load("a.toml", &["dataset.path=x"]));
}

#[test]
fn each_info_file_that_is_not_read_is_named_until_the_user_chooses() {
    let yaml =
        ONCE.replace("../data/once", "data/nus") + "INFO_PATH: {train: [a.pkl, b.pkl, c.pkl]}";
    let one = |name| format!("dict({DATASET}, ann_file='data/nus/{name}.pkl', pipeline=[])");
    let python = format!("data = dict(train=[{}])", ["a", "b", "c", "b"].map(one).join(", "));
    for (name, text) in [("a.yaml", yaml), ("a.py", python)] {
        let folder = Folder::with(&[(name, &text), ("data/nus/b.pkl", ""), ("data/nus/c.pkl", "")]);
        assert_eq!(folder.init(&[name])["dataset"]["infos"], "data/nus/b.pkl");
        let [missing, further] = &unaudited(&folder, &[name])[..] else { panic!("{name}") };
        assert_has(missing, &["`a.pkl`", "not on disk", "--set dataset.infos="]);
        assert_has(further, &["`c.pkl` too"]);
        for choice in ["dataset.infos=", "dataset.infos=data/nus/c.pkl"] {
            assert!(unaudited(&folder, &[name, "--set", choice]).is_empty());
        }
    }
    let folder = Folder::with(&[("a.py", &release_one("")), ("data/nus/train.pkl", "")]);
    assert!(unaudited(&folder, &["a.py"]).is_empty());
}

#[test]
fn each_further_dataset_is_named_until_the_user_chooses() {
    let section = format!("{{{}}}", ONCE.trim().replace('\n', ", "));
    let yaml = format!("DATA_CONFIG: {section}\nDATA_CONFIG_SRC_2: {section}");
    let python = format!(
        "data = dict(train=dict(type='ConcatDataset', datasets=[dict({DATASET}, pipeline=[]),
    dict(type='LyftDataset', data_root='data/lyft', pipeline=[])]))"
    );
    for (name, text, other) in
        [("a.yaml", yaml, "DATA_CONFIG_SRC_2"), ("a.py", python, "data.train.datasets[1]")]
    {
        let folder = Folder::with(&[(name, &text)]);
        assert_has(&unaudited(&folder, &[name]).concat(), &[other, "training_dataset"]);
        assert!(
            unaudited(&folder, &[name, "--set", &format!("training_dataset={other}")]).is_empty()
        );
    }
}
