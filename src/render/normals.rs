//! The normals that shade a surface. Mirrored by `shade` in `shaders/skin.wgsl`.

use crate::frame::Skin;
use crate::mesh::blend;
use glam::{DMat3, DVec3, Vec4};

/// Faces that meet at more than this angle, in degrees, keep a sharp edge.
const CREASE: f64 = 42.0;

/// Each normal is the mean over a fan of triangles around a point.
pub struct Fans {
    /// For each corner of each triangle: its point, and its fan.
    pub corners: Vec<[u32; 2]>,
    /// Fan n is `triangles[starts[n]..starts[n + 1]]`.
    pub starts: Vec<u32>,
    pub triangles: Vec<u32>,
}

impl Fans {
    pub fn new(points: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        let normal = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|point| points[point as usize]);
            (b - a).cross(c - a).normalize_or_zero()
        };
        let normals: Vec<DVec3> = triangles.iter().map(normal).collect();
        let mut corners: Vec<[u32; 2]> = triangles.as_flattened().iter().map(|&point| [point, 0]).collect();
        let mut by_point: Vec<(u32, u32)> = (0..).zip(&corners).map(|(corner, [point, _])| (*point, corner)).collect();
        by_point.sort_unstable();
        let mut starts = vec![0u32];
        let mut fans = Vec::new();
        for around in by_point.chunk_by(|a, b| a.0 == b.0) {
            let first_here = starts.len() - 1;
            for &(_, corner) in around {
                let own = corner / 3;
                let start = fans.len();
                let is_smooth =
                    |other: &u32| normals[own as usize].dot(normals[*other as usize]) > CREASE.to_radians().cos();
                // At the tip of a cone, comparing every pair would take too long, and facets look right.
                if around.len() > 64 {
                    fans.push(own)
                } else {
                    fans.extend(around.iter().map(|entry| entry.1 / 3).filter(is_smooth))
                }
                let mut earlier = (first_here..starts.len() - 1).take(64);
                let same = earlier.find(|&fan| fans[starts[fan] as usize..starts[fan + 1] as usize] == fans[start..]);
                corners[corner as usize][1] = same.unwrap_or(starts.len() - 1) as u32;
                if same.is_some() { fans.truncate(start) } else { starts.push(fans.len() as u32) }
            }
        }
        Self { corners, starts, triangles: fans }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Two tangents and the mean normal of a fan, with the points in these places.
    pub fn axes(&self, fan: usize, points: &[DVec3]) -> DMat3 {
        let (mut area, mut edge) = (DVec3::ZERO, DVec3::ZERO);
        for &triangle in &self.triangles[self.starts[fan] as usize..self.starts[fan + 1] as usize] {
            let [a, b, c] = [0, 1, 2].map(|k| points[self.corners[3 * triangle as usize + k][0] as usize]);
            area += (b - a).cross(c - a);
            edge = b - a;
        }
        let (normal, tangent) = (area.normalize_or_zero(), area.cross(edge).normalize_or_zero());
        DMat3::from_cols(tangent, normal.cross(tangent), normal)
    }

    /// The mean normal at each corner.
    pub fn normals(&self, points: &[DVec3]) -> Vec<DVec3> {
        let of_fans: Vec<DVec3> = (0..self.count()).map(|fan| self.axes(fan, points).z_axis).collect();
        self.corners.iter().map(|&[_, fan]| of_fans[fan as usize]).collect()
    }

    /// The normal to shade each fan of `skin` with, in the fan's own axes. A refined skin keeps the normals of its
    /// original, or else its flat pieces would show as facets.
    pub fn local_normals(&self, skin: &Skin) -> Vec<Vec4> {
        let Some(original) = &skin.original else { return vec![Vec4::Z; self.count()] };
        let smooth = Self::new(&original.points, &original.triangles).normals(&original.points);
        let mut wanted = vec![DVec3::ZERO; self.count()];
        for (piece, corners) in skin.pieces.iter().zip(self.corners.chunks(3)) {
            for (&[_, fan], weights) in corners.iter().zip(piece.weights()) {
                wanted[fan as usize] += blend(smooth.as_chunks().0[piece.face as usize], weights);
            }
        }
        let to_local = |(fan, normal): (usize, DVec3)| self.axes(fan, &skin.points).transpose() * normal;
        wanted.into_iter().enumerate().map(|it| to_local(it).normalize_or(DVec3::Z).extend(0.0).as_vec4()).collect()
    }
}
