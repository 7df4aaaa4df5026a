//! Times the library for `benches/run`, which makes the inputs. Prints milliseconds, then figures.
//!
//! - `driver search PRESENT FUTURE MAPPINGS`: rows of 3 `f32`, and a JSON list of 3x4 matrices.
//! - `driver register PRESENT FUTURE START`: the same scans, and one such matrix.
//! - `driver check TARGET [RECORDING]`

use std::error::Error;
use std::time::Instant;

use lidar_audit::internals::{Scan, ScanTree, Transform, read_raw_scan, register};
use lidar_audit::{CheckOptions, Config};

/// As in the command.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Figures = Result<Vec<f64>, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let figures = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["search", present, future, mappings] => search(present, future, mappings)?,
        ["register", present, future, start] => registration(present, future, start)?,
        ["check", target] => check(target, None)?,
        ["check", target, recording] => check(target, Some(recording))?,
        _ => {
            eprintln!("Run benches/run, which makes the inputs for this program.");
            return Ok(());
        }
    };
    println!("{figures:?}");
    Ok(())
}

/// Builds both trees and searches under each mapping; the fastest of several runs.
fn search(present: &str, future: &str, mappings: &str) -> Figures {
    let present = read_raw_scan(&std::fs::read(present)?, 3)?;
    let future = read_raw_scan(&std::fs::read(future)?, 3)?;
    let mappings: Vec<[f64; 12]> = serde_json::from_str(mappings)?;
    let (mut fastest_ms, mut found) = (f64::INFINITY, Vec::new());
    for _ in 0..15 {
        let start = Instant::now();
        let [present, future] = [&present, &future].map(|points| ScanTree::new(points.clone()));
        found = mappings
            .iter()
            .map(|rows| present.distances(&future, &Transform::from_rows(rows)))
            .collect();
        fastest_ms = fastest_ms.min(start.elapsed().as_secs_f64() * 1e3);
    }
    let mean = |all: &Vec<f32>| all.iter().copied().map(f64::from).sum::<f64>() / all.len() as f64;
    Ok([fastest_ms].into_iter().chain(found.iter().map(mean)).collect())
}

/// Builds both scans and registers them in full; the fastest of several runs, then the fit.
fn registration(present: &str, future: &str, start: &str) -> Figures {
    let present = read_raw_scan(&std::fs::read(present)?, 3)?;
    let future = read_raw_scan(&std::fs::read(future)?, 3)?;
    let guess = Transform::from_rows(&serde_json::from_str(start)?);
    let (mut fastest_ms, mut fit) = (f64::INFINITY, guess);
    for _ in 0..7 {
        let start = Instant::now();
        let [present, future] =
            [&present, &future].map(|points| Scan::new(points.clone(), [0.0; 3].into(), 0.0, 0));
        let found = register(&present?.usable, future?.as_source(), guess);
        fit = found.ok().ok_or("the scans do not match")?.target_from_source;
        fastest_ms = fastest_ms.min(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok([fastest_ms].into_iter().chain(fit.rows()).collect())
}

fn check(target: &str, recording: Option<&str>) -> Figures {
    let start = Instant::now();
    let options = CheckOptions { recording: recording.map(Into::into), ..CheckOptions::default() };
    let report = lidar_audit::check(&Config::load(target, &[])?, &options, &())?;
    Ok(vec![start.elapsed().as_secs_f64() * 1e3, report.pairs.len() as f64])
}
