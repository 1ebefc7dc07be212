//! Closed surfaces: refusing those that are not, and telling parts from cavities.

use super::Mesh;
use super::clean::{Edges, Winding};
use crate::error::InputError;
use glam::DVec3;

/// A welded triangle surface with no holes, whose faces all look out of the material.
#[derive(Clone, Debug)]
pub struct ClosedSurface {
    pub mesh: Mesh,
    /// For each face, the solid part that it bounds. A cavity's faces belong to the part around it.
    pub part_of_face: Vec<u32>,
    pub parts: usize,
    pub cavities: usize,
}

impl ClosedSurface {
    /// Takes a triangle surface, or the boundary of tetrahedra. Faces keep their order.
    pub fn new(source: &Mesh) -> Result<Self, InputError> {
        let mut mesh = source.surface_mesh();
        mesh.drop_interfaces();
        mesh.weld();
        if mesh.corners.is_empty() || mesh.bounds().flat_axis().is_some() {
            return Err("the surface is flat, so it is open and encloses nothing; use a closed 3D surface".into());
        }
        let edges = Edges::of(&mesh);
        check_edges(&mesh, &edges)?;
        let winding = Winding::of(&mesh, &edges);
        check_shells(&mesh, &winding)?;
        let shells = &winding.shells;
        let outer_shells: Vec<usize> = (0..shells.len()).filter(|&shell| !shells[shell].is_cavity()).collect();
        let mut part_of_face = vec![0; mesh.cell_count()];
        for (index, shell) in shells.iter().enumerate() {
            let enclosing = shell.enclosing.iter().copied().chain([index]).filter(|&outer| !shells[outer].is_cavity());
            let outer = enclosing.max_by_key(|&outer| shells[outer].enclosing.len()).unwrap_or(index);
            let part = outer_shells.partition_point(|&other| other < outer) as u32;
            for &face in &shell.faces {
                part_of_face[face as usize] = part;
            }
        }
        winding.apply(&mut mesh);
        Ok(Self { mesh, part_of_face, parts: outer_shells.len(), cavities: shells.len() - outer_shells.len() })
    }

    /// The volume of the material, without its cavities.
    pub fn volume(&self) -> f64 {
        self.mesh.volume().unwrap_or_default()
    }
}

fn place(point: DVec3) -> String {
    format!("({:.3e}, {:.3e}, {:.3e})", point.x, point.y, point.z)
}

fn check_edges(mesh: &Mesh, Edges { open, non_manifold, .. }: &Edges) -> Result<(), String> {
    let middle = |[a, b]: [u32; 2]| place(mesh.points[a as usize].midpoint(mesh.points[b as usize]));
    match (&open[..], &non_manifold[..]) {
        ([], []) => Ok(()),
        ([first, ..], []) => Err(format!(
            "the surface is open, and must be closed: {} edges border a hole, one of them at {}; fill the holes",
            open.len(),
            middle(*first)
        )),
        (_, [first, ..]) => Err(format!(
            "the surface is not a closed manifold: more than two faces meet at an edge ({} such, one at {}); \
             remove inner walls and doubled faces",
            non_manifold.len(),
            middle(*first)
        )),
    }
}

fn check_shells(mesh: &Mesh, winding: &Winding) -> Result<(), String> {
    if winding.is_one_sided {
        return Err("the surface is one-sided, like a Klein bottle, so it has no inside".into());
    }
    let mut shell_of_point = vec![None; mesh.points.len()];
    for (index, shell) in winding.shells.iter().enumerate() {
        for &point in shell.faces.iter().flat_map(|&face| mesh.cell(face as usize)) {
            if *shell_of_point[point as usize].get_or_insert(index) != index {
                return Err(format!(
                    "the surface is not a closed manifold: two of its shells share the vertex at {}; move them apart",
                    place(mesh.points[point as usize])
                ));
            }
        }
        if shell.volume.abs() <= 1e-12 * shell.bounds.diagonal().powi(3) {
            return Err(format!(
                "the surface near {} encloses no volume; remove that part",
                place(shell.bounds.center())
            ));
        }
    }
    Ok(())
}
