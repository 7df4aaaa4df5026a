//! The three checks at a glance: what each measured of the pipeline, and how it came out.

use itertools::Itertools;

use super::Report;
use super::naming::GUESS_LEGEND;
use super::table::{Builder, Table, Unit};
use crate::checks::row::ConventionRow;
use crate::findings::{Check, Evidence, Severity};
use crate::support::stats;
use crate::support::words::counted;

struct Line {
    check: Check,
    figure: &'static str,
    unit: Unit,
    /// Of every pair, origin or cloud that has the figure.
    values: Vec<f64>,
    gate: Gate,
}

#[derive(Clone, Copy)]
enum Gate {
    AtLeast(f64),
    AtMost(f64),
}

/// Empty if nothing says what the pipeline does.
fn lines(report: &Report) -> Vec<Line> {
    let Some(gated) = report.gated() else { return Vec::new() };
    let gates = &report.protocol.config.gates;
    let of_pairs = |figure: fn(&ConventionRow) -> Option<f64>| {
        report.pairs.iter().filter_map(|row| row.figure(gated, figure)).collect()
    };
    let origins = report.pairs.iter().flat_map(|row| row.origins.origin_error_m.into_array());
    let mut lines = vec![
        Line {
            check: Check::Rays,
            figure: "valid share",
            unit: Unit::Share,
            values: of_pairs(ConventionRow::valid_share),
            gate: Gate::AtLeast(gates.min_valid_share),
        },
        Line {
            check: Check::Distance,
            figure: "target error (m)",
            unit: Unit::Metres,
            values: of_pairs(ConventionRow::target_error_m),
            gate: Gate::AtMost(gates.max_target_error_m),
        },
        Line {
            check: Check::Origins,
            figure: "origin error (m)",
            unit: Unit::Metres,
            values: origins.flatten().collect(),
            gate: Gate::AtMost(gates.max_origin_error_m),
        },
    ];
    if report.explained_share().is_some() {
        let clouds = report.samples.iter().flat_map(|sample| &sample.clouds);
        lines.push(Line {
            check: Check::Evidence,
            figure: "unexplained rows",
            unit: Unit::Share,
            values: clouds.map(|cloud| cloud.unexplained_share).collect(),
            gate: Gate::AtMost(gates.max_unexplained_share),
        });
    }
    lines
}

/// The checks that had something of the pipeline's to measure.
pub fn checked(report: &Report) -> Vec<Check> {
    let measured = lines(report).into_iter().filter(|line| !line.values.is_empty());
    measured.map(|line| line.check).filter(|&check| check != Check::Evidence).collect()
}

/// `None` if nothing says what the pipeline does.
pub fn table(report: &Report) -> Option<Table> {
    let gated = report.gated()?;
    let lines = lines(report);
    let mut table = Table {
        id: "checks".into(),
        title: format!("Checks of the convention {}", report.shown_name(gated)),
        keys: vec!["check", "result", "figure"],
        legend: Vec::from_iter(report.is_guess(gated).then(|| GUESS_LEGEND.into())),
        ..Table::default()
    };
    if report.evidence == Evidence::Recorded {
        table.title = "Checks of the recorded samples".into();
    }
    let starved = report.summary.iter().filter(|row| row.convention == gated);
    let starved: usize = starved.map(|row| row.starved_pairs).sum();
    if starved > 0 {
        table.notes.push(format!("The rays are starved in {}.", counted(starved, "pair")));
    }
    let name = |line: &Line| {
        (vec![line.check.to_string(), line.result(report), line.figure.into()], false)
    };
    let table = Builder::new(table, &lines, name)
        .column("mean", |line| line.unit.format(stats::mean(line.values.iter().copied())))
        .column("worst", |line| line.unit.format(line.worst()))
        .column("gate", |line| match line.gate {
            Gate::AtLeast(gate) => format!("min {}", line.unit.format(Some(gate))),
            Gate::AtMost(gate) => format!("max {}", line.unit.format(Some(gate))),
        });
    Some(table.build())
}

impl Line {
    fn worst(&self) -> Option<f64> {
        let worse = if matches!(self.gate, Gate::AtLeast(_)) { f64::min } else { f64::max };
        self.values.iter().copied().reduce(worse)
    }

    /// As in JUnit, no check passes while the audit is inconclusive.
    fn result(&self, report: &Report) -> String {
        let own = || report.findings.iter().filter(|own| own.code.rule().check == self.check);
        let named = |word: &str, severity: Severity| {
            // A finding that is part of another goes by that one's code.
            let found = own().filter(|finding| finding.severity == severity);
            let mut codes = found.map(|finding| finding.part_of.unwrap_or(finding.code)).dedup();
            let (first, more) = (codes.next()?, codes.count());
            Some(format!(
                "{word}: {first}{}",
                if more > 0 { format!(" +{more}") } else { "".into() }
            ))
        };
        let is_past_the_gate = self.worst().is_some_and(|worst| match self.gate {
            Gate::AtLeast(gate) => worst < gate,
            Gate::AtMost(gate) => worst > gate,
        });
        let is_open = report.findings.iter().any(|own| own.severity == Severity::Inconclusive);
        let allowed = &report.protocol.config.gates.allow;
        named("fail", Severity::Error)
            .or_else(|| self.values.is_empty().then(|| "not checked".into()))
            .or_else(|| is_open.then(|| "inconclusive".into()))
            .or_else(|| {
                Some(format!("allowed: {}", own().find(|own| allowed.contains(&own.code))?.code))
            })
            .or_else(|| named("warning", Severity::Warning))
            .unwrap_or_else(|| {
                if is_past_the_gate { "worst is past the gate" } else { "pass" }.into()
            })
    }
}
