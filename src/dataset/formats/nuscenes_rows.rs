//! Picks the few wanted rows out of a nuScenes table of gigabytes.
//!
//! Seven rows in eight belong to cameras and radars, and parsing them is most of the cost of a run.
//! So the file is searched, in parallel blocks, for one key of each row, and only rows whose value
//! for that key is wanted go to the JSON parser.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use memchr::memmem::Finder;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::support::error::{Error, InFile, Result};
use crate::support::files;

/// Small enough to be searched while it is still in the processor's cache.
const BLOCK_BYTES: u64 = 256 << 10;
/// Read on either side of a block, so that a row whose key is in the block is there whole.
const ROW_BYTES: u64 = 8 << 10;

/// Passes each row whose string field `key` is `wanted` through `keep`, in the file's order.
pub fn wanted_rows<Row: DeserializeOwned, Kept: Send>(
    path: &Path,
    key: &str,
    wanted: impl Fn(&[u8]) -> bool + Sync,
    keep: impl Fn(Row) -> Option<Kept> + Sync,
) -> Result<Vec<Kept>> {
    let (_, size) = files::open(path, u64::MAX).in_file(path)?;
    let quoted_key = format!("\"{key}\"");
    let finder = Finder::new(&quoted_key);
    let search = |reader: &mut Result<BlockReader>, block: u64| {
        let reader = reader.as_mut().map_err(|error| error.clone())?;
        let Block { bytes, own, start } = reader.read(block, size).in_file(path)?;
        let damaged = |offset: usize, problem: String| {
            let place = start + offset as u64;
            Error::in_file(
                path,
                format!("near byte {place}: {problem}; restore it from the dataset"),
            )
        };
        check_intact(bytes, &own, block == 0, start + own.end as u64 == size)
            .map_err(|(offset, problem)| damaged(offset, problem.into()))?;
        let mut kept = Vec::new();
        let hits = finder.find_iter(&bytes[own.start..]).map(|hit| own.start + hit);
        for hit in hits.take_while(|hit| own.contains(hit)) {
            if string_value(&bytes[hit + quoted_key.len()..]).is_some_and(&wanted) {
                kept.extend(keep(row_around(bytes, hit).map_err(|problem| damaged(hit, problem))?));
            }
        }
        Ok(kept)
    };
    let blocks: Vec<Result<Vec<Kept>>> = (0..size.div_ceil(BLOCK_BYTES).max(1))
        .into_par_iter()
        .map_init(
            || File::open(path).map(|file| BlockReader { file, bytes: Vec::new() }).in_file(path),
            search,
        )
        .collect();
    // In order, so that the error shown does not depend on the threads.
    let mut rows = Vec::with_capacity(blocks.iter().flatten().map(Vec::len).sum());
    for block in blocks {
        rows.extend(block?);
    }
    Ok(rows)
}

struct BlockReader {
    file: File,
    bytes: Vec<u8>,
}

struct Block<'a> {
    bytes: &'a [u8],
    /// The part of `bytes` that is not margin.
    own: Range<usize>,
    /// Where `bytes` starts in the file.
    start: u64,
}

impl BlockReader {
    fn read(&mut self, block: u64, size: u64) -> std::io::Result<Block<'_>> {
        let own = block * BLOCK_BYTES..size.min((block + 1) * BLOCK_BYTES);
        let (start, end) = (own.start.saturating_sub(ROW_BYTES), size.min(own.end + ROW_BYTES));
        self.bytes.resize((end - start) as usize, 0);
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut self.bytes)?;
        Ok(Block {
            bytes: &self.bytes,
            own: (own.start - start) as usize..(own.end - start) as usize,
            start,
        })
    }
}

/// Catches what an interrupted download leaves: a missing end, or a hole of zeros.
fn check_intact(
    bytes: &[u8],
    own: &Range<usize>,
    is_first: bool,
    is_last: bool,
) -> Result<(), (usize, &'static str)> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    if is_first && !text.starts_with(b"[") {
        return Err((0, "expected a JSON array of rows, in UTF-8"));
    }
    let closes = |rest: &[u8]| matches!(rest.trim_ascii_end().last(), Some(b'}' | b'['));
    if is_last && !text.strip_suffix(b"]").is_some_and(closes) {
        return Err((own.end, "the table is truncated"));
    }
    match memchr::memchr(0, &bytes[own.clone()]) {
        Some(offset) => Err((own.start + offset, "the table holds zero bytes")),
        None => Ok(()),
    }
}

/// The `value` in `: "value"`.
fn string_value(after_key: &[u8]) -> Option<&[u8]> {
    let value =
        after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    Some(&value[..memchr::memchr(b'"', value)?])
}

/// Parses from the brace before `inside`, or from an earlier one if that brace is part of a string.
fn row_around<Row: DeserializeOwned>(bytes: &[u8], inside: usize) -> Result<Row, String> {
    let mut problem = None;
    for brace in memchr::memrchr_iter(b'{', &bytes[..inside]) {
        let mut rows = serde_json::Deserializer::from_slice(&bytes[brace..]).into_iter();
        match rows.next() {
            Some(Ok(row)) if brace + rows.byte_offset() > inside => return Ok(row),
            Some(Err(error)) => problem = problem.or(Some(format!("{error} of the row"))),
            _ => break,
        }
    }
    Err(problem.unwrap_or_else(|| "a row has no beginning".into()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn pick(text: &[u8]) -> Result<Vec<Value>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        wanted_rows(file.path(), "kind", |kind| kind == b"lidar", Some)
    }

    fn table() -> Vec<Value> {
        let kind = |index: usize| if index.is_multiple_of(3) { "lidar" } else { "radar" };
        let row = |index| json!({ "name": "{a}".repeat(index % 4), "alias": "kind", "kind": kind(index), "index": [index] });
        (0..20_000).map(row).collect()
    }

    #[test]
    fn picks_what_a_whole_parse_picks_across_blocks_and_layouts() {
        let rows = table();
        let expected: Vec<_> = rows.iter().filter(|row| row["kind"] == "lidar").cloned().collect();
        assert_eq!(pick(&serde_json::to_vec(&rows).unwrap()).unwrap(), expected);
        let windows = format!("\u{feff}{:#}\n", json!(rows)).replace('\n', "\r\n");
        assert_eq!(pick(windows.as_bytes()).unwrap(), expected);
        assert_eq!(pick(b"[]").unwrap().len(), 0);
    }

    #[test]
    fn damage_is_refused() {
        let mut text = serde_json::to_vec(&table()).unwrap();
        for (cut, problem) in [(&text[..text.len() - 2], "truncated"), (&text[..0], "JSON array")] {
            assert!(pick(cut).unwrap_err().to_string().contains(problem));
        }
        text[600_000..604_096].fill(0);
        assert!(pick(&text).unwrap_err().to_string().contains("near byte 600000"));
    }
}
