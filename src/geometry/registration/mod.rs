//! Registration: what two scans themselves say of the motion between them.
//!
//! Flat patches of the source are laid on the target's returns. A guess is first screened with a
//! few patches. Only if those do not bear it out are many used, from starts that owe nothing to it.

mod freedom;
mod patches;
mod refine;
mod starts;
mod support;

use self::freedom::{Demand, free_directions, level_count};
use self::patches::Density;
pub use self::patches::{PatchCache, Source};
use self::refine::{Twist, motion_of, refine, twist_of};
use self::support::Support;
use super::Transform;
use super::search::ScanTree;

/// The kernels of ICP for a start that is nearly right, and for one that is up to a metre off.
const NEAR_M: [f64; 2] = [0.2, 0.07];
const FAR_M: [f64; 4] = [0.8, 0.4, 0.2, 0.07];
const POLISH_M: [f64; 1] = [0.06];
const STARTS: usize = 4;

/// A fit that meets this leaves too few patches over for any other to beat it.
const BEYOND_DOUBT: Demand = Demand { places: 3, share: 0.5 };
const ENOUGH: Demand = Demand { places: 4, share: 0.3 };
/// In places.
const CLEAR_LEAD: usize = 8;
/// If most upright patches land in fewer of the places than this, the scans do not match.
const LEAST_SHARE_OF_PLACES: f64 = 0.35;

#[derive(Debug, Clone, PartialEq)]
pub struct Registration {
    pub target_from_source: Transform,
    /// The directions of motion that the scene does not fix, such as the one along a tunnel.
    free: Vec<Twist>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoFit {
    /// The scene fixes no direction of motion, or the scans are too sparse to show it.
    NothingFixed,
    /// There is plenty to match, and it matches under no motion that was tried.
    ScansDiffer,
}

impl Registration {
    /// How many of the six directions of motion the scene does not fix.
    pub fn free_directions(&self) -> usize {
        self.free.len()
    }

    /// How far `other` is from what the scans allow, in metres: its shift and its turn at 10 m.
    pub fn misfit_m(&self, other: &Transform) -> f64 {
        twist_of(&(self.nearest_to(other).inverse() * *other)).norm()
    }

    /// The motion nearest to `other` that the scans allow: the fit, moved in its free directions.
    pub fn nearest_to(&self, other: &Transform) -> Transform {
        let apart = twist_of(&(self.target_from_source.inverse() * *other));
        let free = self.free.iter().map(|direction| direction * direction.dot(&apart));
        self.target_from_source * motion_of(&free.sum())
    }
}

/// The fit near `guess`, if a few patches put it beyond doubt. It is good to a few centimetres.
pub fn screen(target: &ScanTree, source: Source, guess: Transform) -> Option<Registration> {
    let patches = source.patches(Density::Few);
    settled(&Support::of(target, patches, refine(target, patches, guess, &NEAR_M)))
}

/// The best fit, however wrong `guess` is.
pub fn register(
    target: &ScanTree,
    source: Source,
    guess: Transform,
) -> Result<Registration, NoFit> {
    let [few, many] = [Density::Few, Density::Many].map(|density| source.patches(density));
    let polished = |fit| Support::of(target, many, refine(target, many, fit, &POLISH_M));
    let guessed = polished(refine(target, few, guess, &NEAR_M));
    if let Some(registration) = settled(&guessed) {
        return Ok(registration);
    }
    let starts = starts::best(target, many, &guess, STARTS).into_iter().chain([guess]);
    let fits = starts.map(|start| Support::of(target, few, refine(target, few, start, &FAR_M)));
    let rival = polished(
        fits.max_by_key(|support| support.landed().count()).map_or(guess, |best| best.fit),
    );
    let [rival_free, guessed_free] =
        [&rival, &guessed].map(|support| free_directions(support, ENOUGH));
    let [gained, lost] = [rival.places_beyond(&guessed), guessed.places_beyond(&rival)];
    // Traffic can fit as well as the world does, so the guess only yields to a clear winner.
    let is_beaten = level_count(&rival_free) <= 1
        && (gained >= 2 * lost + CLEAR_LEAD
            || (gained > lost && rival_free.len() < guessed_free.len()));
    if is_lost(&rival) && is_lost(&guessed) {
        return Err(NoFit::ScansDiffer);
    }
    let (best, free) = if is_beaten { (rival, rival_free) } else { (guessed, guessed_free) };
    (free.len() < 6)
        .then_some(Registration { target_from_source: best.fit, free })
        .ok_or(NoFit::NothingFixed)
}

fn is_lost(support: &Support) -> bool {
    let [places, matching] = support.upright_places();
    places >= 2 * CLEAR_LEAD && (matching as f64) < LEAST_SHARE_OF_PLACES * places as f64
}

fn settled(support: &Support) -> Option<Registration> {
    let free = free_directions(support, BEYOND_DOUBT);
    free.is_empty().then_some(Registration { target_from_source: support.fit, free })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::geometry::strata::Strata;
    use crate::geometry::{Vector, narrow};
    use crate::support::random;

    /// The floor and two walls along x, with a wall across them unless it is a tunnel.
    fn hall(seed: u64, is_tunnel: bool, scan_from_world: Transform) -> ScanTree {
        let mut random = random::keyed(seed, &[]);
        let point = |index: usize| {
            let [x, y, z, noise] =
                [20.0, 12.0, 4.0, 0.02].map(|half: f64| random.random_range(-half..half));
            let sides = [
                [x, y, noise - 2.0],
                [x, noise + 12.0, z + 2.0],
                [x, noise - 12.0, z + 2.0],
                [noise + 20.0, y, z + 2.0],
            ];
            narrow(&(scan_from_world * Vector::from(sides[index % if is_tunnel { 3 } else { 4 }])))
        };
        ScanTree::new((0..40_000).map(point).collect())
    }

    fn motion(yaw_rad: f64, x: f64, y: f64) -> Transform {
        Transform::from_yaw(yaw_rad).with_translation(Vector::new(x, y, 0.05))
    }

    /// Screened, and then registered, when the true motion is 2 m and 0.1 radians.
    fn both(is_tunnel: bool, guess: Transform) -> [Option<Registration>; 2] {
        let target = hall(0, is_tunnel, Transform::IDENTITY);
        let tree = &hall(1, is_tunnel, motion(0.1, 2.0, 0.0).inverse());
        let (sensor, cache) = (Vector::zeros(), &PatchCache::default());
        let source = Source { tree, strata: &Strata::new(tree.points(), &sensor), sensor, cache };
        [screen(&target, source, guess), register(&target, source, guess).ok()]
    }

    #[test]
    fn the_screen_takes_a_near_guess_and_registration_escapes_a_far_one() {
        let [screened, _] = both(false, motion(0.1, 2.1, 0.1));
        let [refused, escaped] = both(false, motion(-0.2, -5.0, 3.0));
        assert_eq!(refused, None);
        for found in [screened.unwrap(), escaped.unwrap()] {
            assert_eq!(found.free_directions(), 0);
            assert!(found.misfit_m(&motion(0.1, 2.0, 0.0)) < 0.015, "{found:?}");
        }
    }

    #[test]
    fn a_tunnel_fixes_every_direction_but_its_own() {
        let [screened, found] = both(true, motion(0.1, 6.0, 2.0));
        let found = found.unwrap();
        assert_eq!((screened, found.free_directions()), (None, 1));
        assert!(found.misfit_m(&motion(0.1, 6.0, 0.0)) < 0.03, "{found:?}");
        assert!((found.misfit_m(&motion(0.1, 6.0, 2.0)) - 2.0).abs() < 0.03, "{found:?}");
    }
}
