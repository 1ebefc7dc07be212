//! The distance fields of the mesh colliders, one after another in a buffer.

use super::kernels::{Kernels, STORAGE};
use crate::contact::Solid;
use crate::mesh::DistanceField;
use crate::spring::step::StepCollider;
use std::sync::Arc;

/// The rows before a field's samples: its origin and spacing, and then its counts.
const HEADER_ROWS: usize = 2;

/// Read by `touch_mesh` in `shaders/spring_contact.wgsl`.
pub struct Fields {
    /// Each once, however many colliders share it.
    sources: Vec<Arc<DistanceField>>,
    pub buffer: wgpu::Buffer,
}

impl Fields {
    /// Uploads them, unless `kept` holds the same ones.
    pub fn refresh<'a>(kept: &'a mut Option<Self>, kernels: &Kernels, step_colliders: &[StepCollider]) -> &'a Self {
        let mut sources: Vec<Arc<DistanceField>> = Vec::new();
        for step_collider in step_colliders {
            if let Solid::Mesh(mesh) = &step_collider.solid
                && !sources.iter().any(|source| Arc::ptr_eq(source, &mesh.field))
            {
                sources.push(mesh.field.clone());
            }
        }
        kept.take_if(|kept| !kept.sources.iter().map(Arc::as_ptr).eq(sources.iter().map(Arc::as_ptr)));
        kept.get_or_insert_with(|| {
            let mut rows = Vec::new();
            for field in &sources {
                let header: [_; HEADER_ROWS] =
                    [field.origin.extend(field.spacing), field.counts.as_dvec3().extend(0.0)];
                rows.extend(header.map(|row| row.as_vec4().to_array()));
                rows.extend(&field.samples);
            }
            Self { buffer: kernels.gpu.buffer(&rows, STORAGE), sources }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// The row at which one of the fields starts.
    pub fn start(&self, field: &Arc<DistanceField>) -> u32 {
        let before = self.sources.iter().take_while(|source| !Arc::ptr_eq(source, field));
        before.map(|source| HEADER_ROWS + source.samples.len()).sum::<usize>() as u32
    }
}
