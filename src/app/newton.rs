//! The Newton view: one solve with a line search and one without, side by side, iteration by iteration.

use super::Report;
use super::task::{Reporter, Task};
use crate::fem::{Iterate, Outcome};
use crate::frame::{Frame, format_number};
use crate::mesh::Bounds;
use crate::render::Pane;
use crate::scene::{Scene, Solver};
use crate::world::{ModelCache, World};
use eframe::egui;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const SOLVE_NAMES: [&str; 2] = ["With line search", "Full steps"];

/// How long each iteration shows while playing.
const ITERATION_TIME: Duration = Duration::from_millis(700);

/// An iterate of one of the two solves, with its picture.
struct Snapshot {
    solve: usize,
    iterate: Iterate,
    pane: Pane,
}

#[derive(Clone)]
struct Problem {
    scene: Arc<Scene>,
    body: usize,
    time: f64,
}

#[derive(Default)]
pub struct NewtonView {
    /// What the latest solves are of.
    problem: Option<Problem>,
    task: Option<Task<Result<Snapshot, String>>>,
    /// The iterates of the latest solves, until they reach the iteration that is shown and replace `solves`.
    pending: Option<[Vec<Snapshot>; 2]>,
    solves: [Vec<Snapshot>; 2],
    /// Why there is nothing to show.
    pub error: Option<String>,
    /// The iteration that is shown.
    pub iteration: usize,
    /// While playing, when the next iteration is due.
    next_due: Option<Instant>,
    /// The panes of that iteration. They are cached, since the view redraws whenever it gets new ones.
    panes: Option<Arc<Vec<Pane>>>,
}

impl NewtonView {
    pub fn iterates(&self, solve: usize) -> impl Iterator<Item = &Iterate> {
        self.solves[solve].iter().map(|snapshot| &snapshot.iterate)
    }

    /// The last iteration of the longer solve.
    pub fn last_iteration(&self) -> usize {
        self.solves.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(1)
    }

    pub fn is_solving(&self) -> bool {
        self.task.is_some()
    }

    /// Pauses on this iteration.
    pub fn show(&mut self, iteration: usize) {
        self.iteration = iteration.min(self.last_iteration());
        self.next_due = None;
        self.panes = None;
    }

    pub fn play(&mut self, is_playing: bool) {
        let starts_over = is_playing && self.iteration == self.last_iteration();
        self.show(if starts_over { 0 } else { self.iteration });
        self.next_due = is_playing.then(|| Instant::now() + ITERATION_TIME);
    }

    /// Takes in new iterates, and starts again if the problem has changed. If `body` is not of finite elements, the
    /// first that is stands in for it.
    pub fn update(
        &mut self,
        scene: &Arc<Scene>,
        body: usize,
        time: f64,
        model_cache: &Arc<ModelCache>,
        context: &egui::Context,
    ) {
        self.receive();
        let is_fem = |body: &usize| scene.bodies[*body].solver == Solver::Fem;
        let body = [body].into_iter().chain(0..scene.bodies.len()).find(is_fem).unwrap_or(body);
        let is_same = |old: &Problem| Arc::ptr_eq(&old.scene, scene) && old.body == body && old.time == time;
        // During a drag, each solve gets as far as the iteration that is shown before the next one starts.
        if !self.problem.as_ref().is_some_and(is_same) && self.pending.is_none() {
            let problem = self.problem.insert(Problem { scene: scene.clone(), body, time }).clone();
            let model_cache = model_cache.clone();
            self.pending = Some(Default::default());
            self.task = Some(Task::stream("newton view", context, move |reporter| {
                if let Err(cause) = solve(problem, model_cache, reporter) {
                    reporter.send(Err(cause));
                }
            }));
        }
        if self.next_due.is_some_and(|due| Instant::now() >= due) {
            self.show(self.iteration + 1);
            let has_more = self.iteration < self.last_iteration() || self.is_solving();
            self.next_due = has_more.then(|| Instant::now() + ITERATION_TIME);
        }
        if let Some(due) = self.next_due {
            context.request_repaint_after(due.saturating_duration_since(Instant::now()));
        }
    }

    fn receive(&mut self) {
        // Asked before the results are taken, so that none comes between.
        let is_running = self.task.as_ref().is_some_and(Task::is_running);
        while let Some(result) = self.task.as_ref().and_then(Task::poll) {
            match result {
                Ok(snapshot) => {
                    let solve = &mut self.pending.as_mut().unwrap_or(&mut self.solves)[snapshot.solve];
                    if solve.len() <= self.iteration {
                        self.panes = None;
                    }
                    solve.push(snapshot);
                }
                Err(cause) => {
                    self.error = Some(cause);
                    self.solves = Default::default();
                    self.pending = None;
                    self.panes = None;
                }
            }
        }
        if !is_running {
            self.task = None;
        }
        let has_ended = |solve: &Vec<Snapshot>| solve.last().is_some_and(|last| last.iterate.direction.is_empty());
        let is_enough = |solve: &Vec<Snapshot>| solve.len() > self.iteration || has_ended(solve) || !is_running;
        if let Some(solves) = self.pending.take_if(|solves| solves.iter().all(is_enough)) {
            self.solves = solves;
            self.error = None;
            self.panes = None;
            self.iteration = self.iteration.min(self.last_iteration());
        }
    }

    /// Changes the report so that the view draws the iterates, and the transport bar steps through them.
    pub fn present(&mut self, report: &mut Report) {
        report.is_playing = self.next_due.is_some();
        report.is_at_rest = false;
        report.can_play = self.last_iteration() > 0;
        let [Some(solution), Some(_)] = self.solves.each_ref().map(|solve| solve.last()) else { return };
        // The camera is fitted to the solution, so that it stays still from one iteration to the next.
        let pane = |solve: &Vec<Snapshot>| Pane {
            reach: solution.pane.reach,
            ..solve[self.iteration.min(solve.len() - 1)].pane.clone()
        };
        report.shown = self.panes.get_or_insert_with(|| Arc::new(self.solves.iter().map(pane).collect())).clone();
    }
}

/// Iterates the two solves in turns, until they end or the task is cancelled.
fn solve(
    problem: Problem,
    model_cache: Arc<ModelCache>,
    reporter: &Reporter<Result<Snapshot, String>>,
) -> Result<(), String> {
    let Problem { scene, body, time } = problem;
    let world = World::unrefined(scene.clone(), model_cache).map_err(|error| error.message)?;
    let mut solves = world.newton_walks(body, time)?;
    let empty = Frame { colliders: Default::default(), rigid: Default::default(), notes: Vec::new(), ..world.frame() };
    for number in 0.. {
        let iterates: Vec<_> = (0..2).filter_map(|solve| Some((solve, solves[solve].next()?))).collect();
        if iterates.is_empty() || reporter.is_cancelled() {
            break;
        }
        for (solve, iterate) in iterates {
            let frame = Frame { bodies: vec![iterate.frame.clone()], ..empty.clone() };
            let channel = scene.view.channel().filter(|channel| channel.field != crate::frame::DIFFERENCE);
            let mut pane = Pane::new(Some(SOLVE_NAMES[solve].into()), frame, Bounds::EMPTY, channel)?;
            pane.reach = iterate.frame.state.skin().bounds.union(pane.paints[0].bounds);
            pane.reach = scene.view.corners.map_or(pane.reach, Bounds::of);
            pane.readings = vec![caption(number, &iterate)];
            pane.steps = arrows(&iterate)?;
            pane.colors = vec![scene.bodies[body].color];
            reporter.send(Ok(Snapshot { solve, iterate, pane }));
        }
    }
    Ok(())
}

fn caption(number: usize, iterate: &Iterate) -> String {
    match iterate.outcome {
        Outcome::Step { length, is_projected } => {
            let share =
                if length == 1.0 { "the whole".into() } else { format!("1/{} of the", format_number(length.recip())) };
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

/// The search direction at the nodes that carry the surface: each one's position, and its move in a full step.
fn arrows(iterate: &Iterate) -> Result<Vec<[glam::DVec3; 2]>, String> {
    let state = &iterate.frame.state;
    let mut nodes = state.carriers();
    nodes.sort_unstable();
    nodes.dedup();
    let arrow = |(&node, moved): (&u32, glam::DVec3)| {
        Some([state.mesh().points[node as usize] + moved, *iterate.direction.get(node as usize)?])
    };
    Ok(nodes.iter().zip(state.displacements(&nodes)?).filter_map(arrow).collect())
}
