//! mmdetection3d 0.x and 1.x, and their forks, such as ViDAR and UniPAD.
//!
//! Values are read from under the training dataset. A top-level variable that a child config sets
//! again does not change the copies that its base had already nested there.

mod transforms;

use std::path::{Path, PathBuf};

use self::transforms::Release;
use super::stated::{self, Entry, InfoFile, Reading, Stated};
use super::steps::Transform;
use super::tree::{Node, Shape};
use super::{folders, limits};
use crate::dataset::formats::Format;
use crate::support::error::Result;

pub fn stated(root: &Node, chosen: Option<&Node>) -> Result<Stated> {
    let (release, outermost) = match root.get("train_dataloader") {
        Some(loader) => (Release::One, loader.get("dataset")),
        None => (Release::Zero, root.get("data").and_then(|data| data.get("train"))),
    };
    let outermost = chosen.or(outermost).ok_or_else(|| {
        root.source.error(
            "no `train_dataloader.dataset` or `data.train`; expected an mmdetection3d config that trains",
        )
    })?;
    let mut all = Vec::new();
    unwrap(outermost, &[], &mut all);
    if all.len() > limits::DATASETS {
        let limit = format!("the limit of {} datasets", limits::DATASETS);
        return Err(outermost
            .source
            .error(format!("past {limit}; name one in `training_dataset`")));
    }
    let (data, pipelines) = all.first().ok_or_else(|| outermost.unexpected("a dataset"))?;
    let mut transforms = transforms::of(data, pipelines, release);
    let contents = |lists: &[&Node]| lists.iter().map(|list| list.json()).collect::<Vec<_>>();
    let own = contents(pipelines);
    if let Some((other, _)) = all.iter().find(|(_, lists)| contents(lists) != own) {
        transforms.unknown(other, "the pipeline of another training dataset");
    }
    let read: Vec<&Node> = all.iter().flat_map(|(_, lists)| lists).copied().collect();
    let preprocessor = root.get("model").and_then(|model| model.get("data_preprocessor"));
    for node in [Some(outermost), root.get("custom_hooks"), preprocessor].into_iter().flatten() {
        transforms::list_elsewhere(&mut transforms, node, &read);
    }
    let data_root = |data: &Node| data.get("data_root").map(Node::json);
    if let Some((node, _)) = all.iter().find(|(other, _)| data_root(other) != data_root(data)) {
        let name = "the training datasets after the first (see `training_dataset`)";
        transforms.not_modelled(Transform { node, name });
    }
    let class = data.need("type");
    let mut dataset = vec![("dataset.path", path(root, data))];
    if class.clone().and_then(stated::format_of) == Ok(Format::Nuscenes) {
        let version = data.get("version").or_else(|| data.get("metainfo")?.get("version"));
        dataset.push(("dataset.version", stated::text(version, "version")));
    }
    let mut pipeline = vec![("rays.volume", volume(root, pipelines))];
    pipeline.extend(transforms.into_readings());
    let info_files = info_files(root, data, release);
    Ok(Stated { format: class.and_then(stated::format_entry), dataset, info_files, pipeline })
}

/// Finds the datasets under wrappers, each with its own pipeline and then those of its wrappers.
fn unwrap<'a>(node: &'a Node, outer: &[&'a Node], found: &mut Vec<(&'a Node, Vec<&'a Node>)>) {
    if let Some(items) = node.shape.items() {
        return items.iter().for_each(|item| unwrap(item, outer, found));
    }
    let pipelines: Vec<_> = node.get("pipeline").into_iter().chain(outer.iter().copied()).collect();
    let is_table = matches!(node.shape, Shape::Table(_));
    match node.get("dataset").or(node.get("datasets")).filter(|_| is_table) {
        Some(inner) => unwrap(inner, &pipelines, found),
        None => found.push((node, pipelines)),
    }
}

/// Training runs from the top of the repository, which is somewhere above the config.
pub fn working_folder(root: &Node, written: &str) -> PathBuf {
    let mut above = folders::above(&root.source.file);
    let is_top = |folder: &PathBuf| {
        ["tools/train.py", "setup.py", ".git"].iter().any(|mark| folder.join(mark).exists())
    };
    if let Some(top) = above.iter().position(is_top) {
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
