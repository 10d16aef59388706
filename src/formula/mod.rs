//! A small language of arithmetic, comparisons and logic over named values.
//!
//! A `Formula` is parsed once and knows only names. Binding resolves them and checks the types, so
//! that evaluating cannot fail. It uses `libm`, and gives the same result on every platform.

mod bind;
mod jobs;
mod parse;

pub use bind::{Bound, Scope, Type};
pub use jobs::select;

use crate::model::{Error, Result};

const MAX_CHARACTERS: usize = 2000;
/// Of brackets, calls and signs inside one another.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    root: Expression,
}

#[derive(Clone, Debug)]
struct Expression {
    /// The bytes from its place to the end of the text.
    remaining: usize,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Number(f64),
    Text(String),
    Name(String),
    Call(String, Vec<Expression>),
    Negative(Box<Expression>),
    Not(Box<Expression>),
    /// Operators of one rank, from the left. It is flat, so that a long sum takes no depth of stack.
    Chain(Box<Expression>, Vec<(Operator, Expression)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Formula {
    pub fn parse(text: &str) -> Result<Formula> {
        if text.chars().count() > MAX_CHARACTERS {
            return Err(Error::usage("a formula may have 2,000 characters at most"));
        }
        let root =
            parse::whole(text).map_err(|(remaining, cause)| fault(text, remaining, cause))?;
        Ok(Formula { text: text.to_owned(), root })
    }
}

/// Text as a formula writes it.
#[cfg_attr(not(any(test, target_arch = "wasm32")), allow(dead_code))]
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Of an error in a formula: how many characters come before its place, and its cause.
#[cfg(target_arch = "wasm32")]
pub fn place_of(error: &Error) -> (usize, &str) {
    let parts = error.cause().strip_prefix(AT).and_then(|rest| rest.split_once(": "));
    parts.map_or((0, error.cause()), |(place, cause)| (place.parse().unwrap_or(1) - 1, cause))
}

const AT: &str = "the formula, at character ";

fn fault(text: &str, remaining: usize, cause: &str) -> Error {
    let position = text[..text.len() - remaining].chars().count() + 1;
    Error::usage(format!("{AT}{position}: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::bind::{Scope, Type};
    use super::*;
    use std::borrow::Cow;

    /// `cpus` is 8, `user` is a name with a quote in it, and `wait_s` is unknown.
    struct Job;

    impl Scope<String> for Job {
        fn number(&self, name: &String) -> Option<f64> {
            (name == "cpus").then_some(8.0)
        }

        fn text(&self, _: &String) -> Cow<'_, str> {
            "o\"neil".into()
        }
    }

    fn value(text: &str) -> Result<Option<f64>> {
        let resolve = |name: &str| match name {
            "cpus" | "wait_s" => Ok((name.to_owned(), Type::Number)),
            "user" => Ok((name.to_owned(), Type::Text)),
            _ => Err(Error::usage("no such name")),
        };
        Ok(Formula::parse(text)?.bind(&resolve)?.value(&Job))
    }

    #[test]
    fn operators_bind_as_in_arithmetic() {
        for (text, expected) in [
            ("1 + 2 * 3 - 4 / 2", 5.0),
            ("10 - 3 - 2", 5.0),
            ("-cpus * -(1 + .5e1)", 48.0),
            ("min(cpus, 3, 5) + max(1, 2) + pow(2, 3) + sqrt(16) + log10(100)", 19.0),
            ("cpus > 4 || cpus < 2 && cpus == 0", 1.0),
            ("!(cpus >= 8) || cpus != 8 || cpus <= 7", 0.0),
            ("100 * (user != 'ann')", 100.0),
            (&format!("user == {}", quoted("o\"neil")), 1.0),
        ] {
            assert_eq!(value(text), Ok(Some(expected)), "{text}");
        }
    }

    #[test]
    fn what_rests_on_an_unknown_value_is_unknown() {
        for text in ["wait_s < 5", "!(wait_s < 5)", "max(wait_s, 1)", "pow(wait_s, 0)", "1 / 0"] {
            assert_eq!(value(text), Ok(None), "{text}");
        }
        assert_eq!(value("wait_s < 5 || cpus == 8"), Ok(Some(1.0)));
        assert_eq!(value("wait_s < 5 && cpus == 7"), Ok(Some(0.0)));
    }

    #[test]
    fn errors_name_their_place() {
        for (text, expected) in [
            ("cpus >", "character 7: expected a number"),
            ("cpus = 8", "character 6: write == "),
            ("(cpus", "character 6: expected )"),
            ("user == \"é\" x", "character 13: expected an operator"),
            ("user == \"ann", "character 13: the text has no closing quote"),
            ("1 + cpu", "character 5: no such name"),
            ("user > 3", "character 6: text is compared with a number"),
            ("user + 1", "character 1: expected a number here"),
            ("1 < cpus < 9", "character 10: join comparisons with &&"),
            ("pow(2)", "character 1: pow takes two numbers"),
            ("sqr(2)", "did you mean \"sqrt\""),
            (&"(".repeat(1000), "nested more than 16 deep"),
            (&"!".repeat(1000), "nested more than 16 deep"),
            (&"1+".repeat(1001), "2,000 characters"),
        ] {
            let error = value(text).unwrap_err().to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
        assert_eq!(value(&format!("{}1", "1+".repeat(999))), Ok(Some(1000.0)));
        let deepest = format!("{}1{}", "0||1&&1==0+1*(".repeat(MAX_DEPTH), ")".repeat(MAX_DEPTH));
        assert_eq!(value(&deepest), Ok(Some(1.0)));
    }
}
