//! Static finite elements on linear or quadratic triangles (plane strain) and tetrahedra.
//!
//! `model` prepares a mesh once. For each time, `problem` states the energy to minimise, `solver` carries the
//! handles' motion into the body, `minimiser` descends to the minimum, and `state` measures it.

mod assembly;
mod chunk;
mod descent;
mod fields;
mod free;
mod line_search;
mod minimiser;
mod model;
mod nodal;
mod preconditioner;
mod probe;
mod problem;
mod quadratic;
mod regions;
mod solver;
mod sparse;
mod stability;
mod state;
#[cfg(test)]
mod tests;
mod vector;

pub use fields::FIELDS;
pub use model::{MAX_ELEMENTS, Model, Order};
pub use regions::{MAX_REGIONS, Region};

use crate::body::{Body, Checkpoint, Conditions, Failure, Watch};
use crate::frame::{BodyFrame, Convergence};
use crate::material::Material;
use glam::DVec3;
use problem::{Point, Problem};
use serde::{Deserialize, Serialize};
use solver::{Solution, Solver};
use std::sync::Arc;

const UNHELD: &str = "gravity or a load moves it in a way that no pin or handle resists, so it has no equilibrium. \
                      Pin each of its pieces (the linear energy needs pins that stop turning, too), or take the \
                      load away";

/// How the minimum is found. Both find the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// L-BFGS on a single-precision factor that is reused across iterations and frames.
    #[default]
    Lagged,
    /// A new double-precision factor at every iteration.
    Newton,
}

/// A static finite-element body.
pub struct FemBody {
    name: String,
    model: Arc<Model>,
    material: Material,
    method: Method,
    conditions: Arc<Conditions>,
    solution: Arc<Solution>,
    solver: Solver,
}

impl FemBody {
    /// A body at rest, with nothing acting on it yet.
    pub fn new(name: &str, model: Arc<Model>, material: Material, method: Method) -> Self {
        let conditions = Arc::<Conditions>::default();
        let problem = Problem::new(model.clone(), material.clone(), &conditions, 0.0);
        let point = problem.at(vec![DVec3::ZERO; problem.forces.len()]);
        let (solved, convergence, tangled_energy) = (false, Convergence::default(), 0.0);
        let rest =
            Solution { conditions: conditions.clone(), time: 0.0, problem, point, solved, convergence, tangled_energy };
        Self {
            name: name.into(),
            model,
            material,
            method,
            conditions,
            solution: Arc::new(rest),
            solver: Solver::new(method),
        }
    }

    /// Takes effect at the next `advance`. The analysis of the mesh is kept.
    pub fn set_parameters(&mut self, material: Material, method: Method) {
        self.material = material;
        self.set_regions(self.model.regions().to_vec());
        if std::mem::replace(&mut self.method, method) != method {
            self.solver = Solver::new(method);
        }
    }

    /// Makes parts of it of other materials. This too takes effect at the next `advance`, and keeps the analysis.
    pub fn set_regions(&mut self, regions: Vec<Region>) {
        self.model = self.model.with_regions(&self.material, regions);
    }
}

impl Body for FemBody {
    fn set_conditions(&mut self, conditions: Arc<Conditions>) {
        self.conditions = self.model.on_all_nodes(conditions);
    }

    fn is_dynamic(&self) -> bool {
        false
    }

    fn advance(&mut self, time: f64, watch: &dyn Watch) -> Result<(), Failure> {
        let (last, conditions) = (&*self.solution, &self.conditions);
        let observer = |problem: &Problem, point: &Point, convergence| {
            watch.progress(convergence, &|| {
                let (conditions, problem, point) = (conditions.clone(), problem.clone(), point.clone());
                let tangled_energy = last.tangled_energy;
                Solution { conditions, time, problem, point, solved: false, convergence, tangled_energy }
                    .frame(&self.name)
            });
            !watch.wants_stop()
        };
        let problem = Problem::new(self.model.clone(), self.material.clone(), conditions, time);
        let outcome = self.solver.solve(last, problem, conditions, time, &observer);
        if let Err(Failure::Unheld(_)) = outcome {
            // The pose is kept, but the frame shows the holds as they are now.
            let problem = Problem::new(last.problem.model.clone(), last.problem.material.clone(), conditions, time);
            let point = Point { reactions: Vec::new(), ..last.point.clone() };
            let conditions = conditions.clone();
            self.solution = Arc::new(Solution { conditions, time, problem, point, solved: false, ..last.clone() });
        }
        self.solution = Arc::new(outcome?);
        if self.solution.solved { Ok(()) } else { Err(Failure::Interrupted) }
    }

    fn frame(&self) -> BodyFrame {
        self.solution.frame(&self.name)
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint { state: self.solution.clone(), bytes: 3 * size_of_val(self.solution.point.u.as_slice()) }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        self.solution = checkpoint.state.clone().downcast().expect("the checkpoint is this body's");
        self.solver = Solver::new(self.method);
    }
}
