//! What an array's name suggests.

use itertools::Itertools;

use crate::sample::clouds::Role;

/// In lower case, without numbers: `inputs.pc0_mask` has `inputs`, `pc` and `mask`.
fn words(name: &str) -> Vec<String> {
    let pieces = name.split(|character: char| !character.is_alphabetic());
    pieces.filter(|piece| !piece.is_empty()).map(str::to_lowercase).collect()
}

/// Whether the name has one of the words in `list`, or its plural.
pub fn has(name: &str, list: &str) -> bool {
    let is_listed = |word: &str| {
        list.split(' ').any(|listed| word == listed || word.strip_suffix('s') == Some(listed))
    };
    words(name).iter().any(|word| is_listed(word))
}

/// A place in a tuple says nothing, so only the array's shape can.
pub fn is_a_place(name: &str) -> bool {
    words(name).is_empty()
}

pub fn suggests_points(name: &str) -> bool {
    has(
        name.rsplit('.').find(|part| !is_a_place(part)).unwrap_or(name),
        "point pts xyz cloud pointcloud",
    ) && !has(name, "num range voxel")
}

pub fn suggests_origins(name: &str) -> bool {
    let words = words(name);
    let follows = |first: &[&str], second: &[&str]| {
        words
            .iter()
            .tuple_windows()
            .any(|(a, b)| first.contains(&a.as_str()) && second.contains(&b.as_str()))
    };
    let is_of_a_ray = follows(&["ray", "rays"], &["o", "start", "starts", "org"])
        || follows(&["sensor"], &["pos", "position", "positions", "xyz", "loc"]);
    (has(name, "origin") && !has(name, "voxel grid bev box map cam camera img image"))
        || is_of_a_ray
}

/// Arrays of three or more columns that are not positions of returns or sensors.
pub fn suggests_something_else(name: &str) -> bool {
    has(
        name,
        "box boxes bbox bboxes anno corner anchor heatmap flow normal color colour rgb dir direction velocity vel feat feature trajectory traj",
    ) && !has(name, "point pts xyz")
        || has(
            name.rsplit('.').next().unwrap_or(name),
            "box boxes bbox bboxes flow normal color colour",
        )
}

/// Arrays with a row of three numbers, or a few, that are not origins.
pub fn suggests_parameters(name: &str) -> bool {
    has(
        name,
        "center centre size dim shape range scale rot rotation trans translation translate intrinsic cam camera img image mean std aug noise offset speed angle",
    )
}

pub fn suggests_time(name: &str) -> bool {
    has(name, "t time timestamp stamp ts dt tindex lag frame sweep step horizon scan")
}

pub fn suggests_a_mask(name: &str) -> bool {
    let is_of_a_class = has(
        name,
        "ground ego moving dynamic static instance semantic box bbox flow fg foreground pad padding img image invalid",
    );
    has(name, "valid mask") && !is_of_a_class
}

pub fn suggested_role(name: &str) -> Option<Role> {
    match (has(name, "input past history present"), has(name, "target future output")) {
        (true, false) => Some(Role::Input),
        (false, true) => Some(Role::Target),
        _ => None,
    }
}

/// How many words and numbers two names have in common.
pub fn affinity(one: &str, other: &str) -> usize {
    let pieces = |name: &str| {
        let runs =
            name.chars().chunk_by(|character| (character.is_alphabetic(), character.is_numeric()));
        let runs = runs.into_iter().filter(|((letters, digits), _)| *letters || *digits);
        runs.map(|(_, run)| String::from_iter(run).to_lowercase()).unique().collect_vec()
    };
    let (own, others) = (pieces(one), pieces(other));
    let is_a_synonym =
        suggested_role(one).is_some() && suggested_role(one) == suggested_role(other);
    own.iter().filter(|piece| others.contains(piece)).count() + usize::from(is_a_synonym)
}

/// Where several names differ only in their places within lists, one with `*` stands for them.
pub fn shortened(names: &[String]) -> Vec<String> {
    let pattern = |name: &String| {
        let parts = name.split('.').enumerate();
        parts.map(|(depth, part)| if depth > 0 && is_a_place(part) { "*" } else { part }).join(".")
    };
    let counts = names.iter().counts_by(pattern);
    let shown = |name: &String| {
        Some(pattern(name)).filter(|own| counts[own] > 3).unwrap_or_else(|| name.clone())
    };
    names.iter().map(shown).unique().collect()
}
