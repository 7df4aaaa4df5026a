//! Evaluates the constant subset of an mmengine Python config. Nothing in it is run.

mod bases;
mod calls;
mod expressions;
mod heap;
mod nesting;
mod operators;
mod statements;
mod unknowns;

use std::path::Path;

use ruff_text_size::Ranged;

use self::heap::{Heap, Id};
use self::unknowns::Mentions;
use super::chain::Chain;
use super::tree::{Node, Shape, Source, Table};
use crate::support::error::Result;
use crate::support::files::Lines;

/// The state of one file's evaluation.
struct Module<'a> {
    text: &'a str,
    lines: Lines,
    heap: Heap,
    names: Table<Id>,
    /// What the functions that it defines refer to, and so may change when any is called.
    captured: Mentions,
}

/// The config's variables, merged over its bases'.
pub fn read(path: &Path) -> Result<Node> {
    let mut root = read_in(&mut Chain::default(), path)?;
    if let Shape::Table(table) = &mut root.shape {
        table.retain(|name, value| !is_code(name, value));
    }
    Ok(root)
}

/// Whether a variable is only an import or a function, which is no setting.
fn is_code(name: &str, value: &Node) -> bool {
    match &value.shape {
        Shape::Symbol(full) => full.rsplit('.').next() == Some(name) || !full.contains('.'),
        Shape::Unknown(code) => code.starts_with(&format!("def {name}(")),
        _ => false,
    }
}

fn read_in(chain: &mut Chain, path: &Path) -> Result<Node> {
    chain.read(path, |chain, text, start| {
        nesting::check(text, &start)?;
        let lines = Lines::of(text);
        let parsed = ruff_python_parser::parse_module(text).map_err(|error| {
            let line = lines.at(error.location.start().to_usize());
            Source { line, ..start.clone() }.error(format!("not valid Python: {}", error.error))
        })?;
        let heap = Heap::new(chain.budget.clone(), start.clone());
        let mut module =
            Module { text, lines, heap, names: Table::new(), captured: Mentions::default() };
        let inherited = module.inherit(parsed.suite(), chain)?;
        for statement in parsed.suite() {
            if !module.import_bases(statement, chain)? {
                module.run(statement)?;
            }
        }
        let own = Node { shape: Shape::table(module.variables()?), source: start };
        match inherited {
            Some(inherited) => bases::merged(module.heap.export(inherited)?, own),
            None => Ok(own),
        }
    })
}

impl Module<'_> {
    fn move_to(&mut self, code: &impl Ranged) {
        self.heap.at.line = self.lines.at(code.start().to_usize());
    }

    fn variables(&self) -> Result<Table<Node>> {
        let is_setting = |name: &str| !name.starts_with("__") && name != bases::BASE_KEY;
        let settings = self.names.iter().filter(|(name, _)| is_setting(name));
        settings.map(|(name, &id)| Ok((name.clone(), self.heap.export(id)?))).collect()
    }
}
