//! The one error type: a message that names the file, the place and the mend.

use std::fmt::Display;
use std::path::Path;

/// Bad input or usage. The message names the file, the place in it, and what to change.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// The config key at fault, until the place that set it is known.
    key: Option<String>,
}

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), key: None }
    }

    pub(crate) fn in_file(path: &Path, message: impl Display) -> Self {
        Self::new(format!("{}: {message}", path.display()))
    }

    pub(crate) fn at_line(path: &Path, line: usize, message: impl Display) -> Self {
        Self::new(format!("{}:{line}: {message}", path.display()))
    }

    pub(crate) fn at_key(key: impl Display, message: impl Display) -> Self {
        Self { message: format!("{key}: {message}"), key: Some(key.to_string()) }
    }

    /// Puts the place that set the key at fault in front of the message.
    pub(crate) fn placed(self, place_of: impl FnOnce(&str) -> Option<String>) -> Self {
        match self.key.as_deref().and_then(place_of) {
            Some(place) => Self::new(format!("{place}: {}", self.message)),
            None => self,
        }
    }
}

/// An error at a config key, unless `holds`.
pub fn require(holds: bool, key: impl Display, message: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::at_key(key, message)) }
}

/// Puts a file's name in front of another library's error.
pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::in_file(path, error))
    }
}
