//! The format that a dataset class reads. Forks name their classes after the one that they extend.

use super::stated::Entry;
use super::tree::Node;
use crate::dataset::formats::Format;
use crate::support::error::Result;
use crate::support::words;

/// What a class's name holds, in lower case and without `_`.
const NAMES: [(&str, Format); 8] = [
    ("nuscenes", Format::Nuscenes),
    ("lyft", Format::Nuscenes),
    ("waymo", Format::Waymo),
    ("nuplan", Format::Nuplan),
    ("openscene", Format::Nuplan),
    ("kitti360", Format::Kitti360),
    ("kittiraw", Format::KittiRaw),
    ("semantickitti", Format::Kitti),
];

pub fn format_of(class: &Node) -> Result<Format> {
    let name = class.class_name()?;
    let plain = name.to_lowercase().replace('_', "");
    // In lower case, "once" is also a part of other words.
    let is_once = name.contains("ONCE") || name.contains("Once") || name.starts_with("once");
    let named = NAMES.iter().find(|(part, _)| plain.contains(part)).map(|(_, format)| *format);
    named.or(is_once.then_some(Format::Once)).ok_or_else(|| {
        let reason = if plain.contains("kitti") {
            "is KITTI object detection, which has no sequences or poses"
        } else {
            "has a name that does not tell its layout"
        };
        class.source.error(format!("the dataset `{}` {reason}", words::printable(name)))
    })
}

pub fn format_entry(class: &Node) -> Result<Entry> {
    Ok(Entry::new(format_of(class)?.to_string(), class, class.class_name()?))
}

/// Lyft shares nuScenes' format, but its `VERSION` is no folder of tables.
pub fn names_its_tables(class: &Node) -> bool {
    class.class_name().is_ok_and(|name| name.to_lowercase().contains("nuscenes"))
}
