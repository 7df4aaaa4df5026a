//! The `[gates]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Code;
use crate::checks::rays::RayCounts;
use crate::support::error::{Error, Result, require};

/// The limits that decide the verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gates {
    /// A pair that keeps a smaller share of its sampled rays is starved.
    pub min_valid_share: f64,
    /// A pair that keeps fewer rays is starved.
    pub min_valid_rays: usize,
    /// The share of an offset's pairs that may be starved.
    pub max_starved_share: f64,
    /// For any one pair.
    pub max_target_error_m: f64,
    /// For any one origin.
    pub max_origin_error_m: f64,
    /// The share of a recorded cloud's rows that may be unexplained.
    pub max_unexplained_share: f64,
    /// Findings lowered to notes.
    pub allow: Vec<Code>,
    /// Findings raised to errors.
    pub deny: Vec<Code>,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            min_valid_share: 0.25,
            min_valid_rays: 100,
            max_starved_share: 0.05,
            max_target_error_m: 0.1,
            max_origin_error_m: 0.1,
            max_unexplained_share: 0.02,
            allow: Vec::new(),
            deny: Vec::new(),
        }
    }
}

impl Gates {
    pub fn validate(&self) -> Result<()> {
        for (key, share) in [
            ("min_valid_share", self.min_valid_share),
            ("max_starved_share", self.max_starved_share),
            ("max_unexplained_share", self.max_unexplained_share),
        ] {
            require(
                (0.0..=1.0).contains(&share),
                format!("gates.{key}"),
                "expected a share from 0 to 1",
            )?;
        }
        require(self.max_target_error_m >= 0.0, "gates.max_target_error_m", "expected 0 or more")?;
        require(self.max_origin_error_m >= 0.0, "gates.max_origin_error_m", "expected 0 or more")?;
        match self.allow.iter().find(|code| self.deny.contains(code)) {
            Some(code) => {
                Err(Error::at_key("gates.allow", format!("`{code}` is denied too; keep one")))
            }
            None => Ok(()),
        }
    }

    pub fn is_starved(&self, rays: &RayCounts) -> bool {
        rays.distinct() < self.min_valid_rays
            || rays.valid_share().unwrap_or(0.0) < self.min_valid_share
    }
}
