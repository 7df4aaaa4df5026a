#![no_main]

use std::path::Path;

use lidar_audit::internals::{Frames, read_infos};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = read_infos(bytes, Path::new("no-such-folder"), Frames::All);
});
