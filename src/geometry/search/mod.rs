//! Exact nearest-neighbour distances from every point of one scan to another scan.
//!
//! An audit spends most of its time here. A general k-d tree answers one query at a time, and
//! prunes by split planes, which fails when a faulty pose puts the queries a kilometre away. This
//! tree keeps a tight box for each node, and is walked by packets of neighbouring queries, one for
//! each SIMD lane. The packets come from the querying scan's own tree order, which stays coherent
//! under any rigid mapping, so one tree serves a scan as present and as future, in every convention.
//! `batch` has that walk, and `near` the queries about single points. k-nearest queries go to kiddo.

mod batch;
mod build;
pub mod few;
pub mod near;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use self::batch::Split;
use self::build::{Entry, Node, build};
use super::{Point, Transform};

const LANES: usize = 16;
/// A leaf is read in whole steps, on into the next leaf's points, which do no harm.
const POINTS_IN_STEP: usize = 4;

/// The x, y and z of neighbouring points.
type Packet = [[f32; LANES]; 3];

/// Finite points, ordered so that neighbours in space are neighbours in memory.
pub struct ScanTree {
    nodes: Vec<Node>,
    splits: Vec<Split>,
    /// Where each point stood in the input.
    indices: Vec<u32>,
    /// With the last one repeated, so that the last leaf has a whole step too.
    points: Vec<Point>,
    packets: Vec<Packet>,
}

impl ScanTree {
    pub fn new(mut points: Vec<Point>) -> Self {
        let indexed = |(&[x, y, z], index): (&Point, i32)| [x, y, z, index as f32];
        let mut entries: Vec<Entry> =
            points.iter().zip(0..points.len() as i32).map(indexed).collect();
        let nodes = dispatch!(Level::new(), simd => build(simd, &mut entries));
        points.iter_mut().zip(&entries).for_each(|(point, &[x, y, z, _])| *point = [x, y, z]);
        let packets = points.chunks(LANES).map(packet).collect();
        points.extend(points.last().map(|&last| [last; POINTS_IN_STEP]).into_iter().flatten());
        let indices = entries.iter().map(|entry| entry[3] as i32 as u32).collect();
        Self { splits: Split::of_each(&nodes), nodes, indices, points, packets }
    }

    /// The points, in tree order.
    pub fn points(&self) -> &[Point] {
        &self.points[..self.indices.len()]
    }

    /// Where each of [`Self::points`] stood in the input.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.indices.iter().map(|&index| index as usize)
    }

    /// For each point, the distance between where the two transforms put it.
    pub fn displacements(&self, one: &Transform, other: &Transform) -> Vec<f32> {
        let (one, other) = (one.rows(), other.rows());
        let rows = std::array::from_fn(|index| (one[index] - other[index]) as f32);
        self.lanes_filled(0.0, |found| {
            dispatch!(Level::new(), simd => mapped_lengths(simd, &self.packets, &rows, found));
        })
    }

    /// For each of the points of `queries`, once mapped, the distance to the nearest point here.
    pub fn distances(&self, queries: &Self, self_from_queries: &Transform) -> Vec<f32> {
        self.distances_up_to(f32::INFINITY, queries, self_from_queries)
    }

    /// The same, but sooner, with about `cap` in place of any larger distance.
    pub fn distances_up_to(
        &self,
        cap: f32,
        queries: &Self,
        self_from_queries: &Transform,
    ) -> Vec<f32> {
        let rows = self_from_queries.rows().map(|value| value as f32);
        queries.lanes_filled(cap, |found| {
            if !self.points.is_empty() {
                dispatch!(Level::new(), simd => self.search(simd, &queries.packets, &rows, found));
            }
        })
    }

    /// A value for each point, which `fill` writes a packet at a time.
    fn lanes_filled(&self, initial: f32, fill: impl FnOnce(&mut [[f32; LANES]])) -> Vec<f32> {
        let mut found = vec![[initial; LANES]; self.packets.len()];
        fill(&mut found);
        let mut found = found.into_flattened();
        found.truncate(self.indices.len());
        found
    }
}

#[inline(always)]
fn mapped_lengths<S: Simd>(
    simd: S,
    packets: &[Packet],
    rows: &[f32; 12],
    found: &mut [[f32; LANES]],
) {
    for (packet, found) in packets.iter().zip(found) {
        squared_length(mapped(simd, packet, rows)).sqrt().store_array(found);
    }
}

/// The last packet is filled up by repeating its last point.
fn packet(points: &[Point]) -> Packet {
    let mut packet = [[0.0; LANES]; 3];
    let filled = || std::array::from_fn(|lane| points[lane.min(points.len() - 1)]);
    let points: [Point; LANES] = points.try_into().unwrap_or_else(|_| filled());
    for lane in 0..LANES {
        [packet[0][lane], packet[1][lane], packet[2][lane]] = points[lane];
    }
    packet
}

/// A packet under a row-major 3x4 matrix.
#[inline(always)]
fn mapped<S: Simd>(simd: S, packet: &Packet, rows: &[f32; 12]) -> [f32x16<S>; 3] {
    let x = f32x16::load_array_ref(simd, &packet[0]);
    let y = f32x16::load_array_ref(simd, &packet[1]);
    let z = f32x16::load_array_ref(simd, &packet[2]);
    [
        x * rows[0] + y * rows[1] + z * rows[2] + rows[3],
        x * rows[4] + y * rows[5] + z * rows[6] + rows[7],
        x * rows[8] + y * rows[9] + z * rows[10] + rows[11],
    ]
}

/// Boxes and points go through this one formula, so rounding never puts a box beyond its points.
#[inline(always)]
fn squared_length<S: Simd>([x, y, z]: [f32x16<S>; 3]) -> f32x16<S> {
    z.mul_add(z, y.mul_add(y, x * x))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::geometry::{Vector, narrow, widen};
    use crate::support::random::{Random, keyed};

    /// A box, a plane, a line, a few points repeated, or points a float's step apart.
    fn cloud(shape: u64, count: usize, random: &mut Random) -> Vec<Point> {
        let point = |_| {
            let [x, y, z] = [(); 3].map(|_| random.random_range(-40.0..40.0f32));
            match shape % 5 {
                0 => [x, y, z / 10.0],
                1 => [x, y, -1.8],
                2 => [x, x, x],
                3 => [(x / 30.0).round(), 0.0, 0.0],
                _ => [if x < 0.0 { 1.0 } else { 1f32.next_up() }, 0.0, 0.0],
            }
        };
        (0..count).map(point).collect()
    }

    #[test]
    fn distances_equal_brute_force() {
        for seed in 0..100 {
            let random = &mut keyed(seed, &[]);
            let targets = cloud(seed, random.random_range(1..600), random);
            let queries = cloud(seed / 5, random.random_range(0..200), random);
            let away_m = if seed % 3 == 0 { 1000.0 } else { 1.0 };
            let mapping = Transform::from_yaw(seed as f64).with_translation(Vector::x() * away_m);
            let query_tree = ScanTree::new(queries.clone());
            let found = ScanTree::new(targets.clone()).distances(&query_tree, &mapping);
            assert_eq!(found.len(), queries.len());
            for (found, index) in found.into_iter().zip(query_tree.indices()) {
                let query = mapping * widen(&queries[index]);
                let all = targets.iter().map(|target| (widen(target) - query).norm());
                let expected = all.fold(f64::INFINITY, f64::min);
                assert!(
                    (f64::from(found) - expected).abs() < 2e-5 + 3e-7 * expected,
                    "seed {seed}"
                );
            }
        }
    }

    #[test]
    fn distances_equal_kiddo_on_a_large_cloud() {
        let random = &mut keyed(0, &[]);
        let (targets, queries) =
            (cloud(0, 30_000, random), ScanTree::new(cloud(0, 30_000, random)));
        let kiddo = kiddo::ImmutableKdTree::<f32, 3>::new_from_slice(&targets).unwrap();
        let mapping = Transform::from_yaw(0.1);
        let found = ScanTree::new(targets).distances(&queries, &mapping);
        for (found, query) in found.into_iter().zip(queries.points()) {
            let query = narrow(&(mapping * widen(query)));
            let nearest =
                kiddo.query(&query).nearest_one::<kiddo::SquaredEuclidean<f32>>().execute();
            assert!((found - nearest.distance.sqrt()).abs() < 2e-5);
        }
    }

    #[test]
    fn a_cap_replaces_larger_distances_only() {
        let queries = ScanTree::new(vec![[0.25, 0.0, 0.0], [9.0, 0.0, 0.0]]);
        let capped =
            |targets: ScanTree| targets.distances_up_to(0.5, &queries, &Transform::IDENTITY);
        assert_eq!(capped(ScanTree::new(vec![[0.0; 3]])), [0.25, 0.5]);
        assert_eq!(capped(ScanTree::new(vec![])), [0.5, 0.5]);
    }
}
