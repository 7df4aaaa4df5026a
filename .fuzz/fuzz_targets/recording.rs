#![no_main]

use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

use lidar_audit::internals::{
    Layout, Probes, ScanTree, SmallArrays, Transform, find_similarity, read_sample,
};
use zip::write::{SimpleFileOptions, ZipWriter};

const KEYS: [&str; 8] = [
    "present_id",
    "present_points",
    "future_id",
    "future_points",
    "future_origins",
    "present_origins",
    "future_valid",
    "present_from_future",
];

static SCAN: LazyLock<ScanTree> = LazyLock::new(|| {
    ScanTree::new((0..40u8).map(|index| [index, index % 7, index % 3].map(f32::from)).collect())
});

// The bytes are tried as an archive, and as the arrays of one: a mutated archive rarely gets past
// its checksums.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(bytes);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (key, array) in KEYS.iter().zip(bytes.split(|&byte| byte == 0x93).skip(1)) {
        archive.start_file(format!("{key}.npy"), stored).expect("an entry");
        archive.write_all(&[&[0x93], array].concat()).expect("an array");
    }
    read(&archive.finish().expect("an archive").into_inner());
});

fn read(archive: &[u8]) {
    let Ok(sample) = read_sample(Path::new("sample.npz"), Cursor::new(archive), |_, _| true) else {
        return;
    };
    let layout = Layout::of(&sample, &Default::default(), SmallArrays::MayBeClouds);
    for cloud in layout.iter().flat_map(|layout| &layout.clouds) {
        find_similarity(&SCAN, &Probes::new(&cloud.real_points()), Transform::IDENTITY);
    }
}
