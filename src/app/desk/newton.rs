//! The Newton view: one solve with a line search and one without, side by side, iteration by iteration.

use crate::app::{Action, Report};
use crate::fem::{Iterate, Outcome};
use crate::frame::{Frame, figure};
use crate::mesh::Bounds;
use crate::render::Pane;
use crate::scene::{Scene, Setup, Solver};
use crate::world::{Workshop, World};
use eframe::egui;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::{Duration, Instant};

pub const WALKS: [&str; 2] = ["With line search", "Full steps"];

/// How long each iteration shows while playing.
const BEAT: Duration = Duration::from_millis(700);

/// An iterate, with its picture.
type Stop = (Iterate, Pane);

#[derive(Default)]
pub struct Newton {
    /// The scene, body and time of the latest solves.
    asked: Option<(Arc<Scene>, usize, f64)>,
    /// Their iterates as they come, each with the number of its walk. Dropping this stops them.
    inbox: Option<Receiver<Result<(usize, Stop), String>>>,
    /// What has come, until it is enough to take the place of `walks`.
    coming: Option<[Vec<Stop>; 2]>,
    walks: [Vec<Stop>; 2],
    /// Why there is nothing to show.
    pub obstacle: Option<String>,
    /// The iteration that is shown.
    pub number: usize,
    /// While playing, when the next one is.
    due: Option<Instant>,
    shown: Option<Arc<Vec<Pane>>>,
}

impl Newton {
    pub fn iterates(&self, walk: usize) -> impl Iterator<Item = &Iterate> {
        self.walks[walk].iter().map(|stop| &stop.0)
    }

    /// The last iteration of the longer walk.
    pub fn last(&self) -> usize {
        self.walks.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(1)
    }

    pub fn is_working(&self) -> bool {
        self.inbox.is_some()
    }

    pub(super) fn go_to(&mut self, number: usize) {
        (self.number, self.due, self.shown) = (number.min(self.last()), None, None);
    }

    /// The keys and buttons for time step through the iterations instead. Returns whether this was one of them.
    pub fn takes(&mut self, action: &Action) -> bool {
        match action {
            Action::Step => self.go_to(self.number + 1),
            Action::Back => self.go_to(self.number.saturating_sub(1)),
            Action::Reset => self.go_to(0),
            Action::Play(is_playing) => {
                self.go_to(if *is_playing && self.number == self.last() { 0 } else { self.number });
                self.due = is_playing.then(|| Instant::now() + BEAT);
            }
            _ => return false,
        }
        true
    }

    /// Takes in new iterates, and starts again if the problem is another.
    pub(super) fn follow(
        &mut self,
        setup: &Setup,
        body: usize,
        time: f64,
        workshop: &Arc<Workshop>,
        context: &egui::Context,
    ) {
        self.receive();
        let (scene, is_fem) = (&setup.scene, |body: &usize| setup.scene.bodies[*body].solver == Solver::Fem);
        let body = [body].into_iter().chain(0..scene.bodies.len()).find(is_fem).unwrap_or(body);
        let is_same = |old: &(Arc<Scene>, usize, f64)| Arc::ptr_eq(&old.0, scene) && (old.1, old.2) == (body, time);
        // During a drag, each solve gets as far as the iteration that is shown before the next one starts.
        if !self.asked.as_ref().is_some_and(is_same) && self.coming.is_none() {
            let (sender, inbox) = channel();
            (self.asked, self.inbox) = (Some((scene.clone(), body, time)), Some(inbox));
            self.coming = Some(Default::default());
            let (scene, workshop, context) = (scene.clone(), workshop.clone(), context.clone());
            std::thread::spawn(move || {
                walk(scene, workshop, body, time, &sender, &context)
                    .unwrap_or_else(|cause| drop(sender.send(Err(cause))));
                drop(sender);
                context.request_repaint();
            });
        }
        if self.due.is_some_and(|due| Instant::now() >= due) {
            self.go_to(self.number + 1);
            self.due = (self.number < self.last() || self.is_working()).then(|| Instant::now() + BEAT);
        }
        self.due.iter().for_each(|due| context.request_repaint_after(due.saturating_duration_since(Instant::now())));
    }

    fn receive(&mut self) {
        while let Some(inbox) = &self.inbox {
            match inbox.try_recv() {
                Ok(Ok((walk, stop))) => {
                    let walk = &mut self.coming.as_mut().unwrap_or(&mut self.walks)[walk];
                    self.shown.take_if(|_| walk.len() <= self.number);
                    walk.push(stop);
                }
                Ok(Err(cause)) => {
                    (self.obstacle, self.walks, self.coming, self.shown) = (Some(cause), Default::default(), None, None)
                }
                Err(TryRecvError::Disconnected) => self.inbox = None,
                Err(TryRecvError::Empty) => break,
            }
        }
        let has_ended = |walk: &Vec<Stop>| walk.last().is_some_and(|stop| stop.0.direction.is_empty());
        let is_enough = |walk: &Vec<Stop>| walk.len() > self.number || has_ended(walk) || self.inbox.is_none();
        if let Some(walks) = self.coming.take_if(|walks| walks.iter().all(is_enough)) {
            (self.walks, self.obstacle, self.shown) = (walks, None, None);
            self.number = self.number.min(self.last());
        }
    }

    /// Has the view draw the iterates, and the transport step through them.
    pub(super) fn present(&mut self, report: &mut Report) {
        (report.is_playing, report.is_at_rest, report.can_play) = (self.due.is_some(), false, self.last() > 0);
        if self.walks.iter().all(|walk| !walk.is_empty()) {
            let pane = |walk: &Vec<Stop>| walk[self.number.min(walk.len() - 1)].1.clone();
            // The camera takes in the answer too.
            let reach =
                |pane: Pane| Pane { reach: self.walks[0].last().map_or(pane.reach, |stop| stop.1.reach), ..pane };
            let panes = || Arc::new(self.walks.iter().map(pane).map(reach).collect());
            report.shown = self.shown.clone().unwrap_or_else(panes);
            self.shown = Some(report.shown.clone());
        }
    }
}

/// Takes the two walks in turns, until they end or nobody listens.
fn walk(
    scene: Arc<Scene>,
    workshop: Arc<Workshop>,
    body: usize,
    time: f64,
    sender: &Sender<Result<(usize, Stop), String>>,
    context: &egui::Context,
) -> Result<(), String> {
    let world = World::new(scene.clone(), workshop).map_err(|fault| fault.message)?;
    let (mut walks, stage) = (world.newton_walks(body, time)?, world.frame());
    let (colliders, rigid, notes) = Default::default();
    let stage = Frame { colliders, rigid, notes, ..stage };
    for number in 0.. {
        let iterates: Vec<_> = (0..2).filter_map(|walk| Some((walk, walks[walk].next()?))).collect();
        if iterates.is_empty() {
            break;
        }
        for (walk, iterate) in iterates {
            let frame = Frame { bodies: vec![iterate.frame.clone()], ..stage.clone() };
            let channel = scene.view.channel().filter(|channel| channel.field != crate::render::DIFFERENCE);
            let mut pane = Pane::new(Some(WALKS[walk].into()), frame, Bounds::EMPTY, channel)?;
            pane.reach = iterate.frame.state.skin().bounds.union(pane.paints[0].bounds);
            pane.reach = scene.view.corners.map_or(pane.reach, Bounds::of);
            (pane.readings, pane.steps) = (vec![caption(number, &iterate)], arrows(&iterate)?);
            pane.colors = vec![scene.bodies[body].color];
            if sender.send(Ok((walk, (iterate, pane)))).is_err() {
                return Ok(());
            }
        }
        context.request_repaint();
    }
    Ok(())
}

fn caption(number: usize, iterate: &Iterate) -> String {
    match iterate.outcome {
        Outcome::Step { length, is_projected } => {
            let share = if length == 1.0 { "the whole".into() } else { format!("1/{} of the", figure(length.recip())) };
            let hessian = if is_projected { " (Hessian projected)" } else { "" };
            format!("Iteration {number}: takes {share} step{hessian}")
        }
        Outcome::Converged if iterate.frame.status.convergence.is_some_and(|solve| solve.inverted > 0) => {
            format!("Ended at iteration {number}, with elements inside out")
        }
        Outcome::Converged => format!("Converged at iteration {number}"),
        Outcome::Failed(cause) => format!("Stopped at iteration {number}: {cause}"),
    }
}

/// The direction at the nodes that carry the surface: where each is, and where the whole step would take it.
fn arrows(iterate: &Iterate) -> Result<Vec<[glam::DVec3; 2]>, String> {
    let state = &iterate.frame.state;
    let mut nodes: Vec<u32> = state.skin().embeddings.iter().map(|embedding| embedding.nearest()).collect();
    nodes.sort_unstable();
    nodes.dedup();
    let arrow = |(&node, moved): (&u32, glam::DVec3)| {
        Some([state.mesh().points[node as usize] + moved, *iterate.direction.get(node as usize)?])
    };
    Ok(nodes.iter().zip(state.displacements(&nodes)?).filter_map(arrow).collect())
}
