//! A value of a pickle, and the ways to look into it. Arrays are decoded only when asked for.

use std::borrow::Cow;
use std::rc::Rc;

use crate::dataset::array::Array;
use crate::dataset::pose::StoredPose;
use crate::dataset::sequence::Skip;
use crate::support::words;

/// A pickle can repeat one value a million times for two bytes each, so each look has to be short.
const MOST_KEYS: usize = 500;
const MOST_NUMBERS: usize = 16;
/// Nothing deeper is used, and dropping a deep value would overflow the stack.
const DEEPEST: u8 = 32;

/// A value never changes once it is shared, so there are no cycles.
#[derive(Debug, Clone)]
pub enum Value {
    None,
    Int(i64),
    Float(f64),
    /// A string or bytes.
    Bytes(Rc<[u8]>),
    Callable(Callable),
    Group {
        kind: Kind,
        depth: u8,
        items: Rc<[Value]>,
    },
    /// Too long or too deep to be of use.
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Tuple,
    List,
    /// The items are its keys and values in turn.
    Dict,
    /// The items are the arguments, until a state replaces them.
    Call(Callable),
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

impl Callable {
    pub fn named(module: &[u8], name: &[u8]) -> Result<Self, String> {
        let [module, name] =
            [module, name].map(|text| String::from_utf8_lossy(&text[..text.len().min(200)]));
        match (&*module.replace("numpy._core", "numpy.core"), &*name) {
            ("numpy.core.multiarray", "_reconstruct") => Ok(Self::Reconstruct),
            ("numpy.core.multiarray", "scalar") => Ok(Self::Scalar),
            ("numpy.core.numeric", "_frombuffer") => Ok(Self::FromBuffer),
            ("numpy", "dtype") => Ok(Self::Dtype),
            ("_codecs", "encode") => Ok(Self::Encode),
            ("collections", "OrderedDict" | "defaultdict") => Ok(Self::Mapping),
            ("numpy", "ndarray")
            | (
                "builtins" | "__builtin__",
                "bytes" | "bytearray" | "set" | "frozenset" | "list" | "dict",
            ) => Ok(Self::Inert),
            _ => Err(format!(
                "it asks to run `{module}.{name}`, and nothing in a pickle is run; save the infos \
                 with only numpy arrays and plain containers"
            )),
        }
    }
}

impl Value {
    #[inline]
    pub fn group(kind: Kind, items: Rc<[Self]>) -> Self {
        let depth = |item: &Self| if let Self::Group { depth, .. } = item { *depth } else { 0 };
        match items.iter().map(depth).max().unwrap_or(0) {
            deepest if deepest < DEEPEST => Self::Group { kind, depth: deepest + 1, items },
            _ => Self::Skipped,
        }
    }

    /// An array's state is all of it. A dtype's adds the byte order to its name.
    pub fn set_state(&mut self, state: &Self) {
        let (Some((callable, arguments)), Self::Group { items, .. }) = (self.call(), state) else {
            return;
        };
        let items = match (callable, arguments, &items[..]) {
            (Callable::Dtype, [name, ..], [_, order, ..]) => Rc::new([order.clone(), name.clone()]),
            _ => items.clone(),
        };
        *self = Self::group(Kind::Call(callable), items);
    }

    #[inline]
    pub fn is_text(&self, text: &str) -> bool {
        matches!(self, Self::Bytes(bytes) if **bytes == *text.as_bytes())
    }

    /// `None` for a key that is absent, or whose value is Python's `None`. Dots lead into dicts.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |dict, key| {
            let Self::Group { kind: Kind::Dict, items, .. } = dict else { return None };
            let mut entries = items.as_chunks().0.iter().take(MOST_KEYS);
            let [_, value] = entries.find(|[name, _]| name.is_text(key))?;
            (!matches!(value, Self::None)).then_some(value)
        })
    }

    pub fn items(&self) -> Option<&[Self]> {
        match self {
            Self::Group { kind: Kind::List | Kind::Tuple, items, .. } => Some(items),
            _ => None,
        }
    }

    /// A string, or an integer as one.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Int(number) => Some(number.to_string()),
            Self::Bytes(bytes) => String::from_utf8(bytes.to_vec()).ok(),
            _ => self.array(|array| array.text().ok()),
        }
    }

    /// The strings of a list, or of an array of ASCII names.
    pub fn texts(&self) -> Option<Vec<String>> {
        if let Some(items) = self.items() {
            return items.iter().map(Self::text).collect();
        }
        self.array(|array| {
            let width = array.bytes.len().checked_div(*array.shape.first()?).unwrap_or(1).max(1);
            let letters = |name: &[u8]| {
                name.iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
            };
            Some(array.bytes.chunks(width).map(letters).collect())
        })
    }

    /// The few numbers of a scalar, an array, a list, or a list of rows, in row-major order.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let mut numbers = Vec::with_capacity(MOST_NUMBERS);
        self.add_numbers(&mut numbers, 2)?;
        Some(numbers)
    }

    /// The rows of an array of any length. An array with one axis has one number in each.
    pub fn rows(&self) -> Option<Vec<Vec<f64>>> {
        self.array(|array| {
            let width = array.shape.get(1).map_or(1, |width| *width.max(&1));
            Some(array.numbers().ok()?.chunks(width).map(Vec::from).collect())
        })
    }

    fn add_numbers(&self, numbers: &mut Vec<f64>, depth: usize) -> Option<()> {
        match *self {
            Self::Int(number) => numbers.push(number as f64),
            Self::Float(number) => numbers.push(number),
            Self::Group { kind: Kind::Call(_), .. } => {
                numbers.extend(self.array(|array| array.numbers().ok())?);
            }
            _ => {
                let mut items = self.items().filter(|items| items.len() <= MOST_NUMBERS)?.iter();
                items.try_for_each(|item| item.add_numbers(numbers, depth.checked_sub(1)?))?;
            }
        }
        (numbers.len() <= MOST_NUMBERS).then_some(())
    }

    fn call(&self) -> Option<(Callable, &[Self])> {
        let Self::Group { kind: Kind::Call(callable), items, .. } = self else { return None };
        Some((*callable, items))
    }

    fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match (self, self.call()) {
            (Self::Bytes(bytes), _) => Some(Cow::Borrowed(bytes)),
            (_, Some((Callable::Encode, [Self::Bytes(latin1), _]))) => {
                let characters = str::from_utf8(latin1).ok()?.chars();
                characters.map(|character| u8::try_from(character).ok()).collect()
            }
            // Protocol 2 writes no bytes as `bytes()`.
            (_, Some((Callable::Inert, []))) => Some(Cow::Borrowed(&[])),
            _ => None,
        }
    }

    /// Such as `<f8`.
    fn element_type(&self) -> Option<npyz::TypeStr> {
        let (Callable::Dtype, [order, name]) = self.call()? else { return None };
        str::from_utf8(&[order.bytes()?, name.bytes()?].concat()).ok()?.parse().ok()
    }

    fn array<T>(&self, read: impl FnOnce(&Array) -> Option<T>) -> Option<T> {
        let (shape, element, is_fortran, data) = match self.call()? {
            (Callable::Reconstruct, [_, shape, element, is_fortran, data]) => {
                (shape.items()?, element, matches!(is_fortran, Self::Int(1)), data)
            }
            (Callable::FromBuffer, [data, element, shape, order]) => {
                (shape.items()?, element, order.is_text("F"), data)
            }
            (Callable::Scalar, [element, data]) => (&[][..], element, false, data),
            _ => return None,
        };
        let length = |axis: &Self| {
            if let Self::Int(length) = axis { usize::try_from(*length).ok() } else { None }
        };
        let shape =
            (shape.len() <= 2).then(|| shape.iter().map(length).collect::<Option<_>>())??;
        read(&Array::new(element.element_type()?, shape, is_fortran, &data.bytes()?).ok()?)
    }
}

/// The fields that an entry must have. Each error names the key.
impl Value {
    pub fn text_at(&self, key: &str) -> Result<String, String> {
        let text = self.get(key).and_then(Self::text);
        text.ok_or_else(|| format!("`{key}` is missing, or is not a string"))
    }

    pub fn numbers_at<const N: usize>(&self, key: &str) -> Result<[f64; N], String> {
        let numbers = self.get(key).and_then(|value| value.numbers()?.try_into().ok());
        let expected = || words::counted(N, "number");
        numbers.ok_or_else(|| format!("`{key}` is missing, or is not {}", expected()))
    }

    pub fn time_at(&self, key: &str) -> Result<f64, String> {
        let [time] = self.numbers_at(key)?;
        Some(time).filter(|time| time.abs() < 1e19).ok_or_else(|| format!("`{key}` is not a time"))
    }

    /// A 4x4 matrix, which is unusable if it is not rigid.
    pub fn pose_at(&self, key: &str) -> Result<Result<StoredPose, Skip>, String> {
        Ok(StoredPose::from_matrix(&self.numbers_at(key)?).map_err(|_| Skip::PoseUnusable))
    }
}
