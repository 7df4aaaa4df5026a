//! mmdetection3d keeps a sample's random draws in the sample, and a later transform uses them again
//! in place of its own. So a second flip undoes the first.

use crate::sample::played::augmentation::{Axis, Step};
use crate::support::error::Result;
use crate::training::steps::{Transform, Transforms};

/// One toss of a coin.
#[derive(Clone, Copy, PartialEq)]
struct Toss {
    number: usize,
    probability: f64,
}

/// What the transforms so far have left in the sample.
#[derive(Default)]
pub struct Draws {
    pub has_images: bool,
    tosses: usize,
    image_flip: Option<Toss>,
    /// The horizontal flip and the vertical one.
    point_flips: [Option<Toss>; 2],
    /// The flips that are in effect, each with the number of its step.
    applied: Vec<(Toss, usize)>,
    scale: Option<[f64; 2]>,
    unified_turn: Option<[f64; 2]>,
}

impl Draws {
    fn toss(&mut self, probability: f64) -> Toss {
        self.tosses += 1;
        Toss { number: self.tosses, probability }
    }

    /// Following the image takes its toss for the horizontal flip, and rules out the vertical one.
    pub fn flip_image(&mut self, probability: f64, points_follow: bool) {
        let toss = self.toss(probability);
        let toss = *self.image_flip.get_or_insert(toss);
        if points_follow {
            self.point_flips = [Some(toss), Some(self.toss(0.0))];
        }
    }

    /// Tosses for each direction that no earlier transform has decided.
    pub fn decide_flips(&mut self, probabilities: [f64; 2]) {
        for (direction, probability) in probabilities.into_iter().enumerate() {
            let toss = self.toss(probability);
            self.point_flips[direction].get_or_insert(toss);
        }
    }

    pub fn flip_points(&mut self, all: &mut Transforms, transform: Transform) -> Result<()> {
        for (toss, negated) in self.point_flips.into_iter().flatten().zip([Axis::Y, Axis::X]) {
            let is_chance = toss.probability > 0.0 && toss.probability < 1.0;
            match self.applied.iter().position(|(earlier, _)| *earlier == toss) {
                Some(at) => {
                    // Between two mirrors a turn changes its sign, and the other steps are as likely
                    // as their mirror images.
                    let (_, step) = self.applied.remove(at);
                    let is_lopsided = |step: &Step| step.rotate_rad.is_some_and(|[a, b]| a != -b);
                    if all.steps_from(step).any(is_lopsided) {
                        let name =
                            format!("{} (repeats a flip after a lopsided turn)", transform.name);
                        all.unknown(transform.node, &name);
                    }
                    all.take_back(step);
                }
                None => {
                    self.applied.extend(is_chance.then_some((toss, all.next_step())));
                    all.flip(transform, negated, toss.probability)?;
                }
            }
        }
        Ok(())
    }

    /// The range that a transform's scale really comes from.
    pub fn scale(&mut self, all: &mut Transforms, transform: Transform, own: [f64; 2]) -> [f64; 2] {
        reused(&mut self.scale, own, "scale", all, transform)
    }

    /// The same for the turn of UniPAD's transform, the only one that keeps its angle.
    pub fn turn(&mut self, all: &mut Transforms, transform: Transform, own: [f64; 2]) -> [f64; 2] {
        reused(&mut self.unified_turn, own, "angle", all, transform)
    }
}

/// Steps draw independently, so one random value that is used twice cannot be played.
fn reused(
    kept: &mut Option<[f64; 2]>,
    own: [f64; 2],
    what: &str,
    all: &mut Transforms,
    transform: Transform,
) -> [f64; 2] {
    if kept.is_some_and(|[low, high]| low != high) {
        all.unknown(transform.node, &format!("{} (repeats an earlier {what})", transform.name));
    }
    *kept.get_or_insert(own)
}
