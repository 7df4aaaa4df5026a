//! Text for a terminal, with colour codes that the stream may strip. It fits 100 columns, but for
//! the verdict, which is one line so that `tail -n 1` gives all of it.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::Page;
use super::wording::{arrays, coverage, finding_lines, grounds, scope};
use crate::findings::{Finding, Severity, Verdict};
use crate::report::table::{Ruler, Table};
use crate::report::{Report, overview};
use crate::support::words::printable;

const WIDTH: usize = 100;
/// What the names in a row may take together, which leaves room for its figures.
const NAMES_WIDTH: usize = 64;
const CHARACTERS: Ruler = Ruler { width: display_width, gap: 2 };
pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn render(page: &Page) -> String {
    let mut blocks = Vec::new();
    let mut tables = Vec::new();
    if let Some(report) = page.judged {
        let lines: String = arrays(report, page.details).iter().map(|line| hanging(line)).collect();
        blocks.extend((!lines.is_empty()).then(|| format!("{BOLD}Arrays{BOLD:#}\n{lines}")));
        blocks.extend(report.shown_findings().map(finding));
        match overview::table(report) {
            Some(mut checks) => {
                checks.notes.insert(0, scope(report));
                tables.push(checks);
            }
            None => blocks.push(paragraph("", &scope(report))),
        }
    }
    // With no convention to judge, the answer is what each convention would do.
    if tables.is_empty() || page.details {
        tables.extend(page.paper_tables());
    }
    tables.extend(page.pair_tables());
    if page.details {
        tables.extend(page.detail_tables());
    }
    blocks.extend(tables.iter().map(table));
    blocks.extend(page.judged.map(verdict));
    blocks.join("\n")
}

/// The findings, then the verdict's line.
#[cfg_attr(not(feature = "python"), expect(dead_code))]
pub fn diagnosis(report: &Report) -> String {
    Vec::from_iter(report.shown_findings().map(finding).chain([verdict(report)])).join("\n")
}

fn verdict(report: &Report) -> String {
    let style = bold(match report.verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Magenta,
    });
    let verdict = report.verdict.to_string().to_uppercase();
    format!("{style}{verdict}{style:#} {} {}\n", grounds(report), printable(&coverage(report)))
}

fn bold(colour: AnsiColor) -> Style {
    colour.on_default().bold()
}

/// Wraps `text`, with `lead` before its first line and as much space before the others.
pub fn paragraph(lead: &str, text: &str) -> String {
    wrapped(lead, &" ".repeat(display_width(lead)), text)
}

/// One item of a list.
fn hanging(text: &str) -> String {
    wrapped("  ", "      ", text)
}

fn wrapped(lead: &str, indent: &str, text: &str) -> String {
    let options = Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(indent)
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

fn styled(style: Style, text: &str) -> String {
    text.lines().map(|line| format!("{style}{line}{style:#}\n")).collect()
}

pub fn table(table: &Table) -> String {
    let mut table = table.clone();
    // The widest column of names gives way to the others.
    let widths = &table.widths(CHARACTERS)[..table.keys.len()];
    let others = widths.iter().sum::<usize>() - widths.iter().max().unwrap_or(&0);
    let name_width = NAMES_WIDTH.saturating_sub(others).clamp(NAMES_WIDTH / 3, 40);
    table.rows.iter_mut().flat_map(|row| &mut row.keys).for_each(|name| shorten(name, name_width));
    let blocks: Vec<String> = table.in_blocks(WIDTH - 2, CHARACTERS).iter().map(block).collect();
    let remarks: String = table.remarks().iter().map(|text| paragraph("  ", text)).collect();
    styled(BOLD, &paragraph("", &table.title)) + &blocks.join("\n") + &styled(DIM, &remarks)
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
    let (widths, keys) = (table.widths(CHARACTERS), table.keys.len());
    let line = |margin: &str, cells: Vec<String>| {
        format!("{margin}{}\n", cells.join(&" ".repeat(CHARACTERS.gap)).trim_end())
    };
    let aligned = |texts: Vec<&str>| {
        let align = |(column, (text, width)): (usize, (&str, &usize))| {
            let padding = " ".repeat(width - display_width(text));
            if column < keys { format!("{text}{padding}") } else { padding + text }
        };
        texts.into_iter().zip(&widths).enumerate().map(align).collect()
    };
    let mut text = String::new();
    if let groups @ [_, ..] = &table.groups()[..] {
        let mut cells = vec![" ".repeat(CHARACTERS.span(&widths[..keys]))];
        cells.extend(
            groups.iter().map(|(heading, run)| {
                ruled(heading, CHARACTERS.span(&widths[keys..][run.clone()]))
            }),
        );
        text += &line("  ", cells);
    }
    text += &line("  ", aligned(table.names().collect()));
    for row in &table.rows {
        if let Some(section) = &row.section {
            text += &styled(BOLD, &paragraph("", &format!("{}: {}", section.name, section.basis)));
        }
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
