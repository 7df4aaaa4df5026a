//! mmdetection3d 0.x and 1.x, and their forks, such as ViDAR and UniPAD.
//!
//! Values are read from under the training dataset. A top-level variable that a child config sets
//! again does not change the copies that its base had already nested there.

mod datasets;
mod draws;
mod loading;
mod transforms;

use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::datasets::{Dataset, Unwrapped};
use self::transforms::Release;
use super::stated::{self, Entry, InfoFile, Reading, Stated};
use super::steps::Transforms;
use super::tree::{Node, Shape};
use super::{classes, folders, limits};
use crate::support::error::Result;

pub fn stated(root: &Node, chosen: Option<(&str, &Node)>) -> Result<Stated> {
    let (release, usual_path, usual) = match root.get("train_dataloader") {
        Some(loader) => (Release::One, "train_dataloader.dataset", loader.get("dataset")),
        None => (Release::Zero, "data.train", root.get("data").and_then(|data| data.get("train"))),
    };
    let (outer_path, outermost) = chosen.or(Some(usual_path).zip(usual)).ok_or_else(|| {
        root.source.error(
            "no `train_dataloader.dataset` or `data.train`; expected an mmdetection3d config that trains",
        )
    })?;
    let mut all = Unwrapped::default();
    all.add(outermost, outer_path.into(), &[]);
    if all.datasets.len() > limits::DATASETS {
        let limit = format!("the limit of {} datasets", limits::DATASETS);
        return Err(outermost
            .source
            .error(format!("past {limit}; name one in `training_dataset`")));
    }
    let first = all.datasets.first().ok_or_else(|| outermost.unexpected("a dataset"))?;
    let (data, pipelines) = (first.node, &first.pipelines);

    let class = data.need("type");
    let mut dataset =
        vec![("dataset.path", path(root, data)), ("dataset.columns", loading::columns(pipelines))];
    if class.clone().is_ok_and(classes::names_its_tables) {
        let version = data.get("version").or_else(|| data.get("metainfo")?.get("version"));
        dataset.push(("dataset.version", stated::text(version, "version")));
    }
    // Datasets of one class under one root differ only in their info files.
    let identity = |data: &Node| ["type", "data_root"].map(|key| data.get(key).map(Node::json));
    let (same, others): (Vec<_>, Vec<_>) =
        all.datasets.iter().partition(|other| identity(other.node) == identity(data));
    let info_files = same.iter().map(|one| info_files(root, one.node, release));
    let other = |other: &Dataset| stated::other_dataset(other.node, &other.path, &first.path);

    let mut pipeline = vec![
        ("rays.volume", volume(root, pipelines)),
        ("pairs.sweeps", loading::sweeps(pipelines)),
    ];
    pipeline.extend(loading::vidar_futures(data));
    pipeline.extend(augmentation(root, outermost, &all, first, release).into_readings());
    Ok(Stated {
        format: class.and_then(classes::format_entry),
        dataset,
        info_files: info_files.flatten_ok().collect(),
        others: others.into_iter().map(other).collect(),
        pipeline,
    })
}

/// The first dataset's transforms, and as unknown any others that training may run.
fn augmentation(
    root: &Node,
    outermost: &Node,
    all: &Unwrapped,
    first: &Dataset,
    release: Release,
) -> Transforms {
    let mut transforms = transforms::of(first.node, &first.pipelines, release);
    let contents = |one: &Dataset| one.pipelines.iter().map(|list| list.json()).collect_vec();
    let own = contents(first);
    if let Some(other) = all.datasets.iter().find(|other| contents(other) != own) {
        transforms.unknown(other.node, "the pipeline of another training dataset");
    }
    let played = all.datasets.iter().flat_map(|one| &one.pipelines);
    let settled = played.chain(&all.leftovers).copied().collect_vec();
    let preprocessor = root.get("model").and_then(|model| model.get("data_preprocessor"));
    for node in [Some(outermost), root.get("custom_hooks"), preprocessor].into_iter().flatten() {
        transforms::list_elsewhere(&mut transforms, node, &settled);
    }
    transforms
}

/// Training runs from the top of the repository, which is somewhere above the config.
pub fn working_folder(root: &Node, written: &str) -> PathBuf {
    let mut above = folders::above(&root.source.file);
    let nearest_with = |marks: &[&str]| {
        above.iter().position(|folder| marks.iter().any(|mark| folder.join(mark).exists()))
    };
    // A project inside the repository may have a `setup.py` of its own.
    if let Some(top) = nearest_with(&["tools/train.py", ".git"]).or(nearest_with(&["setup.py"])) {
        above.truncate(top + 1);
        above.rotate_right(1);
    }
    above.push(PathBuf::new());
    folders::holding(&above, written)
}

fn path(root: &Node, data: &Node) -> Reading {
    let node = data.need("data_root")?;
    let written = node.text()?;
    Ok(Some(Entry::path(written, &working_folder(root, written), node, "data_root")))
}

/// `ann_file` is relative to `data_root` in 1.x, and includes it in 0.x.
fn info_files(root: &Node, data: &Node, release: Release) -> Result<Vec<InfoFile>> {
    let data_root = data.get("data_root").and_then(|node| node.text().ok()).unwrap_or_default();
    let file = |node: &Node| {
        let written = node.text()?;
        let (name, folder) = match Path::new(written).strip_prefix(data_root) {
            _ if release == Release::One => (written.into(), None),
            Ok(name) if !data_root.is_empty() => (name.to_string_lossy(), None),
            _ => (written.into(), Some(working_folder(root, written))),
        };
        Ok(InfoFile::new(&name, folder, node, "ann_file"))
    };
    stated::info_names(data.get("ann_file"))?.iter().map(file).collect()
}

/// The range that the pipeline keeps points in; without one, the model's; else the variable.
fn volume(root: &Node, pipelines: &[&Node]) -> Reading {
    let mut filters = Vec::new();
    for pipeline in pipelines {
        let class =
            |node: &&Node| node.need("type").and_then(Node::class_name) == Ok("PointsRangeFilter");
        filters.extend(pipeline.list()?.iter().filter(class));
    }
    if let Some(last) = filters.last() {
        let last = last.need("point_cloud_range")?;
        let mut kept = last.numbers::<6>()?;
        for filter in &filters {
            let bounds = filter.need("point_cloud_range")?.numbers::<6>()?;
            kept = std::array::from_fn(|at| {
                if at < 3 { kept[at].max(bounds[at]) } else { kept[at].min(bounds[at]) }
            });
        }
        return Ok(Some(Entry::new(kept.to_vec(), last, "PointsRangeFilter")));
    }
    let mut level: Vec<&Node> = root.get("model").into_iter().collect();
    while !level.is_empty() {
        let tables = level.iter().filter(|node| matches!(node.shape, Shape::Table(_)));
        let mut ranges =
            tables.filter_map(|node| node.get("point_cloud_range").or(node.get("pc_range")));
        if let Some(range) = ranges.next() {
            let bounds = range.numbers::<6>()?;
            if let Some(other) =
                ranges.find(|other| other.numbers::<6>().is_ok_and(|b| b != bounds))
            {
                let clash = format!("the model has this range, and another at {}", other.source);
                return Err(range.source.error(clash));
            }
            return stated::volume(range, "the model's range");
        }
        level = level.iter().flat_map(|node| node.shape.children()).collect();
    }
    let unread_model = root.get("model").filter(|model| matches!(model.shape, Shape::Unknown(_)));
    let variable = unread_model.or(root.get("point_cloud_range"));
    variable.map_or(Ok(None), |range| stated::volume(range, "point_cloud_range"))
}
