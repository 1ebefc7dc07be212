//! One body while its island runs.

use crate::body::Firmness;
use crate::contact::Contact;
use crate::frame::RigidForm;
use crate::rigid::Wrench;
use crate::rigid::collide::{Geometry, Isometry};
use crate::rigid::constraint::{HoldSolver, HoldState, StepTimes};
use crate::rigid::manifold::Manifold;
use crate::rigid::model::Model;
use crate::rigid::solver_body::SolverBody;
use crate::rigid::state::{BodyState, Kinematics};
use glam::{DMat3, DQuat, DVec3};
use std::sync::Arc;

/// In one block a body turns by at most this many radians, and moves past others by this share of its radius.
const BLOCK_MOTION: f64 = 0.15;
/// The most radians in one block for a body whose inertia depends on its orientation.
const TUMBLING_TURN: f64 = 0.03;
/// A block ends when a body has moved this share of its radius farther than was predicted.
const PREDICTION_MARGIN: f64 = 0.03;
/// The slow vibrations of a pile are barely damped. So a body among others may sleep at up to this many times the sleep
/// speed, after as many times the sleep time.
const PILE_SLEEP_FACTOR: f64 = 10.0;

/// A body after an advance.
pub struct Outcome {
    pub index: u32,
    pub state: BodyState,
    /// The farthest that its centre was from where it began.
    pub excursion: f64,
}

/// A body while its island runs.
pub struct IslandBody<'a> {
    pub index: u32,
    pub model: &'a Model,
    pub geometry: Geometry<'a>,
    pub radius: f64,
    pub sweep: f64,
    pub center: DVec3,
    orientation: DQuat,
    pub hold_states: Vec<HoldState>,
    push: Wrench,
    /// The broad phase stays valid while its centre is within `margin` of `margin_center`.
    pub margin_center: DVec3,
    pub margin: f64,
    /// How many contact points it had in the last block.
    pub contact_count: f64,
    pub damping_share: f64,
    /// The constants in force, and their `ks` over the model's.
    pub contact: Contact,
    pub hardening: f64,
    /// The mass that would weigh as much as the forces on it.
    pub load: f64,
    /// The greatest depth of its points in the last block, and the hardening that such depths have called for.
    pub depth: f64,
    pub lasting: f64,

    origin: DVec3,
    /// The greatest squared distance from `origin` so far.
    excursion: f64,
    still_time: f64,
    pub dt: f64,
    /// The stable step in this block, and the least in this advance.
    pub limit: f64,
    pub least_limit: f64,
}

impl<'a> IslandBody<'a> {
    pub fn new(index: u32, model: &'a Model, state: &BodyState) -> (Self, SolverBody, Isometry) {
        let body = &model.parameters;
        let Kinematics { center, orientation, velocity, angular_velocity } = state.kinematics;
        let shape = &*body.shape;
        let geometry = match (shape.skin().form, &shape.polyhedron) {
            (RigidForm::Box { half_size }, Some(polyhedron)) => Geometry::Box { half_size, polyhedron },
            (_, Some(polyhedron)) => Geometry::Mesh { polyhedron, every_vertex: body.contact.ks.is_some() },
            (_, None) => Geometry::Round { radius: shape.radius, half_length: 0.0 },
        };
        let entry = Self {
            index,
            model,
            geometry,
            radius: shape.radius,
            sweep: shape.sweep(),
            center,
            orientation,
            hold_states: state.hold_states.clone(),
            push: state.push,
            margin_center: center,
            margin: f64::NEG_INFINITY,
            contact_count: 0.0,
            damping_share: 1.0,
            contact: model.constants.contact,
            hardening: 1.0,
            load: 0.0,
            depth: state.depth,
            lasting: state.lasting,

            origin: center,
            excursion: 0.0,
            still_time: state.still_time,
            dt: state.dt,
            limit: state.limit,
            least_limit: f64::INFINITY,
        };
        let place = Isometry::new(center, orientation);
        let solver_body = SolverBody {
            velocity,
            spin: angular_velocity,
            sweep_squared: shape.sweep().powi(2),
            inverse_mass: 1.0 / body.mass,
            inverse_inertia: entry.inverse_inertia(&place.axes),
            ..SolverBody::FIXED
        };
        (entry, solver_body, place)
    }

    /// R I^-1 R^T.
    fn inverse_inertia(&self, axes: &DMat3) -> DMat3 {
        let body = &self.model.parameters;
        let own = body.shape.inverse_gyration * (1.0 / body.mass);
        if body.shape.isotropic { own } else { *axes * own * axes.transpose() }
    }

    pub fn is_driven(&self) -> bool {
        let body = &self.model.parameters;
        !(body.holds.is_empty()
            && body.loads.is_empty()
            && self.hold_states.is_empty()
            && self.push == Wrench::default())
    }

    /// The sizes of its loads and of the push of deformable bodies, summed.
    pub fn force(&self, time: f64) -> f64 {
        self.model
            .parameters
            .loads
            .iter()
            .fold(self.push.force.length(), |sum, load| sum + load.force_at(time).length())
    }

    /// Whether a hold is so stiff that a lever arm frozen for a block would make it drift.
    pub fn is_pinned(&self) -> bool {
        self.model.parameters.holds.iter().any(|hold| !matches!(hold.firmness, Firmness::Grip(_)))
    }

    /// Applies its loads and holds for one step.
    pub fn drive(
        &mut self,
        solver_body: &mut SolverBody,
        place: &Isometry,
        times @ StepTimes { time, dt, .. }: StepTimes,
        gravity: DVec3,
    ) {
        let body = &self.model.parameters;
        solver_body.apply_impulse(self.push.force * dt, self.push.torque * dt);
        for load in &body.loads {
            let impulse = load.force_at(time) * dt;
            solver_body.apply_impulse(impulse, (place.axes * body.own(load.point)).cross(impulse));
        }
        HoldSolver::new(self.model, place, solver_body, &mut self.hold_states, times, gravity).apply(
            solver_body,
            &mut self.hold_states,
            dt,
        );
    }

    /// The longest block at this squared speed relative to its neighbours.
    pub fn steady_span(&self, solver_body: &SolverBody, speed_squared: f64) -> f64 {
        let turn = if self.model.parameters.shape.isotropic { BLOCK_MOTION } else { TUMBLING_TURN };
        let turning = if self.sweep > 0.0 { solver_body.spin.length_squared() / (turn * turn) } else { 0.0 };
        1.0 / turning.max(speed_squared / (BLOCK_MOTION * self.radius).powi(2)).sqrt()
    }

    /// How far any of its points is expected to move in a block of `span`.
    pub fn predict_travel(&self, solver_body: &mut SolverBody, span: f64) -> f64 {
        let travel = span * (solver_body.velocity.length() + self.sweep * solver_body.spin.length());
        solver_body.max_travel_squared = (travel + PREDICTION_MARGIN * self.radius).powi(2);
        travel
    }

    /// Moves the body by what the block's steps added up to. Returns how far any of its points has moved, at most.
    pub fn finish_block(
        &mut self,
        solver_body: &mut SolverBody,
        place: &mut Isometry,
        span: f64,
        is_alone: bool,
    ) -> f64 {
        let (shift, mut turn) = (std::mem::take(&mut solver_body.shift), std::mem::take(&mut solver_body.turn));
        if self.model.parameters.shape.isotropic {
            self.orientation = turned(self.orientation, turn);
        } else {
            turn = self.rotate_gyroscopically(solver_body, place, turn, span);
        }
        self.center += shift;

        *place = Isometry::new(self.center, self.orientation);
        self.excursion = self.excursion.max(self.center.distance_squared(self.origin));
        let speed_squared =
            solver_body.velocity.length_squared() + self.radius * self.radius * solver_body.spin.length_squared();
        self.still_time = if speed_squared <= self.model.sleep_speed.powi(2) {
            self.still_time + span
        } else if !is_alone && speed_squared <= (PILE_SLEEP_FACTOR * self.model.sleep_speed).powi(2) {
            self.still_time + span / PILE_SLEEP_FACTOR
        } else {
            0.0
        };
        shift.length() + self.sweep * turn.length()
    }

    /// Turns the body through the inertia that it has half way, and keeps its angular momentum: the gyroscopic effect,
    /// to second order, so that a tumbling body keeps its energy. Returns the turn.
    fn rotate_gyroscopically(
        &mut self,
        solver_body: &mut SolverBody,
        place: &Isometry,
        steps_turn: DVec3,
        span: f64,
    ) -> DVec3 {
        let body = &self.model.parameters;
        let momentum = place.axes * (body.shape.inertia(body.mass) * place.own_direction(solver_body.spin));
        let mut turn = steps_turn;
        for _ in 0..2 {
            let halfway = DMat3::from_quat(turned(self.orientation, turn / 2.0));
            turn = steps_turn + span * (self.inverse_inertia(&halfway) * momentum - solver_body.spin);
        }
        self.orientation = turned(self.orientation, turn);
        solver_body.inverse_inertia = self.inverse_inertia(&DMat3::from_quat(self.orientation));
        solver_body.spin = solver_body.inverse_inertia * momentum;
        turn
    }

    pub fn kinematics(&self, solver_body: &SolverBody) -> Kinematics {
        let center = self.center;
        let orientation = self.orientation;
        Kinematics { center, orientation, velocity: solver_body.velocity, angular_velocity: solver_body.spin }
    }

    pub fn may_sleep(&self, time: f64) -> bool {
        self.still_time >= self.model.sleep_time && time >= self.model.driven_until + self.model.sleep_time
    }

    pub fn outcome(self, solver_body: &SolverBody, pairs: Option<Arc<[Manifold]>>, asleep: bool) -> Outcome {
        let kinematics = self.kinematics(if asleep { &SolverBody::FIXED } else { solver_body });
        let Self { index, hold_states, push, dt, limit, depth, lasting, still_time, .. } = self;
        let state = BodyState {
            kinematics,
            pairs,
            hold_states,
            push,
            contact_force: solver_body.force + push.force,
            dt,
            limit,
            depth,
            lasting,
            still_time,
            asleep,
        };
        Outcome { index, state, excursion: self.excursion.sqrt() }
    }
}

fn turned(orientation: DQuat, turn: DVec3) -> DQuat {
    (DQuat::from_scaled_axis(turn) * orientation).normalize()
}
