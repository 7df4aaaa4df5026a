//! Literals, displays, comprehensions, indexing and f-strings.

use ruff_python_ast::{
    BoolOp, Comprehension, Expr, ExprFString, ExprSlice, FStringPart, InterpolatedStringElement,
    Number,
};
use ruff_text_size::Ranged;

use super::Module;
use super::heap::{Id, Known, Stop, known};
use crate::support::error::Result;
use crate::training::tree::{Shape, Table, position};

pub fn imported(name: &str) -> Shape<Id> {
    match name {
        "math.pi" | "numpy.pi" => Shape::Real(std::f64::consts::PI),
        _ => Shape::Symbol(name.into()),
    }
}

/// Whether mmengine would fill something in: `{{ fileDirname }}`, or `{{$NAME:default}}`.
fn is_template(text: &str) -> bool {
    let mut insides = text.split("{{").skip(1).map(str::trim_start);
    insides.any(|inside| ["file", "$", "_base_"].iter().any(|start| inside.starts_with(start)))
}

impl Module<'_> {
    pub fn evaluate(&mut self, expression: &Expr) -> Result<Id> {
        self.move_to(expression);
        self.heap.spend(1)?;
        match self.evaluate_known(expression) {
            Ok(id) => Ok(id),
            Err(Stop::Unknown) => self.unknown_expression(expression),
            Err(Stop::Refused(error)) => Err(error),
        }
    }

    pub fn test(&mut self, expression: &Expr) -> Known<bool> {
        let value = self.evaluate(expression)?;
        self.heap.truth(value)
    }

    fn evaluate_known(&mut self, expression: &Expr) -> Known<Id> {
        let shape = match expression {
            Expr::NoneLiteral(_) => Shape::Null,
            Expr::BooleanLiteral(flag) => Shape::Flag(flag.value),
            Expr::NumberLiteral(number) => match &number.value {
                Number::Int(whole) => Shape::Whole(known(whole.as_i64())?),
                Number::Float(real) => Shape::Real(*real),
                Number::Complex { .. } => return Err(Stop::Unknown),
            },
            Expr::StringLiteral(text) if !is_template(text.value.to_str()) => {
                Shape::Text(text.value.to_str().into())
            }
            Expr::FString(text) => Shape::Text(self.formatted(text)?.into()),
            Expr::Name(name) => return known(self.names.get(name.id.as_str()).copied()),
            Expr::List(list) => Shape::List(self.spread(&list.elts)?),
            Expr::Tuple(tuple) => Shape::Tuple(self.spread(&tuple.elts)?),
            Expr::Dict(dict) => {
                let mut table = Table::new();
                for item in &dict.items {
                    self.add_entry(&mut table, item.key.as_ref(), &item.value)?;
                }
                Shape::table(table)
            }
            // mmengine's `{{_base_.name}}`, which Python reads as a set in a set.
            Expr::Set(outer) => {
                let [Expr::Set(inner)] = &outer.elts[..] else { return Err(Stop::Unknown) };
                let [name @ Expr::Attribute(_)] = &inner.elts[..] else {
                    return Err(Stop::Unknown);
                };
                let value = self.evaluate(name)?;
                return Ok(self.heap.deep_copy(value, false)?);
            }
            Expr::ListComp(list) => Shape::List(self.collect(&list.elt, &list.generators)?),
            Expr::Generator(list) => Shape::List(self.collect(&list.elt, &list.generators)?),
            Expr::DictComp(dict) => {
                let mut table = Table::new();
                self.comprehend(expression, &dict.generators, &mut |module| {
                    module.add_entry(&mut table, dict.key.as_deref(), &dict.value)
                })?;
                Shape::table(table)
            }
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value)?;
                match self.heap.shape(owner) {
                    Shape::Symbol(name) => imported(&format!("{name}.{}", attribute.attr)),
                    Shape::Table(table) => return known(table.get(&*attribute.attr).copied()),
                    _ => return Err(Stop::Unknown),
                }
            }
            Expr::Subscript(subscript) => {
                let owner = self.evaluate(&subscript.value)?;
                match &*subscript.slice {
                    Expr::Slice(slice) => self.slice(owner, slice)?,
                    key => return self.item(owner, key),
                }
            }
            Expr::UnaryOp(unary) => {
                let operand = self.evaluate(&unary.operand)?;
                self.unary(unary.op, operand)?
            }
            Expr::BinOp(binary) => {
                let (left, right) = (self.evaluate(&binary.left)?, self.evaluate(&binary.right)?);
                self.binary(binary.op, left, right)?
            }
            Expr::Compare(comparison) => Shape::Flag(self.compare(comparison)?),
            Expr::BoolOp(chain) => {
                let (last, others) = known(chain.values.split_last())?;
                for operand in others {
                    let value = self.evaluate(operand)?;
                    if self.heap.truth(value)? == (chain.op == BoolOp::Or) {
                        return Ok(value);
                    }
                }
                return Ok(self.evaluate(last)?);
            }
            Expr::If(choice) => {
                let chosen = if self.test(&choice.test)? { &choice.body } else { &choice.orelse };
                return Ok(self.evaluate(chosen)?);
            }
            Expr::Call(call) => return self.call(call),
            _ => return Err(Stop::Unknown),
        };
        self.move_to(expression);
        Ok(self.heap.add(shape)?)
    }

    /// The values of a display or of arguments, with each `*items` spread out.
    pub fn spread(&mut self, expressions: &[Expr]) -> Known<Vec<Id>> {
        let mut values = Vec::new();
        for expression in expressions {
            if let Expr::Starred(starred) = expression {
                let items = self.evaluate(&starred.value)?;
                values.extend(self.heap.items(items)?);
            } else {
                values.push(self.evaluate(expression)?);
            }
        }
        Ok(values)
    }

    /// Adds `key: value`, or without a key `**value`.
    fn add_entry(&mut self, table: &mut Table<Id>, key: Option<&Expr>, value: &Expr) -> Known<()> {
        let key = key.map(|key| self.evaluate(key)).transpose()?;
        let value = self.evaluate(value)?;
        match key {
            Some(key) => drop(table.insert(self.heap.printed(key)?, value)),
            None => table.extend(self.heap.entries(value)?),
        }
        Ok(())
    }

    fn collect(&mut self, element: &Expr, clauses: &[Comprehension]) -> Known<Vec<Id>> {
        let mut items = Vec::new();
        self.comprehend(element, clauses, &mut |module| {
            items.push(module.evaluate(element)?);
            Ok(())
        })?;
        Ok(items)
    }

    /// Calls `emit`, which evaluates `code`, for each round of a comprehension.
    fn comprehend(
        &mut self,
        code: &Expr,
        clauses: &[Comprehension],
        emit: &mut dyn FnMut(&mut Self) -> Known<()>,
    ) -> Known<()> {
        let Some((clause, inner)) = clauses.split_first() else { return emit(self) };
        let iterable = self.evaluate(&clause.iter)?;
        let items = self.heap.items(iterable)?;
        self.heap.spend(self.names.len())?;
        let outer_names = self.names.clone();
        let round_bytes =
            clauses.iter().fold(code.range(), |all, one| all.cover(one.range())).len();
        let result = items.into_iter().try_for_each(|item| {
            self.heap.spend_text(round_bytes.to_usize())?;
            self.assign(&clause.target, item)?;
            for test in &clause.ifs {
                if !self.test(test)? {
                    return Ok(());
                }
            }
            self.comprehend(code, inner, emit)
        });
        self.names = outer_names;
        result
    }

    fn item(&mut self, owner: Id, key: &Expr) -> Known<Id> {
        let key = self.evaluate(key)?;
        known(match self.heap.shape(owner) {
            Shape::Table(table) => table.get(&self.heap.printed(key)?).copied(),
            shape => {
                let items = known(shape.items())?;
                position(self.heap.whole(key)?, items.len()).map(|index| items[index])
            }
        })
    }

    fn slice(&mut self, owner: Id, slice: &ExprSlice) -> Known<Shape<Id>> {
        let mut bound = |bound: &Option<Box<Expr>>| -> Known<Option<i64>> {
            let value = bound.as_deref().map(|bound| self.evaluate(bound)).transpose()?;
            value.map(|value| self.heap.whole(value)).transpose()
        };
        let (start, end) = (bound(&slice.lower)?, bound(&slice.upper)?);
        let step = known(Some(bound(&slice.step)?.unwrap_or(1)).filter(|&step| step != 0))?;
        let shape = self.heap.shape(owner);
        let items = known(shape.items())?;
        let length = items.len() as i64;
        let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let clamped = |at: i64| (if at < 0 { at + length } else { at }).clamp(lowest, highest);
        let (first, last) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
        let chosen = stepped(start.map_or(first, clamped), end.map_or(last, clamped), step);
        let chosen = chosen.map(|index| items[index as usize]).collect();
        Ok(if matches!(shape, Shape::List(_)) { Shape::List(chosen) } else { Shape::Tuple(chosen) })
    }

    fn formatted(&mut self, string: &ExprFString) -> Known<String> {
        let mut text = String::new();
        for part in &string.value {
            let elements = match part {
                FStringPart::Literal(literal) => {
                    text += literal;
                    continue;
                }
                FStringPart::FString(part) => &part.elements,
            };
            for element in elements {
                match element {
                    InterpolatedStringElement::Literal(literal) => text += literal,
                    InterpolatedStringElement::Interpolation(field) => {
                        let is_plain = field.format_spec.is_none()
                            && field.debug_text.is_none()
                            && field.conversion.is_none();
                        let value = self.evaluate(known(is_plain.then_some(&field.expression))?)?;
                        text += &self.heap.printed(value)?;
                    }
                }
            }
        }
        Ok(text)
    }
}

/// Python's `range`, for a step that is not 0.
pub fn stepped(start: i64, end: i64, step: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(start), move |at| at.checked_add(step))
        .take_while(move |&at| if step > 0 { at < end } else { at > end })
}
