//! Advances all the bodies of a world: those that may touch as islands, and the rest each by itself.

use super::World;
use super::coupling::{Fault, Island, Party, Strangers, tangible};
use super::island::Fineness;
use super::lowering::DEPTH_OF_FALL;
use super::pair::{Marks, Search};
use super::rest::Rest;
use crate::body::{Body, Checkpoint, Manner, Observer};
use crate::collision::Surface;
use crate::contact::characteristic_speed;
use crate::mesh::{Bounds, Partition};
use crate::rigid::Push;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Any body may move this share of its size in a frame, besides what its speed explains.
const LEAST_REACH: f64 = 0.1;

/// Bodies that start deeper in each other than this share of the smaller were meant to lie over each other: if both are
/// static, and otherwise.
const LAID_OVER: [f64; 2] = [0.01, 0.25];

/// What the bodies of a world remember together.
#[derive(Clone, Default)]
pub(super) struct Company {
    marks: BTreeMap<[Party; 2], Marks>,
    /// For each member.
    habits: Vec<Habit>,
    /// Found at the first advance.
    pub strangers: Option<Arc<Strangers>>,
}

#[derive(Clone, Copy, Default)]
struct Habit {
    rest: Rest,
    fineness: Fineness,
}

impl Company {
    pub fn of(members: usize) -> Self {
        Self { habits: vec![Habit::default(); members], ..Self::default() }
    }

    pub fn wake(&mut self) {
        self.habits.iter_mut().for_each(|habit| habit.rest.wake());
    }

    pub fn is_asleep(&self, member: usize) -> bool {
        self.habits[member].rest.is_asleep
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            state: Arc::new(self.clone()),
            bytes: self.marks.values().map(|marks| size_of_val(&**marks)).sum(),
        }
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.clone_from(checkpoint.state.downcast_ref().expect("a company is given its own checkpoints"));
    }
}

impl World {
    /// Brings every body to `time`. The fault is the first in the order of the bodies.
    pub(super) fn advance_bodies(&mut self, time: f64, observer: &dyn Observer) -> Result<(), Fault> {
        if self.company.strangers.is_none() {
            self.company.strangers = Some(Arc::new(self.find_strangers()));
        }
        let groups = self.groups(time - self.time);
        let outcome = self.advance_groups(&groups, [self.time, time], observer);
        let span = time - self.time;
        if outcome.is_ok() && span > 0.0 {
            let is_driven = self.time < self.scene.last_key_time();
            for (member, habit) in self.members.iter().zip(&mut self.company.habits) {
                let size = member.plan.size();
                let patience =
                    if is_driven { f64::INFINITY } else { size / characteristic_speed(size, self.scene.world.gravity) };
                habit.rest.note(member.body.kinetic_energy(), if is_driven { 0.0 } else { span }, patience);
            }
        }
        outcome?;
        // A static body goes wherever its handles take it, and may only now be seen to touch another.
        let has_statics = self.members.iter().filter(|member| !member.body.is_dynamic()).count() > 1;
        let since = if has_statics { self.groups(0.0) } else { Vec::new() };
        let is_new = |group: &Vec<Party>| !groups.iter().any(|old| group.iter().all(|party| old.contains(party)));
        if since.iter().any(is_new) { self.advance_groups(&since, [time, time], observer) } else { Ok(()) }
    }

    /// Of the deformable bodies that have company, and then of the rigid ones that may be it.
    fn surfaces(&self) -> Vec<(Party, Surface)> {
        let meeting = self.members.iter().enumerate().filter(|(_, member)| member.plan.has_company());
        let mut surfaces: Vec<_> =
            meeting.filter_map(|(index, member)| Some((Party::Member(index), member.body.surface()?))).collect();
        let rigid = 0..if surfaces.is_empty() { 0 } else { self.rigids.plan.bodies.len() };
        surfaces.extend(rigid.map(|index| (Party::Rigid(index), self.rigids.system.surface(index))));
        surfaces
    }

    fn find_strangers(&self) -> Strangers {
        let (surfaces, search) = (self.surfaces(), Search { step: 0.0, slack: 0.0, is_thorough: true });
        let is_dynamic =
            |party| if let Party::Member(index) = party { self.members[index].body.is_dynamic() } else { true };
        let are_strangers = |[(first, a), (second, b)]: [&(Party, Surface); 2]| {
            let deepest =
                LAID_OVER[usize::from(is_dynamic(*first) || is_dynamic(*second))] * a.mesh.size.min(b.mesh.size);
            let is_deep = a.bounds.meets(b.bounds)
                && a.can_meet(b)
                && search.links([a, b], &[]).iter().any(|link| link.depth > deepest);
            is_deep.then_some([*first, *second])
        };
        slot_pairs(&surfaces).filter_map(|slots| are_strangers(slots.map(|slot| &surfaces[slot]))).collect()
    }

    /// The sets of two bodies or more that may touch within `span`. At most one has rigid bodies.
    fn groups(&self, span: f64) -> Vec<Vec<Party>> {
        let (surfaces, strangers) = (self.surfaces(), self.company.strangers.clone().unwrap_or_default());
        let fall = self.scene.world.gravity.length() * span;
        let range = |(party, surface): &(Party, Surface)| {
            let pull = if let Party::Member(index) = *party {
                self.members[index].pull(&surface.bounds, self.time + span)
            } else {
                0.0
            };
            let speed = 2.0 * (surface.velocity.length() + surface.speed_about_mean) + fall;
            let range = surface.bounds.grown(LEAST_REACH * surface.mesh.size + speed * span + pull);
            // A static body that nothing holds falls at once to whatever is under it.
            let is_loose = matches!(*party, Party::Member(index) if self.members[index].is_loose());
            let drop = self.scene.world.gravity.normalize_or_zero()
                * if is_loose { DEPTH_OF_FALL * surface.mesh.size } else { 0.0 };
            range.union(Bounds { low: range.low + drop, high: range.high + drop })
        };
        let (ranges, mut partition): (Vec<Bounds>, _) =
            (surfaces.iter().map(range).collect(), Partition::new(surfaces.len()));
        let mut first_rigid = None;
        for [a, b] in slot_pairs(&surfaces).filter(|&[a, b]| ranges[a].meets(ranges[b])) {
            let [(first, own), (second, other)] = [&surfaces[a], &surfaces[b]];
            if own.can_meet(other) && !strangers.contains(&[*first, *second]) {
                partition.join(a as u32, b as u32);
                if let Party::Rigid(_) = second {
                    partition.join(b as u32, *first_rigid.get_or_insert(b) as u32);
                }
            }
        }
        let classes = partition.classes().into_iter().filter(|class| class.len() > 1);
        classes.map(|class| class.into_iter().map(|slot| surfaces[slot as usize].0).collect()).collect()
    }

    fn advance_groups(
        &mut self,
        groups: &[Vec<Party>],
        [start, end]: [f64; 2],
        observer: &dyn Observer,
    ) -> Result<(), Fault> {
        let (Company { marks, habits, strangers }, gravity) = (&mut self.company, self.scene.world.gravity);
        let strangers = &**strangers.get_or_insert_default();
        let mut bodies: Vec<Option<&mut dyn Body>> =
            self.members.iter_mut().map(|member| Some(&mut *member.body)).collect();
        let mut system = Some(&mut self.rigids.system);
        let mut old_marks = std::mem::take(marks);
        let mut islands = Vec::new();
        for group in groups {
            let own_marks = old_marks.extract_if(.., |parties, _| parties.iter().all(|party| group.contains(party)));
            let sleeps = |party: &Party| match *party {
                Party::Member(index) => habits[index].rest.is_asleep,
                Party::Rigid(index) => system.as_ref().is_some_and(|system| system.sleeps(index)),
            };
            if end > start && group.iter().all(sleeps) {
                marks.extend(own_marks);
                members(group).filter_map(|index| bodies[index].take()).for_each(|body| body.rest_until(end));
                continue;
            }
            let mut own: Vec<_> =
                members(group).filter_map(|index| Some((Party::Member(index), bodies[index].take()?))).collect();
            let mut order: Vec<_> = own.iter_mut().map(|(party, body)| (precedence(*body, gravity), *party)).collect();
            order.sort_by(|a, b| a.partial_cmp(b).expect("a manner and a height are numbers"));
            own.sort_by_key(|(party, _)| order.iter().position(|entry| entry.1 == *party));
            let (mut parties, bodies): (Vec<_>, Vec<_>) = own.into_iter().unzip();
            parties.extend(&group[bodies.len()..]);
            let system = system.take_if(|_| parties.len() > bodies.len());
            let fineness = members(group).map(|index| habits[index].fineness).max().unwrap_or_default();
            islands.push((
                Island {
                    parties,
                    bodies,
                    system,
                    surfaces: Vec::new(),
                    marks: own_marks.collect(),
                    strangers,
                    gravity,
                },
                fineness,
            ));
        }
        // What is left are pairs that have parted.
        let rigid = islands.iter_mut().find_map(|(island, _)| island.system.as_deref_mut()).or(system.as_deref_mut());
        let parted = old_marks
            .keys()
            .filter_map(|parties| if let Party::Rigid(index) = parties[1] { Some(index) } else { None });
        if let Some(rigid) = rigid {
            parted.for_each(|index| rigid.set_push(index, Push::default()));
        }

        let alone = |(index, (body, habit)): (usize, (&mut Option<&mut dyn Body>, &Habit))| {
            let body = body.as_mut()?;
            if habit.rest.is_asleep && body.is_dynamic() {
                body.rest_until(end);
                return None;
            }
            Some((Party::Member(index), body.advance(end, observer).err()?))
        };
        let together = |(island, fineness): &mut (Island, Fineness)| {
            island.look();
            island.advance([start, end], fineness, observer).err()
        };
        let of_members = bodies.par_iter_mut().zip(&*habits).enumerate().map(alone);
        let faults: Vec<Option<Fault>> = of_members.chain(islands.par_iter_mut().map(together)).collect();
        for (island, fineness) in islands {
            members(&island.parties).for_each(|index| habits[index].fineness = fineness);
            marks.extend(island.marks);
        }
        faults.into_iter().flatten().next().map_or(Ok(()), Err)?;
        system.map_or(Ok(()), |system| {
            system.advance(end, observer).map_err(|(index, failure)| (Party::Rigid(index), failure))
        })
    }
}

/// The places of each two of them of which the first is deformable.
fn slot_pairs(surfaces: &[(Party, Surface)]) -> impl Iterator<Item = [usize; 2]> {
    let deformable = surfaces.partition_point(|(party, _)| matches!(party, Party::Member(_)));
    (0..deformable).flat_map(|a| (a + 1..surfaces.len()).map(move |b| [a, b]))
}

fn members(parties: &[Party]) -> impl Iterator<Item = usize> {
    parties.iter().filter_map(|party| if let Party::Member(index) = *party { Some(index) } else { None })
}

/// Of two static bodies that nothing holds, the upper one lies on the lower, and must be solved first.
fn precedence(body: &mut dyn Body, gravity: glam::DVec3) -> (Manner, f64) {
    let manner = tangible(body).manner();
    let surface = (manner == Manner::Static { is_held: false }).then(|| body.surface()).flatten();
    (manner, surface.map_or(0.0, |surface| gravity.dot(surface.bounds.center())))
}
