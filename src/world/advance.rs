//! Advances all the bodies of a world: those that may touch as islands, and the rest each by itself.

use super::World;
use super::adapter::Adapter;
use super::contact_manager::{Candidates, ContactManager, Group};
use super::deformable::Solver;
use super::island::{BodyError, Island, IslandMemory};
use super::pairs::BodyId;
use crate::body::Observer;
use crate::contact::characteristic_speed;
use crate::rigid::Wrench;
use crate::solve::SolveError;
use rayon::prelude::*;
use std::sync::Arc;

impl World {
    /// Brings every body to `time`. The error is the first in the order of the bodies.
    pub(super) fn advance_bodies(&mut self, time: f64, observer: &dyn Observer) -> Result<(), BodyError> {
        if let Some(groups) = self.contacts.unfinished.take() {
            self.advance_groups(groups, self.time, observer)?;
        }
        if self.contacts.excluded.is_none() {
            let (excluded, eased) = self.candidates().overlaid();
            self.contacts.excluded = Some(Arc::new(excluded));
            eased.into_iter().for_each(|(ids, cache)| _ = self.contacts.caches.entry(ids).or_insert(cache));
        }
        let groups = self.groups(self.time, time);
        let is_alone = |index: &usize| !groups.iter().any(|group| group.contains(&BodyId::Deformable(*index)));
        let statics: Vec<usize> =
            (0..self.bodies.len()).filter(|&index| self.bodies[index].is_static_among_others()).collect();
        let alone: Vec<_> = statics
            .iter()
            .copied()
            .filter(is_alone)
            .map(|index| (index, self.bodies[index].body().checkpoint()))
            .collect();
        self.advance_groups(groups.clone(), time, observer)?;
        self.note_sleep(time - self.time);

        // A static body goes wherever its loads take it, and may only now be seen to have met another.
        let since = if statics.len() > 1 { self.groups(time, time) } else { Vec::new() };
        if since.iter().all(|group| groups.iter().any(|old| group.ids.iter().all(|id| old.contains(id)))) {
            return Ok(());
        }
        for (index, checkpoint) in alone {
            if since.iter().any(|group| group.contains(&BodyId::Deformable(index))) {
                self.bodies[index].body_mut().restore(&checkpoint);
            }
        }
        self.advance_groups(since, time, observer)
    }

    fn candidates(&self) -> Candidates<'_> {
        Candidates::new(&self.bodies, &self.rigids.system, self.rigids.plan.bodies.len())
    }

    fn groups(&self, start: f64, end: f64) -> Vec<Group> {
        self.candidates().groups(
            &self.contacts.excluded.clone().unwrap_or_default(),
            self.scene.world.gravity,
            start,
            end,
        )
    }

    fn note_sleep(&mut self, span: f64) {
        let is_driven = self.time < self.scene.last_key_time();
        for (body, sleep) in self.bodies.iter().zip(&mut self.contacts.sleep).filter(|_| span > 0.0) {
            let size = body.plan.size();
            let patience =
                if is_driven { f64::INFINITY } else { size / characteristic_speed(size, self.scene.world.gravity) };
            let energies = [body.body().kinetic_energy(), body.body().strain_energy()];
            sleep.note(energies, if is_driven { 0.0 } else { span }, patience);
        }
    }

    fn advance_groups(&mut self, mut groups: Vec<Group>, end: f64, observer: &dyn Observer) -> Result<(), BodyError> {
        let ContactManager { caches, sleep, controls, excluded, unfinished } = &mut self.contacts;
        let excluded = &**excluded.get_or_insert_default();
        let mut solvers: Vec<Option<&mut Solver>> = self.bodies.iter_mut().map(|body| Some(&mut body.solver)).collect();
        let mut rigid = Some(&mut self.rigids.system);
        let mut parted = std::mem::take(caches);
        let mut islands = Vec::new();
        for group in &mut groups {
            let own_caches = parted.extract_if(.., |ids, _| ids.iter().all(|id| group.contains(id)));
            let own = group.deformable().filter_map(|index| Some((BodyId::Deformable(index), solvers[index].take()?)));
            let is_asleep = group.deformable().all(|index| sleep[index].is_asleep)
                && group.rigid().all(|index| rigid.as_ref().is_some_and(|system| system.sleeps(index)));
            if is_asleep && end > group.time {
                caches.extend(own_caches);
                own.for_each(|(_, solver)| solver.body_mut().rest_until(end));
                group.time = end;
                continue;
            }
            let mut implicit = Vec::new();
            let mut deformable = Vec::new();
            for (id, solver) in own {
                match solver {
                    Solver::Fem(body) => match body.is_explicit() {
                        true => deformable.push((id, &mut **body as _)),
                        false => implicit.push((id, &mut **body)),
                    },
                    Solver::Spring(body) => deformable.push((id, &mut **body as _)),
                    Solver::Bem(_) => unreachable!("a boundary-element body has no surface to be grouped by"),
                }
            }
            let rigid_system = rigid.take_if(|_| group.rigid().next().is_some());
            let adapter = Adapter { first: implicit.len(), deformable, rigid: group.rigid().collect(), rigid_system };
            let control = group.deformable().map(|index| controls[index]).max().unwrap_or_default();
            let memory = IslandMemory { caches: own_caches.collect(), excluded, control, time: group.time };
            islands.push((Island::new(implicit, adapter, memory, self.scene.world.gravity), group));
        }
        if let Some(system) = islands.iter_mut().find_map(|(island, _)| island.rigid_system()).or(rigid.as_deref_mut())
        {
            for ids in parted.keys() {
                if let BodyId::Rigid(index) = ids[1] {
                    system.set_push(index, Wrench::default());
                }
            }
        }

        let alone = |(index, solver): (usize, &mut Option<&mut Solver>)| {
            let body = solver.as_mut()?.body_mut();
            if sleep[index].is_asleep && body.is_dynamic() {
                body.rest_until(end);
                return None;
            }
            Some((BodyId::Deformable(index), body.advance(end, observer).err()?))
        };
        let together = islands.par_iter_mut().map(|(island, _)| island.advance(end, observer).err());
        let errors: Vec<Option<BodyError>> = solvers.par_iter_mut().enumerate().map(alone).chain(together).collect();
        for (island, group) in islands {
            group.deformable().for_each(|index| controls[index] = island.control);
            group.time = island.time;
            caches.extend(island.neighbours.caches);
        }
        let error =
            errors.into_iter().flatten().min_by_key(|(_, error)| *error == SolveError::Interrupted).or_else(|| {
                let (index, error) = rigid?.advance(end, observer).err()?;
                Some((BodyId::Rigid(index), error))
            });
        if let Some((_, SolveError::Interrupted)) = error {
            *unfinished = Some(groups);
        }
        error.map_or(Ok(()), Err)
    }
}
