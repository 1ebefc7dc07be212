//! An energy that the user types. Its text becomes a `formula`, then with its constants a `graph` that is
//! differentiated, and then a `tape` for the stress and one for the second derivative.

mod formula;
mod graph;
mod presets;
mod rest;
mod tape;

pub use crate::formula::ParseError;
pub use formula::{Formula, VARIABLES, is_free_name};
pub use presets::{PRESETS, Preset};
pub use rest::Rest;

use super::strain::Invariants;
use super::{Energy, Modes};
use crate::linalg::mat3::{Mat3, across, matrix, three};
use crate::linalg::simd::Lanes;
use crate::linalg::svd::{Svd, compose};
use graph::{Graph, Id};
use tape::Tape;

/// Two stretches closer than this count as repeated. Rounding and the limit's own error are both near 1e-11 there.
const REPEATED: f64 = 1e-5;

/// A formula with values for its constants, compiled. It is the typed energy less that energy's value at rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    /// Whether `stress` takes the stretches. If not, it takes the invariants, and needs no SVD.
    uses_stretches: bool,
    /// The energy, and its slopes by the stretches or the three weights of `evaluate`.
    stress: Tape<4>,
    /// By the stretches: the slopes, the second derivatives by each alone, and those by the pair across each.
    curvature: Tape<9>,
    pub rest: Rest,
}

impl Typed {
    /// `value_of` gives each constant by its name in lower case.
    pub fn new(formula: &Formula, value_of: impl Fn(&str) -> Option<f64>) -> Result<Self, ParseError> {
        let value = |(name, span): &(String, std::ops::Range<usize>)| {
            let unknown = || ParseError::new(span.clone(), format!("`{name}` has no value"));
            value_of(&name.to_lowercase()).ok_or_else(|| ParseError { unknown: Some(name.clone()), ..unknown() })
        };
        let constants = formula.constants.iter().map(value).collect::<Result<Vec<_>, _>>()?;

        let mut graph = Graph::default();
        let s = [0, 1, 2].map(|axis| graph.input(axis, 1.0));
        let variables = [invariants_of(&mut graph, s), s].concat();
        let terms = graph.read(formula, &variables, &constants);
        if let Some(index) = terms.iter().position(|&id| !graph.rest(id).is_finite()) {
            let message = "this is not a finite number at rest, where I1 = I2 = 3 and J = s1 = s2 = s3 = 1";
            return Err(ParseError::new(formula.operations[index].1.clone(), message));
        }
        let energy = terms[formula.energy];
        let whole = formula.operations[formula.energy].1.clone();
        if !s.iter().any(|&input| graph.needed(&[energy]).get(input) == Some(&true)) {
            return Err(ParseError::new(
                whole,
                "this does not depend on the deformation: use I1, I2, J, or s1, s2 and s3",
            ));
        }
        let slopes = graph.gradient(energy, s);
        let second = slopes.map(|slope| graph.gradient(slope, s));
        let outputs = [slopes, three!(k => second[k][k]), three!(k => second[across(k).0][across(k).1])];
        if outputs.as_flattened().iter().any(|&id| !graph.rest(id).is_finite()) {
            return Err(ParseError::new(whole, "its stress or its stiffness is not a finite number at rest"));
        }
        let curvature = Tape::new(&graph, bytemuck::cast(outputs));

        let uses_stretches = formula.uses_stretches();
        let rest_energy = graph.rest(energy);
        let stress = match uses_stretches {
            true => stress_tape(&mut graph, energy, slopes),
            false => invariants_tape(formula, &constants),
        };
        let rest = Rest::new(rest_energy, curvature.run([0.0; 3]), |strains| curvature.run(strains));
        Ok(Self { uses_stretches, stress, curvature, rest })
    }
}

/// I1, I2 and J
fn invariants_of(graph: &mut Graph, s: [Id; 3]) -> [Id; 3] {
    let areas = three!(k => graph.multiply(s[across(k).0], s[across(k).1]));
    let [first, second] = [s, areas].map(|factors| {
        let squares = factors.map(|factor| graph.multiply(factor, factor));
        let two = graph.add(squares[0], squares[1]);
        graph.add(two, squares[2])
    });
    [first, second, graph.multiply(s[0], areas[0])]
}

fn stress_tape(graph: &mut Graph, energy: Id, [a, b, c]: [Id; 3]) -> Tape<4> {
    let offset = graph.number(-graph.rest(energy));
    let energy = graph.add(energy, offset);
    Tape::new(graph, [energy, a, b, c])
}

/// With the slopes W1, W2 and WJ, the weights are 2 W1 + 4 W2 + WJ, which vanishes at rest, then 2 W2 and WJ.
fn invariants_tape(formula: &Formula, constants: &[f64]) -> Tape<4> {
    let mut graph = Graph::default();
    let inputs = [graph.input(0, 3.0), graph.input(1, 3.0), graph.input(2, 1.0)];
    let energy = graph.read(formula, &inputs, constants)[formula.energy];
    let [first, second, volume] = graph.gradient(energy, inputs);
    let second = graph.scale(2.0, second);
    let both = graph.add(first, second);
    let both = graph.scale(2.0, both);
    let all = graph.add(both, volume);
    stress_tape(&mut graph, energy, [all, second, volume])
}

impl Typed {
    /// If one output is not finite, all are NaN. Some energies have a finite slope beyond their domain.
    #[inline(always)]
    fn run_stress<R: Lanes>(&self, inputs: [R; 3]) -> (R, [R; 3]) {
        let outputs = self.stress.run(inputs);
        let nan_mask = (outputs[0] + outputs[1] + outputs[2] + outputs[3]) * 0.0;
        (outputs[0] + nan_mask, three!(k => outputs[k + 1] + nan_mask))
    }
}

impl Energy for Typed {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>) {
        let f = g.plus_identity();
        if self.uses_stretches {
            let Svd { u, stretches, v } = Svd::new(&f, planar);
            let (energy, slopes) = self.run_stress(three!(k => stretches[k] - 1.0));
            return (energy, compose(&u, slopes, &v));
        }
        // P = 2 W1 F + 2 W2 F (I1 - C) + WJ cof F, arranged so that each term vanishes at rest.
        let Invariants { c, first, second, volume_change, cofactor_excess } = Invariants::new(g);
        let (energy, [of_all, of_second, of_volume]) = self.run_stress([first, second, volume_change]);
        let inner = matrix!(i, j => -(of_second * c[i][j])).plus_diagonal(of_second.mul_add(first, of_all));
        let turned = f.times_transposed(&inner);
        (energy, matrix!(i, j => of_volume.mul_add(cofactor_excess[i][j], turned[i][j])))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, s: [R; 3]) -> Modes<R> {
        let outputs = self.curvature.run(three!(k => s[k] - 1.0));
        let stretch = matrix!(i, j => outputs[if i == j { 3 + i } else { 9 - i - j }]);
        let mut twist = s;
        let mut flip = s;
        let near = s[0].constant(REPEATED);
        for k in 0..3 {
            // Each is a quotient of differences, and tends to a second derivative where its divisor vanishes.
            let (i, j) = across(k);
            let gap = s[i] - s[j];
            let sum = s[i] + s[j];
            let mean = (stretch[i][i] + stretch[j][j]) * 0.5;
            flip[k] = gap.abs().if_below(near, mean - stretch[i][j], (outputs[i] - outputs[j]) / gap);
            // An energy of the stretches themselves may have a crease where two of them sum to zero.
            let quotient = (outputs[i] + outputs[j]) / sum.max(near);
            twist[k] = if self.uses_stretches { quotient } else { sum.if_below(near, mean + stretch[i][j], quotient) };
        }
        Modes { stretch, twist, flip }
    }
}
