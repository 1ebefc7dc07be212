//! Bringing a world up to date with a changed scene.

use super::World;
use super::company::Company;
use super::member::{Member, Plan};
use super::rigids::RigidPlan;
use super::timeline::Timeline;
use crate::body::Conditions;
use crate::rigid::Surroundings;
use crate::scene::{KeyPath, Scene, SceneError, Solver};
use std::sync::Arc;

impl World {
    /// After a fault the world has the same bodies, and an edit back to the old scene restores it fully.
    pub(super) fn edit(&mut self, scene: Arc<Scene>) -> Result<(), SceneError> {
        let (gravity, colliders) = (scene.world.gravity, self.model_cache.colliders(&scene)?);
        let surroundings = Conditions { gravity, colliders: colliders.clone(), ..Conditions::default() };
        let (mut newcomers, mut slots) = (Vec::new(), Vec::new());
        for (index, body) in scene.bodies.iter().enumerate().filter(|(_, body)| body.solver != Solver::Rigid) {
            for spec in body.copies() {
                let plan = Plan::new(&self.model_cache, spec, KeyPath::body(index), &scene, &surroundings)?;
                plan.check_copies(body.copy_count())?;
                match self.members.iter().position(|member| member.suits(&plan)) {
                    Some(slot) => {
                        self.members[slot].plan = plan;
                        self.members[slot].configure(&self.model_cache)?;
                        slots.push(slot);
                    }
                    None => {
                        slots.push(self.members.len() + newcomers.len());
                        newcomers.push(Member::new(plan, &self.model_cache)?);
                    }
                }
            }
        }
        let plan = RigidPlan::new(&scene, &self.model_cache)?;
        let rigid_names = |plan: &RigidPlan| plan.bodies.iter().map(|body| body.name.clone()).collect::<Vec<_>>();
        let is_same_cast =
            slots.iter().copied().eq(0..self.members.len()) && rigid_names(&plan) == rigid_names(&self.rigids.plan);
        let has_new_rigids = self.rigids.update(plan, Surroundings { gravity, colliders: colliders.clone() })?;

        let is_new_rate = scene.world.fps != self.scene.world.fps;
        if has_new_rigids || is_new_rate || !is_same_cast {
            self.timeline.iter_mut().for_each(Timeline::clear);
        }
        // A body with inertia cannot join a motion that is under way.
        let must_restart =
            (has_new_rigids || newcomers.iter().any(|member| member.body.is_dynamic())) && self.time > 0.0;
        let mut all: Vec<Option<Member>> = self.members.drain(..).chain(newcomers).map(Some).collect();
        self.members = slots.into_iter().filter_map(|slot| all[slot].take()).collect();
        (self.scene, self.colliders) = (scene, colliders);
        self.company.wake();
        // Until time starts, a rigid body is put wherever an edit says.
        self.company.strangers.take_if(|_| self.time == 0.0 && !self.rigids.is_empty());
        if !is_same_cast {
            self.company = Company::of(self.members.len());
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
