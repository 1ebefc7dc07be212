//! A graph as a list of instructions for SIMD lanes.
//!
//! A slot holds how far a value is from its rest value, never the value itself. So `I1 - 3` and `log(J)` keep
//! all their digits at a strain of 1e-8, and adding or multiplying by a constant costs no instruction.

use super::graph::{Graph, Id, Node};
use crate::linalg::simd::Lanes;

/// Tapes with more slots than this keep them on the heap.
const ON_STACK: usize = 64;

const INPUTS: usize = 3;

/// rest + scale * slot
#[derive(Clone, Copy, Debug, PartialEq)]
struct Value {
    rest: f64,
    scale: f64,
    slot: usize,
}

/// Each fills the next slot. In those with one operand, x is that slot times the number beside it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Instruction {
    /// p a + q b + r a b
    Bilinear([usize; 2], [f64; 3]),
    /// x / (1 + x)
    Ratio(usize, f64),
    /// ln(1 + x)
    Log(usize, f64),
    /// e^x - 1
    Exp(usize, f64),
    /// x to the power of the last number.
    Power(usize, f64, f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tape<const OUTPUTS: usize> {
    instructions: Vec<Instruction>,
    outputs: [Value; OUTPUTS],
}

impl<const OUTPUTS: usize> Tape<OUTPUTS> {
    pub fn new(graph: &Graph, outputs: [Id; OUTPUTS]) -> Self {
        let mut instructions = Vec::new();
        let mut values = Vec::<Value>::new();
        for (&(node, rest), is_needed) in graph.nodes.iter().zip(graph.needed(&outputs)) {
            let mut emit = |scale: f64, instruction| {
                instructions.push(instruction);
                (scale, INPUTS + instructions.len() - 1)
            };
            let relative = |a: Id| values[a].scale / values[a].rest;
            let (scale, slot) = match node {
                _ if !is_needed => (0.0, 0),
                Node::Number(_) => (0.0, 0),
                Node::Input(index) => (1.0, index),
                Node::Add(a, b) | Node::Multiply(a, b) => {
                    let (a, b) = (values[a], values[b]);
                    let weights = match node {
                        Node::Add(..) => [a.scale, b.scale, 0.0],
                        _ => [a.scale * b.rest, b.scale * a.rest, a.scale * b.scale],
                    };
                    match weights {
                        [p, 0.0, 0.0] => (p, a.slot),
                        [0.0, q, 0.0] => (q, b.slot),
                        [p, q, 0.0] if a.slot == b.slot => (p + q, a.slot),
                        _ => emit(1.0, Instruction::Bilinear([a.slot, b.slot], weights)),
                    }
                }
                Node::Inverse(a) => emit(-rest, Instruction::Ratio(values[a].slot, relative(a))),
                Node::Log(a) => emit(1.0, Instruction::Log(values[a].slot, relative(a))),
                Node::Exp(a) => emit(rest, Instruction::Exp(values[a].slot, values[a].scale)),
                Node::Power(a, p) => emit(1.0, Instruction::Power(values[a].slot, values[a].scale, f64::from_bits(p))),
            };
            values.push(Value { rest, scale, slot });
        }
        Self { instructions, outputs: outputs.map(|id| values[id]) }
    }

    /// The outputs, given how far the inputs are from rest.
    #[inline(always)]
    pub fn run<R: Lanes>(&self, inputs: [R; INPUTS]) -> [R; OUTPUTS] {
        let (mut few, mut many);
        let count = INPUTS + self.instructions.len();
        let slots: &mut [R] = if count <= ON_STACK {
            few = [inputs[0]; ON_STACK];
            &mut few
        } else {
            many = vec![inputs[0]; count];
            &mut many
        };
        slots[..INPUTS].copy_from_slice(&inputs);
        for (index, instruction) in self.instructions.iter().enumerate() {
            slots[INPUTS + index] = match *instruction {
                Instruction::Bilinear([a, b], [p, q, r]) => {
                    let (a, b) = (slots[a], slots[b]);
                    a.mul_add(b.mul_add(a.constant(r), a.constant(p)), b * q)
                }
                Instruction::Ratio(a, factor) => slots[a] * factor / (slots[a] * factor + 1.0),
                Instruction::Log(a, factor) => (slots[a] * factor).ln_1p(),
                Instruction::Exp(a, factor) => (slots[a] * factor).exp_m1(),
                Instruction::Power(a, factor, exponent) => (slots[a] * factor).powf(exponent),
            };
        }
        let mut results = [inputs[0]; OUTPUTS];
        for (result, output) in results.iter_mut().zip(&self.outputs) {
            *result = slots[output.slot] * output.scale + output.rest;
        }
        results
    }
}
