//! Quadratic elements are exact where the answer is a quadratic, and close where linear ones are not.

use crate::statics::WALL;
use crate::support::*;
use glam::DVec3;
use pliant::frame::Frame;
use pliant::material::Model;
use pliant::scene::{ViewSpec, gallery};
use pliant::world::World;
use proptest::prelude::*;
use std::sync::Arc;

const QUADRATIC: &str = "elements = 'quadratic'\n";

/// The same bar along y, in 3D and 2D.
const BARS: [&str; 2] =
    ["{ shape = 'box', size = [1, 2, 1], cells = [2, 3, 1] }", "{ shape = 'grid', size = [1, 2], cells = [2, 3] }"];

/// Of the mesh's points, and then of its midpoints.
fn rest(frame: &Frame) -> Vec<DVec3> {
    let state = &frame.bodies[0].state;
    state.midpoints().unwrap().after(&state.mesh().points)
}

#[test]
fn a_hanging_bar_has_its_parabola_at_every_node_and_on_its_skin() {
    for mesh in BARS {
        let text = format!(
            "world.gravity = [0, -10, 0]\n[[body]]\nname = 'b'\nmesh = {mesh}\n{QUADRATIC}\
             material = {{ model = 'linear', young = 1e5, poisson = 0 }}\npin = [{{ name = 'top', select = {{ side = '+y' }} }}]\n\
             load = [{{ select = {{ side = '-y' }}, force = [0, -3000, 0] }}]\ngauge = [{{ name = 'g', select = {{ side = '+y' }} }}]"
        );
        let frame = &run(&text, 0)[0];
        let stress = |at: DVec3| 3000.0 + 1e4 * (at.y + 1.0);
        let sag = |at: DVec3| DVec3::NEG_Y * (1.0 - at.y) * (stress(at) + stress(DVec3::Y)) / 2e5;
        let (state, moves) = (&frame.bodies[0].state, displacements(frame));
        assert!(rest(frame).iter().zip(&moves).all(|(&at, moved)| moved.distance(sag(at)) < 1e-6));
        for (&at, embedding) in state.skin().points.iter().zip(&state.skin().embeddings) {
            let terms = embedding.nodes.iter().zip(embedding.weights);
            let moved: DVec3 = terms.map(|(&node, weight)| moves[node as usize] * f64::from(weight)).sum();
            assert!(moved.distance(sag(at)) < 1e-6);
        }
        for (cell, &center) in field(frame, "stress").chunks(9).zip(&state.mesh().centroids()) {
            assert_near(cell[4], stress(center), 1e-4);
        }
        assert_near(value(frame, "b.top.force.y"), 23_000.0, 1e-4);
        assert_near(value(frame, "b.g.von_mises"), 23_000.0, 1e-4);
        let channel = ViewSpec::channels().into_iter().find(|channel| channel.name() == "stress.yy");
        let [least, most] = state.paint(channel.as_ref()).unwrap().range.unwrap();
        assert!((least - 3000.0).abs() < 3.0 && (most - 23_000.0).abs() < 3.0);
        let place = DVec3::new(0.13, -0.41, 0.0);
        assert_near(frame.element_at(place).unwrap().1.stress.y_axis.y, stress(place), 1e-4);
    }
}

#[test]
fn the_gallerys_beam_follows_theory_with_quadratic_elements_only() {
    let setups = gallery::find("linear-and-quadratic").unwrap().document().setups().unwrap();
    let ratios = |variant: usize| {
        let setup = &setups[variant];
        let known = try_run(World::new(setup.scene.clone(), Arc::default()).unwrap(), 0).unwrap()[0].measurements();
        let values = setup.scene.closed_forms.iter().map(|form| form.values(&known).unwrap());
        values.map(|[result, theory]| result / theory).collect::<Vec<_>>()
    };
    assert!(ratios(0).iter().all(|&ratio| ratio < 0.6), "{:?}", ratios(0));
    ratios(1).into_iter().for_each(|ratio| assert_near(ratio, 1.0, 0.02));
}

#[test]
fn the_file_has_quadratic_cells_with_the_meshs_own_points_first() {
    let frame = &run(&block(9.81, [1.0, 0.5, 0.5], [2, 1, 1], &format!("{QUADRATIC}{WALL}")), 0)[0];
    let (folder, state) = (tempfile::tempdir().unwrap(), &frame.bodies[0].state);
    let path = folder.path().join("b.vtu");
    pliant::export::write_vtu(&path, &**state).unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().contains(r#"NumberOfPoints="45" NumberOfCells="12""#));
    let read = pliant::mesh::read::read(&path).unwrap();
    assert_eq!(read.corners, state.mesh().corners);
    let now = state.mesh().points.iter().zip(displacements(frame)).map(|(rest, moved)| *rest + moved);
    assert_eq!(read.points, now.collect::<Vec<_>>());
}

#[test]
fn a_filled_surface_rides_on_quadratic_elements() {
    let text = format!(
        "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = {{ shape = 'jelly', radius = 1 }}\nresolution = 300\n{QUADRATIC}\
         handle = [{{ select = {{ side = '-y', depth = 0.2 }}, pivot = [0, 0, 0], keys = [{{ time = 0, rotate = [0, 0, 90] }}] }}]"
    );
    let frame = &run(&text, 0)[0];
    let (skin, moves) = (frame.bodies[0].state.skin(), displacements(frame));
    for (&at, embedding) in skin.points.iter().zip(&skin.embeddings) {
        let terms = embedding.nodes.iter().zip(embedding.weights);
        let moved: DVec3 = terms.map(|(&node, weight)| moves[node as usize] * f64::from(weight)).sum();
        assert!((at + moved).distance(DVec3::new(-at.y, at.x, at.z)) < 1e-4);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_reused_factor_finds_newtons_minimum_on_any_number_of_threads(
        model in prop::sample::select(Model::ALL),
        poisson in 0.0..0.499,
        shift in (0.0..0.3, -0.4..0.4, -0.4..0.4),
        turn in prop::array::uniform3(-30.0..30.0),
    ) {
        let lines = format!(
            "{QUADRATIC}{WALL}material = {{ model = '{}', young = 3e5, poisson = {poisson} }}\n\
             handle = [{{ select = {{ side = '+x' }}, keys = [{{ time = 0 }}, {{ time = 0.1, translate = {:?}, rotate = {turn:?} }}] }}]\n",
            model.name(), <[f64; 3]>::from(shift)
        );
        let text = block(9.81, [1.5, 0.5, 0.4], [9, 2, 2], &lines);
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&text, 6));
        let (one, three, plain) = (on(1), on(3), run(&(text.clone() + "method = 'newton'"), 6));
        prop_assert_eq!(displacements(&one[6]), displacements(&three[6]));
        prop_assert!(gap(&one[6], &plain[6]) < 1e-5);
    }
}
