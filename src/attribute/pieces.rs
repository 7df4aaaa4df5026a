//! A scan as it was found in one group, and the joining of such pieces into parts.

use super::assign::{Found, Group, Owner};
use super::present::Seen;
use crate::sample::attribution::DOUBTFUL_M;

/// One scan in one group, with the rows that are its returns.
pub struct Piece<'a> {
    pub seen: Seen,
    pub found: &'a Found,
    pub rows: Vec<u32>,
}

pub fn pieces(group: &Group) -> Vec<Piece<'_>> {
    let piece = |found: &'_ Found| {
        let seen = Seen::of(group, found);
        let doubt_m = if group.is_doubtful() { DOUBTFUL_M } else { 0.0 };
        Seen { precision_m: seen.precision_m.max(doubt_m), ..seen }
    };
    let mut pieces = Vec::from_iter(group.found.iter().map(|found| Piece {
        seen: piece(found),
        found,
        rows: Vec::new(),
    }));
    for (&row, owner) in group.rows.iter().zip(&group.owners) {
        if let Owner::Return(index) = owner {
            pieces[usize::from(*index)].rows.push(row);
        }
    }
    pieces.iter_mut().for_each(|piece| piece.seen.rows = piece.rows.len());
    pieces
}

/// The pieces of each part, starting with the present's. One scan may be in several groups.
pub fn joined<'a>(pieces: &'a [Piece<'a>], present: usize) -> Vec<Vec<&'a Piece<'a>>> {
    let mut parts: Vec<Vec<&Piece>> = vec![vec![&pieces[present]]];
    for (_, piece) in pieces.iter().enumerate().filter(|(index, _)| *index != present) {
        let own = &piece.seen;
        let is_same = |other: &Seen| {
            let tolerance_m = 4.0 * (own.precision_m + other.precision_m).min(0.02);
            (own.cloud, own.frame) == (other.cloud, other.frame)
                && own.stored_from_scan.gap_m(&other.stored_from_scan) <= tolerance_m
                && own.emitted_from_scan.gap_m(&other.emitted_from_scan) <= tolerance_m
        };
        match parts.iter_mut().find(|part| is_same(&part[0].seen)) {
            Some(part) => part.push(piece),
            None => parts.push(vec![piece]),
        }
    }
    parts
}
