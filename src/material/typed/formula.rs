//! The text of an energy: its variables, its parameters, and the definitions that may come before it.

use crate::formula::{FUNCTIONS, Meaning, Names, Operation, ParseError, Parser};
use std::ops::Range;

/// Far above any published energy. It keeps a hostile text from taking the memory.
const MAX_LENGTH: usize = 4000;

/// What an energy may depend on, as the messages spell it. Letter case does not matter.
pub const VARIABLES: [&str; 6] = ["I1", "I2", "J", "s1", "s2", "s3"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symbol {
    /// An index into [`VARIABLES`].
    Variable(usize),
    /// An index into the formula's constants.
    Constant(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// Each with the text that it came from.
    pub(super) operations: Vec<(Operation<Symbol>, Range<usize>)>,
    /// The index of the operation that gives the energy.
    pub(super) energy: usize,
    /// The names that need a value, `mu` and `lambda` among them, as first written and where.
    pub constants: Vec<(String, Range<usize>)>,
}

/// Whether a parameter may be called this.
pub fn is_free_name(name: &str) -> bool {
    let mut taken = VARIABLES.iter().chain(&FUNCTIONS).chain(&["mu", "lambda"]);
    name.starts_with(char::is_alphabetic)
        && name.chars().all(continues_name)
        && !taken.any(|own| own.eq_ignore_ascii_case(spelled_out(name)))
}

/// Keyboards give either the Greek letter or the micro sign for mu.
fn spelled_out(name: &str) -> &str {
    match name {
        "\u{3bc}" | "\u{b5}" => "mu",
        "λ" => "lambda",
        other => other,
    }
}

fn continues_name(letter: char) -> bool {
    letter.is_alphabetic() || letter.is_ascii_digit() || letter == '_'
}

impl Formula {
    /// Reads `name = expression;` any number of times, and then the energy.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        if let Some((excess, _)) = text.char_indices().nth(MAX_LENGTH) {
            let message = format!("an energy may have {MAX_LENGTH} characters at most");
            return Err(ParseError::new(excess..text.len(), message));
        }
        let mut parser = Parser::new(text, EnergyNames::default());
        loop {
            let (energy, is_definition) = statement(&mut parser)?;
            let stop = parser.here();
            let has_more = parser.accept(&[";"]);
            match parser.rest().chars().next() {
                None => return Ok(Self { operations: parser.operations, energy, constants: parser.names.constants }),
                Some(_) if has_more && is_definition => {}
                Some(_) if has_more => {
                    return Err(ParseError::new(stop, "`;` ends a definition, such as `x = I1 - 3;`"));
                }
                Some('=') => {
                    let message = "only a name may stand before `=`, and the definition before it must end with `;`";
                    return Err(ParseError::new(stop, message));
                }
                Some(_) => return Err(parser.unexpected()),
            }
        }
    }

    pub fn uses(&self, constant: &str) -> bool {
        self.constants.iter().any(|(name, _)| name.to_lowercase() == constant)
    }

    pub(super) fn uses_stretches(&self) -> bool {
        self.operations.iter().any(|(operation, _)| matches!(operation, Operation::Symbol(Symbol::Variable(3..))))
    }
}

/// Reads an expression, which `name =` may precede. Returns its operation, and whether it had a name. The last
/// statement is the energy either way, so `W = ...` reads too.
fn statement(parser: &mut Parser<EnergyNames>) -> Result<(usize, bool), ParseError> {
    let span = parser.here();
    let rest = parser.rest();
    let Some(name) = EnergyNames::name_at(rest).filter(|name| rest[name.len()..].trim_start().starts_with('=')) else {
        return Ok((parser.expression()?, false));
    };
    parser.accept(&[name]);
    parser.accept(&["="]);
    let value = parser.expression()?;
    if !is_free_name(name) || parser.names.constant(&name.to_lowercase()).is_some() {
        return Err(ParseError::new(span, format!("`{name}` already stands for something else")));
    }
    parser.names.definitions.push((name.to_lowercase(), value));
    Ok((value, true))
}

#[derive(Default)]
struct EnergyNames {
    /// Each name in lower case, with the index of its operation.
    definitions: Vec<(String, usize)>,
    constants: Vec<(String, Range<usize>)>,
}

impl EnergyNames {
    fn constant(&self, lower: &str) -> Option<usize> {
        self.constants.iter().position(|(known, _)| known.to_lowercase() == lower)
    }
}

impl Names for EnergyNames {
    type Symbol = Symbol;

    const EXAMPLE: &str = "J";

    fn name_at(text: &str) -> Option<&str> {
        text.split(|letter| !continues_name(letter)).next().filter(|name| name.starts_with(char::is_alphabetic))
    }

    fn resolve(&mut self, written: &str, span: Range<usize>) -> Meaning<Symbol> {
        let name = spelled_out(written);
        let lower = name.to_lowercase();
        if let Some(variable) = VARIABLES.iter().position(|own| own.eq_ignore_ascii_case(name)) {
            return Meaning::Symbol(Symbol::Variable(variable));
        }
        if let Some(&(_, index)) = self.definitions.iter().rfind(|(defined, _)| *defined == lower) {
            return Meaning::Definition(index);
        }
        Meaning::Symbol(Symbol::Constant(self.constant(&lower).unwrap_or_else(|| {
            self.constants.push((name.into(), span));
            self.constants.len() - 1
        })))
    }
}
