//! From a pair of frames to the sample that a pipeline makes of it, declared or recorded.

pub mod augmentation;
pub mod conventions;
pub mod declared;
pub mod faults;
pub mod rays;
pub mod recorded;
pub mod sample;
