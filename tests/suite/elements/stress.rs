//! Stress at nodes: at gauges, in files and as colours.

use crate::statics::WALL;
use crate::support::*;
use glam::{DMat3, DVec3};
use pliant::frame::{Frame, Location, Nodes};
use pliant::mesh::shapes;
use pliant::scene::ViewSpec;

const ELEMENTS: [&str; 2] = ["elements = 'linear'\n", "elements = 'quadratic'\n"];

/// Each node's place at rest, with its part of a point field.
pub fn at_nodes(frame: &Frame, name: &str) -> Vec<(DVec3, Vec<f64>)> {
    let state = &frame.bodies[0].state;
    let index =
        state.fields().iter().position(|field| (field.name, field.location) == (name, Location::Nodes)).unwrap();
    let points = &state.mesh().points;
    let rest = state.midpoints().map_or(points.clone(), |midpoints| midpoints.after(points));
    let values = state.field(index).unwrap();
    assert_eq!(values.len(), rest.len() * state.fields()[index].width);
    rest.into_iter().zip(values.chunks(state.fields()[index].width).map(Vec::from)).collect()
}

fn colours(frame: &Frame, name: &str) -> Vec<f64> {
    let channel = ViewSpec::channels().into_iter().find(|channel| channel.name() == name).unwrap();
    let Nodes::Host(nodes) = frame.bodies[0].state.paint(Some(&channel)).unwrap().nodes else { panic!("on the GPU") };
    nodes.iter().map(|node| node[3].into()).collect()
}

/// A cube with the tractions of one stress on all its faces.
#[test]
fn an_even_stress_is_read_at_gauges_and_in_every_colour() {
    let turn = DMat3::from_rotation_x(0.4) * DMat3::from_rotation_y(0.9) * DMat3::from_rotation_z(0.3);
    let stress = turn * DMat3::from_diagonal(DVec3::new(5.0, 2.0, -10.0)) * turn.transpose();
    let load = |(side, normal): (&str, DVec3)| {
        format!("{{ select = {{ side = '{side}' }}, traction = {:?} }}", (stress * normal).to_array())
    };
    let normals = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let loads: Vec<_> = ["+x", "-x", "+y", "-y", "+z", "-z"].into_iter().zip(normals).map(load).collect();
    for elements in ELEMENTS {
        let lines = format!(
            "{elements}material = {{ model = 'linear', young = 1e6, poisson = 0.3 }}\nload = [{}]\n\
             gauge = [{{ name = 'g', select = {{ side = '+y' }} }}]",
            loads.join(", ")
        );
        let frame = &run(&block(0.0, [3.0, 1.0, 0.2], [2, 3, 2], &lines), 0)[0];
        for (name, i, j) in [("xx", 0, 0), ("yy", 1, 1), ("zz", 2, 2), ("xy", 0, 1), ("yz", 1, 2), ("xz", 0, 2)] {
            assert!((value(frame, &format!("b.g.stress.{name}")) - stress.col(i)[j]).abs() < 0.01, "{name}");
        }
        assert_near(value(frame, "b.g.von_mises"), 189f64.sqrt(), 1e-3);
        assert!(at_nodes(frame, "stress").iter().all(|(_, it)| DMat3::from_cols_slice(it).abs_diff_eq(stress, 0.01)));
        let principal = [("", -10.0), (".max", 5.0), (".mid", 2.0), (".min", -10.0)];
        let principal = principal.map(|(suffix, expected)| (format!("principal_stress{suffix}"), expected));
        for (name, expected) in principal.into_iter().chain([("pressure".into(), 1.0)]) {
            assert!(colours(frame, &name).iter().all(|found| (found - expected).abs() < 0.01), "{name}");
        }
        assert!(frame.bodies[0].mesh_error().unwrap() < 1e-5, "any mesh gets this right");
    }
}

/// Two layers that are stretched alike carry stresses in the ratio of their moduli.
#[test]
fn a_node_between_materials_has_the_stress_of_one() {
    for elements in ELEMENTS {
        let lines = format!(
            "{elements}{WALL}material = {{ model = 'linear', young = 1e3, poisson = 0 }}\n\
             handle = [{{ select = {{ side = '+x' }}, keys = [{{ time = 0, translate = [0.02, 0, 0] }}] }}]\n\
             region = [{{ select = {{ side = '+y', depth = 0.5 }}, material = {{ young = 7e3 }} }}]\n\
             gauge = [{{ name = 'seam', select = {{ nearest = [0, 0, 0] }} }},\
                      {{ name = 'soft', select = {{ box = [[-9, -9, -9], [9, 0.01, 9]] }} }}]"
        );
        let frame = &run(&block(0.0, [2.0, 1.0, 1.0], [4, 4, 2], &lines), 0)[0];
        for (rest, stress) in at_nodes(frame, "stress") {
            assert_near(stress[0], if rest.y < -1e-9 { 10.0 } else { 70.0 }, 1e-3);
        }
        for (gauge, expected) in [("seam", 70.0), ("soft", 10.0)] {
            assert_near(value(frame, &format!("b.{gauge}.stress.xx")), expected, 1e-3);
            assert_near(value(frame, &format!("b.{gauge}.von_mises")), expected, 1e-3);
        }
        assert!(frame.bodies[0].mesh_error().unwrap() < 1e-5, "the jump is no error");
    }
}

/// Away from a cantilever's ends the only normal stress is M y / I. The pressure is a third of that, or in plane strain half.
#[test]
fn the_pressure_in_a_nearly_incompressible_beam_is_smooth_on_a_rough_mesh() {
    let size = DVec3::new(6.0, 1.0, 1.0);
    for (mut mesh, share) in
        [(shapes::cuboid(size, [18, 3, 3]), 1.0 / 3.0), (shapes::grid(size.truncate(), [18, 3]), 0.5)]
    {
        let (mut random, bounds) = (fastrand::Rng::with_seed(1), mesh.bounds());
        for point in &mut mesh.points {
            for axis in (0..3).filter(|&axis| point[axis].abs() < 0.99 * bounds.high[axis]).collect::<Vec<_>>() {
                point[axis] += (random.f64() - 0.5) * 0.2;
            }
        }
        let lines = format!(
            "{WALL}material = {{ young = 1e9, poisson = 0.4999 }}\nload = [{{ select = {{ side = '+x' }}, force = [0, 1, 0] }}]\n\
             gauge = [{{ name = 'g', select = {{ vertices = [7] }} }}]"
        );
        let frame = &super::solve_on(&mesh, "quadratic", 0.0, &lines);
        let expected = |rest: DVec3| (3.0 - rest.x) * rest.y * 12.0 * share;
        let nodes = at_nodes(frame, "pressure");
        let middle = nodes.iter().filter(|(rest, _)| rest.x.abs() < 1.1);
        let worst = middle.map(|(rest, found)| (found[0] - expected(*rest)).abs()).fold(0.0, f64::max);
        let worst = worst / expected(DVec3::new(-1.0, 0.5, 0.0));
        assert!(worst < 0.03, "{worst}");
        let trace: f64 = ["xx", "yy", "zz"].map(|name| value(frame, &format!("b.g.stress.{name}"))).iter().sum();
        assert_near(-trace / 3.0, nodes[7].1[0], 1e-9);
    }
}
