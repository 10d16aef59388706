//! A formula whose names are resolved, and its value.
//!
//! True is 1 and false is 0. An unknown value makes the result unknown, except where `&&` or `||` is
//! decided by its other side.

use super::Operator::{self, *};
use super::{Expression, Form, Formula, fault};
use crate::model::{Error, Result, unknown_name};
use std::borrow::Cow;
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Number,
    Text,
}

/// Gives the values of the variables that names were resolved to.
pub trait Scope<V> {
    fn number(&self, variable: &V) -> Option<f64>;
    fn text(&self, variable: &V) -> Cow<'_, str>;
}

type Resolve<'a, V> = dyn Fn(&str) -> Result<(V, Type)> + 'a;

#[derive(Clone, Debug)]
pub struct Bound<V>(Number<V>);

#[derive(Clone, Debug)]
enum Number<V> {
    Constant(f64),
    Variable(V),
    Unary(fn(f64) -> f64, Box<Number<V>>),
    /// From the left, over two or more.
    Fold(fn(f64, f64) -> f64, Vec<Number<V>>),
    Chain(Box<Number<V>>, Vec<(Operator, Number<V>)>),
    Comparison(Operator, [Text<V>; 2]),
}

#[derive(Clone, Debug)]
enum Text<V> {
    Constant(String),
    Variable(V),
}

enum Typed<V> {
    Number(Number<V>),
    Text(Text<V>),
}

const FUNCTIONS: [&str; 5] = ["min", "max", "log10", "sqrt", "pow"];

impl Formula {
    pub fn bind<V>(&self, resolve: &Resolve<V>) -> Result<Bound<V>> {
        Binder { text: &self.text, resolve }.number(&self.root).map(Bound)
    }
}

struct Binder<'a, V> {
    text: &'a str,
    resolve: &'a Resolve<'a, V>,
}

impl<V> Binder<'_, V> {
    fn refuse(&self, at: &Expression, cause: &str) -> Error {
        fault(self.text, at.remaining, cause)
    }

    fn number(&self, at: &Expression) -> Result<Number<V>> {
        match self.typed(at)? {
            Typed::Number(number) => Ok(number),
            Typed::Text(_) => Err(self.refuse(at, "expected a number here, not text")),
        }
    }

    fn typed(&self, at: &Expression) -> Result<Typed<V>> {
        let unary = |apply: fn(f64) -> f64, of| {
            Ok::<_, Error>(Number::Unary(apply, Box::new(self.number(of)?)))
        };
        Ok(Typed::Number(match &at.form {
            Form::Number(number) => Number::Constant(*number),
            Form::Text(text) => return Ok(Typed::Text(Text::Constant(text.clone()))),
            Form::Name(name) => match (self.resolve)(name) {
                Ok((variable, Type::Number)) => Number::Variable(variable),
                Ok((variable, Type::Text)) => return Ok(Typed::Text(Text::Variable(variable))),
                Err(error) => return Err(self.refuse(at, error.cause())),
            },
            Form::Negative(inner) => unary(|value| -value, inner)?,
            Form::Not(inner) => unary(|value| truth(value == 0.0), inner)?,
            Form::Call(name, arguments) => self.call(at, name, arguments)?,
            Form::Chain(first, rest) => self.chain(at, first, rest)?,
        }))
    }

    fn call(&self, at: &Expression, name: &str, arguments: &[Expression]) -> Result<Number<V>> {
        let mut values =
            arguments.iter().map(|one| self.number(one)).collect::<Result<Vec<_>>>()?;
        Ok(match (name, values.len()) {
            ("min", 2..) => Number::Fold(f64::min, values),
            ("max", 2..) => Number::Fold(f64::max, values),
            ("pow", 2) => Number::Fold(libm::pow, values),
            ("sqrt", 1) => Number::Unary(libm::sqrt, Box::new(values.remove(0))),
            ("log10", 1) => Number::Unary(libm::log10, Box::new(values.remove(0))),
            ("min" | "max" | "pow", _) => {
                return Err(self.refuse(at, &format!("{name} takes two numbers")));
            }
            ("sqrt" | "log10", _) => {
                return Err(self.refuse(at, &format!("{name} takes one number")));
            }
            _ => return Err(self.refuse(at, unknown_name("function", name, FUNCTIONS).cause())),
        })
    }

    fn chain(
        &self,
        at: &Expression,
        first: &Expression,
        rest: &[(Operator, Expression)],
    ) -> Result<Number<V>> {
        if let [(operator, second)] = rest
            && operator.accepts(Ordering::Equal).is_some()
        {
            return match (self.typed(first)?, self.typed(second)?) {
                (Typed::Text(a), Typed::Text(b)) => Ok(Number::Comparison(*operator, [a, b])),
                (Typed::Number(a), Typed::Number(b)) => {
                    Ok(Number::Chain(Box::new(a), vec![(*operator, b)]))
                }
                _ => Err(self.refuse(at, "text is compared with a number; put text in quotes")),
            };
        }
        let first = Box::new(self.number(first)?);
        let rest = rest.iter().map(|(operator, next)| Ok((*operator, self.number(next)?)));
        Ok(Number::Chain(first, rest.collect::<Result<_>>()?))
    }
}

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

impl Operator {
    /// `None` if it is no comparison.
    fn accepts(self, order: Ordering) -> Option<bool> {
        Some(match self {
            Equal => order.is_eq(),
            Unequal => order.is_ne(),
            AtMost => order.is_le(),
            AtLeast => order.is_ge(),
            Less => order.is_lt(),
            Greater => order.is_gt(),
            _ => return None,
        })
    }

    fn apply(self, a: Option<f64>, b: Option<f64>) -> Option<f64> {
        let either =
            |wanted: bool| [a, b].into_iter().flatten().any(|side| (side != 0.0) == wanted);
        Some(match self {
            Or if either(true) => 1.0,
            And if either(false) => 0.0,
            Or | And => a.and(b).map(|_| truth(self == And))?,
            Add => a? + b?,
            Subtract => a? - b?,
            Multiply => a? * b?,
            Divide => a? / b?,
            _ => truth(self.accepts(a?.partial_cmp(&b?)?)?),
        })
    }
}

impl<V> Bound<V> {
    /// `None` where it rests on an unknown value, or has no finite result.
    pub fn value(&self, scope: &impl Scope<V>) -> Option<f64> {
        self.0.value(scope)
    }
}

impl<V> Number<V> {
    fn value(&self, scope: &impl Scope<V>) -> Option<f64> {
        let value = match self {
            Number::Constant(number) => *number,
            Number::Variable(variable) => scope.number(variable)?,
            Number::Unary(apply, inner) => apply(inner.value(scope)?),
            Number::Fold(apply, all) => {
                let first = all[0].value(scope)?;
                all[1..]
                    .iter()
                    .try_fold(first, |so_far, next| Some(apply(so_far, next.value(scope)?)))?
            }
            Number::Chain(first, rest) => {
                let mut so_far = first.value(scope);
                for (operator, next) in rest {
                    so_far = operator.apply(so_far, next.value(scope));
                }
                so_far?
            }
            Number::Comparison(operator, [a, b]) => {
                truth(operator.accepts(a.value(scope).cmp(&b.value(scope)))?)
            }
        };
        value.is_finite().then_some(value)
    }
}

impl<V> Text<V> {
    fn value<'a>(&'a self, scope: &'a impl Scope<V>) -> Cow<'a, str> {
        match self {
            Text::Constant(text) => text.into(),
            Text::Variable(variable) => scope.text(variable),
        }
    }
}
