//! The points and triangles of a glTF primitive.

use super::data::Data;
use crate::mesh::read::input::index;
use glam::DVec3;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;

pub fn is_surface(primitive: &Primitive) -> bool {
    !matches!(primitive.mode, Checked::Valid(Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip))
}

/// With its morph targets added by their `weights`.
pub fn points(data: &Data, primitive: &Primitive, weights: &[f32]) -> Result<Vec<DVec3>, String> {
    let positions = primitive.attributes.get(&Checked::Valid(Semantic::Positions));
    let positions = data.items::<3>(*positions.ok_or("a primitive has no positions")?)?;
    let mut points: Vec<DVec3> = positions.into_iter().map(DVec3::from).collect();
    for (target, &weight) in primitive.targets.iter().flatten().zip(weights) {
        let Some(moves) = target.positions.filter(|_| weight != 0.0) else { continue };
        for (point, moved) in points.iter_mut().zip(data.items::<3>(moves)?) {
            *point += f64::from(weight) * DVec3::from(moved);
        }
    }
    Ok(points)
}

/// Each is wound as the first. The primitive has `count` points.
pub fn triangles(data: &Data, primitive: &Primitive, count: usize) -> Result<Vec<[u32; 3]>, String> {
    let corner = |[value]: [f64; 1]| match index(value)? {
        corner if (corner as usize) < count => Ok(corner),
        corner => Err(format!("a triangle uses vertex {corner}, but there are only {count}, counted from 0")),
    };
    let corners: Vec<u32> = match primitive.indices {
        Some(indices) => data.items(indices)?.into_iter().map(corner).collect::<Result<_, _>>()?,
        None => (0..count as u32).collect(),
    };
    let threes = corners.windows(3);
    match (primitive.mode, corners.as_chunks()) {
        (Checked::Valid(Mode::Triangles), (triangles, [])) => Ok(triangles.to_vec()),
        (Checked::Valid(Mode::Triangles), _) => Err(format!("{} corners make no whole triangles", corners.len())),
        (Checked::Valid(Mode::TriangleStrip), _) => {
            Ok(threes.enumerate().map(|(k, three)| [three[k % 2], three[1 - k % 2], three[2]]).collect())
        }
        (Checked::Valid(Mode::TriangleFan), _) => Ok(threes.map(|three| [corners[0], three[1], three[2]]).collect()),
        _ => Err("a primitive's mode is not one of glTF's".into()),
    }
}
