//! A spinning lidar, by casting a ray for each beam and azimuth.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::Simulation;
use super::drive::Drive;
use super::street::{Block, Street};
use crate::geometry::{Transform, Vector};
use crate::support::random;

const REACH_M: f64 = 100.0;
const RANGE_NOISE_M: f64 = 0.015;

pub struct Lidar {
    pub ego_from_scan: Transform,
    pub beams: u32,
    pub elevations_deg: [f64; 2],
    pub azimuths: u32,
    /// x, y, z, intensity, and then the ring if there are five.
    pub columns: usize,
}

impl Lidar {
    /// The bytes of one raw scan.
    pub fn scan(
        &self,
        simulation: Simulation,
        street: &Street,
        drive: Drive,
        time_s: f64,
        name: &str,
    ) -> Vec<u8> {
        let mut random = random::keyed(simulation.seed, &[name]);
        let street_from_scan = drive.street_from_ego(time_s) * self.ego_from_scan;
        let blocks = street.around(&street_from_scan.translation, REACH_M, time_s);
        let cabin = Block::standing([0.9, 0.0], [2.0, 1.3, 1.55]);
        let azimuths = self.azimuths * simulation.density;
        let phases: Vec<f64> = (0..self.beams).map(|_| random.random()).collect();
        let [lowest, highest] = self.elevations_deg.map(f64::to_radians);

        let mut bytes = Vec::new();
        for (step, ring) in
            (0..azimuths).flat_map(|step| (0..self.beams).map(move |ring| (step, ring)))
        {
            let azimuth = TAU * (f64::from(step) + phases[ring as usize]) / f64::from(azimuths);
            let elevation =
                lowest + (highest - lowest) * f64::from(ring) / f64::from(self.beams - 1);
            let direction =
                Vector::new(azimuth.cos(), azimuth.sin(), elevation.tan()) * elevation.cos();

            let (origin, in_street) =
                (street_from_scan.translation, street_from_scan.linear * direction);
            let ground = (in_street.z < 0.0).then(|| -origin.z / in_street.z);
            let own_car = cabin
                .hit(&self.ego_from_scan.translation, &(self.ego_from_scan.linear * direction));
            let hits = blocks
                .iter()
                .filter_map(|block| block.hit(&origin, &in_street))
                .chain(ground)
                .chain(own_car);
            let range_m = hits.fold(f64::INFINITY, f64::min);
            if range_m < REACH_M {
                let point =
                    direction * (range_m + RANGE_NOISE_M * random.sample::<f64, _>(StandardNormal));
                let row = [
                    point.x,
                    point.y,
                    point.z,
                    f64::from(random.random_range(1..60)),
                    f64::from(ring),
                ];
                bytes.extend(
                    row[..self.columns].iter().flat_map(|&value| (value as f32).to_le_bytes()),
                );
            }
        }
        bytes
    }
}
