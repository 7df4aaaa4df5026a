//! Streams the entries of an info pickle as plain data. A call is noted, and never made.
//!
//! Python remembers every object of a pickle, in case a later one refers to it. Here a first pass
//! finds the few that are referred to, so that the second can forget each entry once it is read.

use std::io::{Read, Seek};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::opcodes::{Op, Opcodes, Step, damaged};
use super::value::{Callable, Kind, Value};
use crate::support::limits;

/// The keys under which a dict holds its list of entries.
const ENTRY_LISTS: [&str; 2] = ["infos", "data_list"];
/// No list inside an entry that is used has more items.
const MOST_ITEMS: usize = 10_000;

/// What to keep of each entry.
pub struct Wanted {
    /// The keys to keep, in a dict at any depth.
    pub keys: &'static [&'static str],
    /// Longer strings and arrays are skipped.
    pub longest_bytes: usize,
}

enum Remembered {
    /// At this place on the stack, where it may still be filled.
    Open(usize),
    Done(Value),
}

struct Machine<'a, R> {
    opcodes: Opcodes<R>,
    wanted: &'a Wanted,
    visit: &'a mut dyn FnMut(&Value) -> Step,
    stack: Vec<Value>,
    marks: Vec<usize>,
    recalled: FxHashSet<usize>,
    memo: FxHashMap<usize, Remembered>,
    memo_length: usize,
    /// The place on the stack and the slot of each open value in the memo, lowest place first.
    open: Vec<(usize, usize)>,
    /// Items put into containers, in all and since entries were last handed over.
    stored: [usize; 2],
    empty: Rc<[Value]>,
    /// What `visit` found wrong, which has no place in the file.
    refusal: Option<String>,
}

/// Gives `visit` each item of the pickled list, or of the dict's `infos` or `data_list`.
pub fn for_each_entry(
    mut source: impl Read + Seek,
    wanted: &Wanted,
    visit: &mut dyn FnMut(&Value) -> Step,
) -> Step {
    let recalled = recalled_slots(Opcodes::new(&mut source)?);
    let mut machine = Machine {
        opcodes: Opcodes::new(source)?,
        wanted,
        visit,
        stack: Vec::new(),
        marks: Vec::new(),
        recalled,
        memo: FxHashMap::default(),
        memo_length: 0,
        open: Vec::new(),
        stored: [0; 2],
        empty: Rc::new([]),
        refusal: None,
    };
    let root = machine.run().map_err(|problem| {
        let placed = format!("near byte {}: {problem}", machine.opcodes.position);
        machine.refusal.take().unwrap_or(placed)
    })?;
    // A tuple of entries is whole only now. A list has been emptied on the way.
    let list = ENTRY_LISTS.iter().find_map(|key| root.get(key)).unwrap_or(&root).items();
    let list = list.ok_or("expected a list of frames, or a dict with `infos` or `data_list`")?;
    list.iter().try_for_each(machine.visit)
}

/// It stops at any damage, which the second pass then names.
fn recalled_slots(mut opcodes: Opcodes<impl Read + Seek>) -> FxHashSet<usize> {
    let mut slots = FxHashSet::default();
    loop {
        match opcodes.next() {
            Ok(Op::Recall(slot)) if slot as u64 <= opcodes.position => _ = slots.insert(slot),
            Ok(Op::Text(length) | Op::Bytes(length) | Op::Long(length))
                if opcodes.skip(length).is_err() =>
            {
                return slots;
            }
            Ok(Op::Stop) | Err(_) => return slots,
            Ok(_) => {}
        }
    }
}

impl<R: Read + Seek> Machine<'_, R> {
    fn run(&mut self) -> Step<Value> {
        loop {
            let value = match self.opcodes.next()? {
                Op::Stop => return self.pop(),
                Op::None => Value::None,
                Op::Int(number) => Value::Int(number),
                Op::Float(number) => Value::Float(number),
                Op::Long(length) => self.opcodes.take(length, 8)?.map_or(Value::Skipped, long),
                Op::Text(length) | Op::Bytes(length) => {
                    let bytes = self.opcodes.take(length, self.wanted.longest_bytes)?;
                    bytes.map_or(Value::Skipped, |bytes| Value::Bytes(bytes.into()))
                }
                Op::Global(callable) => Value::Callable(callable),
                Op::StackGlobal => match (self.pop()?, self.pop()?) {
                    (Value::Bytes(name), Value::Bytes(module)) => {
                        Value::Callable(Callable::named(&module, &name)?)
                    }
                    _ => return damaged("a global has no name"),
                },
                Op::EmptyList => Value::group(Kind::List, self.empty.clone()),
                Op::EmptyDict => Value::group(Kind::Dict, self.empty.clone()),
                Op::Tuple(count) => {
                    let from = self.close(count)?;
                    self.charge(self.stack.len() - from)?;
                    Value::group(Kind::Tuple, self.stack.drain(from..).collect())
                }
                Op::Call => self.call()?,
                Op::Recall(slot) => match self.memo.get(&slot) {
                    Some(Remembered::Open(place)) => self.stack[*place].clone(),
                    Some(Remembered::Done(value)) => value.clone(),
                    None => return damaged("a memo entry is missing"),
                },
                other => {
                    self.change(other)?;
                    continue;
                }
            };
            self.stack.push(value);
            within(self.stack.len(), limits::PICKLE_STACK, "values open at once")?;
        }
    }

    /// The instructions that push nothing.
    #[inline(always)]
    fn change(&mut self, op: Op) -> Step {
        match op {
            Op::Mark => {
                self.marks.push(self.stack.len());
                within(self.marks.len(), limits::PICKLE_STACK, "levels of nesting")
            }
            Op::Remember(slot) => self.remember(slot.unwrap_or(self.memo_length)),
            Op::Fill(count) => self.fill(count),
            Op::Drop(count) => self.close(count).map(|from| self.stack.truncate(from)),
            Op::Build => {
                let state = self.pop()?;
                self.stack.last_mut().into_iter().for_each(|object| object.set_state(&state));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn remember(&mut self, slot: usize) -> Step {
        // Python 2 counts from 1.
        if self.stack.is_empty() || slot > self.memo_length + 1 {
            return damaged("a memo entry is out of place");
        }
        self.memo_length = self.memo_length.max(slot + 1);
        if self.recalled.contains(&slot) {
            let place = self.stack.len() - 1;
            self.memo.insert(slot, Remembered::Open(place));
            self.open.push((place, slot));
            within(self.open.len(), limits::PICKLE_STACK, "values open at once")?;
        }
        within(self.memo_length, 1_000_000 + self.opcodes.position as usize / 3, "objects")
    }

    /// Where the last `count` values start, or those since the mark. They are about to leave the
    /// stack, so the memo takes its copies.
    #[inline]
    fn close(&mut self, count: Option<usize>) -> Step<usize> {
        let from = match count {
            Some(count) => self.stack.len().checked_sub(count),
            None => self.marks.pop().filter(|&mark| mark <= self.stack.len()),
        };
        let Some(from) = from else { return damaged("a value or a mark is missing") };
        while let Some((place, slot)) = self.open.pop_if(|(place, _)| *place >= from) {
            if matches!(self.memo.get(&slot), Some(Remembered::Open(own)) if *own == place) {
                self.memo.insert(slot, Remembered::Done(self.stack[place].clone()));
            }
        }
        Ok(from)
    }

    fn pop(&mut self) -> Step<Value> {
        self.close(Some(1))?;
        Ok(self.stack.pop().unwrap_or(Value::None))
    }

    /// An item takes one byte to ask for and many to hold or copy, so their number is tied to the
    /// bytes read.
    #[inline]
    fn charge(&mut self, items: usize) -> Step {
        self.stored = self.stored.map(|stored| stored + items);
        within(self.stored[0], 1_000_000 + 4 * self.opcodes.position as usize, "items")?;
        within(self.stored[1], limits::PICKLE_VALUES, "items in 1000 entries")
    }

    fn fill(&mut self, count: Option<usize>) -> Step {
        let from = self.close(count)?;
        let (below, added) = self.stack.split_at(from);
        let (kind, earlier) = match below.last() {
            Some(Value::Group { kind: Kind::List, .. }) if self.holds_entries(from - 1) => {
                self.stored[1] = 0;
                let outcome = self.stack.drain(from..).try_for_each(|entry| (self.visit)(&entry));
                return outcome.inspect_err(|refusal| self.refusal = Some(refusal.clone()));
            }
            Some(Value::Group { kind: kind @ (Kind::List | Kind::Dict), items, .. }) => {
                (*kind, items.clone())
            }
            Some(Value::Skipped) => {
                self.stack.truncate(from);
                return Ok(());
            }
            _ => return damaged("items have no list or dict to go in"),
        };
        if kind == Kind::Dict {
            let mut end = from;
            for key in (from..from + added.len() / 2 * 2).step_by(2) {
                let mut keys = self.wanted.keys.iter().chain(&ENTRY_LISTS);
                if keys.any(|wanted| self.stack[key].is_text(wanted)) {
                    self.stack.swap(end, key);
                    self.stack.swap(end + 1, key + 1);
                    end += 2;
                }
            }
            self.stack.truncate(end);
        }
        let length = earlier.len() + self.stack.len() - from;
        self.charge(length)?;
        let items = earlier.iter().cloned().chain(self.stack.drain(from..)).collect();
        self.stack[from - 1] =
            if length <= MOST_ITEMS { Value::group(kind, items) } else { Value::Skipped };
        Ok(())
    }

    /// Whether the list at this place on the stack is the pickle's list of entries.
    fn holds_entries(&self, place: usize) -> bool {
        let is_root_dict = matches!(self.stack[0], Value::Group { kind: Kind::Dict, .. });
        place == 0
            || (is_root_dict
                && self.marks.len() <= 1
                && ENTRY_LISTS.iter().any(|key| self.stack[place - 1].is_text(key)))
    }

    fn call(&mut self) -> Step<Value> {
        match (self.pop()?, self.pop()?) {
            (_, Value::Callable(Callable::Mapping)) => {
                Ok(Value::group(Kind::Dict, self.empty.clone()))
            }
            (Value::Group { kind: Kind::Tuple, depth, items }, Value::Callable(callable)) => {
                Ok(Value::Group { kind: Kind::Call(callable), depth, items })
            }
            (Value::Skipped, Value::Callable(_)) => Ok(Value::Skipped),
            _ => damaged("something that is no function is called"),
        }
    }
}

#[inline]
fn within(count: usize, limit: usize, what: &str) -> Step {
    if count <= limit {
        Ok(())
    } else {
        Err(format!("it is over the limit of {limit} {what}; check that it is an info file"))
    }
}

/// A little-endian integer of up to 8 bytes, in two's complement.
fn long(bytes: &[u8]) -> Value {
    let sign = if bytes.last().is_some_and(|&last| last >= 0x80) { -1 } else { 0 };
    Value::Int(bytes.iter().rev().fold(sign, |number, &byte| number << 8 | i64::from(byte)))
}
