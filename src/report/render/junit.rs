//! JUnit XML with a case for each check. What is inconclusive is an error, since CI shows a
//! skipped case as green.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use strum::VariantArray;

use super::wording::finding_lines;
use super::{Format, Page};
use crate::findings::{Check, Finding, Severity};
use crate::report::Report;
use crate::support::error::{Error, Result};
use crate::support::words::{joined, printable};

struct Case<'a> {
    check: Check,
    /// The element that marks it as not passed, and the findings behind that.
    outcome: Option<(&'static str, Vec<&'a Finding>)>,
}

pub fn render(page: &Page) -> Result<String> {
    let report = page
        .judged
        .ok_or_else(|| Error::new("JUnit holds a verdict, and `tables` gives none; use `check`"))?;
    let cases: Vec<_> = Check::VARIANTS.iter().map(|&check| case(report, check)).collect();
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suite(&mut writer, report, &cases, &page.render_plain(Format::Text)?)
        .map_err(Error::new)?;
    Ok(String::from_utf8(writer.into_inner()).map_err(Error::new)? + "\n")
}

fn case(report: &Report, check: Check) -> Case<'_> {
    let of = |severity| report.findings.iter().filter(move |finding| finding.severity == severity);
    let failures =
        of(Severity::Error).filter(|finding| finding.code.rule().check == check).collect();
    let outcomes: [(_, Vec<_>); 2] =
        [("failure", failures), ("error", of(Severity::Inconclusive).collect())];
    Case { check, outcome: outcomes.into_iter().find(|(_, findings)| !findings.is_empty()) }
}

fn write_suite(
    writer: &mut Writer<Vec<u8>>,
    report: &Report,
    cases: &[Case],
    text: &str,
) -> io::Result<()> {
    let count = |element| {
        cases
            .iter()
            .filter(|case| case.outcome.as_ref().is_some_and(|(own, _)| *own == element))
            .count()
    };
    let counts =
        [("tests", cases.len()), ("failures", count("failure")), ("errors", count("error"))]
            .map(|(name, count)| (name, count.to_string()));
    let counts = || counts.iter().map(|(name, count)| (*name, count.as_str()));
    let class = format!("lidar-audit.{}.{}", report.label(), report.evidence);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(counts()).write_inner_content(
        |writer| {
            let suite = writer
                .create_element("testsuite")
                .with_attribute(("name", "lidar-audit"))
                .with_attributes(counts());
            suite
                .write_inner_content(|writer| {
                    cases.iter().try_for_each(|case| write_case(writer, &class, case))?;
                    writer
                        .create_element("system-out")
                        .write_text_content(BytesText::new(text))
                        .map(drop)
                })
                .map(drop)
        },
    )?;
    Ok(())
}

fn write_case(writer: &mut Writer<Vec<u8>>, class: &str, case: &Case) -> io::Result<()> {
    let element = writer
        .create_element("testcase")
        .with_attributes([("classname", class), ("name", &case.check.to_string())]);
    let Some((outcome, findings)) = &case.outcome else { return element.write_empty().map(drop) };
    let codes = joined(findings.iter().map(|finding| finding.code), ", ");
    let message = printable(&joined(findings.iter().map(|finding| &finding.message), " "));
    let lines = findings.iter().flat_map(|finding| {
        let details =
            finding_lines(finding).into_iter().map(|(label, text, _)| format!("{label}: {text}"));
        std::iter::once(format!("{}: {}", finding.code, finding.message)).chain(details)
    });
    let body = joined(lines.map(|line| printable(&line)), "\n");
    element.write_inner_content(|writer| {
        let outcome = writer
            .create_element(*outcome)
            .with_attributes([("type", &*codes), ("message", &*message)]);
        outcome.write_text_content(BytesText::new(&body)).map(drop)
    })?;
    Ok(())
}
