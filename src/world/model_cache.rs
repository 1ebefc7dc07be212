//! Prepares rest shapes for their solvers, once for all the worlds and edits that share one.

use super::command::Error;
use super::conditions::Places;
use super::meshing::{self, Elements};
use super::refinement::{Refined, RefinedSurface, Request};
use super::rounds::Rounds;
use crate::body::{Checkpoint, Conditions, Observer};
use crate::contact::{Collider, MeshSolid};
use crate::error::DeviceError;
use crate::gpu::Gpu;
use crate::mesh::{Mesh, Pose};
use crate::scene::{KeyPath, MeshSource, MeshTable, Placement, Scene, SceneError, Shape, Solver};
use crate::spring::{self, Lattice};
use crate::sync::lock;
use crate::{bem, fem, rigid};
use glam::DVec3;
use std::sync::{Arc, Mutex, OnceLock, Weak};

/// Where solvers that have a choice compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// A real GPU for a large lattice, and otherwise the CPU
    #[default]
    Auto,
    Cpu,
    /// Any GPU, even one made of software
    Gpu,
}

#[derive(Default)]
pub struct ModelCache {
    prepared_shapes: Mutex<Vec<Weak<Prepared>>>,
    /// Keeps the last shape in the cache between one world and the next.
    latest: Mutex<Option<Arc<Prepared>>>,
    /// Mesh colliders, newest first.
    solids: Mutex<Vec<(MeshSource, MeshSolid)>>,
    backend: Mutex<Backend>,
    gpu: OnceLock<Result<Gpu, DeviceError>>,
}

/// Keeps meshes in their cache.
#[derive(Clone)]
pub struct Meshes(Vec<Arc<Prepared>>);

/// A rest shape, made ready for one solver.
pub(super) struct Prepared {
    placement: Placement,
    pub places: Places,
    pub discretisation: Discretisation,
    pub refinement: Option<Refinement>,
}

/// How a mesh came from a coarser one.
pub(super) struct Refinement {
    pub base: Arc<Prepared>,
    pub request: Request,
    pub rounds: Rounds,
    /// The equilibrium at time 0, if refinement found it.
    pub start: Option<Checkpoint>,
    /// The boundary-element body of the last round, with its factors, for the first world that needs one.
    pub factorised: Mutex<Option<bem::BemBody>>,
}

pub(super) enum Discretisation {
    Elements(Box<Elements>),
    Lattice(Box<Lattice>),
    /// With the elements that refinement chose, if it did.
    Surface(bem::Surface, Option<bem::Elements>),
    Rigid(Arc<rigid::Shape>),
}

impl ModelCache {
    /// One that opens a device of its own when it first needs one.
    pub fn new(backend: Backend) -> Self {
        Self { backend: backend.into(), ..Self::default() }
    }

    /// Computes on this device, which something else draws with. Call it before any device is needed.
    pub fn share(&self, gpu: Gpu) {
        self.gpu.get_or_init(|| Ok(gpu));
    }

    pub fn gpu(&self) -> Result<Gpu, DeviceError> {
        self.gpu.get_or_init(Gpu::headless).clone()
    }

    pub fn backend(&self) -> Backend {
        *lock(&self.backend)
    }

    /// Bodies move over at their world's next edit.
    pub fn set_backend(&self, backend: Backend) {
        *lock(&self.backend) = backend;
    }

    /// Puts a lattice on the back end that is asked for. `Auto` falls back to the CPU.
    pub(super) fn select_backend(&self, body: &mut spring::SpringBody) -> Result<(), String> {
        let sound_gpu = || self.gpu().and_then(|gpu| gpu.check().map(|()| gpu));
        match self.backend() {
            Backend::Gpu => body.set_gpu(Some(sound_gpu()?)).map_err(|cause| format!("{cause}; use the CPU back end")),
            Backend::Auto if spring::is_worth_a_gpu(body.lattice().point_count()) => {
                Ok(body.set_gpu(sound_gpu().ok().filter(|gpu| !gpu.is_software())).or_else(|_| body.set_gpu(None))?)
            }
            _ => Ok(body.set_gpu(None)?),
        }
    }

    /// Meshes a scene's finite-element bodies before a world needs them, which the observer can watch and stop.
    /// They stay in the cache for as long as the result is kept.
    pub fn mesh_ahead(&self, scene: &Scene, observer: &dyn Observer) -> Result<Meshes, Error> {
        let bodies = scene.bodies.iter().enumerate().filter(|(_, body)| body.solver == Solver::Fem);
        let firsts = bodies.filter_map(|(index, body)| Some((KeyPath::body(index), body.copies().next()?)));
        firsts
            .map(|(at, body)| self.observed(body.placement(&scene.folder), &at, observer))
            .collect::<Result<_, _>>()
            .map(Meshes)
    }

    /// `at` is where the body's table is.
    pub(super) fn prepare(&self, placement: Placement, at: &KeyPath) -> Result<Arc<Prepared>, SceneError> {
        self.observed(placement, at, &()).map_err(|error| error.in_scene(at))
    }

    fn observed(&self, placement: Placement, at: &KeyPath, observer: &dyn Observer) -> Result<Arc<Prepared>, Error> {
        if let Some(prepared) = self.find(|prepared| prepared.refinement.is_none() && prepared.placement == placement) {
            return Ok(prepared);
        }
        let mut is_generated = false;
        let refuse = |cause: String| at.key("mesh").error(cause);
        let (mesh, discretisation): (Arc<Mesh>, _) = match placement.solver {
            Solver::Fem => {
                let model;
                (model, is_generated) = meshing::finite_elements(&placement, at, observer)?;
                (model.mesh.clone(), Discretisation::Elements(model.into()))
            }
            Solver::Spring => {
                let lattice = match placement.lattice_box() {
                    Some((size, cells)) => Lattice::from_box(size, cells, placement.scale, placement.pose),
                    None => Lattice::filling(&placement.mesh(at)?, placement.resolution() as usize),
                };
                lattice
                    .map(|lattice| (lattice.mesh().clone(), Discretisation::Lattice(lattice.into())))
                    .map_err(|error| refuse(error.into()))?
            }
            Solver::Rigid => {
                let mesh = placement.mesh(at)?;
                let shape = rigid_shape(&placement, &mesh).map_err(refuse)?;
                (Arc::new(mesh), Discretisation::Rigid(shape))
            }
            Solver::Bem => {
                let surface;
                (surface, is_generated) = meshing::boundary_elements(&placement, at)?;
                (surface.mesh().clone(), Discretisation::Surface(surface, None))
            }
        };
        let places = if is_generated { Places::generated(mesh) } else { Places::new(mesh) };
        Ok(self.keep(Prepared { placement, places, discretisation, refinement: None }))
    }

    /// Meshes and refines a scene's finite-element bodies as [`Self::mesh_ahead`] meshes them. Worlds take the refined
    /// meshes at their next edit.
    pub fn refine_ahead(&self, scene: &Scene, observer: &dyn Observer) -> Result<Meshes, Error> {
        let mut meshes = self.mesh_ahead(scene, observer)?;
        let surroundings =
            Conditions { gravity: scene.world.gravity, colliders: self.colliders(scene)?, ..Conditions::default() };
        let bodies = scene
            .bodies
            .iter()
            .enumerate()
            .filter(|(_, body)| matches!(body.solver, Solver::Fem | Solver::Bem) && body.repeat.is_none());
        for (at, body) in bodies.map(|(index, body)| (KeyPath::body(index), body)) {
            let base = self.observed(body.placement(&scene.folder), &at, observer)?;
            if let Some(request) = Request::new(body, scene, &surroundings, base.places.is_generated) {
                meshes.0.push(self.refine(&base, &request, &at, observer)?);
            }
        }
        Ok(meshes)
    }

    /// The mesh that this request has made already.
    pub(super) fn refined(&self, base: &Arc<Prepared>, request: &Request) -> Option<Arc<Prepared>> {
        self.find(|it| it.refinement.as_ref().is_some_and(|it| Arc::ptr_eq(&it.base, base) && it.request == *request))
    }

    pub(super) fn refine(
        &self,
        base: &Arc<Prepared>,
        request: &Request,
        at: &KeyPath,
        observer: &dyn Observer,
    ) -> Result<Arc<Prepared>, Error> {
        if let Some(known) = self.refined(base, request) {
            return Ok(known);
        }
        let mut factorised = None;
        let (mesh, discretisation, rounds, start) = if let Discretisation::Elements(coarse) = &base.discretisation {
            let Refined { model, rounds, start } = request.fulfil(coarse, at, observer)?;
            (model.mesh.clone(), Discretisation::Elements(Elements::analysed(model).into()), rounds, start)
        } else {
            let RefinedSurface { surface, elements, rounds, body } =
                request.fulfil_surface(&base.places.mesh, at, observer)?;
            factorised = body;
            (surface.mesh().clone(), Discretisation::Surface(surface, elements), rounds, None)
        };
        let factorised = factorised.into();
        let refinement = Some(Refinement { base: base.clone(), request: request.clone(), rounds, start, factorised });
        Ok(self.keep(Prepared {
            placement: base.placement.clone(),
            places: Places::generated(mesh),
            discretisation,
            refinement,
        }))
    }

    fn find(&self, is_wanted: impl Fn(&Prepared) -> bool) -> Option<Arc<Prepared>> {
        let mut shapes = lock(&self.prepared_shapes);
        shapes.retain(|prepared| prepared.strong_count() > 0);
        shapes.iter().filter_map(Weak::upgrade).find(|prepared| is_wanted(prepared))
    }

    fn keep(&self, prepared: Prepared) -> Arc<Prepared> {
        let prepared = Arc::new(prepared);
        lock(&self.prepared_shapes).push(Arc::downgrade(&prepared));
        *lock(&self.latest) = Some(prepared.clone());
        prepared
    }

    pub(super) fn colliders(&self, scene: &Scene) -> Result<Vec<Collider>, SceneError> {
        let solid_of = |source: &MeshSource, index: usize| {
            let source = source.within(&scene.folder);
            if let Some((_, known)) = lock(&self.solids).iter().find(|known| known.0 == source) {
                return Ok(known.clone());
            }
            let solver = Solver::Rigid;
            let scale = DVec3::ONE;
            let pose = Pose::default();
            let placement = Placement {
                solver,
                order: fem::Order::Linear,
                keeps_faces: true,
                source,
                resolution: None,
                scale,
                pose,
            };
            let solid = MeshSolid::new(&placement.mesh(&KeyPath::collider(index))?);
            let mut solids = lock(&self.solids);
            solids.truncate(spring::MAX_COLLIDERS);
            solids.insert(0, (placement.source, solid.clone()));
            Ok(solid)
        };
        scene
            .colliders
            .iter()
            .enumerate()
            .map(|(index, spec)| spec.collider(|source| solid_of(source, index)))
            .collect()
    }
}

/// In its own axes. A box and a sphere are known exactly, whatever mesh selections see.
fn rigid_shape(placement: &Placement, mesh: &Mesh) -> Result<Arc<rigid::Shape>, String> {
    let size = mesh.bounds().size();
    match placement.table() {
        Some(MeshTable { shape: Some(Shape::Box), .. }) => Ok(rigid::Shape::cuboid(size)?),
        Some(MeshTable { shape: Some(Shape::Sphere), radius: Some(radius), wall: None, .. })
            if placement.scale == DVec3::splat(placement.scale.x) =>
        {
            Ok(rigid::Shape::sphere(radius * placement.scale.x)?)
        }
        _ => Ok(rigid::Shape::from_mesh(mesh)?),
    }
}
