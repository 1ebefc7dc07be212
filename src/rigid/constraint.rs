//! Holds as soft velocity constraints, solved by sequential impulses.

use super::collide::Isometry;
use super::hold::PointHold;
use super::model::Model;
use super::solver_body::SolverBody;
use crate::body::Firmness;
use crate::contact::nominal_gravity;
use crate::frame::HoldId;
use crate::mesh::cross_matrix;
use glam::{BVec3, DMat3, DVec3};

/// Under a grip of 1, a body's weight stretches the spring by this share of the body's size.
const GRIP_SAG: f64 = 0.1;
/// A grip pulls with at most this many times the body's weight, so that it cannot force it through a wall.
const GRIP_STRENGTH: f64 = 100.0;
/// Gauss-Seidel iterations over the holds of a body that has several.
const ITERATIONS: usize = 16;

/// One time step.
#[derive(Clone, Copy)]
pub struct StepTimes {
    pub time: f64,
    pub dt: f64,
    /// The time by which a target that has jumped is to be reached.
    pub horizon: f64,
}

/// The state of a hold that acted in the last step.
#[derive(Clone, Copy, Debug)]
pub struct HoldState {
    pub id: HoldId,
    /// The held point at rest. Under the same `id`, another point is another hold.
    pub point: DVec3,
    /// Where the point was to be at the end of that step.
    pub target: DVec3,
    pub force: DVec3,
}

impl HoldState {
    pub fn find<'a>(hold_states: &'a [Self], hold: &PointHold) -> Option<&'a Self> {
        hold_states.iter().find(|hold_state| hold_state.id == hold.id && hold_state.point == hold.point)
    }
}

/// One hold in one step: the impulse P satisfies v + `softness` P = `target_velocity`, for the point's new velocity v.
struct Constraint {
    arm: DVec3,
    held: DVec3,
    target_velocity: DVec3,
    softness: f64,
    /// The effective mass: the change of P for each m/s of error.
    effective_mass: DMat3,
    max_impulse: f64,
    impulse: DVec3,
}

/// The holds of one body over one step.
pub struct HoldSolver(Vec<Constraint>);

impl HoldSolver {
    /// A target that has jumped is approached at a constant speed until the horizon.
    pub fn new(
        model: &Model,
        place: &Isometry,
        solver_body: &SolverBody,
        hold_states: &mut Vec<HoldState>,
        StepTimes { time, dt, horizon }: StepTimes,
        gravity: DVec3,
    ) -> Self {
        let body = &model.parameters;
        let before = std::mem::take(hold_states);
        let weight = body.mass * nominal_gravity(gravity);
        let constraints = body.holds.iter().filter(|hold| hold.is_active(time + dt / 2.0)).map(|hold| {
            let arm = place.axes * body.own(hold.point);
            let point = place.center + solver_body.shift + arm + solver_body.turn.cross(arm);
            let keyed = hold.target(time);
            let fresh = if hold.firmness == Firmness::Exact { point } else { keyed };
            let last_target = HoldState::find(&before, hold).map_or(fresh, |hold_state| hold_state.target);
            let target = hold.target(time + dt) + (last_target - keyed) * (1.0 - dt / (horizon - time)).max(0.0);
            hold_states.push(HoldState { id: hold.id, point: hold.point, target, force: DVec3::ZERO });

            // The spring and damper act with the new velocity, which is stable at any stiffness.
            let spring = |stiffness: f64, damping: f64| {
                let drag = stiffness * dt + damping;
                ((stiffness * (target - point) + damping * (target - last_target) / dt) / drag, 1.0 / (drag * dt))
            };
            let ((target_velocity, softness), max_impulse) = match hold.firmness {
                Firmness::Exact => (((target - point) / dt, 0.0), f64::INFINITY),
                Firmness::Stiffness(stiffness) => (spring(stiffness, 0.0), f64::INFINITY),
                Firmness::Grip(grip) => {
                    let stiffness = grip * weight / (GRIP_SAG * model.size);
                    (spring(stiffness, 2.0 * (stiffness * body.mass).sqrt()), GRIP_STRENGTH * weight * dt)
                }
            };
            let held = DVec3::select(BVec3::from(hold.axes.0), DVec3::ONE, DVec3::ZERO);
            let lever = cross_matrix(arm);
            let mask = DMat3::from_diagonal(held);
            let mobility =
                DMat3::IDENTITY * (solver_body.inverse_mass + softness) - lever * solver_body.inverse_inertia * lever;
            let free = DMat3::from_diagonal((1.0 - held) * solver_body.inverse_mass);
            let effective_mass = (mask * mobility * mask + free).inverse();
            Constraint { arm, held, target_velocity, softness, effective_mass, max_impulse, impulse: DVec3::ZERO }
        });
        Self(constraints.collect())
    }

    /// Corrects the velocities that all other forces have given the body, and notes the forces in `hold_states`.
    pub fn apply(mut self, solver_body: &mut SolverBody, hold_states: &mut [HoldState], dt: f64) {
        for _ in 0..if self.0.len() > 1 { ITERATIONS } else { 1 } {
            for constraint in &mut self.0 {
                let error = constraint.target_velocity
                    - solver_body.velocity_at(constraint.arm)
                    - constraint.softness * constraint.impulse;
                let impulse = (constraint.impulse + constraint.effective_mass * (error * constraint.held))
                    .clamp_length_max(constraint.max_impulse);
                let change = impulse - std::mem::replace(&mut constraint.impulse, impulse);
                solver_body.apply_impulse(change, constraint.arm.cross(change));
            }
        }
        for (hold_state, constraint) in hold_states.iter_mut().zip(self.0) {
            hold_state.force = constraint.impulse / dt;
        }
    }
}
