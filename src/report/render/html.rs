//! One self-contained page, with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Page, arrays, finding_lines, grounds, scope};
use crate::findings::Finding;
use crate::report::figures::overlay::{KEY, Overlay};
use crate::report::table::Table;
use crate::report::{Report, figures};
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
                @if let Some(report) = page.judged {
                    h1 { span class={ "tag " (report.verdict) } { (report.verdict) } " " (grounds(report)) }
                    p.remark { (printable(&scope(report))) }
                    @for line in arrays(report) { p.remark { (prose(&line)) } }
                    @for one in report.shown_findings() { (finding(one)) }
                }
                @for (label, report) in &page.targets {
                    h2 { @if page.judged.is_some() { "At a glance" } @else { (printable(label)) } }
                    .tiles { @for chart in figures::charts(report)? { (tile(&chart.svg, &chart.caption, true)) } }
                }
                h2 { "Tables" }
                @for one in &page.leading_tables() { (table(one)) }
                @if let Some(report) = page.judged { (contact_sheet(report)?) }
                @if !details.is_empty() { h2 { "Supervision errors and slices" } }
                @for one in &details { (table(one)) }
                @if let Some(Report { protocol, .. }) = page.judged {
                    p.remark { "lidar-audit " (protocol.version) ", input fingerprint " (protocol.fingerprint) "." }
                }
            }
        }
    };
    Ok(markup.into_string() + "\n")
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
fn tile(svg: &str, caption: &str, is_shown: bool) -> Markup {
    html! {
        figure {
            div role="img" aria-label=(printable(caption)) { (PreEscaped(svg)) }
            @if is_shown { figcaption { (caption) } }
        }
    }
}

fn table(table: &Table) -> Markup {
    let keys = table.keys.len();
    html! {
        h3 id=(table.id) { (table.title) }
        .scroll {
            table {
                thead {
                    @for groups in table.group_rows() {
                        tr { td colspan=(keys) {} @for (heading, run) in groups { th colspan=(run.len()) { (printable(heading)) } } }
                    }
                    tr { @for (column, name) in table.names().enumerate() { th.key[column < keys] { (name) } } }
                }
                tbody {
                    @for row in &table.rows {
                        tr.gated[row.is_gated] {
                            @for (column, text) in row.texts().enumerate() {
                                td.key[column < keys] { (printable(text)) @if row.is_gated && column + 1 == keys { " (gated)" } }
                            }
                        }
                    }
                }
            }
        }
        p.remark { (prose(&table.notes.join(" "))) }
    }
}

fn contact_sheet(report: &Report) -> Result<Markup> {
    let panels = |overlay: &Overlay| -> Result<Markup> {
        Ok(html! {
            @for panel in &overlay.panels {
                (tile(&overlay.draw(std::slice::from_ref(panel))?, &format!("The overlay under {}", panel.convention), false))
            }
        })
    };
    Ok(html! {
        @if let Some(worst) = report.ranked_pairs().first() {
            h2 { "Contact sheet" }
            @if report.overlays.is_empty() {
                p { "This page was made without the scans. To see the worst pair, run " code { "check" } " with "
                    code { "--format html --set pairs.only=" (printable(&worst.present)) } "." }
            } @else {
                p.remark { (KEY) }
            }
            @for overlay in &report.overlays {
                h3 { "The " (overlay.rank) " pair" }
                p.remark { (printable(&overlay.caption())) }
                .tiles { (panels(overlay)?) }
            }
        }
    })
}
