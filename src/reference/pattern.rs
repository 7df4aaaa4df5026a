//! Names what is wrong with a dataset's poses, from how they differ from registration.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use strum::VariantArray;

use super::opinion::Judged;
use super::poses::{BAD_M, Rereading, gate_m};
use crate::dataset::pose::LengthUnit;
use crate::geometry::motion::MOVING_M;
use crate::support::stats;
use crate::support::words::{counted, some_of};

/// Another reading fits a pair clearly better if it halves the misfit, and gains this much.
const CLEAR_GAIN_M: f64 = 0.05;
/// A pattern is named if it explains this share of the bad pairs.
const MOST: f64 = 0.8;
const STANDING_M: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub enum Pattern<'a> {
    /// Scan i fits pose i + `frames`. The misfits are means: as configured, and so shifted.
    Lag {
        frames: i32,
        misfits_m: [f64; 2],
    },
    Increments,
    Inverted,
    QuaternionOrder,
    Reversed,
    /// The poses' travel over the registered travel.
    Scale(f64),
    BadFrames(Vec<&'a str>),
    ScansStand,
    PosesStand,
    /// Bad pairs that share no scan, among good ones, or the only pair if just its turn is off.
    Jumps,
}

/// The shift under which the poses fit clearly better, whether or not any pair is bad.
pub fn lag<'a>(pairs: &[Judged<'a>]) -> Option<Pattern<'a>> {
    let is_clear = |[from, to]: [f64; 2]| to < from / 2.0 && to < from - CLEAR_GAIN_M;
    let shifted = |rereading: &Rereading| {
        let frames = rereading.shift()?;
        let both = |pair: &Judged<'a>| {
            Some((pair.scans, [pair.check.own_misfit_m(), *pair.check.misfit_m.get(rereading)?]))
        };
        let all: Vec<_> = pairs.iter().filter_map(both).collect();
        let wins = || all.iter().filter(|(_, misfits)| is_clear(*misfits));
        let losses = all.iter().filter(|(_, [own, shifted])| is_clear([*shifted, *own])).count();
        // A shift also wins in the pairs of one bad frame at a sequence's end, by passing it over.
        let mut scans = wins().flat_map(|(scans, _)| scans).take(2);
        let is_one_frame = scans.any(|scan| wins().all(|(scans, _)| scans.contains(scan)));
        // Errors that no shift changes, such as a height that was not recorded, must not hide a lag.
        let changed =
            || all.iter().filter(|(_, [own, shifted])| (own - shifted).abs() > CLEAR_GAIN_M);
        let [own, shifted] =
            [0, 1].map(|side| stats::mean(changed().map(|(_, misfits)| misfits[side])));
        let misfits_m = [own?, shifted?];
        (wins().count() >= 2 && wins().count() > 4 * losses && !is_one_frame && is_clear(misfits_m))
            .then_some((Pattern::Lag { frames, misfits_m }, misfits_m[1] / misfits_m[0]))
    };
    let lags = Rereading::VARIANTS.iter().filter_map(shifted);
    lags.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(lag, _)| lag)
}

/// `suspects` are all the pairs of the sequences that have a bad one, out of `judged`.
pub fn of_bad_pairs<'a>(
    suspects: &[Judged<'a>],
    bad: &[Judged<'a>],
    judged: usize,
) -> Option<Pattern<'a>> {
    bad.first()?;
    let mends = |rereading: Rereading| {
        holds_in_most(bad, |pair| {
            let misfit_m = pair.check.misfit_m.get(&rereading);
            let allowed_m = BAD_M.max(0.25 * pair.check.registered.travel_m);
            misfit_m
                .is_some_and(|&misfit_m| misfit_m < allowed_m.min(pair.check.own_misfit_m() / 2.0))
        })
    };
    let stand = |travel_m: fn(&Judged) -> f64| {
        holds_in_most(bad, |pair| {
            travel_m(pair) < STANDING_M && pair.check.translation_error_m > BAD_M
        })
    };
    let scans: BTreeSet<_> = bad.iter().flat_map(|pair| pair.scans).collect();
    let only_turns = |Judged { check, .. }: &Judged| {
        check.translation_error_m <= gate_m(check.registered.travel_m)
    };
    let are_apart = scans.len() == 2 * bad.len()
        && (2 * bad.len() < judged || (judged == 1 && only_turns(&bad[0])));
    let scans_stand = stand(|pair| pair.check.registered.travel_m);
    let scale = scale(suspects).filter(|_| mends(Rereading::Rescaled));
    let patterns = [
        // A scale spares the pairs that barely move, and so can look like one bad frame.
        bad_frames(suspects, bad).filter(|_| scale.is_none()).map(Pattern::BadFrames),
        scans_stand.then_some(Pattern::ScansStand),
        mends(Rereading::Increments).then_some(Pattern::Increments),
        mends(Rereading::Inverted).then_some(Pattern::Inverted),
        mends(Rereading::QuaternionOrder).then_some(Pattern::QuaternionOrder),
        mends(Rereading::Reversed).then_some(Pattern::Reversed),
        scale.map(Pattern::Scale),
        stand(|pair| pair.travel_m).then_some(Pattern::PosesStand),
        are_apart.then_some(Pattern::Jumps),
    ];
    patterns.into_iter().flatten().next()
}

fn holds_in_most<T>(items: &[T], holds: impl Fn(&T) -> bool) -> bool {
    items.iter().filter(|item| holds(item)).count() as f64 >= MOST * items.len() as f64
}

/// The one ratio of travels that most moving pairs have, if that is not about 1.
fn scale(pairs: &[Judged]) -> Option<f64> {
    let moving = pairs.iter().filter(|pair| {
        pair.check.free_directions == 0 && pair.check.registered.travel_m >= MOVING_M
    });
    let ratios: Vec<f64> =
        moving.map(|pair| pair.travel_m / pair.check.registered.travel_m).collect();
    let [median] = stats::quantiles(ratios.iter().copied(), [0.5])?;
    let is_near = |one: f64, other: f64| (one / other - 1.0).abs() < 0.25;
    (holds_in_most(&ratios, |&ratio| is_near(ratio, median)) && !is_near(median, 1.0))
        .then_some(median)
}

/// The scans that are off in all their pairs, if each bad pair has exactly one of them and the
/// other pairs are good.
fn bad_frames<'a>(pairs: &[Judged<'a>], bad: &[Judged<'a>]) -> Option<Vec<&'a str>> {
    let mut by_scan = BTreeMap::<&str, Vec<&Judged>>::new();
    for pair in pairs {
        pair.scans.iter().for_each(|scan| by_scan.entry(scan).or_default().push(pair));
    }
    by_scan.retain(|_, own| {
        let is_off = |pair: &&Judged| pair.check.is_bad || pair.check.translation_error_m > BAD_M;
        own.iter().filter(|pair| pair.check.is_bad).count() >= 2 && own.iter().all(is_off)
    });
    let culprits =
        |pair: &Judged| pair.scans.iter().filter(|scan| by_scan.contains_key(*scan)).count();
    (bad.len() < pairs.len() && bad.iter().all(|pair| culprits(pair) == 1))
        .then(|| by_scan.into_keys().collect())
}

impl Pattern<'_> {
    /// The pattern's name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Lag { .. } => "lag",
            Self::Increments => "increments",
            Self::Inverted | Self::Reversed => "inverse",
            Self::QuaternionOrder => "quaternion-order",
            Self::Scale(_) => "scale",
            Self::BadFrames(_) => "bad-frame",
            Self::ScansStand => "scans-stand",
            Self::PosesStand => "poses-stand",
            Self::Jumps => "jump",
        }
    }
}

impl fmt::Display for Pattern<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Self::Lag { frames, misfits_m: [own, shifted] } => format!(
                "a lag: the poses are {} {}. With the pose of frame i {} {} for scan i, the pairs that \
                 this changes are {shifted:.2} m from registration, not {own:.2} m",
                counted(frames.unsigned_abs() as usize, "frame"),
                if *frames > 0 { "late" } else { "early" },
                if *frames > 0 { '+' } else { '-' },
                frames.abs(),
            ),
            Self::Increments => {
                "increments: the poses fit once `dataset.increments` is switched, so \
                the motion from frame to frame was taken for an absolute pose, or the reverse"
                    .into()
            }
            Self::Inverted => "an inverse: the poses fit once each of them is inverted".into(),
            Self::Reversed => "an inverse: the poses give each pair's motion backwards".into(),
            Self::QuaternionOrder => {
                "a quaternion order: the poses fit once each quaternion is read in the other order"
                    .into()
            }
            Self::Scale(ratio) => {
                let is_it = |unit: &&LengthUnit| (ratio * unit.metres() - 1.0).abs() < 0.1;
                let unit = LengthUnit::VARIANTS.iter().find(is_it);
                format!(
                    "a scale: the poses travel {ratio:.*} times as far as the scans do{}",
                    if *ratio < 0.1 { 4 } else { 2 },
                    unit.map_or(String::new(), |unit| format!(", as if they were in {unit}")),
                )
            }
            Self::BadFrames(scans) if scans.len() == 1 => {
                format!("one bad frame: every bad pair has {}", scans[0])
            }
            Self::BadFrames(scans) => {
                format!("{} bad frames: every bad pair has one of {}", scans.len(), some_of(scans))
            }
            Self::ScansStand => {
                "a standing car whose poses move, or a scan that is repeated".into()
            }
            Self::PosesStand => "a moving car whose poses stand still".into(),
            Self::Jumps => {
                "a jump: each bad pair is alone, so one of its two frames is bad, or the \
                poses jump between them"
                    .into()
            }
        };
        write!(out, "The pattern is {text}.")
    }
}
