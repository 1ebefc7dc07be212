//! Bodies that are solved together, over one vector of unknowns: the nodes of each in turn.

use super::colliders::{Instant, Sweep};
use super::contacts::{Contacts, Coupling};
use super::hard::{Finder, HardContacts, Participant};
use super::part::Part;
use super::problem::Problem;
use super::state::State;
use super::terms::PointContact;
use crate::body::Conditions;
use crate::collision::SurfacePoint;
use crate::contact::characteristic_speed;
use crate::frame::Convergence;
use crate::solve::{Continuation, Method, Minimiser, Nodes, Objective, Point, StepControl};
use glam::DVec3;
use std::ops::Range;
use std::sync::Arc;

/// What the solves of a system hand on to each other. A clone repeats the original's solves exactly.
#[derive(Clone)]
pub struct Solver {
    /// Those of each body.
    parts: Vec<Arc<Nodes>>,
    pub nodes: Arc<Nodes>,
    pub continuation: Continuation,
    /// For a body that is stepped alone.
    pub control: StepControl,
}

impl Solver {
    pub fn is_shared(&self) -> bool {
        self.parts.len() > 1
    }
}

pub struct System<'a> {
    pub(super) parts: Vec<&'a mut Part>,
    /// The nodes of each.
    pub(super) ranges: Vec<Range<usize>>,
    pub(super) solver: &'a mut Solver,
    /// Bodies that its own meet, and that stand still. They are numbered after those.
    pub(super) bystanders: Vec<&'a Part>,
    /// Each two that have no hard contact although both are hard, in ascending order.
    pub excluded: Vec<[usize; 2]>,
    /// The two that pressed each other hardest in the latest solve. They may be one.
    pub(super) most_pressed: Option<[usize; 2]>,
}

/// The states of a system's bodies, to go back to.
pub struct States(pub(super) Vec<Arc<State>>);

impl<'a> System<'a> {
    /// Goes on with the `solver` if that was last used for these very bodies.
    pub(super) fn new(parts: Vec<&'a mut Part>, solver: &'a mut Option<Solver>) -> Self {
        let own: Vec<Arc<Nodes>> = parts.iter().map(|part| part.model.nodes.clone()).collect();
        let method = parts.iter().map(|part| part.method).find(|&method| method == Method::Newton).unwrap_or_default();
        solver.take_if(|solver| {
            solver.continuation.minimiser.method != method
                || !solver.parts.iter().map(Arc::as_ptr).eq(own.iter().map(Arc::as_ptr))
        });
        let mut end = 0;
        let range = |nodes: &Arc<Nodes>| {
            end += nodes.count();
            end - nodes.count()..end
        };
        let ranges = own.iter().map(range).collect();
        let solver = solver.get_or_insert_with(|| {
            let nodes = Nodes::join(&own);
            let continuation = Continuation::new(Minimiser::new(&nodes, method));
            Solver { parts: own, nodes, continuation, control: StepControl::default() }
        });
        Self { parts, ranges, solver, bystanders: Vec::new(), excluded: Vec::new(), most_pressed: None }
    }

    /// From here on, the work that the bodies report.
    pub fn start_counting(&mut self) {
        self.solver.continuation.minimiser.convergence = Convergence::default();
    }

    pub fn states(&self) -> States {
        States(self.parts.iter().map(|part| part.state.clone()).collect())
    }

    pub fn restore(&mut self, states: &States) {
        self.parts.iter_mut().zip(&states.0).for_each(|(part, state)| part.state = state.clone());
    }

    pub(super) fn displacements(&self) -> Arc<[DVec3]> {
        self.parts.iter().map(|part| part.state.u.as_slice()).collect::<Vec<_>>().concat().into()
    }

    /// Its own, and then the bystanders.
    pub(super) fn all_parts(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().map(|part| &**part).chain(self.bystanders.iter().copied())
    }

    pub(super) fn body_of(&self, node: usize) -> usize {
        self.ranges.partition_point(|range| range.end <= node)
    }

    /// Of these problems, one for each body, with no inertia and no contact.
    pub(super) fn static_objective(&self, problems: &[Problem]) -> Objective {
        let mut objective = Objective::new(self.solver.nodes.clone());
        for (problem, range) in problems.iter().zip(&self.ranges) {
            problem.add_to(&mut objective, range.start, problem.elasticity());
        }
        objective
    }

    /// For each body that has colliders, from the displacements `start` until its own end.
    pub(super) fn sweeps<'b>(
        &self,
        conditions: &'b [Arc<Conditions>],
        problems: &'b [Problem],
        start: &'b [DVec3],
        ends: &[Instant],
    ) -> Vec<Option<Sweep<'b>>> {
        let sweep = |(body, part): (usize, &&mut Part)| {
            let around = part.surroundings(&conditions[body].colliders)?;
            Some(Sweep::new(&problems[body], self.ranges[body].start, start, around, ends[body]))
        };
        self.parts.iter().enumerate().map(sweep).collect()
    }

    /// For a solve of `objective` over `step` seconds, from `start`, that is guessed to finish at `end`.
    pub(super) fn contacts<'b>(
        &self,
        sweeps: &'b [Option<Sweep<'b>>],
        couplings: &'b [Coupling],
        (objective, step): (&Objective, f64),
        start: &Arc<[DVec3]>,
        end: &[DVec3],
    ) -> Contacts<'b> {
        let mesh = |body: usize| self.parts[body].model.collision_mesh();
        let nodes = |(body, point): (usize, SurfacePoint), sign: f64| {
            mesh(body).nodes_of(&point).map(move |(node, share)| (self.ranges[body].start + node, sign * share))
        };
        let point = |&Coupling { constraint, first, second }: &Coupling| PointContact {
            stencil: nodes(first, 1.0).chain(second.into_iter().flat_map(|second| nodes(second, -1.0))).collect(),
            constraint,
            spacing: mesh(first.0).spacing.min(mesh(second.unwrap_or(first).0).spacing),
        };
        let mut excluded: Vec<_> = self.excluded.iter().copied().chain(self.forced_pairs()).collect();
        excluded.sort_unstable();
        let participant = |(body, part): (usize, &Part)| Participant {
            identity: part.identity(),
            mesh: part.model.collision_mesh().clone(),
            first: self.ranges.get(body).map(|range| range.start),
            start: part.surface_points(),
            mu: part.law().mu,
            speed: characteristic_speed(part.model.collision_mesh().size, part.conditions.gravity),
            is_hard: part.is_hard(),
            meets_itself: part.meets_itself && body < self.parts.len() && !excluded.contains(&[body; 2]),
            inverted: part.inverted_vertices(),
            colliders: sweeps.get(body).and_then(Option::as_ref).map_or_else(Vec::new, Sweep::hard_colliders),
        };
        let participants = self.all_parts().enumerate().map(participant).collect();
        let finder = Finder::new(participants, excluded, objective, step);
        let past = self.parts.iter().flat_map(|part| part.state.contacts.multipliers.iter().copied()).collect();
        let hard = HardContacts::new(finder, past, start.clone(), end, step.is_finite());
        Contacts::find(sweeps, couplings, couplings.iter().map(point).collect(), hard, start.clone(), end)
    }
}

/// A solve's outcome, from which each body takes its part.
pub(super) struct Outcome<'a> {
    pub problems: &'a [Problem],
    pub objective: &'a Objective,
    pub point: &'a Point,
    pub convergence: Convergence,
}

impl Outcome<'_> {
    /// The state of one body at `time`, as yet unsolved and with no contacts and no motion.
    pub fn state(&self, body: usize, nodes: Range<usize>, part: &Part, time: f64) -> State {
        let first: usize = self.problems[..body].iter().map(|problem| problem.constraints.len()).sum();
        let mut problem = self.problems[body].clone();
        let strain = self.point.strains[body];
        let held = first..first + problem.constraints.len();
        // A solve that was stopped on its way has not taken the targets to their end.
        for (own, shared) in problem.constraints.iter_mut().zip(&self.objective.constraints[held.clone()]) {
            own.target = shared.target;
        }
        State {
            conditions: part.conditions.clone(),
            time,
            problem,
            u: self.point.u[nodes].to_vec(),
            strain,
            reactions: self.point.reactions[held].to_vec(),
            noise: self.point.noise,
            solved: false,
            convergence: Convergence { inverted: strain.inverted, ..self.convergence },
            tangled_energy: 0.0,
            contacts: Default::default(),
            forced_through: part.state.forced_through.clone(),
            motion: None,
        }
    }
}
