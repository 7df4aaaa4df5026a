//! Splits a pickle of protocol 2 to 5 into its instructions, as Python's `pickletools` lists them.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};

use super::value::Callable;

const BUFFER_BYTES: usize = 256 << 10;
const LONGEST_NAME: u64 = 200;

pub type Step<T = ()> = Result<T, String>;

pub fn damaged<T>(what: &str) -> Step<T> {
    Err(format!("{what}, so the pickle is damaged or truncated; write it again"))
}

/// `Text`, `Bytes` and `Long` give the length of a payload, which must be taken or skipped next.
pub enum Op {
    Stop,
    None,
    Int(i64),
    Float(f64),
    Text(u64),
    Bytes(u64),
    Long(u64),
    Global(Callable),
    StackGlobal,
    EmptyList,
    EmptyDict,
    Mark,
    /// Of this many values, or of those since the last mark.
    Tuple(Option<usize>),
    /// Moves this many values, or those since the last mark, into the list or dict below them.
    Fill(Option<usize>),
    Drop(Option<usize>),
    Call,
    Build,
    /// In this slot of the memo, or in the next.
    Remember(Option<usize>),
    Recall(usize),
    Nothing,
}

pub struct Opcodes<R> {
    reader: BufReader<R>,
    pub position: u64,
    payload: Vec<u8>,
}

impl<R: Read + Seek> Opcodes<R> {
    /// Starts at the beginning of `source`.
    pub fn new(mut source: R) -> Step<Self> {
        source.rewind().or_else(unreadable)?;
        let reader = BufReader::with_capacity(BUFFER_BYTES, source);
        let mut opcodes = Self { reader, position: 0, payload: Vec::new() };
        match opcodes.fixed() {
            Ok([0x80, 2..=5]) => Ok(opcodes),
            _ => Err("not a pickle of protocol 2 to 5; expected an info file as pickle.dump \
                      writes it"
                .into()),
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Step<Op> {
        let [opcode] = self.fixed()?;
        Ok(match opcode {
            b'.' => Op::Stop,
            b'N' => Op::None,
            0x88 | 0x89 => Op::Int(i64::from(opcode == 0x88)),
            b'K' => Op::Int(self.unsigned::<1>()? as i64),
            b'M' => Op::Int(self.unsigned::<2>()? as i64),
            b'J' => Op::Int(i32::from_le_bytes(self.fixed()?).into()),
            0x8a => Op::Long(self.unsigned::<1>()?),
            0x8b => Op::Long(self.unsigned::<4>()?),
            b'G' => Op::Float(f64::from_be_bytes(self.fixed()?)),
            0x8c => Op::Text(self.unsigned::<1>()?),
            b'X' => Op::Text(self.unsigned::<4>()?),
            0x8d => Op::Text(self.unsigned::<8>()?),
            b'C' | b'U' => Op::Bytes(self.unsigned::<1>()?),
            b'B' | b'T' => Op::Bytes(self.unsigned::<4>()?),
            0x8e | 0x96 => Op::Bytes(self.unsigned::<8>()?),
            b'c' => Op::Global(Callable::named(&self.line()?, &self.line()?)?),
            0x93 => Op::StackGlobal,
            b']' | 0x8f => Op::EmptyList,
            b'}' => Op::EmptyDict,
            b'(' => Op::Mark,
            b')' => Op::Tuple(Some(0)),
            0x85..=0x87 => Op::Tuple(Some(usize::from(opcode - 0x84))),
            b't' | 0x91 => Op::Tuple(None),
            b'a' => Op::Fill(Some(1)),
            b's' => Op::Fill(Some(2)),
            b'e' | b'u' | 0x90 => Op::Fill(None),
            b'0' => Op::Drop(Some(1)),
            b'1' => Op::Drop(None),
            b'R' => Op::Call,
            b'b' => Op::Build,
            0x94 => Op::Remember(None),
            b'q' => Op::Remember(Some(self.unsigned::<1>()? as usize)),
            b'r' => Op::Remember(Some(self.unsigned::<4>()? as usize)),
            b'h' => Op::Recall(self.unsigned::<1>()? as usize),
            b'j' => Op::Recall(self.unsigned::<4>()? as usize),
            0x95 => self.fixed::<8>().map(|_| Op::Nothing)?,
            0x98 => Op::Nothing,
            _ => {
                return Err(format!(
                    "the opcode {opcode:#04x} builds an object or is unknown; only numpy arrays \
                     and plain containers are read"
                ));
            }
        })
    }

    /// The payload, or `None` if it is longer than `longest` and was skipped.
    #[inline]
    pub fn take(&mut self, length: u64, longest: usize) -> Step<Option<&[u8]>> {
        if length > longest as u64 {
            return self.skip(length).map(|()| None);
        }
        self.payload.resize(length as usize, 0);
        self.reader.read_exact(&mut self.payload).or_else(unreadable)?;
        self.position += length;
        Ok(Some(&self.payload))
    }

    #[inline]
    pub fn skip(&mut self, length: u64) -> Step {
        if length > crate::support::limits::PICKLE_BYTES {
            return damaged("a value is longer than the file");
        }
        self.position += length;
        self.reader.seek_relative(length as i64).or_else(unreadable)
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self) -> Step<[u8; N]> {
        let mut bytes = [0; N];
        match self.reader.buffer().first_chunk() {
            Some(buffered) => {
                bytes = *buffered;
                self.reader.consume(N);
            }
            None => self.reader.read_exact(&mut bytes).or_else(unreadable)?,
        }
        self.position += N as u64;
        Ok(bytes)
    }

    #[inline(always)]
    fn unsigned<const N: usize>(&mut self) -> Step<u64> {
        Ok(self.fixed::<N>()?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn line(&mut self) -> Step<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.reader).take(LONGEST_NAME).read_until(b'\n', &mut line).or_else(unreadable)?;
        self.position += line.len() as u64;
        match line.last() {
            Some(b'\n') => Ok(line.trim_ascii_end().into()),
            _ => damaged("a name has no end"),
        }
    }
}

#[cold]
fn unreadable<T>(error: io::Error) -> Step<T> {
    match error.kind() {
        ErrorKind::UnexpectedEof => damaged("the file ends early"),
        _ => Err(error.to_string()),
    }
}
