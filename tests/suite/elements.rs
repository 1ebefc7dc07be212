//! Quadratic elements, regions and the probe, against closed forms.

mod curved;
mod estimate;
mod levels;
mod motion;
mod quadratic;
mod regions;
mod stress;
mod window;

use crate::support::*;
use glam::{DMat3, DVec3};
use pliant::frame::Frame;
use pliant::mesh::Mesh;

/// Frame 0 of a body `b` that has this mesh from a file.
fn solve_on(mesh: &Mesh, elements: &str, gravity: f64, lines: &str) -> Frame {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("b.vtu");
    pliant::export::write_mesh(&path, mesh).unwrap();
    let head = format!(
        "world.gravity = [0, {:e}, 0]\n[[body]]\nname = 'b'\nmesh = {path:?}\nelements = '{elements}'\n",
        -gravity
    );
    run(&(head + lines), 0).remove(0)
}

/// Every vertex is taken to R S times its place, so a linear element has that F.
#[test]
fn the_probe_takes_a_known_deformation_apart() {
    let (turn, stretches) = (DMat3::from_rotation_z(0.7), DVec3::new(1.3, 0.9, 1.1));
    let axes = DMat3::from_rotation_x(0.4) * DMat3::from_rotation_y(0.9);
    let stretch = axes * DMat3::from_diagonal(stretches) * axes.transpose();
    let f = turn * stretch;
    let handle = |corner: DVec3| {
        let (at, by) = (corner.to_array(), (f * corner - corner).to_array());
        format!("{{ select = {{ nearest = {at:?} }}, keys = [{{ time = 0, translate = {by:?} }}] }}")
    };
    let handles = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(handle).join(", ");
    let text = format!(
        "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nelements = 'linear'\nmaterial = {{ model = 'stvk', shear = 2, lambda = 3 }}\n\
         mesh = {{ points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], elements = [[0, 1, 2, 3]] }}\nhandle = [{handles}]"
    );
    let place = DVec3::new(0.2, 0.3, 0.1);
    let (_, element) = run(&text, 0)[0].element_at(place).unwrap();
    let green = (f.transpose() * f - DMat3::IDENTITY) * 0.5;
    let trace = green.x_axis.x + green.y_axis.y + green.z_axis.z;
    let second_piola = green * 4.0 + DMat3::IDENTITY * (3.0 * trace);
    for (found, expected) in [
        (element.deformation_gradient, f),
        (element.rotation, turn),
        (element.stretch, stretch),
        (element.green_strain, green),
        (element.small_strain, (f + f.transpose()) * 0.5 - DMat3::IDENTITY),
        (element.stress, f * second_piola * f.transpose() / f.determinant()),
    ] {
        assert!(found.abs_diff_eq(expected, 1e-12), "{found} is not {expected}");
    }
    assert!(element.principal_stretches.abs_diff_eq(DVec3::new(1.3, 1.1, 0.9), 1e-12));
    assert!(element.principal_directions.x_axis.cross(turn * axes.x_axis).length() < 1e-12);
    assert!(element.position.abs_diff_eq(f * place, 1e-12));
    let density = 2.0 * green.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>() + 1.5 * trace * trace;
    assert_near(element.energy_density, density, 1e-12);
    assert_near(element.energy, density / 6.0, 1e-12);
}
