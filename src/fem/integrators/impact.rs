//! What a step's contacts do to the motion of each body, and whether the step was short enough to follow that.

use crate::contact::LEAST_GRAVITY;
use crate::fem::contacts::Contacts;
use crate::fem::problem::Problem;
use crate::fem::state::{Motion, State};
use crate::fem::system::System;
use crate::material::Material;
use glam::DVec3;

/// BDF2 throws back what is stopped within a step, at up to 1.25 times its speed. It must not, if that is more than this
/// share of a body's mass.
const ABRUPT: f64 = 0.03;

/// A step may lose this share of the energy of an impact. About 15 steps then cross one, and lose 1% together.
const OF_IMPACT: f64 = 5e-4;

/// It may also lose the work of lifting the body by this share of its size, so that bouncing comes to an end. A weightless
/// body counts with the second share of its weight.
const OF_LIFT: f64 = 1e-4;
const WEIGHTLESS: f64 = 1e-4;

/// A step of this share of [`transit_time`] is short enough for any impact. A shorter one would only follow the mesh's own
/// faults: a node that a sliver ties to a pressed one stops as abruptly as that does.
const OF_TRANSIT: f64 = 0.3;

/// How the contacts that gain force in a step strike one body.
#[derive(Clone, Copy, Default)]
pub struct Impact {
    /// The sum of their new impulses, and of each times its speed of approach.
    impulse: f64,
    stopped: f64,
    fastest: f64,
}

impl Impact {
    /// For each body, over a `step` from `start` at `velocity` to `end`.
    pub fn of(system: &System, contacts: &Contacts, step: f64, [start, velocity, end]: [&[DVec3]; 3]) -> Vec<Self> {
        let mut impacts = vec![Self::default(); system.parts.len()];
        for (point, carried) in contacts.without_compliance() {
            let rise = point.constraint.pressure(point.moved(start, end)) - point.constraint.earlier_pressure;
            let approach = point.constraint.normal().dot(carried / step - point.stencil.of(|node| velocity[node]));
            for (node, weight) in point.stencil.iter().filter(|_| rise > 0.0 && approach > 0.0) {
                let impact = &mut impacts[system.body_of(node)];
                impact.impulse += weight.abs() * rise * step;
                impact.stopped += weight.abs() * rise * step * approach;
                impact.fastest = impact.fastest.max(approach);
            }
        }
        impacts
    }

    /// Whether it stops too much of this `mass` for BDF2. Gravity undoes a hop of less than `slowest` within the step.
    pub fn is_abrupt(&self, mass: f64, slowest: f64) -> bool {
        self.stopped > ABRUPT * mass * self.fastest.max(slowest).powi(2)
    }

    /// The mean speed of approach.
    pub fn speed(&self) -> f64 {
        self.stopped / self.impulse.max(f64::MIN_POSITIVE)
    }
}

/// The energy that a step from `last` to `next` has lost to its own length, over what it may lose.
///
/// BDF2 loses a quarter of the square of the velocity's second difference (Dahlquist's G-stability), and Euler's method
/// half the square of the first. The velocity is the mean of the nodes that are not pressed, since one that lands is stopped
/// at once by any step. It counts only as far as contact explains it, since a handle that jerks is abrupt too.
pub fn impact_error(last: &State, before: &Motion, next: &State, after: &Motion, is_second_order: bool) -> f64 {
    let problem = &next.problem;
    let mass = problem.total_mass();
    let known = if is_second_order { last.contacts.force() } else { DVec3::ZERO };
    let blow = after.step * next.contacts.force().distance(known) / mass;
    if blow == 0.0 {
        return 0.0;
    }
    let mut masses: Vec<f64> = problem.masses().collect();
    last.contacts.pressed.iter().chain(&*next.contacts.pressed).for_each(|&(node, _)| masses[node as usize] = 0.0);
    let mean = |velocity: &[DVec3]| velocity.iter().zip(&masses).map(|(v, m)| v * m).sum::<DVec3>() / mass;
    let was = mean(&before.velocity);
    let earlier = before.earlier.as_ref().filter(|_| is_second_order);
    let trend = earlier.map_or(DVec3::ZERO, |it| (was - mean(&it.velocity)) * after.step / before.step);
    let lost = mean(&after.velocity).distance(was + trend).min(blow).powi(2) / if is_second_order { 4.0 } else { 2.0 };
    let gravity = next.conditions.gravity.length().max(WEIGHTLESS * LEAST_GRAVITY);
    let impact = after.impact_speed.powi(2) / 2.0 + last.strain.energy.abs() / mass;
    let error = lost / (OF_IMPACT * impact + OF_LIFT * gravity * problem.model.collision_mesh().size);
    error.min((after.step / (OF_TRANSIT * transit_time(problem))).powi(2))
}

/// The time that sound takes to cross an edge of the surface, or half the body's thickness if that is less.
fn transit_time(problem: &Problem) -> f64 {
    let surface = problem.model.collision_mesh();
    let through = |material: &Material| {
        let half_thickness = problem.total_mass() / (material.density * surface.area);
        surface.spacing.min(half_thickness) * (material.density / material.lame.young()).sqrt()
    };
    problem.model.regions.materials(&problem.material).map(through).fold(f64::INFINITY, f64::min)
}
