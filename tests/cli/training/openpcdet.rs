//! OpenPCDet and 3DTrans YAML.

use serde_json::{Value, json};

use super::{Folder, ONCE};

fn augmentation(rest: &str) -> Value {
    augmentation_of("ActiveONCEDataset", rest)
}

fn augmentation_of(class: &str, rest: &str) -> Value {
    let text = ONCE.replace("ONCEDataset", class) + rest;
    Folder::with(&[("a.yaml", &text)]).init(&["a.yaml"])["augmentation"].take()
}

#[test]
fn a_base_starts_at_tools_and_tables_merge_while_lists_are_replaced() {
    let base = format!(
        "{ONCE}DATA_SPLIT: {{train: raw_small}}
DATA_AUGMENTOR:
  DISABLE_AUG_LIST: [random_world_flip]
  AUG_CONFIG_LIST: [{{NAME: random_world_rotation, WORLD_ROT_ANGLE: 1}}]"
    );
    let child = "DATA_CONFIG:
  _BASE_CONFIG_: cfgs/data/once.yaml
  DATA_AUGMENTOR:
    AUG_CONFIG_LIST:
      - {NAME: random_world_flip, ALONG_AXIS_LIST: [x]}
      - {NAME: random_world_scaling, WORLD_SCALE_RANGE: [0.5, 2]}";
    let names = ["my fork/tools/cfgs/models/a.yaml", "my fork/output/run/a.yaml"];
    let files =
        [("my fork/tools/cfgs/data/once.yaml", &*base), (names[0], child), (names[1], child)];
    for name in names {
        let config = Folder::with(&files).init(&[name]);
        let dataset = json!({"path": "my fork/data/once", "format": "once", "split": "raw_small"});
        assert_eq!(config["dataset"], dataset);
        assert_eq!(config["rays"], json!({"volume": [-8.0, -8.0, -2.0, 8.0, 8.0, 2.0]}));
        assert_eq!(config["augmentation"], json!({"steps": [{"scale": [0.5, 2.0]}]}));
    }
}

#[test]
fn each_dialect_becomes_its_steps() {
    for (transform, steps) in [
        ("flip, ALONG_AXIS_LIST: [x]", json!([{"negate": "y", "probability": 0.5}])),
        (
            "flip, ALONG_AXIS_LIST: [y], PROBABILITY: 0.2",
            json!([{"negate": "x", "probability": 0.2}]),
        ),
        ("rotation, WORLD_ROT_ANGLE: 0.5", json!([{"rotate_rad": [-0.5, 0.5]}])),
        ("rotation, WORLD_ROT_ANGLE: [0.1, 0.3]", json!([{"rotate_rad": [0.1, 0.3]}])),
        ("scaling, WORLD_SCALE_RANGE: [2, 2.0005]", Value::Null),
        (
            "translation, NOISE_TRANSLATE_STD: [1, 2, 3]",
            json!([{"translate_std_m": [1.0, 2.0, 3.0]}]),
        ),
        (
            "translation, NOISE_TRANSLATE_STD: 2, ALONG_AXIS_LIST: [x, z]",
            json!([{"translate_std_m": [2.0, 0.0, 2.0]}]),
        ),
        (
            "translation, WORLD_TRANSLATION_RANGE: [-1, 2], ALONG_AXIS_LIST: [y]",
            json!([{"translate_range_m": [[0.0, 0.0], [-1.0, 2.0], [0.0, 0.0]]}]),
        ),
    ] {
        let found = augmentation(&format!("DATA_AUGMENTOR: [{{NAME: random_world_{transform}}}]"));
        assert_eq!((&found["steps"], &found["unknown"]), (&steps, &Value::Null), "{transform}");
    }
}

#[test]
fn the_shift_comes_first_and_other_transforms_are_listed() {
    let found = augmentation(
        "DATA_AUGMENTOR:
  - {NAME: gt_sampling}
  - {NAME: random_world_rotation, WORLD_ROT_ANGLE: 1, AXIS: x}
  - {NAME: random_world_tilt}
DATA_PROCESSOR: [{NAME: shuffle_points}, {NAME: recentre}]
STUDENT_AUGMENTOR: [{NAME: random_world_flip}]
TEACHER_AUGMENTOR: []
SHIFT_COOR: [0, 0, 1.6]",
    );
    let expected = json!({
        "steps": [{"shift_m": [0.0, 0.0, 1.6]}, {"rotate_rad": [-1.0, 1.0]}],
        "unknown": ["random_world_rotation (AXIS)", "random_world_tilt", "recentre", "STUDENT_AUGMENTOR"],
        "not_modelled": ["gt_sampling"],
    });
    assert_eq!(found, expected);
}

#[test]
fn the_shift_is_played_only_for_a_class_that_reads_it() {
    let of = |class| augmentation_of(class, "SHIFT_COOR: [0, 0, 1.6]");
    let steps = json!([{"shift_m": [0.0, 0.0, 1.6]}]);
    assert_eq!(of("ONCEDataset"), json!({}));
    assert_eq!(of("NuScenesDataset"), json!({"steps": steps}));
    let unknown = ["SHIFT_COOR (some dataset classes ignore it)"];
    assert_eq!(of("MyONCEDataset"), json!({"steps": steps, "unknown": unknown}));
}

#[test]
fn yaml_is_read_as_pyyaml_reads_it() {
    let text = "\u{feff}A: 1\r\nA: [x, y, on, 1e-3, 1.0e-3, 010, 1_000, '1', ~, -.5]\r
B: &shared {P: 1, Q: 2,}\r\nC: {Q: 3, <<: *shared}\r\n";
    let expected = json!({
        "A": ["x", "y", true, "1e-3", 0.001, 8, 1000, "1", null, "-.5"],
        "B": {"P": 1, "Q": 2},
        "C": {"P": 1, "Q": 3},
    });
    let folder = Folder::with(&[("a.yml", text), ("b.yaml", "A: 1\nB: }\n")]);
    assert_eq!(folder.resolved("~/a.yml"), expected);
    folder.assert_refused(&["b.yaml"], &["b.yaml:2", "not valid YAML"]);
}

#[test]
fn a_missing_or_circular_base_names_the_chain() {
    let folder = Folder::with(&[
        ("a.yaml", "X: 1\n_BASE_CONFIG_: b.yaml"),
        ("b.yaml", "_BASE_CONFIG_: a.yaml"),
        ("c.yaml", "DATA_CONFIG:\n  _BASE_CONFIG_: nowhere.yaml"),
    ]);
    folder.assert_refused(&["a.yaml"], &["b.yaml:1", "circular", "a.yaml -> b.yaml -> a.yaml"]);
    folder.assert_refused(&["c.yaml"], &["c.yaml:2", "does not exist", "c.yaml -> nowhere.yaml"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_config_finds_the_bases_beside_its_target() {
    let folder = Folder::with(&[
        ("fork/tools/cfgs/once.yaml", ONCE),
        ("fork/tools/cfgs/a.yaml", "DATA_CONFIG: {_BASE_CONFIG_: cfgs/once.yaml}"),
    ]);
    std::os::unix::fs::symlink("fork/tools/cfgs/a.yaml", folder.path("link.yaml")).unwrap();
    assert_eq!(folder.init(&["link.yaml"])["dataset"]["path"], "fork/data/once");
}

#[test]
fn the_info_file_is_used_when_it_is_under_the_root() {
    let text = ONCE.replace("ONCE", "NuScenes").replace("../data/once", "data")
        + "VERSION: v1.0-mini\nINFO_PATH: {train: [train.pkl], test: [val.pkl]}";
    let folder = Folder::with(&[("a.yaml", &text), ("elsewhere/train.pkl", "")]);
    let dataset = |set: &str| folder.init(&["a.yaml", "--set", set])["dataset"].take();
    let without = json!({"path": "data/v1.0-mini", "format": "nuscenes", "version": "v1.0-mini"});
    assert_eq!(dataset("pairs.seed=0"), without);
    folder.write("data/v1.0-mini/train.pkl", "");
    assert_eq!(dataset("pairs.seed=0")["infos"], "data/v1.0-mini/train.pkl");
    assert_eq!(dataset("dataset.path=elsewhere")["infos"], "elsewhere/train.pkl");
    assert_eq!(dataset("dataset.infos="), without);
    assert_eq!(dataset("dataset.version=v1.0-test")["infos"], Value::Null);
}

#[test]
fn another_dataset_is_refused_until_one_is_given_or_chosen() {
    let section = |text: &str| format!("{{{}}}", text.trim().replace('\n', ", "));
    let (pandaset, once) = (section(&ONCE.replace("ONCE", "Pandaset")), section(ONCE));
    let text = format!("DATA_CONFIG: {pandaset}\nDATA_CONFIG_TAR: {once}");
    let folder = Folder::with(&[("a.yaml", &text)]);
    let hint = "training_dataset=DATA_CONFIG_TAR";
    folder.assert_refused(&["a.yaml"], &["a.yaml:1", "PandasetDataset", hint]);
    let by_layout = folder.init(&["a.yaml", "--set", "dataset.path=x"]);
    assert_eq!(by_layout["dataset"], json!({"path": "x"}));
    assert_eq!(folder.init(&["a.yaml", "--set", hint])["dataset"]["format"], "once");
    let given = folder.init(&["a.yaml", "--set", "dataset.path=x", "--set", "dataset.format=once"]);
    assert_eq!(given["dataset"], json!({"path": "x", "format": "once"}));
    assert_eq!(given["rays"]["volume"][3], 8.0);
}
