//! Text for a terminal: at most 100 columns, with colour codes that the stream may strip.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::{Page, arrays, finding_lines, grounds, scope};
use crate::findings::{Finding, Severity, Verdict};
use crate::report::Report;
use crate::report::table::{GAP, Table, span};
use crate::support::words::printable;

const WIDTH: usize = 100;
/// What the names in a row may take together, which leaves room for a heading and its figures.
const NAMES_WIDTH: usize = 54;
const HEADING_WIDTH: usize = 32;
pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn render(page: &Page) -> String {
    let mut tables = page.leading_tables();
    if page.details {
        tables.extend(page.detail_tables());
    }
    let mut blocks: Vec<String> = page.judged.iter().map(|report| opening(report)).collect();
    blocks.extend(tables.iter().map(table));
    blocks.extend(page.judged.map(diagnosis));
    blocks.join("\n")
}

fn opening(report: &Report) -> String {
    let arrays: String = arrays(report).iter().map(|line| paragraph("  ", line)).collect();
    let heading =
        if arrays.is_empty() { String::new() } else { format!("{BOLD}Arrays{BOLD:#}\n{arrays}\n") };
    heading + &paragraph("", &scope(report))
}

/// The findings, then the verdict's line.
pub fn diagnosis(report: &Report) -> String {
    let style = bold(match report.verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Magenta,
    });
    let verdict = report.verdict.to_string().to_uppercase();
    let mut blocks: Vec<String> = report.shown_findings().map(finding).collect();
    blocks.push(format!("{style}{verdict}{style:#} {}\n", grounds(report)));
    blocks.join("\n")
}

fn bold(colour: AnsiColor) -> Style {
    colour.on_default().bold()
}

/// Wraps `text`, with `lead` before its first line and as much space before the others.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(display_width(lead));
    let options = Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&printable(text), options) + "\n"
}

pub fn labelled(label: &str, text: &str) -> String {
    paragraph(&format!("  {DIM}{label:<8}{DIM:#}"), text)
}

fn finding(finding: &Finding) -> String {
    let style = bold(match finding.severity {
        Severity::Error => AnsiColor::Red,
        Severity::Inconclusive => AnsiColor::Magenta,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    });
    let heading = format!("{style}{}{style:#}{BOLD}[{}]{BOLD:#}\n", finding.severity, finding.code);
    let lines: String =
        finding_lines(finding).iter().map(|(label, text, _)| labelled(label, text)).collect();
    heading + &paragraph("  ", &finding.message) + &lines
}

pub fn table(table: &Table) -> String {
    let mut table = table.clone();
    let name_width = NAMES_WIDTH
        / table.keys.iter().filter(|key| !matches!(**key, "offset" | "")).count().max(1);
    table.rows.iter_mut().flat_map(|row| &mut row.keys).for_each(|name| shorten(name, name_width));
    table
        .columns
        .iter_mut()
        .flat_map(|column| &mut column.headings)
        .for_each(|heading| shorten(heading, HEADING_WIDTH));
    let gated =
        if table.rows.iter().any(|row| row.is_gated) { " * marks the gated row." } else { "" };
    let notes = paragraph("  ", &(table.notes.join(" ") + gated));
    let notes: String = notes.lines().map(|line| format!("{DIM}{line}{DIM:#}\n")).collect();
    let blocks: Vec<String> = table.in_blocks(WIDTH - GAP).iter().map(block).collect();
    format!("{BOLD}{}{BOLD:#}\n{}{notes}", table.title, blocks.join("\n"))
}

/// Keeps both ends of a long name, since names differ at either.
fn shorten(name: &mut String, width: usize) {
    *name = printable(name);
    if display_width(name) > width {
        // No character is over two columns wide.
        let kept = (width - 2) / if name.is_ascii() { 2 } else { 4 };
        let characters: Vec<char> = name.chars().collect();
        let (start, end) = (&characters[..kept], &characters[characters.len() - kept..]);
        *name = format!("{}..{}", String::from_iter(start), String::from_iter(end));
    }
}

fn block(table: &Table) -> String {
    let (widths, keys) = (table.widths(), table.keys.len());
    let line = |margin: &str, cells: Vec<String>| {
        format!("{margin}{}\n", cells.join(&" ".repeat(GAP)).trim_end())
    };
    let aligned = |texts: Vec<&str>| {
        let align = |(column, (text, width)): (usize, (&str, &usize))| {
            let padding = " ".repeat(width - display_width(text));
            if column < keys { format!("{text}{padding}") } else { padding + text }
        };
        texts.into_iter().zip(&widths).enumerate().map(align).collect()
    };
    let mut text = String::new();
    for groups in table.group_rows() {
        let mut cells = vec![" ".repeat(span(&widths[..keys]))];
        cells.extend(
            groups.into_iter().map(|(heading, run)| ruled(heading, span(&widths[keys..][run]))),
        );
        text += &line("  ", cells);
    }
    text += &line("  ", aligned(table.names().collect()));
    for row in &table.rows {
        text += &line(if row.is_gated { "* " } else { "  " }, aligned(row.texts().collect()));
    }
    text
}

/// A heading in the middle of a rule over its columns.
fn ruled(heading: &str, width: usize) -> String {
    let spare = width - display_width(heading);
    if heading.is_empty() || spare < 4 {
        return " ".repeat(spare) + heading;
    }
    format!("{} {heading} {}", "-".repeat(spare / 2 - 1), "-".repeat(spare - spare / 2 - 1))
}
