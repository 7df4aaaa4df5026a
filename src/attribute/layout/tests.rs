//! What is made of arrays of each shape.

use super::*;
use crate::attribute::testing::{flags, floats, points, sample, simulated};
use crate::dataset::sequence::FrameId;
use crate::geometry::{mapped, narrow};
use crate::sample::NamedArray;
use crate::support::random;

const ROWS: usize = 2048;

/// Rows from all around two scans.
fn scans() -> [Vec<Point>; 2] {
    let dataset = simulated("once");
    let returns = |index| dataset.read_scan(FrameId { sequence: 0, index }).unwrap().returns;
    [0, 1].map(|index| random::first_of_shuffle(returns(index), ROWS, &mut random::keyed(0, &[])))
}

fn read(arrays: Vec<NamedArray>, options: &str) -> Result<Layout> {
    Layout::of(&sample(arrays), &toml::from_str(options).unwrap(), SmallArrays::AreNoClouds)
}

#[test]
fn every_arrangement_gives_the_same_points_and_labels() {
    let rows = scans().concat();
    let label = |row: usize| (row / ROWS) as f32;
    let with = |columns: &dyn Fn(usize, Point) -> Vec<f32>| {
        rows.iter().enumerate().flat_map(|(row, &point)| columns(row, point)).collect_vec()
    };
    let channel = |axis: usize| rows.iter().map(move |point| point[axis]);
    let times = floats("t", &[2 * ROWS], (0..2 * ROWS).map(label));
    for arrays in [
        vec![floats(
            "a",
            &[2 * ROWS, 5],
            with(&|row, [x, y, z]| vec![x, y, z, (row % 97) as f32, label(row)]),
        )],
        vec![floats("a", &[2 * ROWS, 5], with(&|row, [x, y, z]| vec![0.0, x, y, z, label(row)]))],
        vec![floats(
            "a",
            &[2 * ROWS, 6],
            with(&|row, [x, y, z]| vec![x, y, z, 1.0 - label(row), label(row), 0.0]),
        )],
        vec![floats("a", &[2, ROWS, 3], rows.concat())],
        vec![floats("a", &[3, 2 * ROWS], (0..3).flat_map(channel)), times],
    ] {
        let layout = read(arrays, "").unwrap();
        let [cloud] = &layout.clouds[..] else { panic!("{} clouds", layout.clouds.len()) };
        assert_eq!(cloud.points, rows);
        assert!(
            (0..rows.len()).all(|row| cloud.label_of(row) == Some(label(row).into())),
            "{:?}",
            cloud.labels.as_ref().map(|own| &own.name)
        );
    }
}

#[test]
fn a_range_image_is_a_cloud_and_its_rings_are_no_labels() {
    let scan = simulated("once").read_scan(FrameId { sequence: 0, index: 0 }).unwrap().returns;
    let elevation = |point: &Point| point[2].atan2(point[0].hypot(point[1]));
    let rows = scan
        .iter()
        .copied()
        .take(32 * 256)
        .sorted_by(|a, b| elevation(a).total_cmp(&elevation(b)))
        .collect_vec();
    let range = rows.iter().map(|point| crate::geometry::widen(point).norm() as f32);
    let image = range.chain((0..3).flat_map(|axis| rows.iter().map(move |point| point[axis])));
    let layout = read(vec![floats("image", &[4, 32, 256], image)], "").unwrap();
    assert_eq!((&layout.clouds[0].points, layout.clouds[0].labels.is_some()), (&rows, false));
}

#[test]
fn boxes_images_voxels_and_normals_are_listed_and_are_no_clouds() {
    let [scan, _] = scans();
    let unit = |point: &Point| narrow(&crate::geometry::widen(point).normalize());
    let arrays = vec![
        points("0", &scan),
        floats(
            "1",
            &[80, 7],
            scan[..80].iter().flat_map(|&[x, y, z]| [x, y, z, 4.0, 2.0, 1.5, 0.3]),
        ),
        floats("2", &[3, 100, 120], (0..36_000).map(|value| (value % 251) as f32)),
        floats("3", &[256, 8, 3], scan.concat()),
        points("4", &scan.iter().map(unit).collect_vec()),
        points("5", &scan.iter().map(|point| point.map(f32::floor)).collect_vec()),
    ];
    let layout = read(arrays, "").unwrap();
    assert_eq!(layout.clouds.iter().map(|cloud| &cloud.name).collect_vec(), ["0"]);
    assert_eq!(layout.arrays.values().flatten().sorted().collect_vec(), ["1", "2", "3", "4", "5"]);
}

#[test]
fn normalised_points_are_a_cloud_and_take_their_unit() {
    let [scan, _] = scans();
    let normalised =
        || vec![points("0", &mapped(&scan, &Transform::from_scales(Vector::repeat(1.0 / 64.0))))];
    assert_eq!(read(normalised(), "").unwrap().clouds.len(), 1);
    assert_eq!(read(normalised(), "metres_per_unit = [64]").unwrap().clouds[0].points, scan);
}

#[test]
fn a_mask_that_fits_two_clouds_asks_for_the_line_that_settles_it() {
    let [one, other] = scans();
    let arrays = || vec![points("a", &one), points("b", &other), flags("valid", &[true; ROWS])];
    let problem = read(arrays(), "").err().unwrap().to_string();
    assert!(
        problem.starts_with("0.npz: `valid`") && problem.contains("targets = [\"b\"]"),
        "{problem}"
    );
    let settled = read(arrays(), "targets = ['b']").unwrap();
    assert_eq!(
        settled.clouds.iter().map(|cloud| cloud.valid.is_some()).collect_vec(),
        [false, true]
    );
}

#[test]
fn a_misspelt_key_or_name_is_an_error() {
    let [one, other] = scans();
    let arrays = |name| vec![points("present_points", &one), points(name, &other)];
    let problem = |name, options| {
        read(arrays(name), options).err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert!(problem("future_point", "").contains("`future_point`: did you mean `future_points`?"));
    assert_eq!(problem("future_point", "targets = ['future_point']"), "");
    assert!(problem("later", "targets = ['latre']").contains("did you mean `later`?"));
}
