//! Checks a sample's keys, and sets aside the arrays that hold text.

use super::Reader;
use crate::dataset::array::Kind;
use crate::sample::clouds::NOT_READ;
use crate::sample::keys;
use crate::sample::options::{covers, lists};
use crate::support::error::{Error, Result};
use crate::support::words;

impl Reader<'_> {
    pub(super) fn check_names(&self) -> Result<()> {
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

    pub(super) fn set_aside_texts(&mut self) -> Result<()> {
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
}
