//! The speed of a tracked box, from where it is in the labelled frames before and after.

use xxhash_rust::xxh3::xxh3_64;

use super::{Cuboid, Movement};
use crate::geometry::{Transform, Vector};

#[derive(Clone, Copy)]
pub struct TrackedBox {
    track: u64,
    world_from_box: Transform,
    size_m: Vector,
}

/// The boxes of one frame.
pub struct Moment {
    time_s: f64,
    /// In order of their tracks.
    boxes: Vec<TrackedBox>,
}

impl TrackedBox {
    pub fn new(track: &str, world_from_box: Transform, size_m: Vector) -> Self {
        Self { track: xxh3_64(track.as_bytes()), world_from_box, size_m }
    }
}

impl Moment {
    pub fn new(time_s: f64, mut boxes: Vec<TrackedBox>) -> Self {
        boxes.sort_unstable_by_key(|one| one.track);
        Self { time_s, boxes }
    }

    /// Each speed is a central difference, or a one-sided one at the end of a track.
    pub fn cuboids(
        &self,
        neighbours: [Option<&Self>; 2],
        scan_from_world: &Transform,
    ) -> Result<Vec<Cuboid>, String> {
        let cuboid = |own: &TrackedBox| {
            let now = (self.time_s, own.world_from_box.translation);
            let [(start_s, start), (end_s, end)] =
                neighbours.map(|other| other.and_then(|other| other.sighting(own)).unwrap_or(now));
            let speed_m_s =
                if end_s > start_s { (end - start).xy().norm() / (end_s - start_s) } else { 0.0 };
            let movement = Movement::Tracked { speed_m_s };
            Cuboid::new(*scan_from_world * own.world_from_box, own.size_m, movement)
        };
        self.boxes.iter().map(cuboid).collect()
    }

    fn sighting(&self, of: &TrackedBox) -> Option<(f64, Vector)> {
        let place = self.boxes.binary_search_by_key(&of.track, |one| one.track).ok()?;
        Some((self.time_s, self.boxes[place].world_from_box.translation))
    }
}
