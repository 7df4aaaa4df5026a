//! ONCE's boxes, in each sequence's file. They have no tracks, and all five classes can move.

use serde::Deserialize;
use serde_json::Value;

use super::{Cuboid, Movement, Visit};
use crate::dataset::Dataset;
use crate::dataset::formats::once::{frame_id, scan_path, sequence_file};
use crate::dataset::sequence::FrameId;
use crate::support::error::{InFile, Result};
use crate::support::{files, limits};

#[derive(Deserialize)]
struct SequenceFile {
    frames: Vec<FrameRow>,
}

#[derive(Deserialize)]
struct FrameRow {
    frame_id: Value,
    annos: Option<Annotations>,
}

#[derive(Deserialize)]
struct Annotations {
    boxes_3d: Vec<[f64; 7]>,
}

/// `frames` are of one sequence.
pub fn read(dataset: &Dataset, frames: &[FrameId], visit: &mut Visit) -> Result<()> {
    let name = &dataset.sequences[frames[0].sequence].name;
    let path = sequence_file(&dataset.root, name);
    if !path.exists() {
        return Ok(());
    }
    let file: SequenceFile = files::read_json(&path, limits::TABLE_BYTES)?;
    for row in file.frames {
        let Some(annos) = row.annos else { continue };
        let scan = scan_path(name, &frame_id(&row.frame_id));
        if let Some(&id) = frames.iter().find(|&&id| dataset.frame(id).scan == scan) {
            let movement = Movement::Untracked { is_of_movable_class: true };
            let boxes = annos.boxes_3d.iter().map(|row| Cuboid::upright(row, movement));
            visit(id, boxes.collect::<Result<_, _>>().in_file(&path)?);
        }
    }
    Ok(())
}
