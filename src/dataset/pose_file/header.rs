//! Which column of a pose file holds what.

use super::cells::{SEPARATORS, split};
use crate::support::words;

const POSE_COLUMNS: [&str; 7] = ["qx", "qy", "qz", "qw", "x", "y", "z"];

pub struct Header {
    pub width: usize,
    /// In the order of `POSE_COLUMNS`.
    pub pose: [usize; 7],
    /// The column, and its units in a second if its name says.
    pub time: Option<(usize, Option<f64>)>,
    pub scan: Option<usize>,
}

pub const TUM: Header =
    Header { width: 8, pose: [4, 5, 6, 7, 1, 2, 3], time: Some((0, None)), scan: None };

impl Header {
    /// `None` for a line that is no header. One that names most columns, or names them in unknown
    /// words, is refused, since its rows would otherwise be taken for TUM's.
    pub fn of(line: &str) -> Result<Option<Self>, String> {
        let line = line.rsplit_once(": ").map_or(line, |(_, names)| names);
        let plain = |cell: &String| {
            cell.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
        };
        // A header in a comment need not be separated as the rows are.
        let mut splits = SEPARATORS.into_iter().flat_map(|separator| split([line], separator));
        let names: Vec<String> =
            splits.find(|cells| cells.len() > 3).iter().flatten().map(plain).collect();
        let find = |spellings: &[String]| names.iter().position(|name| spellings.contains(name));
        let pose = POSE_COLUMNS.map(|name| {
            let axis = &name[name.len() - 1..];
            // The last of each are EuRoC's: `q_RS_w` and `p_RS_R_x`.
            let prefixes: &[&str] = if name.len() == 2 {
                &["q", "quat", "quaternion", "orientation", "qrs"]
            } else {
                &["", "t", "p", "pos", "position", "prsr"]
            };
            find(&Vec::from_iter(
                prefixes
                    .iter()
                    .flat_map(|prefix| [format!("{prefix}{axis}"), format!("{prefix}{axis}m")]),
            ))
        });
        let missing: Vec<_> = POSE_COLUMNS
            .iter()
            .zip(pose)
            .filter(|(_, column)| column.is_none())
            .map(|(name, _)| name)
            .collect();
        let count =
            |axis| names.iter().filter(|name| name.trim_end_matches('m').ends_with(axis)).count();
        let names_a_pose =
            count('w') >= 1 && ['x', 'y', 'z'].into_iter().all(|axis| count(axis) >= 2);
        if missing.len() > 4 && !names_a_pose {
            return Ok(None);
        }
        if !missing.is_empty() {
            return Err(format!(
                "the header has no column {}; it needs x y z (in metres) and qx qy qz qw",
                words::joined(missing, ", ")
            ));
        }
        if let Some(twice) = pose
            .iter()
            .flatten()
            .map(|&column| &names[column])
            .find(|name| names.iter().filter(|other| other == name).count() > 1)
        {
            return Err(format!("the header names `{twice}` twice; keep one"));
        }
        let units = [
            ("", None),
            ("s", Some(1.0)),
            ("sec", Some(1.0)),
            ("ms", Some(1e3)),
            ("us", Some(1e6)),
            ("ns", Some(1e9)),
        ];
        let time = |(unit, per_second)| {
            Some((
                find(&["time", "timestamp", "stamp", "t"].map(|name| format!("{name}{unit}")))?,
                per_second,
            ))
        };
        Ok(Some(Self {
            width: names.len(),
            pose: pose.map(Option::unwrap_or_default),
            time: units.into_iter().find_map(time),
            scan: find(&["scan", "file", "filename"].map(String::from)),
        }))
    }

    /// Whether a row that lacks its last, empty cells still has all that are read.
    pub fn ends_before(&self, width: usize) -> bool {
        width < self.width
            && self
                .pose
                .into_iter()
                .chain(self.time.map(|(column, _)| column))
                .chain(self.scan)
                .all(|column| column < width)
    }
}
