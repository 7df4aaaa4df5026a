//! The explanations of findings and faults, for the terminal and for `docs/findings.md`.

use strum::VariantArray;

use super::Code;
use crate::reference::faults::{Fault, NOTATION};
use crate::support::error::{Error, Result};
use crate::support::words;

pub struct Explanation {
    pub name: String,
    /// "error", "pose fault" and so on.
    pub kind: String,
    /// Labelled paragraphs.
    pub parts: Vec<(&'static str, String)>,
}

impl Explanation {
    pub fn named(name: &str) -> Result<Self> {
        let plain = name.trim().to_lowercase().replace('_', "-");
        let plain = if plain == "none" { Fault::NoCompensation.to_string() } else { plain };
        if let Ok(fault) = plain.parse() {
            let mut explanation = Self::of_fault(fault);
            explanation.parts.push(("Where", NOTATION.into()));
            return Ok(explanation);
        }
        plain.parse().map(Self::of_finding).map_err(|_| {
            let hint = words::suggestion(name, Self::all().map(|known| known.name));
            Error::new(format!(
                "no finding or fault `{name}`; {hint} (`lidar-audit explain` lists them)"
            ))
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let findings = Code::VARIANTS.iter().copied().map(Self::of_finding);
        findings.chain(Fault::VARIANTS.iter().copied().map(Self::of_fault))
    }

    fn of_finding(code: Code) -> Self {
        let rule = code.rule();
        let parts =
            vec![("When", rule.when.into()), ("Why", rule.why.into()), ("Mend", rule.mend.into())];
        Self { name: code.to_string(), kind: rule.severity.to_string(), parts }
    }

    fn of_fault(fault: Fault) -> Self {
        let text = fault.description();
        let parts = vec![
            ("What", text.what.into()),
            ("Why", text.why.into()),
            ("Wrong", format!("`{}`", text.wrong)),
            ("Right", format!("`{}`", text.right)),
        ];
        Self { name: fault.to_string(), kind: "pose fault".into(), parts }
    }
}

/// The whole of `docs/findings.md`.
pub fn manual() -> String {
    let mut page = format!(
        "# Findings and faults\n\nThis page is the output of `lidar-audit explain --markdown`. The \
         verdict is `fail` with any error,\nelse `inconclusive` with any such finding, else `pass`. \
         `gates.allow` lowers a finding to a note,\nand `gates.deny` raises it to an error.\n\nPose \
         faults are applied in the order below, and a convention has at most one of those from\n\
         `no-compensation` to `world-axes`.\n\n{}\n",
        textwrap::fill(NOTATION, 100)
    );
    for Explanation { name, kind, parts } in Explanation::all() {
        page += &format!("\n## {name}\n\n*{kind}*\n\n");
        for (label, text) in parts {
            page += &format!("- **{label}:** {text}\n");
        }
    }
    page
}
