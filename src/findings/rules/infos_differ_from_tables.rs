//! An info file whose mappings are not those of the dataset's tables.

use crate::findings::{Audited, Check, Raised, Rule, Severity, WorstPair, placing};
use crate::reference::faults::Fault;
use crate::reference::infos::{Mappings, RANGE_M, SAME_M};
use crate::support::words::{counted, joined};

/// A fault must move returns this far before it is told from rounding.
const CLEAR_M: f64 = 3.0 * SAME_M;

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "A mapping in `dataset.infos` puts returns at 20 m over `max_target_error_m` from where the \
        dataset's tables do, or over 3 cm in a way that a known fault explains. Without tables, the \
        matrices stored for sweeps are compared with the file's own poses.",
    why: "An info file is part of the pipeline. A loader that is right in itself misplaces scans if \
        the file that it reads was converted wrongly.",
    mend: "Correct the script that writes the info file, and write the file again.",
    test: differ,
};

fn differ(audited: &Audited) -> Option<Raised> {
    let is_wrong = |(_, own): &(&String, &Mappings)| {
        own.worst_m > audited.gates.max_target_error_m
            || (own.worst_m > CLEAR_M && !own.faults.is_empty())
    };
    let wrong = Vec::from_iter(audited.coverage.infos.as_ref()?.mappings.iter().filter(is_wrong));
    let [present, future] = wrong.first()?.1.worst_scans.clone();
    let is_older_converter = |(key, own): &(&String, &Mappings)| {
        *key == "lidar2sensor" && own.faults.contains(&vec![Fault::TranslationBackRotated])
    };
    let mend = "mmdetection3d wrote `lidar2sensor` like this until December 2022. Write the file again, \
        or compose each sweep's mapping from `ego2global` and `lidar2ego`. Then audit a recording: its \
        1.x sweep loader has the opposite fault, which an older file happens to cancel.";
    Some(Raised {
        faults: wrong
            .iter()
            .find(|(_, own)| !own.faults.is_empty())
            .map_or(Vec::new(), |(_, own)| own.faults.clone()),
        worst: Some(WorstPair { present, future, sample: None, read_at: None }),
        mend: wrong.iter().any(is_older_converter).then(|| mend.into()),
        ..Raised::new(joined(wrong.iter().map(|(key, own)| described(key, own)), " "))
    })
}

fn described(key: &str, own: &Mappings) -> String {
    let source = if key == "poses" { "poses".into() } else { format!("`{key}` matrices") };
    let diagnosis = match own.faults.as_slice() {
        [] => "No known fault explains them all.".into(),
        lists => {
            format!("They have {}.", joined(lists.iter().map(|list| placing::named(list)), ", or "))
        }
    };
    format!(
        "The info file's {source} differ from the dataset's poses in {} of {}, by up to {:.3} m for \
         returns at {RANGE_M} m. {diagnosis}",
        own.differing,
        counted(own.compared, "mapping"),
        own.worst_m,
    )
}
