//! PCD scans in any of the three encodings, with fields of any type.

use pcd_rs::{DataKind, DynReader, Field, PcdMeta};

use super::scan::check_point_count;
use crate::geometry::Vector;
use crate::support::{foreign, limits, words};

pub fn read_points(bytes: &[u8]) -> Result<Vec<Vector>, String> {
    Ok(read_fields(bytes, ["x", "y", "z"])?.into_iter().map(Vector::from).collect())
}

/// The named fields of each point.
pub fn read_fields<const N: usize>(
    bytes: &[u8],
    names: [&str; N],
) -> Result<Vec<[f64; N]>, String> {
    let mut data = bytes;
    let header = PcdMeta::from_reader(&mut data)
        .map_err(|error| format!("its PCD header cannot be read ({error})"))?;
    // The reader leaves padding out of each record.
    let fields = header.field_defs.iter().filter(|field| !field.is_padding());
    let fields: Vec<&str> = fields.map(|field| field.name.as_str()).collect();
    let mut columns = [0; N];
    for (column, name) in columns.iter_mut().zip(names) {
        *column =
            fields.iter().position(|field| field.eq_ignore_ascii_case(name)).ok_or_else(|| {
                format!("it has no field `{name}`; its fields are {}", words::some_of(&fields))
            })?;
    }
    check_point_count(header.num_points as usize)?;
    if header.num_points == 0 {
        return Ok(Vec::new());
    }
    check_length(&header, data)?;
    foreign::decoded(|| {
        let records = DynReader::from_bytes(bytes)
            .map_err(|error| format!("its compressed points are damaged ({error})"))?;
        let mut rows = Vec::with_capacity(header.num_points as usize);
        for record in records {
            let record = record.map_err(|error| {
                let (point, count) = (rows.len() + 1, header.num_points);
                format!("point {point} of {count} is cut short or damaged ({error})")
            })?;
            rows.push(columns.map(|column| first_number(&record.0[column])));
        }
        Ok(rows)
    })
}

/// The reader allocates whatever sizes the file claims, so they are checked against its length.
fn check_length(header: &PcdMeta, data: &[u8]) -> Result<(), String> {
    let field_bytes =
        header.field_defs.iter().map(|field| field.kind.byte_size() as u128 * field.count as u128);
    let needed = field_bytes.sum::<u128>() * u128::from(header.num_points);
    let is_whole = match (header.data, data.as_chunks().0) {
        (DataKind::Ascii, _) => needed <= 8 * data.len() as u128,
        (DataKind::Binary, _) => needed <= data.len() as u128,
        (DataKind::BinaryCompressed, &[packed, unpacked, ..]) => {
            let [packed, unpacked] = [packed, unpacked].map(u32::from_le_bytes);
            (needed..=limits::SCAN_BYTES.into()).contains(&unpacked.into())
                && packed as usize <= data.len() - 8
        }
        (DataKind::BinaryCompressed, _) => false,
    };
    if is_whole { Ok(()) } else { Err(super::scan::shorter_than_promised(header.num_points)) }
}

fn first_number(field: &Field) -> f64 {
    match field {
        Field::I8(values) => values[0].into(),
        Field::I16(values) => values[0].into(),
        Field::I32(values) => values[0].into(),
        Field::I64(values) => values[0] as f64,
        Field::U8(values) => values[0].into(),
        Field::U16(values) => values[0].into(),
        Field::U32(values) => values[0].into(),
        Field::U64(values) => values[0] as f64,
        Field::F32(values) => values[0].into(),
        Field::F64(values) => values[0],
    }
}
