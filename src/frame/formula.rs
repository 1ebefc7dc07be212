//! Formulas of measurements, which is what an axis of a plot shows.

use super::{FieldInfo, Measurements};
use crate::formula::{Meaning, Names, Operation, ParseError, Parser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The longest formula, in bytes.
const MAX_LENGTH: usize = 1000;

/// What `<body>.energy` adds up, of those that the body has.
const ENERGIES: [&str; 3] = ["kinetic_energy", "elastic_energy", "potential_energy"];

/// Such as `beam.kinetic_energy + beam.elastic_energy`, or `-(beam.wall.force.x - 10) / 0.16`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Formula {
    text: String,
    /// The last gives the value. A symbol is an index into `names`.
    operations: Vec<Operation<usize>>,
    names: Vec<String>,
}

/// Where in a row a name's value is.
enum Source {
    Sum(Vec<usize>),
    Length([usize; 3]),
}

/// A formula that knows its columns.
pub(super) struct BoundFormula {
    operations: Vec<Operation<usize>>,
    /// One for each of the formula's names. Those that it no longer uses may have none.
    sources: Vec<Option<Source>>,
}

/// The names of measurements, such as `die-3.center.x`, in the order in which they come.
struct MeasurementNames(Vec<String>);

impl Names for MeasurementNames {
    type Symbol = usize;

    const EXAMPLE: &str = "time";

    /// A name may hold `-` and start with a digit, so it is any run of its letters that is not a number.
    fn name_at(text: &str) -> Option<&str> {
        let word = text.split(|letter: char| !(letter.is_alphanumeric() || "._-".contains(letter))).next()?;
        let number_length = fast_float2::parse_partial::<f64, _>(text).map_or(0, |(_, length)| length);
        (word.len() > number_length && !word.starts_with('-')).then_some(word)
    }

    fn resolve(&mut self, name: &str, _: Range<usize>) -> Meaning<usize> {
        self.0.push(name.into());
        Meaning::Symbol(self.0.len() - 1)
    }
}

impl TryFrom<String> for Formula {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("a formula has at most {MAX_LENGTH} characters"));
        }
        Self::parse(&text).map_err(|error| error.located_in(&text))
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl Formula {
    /// Whether it names a body's mesh error, which is estimated only on demand.
    pub fn needs_mesh_error(&self) -> bool {
        self.names().any(|name| name.rsplit('.').next() == Some(FieldInfo::MESH_ERROR.name))
    }

    fn parse(text: &str) -> Result<Self, ParseError> {
        let mut parser = Parser::new(text, MeasurementNames(Vec::new()));
        parser.expression()?;
        if !parser.rest().is_empty() {
            return Err(parser.unexpected());
        }
        let (operations, spans): (Vec<_>, Vec<_>) = parser.operations.into_iter().unzip();
        let constant = |index: usize| evaluate(&operations, index, &|_| None);
        for (index, span) in spans.into_iter().enumerate() {
            if matches!(operations[index], Operation::Divide(_, divisor) if constant(divisor) == Some(0.0)) {
                return Err(ParseError::new(span, "this divides by zero"));
            } else if constant(index).is_some_and(|value| !value.is_finite()) {
                return Err(ParseError::new(span, "this is not a finite number"));
            }
        }
        Ok(Self { text: text.into(), operations, names: parser.names.0 })
    }

    /// One measurement as it is.
    pub fn of(name: impl Into<String>) -> Self {
        let text = name.into();
        Self { operations: vec![Operation::Symbol(0)], names: vec![text.clone()], text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn symbols(&self) -> impl Iterator<Item = usize> {
        self.operations.iter().filter_map(|operation| match operation {
            Operation::Symbol(symbol) => Some(*symbol),
            _ => None,
        })
    }

    /// The measurements that it needs.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.symbols().map(|symbol| self.names[symbol].as_str())
    }

    /// Known where it only adds and subtracts measurements of one unit, and numbers.
    pub fn unit(&self) -> Option<&'static str> {
        self.scaled_unit(self.operations.len() - 1).filter(|&(_, scale)| scale == 1.0).map(|(unit, _)| unit)
    }

    /// The unit of the measurements in an operation, and the size of the factor that they are all multiplied by.
    fn scaled_unit(&self, index: usize) -> Option<(&'static str, f64)> {
        let constant = |index: usize| evaluate(&self.operations, index, &|_| None);
        let times =
            |index: usize, factor: f64| self.scaled_unit(index).map(|(unit, scale)| (unit, scale * factor.abs()));
        match self.operations[index] {
            Operation::Symbol(symbol) => Some((unit_of(&self.names[symbol])?, 1.0)),
            Operation::Negate(a) => self.scaled_unit(a),
            Operation::Add(a, b) if constant(a).is_some() => self.scaled_unit(b),
            Operation::Add(a, b) => {
                self.scaled_unit(a).filter(|&first| constant(b).is_some() || self.scaled_unit(b) == Some(first))
            }
            Operation::Multiply(a, b) => constant(a).map_or_else(|| times(a, constant(b)?), |factor| times(b, factor)),
            Operation::Divide(a, b) => times(a, constant(b)?.recip()),
            Operation::Power(a, b) if constant(b) == Some(1.0) => self.scaled_unit(a),
            _ => None,
        }
    }

    /// Takes the names that `number` knows for constants.
    pub fn substitute(&mut self, number: &impl Fn(&str) -> Option<f64>) {
        for operation in &mut self.operations {
            if let Operation::Symbol(symbol) = *operation
                && let Some(value) = number(&self.names[symbol])
            {
                *operation = Operation::Number(value);
            }
        }
    }

    /// Its value, or the name of a measurement that is not there.
    pub fn value(&self, known: &Measurements) -> Result<f64, &str> {
        let (columns, row): (Vec<String>, Vec<f64>) = known.0.iter().cloned().unzip();
        self.bind(&columns).map(|bound| bound.value(&row))
    }

    /// Finds its measurements among these columns, or gives the name of one that is not there.
    pub(super) fn bind(&self, columns: &[String]) -> Result<BoundFormula, &str> {
        let sources: Vec<_> = self.names.iter().map(|name| source(name, columns)).collect();
        match self.symbols().find(|&symbol| sources[symbol].is_none()) {
            Some(missing) => Err(&self.names[missing]),
            None => Ok(BoundFormula { operations: self.operations.clone(), sources }),
        }
    }
}

/// The value of one operation. `None` if it needs a symbol that `symbol_value` does not know.
fn evaluate(
    operations: &[Operation<usize>],
    index: usize,
    symbol_value: &impl Fn(usize) -> Option<f64>,
) -> Option<f64> {
    let of = |operand: usize| evaluate(operations, operand, symbol_value);
    Some(match operations[index] {
        Operation::Number(value) => value,
        Operation::Symbol(symbol) => symbol_value(symbol)?,
        Operation::Add(a, b) => of(a)? + of(b)?,
        Operation::Negate(a) => -of(a)?,
        Operation::Multiply(a, b) => of(a)? * of(b)?,
        Operation::Divide(a, b) => of(a)? / of(b)?,
        Operation::Power(a, b) => of(a)?.powf(of(b)?),
        Operation::Log(a) => of(a)?.ln(),
        Operation::Exp(a) => of(a)?.exp(),
    })
}

/// A column itself, the length of a vector, or a body's whole energy.
fn source(name: &str, columns: &[String]) -> Option<Source> {
    let find = |stem: &str, last: &str| {
        columns
            .iter()
            .position(|column| column.strip_prefix(stem).and_then(|rest| rest.strip_prefix('.')) == Some(last))
    };
    let length = || Some(Source::Length([find(name, "x")?, find(name, "y")?, find(name, "z")?]));
    let energy = || {
        let body = name.strip_suffix(".energy")?;
        let parts: Vec<usize> = ENERGIES.iter().filter_map(|part| find(body, part)).collect();
        (!parts.is_empty()).then_some(Source::Sum(parts))
    };
    let own = columns.iter().position(|column| column == name);
    own.map(|index| Source::Sum(vec![index])).or_else(length).or_else(energy)
}

/// These columns, with the names that [`source`] derives from them.
pub(super) fn with_derived(columns: &[String]) -> Vec<String> {
    let mut names = Vec::new();
    for column in columns {
        names.extend(column.strip_suffix(".x").filter(|stem| !stem.ends_with(".orientation")).map(String::from));
        names.extend(column.strip_suffix(".kinetic_energy").map(|body| format!("{body}.energy")));
        names.push(column.clone());
    }
    names
}

fn unit_of(name: &str) -> Option<&'static str> {
    Some(match name.rsplit('.').find(|word| !word.chars().all(|axis| "xyz".contains(axis)))? {
        "time" | "dt" => "s",
        "center" | "displacement" | "distance" | "depth" => "m",
        "force" | "contact_force" => "N",
        "torque" => "N m",
        "velocity" => "m/s",
        "angular_velocity" => "rad/s",
        "von_mises" | "stress" => "Pa",
        last if last.ends_with("energy") => "J",
        _ => return None,
    })
}

impl BoundFormula {
    pub fn value(&self, row: &[f64]) -> f64 {
        let measured = |symbol: usize| {
            self.sources[symbol].as_ref().map(|source| match source {
                Source::Sum(columns) => columns.iter().map(|&column| row[column]).sum(),
                Source::Length(columns) => columns.iter().map(|&column| row[column].powi(2)).sum::<f64>().sqrt(),
            })
        };
        evaluate(&self.operations, self.operations.len() - 1, &measured).expect("`bind` found every measurement")
    }
}
