//! Fits to one simulated scan, whose transform is known.

use std::f64::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::attribute::testing::simulated;
use crate::dataset::scan::Scan;
use crate::dataset::sequence::FrameId;
use crate::geometry::{Point, narrow, widen};
use crate::support::random::{self, Random, keyed};

fn scan(index: usize) -> Scan {
    simulated("nuscenes").read_scan(FrameId { sequence: 0, index }).unwrap()
}

fn similarity(random: &mut Random) -> Transform {
    let (scale, flip) = (random.random_range(0.9..1.1), if random.random() { 1.0 } else { -1.0 });
    let shift = Vector::from_fn(|_, _| random.random_range(-1.0..1.0));
    Transform::from_yaw(random.random_range(-PI..PI)).with_translation(shift)
        * Transform::from_scales(Vector::new(scale, scale * flip, scale))
}

fn emitted(scan: &Scan, change: impl FnMut(Vector) -> Vector) -> Vec<Point> {
    scan.usable.points().iter().map(widen).map(change).map(|row| narrow(&row)).collect()
}

#[test]
fn any_similarity_is_found_under_each_kind_of_noise() {
    type Change = fn(Vector, &mut Random) -> Vector;
    fn jitter(random: &mut Random) -> Vector {
        Vector::from_fn(|_, _| random.sample(StandardNormal))
    }
    // Each with how far the fit may be off, and how far its rows really lie from their returns.
    let noises: [(Change, f64, [f64; 2]); 5] = [
        (|row, _| row, 0.0001, [0.0, EXACT_M]),
        (|row, random| row + 0.01 * jitter(random), 0.01, [0.03, 0.06]),
        (|row, random| row + 0.05 * jitter(random), 0.04, [0.15, MOST_NOISE_M]),
        (|row, _| row.map(|value| half::f16::from_f64(value).into()), 0.005, [0.005, 0.06]),
        (|row, _| row.map(|value| ((value / 0.1).floor() + 0.5) * 0.1), 0.06, [0.08, 0.17]),
    ];
    let scan = scan(30);
    for seed in 0..15 {
        let (random, (noise, tolerance_m, [least_m, most_m])) =
            (&mut keyed(seed, &[]), noises[seed as usize % 5]);
        let truth = similarity(random);
        let rows = emitted(&scan, |row| noise(truth * row, random));
        let rows =
            random::first_of_shuffle(rows, if seed < 10 { usize::MAX } else { 1000 }, random);
        let fit = find(&scan.usable, &Probes::new(&rows), Transform::IDENTITY).expect("a fit");
        let gap_m = fit.scan_from_emitted.gap_m(&truth.inverse());
        assert!(
            gap_m < tolerance_m && (least_m..=most_m).contains(&fit.radius_m),
            "seed {seed}: {gap_m}, {}",
            fit.radius_m
        );
    }
}

#[test]
fn the_next_sweep_is_not_taken_for_a_scan() {
    let (own, next) = (scan(29), scan(30));
    for seed in 0..4 {
        let truth = similarity(&mut keyed(seed, &[]));
        let probes = Probes::new(&emitted(&own, |row| truth * row));
        assert!(find(&next.usable, &probes, truth.inverse()).is_none(), "seed {seed}");
        assert!(find(&own.usable, &probes, Transform::IDENTITY).is_some(), "seed {seed}");
    }
}

#[test]
fn a_guess_that_is_whole_azimuth_steps_off_is_not_confirmed_as_it_is() {
    let (scan, random) = (scan(30), &mut keyed(0, &[]));
    let rows = emitted(&scan, |row| row + Vector::from_fn(|_, _| random.random_range(-0.03..0.03)));
    let probes = Probes::new(&rows);
    let guess = Transform::from_yaw(0.8f64.to_radians());
    let fit = Matcher::new(&scan.usable, scan.sensor, &probes).settle(guess).expect("a fit");
    assert!(fit.scan_from_emitted.gap_m(&Transform::IDENTITY) < 0.01);
}

#[test]
fn a_deskewed_scan_is_warped_and_a_jittered_one_is_not() {
    let (scan, random) = (scan(30), &mut keyed(0, &[]));
    let deskewed = emitted(&scan, |row| row + Vector::y() * 0.3 * row.y.atan2(row.x) / TAU);
    let jittered = emitted(&scan, |row| row + Vector::y() * random.random_range(-0.15..0.15));
    let noise = |rows: &[Point]| {
        let probes = Probes::new(rows);
        Matcher::new(&scan.usable, scan.sensor, &probes)
            .settle(Transform::IDENTITY)
            .map(|fit| fit.noise)
    };
    assert_eq!([noise(&deskewed), noise(&jittered)], [Some(Noise::Warped), Some(Noise::Scattered)]);
}
