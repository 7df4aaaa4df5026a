//! `_base_` and `with read_base():`, merged as mmengine merges them.

use std::path::{Path, PathBuf};

use ruff_python_ast::{Expr, Stmt, StmtImportFrom};

use super::heap::Id;
use super::{Module, is_code, read_in};
use crate::support::error::Result;
use crate::support::words;
use crate::training::chain::Chain;
use crate::training::folders;
use crate::training::tree::{Node, Shape, Table};

pub const BASE_KEY: &str = "_base_";
pub const DELETE_KEY: &str = "_delete_";

/// The value of a `_base_ = ...` statement.
pub fn base_list(statement: &Stmt) -> Option<&Expr> {
    let Stmt::Assign(assign) = statement else { return None };
    (assign.targets.first()?.as_name_expr()?.id == BASE_KEY).then_some(&assign.value)
}

impl Module<'_> {
    /// Reads the files in `_base_` into one table, which then has that name.
    pub fn inherit(&mut self, statements: &[Stmt], chain: &mut Chain) -> Result<Option<Id>> {
        let mut all = Table::<Node>::new();
        let Some(list) = statements.iter().find_map(base_list) else { return Ok(None) };
        let list = self.evaluate(list)?;
        for written in self.heap.export(list)?.one_or_more() {
            let (folder, path) = self.locate(written)?;
            let path = chain.base(&folder, path, &written.source)?;
            let base = read_base(chain, &path)?.into_iter();
            for (key, value) in base.filter(|(name, value)| !is_code(name, value)) {
                if let Some(first) = all.get(&key) {
                    return Err(written.source.error(format!(
                        "two bases set `{key}`, which mmengine refuses: {} and {}; remove one",
                        first.source, value.source
                    )));
                }
                all.insert(key, value);
            }
        }

        let all = Node { shape: Shape::table(all), source: self.heap.at.clone() };
        let inherited = self.heap.import(&all, true)?;
        self.names.insert(BASE_KEY.into(), inherited);
        Ok(Some(inherited))
    }

    fn folder(&self) -> PathBuf {
        self.heap.at.file.parent().map(Path::to_owned).unwrap_or_default()
    }

    /// The folder that a base starts from, and its path from there.
    fn locate<'a>(&self, written: &'a Node) -> Result<(PathBuf, &'a str)> {
        match written.text()?.split_once("::") {
            Some((package, path)) => Ok((self.checkout_of(package)?.join("configs"), path)),
            None => Ok((self.folder(), written.text()?)),
        }
    }

    fn checkout_of(&self, package: &str) -> Result<PathBuf> {
        let mut above = folders::above(&self.heap.at.file).into_iter();
        above.find(|folder| folder.join(package).is_dir()).ok_or_else(|| {
            self.heap.at.error(format!(
                "a base is in the package `{package}`, which is in no folder above this file; \
                 audit the config that training wrote to its work folder"
            ))
        })
    }

    /// Carries out a `with read_base():` block. False for any other statement.
    pub fn import_bases(&mut self, statement: &Stmt, chain: &mut Chain) -> Result<bool> {
        let Stmt::With(block) = statement else { return Ok(false) };
        let called = block.items.first().and_then(|item| item.context_expr.as_call_expr());
        if called.and_then(|call| call.func.as_name_expr()).is_none_or(|f| f.id != "read_base") {
            return Ok(false);
        }
        for statement in &block.body {
            self.move_to(statement);
            let Stmt::ImportFrom(import) = statement else {
                return Err(self
                    .heap
                    .at
                    .error("expected only `from ... import` under read_base()"));
            };
            self.import_base(import, chain)?;
        }
        Ok(true)
    }

    fn import_base(&mut self, import: &StmtImportFrom, chain: &mut Chain) -> Result<()> {
        let module = import.module.as_deref().unwrap_or("__init__");
        let (folder, up) = match import.level as usize {
            0 => (self.checkout_of(module.split('.').next().unwrap_or(module))?, 0),
            level => (self.folder(), level - 1),
        };
        let written = format!("{}{}.py", "../".repeat(up), module.replace('.', "/"));
        let path = chain.base(&folder, &written, &self.heap.at)?;
        let base = read_base(chain, &path)?;
        for alias in &import.names {
            let wanted = match base.get_key_value(alias.name.as_str()) {
                Some(one) => vec![one],
                None if alias.name == *"*" => base.iter().collect(),
                None => {
                    let hint = words::suggestion(&alias.name, base.keys());
                    let problem = format!("the base has no `{}`; {hint}", alias.name);
                    return Err(self.heap.at.error(problem));
                }
            };
            for (name, value) in wanted {
                let name = alias.asname.as_deref().map_or_else(|| name.clone(), Into::into);
                self.names.insert(name, self.heap.import(value, true)?);
            }
        }
        Ok(())
    }
}

fn read_base(chain: &mut Chain, path: &Path) -> Result<Table<Node>> {
    match read_in(chain, path)? {
        Node { shape: Shape::Table(variables), .. } => Ok(*variables),
        unknown => Err(unknown.unexpected("a base whose variables can be read")),
    }
}

/// Dicts merge key by key unless `_delete_` is set, and anything else is replaced whole.
pub fn merged(under: Node, mut over: Node) -> Result<Node> {
    if let Shape::Table(own) = &mut over.shape
        && own.shift_remove(DELETE_KEY).map(|delete| delete.flag()).transpose()? == Some(true)
    {
        return Ok(over);
    }
    let is_open = |node: &Node| matches!(node.shape, Shape::Table(_) | Shape::Unknown(_));
    let both = || format!("{}{}", under.json(), over.json());
    match (&under.shape, &over.shape) {
        (Shape::Table(_), Shape::Unknown(code)) => {
            return Ok(Node { shape: Shape::unknown(code, &both()), ..over });
        }
        (Shape::Unknown(code), _) if is_open(&over) => {
            return Ok(Node { shape: Shape::unknown(code, &both()), ..under });
        }
        _ => {}
    }
    let Shape::Table(own) = over.shape else { return Ok(over) };
    let mut table = if let Shape::Table(table) = under.shape { *table } else { Table::new() };
    for (key, item) in *own {
        let item = match table.get_mut(&key) {
            Some(slot) => {
                let shape = std::mem::replace(&mut slot.shape, Shape::Null);
                merged(Node { shape, source: slot.source.clone() }, item)?
            }
            None => item,
        };
        table.insert(key, item);
    }
    Ok(Node { shape: Shape::table(table), source: over.source })
}
