//! The trees of the mesh colliders, one after another in a buffer.

use super::kernels::{Kernels, STORAGE};
use crate::contact::{Faces, Solid};
use crate::mesh::TreeVisit;
use crate::spring::step::StepCollider;
use glam::DVec3;
use std::sync::Arc;

/// Read by `shaders/spring_mesh.wgsl`, which gives the layout.
pub struct Meshes {
    /// Each once, however many colliders share it, with the row at which it starts.
    sources: Vec<(Arc<Faces>, u32)>,
    pub buffer: wgpu::Buffer,
}

impl Meshes {
    /// Uploads them, unless `kept` holds the same ones.
    pub fn refresh<'a>(kept: &'a mut Option<Self>, kernels: &Kernels, step_colliders: &[StepCollider]) -> &'a Self {
        let mut wanted: Vec<&Arc<Faces>> = Vec::new();
        for step_collider in step_colliders {
            if let Solid::Mesh(mesh) = &step_collider.solid
                && !wanted.iter().any(|faces| Arc::ptr_eq(faces, &mesh.faces))
            {
                wanted.push(&mesh.faces);
            }
        }
        let addresses = wanted.iter().map(|faces| Arc::as_ptr(faces));
        kept.take_if(|kept| !kept.sources.iter().map(|source| Arc::as_ptr(&source.0)).eq(addresses));
        kept.get_or_insert_with(|| {
            let mut rows = Vec::new();
            let sources = wanted.into_iter().map(|faces| (faces.clone(), append(faces, &mut rows))).collect();
            Self { buffer: kernels.gpu.buffer(&rows, STORAGE), sources }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// The row at which one of the trees starts.
    pub fn start(&self, faces: &Arc<Faces>) -> u32 {
        self.sources.iter().find(|source| Arc::ptr_eq(&source.0, faces)).map_or(0, |source| source.1)
    }
}

/// Returns the row of its root.
fn append(faces: &Faces, rows: &mut Vec<[u32; 4]>) -> u32 {
    let row = |point: DVec3, word: u32| {
        let [x, y, z] = point.as_vec3().to_array().map(f32::to_bits);
        [x, y, z, word]
    };
    let root = rows.len() as u32;
    let mut open = Vec::new();
    faces.tree.visit(&mut |visit| match visit {
        TreeVisit::Enter(bounds, triangles) => {
            open.push(rows.len());
            rows.extend([row(bounds.low, 0), row(bounds.high, triangles.len() as u32)]);
            for (corners, face) in triangles {
                rows.extend(corners.map(|corner| row(corner, faces.ends[*face as usize].into())));
            }
        }
        TreeVisit::Leave => open.pop().into_iter().for_each(|node| rows[node][3] = rows.len() as u32),
    });
    root
}
