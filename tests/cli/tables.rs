//! The tables for a paper, and the terminal's answer.

use serde_json::Value;

use crate::harness::*;

/// Saves a report of each dataset at three offsets.
fn two_reports() -> Folder {
    let folder = Folder::with(&[]);
    for (name, config) in [("a", "once_as_inspected.toml"), ("b", "nuscenes.toml")] {
        let arguments = ["check", &example(config), "--set=pairs.offsets=[1,2,3]", "--format=json"];
        folder.write(&format!("{name}.json"), folder.run(&arguments).stdout);
    }
    folder
}

/// Each line with single spaces between its words.
fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

#[test]
fn the_user_chooses_and_names_the_rows_and_columns_of_saved_reports() {
    let folder = two_reports();
    let tables = |more: &[&str]| folder.run(&[&["tables", "a.json", "b.json"], more].concat());
    let chosen = [
        "--offsets=3,1",
        "--conventions=gated,none",
        "--figures=distance",
        "--rename=none=Uncompensated",
        "--label=Theirs",
        "--label=Ours",
    ];
    let mut expected = vec!["convention 1 3".to_owned()];
    for (file, label, gated) in
        [("a.json", "Theirs", "as-inspected"), ("b.json", "Ours", "corrected")]
    {
        // From the pairs' own rows, and not from the summary that the table reads.
        let report: Value = serde_json::from_str(&folder.read(file)).unwrap();
        let pairs =
            |offset: i32| list(&report["pairs"]).iter().filter(move |row| row["offset"] == offset);
        let [far, near] = [3, 1].map(|offset| pairs(offset).count());
        expected.push(format!(
            "{label}: {far}-{near} pairs per offset, 2 sequences, declared evidence"
        ));
        for (key, name) in [(gated, format!("* {gated}")), ("none", "Uncompensated".into())] {
            let [first, last] = [1, 3].map(|offset| {
                let means =
                    pairs(offset).map(|row| number(&row["conventions"][key]["distance_m"]["mean"]));
                means.sum::<f64>() / pairs(offset).count() as f64
            });
            expected.push(format!("{name} {first:.3} {last:.3}"));
        }
    }
    let shown = tables(&chosen).exits(0);
    assert_eq!(lines(&shown)[2..9], expected, "{shown}");
    assert!(!shown.contains("rays") && !shown.contains("floor"));
    let csv = tables(&[&chosen[..], &["--format=csv"]].concat()).exits(0);
    let rows = csv::Reader::from_reader(csv.as_bytes()).into_records().flatten();
    let mut offsets = Vec::from_iter(rows.map(|row| row[6].to_owned()));
    offsets.sort();
    offsets.dedup();
    assert_eq!(offsets, ["1", "3"]);

    tables(&["--offsets=7"]).assert_refused(&["--offsets 7", "1, 2, 3"]);
    tables(&["--offsets=1sweep"]).assert_refused(&["--offsets 1 sweep"]);
    tables(&["--conventions=corected"]).assert_refused(&["corected", "`corrected`"]);
    tables(&["--rename=recorded=Ours"]).assert_refused(&["--rename recorded"]);
    tables(&["--figures=static-distance"]).assert_refused(&["--figures static-distance"]);
    let measured = folder.run(&["tables", &example("nuscenes.toml"), "--offsets=-1,2"]).exits(0);
    assert!(lines(&measured).contains(&"convention -1 2".into()), "{measured}");
}

#[test]
fn the_guess_on_nuscenes_is_marked_in_every_format() {
    let folder = Folder::with(&[]);
    let is_marked = |config: &str, settings: &[&str]| {
        folder.run(&[&["check", &example(config), "--out=."], settings].concat());
        let shown = ["txt", "md", "tex", "html", "xml"].map(|kind| format!("report.{kind}"));
        let figures =
            ["rays", "distance", "error-against-offset", "error-against-turn", "overlay-worst"];
        let files = shown.into_iter().chain(figures.map(|name| format!("{name}.svg")));
        let mut marks =
            Vec::from_iter(files.map(|file| folder.read(&file).contains("as-inspected (guess)")));
        marks.push(folder.read("report.csv").lines().any(|row| row.ends_with(",true")));
        let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
        marks.push(report["protocol"]["guessed_conventions"][0] == "as-inspected");
        marks.push(report["summary"][1]["is_guess"] == true);
        assert_eq!(report["summary"][1]["convention"], "as-inspected");
        assert!(marks.iter().all(|&mark| mark == marks[0]), "{marks:?}");
        marks[0]
    };
    assert!(is_marked("nuscenes_as_inspected.toml", &[]));
    let renamed = folder.run(&["tables", "report.json", "--rename=as-inspected=Theirs"]).exits(0);
    assert_has(&renamed, &["Theirs (guess)"]);
    assert!(!is_marked("once_as_inspected.toml", &[]));
    assert!(!is_marked(
        "nuscenes_as_inspected.toml",
        &["--set=conventions.as-inspected=applied-twice"]
    ));
}

#[test]
fn the_terminal_gives_the_findings_then_the_checks_then_the_verdict() {
    let folder = Folder::with(&[]);
    let check =
        |config: &str, more: &[&str]| folder.run(&[&["check", &example(config)], more].concat());
    let failed = check("once_as_inspected.toml", &[]).exits(1);
    assert!(failed.starts_with("error[future-misplaced]") && !failed.contains("worst pair"));
    let results =
        ["rays pass", "distance fail: future-misplaced", "origins fail: origin-misplaced"];
    assert_has(&lines(&failed).join("\n"), &results);
    let last = failed.lines().last().unwrap();
    assert_has(
        last,
        &["FAIL on", "Checked: rays, distance, origins.", "Not checked: the pipeline's code"],
    );
    let detailed = check("once_as_inspected.toml", &["--details"]).exits(1);
    assert_has(&detailed, &["The worst pair: data/000001/lidar_roof/1616100003000.bin"]);
    assert_eq!(detailed.lines().last(), Some(last));

    let passed = check("nuscenes.toml", &["--set=pairs.offsets=[1,2,3,4,5,6]"]).exits(0);
    assert!(passed.lines().count() <= 24, "{passed}");
    // Nothing says what this pipeline does, so no check may read as passed.
    let open = folder.run(&["check", &own("sample_scans/once")]).exits(3);
    assert!(!open.contains("Checks of"));
    assert_has(&open, &["Valid future rays", "Checked: nothing of the pipeline."]);
}

#[test]
fn a_report_says_which_training_config_gave_the_volume() {
    let folder = Folder::with(&[]);
    let config = example("openpcdet_once.yaml");
    let text = std::fs::read_to_string(&config).unwrap();
    let line = 1 + text.lines().position(|line| line.contains("POINT_CLOUD_RANGE:")).unwrap();
    let source = format!("POINT_CLOUD_RANGE at openpcdet_once.yaml:{line}");
    assert_eq!(folder.check(&config, &[SOUND])["protocol"]["from_training"]["rays.volume"], source);
    let shown = folder.run(&["check", &config, "--set", SOUND]).stdout;
    assert_has(&lines(&shown).join(" "), &[&source]);
    let stated = folder.check(&config, &[SOUND, "rays.volume=[-50,-50,-5,50,50,3]"]);
    assert!(stated["protocol"]["from_training"]["rays.volume"].is_null());
}
