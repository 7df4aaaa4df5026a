//! nuPlan as OpenScene stores it and ViDAR reads it: info pickles with wxyz poses, and PCD scans that
//! merge five lidars in the ego's frame.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Contents, Loader, Request, named};
use crate::dataset::pcd_scan;
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::scan_file::{Returns, ScanFile};
use crate::dataset::sequence::{Frame, folder_and_name};
use crate::geometry::Vector;
use crate::geometry::volume::Volume;
use crate::support::error::{Error, Result};
use crate::support::files;

/// OpenScene's name for the folder of info files, and NAVSIM's.
const LOGS: [&str; 2] = ["meta_datas", "navsim_logs"];
const SCANS: &str = "sensor_blobs";

/// Where the NavSafe project's fit of the beams puts it. nuPlan gives no lidar's position.
const TOP_LIDAR: Vector = Vector::new(1.4, -0.02, 1.64);
const PUBLISHED_MOUNTING: &str = "nuPlan stores no lidar mounting, so a published estimate of its \
    top lidar is used: (1.4, -0.02, 1.64) m in the ego's frame. The other four are not known; \
    `dataset.lidars` can state all five.";

pub struct NuPlan;

impl Loader for NuPlan {
    fn layout(&self) -> &'static str {
        "sensor_blobs/<split>/ beside meta_datas/<split>/*.pkl"
    }

    fn recognises(&self, root: &Path) -> bool {
        root.join(SCANS).is_dir()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["split", "infos"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        self.place(request.read_infos(&info_files(request)?)?, request)
    }

    fn place(&self, mut contents: Contents, request: &Request) -> Result<Contents> {
        let scans = request.root.join(SCANS);
        let mut splits = files::subfolders(&scans, Path::is_dir);
        // The logs of `mini` are in `trainval` too.
        splits.sort_by_key(|split| Some(split) != request.options.split.as_ref());
        let under_splits = splits.iter().map(|split| format!("{SCANS}/{split}/"));
        let prefixes: Vec<_> = under_splits.chain([format!("{SCANS}/"), String::new()]).collect();
        let mut prefix_of_log = FxHashMap::default();
        for sequence in &mut contents.sequences {
            for frame in &mut sequence.frames {
                let folder = folder_and_name(&frame.scan).0;
                let prefix = *prefix_of_log.entry(folder.to_owned()).or_insert_with(|| {
                    let holds_it =
                        |prefix: &&String| request.root.join(prefix).join(folder).is_dir();
                    prefixes.iter().find(holds_it).map_or("", String::as_str)
                });
                frame.scan.insert_str(0, prefix);
            }
            if sequence.frames.iter().all(is_in_ego_frame) {
                sequence.set_lidars(&[TOP_LIDAR]);
                contents.published_mounting = Some(PUBLISHED_MOUNTING);
            }
        }
        Ok(contents)
    }

    fn read_returns(&self, file: &ScanFile) -> Result<Returns, String> {
        let Ok(rows) = pcd_scan::read_fields(file.bytes, ["x", "y", "z", "lidar_info"]) else {
            return file.points().map(Returns::from);
        };
        let split = |[x, y, z, lidar]: [f64; 4]| ([x as f32, y as f32, z as f32], lidar as u8);
        let (points, lidars) = rows.into_iter().map(split).unzip();
        Ok(Returns { points, lidars })
    }

    fn usual_volume(&self) -> Volume {
        Volume([-51.2, -51.2, -5.0, 51.2, 51.2, 3.0])
    }
}

/// The recorded `lidar2ego` is the identity.
fn is_in_ego_frame(frame: &Frame) -> bool {
    let offset_m = |pose: &StoredPose| pose.read(QuaternionOrder::Wxyz).translation.norm();
    frame.extrinsic.as_deref().is_none_or(|extrinsic| offset_m(extrinsic) < 0.01)
}

/// A file for each log, or else the files into which ViDAR collects them.
fn info_files(request: &Request) -> Result<Vec<PathBuf>> {
    let pickles_in = |folder: &Path| {
        let names = files::names_in(folder).unwrap_or_default();
        let pickles = names.into_iter().filter(|name| name.ends_with(".pkl"));
        pickles.map(|name| folder.join(name)).collect::<Vec<_>>()
    };
    let (root, split) = (request.root, request.options.split.as_ref());
    let found: Vec<_> = match LOGS.map(|name| root.join(name)).iter().find(|logs| logs.is_dir()) {
        Some(logs) => {
            let mut splits = files::subfolders(logs, Path::is_dir);
            if let Some(split) = split {
                splits = vec![named("dataset.split", split, &splits)?.clone()];
            }
            splits.iter().flat_map(|split| pickles_in(&logs.join(split))).collect()
        }
        None => {
            let start = root.join(format!("openscene_{}", split.map_or("", String::as_str)));
            let start = start.as_os_str().as_encoded_bytes();
            let is_wanted = |path: &PathBuf| path.as_os_str().as_encoded_bytes().starts_with(start);
            pickles_in(root).into_iter().filter(is_wanted).collect()
        }
    };
    if found.is_empty() {
        let mend = "it has no meta_datas/<split>/*.pkl, which hold the poses; unpack OpenScene's \
                    metadata there, or set `dataset.infos`";
        return Err(Error::in_file(root, mend));
    }
    Ok(found)
}
