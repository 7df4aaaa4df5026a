//! How two samples of one present differ, in each cloud that both have.

use itertools::Itertools;

use crate::attribute::fit::probes::Probes;
use crate::attribute::fit::{self, EXACT_M};
use crate::attribute::layout::{Cloud, Layout};
use crate::geometry::search::ScanTree;
use crate::geometry::wording::in_words;
use crate::geometry::{Point, Transform, Vector, narrow, widen};

pub struct Difference {
    /// `augmentation`, or the name of an array.
    pub key: String,
    /// What the samples that differ in it do, such as "hold other points".
    pub what: &'static str,
    pub detail: String,
}

pub fn differences(a: &Layout, b: &Layout) -> Vec<Difference> {
    let mut all = Vec::new();
    let mut differ = |key: &str, what, detail: Option<String>| {
        all.extend(detail.map(|detail| Difference { key: key.into(), what, detail }));
    };
    // The first cloud shows the augmentation, which then is the likeliest for the others.
    let mut augmentation = None;
    let mut moves = vec![None; a.clouds.len()];
    for (index, ours) in a.clouds.iter().enumerate() {
        let Some(theirs) = b.clouds.iter().find(|cloud| cloud.name == ours.name) else { continue };
        let (b_from_a, points) = compare_points(ours, theirs, augmentation);
        let moved = match b_from_a {
            Some(own) => (own.gap_m(&Transform::IDENTITY) > EXACT_M)
                .then(|| format!("the second is the first {}", in_words(&own))),
            None => augmentation
                .is_none()
                .then(|| "they may be: too few points are in common to tell".into()),
        };
        differ("augmentation", "were augmented differently", moved);
        augmentation = augmentation.or(b_from_a);
        moves[index] = b_from_a.or(augmentation);
        if points.is_none() {
            let labels = [ours, theirs]
                .map(|cloud| (0..cloud.points.len()).map(|row| cloud.label_of(row)).collect_vec());
            differ(
                &ours.name,
                "have other labels",
                (labels[0] != labels[1]).then(|| "for the same points".into()),
            );
            if let Some(((name, ours), (_, theirs))) =
                ours.valid.as_ref().zip(theirs.valid.as_ref())
            {
                differ(
                    name,
                    "have another mask",
                    (ours != theirs).then(|| "for the same points".into()),
                );
            }
        }
        if let (Some((name, one)), Some((_, other)), Some(b_from_a)) =
            (&ours.ray_origins, &theirs.ray_origins, moves[index])
        {
            differ(
                name,
                "have other origins",
                compare_origins([one, other], &b_from_a, points.is_none()),
            );
        }
        differ(&ours.name, "hold other points", points);
    }
    for ours in &a.origin_tables {
        let theirs = b.origin_tables.iter().find(|table| table.name == ours.name);
        let b_from_a = ours.clouds.iter().rev().find_map(|&cloud| moves[cloud]);
        if let Some((theirs, b_from_a)) = theirs.zip(b_from_a) {
            differ(
                &ours.name,
                "have other origins",
                compare_origins([&ours.rows, &theirs.rows], &b_from_a, true),
            );
        }
    }
    all
}

/// The transform from one cloud to the other, if there is one, and how their points differ beyond it.
fn compare_points(
    a: &Cloud,
    b: &Cloud,
    likeliest: Option<Transform>,
) -> (Option<Transform>, Option<String>) {
    if bytemuck::cast_slice::<Point, u32>(&a.points)
        == bytemuck::cast_slice::<Point, u32>(&b.points)
    {
        return (Some(Transform::IDENTITY), None);
    }
    let [a, b] = [a, b].map(Cloud::real_points);
    let rows = format!("{} and {} rows", a.len(), b.len());
    let tree = ScanTree::new(a.clone());
    let guess = likeliest.map_or(Transform::IDENTITY, |b_from_a| b_from_a.inverse());
    let Some(a_from_b) = fit::find(&tree, &Probes::new(&b), guess).map(|fit| fit.scan_from_emitted)
    else {
        return (None, Some(rows));
    };
    let is_in_order =
        a.iter().zip(&b).all(|(a, b)| (a_from_b * widen(b) - widen(a)).norm() <= EXACT_M);
    let are_the_same = || {
        tree.distances(&ScanTree::new(b.clone()), &a_from_b)
            .iter()
            .all(|&apart| f64::from(apart) <= EXACT_M)
    };
    let points = match a.len() == b.len() {
        true if is_in_order => None,
        true if are_the_same() => Some("the same in another order".into()),
        _ => Some(rows),
    };
    (Some(a_from_b.inverse()), points)
}

/// Row by row if the rows are known to correspond, and otherwise each against the nearest.
fn compare_origins([a, b]: [&[Vector]; 2], b_from_a: &Transform, in_order: bool) -> Option<String> {
    let a = a.iter().map(|&origin| *b_from_a * origin).collect_vec();
    let apart_m = if in_order && a.len() == b.len() {
        a.iter().zip(b).map(|(a, b)| (a - b).norm()).fold(0.0, f64::max)
    } else {
        let real = |all: &[Vector]| {
            ScanTree::new(all.iter().map(narrow).filter(crate::geometry::is_real).collect())
        };
        let [a, b] = [real(&a), real(b)];
        let both_ways =
            [a.distances(&b, &Transform::IDENTITY), b.distances(&a, &Transform::IDENTITY)];
        both_ways.concat().into_iter().map(f64::from).fold(0.0, f64::max)
    };
    (apart_m > EXACT_M).then(|| format!("up to {apart_m:.3} m apart"))
}
