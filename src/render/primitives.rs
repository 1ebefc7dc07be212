//! The triangles of solids that are drawn many times: a few of unit size, and any mesh that does not deform.

use super::normals::Fans;
use crate::gpu::Gpu;
use glam::{DVec3, Vec3};
use std::any::Any;
use std::f32::consts::{PI, TAU};
use std::sync::Arc;
use wgpu::Buffer;

/// Each buffer holds a position and a normal for every corner. The radii are 1; the cylinder and the cone stand on
/// y = 0 and are 1 high.
pub struct Primitives {
    pub sphere: Buffer,
    pub cube: Buffer,
    pub cylinder: Buffer,
    pub cone: Buffer,
    meshes: Vec<CachedMesh>,
}

struct CachedMesh {
    /// What it was made from, whose address is the key.
    owner: Arc<dyn Any + Send + Sync>,
    /// `None` if the GPU had no room.
    buffer: Option<Buffer>,
    /// Whether the last picture had it.
    is_used: bool,
}

impl Primitives {
    pub fn new(gpu: &Gpu) -> Self {
        let upload = |corners: Vec<[Vec3; 2]>| gpu.buffer(&corners, wgpu::BufferUsages::VERTEX);
        let arc = (0..=24).map(|k| (PI * k as f32 / 24.0).sin_cos()).map(|(sin, cos)| [sin, -cos, sin, -cos]);
        let disc = [[0.0, 0.0, 0.0, -1.0], [1.0, 0.0, 0.0, -1.0]];
        Self {
            sphere: upload(revolve(&arc.collect::<Vec<_>>(), 48)),
            cube: upload(cube()),
            cylinder: upload(revolve(&[disc[0], disc[1], [1.0, 0.0, 1.0, 0.0], [1.0, 1.0, 1.0, 0.0]], 48)),
            cone: upload(revolve(&[disc[0], disc[1], [1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 1.0, 1.0]], 16)),
            meshes: Vec::new(),
        }
    }

    /// The surface that `owner` has, divided by `size`. It is uploaded when first asked for, if the GPU has room.
    pub fn mesh<T: Any + Send + Sync>(
        &mut self,
        gpu: &Gpu,
        owner: &Arc<T>,
        points: &[DVec3],
        triangles: &[[u32; 3]],
        size: f64,
    ) -> Option<Buffer> {
        if let Some(known) =
            self.meshes.iter_mut().find(|known| std::ptr::addr_eq(Arc::as_ptr(&known.owner), Arc::as_ptr(owner)))
        {
            known.is_used = true;
            return known.buffer.clone();
        }
        let corners = triangles.as_flattened().iter().zip(Fans::new(points, triangles).normals(points));
        let corners: Vec<_> =
            corners.map(|(&point, normal)| [(points[point as usize] / size).as_vec3(), normal.as_vec3()]).collect();
        let buffer = gpu.attempt(|| Ok(gpu.buffer(&corners, wgpu::BufferUsages::VERTEX))).ok();
        self.meshes.push(CachedMesh { owner: owner.clone(), buffer: buffer.clone(), is_used: true });
        buffer
    }

    /// Forgets the meshes that have not been asked for since the last call.
    pub fn evict_unused(&mut self) {
        self.meshes.retain_mut(|mesh| std::mem::take(&mut mesh.is_used));
    }
}

/// Turns a profile of (radius, height, normal's radius, normal's height) about the y axis.
fn revolve(profile: &[[f32; 4]], sides: usize) -> Vec<[Vec3; 2]> {
    let corner = |[radius, y, outward, upward]: [f32; 4], side: usize| {
        let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
        [Vec3::new(radius * cos, y, radius * sin), Vec3::new(outward * cos, upward, outward * sin)]
    };
    let band = |ends: &[[f32; 4]], side: usize| {
        [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(end, next)| corner(ends[end], side + next))
    };
    profile.windows(2).flat_map(|ends| (0..sides).flat_map(move |side| band(ends, side))).collect()
}

fn cube() -> Vec<[Vec3; 2]> {
    let face = |number: usize| {
        let [normal, u, v] = [0, 1, 2].map(|k| Vec3::AXES[(number + k) % 3] * if number < 3 { 1.0 } else { -1.0 });
        [-u - v, u - v, u + v, -u - v, u + v, v - u].map(|offset| [normal + offset, normal])
    };
    (0..6).flat_map(face).collect()
}
