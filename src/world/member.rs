//! Building and updating bodies. This is the one place that knows which solvers there are.

use super::conditions::Places;
use crate::body::{Body, Conditions};
use crate::fem::{self, FemBody};
use crate::mesh::Bounds;
use crate::scene::{BodySpec, Fault, KeyPath, Placement, Scene, Solver};
use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Prepares rest shapes, once for all the worlds and edits that share one.
#[derive(Default)]
pub struct Workshop {
    shelf: Mutex<Vec<Weak<Prepared>>>,
}

/// A rest shape, analysed for one solver.
struct Prepared {
    recipe: (Solver, Placement),
    places: Places,
    model: Arc<fem::Model>,
}

/// All that a body is built from, already checked.
pub struct Plan {
    spec: BodySpec,
    prepared: Arc<Prepared>,
    conditions: Arc<Conditions>,
}

pub struct Member {
    pub body: Box<dyn Body>,
    plan: Plan,
}

impl Workshop {
    pub(super) fn plan(&self, scene: &Scene, index: usize) -> Result<Plan, Fault> {
        let spec = scene.bodies[index].clone();
        let prepared = self.prepare((spec.solver, spec.placement(&scene.folder)), &KeyPath::body(index))?;
        let conditions = Arc::new(prepared.places.conditions(scene, index)?);
        Ok(Plan { spec, prepared, conditions })
    }

    fn prepare(&self, recipe: (Solver, Placement), at: &KeyPath) -> Result<Arc<Prepared>, Fault> {
        let shelf = || self.shelf.lock().unwrap_or_else(PoisonError::into_inner);
        shelf().retain(|prepared| prepared.strong_count() > 0);
        if let Some(prepared) = shelf().iter().filter_map(Weak::upgrade).find(|prepared| prepared.recipe == recipe) {
            return Ok(prepared);
        }
        let mesh = Arc::new(recipe.1.mesh(at)?);
        let model = Arc::new(fem::Model::new(mesh.clone()).map_err(|cause| at.key("mesh").fault(cause))?);
        let prepared = Arc::new(Prepared { recipe, places: Places::new(mesh), model });
        shelf().push(Arc::downgrade(&prepared));
        Ok(prepared)
    }
}

impl Plan {
    fn build(&self) -> Box<dyn Body> {
        let Self { spec, prepared, conditions } = self;
        let mut body = FemBody::new(&spec.name, prepared.model.clone(), spec.material.material(), spec.method);
        body.set_conditions(conditions.clone());
        Box::new(body)
    }
}

impl Member {
    pub fn new(plan: Plan) -> Self {
        Self { body: plan.build(), plan }
    }

    /// Whether this body can take the plan and keep its motion.
    pub fn suits(&self, plan: &Plan) -> bool {
        self.plan.spec.name == plan.spec.name && Arc::ptr_eq(&self.plan.prepared, &plan.prepared)
    }

    pub fn updated(mut self, plan: Plan) -> Self {
        if let Some(body) = (&mut *self.body as &mut dyn Any).downcast_mut::<FemBody>() {
            body.set_parameters(plan.spec.material.material(), plan.spec.method);
        }
        self.body.set_conditions(plan.conditions.clone());
        Self { plan, ..self }
    }

    pub fn restart(&mut self) {
        self.body = self.plan.build();
    }

    pub fn reach(&self) -> Bounds {
        let mesh = &self.plan.prepared.places.mesh;
        let mut reach = mesh.bounds();
        for hold in &self.plan.conditions.holds {
            let corners = Bounds::of(hold.nodes.iter().map(|&node| mesh.points[node as usize])).corners();
            for key in &hold.motion.keys {
                let moved = key.pose().displacement(hold.motion.pivot);
                reach = reach.union(Bounds::of(corners.map(|corner| corner + moved(corner))));
            }
        }
        reach
    }
}
