//! A surface file whose triangles are far larger than the cells that fill it.

use super::Picture;
use crate::commands::folder_with;
use crate::support::{assert_near, displacements, gpu, try_run};
use glam::DVec3;
use pliant::render::ColorScale;
use pliant::scene::{Document, Setup};
use pliant::world::World;
use std::collections::HashSet;
use std::sync::Arc;

/// A column of twelve triangles from y = -1 to 1, with these further lines.
fn column(lines: &str) -> (tempfile::TempDir, Setup) {
    let corner = |k: usize| format!("v {} {} {}\n", [-0.2, 0.2][k >> 2], [-1, 1][k >> 1 & 1], [-0.2, 0.2][k & 1]);
    let faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n";
    let folder = folder_with("column.obj", &((0..8).map(corner).collect::<String>() + faces));
    let text = format!("[[body]]\nname = 'b'\nmesh = 'column.obj'\npin = [{{ select = {{ side = '+y' }} }}]\n{lines}");
    let setup = Document::parse(&text, "test.toml", folder.path()).unwrap().setups().unwrap().remove(0);
    (folder, setup)
}

/// The hanging column sags along a parabola: half way up by 3/4 of its foot, where its corners alone would give 1/2.
#[test]
fn a_field_is_drawn_between_the_files_vertices_as_the_elements_hold_it() {
    // `held` leaves out the middle nodes of quadratic elements.
    for (elements, tolerance) in [("linear", 1e-3), ("quadratic", 0.08)] {
        let (_folder, setup) = column(&format!("elements = '{elements}'\nresolution = 1500\nmaterial.young = 1e7"));
        let frame = &try_run(World::new(setup.scene.clone(), Arc::default()).unwrap(), 0).unwrap()[0];
        let (mesh, skin, nodes) = (frame.bodies[0].state.mesh(), frame.bodies[0].state.skin(), displacements(frame));
        let held = |place: DVec3| -> Option<DVec3> {
            let (cell, weights) = mesh.locate(place, 0..mesh.cell_count())?;
            let terms = mesh.cell(cell).iter().zip(weights).map(|(&node, weight)| nodes[node as usize] * weight);
            (mesh.place_in(mesh.cell(cell), weights).distance(place) < 1e-9).then(|| terms.sum())
        };
        let (sag, drawn) = (held(DVec3::ZERO).unwrap().length(), skin.points.iter().zip(skin.moves(&nodes)));
        let errors: Vec<f64> = drawn.filter_map(|(&at, moved)| Some(moved.distance(held(at)?) / sag)).collect();
        let worst = errors.iter().copied().fold(0.0, f64::max);
        assert!(errors.len() > 300 && worst < tolerance, "{elements}: {worst} among {}", errors.len());

        let Some(gpu) = gpu() else { continue };
        let (picture, place) = (Picture::of_setup(gpu, setup), DVec3::Z * 0.2);
        // Light changes a colour's brightness far more than its hue.
        let hue = picture.color_at(place).normalize();
        let likeness = |share: &f64| DVec3::from(ColorScale::color(false, *share).map(f64::from)).normalize().dot(hue);
        let share = (0..=100).map(|step| f64::from(step) / 100.0).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        assert_near(share.unwrap() * picture.look.scales.color.unwrap().range[1], sag, 0.1);
    }
}

#[test]
fn a_refined_surface_is_closed_and_as_fine_as_its_cells() {
    for solver in ["fem", "spring"] {
        let (_folder, setup) = column(&format!("solver = '{solver}'\nresolution = 1500"));
        let frame = World::new(setup.scene, Arc::default()).unwrap().frame();
        let (mesh, skin) = (frame.bodies[0].state.mesh(), frame.bodies[0].state.skin());
        let edges: HashSet<[u32; 2]> = skin.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        assert!(edges.len() == 3 * skin.triangles.len() && edges.iter().all(|&[a, b]| edges.contains(&[b, a])));
        let cell = (0.32 / mesh.cell_count() as f64).cbrt();
        assert!(edges.iter().all(|&[a, b]| skin.points[a as usize].distance(skin.points[b as usize]) < 1.3 * cell));
        assert_eq!(skin.original.as_ref().unwrap().triangles.len(), 12);
    }
}
