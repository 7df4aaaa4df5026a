//! Roads with traffic, and a level lidar that drives along them. It shares no code with the product.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const SENSOR_HEIGHT_M: f64 = 1.8;
const REACH_M: f64 = 80.0;
const CAR: [f64; 3] = [4.4, 1.8, 1.5];
const TRUCK: [f64; 3] = [12.0, 2.5, 3.8];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Road {
    Street,
    Tunnel,
    Plain,
}

/// x, y and the yaw in radians.
pub type Place = [f64; 3];

/// Stands on the ground, and moves along x.
struct Block {
    centre: [f64; 2],
    size: [f64; 3],
    speed: f64,
}

pub struct Scene {
    blocks: Vec<Block>,
    ceiling_m: Option<f64>,
    random: Pcg64Mcg,
}

impl Scene {
    /// From x = -100 to 200. The lanes at y = -3.5, 0 and 3.5 flow at about `flow` metres a second,
    /// half of their vehicles at exactly that speed, and the lane at y = 7 comes the other way.
    pub fn new(road: Road, seed: u64, flow: f64) -> Self {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut between = |low: f64, high: f64| random.random_range(low..high);
        let mut blocks = Vec::new();
        let mut add = |centre, size, speed| blocks.push(Block { centre, size, speed });
        for side in [-1.0, 1.0] {
            let mut x = -100.0;
            while road == Road::Street && x < 200.0 {
                let (length, front) = (between(6.0, 18.0), between(12.0, 18.0));
                let size = [length, 14.0, between(5.0, 15.0)];
                add([x + length / 2.0, side * (front + 7.0)], size, 0.0);
                add([x + between(0.0, 6.0), side * 10.0], CAR, 0.0);
                x += length + between(0.0, 6.0);
            }
            if road == Road::Tunnel {
                add([0.0, side * 10.0], [2000.0, 2.0, 6.0], 0.0);
            }
        }
        for y in [-3.5, 0.0, 3.5, 7.0] {
            let mut x = -100.0;
            while x < 200.0 {
                x += between(14.0, 45.0);
                let size = if between(0.0, 1.0) < 0.2 { TRUCK } else { CAR };
                let keeps_pace = y == 0.0 || between(0.0, 1.0) < 0.5;
                let speed = flow + if keeps_pace { 0.0 } else { between(-2.0, 2.0) };
                if y != 0.0 || x.abs() > 12.0 {
                    add([x, y], size, if y > 5.0 { -8.0 } else { speed });
                }
            }
        }
        Self { blocks, ceiling_m: (road == Road::Tunnel).then_some(6.0), random }
    }

    /// 32 beams from -25 to 12 degrees, with up to 2 cm of noise, at the same azimuths every time.
    pub fn scan(&mut self, [x, y, yaw]: Place, time_s: f64, azimuths: u32) -> Vec<[f32; 3]> {
        let slopes = (0..32).map(|beam| (-25.0 + 1.2 * f64::from(beam)).to_radians().tan());
        let slopes: Vec<f64> = slopes.collect();
        let mut points = Vec::new();
        for azimuth in (0..azimuths).map(|step| TAU * f64::from(step) / f64::from(azimuths)) {
            let ((sin, cos), (dy, dx)) = (azimuth.sin_cos(), (azimuth + yaw).sin_cos());
            let crossing = |block: &Block| {
                let slab = |centre: f64, size: f64, along: f64| {
                    let [a, b] = [-0.5, 0.5].map(|half| (centre + half * size) / along);
                    (a.min(b), a.max(b))
                };
                let along_x = slab(block.centre[0] + block.speed * time_s - x, block.size[0], dx);
                let along_y = slab(block.centre[1] - y, block.size[1], dy);
                let (enter, leave) = (along_x.0.max(along_y.0), along_x.1.min(along_y.1));
                (0.0 < enter && enter <= leave).then_some((enter, leave, block.size[2]))
            };
            let crossed: Vec<_> = self.blocks.iter().filter_map(crossing).collect();
            for &slope in &slopes {
                let reaches = |height_m: f64| (height_m - SENSOR_HEIGHT_M) / slope;
                let hits = crossed.iter().map(|&(enter, leave, height_m)| {
                    let is_side = SENSOR_HEIGHT_M + slope * enter <= height_m;
                    let roof = Some(reaches(height_m)).filter(|roof| (enter..leave).contains(roof));
                    if is_side { Some(enter) } else { roof }
                });
                let levels = [Some(0.0), self.ceiling_m].map(|height_m| height_m.map(reaches));
                let ahead = hits.chain(levels).flatten().filter(|&range| range > 0.0);
                let range =
                    ahead.fold(f64::INFINITY, f64::min) + self.random.random_range(-0.02..0.02);
                if range < REACH_M {
                    points.push([cos, sin, slope].map(|along| (along * range) as f32));
                }
            }
        }
        points
    }
}
