//! The worker's loop: takes jobs, steps the worlds in time with the clock, and publishes their frames.

use super::{Activity, Job, PATIENCE, Shared};
use crate::app::session::Revision;
use crate::body::Watch;
use crate::frame::{BodyFrame, Convergence};
use crate::study;
use crate::sync::lock;
use crate::world::{self, Backend, Command, Workshop, World};
use rayon::prelude::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The seconds over which the share of real time is averaged.
const SMOOTHING: f64 = 0.3;

pub struct Engine {
    worlds: Vec<World>,
    workshop: Arc<Workshop>,
    revision: Revision,
    shared: Arc<Shared>,
    is_playing: bool,
    was_stopped: bool,
    /// Whether the present frame has yet to answer the scene.
    is_unsolved: bool,
    jobs_taken: u64,
}

impl Engine {
    pub(super) fn new(worlds: Vec<World>, workshop: Arc<Workshop>, revision: Revision, shared: Arc<Shared>) -> Self {
        let worlds = worlds.into_iter().map(World::with_timeline).collect();
        Self {
            worlds,
            workshop,
            revision,
            shared,
            is_playing: false,
            was_stopped: false,
            is_unsolved: true,
            jobs_taken: 0,
        }
    }

    pub fn run(mut self, inbox: &Receiver<Job>) {
        self.show();
        let (mut due, mut stepped) = (Instant::now(), Instant::now());
        loop {
            self.work_ahead(self.wants_frames().then_some(due));
            let first = match self.wants_frames() {
                true => inbox.recv_timeout(due.saturating_duration_since(Instant::now())),
                false => inbox.recv().inspect(|_| stepped = Instant::now()).map_err(RecvTimeoutError::from),
            };
            if let Err(RecvTimeoutError::Disconnected) = first {
                return;
            }
            let mut jobs = first.into_iter().chain(inbox.try_iter()).collect::<Vec<_>>().into_iter().peekable();
            while let Some(job) = jobs.next() {
                self.jobs_taken += 1;
                // The newest pointer position wins.
                if !matches!(
                    (&job, jobs.peek()),
                    (Job::Edit(_), Some(Job::Edit(_))) | (Job::Grab(_, Some(_)), Some(Job::Grab(_, Some(_))))
                ) {
                    self.take(job);
                }
            }
            let has_started = lock(&self.shared.report).has_started;
            if self.wants_frames() && has_started && Instant::now() >= due {
                let period = Duration::from_secs_f64(self.worlds[0].scene().world.fps.recip().min(60.0));
                due = (due + period).max(Instant::now() + period / 2);
                self.play_on();
                let passed = std::mem::replace(&mut stepped, Instant::now()).elapsed().as_secs_f64();
                let (share, weight) = ((period.as_secs_f64() / passed).min(2.0), (passed / SMOOTHING).clamp(0.1, 1.0));
                self.shared.publish(|report| report.share_of_real_time += weight * (share - report.share_of_real_time));
            } else if self.is_unsolved {
                self.command(Command::Settle);
            }
            let can_play = self.can_play();
            self.is_playing &= can_play;
            self.shared.publish(|report| {
                (report.jobs_done, report.is_playing, report.can_play) = (self.jobs_taken, self.is_playing, can_play);
                report.is_at_rest = self.is_playing && !self.wants_frames();
            });
        }
    }

    /// Uses the time until `due`, or until the next job. It goes on for a moment even if a frame is due.
    fn work_ahead(&mut self, due: Option<Instant>) {
        while self.shared.jobs_sent.load(Relaxed) == self.jobs_taken {
            let share = rayon::scope(|_| self.worlds.iter_mut().find_map(World::work_ahead));
            if std::mem::replace(&mut lock(&self.shared.report).worked_ahead, share) != share {
                self.shared.context.request_repaint();
            }
            if share.is_none() || due.is_some_and(|due| Instant::now() >= due) {
                break;
            }
        }
    }

    fn can_play(&self) -> bool {
        self.worlds.iter().any(|world| world.is_dynamic() || world.scene().last_key_time() > 0.0)
    }

    /// Bodies that have come to rest cost nothing until something disturbs them.
    fn wants_frames(&self) -> bool {
        let is_at_rest =
            self.worlds.iter().any(World::is_dynamic) && !self.worlds[0].scene().world.loops && self.is_at_end();
        self.is_playing && !is_at_rest
    }

    fn is_at_end(&self) -> bool {
        let world = &self.worlds[0];
        match world.scene().world.loops {
            true => world.index() >= world.scene().last_frame(),
            false => self.worlds.iter().all(World::is_settled),
        }
    }

    fn play_on(&mut self) {
        self.command(if self.is_at_end() { Command::Reset } else { Command::Step });
        self.is_playing &=
            self.worlds[0].scene().world.loops || self.worlds.iter().any(World::is_dynamic) || !self.is_at_end();
    }

    fn take(&mut self, job: Job) {
        // What a failure has stopped goes on when the user tries something else.
        self.is_playing |= matches!(job, Job::Edit(_) | Job::Reset) && std::mem::take(&mut self.was_stopped);
        match job {
            Job::Edit(revision) => self.edit(*revision),
            Job::Grab(name, handle) => {
                // A variant of another shape may have nothing there to hold.
                self.worlds
                    .iter_mut()
                    .for_each(|world| drop(world.apply(Command::Grab(name.clone(), handle.clone()), &())));
                self.is_unsolved = true;
            }
            Job::ComputeOn(backend) => self.compute_on(backend),
            Job::Play(is_playing) => self.is_playing = is_playing,
            Job::Step | Job::Back => {
                self.is_playing = false;
                let back = Command::Rewind(
                    ((self.worlds[0].time() * self.worlds[0].scene().world.fps - 1e-6).ceil() as usize)
                        .saturating_sub(1),
                );
                self.command(if matches!(job, Job::Step) { Command::Nudge } else { back });
            }
            Job::Cancel => (self.is_playing, self.is_unsolved) = (false, false),
            Job::Reset => self.command(Command::Reset),
        }
    }

    fn compute_on(&mut self, backend: Backend) {
        let revision = self.revision.clone();
        self.workshop.set_backend(backend);
        if let Err(error) = self.give(&revision) {
            self.workshop.set_backend(Backend::Auto);
            *lock(&self.shared.rejection) = Some((error.to_string(), revision));
        }
        self.shared.publish(|report| report.backend = self.workshop.backend());
    }

    fn edit(&mut self, revision: Revision) {
        self.is_unsolved = true;
        lock(&self.shared.report).activity =
            Some(Activity { task: "Preparing the mesh".into(), share: None, since: Instant::now() });
        let (could_play, outcome) = (self.can_play(), self.give(&revision));
        self.is_playing |= !could_play && self.worlds.iter().any(World::is_dynamic);
        lock(&self.shared.report).activity = None;
        match outcome {
            Ok(()) => self.revision = revision,
            Err(error) => {
                // Some of the variants may have taken it already.
                let accepted = self.revision.clone();
                let error = self.give(&accepted).err().unwrap_or(error);
                *lock(&self.shared.rejection) = Some((error.to_string(), accepted));
            }
        }
    }

    fn give(&mut self, revision: &Revision) -> Result<(), study::Error> {
        if revision.setups.len() != self.worlds.len() {
            self.worlds =
                study::worlds(&revision.setups, &self.workshop)?.into_iter().map(World::with_timeline).collect();
        }
        self.worlds.iter_mut().zip(&revision.setups).try_for_each(|(world, setup)| {
            world.apply(Command::Edit(setup.scene.clone()), &()).map_err(|error| study::Error::explain(error, setup))
        })?;
        lock(&self.shared.report).constants = Arc::new(self.worlds.iter().map(World::constants).collect());
        Ok(())
    }

    /// Gives all worlds the command, side by side, and shows the result.
    fn command(&mut self, command: Command) {
        let (start, shared, jobs_taken) = (Instant::now(), &*self.shared, self.jobs_taken);
        let apply = |(pane, world): (usize, &mut World)| {
            world.apply(command.clone(), &Onlooker { shared, pane, jobs_taken, start, shown: Mutex::new(start) })
        };
        let outcomes: Vec<_> = rayon::scope(|_| self.worlds.par_iter_mut().enumerate().map(apply).collect());
        let seconds = start.elapsed().as_secs_f64();
        self.is_unsolved = outcomes.contains(&Err(world::Error::Interrupted));
        let failure = outcomes.into_iter().zip(&self.revision.setups).find_map(|(outcome, setup)| {
            let variant = setup.name.as_ref().map(|name| format!("In variant `{name}`, ")).unwrap_or_default();
            match outcome.err()? {
                world::Error::Input(fault) => {
                    Some(format!("{variant}{}: {}.", setup.document.spell(&fault.at), fault.message))
                }
                world::Error::Failed(cause) => Some(format!("{variant}{cause}.")),
                world::Error::Interrupted => None,
            }
        });
        self.was_stopped = failure.is_some() && (std::mem::take(&mut self.is_playing) || self.was_stopped);
        let failure = self.show().or(failure);
        if failure.is_none() && !self.is_unsolved {
            self.record(matches!(command, Command::Reset));
        }
        self.shared.publish(|report| {
            let weight = if report.is_playing { 0.15 } else { 1.0 };
            report.seconds_per_frame += weight * (seconds - report.seconds_per_frame);
            (report.failure, report.activity, report.has_started) = (failure, None, true);
        });
    }

    fn record(&self, starts_over: bool) {
        let super::Report { panes, mut records, .. } = lock(&self.shared.report).clone();
        let own = Arc::make_mut(&mut records);
        own.truncate(if starts_over || own.len() != panes.len() { 0 } else { panes.len() });
        own.resize_with(panes.len(), Default::default);
        for ((record, pane), world) in own.iter_mut().zip(&*panes).zip(&self.worlds) {
            record.add(&pane.frame, |body| world.scene().plots.iter().any(|plot| plot.measures(body)));
        }
        self.shared.publish(|report| report.records = records);
    }

    /// Publishes the worlds' frames, or says why it could not.
    fn show(&self) -> Option<String> {
        let panes = self.worlds.iter().zip(&self.revision.setups).map(|(world, setup)| study::pane(world, setup));
        panes.collect::<Result<_, _>>().map(|panes| self.shared.publish(|report| report.panes = Arc::new(panes))).err()
    }
}

/// Watches one world's solve.
struct Onlooker<'a> {
    shared: &'a Shared,
    pane: usize,
    jobs_taken: u64,
    start: Instant,
    shown: Mutex<Instant>,
}

impl Onlooker<'_> {
    fn is_due(&self) -> bool {
        let mut shown = lock(&self.shown);
        let is_due = shown.elapsed() > PATIENCE;
        if is_due {
            *shown = Instant::now();
        }
        is_due
    }
}

impl Watch for Onlooker<'_> {
    fn progress(&self, _: Convergence, iterate: &dyn Fn() -> BodyFrame) {
        if !self.is_due() {
            return;
        }
        let (body, pane) = (iterate(), lock(&self.shared.report).panes.get(self.pane).cloned());
        let Some(pane) = pane.and_then(|pane| pane.with_body(body)) else { return };
        self.shared.publish(|report| Arc::make_mut(&mut report.panes)[self.pane] = pane);
    }

    fn preparing(&self, task: &str, share: f64) {
        if self.is_due() {
            self.shared.publish(|report| {
                report.activity = Some(Activity { task: task.into(), share: Some(share), since: self.start })
            });
        }
    }

    fn wants_stop(&self) -> bool {
        self.shared.jobs_sent.load(Relaxed) > self.jobs_taken && self.start.elapsed() > PATIENCE
    }
}
