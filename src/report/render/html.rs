//! One self-contained page, with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Page;
use super::wording::{arrays, coverage, finding_lines, grounds, scope};
use crate::findings::Finding;
use crate::report::figures::overlay::{KEY, Overlay, SIDES};
use crate::report::table::Table;
use crate::report::{Report, figures, overview};
use crate::support::error::Result;
use crate::support::words::{code_spans, printable};

pub fn render(page: &Page) -> Result<String> {
    let details = page.detail_tables();
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Without an icon, a browser asks the server for one.
                link rel="icon" href="data:,";
                title { "lidar-audit" @if let Some(report) = page.judged { ": " (report.verdict) } }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                @if let Some(report) = page.judged { (answer(report, page.details)) (overlays(report)?) }
                h2 { "Tables" }
                @for one in page.paper_tables().iter().chain(&page.pair_tables()) { h3 { (printable(&one.title)) } (table(one)) }
                @for (label, report) in &page.targets {
                    h2 { "Charts" @if page.judged.is_none() { " of " (printable(label)) } }
                    .tiles { @for chart in figures::charts(report)? {
                        figure { (image(&chart.svg, &chart.caption)) figcaption { (chart.caption) } }
                    } }
                }
                @if !details.is_empty() { h2 { "Details" } }
                @for one in &details { details { summary { (printable(&one.title)) } (table(one)) } }
                @if let Some(Report { protocol, .. }) = page.judged {
                    footer.remark { "Made by lidar-audit " (protocol.version) " from inputs with the fingerprint " (protocol.fingerprint) "." }
                }
            }
        }
    };
    Ok(markup.into_string() + "\n")
}

/// The verdict, the arrays, the findings and the checks.
fn answer(report: &Report, in_full: bool) -> Markup {
    let arrays = arrays(report, in_full);
    html! {
        h1 { span class={ "tag " (report.verdict) } { (report.verdict) } " " (grounds(report)) }
        p { (prose(&coverage(report))) }
        p.remark { (prose(&scope(report))) }
        @if !arrays.is_empty() { h2 { "Arrays" } ul { @for line in &arrays { li { (prose(line)) } } } }
        @if report.shown_findings().next().is_some() { h2 { "Findings" } }
        @for one in report.shown_findings() { (finding(one)) }
        @if let Some(checks) = overview::table(report) { h2 { (printable(&checks.title)) } (table(&checks)) }
    }
}

fn prose(text: &str) -> Markup {
    html! { @for (is_code, piece) in code_spans(&printable(text)) { @if is_code { code { (piece) } } @else { (piece) } } }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        section.finding {
            h3 { span class={ "tag " (finding.severity) } { (finding.severity) } " " (finding.code) }
            p { (prose(&finding.message)) }
            dl {
                @for (label, text, is_code) in finding_lines(finding) {
                    dt { (label) }
                    dd { @if is_code { code { (printable(&text)) } } @else { (prose(&text)) } }
                }
            }
        }
    }
}

/// plotters has escaped the text in the SVG.
fn image(svg: &str, description: &str) -> Markup {
    html! { div role="img" aria-label=(printable(description)) { (PreEscaped(svg)) } }
}

fn table(table: &Table) -> Markup {
    let (keys, groups) = (table.keys.len(), table.groups());
    html! {
        .scroll id=(table.id) {
            table {
                thead {
                    @if !groups.is_empty() {
                        tr { td colspan=(keys) {} @for (heading, run) in groups { th colspan=(run.len()) { (heading) } } }
                    }
                    tr { @for (column, name) in table.names().enumerate() { th.key[column < keys] { (name) } } }
                }
                tbody {
                    @for row in &table.rows {
                        @if let Some(section) = &row.section {
                            tr.section { td colspan=(table.names().count()) { b { (printable(&section.name)) } ": " (section.basis) } }
                        }
                        tr.gated[row.is_gated] {
                            @for (column, text) in row.texts().enumerate() {
                                td.key[column < keys] { (printable(text)) @if row.is_gated && column + 1 == keys { " *" } }
                            }
                        }
                    }
                }
            }
        }
        @for remark in table.remarks() { p.remark { (prose(&remark)) } }
    }
}

fn overlays(report: &Report) -> Result<Markup> {
    let overlays = Overlay::all(report);
    Ok(html! {
        @if overlays.is_empty() && !report.subjects().is_empty() {
            h2 { "The worst sample" }
            p { "This page was made from a saved report, without the scans. To see the sample, audit again with " code { "--out DIR" } "." }
        }
        @for overlay in &overlays {
            h2 { (overlay.subject.title) }
            p.remark { (prose(&overlay.caption())) " " (KEY) }
            .tiles.sides { @for side in SIDES { figure { (image(&overlay.draw(&[side])?, &overlay.title(side))) } } }
        }
    })
}
