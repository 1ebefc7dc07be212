//! One deformable body of a world: built from its spec, and kept up to date with it.

use super::command::Pointer;
use super::constants::named_constants;
use super::model_cache::{Discretisation, ModelCache, Prepared, Refinement};
use super::refinement::Request;
use crate::bem::{self, BemBody};
use crate::body::{Body, Checkpoint, Conditions};
use crate::fem::{self, FemBody};
use crate::frame::{HoldId, Measurements, MeshLevel};
use crate::mesh::Bounds;
use crate::scene::{BodySpec, KeyPath, Meets, Scene, SceneError};
use crate::spring::{self, SpringBody, Substance};
use crate::sync::lock;
use std::sync::Arc;

/// All that a body is built from, already checked.
pub(super) struct Plan {
    /// Where its table is in the document.
    pub at: KeyPath,
    spec: BodySpec,
    prepared: Arc<Prepared>,
    request: Option<Request>,
    conditions: Arc<Conditions>,
    regions: Vec<fem::Region>,
    /// Seconds.
    frame: f64,
    /// Whether there is another body for it to meet.
    meets_bodies: bool,
}

pub(super) struct DeformableBody {
    pub solver: Solver,
    pub plan: Plan,
    start: Checkpoint,
    /// Those of its plan, with any hold of the pointer's.
    conditions: Arc<Conditions>,
}

pub(super) enum Solver {
    Fem(Box<FemBody>),
    Spring(Box<SpringBody>),
    Bem(Box<BemBody>),
}

impl Solver {
    pub fn body(&self) -> &dyn Body {
        match self {
            Self::Fem(body) => &**body,
            Self::Spring(body) => &**body,
            Self::Bem(body) => &**body,
        }
    }

    pub fn body_mut(&mut self) -> &mut dyn Body {
        match self {
            Self::Fem(body) => &mut **body,
            Self::Spring(body) => &mut **body,
            Self::Bem(body) => &mut **body,
        }
    }
}

impl Plan {
    /// `surroundings` has the gravity and the colliders. Unless the cache has the refined mesh that it needs, it keeps
    /// that of the `present` plan, or else refines now if it `may_solve`.
    pub fn new(
        model_cache: &ModelCache,
        spec: BodySpec,
        at: KeyPath,
        scene: &Scene,
        surroundings: &Conditions,
        present: Option<&Self>,
        may_solve: bool,
    ) -> Result<Self, SceneError> {
        let base = model_cache.prepare(spec.placement(&scene.folder), &at)?;
        let request = Request::new(&spec, scene, surroundings, base.places.is_generated);
        let is_of_base = |it: &Arc<Prepared>| Arc::ptr_eq(it.refinement.as_ref().map_or(it, |it| &it.base), &base);
        let present = present.map(|plan| plan.prepared.clone()).filter(is_of_base);
        // A body in motion keeps its mesh, since another would start time again.
        let prepared = match (&request, present) {
            (_, Some(present)) if spec.is_dynamic() => present,
            (None, _) => base,
            (Some(request), present) => match model_cache.refined(&base, request).or(present) {
                Some(known) => known,
                None => {
                    let request = if may_solve { request } else { &request.cut_only() };
                    model_cache.refine(&base, request, &at, &()).map_err(|error| error.in_scene(&at))?
                }
            },
        };
        let mut conditions = prepared.places.conditions(&spec, &at, surroundings)?;
        conditions.colliders.retain(|_| spec.meets != Meets::Nothing);
        let meets_bodies = scene.has_others_for(&spec);
        let regions = prepared.places.regions(&spec, &at)?;
        Ok(Self {
            at,
            spec,
            prepared,
            request,
            conditions: Arc::new(conditions),
            regions,
            frame: 1.0 / scene.world.fps,
            meets_bodies,
        })
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// That which made its mesh, if that is the one that this plan asks for.
    fn refinement(&self) -> Option<&Refinement> {
        self.prepared.refinement.as_ref().filter(|refinement| Some(&refinement.request) == self.request.as_ref())
    }

    /// Whether its mesh is not the one that it would get if it were loaded now.
    pub fn has_outdated_mesh(&self) -> bool {
        self.prepared.refinement.as_ref().map(|refinement| &refinement.request) != self.request.as_ref()
    }

    /// The rounds of that refinement.
    pub fn mesh_levels(&self) -> &[MeshLevel] {
        self.refinement().map_or(&[], |refinement| &refinement.rounds.levels)
    }

    /// What the user should know of those, as a sentence.
    pub fn refinement_note(&self) -> Option<String> {
        self.refinement()?.rounds.describe()
    }

    pub fn meets_bodies(&self) -> bool {
        self.meets_bodies
    }

    /// The longest side of its box at rest.
    pub fn size(&self) -> f64 {
        self.prepared.places.bounds.size().max_element()
    }

    pub fn point_count(&self) -> usize {
        self.prepared.places.mesh.points.len()
    }

    pub fn is_planar(&self) -> bool {
        self.prepared.places.bounds.flat_axis().is_some()
    }

    fn dynamics(&self) -> Option<fem::Dynamics> {
        let BodySpec { integrator, damping, dt, velocity, angular_velocity, .. } = self.spec;
        let [velocity, angular_velocity] = [velocity, angular_velocity].map(Option::unwrap_or_default);
        self.spec.is_dynamic().then_some(fem::Dynamics {
            integrator,
            damping,
            dt,
            frame: self.frame,
            velocity,
            angular_velocity,
        })
    }

    /// Refuses `count` bodies like this one, if together they are larger than one body may be.
    pub fn check_copies(&self, count: usize) -> Result<(), SceneError> {
        let mesh = &self.prepared.places.mesh;
        let share = match self.prepared.discretisation {
            Discretisation::Elements(_) => {
                (mesh.cell_count() * self.spec.order().weight()) as f64 / fem::MAX_ELEMENTS as f64
            }
            Discretisation::Surface(..) => self.boundary_parameters().share_of_limit(mesh.cell_count()),
            _ => mesh.points.len() as f64 / spring::MAX_POINTS as f64,
        };
        let most = (share.recip() as usize).max(1);
        if count > most {
            let cure = "lower `resolution` or the `repeat` count";
            return Err(self.at.error(format!("this solver takes {most} copies of this size, not {count}; {cure}")));
        }
        Ok(())
    }

    fn lattice_parameters(&self, lattice: &spring::Lattice) -> spring::Parameters {
        let BodySpec { ref material, springs, mass, damping, contact, dt, velocity, angular_velocity, .. } = self.spec;
        let volume = || lattice.volume();
        let substance = match springs {
            Some(springs) => Substance::Springs {
                ks: springs.ks,
                kd: springs.kd,
                mass: mass.unwrap_or_else(|| material.density * volume()),
            },
            None => {
                let density = mass.map_or(material.density, |mass| mass / volume());
                Substance::Material { young: material.young(), poisson: material.poisson(), density, damping }
            }
        };
        spring::Parameters {
            substance,
            contact,
            dt,
            velocity: velocity.unwrap_or_default(),
            angular_velocity: angular_velocity.unwrap_or_default(),
        }
    }

    fn boundary_parameters(&self) -> bem::Parameters {
        let given = self.spec.boundary_parameters();
        let Discretisation::Surface(_, chosen) = self.prepared.discretisation else { return given };
        bem::Parameters { elements: given.elements.or(chosen), ..given }
    }
}

impl DeformableBody {
    pub fn new(plan: Plan, model_cache: &ModelCache) -> Result<Self, SceneError> {
        let name = &plan.spec.name;
        let solver = match &plan.prepared.discretisation {
            Discretisation::Elements(elements) => {
                let model = elements.model(plan.spec.order(), &plan.at)?;
                Solver::Fem(FemBody::new(name, model, plan.spec.material.material(), plan.spec.method).into())
            }
            Discretisation::Lattice(lattice) => Solver::Spring(
                SpringBody::new(name, (**lattice).clone(), plan.lattice_parameters(lattice), None)
                    .map_err(|cause| plan.at.error(cause))?
                    .into(),
            ),
            Discretisation::Surface(surface, _) => {
                let factorised = plan.refinement().and_then(|refinement| lock(&refinement.factorised).take());
                let fresh = || BemBody::new(name, surface.clone(), plan.boundary_parameters());
                Solver::Bem(factorised.map_or_else(fresh, Ok).map_err(|cause| plan.at.error(cause))?.into())
            }
            Discretisation::Rigid(_) => unreachable!("a rigid body is planned with the others of its kind"),
        };
        let mut body = Self { start: solver.body().checkpoint(), solver, conditions: plan.conditions.clone(), plan };
        body.configure(model_cache)?;
        if let Some(solved) = body.plan.refinement().and_then(|refinement| refinement.start.as_ref()) {
            body.solver.body_mut().restore(solved);
        }
        Ok(body)
    }

    /// Goes on from the pose of the same static body on another mesh.
    pub fn take_pose_of(&mut self, old: &Self) {
        let is_same_shape = self.plan.spec.placement("".as_ref()) == old.plan.spec.placement("".as_ref());
        if let (Solver::Fem(new), Solver::Fem(old)) = (&mut self.solver, &old.solver)
            && is_same_shape
            && !new.is_dynamic()
        {
            new.start_from(old);
        }
    }

    /// Whether this body can take the plan and keep its motion.
    pub fn suits(&self, plan: &Plan) -> bool {
        self.plan.spec.name == plan.spec.name && Arc::ptr_eq(&self.plan.prepared, &plan.prepared)
    }

    /// Hands the body all that its plan says.
    pub fn configure(&mut self, model_cache: &ModelCache) -> Result<(), SceneError> {
        let plan = &self.plan;
        let outcome = match &mut self.solver {
            Solver::Fem(body) => {
                body.set_parameters(plan.spec.material.material(), plan.spec.method);
                body.set_regions(plan.regions.clone());
                body.set_dynamics(plan.dynamics());
                body.set_contact(plan.spec.contact);
                body.set_self_contact(plan.spec.meets == Meets::All);
                Ok(())
            }
            Solver::Spring(body) => {
                body.set_parameters(plan.lattice_parameters(body.lattice())).map_err(String::from).and_then(|()| {
                    // Contact with other bodies needs its surface at every step.
                    if plan.meets_bodies { Ok(body.move_to_host()?) } else { model_cache.select_backend(body) }
                })
            }
            Solver::Bem(body) => body.set_parameters(plan.boundary_parameters()).map_err(String::from),
        };
        self.conditions = plan.conditions.clone();
        self.solver.body_mut().set_conditions(plan.conditions.clone());
        outcome.map_err(|cause| plan.at.error(cause))
    }

    /// Adds the pointer's handle to the plan's holds, or with `None` takes it away.
    pub fn grab(&mut self, pointer: Option<&Pointer>) -> Result<(), SceneError> {
        let mut conditions = Conditions::clone(&self.plan.conditions);
        if let Some(Pointer::Patch(handle)) = pointer {
            conditions.holds.push(self.plan.prepared.places.hold(handle, HoldId::Pointer, &self.plan.at)?);
        }
        self.conditions = Arc::new(conditions);
        self.solver.body_mut().set_conditions(self.conditions.clone());
        Ok(())
    }

    pub fn body(&self) -> &dyn Body {
        self.solver.body()
    }

    pub fn body_mut(&mut self) -> &mut dyn Body {
        self.solver.body_mut()
    }

    pub fn is_static_among_others(&self) -> bool {
        self.plan.meets_bodies && !self.body().is_dynamic()
    }

    /// Whether it is static, and has no holds.
    pub fn is_loose(&self) -> bool {
        !self.body().is_dynamic() && self.conditions.holds.is_empty()
    }

    /// How far beyond `bounds` its holds want it at `time`.
    pub fn pull(&self, bounds: &Bounds, time: f64) -> f64 {
        let acting = self.conditions.holds.iter().filter(|hold| hold.is_active(time));
        let targets = acting.map(|hold| hold.motion.pivot + hold.motion.pose(time).translate);
        targets.map(|target| target.distance(target.clamp(bounds.low, bounds.high))).fold(0.0, f64::max)
    }

    pub fn restart(&mut self) {
        let solved = self.plan.refinement().and_then(|refinement| refinement.start.as_ref());
        self.solver.body_mut().restore(solved.unwrap_or(&self.start));
    }

    /// Whether it passes through itself although the scene does not ask for that.
    pub fn lacks_self_contact(&self) -> bool {
        self.plan.spec.meets == Meets::All && !matches!(&self.solver, Solver::Fem(body) if !body.is_explicit())
    }

    /// The constants in force, for a solver that chooses some itself.
    pub fn constants(&self) -> Option<Measurements> {
        if let Solver::Fem(body) = &self.solver {
            let moving = body.is_dynamic().then(|| body.constants());
            let own = moving.map(|it| [("damping", it.damping), ("dt", it.dt), ("slowest_vibration", it.slowest)]);
            let touches =
                self.plan.meets_bodies || !self.conditions.colliders.is_empty() || self.plan.spec.meets != Meets::All;
            return (touches || own.is_some())
                .then(|| named_constants(own.as_ref().map_or(&[], |own| own), body.contact()));
        }
        let Solver::Spring(lattice) = &self.solver else { return None };
        let spring::Constants { ks, kd, young, damping, mass, contact, dt, .. } = *lattice.constants();
        let own = [
            ("springs.ks", ks),
            ("springs.kd", kd),
            ("material.young", young),
            ("damping", damping),
            ("mass", mass),
            ("dt", dt),
        ];
        Some(named_constants(&own, contact))
    }

    pub fn reach(&self) -> Bounds {
        let (mesh, mut reach) = (&self.plan.prepared.places.mesh, self.plan.prepared.places.bounds);
        for hold in self.plan.conditions.holds.iter().filter(|hold| !hold.motion.keys.is_empty()) {
            reach =
                reach.union(hold.motion.sweep(Bounds::of(hold.nodes.iter().map(|&node| mesh.points[node as usize]))));
        }
        reach
    }
}
