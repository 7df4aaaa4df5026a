//! `SHIFT_COOR`, `DATA_AUGMENTOR` and `DATA_PROCESSOR`, in the order that they are applied.

use rustc_hash::FxHashSet;

use super::bases::BASE_KEY;
use crate::sample::played::augmentation::{Axis, Step};
use crate::support::error::Result;
use crate::training::steps::{self, Transform, Transforms, is_among};
use crate::training::tree::Node;

const PER_OBJECT_OR_POINT: &str = "beam_resampling gt_sampling normalize_object_size \
    random_beam_sampling random_downsample random_local_frustum_dropout random_local_pyramid_aug \
    random_local_rotation random_local_scaling random_local_translation random_object_rotation \
    random_object_scaling random_world_frustum_dropout random_world_sampling sample_points \
    sample_points_by_voxels";
const MOVING_NO_POINT: &str = "calculate_grid_size downsample_depth_map image_calibrate \
    image_normalize imgaug mask_boxes_outside_length mask_points_and_boxes_outside_range \
    random_image_flip shuffle_points transform_points_to_voxels \
    transform_points_to_voxels_placeholder";
/// 3DTrans' dataset classes that add `SHIFT_COOR` to their points, and those that never read it.
const SHIFTING: &str = "ActiveKittiDataset ActiveLyftDataset ActiveNuScenesDataset ActiveONCEDataset \
    KittiDataset LyftDataset NuScenesDataset ONCEDatasetPretrain_ADPT";
const NOT_SHIFTING: &str =
    "ActiveWaymoDataset Argo2Dataset CustomDataset ONCEDataset PandasetDataset WaymoDataset";
/// Every transform may have these. `PROBABILITY` is T-MAE's.
const COMMON_KEYS: &str = "NAME PROBABILITY";

pub fn of(data: &Node, class: &str) -> Transforms {
    let mut all = Transforms::default();
    let shift = data.get("SHIFT_COOR").filter(|shift| shift.flag() != Ok(false));
    if let Some(node) = shift.filter(|_| !is_among(class, NOT_SHIFTING)) {
        if !is_among(class, SHIFTING) {
            all.unknown(node, "SHIFT_COOR (some dataset classes ignore it)");
        }
        all.attempt(|all| {
            let step = Step { shift_m: Some(node.numbers()?), ..Step::default() };
            all.step(Transform { node, name: "SHIFT_COOR" }, step)
        });
    }
    for list in ["DATA_AUGMENTOR", "DATA_PROCESSOR"].iter().filter_map(|key| data.get(key)) {
        all.attempt(|all| {
            for node in enabled(list)? {
                if let Some(transform) = all.named(node, "NAME") {
                    all.attempt(|all| add(all, transform));
                }
            }
            Ok(())
        });
    }
    // 3DTrans has further lists for a teacher, a student or two views, and its code picks among them.
    for (key, list) in data.entries() {
        let is_further = key.contains("AUGMENTOR") && key != "DATA_AUGMENTOR";
        let holds_some = || {
            list.flag() != Ok(false)
                && !key.starts_with("USE_")
                && enabled(list).map_or(true, |transforms| !transforms.is_empty())
        };
        if is_further && holds_some() || key == BASE_KEY && data.get("DATA_AUGMENTOR").is_none() {
            all.unknown(list, key);
        }
    }
    all
}

/// The items of a bare list, or those of `AUG_CONFIG_LIST` that are not disabled.
fn enabled(augmentor: &Node) -> Result<Vec<&Node>> {
    if let Ok(list) = augmentor.list() {
        return Ok(list.iter().collect());
    }
    let disabled = augmentor.get("DISABLE_AUG_LIST").map(Node::one_or_more).unwrap_or_default();
    let disabled: FxHashSet<_> = disabled.iter().map(Node::text).collect::<Result<_>>()?;
    let is_enabled =
        |node: &&Node| !node.need("NAME").and_then(Node::text).is_ok_and(|n| disabled.contains(n));
    Ok(augmentor.need("AUG_CONFIG_LIST")?.list()?.iter().filter(is_enabled).collect())
}

fn add(all: &mut Transforms, transform: Transform) -> Result<()> {
    let Transform { node, name } = transform;
    let probability = || node.get("PROBABILITY").map(Node::number).transpose();
    let step = match name {
        "random_world_flip" => {
            all.expect_keys(transform, &[COMMON_KEYS, "ALONG_AXIS_LIST"]);
            for along in node.need("ALONG_AXIS_LIST")?.one_or_more() {
                // A flip along one axis negates the other.
                let negated = match axis(along)? {
                    Axis::X => Axis::Y,
                    Axis::Y => Axis::X,
                    Axis::Z => return Err(along.unexpected("x or y")),
                };
                all.flip(transform, negated, probability()?.unwrap_or(0.5))?;
            }
            return Ok(());
        }
        "random_world_rotation" => {
            all.expect_keys(transform, &[COMMON_KEYS, "WORLD_ROT_ANGLE"]);
            let angles = steps::angles(node.need("WORLD_ROT_ANGLE")?)?;
            Step { rotate_rad: Some(angles), ..Step::default() }
        }
        "random_world_scaling" => {
            all.expect_keys(transform, &[COMMON_KEYS, "WORLD_SCALE_RANGE"]);
            let [low, high] = node.need("WORLD_SCALE_RANGE")?.numbers()?;
            // OpenPCDet skips a range that is this narrow, wherever it lies.
            Step {
                scale: Some(if high - low < 1e-3 { [1.0; 2] } else { [low, high] }),
                ..Step::default()
            }
        }
        "random_world_translation" => {
            let keys = "NOISE_TRANSLATE_STD WORLD_TRANSLATION_RANGE ALONG_AXIS_LIST";
            all.expect_keys(transform, &[COMMON_KEYS, keys]);
            translation(node)?
        }
        _ => {
            if is_among(name, PER_OBJECT_OR_POINT) {
                all.not_modelled(transform);
            } else if !is_among(name, MOVING_NO_POINT) {
                all.unknown(node, name);
            }
            return Ok(());
        }
    };
    all.step(transform, Step { probability: probability()?, ..step })
}

/// It has had three dialects: three deviations, one deviation with axes, and a range with axes.
fn translation(node: &Node) -> Result<Step> {
    let mut moves = [node.get("ALONG_AXIS_LIST").is_none(); 3];
    for along in node.get("ALONG_AXIS_LIST").map(Node::one_or_more).unwrap_or_default() {
        moves[axis(along)? as usize] = true;
    }
    let mut step = Step::default();
    match (node.get("NOISE_TRANSLATE_STD"), node.get("WORLD_TRANSLATION_RANGE")) {
        (None, Some(range)) => {
            let range = steps::range(range)?;
            step.translate_range_m = Some(moves.map(|moves| if moves { range } else { [0.0; 2] }));
        }
        _ => {
            let stds = node.need("NOISE_TRANSLATE_STD")?;
            step.translate_std_m = Some(match stds.number() {
                Ok(std) => moves.map(|moves| if moves { std } else { 0.0 }),
                Err(_) => stds.numbers()?,
            });
        }
    }
    Ok(step)
}

fn axis(node: &Node) -> Result<Axis> {
    serde_json::from_value(node.json()).map_err(|_| node.unexpected("x, y or z"))
}
