//! Plumbing that knows nothing about lidar.

pub mod differences;
pub mod error;
pub mod files;
pub mod foreign;
pub mod limits;
pub mod place;
pub mod progress;
pub mod random;
pub mod stats;
pub mod values;
pub mod words;
