//! Opens a config and its bases, and names the chain when one is missing or circular.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::folders;
use super::limits::{self, Budget};
use super::tree::Source;
use crate::support::error::{InFile, Result};
use crate::support::limits::CONFIG_BYTES;
use crate::support::{files, words};

/// The files being read, from the config down to the present base.
#[derive(Default)]
pub struct Chain {
    /// Each as it is shown, and as the file system knows it.
    open: Vec<(PathBuf, PathBuf)>,
    files_read: usize,
    pub budget: Rc<Budget>,
}

impl Chain {
    /// Gives `read` the text of a file, and its first line.
    pub fn read<T>(
        &mut self,
        path: &Path,
        read: impl FnOnce(&mut Self, &str, Source) -> Result<T>,
    ) -> Result<T> {
        let text = files::read_text(path, CONFIG_BYTES)?;
        let start = Source { file: path.into(), line: 1 };
        self.budget.spend_text(text.len(), &start)?;
        self.files_read += 1;
        self.open.push((path.into(), path.canonicalize().in_file(path)?));
        let result = read(self, &text, start);
        self.open.pop();
        result
    }

    /// The base that is `written` at `at`, relative to `folder`, if it may be read next.
    pub fn base(&self, folder: &Path, written: &str, at: &Source) -> Result<PathBuf> {
        if written.len() > limits::PATH_BYTES {
            return Err(at.error("this is too long for the path of a base; correct it"));
        }
        let path = folders::joined(folder, written);
        let problem = match path.canonicalize() {
            Err(_) => format!("does not exist; {}", mend(folder, written)),
            Ok(real) if self.open.iter().any(|(_, open)| *open == real) => {
                "is circular; remove one link".into()
            }
            Ok(real) if !real.is_file() => "is not a file; correct the path".into(),
            Ok(_) if self.open.len() >= limits::BASE_DEPTH => {
                format!("is past the limit of {} in a chain; merge some", limits::BASE_DEPTH)
            }
            Ok(_) if self.files_read >= limits::FILES => {
                format!("is past the limit of {} files; merge some", limits::FILES)
            }
            Ok(_) => return Ok(path),
        };
        let chain = self.open.iter().map(|(shown, _)| shown).chain([&path]);
        let chain = words::joined(chain.map(|path| path.display()), " -> ");
        Err(at
            .error(format!("the base `{}` {problem} (chain: {chain})", words::printable(written))))
    }
}

/// Looks for the file with another number of `..` in front, which is the usual slip.
fn mend(folder: &Path, written: &str) -> String {
    let parts = Path::new(written).components();
    let tail: PathBuf = parts.skip_while(|part| !matches!(part, Component::Normal(_))).collect();
    let mut nearby = (0..8).map(|up| PathBuf::from("../".repeat(up)).join(&tail));
    if let Some(path) = nearby.find(|path| folder.join(path).is_file()) {
        return format!("did you mean `{}`?", path.display());
    }
    let start = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    format!("correct the path, which starts from {}", start.display())
}
