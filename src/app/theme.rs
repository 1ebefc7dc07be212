//! Colours, type and spacing.

use eframe::egui::{self, Color32, CornerRadius, FontFamily, FontId, Stroke, TextStyle};

pub struct Palette {
    pub ink: Color32,
    pub faint: Color32,
    pub panel: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub bad: Color32,
    pub busy: Color32,
    /// Behind a message about something that went wrong.
    pub alarm: Color32,
    selection_fill: Color32,
    selection_text: Color32,
    /// The fill of a control: at rest, under the pointer, and pressed.
    fills: [Color32; 3],
}

const fn rgb(red: u8, green: u8, blue: u8) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub const LIGHT: Palette = Palette {
    ink: rgb(18, 24, 38),
    faint: rgb(78, 88, 106),
    panel: rgb(251, 252, 253),
    accent: rgb(28, 104, 214),
    good: rgb(18, 128, 82),
    bad: rgb(186, 34, 48),
    busy: rgb(176, 100, 0),
    alarm: rgb(255, 243, 243),
    selection_fill: rgb(205, 224, 252),
    selection_text: rgb(10, 62, 148),
    fills: [rgb(234, 238, 244), rgb(222, 229, 240), rgb(205, 218, 238)],
};

const DARK: Palette = Palette {
    ink: rgb(234, 238, 246),
    faint: rgb(168, 178, 196),
    panel: rgb(20, 23, 31),
    accent: rgb(110, 170, 255),
    good: rgb(92, 208, 152),
    bad: rgb(255, 128, 134),
    busy: rgb(244, 180, 84),
    alarm: rgb(58, 28, 34),
    selection_fill: rgb(38, 76, 136),
    selection_text: rgb(226, 238, 255),
    fills: [rgb(44, 50, 65), rgb(56, 64, 83), rgb(68, 80, 106)],
};

pub fn is_dark(context: &egui::Context) -> bool {
    context.theme() == egui::Theme::Dark
}

/// The colours in use.
pub fn of(context: &egui::Context) -> &'static Palette {
    if is_dark(context) { &DARK } else { &LIGHT }
}

pub fn choose(context: &egui::Context, is_dark: bool) {
    context.set_theme(egui::Theme::from_dark_mode(is_dark));
}

pub fn rgba([red, green, blue, alpha]: [u8; 4]) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

pub fn install(context: &egui::Context) {
    let mut fonts = egui::FontDefinitions::default();
    let lowered = egui::FontTweak { y_offset_factor: 0.1, ..Default::default() };
    let icons = egui::FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES).tweak(lowered);
    fonts.font_data.insert("icons".into(), icons.into());
    fonts.families.entry(FontFamily::Proportional).or_default().insert(1, "icons".into());
    context.set_fonts(fonts);
    choose(context, false);
    context.style_mut_of(egui::Theme::Light, |style| apply_palette(style, &LIGHT));
    context.style_mut_of(egui::Theme::Dark, |style| apply_palette(style, &DARK));
}

fn apply_palette(style: &mut egui::Style, colors: &Palette) {
    for (kind, size) in
        [(TextStyle::Small, 12.0), (TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Heading, 19.0)]
    {
        style.text_styles.insert(kind, FontId::proportional(size));
    }
    style.text_styles.insert(TextStyle::Monospace, FontId::monospace(12.5));
    style.spacing.item_spacing = egui::vec2(6.0, 5.0);
    style.spacing.button_padding = egui::vec2(8.0, 3.0);
    style.spacing.interact_size.y = 22.0;
    style.spacing.slider_rail_height = 4.0;
    style.spacing.scroll.dormant_handle_opacity = 0.4;
    style.spacing.scroll.floating_width = 4.0;
    style.interaction.selectable_labels = false;
    let visuals = &mut style.visuals;
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.panel;
    visuals.weak_text_color = Some(colors.faint);
    visuals.selection.bg_fill = colors.selection_fill;
    visuals.selection.stroke = Stroke::new(1.0, colors.selection_text);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Circle;
    let widgets = &mut visuals.widgets;
    let [resting, hovered, pressed] = colors.fills;
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, hovered);
    for (widget, fill) in [
        (&mut widgets.noninteractive, colors.panel),
        (&mut widgets.inactive, resting),
        (&mut widgets.hovered, hovered),
        (&mut widgets.active, pressed),
        (&mut widgets.open, hovered),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.fg_stroke.color = colors.ink;
        widget.corner_radius = CornerRadius::same(5);
        widget.expansion = 0.0;
    }
}
