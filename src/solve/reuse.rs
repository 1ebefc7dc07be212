//! The one policy for when a factor is made anew. Work is counted, not timed, so that runs repeat.

use super::diagonal_correction::{Correcting, spring_traces};
use super::objective::Objective;
use super::preconditioner::Preconditioner;
use super::term::Signature;
use crate::linalg::Costs;
use glam::DVec3;

/// The *drift* is the ratio between the most and the least that a coefficient of the Hessian has grown. A factor never
/// serves past `MOST_DRIFT`, which lets BDF2 and Euler share one.
const MOST_DRIFT: f64 = 2.3;

/// A quadratic objective is solved exactly by one iteration with its own factor, so it allows next to none.
const MOST_DRIFT_IF_QUADRATIC: f64 = 1.001;

/// Past this drift a factor serves for `DRIFTED_SOLVES` in a row.
const SLIGHT_DRIFT: f64 = 1.1;
const DRIFTED_SOLVES: usize = 3;

/// The most that the edges may have been strained since, as an RMS.
const MOST_STRAIN: f64 = 0.1;

/// Springs open and close at every step, so a factor must earn this share of its cost before they count against it.
const PAYBACK: f64 = 0.7;

/// What has been spent on the present factor.
#[derive(Clone, Default)]
pub struct Usage {
    solves: usize,
    iterations: usize,
    in_last_solve: usize,
    drifted_solves: usize,
}

/// What a factorisation costs, in iterations. The rates are nanoseconds on a desktop core; only their ratio counts.
fn cost(factor: &Preconditioner, objective: &Objective) -> usize {
    let Costs { factorisation, solve } = factor.inverse().costs();
    let samples = objective.strain_scale().samples as f64;
    ((factorisation + 150.0 * samples) / (solve + 25.0 * samples)) as usize
}

impl Usage {
    /// Of a factor that has just been made, in some solve.
    pub fn fresh() -> Self {
        Self { solves: 1, ..Self::default() }
    }

    pub fn count_iteration(&mut self) {
        self.iterations += 1;
        self.in_last_solve += 1;
    }

    /// Whether the factor is near enough to that of the objective with this `signature`,
    /// whatever the displacement. If so, it is rescaled.
    pub fn suits(&mut self, factor: &mut Preconditioner, objective: &Objective, signature: &Signature) -> bool {
        let growth = factor.signature.as_ref().and_then(|then| signature.growth_since(then));
        let Some([least, most]) = growth else { return false };
        let limit = if objective.is_quadratic() { MOST_DRIFT_IF_QUADRATIC } else { MOST_DRIFT };
        self.drifted_solves = if most > SLIGHT_DRIFT * least { self.drifted_solves + 1 } else { 0 };
        factor.growth = (least * most).sqrt();
        most <= limit * least && self.drifted_solves <= DRIFTED_SOLVES
    }

    /// Whether a factor that suits the objective will do for one more solve, from `u`. If so, it is turned to there.
    pub fn serves(&mut self, factor: &mut Preconditioner, objective: &Objective, u: &[DVec3]) -> bool {
        let Self { solves, iterations, in_last_solve, .. } = *self;
        *self = Self { solves: solves + 1, in_last_solve: 0, ..*self };
        if objective.is_quadratic() {
            return true;
        }
        // It is worn once the last solve has cost more than the mean so far, the factorisation included. A new one
        // would not save the iterations that springs outside it take, so they must have cost much more.
        let cost = cost(factor, objective);
        let lacks_springs = factor.correcting == Correcting::All;
        let is_worn = in_last_solve * solves > iterations + cost && (!lacks_springs || iterations > 6 * cost);
        let is_fit = if lacks_springs { !objective.has_relative_springs() } else { factor.is_exact() };
        !is_worn && is_fit && (!objective.rotates() || factor.follow(objective, u) <= MOST_STRAIN)
    }
}

/// Whether a factor that has served for `age` iterations of this solve is to be made anew at `u`. `was_short` is said of
/// the last step.
pub fn is_due(
    factor: &Preconditioner,
    usage: &Usage,
    objective: &Objective,
    u: &[DVec3],
    age: usize,
    was_short: bool,
) -> bool {
    let cost = cost(factor, objective);
    let has_paid = !objective.has_springs() || usage.iterations as f64 >= PAYBACK * cost as f64;
    factor.inverse().has_given_up()
        || (!objective.is_quadratic() && age >= cost.max(4))
        || (has_paid && (was_short || have_springs_changed(factor, objective, u, cost)))
}

/// By so much that a new factor, at `cost` iterations, would pay.
fn have_springs_changed(factor: &Preconditioner, objective: &Objective, u: &[DVec3], cost: usize) -> bool {
    if factor.correcting == Correcting::All || (factor.springs.is_empty() && !objective.has_springs()) {
        return false;
    }
    let now = spring_traces(objective, u);
    let scales = objective.scales();
    let mut changed_nodes = 0.0;
    let mut is_felt = false;
    for piece in &objective.nodes.pieces {
        let mut change = 0.0;
        let mut common = 0.0;
        let mut inertia = 0.0;
        for &node in piece {
            let is = now.get(node).copied().unwrap_or(0.0);
            let was = factor.springs.get(node).map_or(0.0, |was| was * factor.growth);
            changed_nodes += ((is - was).abs() / (is.min(was) + 3.0 * scales[node].diagonal())).min(1.0);
            change += (is - was).abs();
            common += is.min(was);
            inertia += scales[node].inertia;
        }
        // The softest motion of a whole piece has only its inertia and its springs to resist it.
        is_felt |= change > inertia + if factor.correcting == Correcting::Changes { 2.0 * common } else { 0.0 };
    }
    match factor.correcting {
        Correcting::Changes => changed_nodes > 2.0 && is_felt,
        _ => changed_nodes > cost as f64 / 2.0 || (changed_nodes > 0.5 && is_felt),
    }
}
