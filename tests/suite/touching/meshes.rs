//! A mesh collider is its triangles, closed or open, for every solver.

use super::*;
use crate::support::*;
use glam::DVec3;
use pliant::contact::MeshSolid;
use pliant::mesh::{shapes, sphere_surface};

/// Each kind of body, with the lines that put it under the penalty law or leave it to the defaults.
const KINDS: [(&str, &str); 5] = [
    ("rigid", ""),
    ("spring", ""),
    ("spring", "contact = { ks = 3e4, kd = 20 }"),
    ("fem", "contact = { ks = 3e5 }"),
    ("explicit", ""),
];

/// A square in the plane y = 0, of four unlike triangles.
fn sheet(side: f64) -> String {
    let points = [[-0.5, 0.0, -0.5], [0.5, 0.0, -0.5], [0.5, 0.0, 0.5], [-0.5, 0.0, 0.5], [0.36, 0.0, 0.01]];
    let points = points.map(|point| point.map(|at| at * side));
    format!("mesh = {{ points = {points:?}, elements = [[0, 4, 1], [1, 4, 2], [2, 4, 3], [3, 4, 0]] }}")
}

/// A square of side 6 in the plane y = 0. As a sheet it looks up or down.
fn floors() -> [String; 3] {
    let sheet = |turn| format!("{}\nrotation = [{turn}, 0, 0]", sheet(6.0));
    let slab = "mesh = { shape = 'box', size = [6, 0.001, 6] }\ncenter = [0, -0.0005, 0]".into();
    [sheet(0), sheet(180), slab].map(|lines| format!("[[collider]]\nname = 'ground'\nshape = 'mesh'\n{lines}\n"))
}

/// An open groove along z, whose sides rise at 45 degrees from the origin.
const GROOVE: &str = "[[collider]]\nname = 'ground'\nshape = 'mesh'\n\
    mesh = { points = [[0, 0, -1], [0, 0, 1], [-1, 1, -1], [-1, 1, 1], [1, 1, -1], [1, 1, 1]], \
    elements = [[0, 2, 3], [0, 3, 1], [0, 1, 5], [0, 5, 4]] }\n";

#[test]
fn the_distance_from_a_mesh_is_that_of_its_triangles() {
    let half = DVec3::new(3.0, 1e-4, 0.5);
    let plate = MeshSolid::new(&shapes::cuboid(half, [3, 1, 2])).scaled(2.0);
    let ball = MeshSolid::new(&sphere_surface(2.0, 100_000));
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let point = DVec3::from([(); 3].map(|()| 3.0 * random.f64() - 1.5)) * half;
        let beyond = point.abs() - half;
        let exact = beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0);
        assert!((plate.distance(point).0 - exact).abs() < 1e-12, "{point}");
        let (distance, normal) = ball.distance(point);
        assert!((distance - (point.length() - 2.0)).abs() < 5e-4 && normal.dot(point.normalize()) > 0.99, "{point}");
    }
}

#[test]
fn a_body_rests_on_a_thin_floor_whether_it_starts_flush_or_is_shot_at_it() {
    for floor in floors() {
        for (kind, contact) in KINDS {
            for start in ["position = [0.3, 0.02, 0.1]", "position = [0, 0.3, 0]\nvelocity = [0, -30, 0]"] {
                let lines = format!("{start}\n{contact}\nmaterial = {{ young = 3e7, poisson = 0.25 }}");
                let is_flush = !start.contains("velocity");
                let text = format!("{floor}{}", body("b", kind, [0.04; 3], [2; 3], &lines));
                let frames = run(&text, if is_flush { 12 } else { 3 });
                assert!(frames.iter().all(|frame| value(frame, "b.center.y") > 0.0), "{text}");
                if is_flush {
                    assert!((last(&frames, "b.center.y") - 0.02).abs() < 1e-5, "{text}");
                    assert_near(last(&frames, "collider.ground.force.y"), -0.064 * 9.81, 0.02);
                }
            }
        }
    }
}

#[test]
fn a_body_slides_over_the_seams_of_a_floor_and_falls_off_its_rim() {
    for floor in floors() {
        for (kind, contact) in KINDS {
            let contact =
                if contact.is_empty() { "contact = { mu = 0 }".into() } else { contact.replace(" }", ", mu = 0 }") };
            let lines = format!("position = [1.9, 0.1, 0]\nvelocity = [3, 0, 0.5]\n{contact}");
            let text = format!("{floor}{}", cube("b", kind, &lines));
            let frames = run(&text, 48);
            let on_floor = vector(&frames[18], "b.center");
            assert!(on_floor.distance(DVec3::new(2.8, 0.1, 0.15)) < 2e-3, "{on_floor}\n{text}");
            let fallen = vector(&frames[48], "b.center");
            assert!(fallen.x > 4.2 && fallen.y < -0.5, "{fallen}\n{text}");
        }
    }
}

#[test]
fn a_cube_settles_in_the_bottom_of_an_open_groove() {
    for (kind, contact) in KINDS {
        let lines = format!("position = [0.004, 0.17, 0]\nrotation = [0, 0, 45]\n{contact}");
        let text = format!("{GROOVE}{}", cube("b", kind, &lines));
        let center = vector(&run(&text, 60)[60], "b.center");
        assert!(center.distance(DVec3::Y * 0.02f64.sqrt()) < 2e-3, "{center}\n{text}");
    }
}

#[test]
fn spikes_and_ridges_carry_a_face_between_its_vertices() {
    let spike = |[x, z]: [f64; 2]| {
        format!(
            "[[collider]]\nshape = 'mesh'\ncenter = [{x}, 0, {z}]\nmesh = {{ elements = [[0, 1, 2], [0, 2, 3], [0, 3, 1], \
             [1, 3, 2]], points = [[0, 0, 0], [0.01, -0.3, 0], [-0.01, -0.3, -0.01], [-0.01, -0.3, 0.01]] }}\n"
        )
    };
    let blade = |x: f64| {
        format!("[[collider]]\nshape = 'mesh'\ncenter = [{x}, -1, 0]\nrotation = [0, 0, 90]\n{}\n", sheet(2.0))
    };
    for supports in
        [[[-0.06, 0.04], [-0.05, -0.06], [0.07, 0.01]].map(spike).concat(), [-0.06, 0.05].map(blade).concat()]
    {
        for (kind, contact) in [("rigid", ""), ("hard", "contact = { ks = 1e7 }")] {
            let lines = format!("position = [0, 0.025, 0]\n{contact}");
            let text = format!("{supports}{}", body("b", kind, [0.2, 0.04, 0.2], [1; 3], &lines));
            let height = last(&run(&text, 40), "b.center.y");
            assert!((height - 0.02).abs() < 1e-4, "{height}\n{text}");
        }
    }
}

#[test]
fn a_rigid_body_that_is_placed_in_a_mesh_is_lifted_out_as_from_a_box() {
    let blocks = ["shape = 'mesh'\nmesh = { shape = 'box', size = [3, 2, 3] }", "shape = 'box'\nsize = [3, 2, 3]"];
    for mesh in ["shape = 'box', size = [0.2, 0.2, 0.2]", "shape = 'sphere', radius = 0.1"] {
        let body = format!("[[body]]\nname = 'b'\nsolver = 'rigid'\nmesh = {{ {mesh} }}\nposition = [0, -0.02, 0]");
        let [in_mesh, in_box] =
            blocks.map(|block| run(&format!("[[collider]]\n{block}\ncenter = [0, -1, 0]\n{body}"), 90));
        let highest = |frames: &[Frame]| frames.iter().map(|frame| value(frame, "b.center.y")).fold(0.0, f64::max);
        assert_near(highest(&in_mesh), highest(&in_box), 0.02);
        assert_near(last(&in_mesh, "b.center.y"), 0.1, 1e-3);
    }
}

#[test]
fn a_sheet_presses_boundary_elements_as_a_plane_does() {
    let force = |shape: &str| {
        let text = format!(
            "{WEIGHTLESS}[[collider]]\nname = 'c'\n{shape}\nkeys = [{{ time = 0 }}, {{ time = 0.01, translate = [0, -0.002, 0] }}]\n{}",
            cube("b", "bem", "position = [0, -0.1, 0]\npin = [{ select = { side = '-y' } }]")
        );
        last(&run(&text, 1), "collider.c.force.y")
    };
    let plane = force("shape = 'plane'\nnormal = [0, -1, 0]");
    assert!(plane > 70.0, "{plane}");
    for turn in [0, 180] {
        let sheet = format!("shape = 'mesh'\n{}\nrotation = [{turn}, 0, 0]", sheet(1.0));
        assert_near(force(&sheet), plane, 1e-3);
    }
}
