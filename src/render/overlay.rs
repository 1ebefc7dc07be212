//! The legend and the panes' labels. They are part of the picture, so a PNG has them as the window does.

use super::ColorScale;
use crate::frame::{Color, format_number};
use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::{UVec2, Vec2};

/// The height of a legend on one line, in points.
pub const STRIP: f32 = 26.0;

/// A label with less room than this many points either way gets smaller type, down to a share of the usual.
const FULL_SIZE_LABEL: f32 = 170.0;
const SMALLEST_TYPE: f32 = 0.75;

/// From one line to the next, as a multiple of the size of the type.
const LEADING: f32 = 1.25;

/// A piece of text, with its size and colour.
type Styled<T> = (T, f32, [u8; 3]);

/// The colours of text, of fainter text, and of what is behind them.
#[derive(Clone, Copy)]
struct Theme {
    bold: [u8; 3],
    faint: [u8; 3],
    background: [u8; 3],
}

const LIGHT: Theme = Theme { bold: [24, 31, 46], faint: [76, 86, 104], background: [255; 3] };
const DARK: Theme = Theme { bold: [240, 243, 249], faint: [184, 193, 209], background: [14, 17, 24] };

#[derive(Clone, Debug, PartialEq)]
pub enum Overlay {
    /// A heading, with smaller lines below it.
    Label {
        heading: String,
        /// Further headings, each in its own colour.
        key: Vec<(String, Color)>,
        readings: Vec<String>,
        notes: Vec<String>,
        /// The pixels that it must stay within.
        room: UVec2,
    },
    Legend(ColorScale),
    /// The legend on one line, [`STRIP`] high.
    Strip(ColorScale),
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
        let theme = if is_dark { DARK } else { LIGHT };
        match self {
            Self::Label { heading, key, readings, notes, room } => {
                let key = key.iter().map(|(line, color)| (line.as_str(), 18.0, color.0));
                let readings = readings.iter().map(|line| (line.as_str(), 16.5, theme.bold));
                let notes = notes.iter().map(|line| (line.as_str(), 14.5, theme.faint));
                label(
                    [(heading.as_str(), 21.0, theme.bold)].into_iter().chain(key).chain(readings).chain(notes),
                    room.as_vec2(),
                    zoom,
                )
            }
            Self::Legend(scale) => legend(scale, zoom, theme),
            Self::Strip(scale) => strip(scale, zoom, theme),
            Self::Rule(size) => {
                let [red, green, blue] = theme.background;
                Canvas {
                    pixels: vec![[red, green, blue, 255]; size.element_product() as usize],
                    ..Canvas::new(size.as_vec2())
                }
            }
        }
    }
}

fn label<'a>(paragraphs: impl Iterator<Item = Styled<&'a str>>, room: Vec2, zoom: f32) -> Canvas {
    let zoom = (room.min_element() / FULL_SIZE_LABEL).clamp(SMALLEST_TYPE * zoom, zoom);
    let lines = wrapped(paragraphs.map(|(text, size, color)| (text, size * zoom, color)), room);
    let mut canvas = Canvas::new(Vec2::new(room.x, lines.iter().map(|line| LEADING * line.1).sum()));
    let mut top = 0.0;
    for (line, size, color) in lines {
        canvas.write(&line, Vec2::new(0.0, top + size * 0.9), size, color);
        top += LEADING * size;
    }
    canvas
}

/// The lines that fit in `room`. A number stays with its unit, and a word that is too wide gets smaller type.
fn wrapped<'a>(paragraphs: impl Iterator<Item = Styled<&'a str>>, room: Vec2) -> Vec<Styled<String>> {
    let metrics = Canvas::new(Vec2::ONE);
    let is_number = |word: &str| word.ends_with(|last: char| last.is_ascii_digit()) && word.parse::<f64>().is_ok();
    let mut lines: Vec<Styled<String>> = Vec::new();
    for (text, size, color) in paragraphs {
        let (first, words): (_, Vec<&str>) = (lines.len(), text.split_whitespace().take(60).collect());
        for piece in words.chunk_by(|before, _| is_number(before)).map(|words| words.join(" ")) {
            match lines[first..].last_mut() {
                Some((line, ..)) if metrics.width(&format!("{line} {piece}"), size) < room.x => {
                    *line += &format!(" {piece}")
                }
                _ => {
                    let shrink = (room.x / metrics.width(&piece, size)).clamp(0.5, 1.0);
                    lines.push((piece, shrink * size, color));
                }
            }
        }
    }
    let mut height = 0.0;
    lines.retain(|line| {
        height += LEADING * line.1;
        height <= room.y
    });
    lines
}

fn title(scale: &ColorScale) -> String {
    let unit = scale.channel.field.unit;
    let label = scale.channel.label();
    if unit.is_empty() { label } else { format!("{label} ({unit})") }
}

/// The value at a share of the scale.
fn tick(scale: &ColorScale, share: f32) -> String {
    let [low, high] = scale.range;
    let neutral = scale.channel.field.neutral;
    let offset = (low - neutral) + (high - low) * f64::from(share);
    // Three digits of the value would hide a small difference from the neutral one.
    match neutral != 0.0 && offset != 0.0 && offset.abs() < 0.1 {
        true => format!("{neutral} {} {}", if offset < 0.0 { '-' } else { '+' }, format_number(offset.abs())),
        false => format_number(neutral + offset),
    }
}

fn legend(scale: &ColorScale, zoom: f32, theme: Theme) -> Canvas {
    let mut canvas = Canvas::new(Vec2::new(300.0, 68.0) * zoom);
    canvas.fill(Vec2::ZERO, canvas.size.as_vec2(), 9.0 * zoom, |_| (theme.background, 0.78));
    let (left, length) = (16.0 * zoom, 268.0 * zoom);
    canvas.write(&title(scale), Vec2::new(left, 21.0 * zoom), 16.0 * zoom, theme.bold);
    canvas.color_bar(scale, Vec2::new(left, 29.0 * zoom), length, zoom);
    for share in [0.0, 0.5, 1.0].into_iter().take(if scale.range[0] == scale.range[1] { 1 } else { 3 }) {
        let text = tick(scale, share);
        let start = left + share * (length - canvas.width(&text, 15.0 * zoom));
        canvas.write(&text, Vec2::new(start, 58.0 * zoom), 15.0 * zoom, theme.bold);
    }
    canvas
}

fn strip(scale: &ColorScale, zoom: f32, theme: Theme) -> Canvas {
    let (before, after) = (format!("{}    {}  ", title(scale), tick(scale, 0.0)), format!("  {}", tick(scale, 1.0)));
    let metrics = Canvas::new(Vec2::ONE);
    let size = 15.0 * zoom;
    let length = 130.0 * zoom;
    let base = 17.0 * zoom;
    let left = metrics.width(&before, size);
    let mut canvas = Canvas::new(Vec2::new(left + length + metrics.width(&after, size), (STRIP * zoom).floor()));
    canvas.write(&before, Vec2::new(0.0, base), size, theme.bold);
    canvas.color_bar(scale, Vec2::new(left, 7.0 * zoom), length, zoom);
    canvas.write(&after, Vec2::new(left + length, base), size, theme.bold);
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

    fn color_bar(&mut self, scale: &ColorScale, corner: Vec2, length: f32, zoom: f32) {
        let paint = |share: f32| (ColorScale::color(scale.diverges, share.into()), 1.0);
        self.fill(corner, Vec2::new(length, 12.0 * zoom), 3.0 * zoom, paint);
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

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str, room: Vec2) -> Vec<Styled<String>> {
        wrapped([(text, 20.0, [0; 3])].into_iter(), room)
    }

    #[test]
    fn a_number_stays_with_its_unit_at_any_width() {
        for width in (40..400).step_by(7) {
            let lines = lines("Stress half way: 96000 Pa (-36.0%). M c / I: 1.5e5 Pa", Vec2::new(width as f32, 1e3));
            assert!(lines.iter().all(|line| !line.0.starts_with("Pa")), "{lines:?}");
        }
    }

    #[test]
    fn a_label_stays_within_a_small_pane() {
        let room = Vec2::new(90.0, 60.0);
        let lines = lines("Neo-Hookean, and then many more words than there is room for", room);
        assert_eq!(lines[0].0, "Neo-Hookean,");
        assert!(lines.iter().all(|line| Canvas::new(Vec2::ONE).width(&line.0, line.1) < room.x + 0.5));
        assert!(lines.iter().map(|line| LEADING * line.1).sum::<f32>() <= room.y);
    }
}
