//! What drawing a body needs of its rest shape, as far as the GPU has room for it.

use super::colors::region_color;
use super::normals::Fans;
use super::pipelines::Pipelines;
use crate::frame::{BodyFrame, Embedding, Skin, Subtriangle};
use crate::gpu::Gpu;
use crate::mesh::Mesh;
use glam::{DVec3, Vec4};
use std::sync::Arc;
use wgpu::{Buffer, BufferUsages as Usage};

/// How much of a body fits on the GPU. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Nothing,
    Surface,
    Nodes,
    Cells,
}

/// A body's rest shape on the GPU, shared by the panes that show it.
pub struct RestBuffers {
    pub skin: Arc<Skin>,
    pub mesh: Arc<Mesh>,
    pub detail: Detail,
    /// The nodes that the buffers number, in ascending order, unless those are all.
    pub kept: Option<Vec<u32>>,
    pub rest_points: Buffer,
    pub rest_nodes: Buffer,
    pub embeddings: Buffer,
    pub corners: Buffer,
    pub starts: Buffer,
    pub fans: Buffer,
    pub local_normals: Buffer,
    pub cells: Buffer,
    pub tags: Buffer,
    /// About the distance between neighbouring nodes.
    pub spacing: f64,
    /// The fans and local normals, for a GPU that cannot move the surface itself.
    on_host: Option<(Fans, Vec<Vec4>)>,
}

impl RestBuffers {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, body: &BodyFrame) -> Self {
        let (skin, mesh) = (body.state.skin(), body.state.mesh());
        let nodes = mesh.points.len() + body.state.midpoints().map_or(0, |midpoints| midpoints.edges.len());
        let fits = |bytes: usize| bytes as u64 <= gpu.longest_binding();
        let detail = match (fits(nodes * size_of::<Vec4>()), fits(size_of_val(&mesh.corners[..]))) {
            (true, true) => Detail::Cells,
            (true, false) => Detail::Nodes,
            (false, _) => Detail::Surface,
        };
        let upload = |detail, drawn: &Skin| Self::upload(gpu, pipelines, body, detail, drawn);
        let shape = gpu.attempt(|| Ok(upload(detail, skin))).ok();
        shape
            .filter(|shape| shape.buffers().iter().all(|buffer| fits(buffer.size() as usize)))
            .unwrap_or_else(|| upload(Detail::Nothing, &Skin::new(Vec::new(), Vec::new(), Vec::new(), mesh)))
    }

    fn upload(gpu: &Gpu, pipelines: &Pipelines, body: &BodyFrame, detail: Detail, drawn: &Skin) -> Self {
        let (skin, mesh) = (body.state.skin().clone(), body.state.mesh().clone());
        let center = skin.bounds.center();
        let size = skin.bounds.diagonal();
        let upload = |points: &[DVec3]| {
            let own: Vec<_> = points.iter().map(|&point| ((point - center).extend(1.0) / size).as_vec4()).collect();
            gpu.buffer(&own, Usage::STORAGE)
        };
        let kept = (detail < Detail::Nodes).then(|| {
            let mut nodes: Vec<u32> = drawn.embeddings.iter().flat_map(|embedding| embedding.nodes).collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        });
        let (rest_nodes, embeddings) = match &kept {
            None => (upload(&mesh.points), gpu.buffer(&drawn.embeddings, Usage::STORAGE)),
            Some(kept) => {
                let corners: Vec<_> = kept.iter().map_while(|&node| mesh.points.get(node as usize).copied()).collect();
                let number = |node: u32| kept.partition_point(|&other| other < node) as u32;
                let renumbered = |&old: &Embedding| Embedding { nodes: old.nodes.map(number), ..old };
                let embeddings: Vec<_> = drawn.embeddings.iter().map(renumbered).collect();
                (upload(&corners), gpu.buffer(&embeddings, Usage::STORAGE))
            }
        };
        let fans = Fans::new(&drawn.points, &drawn.triangles);
        let local_normals = fans.local_normals(drawn);
        let lengths = mesh.cells().map(|cell| mesh.points[cell[0] as usize].distance(mesh.points[cell[1] as usize]));
        Self {
            rest_points: upload(&drawn.points),
            rest_nodes,
            embeddings,
            corners: gpu.buffer(&fans.corners, Usage::STORAGE),
            starts: gpu.buffer(&fans.starts, Usage::STORAGE),
            fans: gpu.buffer(&fans.triangles, Usage::STORAGE),
            local_normals: gpu.buffer(&local_normals, Usage::STORAGE),
            cells: gpu.buffer(if detail == Detail::Cells { &mesh.corners[..] } else { &[] }, Usage::STORAGE),
            tags: gpu.buffer(&tags(drawn), Usage::STORAGE),
            spacing: lengths.sum::<f64>() / mesh.cell_count() as f64,
            on_host: pipelines.skinning.is_none().then_some((fans, local_normals)),
            skin,
            mesh,
            detail,
            kept,
        }
    }

    fn buffers(&self) -> [&Buffer; 9] {
        let Self { rest_points, rest_nodes, embeddings, corners, starts, fans, local_normals, cells, tags, .. } = self;
        [rest_points, rest_nodes, embeddings, corners, starts, fans, local_normals, cells, tags]
    }

    /// The points and normals that `shaders/skin.wgsl` would make of all the body's nodes, where it cannot run.
    pub fn place_on_host(&self, nodes: &[[f32; 4]]) -> Option<[Vec<Vec4>; 2]> {
        let (fans, local_normals) = self.on_host.as_ref()?;
        let skin = &self.skin;
        let place = |(&rest, embedding): (&DVec3, &Embedding)| {
            let terms = embedding.nodes.iter().zip(embedding.weights);
            let sum = terms.map(|(&node, weight)| Vec4::from(nodes[node as usize]) * weight).sum::<Vec4>().as_dvec4();
            ((rest + sum.truncate() - skin.bounds.center()) / skin.bounds.diagonal(), sum.w)
        };
        let (points, values): (Vec<DVec3>, Vec<f64>) = skin.points.iter().zip(&skin.embeddings).map(place).unzip();
        let normal = |(fan, local_normal): (usize, &Vec4)| fans.axes(fan, &points).as_mat3() * local_normal.truncate();
        Some([
            points.iter().zip(values).map(|(point, value)| point.extend(value).as_vec4()).collect(),
            local_normals.iter().enumerate().map(|fan| normal(fan).extend(0.0)).collect(),
        ])
    }
}

/// Mirrors `tags` in shaders/body.wgsl.
fn tags(skin: &Skin) -> Vec<[u32; 2]> {
    let of_triangle = |index: usize| {
        let region = skin.regions.get(index).and_then(|region| region.checked_sub(1));
        let color = region.map(|region| region_color(region.into())).map_or([0; 4], |[r, g, b]| [r, g, b, 255]);
        let corners = skin.pieces.get(index).map_or(Subtriangle::WHOLE, |piece| piece.corners);
        corners.map(|place| [bytemuck::cast(place), u32::from_le_bytes(color)])
    };
    (0..skin.triangles.len()).flat_map(of_triangle).collect()
}
