//! Wavefront OBJ: the surfaces of a frame's bodies.

use super::{cannot_write, write_atomically};
use crate::error::WriteError;
use crate::frame::Frame;
use glam::DVec3;
use std::fmt::Write;
use std::path::Path;

/// Writes an object for each body.
pub fn write_obj(path: &Path, frame: &Frame) -> Result<(), WriteError> {
    let mut text = String::new();
    let mut first = 1;
    let mut add = |name: &str, points: Vec<DVec3>, triangles: &[[u32; 3]]| {
        writeln!(text, "o {name}")?;
        points.iter().try_for_each(|point| writeln!(text, "v {:?} {:?} {:?}", point.x, point.y, point.z))?;
        let corners = triangles.iter().map(|triangle| triangle.map(|point| first + point as usize));
        corners.into_iter().try_for_each(|[a, b, c]| writeln!(text, "f {a} {b} {c}"))?;
        first += points.len();
        std::fmt::Result::Ok(())
    };
    for body in &frame.bodies {
        let skin = body.state.skin();
        let moves = body.state.field(0).map_err(|cause| cannot_write(path, cause))?;
        let skin = skin.original.as_ref().unwrap_or(skin);
        let points =
            skin.points.iter().zip(skin.moves(bytemuck::cast_slice(&moves))).map(|(&rest, moved)| rest + moved);
        add(&body.name, points.collect(), &skin.triangles).map_err(|cause| cannot_write(path, cause))?;
    }
    for body in &frame.rigid.bodies {
        let points = body.skin.points.iter().map(|&point| body.world_from_own().transform_point3(point));
        add(&body.name, points.collect(), &body.skin.triangles).map_err(|cause| cannot_write(path, cause))?;
    }
    write_atomically(path, text.as_bytes())
}
