//! LaTeX tables that need only the booktabs package.

use super::Page;
use super::wording::{coverage, grounds};
use crate::report::table::{INTERVAL, Row, Ruler, Table};
use crate::support::words::{joined, printable};

/// In tenths of a point, at the font's size below. A narrow table may have its columns closer.
const NARROW: Ruler = Ruler { width: estimated_width, gap: 40 };
const WIDE: Ruler = Ruler { gap: 80, ..NARROW };
/// What fits one column of a two-column paper, and its whole page.
const COLUMN: usize = 2250;
const PAGE: usize = 4500;
/// What fits the height of a page. A longer table is continued in another float.
const MOST_ROWS: usize = 44;
/// The size is fixed, so that a table fits whatever the paper's own is.
const FONT: &str = r"\fontsize{8}{9.5}\selectfont";
/// Box 0, shrunk to the text's width where graphicx is loaded, and centred over it where not.
const FITTED: &str = concat!(
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
    r"\makebox[\linewidth]{\usebox0}"
);

pub fn render(page: &Page) -> String {
    let mut text = String::from(
        "% Written by lidar-audit. It needs \\usepackage{booktabs}, and graphicx can shrink a wide table.\n",
    );
    if let Some(report) = page.judged {
        let (verdict, coverage) = (report.verdict, printable(&coverage(report)));
        text += &format!("% Verdict: {verdict} {} {coverage}\n", grounds(report));
    }
    let mut tables = [page.paper_tables(), page.pair_tables()].concat();
    if page.details {
        tables.extend(page.detail_tables());
    }
    for (number, float) in (1..).zip(tables.iter().flat_map(floats)) {
        text += &float;
        // LaTeX can hold back only so many floats.
        if number % 16 == 0 {
            text += "\\clearpage\n";
        }
    }
    text
}

/// Of Computer Modern, which is wider than Times.
fn estimated_width(text: &str) -> usize {
    let width = |character: char| match character {
        'i' | 'j' | 'l' | 'f' | '.' | ',' | ':' | '\'' => 26,
        'r' | 's' | 't' | ' ' | '(' | ')' => 34,
        'a' | 'c' | 'e' | 'g' | 'o' | 'z' | '/' | '-' | '0'..='9' => 43,
        'm' | 'w' | '%' | 'A'..='Z' => 71,
        ' '..='~' | 'À'..='ÿ' => 48,
        _ => 400,
    };
    text.chars().map(width).sum()
}

fn floats(table: &Table) -> Vec<String> {
    let is_narrow = table.width(NARROW) <= COLUMN;
    let padding = if is_narrow { NARROW } else { WIDE }.gap / 20;
    let blocks = table.in_blocks(PAGE, WIDE);
    let rows_each = (MOST_ROWS / blocks.len().max(1)).saturating_sub(3).max(4);
    let float = |start: usize| {
        let rows = start..table.rows.len().min(start + rows_each);
        let tabulars = blocks.iter().map(|block| {
            let tabular = tabular(block, &block.rows[rows.clone()], is_narrow);
            if is_narrow { tabular + "\n" } else { format!("\\sbox0{{%\n{tabular}}}%\n{FITTED}\n") }
        });
        let title = escaped(&table.title);
        let caption = if start == 0 {
            let notes = escaped(&table.notes.join(" ").replace('`', ""));
            format!(
                "\\caption[{{{title}}}]{{\\textbf{{{title}.}} {notes}}}\n\\label{{tab:{}}}",
                table.id
            )
        } else {
            format!("\\caption[{{{title}}}]{{\\textbf{{{title}}}, continued.}}")
        };
        let footnotes = match &table.footnotes()[..] {
            [] => String::new(),
            all => {
                format!("\\par\\smallskip\n{{\\raggedright {}\\par}}\n", escaped(&all.join(" ")))
            }
        };
        let kind = if is_narrow { "table" } else { "table*" };
        format!(
            "\n\\begin{{{kind}}}[tp]\n\\centering\n{caption}\n\\smallskip{FONT}\\setlength{{\\tabcolsep}}{{{padding}pt}}\n{}{footnotes}\\end{{{kind}}}\n",
            joined(tabulars, "\\par\\medskip\n")
        )
    };
    (0..table.rows.len()).step_by(rows_each).map(float).collect()
}

/// A narrow table is spread over its column, and a wide one keeps its own width.
fn tabular(table: &Table, rows: &[Row], is_narrow: bool) -> String {
    let (keys, columns) = (table.keys.len(), table.columns.len());
    let line = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
    let layout = "l".repeat(keys) + &"r".repeat(columns);
    let (begin, end, width) = if is_narrow {
        (r"{tabular*}{\linewidth}{@{\extracolsep{\fill}}", "{tabular*}", r"\linewidth".into())
    } else {
        ("{tabular}{@{}", "{tabular}", format!("{}pt", table.width(WIDE) * 9 / 100))
    };
    let mut text = format!("\\begin{begin}{layout}@{{}}}}\n\\toprule\n");
    if let groups @ [_, ..] = &table.groups()[..] {
        let headings = groups.iter().map(|(heading, run)| {
            let alignment = if run.len() == 1 { "r@{}" } else { "c" };
            format!("\\multicolumn{{{}}}{{{alignment}}}{{{}}}", run.len(), escaped(heading))
        });
        text += &line(std::iter::repeat_n(String::new(), keys).chain(headings).collect());
        let named = groups.iter().filter(|(heading, _)| !heading.is_empty());
        text.extend(named.map(|(_, run)| {
            format!("\\cmidrule(l){{{}-{}}}\n", keys + run.start + 1, keys + run.end)
        }));
    }
    // In a column's name or a figure, a dash is a minus sign or joins the ends of an interval.
    let dashed = |text: &str| escaped(text).replace('-', "--");
    text += &line(table.names().map(dashed).collect());
    for (index, row) in rows.iter().enumerate() {
        if index == 0 || row.section.is_some() {
            text += "\\midrule\n";
        } else if rows[index - 1].keys[..keys - 1] != row.keys[..keys - 1] {
            text += "\\addlinespace\n";
        }
        if let Some(section) = &row.section {
            // A box of no width, so that a long heading wraps and does not widen the last column.
            text += &format!(
                "\\multicolumn{{{}}}{{@{{}}l}}{{\\makebox[0pt][l]{{\\parbox[t]{{{width}}}{{\\raggedright\\textbf{{{}}}: {}\\strut}}}}}} \\\\\n",
                keys + columns,
                escaped(&section.name),
                dashed(&section.basis)
            );
        }
        let mut names = Vec::from_iter(row.keys.iter().map(|key| escaped(key)));
        if row.is_gated {
            names[keys - 1] += "\\rlap{*}";
        } else if row.keys[0] == INTERVAL {
            names[0].insert_str(0, "\\quad ");
        }
        text += &line(names.into_iter().chain(row.cells.iter().map(|cell| dashed(cell))).collect());
    }
    format!("{text}\\bottomrule\n\\end{end}")
}

fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '&' | '%' | '$' | '#' | '{' | '}' => safe.extend(['\\', character]),
            // A long path has no other place to break.
            '_' => safe += "\\_\\allowbreak{}",
            '/' if safe.len() > 8 => safe += "/\\allowbreak{}",
            '\\' => safe += "\\textbackslash{}",
            '~' => safe += "\\textasciitilde{}",
            '^' => safe += "\\textasciicircum{}",
            '<' => safe += "\\textless{}",
            '>' => safe += "\\textgreater{}",
            '|' => safe += "\\textbar{}",
            // At the start of a row, these would be read as options of the line break before it.
            '[' | ']' | '*' | '(' if safe.is_empty() => safe.extend(['{', character, '}']),
            '-' if safe.ends_with('-') => safe += "{}-",
            ' '..='~' => safe.push(character),
            // The letters that pdflatex sets with its default fonts.
            'À'..='ÿ' if !"ÐðÞþ".contains(character) => safe.push(character),
            _ => safe += &format!("(U+{:04X})", u32::from(character)),
        }
    }
    safe
}
