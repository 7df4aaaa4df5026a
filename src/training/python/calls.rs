//! The built-in functions and methods that configs use.

use ruff_python_ast::{Expr, ExprCall, Operator};

use super::Module;
use super::bases::DELETE_KEY;
use super::expressions::stepped;
use super::heap::{Id, Known, Stop, known};
use crate::training::limits;
use crate::training::tree::{Shape, Table};

impl Module<'_> {
    pub fn call(&mut self, call: &ExprCall) -> Known<Id> {
        let (owner, name) = match &*call.func {
            Expr::Name(name) => (self.names.get(name.id.as_str()).copied(), name.id.as_str()),
            Expr::Attribute(method) => (Some(self.evaluate(&method.value)?), method.attr.as_str()),
            _ => return Err(Stop::Unknown),
        };
        let arguments = self.spread(&call.arguments.args)?;
        let mut keywords = Table::new();
        for keyword in &call.arguments.keywords {
            let value = self.evaluate(&keyword.value)?;
            match &keyword.arg {
                Some(name) => drop(keywords.insert(name.as_str().into(), value)),
                None => keywords.extend(self.heap.entries(value)?),
            }
        }
        self.move_to(call);
        let is_method = call.func.is_attribute_expr();
        let function = match owner.map(|owner| (owner, self.heap.shape(owner))) {
            None => name.to_owned(),
            Some((_, Shape::Symbol(module))) if is_method => format!("{module}.{name}"),
            Some((_, Shape::Symbol(function))) => function.to_string(),
            Some((owner, _)) if is_method => return self.method(owner, name, &arguments, keywords),
            Some(_) => return Err(Stop::Unknown),
        };
        self.heap.spend_text(function.len())?;
        let shape = match (function.as_str(), &arguments[..]) {
            ("dict", _) => Shape::table(self.gathered(&arguments, keywords)?),
            _ if !keywords.is_empty() => return Err(Stop::Unknown),
            ("copy.deepcopy", &[value]) => {
                return Ok(self.heap.deep_copy(value, self.heap.object(value).is_inherited)?);
            }
            _ => self.function(&function, &arguments)?,
        };
        Ok(self.heap.add(shape)?)
    }

    /// The entries that the arguments of `dict` or `update` give.
    fn gathered(&mut self, arguments: &[Id], keywords: Table<Id>) -> Known<Table<Id>> {
        let mut table = Table::new();
        for &argument in arguments {
            if self.heap.shape(argument).items().is_none() {
                table.extend(self.heap.entries(argument)?);
                continue;
            }
            for pair in self.heap.items(argument)? {
                let [key, value] = self.heap.items(pair)?[..] else { return Err(Stop::Unknown) };
                table.insert(self.heap.printed(key)?, value);
            }
        }
        table.extend(keywords);
        Ok(table)
    }

    fn function(&mut self, name: &str, arguments: &[Id]) -> Known<Shape<Id>> {
        let number = |id| known(self.heap.shape(id).number());
        let whole = |real: f64| known((real.abs() < 9e15).then_some(Shape::Whole(real as i64)));
        Ok(match (name, arguments) {
            ("list", []) => Shape::List(Vec::new()),
            ("list", &[items]) => Shape::List(self.heap.items(items)?),
            ("tuple", &[items]) => Shape::Tuple(self.heap.items(items)?),
            ("len", &[items]) => Shape::Whole(self.heap.items(items)?.len() as i64),
            ("str", &[value]) => Shape::Text(self.heap.printed(value)?),
            ("bool", &[value]) => Shape::Flag(self.heap.truth(value)?),
            ("int", &[value]) => whole(number(value)?.trunc())?,
            ("round", &[value]) => whole(number(value)?.round_ties_even())?,
            ("math.floor", &[value]) => whole(number(value)?.floor())?,
            ("math.ceil", &[value]) => whole(number(value)?.ceil())?,
            ("math.radians" | "numpy.radians" | "numpy.deg2rad", &[value]) => {
                Shape::Real(number(value)?.to_radians())
            }
            ("float", &[value]) => Shape::Real(match self.heap.shape(value) {
                Shape::Text(_) => known(self.heap.printed(value)?.trim().parse().ok())?,
                _ => number(value)?,
            }),
            ("abs", &[value]) => match self.heap.shape(value) {
                Shape::Whole(_) => whole(number(value)?.abs())?,
                _ => Shape::Real(number(value)?.abs()),
            },
            ("min" | "max", &[items]) => {
                let items = self.heap.items(items)?;
                self.extreme(name == "max", &items)?
            }
            ("min" | "max", _) => self.extreme(name == "max", arguments)?,
            ("sum", &[items]) => {
                let mut total = self.heap.add(Shape::Whole(0))?;
                for item in self.heap.items(items)? {
                    total = self.heap.add(self.binary(Operator::Add, total, item)?)?;
                }
                self.heap.shape(total).clone()
            }
            ("range", _) => self.range(arguments)?,
            ("zip", _) => {
                let columns = arguments.iter().map(|&column| self.heap.items(column));
                let columns = columns.collect::<Known<Vec<_>>>()?;
                self.zipped(&columns)?
            }
            ("enumerate", &[items]) => {
                let items = self.heap.items(items)?;
                let indices = self.wholes(0..items.len() as i64)?;
                self.zipped(&[indices, items])?
            }
            ("os.path.join", _) => {
                let mut path = String::new();
                for &part in arguments {
                    let part = self.heap.printed(part)?;
                    if part.starts_with('/') {
                        path.clear();
                    } else if !path.is_empty() && !path.ends_with('/') {
                        path.push('/');
                    }
                    path += &part;
                }
                Shape::Text(path.into())
            }
            _ => return Err(Stop::Unknown),
        })
    }

    fn extreme(&self, is_max: bool, items: &[Id]) -> Known<Shape<Id>> {
        let mut best = self.heap.shape(*known(items.first())?);
        for item in items.iter().map(|&item| self.heap.shape(item)) {
            let (new, old) = known(item.number().zip(best.number()))?;
            if new != old && (new > old) == is_max {
                best = item;
            }
        }
        Ok(best.clone())
    }

    fn range(&mut self, arguments: &[Id]) -> Known<Shape<Id>> {
        let bounds = arguments.iter().map(|&bound| self.heap.whole(bound));
        let (start, end, step) = match bounds.collect::<Known<Vec<_>>>()?[..] {
            [end] => (0, end, 1),
            [start, end] => (start, end, 1),
            [start, end, step] if step != 0 => (start, end, step),
            _ => return Err(Stop::Unknown),
        };
        self.heap.spend(stepped(start, end, step).take(limits::VALUES).count())?;
        Ok(Shape::List(self.wholes(stepped(start, end, step))?))
    }

    fn wholes(&mut self, numbers: impl Iterator<Item = i64>) -> Known<Vec<Id>> {
        numbers.map(|number| Ok(self.heap.add(Shape::Whole(number))?)).collect()
    }

    fn zipped(&mut self, columns: &[Vec<Id>]) -> Known<Shape<Id>> {
        let row =
            |index| Shape::Tuple(columns.iter().map(|column: &Vec<_>| column[index]).collect());
        let rows = 0..columns.iter().map(Vec::len).min().unwrap_or(0);
        Ok(Shape::List(rows.map(|index| self.heap.add(row(index))).collect::<Result<_, _>>()?))
    }

    fn method(&mut self, owner: Id, name: &str, given: &[Id], keywords: Table<Id>) -> Known<Id> {
        let is_list = matches!(self.heap.shape(owner), Shape::List(_));
        let mut result = Shape::Null;
        match (name, given) {
            ("update" | "merge", _) => {
                let entries = self.gathered(given, keywords)?;
                self.update(owner, entries, name == "merge", 0)?;
            }
            _ if !keywords.is_empty() => return Err(Stop::Unknown),
            ("append", &[item]) => self.heap.list_mut(owner)?.push(item),
            ("extend", &[items]) => {
                let items = self.heap.items(items)?;
                self.heap.list_mut(owner)?.extend(items);
            }
            ("insert", &[index, item]) => {
                let index = self.heap.whole(index)?;
                let items = self.heap.list_mut(owner)?;
                let length = items.len() as i64;
                let index = if index < 0 { index + length } else { index };
                items.insert(index.clamp(0, length) as usize, item);
            }
            ("pop", []) => return known(self.heap.list_mut(owner)?.pop()),
            ("pop", &[key, ref default @ ..]) => {
                return known(self.remove(owner, key)?.or(default.first().copied()));
            }
            ("get", &[key, ref default @ ..]) => {
                let found = self.heap.entries(owner)?.get(&self.heap.printed(key)?).copied();
                if let Some(value) = found.or(default.first().copied()) {
                    return Ok(value);
                }
            }
            ("copy", []) if is_list => result = Shape::List(self.heap.items(owner)?),
            ("copy", []) if self.heap.object(owner).is_inherited => {
                return Ok(self.heap.deep_copy(owner, true)?);
            }
            ("copy", []) => result = Shape::table(self.heap.entries(owner)?),
            ("keys", []) => result = Shape::List(self.heap.items(owner)?),
            ("values", []) => {
                result = Shape::List(self.heap.entries(owner)?.into_values().collect())
            }
            ("items", []) => {
                let values = self.heap.entries(owner)?.into_values().collect();
                let keys = self.heap.items(owner)?;
                result = self.zipped(&[keys, values])?;
            }
            ("format", _) if matches!(self.heap.shape(owner), Shape::Text(_)) => {
                result = Shape::Text(self.filled(&self.heap.printed(owner)?, given)?.into());
            }
            _ => return Err(Stop::Unknown),
        }
        Ok(self.heap.add(result)?)
    }

    /// `str.format`, where every field is a bare `{}`.
    fn filled(&self, template: &str, values: &[Id]) -> Known<String> {
        let (mut text, mut values) = (String::new(), values.iter());
        for (index, piece) in template.split("{}").enumerate() {
            if index > 0 {
                text += &self.heap.printed(*known(values.next())?)?;
            }
            text += known((!piece.contains(['{', '}'])).then_some(piece))?;
        }
        Ok(text)
    }

    /// A plain dict's entries are replaced, and an inherited one's merged. `merge` obeys `_delete_`.
    fn update(&mut self, owner: Id, mut new: Table<Id>, obeys: bool, depth: usize) -> Known<()> {
        limits::check_nesting(depth, &self.heap.at)?;
        let mut old = self.heap.entries(owner)?;
        if obeys
            && let Some(delete) = new.shift_remove(DELETE_KEY)
            && self.heap.truth(delete)?
        {
            old.clear();
            self.heap.object_mut(owner).shape = Shape::table(Table::new());
        }
        let is_recursive = obeys || self.heap.object(owner).is_inherited;
        for (key, value) in new {
            let is_table = |id| matches!(self.heap.shape(id), Shape::Table(_));
            let is_open = |id| is_table(id) || matches!(self.heap.shape(id), Shape::Unknown(_));
            match old.get(&key) {
                Some(&inner) if is_recursive && is_open(inner) && is_table(value) => {
                    self.update(inner, self.heap.entries(value)?, obeys, depth + 1)?
                }
                _ => self.heap.set_entry(owner, key, value)?,
            }
        }
        Ok(())
    }
}
