//! A numpy array, from an `.npy` file or a pickle: any plain number type, byte order or layout.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use crate::geometry::{Point, Transform, Vector, narrow};
use crate::support::words::joined;

/// More columns than any point has features, so the array must be transposed.
const MOST_COLUMNS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Float,
    Integer,
    Flag,
    Text,
    Other,
}

pub struct Array<'a> {
    element: TypeStr,
    element_bytes: usize,
    pub shape: Vec<usize>,
    is_fortran: bool,
    pub bytes: &'a [u8],
}

/// What an `.npy` file says of its array. Parsing it is slow, so it may be kept.
pub struct Header {
    element: TypeStr,
    shape: Vec<usize>,
    is_fortran: bool,
    length: usize,
}

impl Header {
    pub fn of_npy(file: &[u8]) -> Result<Self, String> {
        check_header_is_plain(file)?;
        let mut rest = file;
        let header = NpyHeader::from_reader(&mut rest)
            .map_err(|error| format!("not an .npy array: {error}"))?;
        let DType::Plain(element) = header.dtype() else { return Err(NOT_PLAIN.into()) };
        let shape = header.shape().iter().map(|&length| length as usize).collect();
        let is_fortran = header.order() == Order::Fortran;
        Ok(Self { element, shape, is_fortran, length: file.len() - rest.len() })
    }

    /// `file` is the one that this was read from.
    pub fn array<'a>(&self, file: &'a [u8]) -> Result<Array<'a>, String> {
        Array::new(self.element.clone(), self.shape.clone(), self.is_fortran, &file[self.length..])
    }
}

impl<'a> Array<'a> {
    pub fn new(
        element: TypeStr,
        shape: Vec<usize>,
        is_fortran: bool,
        bytes: &'a [u8],
    ) -> Result<Self, String> {
        if element.uses_pickled_array() {
            return Err("it is an object array, which would have to be unpickled; save numbers or a plain string".into());
        }
        let element_bytes = element.num_bytes().unwrap_or(usize::MAX);
        match shape.iter().try_fold(element_bytes, |bytes, &length| bytes.checked_mul(length)) {
            Some(needed) if needed == bytes.len() => {
                Ok(Self { element, element_bytes, shape, is_fortran, bytes })
            }
            _ => Err(format!(
                "its {} bytes do not fit the shape {shape:?}, so it is truncated or damaged",
                bytes.len()
            )),
        }
    }

    pub fn from_npy(bytes: &'a [u8]) -> Result<Self, String> {
        Header::of_npy(bytes)?.array(bytes)
    }

    /// As numpy prints it.
    pub fn shown_shape(&self) -> String {
        format!("({}{})", joined(&self.shape, ", "), if self.shape.len() == 1 { "," } else { "" })
    }

    pub fn kind(&self) -> Kind {
        match self.element.type_char() {
            TypeChar::Float => Kind::Float,
            TypeChar::Int | TypeChar::Uint => Kind::Integer,
            TypeChar::Bool => Kind::Flag,
            TypeChar::ByteStr | TypeChar::UnicodeStr => Kind::Text,
            _ => Kind::Other,
        }
    }

    /// How many elements it has.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// How far apart in storage the neighbours along each axis are.
    pub fn strides(&self) -> Vec<usize> {
        let faster_axes = |axis: usize| {
            if self.is_fortran { &self.shape[..axis] } else { &self.shape[axis + 1..] }
        };
        (0..self.shape.len()).map(|axis| faster_axes(axis).iter().product()).collect()
    }

    /// The positions in storage that `axes` span, in row-major order, with every other axis at 0.
    pub fn positions(&self, axes: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let strides = self.strides();
        axes.into_iter().fold(vec![0], |starts, axis| {
            let (length, stride) = (self.shape[axis], strides[axis]);
            let mut positions = Vec::with_capacity(starts.len() * length);
            for start in starts {
                positions.extend((0..length).map(|step| start + step * stride));
            }
            positions
        })
    }

    /// Every number, in row-major order.
    pub fn numbers(&self) -> Result<Vec<f64>, String> {
        let number = self.number_reader()?;
        Ok(self.every_position().into_iter().map(number).collect())
    }

    /// An empty array may have other axes of any length, which must not be walked.
    fn every_position(&self) -> Vec<usize> {
        if self.bytes.is_empty() { Vec::new() } else { self.positions(0..self.shape.len()) }
    }

    /// The first three columns of each row.
    pub fn rows(&self) -> Result<impl ExactSizeIterator<Item = Vector>, String> {
        let (rows, columns) = match self.shape[..] {
            [0] => (0, 3),
            [rows, columns @ 3..=MOST_COLUMNS] => (rows, columns),
            _ => {
                return Err(format!(
                    "expected N x 3 or a little wider, a row for each point, found the shape {}",
                    self.shown_shape()
                ));
            }
        };
        let number = self.number_reader()?;
        super::scan::check_point_count(rows)?;
        let (row_step, column_step) = if self.is_fortran { (1, rows) } else { (columns, 1) };
        Ok((0..rows)
            .map(move |row| Vector::from_fn(|axis, _| number(row * row_step + axis * column_step))))
    }

    /// The rows, mapped before they are rounded to `f32`.
    pub fn points(&self, transform: &Transform) -> Result<Vec<Point>, String> {
        Ok(self.rows()?.map(|row| narrow(&(*transform * row))).collect())
    }

    /// Its strings, or its integers written out.
    pub fn texts(&self) -> Result<Vec<String>, String> {
        let text = |bytes: &[u8]| {
            let text: String = match self.element.type_char() {
                TypeChar::ByteStr => String::from_utf8_lossy(bytes).into(),
                TypeChar::UnicodeStr => {
                    let character = |unit| {
                        char::from_u32(self.bits(unit) as u32)
                            .unwrap_or(char::REPLACEMENT_CHARACTER)
                    };
                    bytes.chunks(4).map(character).collect()
                }
                TypeChar::Uint => self.bits(bytes).to_string(),
                TypeChar::Int => signed(self.bits(bytes), self.element_bytes).to_string(),
                _ => {
                    return Err(format!(
                        "expected a string or an integer, found the type {}",
                        self.element
                    ));
                }
            };
            Ok(text.trim_end_matches('\0').into())
        };
        let element = |at: usize| &self.bytes[at * self.element_bytes..][..self.element_bytes];
        self.every_position().into_iter().map(|at| text(element(at))).collect()
    }

    /// The one string or integer that the array holds.
    pub fn text(&self) -> Result<String, String> {
        let wrong_shape =
            || format!("expected one string or integer, found the shape {}", self.shown_shape());
        if self.size() != 1 {
            return Err(wrong_shape());
        }
        self.texts()?.pop().ok_or_else(wrong_shape)
    }

    #[inline]
    fn bits(&self, bytes: &[u8]) -> u64 {
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        match (self.element.endianness(), bytes) {
            (Endianness::Big, _) => bytes.iter().fold(0, push),
            (_, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes.iter().rev().fold(0, push),
        }
    }

    /// Reads the number at a position in storage.
    pub fn number_reader(&self) -> Result<impl Fn(usize) -> f64, String> {
        let size = self.element_bytes;
        let from_bits: fn(u64, usize) -> f64 = match (self.element.type_char(), size) {
            (TypeChar::Float, 2) => |bits, _| half::f16::from_bits(bits as u16).into(),
            (TypeChar::Float, 4) => |bits, _| f32::from_bits(bits as u32).into(),
            (TypeChar::Float, 8) => |bits, _| f64::from_bits(bits),
            (TypeChar::Int, 1..=8) => |bits, size| signed(bits, size) as f64,
            (TypeChar::Uint | TypeChar::Bool, 1..=8) => |bits, _| bits as f64,
            _ => return Err(format!("expected numbers, found the type {}", self.element)),
        };
        // Nearly every cloud is of this type, so it is spared the call.
        let is_plain = self.kind() == Kind::Float && self.element.endianness() != Endianness::Big;
        let floats = self.bytes.as_chunks::<4>().0;
        Ok(move |position: usize| match size {
            4 if is_plain => f32::from_le_bytes(floats[position]).into(),
            _ => from_bits(self.bits(&self.bytes[position * size..][..size]), size),
        })
    }
}

fn signed(bits: u64, bytes: usize) -> i64 {
    let unused = 64 - 8 * bytes.clamp(1, 8);
    ((bits << unused) as i64) >> unused
}

const NOT_PLAIN: &str = "not a plain .npy array of numbers or text; structured arrays are not read";

/// npyz trusts a header's length, nesting and shape, so those are bounded first.
fn check_header_is_plain(bytes: &[u8]) -> Result<(), String> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ref rest @ ..]) => (u32::from_le_bytes([a, b, 0, 0]), rest),
        Some(&[_, _, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return Err("not an .npy array; write it with numpy".into()),
    };
    let header =
        rest.get(..length as usize).ok_or("the array's header is truncated")?.trim_ascii_end();
    let count = |kinds: &[u8]| header.iter().filter(|byte| kinds.contains(byte)).count();
    let is_plain = header.len() <= 256
        && count(b"{([") <= 2
        && count(b"0123456789") <= 18
        && count(b"xXjJ") == 0;
    if is_plain { Ok(()) } else { Err(NOT_PLAIN.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn array<'a>(
        element: &str,
        shape: &[usize],
        is_fortran: bool,
        bytes: &'a [u8],
    ) -> Result<Array<'a>, String> {
        Array::new(element.parse().unwrap(), shape.into(), is_fortran, bytes)
    }

    #[test]
    fn layouts_and_byte_orders_give_the_same_rows() {
        let by_rows = [1f32, 2.0, 3.0, -4.0, 5.0, 6.0].map(f32::to_le_bytes);
        let by_columns = [1i16, -4, 2, 5, 3, 6].map(i16::to_be_bytes);
        for array in [
            array("<f4", &[2, 3], false, by_rows.as_flattened()),
            array(">i2", &[2, 3], true, by_columns.as_flattened()),
        ] {
            let array = array.unwrap();
            assert_eq!(
                array.points(&Transform::IDENTITY).unwrap(),
                [[1.0, 2.0, 3.0], [-4.0, 5.0, 6.0]]
            );
            assert_eq!(array.numbers().unwrap(), [1.0, 2.0, 3.0, -4.0, 5.0, 6.0]);
        }
    }

    #[test]
    fn a_large_integer_id_is_exact() {
        let id = 315_966_265_259_836_001i64;
        assert_eq!(
            array("<i8", &[], false, &id.to_le_bytes()).unwrap().text().unwrap(),
            id.to_string()
        );
    }

    #[test]
    fn a_header_that_promises_too_much_is_refused() {
        assert!(array("<f4", &[usize::MAX, 3], false, &[]).is_err());
        assert!(Array::from_npy(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{").is_err());
    }
}
