//! The one table model. Figures are formatted here, so every format shows the same digits.

use std::ops::Range;

use super::slices::Mean;
use crate::support::words::{percent, printable};

pub const NO_DATA: &str = "n/a";
/// Between columns of plain text.
pub const GAP: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// For anchors and LaTeX labels.
    pub id: &'static str,
    pub title: &'static str,
    /// The statistic and its unit, then each target's pair count and kind of evidence.
    pub notes: Vec<String>,
    /// The headings of the leading columns, which name the rows.
    pub keys: Vec<&'static str>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// From the outermost group to the column's own name. Unused levels are empty.
    pub headings: [String; 3],
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub keys: Vec<String>,
    pub cells: Vec<String>,
    pub is_gated: bool,
}

/// How a column's figures are written.
#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    /// A mean of counts.
    Rays,
    Share,
    Metres,
    Degrees,
    Ratio,
}

impl Unit {
    pub fn format(self, value: Option<f64>) -> String {
        let Some(value) = value else { return NO_DATA.into() };
        match self {
            Self::Share => percent(value),
            // A mean of 0.4 rays must not read as none.
            Self::Rays if value < 100.0 && value.fract() != 0.0 => format!("{value:.1}"),
            Self::Count | Self::Rays => format!("{value:.0}"),
            Self::Metres if value >= 1000.0 => format!("{value:.0}"),
            Self::Metres if value >= 100.0 => format!("{value:.1}"),
            Self::Metres | Self::Ratio => format!("{value:.3}"),
            Self::Degrees => format!("{value:.2}"),
        }
    }
}

/// Fills a table a column at a time, from one item for each row.
pub struct Builder<'a, T> {
    table: Table,
    items: &'a [T],
    group: String,
}

impl<'a, T> Builder<'a, T> {
    pub fn new(table: Table, items: &'a [T], name: impl Fn(&T) -> (Vec<String>, bool)) -> Self {
        let row = |(keys, is_gated)| Row { keys, cells: Vec::new(), is_gated };
        Self {
            table: Table { rows: items.iter().map(name).map(row).collect(), ..table },
            items,
            group: String::new(),
        }
    }

    /// Adds something that holds for this target alone.
    pub fn note(mut self, note: String) -> Self {
        self.table.notes.push(note);
        self
    }

    /// Puts the columns that follow under a heading.
    pub fn group(self, heading: &str) -> Self {
        Self { group: heading.into(), ..self }
    }

    pub fn figure(self, name: &str, unit: Unit, value: impl Fn(&T) -> Option<f64>) -> Self {
        self.column(name, |item| unit.format(value(item)))
    }

    pub fn count(self, name: &str, count: impl Fn(&T) -> usize) -> Self {
        self.figure(name, Unit::Count, |item| Some(count(item) as f64))
    }

    /// A mean, and beside it the interval if any row has one.
    pub fn mean(self, name: &str, unit: Unit, mean: impl Fn(&T) -> Option<Mean>) -> Self {
        let interval = |item: &T| mean(item)?.interval;
        let with_mean = self.figure(name, unit, |item| Some(mean(item)?.mean));
        if with_mean.items.iter().all(|item| interval(item).is_none()) {
            return with_mean;
        }
        with_mean.column("95% CI", |item| {
            interval(item)
                .map_or(NO_DATA.into(), |ends| ends.map(|end| unit.format(Some(end))).join("-"))
        })
    }

    fn column(mut self, name: &str, cell: impl Fn(&T) -> String) -> Self {
        self.table
            .columns
            .push(Column { headings: [String::new(), self.group.clone(), name.into()] });
        self.table
            .rows
            .iter_mut()
            .zip(self.items)
            .for_each(|(row, item)| row.cells.push(cell(item)));
        self
    }

    pub fn build(self) -> Table {
        self.table
    }
}

impl Table {
    pub fn new(
        id: &'static str,
        title: &'static str,
        keys: &[&'static str],
        notes: [String; 2],
    ) -> Self {
        Self {
            id,
            title,
            notes: notes.into(),
            keys: keys.into(),
            columns: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// The same table of several targets, each under its label. Rows join by their keys.
    pub fn side_by_side(tables: Vec<(&str, Table)>) -> Option<Self> {
        let first = &tables.first()?.1;
        let mut joined = Self {
            notes: first.notes[..1].into(),
            columns: Vec::new(),
            rows: Vec::new(),
            ..first.clone()
        };
        for (label, table) in tables {
            let (mut next, before) = (0, joined.columns.len());
            for Row { keys, cells, .. } in table.rows {
                let known = joined.rows.iter().position(|row| row.keys == keys);
                // A row of another offset goes after those that are there.
                let starts_group = !joined.rows.iter().any(|row| row.keys[0] == keys[0]);
                let position = known.unwrap_or(if starts_group { joined.rows.len() } else { next });
                if known.is_none() {
                    joined.rows.insert(
                        position,
                        Row { keys, cells: vec![NO_DATA.into(); before], is_gated: false },
                    );
                }
                joined.rows[position].cells.extend(cells);
                next = position + 1;
            }
            joined.notes.push(format!("{label}: {}", table.notes[1..].join(" ")));
            joined.columns.extend(table.columns);
            joined.columns[before..]
                .iter_mut()
                .for_each(|column| column.headings[0] = label.into());
            joined
                .rows
                .iter_mut()
                .for_each(|row| row.cells.resize(joined.columns.len(), NO_DATA.into()));
        }
        Some(joined)
    }

    /// Moves an offset that every row shares from its column to the note.
    pub fn without_shared_offset(mut self) -> Self {
        let Some(offset) = self.rows.first().map(|row| row.keys[0].clone()) else { return self };
        if self.keys[0] == "offset" && self.rows.iter().all(|row| row.keys[0] == offset) {
            self.keys.remove(0);
            self.rows.iter_mut().for_each(|row| drop(row.keys.remove(0)));
            self.notes[0] += &format!(" Offset {offset}.");
        }
        self
    }

    /// The levels of group headings that are in use, each as runs of columns under one heading.
    pub fn group_rows(&self) -> Vec<Vec<(&str, Range<usize>)>> {
        let used = (0..2)
            .filter(|&level| self.columns.iter().any(|column| !column.headings[level].is_empty()));
        used.map(|level| self.runs(level)).collect()
    }

    fn runs(&self, level: usize) -> Vec<(&str, Range<usize>)> {
        let mut end = 0;
        let runs = self.columns.chunk_by(|a, b| a.headings[..=level] == b.headings[..=level]);
        runs.map(|run| {
            end += run.len();
            (run[0].headings[level].as_str(), end - run.len()..end)
        })
        .collect()
    }

    /// The keys' headings, then each column's own name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.keys
            .iter()
            .copied()
            .chain(self.columns.iter().map(|column| column.headings[2].as_str()))
    }

    /// Each column's width in characters, keys first, wide enough for the headings above it.
    pub fn widths(&self) -> Vec<usize> {
        let width = |text: &str| textwrap::core::display_width(&printable(text));
        let mut widths: Vec<usize> = self.names().map(width).collect();
        for row in &self.rows {
            widths
                .iter_mut()
                .zip(row.texts())
                .for_each(|(widest, text)| *widest = width(text).max(*widest));
        }
        for (heading, run) in self.group_rows().into_iter().rev().flatten() {
            let spanned = &mut widths[self.keys.len()..][run];
            spanned[0] += width(heading).saturating_sub(span(spanned));
        }
        widths
    }

    /// Cuts it into tables that are at most `most` characters wide, between groups where it can.
    pub fn in_blocks(&self, most: usize) -> Vec<Self> {
        let block = |columns: Range<usize>| {
            let rows = self
                .rows
                .iter()
                .map(|row| Row { cells: row.cells[columns.clone()].into(), ..row.clone() });
            Self {
                rows: rows.collect(),
                columns: self.columns[columns.clone()].into(),
                notes: Vec::new(),
                keys: self.keys.clone(),
                ..*self
            }
        };
        let (mut blocks, mut start) = (Vec::new(), 0);
        let ends: Vec<Vec<usize>> = (0..3)
            .map(|level| self.runs(level).into_iter().map(|(_, run)| run.end).collect())
            .collect();
        while start < self.columns.len() {
            let furthest = |ends: &Vec<usize>| {
                let later = ends.iter().copied().filter(|&end| end > start);
                later.take_while(|&end| span(&block(start..end).widths()) <= most).last()
            };
            let end = ends.iter().find_map(furthest).unwrap_or(start + 1);
            blocks.push(block(start..end));
            start = end;
        }
        blocks
    }
}

impl Row {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().chain(&self.cells).map(String::as_str)
    }
}

/// The width of neighbouring columns, with the gaps between them.
pub fn span(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GAP * widths.len().saturating_sub(1)
}
