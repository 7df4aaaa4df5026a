//! A street along x that a side street crosses and a wall closes, made of boxes on level ground.

use rand::RngExt;

use super::drive::SPEED_M_PER_S;
use crate::geometry::Vector;
use crate::support::random::{self, Random};

#[derive(Clone, Copy)]
pub struct Block {
    pub low: Vector,
    pub high: Vector,
}

impl Block {
    /// Stands on the ground, centred on `[x, y]`.
    pub fn standing([x, y]: [f64; 2], [length, width, height]: [f64; 3]) -> Self {
        let half = Vector::new(length, width, 0.0) / 2.0;
        let centre = Vector::new(x, y, 0.0);
        Self { low: centre - half, high: centre + half + Vector::z() * height }
    }

    /// How far along the ray it is first hit, from outside.
    pub fn hit(&self, origin: &Vector, direction: &Vector) -> Option<f64> {
        let [a, b] = [self.low, self.high].map(|corner| (corner - origin).component_div(direction));
        let (enter, leave) = (a.inf(&b).max(), a.sup(&b).min());
        (0.0 < enter && enter <= leave).then_some(enter)
    }
}

const CAR: [f64; 3] = [4.4, 1.8, 1.5];
/// The stretches of x on either side of the side street.
const CITY_BLOCKS: [(f64, f64); 2] = [(-60.0, 22.0), (44.0, 72.0)];

pub struct Street {
    fixed: Vec<Block>,
}

impl Street {
    /// `lead_in_m` lengthens the street behind the usual start.
    pub fn new(seed: u64, lead_in_m: f64) -> Self {
        let (mut random, mut behind) =
            (random::keyed(seed, &["street"]), random::keyed(seed, &["lead-in"]));
        let mut fixed = vec![Block::standing([78.0, 0.0], [8.0, 70.0, 12.0])];
        for side in [-1.0, 1.0] {
            fixed.push(Block::standing([33.0, side * 58.0], [60.0, 8.0, 10.0]));
            for stretch in CITY_BLOCKS {
                build_along(stretch, side, &mut random, &mut fixed);
            }
            let end = CITY_BLOCKS[0].0;
            build_along((end - lead_in_m, end), side, &mut behind, &mut fixed);
        }
        Self { fixed }
    }

    /// The blocks within `reach_m` of a place, with a car that drives ahead and one that comes the
    /// other way.
    pub fn around(&self, place: &Vector, reach_m: f64, time_s: f64) -> Vec<Block> {
        let ahead_m = 7.0 * time_s.max(0.0) + SPEED_M_PER_S * time_s.min(0.0);
        let moving = [[26.0 + ahead_m, -2.0], [20.0 - 8.0 * time_s, 2.5]];
        let is_within_reach =
            |block: &Block| (place - place.sup(&block.low).inf(&block.high)).norm() <= reach_m;
        let cars = moving.map(|centre| Block::standing(centre, CAR));
        self.fixed.iter().copied().chain(cars).filter(is_within_reach).collect()
    }
}

/// Adds houses, poles and parked cars on one side of a stretch of x.
fn build_along((start, end): (f64, f64), side: f64, random: &mut Random, blocks: &mut Vec<Block>) {
    let mut between = |low: f64, high: f64| random.random_range(low..high);
    let mut x = end;
    while x > start + 6.0 {
        let (length, front, depth) =
            (between(7.0, 15.0).min(x - start), between(10.0, 14.0), between(14.0, 30.0));
        let centre = x - length / 2.0;
        blocks.push(Block::standing(
            [centre, side * (front + depth / 2.0)],
            [length, depth, between(5.0, 14.0)],
        ));
        blocks.push(Block::standing([x - between(0.0, 3.0), side * 8.5], [0.5, 0.5, 6.0]));
        if between(0.0, 1.0) < 0.7 {
            blocks.push(Block::standing([centre - 3.0, side * 6.3], CAR));
        }
        x -= length + between(0.0, 4.0);
    }
}
