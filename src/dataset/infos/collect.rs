//! Gathers the frames of an info file, each once, and groups them into sequences.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::families::Family;
use super::value::Value;
use crate::dataset::formats::{Format, Request};
use crate::dataset::pairs::Frames;
use crate::dataset::sequence::{Frame, Sequence, folder_and_name};

/// Keyframes are half a second apart, so a longer pause is the end of a scene.
const LONGEST_PAUSE_S: f64 = 1.75;

/// An entry's own frame, and the sweeps that it was the first to list.
struct Entry {
    sequence: Option<String>,
    /// The entry's own frame is the last.
    frames: Vec<Frame>,
}

/// Resampled infos repeat entries, and an entry's sweeps include the keyframe before it.
pub struct Collector<'a> {
    pub family: Family,
    request: &'a Request<'a>,
    entries: Vec<Entry>,
    /// The entry and the place in it of each scan, by the hash of its name.
    places: FxHashMap<u64, [u32; 2]>,
    /// The sample_data tokens that sweeps give, for keyframes whose entries may still come.
    awaited_tokens: FxHashMap<u64, String>,
}

impl<'a> Collector<'a> {
    pub fn new(family: Family, request: &'a Request<'a>) -> Self {
        let (places, awaited_tokens) = Default::default();
        Self { family, request, entries: Vec::new(), places, awaited_tokens }
    }

    pub fn add(&mut self, entry: &Value) -> Result<(), String> {
        let mut own = self.family.keyframe(entry)?;
        own.is_keyframe = !self.request.options.annotated_only || entry.get("annos").is_some();
        let key = self.key(&own.scan);
        let earlier = self.frame_mut(key).map(|frame| (frame.is_keyframe, frame.tokens.clone()));
        if !self.request.wants(&own) || matches!(earlier, Some((true, _))) {
            return Ok(());
        }
        let known = earlier.into_iter().flat_map(|(_, tokens)| tokens);
        known.chain(self.awaited_tokens.remove(&key)).for_each(|token| own.add_token(token));

        let mut frames = self.new_sweeps(entry, &mut own)?;
        let sequence = self.family.sequence(entry, &own);
        frames.push(own);
        frames.shrink_to_fit();
        for (place, frame) in (0..).zip(&frames) {
            self.places.insert(self.key(&frame.scan), [self.entries.len() as u32, place]);
        }
        self.entries.push(Entry { sequence, frames });
        Ok(())
    }

    /// The entry's sweeps that are wanted and not yet known. The others only give their tokens.
    fn new_sweeps(&mut self, entry: &Value, own: &mut Frame) -> Result<Vec<Frame>, String> {
        let (mut sweeps, own_key) = (Vec::<Frame>::new(), self.key(&own.scan));
        let wants_sweeps = self.request.frames == Frames::All;
        for (sweep, scan) in self.family.listed_sweeps(entry) {
            let scan = match scan {
                Err(_) if !wants_sweeps => continue,
                scan => scan?,
            };
            let (key, token) = (self.key(&scan), sweep.text_at("sample_data_token").ok());
            // OpenPCDet pads a short list with the keyframe itself, or with the last sweep.
            let known = if key == own_key { Some(&mut *own) } else { self.frame_mut(key) };
            if let Some(known) = known {
                token.into_iter().for_each(|token| known.add_token(token));
            } else if !wants_sweeps {
                let token = token.filter(|_| !folder_and_name(&scan).0.contains("sweeps"));
                self.awaited_tokens.extend(token.map(|token| (key, token)));
            } else if sweeps.iter().all(|listed| listed.scan != scan) {
                let mut frame = self.family.sweep(sweep, own)?;
                frame.tokens = token.map_or_else(Vec::new, |token| vec![token]);
                if frame.extrinsic == own.extrinsic {
                    frame.extrinsic.clone_from(&own.extrinsic);
                }
                sweeps.push(frame);
            }
        }
        Ok(sweeps)
    }

    /// A nuScenes keyframe and a sweep may spell one scan's folder in different ways.
    fn key(&self, scan: &str) -> u64 {
        let name = match self.family.format() {
            Format::Nuscenes => scan.rsplit(['/', '\\']).next().unwrap_or(scan),
            _ => scan,
        };
        xxh3_64(name.as_bytes())
    }

    fn frame_mut(&mut self, key: u64) -> Option<&mut Frame> {
        let &[entry, place] = self.places.get(&key)?;
        Some(&mut self.entries[entry as usize].frames[place as usize])
    }

    /// Entries that name no sequence are grouped by their log, and cut at pauses.
    pub fn into_sequences(mut self) -> Vec<Sequence> {
        let mut entries = std::mem::take(&mut self.entries);
        // A sweep that turned out to have an entry of its own has moved there.
        for (index, entry) in (0..).zip(&mut entries) {
            let mut places = (0..).map(|place| [index, place]);
            entry
                .frames
                .retain(|frame| self.places.get(&self.key(&frame.scan)).copied() == places.next());
        }
        drop(self);
        let time = |entry: &Entry| entry.frames.last().and_then(|own| own.time_s).unwrap_or(0.0);
        entries.sort_by(|a, b| time(a).total_cmp(&time(b)));
        let mut by_name = BTreeMap::<String, Vec<Vec<Frame>>>::new();
        let mut open_scene_of_log = FxHashMap::<String, (String, f64)>::default();
        for entry in entries {
            let (now, Some(own)) = (time(&entry), entry.frames.last()) else { continue };
            let name = entry.sequence.unwrap_or_else(|| {
                // A scan's name starts with its vehicle and log, up to an underscore.
                let file = own.scan.rsplit(['/', '\\']).next().unwrap_or_default();
                let log = file.split_once('_').map_or("scene", |(log, _)| log);
                let unseen = (String::new(), f64::NEG_INFINITY);
                let (name, last) = open_scene_of_log.entry(log.into()).or_insert(unseen);
                if now - std::mem::replace(last, now) > LONGEST_PAUSE_S {
                    *name = format!("{log}@{}", now.floor());
                }
                name.clone()
            });
            by_name.entry(name).or_default().push(entry.frames);
        }
        let sequence = |(name, parts): (String, Vec<Vec<Frame>>)| {
            let mut frames = Vec::with_capacity(parts.iter().map(Vec::len).sum());
            frames.extend(parts.into_iter().flatten());
            Sequence::new(name, frames)
        };
        by_name.into_iter().map(sequence).collect()
    }
}
