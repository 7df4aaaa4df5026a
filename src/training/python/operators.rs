//! Arithmetic and comparisons. A whole number past 64 bits is unknown.

use ruff_python_ast::{CmpOp, ExprCompare, Operator, UnaryOp};

use super::Module;
use super::heap::{Id, Known, Stop, known};
use crate::support::differences::differences;
use crate::training::tree::Shape;

impl Module<'_> {
    pub fn unary(&self, operator: UnaryOp, operand: Id) -> Known<Shape<Id>> {
        Ok(match (operator, self.heap.shape(operand)) {
            (UnaryOp::Not, _) => Shape::Flag(!self.heap.truth(operand)?),
            (UnaryOp::USub, Shape::Whole(whole)) => Shape::Whole(known(whole.checked_neg())?),
            (UnaryOp::USub, Shape::Real(real)) => Shape::Real(-real),
            (UnaryOp::UAdd, shape) if shape.number().is_some() => shape.clone(),
            _ => return Err(Stop::Unknown),
        })
    }

    pub fn binary(&self, operator: Operator, left: Id, right: Id) -> Known<Shape<Id>> {
        use Shape::{List, Text, Tuple, Whole};
        let (left, right) = (self.heap.shape(left), self.heap.shape(right));
        if let (Some(a), Some(b)) = (left.number(), right.number()) {
            return known(match (left, right) {
                (Whole(_), Whole(_)) if operator == Operator::Pow && b < 0.0 => {
                    real(operator, a, b)
                }
                (Whole(a), Whole(b)) if operator != Operator::Div => {
                    whole(operator, *a, *b).map(Whole)
                }
                _ => real(operator, a, b),
            });
        }
        // Paid for before it is made.
        let pay = |shape: &Shape<Id>, times: usize| {
            self.heap.spend(shape.items().map_or(0, <[_]>::len).saturating_mul(times))?;
            self.heap.spend_text(shape.text_bytes().saturating_mul(times))
        };
        match (operator, left, right) {
            (Operator::Add, ..) => {
                pay(left, 1).and_then(|()| pay(right, 1))?;
                match (left, right) {
                    (Text(a), Text(b)) => Ok(Text(format!("{a}{b}").into())),
                    (List(a), List(b)) => Ok(List([&a[..], b].concat())),
                    (Tuple(a), Tuple(b)) => Ok(Tuple([&a[..], b].concat())),
                    _ => Err(Stop::Unknown),
                }
            }
            (Operator::Mult, repeated, Whole(times)) | (Operator::Mult, Whole(times), repeated) => {
                let times = usize::try_from(*times).unwrap_or(0);
                let times = if repeated.truth() == Some(true) { times } else { 0 };
                pay(repeated, times)?;
                match repeated {
                    Text(text) => Ok(Text(text.repeat(times).into())),
                    List(items) => Ok(List(items.repeat(times))),
                    Tuple(items) => Ok(Tuple(items.repeat(times))),
                    _ => Err(Stop::Unknown),
                }
            }
            _ => Err(Stop::Unknown),
        }
    }

    pub fn compare(&mut self, comparison: &ExprCompare) -> Known<bool> {
        let mut left = self.evaluate(&comparison.left)?;
        for (operator, right) in comparison.ops.iter().zip(&comparison.comparators) {
            let right = self.evaluate(right)?;
            if !self.holds(*operator, left, right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    fn holds(&mut self, operator: CmpOp, left: Id, right: Id) -> Known<bool> {
        let (a, b) = (self.heap.shape(left), self.heap.shape(right));
        let numbers = a.number().zip(b.number());
        Ok(match operator {
            CmpOp::Eq => self.are_equal(left, right)?,
            CmpOp::Is if matches!(b, Shape::Null) => self.are_equal(left, right)?,
            CmpOp::Is => return Err(Stop::Unknown),
            CmpOp::In if matches!(b, Shape::Text(_)) => {
                self.heap.printed(right)?.contains(&*self.heap.printed(left)?)
            }
            CmpOp::In => {
                let items = self.heap.items(right)?;
                let equal = items.into_iter().map(|item| self.are_equal(left, item));
                equal.collect::<Known<Vec<_>>>()?.contains(&true)
            }
            CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn => {
                !self.holds(operator.negate(), left, right)?
            }
            CmpOp::Lt => known(numbers.map(|(a, b)| a < b))?,
            CmpOp::LtE => known(numbers.map(|(a, b)| a <= b))?,
            CmpOp::Gt => known(numbers.map(|(a, b)| a > b))?,
            CmpOp::GtE => known(numbers.map(|(a, b)| a >= b))?,
        })
    }

    fn are_equal(&self, left: Id, right: Id) -> Known<bool> {
        let plain = |id| -> Known<_> {
            Ok(match known(self.heap.export(id)?.constant().ok())? {
                serde_json::Value::Bool(flag) => u8::from(flag).into(),
                other => other,
            })
        };
        let is_tuple = |id| matches!(self.heap.shape(id), Shape::Tuple(_));
        Ok(differences(&plain(left)?, &plain(right)?).is_empty()
            && is_tuple(left) == is_tuple(right))
    }
}

fn whole(operator: Operator, a: i64, b: i64) -> Option<i64> {
    // Python rounds a quotient down, where Rust rounds it towards zero.
    let floored = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mult => a.checked_mul(b),
        Operator::FloorDiv => floored(),
        Operator::Mod => a.checked_sub(floored()?.checked_mul(b)?),
        Operator::Pow => a.checked_pow(b.try_into().ok()?),
        _ => None,
    }
}

fn real(operator: Operator, a: f64, b: f64) -> Option<Shape<Id>> {
    let remainder = if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b };
    let result = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div => a / b,
        // Not `(a / b).floor()`: in Python, 1 // 0.1 is 9.
        Operator::FloorDiv => ((a - remainder) / b).round(),
        Operator::Mod => remainder,
        Operator::Pow => a.powf(b),
        _ => return None,
    };
    result.is_finite().then_some(Shape::Real(result))
}
