//! Expressions as a graph in which equal parts are one node, with derivatives by the chain rule.

use super::formula::{Formula, Symbol};
use crate::formula::Operation;
use std::collections::HashMap;

/// An index into a graph. Operands come before what uses them.
pub type Id = usize;

/// Whole exponents up to this size become products, which take a negative base too.
const LARGEST_PRODUCT: f64 = 64.0;

/// A sum that is this much smaller than its terms is rounding error, and is taken to be zero.
const CANCELLED: f64 = 1e-13;

/// Numbers are kept as their bits, so that nodes can be compared and hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Number(u64),
    Input(usize),
    Add(Id, Id),
    Multiply(Id, Id),
    Inverse(Id),
    Log(Id),
    Exp(Id),
    /// Of a base that is zero at rest. Other powers are made of the nodes above.
    Power(Id, u64),
}

#[derive(Default)]
pub struct Graph {
    /// Each with its value in the rest state.
    pub nodes: Vec<(Node, f64)>,
    known: HashMap<Node, Id, foldhash::fast::FixedState>,
}

impl Graph {
    pub fn rest(&self, id: Id) -> f64 {
        self.nodes[id].1
    }

    fn constant(&self, id: Id) -> Option<f64> {
        matches!(self.nodes[id].0, Node::Number(_)).then(|| self.rest(id))
    }

    /// A node whose operands are all numbers becomes a number.
    fn node(&mut self, node: Node, operands: &[Id], rest: f64) -> Id {
        if !operands.is_empty() && operands.iter().all(|&id| self.constant(id).is_some()) {
            return self.number(rest);
        }
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push((node, rest));
            self.nodes.len() - 1
        })
    }

    pub fn number(&mut self, value: f64) -> Id {
        self.node(Node::Number(value.to_bits()), &[], value)
    }

    pub fn input(&mut self, index: usize, rest: f64) -> Id {
        self.node(Node::Input(index), &[], rest)
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        let sum = self.rest(a) + self.rest(b);
        let sum = if sum.abs() < CANCELLED * self.rest(a).abs() { 0.0 } else { sum };
        match (self.constant(a), self.constant(b)) {
            (Some(0.0), _) => b,
            (_, Some(0.0)) => a,
            _ => self.node(Node::Add(a.min(b), a.max(b)), &[a, b], sum),
        }
    }

    pub fn multiply(&mut self, a: Id, b: Id) -> Id {
        match (self.constant(a), self.constant(b)) {
            (Some(0.0), _) | (_, Some(1.0)) => a,
            (_, Some(0.0)) | (Some(1.0), _) => b,
            _ => self.node(Node::Multiply(a.min(b), a.max(b)), &[a, b], self.rest(a) * self.rest(b)),
        }
    }

    pub fn scale(&mut self, factor: f64, a: Id) -> Id {
        let factor = self.number(factor);
        self.multiply(factor, a)
    }

    fn inverse(&mut self, a: Id) -> Id {
        self.node(Node::Inverse(a), &[a], 1.0 / self.rest(a))
    }

    fn log(&mut self, a: Id) -> Id {
        self.node(Node::Log(a), &[a], self.rest(a).ln())
    }

    fn exp(&mut self, a: Id) -> Id {
        self.node(Node::Exp(a), &[a], self.rest(a).exp())
    }

    fn power(&mut self, base: Id, exponent: Id) -> Id {
        match self.constant(exponent) {
            Some(p) if self.constant(base).is_some() => self.number(self.rest(base).powf(p)),
            Some(p) if p.fract() == 0.0 && p.abs() <= LARGEST_PRODUCT => {
                let base = if p < 0.0 { self.inverse(base) } else { base };
                self.whole_power(base, p.abs() as u32)
            }
            Some(p) if self.rest(base) == 0.0 => self.node(Node::Power(base, p.to_bits()), &[], 0f64.powf(p)),
            _ => {
                let log = self.log(base);
                let product = self.multiply(exponent, log);
                self.exp(product)
            }
        }
    }

    fn whole_power(&mut self, base: Id, exponent: u32) -> Id {
        if exponent == 0 {
            return self.number(1.0);
        }
        let root = self.whole_power(base, exponent / 2);
        let square = self.multiply(root, root);
        if exponent % 2 == 1 { self.multiply(square, base) } else { square }
    }

    /// The node of each term of a formula, given those of its variables and the values of its constants.
    pub fn read(&mut self, formula: &Formula, variables: &[Id], constants: &[f64]) -> Vec<Id> {
        let mut ids: Vec<Id> = Vec::new();
        for &(operation, _) in &formula.operations {
            let id = match operation {
                Operation::Number(value) => self.number(value),
                Operation::Symbol(Symbol::Variable(index)) => variables[index],
                Operation::Symbol(Symbol::Constant(index)) => self.number(constants[index]),
                Operation::Add(a, b) => self.add(ids[a], ids[b]),
                Operation::Negate(a) => self.scale(-1.0, ids[a]),
                Operation::Multiply(a, b) => self.multiply(ids[a], ids[b]),
                Operation::Divide(a, b) => {
                    // A tape keeps a high power that has become large better than one that has become small.
                    let inverse = match formula.operations[b].0 {
                        Operation::Power(base, exponent) => {
                            let negated = self.scale(-1.0, ids[exponent]);
                            self.power(ids[base], negated)
                        }
                        _ => self.inverse(ids[b]),
                    };
                    self.multiply(ids[a], inverse)
                }
                Operation::Power(a, b) => self.power(ids[a], ids[b]),
                Operation::Log(a) => self.log(ids[a]),
                Operation::Exp(a) => self.exp(ids[a]),
            };
            ids.push(id);
        }
        ids
    }

    /// Which nodes the `roots` are made of.
    pub fn needed(&self, roots: &[Id]) -> Vec<bool> {
        let mut needed = vec![false; roots.iter().max().map_or(0, |last| last + 1)];
        roots.iter().for_each(|&root| needed[root] = true);
        for id in (0..needed.len()).rev() {
            match self.nodes[id].0 {
                _ if !needed[id] => {}
                Node::Number(_) | Node::Input(_) => {}
                Node::Add(a, b) | Node::Multiply(a, b) => (needed[a], needed[b]) = (true, true),
                Node::Inverse(a) | Node::Log(a) | Node::Exp(a) | Node::Power(a, _) => needed[a] = true,
            }
        }
        needed
    }

    /// The derivatives of `root` by these inputs, in one sweep backwards.
    pub fn gradient(&mut self, root: Id, inputs: [Id; 3]) -> [Id; 3] {
        let zero = self.number(0.0);
        let mut adjoints = vec![zero; self.nodes.len()];
        adjoints[root] = self.number(1.0);
        for id in (0..=root).rev() {
            let adjoint = adjoints[id];
            let node = self.nodes[id].0;
            let partials = match node {
                _ if adjoint == zero => continue,
                Node::Number(_) | Node::Input(_) => continue,
                Node::Add(a, b) => vec![(a, self.number(1.0)), (b, self.number(1.0))],
                Node::Multiply(a, b) if a == b => vec![(a, self.scale(2.0, a))],
                Node::Multiply(a, b) => vec![(a, b), (b, a)],
                Node::Inverse(a) => {
                    let square = self.multiply(id, id);
                    vec![(a, self.scale(-1.0, square))]
                }
                Node::Log(a) => vec![(a, self.inverse(a))],
                Node::Exp(a) => vec![(a, id)],
                Node::Power(a, bits) => {
                    let lower = self.number(f64::from_bits(bits) - 1.0);
                    let power = self.power(a, lower);
                    vec![(a, self.scale(f64::from_bits(bits), power))]
                }
            };
            for (operand, partial) in partials {
                if self.constant(operand).is_none() {
                    let share = self.multiply(adjoint, partial);
                    adjoints[operand] = self.add(adjoints[operand], share);
                }
            }
        }
        inputs.map(|input| adjoints[input])
    }
}
