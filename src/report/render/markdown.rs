//! GitHub-flavoured Markdown, with the verdict first, as a job summary wants it.

use super::Page;
use super::wording::{arrays, coverage, finding_lines, grounds, scope};
use crate::findings::Finding;
use crate::report::overview;
use crate::report::table::{Column, Table};
use crate::support::words::{code_spans, joined, printable};

pub fn render(page: &Page) -> String {
    let mut blocks = Vec::new();
    if let Some(report) = page.judged {
        let verdict = report.verdict.to_string().to_uppercase();
        blocks.push(format!("## lidar-audit: {verdict} {}\n", grounds(report)));
        blocks.extend([coverage(report), scope(report)].map(|text| prose(&text) + "\n"));
        let arrays = arrays(report, page.details);
        if !arrays.is_empty() {
            let items = arrays.iter().map(|line| format!("- {}\n", prose(line)));
            blocks.push(format!("### Arrays\n\n{}", joined(items, "")));
        }
        blocks.extend(report.shown_findings().next().map(|_| "### Findings\n".into()));
        blocks.extend(report.shown_findings().map(finding));
        blocks.extend(overview::table(report).iter().map(table));
    }
    blocks.extend(page.paper_tables().iter().chain(&page.pair_tables()).map(table));
    let details = joined(page.detail_tables().iter().map(table), "\n");
    if !details.is_empty() {
        blocks.push(format!("<details><summary>Details</summary>\n\n{details}\n</details>\n"));
    }
    blocks.join("\n")
}

fn finding(finding: &Finding) -> String {
    let line = |(label, text, is_code): (&str, String, bool)| {
        let text = if is_code && !text.contains('`') {
            prose(&format!("`{text}`"))
        } else if is_code {
            escaped(&text)
        } else {
            prose(&text)
        };
        format!("- {label}: {text}\n")
    };
    let lines: String = finding_lines(finding).into_iter().map(line).collect();
    format!("**{}** `{}`: {}\n\n{lines}", finding.severity, finding.code, prose(&finding.message))
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    // Markdown has one row of headings, so a group is named at its first column.
    let starts = Vec::from_iter(table.groups().into_iter().map(|(_, run)| run.start));
    let heading = |(index, Column { group, name }): (usize, &Column)| {
        let is_named = starts.contains(&index) && !group.is_empty();
        escaped(&if is_named { format!("{group}: {name}") } else { name.clone() })
    };
    let keys = || table.keys.iter();
    let mut text = format!("### {}\n\n", escaped(&table.title));
    text += &line(
        keys()
            .map(|key| key.to_string())
            .chain(table.columns.iter().enumerate().map(heading))
            .collect(),
    );
    text += &line(
        keys().map(|_| ":--".into()).chain(table.columns.iter().map(|_| "--:".into())).collect(),
    );
    for row in &table.rows {
        if let Some(section) = &row.section {
            let mut cells = vec![String::new(); table.names().count()];
            cells[0] = format!("**{}**: {}", escaped(section.name.trim()), section.basis);
            text += &line(cells);
        }
        let mut cells: Vec<String> = row.texts().map(escaped).collect();
        if row.is_gated {
            cells[table.keys.len() - 1] += r" \*";
        }
        text += &line(cells);
    }
    table.remarks().iter().fold(text, |text, remark| format!("{text}\n{}\n", prose(remark)))
}

/// Text in which backticks mark code. Markdown takes whatever is inside them literally.
fn prose(text: &str) -> String {
    code_spans(text)
        .map(
            |(is_code, piece)| {
                if is_code { format!("`{}`", printable(piece)) } else { escaped(piece) }
            },
        )
        .collect()
}

fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in printable(text).chars() {
        if r"\`*_[]<>|&#~$@!".contains(character) {
            safe.push('\\');
        }
        safe.push(character);
    }
    // GitHub makes links of bare addresses.
    safe.replace("://", r"\://").replace("www.", r"www\.")
}
