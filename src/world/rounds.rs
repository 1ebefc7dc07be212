//! The rounds of refinement, for finite and boundary elements alike: when to stop, and where to split.

use crate::body::{Conditions, Firmness, Observer};
use crate::frame::{MeshLevel, format_share};
use crate::mesh::{Mesh, Rims, Splitter};
use glam::DVec3;

/// Refinement ends at this estimated error, at its budget of cells, or after this many rounds.
const GOAL: f64 = 0.02;
const MOST_ROUNDS: usize = 6;
/// A round multiplies the cells by no more than this.
const MOST_GROWTH: f64 = 4.5;
/// A pose with less than this share of the greatest energy does not count.
pub(super) const SLIGHT_ENERGY: f64 = 0.01;

#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    pub cells: usize,
    /// With this share of them, another round is not worth its cost.
    pub enough: f64,
    /// A round aims at this share of the goal.
    pub aim: f64,
}

/// What is known of one equilibrium.
pub(super) struct Estimate {
    pub energy: f64,
    /// Each cell's part of the estimated error.
    pub errors: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Rounds {
    pub levels: Vec<MeshLevel>,
    /// That which the last round was held to.
    budget: Budget,
    /// Whether it was given up, since more cells did not lower the error.
    pub has_stalled: bool,
    /// See [`point_supports`].
    supports: Option<Vec<(DVec3, f64)>>,
}

/// The errors of a mesh that is too coarse.
pub(super) struct Excess {
    of_cells: Vec<f64>,
    /// What their sum should come down to.
    goal: f64,
    most_cells: usize,
}

impl Rounds {
    pub fn announce(&self, observer: &dyn Observer) {
        observer.preparing("Refining the mesh", 1.0 - 0.6f64.powi(self.levels.len() as i32));
    }

    /// Records a round. `None` if it is the last.
    pub fn judge(
        &mut self,
        mesh: &Mesh,
        conditions: &Conditions,
        poses: &[Estimate],
        budget: Budget,
    ) -> Option<Excess> {
        let energy = poses.iter().map(|pose| pose.energy).max_by(f64::total_cmp)?;
        let counting = || poses.iter().filter(|pose| pose.energy >= SLIGHT_ENERGY * energy);
        let cells = mesh.cell_count();
        let error = counting().map(|pose| pose.errors.iter().sum()).fold(0.0, f64::max);
        self.levels.push(MeshLevel { cells, energy, error });
        self.budget = budget;
        if error <= GOAL || self.is_spent() {
            return None;
        }
        let supports = self.supports.get_or_insert_with(|| point_supports(mesh, conditions));
        let centroids = mesh.centroids();
        let is_curable = |cell: usize| supports.iter().all(|&(place, reach)| place.distance(centroids[cell]) > reach);
        let curable =
            |pose: &Estimate| (0..cells).filter(|&cell| is_curable(cell)).map(|cell| pose.errors[cell]).sum::<f64>();
        let worst = counting().map(curable).fold(0.0, f64::max);
        let largest = |cell: usize| counting().map(|pose| pose.errors[cell]).fold(0.0, f64::max);
        let of_cells: Vec<f64> = (0..cells).map(|cell| if is_curable(cell) { largest(cell) } else { 0.0 }).collect();
        let goal = of_cells.iter().sum::<f64>() * budget.aim * GOAL / worst;
        let most_cells = budget.cells.min((MOST_GROWTH * cells as f64) as usize);
        (worst > GOAL).then_some(Excess { of_cells, goal, most_cells })
    }

    fn is_spent(&self) -> bool {
        self.levels.len() == MOST_ROUNDS
            || self.levels.last().is_some_and(|last| last.cells as f64 >= self.budget.enough * self.budget.cells as f64)
    }

    /// What the user should know of them, as a sentence.
    pub fn describe(&self) -> Option<String> {
        let (first, last) = (self.levels.first()?, self.levels.last()?);
        let error = format_share(last.error);
        match self.levels.len() {
            _ if self.has_stalled => Some(format!(
                "More faces did not lower the error of about {error}. For a body this thin, use `solver = \"fem\"`."
            )),
            _ if last.error > 1.5 * GOAL && self.is_spent() => Some(format!(
                "Refinement stopped at its budget of {} elements or {MOST_ROUNDS} rounds, with an error of about {error}.",
                self.budget.cells
            )),
            _ if last.error > 1.5 * GOAL => Some(
                "A hold or load on a point or a line has no true answer to refine towards; give it an area.".into(),
            ),
            1 => None,
            _ if first.cells == last.cells => {
                Some(format!("Refined to quadratic elements, for an error of about {error}."))
            }
            _ => {
                Some(format!("Refined from {} elements to {}, for an error of about {error}.", first.cells, last.cells))
            }
        }
    }
}

impl Excess {
    /// The mesh of the next round.
    pub fn split(&self, mesh: &Mesh, conditions: &Conditions) -> Mesh {
        let mut splitter = Splitter::new(mesh);
        splitter.reduce(&self.of_cells, self.goal, self.most_cells, &clamp_rims(mesh, conditions));
        splitter.finish()
    }
}

/// Passes on only the wish to stop, since the iterates are not the world's.
pub(super) struct Quiet<'a>(pub &'a dyn Observer);

impl Observer for Quiet<'_> {
    fn wants_stop(&self) -> bool {
        self.0.wants_stop()
    }
}

pub(super) fn clamp_rims(mesh: &Mesh, conditions: &Conditions) -> Rims {
    let clamps = conditions.holds.iter().filter(|hold| hold.axes.0 == [true; 3] && hold.firmness == Firmness::Exact);
    Rims::new(mesh, clamps.map(|hold| &hold.nodes[..]))
}

/// The points that are held or loaded with no facet around them, each with its longest edge. The true energy there is
/// infinite, so refinement would never end.
fn point_supports(mesh: &Mesh, conditions: &Conditions) -> Vec<(DVec3, f64)> {
    let mut supports = Vec::new();
    let around = mesh.cells_around();
    let with_reach = |&node: &u32| {
        let place = mesh.points[node as usize];
        let neighbours = around[node as usize].iter().flat_map(|&cell| mesh.cell(cell as usize));
        (place, neighbours.map(|&other| mesh.points[other as usize].distance(place)).fold(0.0, f64::max))
    };
    let loaded = conditions.loads.iter().map(|load| load.forces.iter().map(|force| force.0).collect());
    let boundary = mesh.boundary();
    for nodes in conditions.holds.iter().map(|hold| hold.nodes.clone()).chain(loaded) {
        let covers = |corners: &[u32]| corners.iter().all(|corner| nodes.binary_search(corner).is_ok());
        if !boundary.iter().map(|facet| facet.corners()).chain(mesh.cells()).any(covers) {
            supports.extend(nodes.iter().map(with_reach));
        }
    }
    supports
}
