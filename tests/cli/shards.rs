//! Threads and shards change nothing.

use crate::harness::*;

fn run(folder: &Folder, more: &[&str]) -> Run {
    let config = example("once_as_inspected.toml");
    let settings = [
        "--set=dataset.path=.",
        "--set=pairs.offsets=[-1,0,2]",
        "--set=pairs.sample=12",
        "--format=json",
    ];
    folder.run(&[&["check", &config], &settings[..], more].concat())
}

#[test]
fn the_json_is_the_same_bytes_on_one_thread_and_two() {
    let folder = Folder::with_sample("once");
    assert_eq!(run(&folder, &["--threads=1"]).exits(1), run(&folder, &["--threads=2"]).exits(1));
}

#[test]
fn merged_shards_are_the_whole_run() {
    let folder = Folder::with_sample("once");
    folder.write("data/000001/lidar_roof/1616100002000.bin", "damaged");
    let whole = run(&folder, &[]).exits(1);
    // There are more of the second kind of shard than there are pairs.
    for count in [3, 40] {
        let shard = |index| {
            let name = format!("{index}.json");
            folder.write(&name, run(&folder, &[&format!("--shard={index}/{count}")]).stdout);
            name
        };
        let names: Vec<String> = (0..count).rev().map(shard).collect();
        let arguments =
            ["merge", "--format=json"].into_iter().chain(names.iter().map(String::as_str));
        assert_eq!(folder.run(&Vec::from_iter(arguments)).exits(1), whole);
    }
}

#[test]
fn merge_refuses_what_is_not_one_whole_run() {
    let folder = Folder::with_sample("once");
    let save = |name, more: &[&str]| folder.write(name, run(&folder, more).stdout);
    save("first.json", &["--shard=0/2"]);
    save("whole.json", &[]);
    save("third.json", &["--shard=1/3"]);
    save("seed.json", &["--shard=1/2", "--set=pairs.seed=1"]);
    folder.edit_json("data/000001/000001.json", |file| file["frames"][3]["pose"][6] = 9.into());
    save("poses.json", &["--shard=1/2"]);
    folder.write("future.json", r#"{ "schema": 2 }"#);
    folder.run(&["merge", "first.json"]).assert_refused(&["missing 1 of the 2 shards", "1"]);
    for (other, cause) in [
        ("first.json", "repeated"),
        ("whole.json", "not a shard"),
        ("third.json", "the number of shards"),
        ("seed.json", "pairs.seed: 0 -> 1"),
        ("poses.json", "their poses"),
        ("future.json", "schema 2"),
        ("data/000001/000001.json", "not a whole lidar-audit report"),
    ] {
        folder.run(&["merge", "first.json", other]).assert_refused(&[other, cause]);
    }
}
