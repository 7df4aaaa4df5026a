//! Folder and KITTI datasets, made of the sample ONCE scans so that their figures are known.

use std::fs;

use lidar_audit::internals::Transform;
use serde_json::Value;

use crate::harness::*;

const FRAMES: usize = 4;

/// A frame in the turn: its scan, and time x y z qx qy qz qw.
struct Frame(Vec<u8>, [f64; 8]);

impl Frame {
    fn pose(&self) -> Transform {
        let [_, x, y, z, qx, qy, qz, qw] = self.1;
        Transform::from_quaternion_xyzw([qx, qy, qz, qw]).with_translation([x, y, z].into())
    }
}

fn frames() -> Vec<Frame> {
    let file: Value = serde_json::from_slice(
        &fs::read(own("sample_scans/once/data/000001/000001.json")).unwrap(),
    )
    .unwrap();
    let frame = |row: &Value| {
        let (id, pose) =
            (row["frame_id"].as_str().unwrap(), |index: usize| number(&row["pose"][index]));
        let scan =
            fs::read(own(&format!("sample_scans/once/data/000001/lidar_roof/{id}.bin"))).unwrap();
        Frame(
            scan,
            [
                id.parse::<f64>().unwrap() / 1e3,
                pose(4),
                pose(5),
                pose(6),
                pose(0),
                pose(1),
                pose(2),
                pose(3),
            ],
        )
    };
    list(&file["frames"])[2..2 + FRAMES].iter().map(frame).collect()
}

fn joined(numbers: &[f64], separator: &str) -> String {
    Vec::from_iter(numbers.iter().map(f64::to_string)).join(separator)
}

fn lines(line: impl Fn(usize, &Frame) -> String) -> String {
    frames().iter().enumerate().map(|(index, frame)| line(index, frame) + "\n").collect()
}

/// The scans are named 8, 9, 10 and 11, which sort otherwise as text.
fn log(pose_file: &str, poses: &str) -> Folder {
    let folder = Folder::with(&[(pose_file, poses)]);
    (8..)
        .zip(frames())
        .for_each(|(name, frame)| folder.write(&format!("scans/scan {name}.bin"), frame.0));
    folder
}

#[track_caller]
fn assert_as_once(report: &Value) {
    let once = check(
        &own("sample_scans/once"),
        &["pairs.only=[1616100001000, 1616100001500, 1616100002000]"],
    );
    let figure = "/conventions/corrected/structure_distance_m";
    assert_same_figures(&of_pairs(report, figure), &of_pairs(&once, figure), 1e-4);
    assert_eq!(report["verdict"], "pass");
}

#[test]
fn every_spelling_of_a_pose_file_gives_the_same_figures() {
    let row = |separator: &'static str| lines(move |_, frame| joined(&frame.1, separator));
    let reordered = |separator: &'static str| {
        lines(move |_, Frame(_, row)| {
            joined(&[7, 4, 5, 6, 1, 2, 3, 0].map(|at| row[at]), separator)
        })
    };
    let named = lines(|index, Frame(_, row)| {
        format!("{},\"scans/scan {}.bin\",", joined(&row[1..], ","), 8 + index)
    });
    let dated = |date: fn(f64) -> String| {
        let rows =
            lines(|index, frame| date(index as f64 / 2.0) + "," + &joined(&frame.1[1..], ","));
        format!("time,x,y,z,qx,qy,qz,qw\n{rows}")
    };
    let backwards = Vec::from_iter(named.lines().rev()).join("\n");
    for (name, text, has_times) in [
        ("poses.txt", row(" "), true),
        (
            "poses.txt",
            format!("\u{feff}# a log\n\n{}", row("\t").replace('\n', " # ok\r\n\r\n")),
            true,
        ),
        ("poses.txt", row(", "), true),
        ("poses.txt", format!("# qw qx qy qz tx ty tz timestamp\n{}", reordered("  ")), true),
        ("poses.txt", lines(|_, frame| joined(&frame.pose().rows(), " ")), false),
        ("poses.txt", lines(|_, frame| joined(&frame.pose().rows(), " ") + " 0 0 0 1"), false),
        (
            "Poses.CSV",
            format!(
                "Drive of 3 May,,\n,,\nQW,QX,QY,QZ,X (m),Y (m),Z (m),Time\n{},,,\n",
                reordered(",")
            ),
            true,
        ),
        ("poses.csv", format!("time;x;y;z;qx;qy;qz;qw\n{}", row(";").replace('.', ",")), true),
        (
            "poses.csv",
            "#q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z [],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],timestamp\n"
                .to_owned()
                + &reordered(","),
            true,
        ),
        ("poses.csv", dated(|seconds| format!("2021-03-18 20:40:{seconds:06.3}")), true),
        ("poses.txt", dated(|seconds| format!("2021/03/18 20:40:{seconds:04.1}")).replace(',', "\t"), true),
        ("poses.csv", dated(|seconds| format!("2021-03-18T20:40:{seconds:04.1}+08:00")), true),
        ("poses.csv", format!("x,y,z,qx,qy,qz,qw,scan,note\n{backwards}"), false),
    ] {
        let report = log(name, &text).check(".", &[SOUND]);
        assert_as_once(&report);
        assert_eq!(report["pairs"][0]["gap_s"].as_f64(), has_times.then_some(0.5), "{text}");
    }
}

#[test]
fn scans_are_found_as_people_name_them_or_their_type_is_refused() {
    let rows = lines(|index, frame| format!("{},take #{index}.bin # ok", joined(&frame.1, ",")));
    let folder = Folder::with(&[("poses.csv", &format!("t,x,y,z,qx,qy,qz,qw,scan\n{rows}"))]);
    folder.write("Scans/take #0.e57", "");
    folder.run(&["check", "."]).assert_refused(&["take #0.e57", ".npy"]);
    for (index, frame) in frames().into_iter().enumerate() {
        folder.write(&format!("Scans/take #{index}.bin"), frame.0);
    }
    assert_as_once(&folder.check(".", &[SOUND]));
}

#[test]
fn a_bad_pose_file_is_refused_at_its_line() {
    let tum = |edit: fn(&mut [f64; 8])| {
        lines(|index, &Frame(_, mut row)| {
            if index == 2 {
                edit(&mut row);
            }
            joined(&row, " ")
        })
    };
    let cases: [(String, &[&str]); 13] = [
        (tum(|row| row[0] -= 0.5), &["poses.txt:3", "is not after", "line 2"]),
        (tum(|row| row[7] = 5.0), &["poses.txt:3", "quaternion has length"]),
        (tum(|row| row[1] = f64::NAN), &["poses.txt:3", "`NaN`"]),
        (tum(|_| {}) + "2e9 0 0 0 0 0 0 1", &["poses.txt:5", "5 poses for 4 scans"]),
        (tum(|_| {}) + "2e9 0 0 0 0 0 1", &["poses.txt:5", "7 values"]),
        (
            "1 0 0 0 0 1 0 0 0 0 1 0\n\n1 0 0 0 0 1 0 0 0 0 -1 0".into(),
            &["poses.txt:3", "no rotation"],
        ),
        (
            "time x y z roll pitch yaw speed\n1 0 0 0 0 0 0 1".into(),
            &["poses.txt:1", "no column qx"],
        ),
        ("x y z qx qy qz qw scan\n0 0 0 0 0 0 1 other.bin".into(), &["poses.txt:2", "`other.bin`"]),
        (tum(|_| {}) + "#VALUE! 0 0 0 0 0 0 1", &["poses.txt:5", "`#VALUE!`"]),
        (
            "# t a.x a.y a.z b.w b.x b.y b.z\n".to_owned() + &tum(|_| {}),
            &["poses.txt:1", "no column"],
        ),
        ("1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1".into(), &["poses.txt:1", "4 values"]),
        (
            "t,x,y,z,qx,qy,qz,qw\n03/04/21 01:00:00,0,0,0,0,0,0,1".into(),
            &["poses.txt:2", "year first"],
        ),
        ("# nothing".into(), &["poses.txt", "no pose"]),
    ];
    for (text, parts) in cases {
        log("poses.txt", &text).run(&["check", "."]).assert_refused(parts);
    }
}

#[test]
fn a_folder_of_logs_is_several_sequences() {
    let folder = Folder::with(&[]);
    for name in ["a", "b"] {
        fs::rename(
            log("poses.txt", &lines(|_, frame| joined(&frame.1, " "))).0.keep(),
            folder.path(name),
        )
        .unwrap();
    }
    assert_eq!(
        of_pairs(&folder.check(".", &[]), "/sequence"),
        serde_json::json!(["a", "a", "a", "b", "b", "b"])
    );
    assert_as_once(&folder.check(".", &[SOUND, "dataset.sequences=b"]));
}

fn kitti(pose_file: &str) -> Folder {
    let camera_from_scan =
        Transform::from_rows(&[-1.0, 0.0, 0.0, 0.1, 0.0, 0.0, -1.0, -0.1, 0.0, -1.0, 0.0, -0.3]);
    let poses = lines(|_, frame| joined(&(frame.pose() * camera_from_scan.inverse()).rows(), " "));
    let calibration =
        format!("P0: 7 0 6 0 0 7 1 0 0 0 1 0\nTr: {}\n", joined(&camera_from_scan.rows(), " "));
    let folder = Folder::with(&[
        (pose_file, &poses),
        ("sequences/00/calib.txt", &calibration),
        ("sequences/11/velodyne/000000.bin", ""),
    ]);
    (0..).zip(frames()).for_each(|(index, frame)| {
        folder.write(&format!("sequences/00/velodyne/{index:06}.bin"), frame.0)
    });
    folder
}

#[test]
fn kitti_poses_are_the_cameras_wherever_the_file_is() {
    for pose_file in ["poses/00.txt", "sequences/00/poses.txt"] {
        let folder = kitti(pose_file);
        assert_as_once(&folder.check(".", &[SOUND]));
        assert_eq!(folder.check(".", &["pose.convention=extrinsic-omitted"])["verdict"], "fail");
        folder
            .run_with("check", ".", &["pose.convention=quaternion-order"])
            .assert_refused(&["needs poses stored as quaternions"]);
    }
}

#[test]
fn kitti_files_that_do_not_belong_together_are_refused() {
    let cases: [(_, _, &[&str]); 3] = [
        ("sequences/00/times.txt", "0\n0.1\n0.2", &["times.txt:3", "3 times for 4 poses"]),
        ("sequences/00/velodyne/000004.bin", "", &["00.txt:4", "000004.bin"]),
        ("sequences/00/calib.txt", "P0: 1", &["calib.txt", "no line `Tr:`"]),
    ];
    for (name, text, parts) in cases {
        let folder = kitti("poses/00.txt");
        folder.write(name, text);
        folder.run(&["check", "."]).assert_refused(parts);
    }
}
