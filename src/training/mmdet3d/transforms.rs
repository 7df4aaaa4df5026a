//! The transforms of a training pipeline.

use super::draws::Draws;
use super::loading;
use crate::sample::played::augmentation::{Axis, Step};
use crate::support::error::Result;
use crate::training::steps::{self, Transform, Transforms, is_among};
use crate::training::tree::{Node, Shape};

const PER_OBJECT_OR_POINT: &str = "BackgroundPointsFilter CustomVoxelBasedPointSampler \
    IndoorPatchPointSample IndoorPointSample LaserMix ObjectNoise ObjectSample PointSample PolarMix \
    RandomJitterPoints UnifiedObjectSample VoxelBasedPointSampler";
const MOVING_NO_POINT: &str = "BEVLoadMultiViewImageFromFiles Collect Collect3D CollectUnified3D \
    CropResizeFlipImage CustomCollect3D CustomDefaultFormatBundle3D CustomObjectNameFilter \
    CustomObjectRangeFilter DefaultFormatBundle DefaultFormatBundle3D GenerateOccFlowLabels \
    GridMask ImageAug3D ImageToTensor LoadAnnotations LoadAnnotations3D LoadAnnotations3D_E2E \
    LoadImageFromFile LoadImageFromFileMono3D LoadMultiViewImageFromFiles \
    LoadMultiViewImageFromFilesInCeph LoadMultiViewMultiSweepImageFromFiles LoadPointsFromDict \
    Normalize NormalizeIntensity NormalizeMultiviewImage NormalizePointsColor ObjectNameFilter \
    ObjectNameFilterTrack ObjectRangeFilter ObjectRangeFilterTrack Pack3DDetInputs Pad \
    PadMultiViewImage PhotoMetricDistortion3D PhotoMetricDistortionMultiViewImage \
    PointSegClassMapping PointShuffle PointsRangeFilter RandomCropResizeFlipImage \
    RandomDropPointsColor RandomResize RandomResize3D RandomResizeCropFlipMultiViewImage \
    RandomScaleImageMultiViewImage Resize Resize3D ResizeCropFlipImage SegLabelMapping";
/// They apply some of their `transforms`, or apply them to a part of the sample.
const WRAPPERS: &str = "Compose MultiViewWrapper RandomApply RandomChoice";

const COMMON_KEYS: &str = "type _delete_ _scope_";
const MOTION_KEYS: &str = "rot_range scale_ratio_range translation_std shift_height";
const FLIP_KEYS: &str = "flip_ratio_bev_horizontal flip_ratio_bev_vertical";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Release {
    Zero,
    One,
}

pub fn of(data: &Node, pipelines: &[&Node], release: Release) -> Transforms {
    let mut all = Transforms::default();
    if pipelines.is_empty() {
        all.attempt(|_| data.need("pipeline").map(drop));
    }
    let mut draws = Draws::default();
    for pipeline in pipelines {
        all.attempt(|all| {
            for node in pipeline.list()? {
                let Some(transform) = all.named(node, "type") else { continue };
                draws.has_images |=
                    transform.name.contains("Load") && transform.name.contains("Image");
                all.attempt(|all| add(all, transform, release, &mut draws));
            }
            Ok(())
        });
    }
    all
}

/// Lists the transforms under `node` that are outside the `read` pipelines, such as a future's own.
pub fn list_elsewhere(all: &mut Transforms, node: &Node, read: &[&Node]) {
    for (key, list) in node.entries() {
        let is_named_so =
            ["pipeline", "transforms", "augment"].iter().any(|word| key.contains(word));
        if is_named_so && !read.iter().any(|pipeline| std::ptr::eq(*pipeline, list)) {
            let may_be_one = |item: &&Node| match &item.shape {
                Shape::Table(table) => table.contains_key("type"),
                other => matches!(other, Shape::Unknown(_)),
            };
            for item in list.one_or_more().iter().filter(may_be_one) {
                if let Some(transform) = all.named(item, "type") {
                    list_other(all, transform);
                }
            }
        }
    }
    node.shape.children().for_each(|child| list_elsewhere(all, child, read));
}

fn add(
    all: &mut Transforms,
    transform: Transform,
    release: Release,
    draws: &mut Draws,
) -> Result<()> {
    let node = transform.node;
    let order = match transform.name {
        "GlobalRotScaleTrans" => {
            all.expect_keys(transform, &[COMMON_KEYS, MOTION_KEYS]);
            let [rotate, scale, translate] = motions(all, transform, draws)?;
            // 0.17 turns clockwise when there are boxes, and 1.0 release candidates, whose configs
            // look the same, never do.
            if release == Release::Zero && rotate.rotate_rad.is_some_and(|[a, b]| a != -b) {
                all.unknown(node, "GlobalRotScaleTrans (the direction of rot_range)");
            }
            [rotate, scale, translate]
        }
        "BEVFusionGlobalRotScaleTrans" => {
            all.expect_keys(transform, &[COMMON_KEYS, MOTION_KEYS]);
            let [rotate, scale, translate] = motions(all, transform, draws)?;
            [rotate, translate, scale]
        }
        "UnifiedRotScaleTransFlip" => {
            all.expect_keys(transform, &[COMMON_KEYS, MOTION_KEYS, FLIP_KEYS]);
            let [mut rotate, scale, translate] = motions(all, transform, draws)?;
            let angles = rotate.rotate_rad.map(|own| draws.turn(all, transform, own));
            // UniPAD turns clockwise.
            rotate.rotate_rad = angles.map(|[low, high]| [0.0 - high, 0.0 - low]);
            [rotate, scale, translate]
                .into_iter()
                .try_for_each(|step| all.step(transform, step))?;
            draws.decide_flips(flip_ratios(node)?);
            return draws.flip_points(all, transform);
        }
        "RandomFlip3D" => {
            all.expect_keys(transform, &[COMMON_KEYS, FLIP_KEYS, "sync_2d flip_box3d"]);
            let [horizontal, vertical] = flip_ratios(node)?;
            let is_on = |key| node.get(key).map_or(Ok(true), Node::flag);
            // 0.x tosses for the image even when there is none.
            if draws.has_images || release == Release::Zero {
                draws.flip_image(horizontal, is_on("sync_2d")?);
            }
            draws.decide_flips([horizontal, vertical]);
            // Despite its name, `flip_box3d=False` leaves the points unflipped too.
            return if is_on("flip_box3d")? { draws.flip_points(all, transform) } else { Ok(()) };
        }
        "BEVFusionRandomFlip3D" => {
            all.expect_keys(transform, &[COMMON_KEYS]);
            return [Axis::Y, Axis::X]
                .into_iter()
                .try_for_each(|axis| all.flip(transform, axis, 0.5));
        }
        _ => {
            list_other(all, transform);
            return Ok(());
        }
    };
    order.into_iter().try_for_each(|step| all.step(transform, step))
}

/// The rotation, the scale and the translation, with mmdetection3d's defaults.
fn motions(all: &mut Transforms, transform: Transform, draws: &mut Draws) -> Result<[Step; 3]> {
    let node = transform.node;
    let eighth_turn = std::f64::consts::FRAC_PI_4;
    let angles = node.get("rot_range").map_or(Ok([-eighth_turn, eighth_turn]), steps::angles)?;
    let scale = node.get("scale_ratio_range").map_or(Ok([0.95, 1.05]), steps::range)?;
    let stds = node.get("translation_std").map_or(Ok([0.0; 3]), steps::per_axis)?;
    Ok([
        Step { rotate_rad: Some(angles), ..Step::default() },
        Step { scale: Some(draws.scale(all, transform, scale)), ..Step::default() },
        Step { translate_std_m: Some(stds), ..Step::default() },
    ])
}

fn flip_ratios(node: &Node) -> Result<[f64; 2]> {
    let ratio = |key| node.get(key).map_or(Ok(0.0), Node::number);
    Ok([ratio("flip_ratio_bev_horizontal")?, ratio("flip_ratio_bev_vertical")?])
}

/// Lists a transform that is no step. A global one inside a wrapper so becomes unknown.
fn list_other(all: &mut Transforms, transform: Transform) {
    let Transform { node, name } = transform;
    if let Some(wrapped) = node.get("transforms").filter(|_| is_among(name, WRAPPERS)) {
        for node in wrapped.one_or_more().iter().flat_map(Node::one_or_more) {
            // An import's every key is itself, so only a table is looked into.
            match all.named(node, "type") {
                Some(inner) if node.entries().next().is_some() => list_other(all, inner),
                Some(inner) => all.unknown(node, inner.name),
                None => {}
            }
        }
    } else if loading::is_loader(name) {
        loading::check_axes(all, transform);
    } else if is_among(name, PER_OBJECT_OR_POINT) {
        all.not_modelled(transform);
    } else if !is_among(name, MOVING_NO_POINT) {
        all.unknown(node, name);
    }
}
