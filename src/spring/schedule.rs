//! Cuts an interval into steps, and says where the colliders and holds are in each.

use super::backend::Batch;
use super::boundary::Boundary;
use super::model::Model;
use super::parameters::Constants;
use super::step::{CullTest, HardContact, Step, StepCollider, Target};
use crate::body::{Conditions, Hold, Substep};
use crate::contact::{Contact, MeshReach, Placed, Solid, characteristic_speed};
use crate::frame::HoldId;
use crate::mesh::Pose;
use glam::{DAffine3, DMat3, DVec3};
use std::mem::discriminant;
use std::sync::Arc;

/// The most steps that are prepared at once, and so between two polls of the observer.
const BATCH: usize = 256;

/// If one point's weight strains a spring by less than this, extensions are computed as `Step::fine` says.
const PLAIN_STRAIN: f64 = 1e-4;

/// The slop of hard contact, as a share of the body's size: a hundred roundings of a place.
const SLOP: f64 = 2e-5;
/// Hard contact eases a point out at this share of sqrt(g size).
const RECOVERY_SPEED: f64 = 0.05;
/// A point that has forgotten its way in is found down to this depth in a closed mesh, in cells.
const MESH_DEPTH: f64 = 0.05;

/// In the grid's units.
pub fn mesh_reach(model: &Model) -> MeshReach {
    MeshReach { skin: 2.0 * SLOP * model.grid().size().max_element() / model.grid().unit, depth: MESH_DEPTH }
}

/// The time, and what the last step leaves to the next: all of a body's state but its points.
#[derive(Clone)]
pub struct Clock {
    pub time: f64,
    /// The last step, or 0 before the first.
    pub dt: f64,
    /// What has been taken out of every displacement, in metres.
    pub offset: DVec3,
    pub boundary: Arc<Boundary>,
    /// The boundary of the last step. Under another, exactly held points may be away from their targets.
    stepped_boundary: Option<Arc<Boundary>>,
    /// The time by which exactly held points are to be on their targets.
    closing_until: f64,
    /// Each collider a step ago, and now.
    colliders: Vec<[Placed; 2]>,
    /// One for each hold.
    poses: Vec<HoldPose>,
}

#[derive(Clone, Copy)]
struct HoldPose {
    id: HoldId,
    pivot: DVec3,
    pose: Pose,
}

impl Clock {
    pub fn start(boundary: Arc<Boundary>) -> Self {
        let colliders = Vec::new();
        let poses = Vec::new();
        Self {
            time: 0.0,
            dt: 0.0,
            offset: DVec3::ZERO,
            boundary,
            stepped_boundary: None,
            closing_until: 0.0,
            colliders,
            poses,
        }
    }
}

/// The steps from one time to another, in batches. An edit that moved a collider or a hold since the last step is
/// spread evenly over them.
pub struct Schedule<'a> {
    model: &'a Model,
    constants: &'a Constants,
    conditions: &'a Arc<Conditions>,
    /// After the steps given out so far.
    pub clock: Clock,
    start: f64,
    substep: Substep,
    count: usize,
    taken: usize,
    /// Where each collider was at the start.
    collider_starts: Vec<Placed>,
    /// For each hold at the start: the pose that its keys now give for that time, and the one that it had.
    hold_jumps: Vec<[Pose; 2]>,
    /// For the first step: the displacement to take out, and whether the colliders are new ones.
    shift: DVec3,
    forget_sides: bool,
}

impl<'a> Schedule<'a> {
    /// `drift` is the mean of the stored displacements, in the grid's axes and units.
    pub fn new(
        model: &'a Model,
        constants: &'a Constants,
        conditions: &'a Arc<Conditions>,
        mut clock: Clock,
        drift: DVec3,
        substep: Substep,
        count: usize,
    ) -> Self {
        let start = clock.time;
        let shapes = conditions.colliders.iter().map(|collider| discriminant(&collider.rest.solid));
        let forget_sides = !shapes.eq(clock.colliders.iter().map(|[_, now]| discriminant(&now.solid)));
        if forget_sides {
            clock.colliders = conditions.colliders.iter().map(|c| [c.at(start - clock.dt), c.at(start)]).collect();
        }
        let jump = |hold: &Hold| {
            let was = clock.poses.iter().find(|was| was.id == hold.id && was.pivot == hold.motion.pivot);
            let now = hold.motion.pose(start);
            [now, was.map_or(now, |was| was.pose)]
        };
        Self {
            collider_starts: clock.colliders.iter().map(|[_, now]| now.clone()).collect(),
            hold_jumps: conditions.holds.iter().map(jump).collect(),
            // Far from zero, an f32 displacement would lose small motions and strains.
            shift: if drift.length() > 0.5 { drift.as_vec3().into() } else { DVec3::ZERO },
            model,
            constants,
            conditions,
            // At the start, the sides are those that the launch has found.
            forget_sides: forget_sides && clock.dt > 0.0,
            clock,
            start,
            substep,
            count,
            taken: 0,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.taken == self.count
    }

    fn dt(&self) -> f64 {
        (self.substep.until - self.start) / self.count as f64
    }

    fn step(&mut self) -> Step {
        self.taken += 1;
        let grid = self.model.grid();
        let constants = self.constants;
        let conditions = self.conditions;
        let dt = self.dt();
        let left = (self.count - self.taken) as f64;
        let kick = (dt + self.clock.dt) / 2.0;
        let time = self.substep.until - left * dt;
        let left = (self.substep.horizon - time) / dt;
        let lag_share = self.substep.lag(self.start, time);
        let pose = |(hold, &jump): (&Hold, &[Pose; 2])| {
            let pose = hold.motion.pose(time).shifted(lag_share, jump);
            HoldPose { id: hold.id, pivot: hold.motion.pivot, pose }
        };
        let poses: Vec<_> = conditions.holds.iter().zip(&self.hold_jumps).map(pose).collect();
        let hold_target = |(hold, &HoldPose { id, pivot, pose }): (&Hold, &HoldPose)| {
            let compliance =
                (constants.point_mass / (hold.stiffness(constants.body_stiffness(self.model)) * kick * dt)).min(1e30);
            // A point that is away from its exact target closes an equal part of the gap in each step that is left.
            let keep = if time < self.clock.closing_until && compliance == 0.0 { left / (left + 1.0) } else { 0.0 };
            let was = self.clock.poses.iter().find(|was| was.id == id && was.pivot == pivot);
            let then = self.target(pivot, was.map_or(hold.motion.pose(self.clock.time), |was| was.pose));
            let now = self.target(pivot, pose);
            let target = DAffine3 {
                matrix3: now.matrix3 - then.matrix3 * keep,
                translation: now.translation - then.translation * keep,
            };
            Target { target, keep, compliance }
        };
        let (Contact { ks, kd, mu }, mass) = (constants.contact, constants.point_mass);
        let paths = self.clock.colliders.iter().zip(&conditions.colliders).zip(&self.collider_starts);
        let colliders: Vec<[Placed; 2]> = paths
            .map(|(([_, now], collider), was)| [now.clone(), collider.easing(was, self.start, time, lag_share)])
            .collect();
        let (swept, sweep) = if constants.is_hard { (&colliders, dt) } else { (&self.clock.colliders, self.clock.dt) };
        let step_colliders: Vec<_> = swept.iter().map(|places| self.step_collider(places, sweep)).collect();
        let size = grid.size().max_element();
        let hard = constants.is_hard.then(|| HardContact {
            slop: SLOP * size / grid.unit,
            recovery: RECOVERY_SPEED * characteristic_speed(size, conditions.gravity) * dt / grid.unit,
        });
        let step = Step {
            dt,
            kick,
            sweep,
            stiffness: constants.spring / mass,
            damping: constants.damping,
            fine: mass * conditions.gravity.length() < PLAIN_STRAIN * constants.spring * grid.unit,
            gravity: grid.in_own(conditions.gravity),
            contact: Contact { ks: ks / mass, kd: kd / mass, mu },
            hard,
            full_mobility: constants.full_mobility,
            mesh_reach: mesh_reach(self.model),
            cull_test: CullTest::of(&step_colliders),
            step_colliders,
            hold_targets: conditions.holds.iter().zip(&poses).map(hold_target).collect(),
            load_scales: conditions.loads.iter().map(|load| load.scale(self.clock.time) / (mass * grid.unit)).collect(),
            shift: std::mem::take(&mut self.shift),
            forget_sides: std::mem::take(&mut self.forget_sides),
        };
        let clock = &mut self.clock;
        clock.colliders = colliders;
        clock.time = time;
        clock.dt = dt;
        clock.poses = poses;
        clock.offset += grid.in_world(step.shift);
        step
    }

    /// From a place at rest to its stored displacement under `pose`, along the world's axes.
    fn target(&self, pivot: DVec3, pose: Pose) -> DAffine3 {
        let grid = self.model.grid();
        DAffine3 {
            matrix3: (pose.matrix() - DMat3::IDENTITY) * grid.world_from_own,
            translation: (pose.displacement(pivot)(grid.origin) - self.clock.offset) / grid.unit,
        }
    }

    /// At the second of two places, which are `span` seconds apart.
    fn step_collider(&self, places: &[Placed; 2], span: f64) -> StepCollider {
        let grid = self.model.grid();
        let origin = grid.origin + self.clock.offset;
        let [before, now] = places.each_ref().map(|placed| {
            let turn = DMat3::from_quat(placed.world_from_own.inverse());
            DAffine3 { matrix3: turn * grid.world_from_own, translation: turn * (origin - placed.center) / grid.unit }
        });
        let solid = places[1].solid.scaled(1.0 / grid.unit);
        let (half_size, radius) = solid.rounded_box().unwrap_or_default();
        let mut velocity = DAffine3::ZERO;
        let mut travel = 0.0;
        if before != now && span > 0.0 {
            let back = before.inverse() * now;
            velocity.matrix3 = (DMat3::IDENTITY - back.matrix3) / span;
            velocity.translation = -back.translation / span;
            let turn = places[0].world_from_own.angle_between(places[1].world_from_own);
            travel = places[0].center.distance(places[1].center) / grid.unit + turn * (half_size.length() + radius);
        }
        let rounding = 1e-6 * (now.translation.length() + half_size.length() + radius);
        let skin = if matches!(solid, Solid::Mesh(_)) { mesh_reach(self.model).skin } else { 0.0 };
        StepCollider { solid, solid_from_grid: now, velocity, reach: radius + travel + rounding + skin }
    }
}

impl Iterator for Schedule<'_> {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let mut steps = Vec::new();
        while !self.is_finished() && steps.len() < BATCH {
            // A hold acts in the steps whose middle it is active at.
            let middle = self.clock.time + self.dt() / 2.0;
            if !self.clock.boundary.is_current(self.conditions, middle) {
                if !steps.is_empty() {
                    break;
                }
                self.clock.boundary = Arc::new(Boundary::new(&self.model.lattice, self.conditions, middle));
            }
            let stepped = self.clock.stepped_boundary.replace(self.clock.boundary.clone());
            if stepped.is_none_or(|stepped| !Arc::ptr_eq(&stepped, &self.clock.boundary)) {
                self.clock.closing_until = self.substep.horizon;
            }
            steps.push(self.step());
        }
        (!steps.is_empty()).then(|| Batch { boundary: self.clock.boundary.clone(), steps })
    }
}
