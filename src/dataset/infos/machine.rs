//! Reads a pickle of protocol 2 to 5 as plain data. A call is noted, and never made.

use crate::support::limits;

/// A stretch of the file, or of [`Pickle::items`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span(u32, u32);

impl Span {
    pub fn of<T>(self, all: &[T]) -> &[T] {
        &all[self.0 as usize..self.1 as usize]
    }
}

/// Values point into the file and into flat tables, so sharing, cycles and depth cost nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value {
    None,
    Int(i64),
    Float(f64),
    Text(Span),
    Bytes(Span),
    Tuple(Span),
    List(u32),
    /// Its keys and values in turn.
    Dict(u32),
    Callable(Callable),
    Call(u32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Callable {
    Reconstruct,
    FromBuffer,
    Scalar,
    Dtype,
    /// How protocol 2 writes bytes.
    Encode,
    Mapping,
    /// A plain type whose values no frame needs.
    Inert,
}

pub struct Call {
    pub callable: Callable,
    pub arguments: Span,
    /// Empty until the pickle sets it.
    pub state: Span,
}

pub struct Pickle<'a> {
    pub bytes: &'a [u8],
    pub items: Vec<Value>,
    pub containers: Vec<Vec<Value>>,
    pub calls: Vec<Call>,
}

struct Machine<'a> {
    pickle: Pickle<'a>,
    position: usize,
    stack: Vec<Value>,
    marks: Vec<usize>,
    memo: Vec<Value>,
}

type Step<T = ()> = Result<T, String>;

fn damaged<T>(what: &str) -> Step<T> {
    Err(format!("{what}, so the pickle is damaged or truncated; write it again"))
}

/// The pickle's tables, and the value that it holds.
pub fn load(bytes: &[u8]) -> Result<(Pickle<'_>, Value), String> {
    if !matches!(bytes, [0x80, 2..=5, ..]) {
        return Err(
            "not a pickle of protocol 2 to 5; expected an info file as pickle.dump writes it"
                .into(),
        );
    }
    let pickle = Pickle { bytes, items: Vec::new(), containers: Vec::new(), calls: Vec::new() };
    let mut machine =
        Machine { pickle, position: 2, stack: Vec::new(), marks: Vec::new(), memo: Vec::new() };
    match machine.run() {
        Ok(root) => Ok((machine.pickle, root)),
        Err(problem) => Err(format!("near byte {}: {problem}", machine.position)),
    }
}

impl<'a> Machine<'a> {
    /// The opcodes are those of Python's `pickletools`.
    fn run(&mut self) -> Step<Value> {
        loop {
            let [opcode] = self.fixed()?;
            let value = match opcode {
                b'.' => return self.pop(),
                b'N' => Value::None,
                0x88 | 0x89 => Value::Int(i64::from(opcode == 0x88)),
                b'K' => Value::Int(self.unsigned::<1>()? as i64),
                b'M' => Value::Int(self.unsigned::<2>()? as i64),
                b'J' => Value::Int(i32::from_le_bytes(self.fixed()?).into()),
                0x8a => long(self.counted::<1>()?.of(self.pickle.bytes)),
                0x8b => long(self.counted::<4>()?.of(self.pickle.bytes)),
                b'G' => Value::Float(f64::from_be_bytes(self.fixed()?)),
                0x8c => Value::Text(self.counted::<1>()?),
                b'X' => Value::Text(self.counted::<4>()?),
                0x8d => Value::Text(self.counted::<8>()?),
                b'C' | b'U' => Value::Bytes(self.counted::<1>()?),
                b'B' | b'T' => Value::Bytes(self.counted::<4>()?),
                0x8e | 0x96 => Value::Bytes(self.counted::<8>()?),
                b')' => Value::Tuple(Span(0, 0)),
                0x85..=0x87 => {
                    self.tuple(self.stack.len().checked_sub(usize::from(opcode - 0x84)))?
                }
                b't' | 0x91 => self.mark().and_then(|mark| self.tuple(Some(mark)))?,
                b']' | 0x8f => Value::List(self.container()?),
                b'}' => Value::Dict(self.container()?),
                b'h' => self.unsigned::<1>().and_then(|slot| self.recall(slot))?,
                b'j' => self.unsigned::<4>().and_then(|slot| self.recall(slot))?,
                b'c' => callable(self.line()?, self.line()?)?,
                0x93 => match (self.pop()?, self.pop()?) {
                    (Value::Text(name), Value::Text(module)) => {
                        callable(module.of(self.pickle.bytes), name.of(self.pickle.bytes))?
                    }
                    _ => return damaged("a global has no name"),
                },
                b'R' => self.call()?,
                _ => {
                    self.change(opcode)?;
                    continue;
                }
            };
            self.stack.push(value);
            within(self.stack.len(), limits::PICKLE_STACK, "values open at once")?;
        }
    }

    /// The opcodes that push nothing.
    #[inline]
    fn change(&mut self, opcode: u8) -> Step {
        match opcode {
            b'(' => {
                self.marks.push(self.stack.len());
                within(self.marks.len(), limits::PICKLE_STACK, "levels of nesting")
            }
            0x94 => self.remember(self.memo.len()),
            b'q' => self.unsigned::<1>().and_then(|slot| self.remember(slot)),
            b'r' => self.unsigned::<4>().and_then(|slot| self.remember(slot)),
            b'a' => self.fill(self.stack.len().checked_sub(1)),
            b's' => self.fill(self.stack.len().checked_sub(2)),
            b'e' | b'u' | 0x90 => self.mark().and_then(|mark| self.fill(Some(mark))),
            b'b' => {
                if let (Value::Tuple(state), Some(&Value::Call(call))) =
                    (self.pop()?, self.stack.last())
                {
                    self.pickle.calls[call as usize].state = state;
                }
                Ok(())
            }
            b'0' => self.pop().map(drop),
            b'1' => self.mark().map(|mark| self.stack.truncate(mark)),
            0x95 => self.fixed::<8>().map(drop),
            0x98 => Ok(()),
            _ => Err(format!(
                "the opcode {opcode:#04x} builds an object or is unknown; only numpy arrays and plain containers are read"
            )),
        }
    }

    #[inline]
    fn take(&mut self, count: usize) -> Step<Span> {
        let start = self.position;
        match start.checked_add(count).filter(|&end| end <= self.pickle.bytes.len()) {
            Some(end) => {
                self.position = end;
                Ok(Span(start as u32, end as u32))
            }
            None => damaged("the file ends early"),
        }
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Step<[u8; N]> {
        let bytes = self.take(N)?.of(self.pickle.bytes);
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    #[inline]
    fn unsigned<const N: usize>(&mut self) -> Step<usize> {
        Ok(self.fixed::<N>()?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    #[inline]
    fn counted<const N: usize>(&mut self) -> Step<Span> {
        let count = self.unsigned::<N>()?;
        self.take(count)
    }

    fn line(&mut self) -> Step<&'a [u8]> {
        let length = memchr::memchr(b'\n', &self.pickle.bytes[self.position..])
            .map_or(usize::MAX, |end| end + 1);
        Ok(self.take(length)?.of(self.pickle.bytes).trim_ascii_end())
    }

    #[inline]
    fn pop(&mut self) -> Step<Value> {
        self.stack.pop().map_or_else(|| damaged("a value is missing"), Ok)
    }

    #[inline]
    fn mark(&mut self) -> Step<usize> {
        self.marks.pop().map_or_else(|| damaged("a mark is missing"), Ok)
    }

    #[inline]
    fn remember(&mut self, slot: usize) -> Step {
        match self.stack.last() {
            Some(&value) if slot < self.memo.len() => self.memo[slot] = value,
            // Python 2 counts from 1.
            Some(&value) if slot <= self.memo.len() + 1 => self.memo.resize(slot + 1, value),
            _ => return damaged("a memo entry is out of place"),
        }
        self.within_budget(self.memo.len(), "objects")
    }

    #[inline]
    fn recall(&self, slot: usize) -> Step<Value> {
        self.memo.get(slot).copied().map_or_else(|| damaged("a memo entry is missing"), Ok)
    }

    fn tuple(&mut self, from: Option<usize>) -> Step<Value> {
        let Some(from) = from.filter(|&from| from <= self.stack.len()) else {
            return damaged("a tuple lacks its items");
        };
        let start = self.pickle.items.len();
        self.pickle.items.extend(self.stack.drain(from..));
        self.within_budget(self.pickle.items.len(), "items in tuples")?;
        Ok(Value::Tuple(Span(start as u32, self.pickle.items.len() as u32)))
    }

    /// An object takes one byte to ask for and many to hold, so their number is tied to the bytes read.
    #[inline]
    fn within_budget(&self, count: usize, what: &str) -> Step {
        within(count, limits::PICKLE_VALUES.min(1_000_000 + self.position / 3), what)
    }

    fn container(&mut self) -> Step<u32> {
        self.pickle.containers.push(Vec::new());
        self.within_budget(self.pickle.containers.len(), "lists and dicts")?;
        Ok(self.pickle.containers.len() as u32 - 1)
    }

    /// Moves the stack from `from` on into the container below it.
    fn fill(&mut self, from: Option<usize>) -> Step {
        match from.and_then(|from| Some((from, *self.stack.get(from.checked_sub(1)?)?))) {
            Some((from, Value::List(container) | Value::Dict(container))) => {
                let container = &mut self.pickle.containers[container as usize];
                container.extend(self.stack.drain(from..));
                within(container.len(), limits::PICKLE_STACK, "items in one list")
            }
            _ => damaged("items have no list or dict to go in"),
        }
    }

    fn call(&mut self) -> Step<Value> {
        match (self.pop()?, self.pop()?) {
            (_, Value::Callable(Callable::Mapping)) => self.container().map(Value::Dict),
            (Value::Tuple(arguments), Value::Callable(callable)) => {
                self.pickle.calls.push(Call { callable, arguments, state: Span(0, 0) });
                self.within_budget(self.pickle.calls.len(), "arrays")?;
                Ok(Value::Call(self.pickle.calls.len() as u32 - 1))
            }
            _ => damaged("something that is no function is called"),
        }
    }
}

#[inline]
fn within(count: usize, limit: usize, what: &str) -> Step {
    if count <= limit {
        Ok(())
    } else {
        Err(format!(
            "it has more than {limit} {what}, which is the limit here; is it an info file?"
        ))
    }
}

/// An integer too long for 64 bits is no time or id, so its value is not kept.
fn long(bytes: &[u8]) -> Value {
    let sign = if bytes.last().is_some_and(|&last| last >= 0x80) { -1 } else { 0 };
    if bytes.len() > 8 {
        Value::None
    } else {
        Value::Int(bytes.iter().rev().fold(sign, |number, &byte| number << 8 | i64::from(byte)))
    }
}

fn callable(module: &[u8], name: &[u8]) -> Step<Value> {
    let [module, name] =
        [module, name].map(|text| String::from_utf8_lossy(&text[..text.len().min(200)]));
    Ok(Value::Callable(match (&*module.replace("numpy._core", "numpy.core"), &*name) {
        ("numpy.core.multiarray", "_reconstruct") => Callable::Reconstruct,
        ("numpy.core.multiarray", "scalar") => Callable::Scalar,
        ("numpy.core.numeric", "_frombuffer") => Callable::FromBuffer,
        ("numpy", "dtype") => Callable::Dtype,
        ("_codecs", "encode") => Callable::Encode,
        ("collections", "OrderedDict" | "defaultdict") => Callable::Mapping,
        ("numpy", "ndarray")
        | (
            "builtins" | "__builtin__",
            "bytes" | "bytearray" | "set" | "frozenset" | "list" | "dict",
        ) => Callable::Inert,
        _ => {
            return Err(format!(
                "it asks to run `{module}.{name}`, and nothing in a pickle is run; save the infos \
                 with only numpy arrays and plain containers"
            ));
        }
    }))
}
