//! Audit configs that follow a training config, and the examples.

use serde_json::{Value, json};

use super::{Folder, ONCE, example};

fn following(rest: &str) -> Folder {
    Folder::with(&[
        ("fork/a.yaml", &format!("{ONCE}MODEL: {{HEADS: [{{NUM_RAYS: 940, NAME: occ}}]}}")),
        ("audit/a.toml", &format!("training = '../fork/a.yaml'\n{rest}")),
    ])
}

#[test]
fn the_file_overrides_the_training_config_and_set_overrides_both() {
    let folder =
        following("[dataset]\npath = 'mine'\n[bind]\nrays.count = 'MODEL.HEADS[0].NUM_RAYS'");
    let config = folder.init(&["audit/a.toml"]);
    assert_eq!(
        config["dataset"],
        json!({"path": "audit/mine", "format": "once", "annotated_only": true})
    );
    assert_eq!(config["rays"], json!({"count": 940, "volume": [-8.0, -8.0, -2.0, 8.0, 8.0, 2.0]}));
    let config = folder.init(&["audit/a.toml", "--set", "rays.count=5", "--set", "dataset.path=b"]);
    assert_eq!((&config["rays"]["count"], &config["dataset"]["path"]), (&json!(5), &json!("b")));
}

#[test]
fn a_faulty_binding_names_its_line_and_the_mend() {
    for (binding, parts) in [
        ("'rays.count' = 'MODEL.HEADS.0.NUM_RAY'", ["a.toml:3", "did you mean `NUM_RAYS`?"]),
        ("'rays.count' = 'MODEL.HEADS[1]'", ["a.toml:3", "the list has 1 item"]),
        ("'rays.cuont' = 'MODEL'", ["a.toml:3", "did you mean `rays.count`?"]),
        ("'rays.count' = 'MODEL.HEADS[0].NAME'", ["a.yaml:4", "expected a whole number"]),
        ("'rays.count' = 5", ["a.toml:3", "expected entries such as"]),
    ] {
        following(&format!("[bind]\n{binding}")).assert_refused(&["audit/a.toml"], &parts);
    }
    let folder =
        Folder::with(&[("a.toml", "[bind]\n'rays.count' = 'N'"), ("b.toml", "training = 'x.py'")]);
    folder.assert_refused(&["a.toml"], &["a.toml:1", "add `training"]);
    folder.assert_refused(&["b.toml"], &["b.toml:1", "no file x.py"]);
}

#[test]
fn a_bound_value_of_the_wrong_type_names_its_own_line_and_the_binding() {
    let lists = "OFFSETS:\n  - 1\n  - two\nSTEPS:\n  - negate: x\n    probability: half";
    for (binding, expected) in [
        (
            "pairs.offsets = 'OFFSETS'",
            "a.yaml:6, bound at a.toml:3: pairs.offsets[1]: expected a whole",
        ),
        (
            "augmentation.steps = 'STEPS'",
            "a.yaml:9, bound at a.toml:3: augmentation.steps[0].probability",
        ),
    ] {
        let audit = format!("training = 'a.yaml'\n[bind]\n{binding}");
        Folder::with(&[("a.yaml", &format!("{ONCE}{lists}")), ("a.toml", &audit)])
            .assert_refused(&["a.toml"], &[expected]);
    }
}

#[test]
fn the_examples_run_from_any_folder_and_pass_only_once_answered() {
    let folder = Folder::with(&[]);
    let check = |name: &str, sets: &[&str]| {
        let target = example(name);
        let mut arguments = vec!["check", &target, "--format", "json", "--set", "pairs.sample=3"];
        arguments.extend(sets.iter().flat_map(|set| ["--set", set]));
        let report = folder.run(&arguments).stdout;
        assert!(!report.contains(env!("CARGO_MANIFEST_DIR")), "the report holds a machine path");
        serde_json::from_str::<Value>(&report).unwrap()["verdict"].take()
    };
    for name in ["openpcdet_once.yaml", "mmdet3d_nuscenes.py"] {
        assert_eq!(check(name, &[]), "inconclusive");
        assert_eq!(check(name, &["pose.convention=corrected", "augmentation.skips=[]"]), "pass");
    }
    assert_eq!(check("follow_training.toml", &[]), "pass");
    assert_eq!(check("follow_training.toml", &["augmentation.skips=future-origin"]), "fail");
}
