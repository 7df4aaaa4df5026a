//! Counts what explains a cloud's rows, and says where the unexplained ones lie.

use itertools::Itertools;

use super::assign::{Group, Owner};
use super::fit::probes::SMALLEST_SCENE_M;
use super::fit::{EXACT_M, Noise};
use super::layout::{Cloud, extent};
use crate::geometry::{Point, widen};
use crate::sample::clouds::CloudRow;
use crate::support::stats::{self, rounded};
use crate::support::words::{counted, joined, some_of};

const DESKEWED: &str = "the loader deskews its scans, since the rows have the scene's shape but \
    each is moved in its own way. Record the scans before deskewing";

/// Fills in the counts. `groups` are the cloud's own, each with whether it has the scene's shape.
pub fn count(cloud: &Cloud, groups: &[(&Group, bool)]) -> CloudRow {
    let rows_where = |holds: &dyn Fn(Owner) -> bool| -> usize {
        groups
            .iter()
            .map(|(group, _)| group.others().filter(|&(_, owner)| holds(owner)).count())
            .sum()
    };
    // A group holds no row that the layout took for padding.
    let valid_where = |wanted: Owner| {
        let others = groups.iter().flat_map(|(group, _)| group.others());
        let own = others.filter(|&(_, owner)| owner == wanted).map(|(row, _)| row as usize);
        let padding =
            cloud.is_padding.iter().positions(|&is| is).filter(|_| wanted == Owner::Padding);
        cloud
            .valid
            .as_ref()
            .map_or(0, |(_, valid)| own.chain(padding).filter(|&row| valid[row]).count())
    };
    let grouped: usize = groups.iter().map(|(group, _)| group.rows.len()).sum();
    let valid_padding = valid_where(Owner::Padding);
    let rows = grouped - rows_where(&|owner| owner == Owner::Padding) + valid_padding;
    let padding_rows = cloud.points.len() - rows;

    let hidden = |(group, _): &(&Group, bool)| {
        let estimate = match group.open {
            _ if group.is_doubtful() => 1.0,
            Some(_) if group.is_noisy() => group.missed_share(),
            _ => 0.0,
        };
        (estimate * group.rows.len() as f64).max(group.rows_left() as f64)
    };
    let of_all =
        stats::share_of(groups.iter().map(hidden).sum::<f64>() + valid_padding as f64, rows);
    let valid_rows = cloud.valid.iter().flat_map(|(_, valid)| valid).filter(|&&is| is).count();
    let of_valid = stats::share(valid_where(Owner::Nothing) + valid_padding, valid_rows);
    let unexplained_share = rounded(of_all.into_iter().chain(of_valid).fold(0.0, f64::max));

    let found = || groups.iter().flat_map(|(group, _)| &group.found);
    let noise_m = found()
        .filter(|own| own.fit.noise != Noise::Warped)
        .map(|own| own.fit.radius_m)
        .reduce(f64::max);
    CloudRow {
        name: cloud.name.clone(),
        rows,
        unexplained_share,
        unexplained: (unexplained_share > 0.001).then(|| describe(cloud, groups, valid_padding)),
        padding_rows,
        query_rows: rows_where(&|owner| matches!(owner, Owner::Query(_))),
        pasted_rows: rows_where(&|owner| owner == Owner::Pasted),
        noise_m: noise_m.filter(|&noise_m| noise_m > EXACT_M).map(rounded),
        has_twins: found().any(|own| own.has_twin)
            || groups
                .iter()
                .any(|(group, _)| group.stands && group.label.is_none() && group.has_wide_noise()),
        valid: cloud.valid.as_ref().map(|(name, _)| name.clone()),
        ..CloudRow::default()
    }
}

pub fn left_over<'a>(groups: impl Iterator<Item = &'a Group>) -> Vec<Point> {
    groups.flat_map(|group| group.left_over().into_iter().map(|row| group.points()[row])).collect()
}

fn describe(cloud: &Cloud, groups: &[(&Group, bool)], valid_padding: usize) -> String {
    let mut sentences = Vec::new();
    if let Some((mask, _)) = cloud.valid.as_ref().filter(|_| valid_padding > 0) {
        let rows = counted(valid_padding, "row");
        sentences
            .push(format!("`{mask}` marks {rows} of padding, such as NaN or zeros, as valid."));
    }
    let rest = left_over(groups.iter().map(|(group, _)| *group));
    let Some([near, far]) =
        stats::quantiles(rest.iter().map(|row| widen(row).norm()), [0.05, 0.95])
    else {
        return joined(sentences, " ");
    };
    let open = || groups.iter().filter(|(group, _)| 50 * group.rows_left() > group.rows.len());
    let labels = open()
        .filter_map(|(group, _)| Some(cloud.labels.as_ref()?.values[group.label?] as f32))
        .dedup()
        .collect_vec();
    let labelled = if labels.is_empty() {
        String::new()
    } else {
        format!(", and have the label {}", some_of(labels))
    };
    sentences.push(format!(
        "Most of the unexplained rows lie {near:.1} to {far:.1} m from zero{labelled}."
    ));

    let is_warped = |(group, fits_the_scene): &&(&Group, bool)| {
        group.found.iter().any(|own| own.fit.noise == Noise::Warped) || *fits_the_scene
    };
    let causes = if extent(&cloud.points) < SMALLEST_SCENE_M {
        "The likely cause is normalised units; give them with `sample.metres_per_unit` and `sample.zero_m`.".into()
    } else if open().any(|own| is_warped(&own)) {
        format!(
            "A likely cause: {DESKEWED}. Others are jitter over 5 cm, and a scan that is not among the candidates."
        )
    } else {
        "Likely causes: a wrong id, a scan that is not among the candidates (list it in `scans`), a \
         scan read with the wrong number of columns, voxel or normalised units \
         (`sample.metres_per_unit`), jitter over 5 cm, deskewing, or an array that is no cloud \
         (`sample.ignore`)."
            .into()
    };
    sentences.push(causes);
    joined(sentences, " ")
}
