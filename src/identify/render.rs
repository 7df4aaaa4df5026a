//! What `identify` prints.

use super::Identification;
use super::drift::{Drift, PairDrift};
use super::scores::Ranked;
use crate::dataset::pose::Reading;
use crate::geometry::motion::{MOVING_M, TURNING_DEG};
use crate::report::render::text::{BOLD, paragraph, table};
use crate::report::table::{Builder, Table, Unit};
use crate::support::stats;
use crate::support::words::{counted, joined, percent};

const READINGS_SHOWN: usize = 8;
const PAIRS_SHOWN: usize = 5;
const DOUBTFUL_SHARE: f64 = 0.1;

pub fn text(found: &Identification) -> String {
    let Some(best) = found.ranking.first() else {
        let mend = format!(
            "No pair has both scans on disk, {MOVING_M} m of travel and something above the ground. Try a longer \
             `pairs.offsets`, or other sequences."
        );
        return format!(
            "{}\n{BOLD}INCONCLUSIVE{BOLD:#}: nothing was measured\n",
            paragraph("", &mend)
        );
    };
    let mut blocks = vec![table(&ranking(found))];
    blocks.extend(found.drift.as_ref().map(drift));
    if !found.fits {
        blocks.push(paragraph("", &why_nothing_fits(best, found.drift.as_ref())));
        blocks.push(format!("{BOLD}INCONCLUSIVE{BOLD:#}: nothing fits\n"));
        return blocks.join("\n");
    }
    blocks.extend(tie(found, best));
    blocks.extend(found.drift.as_ref().and_then(doubt));
    blocks.push(match best.candidate.lines.as_slice() {
        [] => format!(
            "{BOLD}IDENTIFIED{BOLD:#}: the poses are read as configured, so no line is needed\n"
        ),
        lines => format!(
            "{BOLD}IDENTIFIED{BOLD:#}: put this in the audit config\n\n[dataset]\n{}\n",
            lines.iter().map(|line| wrapped(line)).collect::<Vec<_>>().join("\n")
        ),
    });
    blocks.join("\n")
}

fn why_nothing_fits(best: &Ranked, drift: Option<&Drift>) -> String {
    const CAUSES: &str = "The poses may belong to other scans, be more than a frame out of step, or \
        need an extrinsic that is not axis-aligned. Scans in world coordinates need \
        `dataset.points_frame = \"world\"`. A scene that looks the same as the car moves, such as a \
        tunnel, does this too.";
    let Some(drift) = drift.filter(|drift| drift.bad_pairs > 0 || drift.pattern.is_some()) else {
        return format!("No reading explains the scans. {CAUSES}");
    };
    format!(
        "No reading explains the scans. Under the closest ({}), {} of {} are bad. {}",
        best.candidate.name,
        drift.bad_pairs,
        counted(drift.pairs.len(), "pair"),
        drift.pattern_in_words.as_deref().unwrap_or(CAUSES),
    )
}

fn doubt(drift: &Drift) -> Option<String> {
    let share = drift.share_of_travel().filter(|&share| share > DOUBTFUL_SHARE)?;
    let text = format!(
        "Treat this with care: so read, the poses are still off by {} of the travel. Either they are that \
         poor, or the true reading is none of those tried, as with a sensor mounted at an angle.",
        percent(share)
    );
    Some(paragraph("", &text))
}

/// A TOML list may break after any comma.
fn wrapped(line: &str) -> String {
    textwrap::fill(
        line,
        textwrap::Options::new(100)
            .subsequent_indent("  ")
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

fn ranking(found: &Identification) -> Table {
    let shown = found
        .ranking
        .iter()
        .enumerate()
        .filter(|(place, ranked)| *place < READINGS_SHOWN || ranked.candidate.complexity == 0);
    // The last row is that of no compensation.
    let rows: Vec<Option<&Ranked>> = shown.map(|(_, ranked)| Some(ranked)).chain([None]).collect();
    let is_tie = found.ranking.iter().filter(|ranked| ranked.is_tied).count() > 1;
    let name = |row: &Option<&Ranked>| {
        let mark = if row.is_some_and(|ranked| ranked.is_tied && is_tie) { "tie" } else { "" };
        (
            vec![
                mark.into(),
                row.map_or("(no compensation)", |ranked| &ranked.candidate.name).into(),
            ],
            false,
        )
    };
    let notes = [
        "Mean structure distance in metres, over pairs; lower is better. `axes` says where the scan's x, y and z go in the ego's frame.".into(),
        format!("The best of {} on {}.", counted(found.readings_tried, "reading"), counted(found.pairs, "moving pair")),
    ];
    Builder::new(
        Table::new("readings", "Readings of the stored poses", &["", "reading"], notes),
        &rows,
        name,
    )
    .figure("distance", Unit::Metres, |row| {
        row.map_or(found.none_m, |ranked| Some(ranked.structure_distance_m))
    })
    .figure("pairs beating none", Unit::Count, |row| Some((*row)?.pairs_beating_none as f64))
    .build()
}

fn tie(found: &Identification, best: &Ranked) -> Option<String> {
    let rivals: Vec<_> = found.ranking[1..]
        .iter()
        .filter(|ranked| ranked.is_tied)
        .map(|ranked| ranked.candidate.reading)
        .collect();
    let own = best.candidate.reading;
    let differ_otherwise =
        rivals.iter().any(|rival| Reading { pose_shift: own.pose_shift, ..*rival } != own);
    let has_turn = found.largest_turn_deg.is_some_and(|turn| turn >= TURNING_DEG);
    let helps = [
        (
            rivals.iter().any(|rival| rival.pose_shift != own.pose_shift),
            "braking or the start of a turn, for the shifts",
        ),
        (differ_otherwise && !has_turn, "a turn, for the order, direction and extrinsic"),
        (
            differ_otherwise && has_turn,
            "more turns and slopes, for the order, direction and extrinsic",
        ),
    ];
    let helps =
        joined(helps.into_iter().filter_map(|(applies, help)| applies.then_some(help)), "; and ");
    (!rivals.is_empty()).then(|| paragraph("", &format!("The tied readings are within noise of each other, and the simplest leads. To separate them, add pairs with {helps}.")))
}

fn drift(Drift { pairs, .. }: &Drift) -> String {
    let (fixed, free): (Vec<&PairDrift>, Vec<_>) =
        pairs.iter().partition(|pair| pair.translation_error_m.is_some());
    let mut text = String::new();
    let medians =
        [|pair: &&PairDrift| pair.translation_error_m, |pair: &&PairDrift| pair.rotation_error_deg]
            .map(|error| stats::quantiles(fixed.iter().filter_map(error), [0.5]));
    if let [Some([metres]), Some([degrees])] = medians {
        let notes = [
            "How far the poses, so read, are from the registration of the scans. This is the dataset's own error, and no pipeline's.".into(),
            format!("The worst of {}; the median is {metres:.3} m and {degrees:.2} degrees.", counted(fixed.len(), "pair")),
        ];
        let worst = &fixed[..fixed.len().min(PAIRS_SHOWN)];
        let drift = Builder::new(
            Table::new("drift", "Recorded poses against registration", &["present scan"], notes),
            worst,
            |pair| (vec![pair.present.clone()], false),
        )
        .figure("travel (m)", Unit::Metres, |pair| Some(pair.travel_m))
        .figure("off by (m)", Unit::Metres, |pair| pair.translation_error_m)
        .figure("off by (deg)", Unit::Degrees, |pair| pair.rotation_error_deg);
        text += &table(&drift.build());
    }
    if let Some(first) = free.first() {
        let count = counted(free.len(), "pair");
        text += &paragraph(
            "",
            &format!(
                "In {count} the scene cannot fix the motion, as in a tunnel, so registration says nothing (first: {}).",
                first.present
            ),
        );
    }
    text
}
