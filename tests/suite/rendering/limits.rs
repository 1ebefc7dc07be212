//! Drawing on an adapter that cannot hold a body, or cannot compile a compute shader.

use super::Picture;
use crate::support::{block, gpu, limited_gpu};

/// The pixels of a note, at most and at least.
const NOTE: std::ops::Range<usize> = 100..2500;

fn lattice(cells: u32, draw: &str) -> String {
    block(0.0, [1.0; 3], [cells; 3], &format!("solver = 'spring'\n[view]\ncolor = 'none'\ndraw = '{draw}'"))
}

#[test]
fn a_body_past_the_binding_size_shows_as_much_as_fits() {
    let Some(gpu) = gpu() else { return };
    let whole = Picture::of(gpu, &lattice(60, "surface"));
    // Its cells take 6.9 MB, its nodes 3.6 MB, and the longest buffer of its surface 1.7 MB.
    for (bytes, draw) in [(5_000_000, "springs"), (2_000_000, "points")] {
        let small = limited_gpu(|limits| limits.max_storage_buffer_binding_size = bytes).unwrap();
        assert_eq!(Picture::of(small.clone(), &lattice(60, "surface")).differences(&whole), 0);
        let noted = Picture::of(small, &lattice(60, draw)).differences(&whole);
        assert!(NOTE.contains(&noted), "{noted}");
    }
}

#[test]
fn a_surface_past_the_binding_size_is_left_out_and_the_next_body_is_drawn() {
    let Some(gpu) = limited_gpu(|limits| limits.max_storage_buffer_binding_size = 20_000) else { return };
    let is_hit = |cells: u32| {
        let Picture { renderer, pane, look, tile, .. } = Picture::of(gpu.clone(), &lattice(cells, "surface"));
        renderer.pick(0, &pane, &look, &tile, tile.size / 2.0).is_some()
    };
    assert!(!is_hit(12) && is_hit(3) && gpu.check().is_ok());
}

#[test]
fn a_surface_is_moved_on_the_cpu_if_its_shader_does_not_compile() {
    let Some(lesser) = limited_gpu(|limits| limits.max_compute_invocations_per_workgroup = 32) else { return };
    let text = "[[body]]\nname = 'b'\nmesh = { shape = 'duck', length = 1 }\nresolution = 600\nmaterial = { young = 2e5 }\n\
                pin = [{ select = { side = '-y' } }]";
    assert!(Picture::of(lesser, text).differences(&Picture::of(gpu().unwrap(), text)) < 20);
}
