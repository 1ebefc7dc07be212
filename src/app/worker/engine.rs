//! The worker's loop: hands the window's jobs to the panes' lanes, keeps them in time, and publishes their frames.
//!
//! Panes that cost about the same form the pack, which works in rounds and is shown all at once. One that is far
//! slower than the quickest drops out of it, and goes on at its own pace.

use super::lane::Lane;
use super::order::{Edit, Order, Urgency};
use super::pictures::pictures;
use super::slot::Slot;
use super::{BROKEN, Job, Message, Shared};
use crate::app::session::Revision;
use crate::scene::{BodySpec, Scene};
use crate::study::{self, Comparison};
use crate::sync::lock;
use crate::world::{Backend, Workshop, World};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

/// The seconds over which the share of real time is averaged.
const SMOOTHING: f64 = 0.3;

/// A pane is slow if its tasks take more than these seconds, and this many times those of the quickest.
const SLOW_SECONDS: f64 = 0.05;
const SLOW_RATIO: f64 = 3.0;

/// The pack waits for a pane that is behind, if that will take at most these seconds.
const LONGEST_WAIT: f64 = 1.0;

pub struct Engine {
    slots: Vec<Slot>,
    generation: u64,
    workshop: Arc<Workshop>,
    /// The latest, until a lane refuses it.
    revision: Arc<Revision>,
    shared: Arc<Shared>,
    outbox: Sender<Message>,
    comparison: Comparison,
    is_playing: bool,
    was_stopped: bool,
    /// While paused, panes that are behind this time go on to it.
    goal: f64,
    /// When the next frame is due, and when the last one was begun.
    due: Instant,
    stepped: Option<Instant>,
    share_of_real_time: f64,
    /// Whether there are pictures that the window has not been given.
    has_news: bool,
    jobs_taken: u64,
}

impl Engine {
    pub(super) fn new(
        workshop: Arc<Workshop>,
        revision: Revision,
        shared: Arc<Shared>,
        outbox: Sender<Message>,
    ) -> Self {
        Self {
            slots: Vec::new(),
            generation: 0,
            workshop,
            revision: Arc::new(revision),
            shared,
            outbox,
            comparison: Comparison::default(),
            is_playing: false,
            was_stopped: false,
            goal: 0.0,
            due: Instant::now(),
            stepped: None,
            share_of_real_time: 0.0,
            has_news: true,
            jobs_taken: 0,
        }
    }

    pub fn run(mut self, worlds: Vec<World>, inbox: &Receiver<Message>) {
        self.make_lanes(worlds.len(), worlds);
        self.publish(true);
        let mut wait = None;
        loop {
            let first = wait.map_or_else(|| inbox.recv().ok(), |wait| inbox.recv_timeout(wait).ok());
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Job(job) => self.take(job),
                    Message::Done(lane) if lane.generation == self.generation => self.welcome(lane),
                    Message::Busy((generation, number), activity) if generation == self.generation => {
                        self.has_news |=
                            self.slots.len() > 1 && activity.as_ref().is_some_and(|work| work.share.is_some());
                        self.slots[number].activity = activity
                    }
                    Message::Iterate((generation, number), pane) if generation == self.generation => {
                        (self.slots[number].pane, self.slots[number].activity) = (Some(pane), None);
                        self.has_news = true;
                        self.publish(true);
                    }
                    Message::Quit => return self.shared.publish(|report| report.failure = Some(BROKEN.into())),
                    _ => {}
                }
            }
            wait = self.dispatch();
        }
    }

    /// Lanes that get no world build theirs at their first edit.
    fn make_lanes(&mut self, count: usize, worlds: Vec<World>) {
        let mut worlds = worlds.into_iter();
        (self.generation, self.goal) = (self.generation + 1, 0.0);
        let slot = |number| {
            let mut lane = Lane::new(number, self.generation, self.workshop.clone(), self.revision.clone());
            worlds.next().into_iter().for_each(|world| lane.adopt(world));
            Slot::new(lane, count)
        };
        self.slots = (0..count).map(slot).collect();
    }

    fn scenes(&self) -> impl Iterator<Item = &Scene> {
        self.revision.setups.iter().map(|setup| &*setup.scene)
    }

    fn is_dynamic(&self) -> bool {
        self.scenes().flat_map(|scene| &scene.bodies).any(BodySpec::is_dynamic)
    }

    fn last_key_time(&self) -> f64 {
        self.scenes().map(Scene::last_key_time).fold(0.0, f64::max)
    }

    fn can_play(&self) -> bool {
        self.is_dynamic() || self.last_key_time() > 0.0
    }

    /// The time of the foremost pane.
    fn lead(&self) -> f64 {
        self.slots.iter().map(|slot| slot.aim).fold(0.0, f64::max)
    }

    fn order_all(&mut self, order: Order) {
        self.slots.iter_mut().for_each(|slot| slot.order(order.clone()));
    }

    fn reset(&mut self) {
        self.goal = 0.0;
        self.order_all(Order::Reset);
    }

    fn take(&mut self, job: Job) {
        self.jobs_taken += 1;
        // What a failure has stopped goes on when the user tries something else.
        self.is_playing |= matches!(job, Job::Edit(_) | Job::Reset) && std::mem::take(&mut self.was_stopped);
        let fps = self.revision.setups[0].scene.world.fps;
        match job {
            Job::Edit(revision) => self.edit(Arc::from(revision), false),
            Job::Grab(name, pointer) => self.order_all(Order::Grab(name, pointer)),
            Job::ComputeOn(backend) => {
                self.workshop.set_backend(backend);
                self.edit(self.revision.clone(), true);
            }
            Job::Play(is_playing) => {
                let is_over = !self.is_dynamic() && self.lead() >= self.last_key_time() && self.lead() > 0.0;
                if is_playing && is_over && self.can_play() && !self.revision.setups[0].scene.world.loops {
                    self.reset();
                }
                (self.is_playing, self.goal) = (is_playing, self.lead());
                self.slots.iter_mut().filter(|_| is_playing).for_each(|slot| slot.progress.failure = None);
            }
            Job::Step => {
                let is_level = |slot: &Slot, lead: f64| (lead - slot.aim) * fps < 0.5;
                let lead = self.lead();
                self.slots.iter_mut().filter(|slot| is_level(slot, lead)).for_each(|slot| slot.order(Order::Nudge));
                let is_behind = self.slots.iter().any(|slot| !is_level(slot, lead) && !slot.has_failed());
                (self.is_playing, self.goal) = (false, if is_behind { lead + fps.recip() } else { 0.0 });
            }
            Job::Back => self.seek(((self.lead() * fps - 1e-6).ceil() - 1.0) / fps),
            Job::Seek(time) => self.seek(time),
            Job::Reset => self.reset(),
            Job::ClearRecords => self.order_all(Order::ClearRecord),
            Job::Cancel => {
                (self.is_playing, self.goal) = (false, 0.0);
                self.order_all(Order::Rest);
            }
        }
    }

    fn seek(&mut self, time: f64) {
        let first = self.slots.iter().map(|slot| slot.progress.span[0]).fold(0.0, f64::max);
        (self.is_playing, self.goal) = (false, time.max(first));
        self.order_all(Order::Seek(self.goal));
    }

    fn edit(&mut self, revision: Arc<Revision>, is_forced: bool) {
        let (could_play, count) = (self.can_play(), revision.setups.len());
        if count != self.slots.len() {
            let time = self.lead();
            self.make_lanes(count, Vec::new());
            // Keys alone lead to the pose that was shown, so the new panes go on to it.
            self.goal = if self.is_dynamic() { 0.0 } else { time.min(self.last_key_time()) };
        }
        let old = std::mem::replace(&mut self.revision, revision);
        self.is_playing |= !could_play && self.is_dynamic();
        let shapes_of = |scene: &Scene| scene.bodies.iter().map(|body| body.placement(&scene.folder)).collect();
        let shapes: Vec<Vec<_>> = self.scenes().filter(|_| count > 1).map(shapes_of).collect();
        let turns: Vec<_> = (0..count).map(|_| Arc::default()).collect();
        for (number, slot) in self.slots.iter_mut().enumerate() {
            let turn = Arc::clone(&turns[shapes.iter().position(|other| *other == shapes[number]).unwrap_or(0)]);
            let (old, new) = (old.setups.get(number).filter(|_| !is_forced), &self.revision.setups[number]);
            let urgency = old.map_or(Urgency::Anything, |old| Urgency::of_change(&old.scene, &new.scene));
            slot.order(Order::Edit(Edit { revision: self.revision.clone(), turn, urgency, is_forced }));
        }
    }

    fn welcome(&mut self, mut lane: Box<Lane>) {
        // A later revision is refused in its turn, if it has the same fault.
        if let Some((_, message)) = lane.refused.take().filter(|(refused, _)| Arc::ptr_eq(refused, &self.revision)) {
            if Arc::ptr_eq(&lane.accepted, &self.revision) && self.workshop.backend() != Backend::Auto {
                self.workshop.set_backend(Backend::Auto);
                self.edit(self.revision.clone(), true);
            }
            lock(&self.shared.rejection).get_or_insert((message, Revision::clone(&lane.accepted)));
        }
        let (number, has_restarted) = (lane.number, lane.has_restarted);
        self.has_news |= self.slots[number].welcome(lane);
        if has_restarted {
            self.goal = 0.0;
            self.slots.iter_mut().filter(|slot| slot.aim > 0.0).for_each(|slot| slot.order(Order::Reset));
        }
    }

    /// Gives idle lanes their next task. Returns how long it may be until there is more to do, if no message comes.
    fn dispatch(&mut self) -> Option<Duration> {
        let is_working = |slot: &&Slot| !slot.has_failed() || slot.has_orders() || slot.lane.is_none();
        let quickest = self.slots.iter().filter(is_working).map(Slot::cost).fold(f64::INFINITY, f64::min);
        let is_slow = |slot: &Slot| slot.cost() > SLOW_SECONDS.max(SLOW_RATIO * quickest);
        let slow: Vec<bool> = self.slots.iter().map(is_slow).collect();
        let is_pack_busy = self.slots.iter().zip(&slow).any(|(slot, is_slow)| !is_slow && slot.lane.is_none());
        if self.is_playing && !self.slots.iter().any(|slot| is_working(&slot)) {
            (self.is_playing, self.was_stopped) = (false, true);
        }
        self.is_playing &= self.can_play();
        let until_due = self.order_steps(&slow, is_pack_busy);
        for (slot, _) in self.slots.iter_mut().zip(&slow).filter(|(_, is_slow)| **is_slow || !is_pack_busy) {
            slot.dispatch(self.jobs_taken, &self.outbox);
        }
        self.publish(!is_pack_busy);
        // A pane of the pack may prove slow while the others wait for it.
        let is_split = is_pack_busy && self.slots.iter().any(|slot| slot.lane.is_some());
        if is_split {
            return Some(Duration::from_secs_f64(SLOW_SECONDS / 4.0));
        }
        self.slots.iter().filter_map(Slot::until_lull).chain(until_due).min()
    }

    /// Returns the time until the next frame is due, if that is all that it waits for.
    fn order_steps(&mut self, slow: &[bool], is_pack_busy: bool) -> Option<Duration> {
        let (lead, now, revision) = (self.lead(), Instant::now(), self.revision.clone());
        let period = |number: usize| revision.setups[number].scene.world.fps.recip();
        let goal = if self.is_playing { lead } else { self.goal };
        let frames_behind = |number: usize, slot: &Slot| ((goal - slot.aim) / period(number)).round();
        let (mut front, mut waits) = (Vec::new(), is_pack_busy);
        for (number, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| !slot.has_failed()) {
            let frames = frames_behind(number, slot);
            if frames < 1.0 {
                front.push(number);
                waits |= !slow[number] && !slot.is_ready();
            } else {
                waits |= !slow[number] && frames * slot.cost() <= LONGEST_WAIT;
                if slot.is_ready() && (slow[number] || !is_pack_busy) {
                    slot.step(period(number));
                }
            }
        }
        let (scene, is_dynamic) = (&revision.setups[0].scene, self.is_dynamic());
        let is_over = match scene.world.loops {
            true => lead * scene.world.fps + 0.5 >= scene.last_frame() as f64,
            false => front.iter().all(|&number| self.slots[number].is_at_rest()),
        };
        if !self.is_playing || (is_over && !scene.world.loops) {
            if self.is_playing && !is_dynamic && !front.is_empty() {
                (self.is_playing, self.goal) = (false, lead);
            }
            self.stepped = None;
            return None;
        }
        if waits || now < self.due {
            return (!waits).then(|| self.due - now);
        }
        front.retain(|&number| self.slots[number].is_ready());
        let seconds = front.iter().map(|&number| period(number)).reduce(f64::max)?.min(60.0);
        if is_over {
            self.reset();
        } else {
            front.iter().for_each(|&number| self.slots[number].step(period(number)));
        }
        self.due = (self.due + Duration::from_secs_f64(seconds)).max(now + Duration::from_secs_f64(seconds / 2.0));
        if let Some(passed) = self.stepped.replace(now).map(|then| (now - then).as_secs_f64()) {
            let (share, weight) = ((seconds / passed).min(2.0), (passed / SMOOTHING).clamp(0.1, 1.0));
            self.share_of_real_time += weight * (share - self.share_of_real_time);
        }
        None
    }

    /// Tells the window how things stand. New pictures are held back until they are `whole`.
    fn publish(&mut self, is_whole: bool) {
        let pictures =
            (self.has_news && is_whole).then(|| pictures(&self.slots, &self.revision.setups, &mut self.comparison));
        let pictures = pictures.flatten();
        let is_current = pictures.is_some() || !self.has_news;
        let (slots, view) = (&self.slots, &self.revision.setups[0].scene.view);
        let overlaid = pictures.as_ref().and_then(|panes| study::arranged(panes, view));
        let (can_play, backend) = (self.can_play(), self.workshop.backend());
        let mut report = lock(&self.shared.report);
        let before = report.outline();
        if let Some(panes) = pictures {
            self.has_news = false;
            report.panes = Arc::new(panes);
            report.shown = overlaid.map_or(report.panes.clone(), |pane| Arc::new(vec![pane]));
            report.progress = Arc::new(slots.iter().map(|slot| slot.progress.clone()).collect());
            report.has_started = slots.iter().all(|slot| slot.progress.has_started);
            report.failure = slots.iter().find_map(|slot| slot.progress.failure.clone());
            self.shared.context.request_repaint();
        }
        if is_current {
            report.jobs_done = slots.iter().map(|slot| slot.jobs_done).min().unwrap_or(0);
        }
        (report.is_playing, report.can_play, report.backend) = (self.is_playing, can_play, backend);
        report.is_at_rest = self.is_playing && self.stepped.is_none() && slots.iter().all(|slot| slot.is_settled);
        // While other panes work, one that prepares says so in its own label.
        report.activity = slots[0].activity.clone().filter(|_| slots.iter().all(|slot| slot.activity.is_some()));
        report.worked_ahead = slots.iter().find_map(|slot| slot.progress.worked_ahead);
        report.share_of_real_time = self.share_of_real_time;
        if report.outline() != before {
            self.shared.context.request_repaint();
        }
    }
}
