//! Prepares rest shapes for their solvers, once for all the worlds and edits that share one.

use super::conditions::Places;
use crate::gpu::Gpu;
use crate::mesh::Mesh;
use crate::scene::{Fault, KeyPath, Placement, Solver};
use crate::spring::{self, Lattice};
use crate::{bem, fem};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

/// Where solvers that have a choice compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// A real GPU for a large lattice, and otherwise the CPU
    #[default]
    Auto,
    Cpu,
    /// Any GPU, even one made of software
    Gpu,
}

#[derive(Default)]
pub struct Workshop {
    shelf: Mutex<Vec<Weak<Prepared>>>,
    backend: Mutex<Backend>,
    gpu: OnceLock<Result<Gpu, String>>,
}

/// A rest shape, made ready for one solver.
pub(super) struct Prepared {
    placement: Placement,
    pub places: Places,
    pub basis: Basis,
}

pub(super) enum Basis {
    Elements(Arc<fem::Model>),
    Lattice(Lattice),
    Surface(bem::Surface),
}

impl Workshop {
    /// One that opens a device of its own when it first needs one.
    pub fn new(backend: Backend) -> Self {
        Self { backend: backend.into(), ..Self::default() }
    }

    /// Computes on this device, which something else draws with. Call it before any device is needed.
    pub fn share(&self, gpu: Gpu) {
        self.gpu.get_or_init(|| Ok(gpu));
    }

    pub fn gpu(&self) -> Result<Gpu, String> {
        self.gpu.get_or_init(Gpu::headless).clone()
    }

    pub fn backend(&self) -> Backend {
        *self.backend.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Bodies move over at their world's next edit.
    pub fn set_backend(&self, backend: Backend) {
        *self.backend.lock().unwrap_or_else(PoisonError::into_inner) = backend;
    }

    /// Puts a lattice on the back end that is asked for. `Auto` falls back to the CPU.
    pub(super) fn seat(&self, body: &mut spring::SpringBody) -> Result<(), String> {
        let sound_gpu = || self.gpu().and_then(|gpu| gpu.check().map(|()| gpu));
        match self.backend() {
            Backend::Gpu => body.set_gpu(Some(sound_gpu()?)).map_err(|cause| format!("{cause}; use the CPU back end")),
            Backend::Auto if spring::is_worth_a_gpu(body.lattice().point_count()) => {
                body.set_gpu(sound_gpu().ok().filter(|gpu| !gpu.is_software())).or_else(|_| body.set_gpu(None))
            }
            _ => body.set_gpu(None),
        }
    }

    /// `at` is where the body's table is.
    pub(super) fn prepare(&self, placement: Placement, at: &KeyPath) -> Result<Arc<Prepared>, Fault> {
        let shelf = || self.shelf.lock().unwrap_or_else(PoisonError::into_inner);
        shelf().retain(|prepared| prepared.strong_count() > 0);
        if let Some(prepared) =
            shelf().iter().filter_map(Weak::upgrade).find(|prepared| prepared.placement == placement)
        {
            return Ok(prepared);
        }
        let refuse = |cause: String| at.key("mesh").fault(cause);
        let (mesh, basis): (Arc<Mesh>, _) = match placement.solver {
            Solver::Fem => {
                let model = fem::Model::new(Arc::new(placement.mesh(at)?)).map_err(refuse)?;
                (model.mesh.clone(), Basis::Elements(Arc::new(model)))
            }
            Solver::Spring => {
                let lattice = match placement.lattice_box() {
                    Some((size, cells)) => Lattice::from_box(size, cells, placement.scale, placement.pose),
                    None => Lattice::filling(&placement.mesh(at)?, placement.resolution() as usize),
                };
                lattice.map(|lattice| (lattice.mesh().clone(), Basis::Lattice(lattice))).map_err(refuse)?
            }
            Solver::Bem => {
                let surface = bem::Surface::new(&placement.mesh(at)?).map_err(refuse)?;
                (surface.mesh().clone(), Basis::Surface(surface))
            }
        };
        let prepared = Arc::new(Prepared { placement, places: Places::new(mesh), basis });
        shelf().push(Arc::downgrade(&prepared));
        Ok(prepared)
    }
}
