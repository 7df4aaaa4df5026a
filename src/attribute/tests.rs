//! Played samples know their attribution, so they are the oracle for the search.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::Attributor;
use super::testing::{floats, points, sample, simulated};
use crate::dataset::shared_scans::Scans;
use crate::dataset::timeline::OffsetUnit;
use crate::geometry::volume::Volume;
use crate::geometry::{Point, mapped, narrow};
use crate::reference::faults;
use crate::sample::attribution::Part;
use crate::sample::clouds::Role;
use crate::sample::played::augmentation::AugmentationOptions;
use crate::sample::played::rays::RayOptions;
use crate::sample::played::{Player, Window};
use crate::sample::recorded::NamedScans;
use crate::support::random::{Random, keyed};
use crate::support::values::Amount;

const VOLUME: Volume = Volume([-54.0, -54.0, -5.0, 54.0, 54.0, 3.0]);

fn random_augmentation(random: &mut Random) -> AugmentationOptions {
    let mut steps = vec![
        "{ negate = 'x', probability = 0.5 }",
        "{ negate = 'y', probability = 0.5 }",
        "{ rotate_rad = [-3.14, 3.14] }",
        "{ scale = [0.9, 1.1] }",
        "{ translate_std_m = [0.5, 0.5, 0.5] }",
        "{ shift_m = [0, 0, 1.6] }",
    ];
    steps.shuffle(random);
    steps.truncate(random.random_range(0..=6));
    let skips = ["", "", "'future-origin'", "'future-points'"].choose(random).unwrap();
    toml::from_str(&format!("skips = [{skips}]\nsteps = [{}]", steps.join(", "))).unwrap()
}

/// The rows that a played part stands for.
fn rows(part: &Part) -> Vec<Point> {
    let returns = part.rays.as_ref().map_or(&part.scan.returns, |(rays, _)| &rays.endpoints);
    mapped(returns, &part.placing.unwrap().emitted_from_scan)
}

#[test]
fn a_played_sample_gives_back_its_attribution() {
    let dataset = simulated("nuscenes");
    let (scans, combinations) = (Scans::new(&dataset), faults::combinations(&dataset));
    let moving = |index: usize| (10..=50).contains(&index);
    let presents = dataset
        .frames()
        .filter(|(id, frame)| frame.is_keyframe && id.sequence == 0 && moving(id.index));
    let presents = presents.map(|(id, _)| id).collect_vec();
    for seed in 0..24 {
        let random = &mut keyed(seed, &[]);
        let present = *presents.choose(random).unwrap();
        let sweep = |step: i32| dataset.step_in(OffsetUnit::Sweeps, present, -step).unwrap();
        let window = Window {
            present,
            future: dataset.step(present, random.random_range(1..=2)),
            sweeps: (1..=random.random_range(0..=2)).map(sweep).collect(),
        };
        let faults = if seed % 2 == 0 {
            &combinations[0]
        } else {
            combinations[1..16].choose(random).unwrap()
        };
        let rays = RayOptions {
            count: Amount::Count(random.random_range(500..4000)),
            ..Default::default()
        };
        let augmentation = random_augmentation(random);
        let player = Player {
            faults,
            rays: &rays,
            volume: VOLUME,
            augmentation: &augmentation,
            seed,
            origin_trials: 0,
        };
        let played = player.play(&window, &scans).unwrap();
        let known = played.parts.iter().chain(&played.present).collect_vec();

        let inputs = known.iter().filter(|part| part.rays.is_none()).zip(0..);
        let mut input = inputs
            .flat_map(|(part, label)| rows(part).into_iter().map(move |row| (row, label as f32)))
            .collect_vec();
        input.shuffle(random);
        let target = played.parts.last().unwrap();
        let mut arrays = vec![
            points("0", &input.iter().map(|(row, _)| *row).collect_vec()),
            floats("1", &[input.len()], input.iter().map(|(_, label)| *label)),
            points("2", &rows(target)),
            points("3", &[narrow(&target.origins[0].place)]),
        ];
        arrays.retain(|array| array.name != "1" || seed % 3 != 0);
        let named =
            NamedScans { only_mentioned: Some(present), all: vec![present], ..Default::default() };
        let options = Default::default();
        let attributor = Attributor {
            options: &options,
            combinations: &combinations,
            max_target_error_m: 0.1,
            rays: &rays,
            volume: VOLUME,
            seed,
        };
        let found = attributor.attribute(&sample(arrays), "0.npz", &named, &scans).unwrap();

        let case = format!("seed {seed}, {faults:?}");
        let clouds =
            found.sample.clouds.iter().map(|cloud| (cloud.role, cloud.unexplained_share < 0.001));
        assert_eq!(clouds.collect_vec(), [(Role::Input, true), (Role::Target, true)], "{case}");
        let found = found.parts.iter().chain(&found.present).collect_vec();
        let scans_of =
            |parts: &[&Part]| parts.iter().map(|part| (part.frame, part.cloud)).collect_vec();
        assert_eq!(scans_of(&found), scans_of(&known), "{case}");
        for (found, known) in found.iter().zip(&known) {
            let [one, other] = [found, known].map(|part| part.placing.unwrap().emitted_from_scan);
            assert!(one.gap_m(&other) < 0.002, "{case}: {one:?} is not {other:?}");
        }
        let origin = found[found.len() - 2].origins[0].place;
        assert!((origin - target.origins[0].place).norm() < 0.001, "{case}");
    }
}
