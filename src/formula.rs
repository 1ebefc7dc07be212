//! The parser of formulas, for typed energies and for plots.
//!
//! It reads numbers, names, brackets, `+ - * / ^`, `log`, `exp` and `sqrt` by recursive descent, into a list of
//! operations. A [`Names`] says how a name is spelled and what it stands for.

use std::ops::Range;

/// Far above any real formula. It keeps a hostile text from overflowing the stack.
const MAX_NESTING: usize = 100;

pub const FUNCTIONS: [&str; 4] = ["log", "ln", "exp", "sqrt"];

/// What is wrong with a formula, and which bytes of its text are to blame.
#[derive(Clone, Debug, PartialEq)]
pub struct ParseError {
    pub span: Range<usize>,
    pub message: String,
    /// The name there, if the error is that it has no value.
    pub unknown: Option<String>,
}

impl ParseError {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), unknown: None }
    }

    /// The message, after its position in `text` and the part that is to blame.
    pub fn located_in(&self, text: &str) -> String {
        let column = text[..self.span.start].chars().count() + 1;
        let part = text[self.span.clone()].chars().take(40);
        let part: String = part.map(|letter| if letter.is_whitespace() { ' ' } else { letter }).collect();
        format!("at character {column}, `{part}`: {}", self.message)
    }
}

impl std::fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ParseError {}

/// One operation. Its operands are earlier ones, by index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation<Symbol> {
    Number(f64),
    Symbol(Symbol),
    Add(usize, usize),
    Negate(usize),
    Multiply(usize, usize),
    Divide(usize, usize),
    Power(usize, usize),
    Log(usize),
    Exp(usize),
}

/// What a name stands for.
pub enum Meaning<Symbol> {
    Symbol(Symbol),
    /// The earlier operation of this index.
    Definition(usize),
}

/// The names of one kind of formula.
pub trait Names {
    type Symbol;

    /// A name for the examples in messages.
    const EXAMPLE: &str;

    /// The name that `text` starts with, if it does.
    fn name_at(text: &str) -> Option<&str>;

    fn resolve(&mut self, name: &str, span: Range<usize>) -> Meaning<Self::Symbol>;
}

pub struct Parser<'a, N: Names> {
    text: &'a str,
    /// Where the next token starts.
    at: usize,
    /// Where the last token ended.
    end: usize,
    depth: usize,
    pub names: N,
    /// Each with the text that it came from.
    pub operations: Vec<(Operation<N::Symbol>, Range<usize>)>,
}

impl<'a, N: Names> Parser<'a, N> {
    pub fn new(text: &'a str, names: N) -> Self {
        let mut parser = Self { text, at: 0, end: 0, depth: 0, names, operations: Vec::new() };
        parser.advance(0);
        parser
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn advance(&mut self, bytes: usize) {
        self.end = self.at + bytes;
        self.at = self.text.len() - self.text[self.end..].trim_start().len();
    }

    /// Passes the next token if it is one of these.
    pub fn accept(&mut self, spellings: &[&str]) -> bool {
        let found = spellings.iter().find(|spelling| self.rest().starts_with(**spelling));
        found.map(|spelling| self.advance(spelling.len())).is_some()
    }

    /// The span of the next name or character, or at the end of the text that of the last character.
    pub fn here(&self) -> Range<usize> {
        match self.rest().chars().next() {
            Some(next) => self.at..self.at + N::name_at(self.rest()).map_or(next.len_utf8(), str::len),
            None => self.text.floor_char_boundary(self.end.saturating_sub(1))..self.end,
        }
    }

    fn push(&mut self, operation: Operation<N::Symbol>, start: usize) -> usize {
        self.operations.push((operation, start..self.end));
        self.operations.len() - 1
    }

    /// Reads a whole expression, and returns the index of the operation that gives its value.
    pub fn expression(&mut self) -> Result<usize, ParseError> {
        let start = self.at;
        let mut sum = self.product()?;
        // The sign is read as part of the product.
        while self.rest().starts_with(['+', '-', '−', '–']) {
            let next = self.product()?;
            sum = self.push(Operation::Add(sum, next), start);
        }
        Ok(sum)
    }

    fn product(&mut self) -> Result<usize, ParseError> {
        let start = self.at;
        let mut product = self.signed()?;
        loop {
            let operation = if self.accept(&["*", "·", "×", "⋅"]) {
                Operation::Multiply(product, self.signed()?)
            } else if self.accept(&["/"]) {
                Operation::Divide(product, self.signed()?)
            } else {
                return Ok(product);
            };
            product = self.push(operation, start);
        }
    }

    fn signed(&mut self) -> Result<usize, ParseError> {
        let start = self.at;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(ParseError::new(self.here(), format!("a formula may be nested {MAX_NESTING} deep at most")));
        }
        let value = if self.accept(&["+"]) {
            self.signed()?
        } else if self.accept(&["-", "−", "–"]) {
            let inner = self.signed()?;
            self.push(Operation::Negate(inner), start)
        } else {
            self.power()?
        };
        self.depth -= 1;
        Ok(value)
    }

    /// A power binds more tightly than a sign before it, and from the right.
    fn power(&mut self) -> Result<usize, ParseError> {
        let start = self.at;
        let base = self.atom()?;
        let exponent = if self.accept(&["^", "**"]) {
            self.signed()?
        } else if self.accept(&["²"]) {
            self.push(Operation::Number(2.0), start)
        } else if self.accept(&["³"]) {
            self.push(Operation::Number(3.0), start)
        } else {
            return Ok(base);
        };
        Ok(self.push(Operation::Power(base, exponent), start))
    }

    fn atom(&mut self) -> Result<usize, ParseError> {
        let span = self.here();
        if let Some(name) = N::name_at(self.rest()) {
            self.advance(name.len());
            return self.name_or_call(name, span);
        }
        if let Some((_, closing)) = [("(", ")"), ("[", "]")].into_iter().find(|(opening, _)| self.accept(&[opening])) {
            let inner = self.expression()?;
            return match self.accept(&[closing]) {
                true => Ok(inner),
                false if self.rest().is_empty() || self.rest().starts_with([';', ')', ']']) => {
                    Err(ParseError::new(span, "this bracket is never closed"))
                }
                false => Err(self.unexpected()),
            };
        }
        match fast_float2::parse_partial::<f64, _>(self.rest()) {
            Ok((number, length)) => {
                self.advance(length);
                Ok(self.push(Operation::Number(number), span.start))
            }
            Err(_) if self.text.trim().is_empty() => Err(ParseError::new(span, "there is nothing here yet")),
            Err(_) if self.rest().is_empty() => Err(ParseError::new(span, "a number or a name must follow this")),
            Err(_) => Err(ParseError::new(span, "a number, a name or a bracket belongs here")),
        }
    }

    fn name_or_call(&mut self, name: &str, span: Range<usize>) -> Result<usize, ParseError> {
        let lower = name.to_lowercase();
        let is_called = self.rest().starts_with(['(', '[']);
        let operation = if FUNCTIONS.contains(&lower.as_str()) {
            if !is_called {
                return Err(ParseError::new(span, format!("`{name}` needs brackets, as in `{lower}({})`", N::EXAMPLE)));
            }
            let argument = self.atom()?;
            match lower.as_str() {
                "exp" => Operation::Exp(argument),
                "sqrt" => Operation::Power(argument, self.push(Operation::Number(0.5), span.start)),
                _ => Operation::Log(argument),
            }
        } else if is_called {
            let message = format!("`{name}` is not one of the functions `log`, `exp` and `sqrt`; a product needs `*`");
            return Err(ParseError::new(span, message));
        } else {
            match self.names.resolve(name, span.clone()) {
                Meaning::Symbol(symbol) => Operation::Symbol(symbol),
                Meaning::Definition(index) => return Ok(index),
            }
        };
        Ok(self.push(operation, span.start))
    }

    /// The error for what follows a whole expression and is no operator.
    pub fn unexpected(&self) -> ParseError {
        let message = match self.rest().chars().next().unwrap_or_default() {
            ')' | ']' => "this bracket was never opened",
            ',' => "decimals take a point, not a comma",
            next if next.is_alphanumeric() || "([".contains(next) => "an operator, such as `*`, is missing before this",
            _ => "this is not one of the operators `+ - * / ^`",
        };
        ParseError::new(self.here(), message)
    }
}
