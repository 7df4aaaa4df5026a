//! Argoverse 2's tracked boxes, in the ego's frame at the time of each scan.

use std::collections::BTreeMap;

use super::Visit;
use super::tracks::{Moment, TrackedBox};
use crate::dataset::Dataset;
use crate::dataset::feather::Feather;
use crate::dataset::formats::av2::{log_and_time, poses_by_time};
use crate::dataset::pose::{QuaternionOrder::Wxyz, StoredPose};
use crate::dataset::sequence::FrameId;
use crate::geometry::{Transform, Vector};
use crate::support::error::{InFile, Result};

/// A box's track, its pose in the ego's frame, and its size.
type Row = (String, Result<StoredPose, String>, Vector);

/// `frames` are of one log.
pub fn read(dataset: &Dataset, frames: &[FrameId], visit: &mut Visit) -> Result<()> {
    let place = |id: FrameId| log_and_time(&dataset.frame(id).scan);
    let Some((log, _)) = place(frames[0]) else { return Ok(()) };
    let path = dataset.root.join(log).join("annotations.feather");
    if !path.exists() {
        return Ok(());
    }
    let rows = Feather::open(&path).and_then(|table| rows_by_time(&table)).in_file(&path)?;
    let poses = poses_by_time(&dataset.root.join(log))?;
    let world_from_ego = |time_ns: i64| Some(poses.get(&time_ns)?.ok()?.read(Wxyz));
    let moment = |found: Option<(&i64, &Vec<Row>)>| {
        let Some((&time_ns, rows)) = found else { return Ok(None) };
        let tracked = |world_from_ego: Transform| {
            let in_world = |(track, pose, size_m): &Row| {
                Ok(TrackedBox::new(track, world_from_ego * pose.clone()?.read(Wxyz), *size_m))
            };
            let boxes = rows.iter().map(in_world).collect::<Result<_, String>>();
            Ok(Moment::new(time_ns as f64 / 1e9, boxes.in_file(&path)?))
        };
        world_from_ego(time_ns).map(tracked).transpose()
    };
    for &id in frames {
        let Some((_, time_ns)) = place(id) else { continue };
        let now = moment(rows.get_key_value(&time_ns))?;
        let Some((now, pose)) = now.zip(world_from_ego(time_ns)) else { continue };
        let before = moment(rows.range(..time_ns).next_back())?;
        let after = moment(rows.range(time_ns..).nth(1))?;
        visit(id, now.cuboids([before.as_ref(), after.as_ref()], &pose.inverse()).in_file(&path)?);
    }
    Ok(())
}

fn rows_by_time(table: &Feather) -> Result<BTreeMap<i64, Vec<Row>>, String> {
    let [length, width, height] = ["length_m", "width_m", "height_m"].map(|key| table.numbers(key));
    let sizes = itertools::izip!(length?, width?, height?).map(|(x, y, z)| Vector::new(x, y, z));
    let rows = itertools::izip!(table.texts("track_uuid")?, table.poses()?, sizes);
    let mut by_time = BTreeMap::<_, Vec<_>>::new();
    for (time_ns, row) in table.integers("timestamp_ns")?.into_iter().zip(rows) {
        by_time.entry(time_ns).or_default().push(row);
    }
    Ok(by_time)
}
