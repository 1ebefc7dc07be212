//! Fitting a finite-element mesh to what acts on it: cut along its selections, graded towards clamps and colliders, and
//! then solved and refined by the estimate of its error, round after round.
//!
//! The result depends on the [`Request`] alone, so the window, the command line and the library get the same mesh.

use super::command::Error;
use super::conditions::Places;
use super::meshing::Elements;
use crate::body::{Body, Checkpoint, Conditions, Firmness, Observer, SolveError};
use crate::contact::{Collider, Solid};
use crate::fem::{FemBody, Integrator, Model, Order};
use crate::frame::{MeshLevel, format_share};
use crate::mesh::{Border, Bounds, Bvh, Mesh, Rims, Splitter};
use crate::scene::{BodySpec, KeyPath, Meets, Scene, Solver};
use glam::DVec3;
use std::sync::Arc;

/// Refinement ends at this estimated error, or at the first of these many cells and rounds.
const GOAL: f64 = 0.02;
const MOST_CELLS: usize = 30_000;
const MOST_ROUNDS: usize = 6;
/// A round aims at this share of the goal, and multiplies the cells by no more than this.
const AIM: f64 = 0.7;
const MOST_GROWTH: f64 = 4.5;
/// How many poses are refined for. One with less than this share of the greatest energy does not count.
const MOST_POSES: usize = 4;
const SLIGHT_ENERGY: f64 = 0.01;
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
}

/// A mesh that has been fitted.
pub(super) struct Refined {
    pub model: Arc<Model>,
    pub rounds: Vec<MeshLevel>,
    /// The equilibrium at time 0, if the last round ended with it.
    pub start: Option<Checkpoint>,
}

impl Request {
    /// `None` if the mesh is to stay as it is. `is_meshed` says whether Pliant made it.
    pub fn new(body: &BodySpec, scene: &Scene, surroundings: &Conditions, is_meshed: bool) -> Option<Self> {
        let is_open = is_meshed && body.resolution.is_none();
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
        let request = Self { body, surroundings, times };
        (!request.times.is_empty() || !request.borders(Bounds::EMPTY).is_empty()).then_some(request)
    }

    /// Whether it takes any solves.
    pub fn is_slow(&self) -> bool {
        self.body.solver == Solver::Fem && !self.times.is_empty()
    }

    /// The same with no solves.
    pub fn cut_only(&self) -> Self {
        Self { times: if self.is_slow() { Vec::new() } else { self.times.clone() }, ..self.clone() }
    }

    /// `at` is where the body's table is. A pose that cannot be solved for is left out, for the run itself to tell why.
    pub fn fulfil(&self, base: &Elements, at: &KeyPath, observer: &dyn Observer) -> Result<Refined, Error> {
        let analyse = |mesh: Mesh| {
            let model =
                Model::of_order(Arc::new(mesh), self.body.order()).map_err(|cause| at.key("mesh").error(cause))?;
            Ok::<_, Error>(Arc::new(base.skin.iter().fold(model, Model::wearing_anew)))
        };
        let mut model = analyse(self.graded(&base.mesh, at)?)?;
        let mut rounds: Vec<MeshLevel> = Vec::new();
        let mut poses: Vec<Pose> = Vec::new();
        let mut singular = None;
        while self.is_slow() {
            observer.preparing("Refining the mesh", 1.0 - 0.6f64.powi(rounds.len() as i32));
            let places = Places::generated(model.mesh.clone());
            poses = self.solve(&model, &places, &poses, at, observer)?;
            let Some(greatest) = poses.iter().max_by(|a, b| a.energy.total_cmp(&b.energy)) else { break };
            let counting = || poses.iter().filter(|pose| pose.energy >= SLIGHT_ENERGY * greatest.energy);
            let cells = model.mesh.cell_count();
            let error = counting().map(|pose| pose.errors.iter().sum()).fold(0.0, f64::max);
            rounds.push(MeshLevel { cells, energy: greatest.energy, error });
            let conditions = places.conditions(&self.body, at, &self.surroundings)?;
            let supports = singular.get_or_insert_with(|| point_supports(&model.mesh, &conditions));
            let centroids = model.mesh.centroids();
            let is_curable =
                |cell: usize| supports.iter().all(|&(place, reach)| place.distance(centroids[cell]) > reach);
            let curable =
                |pose: &Pose| (0..cells).filter(|&cell| is_curable(cell)).map(|cell| pose.errors[cell]).sum::<f64>();
            let worst = counting().map(curable).fold(0.0, f64::max);
            if worst <= GOAL || cells >= MOST_CELLS || rounds.len() == MOST_ROUNDS {
                break;
            }
            let largest = |cell: usize| counting().map(|pose| pose.errors[cell]).fold(0.0, f64::max);
            let errors: Vec<f64> = (0..cells).map(|cell| if is_curable(cell) { largest(cell) } else { 0.0 }).collect();
            let mut splitter = Splitter::new(&model.mesh);
            let goal = errors.iter().sum::<f64>() * AIM * GOAL / worst;
            splitter.reduce(
                &errors,
                goal,
                MOST_CELLS.min((MOST_GROWTH * cells as f64) as usize),
                &clamp_rims(&model.mesh, &conditions),
            );
            model = analyse(splitter.finish())?;
        }
        let start = poses.first().filter(|pose| pose.time == 0.0).map(|pose| pose.body.checkpoint());
        Ok(Refined { model, rounds, start })
    }

    fn borders(&self, bounds: Bounds) -> Vec<Border> {
        let body = &self.body;
        let holds = body.pins.iter().chain(&body.handles).map(|hold| hold.selection());
        let others = body.loads.iter().map(|load| &load.select).chain(body.regions.iter().map(|region| &region.select));
        holds.chain(others.cloned()).flat_map(|selection| selection.borders(bounds)).collect()
    }

    /// The mesh before any solve.
    pub fn graded(&self, base: &Mesh, at: &KeyPath) -> Result<Mesh, Error> {
        let body = &self.body;
        let bounds = base.bounds();
        let borders = self.borders(bounds);
        let contacts = self.contacts(base);
        let size = |place: DVec3| {
            let on_spheres = borders.iter().filter_map(|&border| match border {
                Border::Sphere { radius, .. } => Some(EDGES_ON_SPHERE * radius + border.distance(place).abs()),
                Border::Plane { .. } => None,
            });
            let under_colliders = contacts.iter().map(|&(center, radius): &(DVec3, f64)| {
                EDGES_IN_CONTACT * radius + 0.6 * (place.distance(center) - radius).max(0.0)
            });
            on_spheres.chain(under_colliders).fold(f64::INFINITY, f64::min).max(1e-5 * bounds.diagonal())
        };
        let mut splitter = Splitter::new(base);
        splitter.refine(size);
        splitter.cut_along(&borders);
        if !self.times.is_empty() {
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
        places: &Places,
        earlier: &[Pose],
        at: &KeyPath,
        observer: &dyn Observer,
    ) -> Result<Vec<Pose>, Error> {
        let conditions = Arc::new(places.conditions(&self.body, at, &self.surroundings)?);
        let regions = places.regions(&self.body, at)?;
        let quiet = Quiet(observer);
        let mut poses: Vec<Pose> = Vec::new();
        for &time in &self.times {
            let mut body =
                FemBody::new(&self.body.name, model.clone(), self.body.material.material(), self.body.method);
            body.set_regions(regions.clone());
            body.set_contact(self.body.contact);
            body.set_conditions(conditions.clone());
            if let Some(last) = poses.last() {
                body.restore(&last.body.checkpoint());
            }
            if let Some(same) = earlier.iter().find(|pose| pose.time == time) {
                body.start_from(&same.body);
            }
            match body.advance(time, &quiet).map(|()| body.mesh_error()) {
                Ok(Some(error)) => {
                    let energy = body.frame().measurements.get("elastic_energy").unwrap_or_default();
                    poses.push(Pose { time, body, energy, errors: error.of_cells });
                }
                Err(SolveError::Interrupted) => return Err(Error::Interrupted),
                _ => break,
            }
        }
        if observer.wants_stop() { Err(Error::Interrupted) } else { Ok(poses) }
    }
}

/// One equilibrium of a round.
struct Pose {
    time: f64,
    body: FemBody,
    energy: f64,
    /// Each cell's part of the estimated error.
    errors: Vec<f64>,
}

/// Passes on only the wish to stop, since the iterates are not the world's.
struct Quiet<'a>(&'a dyn Observer);

impl Observer for Quiet<'_> {
    fn wants_stop(&self) -> bool {
        self.0.wants_stop()
    }
}

fn clamp_rims(mesh: &Mesh, conditions: &Conditions) -> Rims {
    let clamps = conditions.holds.iter().filter(|hold| hold.axes.0 == [true; 3] && hold.firmness == Firmness::Exact);
    Rims::new(mesh, clamps.map(|hold| &hold.nodes[..]))
}

/// The points that are held or loaded with no facet around them, each with its longest edge. The true energy there is
/// infinite, so refinement would never end.
fn point_supports(mesh: &Mesh, conditions: &Conditions) -> Vec<(DVec3, f64)> {
    let mut supports = Vec::new();
    let around = mesh.cells_around();
    let with_reach = |&node: &u32| {
        let place = mesh.points[node as usize];
        let neighbours = around[node as usize].iter().flat_map(|&cell| mesh.cell(cell as usize));
        (place, neighbours.map(|&other| mesh.points[other as usize].distance(place)).fold(0.0, f64::max))
    };
    let loaded = conditions.loads.iter().map(|load| load.forces.iter().map(|force| force.0).collect());
    let boundary = mesh.boundary();
    for nodes in conditions.holds.iter().map(|hold| hold.nodes.clone()).chain(loaded) {
        let covers = |corners: &[u32]| corners.iter().all(|corner| nodes.binary_search(corner).is_ok());
        if !boundary.iter().map(|facet| facet.corners()).chain(mesh.cells()).any(covers) {
            supports.extend(nodes.iter().map(with_reach));
        }
    }
    supports
}

/// What the user should know of these rounds, as a sentence.
pub(super) fn describe(rounds: &[MeshLevel]) -> Option<String> {
    let (first, last) = (rounds.first()?, rounds.last()?);
    let error = format_share(last.error);
    match rounds.len() {
        _ if last.error > 1.5 * GOAL && (last.cells >= MOST_CELLS || rounds.len() == MOST_ROUNDS) => Some(format!(
            "Refinement stopped at its budget of {MOST_CELLS} elements or {MOST_ROUNDS} rounds, with an error of about {error}."
        )),
        _ if last.error > 1.5 * GOAL => {
            Some("A hold or load on a point or a line has no true answer to refine towards; give it an area.".into())
        }
        1 => None,
        _ => Some(format!("Refined from {} elements to {}, for an error of about {error}.", first.cells, last.cells)),
    }
}
