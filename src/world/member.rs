//! One deformable body of a world: built from its spec, and kept up to date with it.

use super::Pointer;
use super::model_cache::{Basis, ModelCache, Prepared};
use crate::bem::{self, BemBody};
use crate::body::{Body, Checkpoint, Conditions};
use crate::fem::{self, FemBody};
use crate::frame::{HoldId, Measurements};
use crate::mesh::Bounds;
use crate::scene::{BodySpec, KeyPath, Meets, Scene, SceneError, Solver};
use crate::spring::{self, SpringBody, Substance};
use std::any::Any;
use std::sync::Arc;

/// All that a body is built from, already checked.
pub(super) struct Plan {
    /// Where its table is in the document.
    pub at: KeyPath,
    spec: BodySpec,
    prepared: Arc<Prepared>,
    conditions: Arc<Conditions>,
    regions: Vec<fem::Region>,
    /// Seconds.
    frame: f64,
    /// Whether there is another body for it to meet.
    has_company: bool,
}

pub(super) struct Member {
    pub body: Box<dyn Body>,
    pub plan: Plan,
    start: Checkpoint,
    /// Those of its plan, with any hold of the pointer's.
    conditions: Arc<Conditions>,
}

impl Plan {
    /// `surroundings` has the gravity and the colliders.
    pub fn new(
        model_cache: &ModelCache,
        spec: BodySpec,
        at: KeyPath,
        scene: &Scene,
        surroundings: &Conditions,
    ) -> Result<Self, SceneError> {
        let prepared = model_cache.prepare(spec.placement(&scene.folder), &at)?;
        let mut conditions = prepared.places.conditions(&spec, &at, surroundings)?;
        conditions.colliders.retain(|_| spec.meets != Meets::Nothing);
        let meets =
            |body: &&BodySpec| body.solver == Solver::Rigid || (body.solver != Solver::Bem && body.meets == Meets::All);
        let has_company =
            meets(&&spec) && scene.bodies.iter().filter(meets).map(BodySpec::copy_count).sum::<usize>() > 1;
        let regions = prepared.places.regions(&spec, &at)?;
        Ok(Self {
            at,
            spec,
            prepared,
            conditions: Arc::new(conditions),
            regions,
            frame: 1.0 / scene.world.fps,
            has_company,
        })
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn has_company(&self) -> bool {
        self.has_company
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
        let share = match self.prepared.basis {
            Basis::Elements(_) => (mesh.cell_count() * self.spec.order().weight()) as f64 / fem::MAX_ELEMENTS as f64,
            Basis::Surface(_) => self.boundary_parameters().share_of_limit(mesh.cell_count()),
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
        let (material, resolution) = (&self.spec.material, self.spec.resolution.map(|faces| faces as usize));
        let (shear, elements) = (material.shear(), self.spec.boundary_elements());
        bem::Parameters { shear, poisson: material.poisson(), density: material.density, elements, resolution }
    }
}

impl Member {
    pub fn new(plan: Plan, model_cache: &ModelCache) -> Result<Self, SceneError> {
        let (name, refuse) = (&plan.spec.name, |cause: String| plan.at.error(cause));
        let body: Box<dyn Body> = match &plan.prepared.basis {
            Basis::Elements(model) => {
                Box::new(FemBody::new(name, model.clone(), plan.spec.material.material(), plan.spec.method))
            }
            Basis::Lattice(lattice) => Box::new(
                SpringBody::new(name, lattice.clone(), plan.lattice_parameters(lattice), None).map_err(refuse)?,
            ),
            Basis::Surface(surface) => {
                Box::new(BemBody::new(name, surface.clone(), plan.boundary_parameters()).map_err(refuse)?)
            }
            Basis::Rigid(_) => unreachable!("rigid bodies are no members"),
        };
        let mut member = Self { start: body.checkpoint(), body, conditions: plan.conditions.clone(), plan };
        member.configure(model_cache)?;
        Ok(member)
    }

    /// Whether this body can take the plan and keep its motion.
    pub fn suits(&self, plan: &Plan) -> bool {
        self.plan.spec.name == plan.spec.name && Arc::ptr_eq(&self.plan.prepared, &plan.prepared)
    }

    /// Hands the body all that its plan says.
    pub fn configure(&mut self, model_cache: &ModelCache) -> Result<(), SceneError> {
        let (plan, body): (_, &mut dyn Any) = (&self.plan, &mut *self.body);
        let outcome = if let Some(body) = body.downcast_mut::<SpringBody>() {
            // Contact with other bodies needs its surface at every step.
            let seat =
                |body: &mut SpringBody| if plan.has_company { body.move_to_host() } else { model_cache.seat(body) };
            body.set_parameters(plan.lattice_parameters(body.lattice())).and_then(|()| seat(body))
        } else if let Some(body) = body.downcast_mut::<BemBody>() {
            body.set_parameters(plan.boundary_parameters())
        } else {
            if let Some(body) = body.downcast_mut::<FemBody>() {
                body.set_parameters(plan.spec.material.material(), plan.spec.method);
                body.set_regions(plan.regions.clone());
                body.set_dynamics(plan.dynamics());
                body.set_contact(plan.spec.contact);
            }
            Ok(())
        };
        self.conditions = plan.conditions.clone();
        self.body.set_conditions(plan.conditions.clone());
        outcome.map_err(|cause| plan.at.error(cause))
    }

    /// Adds the pointer's handle to the plan's holds, or with `None` takes it away.
    pub fn grab(&mut self, pointer: Option<&Pointer>) -> Result<(), SceneError> {
        let mut conditions = Conditions::clone(&self.plan.conditions);
        if let Some(Pointer::Patch(handle)) = pointer {
            conditions.holds.push(self.plan.prepared.places.hold(handle, HoldId::Pointer, &self.plan.at)?);
        }
        self.conditions = Arc::new(conditions);
        self.body.set_conditions(self.conditions.clone());
        Ok(())
    }

    /// Whether it is static, and has no holds.
    pub fn is_loose(&self) -> bool {
        !self.body.is_dynamic() && self.conditions.holds.is_empty()
    }

    /// How far beyond `bounds` its holds want it at `time`.
    pub fn pull(&self, bounds: &Bounds, time: f64) -> f64 {
        let acting = self.conditions.holds.iter().filter(|hold| hold.is_active(time));
        let targets = acting.map(|hold| hold.motion.pivot + hold.motion.pose(time).translate);
        targets.map(|target| target.distance(target.clamp(bounds.low, bounds.high))).fold(0.0, f64::max)
    }

    pub fn restart(&mut self) {
        self.body.restore(&self.start);
    }

    /// The constants in force, for a solver that chooses some itself.
    pub fn constants(&self) -> Option<Measurements> {
        if let Some(body) = (&*self.body as &dyn Any).downcast_ref::<FemBody>() {
            let moving = body.is_dynamic().then(|| body.constants());
            let own = moving.map(|it| [("damping", it.damping), ("dt", it.dt), ("slowest_vibration", it.slowest)]);
            let touches =
                self.plan.has_company || !self.conditions.colliders.is_empty() || self.plan.spec.meets != Meets::All;
            return (touches || own.is_some())
                .then(|| super::named_constants(own.as_ref().map_or(&[], |own| own), body.contact()));
        }
        let lattice = (&*self.body as &dyn Any).downcast_ref::<SpringBody>()?;
        let spring::Constants { ks, kd, young, damping, mass, contact, dt, .. } = *lattice.constants();
        let own = [
            ("springs.ks", ks),
            ("springs.kd", kd),
            ("material.young", young),
            ("damping", damping),
            ("mass", mass),
            ("dt", dt),
        ];
        Some(super::named_constants(&own, contact))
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
