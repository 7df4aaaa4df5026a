//! LAS and LAZ scans, in `f64`, since they may be georeferenced.

use std::io::Cursor;

use super::las_units::metres_per_unit;
use super::scan::{check_point_count, shorter_than_promised};
use crate::geometry::Vector;
use crate::support::foreign;

/// Where a LAS 1.4 header points to its extended records.
const EXTENDED_RECORDS: std::ops::Range<usize> = 235..247;
const POINTS_AT_ONCE: u64 = 4096;

#[derive(Debug)]
pub struct LasScan {
    /// In the file's own units, without those that it marks as withheld.
    pub points: Vec<Vector>,
    pub metres_per_unit: Vector,
}

pub fn read_points(bytes: &[u8]) -> Result<LasScan, String> {
    let unreadable = |error: las::Error| format!("not a whole LAS or LAZ file ({error})");
    foreign::decoded(|| {
        let header = las::raw::Header::read_from(bytes).map_err(unreadable)?;
        check_length(bytes, &header)?;
        let extended = extended_records(bytes, &header);
        // The reader would allocate whatever size they claim.
        let mut bytes = bytes.to_vec();
        if header.version.minor >= 4 {
            bytes.get_mut(EXTENDED_RECORDS).unwrap_or_default().fill(0);
        }
        let mut reader = las::Reader::new(Cursor::new(bytes)).map_err(unreadable)?;
        let metres_per_unit = metres_per_unit(reader.header().vlrs().iter().chain(&extended));
        let (mut points, count) = (Vec::new(), reader.header().number_of_points());
        for _ in 0..count.div_ceil(POINTS_AT_ONCE) {
            let some = reader.read_points(POINTS_AT_ONCE).map_err(unreadable)?;
            // The flag is in a record's 16th byte, at a bit that point format 6 moved.
            let withheld_bit = if some.format().is_extended { 0x04 } else { 0x80 };
            let records = some.raw_bytes().chunks_exact(some.record_len());
            let rows = itertools::izip!(records, some.x(), some.y(), some.z());
            let kept = rows.filter(|(record, ..)| record[15] & withheld_bit == 0);
            points.extend(kept.map(|(_, x, y, z)| Vector::new(x, y, z)));
        }
        Ok(LasScan { points, metres_per_unit })
    })
}

/// The records after the points, as far as they are whole. One may hold the coordinate system.
fn extended_records(bytes: &[u8], header: &las::raw::Header) -> Vec<las::Vlr> {
    const HEADER_BYTES: usize = 60;
    let Some(stated) = header.evlr else { return Vec::new() };
    let mut rest = bytes.get(stated.start_of_first_evlr as usize..).unwrap_or_default();
    let next = || {
        let length = u64::from_le_bytes(*rest.get(20..)?.first_chunk()?) as usize;
        let record;
        (record, rest) = rest.split_at_checked(length.checked_add(HEADER_BYTES)?)?;
        las::raw::Vlr::read_from(record, true).ok().map(las::Vlr::new)
    };
    std::iter::from_fn(next).take(stated.number_of_evlrs as usize).collect()
}

fn check_length(bytes: &[u8], header: &las::raw::Header) -> Result<(), String> {
    let large = header.large_file.map_or(0, |large| large.number_of_point_records);
    let count = large.max(header.number_of_point_records.into());
    check_point_count(count as usize)?;
    let start = header.offset_to_point_data as usize;
    let is_whole = if header.point_data_record_format & 0x80 == 0 {
        bytes.len() as u64 >= start as u64 + count * u64::from(header.point_data_record_length)
    } else {
        // Compressed points start with the place of a table of chunks, which follows them.
        let table = bytes
            .get(start..)
            .and_then(<[u8]>::first_chunk)
            .map(|place| u64::from_le_bytes(*place));
        let chunks = table.and_then(|table| {
            bytes.get(usize::try_from(table).ok()?.checked_add(4)?..)?.first_chunk()
        });
        count == 0
            || (table == Some(u64::MAX)
                || chunks.is_some_and(|chunks| u64::from(u32::from_le_bytes(*chunks)) <= count + 1))
                && holds_its_layers(bytes, header, count).is_some()
    };
    if is_whole { Ok(()) } else { Err(shorter_than_promised(count)) }
}

/// From point format 6 on, each compressed chunk is its first point, its count of points, the sizes
/// of its layers, and those layers. The decoder allocates whatever the sizes claim.
fn holds_its_layers(bytes: &[u8], header: &las::raw::Header, count: u64) -> Option<()> {
    let format = las::point::Format::new(header.point_data_record_format).ok()?;
    if !format.is_extended {
        return Some(());
    }
    let first_point = usize::from(header.point_data_record_length);
    let optional = [format.has_color, format.has_nir, format.has_waveform].map(usize::from);
    let extra_bytes = first_point.checked_sub(format.len().into())?;
    let layers = 9 + optional.iter().sum::<usize>() + extra_bytes;
    let (mut rest, mut points) = (bytes.get(header.offset_to_point_data as usize + 8..)?, 0);
    while points < count {
        let (numbers, data) = rest.get(first_point..)?.split_at_checked(4 * (1 + layers))?;
        let mut numbers = numbers.as_chunks().0.iter().map(|number| u32::from_le_bytes(*number));
        points += u64::from(numbers.next()?);
        rest = data.get(numbers.map(|size| size as usize).sum()..)?;
    }
    Some(())
}

impl LasScan {
    /// `sensor` is where the scan's pose puts it among these points.
    pub fn in_metres(mut self, sensor: Vector) -> Result<Vec<Vector>, String> {
        let Some(&first) = self.points.first() else { return Ok(Vec::new()) };
        let widen = |(low, high): (Vector, Vector), point| (low.inf(point), high.sup(point));
        let (low, high) = self.points.iter().fold((first, first), widen);
        // No scan in metres is under a metre wide, and none in degrees is over a degree.
        let width = (high - low).xy().max();
        if 0.0 < width && width < 1.0 && first.x.abs() <= 360.0 && first.y.abs() <= 180.0 {
            return Err(format!(
                "its x and y span only {width:.5}, so they are degrees; project the scans and poses \
                 to metres, such as UTM"
            ));
        }
        let is_among = |unit: f64| {
            (0..2).all(|axis| (low[axis] * unit..=high[axis] * unit).contains(&sensor[axis]))
        };
        if sensor != Vector::zeros() && is_among(1.0) && !is_among(self.metres_per_unit.x) {
            return Err("it is in feet, and so is its pose; convert the poses to metres".into());
        }
        self.points.iter_mut().for_each(|point| point.component_mul_assign(&self.metres_per_unit));
        Ok(self.points)
    }
}
