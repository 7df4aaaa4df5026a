//! What each array of a sample is: a cloud, its labels, origins or mask, matrices, or nothing of use.

mod clouds;
mod companions;
pub mod labels;
pub mod matrices;
mod names;
#[cfg(test)]
mod tests;
mod view;

use indexmap::IndexMap;
use itertools::Itertools;

use self::clouds::Looks;
use self::labels::Labels;
use self::matrices::Matrices;
use self::view::View;
use crate::dataset::array::{Array, Kind};
use crate::geometry::{Point, Transform, Vector, is_real, mapped, narrow, selected};
use crate::sample::clouds::{NOT_READ, NOT_USED, Role};
use crate::sample::options::{SampleOptions, covers, lists};
use crate::sample::{Sample, keys};
use crate::support::error::{Error, Result};
use crate::support::{limits, random, words};

/// The width of the middle nine tenths of a scan.
const USUAL_EXTENT_M: f64 = 35.0;

pub struct Layout {
    pub clouds: Vec<Cloud>,
    /// Arrays of a few origins. Which cloud each goes with may depend on the scans that are found.
    pub origin_tables: Vec<OriginTable>,
    pub stated_matrices: Option<Matrices>,
    pub other_matrices: Vec<Matrices>,
    /// The arrays that are no cloud and go with none, by what was made of them.
    pub arrays: IndexMap<String, Vec<String>>,
    /// Whether reading it with [`SmallArrays::MayBeClouds`] would give more clouds.
    pub has_small_arrays: bool,
}

/// An array of points, with what goes with it.
pub struct Cloud {
    pub name: String,
    /// Its array's place in the sample.
    position: usize,
    row_shape: Vec<usize>,
    /// By `[sample]`, or by a key of a pair.
    pub stated_role: Option<Role>,
    /// By its name.
    pub hinted_role: Option<Role>,
    /// In metres.
    pub points: Vec<Point>,
    pub is_padding: Vec<bool>,
    pub labels: Option<Labels>,
    /// These two come with the name of their array.
    pub ray_origins: Option<(String, Vec<Vector>)>,
    pub valid: Option<(String, Vec<bool>)>,
    metres_from_units: Transform,
}

pub struct OriginTable {
    pub name: String,
    pub rows: Vec<Vector>,
    /// Whether its name or `[sample]` says what it is, and not its shape alone.
    pub is_named: bool,
    /// Those that it may go with.
    pub clouds: Vec<usize>,
}

/// What is made of an array of a few rows in a tuple.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SmallArrays {
    AreNoClouds,
    MayBeClouds,
}

impl Cloud {
    /// As far as is known before its scans are.
    pub fn likely_role(&self) -> Option<Role> {
        self.stated_role.or(self.hinted_role)
    }

    /// The rank of each label, or `None` once if it has no labels.
    pub fn label_ranks(&self) -> impl Iterator<Item = Option<usize>> + use<> {
        let count = self.labels.as_ref().map(|labels| labels.values.len());
        (0..count.unwrap_or(1)).map(move |rank| count.map(|_| rank))
    }

    /// Without its padding.
    pub fn real_points(&self) -> Vec<Point> {
        selected(&self.points, &self.is_padding.iter().map(|is| !is).collect_vec())
    }

    pub fn label_of(&self, row: usize) -> Option<f64> {
        let labels = self.labels.as_ref()?;
        Some(labels.values[labels.rank_of(row)?])
    }

    pub fn is_valid(&self, row: u32) -> bool {
        self.valid.as_ref().is_none_or(|(_, valid)| valid[row as usize])
    }

    /// An origin is in the units of its cloud.
    pub fn in_metres(&self, stored: Vector) -> Vector {
        self.metres_from_units * stored
    }
}

/// NaN, or one value throughout, as zeros and -1 are.
pub fn is_padding(point: &Point) -> bool {
    !is_real(point) || (point[0] == point[1] && point[1] == point[2])
}

/// The width of the middle nine tenths of the points, along x or y.
pub fn extent(points: &[Point]) -> f64 {
    let along = |axis: usize| {
        let values = random::spread(points, 4096)
            .filter(|point| !is_padding(point))
            .map(|point| point[axis]);
        let values = values.sorted_by(f32::total_cmp).collect_vec();
        values
            .get(values.len() / 20)
            .map_or(0.0, |low| f64::from(values[values.len() - 1 - values.len() / 20] - low))
    };
    along(0).max(along(1))
}

struct Reader<'a> {
    sample: &'a Sample,
    options: &'a SampleOptions,
    /// For each of the sample's arrays, whether it has been given a use.
    is_read: Vec<bool>,
    clouds: Vec<Cloud>,
    origin_tables: Vec<OriginTable>,
    arrays: IndexMap<String, Vec<String>>,
    has_small_arrays: bool,
}

impl Layout {
    pub fn of(sample: &Sample, options: &SampleOptions, small: SmallArrays) -> Result<Self> {
        let mut reader = Reader {
            sample,
            options,
            is_read: vec![false; sample.arrays.len()],
            clouds: Vec::new(),
            origin_tables: Vec::new(),
            arrays: IndexMap::new(),
            has_small_arrays: false,
        };
        reader.check_names()?;
        reader.set_aside_texts()?;
        let (views, per_ray) = reader.find_clouds(small)?;
        reader.find_masks()?;
        reader.find_labels(&views)?;
        reader.find_origins(&per_ray)?;
        let (stated_matrices, other_matrices) = reader.find_matrices()?;
        reader.unread().into_iter().for_each(|(index, ..)| reader.note(index, NOT_USED));
        let Reader { clouds, origin_tables, mut arrays, has_small_arrays, .. } = reader;
        arrays.values_mut().for_each(|names| *names = names::shortened(names));
        Ok(Self {
            clouds,
            origin_tables,
            stated_matrices,
            other_matrices,
            arrays,
            has_small_arrays,
        })
    }
}

impl<'a> Reader<'a> {
    /// The arrays that have no use yet, each with its place and its name.
    fn unread(&self) -> Vec<(usize, &'a str, Array<'a>)> {
        let unread =
            self.sample.arrays.iter().enumerate().filter(|(index, _)| !self.is_read[*index]);
        unread
            .filter_map(|(index, named)| Some((index, named.name.as_str(), named.array().ok()?)))
            .collect()
    }

    fn note(&mut self, index: usize, what: &str) {
        self.is_read[index] = true;
        self.arrays.entry(what.into()).or_default().push(self.sample.arrays[index].name.clone());
    }

    fn is_stated(&self, name: &str) -> bool {
        keys::OF_A_PAIR.contains(&name)
            || self.options.roles().iter().any(|(_, patterns)| lists(patterns, name))
    }

    fn check_names(&self) -> Result<()> {
        let all = || self.sample.arrays.iter().map(|named| named.name.as_str());
        for (key, patterns) in self.options.roles() {
            if let Some(absent) =
                patterns.iter().find(|pattern| !all().any(|name| covers(pattern, name)))
            {
                let problem = format!(
                    "`sample.{key}` names this array, which the sample does not have; {}",
                    words::suggestion(absent, all())
                );
                return Err(self.sample.error(absent, problem));
            }
        }
        // The keys of a sample that was drawn from a dataset are the pipeline's own, not typed for us.
        let typed = all()
            .filter(|name| self.sample.get(keys::SCANS_READ_AT).is_none() && !self.is_stated(name));
        for name in typed
            .filter(|name| name.len() < 32 && !name.ends_with(|last: char| last.is_ascii_digit()))
        {
            let is_near = |key: &&str| {
                self.sample.get(key).is_none()
                    && strsim::damerau_levenshtein(&name.to_lowercase(), key) <= 2
            };
            if let Some(key) = keys::OF_A_PAIR.into_iter().find(is_near) {
                return Err(self.sample.error(name, format!("did you mean `{key}`? If not, give this array a role under `[sample]`, or add it to `sample.ignore`")));
            }
        }
        let needs = [
            (keys::PRESENT_ORIGINS, keys::PRESENT_POINTS),
            (keys::FUTURE_ID, keys::FUTURE_POINTS),
            (keys::FUTURE_POINTS, keys::PRESENT_POINTS),
        ];
        let is_a_bare_pair = self.sample.get(keys::PRESENT_ID).is_some()
            && all().all(|name| keys::OF_A_PAIR.contains(&name));
        match needs.into_iter().find(|(key, needed)| {
            is_a_bare_pair && self.sample.get(key).is_some() && self.sample.get(needed).is_none()
        }) {
            Some((key, needed)) => Err(Error::in_file(
                &self.sample.path,
                format!("the key `{needed}` is missing; record it beside `{key}`"),
            )),
            None => Ok(()),
        }
    }

    fn set_aside_texts(&mut self) -> Result<()> {
        for (index, named) in self.sample.arrays.iter().enumerate() {
            let is_an_id = [keys::PRESENT_ID, keys::FUTURE_ID].contains(&named.name.as_str())
                || lists(self.options.present.as_slice(), &named.name);
            match named.array() {
                Err(problem) if self.is_stated(&named.name) => {
                    return Err(self.sample.error(&named.name, problem));
                }
                Err(_) => self.note(index, NOT_READ),
                Ok(array) if named.name == keys::NOT_STORED => {
                    self.is_read[index] = true;
                    let names = array
                        .texts()
                        .unwrap_or_default()
                        .into_iter()
                        .map(|line| line.split(": ").next().unwrap_or(&line).to_owned());
                    self.arrays.entry("not stored".into()).or_default().extend(names);
                }
                Ok(array)
                    if is_an_id
                        || array.kind() == Kind::Text
                        || (named.name == keys::SCANS && array.kind() == Kind::Integer) =>
                {
                    self.note(index, "ids and other text");
                }
                Ok(_) => {}
            }
        }
        Ok(())
    }

    /// Gives the clouds' views, and the arrays that look like an origin for each ray.
    fn find_clouds(&mut self, small: SmallArrays) -> Result<(Vec<View<'a>>, Vec<usize>)> {
        let mut possible = Vec::new();
        for (index, name, array) in self.unread() {
            let is_input = lists(&self.options.inputs, name)
                || (name == keys::PRESENT_POINTS && !lists(&self.options.targets, name));
            let is_target =
                lists(&self.options.targets, name) || (name == keys::FUTURE_POINTS && !is_input);
            let role = [
                (is_input && is_target, Role::Both),
                (is_input, Role::Input),
                (is_target, Role::Target),
            ]
            .into_iter()
            .find_map(|(is, role)| is.then_some(role));
            let is_taken = self.is_stated(name)
                || names::suggests_origins(name)
                || matrices::is_possible(&array) && matrices::read(&array).is_ok();
            // An image or a grid is not worth the walk over its rows.
            let is_a_grid = array.shape.len() > 2 && array.kind() != Kind::Float;
            if role.is_none() && (is_taken || is_a_grid || array.shape.len() < 2) {
                continue;
            }
            match View::of(array) {
                Ok(view) => {
                    let looks = role
                        .map_or_else(|| clouds::looks(name, &view, small), |_| Looks::LikeAScene);
                    self.has_small_arrays |=
                        looks == Looks::LikeAFewRows && clouds::may_be_a_starved_cloud(name, &view);
                    possible.push((index, role, view, looks));
                }
                Err(problem)
                    if role.is_some()
                        || (names::suggests_points(name) && problem.contains("limit")) =>
                {
                    return Err(self.sample.error(name, problem));
                }
                Err(_) => {}
            }
        }
        let scenes = possible
            .iter()
            .filter(|own| own.3 == Looks::LikeAScene)
            .map(|own| own.2.rows())
            .collect_vec();
        let lengths = possible.iter().map(|own| own.2.rows()).counts();
        let (mut views, mut per_ray) = (Vec::new(), Vec::new());
        for (index, role, view, looks) in possible {
            match looks {
                Looks::LikeAScene => {}
                Looks::Small if !scenes.contains(&view.rows()) => {}
                Looks::LikeWholeNumbers
                    if scenes.is_empty()
                        || (!self.options.metres_per_unit.is_empty()
                            && view.array.kind() == Kind::Float) => {}
                // With no cloud of its length, it is a cloud that was resampled from a few rays.
                Looks::LikeRayOrigins
                    if lengths[&view.rows()] == 1 && view.array.kind() == Kind::Float => {}
                Looks::LikeRayOrigins => {
                    per_ray.push(index);
                    continue;
                }
                Looks::LikeWholeNumbers => {
                    self.note(index, "not used (voxel coordinates)");
                    continue;
                }
                Looks::LikeSomethingElse(what)
                    if view.rows() >= 64 && view.array.kind() != Kind::Flag =>
                {
                    self.note(index, &format!("not used ({what})"));
                    continue;
                }
                _ => continue,
            }
            self.add_cloud(index, role, &view);
            views.push(view);
        }
        self.convert_units();
        match self.clouds.len() {
            0 => Err(Error::in_file(
                &self.sample.path,
                format!(
                    "no array looks like a cloud of points; the key `{}` is missing, and `sample.inputs` names none of those there ({})",
                    keys::PRESENT_POINTS,
                    words::some_of(self.sample.arrays.iter().map(|named| &named.name))
                ),
            )),
            count if count > limits::CLOUDS_IN_SAMPLE => Err(Error::in_file(
                &self.sample.path,
                format!("it has {count} clouds, over the limit of {}", limits::CLOUDS_IN_SAMPLE),
            )),
            _ => Ok((views, per_ray)),
        }
    }

    fn add_cloud(&mut self, position: usize, stated_role: Option<Role>, view: &View) {
        let (name, points) = (
            self.sample.arrays[position].name.clone(),
            view.vectors(0..view.rows(), |point| narrow(&point)),
        );
        self.is_read[position] = true;
        self.clouds.push(Cloud {
            hinted_role: names::suggested_role(&name),
            name,
            position,
            row_shape: view.row_shape.clone(),
            stated_role,
            is_padding: points.iter().map(is_padding).collect(),
            points,
            labels: None,
            ray_origins: None,
            valid: None,
            metres_from_units: Transform::IDENTITY,
        });
    }

    /// A sample may hold some clouds in voxels and others in metres. Those that the unit brings
    /// nearer to the size of a scene are converted, or else all.
    fn convert_units(&mut self) {
        let Some(metres_from_units) = self.options.metres_from_units() else { return };
        let oddness = |extent_m: f64| (extent_m / USUAL_EXTENT_M).ln().abs();
        let unit_m = metres_from_units.linear[(0, 0)];
        let gains = |cloud: &Cloud| {
            oddness(extent(&cloud.points) * unit_m) < oddness(extent(&cloud.points))
        };
        let any_gains = self.clouds.iter().any(gains);
        for cloud in self.clouds.iter_mut().filter(|cloud| !any_gains || gains(cloud)) {
            (cloud.points, cloud.metres_from_units) =
                (mapped(&cloud.points, &metres_from_units), metres_from_units);
        }
    }

    fn find_matrices(&mut self) -> Result<(Option<Matrices>, Vec<Matrices>)> {
        let unread = self.unread();
        let of_a_pair = self
            .sample
            .get(keys::PRESENT_FROM_FUTURE)
            .map(|_| keys::PRESENT_FROM_FUTURE.to_owned());
        let names = Some(self.options.matrices.clone()).filter(|names| !names.is_empty());
        let Some(names) = names.or(of_a_pair.map(|key| vec![key])) else {
            let possible = unread.iter().filter(|(.., array)| matrices::is_possible(array));
            let all = possible
                .filter_map(|(_, name, array)| Some((*name, matrices::read(array).ok()?)))
                .collect_vec();
            return Ok((None, matrices::families(&all)));
        };
        let mut transforms = Vec::new();
        for pattern in &names {
            let own = unread.iter().filter(|(_, name, _)| covers(pattern, name));
            for (index, name, array) in own.sorted_by(|a, b| natord::compare(a.1, b.1)) {
                transforms.extend(
                    matrices::read(array).map_err(|problem| self.sample.error(name, problem))?,
                );
                self.note(*index, "matrices that map the scans");
            }
        }
        let is_of_a_pair = names == [keys::PRESENT_FROM_FUTURE] && transforms.len() == 1;
        let only_cloud =
            self.clouds.iter().position(|cloud| is_of_a_pair && cloud.name == keys::FUTURE_POINTS);
        Ok((Some(Matrices { names, transforms, only_cloud }), Vec::new()))
    }
}
