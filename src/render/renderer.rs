//! The passes of one picture, and picking.

use super::body::BodyInstance;
use super::globals::{self, Maps};
use super::instances::{Instances, Kind};
use super::overlay::Overlay;
use super::pipelines::{DEPTH, PICKED, Pipelines};
use super::primitives::Primitives;
use super::shape::RestBuffers;
use super::target::{self, Target};
use super::{Look, Pane, Tile, annotations};
use crate::error::DeviceError;
use crate::gpu::Gpu;
use glam::{DMat4, DVec2, DVec3, UVec2, Vec4};
use std::sync::Arc;

/// Draws panes into a texture, and picks from it.
pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    primitives: Primitives,
    target: Target,
    maps: Maps,
    /// By pane, then body.
    drawables: Vec<Vec<BodyInstance>>,
    sprites: Vec<Sprite>,
}

/// An overlay as a texture.
#[derive(Clone)]
struct Sprite {
    overlay: Overlay,
    zoom: f64,
    is_dark: bool,
    size: UVec2,
    group: wgpu::BindGroup,
}

/// The place on a body that is under the pointer.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub body: usize,
    pub rest: DVec3,
    pub position: DVec3,
}

impl Renderer {
    pub fn new(gpu: Gpu) -> Self {
        let pipelines = Pipelines::new(&gpu);
        let primitives = Primitives::new(&gpu);
        let target = Target::new(&gpu, UVec2::ONE);
        let maps = Maps::new(&gpu, &pipelines, 1, false);
        Self { gpu, pipelines, primitives, target, maps, drawables: Vec::new(), sprites: Vec::new() }
    }

    /// Draws the panes side by side, and returns the picture. It is the same texture for as long as the size is.
    pub fn draw(&mut self, panes: &[Pane], look: &Look, size: UVec2) -> &wgpu::TextureView {
        let size = size.clamp(UVec2::splat(16), UVec2::splat(self.gpu.device.limits().max_texture_dimension_2d));
        let strip = look.style.legend_strip(panes, size, look.pixels_per_point);
        let tiles = Tile::grid(size.as_dvec2() - DVec2::Y * strip, panes.len());
        let diverges = look.scales.color.is_some_and(|scale| scale.diverges);
        if self.target.size != size {
            self.target = Target::new(&self.gpu, size);
        }
        if (self.maps.shadows.len(), self.maps.diverges) != (panes.len(), diverges) {
            self.maps = Maps::new(&self.gpu, &self.pipelines, panes.len(), diverges);
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.update_bodies(panes, look, &tiles, &mut encoder);
        self.primitives.evict_unused();
        let instances: Vec<Instances> = panes
            .iter()
            .map(|pane| {
                Instances::new(&self.gpu, &mut self.primitives, pane, look, |all| annotations::add(all, pane, look))
            })
            .collect();
        let overlays = self.lay_out_overlays(panes, &instances, look, &tiles, strip > 0.0);
        let Self { gpu, pipelines, target, maps, drawables, .. } = self;

        let mut sets = Vec::new();
        for (index, (pane, instances)) in panes.iter().zip(instances).enumerate() {
            let globals =
                globals::bind(gpu, pipelines, look, pane, index, look.camera.clip_from_scene(tiles[index].aspect()));
            let mut pass = target::begin(&mut encoder, &[], &maps.shadows[index], 1.0);
            pass.set_bind_group(0, &globals, &[]);
            drawables[index].iter().for_each(|drawable| drawable.draw_triangles(&mut pass, &pipelines.surface_shadow));
            instances.draw_solids(&mut pass, &pipelines.solid_shadow, &[Kind::Opaque, Kind::Glass]);
            sets.push((globals, instances));
        }

        let mut pass = target::begin(&mut encoder, &[(&target.samples, Some(&target.resolved))], &target.depth, 0.0);
        pass.set_bind_group(1, &maps.group, &[]);
        for (index, ((globals, instances), drawables)) in sets.iter().zip(&*drawables).enumerate() {
            pass.set_bind_group(0, globals, &[]);
            if index == 0 {
                pass.set_pipeline(&pipelines.backdrop);
                pass.draw(0..4, 0..1);
            }
            set_viewport(&mut pass, &tiles[index], size);
            instances.draw_wall(&mut pass, &pipelines.wall);
            let (opaque, translucent) =
                drawables.split_at(if panes[index].key.is_empty() { drawables.len() } else { 0 });
            opaque.iter().for_each(|drawable| drawable.draw(&mut pass, pipelines, look.style.drawn));
            instances.draw_solids(&mut pass, &pipelines.solid, &[Kind::Opaque, Kind::Annotation]);
            drawables.iter().for_each(|drawable| drawable.draw_markers(&mut pass, pipelines));
            instances.draw_planes(&mut pass, &pipelines.plane);
            translucent.iter().for_each(|drawable| drawable.draw_triangles(&mut pass, &pipelines.translucent));
            instances.draw_solids(&mut pass, &pipelines.glass, &[Kind::Glass]);
            if look.style.ghost {
                drawables.iter().for_each(|drawable| drawable.draw_triangles(&mut pass, &pipelines.ghost));
            }
        }
        pass.set_pipeline(&pipelines.overlay);
        for (tile, group) in &overlays {
            set_viewport(&mut pass, tile, size);
            pass.set_bind_group(0, group, &[]);
            pass.draw(0..4, 0..1);
        }
        // OpenGL resolves the samples only within the last scissor rectangle.
        pass.set_scissor_rect(0, 0, size.x, size.y);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        &target.resolved
    }

    /// The last picture, as rows of RGBA.
    pub fn read(&self) -> Result<Vec<u8>, DeviceError> {
        target::read(&self.gpu, self.target.resolved.texture())
    }

    /// The body under `pointer` in the last picture's pane number `index`. Only that pixel is read back.
    pub fn pick(&self, index: usize, pane: &Pane, look: &Look, tile: &Tile, pointer: DVec2) -> Option<Hit> {
        let gpu = &self.gpu;
        let drawables = self.drawables.get(index)?;
        let pixel_from_clip =
            DMat4::from_scale(tile.size.extend(1.0)) * DMat4::from_translation(-tile.normalised(pointer).extend(0.0));
        let globals = globals::bind(
            gpu,
            &self.pipelines,
            look,
            pane,
            0,
            pixel_from_clip * look.camera.clip_from_scene(tile.aspect()),
        );
        let [rest, position, depth] = [PICKED, PICKED, DEPTH]
            .map(|format| target::attachment(gpu, UVec2::ONE, 1, format, 1).create_view(&Default::default()));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = target::begin(&mut encoder, &[(&rest, None), (&position, None)], &depth, 0.0);
        pass.set_bind_group(0, &globals, &[]);
        drawables.iter().for_each(|drawable| drawable.draw_triangles(&mut pass, &self.pipelines.pick));
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        let read = |view: &wgpu::TextureView| {
            Some(bytemuck::pod_read_unaligned::<Vec4>(&target::read(gpu, view.texture()).ok()?).as_dvec4())
        };
        let rest = read(&rest)?;
        let position = read(&position)?;
        let body = (rest.w.round() as usize).checked_sub(1).filter(|&body| body < pane.frame.bodies.len())?;
        let bounds = drawables.get(body)?.shape.skin.bounds;
        let camera = &look.camera;
        let rest = bounds.center() + rest.truncate() * bounds.diagonal();
        Some(Hit { body, rest, position: camera.target + position.truncate() * camera.radius })
    }

    fn update_bodies(&mut self, panes: &[Pane], look: &Look, tiles: &[Tile], encoder: &mut wgpu::CommandEncoder) {
        let mut shapes: Vec<Arc<RestBuffers>> =
            self.drawables.iter().flatten().map(|drawable| drawable.shape.clone()).collect();
        self.drawables.resize_with(panes.len(), Vec::new);
        for ((pane, drawables), tile) in panes.iter().zip(&mut self.drawables).zip(tiles) {
            let mut old = std::mem::take(drawables).into_iter();
            for (index, (body, paint)) in pane.frame.bodies.iter().zip(&pane.paints).enumerate() {
                let fits = |shape: &RestBuffers| Arc::ptr_eq(&shape.skin, body.state.skin());
                let mut drawable = old.next().filter(|drawable| fits(&drawable.shape)).unwrap_or_else(|| {
                    let shape = shapes
                        .iter()
                        .find(|shape| fits(shape))
                        .cloned()
                        .unwrap_or_else(|| Arc::new(RestBuffers::new(&self.gpu, &self.pipelines, body)));
                    shapes.push(shape.clone());
                    BodyInstance::new(&self.gpu, shape)
                });
                drawable.place(&self.gpu, &self.pipelines, &paint.nodes, encoder);
                drawable.set_uniforms(&self.gpu, pane, index, look, tile);
                drawables.push(drawable);
            }
        }
    }

    fn lay_out_overlays(
        &mut self,
        panes: &[Pane],
        instances: &[Instances],
        look: &Look,
        tiles: &[Tile],
        has_strip: bool,
    ) -> Vec<(Tile, wgpu::BindGroup)> {
        let zoom = look.pixels_per_point;
        let margin = (14.0 * look.pixels_per_point).round();
        // Each overlay with its anchor in the view, and its pivot as a share of its own size.
        let mut wanted: Vec<(Overlay, DVec2, DVec2)> = Vec::new();
        for (index, (pane, tile)) in panes.iter().zip(tiles).enumerate() {
            let margin = margin.min((0.05 * tile.size.min_element()).round());
            let room = (tile.size - 2.0 * margin).clamp(DVec2::ONE, DVec2::new(680.0 * zoom, f64::INFINITY)).as_uvec2();
            let heading = pane.label.clone().unwrap_or_default();
            let (key, readings) = (pane.key.clone(), pane.readings.clone());
            let mut notes = look.scales.notes(pane);
            let bodies = self.drawables[index].iter().zip(&pane.frame.bodies);
            notes.extend(bodies.filter_map(|(drawable, body)| drawable.size_note(&body.name, look.style.drawn)));
            notes.extend(
                (!instances[index].is_complete).then(|| "A mesh is too large for this GPU, so it is not drawn.".into()),
            );
            let label = Overlay::Label { heading, key, readings, notes, room };
            wanted.push((label, tile.corner + margin, DVec2::ZERO));
            for axis in (0..2).filter(|&axis| tile.corner[axis] > 0.0) {
                let mut size = tile.size.as_uvec2();
                size[axis] = (2.0 * zoom).ceil() as u32;
                wanted.push((Overlay::Rule(size), tile.corner, DVec2::ZERO));
            }
        }
        let corner = self.target.size.as_dvec2();
        wanted.extend(look.scales.color.map(|scale| match has_strip {
            true => (Overlay::Strip(scale), corner - DVec2::X * margin, DVec2::ONE),
            false => (Overlay::Legend(scale), corner - margin, DVec2::ONE),
        }));
        wanted.retain(|(overlay, ..)| !look.style.is_bare || matches!(overlay, Overlay::Rule(_)));
        let old = std::mem::take(&mut self.sprites);
        let place = |(overlay, anchor, pivot): (Overlay, DVec2, DVec2)| {
            let is_dark = look.style.is_dark;
            let is_current =
                |sprite: &&Sprite| sprite.overlay == overlay && sprite.zoom == zoom && sprite.is_dark == is_dark;
            let sprite = old.iter().find(is_current).cloned().unwrap_or_else(|| {
                let canvas = overlay.paint(zoom as f32, is_dark);
                let picture = target::picture(&self.gpu, canvas.size, &canvas.pixels);
                let group =
                    self.gpu.bind(&self.pipelines.overlay_layout, &[wgpu::BindingResource::TextureView(&picture)]);
                Sprite { overlay, zoom, is_dark, size: canvas.size, group }
            });
            self.sprites.push(sprite.clone());
            (Tile { corner: anchor - pivot * sprite.size.as_dvec2(), size: sprite.size.as_dvec2() }, sprite.group)
        };
        wanted.into_iter().map(place).collect()
    }
}

/// Draws into this tile of a target of this size from now on.
fn set_viewport(pass: &mut wgpu::RenderPass, tile: &Tile, size: UVec2) {
    let (corner, extent) = (tile.corner.as_vec2(), tile.size.as_vec2());
    pass.set_viewport(corner.x, corner.y, extent.x, extent.y, 0.0, 1.0);
    let (low, high) = (corner.as_uvec2().min(size), (corner + extent).as_uvec2().min(size));
    pass.set_scissor_rect(low.x, low.y, high.x - low.x, high.y - low.y);
}
