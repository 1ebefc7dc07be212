//! Built-in shapes and surface files, as a scene's bodies get them.

use super::{selected_area, true_volume};
use crate::support::{assert_near, run, world};
use pliant::mesh::{Mesh, Region, Side};
use std::f64::consts::PI;
use std::sync::Arc;

fn mesh_of(keys: &str) -> Arc<Mesh> {
    world(&format!("[[body]]\nname = 'b'\n{keys}")).frame().bodies[0].state.mesh().clone()
}

#[test]
fn round_shapes_have_their_true_volumes_under_either_element() {
    for (shape, volume) in [
        ("'sphere', radius = 0.5", PI / 6.0),
        ("'sphere', radius = 0.5, wall = 0.01", PI / 6.0 * (1.0 - 0.98f64.powi(3))),
        ("'cylinder', radius = 0.5, length = 3", 0.75 * PI),
        ("'cylinder', radius = 0.01, length = 3", 3e-4 * PI),
        ("'cylinder', radius = 0.5, length = 0.01", 0.0025 * PI),
        ("'cylinder', radius = 0.5, length = 2, wall = 0.002", 2.0 * PI * (0.25 - 0.498 * 0.498)),
        ("'plate', size = [1, 1.5], radius = 0.45", 1.5 - 0.2025 * PI),
    ] {
        for keys in ["elements = 'linear'", "elements = 'quadratic'", "elements = 'quadratic'\nresolution = 300"] {
            let mesh = mesh_of(&format!("mesh = {{ shape = {shape} }}\n{keys}"));
            assert!(mesh.cells().all(|cell| mesh.measure(cell) > 0.0) && mesh.piece_count() == 1);
            assert!(
                (true_volume(&mesh) / volume - 1.0).abs() < 0.005,
                "{shape} {keys}: {}",
                true_volume(&mesh) / volume
            );
        }
    }
    let tube = mesh_of("mesh = { shape = 'cylinder', radius = 1, length = 2, wall = 0.3 }\nelements = 'linear'");
    assert_near(selected_area(&tube, Region::side(Side::HighY)), 0.51 * PI, 0.005);
}

#[test]
fn rounding_and_moving_a_shape_leave_its_mesh_as_it_is() {
    for solver in ["fem", "bem", "spring"] {
        let mesh = |x: f64, rest: &str| {
            mesh_of(&format!(
                "solver = '{solver}'\nresolution = 900\nmesh = {{ shape = 'box', size = [{x}, 0.2, 0.1] }}\n{rest}"
            ))
        };
        let plain = mesh(0.3, "");
        for other in [mesh(0.1 + 0.2, ""), mesh(0.3f64.next_down(), "position = [7, 1, 0]\nrotation = [10, 20, 30]")] {
            assert!(other.corners == plain.corners, "{solver}");
        }
    }
}

const BEAM: &str = "mesh.points = [[0,0,0], [1,0,0], [1,1,0], [0,1,0], [0,0,5], [1,0,5], [1,1,5], [0,1,5]]
    mesh.elements = [[0,2,1], [0,3,2], [4,5,6], [4,6,7], [0,1,5], [0,5,4], [1,2,6], [1,6,5], [2,3,7], [2,7,6], [3,0,4], [3,4,7]]";

#[test]
fn a_beam_of_twelve_triangles_bends_as_the_true_beam_does() {
    for keys in ["solver = 'bem'", "elements = 'quadratic'"] {
        let text = format!(
            "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\n{keys}\n{BEAM}\nmaterial = {{ shear = 1, poisson = 0.3 }}
             pin = [{{ select = {{ faces = [0, 1] }} }}]\nload = [{{ select = {{ faces = [2, 3] }}, traction = [1e-5, 0, 0] }}]"
        );
        let frame = run(&text, 0).remove(0);
        // The compliance is extrapolated from meshes of up to 81,000 unknowns.
        assert_near(2e10 * frame.measurements().get("b.elastic_energy").unwrap(), 195.7, 0.04);
    }
}

#[test]
fn a_wall_that_is_too_thick_or_too_thin_is_refused() {
    for (wall, cause) in [(1.0, "thinner than the radius"), (1e-9, "at least")] {
        let text =
            format!("[[body]]\nname = 'b'\nmesh = {{ shape = 'cylinder', radius = 1, length = 1, wall = {wall:e} }}");
        assert!(crate::support::document(&text).setups().err().unwrap().to_string().contains(cause));
    }
}
