//! All that solving needs of a pattern, and what the ways of solving cost.

use super::analysis::Analysis;
use super::pattern::Pattern;
use super::smoother::Layout;
use std::sync::{Arc, OnceLock};

/// The most entries that a factor may have.
pub const MAX_FACTOR_ENTRIES: usize = 1_000_000_000;

pub struct Plan {
    pub pattern: Arc<Pattern>,
    /// Unknowns to a node.
    pub dimension: usize,
    /// Of elimination.
    pub order: Vec<usize>,
    pub middles: Vec<Middle>,
    /// `None` if every node would be on it.
    pub(super) coarse: Option<CoarseLevel>,
    whole: OnceLock<Arc<Analysis>>,
}

/// A node half way between two others that are not of its kind. It has blocks only where both of them do.
#[derive(Clone, Copy)]
pub struct Middle {
    pub node: u32,
    pub ends: [u32; 2],
    /// Whether the coarse level keeps it, in place of moving it with its ends.
    pub is_kept: bool,
}

/// The nodes that the others are interpolated from, with numbers of their own.
pub(super) struct CoarseLevel {
    pub nodes: Vec<usize>,
    /// For every node, the two coarse ones of which it is the mean. A coarse node has itself twice.
    pub parents: Vec<[u32; 2]>,
    pub pattern: Arc<Pattern>,
    pub analysis: Arc<Analysis>,
    pub layout: OnceLock<Arc<Layout>>,
}

/// In nanoseconds on a desktop core. Only ratios count.
#[derive(Clone, Copy)]
pub struct Costs {
    pub factorisation: f64,
    pub solve: f64,
}

impl Costs {
    fn of_factor(entries: f64, work: f64) -> Self {
        Self { factorisation: 0.03 * work + 2.5 * entries, solve: 0.2 * entries }
    }

    pub(super) fn of(analysis: &Analysis) -> Self {
        Self::of_factor(analysis.entries as f64, analysis.work)
    }
}

impl Plan {
    pub fn new(pattern: Pattern, order: Vec<usize>, middles: Vec<Middle>, dimension: usize) -> Self {
        let level = |middles: &[Middle]| CoarseLevel::new(&pattern, &order, middles, dimension);
        let mut middles = middles;
        let mut coarse = level(&middles);
        // Keeping them is a luxury, which a large body does without.
        let is_large = |coarse: &CoarseLevel| coarse.analysis.entries > MAX_FACTOR_ENTRIES / 4;
        if middles.iter().any(|middle| middle.is_kept) && is_large(&coarse) {
            middles.iter_mut().for_each(|middle| middle.is_kept = false);
            coarse = level(&middles);
        }
        if coarse.nodes.len() < order.len() {
            let whole = OnceLock::new();
            return Self { pattern: Arc::new(pattern), dimension, order, middles, coarse: Some(coarse), whole };
        }
        let CoarseLevel { pattern, analysis, .. } = coarse;
        Self { pattern, dimension, order: analysis.order.clone(), middles, coarse: None, whole: analysis.into() }
    }

    /// One after another. They have one dimension.
    pub fn join(parts: &[&Self]) -> Self {
        let (mut order, mut middles) = (Vec::new(), Vec::new());
        for part in parts {
            let first = order.len() as u32;
            order.extend(part.order.iter().map(|node| first as usize + node));
            middles.extend(part.middles.iter().map(|&Middle { node, ends, is_kept }| Middle {
                node: first + node,
                ends: ends.map(|end| first + end),
                is_kept,
            }));
        }
        let pattern = Pattern::block_diagonal(parts.iter().map(|part| &*part.pattern));
        Self::new(pattern, order, middles, parts[0].dimension)
    }

    /// Of the smallest factor that can serve.
    pub fn least_entries(&self) -> usize {
        self.coarse.as_ref().map_or_else(|| self.whole().entries, |coarse| coarse.analysis.entries)
    }

    pub(super) fn whole(&self) -> &Arc<Analysis> {
        self.whole.get_or_init(|| Arc::new(Analysis::new(self.pattern.entries(), &self.order, self.dimension)))
    }

    /// Of a factor of the whole matrix, or `None` if that is too large. It is judged from the coarse one: with r times
    /// the nodes, a separator has r^(1 - 1/d) times as many, and the entries go with its square, the work with its cube.
    pub(super) fn direct_costs(&self, coarse: &CoarseLevel) -> Option<Costs> {
        let growth = (self.order.len() as f64 / coarse.nodes.len() as f64).powf(1.0 - 1.0 / self.dimension as f64);
        let entries = coarse.analysis.entries as f64 * growth.powi(2);
        (entries <= MAX_FACTOR_ENTRIES as f64).then(|| Costs::of_factor(entries, coarse.analysis.work * growth.powi(3)))
    }
}

impl CoarseLevel {
    fn new(pattern: &Pattern, order: &[usize], middles: &[Middle], dimension: usize) -> Self {
        let dropped = || middles.iter().filter(|middle| !middle.is_kept);
        let mut numbers = vec![Some(0); order.len()];
        dropped().for_each(|middle| numbers[middle.node as usize] = None);
        numbers.iter_mut().flatten().zip(0..).for_each(|(number, next)| *number = next);
        let mut parents: Vec<[u32; 2]> = numbers.iter().map(|number| [number.unwrap_or(0); 2]).collect();
        for middle in dropped() {
            parents[middle.node as usize] = middle.ends.map(|end| parents[end as usize][0]);
        }
        let pattern = pattern.among(&numbers);
        let own_order: Vec<usize> = order.iter().filter_map(|&node| Some(numbers[node]? as usize)).collect();
        Self {
            nodes: (0..order.len()).filter(|&node| numbers[node].is_some()).collect(),
            parents,
            analysis: Arc::new(Analysis::new(pattern.entries(), &own_order, dimension)),
            pattern: Arc::new(pattern),
            layout: OnceLock::new(),
        }
    }
}
