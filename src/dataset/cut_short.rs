//! Notices a `.bin` scan that was cut short. It has no header, so only its neighbours can tell.

use std::path::Path;

use super::sequence::Frame;

/// Neighbours on each side. Their median is not moved by one that is itself cut, or too long.
const NEIGHBOURS: usize = 3;
/// Copies and downloads are written in whole blocks, and few real scans happen to end on one.
const BLOCK_BYTES: u64 = 4096;
/// The share of its neighbours' size under which a scan is cut: if it ends on a block, and if not.
const SHORTEST_ON_A_BLOCK: f64 = 0.8;
const SHORTEST: f64 = 0.55;

/// The scan at `index` has `size` bytes. With `partial_ends`, the first and the last scan may
/// rightly hold only part of a turn of the lidar.
pub fn check_size(
    root: &Path,
    frames: &[Frame],
    index: usize,
    size: u64,
    partial_ends: bool,
) -> Result<(), String> {
    let shortest = match size % BLOCK_BYTES {
        0 => SHORTEST_ON_A_BLOCK,
        _ if partial_ends && (index == 0 || index + 1 == frames.len()) => return Ok(()),
        _ => SHORTEST,
    };
    let before = usual_size(root, frames[..index].iter().rev());
    let after = usual_size(root, frames[index + 1..].iter());
    // It must fall short of both sides, since a scene can open up from one scan to the next.
    match before.into_iter().chain(after).min() {
        Some(usual) if (size as f64) < shortest * usual as f64 => Err(format!(
            "it has {size} bytes where its neighbours have about {usual}, so it is truncated, as \
             by an interrupted download"
        )),
        _ => Ok(()),
    }
}

fn usual_size<'a>(root: &Path, side: impl Iterator<Item = &'a Frame>) -> Option<u64> {
    let size = |frame: &Frame| Some(root.join(&frame.scan).metadata().ok()?.len());
    let sizes = side.filter(|frame| frame.on_disk).take(NEIGHBOURS).filter_map(size);
    let mut sizes: Vec<u64> = sizes.filter(|&size| size > 0).collect();
    sizes.sort_unstable();
    sizes.get(sizes.len().checked_sub(1)? / 2).copied()
}
