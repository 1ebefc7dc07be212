//! Lines on two axes, with a legend above them.

use crate::frame::format_number;
use crate::render::{round_step, series_color};
use eframe::egui::{self, Color32, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, HLine, LineStyle, Plot, Points};

/// A longer line is thinned before it is drawn.
const MAX_POINTS: usize = 2000;

pub struct Chart<'a> {
    /// The titles of x and y. An empty one takes no room.
    pub axes: [&'a str; 2],
    /// In points, with the legend.
    pub height: f32,
    pub is_logarithmic: bool,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub name: String,
    pub points: Vec<[f64; 2]>,
    /// Its place in the list of colours. A reference has none, and is dashed.
    pub color: Option<usize>,
    /// The point that stands for the present.
    pub dot: Option<[f64; 2]>,
    /// Whether it is level at the height of its first point, right across the chart.
    pub is_level: bool,
    /// Whether it is drawn as its points alone.
    pub is_scattered: bool,
}

/// Two to five marks, a round step apart.
fn round_marks(GridInput { bounds: (low, high), .. }: GridInput, least: f64) -> Vec<GridMark> {
    let step_size = round_step(((high - low) / 4.9).max(least), &[1.0, 2.0, 5.0]);
    let marks = (0..6).map(|k| ((low / step_size).ceil() + f64::from(k)) * step_size + 0.0);
    marks.filter(|&value| value <= high).map(|value| GridMark { value, step_size }).collect()
}

/// With as many digits as it takes to tell it from the next mark.
fn tick(mark: GridMark) -> String {
    let short = format_number(mark.value);
    if short.parse().is_ok_and(|shown: f64| (shown - mark.value).abs() < 0.01 * mark.step_size) {
        return short;
    }
    format!("{:.*}", (-mark.step_size.log10().floor()).clamp(0.0, 15.0) as usize, mark.value)
}

/// Keeps the lowest and highest of each run of points, so that no peak is lost.
fn thinned(points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    if points.len() <= MAX_POINTS {
        return points;
    }
    let extremes = |run: &[[f64; 2]]| {
        let by_height = |a: &usize, b: &usize| run[*a][1].total_cmp(&run[*b][1]);
        let [low, high] = [(0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height)].map(|k| k.unwrap_or(0));
        [run[low.min(high)], run[low.max(high)]]
    };
    points.chunks(points.len().div_ceil(MAX_POINTS / 2)).flat_map(extremes).chain(points.last().copied()).collect()
}

fn color_of(line: &Line, ui: &Ui) -> Color32 {
    let Some([red, green, blue]) = line.color.map(series_color) else { return ui.visuals().text_color() };
    Color32::from_rgb(red, green, blue).lerp_to_gamma(Color32::WHITE, if ui.visuals().dark_mode { 0.3 } else { 0.0 })
}

impl Chart<'_> {
    pub fn ui(self, ui: &mut Ui) {
        ui.scope(|ui| {
            let small = egui::TextStyle::Small.resolve(ui.style());
            ui.style_mut().text_styles.insert(egui::TextStyle::Body, small);
            let top = ui.cursor().top();
            self.legend_ui(ui);
            let height = (self.height - (ui.cursor().top() - top)).max(60.0);
            self.plot_ui(ui, height);
        });
    }

    fn legend_ui(&self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().interact_size.y = 0.0;
            ui.spacing_mut().item_spacing = egui::vec2(10.0, 1.0);
            if !self.axes[1].is_empty() {
                ui.label(self.axes[1]);
            }
            for line in self.lines.iter().filter(|line| self.lines.len() > 1 && !line.name.is_empty()) {
                let mark = if line.is_scattered {
                    "•"
                } else if line.color.is_some() {
                    "—"
                } else {
                    "- -"
                };
                let text = egui::RichText::new(format!("{mark} {}", line.name)).color(color_of(line, ui));
                ui.add(egui::Label::new(text).extend());
            }
        });
    }

    fn plot_ui(self, ui: &mut Ui, height: f32) {
        let is_logarithmic = self.is_logarithmic;
        let raise = move |y: f64| if is_logarithmic { 10f64.powf(y) } else { y };
        let place = |[x, y]: [f64; 2]| {
            Some([x, if is_logarithmic { y.log10() } else { y }]).filter(|[x, y]| x.is_finite() && y.is_finite())
        };
        let across = AxisHints::new_x().label(self.axes[0]).formatter(|mark, _| tick(mark)).label_spacing(30.0..=45.0);
        let upward = AxisHints::new_y()
            .formatter(move |mark, _| if is_logarithmic { format_number(raise(mark.value)) } else { tick(mark) })
            .label_spacing(10.0..=14.0)
            .min_thickness(34.0);
        let mut plot = Plot::new(self.axes)
            .height(height)
            .custom_x_axes(vec![across])
            .custom_y_axes(vec![upward])
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false)
            .grid_spacing(10.0..=3000.0)
            .x_grid_spacer(|input| round_marks(input, 0.0))
            .y_grid_spacer(move |input| round_marks(input, if is_logarithmic { 1.0 } else { 0.0 }));
        let sloped = || self.lines.iter().filter(|line| !line.is_level).flat_map(|line| &line.points);
        if sloped().all(|point| point[0] == 0.0) {
            plot = plot.include_x(0.0).include_x(1.0);
        }
        // Points that differ only by rounding would fill the axis.
        if sloped()
            .next()
            .is_some_and(|first| sloped().all(|point| (point[0] - first[0]).abs() < 1e-3 * first[0].abs()))
        {
            plot = plot.include_x(0.0);
        }
        let heights = self.lines.iter().flat_map(|line| &line.points).filter_map(|&point| place(point));
        plot = match heights.map(|[_, y]| [y, y]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
            Some([low, high]) if is_logarithmic => plot.include_y(low.floor()).include_y(high.ceil()),
            _ => plot.include_y(0.0),
        };
        let colors: Vec<Color32> = self.lines.iter().map(|line| color_of(line, ui)).collect();
        let plot = plot.label_formatter(move |hover| {
            let egui_plot::HoverPosition::NearDataPoint { plot_name, position, .. } = hover else { return None };
            Some(
                format!("{plot_name}\n{} at {}", format_number(raise(position.y)), format_number(position.x))
                    .trim()
                    .into(),
            )
        });
        plot.show(ui, |plot| {
            let mut dashes = [8.0, 3.0, 14.0].into_iter().cycle();
            for (line, color) in self.lines.into_iter().zip(colors) {
                let points = thinned(line.points.into_iter().filter_map(place).collect());
                let (style, width) = match line.color {
                    Some(_) => (LineStyle::Solid, 1.7),
                    None => (LineStyle::Dashed { length: dashes.next().unwrap_or_default() }, 1.2),
                };
                let dot = Vec::from_iter(line.dot.and_then(place));
                plot.points(Points::new(&line.name, dot).radius(3.5).color(color));
                match points.first().filter(|_| line.is_level) {
                    Some(&[_, y]) => plot.hline(HLine::new(line.name, y).color(color).style(style).width(width)),
                    None if line.is_scattered => plot.points(Points::new(line.name, points).radius(2.0).color(color)),
                    None => plot.line(egui_plot::Line::new(line.name, points).color(color).style(style).width(width)),
                }
            }
        });
    }
}
