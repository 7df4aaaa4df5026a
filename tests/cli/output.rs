//! Standard output and the output folder, when things go wrong.

use std::process::Stdio;

use crate::harness::*;

#[test]
fn colour_is_for_terminals_and_never_under_no_color() {
    let has_colour = |variables: &[(&str, &str)]| {
        let folder = Folder::with(&[]);
        folder
            .command(&["check", &example("once.toml")])
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[]) && !has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let folder = Folder::with(&[]);
    let mut command =
        folder.command(&["check", &example("once_as_inspected.toml"), "--format=html"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
fn a_reused_folder_loses_the_earlier_figures_and_nothing_else() {
    let folder = Folder::with(&[("out/overlay-mine.svg", "")]);
    let config = example("once_as_inspected.toml");
    let run = |arguments: &[&str]| {
        folder.run(&[arguments, &["--out=out"]].concat());
        let names =
            files_in(&folder.path("out")).into_iter().map(|name| name.display().to_string());
        Vec::from_iter(names.filter(|name| name.ends_with(".svg")))
    };
    let of_check = run(&["check", &config]);
    assert!(of_check.contains(&"overlay-worst.svg".into()));
    run(&["tables", "out/report.json", "out/report.json", "--label=a", "--label=b"]);
    let mut of_both = run(&["tables", "out/report.json"]);
    let of_tables = of_both.split_off(of_check.len());
    assert_eq!(of_both, of_check);
    assert!(!of_tables.is_empty() && of_tables.iter().all(|name| name.starts_with("target1-")));
    // With no pair there is no figure.
    let left = run(&["check", &config, "--set=pairs.offsets=500"]);
    assert_eq!(left, [vec!["overlay-mine.svg".into()], of_tables].concat());
}

#[test]
fn a_merged_report_has_the_page_and_the_pictures_of_the_whole_run() {
    let (folder, config) = (Folder::with(&[]), example("once_as_inspected.toml"));
    folder.run(&["check", &config, "--out=whole"]).exits(1);
    for index in 0..3 {
        let shard = folder.run(&["check", &config, &format!("--shard={index}/3"), "--format=json"]);
        let stored = shard.json()["shard_pictures"].to_string().len();
        assert!((10_000..150_000).contains(&stored), "{stored}");
        folder.write(&format!("{index}.json"), shard.stdout);
    }
    folder.run(&["merge", "0.json", "1.json", "2.json", "--out=merged"]).exits(1);
    for name in ["report.json", "report.html", "overlay-worst.svg"] {
        let [whole, merged] = ["whole", "merged"].map(|run| folder.read(&format!("{run}/{name}")));
        assert!(whole == merged, "{name}");
    }
}

/// The dataset is absent, so a run that had begun would say that instead.
#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_audit() {
    let folder =
        Folder::with(&[("a.toml", "dataset.path = 'absent'"), ("taken", ""), ("a.las/x", "")]);
    for (command, out, parts) in [
        ("check", "taken", ["taken", "is a file"]),
        ("tables", "taken/below", ["taken", "is a file"]),
        ("export", "taken/a.las", ["taken", "is a file"]),
        ("export", "a.las", ["a.las", "is a folder"]),
    ] {
        folder.run(&[command, "a.toml", "--out", out]).assert_refused(&parts);
    }
}

/// A limit on file size fails a write part-way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_keeps_the_earlier_outputs_and_leaves_nothing_behind() {
    let folder = Folder::with(&[("out/report.txt", "earlier")]);
    let script = format!(
        "trap '' XFSZ; ulimit -f 300; exec \"$0\" check '{}' --out out",
        example("once.toml")
    );
    let mut command = std::process::Command::new("sh");
    let output = command
        .args(["-c", &script, env!("CARGO_BIN_EXE_lidar-audit")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["report.html", "nothing was changed"]);
    assert_eq!(
        (files_in(&folder.path("out")).len(), folder.read("out/report.txt")),
        (1, "earlier".into())
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_while_writing_leaves_all_of_the_files_or_none() {
    let folder = Folder::with(&[("out/report.txt", "earlier")]);
    let mut command = folder.command(&["check", &example("once.toml"), "--out", "out"]);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while files_in(&folder.path("out")).len() == 1 && child.try_wait().unwrap().is_none() {}
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .output()
        .unwrap();
    child.wait().unwrap();
    let expected = if folder.read("out/report.txt") == "earlier" { 1 } else { 14 };
    assert_eq!(files_in(&folder.path("out")).len(), expected);
}

#[test]
fn a_page_of_a_thousand_pairs_is_under_5_mb() {
    let folder = Folder::with_sample("once");
    let poses: String = (0..=1000)
        .map(|frame| format!("{frame} {} 0 0 0 0 0 1\n", frame as f64 * frame as f64 / 500.0))
        .collect();
    folder.write("log/poses.txt", poses);
    folder.write(
        "log/scans/0.bin",
        std::fs::read(folder.path("data/000001/lidar_roof/1616100000000.bin")).unwrap(),
    );
    (1..=1000).for_each(|frame| {
        std::fs::hard_link(
            folder.path("log/scans/0.bin"),
            folder.path(&format!("log/scans/{frame}.bin")),
        )
        .unwrap()
    });
    let page = folder
        .run(&["check", "log", "--set=pose.convention=applied-twice", "--format=html"])
        .exits(1);
    assert!(page.contains("1000 pairs") && page.len() < 5_000_000);
}
