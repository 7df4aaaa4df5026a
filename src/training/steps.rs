//! Sorts a pipeline's transforms into steps, those that are not modelled, and those not understood.

use itertools::Itertools;

use super::stated::{Entry, Reading};
use super::tree::{Node, Shape};
use crate::sample::played::augmentation::{Axis, Step};
use crate::support::error::{Error, Result};

#[derive(Default)]
pub struct Transforms {
    /// `None` for one that was taken back.
    steps: Vec<Option<(Step, Entry)>>,
    unknown: Vec<Entry>,
    not_modelled: Vec<Entry>,
    /// The first reason why `steps` is incomplete.
    unreadable: Option<Error>,
}

/// One transform of a pipeline.
#[derive(Clone, Copy)]
pub struct Transform<'a> {
    pub node: &'a Node,
    pub name: &'a str,
}

impl Transforms {
    /// Goes on after a failure, so that `unknown` is whole when the user gives the steps.
    pub fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = read(self) {
            self.unreadable.get_or_insert(error);
        }
    }

    /// The transform whose name is under `key`. One without a readable name is listed as unknown.
    pub fn named<'a>(&mut self, node: &'a Node, key: &str) -> Option<Transform<'a>> {
        let name = node.get(key).unwrap_or(node);
        let transform = name.class_name().ok().map(|name| Transform { node, name });
        if transform.is_none() {
            let code = if let Shape::Unknown(code) = &name.shape { code } else { "(unnamed)" };
            self.unknown(node, code);
        }
        transform
    }

    pub fn unknown(&mut self, node: &Node, name: &str) {
        self.unknown.push(Entry::new(name, node, ""));
    }

    pub fn not_modelled(&mut self, transform: Transform) {
        self.not_modelled.push(Entry::new(transform.name, transform.node, ""));
    }

    /// A parameter that upstream lacks shows that a fork has changed the transform.
    pub fn expect_keys(&mut self, transform: Transform, expected: &[&str]) {
        for (key, value) in transform.node.entries() {
            if !expected.iter().any(|names| is_among(key, names)) {
                self.unknown(value, &format!("{} ({key})", transform.name));
            }
        }
    }

    /// Adds a step, unless it would never move a point.
    pub fn step(&mut self, transform: Transform, step: Step) -> Result<()> {
        let is_idle = step.probability == Some(0.0)
            || step.rotate_rad == Some([0.0; 2])
            || step.scale == Some([1.0; 2])
            || step.translate_std_m.or(step.shift_m) == Some([0.0; 3])
            || step.translate_range_m == Some([[0.0; 2]; 3]);
        if !is_idle {
            let value = serde_json::to_value(&step).map_err(Error::new)?;
            self.steps.push(Some((step, Entry::new(value, transform.node, transform.name))));
        }
        Ok(())
    }

    pub fn flip(&mut self, transform: Transform, negated: Axis, probability: f64) -> Result<()> {
        let step =
            Step { negate: Some(negated), probability: Some(probability), ..Step::default() };
        self.step(transform, step)
    }

    /// The number that the next step will have.
    pub fn next_step(&self) -> usize {
        self.steps.len()
    }

    pub fn steps_from(&self, number: usize) -> impl Iterator<Item = &Step> {
        self.steps[number..].iter().flatten().map(|(step, _)| step)
    }

    pub fn take_back(&mut self, number: usize) {
        self.steps[number] = None;
    }

    pub fn into_readings(self) -> [(&'static str, Reading); 3] {
        let distinct = |names: Vec<Entry>| {
            Ok(Entry::list(names.into_iter().unique_by(|name| name.value.to_string()).collect()))
        };
        let steps = self.steps.into_iter().flatten().map(|(_, entry)| entry).collect();
        [
            ("augmentation.steps", self.unreadable.map_or(Ok(Entry::list(steps)), Err)),
            ("augmentation.unknown", distinct(self.unknown)),
            ("augmentation.not_modelled", distinct(self.not_modelled)),
        ]
    }
}

/// Whether `name` is one of the space-separated `names`.
pub fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// The ends of a uniform draw, which numpy takes in either order.
pub fn range(node: &Node) -> Result<[f64; 2]> {
    node.numbers().map(|[a, b]| [a.min(b), a.max(b)])
}

/// A range, or one angle for as much either way.
pub fn angles(node: &Node) -> Result<[f64; 2]> {
    node.number().map(|angle| [-angle.abs(), angle.abs()]).or_else(|_| range(node))
}

/// A number for each axis, or one for all.
pub fn per_axis(node: &Node) -> Result<[f64; 3]> {
    node.number().map(|number| [number; 3]).or_else(|_| node.numbers())
}
