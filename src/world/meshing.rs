//! From a body's shape to the elements that it is solved on, where the scene leaves them open.

use super::command::Error;
use crate::body::Observer;
use crate::error::InputError;
use crate::frame::{Embedding, Skin};
use crate::mesh::{CellKind, Filled, Mesh, Meshing, MeshingError, Pose};
use crate::scene::{KeyPath, MeshTable, Placement, SceneError, Shape};
use crate::{bem, fem};
use glam::DVec3;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

/// A surface is too coarse for plain linear boundary elements if its edges are longer than this share of its thickness, 6 V / A.
const COARSE_EDGE: f64 = 0.3;
/// It then gets edges of this share, and at most this many faces.
const FINE_EDGE: f64 = 0.1;
const MOST_FACES: f64 = 3000.0;
/// Quadratic ones start from about this many faces. A surface is divided if it has an edge this many times as long as theirs.
const FIRST_FACES: u32 = 500;
const LONG_EDGE: f64 = 2.5;

/// A finite-element mesh. It is analysed when it is first solved on, since refinement may replace it before that.
pub(super) struct Elements {
    pub mesh: Arc<Mesh>,
    /// The surface that it was made from, if that is what is drawn.
    pub skin: Option<Skin>,
    model: OnceLock<Result<Arc<fem::Model>, InputError>>,
}

impl Elements {
    fn new(mesh: Mesh, skin: Option<Skin>) -> Self {
        Self { mesh: Arc::new(mesh), skin, model: OnceLock::new() }
    }

    pub fn analysed(model: Arc<fem::Model>) -> Self {
        Self { mesh: model.mesh.clone(), skin: None, model: Ok(model).into() }
    }

    /// `at` is where the body's table is.
    pub fn model(&self, order: fem::Order, at: &KeyPath) -> Result<Arc<fem::Model>, SceneError> {
        // Analysis runs on the thread pool, so waiting for another thread's could block that thread itself.
        if self.model.get().is_none() {
            let model = fem::Model::of_order(self.mesh.clone(), order);
            drop(
                self.model.set(model.map(|model| Arc::new(self.skin.iter().cloned().fold(model, fem::Model::wearing)))),
            );
        }
        self.model.wait().clone().map_err(|cause| at.key("mesh").error(cause))
    }
}

/// A mesh of the scene's own, or else a new one and `true`. That is made before the body is turned and moved, so it is the same
/// wherever the body is. `at` is where the body's table is.
pub(super) fn finite_elements(
    placement: &Placement,
    at: &KeyPath,
    observer: &dyn Observer,
) -> Result<(Elements, bool), Error> {
    let refuse = |cause: InputError| Error::from(at.key("mesh").error(cause));
    let generated = placement.table().filter(|table| table.is_primitive() && table.cells.is_none());
    let mut shape = placement.unmoved_mesh(at)?;
    if generated.is_none() && (shape.kind != CellKind::Triangle || shape.bounds().flat_axis().is_some()) {
        shape.place(DVec3::ONE, placement.pose);
        if shape.kind == CellKind::Triangle && !shape.is_planar() {
            let cure = "turn it there with `rotation`";
            return Err(refuse(
                format!("a flat mesh is a 2D body, and must lie in a plane z = constant; {cure}").into(),
            ));
        }
        return Ok((Elements::new(shape, None), false));
    }
    let budget = placement.resolution() as usize;
    fem::Order::admit(budget).map_err(|excess| at.key("resolution").error(format!("that is {excess}")))?;
    let progress = |share| {
        observer.preparing("Meshing", share);
        if observer.wants_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let meshing = Meshing {
        keeps_shape: placement.resolution.is_none(),
        curved: placement.order != fem::Order::Linear,
        progress: &progress,
        ..Meshing::new(budget)
    };
    let explain = |error| if let MeshingError::Input(cause) = error { refuse(cause) } else { Error::Interrupted };
    if let Some(table) = generated {
        let mut mesh = primitive(table, &shape, placement.scale, &meshing).map_err(explain)?;
        mesh.place(DVec3::ONE, placement.pose);
        mesh.notes.clear();
        return Ok((Elements::new(mesh, None), true));
    }
    let Filled { mut mesh, embeddings, .. } = meshing.fill(&shape).map_err(explain)?;
    mesh.listing =
        shape.listing.as_ref().map(|it| it.carried(&shape.points, |point| embeddings[point as usize].nearest()));
    for part in [&mut mesh, &mut shape] {
        part.place(DVec3::ONE, placement.pose);
    }
    let embed = |point: u32| Embedding::among(&embeddings[point as usize].nodes, &embeddings[point as usize].weights);
    Ok((Elements::new(mesh, Some(Skin::of(&shape, embed))), true))
}

/// `outline` is the shape in its fewest cells, already scaled.
fn primitive(table: &MeshTable, outline: &Mesh, scale: DVec3, meshing: &Meshing) -> Result<Mesh, MeshingError> {
    let Some(round) = table.round() else {
        return Ok(if table.shape == Some(Shape::Grid) {
            meshing.triangulate(outline)?
        } else {
            meshing.fill(outline)?.mesh
        });
    };
    let mut mesh = round.mesh(meshing)?;
    mesh.place(scale, Pose::default());
    Ok(mesh)
}

/// The shape's surface, with more faces if `resolution` asks for them or it has too few to bend. The flag is whether
/// Pliant chose the faces.
pub(super) fn boundary_elements(placement: &Placement, at: &KeyPath) -> Result<(bem::Surface, bool), Error> {
    let refuse = |cause: InputError| Error::from(at.key("mesh").error(cause));
    let is_open = placement.order == fem::Order::Quadratic && placement.resolution.is_none();
    let is_box = placement.table().is_some_and(|table| table.shape == Some(Shape::Box));
    let resolution = placement.resolution.or((is_open && is_box).then_some(FIRST_FACES));
    let surface = bem::Surface::new(&Placement { resolution, ..placement.clone() }.mesh(at)?).map_err(refuse)?;
    let mesh = surface.mesh();
    let (faces, area) = (mesh.cell_count() as f64, mesh.cells().map(|cell| mesh.measure(cell)).sum::<f64>());
    let faces_for = |edge: f64| 2.0 * area / (edge * 6.0 * mesh.volume().unwrap_or_default() / area).powi(2);
    let wanted = match placement.resolution {
        Some(wanted) => f64::from(wanted).min(bem::Elements::Linear.max_faces() as f64),
        None if is_open => {
            let longest = LONG_EDGE * (2.3 * area / f64::from(FIRST_FACES)).sqrt();
            let is_long = |&[a, b, c]: &[DVec3; 3]| a.distance(b).max(b.distance(c)).max(c.distance(a)) > longest;
            if mesh.triangles().iter().any(is_long) { faces + f64::from(FIRST_FACES) } else { 0.0 }
        }
        None if !placement.keeps_faces && faces < faces_for(COARSE_EDGE) => faces_for(FINE_EDGE).min(MOST_FACES),
        None => 0.0,
    };
    let is_worth_it = if is_open {
        wanted > faces && wanted < bem::Elements::Linear.default_faces() as f64
    } else {
        wanted >= 1.5 * faces
    };
    if placement.source.has_cells() || !is_worth_it {
        let is_generated = placement.table().is_some_and(|table| table.is_primitive() && table.cells.is_none());
        return Ok((surface, is_generated && !placement.keeps_faces));
    }
    // The search for a spacing may overshoot, and more faces than `resolution` would be coarsened again.
    let mut finer = Meshing::new((0.92 * wanted) as usize).triangulate(mesh).map_err(refuse)?;
    finer
        .notes
        .push(format!("The surface's {faces} faces were divided into {}; `resolution` sets this.", finer.cell_count()));
    Ok((bem::Surface::new(&finer).map_err(refuse)?, true))
}
