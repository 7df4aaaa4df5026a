//! The ways that a dataset's stored poses could be meant.

use itertools::Itertools;
use nalgebra::Matrix3;
use serde::Serialize;
use strum::VariantArray;

use crate::dataset::Dataset;
use crate::dataset::pose::{LengthUnit, PoseDirection, Reading};
use crate::dataset::sequence::FrameId;
use crate::geometry::{Transform, Vector};
use crate::support::words::joined;

#[derive(Debug, Clone, Serialize)]
pub struct Candidate {
    #[serde(skip)]
    pub reading: Reading,
    /// How it differs from the config's reading.
    pub name: String,
    /// The `[dataset]` lines that apply it.
    pub lines: Vec<String>,
    /// Lower is simpler.
    #[serde(skip)]
    pub complexity: usize,
}

/// One choice within a reading. The config's own has no name and no line.
struct Choice<T> {
    value: T,
    change: Option<(String, String)>,
    complexity: usize,
}

fn choices<T: PartialEq>(
    own: T,
    others: impl IntoIterator<Item = (T, String, String, usize)>,
) -> Vec<Choice<T>> {
    let mut all = vec![Choice { value: own, change: None, complexity: 0 }];
    for (value, name, line, complexity) in others {
        if all.iter().all(|known| known.value != value) {
            all.push(Choice { value, change: Some((name, line)), complexity });
        }
    }
    all
}

/// The config's own reading is first. A stored extrinsic is taken from `frame`.
pub fn candidates(dataset: &Dataset, frame: FrameId) -> Vec<Candidate> {
    let own = dataset.reading;
    let other_order = dataset.has_quaternions().then(|| own.quaternion.other());
    let orders = choices(
        own.quaternion,
        other_order.map(|order| (order, order.to_string(), format!("quaternion = \"{order}\""), 2)),
    );
    let both_ways = [PoseDirection::WorldFromEgo, PoseDirection::EgoFromWorld];
    let directions = choices(
        own.poses,
        both_ways.map(|way| (way, way.to_string(), format!("poses = \"{way}\""), 2)),
    );
    let shifts = choices(
        own.pose_shift,
        [0, -1, 1]
            .map(|shift| (shift, format!("shift {shift:+}"), format!("pose_shift = {shift}"), 3)),
    );
    let extrinsics = choices(own.extrinsic, extrinsics(dataset, frame));

    let mut all = Vec::new();
    for (order, direction) in
        orders.iter().flat_map(|order| directions.iter().map(move |direction| (order, direction)))
    {
        for (extrinsic, shift) in extrinsics
            .iter()
            .flat_map(|extrinsic| shifts.iter().map(move |shift| (extrinsic, shift)))
        {
            let stored =
                dataset.frame(frame).extrinsic.as_ref().map(|stored| stored.read(order.value));
            if extrinsic.change.is_some() && extrinsic.value.is_some() && extrinsic.value == stored
            {
                continue;
            }
            let changes = [&order.change, &direction.change, &extrinsic.change, &shift.change];
            let (names, lines): (Vec<String>, _) = changes.into_iter().flatten().cloned().unzip();
            all.push(Candidate {
                reading: Reading {
                    quaternion: order.value,
                    poses: direction.value,
                    extrinsic: extrinsic.value,
                    pose_shift: shift.value,
                    ..own
                },
                name: if names.is_empty() { "as configured".into() } else { names.join(", ") },
                lines,
                complexity: order.complexity
                    + direction.complexity
                    + extrinsic.complexity
                    + shift.complexity,
            });
        }
    }
    all
}

/// Each of `candidates` with the other choice of increments, with another length unit, or with both.
pub fn rescaled_or_chained(own: &Reading, candidates: &[Candidate]) -> Vec<Candidate> {
    let chained = |increments| {
        let name = if increments { "increments" } else { "absolute poses" };
        (increments, name.into(), format!("increments = {increments}"), 4)
    };
    let in_unit = |&unit| (unit, format!("poses in {unit}"), format!("pose_unit = \"{unit}\""), 4);
    let chainings = choices(own.increments, [chained(!own.increments)]);
    let units = choices(own.pose_unit, LengthUnit::VARIANTS.iter().map(in_unit));
    let changed = |((chaining, unit), base): ((&Choice<bool>, &Choice<LengthUnit>), &Candidate)| {
        let changes = [&chaining.change, &unit.change].into_iter().flatten().cloned();
        let (names, lines): (Vec<String>, Vec<String>) = changes.unzip();
        let own_name = (base.complexity > 0).then_some(&base.name);
        Candidate {
            reading: Reading { increments: chaining.value, pose_unit: unit.value, ..base.reading },
            name: joined(own_name.into_iter().chain(&names), ", "),
            lines: [base.lines.clone(), lines].concat(),
            complexity: base.complexity + chaining.complexity + unit.complexity,
        }
    };
    chainings
        .iter()
        .cartesian_product(&units)
        .skip(1)
        .cartesian_product(candidates)
        .map(changed)
        .collect()
}

fn extrinsics(
    dataset: &Dataset,
    frame: FrameId,
) -> Vec<(Option<Transform>, String, String, usize)> {
    let given = |name: &str, extrinsic: Transform, complexity| {
        let numbers = extrinsic.rows().map(|number| (number * 1e9).round() / 1e9 + 0.0);
        (
            Some(extrinsic),
            name.to_owned(),
            format!("extrinsic = [{}]", joined(numbers, ", ")),
            complexity,
        )
    };
    let mut all = vec![(None, "stored extrinsic".into(), "extrinsic = \"\"".into(), 1)];
    if let Some(stored) = &dataset.frame(frame).extrinsic {
        let order = dataset.format.loader().quaternion_order();
        all.push(given("no extrinsic", Transform::IDENTITY, 3));
        all.push(given("extrinsic inverted", stored.read(order).inverse(), 3));
        if dataset.has_quaternions() {
            // For poses and an extrinsic whose quaternions are in different orders.
            all.extend(
                [order, order.other()]
                    .map(|order| given(&format!("extrinsic {order}"), stored.read(order), 3)),
            );
        }
    }
    all.extend(axis_aligned().map(|(name, extrinsic)| given(&name, extrinsic, 5)));
    all
}

/// The 23 turns that take axes to other axes, each named by where the scan's x, y and z go.
fn axis_aligned() -> impl Iterator<Item = (String, Transform)> {
    let directions = || (0..3).flat_map(|axis| [1.0, -1.0].map(|sign| Vector::ith(axis, sign)));
    let name = |direction: &Vector| {
        format!(
            "{}{}",
            if direction.sum() > 0.0 { '+' } else { '-' },
            ['x', 'y', 'z'][direction.iamax()]
        )
    };
    let columns = directions().flat_map(move |x| {
        directions().filter(move |y| x.dot(y) == 0.0).map(move |y| [x, y, x.cross(&y)])
    });
    let named = move |columns: [Vector; 3]| {
        (
            format!("axes {}", joined(columns.iter().map(name), " ")),
            Transform::from_linear(Matrix3::from_columns(&columns)),
        )
    };
    columns.map(named).filter(|(_, extrinsic)| *extrinsic != Transform::IDENTITY)
}
