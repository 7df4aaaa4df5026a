#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = lidar_audit::internals::parse_poses(text);
});
