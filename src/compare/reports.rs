//! Two reports: the protocol and the verdict, then the figures.

use std::path::{Component, Path};

use serde_json::{Map, Value, json};

use super::{Change, changes, with_paths};
use crate::report::Report;
use crate::report::summary::Stat;

/// Figures depend on the protocol alone, so they are its consequences. A changed verdict never
/// passes unnamed.
pub fn compare(a: &Report, b: &Report) -> (Vec<Change>, Vec<Change>) {
    let mut figures = changes(&figures(a), &figures(b));
    if figures.is_empty() && a.pairs != b.pairs {
        figures.push(Change {
            key: "figures.pairs".into(),
            line: "figures.pairs: some pairs' rows differ".into(),
        });
    }
    (changes(&protocol(a), &protocol(b)), figures)
}

fn protocol(report: &Report) -> Value {
    let protocol = &report.protocol;
    // A report does not know its folder, so only the spelling of a path can be evened out.
    let mut keys = with_paths(&protocol.config, |path| {
        Path::new(&path.written).components().filter(|part| *part != Component::CurDir).collect()
    });
    keys["fingerprint"] = json!(protocol.fingerprint);
    keys["version"] = json!(protocol.version);
    keys["shard"] = json!(protocol.shard.map(|shard| shard.to_string()));
    keys["evidence"] = json!(report.evidence);
    keys["verdict"] = json!(report.verdict);
    keys
}

fn figures(report: &Report) -> Value {
    let mean = |stat: &Option<Stat>| stat.as_ref().map(|stat| stat.mean);
    let mut figures = Map::new();
    figures.insert(
        "findings".into(),
        report.findings.iter().map(|finding| json!(finding.code)).collect(),
    );
    let origins = &report.origin_error_m;
    figures.insert(
        "origin_error_m".into(),
        json!({ "present": mean(&origins.present), "future": mean(&origins.future) }),
    );
    for row in &report.summary {
        let means = json!({
            "pairs": row.pairs, "sampled": mean(&row.rays.sampled), "valid": mean(&row.rays.valid),
            "distance_m": mean(&row.distance_m), "structure_distance_m": mean(&row.structure_distance_m),
            "target_error_m": mean(&row.target_error_m),
        });
        figures.insert(
            format!("offset_{}.{}", row.horizon().to_string().replace(' ', "_"), row.convention),
            means,
        );
    }
    json!({ "figures": figures })
}
