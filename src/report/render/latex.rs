//! LaTeX tables that need only the booktabs package.

use super::{Page, grounds};
use crate::report::table::{Table, span};
use crate::support::words::{joined, printable};

/// About what fits one column of text in `footnotesize`, and a two-column page in `scriptsize`.
const NARROW_CHARACTERS: usize = 100;
const WIDE_CHARACTERS: usize = 170;
/// Box 0, shrunk to the text's width where graphicx is loaded, and centred over it where not.
const FITTED: &str = concat!(
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
    r"\makebox[\linewidth]{\usebox0}"
);

pub fn render(page: &Page) -> String {
    let mut text = String::from(
        "% Written by lidar-audit. Needs \\usepackage{booktabs}; graphicx fits wide tables.\n",
    );
    if let Some(report) = page.judged {
        text += &format!("% Verdict: {} {}.\n", report.verdict, grounds(report));
    }
    text.extend(page.leading_tables().iter().chain(&page.detail_tables()).map(table));
    text
}

fn table(table: &Table) -> String {
    let caption = escaped(&table.notes.join(" ").replace('`', ""));
    let size =
        if span(&table.widths()) <= NARROW_CHARACTERS { "footnotesize" } else { "scriptsize" };
    let boxed = |block: &Table| format!("\\sbox0{{%\n{}}}%\n{FITTED}\n", tabular(block));
    let blocks = joined(table.in_blocks(WIDE_CHARACTERS).iter().map(boxed), "\\par\\medskip\n");
    format!(
        "\n\\begin{{table*}}[tp]\n\\centering\n\\caption[{title}]{{\\textbf{{{title}.}} {caption}}}\n\\label{{tab:{id}}}\n\
         \\smallskip\\{size}\\setlength{{\\tabcolsep}}{{3pt}}\n{blocks}\\end{{table*}}\n",
        title = table.title,
        id = table.id,
    )
}

fn tabular(table: &Table) -> String {
    let keys = table.keys.len();
    let line = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
    let mut text = format!(
        "\\begin{{tabular}}{{{}{}}}\n\\toprule\n",
        "l".repeat(keys),
        "r".repeat(table.columns.len())
    );
    for groups in table.group_rows() {
        let headings = groups.iter().map(|(heading, run)| {
            format!("\\multicolumn{{{}}}{{c}}{{{}}}", run.len(), escaped(heading))
        });
        text += &line(std::iter::repeat_n(String::new(), keys).chain(headings).collect());
        let named = groups.iter().filter(|(heading, _)| !heading.is_empty());
        text.extend(named.map(|(_, run)| {
            format!("\\cmidrule(lr){{{}-{}}}\n", keys + run.start + 1, keys + run.end)
        }));
    }
    text += &line(table.names().map(escaped).collect());
    text += "\\midrule\n";
    for (index, row) in table.rows.iter().enumerate() {
        if index > 0 && table.rows[index - 1].keys[..keys - 1] != row.keys[..keys - 1] {
            text += "\\addlinespace\n";
        }
        // The only dash in a figure is that of an interval.
        let figures = row.cells.iter().map(|cell| escaped(cell).replace('-', "--"));
        text += &line(row.keys.iter().map(|key| escaped(key)).chain(figures).collect());
    }
    text + "\\bottomrule\n\\end{tabular}"
}

fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '&' | '%' | '$' | '#' | '{' | '}' => safe.extend(['\\', character]),
            // A long path has no other place to break.
            '_' => safe += "\\_\\allowbreak{}",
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
