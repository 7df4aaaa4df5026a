//! Feather tables, in which Argoverse 2 keeps its scans, poses and boxes.

use std::io::Cursor;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float16Type, Float32Type, Float64Type, Int32Type, Int64Type, UInt8Type, UInt64Type,
};
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch};

use super::pose::StoredPose;
use super::scan::check_point_count;
use crate::support::{files, foreign, limits};

pub struct Feather(Vec<RecordBatch>);

impl Feather {
    pub fn open(path: &Path) -> Result<Self, String> {
        Self::read(&files::read_bytes(path, limits::SCAN_BYTES).map_err(|error| error.to_string())?)
    }

    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let unreadable = |error| format!("not a whole Feather table ({error})");
        // The reader allocates whatever size the footer claims.
        let footer = bytes.last_chunk().map(|end| arrow_ipc::reader::read_footer_length(*end));
        if footer.transpose().map_err(unreadable)?.is_none_or(|length| length > bytes.len()) {
            return Err("not a whole Feather table (it is shorter than its footer)".into());
        }
        foreign::decoded(|| {
            let (mut batches, mut rows) = (Vec::new(), 0);
            for batch in arrow_ipc::reader::FileReader::try_new(Cursor::new(bytes), None)
                .map_err(unreadable)?
            {
                let batch = batch.map_err(unreadable)?;
                rows += batch.num_rows();
                check_point_count(rows)?;
                batches.push(batch);
            }
            Ok(Self(batches))
        })
    }

    /// One column, over all record batches.
    fn column<T: Clone>(
        &self,
        name: &str,
        read: impl Fn(&dyn Array) -> Option<Vec<T>>,
    ) -> Result<Vec<T>, String> {
        let parts: Option<Vec<_>> =
            self.0.iter().map(|batch| read(batch.column_by_name(name)?)).collect();
        parts
            .map(|parts| parts.concat())
            .ok_or_else(|| format!("the column `{name}` is missing, or of another type"))
    }

    /// A null is NaN.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, String> {
        fn widened<T: ArrowPrimitiveType<Native: Into<f64>>>(
            array: &dyn Array,
        ) -> Option<Vec<f64>> {
            Some(
                array
                    .as_primitive_opt::<T>()?
                    .iter()
                    .map(|value| value.map_or(f64::NAN, Into::into))
                    .collect(),
            )
        }
        self.column(name, |array| {
            widened::<Float16Type>(array)
                .or_else(|| widened::<Float32Type>(array))
                .or_else(|| widened::<Float64Type>(array))
        })
    }

    pub fn integers(&self, name: &str) -> Result<Vec<i64>, String> {
        fn cast<T: ArrowPrimitiveType<Native: TryInto<i64>>>(
            array: &dyn Array,
        ) -> Option<Vec<i64>> {
            array.as_primitive_opt::<T>()?.values().iter().map(|&one| one.try_into().ok()).collect()
        }
        let casts = [cast::<Int64Type>, cast::<UInt64Type>, cast::<Int32Type>, cast::<UInt8Type>];
        self.column(name, |array| casts.iter().find_map(|cast| cast(array)))
    }

    pub fn texts(&self, name: &str) -> Result<Vec<String>, String> {
        let owned = |text: Option<&str>| text.unwrap_or_default().to_owned();
        self.column(name, |array| {
            let large = || Some(array.as_string_opt::<i64>()?.iter().map(owned).collect());
            array
                .as_string_opt::<i32>()
                .map(|texts| texts.iter().map(owned).collect())
                .or_else(large)
        })
    }

    /// From the columns that Argoverse 2 gives a pose in every table.
    pub fn poses(&self) -> Result<Vec<Result<StoredPose, String>>, String> {
        let columns = ["qw", "qx", "qy", "qz", "tx_m", "ty_m", "tz_m"]
            .iter()
            .map(|name| self.numbers(name))
            .collect::<Result<Vec<_>, _>>()?;
        let pose = |row: usize| {
            StoredPose::from_quaternion(
                [0, 1, 2, 3].map(|at| columns[at][row]),
                [4, 5, 6].map(|at| columns[at][row]),
            )
        };
        Ok((0..columns[0].len()).map(pose).collect())
    }
}
