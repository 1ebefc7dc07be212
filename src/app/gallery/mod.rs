//! The gallery as a course: a card for each scene, chapter after chapter.

mod thumbnails;

pub use thumbnails::Thumbnails;

use super::widgets::{icon_button, row};
use super::{Action, Session, theme};
use crate::scene::gallery::{self, Entry};
use crate::study::Source;
use eframe::egui::{self, Align2, FontId, Rect, Ui, vec2};
use lucide_icons::Icon;
use std::sync::LazyLock;

/// In points: the narrowest card, the room between cards, and the heights of what is above and below a picture.
const NARROWEST: f32 = 160.0;
const GAP: f32 = 12.0;
const ABOVE: f32 = 26.0;
const BELOW: f32 = 24.0;

static TITLES: LazyLock<Vec<String>> = LazyLock::new(|| gallery::ALL.iter().map(Entry::title).collect());

/// Such as "2  Energies".
pub fn chapter_title(entry: &Entry) -> String {
    let number = gallery::chapters().position(|scenes| scenes[0].chapter == entry.chapter).unwrap_or(0) + 1;
    format!("{number}  {}", entry.chapter)
}

pub fn ui(ui: &mut Ui, thumbnails: &mut Thumbnails, session: &Session, actions: &mut Vec<Action>) {
    thumbnails.poll(ui.ctx());
    let room = ui.ctx().content_rect().size() - vec2(90.0, 125.0);
    ui.set_width(room.x.min(1500.0));
    let heading =
        |ui: &mut Ui| drop((ui.heading("Gallery"), ui.weak("A short course. Page Down and Page Up go through it.")));
    actions.extend(row(ui, heading, |ui| icon_button(ui, Icon::X, "Close", true)).then_some(Action::CloseDialog));
    let columns = ((ui.available_width() / (NARROWEST + GAP)) as usize).clamp(1, 7);
    let width = (ui.available_width() - GAP) / columns as f32 - GAP;
    egui::ScrollArea::vertical().auto_shrink([false, true]).max_height(room.y).min_scrolled_height(room.y).show(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing = vec2(GAP, 2.0);
            for first in (0..gallery::ALL.len()).step_by(columns) {
                ui.horizontal(|ui| {
                    for (index, entry) in gallery::ALL.iter().enumerate().skip(first).take(columns) {
                        let is_open = matches!(session.source, Source::Gallery(open) if open.name == entry.name);
                        if card_ui(ui, index, width, thumbnails.get(index), is_open) {
                            actions.push(Action::Open(Source::Gallery(entry)));
                        }
                    }
                });
            }
        },
    );
}

/// Returns whether it was clicked.
fn card_ui(ui: &mut Ui, index: usize, width: f32, thumbnail: Option<&egui::TextureHandle>, is_open: bool) -> bool {
    let entry = &gallery::ALL[index];
    let title = &TITLES[index];
    let colors = theme::of(ui);
    let size = vec2(width, width * thumbnails::SIZE.y as f32 / thumbnails::SIZE.x as f32);
    let (card, response) = ui.allocate_exact_size(size + vec2(0.0, ABOVE + BELOW), egui::Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, title));
    let picture = Rect::from_min_size(card.min + vec2(0.0, ABOVE), size);
    let painter = ui.painter();

    // A rule runs over the cards of one chapter.
    let is_first = index == 0 || gallery::ALL[index - 1].chapter != entry.chapter;
    let goes_on = gallery::ALL.get(index + 1).is_some_and(|next| next.chapter == entry.chapter);
    let reach = card.left()..=card.right() + if goes_on { GAP } else { 0.0 };
    painter.hline(reach, picture.top() - 5.0, (2.0, colors.accent.gamma_multiply(0.5)));
    if is_first {
        let place = picture.left_top() - vec2(0.0, 8.0);
        painter.text(place, Align2::LEFT_BOTTOM, chapter_title(entry), FontId::proportional(14.0), colors.accent);
    }
    match thumbnail {
        Some(texture) => egui::Image::new(texture).corner_radius(6).paint_at(ui, picture),
        None => drop(painter.rect_filled(picture, 6, ui.visuals().widgets.inactive.bg_fill)),
    }
    if is_open || response.hovered() || response.has_focus() {
        painter.rect_stroke(picture, 6, (2.0, colors.accent), egui::StrokeKind::Inside);
    }
    let mut job = egui::text::LayoutJob::simple_singleline(title.clone(), FontId::proportional(13.5), colors.ink);
    job.wrap = egui::text::TextWrapping::truncate_at_width(width + GAP / 2.0);
    painter.galley(picture.left_bottom() + vec2(0.0, 3.0), painter.layout_job(job), colors.ink);
    response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
}
