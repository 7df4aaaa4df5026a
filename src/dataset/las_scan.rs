//! LAS and LAZ scans, in `f64`, since they may be georeferenced.

use std::io::Cursor;

use super::scan::check_point_count;
use crate::geometry::Vector;
use crate::support::foreign;

/// Where a LAS 1.4 header points to its extended records.
const EXTENDED_RECORDS: std::ops::Range<usize> = 235..247;
const POINTS_AT_ONCE: u64 = 4096;

pub fn read_points(bytes: &[u8]) -> Result<Vec<Vector>, String> {
    let unreadable = |error: las::Error| format!("not a whole LAS or LAZ file ({error})");
    let mut bytes = bytes.to_vec();
    // They are not needed, and the reader would allocate whatever size they claim.
    if bytes.get(25) == Some(&4) {
        bytes.get_mut(EXTENDED_RECORDS).unwrap_or_default().fill(0);
    }
    foreign::decoded(|| {
        check_length(&bytes, &las::raw::Header::read_from(&bytes[..]).map_err(unreadable)?)?;
        let (mut reader, mut points) =
            (las::Reader::new(Cursor::new(bytes)).map_err(unreadable)?, Vec::new());
        while (points.len() as u64) < reader.header().number_of_points() {
            let some = reader.read_points(POINTS_AT_ONCE).map_err(unreadable)?;
            points.extend(
                some.x().zip(some.y()).zip(some.z()).map(|((x, y), z)| Vector::new(x, y, z)),
            );
        }
        Ok(points)
    })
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
    if is_whole {
        Ok(())
    } else {
        Err(format!(
            "its header promises {count} points, and the file is shorter than that, so it is truncated or damaged"
        ))
    }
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

/// No scan in metres is under a metre wide, and none in degrees is over a degree.
pub fn check_in_metres(points: &[Vector]) -> Result<(), String> {
    let Some(first) = points.first() else { return Ok(()) };
    let (low, high) = points
        .iter()
        .fold((*first, *first), |(low, high), point| (low.inf(point), high.sup(point)));
    let width = (high - low).xy().max();
    if 0.0 < width && width < 1.0 && first.x.abs() <= 360.0 && first.y.abs() <= 180.0 {
        return Err(format!(
            "its x and y span only {width:.5}, so they are degrees; project the scans and poses to metres, such as UTM"
        ));
    }
    Ok(())
}
