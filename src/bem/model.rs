//! The surface that the user sees, and the components that are solved for it.

use super::component::Component;
use super::{Elements, Parameters};
use crate::error::InputError;
use crate::frame::{Embedding, Skin};
use crate::mesh::{ClosedSurface, Coarse, Mesh, Midpoints, SurfaceEmbedding};
use std::sync::{Arc, OnceLock};

/// With fewer faces than this, even a cube is sheared 9% too little or worse.
const FEW_FACES: usize = 100;

/// A closed surface, welded and wound outwards. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Surface {
    mesh: Arc<Mesh>,
    part_of_face: Arc<[u32]>,
    parts: usize,
}

impl Surface {
    /// Takes a placed triangle surface, or the boundary of tetrahedra. An error says why it encloses no solid.
    pub fn new(mesh: &Mesh) -> Result<Self, InputError> {
        let ClosedSurface { mesh, part_of_face, parts, .. } = ClosedSurface::new(mesh)?;
        Ok(Self { mesh: Arc::new(mesh), part_of_face: part_of_face.into(), parts })
    }

    /// The mesh that selections and fields refer to: the input's faces in order, and its vertices in use.
    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.mesh
    }
}

/// A point or face of the solved mesh, as its component numbers it.
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalIndex {
    pub component: usize,
    pub index: u32,
}

/// The maps between a surface and its coarser copy.
#[derive(Debug)]
pub struct Coarsening {
    /// For each solved point, the surface's point that it is.
    pub point_origins: Vec<u32>,
    pub embedding: SurfaceEmbedding,
}

#[derive(Debug)]
pub struct Model {
    pub surface: Surface,
    /// The surface's own mesh, or a coarser copy.
    pub solved: Arc<Mesh>,
    pub coarsening: Option<Coarsening>,
    pub components: Vec<Arc<Component>>,
    /// The further nodes of quadratic elements on the solved mesh.
    pub midpoints: Option<Midpoints>,
    /// One for each point, and then for each of those nodes.
    pub points: Vec<LocalIndex>,
    pub faces: Vec<LocalIndex>,
    /// For each solved point, the faces around it.
    pub around: Vec<Vec<u32>>,
    pub elements: Elements,
    pub is_reciprocal: bool,
    skin: OnceLock<Arc<Skin>>,
}

impl Model {
    pub fn new(surface: Surface, parameters: &Parameters) -> Result<Self, InputError> {
        let budget = parameters.face_budget();
        let (solved, coarsening, part_of_face) = if surface.mesh.cell_count() > budget {
            let coarse = Coarse::of(&surface.mesh, budget);
            let embedding = coarse.embed(&surface.mesh);
            let parts = coarse.face_origins.iter().map(|&face| surface.part_of_face[face as usize]).collect();
            (Arc::new(coarse.mesh), Some(Coarsening { point_origins: coarse.point_origins, embedding }), parts)
        } else {
            (surface.mesh.clone(), None, surface.part_of_face.clone())
        };
        let elements = parameters.elements_for(solved.cell_count());
        if solved.cell_count() > elements.max_faces() {
            return Err(format!(
                "the surface has too many parts or holes to be coarsened below {} faces, and the limit is {}; \
                 simplify it, or use `solver = \"fem\"`",
                solved.cell_count(),
                elements.max_faces()
            )
            .into());
        }
        let around = solved.cells_around();
        let faces = number_within(surface.parts, part_of_face.iter().copied());
        let midpoints = (elements == Elements::Quadratic).then(|| Midpoints::new(&solved));
        let edge_starts = midpoints.iter().flat_map(|midpoints| &midpoints.edges).map(|edge| &around[edge[0] as usize]);
        let parts = around.iter().chain(edge_starts).map(|faces| part_of_face[faces[0] as usize]);
        let points = number_within(surface.parts, parts);
        let mut members = vec![Vec::new(); surface.parts];
        (0..).zip(&faces).for_each(|(face, local)| members[local.component].push(face));
        let nodes_of = |face: u32| {
            let corners = solved.cell(face as usize);
            let nodes = midpoints.as_ref().map(|midpoints| midpoints.nodes(corners));
            std::array::from_fn(|k| points[nodes.map_or(corners[k % 3], |nodes| nodes[k]) as usize].index)
        };
        let component = |faces: &Vec<u32>| Arc::new(Component::new(&solved, faces, nodes_of, elements));
        let components: Vec<Arc<Component>> = members.iter().map(component).collect();
        if !components.iter().all(|component| component.volume > 0.0) {
            return Err(
                format!("a part of the surface has no volume left at {budget} faces; raise `resolution`").into()
            );
        }
        let (is_reciprocal, skin) = (parameters.is_reciprocal(), OnceLock::new());
        Ok(Self {
            surface,
            solved,
            coarsening,
            components,
            midpoints,
            points,
            faces,
            around,
            elements,
            is_reciprocal,
            skin,
        })
    }

    /// The mid-edge nodes of the surface that the user sees.
    pub fn shown_midpoints(&self) -> Option<&Midpoints> {
        self.midpoints.as_ref().filter(|_| self.coarsening.is_none())
    }

    pub fn skin(&self) -> &Arc<Skin> {
        let mesh = self.surface.mesh();
        let curved = |midpoints| Skin::curved(mesh, midpoints);
        self.skin
            .get_or_init(|| self.shown_midpoints().map_or_else(|| Skin::of(mesh, Embedding::on_node), curved).into())
    }

    /// Whether another model of the same surface has the same sites.
    pub fn has_same_sites(&self, other: &Self) -> bool {
        (self.elements, self.faces.len()) == (other.elements, other.faces.len())
    }

    /// The solved face under a face of the surface.
    pub fn face_under(&self, face: usize) -> usize {
        self.coarsening.as_ref().map_or(face, |coarsening| coarsening.embedding.faces[face] as usize)
    }

    /// What the user should know, as sentences.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = vec!["Boundary elements are always linear elastic: large turns inflate the shape.".to_string()];
        if self.elements == Elements::Constant {
            notes.push("Constant elements are far too stiff in bending.".into());
        } else if !self.is_reciprocal {
            notes.push(
                "Plain linear elements are too stiff in slender parts; leave `elements` out to mend that.".into(),
            );
        }
        if self.solved.cell_count() < FEW_FACES && !self.is_reciprocal {
            notes.push(format!(
                "With only {} faces the result is rough; use a finer surface.",
                self.solved.cell_count()
            ));
        }
        if self.coarsening.is_some() {
            notes.push(format!(
                "Solved on a coarser copy of {} faces, and drawn with all {}; `resolution` sets this, up to {}.",
                self.solved.cell_count(),
                self.surface.mesh.cell_count(),
                self.elements.max_faces()
            ));
        }
        notes
    }
}

/// Numbers things from 0 within each of the components that they belong to.
fn number_within(components: usize, component_of: impl Iterator<Item = u32>) -> Vec<LocalIndex> {
    let mut counts = vec![0; components];
    let next = |component: u32| {
        counts[component as usize] += 1;
        LocalIndex { component: component as usize, index: counts[component as usize] - 1 }
    };
    component_of.map(next).collect()
}
