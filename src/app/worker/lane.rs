//! One pane's world, with what is noted of it. It works on threads of its own, so that it holds up no other.

use super::onlooker::Onlooker;
use super::order::{Edit, Order, Urgency, moves_alike};
use super::take::Take;
use super::{Message, Progress};
use crate::app::session::Revision;
use crate::render::Pane;
use crate::scene::Setup;
use crate::study;
use crate::sync::lock;
use crate::world::{self, Command, Pointer, TIMELINE_BUDGET, Workshop, World};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const FELT: Duration = Duration::from_millis(45);

pub struct Lane {
    pub number: usize,
    /// Tells it from the lanes of another arrangement of panes.
    pub generation: u64,
    /// It is built at the first edit.
    world: Option<World>,
    workshop: Arc<Workshop>,
    /// The last revision that the world could take.
    pub accepted: Arc<Revision>,
    /// The latest picture, and all else that the window is told.
    pub pane: Option<Arc<Pane>>,
    pub progress: Progress,
    /// Whether the present frame has yet to answer the scene, and whether that is because a solve was cut short.
    pub is_unsolved: bool,
    pub was_interrupted: bool,
    pub may_work_ahead: bool,
    /// Whether the last piece of work ahead took so long that a user would feel it.
    pub is_slow_ahead: bool,
    /// The revision that the last task could not take, and why.
    pub refused: Option<(Arc<Revision>, String)>,
    /// Whether an edit in the last task started time again.
    pub has_restarted: bool,
    take: Option<Take>,
}

impl Lane {
    pub fn new(number: usize, generation: u64, workshop: Arc<Workshop>, accepted: Arc<Revision>) -> Self {
        Self {
            number,
            generation,
            world: None,
            workshop,
            accepted,
            pane: None,
            progress: Progress::default(),
            is_unsolved: true,
            was_interrupted: false,
            may_work_ahead: false,
            is_slow_ahead: false,
            refused: None,
            has_restarted: false,
            take: None,
        }
    }

    /// Takes a world of the accepted revision.
    pub fn adopt(&mut self, world: World) {
        self.progress.constants = Arc::new(world.constants());
        self.world = Some(world.with_timeline_of(TIMELINE_BUDGET / self.accepted.setups.len()));
        self.paint();
    }

    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    fn setup(&self) -> &Setup {
        &self.accepted.setups[self.number]
    }

    /// Does the orders, then solves what they have left unsolved. `waiting` is the urgency of the orders that come since.
    pub(super) fn work(&mut self, orders: Vec<Order>, waiting: &Mutex<Urgency>, outbox: &Sender<Message>) {
        let mut watch = Onlooker::new((self.generation, self.number), waiting, outbox);
        let (mut command, mut is_redrawn, mut works_ahead) = (None, false, false);
        (self.refused, self.has_restarted) = (None, false);
        for order in orders {
            match order {
                Order::Edit(edit) => {
                    watch.announce("Preparing the mesh", None);
                    self.edit(edit);
                    is_redrawn = true;
                }
                Order::Grab(name, pointer) => self.grab(name, pointer),
                Order::ClearRecord => (self.progress.record, is_redrawn) = (Default::default(), true),
                Order::Seek(time) => {
                    let fps = self.world.as_ref().map_or(0.0, |world| world.scene().world.fps);
                    command = Some(Command::Rewind((time * fps).round() as usize));
                }
                Order::Nudge => command = Some(Command::Nudge),
                Order::Reset => command = Some(Command::Reset),
                Order::Step => (command, works_ahead) = (Some(Command::Step), !self.is_slow_ahead),
                Order::Settle => {}
                Order::Rest => (self.is_unsolved, self.was_interrupted) = (false, false),
                Order::WorkAhead => works_ahead = true,
            }
        }
        let is_only_ahead = works_ahead && command.is_none();
        match command.or((self.is_unsolved && !is_only_ahead).then_some(Command::Settle)) {
            Some(command) => {
                watch.announce("", None);
                watch.pane = self.pane.clone();
                self.command(command, &watch);
            }
            None if is_redrawn => self.paint(),
            None => {}
        }
        if works_ahead {
            let start = Instant::now();
            self.progress.worked_ahead = self.world.as_mut().and_then(World::work_ahead);
            self.is_slow_ahead = start.elapsed() > FELT;
        }
        self.may_work_ahead = !works_ahead || self.progress.worked_ahead.is_some();
    }

    fn edit(&mut self, Edit { revision, turn, is_forced, .. }: Edit) {
        let setup = &revision.setups[self.number];
        let Some(world) = &mut self.world else {
            let _turn = lock(&turn);
            match study::worlds(std::slice::from_ref(setup), &self.workshop) {
                Ok(mut worlds) => {
                    self.accepted = revision;
                    self.adopt(worlds.remove(0));
                }
                Err(error) => self.refused = Some((revision, error.to_string())),
            }
            return;
        };
        let old = self.accepted.setups[self.number].scene.clone();
        if !is_forced && moves_alike(&old, &setup.scene) {
            self.accepted = revision;
            return;
        }
        let (_turn, before) = (lock(&turn), world.index());
        match world.apply(Command::Edit(setup.scene.clone()), &()) {
            Ok(()) => self.accepted = revision,
            Err(error) => {
                let error = world.apply(Command::Edit(old), &()).err().unwrap_or(error);
                self.refused = Some((revision.clone(), study::Error::explain(error, setup).to_string()));
            }
        }
        self.has_restarted |= before > 0 && world.time() == 0.0;
        self.progress.constants = Arc::new(world.constants());
        self.is_unsolved = true;
    }

    fn grab(&mut self, name: String, pointer: Option<Pointer>) {
        let Some(world) = &mut self.world else { return };
        let (now, fps) = (world.time(), world.scene().world.fps);
        let has_inertia = world.scene().source_of(&name).is_some_and(|body| world.scene().bodies[body].is_dynamic());
        let pointer = match pointer {
            Some(pointer) if has_inertia => {
                let take = self.take.take().filter(|take| take.body == name && take.span[0] <= now);
                let take = self.take.insert(take.unwrap_or_else(|| Take::start(&name, &pointer, now)));
                Some(take.follow(&pointer, now, (world.index() + 1) as f64 / fps))
            }
            Some(pointer) => Some(pointer),
            None => {
                self.progress.take = self.take.take().and_then(|take| take.end(now)).map(Arc::new);
                None
            }
        };
        // A variant of another shape may have nothing there to hold.
        drop(world.apply(Command::Grab(name, pointer), &()));
        self.is_unsolved = true;
    }

    fn command(&mut self, command: Command, watch: &Onlooker) {
        let Some(world) = &mut self.world else { return };
        let (start, span) = (Instant::now(), world.span());
        let is_replay = matches!(command, Command::Rewind(index) if index >= span[0]);
        let outcome = world.apply(command.clone(), watch);
        let (seconds, setup) = (start.elapsed().as_secs_f64(), &self.accepted.setups[self.number]);
        self.was_interrupted = outcome == Err(world::Error::Interrupted);
        self.is_unsolved = self.was_interrupted;
        let variant = setup.name.as_ref().map(|name| format!("In variant `{name}`, ")).unwrap_or_default();
        self.progress.failure = outcome.err().and_then(|error| match error {
            world::Error::Input(fault) => {
                Some(format!("{variant}{}: {}.", setup.document.spell(&fault.at), fault.message))
            }
            world::Error::Failed(cause) => Some(format!("{variant}{cause}.")),
            world::Error::Interrupted => None,
        });
        if !is_replay && !self.was_interrupted {
            let weight = if matches!(command, Command::Step) { 0.15 } else { 1.0 };
            self.progress.seconds += weight * (seconds - self.progress.seconds);
        }
        if matches!(command, Command::Reset) || self.has_restarted {
            self.progress.record = Default::default();
        }
        self.progress.has_started = true;
        self.paint();
        let is_answer = self.progress.failure.is_none() && !self.was_interrupted;
        if let Some(pane) = self.pane.as_ref().filter(|_| is_answer && !is_replay) {
            let plots = &self.accepted.setups[self.number].scene.plots;
            self.progress.record.add(&pane.frame, |body| plots.iter().any(|plot| plot.measures(body)));
        }
    }

    fn paint(&mut self) {
        let Some(world) = &self.world else { return };
        let [first, last] = world.span().map(|index| index as f64 / world.scene().world.fps);
        self.progress.span = [if world.is_dynamic() { first } else { 0.0 }, last.max(world.time())];
        match study::pane(world, self.setup()) {
            Ok(pane) => {
                let bodies = pane.frame.bodies.iter().filter(|_| self.accepted.setups.len() > 1);
                self.progress.volume_changes = bodies.map(|body| study::volume_change(&*body.state)).collect();
                self.pane = Some(pane.into());
            }
            Err(cause) => self.progress.failure = Some(cause),
        }
    }
}
