//! Values shared by reference as Python's are, so that a change shows wherever the value is held.

use std::rc::Rc;

use crate::support::error::{Error, Result};
use crate::training::limits::{self, Budget};
use crate::training::tree::{Node, Shape, Source, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(usize);

/// Why an evaluation gave no value.
pub enum Stop {
    /// It is outside the constant subset.
    Unknown,
    Refused(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub type Known<T> = Result<T, Stop>;

pub fn known<T>(value: Option<T>) -> Known<T> {
    value.ok_or(Stop::Unknown)
}

pub struct Object {
    pub shape: Shape<Id>,
    pub source: Source,
    /// From a base. mmengine's own kind of dict has attributes, and updates recursively.
    pub is_inherited: bool,
    /// What an unknown may be, or hold.
    pub reaches: Vec<Id>,
}

pub struct Heap {
    objects: Vec<Object>,
    pub budget: Rc<Budget>,
    /// The line being evaluated.
    pub at: Source,
}

impl Heap {
    pub fn new(budget: Rc<Budget>, at: Source) -> Self {
        Self { objects: Vec::new(), budget, at }
    }

    pub fn spend(&self, values: usize) -> Result<()> {
        self.budget.spend(values, &self.at)
    }

    pub fn spend_text(&self, bytes: usize) -> Result<()> {
        self.budget.spend_text(bytes, &self.at)
    }

    pub fn add(&mut self, shape: Shape<Id>) -> Result<Id> {
        self.spend(shape.children().count())?;
        self.spend_text(shape.text_bytes())?;
        let source = self.at.clone();
        self.objects.push(Object { shape, source, is_inherited: false, reaches: Vec::new() });
        Ok(Id(self.objects.len() - 1))
    }

    pub fn object(&self, id: Id) -> &Object {
        &self.objects[id.0]
    }

    pub fn object_mut(&mut self, id: Id) -> &mut Object {
        &mut self.objects[id.0]
    }

    pub fn shape(&self, id: Id) -> &Shape<Id> {
        &self.object(id).shape
    }

    pub fn whole(&self, id: Id) -> Known<i64> {
        if let Shape::Whole(whole) = self.shape(id) { Ok(*whole) } else { Err(Stop::Unknown) }
    }

    pub fn truth(&self, id: Id) -> Known<bool> {
        known(self.shape(id).truth())
    }

    /// A value as a string, or as a table's key.
    pub fn printed(&self, id: Id) -> Known<Rc<str>> {
        let text = known(self.shape(id).printed())?;
        self.spend_text(text.len())?;
        Ok(text)
    }

    pub fn entries(&self, id: Id) -> Known<Table<Id>> {
        let shape @ Shape::Table(table) = self.shape(id) else { return Err(Stop::Unknown) };
        self.spend(table.len())?;
        self.spend_text(shape.text_bytes())?;
        Ok((**table).clone())
    }

    /// What iterating over it gives.
    pub fn items(&mut self, id: Id) -> Known<Vec<Id>> {
        if let Some(items) = self.shape(id).items() {
            self.spend(items.len())?;
            return Ok(items.to_vec());
        }
        // Keys are kept as text, so one that reads as a number may have been either.
        let key = |key: Rc<str>| match key.parse::<f64>() {
            Ok(_) => Err(Stop::Unknown),
            Err(_) => Ok(Shape::Text(key)),
        };
        self.entries(id)?.into_keys().map(|name| Ok(self.add(key(name)?)?)).collect()
    }

    pub fn export(&self, id: Id) -> Result<Node> {
        self.export_at(id, 0)
    }

    fn export_at(&self, id: Id, depth: usize) -> Result<Node> {
        let Object { shape, source, .. } = self.object(id);
        limits::check_nesting(depth, source)?;
        self.budget.spend_text(shape.text_bytes(), source)?;
        let shape = shape.try_map(|&item| self.export_at(item, depth + 1))?;
        Ok(Node { shape, source: source.clone() })
    }

    pub fn import(&mut self, node: &Node, is_inherited: bool) -> Result<Id> {
        let shape = node.shape.try_map(|item| self.import(item, is_inherited))?;
        let id = self.add(shape)?;
        let object = self.object_mut(id);
        (object.source, object.is_inherited) = (node.source.clone(), is_inherited);
        Ok(id)
    }

    pub fn deep_copy(&mut self, id: Id, is_inherited: bool) -> Result<Id> {
        self.import(&self.export(id)?, is_inherited)
    }

    pub fn set_entry(&mut self, owner: Id, key: Rc<str>, mut value: Id) -> Known<()> {
        // mmengine's dict keeps a copy of what it is given.
        if self.object(owner).is_inherited {
            value = self.deep_copy(value, true)?;
        }
        let Shape::Table(table) = &mut self.object_mut(owner).shape else {
            return Err(Stop::Unknown);
        };
        table.insert(key, value);
        Ok(())
    }

    /// A list to change. It is paid for whole, since an insertion may move every item.
    pub fn list_mut(&mut self, id: Id) -> Known<&mut Vec<Id>> {
        self.spend(self.shape(id).items().map_or(0, <[_]>::len))?;
        match &mut self.object_mut(id).shape {
            Shape::List(items) => Ok(items),
            _ => Err(Stop::Unknown),
        }
    }

    pub fn remove_entry(&mut self, owner: Id, key: &str) -> Known<Option<Id>> {
        let mut table = self.entries(owner)?;
        let removed = table.shift_remove(key);
        self.object_mut(owner).shape = Shape::table(table);
        Ok(removed)
    }
}
