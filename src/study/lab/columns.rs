//! What the heading of a column says that it holds.

/// The first three measure the deformation, and the last two the load.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Quantity {
    Stretch,
    Strain,
    Displacement,
    Stress,
    Force,
}

use Quantity::*;

/// In order of precedence. A word of more than three letters may be part of a longer one.
const NAMES: [(Quantity, &[&str]); 5] = [
    (Stress, &["stress", "spannung", "contrainte", "tensión", "esfuerzo", "sforzo", "sigma", "σ"]),
    (Stretch, &["stretch", "streckung", "lambda", "λ", "extension ratio"]),
    (Strain, &["strain", "dehnung", "formation", "formaci", "formazione", "epsilon", "eps", "ε"]),
    (Force, &["force", "load", "kraft", "fuerza", "forza"]),
    (
        Displacement,
        &["displacement", "extension", "elongation", "allongement", "stroke", "travel", "weg", "standardweg"],
    ),
];

const TRUE_MEASURES: [&str; 8] = ["true", "cauchy", "log", "logarithmic", "hencky", "wahre", "vraie", "natural"];

const POUND_FORCE: f64 = 4.448_221_615_260_5;
const PSI: f64 = POUND_FORCE / (0.0254 * 0.0254);

impl Quantity {
    pub fn is_load(self) -> bool {
        matches!(self, Stress | Force)
    }

    /// Each with its size in SI units. They are in lower case, with no power after a slash.
    fn units(self) -> &'static [(&'static str, f64)] {
        match self {
            Stretch => &[("%", 0.01)],
            Strain => &[
                ("%", 0.01),
                ("percent", 0.01),
                ("pct", 0.01),
                ("microstrain", 1e-6),
                ("mm/m", 1e-3),
                ("µm/m", 1e-6),
                ("mm/mm", 1.0),
                ("m/m", 1.0),
                ("in/in", 1.0),
            ],
            Displacement => &[("mm", 1e-3), ("cm", 1e-2), ("m", 1.0), ("µm", 1e-6), ("um", 1e-6), ("in", 0.0254)],
            Stress => &[
                ("pa", 1.0),
                ("kpa", 1e3),
                ("mpa", 1e6),
                ("gpa", 1e9),
                ("n/m", 1.0),
                ("n/cm", 1e4),
                ("n/mm", 1e6),
                ("kn/m", 1e3),
                ("kn/mm", 1e9),
                ("kgf/cm", 98_066.5),
                ("kg/cm", 98_066.5),
                ("kgf/mm", 9_806_650.0),
                ("bar", 1e5),
                ("psi", PSI),
                ("ksi", 1e3 * PSI),
            ],
            Force => {
                &[("n", 1.0), ("kn", 1e3), ("mn", 1e-3), ("kgf", 9.80665), ("gf", 9.80665e-3), ("lbf", POUND_FORCE)]
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub index: usize,
    pub heading: String,
    pub quantity: Quantity,
    /// Whether it is the Cauchy stress or the logarithmic strain.
    pub is_true: bool,
    /// The size of its unit, if the heading names one that is known.
    pub unit: Option<f64>,
}

fn words(heading: &str) -> Vec<String> {
    let plain = heading.to_lowercase().replace('%', " % ").replace('μ', "µ").replace(" / ", "/");
    // A program that splits kPa into words leaves its prefix apart.
    let join = |text: String, prefix| text.replace(&format!("{prefix} pa"), &format!("{prefix}pa"));
    let plain = ['k', 'm', 'g'].into_iter().fold(plain.replace('_', " "), join);
    plain.split(|letter: char| !(letter.is_alphabetic() || "%/".contains(letter))).map(String::from).collect()
}

impl Column {
    pub fn named(index: usize, heading: &str) -> Option<Self> {
        let lower = heading.to_lowercase();
        let words = words(heading);
        // A slash is part of a unit, as in N/mm², or stands before one, as in stress/MPa.
        let parts = || words.iter().flat_map(|word| word.split('/'));
        let says = |name: &&str| if name.len() > 3 { lower.contains(name) } else { parts().any(|part| part == *name) };
        let mut quantity = NAMES.iter().find(|(_, names)| names.iter().any(says))?.0;
        if ["rate", "lateral", "transverse", "querdehnung", "energy"]
            .iter()
            .any(|other| parts().any(|part| part == *other))
        {
            return None;
        }
        let unit_of = |quantity: Quantity| {
            let size = |word: &str| quantity.units().iter().find(|unit| unit.0 == word).map(|unit| unit.1);
            let after_name = |word: &str| {
                word.split_once('/')
                    .filter(|(name, _)| name.len() > 3 || !name.is_ascii())
                    .and_then(|(_, unit)| size(unit))
            };
            words.iter().rev().find_map(|word| size(word).or_else(|| after_name(word)))
        };
        // Machines call a strain an elongation, and an elongation a strain. The unit tells.
        quantity = match (quantity, unit_of(Strain), unit_of(Displacement)) {
            (Displacement, Some(_), _) => Strain,
            (Strain, None, Some(size)) if size != 0.0254 => Displacement,
            _ => quantity,
        };
        let is_true = parts().any(|part| TRUE_MEASURES.contains(&part));
        Some(Self { index, heading: heading.trim().into(), quantity, is_true, unit: unit_of(quantity) })
    }

    /// What its heading has in brackets, if that looks like a unit but is not a known one.
    pub fn unknown_unit(&self) -> Option<&str> {
        let inside = self.heading.rsplit_once(['(', '['])?.1.split([')', ']']).next()?.trim();
        let is_remark = |word: &String| {
            let is_name = NAMES.iter().any(|(_, names)| names.contains(&word.as_str()));
            word.is_empty()
                || word == "/"
                || word.chars().count() > 5
                || is_name
                || ["true", "eng", "l/l"].contains(&word.as_str())
        };
        (self.unit.is_none() && !words(inside).iter().all(is_remark)).then_some(inside)
    }
}
