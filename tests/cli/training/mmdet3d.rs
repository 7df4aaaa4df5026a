//! What is taken from mmdetection3d configs.

use serde_json::{Value, json};

use super::Folder;

pub const DATASET: &str = "type='NuScenesDataset', data_root='data/nus/'";

pub fn release_one(pipeline: &str) -> String {
    format!(
        "train_dataloader = dict(dataset=dict(type='CBGSDataset', dataset=dict({DATASET},
    ann_file='train.pkl', pipeline=[{pipeline}])))\n"
    )
}

pub fn release_zero(pipeline: &str) -> String {
    format!(
        "data = dict(train=dict({DATASET}, ann_file='data/nus/train.pkl', pipeline=[{pipeline}]))\n"
    )
}

fn augmentation(text: &str) -> Value {
    Folder::with(&[("a.py", text)]).init(&["a.py"])["augmentation"].take()
}

#[test]
fn each_transform_has_its_own_order_and_direction() {
    let motion = "rot_range=[0.1, 0.3], scale_ratio_range=[1, 2], translation_std=0.5";
    let (rotate, scale) = (json!({"rotate_rad": [0.1, 0.3]}), json!({"scale": [1.0, 2.0]}));
    let translate = json!({"translate_std_m": [0.5, 0.5, 0.5]});
    let flip = json!({"negate": "x", "probability": 0.25});
    for (name, steps) in [
        ("'GlobalRotScaleTrans'", json!([rotate, scale, translate])),
        ("'BEVFusionGlobalRotScaleTrans'", json!([rotate, translate, scale])),
        (
            "'UnifiedRotScaleTransFlip', flip_ratio_bev_vertical=0.25",
            json!([{"rotate_rad": [-0.3, -0.1]}, scale, translate, flip]),
        ),
    ] {
        let found = augmentation(&release_one(&format!("dict(type={name}, {motion})")));
        assert_eq!(found, json!({"steps": steps}), "{name}");
    }
}

#[test]
fn a_lopsided_turn_has_no_known_direction_in_release_zero() {
    let unknown = |range| {
        let transform = format!("dict(type='GlobalRotScaleTrans', rot_range={range})");
        augmentation(&release_zero(&transform))["unknown"].take()
    };
    assert_eq!(unknown("[0, 1]"), json!(["GlobalRotScaleTrans (the direction of rot_range)"]));
    assert_eq!(unknown("[-1, 1]"), Value::Null);
}

#[test]
fn following_the_image_rules_out_the_vertical_flip() {
    let flip =
        "dict(type='RandomFlip3D', flip_ratio_bev_horizontal=0.5, flip_ratio_bev_vertical=1)";
    let y = json!({"negate": "y", "probability": 0.5});
    let both = json!([y, {"negate": "x", "probability": 1.0}]);
    for (text, steps) in [
        (release_one(flip), &both),
        (release_one(&format!("dict(type='LoadImageFromFile'), {flip}")), &json!([y])),
        (release_zero(flip), &json!([y])),
        (release_zero(&flip.replace(')', ", sync_2d=False)")), &both),
    ] {
        assert_eq!(&augmentation(&text)["steps"], steps, "{text}");
    }
}

#[test]
fn a_flip_that_leaves_the_boxes_leaves_the_points() {
    let flip = "dict(type='RandomFlip3D', flip_ratio_bev_horizontal=0.5, flip_box3d=False)";
    assert_eq!(augmentation(&release_one(flip)), json!({}));
}

#[test]
fn a_later_flip_repeats_the_first_ones_toss() {
    let flip = |more: &str| format!("dict(type='RandomFlip3D', {more}),");
    let half = flip("flip_ratio_bev_horizontal=0.5");
    let turn = |range: &str| {
        format!("dict(type='GlobalRotScaleTrans', rot_range={range}, scale_ratio_range=[1, 1]),")
    };
    let y = json!({"negate": "y", "probability": 0.5});
    for (pipeline, expected) in [
        (half.repeat(2), json!({})),
        (half.repeat(3), json!({"steps": [y]})),
        // The first has already decided against a vertical flip.
        (flip("") + &flip("flip_ratio_bev_vertical=1"), json!({})),
        (
            flip("flip_ratio_bev_horizontal=0.5, flip_box3d=False") + &flip(""),
            json!({"steps": [y]}),
        ),
        (half.clone() + &turn("1") + &half, json!({"steps": [{"rotate_rad": [-1.0, 1.0]}]})),
        (
            half.clone() + &turn("[0, 1]") + &half,
            json!({
                "steps": [{"rotate_rad": [0.0, 1.0]}],
                "unknown": ["RandomFlip3D (repeats a flip after a lopsided turn)"],
            }),
        ),
    ] {
        assert_eq!(augmentation(&release_one(&pipeline)), expected, "{pipeline}");
    }
}

#[test]
fn a_later_scale_repeats_the_first_ones_factor() {
    let twice = |first: &str| {
        let scale = |range| {
            format!("dict(type='GlobalRotScaleTrans', rot_range=0, scale_ratio_range={range}),")
        };
        augmentation(&release_one(&(scale(first) + &scale("[3, 4]"))))
    };
    assert_eq!(twice("[1, 1]"), json!({}));
    assert_eq!(twice("[2, 2]"), json!({"steps": [{"scale": [2.0, 2.0]}, {"scale": [2.0, 2.0]}]}));
    assert_eq!(
        twice("[1, 2]")["unknown"],
        json!(["GlobalRotScaleTrans (repeats an earlier scale)"])
    );
}

#[test]
fn a_wrappers_pipeline_is_played_only_if_the_wrapper_runs_it() {
    let config = |wrapper: &str| {
        let text = format!(
            "data = dict(train=dict(type='{wrapper}',
    pipeline=[dict(type='BEVFusionRandomFlip3D'),
              dict(type='PointsRangeFilter', point_cloud_range=[-50, -50, -5, 50, 50, 3])],
    dataset=dict({DATASET},
        pipeline=[dict(type='PointsRangeFilter', point_cloud_range=[-54, -54, -5, 54, 54, 3])])))"
        );
        let mut config = Folder::with(&[("a.py", &text)]).init(&["a.py"]);
        (config["rays"]["volume"][3].as_f64().unwrap(), config["augmentation"].take())
    };
    assert_eq!(config("CBGSDataset"), (54.0, json!({})));
    assert_eq!(config("RepeatDataset"), (54.0, json!({})));
    assert_eq!(config("MyWrapper"), (54.0, json!({"unknown": ["BEVFusionRandomFlip3D"]})));
    let flips = ["y", "x"].map(|axis| json!({"negate": axis, "probability": 0.5}));
    assert_eq!(config("MultiImageMixDataset"), (50.0, json!({"steps": flips})));
}

#[test]
fn transforms_that_are_no_steps_are_listed() {
    let found = augmentation(&release_one(
        "dict(type='ObjectSample'), dict(type='PointShuffle'), dict(type='Tilt'), make(),
        dict(type='RandomChoice', transforms=[[dict(type='LaserMix')], [dict(type='RandomFlip3D')]])",
    ));
    let unknown = ["Tilt", "make()", "RandomFlip3D"];
    assert_eq!(found, json!({"unknown": unknown, "not_modelled": ["ObjectSample", "LaserMix"]}));
}

#[test]
fn transforms_outside_the_pipeline_are_not_overlooked() {
    for place in [
        "train_dataloader['dataset']['future_pipeline'] = LIST",
        "custom_hooks = [dict(type='Switch', switch_pipeline=LIST)]",
        "model = dict(data_preprocessor=dict(batch_augments=LIST))",
    ] {
        let unknown = |list: &str| {
            augmentation(&(release_one("") + "\n" + &place.replace("LIST", list)))["unknown"].take()
        };
        assert_eq!(unknown("[dict(type='PointShuffle')]"), Value::Null, "{place}");
        assert_eq!(unknown("[dict(type='RandomFlip3D')]"), json!(["RandomFlip3D"]), "{place}");
    }
}

#[test]
fn every_range_filter_counts() {
    let filter =
        |range: &str| format!("dict(type='PointsRangeFilter', point_cloud_range={range}),");
    let text = release_one(&(filter("[-1, -9, -9, 9, 2, 9]") + &filter("[-5, -5, -5, 5, 5, 5]")));
    let volume = Folder::with(&[("a.py", &text)]).init(&["a.py"])["rays"]["volume"].take();
    assert_eq!(volume, json!([-1.0, -5.0, -5.0, 5.0, 2.0, 5.0]));
}

#[test]
fn the_nested_range_wins_over_a_variable_that_shadows_it() {
    let base = "point_cloud_range = [-1, -1, -1, 1, 1, 1]\n".to_owned()
        + &release_one("dict(type='PointsRangeFilter', point_cloud_range=point_cloud_range)");
    let child = "_base_ = 'base.py'\npoint_cloud_range = [-9, -9, -9, 9, 9, 9]";
    let camera = release_zero("") + "model = dict(head=dict(pc_range=[-2, -2, -2, 2, 2, 2]))";
    let folder = Folder::with(&[("base.py", &base), ("child.py", child), ("camera.py", &camera)]);
    assert_eq!(folder.init(&["child.py"])["rays"]["volume"][5], 1.0);
    assert_eq!(folder.init(&["camera.py"])["rays"]["volume"][5], 2.0);
}

#[test]
fn paths_start_at_the_top_of_the_repository_in_both_releases() {
    for text in [release_zero(""), release_one("")] {
        let folder = Folder::with(&[("fork/configs/m/a.py", &text), ("fork/tools/train.py", "")]);
        folder.write("fork/configs/setup.py", "");
        let dataset = || folder.init(&["fork/configs/m/a.py"])["dataset"].take();
        assert_eq!(dataset(), json!({"path": "fork/data/nus", "format": "nuscenes"}));
        folder.write("fork/data/nus/train.pkl", "");
        assert_eq!(dataset()["infos"], "fork/data/nus/train.pkl");
    }
}

#[test]
fn a_needed_unknown_is_refused_until_its_key_is_given() {
    for (transform, key, value) in [
        ("'GlobalRotScaleTrans', rot_range", "augmentation.steps", "[{scale=[1,2]}]"),
        ("'PointsRangeFilter', point_cloud_range", "rays.volume", "[0,0,0,1,1,1]"),
    ] {
        let text = release_one(&format!("dict(type={transform}=mine())"));
        let folder = Folder::with(&[("a.py", &text)]);
        folder.assert_refused(&["a.py"], &["a.py:2", "`mine()`", key]);
        assert!(folder.page(&["a.py", "--set", &format!("{key}={value}")]).contains("# --set"));
    }
}

#[test]
fn concatenated_datasets_with_other_pipelines_stay_unknown() {
    let unknown = |second: &str| {
        let one = |pipeline| format!("dict({DATASET}, pipeline=[{pipeline}])");
        let text = format!("data = dict(train=dict(datasets=[{}, {}]))", one(""), one(second));
        augmentation(&text)["unknown"].take()
    };
    assert_eq!(unknown(""), Value::Null);
    let other = "the pipeline of another training dataset";
    assert_eq!(unknown("dict(type='RandomFlip3D')"), json!([other]));
}
