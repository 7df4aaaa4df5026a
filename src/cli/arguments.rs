//! The commands and their options.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use super::run::{self, Run};
use crate::config::Config;
use crate::report::paper::Quantity;
use crate::report::render::Format;
use crate::report::selection::Selection;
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

The exit code is 0 for a pass or a finished command, 1 for a fail, 2 for bad input or usage, and
3 for an inconclusive audit.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a training script up to its DataLoader, and audit the samples that it would train on
    #[command(after_help = run::EXAMPLES)]
    Run(Run),
    /// Audit a pipeline from its config or its recorded samples, and give a verdict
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
        /// Measure only part I of N, counted from 0. `merge` joins the parts
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
        #[command(flatten)]
        output: Output,
    },
    /// Make the tables for a paper, from saved reports or from configs
    #[command(after_help = "\
Examples:
  lidar-audit tables configs/nuscenes.toml configs/once.toml --format latex
  lidar-audit tables configs/once.toml --offsets 1,2,4 --figures distance")]
    Tables {
        /// Audit configs, dataset folders, training configs or saved report.json files
        #[arg(required = true, value_name = "TARGET")]
        targets: Vec<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
        /// The name of a target's rows. Give it once for each target, in order [default: the file's name]
        #[arg(long, value_name = "TEXT")]
        label: Vec<String>,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        selection: Selection,
        /// What to make a table of [default: valid-share,structure-distance]
        #[arg(
            long,
            value_enum,
            value_name = "LIST",
            value_delimiter = ',',
            ignore_case = true,
            help_heading = "Rows and columns"
        )]
        figures: Vec<Quantity>,
        /// Put the 95% interval under each mean
        #[arg(long, help_heading = "Rows and columns")]
        intervals: bool,
    },
    /// Find how a dataset's poses are meant to be read, by trying each way on its scans
    #[command(after_help = "\
Examples:
  lidar-audit identify sample_scans/once")]
    Identify {
        #[command(flatten)]
        target: Target,
        /// How many pairs to measure, of those in which the vehicle moves
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
        pairs: u32,
        /// The format of standard output
        #[arg(long, value_enum, default_value = "text", ignore_case = true)]
        format: TextOrJson,
    },
    /// Print a target's audit config, and say where each value came from
    #[command(after_help = "\
Examples:
  lidar-audit init configs/openpcdet_once.yaml")]
    Init {
        #[command(flatten)]
        target: Target,
        /// Print the training config itself as JSON, with its base configs merged in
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
    /// List what differs between two reports, recordings, training configs or audit configs
    #[command(after_help = "\
Examples:
  lidar-audit compare rec rec-off
  lidar-audit compare tools/cfgs/*/{mine,no_future}.yaml --expect MODEL")]
    Compare {
        /// One arm of the ablation
        a: PathBuf,
        /// The other arm, of the same kind
        b: PathBuf,
        /// A key that is meant to differ. The keys under it may differ too
        #[arg(long, value_name = "KEY", value_delimiter = ',')]
        expect: Vec<String>,
    },
    /// Write one pair of scans to a LAS or LAZ file, to look at in CloudCompare
    #[command(after_help = "\
Examples:
  lidar-audit export configs/once_as_inspected.toml --out worst.laz")]
    Export {
        #[command(flatten)]
        target: Target,
        /// Also show the future where the samples recorded in this folder have it
        #[arg(long, value_name = "DIR")]
        recording: Option<PathBuf>,
        /// The path or file name of the pair's present scan [default: the worst pair's]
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
        /// The folder to write to
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The random seed of the street and the noise
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// A factor on the number of returns in a scan, which is about 10,000 at 1
        #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
        density: u32,
        /// The number of keyframes in the first nuScenes scene, half a second apart. The other drives grow with it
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
    /// Set a key of the audit config, as in pairs.offsets=[1,2]. An empty value unsets the key
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Args, Clone)]
pub struct Output {
    /// The format of standard output
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also write every format, and the figures as SVG, to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Add every table: each convention at each offset, the worst pair, and the slices
    #[arg(long)]
    pub details: bool,
    /// Add a table of the pairs of this present scan, given by its path or file name
    #[arg(long, value_name = "SCAN")]
    pub pair: Vec<String>,
}
