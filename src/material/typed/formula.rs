//! The text of an energy, read into a list of operations.

use std::ops::Range;

/// Limits far above any published energy. They keep a hostile text from taking the stack or the memory.
const MAX_LENGTH: usize = 4000;
const MAX_NESTING: usize = 100;

/// What an energy may depend on, as the messages spell it. Letter case does not matter.
pub const VARIABLES: [&str; 6] = ["I1", "I2", "J", "s1", "s2", "s3"];
const FUNCTIONS: [&str; 4] = ["log", "ln", "exp", "sqrt"];

/// What is wrong with an energy, and which bytes of its text are to blame.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub span: Range<usize>,
    pub message: String,
    /// The name there, if the mistake is that it has no value.
    pub unknown: Option<String>,
}

impl Mistake {
    pub(super) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), unknown: None }
    }
}

/// One operation. Its operands are earlier ones, by index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Number(f64),
    /// An index into [`VARIABLES`].
    Variable(usize),
    /// An index into the formula's constants.
    Constant(usize),
    Add(usize, usize),
    Negate(usize),
    Multiply(usize, usize),
    Divide(usize, usize),
    Power(usize, usize),
    Log(usize),
    Exp(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// Each with the text that it came from.
    pub(super) terms: Vec<(Term, Range<usize>)>,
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
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        if let Some((excess, _)) = text.char_indices().nth(MAX_LENGTH) {
            return Err(Mistake::new(
                excess..text.len(),
                format!("an energy may have {MAX_LENGTH} characters at most"),
            ));
        }
        let formula = Self { terms: Vec::new(), energy: 0, constants: Vec::new() };
        let mut parser = Parser { text, at: 0, end: 0, depth: 0, defined: Vec::new(), formula };
        parser.advance(0);
        loop {
            let is_named = parser.statement()?;
            let (stop, has_more) = (parser.here(), parser.take(&[";"]));
            match parser.rest().chars().next() {
                None => return Ok(parser.formula),
                Some(_) if has_more && is_named => {}
                Some(_) if has_more => return Err(Mistake::new(stop, "`;` ends a definition, such as `x = I1 - 3;`")),
                Some(_) => return Err(parser.unexpected()),
            }
        }
    }

    pub fn uses(&self, constant: &str) -> bool {
        self.constants.iter().any(|(name, _)| name.to_lowercase() == constant)
    }

    pub(super) fn uses_stretches(&self) -> bool {
        self.terms.iter().any(|(term, _)| matches!(term, Term::Variable(3..)))
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Where the next word starts, and where the last one ended.
    at: usize,
    end: usize,
    depth: usize,
    defined: Vec<(String, usize)>,
    formula: Formula,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn advance(&mut self, bytes: usize) {
        self.end = self.at + bytes;
        self.at = self.text.len() - self.text[self.end..].trim_start().len();
    }

    fn take(&mut self, spellings: &[&str]) -> bool {
        let found = spellings.iter().find(|spelling| self.rest().starts_with(**spelling));
        found.map(|spelling| self.advance(spelling.len())).is_some()
    }

    fn name(&self) -> Option<&'a str> {
        let rest = Some(self.rest()).filter(|rest| rest.starts_with(char::is_alphabetic))?;
        rest.split(|letter| !continues_name(letter)).next()
    }

    /// The next name or character, or at the end of the text the last character.
    fn here(&self) -> Range<usize> {
        match self.rest().chars().next() {
            Some(next) => self.at..self.at + self.name().map_or(next.len_utf8(), str::len),
            None => self.text.floor_char_boundary(self.end.saturating_sub(1))..self.end,
        }
    }

    fn push(&mut self, term: Term, start: usize) -> usize {
        self.formula.terms.push((term, start..self.end));
        self.formula.terms.len() - 1
    }

    /// Returns whether it was a definition. The last statement is the energy either way, so `W = ...` reads too.
    fn statement(&mut self) -> Result<bool, Mistake> {
        let span = self.here();
        let name = self.name().filter(|name| self.rest()[name.len()..].trim_start().starts_with('='));
        if let Some(name) = name {
            self.advance(name.len());
            self.take(&["="]);
        }
        self.formula.energy = self.sum()?;
        let Some(name) = name else { return Ok(false) };
        if !is_free_name(name) || self.formula.uses(&name.to_lowercase()) {
            return Err(Mistake::new(span, format!("`{name}` already stands for something else")));
        }
        self.defined.push((name.to_lowercase(), self.formula.energy));
        Ok(true)
    }

    fn sum(&mut self) -> Result<usize, Mistake> {
        let (start, mut sum) = (self.at, self.product()?);
        // The sign is read as part of the product.
        while self.rest().starts_with(['+', '-', '−', '–']) {
            let next = self.product()?;
            sum = self.push(Term::Add(sum, next), start);
        }
        Ok(sum)
    }

    fn product(&mut self) -> Result<usize, Mistake> {
        let (start, mut product) = (self.at, self.signed()?);
        loop {
            let term = match () {
                () if self.take(&["*", "·", "×", "⋅"]) => Term::Multiply(product, self.signed()?),
                () if self.take(&["/"]) => Term::Divide(product, self.signed()?),
                () => return Ok(product),
            };
            product = self.push(term, start);
        }
    }

    /// A power binds more tightly than a sign before it, and from the right.
    fn signed(&mut self) -> Result<usize, Mistake> {
        let start = self.at;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Mistake::new(self.here(), format!("an energy may be nested {MAX_NESTING} deep at most")));
        }
        let value = if self.take(&["+"]) {
            self.signed()?
        } else if self.take(&["-", "−", "–"]) {
            let inner = self.signed()?;
            self.push(Term::Negate(inner), start)
        } else {
            let base = self.atom()?;
            let exponent = match () {
                () if self.take(&["^", "**"]) => Some(self.signed()?),
                () if self.take(&["²"]) => Some(self.push(Term::Number(2.0), start)),
                () if self.take(&["³"]) => Some(self.push(Term::Number(3.0), start)),
                () => None,
            };
            exponent.map_or(base, |exponent| self.push(Term::Power(base, exponent), start))
        };
        self.depth -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Result<usize, Mistake> {
        let span = self.here();
        if let Some(name) = self.name() {
            self.advance(name.len());
            return self.named(name, span);
        }
        if let Some((_, closing)) = [("(", ")"), ("[", "]")].into_iter().find(|pair| self.take(&[pair.0])) {
            let inner = self.sum()?;
            return match self.take(&[closing]) {
                true => Ok(inner),
                false if self.rest().is_empty() || self.rest().starts_with([';', ')', ']']) => {
                    Err(Mistake::new(span, "this bracket is never closed"))
                }
                false => Err(self.unexpected()),
            };
        }
        match fast_float2::parse_partial::<f64, _>(self.rest()) {
            Ok((number, length)) => {
                self.advance(length);
                Ok(self.push(Term::Number(number), span.start))
            }
            Err(_) if self.text.trim().is_empty() => Err(Mistake::new(span, "there is nothing here yet")),
            Err(_) if self.rest().is_empty() => Err(Mistake::new(span, "a number or a name must follow this")),
            Err(_) => Err(Mistake::new(span, "a number, a name or a bracket belongs here")),
        }
    }

    fn named(&mut self, written: &str, span: Range<usize>) -> Result<usize, Mistake> {
        let name = spelled_out(written);
        let (lower, is_called) = (name.to_lowercase(), self.rest().starts_with(['(', '[']));
        let term = if FUNCTIONS.contains(&lower.as_str()) {
            if !is_called {
                return Err(Mistake::new(span, format!("`{name}` needs brackets, as in `{lower}(J)`")));
            }
            let inner = self.atom()?;
            match lower.as_str() {
                "exp" => Term::Exp(inner),
                "sqrt" => Term::Power(inner, self.push(Term::Number(0.5), span.start)),
                _ => Term::Log(inner),
            }
        } else if is_called {
            let message = format!("`{name}` is not one of the functions `log`, `exp` and `sqrt`; a product needs `*`");
            return Err(Mistake::new(span, message));
        } else if let Some(variable) = VARIABLES.iter().position(|own| own.eq_ignore_ascii_case(name)) {
            Term::Variable(variable)
        } else if let Some((_, term)) = self.defined.iter().rfind(|(defined, _)| *defined == lower) {
            return Ok(*term);
        } else {
            let constants = &mut self.formula.constants;
            let known = constants.iter().position(|(known, _)| known.to_lowercase() == lower);
            Term::Constant(known.unwrap_or_else(|| {
                constants.push((name.into(), span.clone()));
                constants.len() - 1
            }))
        };
        Ok(self.push(term, span.start))
    }

    /// For what follows a whole expression and is no operator.
    fn unexpected(&self) -> Mistake {
        let message = match self.rest().chars().next().unwrap_or_default() {
            ')' | ']' => "this bracket was never opened",
            ',' => "decimals take a point, not a comma",
            '=' => "only a name may stand before `=`, and the definition before it must end with `;`",
            next if next.is_alphanumeric() || "([".contains(next) => "an operator, such as `*`, is missing before this",
            _ => "this is not one of the operators `+ - * / ^`",
        };
        Mistake::new(self.here(), message)
    }
}
