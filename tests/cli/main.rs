//! Runs the built command, as users do. One binary, because each takes long to link.

mod compare;
mod config;
mod findings;
mod folders;
mod formats;
mod harness;
mod identify;
mod native;
mod output;
mod poses;
mod real;
mod released;
mod run;
mod shards;
mod tables;
mod training;
