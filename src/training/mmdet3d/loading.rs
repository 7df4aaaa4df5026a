//! Which scans a dataset loads for one sample, and how it reads their files.

use itertools::Itertools;

use crate::support::error::Result;
use crate::training::stated::{Entry, Reading};
use crate::training::steps::{Transform, Transforms, is_among};
use crate::training::tree::Node;

const KEYFRAME: &str = "LoadPointsFromFile";
/// The second is ViDAR's.
const SWEEPS: &str = "LoadPointsFromMultiSweeps CustomLoadPointsFromMultiSweeps";
/// These read PCD files, which state their own columns.
const NUPLAN_KEYFRAME: &str = "LoadNuPlanPointsFromFile";
const NUPLAN_SWEEPS: &str = "LoadNuPlanPointsFromMultiSweeps";

pub fn is_loader(name: &str) -> bool {
    [KEYFRAME, SWEEPS, NUPLAN_KEYFRAME, NUPLAN_SWEEPS].iter().any(|names| is_among(name, names))
}

/// Lists a loader as unknown unless its first three columns are the lidar's x, y and z.
pub fn check_axes(all: &mut Transforms, Transform { node, name }: Transform) {
    let keeps_xyz = |used: &Node| match used.list() {
        Ok(columns) => columns.iter().take(3).map(Node::number).eq([0.0, 1.0, 2.0].map(Ok)),
        Err(_) => used.number().is_ok_and(|count| count >= 3.0),
    };
    if let Some(used) = node.get("use_dim").filter(|used| !keeps_xyz(used)) {
        all.unknown(used, &format!("{name} (use_dim does not start with x, y and z)"));
    }
    if let Some(axes) = node.get("coord_type").filter(|axes| axes.text() != Ok("LIDAR")) {
        all.unknown(axes, &format!("{name} (coord_type is not LIDAR)"));
    }
}

/// The floats in each point of a `.bin` scan. The two loaders have different defaults.
pub fn columns(pipelines: &[&Node]) -> Reading {
    let mut widths = Vec::new();
    for Transform { node, name } in loaders(pipelines) {
        if name == KEYFRAME {
            widths.push(count(node, "load_dim", 6)?);
        } else if is_among(name, SWEEPS) && count(node, "sweeps_num", 10)?.0 > 0 {
            widths.push(count(node, "load_dim", 5)?);
        }
    }
    let Some(&(width, node)) = widths.first() else { return Ok(None) };
    match widths.iter().find(|(other, _)| *other != width) {
        None => Ok(Some(Entry::new(width, node, "load_dim"))),
        Some((other, place)) => Err(place.source.error(format!(
            "`load_dim` is {other} here and {width} at {}, so one of the two scrambles the points",
            node.source
        ))),
    }
}

pub fn sweeps(pipelines: &[&Node]) -> Reading {
    let merging = loaders(pipelines).filter(|loader| loader.name.ends_with("Sweeps"));
    let counts = merging.map(|loader| count(loader.node, "sweeps_num", 10));
    // Each draws from the same list of sweeps, so a second loader reaches no further back.
    let most = counts.process_results(|counts| counts.max_by_key(|(count, _)| *count))?;
    Ok(most.map(|(count, node)| Entry::new(count, node, "sweeps_num")))
}

/// ViDAR draws one `rand_frame_interval` for a sample, and takes `future_length` steps of it. Each
/// future is supervised in its own frame.
pub fn vidar_futures(data: &Node) -> Vec<(&'static str, Reading)> {
    let class = data.need("type").and_then(Node::class_name).unwrap_or_default();
    let Some(length) = data.get("future_length").filter(|_| class.contains("ViDAR")) else {
        return Vec::new();
    };
    let offsets = || {
        let intervals = data.get("rand_frame_interval").map(Node::one_or_more);
        let intervals: Vec<i32> =
            intervals.map_or(Ok(vec![1]), |all| all.iter().map(Node::whole).try_collect())?;
        let steps = 1..=i64::from(length.whole::<u8>()?);
        let offsets = intervals.into_iter().unique().cartesian_product(steps);
        let mut offsets = offsets.map(|(interval, step)| i64::from(interval) * step).collect_vec();
        // With no future, the present alone is supervised.
        offsets.extend(offsets.is_empty().then_some(0));
        let offsets = offsets.into_iter().sorted().dedup().collect_vec();
        Ok(Some(Entry::new(offsets, length, "future_length, rand_frame_interval")))
    };
    let frame = Entry::new("future", length, class);
    vec![("pairs.offsets", offsets()), ("rays.frame", Ok(Some(frame)))]
}

/// A pipeline that cannot be read has none, since it is refused as `augmentation.steps` already.
fn loaders<'a>(pipelines: &[&'a Node]) -> impl Iterator<Item = Transform<'a>> {
    let nodes = pipelines.iter().flat_map(|pipeline| pipeline.list().unwrap_or_default());
    nodes.filter_map(|node| {
        let name = node.get("type")?.class_name().ok()?;
        is_loader(name).then_some(Transform { node, name })
    })
}

/// A loader's parameter, and where it is written.
fn count<'a>(loader: &'a Node, key: &str, default: u32) -> Result<(u32, &'a Node)> {
    loader.get(key).map_or(Ok((default, loader)), |node| Ok((node.whole()?, node)))
}
