//! Fitting a mesh to what acts on it: cut along its selections, graded towards clamps and colliders, and then
//! solved and refined by the estimate of its error, round after round.
//!
//! The result depends on the [`Request`] alone, so the window, the command line and the library get the same mesh.

use super::command::Error;
use super::conditions::Places;
use super::meshing::Elements;
use super::rounds::{Budget, Estimate, Quiet, Rounds, SLIGHT_ENERGY, clamp_rims};
use crate::bem::{self, BemBody};
use crate::body::{Body, Checkpoint, Conditions, Observer, SolveError};
use crate::contact::{Collider, Solid};
use crate::fem::{FemBody, Integrator, Model, Order, Region};
use crate::mesh::{Border, Bounds, Bvh, Mesh, Splitter};
use crate::scene::{BodySpec, KeyPath, Meets, Scene, Solver};
use glam::DVec3;
use std::sync::Arc;

const FINITE_ELEMENTS: Budget = Budget { cells: 30_000, enough: 1.0, aim: 0.7 };
/// The cost of a round goes as the cube of the faces, so there should be few. The solver says how many faces it takes.
const BOUNDARY_ELEMENTS: Budget = Budget { cells: usize::MAX, enough: 0.8, aim: 0.4 };
/// Linear boundary elements with this error give way to quadratic ones, even if those need a coarser copy of the surface.
const HOPELESS: f64 = 0.15;
/// How many poses are refined for.
const MOST_POSES: usize = 4;
/// Edges on a sphere that selects are this share of its radius, and those under a round collider this share of the contact's.
const EDGES_ON_SPHERE: f64 = 0.35;
const EDGES_IN_CONTACT: f64 = 0.4;

/// All that decides how a mesh is refined.
#[derive(Clone, PartialEq)]
pub(super) struct Request {
    /// With no gauges.
    body: BodySpec,
    /// Gravity and the colliders.
    surroundings: Conditions,
    /// Of the poses to refine for, in seconds and ascending. With none, the mesh is only cut.
    times: Vec<f64>,
    /// Whether those poses are solved for, and not only graded for.
    solves: bool,
}

/// A mesh that has been fitted.
pub(super) struct Refined {
    pub model: Arc<Model>,
    pub rounds: Rounds,
    /// The equilibrium at time 0, if the last round ended with it.
    pub start: Option<Checkpoint>,
}

/// A surface that has been fitted.
pub(super) struct RefinedSurface {
    pub surface: bem::Surface,
    pub elements: Option<bem::Elements>,
    pub rounds: Rounds,
    /// The body of the last round, which has its factors.
    pub body: Option<BemBody>,
}

impl Request {
    /// `None` if the mesh is to stay as it is. `is_meshed` says whether Pliant made it.
    pub fn new(body: &BodySpec, scene: &Scene, surroundings: &Conditions, is_meshed: bool) -> Option<Self> {
        // Quadratic boundary elements take a file's own faces as no more than a start.
        let is_start = body.solver == Solver::Bem && body.order() == Order::Quadratic && !body.mesh.has_cells();
        let is_open = (is_meshed || is_start) && body.resolution.is_none();
        let is_explicit = body.is_dynamic() && body.integrator == Integrator::Explicit;
        if !matches!(body.solver, Solver::Fem | Solver::Bem) || !(is_open || body.refine_at.is_some()) || is_explicit {
            return None;
        }
        let mut surroundings = surroundings.clone();
        surroundings.colliders.retain(|_| body.meets != Meets::Nothing);
        let mut times = match &body.refine_at {
            // A body that meets others cannot be solved by itself.
            _ if body.is_dynamic() || scene.has_others_for(body) => Vec::new(),
            Some(times) => times.clone(),
            None if body.solver == Solver::Fem && body.order() == Order::Linear => Vec::new(),
            None => {
                let of_colliders = surroundings.colliders.iter().flat_map(|it| &it.motion.keys).map(|key| key.time);
                let end = scene.world.duration.unwrap_or(f64::INFINITY);
                let keys = body.key_times().chain(of_colliders).filter(|time| time.is_finite());
                keys.map(|time| time.clamp(0.0, end)).chain([0.0]).collect()
            }
        };
        times.sort_by(f64::total_cmp);
        times.dedup();
        if body.refine_at.is_none() && times.len() > MOST_POSES {
            times = (0..MOST_POSES).map(|pose| times[pose * (times.len() - 1) / (MOST_POSES - 1)]).collect();
        }
        let body = BodySpec { gauges: Vec::new(), label: None, color: None, ..body.clone() };
        let solves = !times.is_empty() && (body.solver == Solver::Fem || body.order() == Order::Quadratic);
        let request = Self { body, surroundings, times, solves };
        (!request.times.is_empty() || !request.borders(Bounds::EMPTY).is_empty()).then_some(request)
    }

    /// The same with no solves. A surface is still graded, so that it can be poked at once.
    pub fn cut_only(&self) -> Self {
        let times = if self.body.solver == Solver::Fem { Vec::new() } else { self.times.clone() };
        Self { times, solves: false, ..self.clone() }
    }

    /// `at` is where the body's table is. A pose that cannot be solved for is left out, for the run itself to tell why.
    pub fn fulfil(&self, base: &Elements, at: &KeyPath, observer: &dyn Observer) -> Result<Refined, Error> {
        let analyse = |mesh: Mesh| {
            let model =
                Model::of_order(Arc::new(mesh), self.body.order()).map_err(|cause| at.key("mesh").error(cause))?;
            Ok::<_, Error>(Arc::new(base.skin.iter().fold(model, Model::wearing_anew)))
        };
        let mut model = analyse(self.graded(&base.mesh, false, at)?)?;
        let mut rounds = Rounds::default();
        if !self.solves {
            return Ok(Refined { model, rounds, start: None });
        }
        let mut bodies = Vec::new();
        loop {
            rounds.announce(observer);
            let places = Places::generated(model.mesh.clone());
            let conditions = Arc::new(places.conditions(&self.body, at, &self.surroundings)?);
            let poses;
            (bodies, poses) = self.solve(&model, &conditions, &places.regions(&self.body, at)?, &bodies, observer)?;
            let Some(excess) = rounds.judge(&model.mesh, &conditions, &poses, FINITE_ELEMENTS) else { break };
            model = analyse(excess.split(&model.mesh, &conditions))?;
        }
        let start = bodies.first().filter(|_| self.times[0] == 0.0).map(FemBody::checkpoint);
        Ok(Refined { model, rounds, start })
    }

    /// The same for boundary elements. If linear ones are not enough, quadratic ones come before more faces.
    pub fn fulfil_surface(&self, base: &Mesh, at: &KeyPath, observer: &dyn Observer) -> Result<RefinedSurface, Error> {
        use bem::Elements::{Linear, Quadratic};
        let refuse = |cause| at.key("mesh").error(cause);
        let mut parameters = self.body.boundary_parameters();
        let mut mesh = base.clone();
        mesh.listing = base.listing.as_ref().map(|listing| listing.carried(&base.points, |point| point));
        let is_quadratic = parameters.elements_for(base.cell_count()) == Quadratic;
        let mut surface = bem::Surface::new(&self.graded(&mesh, is_quadratic, at)?).map_err(refuse)?;
        let fits_quadratic = |surface: &bem::Surface| surface.mesh().cell_count() <= Quadratic.default_faces();
        if is_quadratic && fits_quadratic(&surface) {
            parameters.elements = Some(Quadratic);
        }
        let mut rounds = Rounds::default();
        if !self.solves {
            return Ok(RefinedSurface { surface, elements: parameters.elements, rounds, body: None });
        }
        let mut last = None;
        loop {
            rounds.announce(observer);
            let mesh = surface.mesh().clone();
            let conditions =
                Arc::new(Places::generated(mesh.clone()).conditions(&self.body, at, &self.surroundings)?);
            let body = last.insert(BemBody::new(&self.body.name, surface.clone(), parameters).map_err(refuse)?);
            body.set_conditions(conditions.clone());
            let poses = self.solve_surface(body, observer)?;
            let elements = parameters.elements.unwrap_or(Linear);
            let is_hopeless = poses.iter().any(|pose| pose.errors.iter().sum::<f64>() > HOPELESS);
            let may_rise =
                elements == Linear && (fits_quadratic(&surface) || (is_hopeless && self.body.resolution.is_none()));
            // A split adds two faces, and one past the budget would have the surface coarsened.
            let cells = parameters.face_budget().min(elements.default_faces()) / 2 * 2;
            let budget = if may_rise { BOUNDARY_ELEMENTS } else { Budget { cells, ..BOUNDARY_ELEMENTS } };
            let Some(excess) = rounds.judge(&mesh, &conditions, &poses, budget) else { break };
            if may_rise {
                parameters.elements = Some(Quadratic);
            } else if let [.., before, now] = &rounds.levels[..]
                && now.error > before.error.max(HOPELESS)
            {
                rounds.has_stalled = true;
                break;
            } else {
                surface = bem::Surface::new(&excess.split(&mesh, &conditions)).map_err(refuse)?;
            }
        }
        Ok(RefinedSurface { surface, elements: parameters.elements, rounds, body: last })
    }

    fn borders(&self, bounds: Bounds) -> Vec<Border> {
        let body = &self.body;
        let holds = body.pins.iter().chain(&body.handles).map(|hold| hold.selection());
        let others = body.loads.iter().map(|load| &load.select).chain(body.regions.iter().map(|region| &region.select));
        holds.chain(others.cloned()).flat_map(|selection| selection.borders(bounds)).collect()
    }

    /// The mesh before any solve.
    fn graded(&self, base: &Mesh, is_quadratic_surface: bool, at: &KeyPath) -> Result<Mesh, Error> {
        let body = &self.body;
        let bounds = base.bounds();
        let borders = self.borders(bounds);
        let contacts = self.contacts(base);
        // A quadratic face has four of linear traction, which are what must be this small.
        let in_contact = if is_quadratic_surface { 1.3 * EDGES_IN_CONTACT } else { EDGES_IN_CONTACT };
        let size = |place: DVec3| {
            let on_spheres = borders.iter().filter_map(|&border| match border {
                Border::Sphere { radius, .. } => Some(EDGES_ON_SPHERE * radius + border.distance(place).abs()),
                Border::Plane { .. } => None,
            });
            let under_colliders = contacts.iter().map(|&(center, radius): &(DVec3, f64)| {
                in_contact * radius + 0.6 * (place.distance(center) - radius).max(0.0)
            });
            on_spheres.chain(under_colliders).fold(f64::INFINITY, f64::min).max(1e-5 * bounds.diagonal())
        };
        let mut splitter = Splitter::new(base);
        splitter.refine(size);
        splitter.cut_along(&borders);
        // The reciprocal theorem makes a layer needless, and its slivers would be poor faces to poke.
        if !self.times.is_empty() && (body.solver == Solver::Fem || body.order() == Order::Linear) {
            let places = Places::generated(Arc::new(splitter.mesh().clone()));
            let rims = clamp_rims(&places.mesh, &places.conditions(body, at, &self.surroundings)?);
            splitter.layer(&rims);
        }
        Ok(splitter.finish())
    }

    /// Where round colliders press into the body at rest, with the radius of each contact by Hertz's a^2 = R d.
    fn contacts(&self, mesh: &Mesh) -> Vec<(DVec3, f64)> {
        let is_round =
            |collider: &&Collider| matches!(collider.rest.solid, Solid::Sphere { .. } | Solid::Capsule { .. });
        let round: Vec<&Collider> = self.surroundings.colliders.iter().filter(is_round).collect();
        if round.is_empty() {
            return Vec::new();
        }
        let surface = Bvh::new(&mesh.triangles());
        let contact = |collider: &Collider, time: f64| {
            let placed = collider.at(time);
            let (_, radius) = placed.solid.rounded_box()?;
            let deeper = |place: DVec3, _| {
                let (distance, normal) = placed.distance(place);
                surface.nearest(place - normal * (distance + radius)).point
            };
            let deepest = (0..8).fold(surface.nearest(placed.center).point, deeper);
            let depth = -placed.distance(deepest).0;
            (depth > 1e-6 * radius).then(|| (deepest, (radius * depth.min(radius)).sqrt()))
        };
        let of_collider = |collider: &Collider| {
            let mut all: Vec<_> = self.times.iter().filter_map(|&time| contact(collider, time)).collect();
            // Hertz's energy goes as the fifth power of the radius.
            let widest = all.iter().map(|contact| contact.1).fold(0.0, f64::max);
            all.retain(|contact| (contact.1 / widest).powi(5) >= SLIGHT_ENERGY);
            all
        };
        round.into_iter().flat_map(of_collider).collect()
    }

    /// Each pose on this mesh, from the same pose on the one before.
    fn solve(
        &self,
        model: &Arc<Model>,
        conditions: &Arc<Conditions>,
        regions: &[Region],
        earlier: &[FemBody],
        observer: &dyn Observer,
    ) -> Result<(Vec<FemBody>, Vec<Estimate>), Error> {
        let quiet = Quiet(observer);
        let (mut bodies, mut poses) = (Vec::<FemBody>::new(), Vec::new());
        for &time in &self.times {
            let mut body =
                FemBody::new(&self.body.name, model.clone(), self.body.material.material(), self.body.method);
            body.set_regions(regions.into());
            body.set_contact(self.body.contact);
            body.set_self_contact(self.body.meets == Meets::All);
            body.set_conditions(conditions.clone());
            if let Some(last) = bodies.last() {
                body.restore(&last.checkpoint());
            }
            if let Some(same) = earlier.get(bodies.len()) {
                body.start_from(same);
            }
            body.expect_one_solve();
            match body.advance(time, &quiet).map(|()| body.mesh_error()) {
                Ok(Some(error)) => poses.push(Estimate { energy: energy_of(&body), errors: error.of_cells }),
                Err(SolveError::Interrupted) => return Err(Error::Interrupted),
                _ => break,
            }
            // Its checkpoint has no factor, whose memory the next solve can then use.
            body.restore(&body.checkpoint());
            bodies.push(body);
        }
        if observer.wants_stop() { Err(Error::Interrupted) } else { Ok((bodies, poses)) }
    }

    /// Each pose in turn. The body is left at rest.
    fn solve_surface(&self, body: &mut BemBody, observer: &dyn Observer) -> Result<Vec<Estimate>, Error> {
        let mut poses = Vec::new();
        for &time in &self.times {
            match body.advance(time, &Quiet(observer)).map(|()| body.mesh_errors()) {
                Ok(Some(errors)) => poses.push(Estimate { energy: energy_of(body), errors }),
                Err(SolveError::Interrupted) => return Err(Error::Interrupted),
                _ => break,
            }
        }
        body.reset();
        Ok(poses)
    }
}

fn energy_of(body: &dyn Body) -> f64 {
    body.frame().measurements.get("elastic_energy").unwrap_or_default()
}
