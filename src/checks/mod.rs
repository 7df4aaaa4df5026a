//! From a sample to numbers. The same code serves declared and recorded evidence.

pub mod distance;
pub mod origins;
pub mod rays;
pub mod row;
pub mod supervision;

use self::distance::Placement;
use self::row::ConventionRow;
use crate::geometry::surfaces::Surfaces;
use crate::geometry::volume::{Mask, Volume};
use crate::geometry::{Transform, selected};
use crate::pipeline::sample::{RawPair, Sample};

/// How much of a pair is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The future is the present, so where it lands says nothing.
    RaysOnly,
    /// The same, but recorded: code can misplace even this future.
    ErrorsOnly,
    Distances,
    /// Also what the error does to the supervision, which needs surface normals.
    Supervision,
}

/// Measures the samples that the conventions make of one pair.
pub struct PairChecks<'a> {
    raw: RawPair<'a>,
    volume: Volume,
    mask: Mask,
    depth: Depth,
    surfaces: Option<Surfaces>,
    /// Conventions often agree, as a sound recording does with `corrected`.
    placed: Vec<(Transform, Placement)>,
}

impl<'a> PairChecks<'a> {
    pub fn new(raw: RawPair<'a>, volume: Volume, mask: Mask, depth: Depth) -> Self {
        // In the file's order, so that no figure depends on how the search arranges its points.
        let (future, returns) = (raw.future, &raw.future.returns);
        let wanted = (depth == Depth::Supervision)
            .then(|| selected(returns, &future.are_usable(returns, &Transform::IDENTITY)));
        Self {
            raw,
            volume,
            mask,
            depth,
            surfaces: wanted.as_deref().and_then(Surfaces::new),
            placed: Vec::new(),
        }
    }

    pub fn measure(&mut self, sample: &Sample) -> ConventionRow {
        let geometry = sample.geometry.as_ref().filter(|_| self.depth != Depth::RaysOnly);
        let mapping = geometry.map(|geometry| geometry.present_from_future);
        let supervision = self.surfaces.as_ref().zip(mapping);
        ConventionRow {
            rays: rays::count(&sample.rays, &self.volume, self.mask, self.raw.future),
            supervision: supervision.map(|(surfaces, mapping)| {
                Box::new(supervision::measure(self.raw, surfaces, &sample.rays, &mapping))
            }),
            placement: mapping.map(|mapping| self.placement(mapping)).unwrap_or_default(),
        }
    }

    fn placement(&mut self, mapping: Transform) -> Placement {
        let is_same = |other: &Transform| {
            mapping.rows().iter().zip(other.rows()).all(|(a, b)| (a - b).abs() < 1e-9)
        };
        if let Some((_, placement)) = self.placed.iter().find(|(other, _)| is_same(other)) {
            return placement.clone();
        }
        let placement = match self.depth {
            Depth::ErrorsOnly => distance::errors(self.raw, &mapping),
            _ => distance::measure(self.raw, &mapping),
        };
        self.placed.push((mapping, placement.clone()));
        placement
    }
}
