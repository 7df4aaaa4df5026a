//! Code outside the constant subset: its value is unknown, and so is whatever it may have changed.

use indexmap::IndexSet;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashSet;

use super::Module;
use super::heap::Id;
use crate::support::error::Result;
use crate::training::steps::is_among;
use crate::training::tree::Shape;

/// Functions and methods that change none of their arguments.
const HARMLESS: &str = "abs all any bool copy deepcopy dict endswith enumerate float format get \
    index int isinstance items join keys len list max min print range replace reversed round sorted \
    split startswith str sum tuple values zip";
/// Modules whose functions do not either, but for numpy's `shuffle`.
const HARMLESS_MODULES: &str = "math np numpy os osp";
/// The functions, and the import, through which any variable can be set.
const ALL_POWERFUL: [&str; 6] = ["*", "eval", "exec", "globals", "locals", "vars"];

/// The variables that a piece of code refers to.
#[derive(Default)]
pub struct Mentions {
    read: IndexSet<String>,
    assigned: IndexSet<String>,
    global: IndexSet<String>,
    /// Those whose contents it may change.
    exposed: IndexSet<String>,
    calls_out: bool,
    is_exposing: bool,
    /// Those of its lambdas, which may be called later.
    deferred: IndexSet<String>,
    is_deferring: bool,
}

impl<'a> Visitor<'a> for Mentions {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Global(global) => self.global.extend(global.names.iter().map(|n| n.to_string())),
            Stmt::AugAssign(assign) => {
                self.exposed.extend(assign.target.as_name_expr().map(|name| name.id.to_string()));
            }
            Stmt::FunctionDef(function) => drop(self.assigned.insert(function.name.to_string())),
            Stmt::ClassDef(class) => drop(self.assigned.insert(class.name.to_string())),
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_alias(&mut self, alias: &'a ruff_python_ast::Alias) {
        let names = if alias.name == *"*" { &mut self.exposed } else { &mut self.assigned };
        names.insert(alias.asname.as_ref().unwrap_or(&alias.name).to_string());
    }

    fn visit_comprehension(&mut self, clause: &'a ruff_python_ast::Comprehension) {
        // Its own variable is local, and stands for the items, which a call may then change.
        self.visit_expr(&clause.iter);
        clause.ifs.iter().for_each(|test| self.visit_expr(test));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let outer = (self.is_exposing, self.is_deferring);
        match expression {
            Expr::Name(name) if name.ctx.is_load() => {
                let sets = [
                    (true, &mut self.read),
                    (self.is_exposing, &mut self.exposed),
                    (self.is_deferring, &mut self.deferred),
                ];
                for (_, set) in sets.into_iter().filter(|(applies, _)| *applies) {
                    set.insert(name.id.to_string());
                }
            }
            Expr::Name(name) => drop(self.assigned.insert(name.id.to_string())),
            Expr::Call(call) if !is_harmless(&call.func) => {
                (self.calls_out, self.is_exposing) = (true, true);
            }
            Expr::Lambda(_) => self.is_deferring = true,
            Expr::ListComp(_) | Expr::DictComp(_) | Expr::SetComp(_) | Expr::Generator(_) => {
                let calls_out =
                    |part: &Expr| part.as_call_expr().is_some_and(|call| !is_harmless(&call.func));
                self.is_exposing |= ruff_python_ast::helpers::any_over_expr(expression, calls_out);
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
        (self.is_exposing, self.is_deferring) = outer;
    }
}

fn is_harmless(function: &Expr) -> bool {
    let is_named = |code: &Expr, names| code.as_name_expr().is_some_and(|n| is_among(&n.id, names));
    let Expr::Attribute(method) = function else { return is_named(function, HARMLESS) };
    let mut root = function;
    while let Expr::Attribute(attribute) = root {
        root = &attribute.value;
    }
    is_among(&method.attr, HARMLESS)
        || is_named(root, HARMLESS_MODULES) && method.attr != *"shuffle"
}

impl Module<'_> {
    pub fn unknown_expression(&mut self, expression: &Expr) -> Result<Id> {
        let mut mentions = Mentions::default();
        mentions.visit_expr(expression);
        self.captured.read.extend(mentions.deferred.drain(..));
        self.give_up(expression.range(), mentions)
    }

    pub fn unknown_statement(&mut self, statement: &Stmt) -> Result<()> {
        let is_definition = statement.is_function_def_stmt();
        let mut mentions = Mentions { is_exposing: !is_definition, ..Mentions::default() };
        mentions.visit_stmt(statement);
        if !mentions.global.is_empty() || is_definition || statement.is_class_def_stmt() {
            self.captured.read.extend(mentions.read.iter().cloned());
            self.captured.global.extend(mentions.global.drain(..));
        }
        if let Stmt::FunctionDef(function) = statement {
            // Its body does nothing until it is called.
            let assigned = IndexSet::from([function.name.to_string()]);
            mentions = Mentions { assigned, ..Mentions::default() };
        }
        self.give_up(statement.range(), mentions).map(drop)
    }

    fn give_up(&mut self, range: TextRange, mut mentions: Mentions) -> Result<Id> {
        let code = self.text.get(range.to_std_range()).unwrap_or_default();
        self.heap.spend_text(code.len())?;
        self.move_to(&range);
        if mentions.calls_out {
            let Mentions { read, global, .. } = &self.captured;
            read.iter().chain(global).try_for_each(|name| self.heap.spend_text(name.len()))?;
            mentions.exposed.extend(read.iter().cloned());
            mentions.assigned.extend(global.iter().cloned());
        }
        if ALL_POWERFUL.iter().any(|name| mentions.exposed.contains(*name)) {
            self.names.keys().try_for_each(|name| self.heap.spend_text(name.len()))?;
            let all = self.names.keys().map(|name| name.to_string());
            mentions.exposed.extend(all.clone());
            mentions.assigned.extend(all);
        }
        let involved = mentions.read.iter().chain(&mentions.exposed).chain(&mentions.assigned);
        let reaches = self.bound(involved);
        let mut inputs = String::new();
        for &id in &reaches {
            if !matches!(self.heap.shape(id), Shape::Symbol(_)) {
                inputs += &self.heap.export(id)?.json().to_string();
            }
        }
        let shape = Shape::unknown(&code.replace("\r\n", "\n"), &inputs);
        self.forget_contents(self.bound(mentions.exposed.iter()), &shape)?;
        let unknown = self.heap.add(shape)?;
        self.heap.object_mut(unknown).reaches = reaches;
        self.names.extend(mentions.assigned.into_iter().map(|name| (name.into(), unknown)));
        Ok(unknown)
    }

    fn bound<'a>(&self, names: impl Iterator<Item = &'a String>) -> Vec<Id> {
        names.filter_map(|name| self.names.get(name.as_str()).copied()).collect()
    }

    /// Makes unknown every list and dict that can be reached from `pending`.
    fn forget_contents(&mut self, mut pending: Vec<Id>, unknown: &Shape<Id>) -> Result<()> {
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            self.heap.spend(1)?;
            if !seen.insert(id) {
                continue;
            }
            let at = self.heap.at.clone();
            let object = self.heap.object_mut(id);
            pending.extend(object.shape.children().chain(&object.reaches));
            if matches!(object.shape, Shape::List(_) | Shape::Table(_) | Shape::Unknown(_)) {
                (object.shape, object.source) = (unknown.clone(), at);
            }
        }
        Ok(())
    }
}
