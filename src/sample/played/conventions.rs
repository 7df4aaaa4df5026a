//! The `[pose]` and `[conventions]` tables: named lists of faults, and the one that is gated.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::dataset::Dataset;
use crate::dataset::formats::Format;
use crate::reference::faults::Fault;
use crate::support::error::{Error, Result, require};
use crate::support::words;

pub const NONE: &str = "none";
pub const CORRECTED: &str = "corrected";
pub const RECORDED: &str = "recorded";
const AS_INSPECTED: &str = "as-inspected";
const MOST_CONVENTIONS: usize = 200;

/// Each convention's faults, by its name, in the order of the tables' rows.
pub type Conventions = IndexMap<String, Vec<Fault>>;

/// How the audited pipeline handles poses.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PoseOptions {
    /// The convention that is gated: `corrected`, `none`, a name from `[conventions]`, or a fault.
    pub convention: Option<String>,
}

/// `none`, then the stated conventions or the inspected release's, then `corrected`. Also gives the
/// gated one's name, as the table spells it.
pub fn resolve(
    stated: Option<&Conventions>,
    pose: &PoseOptions,
    dataset: &Dataset,
) -> Result<(Conventions, PoseOptions)> {
    let mut all =
        Conventions::from([(NONE.into(), vec![Fault::NoCompensation]), (CORRECTED.into(), vec![])]);
    let stated = stated.cloned().unwrap_or_else(|| as_inspected(dataset));
    require(
        stated.len() <= MOST_CONVENTIONS,
        "conventions",
        format!("at most {MOST_CONVENTIONS}"),
    )?;
    for (name, faults) in stated {
        add(&mut all, &format!("conventions.{name}"), name, faults, dataset)?;
    }
    let convention =
        pose.convention.as_deref().map(|name| gated(&mut all, name, dataset)).transpose()?;
    all.move_index(1, all.len() - 1);
    Ok((all, PoseOptions { convention }))
}

fn as_inspected(dataset: &Dataset) -> Conventions {
    let faults = match dataset.format {
        Format::Once => vec![Fault::QuaternionOrder, Fault::TranslationDropped],
        Format::Nuscenes => vec![Fault::WorldInverseOnly],
        _ => return Conventions::new(),
    };
    Conventions::from([(AS_INSPECTED.into(), faults)])
}

/// The faults of `as-inspected` on nuScenes were inferred from a reported symptom.
pub fn is_guess(format: Option<Format>, name: &str, faults: &[Fault]) -> bool {
    format == Some(Format::Nuscenes) && name == AS_INSPECTED && faults == [Fault::WorldInverseOnly]
}

fn add(
    all: &mut Conventions,
    key: &str,
    name: String,
    mut faults: Vec<Fault>,
    dataset: &Dataset,
) -> Result<()> {
    faults.sort_unstable();
    let is_taken = name == RECORDED || all.get(&name).is_some_and(|fixed| *fixed != faults);
    require(!is_taken, key, format!("`{name}` has a fixed meaning; choose another name"))?;
    require(faults.windows(2).all(|pair| pair[0] != pair[1]), key, "a fault is listed twice")?;
    let composing: Vec<_> = faults.iter().filter(|fault| fault.is_composing()).collect();
    let clash =
        format!("{} are different ways to compose; keep one", words::joined(&composing, " and "));
    require(composing.len() <= 1, key, clash)?;
    if let Some((fault, needed)) =
        faults.iter().find_map(|fault| Some((fault, fault.lacks(dataset)?)))
    {
        let message =
            format!("`{fault}` needs {needed}, which this dataset does not have; remove it");
        return Err(Error::at_key(key, message));
    }
    all.insert(name, faults);
    Ok(())
}

fn gated(all: &mut Conventions, name: &str, dataset: &Dataset) -> Result<String> {
    const KEY: &str = "pose.convention";
    let plain = |name: &str| name.trim().to_lowercase().replace('_', "-");
    let exact = all.keys().find(|known| *known == name);
    if let Some(known) = exact.or_else(|| all.keys().find(|known| plain(known) == plain(name))) {
        return Ok(known.clone());
    }
    if let Ok(fault) = plain(name).parse::<Fault>() {
        add(all, KEY, fault.to_string(), vec![fault], dataset)?;
        return Ok(fault.to_string());
    }
    let known = all.keys().cloned().chain(Fault::VARIANTS.iter().map(Fault::to_string));
    Err(Error::at_key(KEY, format!("no convention `{name}`; {}", words::suggestion(name, known))))
}
