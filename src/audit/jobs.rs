//! The samples that a run measures, in dataset order, so that those which share a scan are neighbours.

use itertools::Itertools;
use rand::RngExt;

use crate::attribute::SCANS_AROUND;
use crate::dataset::Dataset;
use crate::dataset::pairs::{self, Pair, PairOptions, SetAside, tally};
use crate::dataset::sequence::FrameId;
use crate::dataset::timeline::OffsetUnit;
use crate::geometry::motion::Motion;
use crate::sample::played::Window;
use crate::sample::recorded::{self, Entry, NamedScans};
use crate::support::error::Result;
use crate::support::random;

pub struct Job {
    pub source: Source,
    /// Whether its surface and range errors are measured.
    pub with_supervision: bool,
}

pub enum Source {
    Played(Window),
    Recorded(Box<Entry>, NamedScans),
}

pub struct Selection {
    pub jobs: Vec<Job>,
    /// How many samples these were drawn from.
    pub eligible: usize,
    pub set_aside: Vec<SetAside>,
}

impl Job {
    /// The scans that it is known to draw on.
    pub fn frames(&self) -> Vec<FrameId> {
        match &self.source {
            Source::Played(window) => window.frames().collect(),
            Source::Recorded(_, named) => named.all.clone(),
        }
    }

    /// The frames whose labels it may need. A recorded sample need not name its futures.
    pub fn frames_to_label(&self, dataset: &Dataset) -> Vec<FrameId> {
        /// As far ahead as forecasting looks, or as many frames at 10 Hz if there are no times.
        const REACH_S: f64 = 5.0;
        let mut frames = self.frames();
        if let Source::Recorded(_, named) = &self.source
            && named.drawn_on.len() < 2
            && let Some(&own) = frames.first()
        {
            let step_s = dataset.usual_step_s(own, OffsetUnit::Sweeps).unwrap_or(0.1);
            let reach = (REACH_S / step_s).min(200.0) as i32;
            let near = |step| dataset.step_in(OffsetUnit::Sweeps, own, step);
            frames.extend((-reach..=reach).filter_map(near));
        }
        frames
    }

    pub fn may_read(&self, id: FrameId) -> bool {
        let is_near = |own: &FrameId| {
            own.sequence == id.sequence && own.index.abs_diff(id.index) <= SCANS_AROUND as usize / 2
        };
        match &self.source {
            Source::Played(window) => window.frames().contains(&id),
            Source::Recorded(_, named) => {
                named.all.contains(&id)
                    || (named.drawn_on.len() < 2 && named.all.iter().any(is_near))
            }
        }
    }

    /// The recorded sample's name.
    pub fn file(&self) -> Option<&str> {
        match &self.source {
            Source::Played(_) => None,
            Source::Recorded(entry, _) => Some(&entry.name),
        }
    }

    /// Its present and its one future, if those are known unread.
    pub fn pair(&self) -> Option<Pair> {
        match &self.source {
            Source::Played(window) => Some(window.pair()),
            Source::Recorded(_, named) => Some(Pair {
                present: named.stated_present?,
                future: *named.futures.iter().exactly_one().ok()?,
            }),
        }
    }
}

/// A sample for each pair that is drawn. A present's sweeps go with the first of its pairs.
pub fn played(dataset: &Dataset, options: &PairOptions) -> Result<Selection> {
    let pairs::Selection { pairs, eligible, set_aside } = pairs::select(dataset, options)?;
    let mut skips = Vec::from_iter(
        set_aside.iter().map(|aside| (aside.reason, aside.pairs, aside.example.as_str())),
    );
    let mut sources = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        let is_first = index == 0 || pairs[index - 1].present != pair.present;
        let steps = 1..=if is_first { options.sweeps as i32 } else { 0 };
        let mut sweeps = steps
            .map_while(|step| dataset.step_in(OffsetUnit::Sweeps, pair.present, -step))
            .collect_vec();
        sweeps.retain(|&future| {
            let obstacle = dataset.obstacle(Pair { future, ..*pair });
            skips.extend(obstacle.map(|(reason, scan)| (reason, 1, scan)));
            obstacle.is_none()
        });
        let future = Some(pair.future).filter(|_| !options.played_offsets().is_empty());
        sources.push(Source::Played(Window { present: pair.present, future, sweeps }));
    }
    Ok(Selection {
        jobs: with_supervision(dataset, options, sources),
        eligible,
        set_aside: tally(skips),
    })
}

pub fn recorded(
    dataset: &Dataset,
    options: &PairOptions,
    entries: Vec<Entry>,
) -> Result<Selection> {
    let wanted = options.only.as_ref().map(|_| pairs::presents(dataset, options)).transpose()?;
    let is_wanted = |named: &NamedScans| {
        let mut presents =
            named.present().map_or(named.all.clone(), |present| vec![present]).into_iter();
        wanted
            .as_ref()
            .is_none_or(|wanted| presents.any(|present| wanted.binary_search(&present).is_ok()))
    };
    let named = recorded::named_scans(&entries, dataset)?;
    let (mut samples, mut skips) = (Vec::new(), Vec::new());
    for (entry, named) in entries.into_iter().zip(named).filter(|(_, named)| is_wanted(named)) {
        match named
            .drawn_on
            .iter()
            .find_map(|&id| dataset.obstacle(Pair { present: id, future: id }))
        {
            Some((reason, scan)) => skips.push((reason, 1, scan)),
            None => samples.push((entry, named)),
        }
    }
    samples.sort_by(|a, b| (&a.1.all, &a.0.name).cmp(&(&b.1.all, &b.0.name)));
    let eligible = samples.len() + skips.len();
    let sources =
        samples.into_iter().map(|(entry, named)| Source::Recorded(Box::new(entry), named));
    Ok(Selection {
        jobs: with_supervision(dataset, options, sources.collect()),
        eligible,
        set_aside: tally(skips),
    })
}

/// Draws a seeded subset of each offset's moving samples. Those whose scans are not yet known count
/// as one offset.
fn with_supervision(dataset: &Dataset, options: &PairOptions, sources: Vec<Source>) -> Vec<Job> {
    const PURPOSE: &str = "supervision";
    let mut jobs =
        Vec::from_iter(sources.into_iter().map(|source| Job { source, with_supervision: false }));
    let lot = |(index, job): (usize, &Job)| {
        let Some(pair) = job.pair() else {
            return Some((
                None,
                (random::keyed(options.seed, &[PURPOSE, job.file()?]).random::<u64>(), index),
            ));
        };
        Motion::of(&dataset.pair_poses(pair).ok()?.present_from_future()).is_moving().then(|| {
            let lot = pair.random(dataset, options.seed, PURPOSE).random();
            (Some(dataset.horizon(pair.present, pair.future)), (lot, index))
        })
    };
    for lots in jobs.iter().enumerate().filter_map(lot).into_group_map().into_values() {
        let count =
            options.supervision.map_or((lots.len() / 16).clamp(8, 64), |amount| amount.limit());
        lots.into_iter()
            .sorted()
            .take(count)
            .for_each(|(_, index)| jobs[index].with_supervision = true);
    }
    jobs
}
