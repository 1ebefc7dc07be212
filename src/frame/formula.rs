//! Sums and products of measurements, which is what an axis of a plot shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The longest formula, in bytes.
const MAX_LENGTH: usize = 1000;

/// What `<body>.energy` adds up, of those that the body has.
const ENERGIES: [&str; 3] = ["kinetic_energy", "elastic_energy", "potential_energy"];

/// Such as `beam.kinetic_energy + beam.elastic_energy`, or `-beam.wall.force.x / 0.16`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Formula {
    text: String,
    terms: Vec<Term<String>>,
}

/// A number times measurements, each to a power.
#[derive(Clone, Debug, PartialEq)]
struct Term<T> {
    scale: f64,
    factors: Vec<(T, f64)>,
}

/// Where in a row a name's value is.
enum Source {
    Sum(Vec<usize>),
    Length([usize; 3]),
}

/// A formula that knows its columns.
pub(super) struct Bound(Vec<Term<Source>>);

impl TryFrom<String> for Formula {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("a formula has at most {MAX_LENGTH} characters"));
        }
        let rule = "write measurements and numbers with ^, *, /, and a + or - that has a space on each side";
        let spaced = text.replace('*', " * ").replace('/', " / ");
        let (mut words, mut terms, mut joint) = (spaced.split_whitespace(), Vec::<Term<String>>::new(), Some("+"));
        while let Some(operator) = joint {
            let power = if operator == "/" { -1.0 } else { 1.0 };
            match operator {
                "+" | "-" => terms.push(Term { scale: if operator == "-" { -1.0 } else { 1.0 }, factors: Vec::new() }),
                "*" | "/" => {}
                _ => return Err(format!("`{operator}` is out of place; {rule}")),
            }
            let word = words.next().ok_or_else(|| format!("a measurement is missing at the end; {rule}"))?;
            let term = terms.last_mut().expect("the first joint is a plus");
            let (word, exponent) =
                word.split_once('^').map_or((word, Ok(1.0)), |(base, raised)| (base, raised.parse()));
            let exponent = exponent.ok().filter(|exponent: &f64| exponent.is_finite());
            let power = power * exponent.ok_or("a power is a number straight after `^`, as in time^2")?;
            let (sign, name) = word.strip_prefix('-').map_or((1.0, word), |name| (-1.0, name));
            let is_name = name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter));
            match name.parse::<f64>() {
                Ok(number) if number.powf(power).is_finite() => term.scale *= sign * number.powf(power),
                Err(_) if is_name && !name.is_empty() => {
                    term.scale *= sign;
                    term.factors.push((name.into(), power));
                }
                _ => return Err(format!("`{word}` is out of place; {rule}")),
            }
            joint = words.next();
        }
        Ok(Self { text, terms })
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl Formula {
    /// One measurement as it is.
    pub fn of(name: impl Into<String>) -> Self {
        let text = name.into();
        Self { terms: vec![Term { scale: 1.0, factors: vec![(text.clone(), 1.0)] }], text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().flat_map(|term| &term.factors).map(|factor| factor.0.as_str())
    }

    /// Known where it only adds and subtracts measurements of one unit.
    pub fn unit(&self) -> Option<&'static str> {
        let of_term = |term: &Term<String>| match &term.factors[..] {
            [(name, 1.0)] if term.scale.abs() == 1.0 => unit_of(name),
            _ => None,
        };
        let mut units = self.terms.iter().filter(|term| !term.factors.is_empty()).map(of_term);
        units.next()?.filter(|&first| units.all(|unit| unit == Some(first)))
    }

    /// Takes the names that `number` knows for constants.
    pub fn substitute(&mut self, number: &impl Fn(&str) -> Option<f64>) {
        for Term { scale, factors } in &mut self.terms {
            factors.retain(|(name, power)| number(name).map(|value| *scale *= value.powf(*power)).is_none());
        }
    }

    /// Its value, or the name of a measurement that is not there.
    pub fn value(&self, known: &super::Measurements) -> Result<f64, &str> {
        let (columns, row): (Vec<String>, Vec<f64>) = known.0.iter().cloned().unzip();
        self.bind(&columns).map(|bound| bound.value(&row))
    }

    /// Finds its measurements among these columns, or gives the name of one that is not there.
    pub(super) fn bind(&self, columns: &[String]) -> Result<Bound, &str> {
        let mut terms = Vec::new();
        for Term { scale, factors } in &self.terms {
            let factors = factors.iter().map(|(name, power)| Ok((source(name, columns).ok_or(&**name)?, *power)));
            terms.push(Term { scale: *scale, factors: factors.collect::<Result<_, &str>>()? });
        }
        Ok(Bound(terms))
    }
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
    Some(match name.rsplit('.').find(|word| !["x", "y", "z"].contains(word))? {
        "time" | "dt" => "s",
        "center" | "displacement" | "distance" | "depth" => "m",
        "force" | "contact_force" => "N",
        "torque" => "N m",
        "velocity" => "m/s",
        "angular_velocity" => "rad/s",
        "von_mises" => "Pa",
        last if last.ends_with("energy") => "J",
        _ => return None,
    })
}

impl Bound {
    pub fn value(&self, row: &[f64]) -> f64 {
        let factor = |(source, power): &(Source, f64)| {
            let value: f64 = match source {
                Source::Sum(columns) => columns.iter().map(|&column| row[column]).sum(),
                Source::Length(columns) => columns.iter().map(|&column| row[column].powi(2)).sum::<f64>().sqrt(),
            };
            if *power == 1.0 { value } else { value.powf(*power) }
        };
        self.0.iter().map(|term| term.scale * term.factors.iter().map(factor).product::<f64>()).sum()
    }
}
