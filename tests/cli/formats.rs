//! What each format shows. `reports/` holds the snapshots; `UPDATE=1 cargo test` rewrites them.

use std::fs;

use crate::harness::*;

#[track_caller]
fn assert_current(stored: &str, fresh: &str) {
    if std::env::var_os("UPDATE").is_some() {
        fs::create_dir_all(own(stored).rsplit_once('/').unwrap().0).unwrap();
        fs::write(own(stored), fresh).unwrap();
    }
    assert!(
        fs::read_to_string(own(stored)).unwrap() == fresh,
        "{stored} is stale; run UPDATE=1 cargo test"
    );
}

#[test]
fn the_stored_reports_are_current() {
    for name in ["nuscenes", "nuscenes_as_inspected", "once", "once_as_inspected"] {
        let folder = Folder::with(&[]);
        let printed =
            folder.run(&["check", &example(&format!("{name}.toml")), "--out", "."]).stdout;
        assert_eq!(printed, folder.read("report.txt"));
        // Pages and overlays are large, so only one config's are kept.
        let is_kept = |file: &&str| {
            let is_picture = file.ends_with(".svg") || file.ends_with(".html");
            !is_picture
                || (name == "once_as_inspected"
                    && (*file == "overlay-worst.svg" || !file.starts_with("overlay")))
        };
        for file in
            files_in(folder.0.path()).iter().map(|file| file.to_str().unwrap()).filter(is_kept)
        {
            assert_current(&format!("reports/{name}/{file}"), &folder.read(file));
        }
    }
    let folder = Folder::with(&[]);
    for (format, extension) in [("text", "txt"), ("latex", "tex")] {
        let tables = folder.run(&[
            "tables",
            &example("nuscenes.toml"),
            &example("once.toml"),
            "--format",
            format,
        ]);
        assert_current(&format!("reports/tables.{extension}"), &tables.exits(0));
    }
    assert_current("docs/findings.md", &folder.run(&["explain", "--markdown"]).exits(0));
}

/// The decimal numbers of the first row of the detailed distance table that names `convention`.
fn distance_row(text: &str, convention: &str) -> Vec<String> {
    let text = text.replace("<tr", "\n<tr").replace("</tr>", "\n");
    let table = text.split_once("structure (m)").unwrap().1;
    let row = table.lines().find(|line| line.contains(convention)).unwrap();
    let numbers = row.split(|character: char| !character.is_ascii_digit() && character != '.');
    numbers.filter(|number| number.contains('.')).map(Into::into).collect()
}

#[test]
fn every_format_carries_the_same_figures() {
    let folder = Folder::with(&[]);
    folder.run(&["check", &example("once_as_inspected.toml"), "--details", "--out=."]).exits(1);
    let stored = |extension| folder.read(&format!("report.{extension}"));
    let report: serde_json::Value = serde_json::from_str(&stored("json")).unwrap();
    for row in list(&report["summary"]) {
        let convention = row["convention"].as_str().unwrap();
        let figures = ["distance_m", "structure_distance_m"]
            .map(|key| [&row[key]["mean"], &row[key]["interval"][0], &row[key]["interval"][1]]);
        let expected = figures.as_flattened().iter().map(|value| format!("{:.3}", number(value)));
        let expected = Vec::from_iter(expected);
        for extension in ["txt", "md", "tex", "html"] {
            assert_eq!(distance_row(&stored(extension), convention), expected, "{extension}");
        }
        let csv = stored("csv");
        let rows = csv::Reader::from_reader(csv.as_bytes())
            .into_deserialize::<std::collections::HashMap<String, String>>();
        let own = rows.flatten().filter(|own| own["convention"] == convention);
        let distances: Vec<f64> = own.map(|own| own["distance_mean_m"].parse().unwrap()).collect();
        assert_near(&row["distance_m"]["mean"], distances.iter().sum::<f64>() / 16.0, 1e-6);
    }
}

#[test]
fn a_saved_report_gives_the_tables_of_its_config() {
    let folder = Folder::with(&[]);
    let tables = |target: &str| {
        folder.run(&["tables", target, "--details", "--pair", "1616100001000"]).exits(0)
    };
    let saved = tables(&own("reports/once/report.json"));
    assert_eq!(saved, tables(&example("once.toml")));
    assert_has(
        &saved,
        &["The chosen pair: data/000001/lidar_roof/1616100001000.bin", "By turn rate"],
    );
    assert!(!saved.contains("PASS"));
    folder.run(&["tables", &example("once.toml"), "--pair", "7"]).assert_refused(&["--pair 7"]);
}

#[test]
fn names_stay_text_and_text_fits_100_columns() {
    let name = format!("=a_b&c%<d>|\u{1b}[31m{}", "long".repeat(30));
    let folder = Folder::with_sample("once");
    fs::rename(
        folder.path("data/000001/000001.json"),
        folder.path(&format!("data/000001/{name}.json")),
    )
    .unwrap();
    fs::rename(folder.path("data/000001"), folder.path(&format!("data/{name}"))).unwrap();
    let quoted = serde_json::json!(name);
    folder.write("a.toml", format!("dataset.path = '.'\npairs.offsets = [1, 2]\npose.convention = {quoted}\nconventions.{quoted} = 'applied-twice'"));
    folder.run(&["check", "a.toml", "--details", "--out", "out"]).exits(1);
    for (extension, shown) in [
        ("txt", r"=a_b&c%<d>|\u{1b}"),
        ("md", r"=a\_b\&c%\<d\>\|"),
        ("tex", r"=a\_\allowbreak{}b\&c\%\textless{}d\textgreater{}\textbar{}"),
        ("csv", ",'=a_b&c%<d>|"),
        ("xml", "=a_b&amp;c%&lt;d&gt;|"),
        ("html", "=a_b&amp;c%&lt;d&gt;|"),
    ] {
        let text = folder.read(&format!("out/report.{extension}"));
        assert!(text.contains(shown) && !text.contains('\u{1b}'), "{extension}");
    }
    let several = folder
        .run(&["tables", "a.toml", "out/report.json", &example("nuscenes.toml"), "--details"])
        .exits(0);
    // The verdict stays on one line.
    for line in folder.read("out/report.txt").lines().rev().skip(1).chain(several.lines()) {
        assert!(line.chars().count() <= 100, "{line}");
    }
}
