//! One body of a system: what is set for it, what follows from that, and its state.

use super::colliders::{Instant, Surroundings};
use super::model::Model;
use super::parameters::{Constants, Dynamics, Integrator, Spectrum, contact_law};
use super::problem::Problem;
use super::state::{Motion, State};
use crate::body::{Conditions, Firmness, Hold};
use crate::collision::Surface;
use crate::contact::{Collider, Contact, ContactSettings};
use crate::frame::format_number;
use crate::material::Material;
use crate::solve::{Method, SolveError, step_count};
use crate::sync::lock;
use glam::DVec3;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

/// In a default implicit step, no point moves past the others or past a collider by more than this share of the size.
pub const MOST_TRAVEL: f64 = 0.1;

/// However soft a body is, a grip can pull with this many times its weight.
const LIFTED_WEIGHTS: f64 = 2.0;

/// The most steps in one frame.
const MAX_STEPS: f64 = 1e6;

/// Past this contrast between regions, a failure may be for want of digits.
const HARD_CONTRAST: f64 = 1e6;

pub struct Part {
    pub name: String,
    pub model: Arc<Model>,
    pub material: Material,
    pub method: Method,
    pub dynamics: Option<Dynamics>,
    pub settings: ContactSettings,
    pub meets_itself: bool,
    pub conditions: Arc<Conditions>,
    pub state: Arc<State>,
    /// What follows from all that is set, worked out when it is first needed.
    law: OnceLock<Contact>,
    constants: OnceLock<Constants>,
    spectrum: Mutex<Option<Spectrum>>,
}

impl Part {
    pub fn new(name: &str, model: Arc<Model>, material: Material, method: Method) -> Self {
        let state = State::at_rest(Problem::new(model.clone(), material.clone(), &Conditions::default(), 0.0));
        Self {
            name: name.into(),
            model,
            material,
            method,
            dynamics: None,
            settings: ContactSettings::default(),
            meets_itself: true,
            conditions: state.conditions.clone(),
            state: Arc::new(state),
            law: OnceLock::new(),
            constants: OnceLock::new(),
            spectrum: Mutex::default(),
        }
    }

    /// To be called after anything is set.
    pub fn outdate(&mut self) {
        self.law.take();
        self.constants.take();
    }

    pub fn law(&self) -> Contact {
        let is_static = self.dynamics.is_none();
        *self.law.get_or_init(|| contact_law(self.settings, &self.unloaded(), self.conditions.gravity, is_static))
    }

    pub fn constants(&self) -> Constants {
        let dynamics = self.dynamics.unwrap_or_default();
        *self.constants.get_or_init(|| dynamics.resolve(&self.unloaded(), &self.conditions, &mut lock(&self.spectrum)))
    }

    fn unloaded(&self) -> Problem {
        Problem::new(self.model.clone(), self.material.clone(), &Conditions::default(), 0.0)
    }

    pub fn integrator(&self) -> Option<Integrator> {
        self.dynamics.map(|dynamics| dynamics.integrator)
    }

    /// All that acts at the end of a step from the present state, but for contact and inertia.
    pub fn problem(&self, end: Instant) -> Problem {
        let posed = |poses| {
            let mut problem =
                Problem::with_poses(self.model.clone(), self.material.clone(), &self.conditions, end.time, poses);
            if self.dynamics.is_some() {
                problem.lump_weight(self.conditions.gravity);
            }
            self.bound_grips(&mut problem);
            problem
        };
        let (last, holds) = (&self.state, &self.conditions.holds);
        if end.lag == 0.0 {
            return posed(holds.iter().map(|hold| hold.motion.pose(end.time)).collect());
        }
        // A hold that has jumped catches up evenly: by its pose, so that it turns and does not shrink, and then by what is left.
        let catch_up = |hold: &Hold| {
            let keyed = hold.motion.pose(last.time);
            let reached = last.pose_of(hold).unwrap_or(keyed);
            (hold.motion.pose(end.time).shifted(end.lag, [keyed, reached]), reached)
        };
        let (poses, reached): (_, Vec<_>) = holds.iter().map(catch_up).unzip();
        let mut problem = posed(poses);
        let moves: Vec<_> = holds.iter().zip(reached).map(|(hold, pose)| hold.target(pose)).collect();
        let mut earlier = last.problem.constraints.iter().zip(&last.problem.holds).peekable();
        for (held, &hold) in problem.constraints.iter_mut().zip(&problem.holds) {
            while earlier.next_if(|(old, _)| (old.node, old.axis) < (held.node, held.axis)).is_some() {}
            let same = earlier.next_if(|&(old, &owner)| (old.node, old.axis, owner) == (held.node, held.axis, hold));
            let keyed = moves[hold](self.model.nodes.rest[held.node])[held.axis];
            let was =
                if held.is_exact { last.u[held.node][held.axis] } else { same.map_or(keyed, |(old, _)| old.target) };
            held.target += end.lag * (was - keyed);
        }
        problem
    }

    /// The share of its stiffness that a grip keeps, so as not to tear or crush a body that something is in the way of.
    /// Its force in the present state would then be Young's modulus times the area that it holds.
    pub fn grip_share(&self, index: usize) -> f64 {
        let (hold, last) = (&self.conditions.holds[index], &self.state);
        let is_same = last.conditions.holds.get(index).is_some_and(|old| old.id == hold.id && old.nodes == hold.nodes);
        if !(matches!(hold.firmness, Firmness::Grip(_)) && is_same && last.contacts.is_pressed()) {
            return 1.0;
        }
        let own = last.problem.constraints.iter().zip(&last.problem.holds).filter(|(_, owner)| **owner == index);
        let lag: DVec3 =
            own.map(|(held, _)| DVec3::AXES[held.axis] * (held.target - last.u[held.node][held.axis])).sum();
        let volume: f64 = hold.nodes.iter().map(|&node| self.model.shares[node as usize].lumped_volume).sum();
        let area = volume.powf(1.0 - 1.0 / self.model.dimension() as f64);
        let weight = last.problem.total_mass() * self.conditions.gravity.length();
        let most = (self.material.lame.young() * area).max(LIFTED_WEIGHTS * weight);
        (most / (hold.stiffness(last.problem.body_stiffness()) * lag.length())).min(1.0)
    }

    fn bound_grips(&self, problem: &mut Problem) {
        for index in 0..self.conditions.holds.len() {
            let share = self.grip_share(index);
            if share < 1.0 {
                let own = problem.constraints.iter_mut().zip(&problem.holds).filter(|(_, owner)| **owner == index);
                own.for_each(|(held, _)| held.stiffness *= share);
            }
        }
    }

    /// Whether its contact is hard, and not the penalty law.
    pub fn is_hard(&self) -> bool {
        self.settings.ks.is_none() && self.settings.kd.is_none() && self.integrator() != Some(Integrator::Explicit)
    }

    /// What its hard contacts know it by.
    pub fn identity(&self) -> u64 {
        foldhash::quality::FixedState::default().hash_one(&self.name) | 1 << 63
    }

    pub fn surface_points(&self) -> Arc<[DVec3]> {
        self.model.collision_mesh().displaced(&self.state.u).collect()
    }

    /// For each vertex of its surface, whether it is on an element that is inside out. Nothing, if there is none.
    pub fn inverted_vertices(&self) -> Vec<bool> {
        if self.state.strain.inverted == 0 {
            return Vec::new();
        }
        let mut is_inverted = vec![false; self.state.u.len()];
        for cell in 0..self.model.mesh.cell_count() {
            let shape = self.model.cell_shape(cell);
            if shape.samples().any(|place| shape.displacement_gradient(&place, &self.state.u).volume_change() <= -1.0) {
                let count = self.model.element.node_count(self.model.dimension() + 1);
                shape.nodes[..count].iter().for_each(|&node| is_inverted[node as usize] = true);
            }
        }
        self.model.collision_mesh().nodes.iter().map(|&node| is_inverted[node as usize]).collect()
    }

    /// With its own `colliders`, or `None` if there are none.
    pub fn surroundings<'a>(&self, colliders: &'a [Collider]) -> Option<Surroundings<'a, '_>> {
        (!colliders.is_empty()).then(|| Surroundings {
            colliders,
            law: self.law(),
            is_hard: self.is_hard(),
            history: &self.state.contacts,
            time: self.state.time,
        })
    }

    /// `None` for a static body. One that has not moved yet is launched if the time is 0, and else starts from rest.
    pub fn motion(&self) -> Option<Arc<Motion>> {
        let dynamics = self.dynamics?;
        let state = &self.state;
        if let Some(motion) = &state.motion {
            return Some(motion.clone());
        }
        let mut velocity = vec![DVec3::ZERO; state.u.len()];
        if state.time == 0.0 {
            let problem = self.problem(Instant { time: 0.0, lag: 0.0 });
            let mut drift = dynamics.velocity;
            let mut spin = dynamics.angular_velocity;
            let center = problem.center(&state.u);
            if self.model.dimension() == 2 {
                drift.z = 0.0;
                spin *= DVec3::Z;
            }
            for ((velocity, rest), u) in velocity.iter_mut().zip(&self.model.nodes.rest).zip(&state.u) {
                *velocity = drift + spin.cross(rest + u - center);
            }
            for held in problem.constraints.iter().filter(|held| held.is_exact) {
                velocity[held.node][held.axis] = 0.0;
            }
        }
        Some(Arc::new(Motion { velocity, ..Motion::default() }))
    }

    pub fn surface(&self) -> Surface {
        let mesh = self.model.collision_mesh();
        let motion = self.motion();
        let points = mesh.displaced(&self.state.u);
        let velocity = |&node: &u32| motion.as_ref().map_or(DVec3::ZERO, |motion| motion.velocity[node as usize]);
        Surface::deformed(mesh.clone(), points.collect(), mesh.nodes.iter().map(velocity).collect())
    }

    /// The longest step from the present state, which is infinite for a static body. It refuses one that would take
    /// too many to cross `span`.
    pub fn longest_step(&self, span: f64) -> Result<f64, SolveError> {
        let Some(dynamics) = self.dynamics else { return Ok(f64::INFINITY) };
        let dt = self.constants().dt;
        let longest = match dynamics.integrator {
            _ if dynamics.dt.is_some() => dt,
            Integrator::Explicit => dt / f64::from(1 << self.state.motion.as_ref().map_or(0, |motion| motion.halvings)),
            Integrator::Bdf2 | Integrator::ImplicitEuler => {
                let quiet = self.state.motion.as_ref().map_or(0.0, |motion| motion.quiet.longest);
                let doubled = dt * (quiet / dt).clamp(1.0, 2.0 * dynamics.frame / dt).log2().floor().exp2();
                let whole = dynamics.frame / step_count(dynamics.frame, doubled);
                let travel = whole * self.relative_speed(dynamics.frame) / self.model.collision_mesh().size;
                whole / (travel / MOST_TRAVEL).log2().ceil().clamp(0.0, 3.0).exp2()
            }
        };
        if !(..=MAX_STEPS).contains(&(span / longest)) {
            return Err(SolveError::Diverged(format!(
                "a frame would take over {MAX_STEPS:e} steps of {} s; raise `dt` or `fps`, or choose an implicit `integrator`",
                format_number(longest)
            )));
        }
        Ok(longest)
    }

    /// How fast its points pass each other, and any collider that it could reach within `frame`.
    fn relative_speed(&self, frame: f64) -> f64 {
        let surface = self.surface();
        let reach = self.model.nodes.size + surface.velocity.length() * frame;
        let is_near = |collider: &Collider| collider.at(self.state.time).distance(surface.bounds.center()).0 < reach;
        let passing = if self.conditions.colliders.iter().any(is_near) { surface.velocity.length() } else { 0.0 };
        2.0 * surface.speed_about_mean + passing
    }

    /// Keeps the pose, but lets the frame show the material and the holds as they are at `time`.
    pub fn show_conditions(&mut self, time: f64, solved: bool) {
        let problem = self.problem(Instant { time, lag: 0.0 });
        let conditions = self.conditions.clone();
        let strain = problem.strain(&self.state.u);
        let reactions = Vec::new();
        self.state =
            Arc::new(State { conditions, time, problem, strain, reactions, solved, ..State::clone(&self.state) });
    }

    /// Adds what else might be the cause.
    pub fn explain(&self, mut error: SolveError) -> SolveError {
        let contrast = self.model.regions.contrast(&self.material);
        if let SolveError::Diverged(cause) | SolveError::Unheld(cause) = &mut error
            && contrast > HARD_CONTRAST
        {
            *cause += &format!(
                ". Or soften its hardest region: at {} times the softest, digits may run out",
                format_number(contrast)
            );
        }
        error
    }
}
