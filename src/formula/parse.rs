//! The grammar. The next character always decides what follows, so an error is where parsing stopped.

use super::Operator::{self, *};
use super::{Expression, Form, MAX_DEPTH};
use winnow::Parser;
use winnow::ascii::{digit0, digit1, multispace0};
use winnow::combinator::{alt, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, literal, none_of, one_of, take_while};

/// The error is what was expected.
type Parsed<T> = Result<T, &'static str>;
type Token<T> = Result<T, EmptyError>;

/// From the loosest to the tightest. A sign comes before those that it begins with.
const LEVELS: [&[(&str, Operator)]; 5] = [
    &[("||", Or)],
    &[("&&", And)],
    &[("==", Equal), ("!=", Unequal), ("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("/", Divide)],
];
const COMPARISONS: usize = 2;

/// An error comes with the bytes that were left.
pub fn whole(text: &str) -> Result<Expression, (usize, &'static str)> {
    let mut input = text;
    let parsed = level(&mut input, 0, 0).and_then(|root| match input.is_empty() {
        true => Ok(root),
        false => Err(unexpected(input, "expected an operator, such as && or ||")),
    });
    parsed.map_err(|cause| (input.len(), cause))
}

fn unexpected(input: &str, otherwise: &'static str) -> &'static str {
    if input.starts_with('=') { "write == to compare" } else { otherwise }
}

/// Passes over spaces, and then over this sign if it is next.
fn takes(input: &mut &str, sign: &str) -> bool {
    let taken: Token<_> = preceded(multispace0, opt(literal(sign))).parse_next(input);
    matches!(taken, Ok(Some(_)))
}

fn level(input: &mut &str, rank: usize, depth: usize) -> Parsed<Expression> {
    let Some(operators) = LEVELS.get(rank) else { return operand(input, depth) };
    let (first, mut rest) = (level(input, rank + 1, depth)?, Vec::new());
    *input = input.trim_start();
    // A chain's place is that of its first operator.
    let remaining = input.len();
    loop {
        let before = input.trim_start();
        let Some(&(_, operator)) = operators.iter().find(|(sign, _)| takes(input, sign)) else {
            break;
        };
        if rank == COMPARISONS && !rest.is_empty() {
            *input = before;
            return Err("join comparisons with &&");
        }
        rest.push((operator, level(input, rank + 1, depth)?));
    }
    Ok(if rest.is_empty() {
        first
    } else {
        Expression { remaining, form: Form::Chain(Box::new(first), rest) }
    })
}

fn operand(input: &mut &str, depth: usize) -> Parsed<Expression> {
    if depth > MAX_DEPTH {
        return Err("it is nested more than 16 deep");
    }
    *input = input.trim_start();
    let remaining = input.len();
    let form = if takes(input, "(") {
        let inner = level(input, 0, depth + 1)?;
        return close(input).map(|()| inner);
    } else if takes(input, "-") {
        Form::Negative(Box::new(operand(input, depth + 1)?))
    } else if takes(input, "!") {
        Form::Not(Box::new(operand(input, depth + 1)?))
    } else if let Some(quote) = input.chars().next().filter(|c| ['"', '\''].contains(c)) {
        Form::Text(text(input, quote).map_err(|_| "the text has no closing quote")?)
    } else if let Ok(Some(number)) = opt(number).parse_next(input) {
        Form::Number(number)
    } else {
        let name =
            name(input).map_err(|_| "expected a number, a name, or text in straight quotes")?;
        match takes(input, "(") {
            true => Form::Call(name.to_owned(), arguments(input, depth + 1)?),
            false => Form::Name(name.to_owned()),
        }
    };
    Ok(Expression { remaining, form })
}

fn arguments(input: &mut &str, depth: usize) -> Parsed<Vec<Expression>> {
    let mut arguments = vec![level(input, 0, depth)?];
    while takes(input, ",") {
        arguments.push(level(input, 0, depth)?);
    }
    close(input).map(|()| arguments)
}

fn close(input: &mut &str) -> Parsed<()> {
    if takes(input, ")") { Ok(()) } else { Err(unexpected(input, "expected )")) }
}

/// Not the library's `float`, which would read the start of `info` or `nanos` as a number.
fn number(input: &mut &str) -> Token<f64> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1));
    (digits, exponent).take().parse_to().parse_next(input)
}

fn name<'a>(input: &mut &'a str) -> Token<&'a str> {
    take_while(1.., |c: char| c.is_ascii_alphanumeric() || c == '_').parse_next(input)
}

/// A backslash makes the next character plain.
fn text(input: &mut &str, quote: char) -> Token<String> {
    let letters = repeat(0.., alt((preceded('\\', any), none_of([quote, '\\']))));
    (quote, letters, quote).map(|(_, text, _): (char, String, char)| text).parse_next(input)
}
