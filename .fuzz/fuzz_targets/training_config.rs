#![no_main]

use std::sync::LazyLock;

use lidar_audit::Config;
use lidar_audit::internals::resolve_training_config;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> =
    LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));

// The same bytes are read as each kind of config, and may name each other as bases.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["config.py", "config.yaml", "config.toml"] {
        let path = FOLDER.path().join(name);
        std::fs::write(&path, bytes).expect("room for the config");
        let _ = resolve_training_config(&path);
        let _ = Config::load(&path, &[]);
    }
});
