//! The one table model. Figures are formatted here, so every format shows the same digits.

use std::ops::Range;

use super::slices::Mean;
use crate::support::words::{percent, printable};

pub const NO_DATA: &str = "n/a";
pub const INTERVAL: &str = "95% CI";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// For anchors and LaTeX labels.
    pub id: String,
    pub title: String,
    /// The caption: the statistic and its unit, then what the table rests on.
    pub notes: Vec<String>,
    /// What the names of some rows mean.
    pub legend: Vec<String>,
    /// The headings of the leading columns, which name the rows.
    pub keys: Vec<&'static str>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// The heading that it shares with its neighbours; empty if there is none.
    pub group: String,
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row {
    /// The section that starts at this row.
    pub section: Option<Section>,
    pub keys: Vec<String>,
    pub cells: Vec<String>,
    pub is_gated: bool,
}

/// The heading over one target's rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    pub name: String,
    /// What those rows rest on.
    pub basis: String,
}

/// How a column's figures are written.
#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    /// A mean of counts.
    Rays,
    Share,
    /// A share without the percent sign, which the title gives.
    Percent,
    Metres,
    Degrees,
    Ratio,
}

impl Unit {
    pub fn format(self, value: Option<f64>) -> String {
        let Some(value) = value else { return NO_DATA.into() };
        match self {
            Self::Share => percent(value),
            Self::Percent => percent(value).replace('%', ""),
            // A mean of 0.4 rays must not read as none.
            Self::Rays if value < 100.0 && value.fract() != 0.0 => format!("{value:.1}"),
            Self::Count | Self::Rays => format!("{value:.0}"),
            Self::Metres if value >= 1000.0 => format!("{value:.0}"),
            Self::Metres if value >= 100.0 => format!("{value:.1}"),
            Self::Metres if value >= 10.0 => format!("{value:.2}"),
            Self::Metres | Self::Ratio => format!("{value:.3}"),
            Self::Degrees => format!("{value:.2}"),
        }
    }

    pub fn interval(self, ends: Option<[f64; 2]>) -> String {
        ends.map_or(NO_DATA.into(), |ends| ends.map(|end| self.format(Some(end))).join("-"))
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
        let row = |(keys, is_gated)| Row { keys, is_gated, ..Row::default() };
        Self {
            table: Table { rows: items.iter().map(name).map(row).collect(), ..table },
            items,
            group: String::new(),
        }
    }

    /// Adds a sentence to the caption.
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
        with_mean.column(INTERVAL, |item| unit.interval(interval(item)))
    }

    pub fn column(mut self, name: &str, cell: impl Fn(&T) -> String) -> Self {
        self.table.columns.push(Column { group: self.group.clone(), name: name.into() });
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
    pub fn new(id: &str, title: &str, keys: &[&'static str], notes: [String; 2]) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            notes: notes.into(),
            keys: keys.into(),
            ..Self::default()
        }
    }

    /// The legend, with the meaning of the star if a row has one.
    pub fn footnotes(&self) -> Vec<&str> {
        let star = self.rows.iter().any(|row| row.is_gated).then_some("* What the pipeline does.");
        star.into_iter().chain(self.legend.iter().map(String::as_str)).collect()
    }

    /// The caption and the footnotes, as a paragraph each if there are any.
    pub fn remarks(&self) -> Vec<String> {
        let paragraphs = [self.notes.join(" "), self.footnotes().join(" ")];
        paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect()
    }

    /// Moves an offset that every row shares from its column to the note.
    pub fn without_shared_offset(mut self) -> Self {
        let Some(offset) = self.rows.first().map(|row| row.keys[0].clone()) else { return self };
        if self.keys[0] == "offset" && self.rows.iter().all(|row| row.keys[0] == offset) {
            self.keys.remove(0);
            self.rows.iter_mut().for_each(|row| drop(row.keys.remove(0)));
            self.notes[0] += &format!(" The offset is {offset}.");
        }
        self
    }

    /// The runs of columns under one heading; none if no column has a heading.
    pub fn groups(&self) -> Vec<(&str, Range<usize>)> {
        if self.columns.iter().all(|column| column.group.is_empty()) {
            return Vec::new();
        }
        let mut end = 0;
        let runs = self.columns.chunk_by(|a, b| a.group == b.group);
        runs.map(|run| {
            end += run.len();
            (run[0].group.as_str(), end - run.len()..end)
        })
        .collect()
    }

    /// The keys' headings, then each column's own name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().copied().chain(self.columns.iter().map(|column| column.name.as_str()))
    }

    /// Each column's width, keys first, wide enough for the heading above it.
    pub fn widths(&self, ruler: Ruler) -> Vec<usize> {
        let width = |text: &str| (ruler.width)(&printable(text));
        let mut widths: Vec<usize> = self.names().map(width).collect();
        for row in &self.rows {
            widths
                .iter_mut()
                .zip(row.texts())
                .for_each(|(widest, text)| *widest = width(text).max(*widest));
        }
        for (heading, run) in self.groups() {
            let spanned = &mut widths[self.keys.len()..][run];
            spanned[0] += width(heading).saturating_sub(ruler.span(spanned));
        }
        widths
    }

    pub fn width(&self, ruler: Ruler) -> usize {
        ruler.span(&self.widths(ruler))
    }

    /// Cuts it into tables that are at most `most` wide, between groups where it can.
    pub fn in_blocks(&self, most: usize, ruler: Ruler) -> Vec<Self> {
        let block = |columns: Range<usize>| {
            let rows = self
                .rows
                .iter()
                .map(|row| Row { cells: row.cells[columns.clone()].into(), ..row.clone() });
            Self {
                rows: rows.collect(),
                columns: self.columns[columns.clone()].into(),
                keys: self.keys.clone(),
                ..Self::default()
            }
        };
        let (mut blocks, mut start) = (Vec::new(), 0);
        let ends: [Vec<usize>; 2] = [
            self.groups().into_iter().map(|(_, run)| run.end).collect(),
            (1..=self.columns.len()).collect(),
        ];
        while start < self.columns.len() {
            let furthest = |ends: &Vec<usize>| {
                let later = ends.iter().copied().filter(|&end| end > start);
                later.take_while(|&end| block(start..end).width(ruler) <= most).last()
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

/// How a format measures text.
#[derive(Clone, Copy)]
pub struct Ruler {
    pub width: fn(&str) -> usize,
    /// Between two columns.
    pub gap: usize,
}

impl Ruler {
    /// The width of neighbouring columns, with the gaps between them.
    pub fn span(self, widths: &[usize]) -> usize {
        widths.iter().sum::<usize>() + self.gap * widths.len().saturating_sub(1)
    }
}
