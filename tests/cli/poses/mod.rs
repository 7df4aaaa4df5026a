//! The check of a dataset's poses against the registration of its scans.

pub mod drives;
pub mod scene;
