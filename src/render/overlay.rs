//! The legend and the panes' labels. They are part of the picture, so a PNG has them as the window does.

use super::ColorScale;
use crate::frame::figure;
use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::{UVec2, Vec2};

/// The colours of text, of fainter text, and of what is behind them.
#[derive(Clone, Copy)]
struct Inks {
    bold: [u8; 3],
    faint: [u8; 3],
    paper: [u8; 3],
}

const LIGHT: Inks = Inks { bold: [24, 31, 46], faint: [76, 86, 104], paper: [255; 3] };
const DARK: Inks = Inks { bold: [240, 243, 249], faint: [184, 193, 209], paper: [14, 17, 24] };

#[derive(Clone, Debug, PartialEq)]
pub enum Overlay {
    /// A heading, with smaller lines below it, wrapped to a width in pixels.
    Label {
        heading: String,
        /// Further headings, each in its own colour.
        key: Vec<(String, super::Color)>,
        readings: Vec<String>,
        notes: Vec<String>,
        width: u32,
    },
    Legend(ColorScale),
    /// A line between panes, of this size.
    Rule(UVec2),
}

/// Premultiplied RGBA.
pub struct Canvas {
    pub size: UVec2,
    pub pixels: Vec<[u8; 4]>,
    font: FontRef<'static>,
}

impl Overlay {
    /// `zoom` is pixels to a point.
    pub fn paint(&self, zoom: f32, is_dark: bool) -> Canvas {
        let inks = if is_dark { DARK } else { LIGHT };
        match self {
            Self::Label { heading, key, readings, notes, width } => {
                let key = key.iter().map(|(line, color)| (line.as_str(), 18.0, color.0));
                let readings = readings.iter().map(|line| (line.as_str(), 16.5, inks.bold));
                let notes = notes.iter().map(|line| (line.as_str(), 14.5, inks.faint));
                label(
                    [(heading.as_str(), 21.0, inks.bold)].into_iter().chain(key).chain(readings).chain(notes),
                    *width as f32,
                    zoom,
                )
            }
            Self::Legend(scale) => legend(scale, zoom, inks),
            Self::Rule(size) => {
                let [red, green, blue] = inks.paper;
                Canvas {
                    pixels: vec![[red, green, blue, 255]; size.element_product() as usize],
                    ..Canvas::new(size.as_vec2())
                }
            }
        }
    }
}

/// `styled` has each paragraph with its size and colour.
fn label<'a>(styled: impl Iterator<Item = (&'a str, f32, [u8; 3])>, width: f32, zoom: f32) -> Canvas {
    let ruler = Canvas::new(Vec2::ONE);
    let mut lines: Vec<(String, f32, [u8; 3])> = Vec::new();
    for (text, size, color) in styled {
        let first = lines.len();
        for word in text.split_whitespace().take(60) {
            match lines[first..].last_mut() {
                Some((line, size, _)) if ruler.width(&format!("{line} {word}"), *size) < width => {
                    *line += &format!(" {word}")
                }
                _ => lines.push((word.into(), size * zoom, color)),
            }
        }
    }
    let mut canvas = Canvas::new(Vec2::new(width, lines.iter().map(|line| 1.25 * line.1).sum()));
    let mut top = 0.0;
    for (line, size, color) in lines {
        canvas.write(&line, Vec2::new(0.0, top + size * 0.9), size, color);
        top += 1.25 * size;
    }
    canvas
}

fn legend(scale: &ColorScale, zoom: f32, inks: Inks) -> Canvas {
    let mut canvas = Canvas::new(Vec2::new(300.0, 68.0) * zoom);
    canvas.fill(Vec2::ZERO, canvas.size.as_vec2(), 9.0 * zoom, |_| (inks.paper, 0.78));
    let (left, length) = (16.0 * zoom, 268.0 * zoom);
    let (unit, label) = (scale.channel.field.unit, scale.channel.label());
    let title = if unit.is_empty() { label } else { format!("{label} ({unit})") };
    canvas.write(&title, Vec2::new(left, 21.0 * zoom), 16.0 * zoom, inks.bold);
    let paint = |share: f32| (ColorScale::color(scale.diverges, share.into()), 1.0);
    canvas.fill(Vec2::new(left, 29.0 * zoom), Vec2::new(length, 12.0 * zoom), 3.0 * zoom, paint);
    let ([low, high], neutral) = (scale.range, scale.channel.field.neutral);
    for share in [0.0, 0.5, 1.0].into_iter().take(if low == high { 1 } else { 3 }) {
        let offset = (low - neutral) + (high - low) * f64::from(share);
        // Three digits of the value would hide a small difference from the neutral one.
        let text = match neutral != 0.0 && offset != 0.0 && offset.abs() < 0.1 {
            true => format!("{neutral} {} {}", if offset < 0.0 { '-' } else { '+' }, figure(offset.abs())),
            false => figure(neutral + offset),
        };
        let start = left + share * (length - canvas.width(&text, 15.0 * zoom));
        canvas.write(&text, Vec2::new(start, 58.0 * zoom), 15.0 * zoom, inks.bold);
    }
    canvas
}

impl Canvas {
    fn new(size: Vec2) -> Self {
        let size = size.ceil().as_uvec2().max(UVec2::ONE);
        let font = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT).expect("the bundled font is sound");
        Self { size, pixels: vec![[0; 4]; size.element_product() as usize], font }
    }

    fn blend(&mut self, x: i32, y: i32, [red, green, blue]: [u8; 3], alpha: f32) {
        if (0..self.size.x as i32).contains(&x) && (0..self.size.y as i32).contains(&y) {
            let pixel = &mut self.pixels[(y * self.size.x as i32 + x) as usize];
            for (old, new) in pixel.iter_mut().zip([red, green, blue, 255]) {
                *old = (f32::from(*old) * (1.0 - alpha) + f32::from(new) * alpha).round() as u8;
            }
        }
    }

    /// A rounded rectangle, whose colour and opacity `paint` gives from left (0) to right (1).
    fn fill(&mut self, corner: Vec2, size: Vec2, rounding: f32, paint: impl Fn(f32) -> ([u8; 3], f32)) {
        for x in corner.x as i32..(corner.x + size.x).ceil() as i32 {
            let (color, alpha) = paint(((x as f32 + 0.5 - corner.x) / size.x).clamp(0.0, 1.0));
            for y in corner.y as i32..(corner.y + size.y).ceil() as i32 {
                let beyond = (Vec2::new(x as f32, y as f32) + 0.5 - corner - size / 2.0).abs() - size / 2.0 + rounding;
                self.blend(x, y, color, alpha * (rounding + 0.5 - beyond.max(Vec2::ZERO).length()).clamp(0.0, 1.0));
            }
        }
    }

    fn width(&self, text: &str, size: f32) -> f32 {
        text.chars().map(|letter| self.font.as_scaled(size).h_advance(self.font.glyph_id(letter))).sum()
    }

    fn write(&mut self, text: &str, mut pen: Vec2, size: f32, color: [u8; 3]) {
        for letter in text.chars() {
            let glyph = self.font.glyph_id(letter).with_scale_and_position(size, point(pen.x, pen.y.round()));
            pen.x += self.font.as_scaled(size).h_advance(glyph.id);
            if let Some(outline) = self.font.outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                // The power gives this light face some weight.
                outline.draw(|x, y, cover| {
                    self.blend(corner.x as i32 + x as i32, corner.y as i32 + y as i32, color, cover.min(1.0).powf(0.65))
                });
            }
        }
    }
}
