//! The words that tables and figures share: the names of rows, and what the figures rest on.

use itertools::Itertools;

use super::Report;
use crate::checks::row::PairRow;
use crate::findings::Evidence;
use crate::support::stats;
use crate::support::words::{counted, percent};

/// The key of the row of the static-scene floor.
pub const FLOOR: &str = "floor";
pub const FLOOR_LEGEND: &str = "The floor is the corrected distance while the car stands.";

impl Report {
    pub(crate) fn is_guess(&self, convention: &str) -> bool {
        self.protocol.guessed_conventions.iter().any(|name| name == convention)
    }

    /// A convention as a row or a line is named. A guess keeps its mark under any name.
    pub(crate) fn shown_name(&self, convention: &str) -> String {
        let name = self.row_names.get(convention).map_or(convention, String::as_str);
        format!("{name}{}", if self.is_guess(convention) { GUESS } else { "" })
    }

    /// The share of all recorded rows that were explained. Release 0.1.0 did not count them all.
    pub(crate) fn explained_share(&self) -> Option<f64> {
        if self.evidence == Evidence::Declared || self.is_of_first_release() {
            return None;
        }
        let clouds = || self.samples.iter().flat_map(|sample| &sample.clouds);
        stats::share_of(
            clouds().map(|cloud| (1.0 - cloud.unexplained_share) * cloud.rows as f64).sum(),
            clouds().map(|cloud| cloud.rows).sum(),
        )
    }

    /// What figures over `rows` rest on. `pairs` counts them in words.
    pub(crate) fn basis<'a>(&self, pairs: &str, rows: impl Iterator<Item = &'a PairRow>) -> String {
        let sequences = counted(rows.map(|row| &row.sequence).unique().count(), "sequence");
        let evidence = match self.explained_share() {
            Some(share) => format!("{} of rows explained", percent(share)),
            None => format!("{} evidence", self.evidence),
        };
        let shard =
            self.protocol.shard.map_or(String::new(), |shard| format!(", shard {shard} only"));
        format!("{pairs}, {sequences}, {evidence}{shard}")
    }

    /// The sentence that says what figures over all pairs rest on.
    pub(crate) fn rests_on(&self) -> String {
        let basis = self.basis(&counted(self.pairs.len(), "pair"), self.pairs.iter());
        format!("What it rests on: {basis}.")
    }
}

pub const GUESS: &str = " (guess)";
pub const GUESS_LEGEND: &str =
    "A convention marked (guess) was inferred from a reported symptom, and not read from code.";
