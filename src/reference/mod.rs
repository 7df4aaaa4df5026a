//! What samples are judged against: the dataset's poses, registration, and moving objects.

pub mod faults;
pub mod infos;
pub mod moving;
pub mod opinion;
pub mod pattern;
pub mod poses;
