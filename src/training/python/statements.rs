//! Assignments, imports, `del`, `if` and `for`.

use ruff_python_ast::{Expr, Operator, Stmt, StmtAugAssign, StmtIf};
use ruff_text_size::Ranged;

use super::Module;
use super::bases::base_list;
use super::heap::{Id, Known, Stop, known};
use crate::support::error::Result;
use crate::training::tree::{Shape, position};

impl Module<'_> {
    pub fn run(&mut self, statement: &Stmt) -> Result<()> {
        self.move_to(statement);
        match self.run_known(statement) {
            Ok(()) => Ok(()),
            Err(Stop::Unknown) => self.unknown_statement(statement),
            Err(Stop::Refused(error)) => Err(error),
        }
    }

    fn run_known(&mut self, statement: &Stmt) -> Known<()> {
        match statement {
            _ if base_list(statement).is_some() => {}
            Stmt::Assign(assign) => {
                let value = self.evaluate(&assign.value)?;
                assign.targets.iter().try_for_each(|target| self.assign(target, value))?;
            }
            Stmt::AnnAssign(assign) => {
                if let Some(value) = &assign.value {
                    let value = self.evaluate(value)?;
                    self.assign(&assign.target, value)?;
                }
            }
            Stmt::AugAssign(assign) => self.assign_with_operator(assign)?,
            Stmt::Expr(expression) => drop(self.evaluate(&expression.value)?),
            Stmt::Delete(delete) => delete.targets.iter().try_for_each(|one| self.delete(one))?,
            Stmt::If(choice) => self.branch(choice)?,
            Stmt::For(repeat) => {
                let iterable = self.evaluate(&repeat.iter)?;
                let items = self.heap.items(iterable)?;
                for &item in &items {
                    self.heap.spend_text(repeat.range().len().to_usize())?;
                    self.assign(&repeat.target, item)?;
                    self.run_block(&repeat.body)?;
                }
                // Python would have seen the changes that the loop made to its own list.
                known(
                    self.heap.shape(iterable).items().is_none_or(|now| now == items).then_some(()),
                )?;
                self.run_block(&repeat.orelse)?;
            }
            Stmt::Import(import) => {
                for alias in &import.names {
                    let package = alias.name.split('.').next().unwrap_or_default();
                    match &alias.asname {
                        Some(name) => self.import(name, &alias.name)?,
                        None => self.import(package, package)?,
                    }
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_deref().unwrap_or_default();
                for alias in &import.names {
                    known((alias.name != *"*").then_some(()))?;
                    let name = alias.asname.as_ref().unwrap_or(&alias.name);
                    self.import(name, &format!("{module}.{}", alias.name))?;
                }
            }
            Stmt::Pass(_) | Stmt::Assert(_) => {}
            _ => return Err(Stop::Unknown),
        }
        Ok(())
    }

    /// An unknown statement may jump out of the block, so it makes the whole block unknown.
    fn run_block(&mut self, block: &[Stmt]) -> Known<()> {
        block.iter().try_for_each(|statement| {
            self.move_to(statement);
            self.run_known(statement)
        })
    }

    fn branch(&mut self, choice: &StmtIf) -> Known<()> {
        let others =
            choice.elif_else_clauses.iter().map(|other| (other.test.as_ref(), &other.body));
        for (test, body) in std::iter::once((Some(&*choice.test), &choice.body)).chain(others) {
            if test.map_or(Ok(true), |test| self.test(test))? {
                return self.run_block(body);
            }
        }
        Ok(())
    }

    fn import(&mut self, name: &str, full_name: &str) -> Result<()> {
        let symbol = self.heap.add(super::expressions::imported(full_name))?;
        self.names.insert(name.into(), symbol);
        Ok(())
    }

    pub fn assign(&mut self, target: &Expr, value: Id) -> Known<()> {
        match target {
            Expr::Name(name) => drop(self.names.insert(name.id.as_str().into(), value)),
            Expr::Tuple(tuple) => self.unpack(&tuple.elts, value)?,
            Expr::List(list) => self.unpack(&list.elts, value)?,
            _ => {
                let (owner, key) = self.slot(target)?;
                if let Shape::List(items) = self.heap.shape(owner) {
                    let index = known(position(self.heap.whole(key)?, items.len()))?;
                    self.heap.list_mut(owner)?[index] = value;
                } else {
                    self.heap.set_entry(owner, self.heap.printed(key)?, value)?;
                }
            }
        }
        Ok(())
    }

    fn unpack(&mut self, targets: &[Expr], value: Id) -> Known<()> {
        let items = self.heap.items(value)?;
        known((items.len() == targets.len()).then_some(()))?;
        targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))
    }

    fn assign_with_operator(&mut self, assign: &StmtAugAssign) -> Known<()> {
        let (left, right) = (self.evaluate(&assign.target)?, self.evaluate(&assign.value)?);
        let is_list = matches!(self.heap.shape(left), Shape::List(_));
        let result = match self.binary(assign.op, left, right) {
            Err(Stop::Unknown) if is_list && assign.op == Operator::Add => self
                .heap
                .items(right)
                .and_then(|more| Ok(Shape::List([self.heap.items(left)?, more].concat()))),
            result => result,
        };
        match result {
            // A list changes in place, for everything that holds it.
            Ok(shape) if is_list => self.heap.object_mut(left).shape = shape,
            Ok(shape) => {
                let result = self.heap.add(shape)?;
                self.assign(&assign.target, result)?;
            }
            Err(stop) => return Err(stop),
        }
        Ok(())
    }

    fn delete(&mut self, target: &Expr) -> Known<()> {
        if let Expr::Name(name) = target {
            self.heap.spend(self.names.len())?;
            self.names.shift_remove(name.id.as_str());
            return Ok(());
        }
        let (owner, key) = self.slot(target)?;
        self.remove(owner, key).map(drop)
    }

    /// Takes an item out of a list or a dict.
    pub fn remove(&mut self, owner: Id, key: Id) -> Known<Option<Id>> {
        if let Shape::List(items) = self.heap.shape(owner) {
            let index = known(position(self.heap.whole(key)?, items.len()))?;
            return Ok(Some(self.heap.list_mut(owner)?.remove(index)));
        }
        self.heap.remove_entry(owner, &self.heap.printed(key)?)
    }

    /// The owner and the key of `a[b]` or `a.b`.
    fn slot(&mut self, target: &Expr) -> Known<(Id, Id)> {
        match target {
            Expr::Subscript(item) => Ok((self.evaluate(&item.value)?, self.evaluate(&item.slice)?)),
            Expr::Attribute(item) => {
                let key = self.heap.add(Shape::Text(item.attr.as_str().into()))?;
                Ok((self.evaluate(&item.value)?, key))
            }
            _ => Err(Stop::Unknown),
        }
    }
}
