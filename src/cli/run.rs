//! The options of `run`. The Python package runs the script, so this command only parses them.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::arguments::{Output, Overrides};
use crate::config::drawn::Given;
use crate::support::error::{Error, Result};

pub const EXAMPLES: &str = "\
Examples:
  lidar-audit run examples/train.py
  lidar-audit run --out audit examples/train.py translation-dropped   # exits 1";

#[derive(Args)]
pub struct Run {
    /// Samples to draw from across the dataset
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    pub samples: u32,
    /// Chooses the samples and their augmentations
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Take the Nth DataLoader that is made, from 1 [default: the first that shuffles or is iterated]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub loader: Option<u32>,
    /// An audit config, a dataset folder or a training config [default: from what the samples open]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub output: Output,
    /// SCRIPT is a module, as for `python -m`
    #[arg(short = 'm')]
    pub is_module: bool,
    /// The training script, and then its own arguments
    #[arg(value_name = "SCRIPT", required = true, trailing_var_arg = true)]
    pub command: Vec<String>,
}

impl Run {
    pub fn given(&self) -> Given {
        Given {
            config: self.config.clone(),
            overrides: self.overrides.set.clone(),
            script_arguments: self.command.iter().skip(1).cloned().collect(),
        }
    }

    pub fn validate(&self) -> Result<()> {
        super::output::check_folder(&self.output)?;
        match self.command.first().map(PathBuf::from) {
            Some(script) if !self.is_module && !script.exists() => Err(Error::in_file(
                &script,
                "no such file; give the training script itself, without `python` or a launcher",
            )),
            _ => self.given().validate(),
        }
    }
}

pub fn needs_python() -> Error {
    Error::new(
        "`run` needs Python, which this build of lidar-audit lacks; install lidar-audit with pip, \
         in the environment that you train in",
    )
}
