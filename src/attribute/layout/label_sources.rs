//! Finds where each cloud's labels are.

use super::labels::{Labels, Trial};
use super::view::View;
use super::{Cloud, Reader, names};
use crate::sample::options::lists;
use crate::support::error::Result;
use itertools::Itertools;

impl Reader<'_> {
    /// Gives each cloud the likeliest of its possible labels. `views` are the clouds' own arrays.
    pub fn find_labels(&mut self, views: &[View]) -> Result<()> {
        let mut separate = vec![Vec::new(); self.clouds.len()];
        for (index, name, array) in self.unread() {
            let is_stated = lists(&self.options.labels, name);
            let is_other = names::has(
                name,
                "intensity ring class semantic category instance occ occupancy depth range weight mask valid",
            );
            let is_one_hot = |cloud: &Cloud| matches!(array.shape[..], [rows, 2..=256] if rows == cloud.points.len());
            let fits = |cloud: &Cloud| {
                array.size() > 1 && (cloud.has_rows(&array.shape) || is_one_hot(cloud))
            };
            match self.cloud_of(index, "labels", fits)? {
                Some(cloud) if is_stated || !is_other => {
                    let own = &self.clouds[cloud];
                    let is_of_slices = array.size() < own.points.len();
                    let values = array
                        .numbers()
                        .ok()
                        .filter(|_| is_stated || !is_of_slices || names::suggests_time(name));
                    let values = values.and_then(|values| {
                        if own.has_rows(&array.shape) {
                            Some(own.for_each_row(values))
                        } else {
                            hot_columns(&values, array.shape[1])
                        }
                    });
                    separate[cloud].extend(values.map(|values| (index, name, is_stated, values)));
                }
                None if is_stated => {
                    return Err(self.no_cloud(name, &array, "a label for each row", ""));
                }
                _ => {}
            }
        }
        for ((cloud, view), separate) in self.clouds.iter_mut().zip(views).zip(separate) {
            let trial = Trial::new(&cloud.points, &cloud.is_padding);
            let tried = |values: &[f64]| {
                trial.likeness(&Vec::from_iter(trial.rows.iter().map(|&row| values[row])))
            };
            let mut possible = Vec::new();
            for (index, name, is_stated, values) in separate {
                let rank = if is_stated { 3 } else { 2 * u8::from(names::suggests_time(name)) };
                let likeness = tried(&values);
                possible.extend(
                    (is_stated || likeness.is_some() || (rank > 0 && values.iter().all_equal()))
                        .then(|| ((rank, likeness), format!("`{name}`"), values, Some(index))),
                );
            }
            possible.extend(
                own_labels(cloud, view, &trial)
                    .map(|(merit, name, values)| (merit, name, values, None)),
            );
            let Some(((rank, _), name, values, index)) =
                possible.into_iter().max_by_key(|(merit, ..)| *merit)
            else {
                continue;
            };
            cloud.labels = Labels::new(name, &values, &cloud.is_padding);
            cloud.labels.iter_mut().for_each(|labels| labels.are_named = rank > 1);
            index
                .into_iter()
                .filter(|_| cloud.labels.is_some())
                .for_each(|index| self.is_read[index] = true);
        }
        Ok(())
    }
}

type Merit = (u8, Option<super::labels::Likeness>);

/// The likeliest label within a cloud's own array: its first axis, a column, or one-hot columns.
fn own_labels(cloud: &Cloud, view: &View, trial: &Trial) -> Option<(Merit, String, Vec<f64>)> {
    let (some, all) = (|| trial.rows.iter().copied(), || 0..view.rows());
    if let [slices, _, ..] = view.row_shape[..] {
        let slice_of = |row: usize| (row / (view.rows() / slices.max(1)).max(1)) as f64;
        let likeness = trial.likeness(&some().map(slice_of).collect_vec());
        // The rows of a range image are rings, and no list of scans is as long.
        if likeness.is_some() || slices < 16 {
            return Some(((1, likeness), "the first axis".into(), all().map(slice_of).collect()));
        }
    }
    let others = (0..view.channels)
        .filter(|channel| !(view.first..view.first + 3).contains(channel))
        .collect_vec();
    let tried = others.iter().map(|&channel| view.column(channel, some())).collect_vec();
    let is_flags = |values: &&Vec<f64>| values.iter().all(|&value| value == 0.0 || value == 1.0);
    let hot = &others[others.len() - tried.iter().rev().take_while(is_flags).count()..];
    if hot.len() > 2 {
        let columns = hot.iter().map(|&channel| view.column(channel, all())).collect_vec();
        let flat =
            all().flat_map(|row| columns.iter().map(move |column| column[row])).collect_vec();
        if let Some(values) = hot_columns(&flat, hot.len()) {
            let likeness = trial.likeness(&some().map(|row| values[row]).collect_vec());
            return Some((
                (0, likeness),
                format!("columns {} to {}", hot[0], hot[hot.len() - 1]),
                values,
            ));
        }
    }
    let possible = others.iter().zip(&tried).filter_map(|(&channel, values)| {
        let likeness = trial.likeness(values)?;
        let in_runs =
            || view.column(channel, 0..cloud.points.len().min(4096)).iter().dedup().count() <= 64;
        let may_be_intensities = channel == view.first + 3 && !in_runs();
        Some((if may_be_intensities { likeness.beside_xyz()? } else { likeness }, channel))
    });
    let (likeness, channel) = possible.max()?;
    Some(((0, Some(likeness)), format!("column {channel}"), view.column(channel, all())))
}

/// The column of each row's 1, if no row has more than one and the rest are 0.
fn hot_columns(values: &[f64], columns: usize) -> Option<Vec<f64>> {
    let hot = |row: &[f64]| match row.iter().positions(|&value| value != 0.0).at_most_one().ok()? {
        Some(column) => (row[column] == 1.0).then_some(column as f64),
        None => Some(f64::NAN),
    };
    values.chunks(columns).map(hot).collect()
}
