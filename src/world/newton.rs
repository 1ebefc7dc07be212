//! A body's solve, to be stepped through.

use super::World;
use super::deformable::Solver;
use crate::error::InputError;
use crate::fem::NewtonWalk;
use crate::scene::KeyPath;

impl World {
    /// Newton's method on the scene's body of this index, alone and at rest: with a line search, and without.
    pub fn newton_walks(&self, body: usize, time: f64) -> Result<[NewtonWalk; 2], InputError> {
        let solver = self.bodies.iter().find(|own| own.plan.at == KeyPath::body(body)).map(|body| &body.solver);
        let Some(Solver::Fem(body)) = solver else {
            return Err("only a finite-element body is solved by Newton's method".into());
        };
        let walk = |searches| body.newton_walk(time, searches).map_err(|error| error.to_string());
        Ok([walk(true)?, walk(false)?])
    }
}
