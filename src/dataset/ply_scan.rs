//! PLY scans, as text or in either byte order. The points are the vertices.

use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult, PropertyType};

use super::scan::check_point_count;
use crate::geometry::Vector;
use crate::support::words;

const AXES: [&str; 3] = ["x", "y", "z"];

struct Vertex(Vector);

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self(Vector::zeros())
    }

    fn set_property(&mut self, name: &str, value: Property) -> PropertyAccessResult {
        let Some(axis) = AXES.iter().position(|axis| axis.eq_ignore_ascii_case(name)) else {
            return PropertyAccessResult::Ignored;
        };
        self.0[axis] = match value {
            Property::Double(value) => value,
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            narrower => narrower.to_f32_lossy().map_or(f64::NAN, f64::from),
        };
        PropertyAccessResult::Set
    }
}

pub fn read_points(bytes: &[u8]) -> Result<Vec<Vector>, String> {
    // The parser's further lines quote the file and its own grammar.
    let unreadable = |error: ParseError| {
        let error = error.to_string();
        format!("not a whole PLY file ({})", error.lines().next().unwrap_or_default())
    };
    let (parser, mut reader) = (Parser::<Vertex>::new(), Reader::new(bytes));
    let header = parser.read_header(&mut reader).map_err(unreadable)?;
    let vertices = header.elements.get("vertex").ok_or("it has no element `vertex`")?;
    let scalars = vertices.properties.values();
    let scalars = scalars.filter(|property| matches!(property.data_type, PropertyType::Scalar(_)));
    let names: Vec<&str> = scalars.map(|property| property.name.as_str()).collect();
    let lacks = |axis: &&str| !names.iter().any(|name| name.eq_ignore_ascii_case(axis));
    if let Some(axis) = AXES.into_iter().find(lacks) {
        let names = words::some_of(&names);
        return Err(format!("it has no property `{axis}`; its vertices have {names}"));
    }
    let mut read = |element| {
        let rows = parser.read_payload_for_element(&mut reader, element, &header);
        rows.map_err(unreadable)
    };
    let earlier = header.elements.values().take_while(|element| element.name != vertices.name);
    for element in earlier.filter(|element| !element.properties.is_empty()) {
        check_point_count(element.count)?;
        read(element)?;
    }
    check_point_count(vertices.count)?;
    Ok(read(vertices)?.into_iter().map(|vertex| vertex.0).collect())
}
