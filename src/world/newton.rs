//! A body's solve, to be stepped through.

use super::World;
use crate::fem::{FemBody, NewtonWalk};
use crate::scene::KeyPath;
use std::any::Any;

impl World {
    /// Newton's method on the scene's body of this index, alone and at rest: with a line search, and without.
    pub fn newton_walks(&self, body: usize, time: f64) -> Result<[NewtonWalk; 2], String> {
        let member = self.members.iter().find(|member| member.plan.at == KeyPath::body(body));
        let body = member.and_then(|member| (&*member.body as &dyn Any).downcast_ref::<FemBody>());
        let body = body.ok_or("only a finite-element body is solved by Newton's method")?;
        Ok([body.newton_walk(time, true)?, body.newton_walk(time, false)?])
    }
}
