//! The commands and their options.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use super::run::{self, Run};
use crate::config::Config;
use crate::report::render::Format;
use crate::report::shard::Shard;
use crate::simulate::Simulation;
use crate::support::error::Result;

/// Audits the geometry of future-frame supervision in lidar training pipelines.
#[derive(Parser)]
#[command(name = "lidar-audit", bin_name = "lidar-audit", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  lidar-audit simulate demo
  lidar-audit check demo/configs/once_as_inspected.toml   # exits 1
  lidar-audit explain future-misplaced

Exit codes: 0 pass or done, 1 fail, 2 bad input or usage, 3 inconclusive.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a training script up to its DataLoader, and audit the samples that it would train on
    #[command(after_help = run::EXAMPLES)]
    Run(Run),
    /// Audit a pipeline, and give a verdict
    #[command(after_help = "\
Examples:
  lidar-audit check configs/once.toml --out audit
  lidar-audit check sample_scans/nuscenes --set pose.convention=corrected
  lidar-audit check configs/openpcdet_once.yaml --recording rec")]
    Check {
        #[command(flatten)]
        target: Target,
        /// Audit the samples that the pipeline recorded in this folder
        #[arg(long, value_name = "DIR")]
        recording: Option<PathBuf>,
        /// Measure part I of N, from 0, for `merge`
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
        #[command(flatten)]
        output: Output,
    },
    /// Print the ray and distance tables of several targets side by side, with no verdict
    #[command(after_help = "\
Examples:
  lidar-audit tables configs/nuscenes.toml configs/once.toml --format latex")]
    Tables {
        /// Audit configs, dataset folders, training configs or saved report.json files
        #[arg(required = true, value_name = "TARGET")]
        targets: Vec<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
        /// A heading for each target's columns, in order [default: from the file names]
        #[arg(long, value_name = "TEXT")]
        label: Vec<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Rank the ways to read a dataset's poses by how well they explain its scans
    #[command(after_help = "\
Examples:
  lidar-audit identify sample_scans/once")]
    Identify {
        #[command(flatten)]
        target: Target,
        /// Moving pairs to measure
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
        pairs: u32,
        /// What goes to standard output
        #[arg(long, value_enum, default_value = "text", ignore_case = true)]
        format: TextOrJson,
    },
    /// Print a target's audit config, each value with where it came from
    #[command(after_help = "\
Examples:
  lidar-audit init configs/openpcdet_once.yaml")]
    Init {
        #[command(flatten)]
        target: Target,
        /// Print a training config's own keys instead, with its bases merged, as JSON
        #[arg(long, conflicts_with = "set")]
        resolved: bool,
    },
    /// Join the reports of all shards into the report of the whole run
    #[command(after_help = "\
Examples:
  lidar-audit check configs/once.toml --shard 0/2 --format json > 0.json
  lidar-audit check configs/once.toml --shard 1/2 --format json > 1.json
  lidar-audit merge 0.json 1.json --out audit")]
    Merge {
        /// The JSON report of each shard
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// List what differs between two arms: reports, recordings, training configs or audit configs
    #[command(after_help = "\
Examples:
  lidar-audit compare rec rec-off
  lidar-audit compare tools/cfgs/*/{mine,no_future}.yaml --expect MODEL")]
    Compare {
        a: PathBuf,
        b: PathBuf,
        /// A key that may differ, with all under it
        #[arg(long, value_name = "KEY", value_delimiter = ',')]
        expect: Vec<String>,
    },
    /// Write one pair as a LAS or LAZ overlay, for CloudCompare
    #[command(after_help = "\
Examples:
  lidar-audit export configs/once_as_inspected.toml --out worst.laz")]
    Export {
        #[command(flatten)]
        target: Target,
        /// Also show the pose handling of the samples recorded in this folder
        #[arg(long, value_name = "DIR")]
        recording: Option<PathBuf>,
        /// The present scan [default: the worst pair's]
        #[arg(long, value_name = "SCAN")]
        pair: Option<String>,
        /// The .las or .laz file to write
        #[arg(long, value_name = "FILE", default_value = "overlay.las")]
        out: PathBuf,
    },
    /// Say what a finding or a fault is, why it matters, and how to mend it
    #[command(after_help = "\
Examples:
  lidar-audit explain translation-dropped")]
    Explain {
        /// A finding's code or a fault's name [default: list them]
        name: Option<String>,
        /// Print every explanation as Markdown
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// Write simulated datasets to DIR/sample_scans, and their configs to DIR/configs
    #[command(after_help = "\
Examples:
  lidar-audit simulate demo")]
    Simulate {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Keys the street and the noise
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Multiplies the returns in each scan, which has about 10,000
        #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
        density: u32,
        /// Keyframes in the first nuScenes scene, half a second apart; the other drives follow suit
        #[arg(long, value_name = "N", default_value_t = Simulation::USUAL_LENGTH, value_parser = value_parser!(i32).range(3..=400))]
        length: i32,
        /// How many of the nine sweeps before each nuScenes keyframe are written
        #[arg(long, value_name = "N", default_value_t = 9, value_parser = value_parser!(u32).range(0..=9))]
        sweeps: u32,
    },
    /// Print the JSON Schema of the audit config or of the report
    #[command(after_help = "\
Examples:
  lidar-audit schema config > config.schema.json")]
    Schema { of: SchemaOf },
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  lidar-audit completions bash > lidar-audit.bash")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SchemaOf {
    Config,
    Report,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

#[derive(Args)]
pub struct Target {
    /// An audit config, a dataset folder or a training config
    #[arg(value_name = "TARGET")]
    pub path: PathBuf,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl Target {
    pub fn config(&self, recording: Option<&Path>) -> Result<Config> {
        Config::load_for(recording, &self.path, &self.overrides.set)
    }
}

#[derive(Args)]
pub struct Overrides {
    /// Set a config key to a TOML value or a bare string; an empty value unsets it
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Args, Clone)]
pub struct Output {
    /// What goes to standard output
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also write every format, and the figures as SVG, to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Add the supervision errors and the slices where they would be left out
    #[arg(long)]
    pub details: bool,
    /// The present scan for the distance table's one-pair columns [default: the worst pair's]
    #[arg(long, value_name = "SCAN")]
    pub pair: Vec<String>,
}
