#![no_main]

use lidar_audit::internals::{Scan, Transform, read_raw_scan};

// Whatever is accepted as a scan is also indexed and searched, and each point must find itself.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for columns in 3..=5 {
        let scan = read_raw_scan(bytes, columns)
            .and_then(|points| Scan::new(points, Default::default(), 0.0, 0));
        if let Ok(scan) = scan {
            assert!(scan.structure().len() <= scan.usable.points().len());
            let distances = scan.usable.distances(&scan.usable, &Transform::IDENTITY);
            assert!(distances.iter().all(|&distance| distance == 0.0));
        }
    }
});
