//! A body's shape and fields, as drawing and export read them.

use super::{
    Channel, ElementReading, Embedding, Field, FieldInfo, Location, MatrixView, ProbeReading, Skin, TractionArrow,
};
use crate::error::DeviceError;
use crate::gpu::Buffer;
use crate::mesh::{Bounds, Mesh, Midpoints};
use glam::DVec3;
use std::sync::Arc;

/// A body's shape and fields. What costs time is computed when it is asked for.
pub trait State: Send + Sync {
    /// The nodes and cells at rest.
    fn mesh(&self) -> &Arc<Mesh>;

    /// The further nodes of quadratic elements. Fields on nodes, and the skin, have them after the mesh's points.
    fn midpoints(&self) -> Option<&Midpoints> {
        None
    }

    /// For each point of the skin, a point of the mesh that is near it and moves it.
    fn carriers(&self) -> Vec<u32> {
        let carrier = |embedding: &Embedding| {
            let node = embedding.nearest();
            let middle = (node as usize).checked_sub(self.mesh().points.len());
            self.midpoints().zip(middle).map_or(node, |(midpoints, middle)| midpoints.edges[middle][0])
        };
        self.skin().embeddings.iter().map(carrier).collect()
    }

    /// The word for its finite elements, such as `linear`.
    fn element_kind(&self) -> Option<&'static str> {
        None
    }

    /// The surface to draw. It is the same `Arc` for as long as the mesh and its regions are.
    fn skin(&self) -> &Arc<Skin>;

    /// The displacements of these nodes. Only a lost device makes it fail.
    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, DeviceError>;

    /// The fields that there are. The first is [`FieldInfo::DISPLACEMENT`].
    fn fields(&self) -> &'static [FieldInfo];

    /// The values of `fields()[index]`. Only a lost device makes it fail.
    fn field(&self, index: usize) -> Result<Field, DeviceError>;

    /// That field on the nodes, for a solver that knows it there better than a mean of the cells around does.
    fn recovered(&self, _index: usize) -> Option<Field> {
        None
    }

    /// The element that was nearest to `place` at rest, for a solver that has elements.
    fn element(&self, _place: DVec3) -> Option<ElementReading> {
        None
    }

    /// The nodes as the renderer takes them, coloured by `channel` if the body has it.
    fn paint(&self, channel: Option<&Channel>) -> Result<Paint, DeviceError> {
        Paint::on_host(self, channel)
    }

    /// The tractions on held and touched faces, for a solver that has them as unknowns.
    fn tractions(&self) -> Vec<TractionArrow> {
        Vec::new()
    }

    /// The system matrix, for a solver that has a dense one.
    fn matrix(&self) -> Option<MatrixView> {
        None
    }

    /// One reading for each collider, for a solver whose contact is exact.
    fn probes(&self) -> Vec<ProbeReading> {
        Vec::new()
    }
}

/// For each node, its displacement and the value that colours it.
#[derive(Clone)]
pub enum Nodes {
    Host(Arc<[[f32; 4]]>),
    /// A storage buffer of `vec4<f32>`, which nothing writes to while this `Arc` is shared.
    Device(Arc<Buffer>),
}

/// What the renderer needs of a body's state.
#[derive(Clone)]
pub struct Paint {
    pub nodes: Nodes,
    /// The least and greatest value, if the body has the channel.
    pub range: Option<[f64; 2]>,
    /// The box around the nodes where they are now.
    pub bounds: Bounds,
}

impl Paint {
    pub(crate) fn on_host(state: &(impl State + ?Sized), channel: Option<&Channel>) -> Result<Self, DeviceError> {
        let displacement = state.field(0)?;
        let moves = || displacement.chunks_exact(3).map(DVec3::from_slice);
        let index = channel.and_then(|channel| state.fields().iter().position(|field| *field == channel.field));
        let mut values = match channel.zip(index) {
            Some((channel, index)) => match state.recovered(index) {
                Some(field) => {
                    let field_info = FieldInfo { location: Location::Nodes, ..channel.field };
                    Channel { field: field_info, ..*channel }.at_nodes(&field, state.mesh())
                }
                None => channel.at_nodes(&state.field(index)?, state.mesh()),
            },
            None => Vec::new(),
        };
        // A field on cells has reached only the corners.
        if let Some(midpoints) = state.midpoints().filter(|_| values.len() == state.mesh().points.len()) {
            for &[a, b] in &midpoints.edges {
                values.push(values[a as usize].midpoint(values[b as usize]));
            }
        }
        let padded = values.iter().chain(std::iter::repeat(&0.0));
        let nodes = moves().zip(padded).map(|(moved, &value)| moved.extend(value).as_vec4().to_array()).collect();
        Ok(Self {
            nodes: Nodes::Host(nodes),
            range: values.iter().map(|&value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            bounds: Bounds::of(state.mesh().points.iter().zip(moves()).map(|(&rest, moved)| rest + moved)),
        })
    }
}
