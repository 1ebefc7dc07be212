//! Colours, type and spacing.

use eframe::egui::{self, Color32, CornerRadius, FontFamily, FontId, Stroke, TextStyle};

pub const INK: Color32 = Color32::from_rgb(18, 24, 38);
pub const FAINT: Color32 = Color32::from_rgb(78, 88, 106);
pub const PANEL: Color32 = Color32::from_rgb(251, 252, 253);
pub const ACCENT: Color32 = Color32::from_rgb(28, 104, 214);
pub const GOOD: Color32 = Color32::from_rgb(18, 128, 82);
pub const BAD: Color32 = Color32::from_rgb(186, 34, 48);
pub const BUSY: Color32 = Color32::from_rgb(176, 100, 0);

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
    context.set_theme(egui::Theme::Light);
    context.style_mut_of(egui::Theme::Light, |style| {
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
        (visuals.panel_fill, visuals.window_fill, visuals.weak_text_color) = (PANEL, PANEL, Some(FAINT));
        visuals.selection.bg_fill = Color32::from_rgb(205, 224, 252);
        visuals.selection.stroke = Stroke::new(1.0, Color32::from_rgb(10, 62, 148));
        visuals.window_corner_radius = CornerRadius::same(10);
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Circle;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, Color32::from_rgb(222, 227, 235));
        for (widget, fill) in [
            (&mut widgets.noninteractive, PANEL),
            (&mut widgets.inactive, Color32::from_rgb(234, 238, 244)),
            (&mut widgets.hovered, Color32::from_rgb(222, 229, 240)),
            (&mut widgets.active, Color32::from_rgb(205, 218, 238)),
            (&mut widgets.open, Color32::from_rgb(222, 229, 240)),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, INK);
            (widget.corner_radius, widget.expansion) = (CornerRadius::same(5), 0.0);
        }
    });
}
