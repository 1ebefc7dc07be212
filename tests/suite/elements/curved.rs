//! Quadratic elements with curved edges, on a quarter of a thick ring. `--nocapture` shows the manual's figures.

use super::solve_on;
use super::stress::at_nodes;
use crate::support::*;
use glam::{DMat3, DVec2, DVec3};
use pliant::frame::{Embedding, Skin};
use pliant::mesh::{Mesh, Midpoints, shapes};
use std::f64::consts::{FRAC_PI_2, PI};

/// Between the radii 1 and 2, with `n` cells across and twice that around. A solid one is 1 long, along z.
fn ring(n: u32, is_solid: bool, is_curved: bool) -> Mesh {
    let cells = [n, 2 * n, n].map(|count| count as _);
    let mut mesh =
        if is_solid { shapes::cuboid(DVec3::ONE, cells) } else { shapes::grid(DVec2::ONE, [cells[0], cells[1]]) };
    let bent = |at: DVec3| (DVec2::from_angle((at.y + 0.5) * FRAC_PI_2) * (at.x + 1.5)).extend(at.z);
    for ends in Midpoints::new(&mesh).edges.into_iter().filter(|_| is_curved) {
        let [a, b] = ends.map(|end| mesh.points[end as usize]);
        mesh.curved_edges.insert(ends, bent(a.midpoint(b)) - bent(a).midpoint(bent(b)));
    }
    mesh.points.iter_mut().for_each(|point| *point = bent(*point));
    mesh
}

fn at_radius(mesh: &Mesh, radius: f64) -> Vec<usize> {
    (0..mesh.points.len()).filter(|&point| (mesh.points[point].truncate().length() - radius).abs() < 1e-9).collect()
}

#[test]
fn volume_weight_and_loads_are_those_of_the_curved_shape() {
    for is_solid in [false, true] {
        let mesh = ring(2, is_solid, true);
        let pin = "material = { model = 'linear', young = 1e15 }\npin = [{ name = 'p', select = { side = '-y' } }]\n";
        let load = |size| {
            format!("{pin}load = [{{ select = {{ vertices = {:?} }}, {size} = [5, 0, 0] }}]", at_radius(&mesh, 2.0))
        };
        let frame = solve_on(&mesh, "quadratic", 10.0, &load("traction"));
        println!("volume: {:.1e}", value(&frame, "b.volume") / (0.75 * PI) - 1.0);
        assert_near(value(&frame, "b.volume"), 0.75 * PI, 1e-4);
        assert_near(value(&frame, "b.p.force.y"), 7500.0 * PI, 2e-4);
        assert_near(value(&frame, "b.p.force.x"), -5.0 * PI, 1e-3);
        // The weight's moment about the pin's middle, at x = 1.5. The integral of x is 7 / 3, and that of y over the outer wall 4.
        assert_near(value(&frame, "b.p.torque.z"), 1e4 * (7.0 / 3.0 - 1.5 * 0.75 * PI) + 5.0 * 4.0, 1e-3);
        assert_near(value(&solve_on(&mesh, "quadratic", 0.0, &load("force")), "b.p.force.x"), -5.0, 1e-4);
        assert_near(value(&solve_on(&mesh, "linear", 0.0, pin), "b.volume"), 6.0 * (PI / 8.0).sin(), 1e-12);
    }
}

/// The inner wall is turned by a small angle a against the outer. Then the shear stress is 8 mu a / (3 r^2), and the
/// energy 2 pi mu a^2 / 3 in the quarter, whose cut faces keep their radii.
#[test]
fn a_twisted_bush_converges_at_the_full_rate_only_with_curved_edges() {
    for is_solid in [false, true] {
        let error = |n, is_curved| {
            let mesh = ring(n, is_solid, is_curved);
            let lines = format!(
                "material = {{ model = 'linear', shear = 1, poisson = 0.3 }}\n\
                 pin = [{{ select = {{ side = '-y' }}, axes = 'x' }}, {{ select = {{ side = '-x' }}, axes = 'y' }},\
                        {{ select = {{ vertices = {:?} }} }}]\n\
                 handle = [{{ select = {{ vertices = {:?} }}, pivot = [0, 0, 0], keys = [{{ time = 0, rotate = [0, 0, 1e-4] }}] }}]",
                at_radius(&mesh, 2.0),
                at_radius(&mesh, 1.0)
            );
            let energy = value(&solve_on(&mesh, "quadratic", 0.0, &lines), "b.elastic_energy");
            (energy / (2.0 * PI * 1e-4f64.to_radians().powi(2) / 3.0) - 1.0).abs()
        };
        let [curved, straight] = [true, false].map(|is_curved| [2, 4, 8].map(|n| error(n, is_curved)));
        println!("bush, solid {is_solid}: curved {curved:?}, straight {straight:?}");
        assert!(curved[0] < 1e-3 && curved[1] < curved[0] / 10.0 && curved[2] < curved[1] / 10.0);
        assert!(curved[2] < straight[2] / 10.0);
    }
}

/// A bar with the ring for its section, pulled along z. The rule is not exact on curved cells, and this is what shows.
#[test]
fn an_even_pull_gives_a_nearly_even_stress() {
    let lines = "material = { model = 'linear', young = 1e6, poisson = 0.3 }\n\
                 load = [{ select = { side = '+z' }, traction = [0, 0, 1] }, { select = { side = '-z' }, traction = [0, 0, -1] }]";
    let errors = [1, 2, 4].map(|n| {
        let nodes = at_nodes(&solve_on(&ring(n, true, true), "quadratic", 0.0, lines), "stress");
        let error = |(_, stress): &(DVec3, Vec<f64>)| {
            (DMat3::from_cols_slice(stress) - DMat3::from_diagonal(DVec3::Z)).to_cols_array()
        };
        nodes.iter().flat_map(error).fold(0.0, |most, entry| entry.abs().max(most))
    });
    println!("even pull: {errors:?}");
    assert!(errors[0] < 0.01 && errors[1] < errors[0] / 3.0 && errors[2] < errors[1] / 3.0);
}

#[test]
fn a_turned_body_is_unstrained_and_its_skin_and_probe_follow_the_curve() {
    let turn = DMat3::from_rotation_z(1.0);
    let lines = format!(
        "handle = [{{ select = {{ side = '-y' }}, pivot = [0, 0, 0], keys = [{{ time = 0, rotate = [0, 0, {}] }}] }}]",
        1f64.to_degrees()
    );
    for is_solid in [false, true] {
        let frame = solve_on(&ring(1, is_solid, true), "quadratic", 0.0, &lines);
        let state = &frame.bodies[0].state;
        let assert_turned = |skin: &Skin| {
            let mut moves = skin.points.iter().zip(skin.moves(&displacements(&frame)));
            assert!(moves.all(|(&rest, moved)| (rest + moved).distance(turn * rest) < 1e-4));
        };
        assert_turned(state.skin());
        assert!(state.skin().points.iter().all(|point| (0.998..2.001).contains(&point.truncate().length())));
        // Outside the chord of its cell.
        let place = DVec2::from_angle(0.3).extend(0.0) * 1.98;
        let (_, element) = frame.element_at(place).unwrap();
        assert!(element.rest.distance(place) < 1e-9 && element.position.distance(turn * place) < 1e-4);
        assert!(element.deformation_gradient.abs_diff_eq(turn, 1e-4));
        if is_solid {
            let (mesh, straight) = (state.mesh(), Skin::of(state.mesh(), Embedding::on_node));
            let in_cell = |&point: &DVec3| {
                let (cell, weights) = mesh.locate(point, 0..mesh.cell_count()).unwrap();
                Embedding::among(mesh.cell(cell), &weights)
            };
            let worn = Skin { embeddings: straight.points.iter().map(in_cell).collect(), ..straight };
            assert_turned(&worn.carried_by(mesh, state.midpoints()));
        }
    }
}
