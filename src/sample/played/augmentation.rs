//! The `[augmentation]` table, and the transforms that one draw of it applies.

use rand::RngExt;
use rand_distr::StandardNormal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::{Transform, Vector};
use crate::support::error::{Error, Result, require};
use crate::support::random::Random;

const MOST_STEPS: usize = 32;

/// The pipeline's global augmentations.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AugmentationOptions {
    /// What the steps leave untransformed. `[]` states that they move everything. Past sweeps go with the present.
    pub skips: Option<Vec<Skipped>>,
    /// Applied in order.
    pub steps: Vec<Step>,
    /// Transforms that may move points and are not among `steps`. Any keeps declared evidence
    /// inconclusive.
    pub unknown: Vec<String>,
    /// Transforms of single objects or points, which no origin could follow. They are only listed.
    pub not_modelled: Vec<String>,
}

/// Something in a sample that an augmentation can miss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Skipped {
    PresentOrigin,
    FutureOrigin,
    FuturePoints,
}

/// A coordinate axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    X,
    Y,
    Z,
}

/// One augmentation: exactly one action, with an optional `probability` and `skips`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// Changes the sign of this coordinate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub negate: Option<Axis>,
    /// Turns counter-clockwise about z by an angle drawn uniformly from this range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotate_rad: Option<[f64; 2]>,
    /// Scales about zero by a factor drawn uniformly from this range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<[f64; 2]>,
    /// Translates by Gaussian draws with these standard deviations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translate_std_m: Option<[f64; 3]>,
    /// Translates by uniform draws from a range for each axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translate_range_m: Option<[[f64; 2]; 3]>,
    /// Translates by this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shift_m: Option<[f64; 3]>,
    /// The chance that the step is applied. Default: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// In place of the table's `skips`, for this step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skips: Option<Vec<Skipped>>,
}

/// What one draw applies to each part of a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Augmentation {
    pub present_points: Transform,
    pub present_origin: Transform,
    pub future_points: Transform,
    pub future_origin: Transform,
    /// Whether a step misses the future's points, even if this draw left the step out.
    pub misses_future_points: bool,
}

impl Augmentation {
    /// One transform for everything.
    pub fn whole(transform: Transform) -> Self {
        Self {
            present_points: transform,
            present_origin: transform,
            future_points: transform,
            future_origin: transform,
            misses_future_points: false,
        }
    }

    /// What is applied to the points, and to the origin, of the target or else of the input.
    pub fn of_cloud(&self, is_target: bool) -> [Transform; 2] {
        match is_target {
            true => [self.future_points, self.future_origin],
            false => [self.present_points, self.present_origin],
        }
    }
}

impl AugmentationOptions {
    pub fn validate(&self) -> Result<()> {
        require(
            self.steps.len() <= MOST_STEPS,
            "augmentation.steps",
            format!("at most {MOST_STEPS}"),
        )?;
        for (index, step) in self.steps.iter().enumerate() {
            step.validate().map_err(|problem| {
                Error::at_key(format!("augmentation.steps[{index}]"), problem)
            })?;
        }
        let scales = self.steps.iter().filter_map(|step| step.scale);
        let extreme: f64 = scales.map(|[low, high]| high.max(1.0 / low)).product();
        require(extreme <= 1000.0, "augmentation.steps", "the scales change sizes over 1000 times")
    }

    /// Whether it says, for every step, what the step leaves behind.
    pub fn states_skips(&self) -> bool {
        self.skips.is_some() || self.steps.iter().all(|step| step.skips.is_some())
    }

    /// The same steps, with a toss of a coin for each that is left to chance. Applying them all would
    /// let two flips cancel.
    pub fn at_even_odds(&self) -> Self {
        let even = |chance: f64| if chance.fract() == 0.0 { chance } else { 0.5 };
        let evened = |step: &Step| Step { probability: step.probability.map(even), ..step.clone() };
        Self {
            steps: self.steps.iter().map(evened).collect(),
            skips: self.skips.clone(),
            ..Self::default()
        }
    }

    pub fn draw(&self, random: &mut Random) -> Augmentation {
        let mut drawn = Augmentation::whole(Transform::IDENTITY);
        for step in &self.steps {
            let skips = step.skips.as_deref().or(self.skips.as_deref()).unwrap_or_default();
            let (transform, probability) = (step.draw(random), step.probability.unwrap_or(1.0));
            let can_move = probability > 0.0 && transform != Transform::IDENTITY;
            drawn.misses_future_points |= can_move && skips.contains(&Skipped::FuturePoints);
            if random.random::<f64>() >= probability {
                continue;
            }
            for (part, so_far) in [
                (None, &mut drawn.present_points),
                (Some(Skipped::PresentOrigin), &mut drawn.present_origin),
                (Some(Skipped::FuturePoints), &mut drawn.future_points),
                (Some(Skipped::FutureOrigin), &mut drawn.future_origin),
            ] {
                if part.is_none_or(|part| !skips.contains(&part)) {
                    *so_far = transform * *so_far;
                }
            }
        }
        drawn
    }
}

impl Step {
    fn validate(&self) -> Result<(), &'static str> {
        let actions = [
            self.negate.is_some(),
            self.rotate_rad.is_some(),
            self.scale.is_some(),
            self.translate_std_m.is_some(),
            self.translate_range_m.is_some(),
            self.shift_m.is_some(),
        ];
        let mut ranges = (self.rotate_rad.iter().chain(&self.scale))
            .chain(self.translate_range_m.iter().flatten());
        let mut lengths = (self.translate_std_m.iter().chain(&self.shift_m).flatten())
            .chain(self.translate_range_m.iter().flatten().flatten());
        if actions.iter().filter(|&&is_set| is_set).count() != 1 {
            Err(
                "a step has exactly one of negate, rotate_rad, scale, translate_std_m, translate_range_m and shift_m",
            )
        } else if ranges.any(|[low, high]| low > high) {
            Err("a range is [low, high]; swap them")
        } else if self.rotate_rad.is_some_and(|range| range.iter().any(|angle| angle.abs() > 6.3)) {
            Err("rotate_rad is in radians, within one turn either way; are these degrees?")
        } else if self.scale.is_some_and(|[low, _]| low <= 0.0) {
            Err("a scale is above 0")
        } else if self.translate_std_m.is_some_and(|stds| stds.iter().any(|&std| std < 0.0)) {
            Err("a standard deviation is 0 or more")
        } else if lengths.any(|length| length.abs() > 10_000.0) {
            Err("a translation is in metres, up to 10,000")
        } else if self.probability.is_some_and(|chance| !(0.0..=1.0).contains(&chance)) {
            Err("a probability is from 0 to 1")
        } else {
            Ok(())
        }
    }

    fn draw(&self, random: &mut Random) -> Transform {
        let mut uniform = |[low, high]: [f64; 2]| low + (high - low) * random.random::<f64>();
        if let Some(axis) = self.negate {
            Transform::from_scales(Vector::repeat(1.0) - 2.0 * Vector::ith(axis as usize, 1.0))
        } else if let Some(range) = self.rotate_rad {
            Transform::from_yaw(uniform(range))
        } else if let Some(range) = self.scale {
            Transform::from_scales(Vector::repeat(uniform(range)))
        } else if let Some(ranges) = self.translate_range_m {
            Transform::from_translation(ranges.map(uniform).into())
        } else if let Some(stds) = self.translate_std_m {
            Transform::from_translation(
                stds.map(|std| std * random.sample::<f64, _>(StandardNormal)).into(),
            )
        } else {
            Transform::from_translation(self.shift_m.unwrap_or_default().into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{random, stats};

    fn options(text: &str) -> AugmentationOptions {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn steps_apply_in_order_and_own_skips_replace_the_tables() {
        let drawn = options(
            r#"skips = ["future-origin"]
            steps = [{ negate = "y" }, { rotate_rad = [1.5707963267948966, 1.5707963267948966] },
                     { scale = [2, 2] }, { shift_m = [0, 0, 1], skips = ["present-origin"] }]"#,
        )
        .draw(&mut random::keyed(0, &[]));
        for (transform, expected) in [
            (drawn.present_points, [4.0, 2.0, 7.0]),
            (drawn.future_points, [4.0, 2.0, 7.0]),
            (drawn.present_origin, [4.0, 2.0, 6.0]),
            (drawn.future_origin, [1.0, 2.0, 4.0]),
        ] {
            assert!(
                (transform * Vector::new(1.0, 2.0, 3.0) - Vector::from(expected)).norm() < 1e-12
            );
        }
    }

    #[test]
    fn draws_follow_their_distributions() {
        let options = options(
            r#"steps = [{ negate = "x", probability = 0.25 }, { translate_std_m = [0, 2, 0] }]"#,
        );
        let draw = |seed| options.draw(&mut random::keyed(seed, &[])).present_points;
        let flipped = stats::mean((0..4000).map(|seed| f64::from(draw(seed).is_mirrored())));
        let variance = stats::mean((0..4000).map(|seed| draw(seed).translation.y.powi(2)));
        assert!((flipped.unwrap() - 0.25).abs() < 0.03 && (variance.unwrap() - 4.0).abs() < 0.3);
    }
}
