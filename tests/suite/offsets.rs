//! Pins that hold a shape.

use crate::commands::folder_with;
use crate::support::*;
use crate::window::Window;
use eframe::egui::{Key, vec2};
use glam::{DMat3, DVec3};
use pliant::world::{Backend, ModelCache, World};
use std::sync::Arc;

#[test]
fn offsets_at_four_corners_strain_a_whole_face_under_every_solver() {
    let strain = DMat3::from_cols(DVec3::ZERO, DVec3::new(0.02, 0.05, 0.0), DVec3::new(0.0, 0.03, -0.04));
    let corners = [[0.5, 0.5], [0.5, -0.5], [-0.5, 0.5], [-0.5, -0.5]].map(|[y, z]| DVec3::new(-0.5, y, z));
    let offsets = corners.map(|at| format!("{{ at = {:?}, by = {:?} }}", at.to_array(), (strain * at).to_array()));
    let pin = format!(
        "pin = [{{ select = {{ side = '-x' }}, pivot = [0, 0, 0], keys = [{{ time = 0, rotate = [10, 0, 0] }}], offsets = [{}] }}]",
        offsets.join(", ")
    );
    let on_gpu = gpu().map(|_| ("solver = 'spring'", Backend::Gpu));
    let on_cpu = ["", "elements = 'quadratic'", "solver = 'bem'", "solver = 'spring'"].map(|line| (line, Backend::Cpu));
    for (line, backend) in on_cpu.into_iter().chain(on_gpu) {
        let model_cache = ModelCache::new(backend);
        gpu().into_iter().for_each(|gpu| model_cache.share(gpu));
        let scene = setup(&block(0.0, [1.0; 3], [3; 3], &format!("{line}\n{pin}"))).scene;
        let frame = try_run(World::new(scene, Arc::new(model_cache)).unwrap(), 12).unwrap().remove(12);
        let body = &frame.bodies[0];
        for (&node, moved) in body.holds[0].nodes.iter().zip(body.state.displacements(&body.holds[0].nodes).unwrap()) {
            let rest = body.state.mesh().points[node as usize];
            let wanted = DMat3::from_rotation_x(10f64.to_radians()) * (rest + strain * rest);
            assert!(wanted.distance(rest + moved) < 1e-5, "{line} on {backend:?}: {wanted} and {}", rest + moved);
        }
    }
}

#[test]
fn pinning_a_bent_part_changes_nothing_and_keeps_it_bent() {
    for elements in ["linear", "quadratic"] {
        let lines = format!(
            "elements = '{elements}'\n{}handle = [{{ name = 'h', select = {{ side = '+x' }}, \
             keys = [{{ time = 0, translate = [-0.2, 0.6, 0], rotate = [30, 0, 40] }}] }}]",
            crate::statics::WALL
        );
        let folder = folder_with("s.toml", &block(0.0, [2.0, 0.5, 0.5], [8, 2, 2], &lines));
        let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
        let (bent, [left, right]) = (window.frame(0), [-0.4, 0.4].map(|x| window.at(DVec3::X * x)));
        window.key(Key::P);
        window.drag(left - vec2(0.0, 200.0), right + vec2(0.0, 120.0));
        let (pinned, pull) = (window.frame(0), vector(&bent, "b.h.force").length());
        assert!(window.body().pins.len() == 2 && window.pinned() > 30);
        assert!(gap(&pinned, &bent) < 2e-5 && vector(&pinned, "b.pin-1.force").length() < 1e-2 * pull);
        window.click("Remove h");
        let (nodes, free) = (pinned.bodies[0].holds[1].nodes.clone(), window.frame(0));
        let [before, after] = [&bent, &free].map(|frame| frame.bodies[0].state.displacements(&nodes).unwrap());
        assert!(
            gap(&free, &bent) > 1e-2 && before.iter().zip(after).all(|(before, after)| before.distance(after) < 1e-5)
        );
    }
}
