//! Finds starts for ICP without a guess, by trying every level motion on a coarse grid (Olson, 2009).

use fearless_simd::{Level, dispatch};

use super::patches::Patch;
use crate::geometry::search::ScanTree;
use crate::geometry::{Transform, Vector};
use crate::support::random::spread;

const CELL_M: f64 = 0.5;
/// The shifts along x, and along y, that are tried: 16 m each way.
const SHIFTS: usize = 64;
/// The grid's side, and the range of the patches that stay on it under every shift.
const CELLS: usize = 320;
const RANGE_M: f64 = ((CELLS - SHIFTS) / 2 - 2) as f64 * CELL_M;
const YAW_STEP_DEG: f64 = 1.5;
const MOST_YAW_DEG: f64 = 45.0;
/// Patches are taken evenly from this many headings, or the walls along a street would decide alone.
const HEADINGS: usize = 4;
const PATCHES_OF_A_HEADING: usize = 40;
/// Starts closer than this would end in the same fit.
const LEAST_APART_M: f64 = 1.5;

type Votes = [[u16; SHIFTS]; SHIFTS];

/// The motions that put the most patches in occupied cells, best first. Turns near that of `guess`
/// are tried too, however large it is.
pub fn best(
    target: &ScanTree,
    patches: &[Patch],
    guess: &Transform,
    count: usize,
) -> Vec<Transform> {
    let (grid, voters) = (occupancy(target), voters(patches));
    let steps = |degrees: f64| (degrees / YAW_STEP_DEG).round() as i32;
    let guessed = steps(guess.linear.m21.atan2(guess.linear.m11).to_degrees());
    let most = steps(MOST_YAW_DEG);
    let yaws = (-most..=most).chain((guessed - 4..=guessed + 4).filter(|step| step.abs() > most));

    // For each shift, the most votes under any turn, and that turn.
    let mut leaders = vec![(0, 0); SHIFTS * SHIFTS];
    let turn = |step: i32| Transform::from_yaw((f64::from(step) * YAW_STEP_DEG).to_radians());
    for step in yaws {
        let turn = turn(step);
        let corner = |voter: &Vector| {
            let [x, y] = cell(&(turn * *voter)).map(|cell| cell as usize - SHIFTS / 2);
            (x * CELLS + y, layer(voter.z - 0.2) | layer(voter.z + 0.2))
        };
        let corners: Vec<_> = voters.iter().map(corner).collect();
        let votes = dispatch!(Level::new(), _simd => vote(&grid, &corners));
        for (leader, &votes) in leaders.iter_mut().zip(votes.as_flattened()) {
            *leader = (*leader).max((votes, step));
        }
    }

    let shift = |index: usize| {
        let metres = |steps: usize| (steps as f64 - (SHIFTS / 2) as f64) * CELL_M;
        Vector::new(metres(index / SHIFTS), metres(index % SHIFTS), 0.0)
    };
    let mut starts: Vec<Transform> = Vec::new();
    for _ in 0..count {
        let is_new = |&index: &usize| {
            starts.iter().all(|start| (start.translation - shift(index)).norm() > LEAST_APART_M)
        };
        let open = (0..leaders.len()).filter(|&index| leaders[index].0 > 0).filter(is_new);
        let best = open.max_by_key(|&index| leaders[index].0);
        starts.extend(best.map(|index| turn(leaders[index].1).with_translation(shift(index))));
    }
    starts
}

/// `corners` has each voter's first cell under any shift, and its layers.
#[inline(always)]
fn vote(grid: &[u16], corners: &[(usize, u16)]) -> Votes {
    let mut votes = [[0; SHIFTS]; SHIFTS];
    for (row, votes) in votes.iter_mut().enumerate() {
        let mut sums = [0u16; SHIFTS];
        for &(corner, layers) in corners {
            let cells = &grid[corner + row * CELLS..][..SHIFTS];
            for shift in 0..SHIFTS {
                sums[shift] = sums[shift].wrapping_add(u16::from(cells[shift] & layers != 0));
            }
        }
        *votes = sums;
    }
    votes
}

/// For each cell of the ground plan, the layers that have a return in it or within half a cell.
fn occupancy(target: &ScanTree) -> Vec<u16> {
    let mut grid = vec![0; CELLS * CELLS];
    for point in spread(target.points(), 30_000).map(crate::geometry::widen) {
        let [x, y] = cell(&point).map(|cell| cell - 0.5);
        if [x, y].iter().all(|cell| (0.0..(CELLS - 1) as f64).contains(cell)) {
            let first = x as usize * CELLS + y as usize;
            [0, 1, CELLS, CELLS + 1].iter().for_each(|step| grid[first + step] |= layer(point.z));
        }
    }
    grid
}

fn cell(point: &Vector) -> [f64; 2] {
    [point.x, point.y].map(|metres| metres / CELL_M + (CELLS / 2) as f64)
}

/// The bit of a height. Layers are a cell high, and repeat every 8 m.
fn layer(z: f64) -> u16 {
    1 << ((z / CELL_M + 1e6) as u32 % u16::BITS)
}

fn voters(patches: &[Patch]) -> Vec<Vector> {
    let mut by_heading: [Vec<Vector>; HEADINGS] = Default::default();
    for patch in patches.iter().filter(|patch| patch.is_upright() && patch.centre.norm() < RANGE_M)
    {
        let half_turns = patch.normal.y.atan2(patch.normal.x) / std::f64::consts::PI + 1.0;
        by_heading[(half_turns * HEADINGS as f64).round() as usize % HEADINGS].push(patch.centre);
    }
    by_heading.iter().flat_map(|centres| spread(centres, PATCHES_OF_A_HEADING)).copied().collect()
}
