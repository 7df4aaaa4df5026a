//! Measures one part under each convention.

use super::distance::{self, Placement};
use super::row::ConventionRow;
use super::{Handling, RawPair, rays, supervision};
use crate::geometry::surfaces::Surfaces;
use crate::geometry::volume::{Mask, Volume};
use crate::geometry::{Transform, selected};

/// How much of a part is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The scan is from another sequence, so it has no right place.
    RaysOnly,
    /// The scan is the present, so a distance says nothing. A pipeline can still misplace it.
    ErrorsOnly,
    Distances,
    /// Also what the error does to the supervision, which needs surface normals.
    Supervision,
}

pub struct PartChecks<'a> {
    raw: RawPair<'a>,
    volume: Volume,
    mask: Mask,
    depth: Depth,
    surfaces: Option<Surfaces>,
    /// A flag for each of the future's usable returns, if it has labels.
    is_static: Option<Vec<bool>>,
    /// Conventions often agree, as a sound recording does with `corrected`.
    placed: Vec<(Transform, Placement)>,
}

impl<'a> PartChecks<'a> {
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
            is_static: None,
            placed: Vec::new(),
        }
    }

    /// Also measures the distance without these returns of the future.
    pub fn leave_out(&mut self, is_moving: &[bool]) {
        self.is_static = Some(is_moving.iter().map(|is_moving| !is_moving).collect());
    }

    pub fn measure(&mut self, handling: &Handling) -> ConventionRow {
        let mapping = handling.present_from_scan.filter(|_| self.depth != Depth::RaysOnly);
        let own_rays = handling.rays.as_ref();
        let supervision = self.surfaces.as_ref().zip(mapping).zip(own_rays);
        ConventionRow {
            rays: own_rays.map(|own| rays::count(own, &self.volume, self.mask, self.raw.future)),
            supervision: supervision.map(|((surfaces, mapping), rays)| {
                Box::new(supervision::measure(self.raw, surfaces, rays, &mapping))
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
            _ => distance::measure(self.raw, &mapping, self.is_static.as_deref()),
        };
        self.placed.push((mapping, placement.clone()));
        placement
    }
}
