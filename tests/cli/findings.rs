//! Each finding that declared evidence can give, with a case that has it and one that has not.

use serde_json::json;

use crate::harness::*;

const FAULTS: [&str; 15] = [
    "quaternion-order",
    "ego-pose-inverted",
    "extrinsic-omitted",
    "extrinsic-inverted",
    "pose-inverted",
    "no-compensation",
    "direction-reversed",
    "applied-twice",
    "left-in-world",
    "world-inverse-only",
    "world-axes",
    "translation-unrotated",
    "translation-back-rotated",
    "translation-dropped",
    "rotation-dropped",
];

fn once(settings: &[&str]) -> serde_json::Value {
    check(&example("once.toml"), settings)
}

fn nuscenes(settings: &[&str]) -> serde_json::Value {
    check(&example("nuscenes.toml"), settings)
}

#[test]
fn the_sound_configs_pass_and_the_inspected_ones_fail() {
    let sound = nuscenes(&[]);
    assert_eq!(
        (list(&sound["findings"]).len(), codes(&sound, "note")),
        (1, vec!["code-not-observed"])
    );
    assert_eq!(once(&[])["verdict"], "pass");
    let inspected = check(&example("once_as_inspected.toml"), &[]);
    assert_eq!(codes(&inspected, "error"), ["future-misplaced", "origin-misplaced"]);
    assert_eq!(
        inspected["findings"][0]["faults"],
        json!([["quaternion-order", "translation-dropped"]])
    );
    let inspected = check(&example("nuscenes_as_inspected.toml"), &[]);
    assert_eq!(
        codes(&inspected, "error"),
        ["future-rays-starved", "future-misplaced", "origin-misplaced"]
    );
}

#[test]
fn no_declared_fault_passes_however_small_the_sample() {
    for (seed, fault) in FAULTS.into_iter().enumerate() {
        let convention = format!("pose.convention={fault}");
        assert!(codes(&nuscenes(&[&convention]), "error").contains(&"future-misplaced"), "{fault}");
        let small = nuscenes(&[&convention, "pairs.sample=1", &format!("pairs.seed={seed}")]);
        let pair = &small["pairs"][0];
        let is_past = number(&pair["conventions"][fault]["target_error_m"]) > 0.1;
        let expected = if is_past { "future-misplaced" } else { "pose-fault-present" };
        assert!(codes(&small, "error").contains(&expected), "{fault}");
        assert_has(
            &Folder::with(&[]).run(&["explain", fault]).exits(0),
            &[fault, "Wrong", "Right"],
        );
    }
}

#[test]
fn a_dropped_translation_misplaces_targets_by_the_travel() {
    let report = once(&["pose.convention=translation-dropped"]);
    let errors = of_pairs(&report, "/conventions/translation-dropped/target_error_m");
    assert_same_figures(&errors, &of_pairs(&report, "/travel_m"), 1e-5);
    // The sample's car drives 3 m in a frame, and 6 m over its gap.
    assert_near(&errors[0], 3.0, 0.01);
    let wide = once(&["pose.convention=translation-dropped", "gates.max_target_error_m=6.1"]);
    assert_eq!(codes(&wide, "error"), ["pose-fault-present"]);
}

#[test]
fn a_lifted_cloud_leaves_a_skipped_origin_that_far_behind() {
    for (skips, present, future) in
        [("[]", 0.0, 0.0), ("present-origin", 1.6, 0.0), ("future-origin", 0.0, 1.6)]
    {
        let report = once(&[
            "augmentation.steps=[{shift_m=[0,0,1.6]}]",
            &format!("augmentation.skips={skips}"),
        ]);
        assert_eq!(
            report["pairs"][0]["origin_error_m"],
            json!({ "present": present, "future": future })
        );
        assert_eq!(codes(&report, "error") == ["origin-misplaced"], skips != "[]");
    }
}

#[test]
fn a_flip_shows_a_stale_future_origin_and_no_stale_present_one() {
    let flipped = |skips| once(&["augmentation.steps=[{negate='y'}]", skips]);
    assert_eq!(flipped("augmentation.skips=present-origin")["verdict"], "pass");
    let report = flipped("augmentation.skips=future-origin");
    assert_near(&report["pairs"][0]["origin_error_m"]["future"], 6.0, 0.01);
    assert_has(message(&report, "origin-misplaced"), &["future origin", "not augmented"]);
    let steps = "augmentation.steps=[{scale=[2,2]}, {shift_m=[1,0,0], skips=['future-origin']}]";
    assert_has(message(&once(&[steps]), "origin-misplaced"), &["1.000 m", "translation missed"]);
}

#[test]
fn an_unaugmented_future_fails_even_if_the_step_was_never_drawn() {
    let rare = "augmentation.steps=[{negate='y', probability=1e-9}]";
    assert_eq!(
        codes(&once(&[rare, "augmentation.skips=[future-points]"]), "error"),
        ["future-not-augmented"]
    );
    assert_eq!(
        once(&["augmentation.steps=[]", "augmentation.skips=[future-points]"])["verdict"],
        "pass"
    );
}

#[test]
fn a_declared_stale_origin_fails_even_if_its_step_was_never_drawn() {
    let report = |chance: &str, skips: &str| {
        let steps = format!("augmentation.steps=[{{shift_m=[0, 3, 4], probability={chance}}}]");
        once(&[&steps, &format!("augmentation.skips=[{skips}]")])
    };
    let lucky = report("1e-9", "future-origin");
    assert_eq!(codes(&lucky, "error"), ["origin-misplaced"]);
    assert_has(message(&lucky, "origin-misplaced"), &["other draws", "5.000 m"]);
    assert_eq!(report("1e-9", "")["verdict"], "pass");
    assert_eq!(report("0", "future-origin")["verdict"], "pass");
    let flips =
        "augmentation.steps=[{negate='x', probability=1e-9}, {negate='x', probability=1e-9}]";
    let cancelling = once(&[flips, "augmentation.skips=[future-origin]"]);
    assert_eq!(codes(&cancelling, "error"), ["origin-misplaced"]);
}

#[test]
fn starving_is_blamed_on_the_volume_when_corrected_starves_too() {
    let small = "rays.volume=[-4,-4,-5,4,4,3]";
    assert_has(
        message(&nuscenes(&[small]), "future-rays-starved"),
        &["13 of 13", "`corrected` starves too"],
    );
    assert!(
        !message(&nuscenes(&["pose.convention=left-in-world"]), "future-rays-starved")
            .contains("corrected")
    );
    assert_eq!(nuscenes(&[small, "rays.mask=segment"])["verdict"], "pass");
}

#[test]
fn a_sound_offset_does_not_dilute_a_starved_one() {
    let settings =
        ["rays.volume=[-9,-9,-5,9,9,3]", "gates.max_starved_share=0.5", "augmentation.steps=[]"];
    let with = |more: &[&str]| nuscenes(&[&settings, more].concat());
    assert_eq!(with(&["pairs.offsets=[1]"])["verdict"], "pass");
    assert_has(
        message(&with(&["pairs.offsets=[0,1,7]"]), "future-rays-starved"),
        &["1 of 1 pair at offset 7"],
    );
    assert_eq!(with(&["pairs.offsets=[0,1,7]", "rays.frame=future"])["verdict"], "pass");
}

#[test]
fn masking_first_shows_a_fault_as_too_few_rays() {
    let report =
        nuscenes(&["rays.mask_first=true", "rays.count=500", "pose.convention=as-inspected"]);
    let rays = |convention: &str| &report["pairs"][0]["conventions"][convention]["rays"];
    assert_same_figures(rays("corrected"), &json!({ "sampled": 500, "valid": 500 }), 0.0);
    assert_same_figures(rays("as-inspected"), &json!({ "sampled": 0, "valid": 0 }), 0.0);
    assert!(codes(&report, "error").contains(&"future-rays-starved"));
}

#[test]
fn candidates_are_the_returns_that_pass_the_filters() {
    let report = once(&["rays.min_range_m=5", "rays.min_z_m=-1.5", "pairs.sample=1"]);
    let scan = floats(own(&format!(
        "sample_scans/once/{}",
        report["pairs"][0]["future"].as_str().unwrap()
    )));
    let expected =
        scan.chunks(4).filter(|point| point[0].hypot(point[1]) >= 5.0 && point[2] >= -1.5).count();
    assert_eq!(report["pairs"][0]["conventions"]["corrected"]["rays"]["candidates"], expected);
}

#[test]
fn nothing_passes_on_an_assumption() {
    for (setting, gap) in [
        ("pose.convention=", "pose.convention"),
        ("augmentation.skips=", "augmentation.skips"),
        ("augmentation.unknown=[Warp]", "Warp"),
    ] {
        let report = once(&[setting]);
        assert_eq!(codes(&report, "inconclusive"), ["pipeline-undeclared"]);
        assert_has(message(&report, "pipeline-undeclared"), &[gap]);
    }
    assert_eq!(
        once(&["pose.convention=", "gates.allow=pipeline-undeclared"])["verdict"],
        "inconclusive"
    );
    assert_eq!(codes(&once(&["gates.deny=code-not-observed"]), "error"), ["code-not-observed"]);
}

#[test]
fn what_was_not_measured_is_null_and_never_passes() {
    let standing =
        once(&["pairs.only=[1616103602500, 1616103603000]", "pose.convention=translation-dropped"]);
    assert_eq!(codes(&standing, "inconclusive"), ["no-motion"]);
    let same_scan = once(&["pairs.offsets=0"]);
    assert_eq!(
        (&same_scan["verdict"], &same_scan["summary"][2]["distance_m"]),
        (&json!("inconclusive"), &json!(null))
    );
    assert_eq!(once(&["pairs.offsets=0", "gates.allow=no-motion"])["verdict"], "pass");
    assert_eq!(once(&["pairs.offsets=50", "gates.allow=no-motion"])["verdict"], "inconclusive");
    assert_eq!(once(&["dataset.sequences=000001"])["floor"][0]["distance_m"], json!(null));
}

#[test]
fn poses_that_do_not_explain_the_scans_are_no_reference() {
    assert_has(
        message(&once(&["dataset.quaternion=wxyz"]), "poses-disagree-with-scans"),
        &["13 of 16", "a quaternion order"],
    );
    let folder = Folder::with_sample("once");
    folder.edit_json("data/000001/000001.json", |file| {
        for pose in
            file["frames"].as_array_mut().unwrap().iter_mut().map(|frame| &mut frame["pose"])
        {
            (4..7).for_each(|axis| pose[axis] = json!(100.0 * number(&pose[axis])));
        }
    });
    let centimetres = folder.check(".", &[SOUND, "dataset.sequences=000001"]);
    assert_has(message(&centimetres, "poses-disagree-with-scans"), &["9 of 9", "in cm"]);
}

#[test]
fn warnings_name_what_the_audit_could_not_show() {
    let report = once(&[]);
    assert_eq!(codes(&report, "warning"), ["pairs-skipped", "time-gap"]);
    assert_has(message(&report, "time-gap"), &["1 of 16", "1.00 s against 0.50 s"]);
    assert_has(message(&nuscenes(&["pairs.offsets=[1, 50]"]), "pairs-skipped"), &["offset 50"]);
    for (setting, code) in [
        ("dataset.sequences=scene-0002", "turns-not-exercised"),
        ("augmentation.steps=[]", "origins-not-exercised"),
    ] {
        assert_eq!(codes(&nuscenes(&[setting]), "warning"), [code]);
    }
}

#[test]
fn a_slice_shows_the_fault_that_a_straight_road_hides() {
    let report = once(&["pose.convention=translation-back-rotated"]);
    let slice =
        |name: &str| list(&report["slices"]).iter().find(|slice| slice["name"] == name).unwrap();
    let error =
        |name| &slice(name)["conventions"]["translation-back-rotated"]["target_error_m"]["mean"];
    assert_near(error("under 1 deg/s"), 0.0, 0.02);
    // Five pairs go 3 m through 12.3 degrees, and one twice that: 5 x 0.641 m and 2.534 m.
    assert_near(error("from 15 deg/s"), (5.0 * 0.641 + 2.534) / 6.0, 0.01);
    assert_eq!(slice("from 15 deg/s")["pairs"], 6);
}

#[test]
fn masking_first_is_judged_on_the_rays_that_were_asked_for() {
    let with = |volume| nuscenes(&["rays.mask_first=true", "augmentation.steps=[]", volume]);
    let small = with("rays.volume=[-5,-5,-5,5,5,-1]");
    let rays = &small["pairs"][0]["conventions"]["corrected"]["rays"];
    assert!((100.0..1536.0).contains(&number(&rays["valid"])), "{rays}");
    assert_eq!(rays["asked"], 6144);
    assert_eq!(codes(&small, "error"), ["future-rays-starved"]);
    assert_eq!(with("rays.volume=[-54,-54,-5,54,54,3]")["verdict"], "pass");
}

#[test]
fn starving_that_a_misplaced_future_causes_is_told_once() {
    let target = example("nuscenes_as_inspected.toml");
    let report = check(&target, &[]);
    assert_has(message(&report, "future-misplaced"), &["starves the loss too"]);
    assert_eq!(report["findings"][0]["part_of"], "future-misplaced");
    assert!(!Folder::with(&[]).run(&["check", &target]).exits(1).contains("[future-rays-starved]"));
}

#[test]
fn declared_sweeps_get_rows_of_their_own() {
    let target = example("nuscenes_sweeps.toml");
    let unmapped = check(&target, &[]);
    assert_eq!(codes(&unmapped, "error"), ["sweep-misplaced"]);
    assert_eq!(unmapped["findings"][0]["faults"], json!([["no-compensation"]]));
    // The car drives at 6 m/s, and sweeps are 0.05 s apart.
    let [second, first] = [0, 1].map(|row| &unmapped["pairs"][row]);
    assert_eq!((&second["offset"], &first["offset_unit"]), (&json!(-2), &json!("sweeps")));
    assert_near(&second["conventions"]["no-compensation"]["target_error_m"], 0.6, 0.01);
    assert_eq!(first["conventions"]["corrected"]["rays"], json!(null));

    let sound = check(&target, &[SOUND]);
    assert_eq!(
        (&sound["verdict"], &sound["clouds"][0]["offsets"]),
        (&json!("pass"), &json!([-2, -1, 0]))
    );
    assert_has(&sound["not_checked"].to_string(), &["no future"]);
    let with_future = nuscenes(&["pairs.sweeps=2"]);
    let of_future = |report: &serde_json::Value| report["summary"][2].clone();
    assert_eq!(of_future(&with_future), of_future(&nuscenes(&[])));
}

#[test]
fn rays_that_end_on_the_car_are_a_warning_and_then_an_error() {
    let share = |report: &serde_json::Value| {
        let total = |name| {
            list(&of_pairs(report, &format!("/conventions/corrected/rays/{name}")))
                .iter()
                .map(number)
                .sum::<f64>()
        };
        total("hit_ego") / total("valid")
    };
    let (many, some) = (nuscenes(&["rays.min_range_m=0"]), nuscenes(&["rays.min_range_m=0.8"]));
    assert!(share(&many) > 0.2 && (0.05..0.2).contains(&share(&some)), "{}", share(&some));
    assert_eq!(
        (codes(&many, "error"), codes(&some, "warning")),
        (vec!["rays-hit-ego"], vec!["rays-hit-ego"])
    );
}
