//! The rigid bodies of a world. One solver has them all, since they meet each other.

use super::command::Pointer;
use super::conditions::Places;
use super::constants::named_constants;
use super::model_cache::{Discretisation, ModelCache, Prepared};
use crate::body::{Checkpoint, Firmness};
use crate::error::InputError;
use crate::frame::{HoldId, Measurements, RigidFrame, Sample};
use crate::mesh::{Bounds, Key, Pose};
use crate::rigid::{BodyParameters, PointHold, PointLoad, RigidSystem, Surroundings};
use crate::scene::{BodySpec, GRAB_GRIP, KeyPath, Placement, Scene, SceneError, Solver};
use glam::DVec3;
use std::collections::VecDeque;
use std::sync::Arc;

/// The past is kept, for trails, of this many frames and for at most this many bodies.
const TRACED_FRAMES: usize = 900;
const TRACED_BODIES: usize = 16;

pub(super) struct Rigids {
    pub system: RigidSystem,
    pub plan: RigidPlan,
    start: Checkpoint,
    trace: VecDeque<Sample>,
}

#[derive(Default)]
pub(super) struct RigidPlan {
    pub bodies: Vec<BodyParameters>,
    /// The index in the scene of each body.
    pub sources: Vec<usize>,
    /// Keeps the shapes in the model cache.
    shapes: Vec<Arc<Prepared>>,
}

impl RigidPlan {
    pub fn new(scene: &Scene, model_cache: &ModelCache) -> Result<Self, SceneError> {
        let mut plan = Self::default();
        for (index, spec) in scene.bodies.iter().enumerate().filter(|(_, spec)| spec.solver == Solver::Rigid) {
            let at = KeyPath::body(index);
            let prepared =
                model_cache.prepare(Placement { pose: Pose::default(), ..spec.placement(&scene.folder) }, &at)?;
            for copy in spec.copies() {
                plan.bodies.push(parameters(&copy, &prepared, &at)?);
                plan.sources.push(index);
            }
            plan.shapes.push(prepared);
        }
        Ok(plan)
    }
}

fn parameters(spec: &BodySpec, prepared: &Prepared, at: &KeyPath) -> Result<BodyParameters, SceneError> {
    let Discretisation::Rigid(shape) = &prepared.discretisation else {
        unreachable!("it was prepared for this solver")
    };
    let pose = Pose { translate: spec.position, rotate: spec.rotation };
    let mut body = BodyParameters {
        position: spec.position,
        rotation: pose.rotation(),
        velocity: spec.velocity.unwrap_or_default(),
        angular_velocity: spec.angular_velocity.unwrap_or_default(),
        contact: spec.contact,
        dt: spec.dt,
        reference: spec.reference.0,
        ..BodyParameters::new(&spec.name, shape.clone(), spec.mass.unwrap_or(spec.material.density * shape.volume()))
    };
    if spec.pins.len() + spec.handles.len() + spec.loads.len() > 0 {
        // Each hold and load acts at the mean of what it selects.
        let mut mesh = crate::mesh::Mesh::clone(&prepared.places.mesh);
        mesh.place(DVec3::ONE, pose);
        let places = Places::new(Arc::new(mesh));
        let conditions = places.conditions(spec, at, &Default::default())?;
        let points = &places.mesh.points;
        for (mut hold, given) in conditions.holds.into_iter().zip(spec.pins.iter().chain(&spec.handles)) {
            let mean = hold.nodes.iter().map(|&node| points[node as usize]).sum::<DVec3>() / hold.nodes.len() as f64;
            let point = given.point.unwrap_or(mean);
            hold.motion.pivot = given.pivot.unwrap_or(point);
            let id = hold.id;
            let name = hold.name.map(Arc::from);
            let axes = hold.axes;
            let firmness = hold.firmness;
            let active = hold.active;
            body.holds.push(PointHold { id, name, point, axes, firmness, active, motion: hold.motion });
        }
        for load in conditions.loads {
            let force: DVec3 = load.forces.iter().map(|entry| entry.1).sum();
            let moment: DVec3 = load.forces.iter().map(|&(node, share)| points[node as usize] * share.length()).sum();
            body.loads.extend((force != DVec3::ZERO).then(|| PointLoad {
                point: moment / force.length(),
                force,
                keys: load.keys,
            }));
        }
    }
    Ok(body)
}

impl Rigids {
    pub fn new() -> Self {
        let system = RigidSystem::new(Vec::new(), Surroundings::default()).expect("no body is at fault");
        Self { start: system.checkpoint(), system, plan: RigidPlan::default(), trace: VecDeque::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.plan.bodies.is_empty()
    }

    /// Takes a new plan. Returns whether it has bodies or twins that the old one had not, which must start from time 0.
    pub fn update(&mut self, plan: RigidPlan, surroundings: Surroundings) -> Result<bool, SceneError> {
        let refuse = |(index, cause): (usize, InputError)| KeyPath::body(plan.sources[index]).error(cause);
        self.system.update(plan.bodies.clone(), surroundings).map_err(refuse)?;
        let identity = |body: &BodyParameters| (body.name.clone(), Arc::as_ptr(&body.shape), body.reference.is_some());
        let known: std::collections::HashSet<_> = self.plan.bodies.iter().map(identity).collect();
        let has_newcomers = plan.bodies.iter().any(|body| !known.contains(&identity(body)));
        if has_newcomers || plan.bodies.len() != self.plan.bodies.len() {
            self.trace.clear();
        }
        self.plan = plan;
        Ok(has_newcomers)
    }

    pub fn restart(&mut self) {
        self.system.restore(&self.start);
    }

    pub fn grab(&mut self, name: &str, pointer: Option<&Pointer>) -> Result<(), SceneError> {
        let Some(index) = self.plan.bodies.iter().position(|body| &*body.name == name) else { return Ok(()) };
        let body = &self.plan.bodies[index];
        let mut holds = body.holds.clone();
        if let Some(Pointer::Point { own, keys }) = pointer {
            let point = body.position + body.rotation * *own;
            let mut hold =
                PointHold { firmness: Firmness::Grip(GRAB_GRIP), ..PointHold::fixed(HoldId::Pointer, point) };
            hold.motion.keys = keys.iter().map(|key| Key { translate: key.translate - point, ..*key }).collect();
            holds.push(hold);
        }
        self.system.set_holds(index, holds).map_err(|cause| KeyPath::body(self.plan.sources[index]).error(cause))
    }

    /// Notes the present, in place of anything that was noted of it or of later times.
    pub fn record(&mut self) {
        let time = self.system.time();
        while self.trace.pop_back_if(|sample| sample.time >= time).is_some() {}
        if (1..=TRACED_BODIES).contains(&self.plan.bodies.len()) {
            let bodies = self.system.frame().bodies;
            self.trace.drain(..self.trace.len().saturating_sub(TRACED_FRAMES));
            self.trace.push_back(Sample { time, centers: bodies.iter().map(|body| body.center).collect() });
        }
    }

    /// With the contact points and the recent past.
    pub fn detailed_frame(&self) -> (RigidFrame, Vec<Sample>) {
        let past = self.trace.iter().take_while(|sample| sample.time <= self.system.time());
        (self.system.frame_with_contacts(), past.cloned().collect())
    }

    /// The constants in force for the first body that comes from this one of the scene.
    pub fn constants(&self, source: usize) -> Option<Measurements> {
        let index = self.plan.sources.partition_point(|&other| other < source);
        let constants = self.system.constants(index).filter(|_| self.plan.sources[index] == source)?;
        let entries = [
            ("mass", self.plan.bodies[index].mass),
            ("rest_depth", constants.rest_depth),
            ("restitution", constants.restitution),
            ("stable_step", constants.stable_step),
        ];
        Some(named_constants(&entries, constants.contact))
    }

    pub fn reach(&self) -> Bounds {
        let corners =
            self.plan.bodies.iter().flat_map(|body| {
                body.shape.skin().bounds.corners().map(|corner| body.position + body.rotation * corner)
            });
        Bounds::of(corners)
    }
}
