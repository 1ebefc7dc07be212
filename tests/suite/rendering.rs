//! The picture against the camera's arithmetic and the colour scale.

mod limits;
mod surfaces;

use crate::support::{block, gpu, setup};
use glam::{DVec2, DVec3, UVec2};
use pliant::gpu::Gpu;
use pliant::render::{ColorScale, Look, Pane, Renderer, Scales, Tile, frame_all};
use pliant::scene::Setup;
use pliant::study;
use pliant::world::{Command, World};
use std::sync::Arc;

const SIZE: UVec2 = UVec2::new(640, 480);

pub struct Picture {
    pub renderer: Renderer,
    pub pane: Pane,
    pub look: Look,
    pub tile: Tile,
    pixels: Vec<u8>,
}

impl Picture {
    pub fn of(gpu: Gpu, text: &str) -> Self {
        Self::of_setup(gpu, setup(text))
    }

    fn of_setup(gpu: Gpu, setup: Setup) -> Self {
        let mut world = World::new(setup.scene.clone(), Arc::default()).unwrap();
        world.apply(Command::Settle, &()).unwrap();
        let (panes, mut scales) = ([study::pane(&world, &setup).unwrap()], Scales::default());
        scales.follow(&panes);
        let camera = frame_all(&panes, true, setup.scene.view.camera.into(), SIZE.as_dvec2());
        let (look, mut renderer) = (
            Look { camera, style: pliant::study::style(&setup.scene.view), scales, pixels_per_point: 0.7 },
            Renderer::new(gpu),
        );
        renderer.draw(&panes, &look, SIZE);
        let [pane] = panes;
        Self { pixels: renderer.read().unwrap(), renderer, pane, look, tile: Tile::grid(SIZE.as_dvec2(), 1)[0] }
    }

    /// How many pixels differ visibly.
    fn differences(&self, other: &Self) -> usize {
        let differ = |(a, b): &(&[u8], &[u8])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 8);
        self.pixels.chunks(4).zip(other.pixels.chunks(4)).filter(differ).count()
    }

    fn color_at(&self, point: DVec3) -> DVec3 {
        let at = self.look.camera.project(point, &self.tile).unwrap().as_uvec2();
        DVec3::from_array(std::array::from_fn(|k| f64::from(self.pixels[4 * (at.y * SIZE.x + at.x) as usize + k])))
    }
}

#[test]
fn a_flat_body_has_the_legends_colours() {
    let Some(gpu) = gpu() else { return };
    let text = "world.gravity = [0, 0, 0]\n[[body]]\nname = 'b'\nmesh = { shape = 'grid', size = [2, 1], cells = [4, 2] }\n\
                material = { model = 'linear', young = 1, poisson = 0 }\npin = [{ select = { side = '-x' } }]\n\
                handle = [{ select = { side = '+x' }, keys = [{ time = 0, translate = [0.95, 0, 0] }] }]";
    let picture = Picture::of(gpu, text);
    assert_eq!(picture.look.scales.color.unwrap().range, [0.0, 1.0]);
    for share in [0.2, 0.5, 0.8] {
        let expected = DVec3::from_array(ColorScale::color(false, 0.95 * share).map(f64::from));
        assert!(picture.color_at(DVec3::new(-1.0 + 2.95 * share, 0.25, 0.0)).distance(expected) < 5.0);
    }
}

#[test]
fn picking_finds_the_moved_surface_at_any_scale_and_place() {
    let Some(gpu) = gpu() else { return };
    for (size, x) in [(1.0, 0.0), (1e-6, 0.0), (1.0, 1e6)] {
        let lines = format!(
            "position = [{x}, 0, 0]\nhandle = [{{ select = {{ side = '-y' }}, keys = [{{ time = 0, translate = [0, {size:e}, 0] }}] }}]"
        );
        let picture = Picture::of(gpu.clone(), &block(0.0, [size; 3], [2; 3], &lines));
        let pick = |pointer| picture.renderer.pick(0, &picture.pane, &picture.look, &picture.tile, pointer);
        let rest = DVec3::X * x + DVec3::new(0.1, 0.2, 0.5) * size;
        let hit = pick(picture.look.camera.project(rest + DVec3::Y * size, &picture.tile).unwrap()).unwrap();
        assert!(hit.rest.distance(rest) < 1e-3 * size && hit.position.distance(rest + DVec3::Y * size) < 1e-3 * size);
        assert!(pick(DVec2::splat(3.0)).is_none());
    }
}

#[test]
fn a_body_darkens_a_floor_under_it_and_nothing_where_there_is_none() {
    let Some(gpu) = gpu() else { return };
    let lines = "handle = [{ select = { side = '-y' }, keys = [{ time = 0, translate = [0, 0.6, 0] }] }]\n[view]\ncamera = [0, 12]\ncolor = 'none'";
    let darkening = |floor: &str| {
        let picture = Picture::of(gpu.clone(), &(block(0.0, [1.0, 0.1, 1.0], [1; 3], lines) + floor));
        picture.color_at(DVec3::new(-0.72, -0.17, -0.32)).x - picture.color_at(DVec3::new(0.29, -0.17, -0.32)).x
    };
    assert!(darkening("\n[[collider]]\nshape = 'plane'\npoint = [0, -0.17, 0]") > 20.0);
    assert!(darkening("").abs() < 3.0);
}

#[test]
fn a_buffer_asked_of_a_lost_device_is_an_error_and_no_panic() {
    let Some(gpu) = gpu().map(|_| Gpu::headless().unwrap()) else { return };
    gpu.device.destroy();
    assert!(gpu.read::<u32>(&gpu.buffer(&[1u32, 2, 3], wgpu::BufferUsages::MAP_READ)).is_err());
}

#[test]
fn the_whole_view_is_drawn_around_a_legend() {
    let Some(gpu) = gpu() else { return };
    let picture = Picture::of(gpu, &block(9.81, [1.0; 3], [2; 3], "pin = [{ select = { side = '-y' } }]"));
    assert!(picture.look.scales.color.is_some() && picture.pixels.chunks(4).all(|pixel| pixel[3] == 255));
}

#[test]
fn a_picture_made_with_no_desktop_prints_no_error() {
    let Some(_) = gpu() else { return };
    let folder = tempfile::tempdir().unwrap();
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_pliant"))
        .args(["render", "stretch-a-bar", "--frames", "0", "--size", "64x64", "--out", "bar.png"])
        .current_dir(&folder)
        .env_remove("XDG_RUNTIME_DIR")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !said.contains("error"), "{said}");
}
