//! Looks into a loaded pickle. Arrays are decoded only when they are asked for.

use std::borrow::Cow;

use super::machine::{Call, Callable, Pickle, Value};
use crate::dataset::array::Array;

/// No frame has more keys, a longer path, or more numbers in a pose. A pickle can repeat one value a
/// million times for two bytes each, so each look has to be short.
const MOST_KEYS: usize = 500;
const LONGEST_BYTES: usize = 4096;
const MOST_NUMBERS: usize = 16;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub pickle: &'a Pickle<'a>,
    pub value: Value,
}

impl<'a> Node<'a> {
    fn at(self, value: Value) -> Self {
        Self { value, ..self }
    }

    /// `None` for a key that is absent, or whose value is Python's `None`.
    pub fn get(self, key: &str) -> Option<Self> {
        let Value::Dict(dict) = self.value else { return None };
        let mut entries =
            self.pickle.containers[dict as usize].as_chunks().0.iter().take(MOST_KEYS);
        let is_key = |name: Value| matches!(name, Value::Text(text) | Value::Bytes(text) if text.of(self.pickle.bytes) == key.as_bytes());
        entries
            .find(|[name, _]| is_key(*name))
            .map(|&[_, value]| self.at(value))
            .filter(|node| node.value != Value::None)
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Self> + Clone> {
        let items = match self.value {
            Value::List(list) => &self.pickle.containers[list as usize],
            Value::Tuple(items) => items.of(&self.pickle.items),
            _ => return None,
        };
        Some(items.iter().map(move |&value| self.at(value)))
    }

    /// A string, or an integer as one.
    pub fn text(self) -> Option<String> {
        match self.value {
            Value::Int(number) => Some(number.to_string()),
            Value::Text(_) | Value::Bytes(_) => String::from_utf8(self.bytes()?.into()).ok(),
            _ => self.array(|array| array.text().ok()),
        }
    }

    /// The numbers of a scalar, an array, a list, or a list of rows, in row-major order.
    pub fn numbers(self) -> Option<Vec<f64>> {
        let mut numbers = Vec::with_capacity(MOST_NUMBERS);
        self.add_numbers(&mut numbers, 2)?;
        Some(numbers)
    }

    fn add_numbers(self, numbers: &mut Vec<f64>, depth: usize) -> Option<()> {
        match self.value {
            Value::Int(number) => numbers.push(number as f64),
            Value::Float(number) => numbers.push(number),
            Value::Call(_) => numbers.extend(self.array(|array| array.numbers().ok())?),
            _ => {
                let mut items = self.items().filter(|items| items.len() <= MOST_NUMBERS)?;
                items.try_for_each(|item| item.add_numbers(numbers, depth.checked_sub(1)?))?;
            }
        }
        (numbers.len() <= MOST_NUMBERS).then_some(())
    }

    fn call(self) -> Option<(Callable, &'a [Value], &'a [Value])> {
        let Value::Call(call) = self.value else { return None };
        let Call { callable, arguments, state } = self.pickle.calls[call as usize];
        Some((callable, arguments.of(&self.pickle.items), state.of(&self.pickle.items)))
    }

    fn bytes(self) -> Option<Cow<'a, [u8]>> {
        let short = |span: super::machine::Span| {
            Some(span.of(self.pickle.bytes)).filter(|bytes| bytes.len() <= LONGEST_BYTES)
        };
        match (self.value, self.call()) {
            (Value::Text(span) | Value::Bytes(span), _) => short(span).map(Cow::from),
            (_, Some((Callable::Encode, &[Value::Text(latin1), _], _))) => {
                str::from_utf8(short(latin1)?)
                    .ok()?
                    .chars()
                    .map(|character| u8::try_from(character).ok())
                    .collect()
            }
            _ => None,
        }
    }

    /// Such as `<f8`.
    fn element_type(self) -> Option<npyz::TypeStr> {
        let (Callable::Dtype, &[name, ..], &[_, byte_order, ..]) = self.call()? else {
            return None;
        };
        let [byte_order, name] = [byte_order, name].map(|part| self.at(part).bytes());
        str::from_utf8(&[byte_order?, name?].concat()).ok()?.parse().ok()
    }

    fn array<T>(self, read: impl FnOnce(&Array) -> Option<T>) -> Option<T> {
        let (shape, element, is_fortran, data) = match self.call()? {
            (Callable::Reconstruct, _, &[_, shape, element, is_fortran, data]) => {
                (Some(shape), element, is_fortran == Value::Int(1), data)
            }
            (Callable::FromBuffer, &[data, element, shape, order], _) => {
                (Some(shape), element, *self.at(order).bytes()? == *b"F", data)
            }
            (Callable::Scalar, &[element, data], _) => (None, element, false, data),
            _ => return None,
        };
        let length = |axis: Self| {
            if let Value::Int(length) = axis.value { usize::try_from(length).ok() } else { None }
        };
        let shape = match shape {
            Some(shape) => self
                .at(shape)
                .items()
                .filter(|axes| axes.len() <= 2)?
                .map(length)
                .collect::<Option<_>>()?,
            None => Vec::new(),
        };
        read(
            &Array::new(
                self.at(element).element_type()?,
                shape,
                is_fortran,
                &self.at(data).bytes()?,
            )
            .ok()?,
        )
    }
}
