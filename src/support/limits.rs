//! Sizes past which input is refused. `docs/limits.md` lists them for users.

const MIB: u64 = 1 << 20;

/// The densest automotive scans have about 300,000 points, and ten merged ones 3 million.
pub const POINTS_IN_SCAN: usize = 5_000_000;
/// One scan file, or one array of a recording once unpacked.
pub const SCAN_BYTES: u64 = 256 * MIB;
/// Further than any lidar sees, so a return beyond it is in another frame or layout.
pub const RETURN_RANGE_M: f32 = 100_000.0;
/// Far beyond any coordinate on Earth, and small enough that its square fits an `f32`.
pub const COORDINATE_M: f64 = 1e9;
/// An audit config or a training config.
pub const CONFIG_BYTES: u64 = 4 * MIB;
/// A pose file, a sequence file, a split list, or one of nuScenes' small tables.
pub const TABLE_BYTES: u64 = 1024 * MIB;
/// A saved report: about 4 million pairs.
pub const REPORT_BYTES: u64 = 8192 * MIB;
/// One recorded `.npz` sample, with whatever else was saved in it.
pub const SAMPLE_BYTES: u64 = 2048 * MIB;
/// An info pickle, which is streamed. Waymo's are the largest, at a few GiB.
pub const PICKLE_BYTES: u64 = 65_536 * MIB;
/// Arrays in one recorded sample. ViDAR's nested metadata has about a thousand.
pub const ARRAYS_IN_SAMPLE: usize = 20_000;
/// Clouds in one recorded sample.
pub const CLOUDS_IN_SAMPLE: usize = 256;
/// Items of a pickle's lists, tuples and dicts, in the 1,000 entries that Python writes at once.
pub const PICKLE_VALUES: usize = 200_000_000;
/// Values of a pickle that are open at once.
pub const PICKLE_STACK: usize = 10_000_000;
