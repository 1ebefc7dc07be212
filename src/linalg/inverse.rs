//! Solves with a [`BlockMatrix`]: by a factor of all of it, or on two levels, whichever is less work.
//!
//! A cycle is many times cheaper to make and to apply. But where the coarse level locks, as it does in thin walls and
//! near Poisson's ratio 0.5, it takes many iterations. Only trying tells, so it is tried. Work is counted, not timed.

use super::cholesky::{Cholesky, Precision};
use super::conjugate::{Ending, conjugate_gradients};
use super::cycle::Cycle;
use super::matrix::BlockMatrix;
use super::plan::{Costs, Plan};
use super::vector::{add_scaled, stepped};
use glam::DVec3;
use std::sync::Arc;

/// A trial reduces random noise to this share. No negative mode that has more of it than that lets it do so unseen.
const TRIAL_SHARE: f64 = 1e-3;

/// For so many digits, an old factor of the whole matrix takes about the first number of iterations, and even a good
/// cycle the second.
const DIRECT_ITERATIONS: f64 = 5.0;
const CYCLE_ITERATIONS: f64 = 7.0;

/// About how many solves a factor serves for.
const LIFETIME: f64 = 40.0;

/// For each block, the cost of a product with the matrix, and that of the rest of a caller's iteration.
const PRODUCT_COST: f64 = 3.0;
const CALLER_COST: f64 = 4.0;

/// A cycle that has failed is tried again after this many factorisations, and each time that their count has doubled.
const FIRST_RETRY: usize = 8;

const MAX_ITERATIONS: usize = 3000;

/// What a matrix is factorised for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To precondition many solves. It may not be definite.
    Many,
    /// For as few as one solve. It is known to be definite.
    Few,
    /// For exact solves, if the memory allows.
    Exact,
}

/// How closely a solve on two levels answers. A factor of the whole matrix does not mind.
#[derive(Clone, Copy, PartialEq)]
pub enum Accuracy {
    /// One cycle, which is linear and symmetric.
    Rough,
    /// The residual is this share of the force.
    Within(f64),
}

/// A clone shares the matrix and leaves the factor behind. It makes the very same one again if it has to solve.
#[derive(Clone)]
pub struct Inverse {
    plan: Arc<Plan>,
    matrix: Arc<BlockMatrix>,
    scale: f64,
    precision: Precision,
    purpose: Purpose,
    way: Option<Way>,
    /// Factorisations since a cycle failed.
    failed_for: Option<usize>,
    /// Of the last trial: its iterations, and [`Self::fidelity`].
    trial: (usize, f64),
    /// What solves for [`Purpose::Few`] have cost beyond those of a whole factor.
    excess: f64,
}

#[derive(Clone)]
enum Way {
    Direct(Cholesky),
    TwoLevels(Box<Cycle>),
}

impl Inverse {
    /// Nothing is factorised yet.
    pub fn new(plan: Arc<Plan>) -> Self {
        Self {
            matrix: Arc::new(BlockMatrix::zeros(plan.pattern.clone())),
            plan,
            scale: 1.0,
            precision: Precision::Single,
            purpose: Purpose::Many,
            way: None,
            failed_for: None,
            trial: (0, 1.0),
            excess: 0.0,
        }
    }

    /// Analyses the whole matrix now, if a cycle will never be tried. That takes one thread, so a caller with other work gains.
    pub fn anticipate(plan: &Plan) {
        if allowance(plan) <= CYCLE_ITERATIONS {
            plan.whole();
        }
    }

    /// The matrix, all zeros.
    pub fn cleared_matrix(&mut self) -> &mut BlockMatrix {
        match Arc::get_mut(&mut self.matrix) {
            // One that has never been factorised is still as it was made.
            Some(matrix) => self.way.iter().for_each(|_| matrix.clear()),
            None => self.matrix = Arc::new(BlockMatrix::zeros(self.plan.pattern.clone())),
        }
        self.matrix_mut()
    }

    /// After a change, [`Self::factorise`] must come before the next solve.
    pub fn matrix_mut(&mut self) -> &mut BlockMatrix {
        Arc::make_mut(&mut self.matrix)
    }

    /// The memory that a clone keeps alive.
    pub fn bytes(&self) -> usize {
        self.matrix.bytes()
    }

    pub fn times(&self, vector: &[DVec3]) -> Vec<DVec3> {
        self.matrix.times(vector)
    }

    pub fn is_direct(&self) -> bool {
        !matches!(self.way, Some(Way::TwoLevels(_)))
    }

    /// The least share that the matrix has, in any mode, of the stiffness that a rough solve takes it to have.
    pub fn fidelity(&self) -> f64 {
        if self.is_direct() { 1.0 } else { self.trial.1 }
    }

    /// Whether iterating has proved the dearer way, so that the matrix should be factorised again. The last solve may
    /// have been cut short.
    pub fn has_given_up(&self) -> bool {
        !self.is_direct() && self.failed_for.is_some()
    }

    /// Of the way that it has taken.
    pub fn costs(&self) -> Costs {
        match &self.way {
            Some(Way::Direct(factor)) => Costs::of(factor.analysis()),
            None => Costs { factorisation: 0.0, solve: 0.0 },
            Some(Way::TwoLevels(_)) => {
                let own = Cycle::costs(&self.plan);
                Costs { factorisation: own.factorisation + self.trial.0 as f64 * self.iteration_cost(), ..own }
            }
        }
    }

    /// Returns false, and leaves nothing to solve with, if the matrix is not positive definite. `scale` times the
    /// matrix must be in the range of `f32`.
    pub fn factorise(&mut self, scale: f64, precision: Precision, purpose: Purpose) -> bool {
        (self.scale, self.precision, self.purpose) = (scale, precision, purpose);
        if self.is_worth_cycling() {
            if self.is_direct() {
                self.way = Some(Way::TwoLevels(Box::new(Cycle::new(self.plan.clone()))));
            }
            let ending = if self.make() { self.try_cycle() } else { Ending::Indefinite };
            if ending != Ending::Stopped || self.direct_costs().is_none() {
                self.failed_for = None;
                return ending != Ending::Indefinite;
            }
            self.failed_for.get_or_insert(0);
        }
        if !matches!(self.way, Some(Way::Direct(_))) {
            self.way = Some(Way::Direct(Cholesky::new(self.plan.whole().clone())));
        }
        self.failed_for = self.failed_for.map(|count| count + 1);
        self.excess = 0.0;
        self.make()
    }

    /// Replaces b by A^-1 b.
    pub fn solve(&mut self, vector: &mut Vec<DVec3>, accuracy: Accuracy) {
        match (self.made(), accuracy) {
            (Way::Direct(factor), _) => factor.solve(vector),
            (Way::TwoLevels(cycle), Accuracy::Rough) => cycle.solve(vector),
            (Way::TwoLevels(_), Accuracy::Within(share)) => *vector = self.iterate(std::mem::take(vector), share),
        }
    }

    /// The same for a b that pulls through very stiff springs. The accuracy is measured from the coarse level's answer.
    pub fn solve_for_pull(&mut self, vector: &mut Vec<DVec3>, accuracy: Accuracy) {
        let matrix = self.matrix.clone();
        let Way::TwoLevels(cycle) = self.made() else { return self.solve(vector, accuracy) };
        let coarse = cycle.coarse_answer(&matrix, vector);
        *vector = stepped(vector, -1.0, &matrix.times(&coarse));
        self.solve(vector, accuracy);
        add_scaled(vector, 1.0, &coarse);
    }

    fn make(&mut self) -> bool {
        match self.way.as_mut().expect("a matrix is factorised before the first solve") {
            Way::Direct(factor) => factor.factorise(&self.matrix, self.scale, self.precision),
            Way::TwoLevels(cycle) => cycle.factorise(&self.matrix, self.scale, self.precision),
        }
    }

    fn made(&mut self) -> &mut Way {
        let is_made = |way: &Way| match way {
            Way::Direct(factor) => factor.is_made(),
            Way::TwoLevels(cycle) => cycle.is_made(),
        };
        if !self.way.as_ref().is_some_and(is_made) {
            self.make();
        }
        self.way.as_mut().expect("it has just been made")
    }

    /// `None` if there is no choice.
    fn direct_costs(&self) -> Option<Costs> {
        self.plan.direct_costs(self.plan.coarse.as_ref()?)
    }

    /// Of conjugate gradients.
    fn iteration_cost(&self) -> f64 {
        Cycle::costs(&self.plan).solve + PRODUCT_COST * self.plan.pattern.slot_count() as f64
    }

    fn is_worth_cycling(&self) -> bool {
        let is_due = self.failed_for.is_none_or(|count| count >= FIRST_RETRY && count.is_power_of_two());
        let is_preferred = || is_due && self.purpose != Purpose::Exact && allowance(&self.plan) > CYCLE_ITERATIONS;
        self.plan.coarse.is_some() && (self.direct_costs().is_none() || is_preferred())
    }

    /// Solves for noise, unless the real solves are to be the trial.
    fn try_cycle(&mut self) -> Ending {
        if self.purpose == Purpose::Few {
            self.trial = (0, 1.0);
            return Ending::Converged;
        }
        let mut random = fastrand::Rng::with_seed(1);
        let depth = f64::from(self.plan.dimension == 3);
        let mut draw = || f64::from(random.i32(..));
        let noise = self.plan.order.iter().map(|_| DVec3::new(draw(), draw(), draw() * depth)).collect();
        let allowance = allowance(&self.plan);
        let Some(Way::TwoLevels(cycle)) = &mut self.way else { unreachable!("only a cycle is tried") };
        let trial = conjugate_gradients(&self.matrix, cycle, noise, TRIAL_SHARE, |count, _| (count as f64) < allowance);
        self.trial = (trial.steps.len(), trial.least_ratio());
        trial.ending
    }

    /// With no trial to go by, it gives up once it has cost as much as a whole factor, or sooner if it is heading for that.
    fn iterate(&mut self, force: Vec<DVec3>, share: f64) -> Vec<DVec3> {
        let direct = self.direct_costs().filter(|_| self.purpose == Purpose::Few);
        let (each, excess) = (self.iteration_cost(), self.excess);
        let go_on = |count: usize, reached: f64| {
            let spent = count as f64 * each;
            let to_come = spent * (share.ln() / reached.min(0.99).ln() - 1.0);
            let pays = |direct: Costs| excess + spent < direct.factorisation / 4.0 || to_come < direct.factorisation;
            count < MAX_ITERATIONS && direct.is_none_or(pays)
        };
        let Some(Way::TwoLevels(cycle)) = &mut self.way else { unreachable!("only a cycle is iterated") };
        let iterated = conjugate_gradients(&self.matrix, cycle, force, share, go_on);
        if let Some(direct) = direct {
            self.excess += (iterated.steps.len() + 1) as f64 * each - direct.solve;
            if iterated.ending != Ending::Converged || self.excess > 2.0 * direct.factorisation {
                self.failed_for = Some(0);
            }
        }
        iterated.answer
    }
}

/// The most iterations that a trial may take for a cycle to be the cheaper way.
fn allowance(plan: &Plan) -> f64 {
    let Some(direct) = plan.coarse.as_ref().and_then(|coarse| plan.direct_costs(coarse)) else {
        return MAX_ITERATIONS as f64;
    };
    let around = CALLER_COST * plan.pattern.slot_count() as f64;
    let each = |costs: Costs| around + costs.solve + costs.factorisation / LIFETIME;
    DIRECT_ITERATIONS * each(direct) / each(Cycle::costs(plan))
}
