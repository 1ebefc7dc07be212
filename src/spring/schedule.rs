//! Cuts an interval into steps, and says where the colliders and holds are in each.

use super::backend::Batch;
use super::model::Model;
use super::parameters::Constants;
use super::step::{Aim, Clearance, Obstacle, Step};
use super::ties::Ties;
use crate::body::{Conditions, Hold, Substep};
use crate::contact::{Contact, Placed};
use crate::frame::HoldId;
use crate::mesh::Pose;
use glam::{DAffine3, DMat3, DVec3};
use std::mem::discriminant;
use std::sync::Arc;

/// The most steps that are prepared at once, and so between two looks at whether to stop.
const BATCH: usize = 256;

/// Where one point's weight strains a spring by this much, the rounding of a plain extension is a thousandth of that.
const PLAIN_STRAIN: f64 = 1e-4;

/// All of a body's state but its points.
#[derive(Clone)]
pub struct Course {
    pub time: f64,
    /// The last step, or 0 before the first.
    pub dt: f64,
    /// What has been taken out of every displacement, in metres.
    pub offset: DVec3,
    pub ties: Arc<Ties>,
    /// The ties of the last step. Under other ones, exactly held points may be away from their targets.
    stepped_ties: Option<Arc<Ties>>,
    /// The time by which they are to have reached them.
    closing_until: f64,
    /// Each collider a step ago, and now.
    colliders: Vec<[Placed; 2]>,
    /// Each hold's pivot and pose now.
    poses: Vec<(HoldId, DVec3, Pose)>,
}

impl Course {
    pub fn start(ties: Arc<Ties>) -> Self {
        let (colliders, poses) = (Vec::new(), Vec::new());
        Self { time: 0.0, dt: 0.0, offset: DVec3::ZERO, ties, stepped_ties: None, closing_until: 0.0, colliders, poses }
    }
}

/// The steps from one time to another, in batches. An edit that moved a collider or a hold since the last step is
/// spread evenly over them.
pub struct Schedule<'a> {
    model: &'a Model,
    constants: &'a Constants,
    conditions: &'a Arc<Conditions>,
    /// After the steps given out so far.
    pub course: Course,
    start: f64,
    substep: Substep,
    count: usize,
    taken: usize,
    /// Where each collider was at the start.
    collider_starts: Vec<Placed>,
    /// How far each hold then was from where its keys now say.
    hold_lags: Vec<Pose>,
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
        mut course: Course,
        drift: DVec3,
        (substep, count): (Substep, usize),
    ) -> Self {
        let start = course.time;
        let shapes = conditions.colliders.iter().map(|collider| discriminant(&collider.rest.solid));
        let forget_sides = !shapes.eq(course.colliders.iter().map(|[_, now]| discriminant(&now.solid)));
        if forget_sides {
            course.colliders = conditions.colliders.iter().map(|c| [c.at(start - course.dt), c.at(start)]).collect();
        }
        let lag = |hold: &Hold| {
            let was = course.poses.iter().find(|(id, pivot, _)| (*id, *pivot) == (hold.id, hold.motion.pivot));
            let now = hold.motion.pose(start);
            let was = was.map_or(now, |was| was.2);
            Pose { translate: was.translate - now.translate, rotate: was.rotate - now.rotate }
        };
        Self {
            collider_starts: course.colliders.iter().map(|[_, now]| now.clone()).collect(),
            hold_lags: conditions.holds.iter().map(lag).collect(),
            // Far from zero, an f32 displacement would lose small motions and strains.
            shift: if drift.length() > 0.5 { drift.as_vec3().into() } else { DVec3::ZERO },
            model,
            constants,
            conditions,
            course,
            start,
            substep,
            count,
            taken: 0,
            forget_sides,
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
        let (grid, constants, conditions, dt) = (self.model.grid(), self.constants, self.conditions, self.dt());
        let (left, kick) = ((self.count - self.taken) as f64, (dt + self.course.dt) / 2.0);
        let time = self.substep.until - left * dt;
        let (left, lag_share) = ((self.substep.horizon - time) / dt, self.substep.lag(self.start, time));
        let pose = |(hold, lag): (&Hold, &Pose)| {
            let Pose { translate, rotate } = hold.motion.pose(time);
            let pose =
                Pose { translate: translate + lag_share * lag.translate, rotate: rotate + lag_share * lag.rotate };
            (hold.id, hold.motion.pivot, pose)
        };
        let poses: Vec<_> = conditions.holds.iter().zip(&self.hold_lags).map(pose).collect();
        let aim = |(hold, &(id, pivot, pose)): (&Hold, &(HoldId, DVec3, Pose))| {
            let slack =
                (constants.point_mass / (hold.stiffness(constants.body_stiffness(self.model)) * kick * dt)).min(1e30);
            // A point that is away from its exact target closes an equal part of the gap in each step that is left.
            let keep = if time < self.course.closing_until && slack == 0.0 { left / (left + 1.0) } else { 0.0 };
            let was = self.course.poses.iter().find(|was| (was.0, was.1) == (id, pivot));
            let (then, now) = (
                self.target(pivot, was.map_or(hold.motion.pose(self.course.time), |was| was.2)),
                self.target(pivot, pose),
            );
            let target = DAffine3 {
                matrix3: now.matrix3 - then.matrix3 * keep,
                translation: now.translation - then.translation * keep,
            };
            Aim { target, keep, slack }
        };
        let (Contact { ks, kd, mu }, mass) = (constants.contact, constants.point_mass);
        let obstacles: Vec<_> = self.course.colliders.iter().map(|places| self.obstacle(places)).collect();
        let step = Step {
            dt,
            kick,
            previous_dt: self.course.dt,
            stiffness: constants.spring / mass,
            damping: constants.damping,
            fine: mass * conditions.gravity.length() < PLAIN_STRAIN * constants.spring * grid.unit,
            gravity: grid.in_own(conditions.gravity),
            contact: Contact { ks: ks / mass, kd: kd / mass, mu },
            clearance: Clearance::of(&obstacles),
            obstacles,
            aims: conditions.holds.iter().zip(&poses).map(aim).collect(),
            load_scales: conditions
                .loads
                .iter()
                .map(|load| load.scale(self.course.time) / (mass * grid.unit))
                .collect(),
            shift: std::mem::take(&mut self.shift),
            forget_sides: std::mem::take(&mut self.forget_sides),
        };
        let course = &mut self.course;
        for ((places, collider), was) in
            course.colliders.iter_mut().zip(&conditions.colliders).zip(&self.collider_starts)
        {
            *places = [places[1].clone(), collider.easing(was, self.start, time, lag_share)];
        }
        (course.time, course.dt, course.poses) = (time, dt, poses);
        course.offset += grid.in_world(step.shift);
        step
    }

    /// From a place at rest to its stored displacement under `pose`, along the world's axes.
    fn target(&self, pivot: DVec3, pose: Pose) -> DAffine3 {
        let grid = self.model.grid();
        DAffine3 {
            matrix3: (pose.matrix() - DMat3::IDENTITY) * grid.world_from_own,
            translation: (pose.displacement(pivot)(grid.origin) - self.course.offset) / grid.unit,
        }
    }

    fn obstacle(&self, places: &[Placed; 2]) -> Obstacle {
        let grid = self.model.grid();
        let origin = grid.origin + self.course.offset;
        let [before, now] = places.each_ref().map(|placed| {
            let turn = DMat3::from_quat(placed.world_from_own.inverse());
            DAffine3 { matrix3: turn * grid.world_from_own, translation: turn * (origin - placed.center) / grid.unit }
        });
        let solid = places[1].solid.scaled(1.0 / grid.unit);
        let (half_size, radius) = solid.rounded_box().unwrap_or_default();
        let (mut velocity, mut travel) = (DAffine3::ZERO, 0.0);
        if before != now && self.course.dt > 0.0 {
            let back = before.inverse() * now;
            velocity.matrix3 = (DMat3::IDENTITY - back.matrix3) / self.course.dt;
            velocity.translation = -back.translation / self.course.dt;
            let turn = places[0].world_from_own.angle_between(places[1].world_from_own);
            travel = places[0].center.distance(places[1].center) / grid.unit + turn * (half_size.length() + radius);
        }
        let rounding = 1e-6 * (now.translation.length() + half_size.length() + radius);
        Obstacle { solid, solid_from_grid: now, velocity, reach: radius + travel + rounding }
    }
}

impl Iterator for Schedule<'_> {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let mut steps = Vec::new();
        while !self.is_finished() && steps.len() < BATCH {
            // A hold acts in the steps whose middle it is active at.
            let middle = self.course.time + self.dt() / 2.0;
            if !self.course.ties.is_current(self.conditions, middle) {
                if !steps.is_empty() {
                    break;
                }
                self.course.ties = Arc::new(Ties::new(&self.model.lattice, self.conditions, middle));
            }
            let stepped = self.course.stepped_ties.replace(self.course.ties.clone());
            if stepped.is_none_or(|stepped| !Arc::ptr_eq(&stepped, &self.course.ties)) {
                self.course.closing_until = self.substep.horizon;
            }
            steps.push(self.step());
        }
        (!steps.is_empty()).then(|| Batch { ties: self.course.ties.clone(), steps })
    }
}
