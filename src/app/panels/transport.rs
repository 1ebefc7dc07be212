//! The bottom bar: time, and how the solver is doing.

use crate::app::widgets::{icon_button, with_icon};
use crate::app::{Action, UiState, theme};
use crate::frame::{Frame, Stepping, format_number};
use crate::world::TIMELINE_BUDGET;
use eframe::egui::{self, Align, Layout, Ui};
use lucide_icons::Icon;

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let report = state.report;
    let frame = report.panes.get(state.focus.pane).map(|pane| &pane.frame);
    let (index, time) = frame.map_or((0, 0.0), |frame| (frame.index, frame.time));
    // Single steps of rigid bodies are far shorter than a frame.
    let digits = if frame.is_some_and(|frame| !frame.rigid.bodies.is_empty()) && !report.is_playing { 5 } else { 2 };
    let newton = state.newton;
    if report.can_play {
        timeline_ui(ui, state, time, actions);
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let (icon, name) =
            if report.is_playing { (Icon::Pause, "Pause (Space)") } else { (Icon::Play, "Play (Space)") };
        for (icon, name, is_enabled, action) in [
            (Icon::RotateCcw, "Start again (R)", true, Action::Reset),
            (
                Icon::StepBack,
                "One frame back (Left)",
                report.can_play && newton.map_or(time > 0.0, |newton| newton.iteration > 0),
                Action::Back,
            ),
            (icon, name, report.can_play, Action::Play(!report.is_playing)),
            (Icon::StepForward, "One step on (Right)", report.can_play, Action::Nudge),
        ] {
            actions.extend(icon_button(ui, icon, name, is_enabled).then_some(action));
        }
        ui.add_space(6.0);
        if let Some(newton) = newton {
            ui.weak(format!(
                "Iteration {} of {}{}",
                newton.iteration,
                newton.last_iteration(),
                if newton.is_solving() { " so far" } else { "" }
            ));
            return;
        }
        ui.weak(if report.can_play {
            format!("{time:.digits$} s, frame {index}")
        } else {
            "Nothing changes with time".into()
        });
        if state.can_keep_drag() && ui.ctx().dragged_id().is_none() {
            ui.add_space(6.0);
            let tip = "Write the last drag into the scene as keys, so that it plays again, and `pliant run` repeats it";
            let button = ui.button(with_icon(Icon::KeyRound, "Keep the drag")).on_hover_text(tip);
            actions.extend(button.clicked().then_some(Action::KeepDrag));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| status_ui(ui, state, frame, actions));
    });
}

/// A slider over all that has been simulated and the rest of the duration, or over the iterations of the Newton view.
fn timeline_ui(ui: &mut Ui, state: UiState, time: f64, actions: &mut Vec<Action>) {
    let spans = || state.report.statuses.iter().map(|status| status.span);
    let [first, last] = [0, 1].map(|end| spans().map(|span| span[end]).fold(0.0, f64::max));
    let (mut place, range, step): (f64, _, _) = match state.newton {
        Some(newton) => (newton.iteration as f64, 0.0..=newton.last_iteration() as f64, 1.0),
        None => (time, first..=last.max(state.scene().duration()), state.scene().world.fps.recip()),
    };
    let slider = ui.scope(|ui| {
        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().interact_size.y = 12.0;
        ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
        ui.add(
            egui::Slider::new(&mut place, range.clone())
                .show_value(false)
                .smart_aim(false)
                .clamping(egui::SliderClamping::Never),
        )
    });
    slider.inner.widget_info(|| egui::WidgetInfo::slider(true, place, "Timeline"));
    // A slider takes no notice of a tap whose press and release come in one frame.
    let tap = slider.inner.interact(egui::Sense::CLICK);
    if let Some(pointer) = tap.interact_pointer_pos().filter(|_| tap.clicked()) {
        let rail = tap.rect.x_range().shrink(tap.rect.height() / 2.5);
        place = egui::lerp(range, f64::from(egui::remap_clamp(pointer.x, rail, 0.0..=1.0)));
    }
    if slider.inner.changed() || tap.clicked() {
        let count = (place / step).round();
        actions.push(if state.newton.is_some() {
            Action::ShowIteration(count as usize)
        } else {
            Action::Seek(count * step)
        });
    }
    if state.newton.is_none() {
        let budget = TIMELINE_BUDGET >> 20;
        slider.inner.on_hover_text(format!(
            "Drag to go back, and play to go on from there. Up to {budget} MB of the past are kept"
        ));
    }
    ui.add_space(-4.0);
}

/// A figure in a cell of fixed width, so that the bar stays still while the figures change.
fn cell(ui: &mut Ui, width: f32, text: impl Into<egui::WidgetText>, tip: &str) {
    if ui.available_width() >= width {
        ui.allocate_ui_with_layout(
            egui::vec2(width, ui.available_height()),
            Layout::left_to_right(Align::Center),
            |ui| {
                ui.set_width(width);
                ui.add(egui::Label::new(text).truncate()).on_hover_text(tip);
            },
        );
    }
}

/// From right to left.
fn status_ui(ui: &mut Ui, state: UiState, frame: Option<&Frame>, actions: &mut Vec<Action>) {
    let bodies = frame.map_or(&[][..], |frame| &frame.bodies);
    let report = state.report;
    let solves: Vec<_> = bodies.iter().filter_map(|body| body.status.convergence).collect();
    let steps: Vec<_> = bodies
        .iter()
        .filter_map(|body| body.status.stepping)
        .chain(frame.and_then(|frame| frame.rigid.stepping))
        .collect();
    let inverted: usize = solves.iter().map(|solve| solve.inverted).sum();
    let (color, icon, text) = match (&report.failure, &report.activity) {
        (_, Some(activity)) if activity.share.is_some() => (theme::of(ui).busy, Icon::Loader, "Preparing"),
        (Some(_), _) => (theme::of(ui).bad, Icon::TriangleAlert, "Stopped"),
        _ if frame.is_none() || bodies.iter().any(|body| !body.status.solved) => {
            (theme::of(ui).busy, Icon::Loader, "Solving")
        }
        _ if inverted > 0 => (theme::of(ui).bad, Icon::TriangleAlert, "Inside out"),
        _ if report.is_at_rest => (theme::of(ui).good, Icon::CircleCheck, "At rest"),
        _ if !steps.is_empty() => {
            (theme::of(ui).good, Icon::CircleCheck, if report.is_playing { "Running" } else { "Paused" })
        }
        _ => (theme::of(ui).good, Icon::CircleCheck, "Converged"),
    };
    cell(ui, 105.0, egui::RichText::new(with_icon(icon, text)).color(color), "Whether what is shown is the answer");
    let status = report.statuses.get(state.focus.pane);
    super::convergence::ui(ui, state, actions);
    let seconds = status.map_or(0.0, |status| status.seconds);
    let milliseconds = format!("{} ms a frame", format_number(1e3 * seconds));
    cell(ui, 125.0, milliseconds, "Computing time for this pane, without the drawing");
    if let Some(share) = report.precomputed {
        cell(
            ui,
            170.0,
            format!("Green's functions {:.0}%", 100.0 * share),
            "They are filled in while you poke, to make new contacts instant",
        );
    }
    if let Some(Stepping { dt, limit, on_gpu }) = Stepping::tightest(steps) {
        let share = format!("{:.0}% of real time", 100.0 * report.share_of_real_time.min(1.0));
        let share = if report.is_playing && !report.is_at_rest { share } else { String::new() };
        cell(ui, 128.0, share, "Simulated time, as a share of the time that passes");
        cell(ui, 42.0, if on_gpu { "GPU" } else { "CPU" }, "Where it is computed");
        let bound =
            if limit.is_finite() { format!("limit {} ms", format_number(1e3 * limit)) } else { "no limit".into() };
        let text = egui::RichText::new(format!("step {} ms, {bound}", format_number(1e3 * dt)));
        cell(
            ui,
            215.0,
            text.color(if dt > limit { theme::of(ui).bad } else { theme::of(ui).ink }),
            "The step in use, and the longest that is sure to be stable",
        );
    }
    if !solves.is_empty() {
        let count = egui::RichText::new(format!("{inverted} inverted")).color(if inverted > 0 {
            theme::of(ui).bad
        } else {
            theme::of(ui).ink
        });
        cell(ui, 92.0, count, "Elements that are inside out. Their stresses mean nothing");
    }
    // A lattice reports its inverted cells, but takes no iterations.
    let iterations = solves.iter().map(|solve| solve.iterations).max().unwrap_or(0);
    let residual = solves.iter().map(|solve| solve.residual).fold(0.0, f64::max);
    if iterations > 0 || residual > 0.0 {
        cell(ui, 112.0, format!("residual {residual:.1e}"), "The last correction, as a share of the body's size");
        let count = format!("{iterations} iteration{}", if iterations == 1 { "" } else { "s" });
        cell(ui, 100.0, count, "The most that any body took in the last frame");
    }
}
