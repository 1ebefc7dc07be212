//! One body while its island runs.

use super::Outcome;
use crate::body::Firmness;
use crate::frame::RigidForm;
use crate::rigid::Wrench;
use crate::rigid::collide::{Outline, Place};
use crate::rigid::hold::{Holding, Tether};
use crate::rigid::model::Model;
use crate::rigid::mover::Mover;
use crate::rigid::pair::Pair;
use crate::rigid::state::{BodyState, Kinematics};
use glam::{DMat3, DQuat, DVec3};
use std::sync::Arc;

/// In one block a body turns by at most this many radians, and moves past others by this share of its radius.
const BLOCK_MOTION: f64 = 0.15;
/// The same for the turn of a body whose inertia depends on its orientation.
const TUMBLING_TURN: f64 = 0.03;
/// A block ends when a body has moved this share of its radius farther than was foreseen.
const STRAY: f64 = 0.03;
/// The slow vibrations of a heap are barely damped. Up to this many times the quiet speed, a body among others counts
/// as quiet too, but must stay so for as many times longer.
const MURMUR: f64 = 10.0;

pub struct Member<'a> {
    pub index: u32,
    pub model: &'a Model,
    pub outline: Outline<'a>,
    pub radius: f64,
    pub sweep: f64,
    pub center: DVec3,
    orientation: DQuat,
    pub tethers: Vec<Tether>,
    push: Wrench,
    /// The list of pairs holds while its centre is within `leash` of `post`.
    pub post: DVec3,
    pub leash: f64,
    /// Its links in the last block.
    pub links: f64,
    pub damping_share: f64,

    origin: DVec3,
    excursion: f64,
    quiet_for: f64,
    pub dt: f64,
    /// The stable step in this block, and the least in this advance.
    pub limit: f64,
    pub least_limit: f64,
}

impl<'a> Member<'a> {
    pub fn new(index: u32, model: &'a Model, state: &BodyState) -> (Self, Mover, Place) {
        let (body, Kinematics { center, orientation, velocity, angular_velocity }) =
            (&model.parameters, state.kinematics);
        let shape = &*body.shape;
        let outline = match (shape.skin().form, &shape.polyhedron) {
            (RigidForm::Box { half_size }, Some(polyhedron)) => Outline::Box { half_size, polyhedron },
            (_, Some(polyhedron)) => Outline::Mesh { polyhedron, every_vertex: body.contact.ks.is_some() },
            (_, None) => Outline::Round { radius: shape.radius, half_length: 0.0 },
        };
        let member = Self {
            index,
            model,
            outline,
            radius: shape.radius,
            sweep: shape.sweep(),
            center,
            orientation,
            tethers: state.tethers.clone(),
            push: state.push,
            post: center,
            leash: f64::NEG_INFINITY,
            links: 0.0,
            damping_share: 1.0,

            origin: center,
            excursion: 0.0,
            quiet_for: state.quiet_for,
            dt: state.dt,
            limit: state.limit,
            least_limit: f64::INFINITY,
        };
        let place = Place::new(center, orientation);
        let mover = Mover {
            velocity,
            spin: angular_velocity,
            sweep_squared: shape.sweep().powi(2),
            inverse_mass: 1.0 / body.mass,
            inverse_inertia: member.inverse_inertia(&place.axes),
            ..Mover::STILL
        };
        (member, mover, place)
    }

    /// R I^-1 R^T.
    fn inverse_inertia(&self, axes: &DMat3) -> DMat3 {
        let body = &self.model.parameters;
        let own = body.shape.inverse_gyration * (1.0 / body.mass);
        if body.shape.isotropic { own } else { *axes * own * axes.transpose() }
    }

    pub fn is_driven(&self) -> bool {
        let body = &self.model.parameters;
        !(body.holds.is_empty() && body.loads.is_empty() && self.tethers.is_empty() && self.push == Wrench::default())
    }

    /// Whether a hold is so firm that it would show the error of a fixed arm.
    pub fn is_pinned(&self) -> bool {
        self.model.parameters.holds.iter().any(|hold| !matches!(hold.firmness, Firmness::Grip(_)))
    }

    /// Applies its loads and holds for one step. `times` are the step's start and length, and the end of the advance.
    pub fn drive(&mut self, mover: &mut Mover, place: &Place, times @ [time, dt, _]: [f64; 3], gravity: DVec3) {
        let body = &self.model.parameters;
        mover.kick(self.push.force * dt, self.push.torque * dt);
        for load in &body.loads {
            let impulse = load.force_at(time) * dt;
            mover.kick(impulse, (place.axes * body.own(load.point)).cross(impulse));
        }
        Holding::new(self.model, (place, mover), &mut self.tethers, times, gravity).apply(mover, &mut self.tethers, dt);
    }

    /// The longest block for a body that passes its neighbours at the root of `speed_squared`.
    pub fn steady_span(&self, mover: &Mover, speed_squared: f64) -> f64 {
        let turn = if self.model.parameters.shape.isotropic { BLOCK_MOTION } else { TUMBLING_TURN };
        let turning = if self.sweep > 0.0 { mover.spin.length_squared() / (turn * turn) } else { 0.0 };
        1.0 / turning.max(speed_squared / (BLOCK_MOTION * self.radius).powi(2)).sqrt()
    }

    /// How far any of its points is expected to move in a block of `span`.
    pub fn foresee(&self, mover: &mut Mover, span: f64) -> f64 {
        let travel = span * (mover.velocity.length() + self.sweep * mover.spin.length());
        mover.allowance = (travel + STRAY * self.radius).powi(2);
        travel
    }

    /// Moves the body by what the block's steps added up to. Returns how far any of its points has moved, at most.
    pub fn finish_block(&mut self, mover: &mut Mover, place: &mut Place, span: f64, is_alone: bool) -> f64 {
        let (shift, mut turn) = (std::mem::take(&mut mover.shift), std::mem::take(&mut mover.turn));
        if self.model.parameters.shape.isotropic {
            self.orientation = turned(self.orientation, turn);
        } else {
            turn = self.tumble(mover, place, turn, span);
        }
        self.center += shift;

        *place = Place::new(self.center, self.orientation);
        self.excursion = self.excursion.max(self.center.distance_squared(self.origin));
        let speed_squared = mover.velocity.length_squared() + self.radius * self.radius * mover.spin.length_squared();
        self.quiet_for = if speed_squared <= self.model.quiet_speed.powi(2) {
            self.quiet_for + span
        } else if !is_alone && speed_squared <= (MURMUR * self.model.quiet_speed).powi(2) {
            self.quiet_for + span / MURMUR
        } else {
            0.0
        };
        shift.length() + self.sweep * turn.length()
    }

    /// Turns the body through the inertia that it has half way, and keeps its angular momentum: the gyroscopic effect,
    /// to second order, so that a tumbling body keeps its energy. Returns the turn.
    fn tumble(&mut self, mover: &mut Mover, place: &Place, steps_turn: DVec3, span: f64) -> DVec3 {
        let body = &self.model.parameters;
        let momentum = place.axes * (body.shape.inertia(body.mass) * place.own_direction(mover.spin));
        let mut turn = steps_turn;
        for _ in 0..2 {
            let halfway = DMat3::from_quat(turned(self.orientation, turn / 2.0));
            turn = steps_turn + span * (self.inverse_inertia(&halfway) * momentum - mover.spin);
        }
        self.orientation = turned(self.orientation, turn);
        mover.inverse_inertia = self.inverse_inertia(&DMat3::from_quat(self.orientation));
        mover.spin = mover.inverse_inertia * momentum;
        turn
    }

    pub fn kinematics(&self, mover: &Mover) -> Kinematics {
        let (center, orientation) = (self.center, self.orientation);
        Kinematics { center, orientation, velocity: mover.velocity, angular_velocity: mover.spin }
    }

    pub fn may_sleep(&self, time: f64) -> bool {
        self.quiet_for >= self.model.quiet_time && time >= self.model.driven_until + self.model.quiet_time
    }

    pub fn outcome(self, mover: &Mover, pairs: Option<Arc<[Pair]>>, asleep: bool) -> Outcome {
        let kinematics = self.kinematics(if asleep { &Mover::STILL } else { mover });
        let Self { index, tethers, push, dt, limit, quiet_for, .. } = self;
        let state = BodyState {
            kinematics,
            pairs,
            tethers,
            push,
            contact_force: mover.force + push.force,
            dt,
            limit,
            quiet_for,
            asleep,
        };
        Outcome { index, state, excursion: self.excursion.sqrt() }
    }
}

fn turned(orientation: DQuat, turn: DVec3) -> DQuat {
    (DQuat::from_scaled_axis(turn) * orientation).normalize()
}
