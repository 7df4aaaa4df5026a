//! `compare` on reports and configs. The Python tests compare recordings.

use crate::harness::*;

#[test]
fn reports_differ_by_protocol_and_the_figures_follow() {
    let folder = Folder::with_sample("once");
    let save = |name, settings: &[&str]| {
        folder.write(name, folder.run_with("check", ".", &[&[SOUND], settings].concat()).stdout)
    };
    let compare =
        |other, more: &[&str]| folder.run(&[&["compare", "a.json", other], more].concat());
    save("a.json", &[]);
    assert_has(
        &compare("a.json", &["--expect", "rays"]).exits(0),
        &["SAME", "`rays` was expected to differ"],
    );

    save("spelt.json", &["dataset.path=././"]);
    compare("spelt.json", &[]).exits(0);

    save("b.json", &["rays.count=940"]);
    assert_has(
        &compare("b.json", &[]).exits(1),
        &["UNEXPECTED rays.count: 6144 -> 940", "follows figures.offset_1.none.sampled"],
    );
    compare("b.json", &["--expect", "rays.count"]).exits(0);
    compare("b.json", &["--expect", "rays.c"]).exits(1);

    save("starved.json", &["rays.count=50"]);
    assert_has(&compare("starved.json", &["--expect", "rays"]).exits(1), &["UNEXPECTED verdict"]);

    folder.write("edited.json", folder.read("a.json"));
    folder.edit_json("edited.json", |report| report["pairs"][0]["travel_m"] = 9.into());
    assert_has(&compare("edited.json", &[]).exits(1), &["UNEXPECTED figures.pairs"]);

    folder.edit_json("data/000001/000001.json", |file| file["frames"][0]["pose"][6] = 0.01.into());
    save("inputs.json", &[]);
    assert_has(&compare("inputs.json", &[]).exits(1), &["UNEXPECTED fingerprint"]);
    compare(&example("once.toml"), &[]).assert_refused(&["different kinds"]);
}

#[test]
fn training_configs_differ_by_resolved_key() {
    let folder = Folder::with(&[
        ("a.py", "weight = 1\nmodel = dict(heads=[dict(weight=weight, rays=940)])\nlr = 1"),
        (
            "b.py",
            "_base_ = 'a.py'\nmodel = dict(heads=[dict(weight=0, rays=940)])\nlr = 1.0\nseed = 3",
        ),
    ]);
    let changes = ["model.heads[0].weight: 1 -> 0", "seed: (absent) -> 3", "2 unexpected"];
    assert_has(&folder.run(&["compare", "a.py", "b.py"]).exits(1), &changes);
    folder.run(&["compare", "a.py", "b.py", "--expect", "model.heads"]).exits(1);
    folder
        .run(&["compare", "a.py", "b.py", "--expect", "model.heads", "--expect", "seed"])
        .exits(0);
}

#[test]
fn audit_configs_differ_by_where_their_paths_lead_and_by_what_they_follow() {
    let training = |rate: u32| {
        format!(
            "DATASET: ONCEDataset\nDATA_PATH: data\nPOINT_CLOUD_RANGE: [0, 0, 0, 1, 1, 1]\nLR: {rate}"
        )
    };
    let folder = Folder::with(&[
        ("data/scan", ""),
        ("one.toml", "dataset.path = 'data'"),
        ("fork/same.toml", "dataset.path = '../data/'"),
        ("fork/other.toml", "dataset.path = 'data'"),
        ("a.yaml", &training(1)),
        ("b.yaml", &training(2)),
        ("a.toml", "training = 'a.yaml'"),
        ("b.toml", "training = 'b.yaml'"),
    ]);
    folder.run(&["compare", "one.toml", "fork/same.toml"]).exits(0);
    assert_has(
        &folder.run(&["compare", "one.toml", "fork/other.toml"]).exits(1),
        &["dataset.path"],
    );
    assert_has(&folder.run(&["compare", "a.toml", "b.toml"]).exits(1), &["LR: 1 -> 2"]);
    folder.run(&["compare", "a.toml", "b.toml", "--expect", "LR"]).exits(0);
}
