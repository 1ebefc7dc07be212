//! A body's reference twin, in a Rapier world that holds only it and the colliders.

mod ghosts;

use super::environment::{Environment, Interval};
use super::model::Model;
use super::state::Kinematics;
use super::{Reference, Shape};
use crate::contact::{ContactSettings, Placed, Solid};
use crate::frame::RigidForm;
use crate::solve::step_count;
use ghosts::GhostFilter;
use glam::DVec3;
use rapier3d_f64::prelude::{
    ActiveHooks, ColliderBuilder, MassProperties, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle, SharedShape,
};
use std::sync::Arc;

#[derive(Clone)]
pub struct Twin {
    /// The index of the body that it follows.
    pub body: usize,
    pub name: Arc<str>,
    /// The last step, and the mean force of the colliders over it.
    pub dt: f64,
    pub contact_force: DVec3,
    model: Arc<Model>,
    environment: Arc<Environment>,
    /// The step if no body sets one. The twin ignores `contact`, so it is that of the default constants.
    default_step: f64,
    world: World,
    ghosts: Arc<GhostFilter>,
    handle: RigidBodyHandle,
    collider_handles: Vec<RigidBodyHandle>,
    sleep_timer: Option<SleepTimer>,
    asleep: bool,
}

/// For how long a twin has been slower than the sleep speed, and its least speed in that time.
#[derive(Clone, Copy)]
struct SleepTimer {
    time: f64,
    least_speed: f64,
}

/// Changes of speed below this share of the sleep speed are the solver's noise.
const NOISE: f64 = 1e-4;

/// Rapier's world, with a copy that leaves out only its working memory.
struct World(PhysicsWorld);

impl Clone for World {
    fn clone(&self) -> Self {
        let world = &self.0;
        Self(PhysicsWorld {
            gravity: world.gravity,
            integration_parameters: world.integration_parameters,
            islands: world.islands.clone(),
            broad_phase: world.broad_phase.clone(),
            narrow_phase: world.narrow_phase.clone(),
            bodies: world.bodies.clone(),
            colliders: world.colliders.clone(),
            ccd_solver: world.ccd_solver.clone(),
            ..PhysicsWorld::new()
        })
    }
}

impl Twin {
    /// A rough size of one in memory.
    pub const BYTES: usize = 16 << 10;

    /// The twin of `model`, if it has one. It goes on from `old`, or else begins where the body did.
    pub fn follow(
        body: usize,
        model: &Arc<Model>,
        environment: &Arc<Environment>,
        placed: &[Placed],
        old: Option<Self>,
    ) -> Option<Self> {
        let parameters = &model.parameters;
        let Reference { friction, restitution } = parameters.reference?;
        let motion = match old {
            Some(old)
                if old.model.parameters.has_same_twin(parameters) && Arc::ptr_eq(&old.environment, environment) =>
            {
                return Some(Self { body, ..old });
            }
            Some(old) => old.kinematics(),
            None => Kinematics::start(parameters),
        };
        let mut world = PhysicsWorld::new();
        world.gravity = environment.surroundings.gravity;
        // Rapier's tolerances suit bodies of about one length unit.
        world.integration_parameters.length_unit = model.size;
        world.integration_parameters.normalized_max_linear_velocity = f64::MAX;
        let surface = |shape| ColliderBuilder::new(shape).friction(friction).restitution(restitution);
        let is_mesh = matches!(parameters.shape.skin().form, RigidForm::Mesh);
        let collider_handles = placed.iter().map(|placed| {
            let mut collider = surface(solid(placed));
            if matches!(placed.solid, Solid::Mesh(_)) || (is_mesh && !matches!(placed.solid, Solid::Plane)) {
                collider = collider.active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);
                // The filter must see each triangle's contacts apart.
                world.integration_parameters.contact_clustering = false;
            }
            world.insert(RigidBodyBuilder::kinematic_position_based().pose(pose(placed)), collider).0
        });
        let collider_handles = collider_handles.collect();
        let inertia = parameters.shape.inertia(parameters.mass);
        let mass = MassProperties::with_inertia_matrix(DVec3::ZERO, parameters.mass, inertia);
        let builder = RigidBodyBuilder::dynamic()
            .pose(Pose::from_parts(motion.center, motion.orientation))
            .linvel(motion.velocity)
            .angvel(motion.angular_velocity)
            .gyroscopic_forces_enabled(true)
            // Rapier would cap the spin at an eighth of a turn a step.
            .allow_fast_rotation(true)
            // Rapier would stop a body that moves by less than a tenth of its size a second.
            .can_sleep(false);
        let (handle, _) = world.insert(builder, surface(shape(&parameters.shape)?).mass_properties(mass));
        let default_step = parameters.constants_with(ContactSettings::default(), world.gravity).default_step;
        Some(Self {
            body,
            name: format!("{}-reference", parameters.name).into(),
            dt: parameters.dt.unwrap_or(default_step),
            contact_force: DVec3::ZERO,
            model: model.clone(),
            environment: environment.clone(),
            default_step,
            ghosts: Arc::new(GhostFilter::new(&world.colliders)),
            world: World(world),
            handle,
            collider_handles,
            sleep_timer: None,
            asleep: false,
        })
    }

    pub fn advance(&mut self, interval: &Interval) {
        let duration = interval.end - interval.start;
        let count = step_count(duration, interval.dt.unwrap_or(self.default_step));
        self.dt = duration / count;
        let moving = || interval.collider_paths.iter().zip(&self.collider_handles).filter(|(path, _)| path.moves);
        let is_calm = moving().next().is_none();
        if self.asleep && is_calm {
            return;
        }
        let start = self.kinematics();
        let world = &mut self.world.0;
        world.integration_parameters.dt = self.dt;
        for step in 1..=count as usize {
            for (path, &handle) in moving() {
                world.bodies[handle]
                    .set_next_kinematic_position(pose(&path.at(interval.start + step as f64 * self.dt)));
            }
            let before = world.bodies[self.handle].linvel();
            world.step_with_events(&*self.ghosts, &());
            let acceleration = (world.bodies[self.handle].linvel() - before) / self.dt;
            self.contact_force = self.model.parameters.mass * (acceleration - interval.gravity);
        }
        self.asleep = self.has_come_to_rest(start, duration) && is_calm;
        if self.asleep {
            let body = &mut self.world.0.bodies[self.handle];
            body.set_linvel(DVec3::ZERO, false);
            body.set_angvel(DVec3::ZERO, false);
        }
    }

    /// Whether it has been as slow as a body must be to sleep, for as long, and without gaining speed.
    fn has_come_to_rest(&mut self, start: Kinematics, duration: f64) -> bool {
        let end = self.kinematics();
        let Model { size, sleep_speed, sleep_time, .. } = &*self.model;
        let turn = 2.0 * (end.orientation - start.orientation).length();
        let speed = (end.center.distance(start.center) + turn * size / 2.0) / duration;
        self.sleep_timer = match self.sleep_timer {
            _ if speed > *sleep_speed => None,
            Some(SleepTimer { time, least_speed }) if speed <= least_speed + NOISE * sleep_speed => {
                Some(SleepTimer { time: time + duration, least_speed: least_speed.min(speed) })
            }
            _ => Some(SleepTimer { time: 0.0, least_speed: speed }),
        };
        self.sleep_timer.is_some_and(|timer| timer.time >= *sleep_time)
    }

    pub fn kinematics(&self) -> Kinematics {
        let body = &self.world.0.bodies[self.handle];
        let (center, orientation) = (body.position().translation, body.position().rotation);
        Kinematics { center, orientation, velocity: body.linvel(), angular_velocity: body.angvel() }
    }

    pub fn is_asleep(&self) -> bool {
        self.asleep
    }
}

fn pose(placed: &Placed) -> Pose {
    Pose::from_parts(placed.center, placed.world_from_own)
}

fn solid(placed: &Placed) -> SharedShape {
    match placed.solid {
        Solid::Plane => SharedShape::halfspace(DVec3::Y),
        Solid::Sphere { radius } => SharedShape::ball(radius),
        Solid::Box { half_size } => SharedShape::cuboid(half_size.x, half_size.y, half_size.z),
        Solid::Capsule { radius, half_length } => SharedShape::capsule_y(half_length, radius),
        Solid::Mesh(ref mesh) => {
            let points = mesh.surface.points.iter().map(|point| *point * mesh.scale).collect();
            SharedShape::trimesh(points, mesh.surface.surface()).expect("a clean surface has triangles")
        }
    }
}

/// About its centre of mass.
fn shape(shape: &Shape) -> Option<SharedShape> {
    match shape.skin().form {
        RigidForm::Sphere { radius } => Some(SharedShape::ball(radius)),
        RigidForm::Box { half_size } => Some(SharedShape::cuboid(half_size.x, half_size.y, half_size.z)),
        RigidForm::Mesh => {
            SharedShape::trimesh(shape.polyhedron.as_ref()?.points.clone(), shape.skin().triangles.clone()).ok()
        }
    }
}
