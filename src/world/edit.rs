//! Bringing a world up to date with a changed scene.

use super::World;
use super::contact_manager::ContactManager;
use super::deformable::{DeformableBody, Plan};
use super::rigids::RigidPlan;
use super::timeline::Timeline;
use crate::body::Conditions;
use crate::rigid::Surroundings;
use crate::scene::{BodySpec, KeyPath, Scene, SceneError, Solver};
use std::sync::Arc;

impl World {
    /// After a fault the world has the same bodies, and an edit back to the old scene restores it fully.
    pub(super) fn edit(&mut self, scene: Arc<Scene>) -> Result<(), SceneError> {
        self.rebuild(scene, true)
    }

    /// Fits the meshes to the scene as it is now, which edits put off.
    pub(super) fn refit(&mut self) -> Result<(), SceneError> {
        let is_due = (self.is_dynamic() || !self.defers_refinement)
            && self.bodies.iter().any(|body| body.plan.has_outdated_mesh());
        if is_due { self.rebuild(self.scene.clone(), false) } else { Ok(()) }
    }

    fn rebuild(&mut self, scene: Arc<Scene>, keeps_meshes: bool) -> Result<(), SceneError> {
        let may_solve = !self.defers_refinement || scene.bodies.iter().any(BodySpec::is_dynamic);
        let gravity = scene.world.gravity;
        let colliders = self.model_cache.colliders(&scene)?;
        let surroundings = Conditions { gravity, colliders: colliders.clone(), ..Conditions::default() };
        let mut newcomers = Vec::new();
        let mut slots = Vec::new();
        for (index, body) in scene.bodies.iter().enumerate().filter(|(_, body)| body.solver != Solver::Rigid) {
            for spec in body.copies() {
                let old = self.bodies.iter().position(|old| old.plan.name() == spec.name).filter(|_| keeps_meshes);
                let present = old.map(|old| &self.bodies[old].plan);
                let at = KeyPath::body(index);
                let plan = Plan::new(&self.model_cache, spec, at, &scene, &surroundings, present, may_solve)?;
                plan.check_copies(body.copy_count())?;
                match self.bodies.iter().position(|body| body.suits(&plan)) {
                    Some(slot) => {
                        self.bodies[slot].plan = plan;
                        self.bodies[slot].configure(&self.model_cache)?;
                        slots.push(slot);
                    }
                    None => {
                        slots.push(self.bodies.len() + newcomers.len());
                        let mut body = DeformableBody::new(plan, &self.model_cache)?;
                        old.filter(|_| self.time > 0.0)
                            .into_iter()
                            .for_each(|old| body.take_pose_of(&self.bodies[old]));
                        newcomers.push(body);
                    }
                }
            }
        }
        let plan = RigidPlan::new(&scene, &self.model_cache)?;
        let rigid_names = |plan: &RigidPlan| plan.bodies.iter().map(|body| body.name.clone()).collect::<Vec<_>>();
        let has_same_bodies =
            slots.iter().copied().eq(0..self.bodies.len()) && rigid_names(&plan) == rigid_names(&self.rigids.plan);
        let has_new_rigids = self.rigids.update(plan, Surroundings { gravity, colliders: colliders.clone() })?;

        let is_new_rate = scene.world.fps != self.scene.world.fps;
        if has_new_rigids || is_new_rate || !has_same_bodies {
            self.timeline.iter_mut().for_each(Timeline::clear);
        }
        // A body with inertia cannot join a motion that is under way.
        let must_restart = (has_new_rigids || newcomers.iter().any(|body| body.body().is_dynamic())) && self.time > 0.0;
        let mut all: Vec<Option<DeformableBody>> = self.bodies.drain(..).chain(newcomers).map(Some).collect();
        self.bodies = slots.into_iter().filter_map(|slot| all[slot].take()).collect();
        self.scene = scene;
        self.colliders = colliders;
        self.contacts.wake();
        // Until time starts, a rigid body is put wherever an edit says.
        self.contacts.excluded.take_if(|_| self.time == 0.0 && !self.rigids.is_empty());
        if !has_same_bodies {
            // The bodies of a frame that was interrupted finish it each by itself.
            let unfinished = self.contacts.unfinished.as_ref().map(|_| Vec::new());
            self.contacts = ContactManager { unfinished, ..ContactManager::new(self.bodies.len()) };
            (0..self.rigids.plan.bodies.len()).for_each(|index| self.rigids.system.set_push(index, Default::default()));
        }
        if must_restart {
            self.restart();
        } else if is_new_rate {
            self.index = (self.time * self.scene.world.fps * (1.0 - 1e-12)).ceil() as usize;
            self.time = self.time_of(self.index);
        }
        Ok(())
    }
}
