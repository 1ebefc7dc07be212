//! Switching the elements, probing and painting a region, as a user does.

use crate::commands::folder_with;
use crate::support::{block, field, value};
use crate::window::Window;
use eframe::egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use pliant::frame::format_share;

/// A cantilever under its weight, in a window that is tall enough for all of its panel.
fn cantilever() -> Option<(Window, tempfile::TempDir)> {
    let lines = format!("material = {{ young = 1e8, poisson = 0.3 }}\n{}", crate::statics::WALL);
    let folder = folder_with("s.toml", &block(9.81, [2.0, 0.5, 0.5], [8, 2, 2], &lines));
    let mut window = Window::open(folder.path().join("s.toml"))?;
    window.harness.set_size(vec2(1200.0, 1500.0));
    window.settle();
    Some((window, folder))
}

#[test]
fn quadratic_elements_sag_further_and_the_probe_reads_the_one_that_is_clicked() {
    let Some((mut window, _folder)) = cantilever() else { return };
    window.harness.get_by_label_contains("192 quadratic tetrahedra");
    window.click("Quadratic");
    window.harness.get_by_label_contains("192 linear tetrahedra");
    let stiff = value(&window.frame(0), "b.center.y");
    window.click("Quadratic");
    assert!(value(&window.frame(0), "b.center.y") < 1.3 * stiff && stiff < 0.0);
    window.key(Key::I);
    let place = DVec3::new(-0.4, 0.2, 0.25);
    window.drag(window.at(place), window.at(place));
    let probe = window.app().session().scene(0).view.probe.unwrap();
    assert!(probe.distance(place) < 0.02, "{probe}");
    let (_, element) = window.frame(0).element_at(probe).unwrap();
    assert!(element.stress.x_axis.x > 0.0 && element.principal_directions.x_axis.x.abs() > 0.95);
    window.harness.get_by_label(&format!("Element {}", element.cell));
    window.harness.get_by_label_contains(&format!("F: {:.4} ", element.deformation_gradient.x_axis.x));
    window.click("Remove the probe");
    assert_eq!(window.app().session().scene(0).view.probe, None);
    window.key(Key::G);
    let end = window.at(DVec3::new(0.75, 0.0, 0.25));
    window.drag(end, end - vec2(0.0, 40.0));
    assert!(window.frame(0).bodies[0].holds[1].nodes.len() >= 3, "a grab takes whole edges");
}

#[test]
fn the_status_bar_has_the_mesh_error_of_the_present_elements() {
    let Some((mut window, _folder)) = cantilever() else { return };
    let errors = [(); 2].map(|()| {
        window.click("Quadratic");
        let error = window.frame(0).bodies[0].mesh_error().unwrap();
        window.wait_to_show(&format!("mesh error {}", format_share(error)));
        error
    });
    assert!(errors[0].max(errors[1]) > 10.0 * errors[0].min(errors[1]));
}

#[test]
fn regions_are_boxed_clicked_layered_undone_and_removed() {
    let Some((mut window, _folder)) = cantilever() else { return };
    let (plain, count) = (window.frame(0), |window: &Window| field(&window.frame(0), "region").iter().sum::<f64>());
    window.click("Paint one");
    let (left, middle) = (window.at(DVec3::new(-1.0, 0.25, -0.25)), window.at(DVec3::new(0.0, -0.25, 0.25)));
    window.drag(left - vec2(60.0, 60.0), middle + vec2(0.0, 40.0));
    let boxed = count(&window);
    assert!((60.0..130.0).contains(&boxed), "{boxed}");
    assert!(value(&window.frame(0), "b.center.y") > 0.5 * value(&plain, "b.center.y"), "a stiff root sags less");

    let place = window.at(DVec3::new(0.8, 0.05, 0.25));
    window.drag(place, place);
    assert_eq!((window.body().regions.len(), count(&window)), (1, boxed + 1.0));
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(count(&window), boxed);

    window.click("Add a layer");
    window.type_number("Depth", "0.25");
    assert_eq!(count(&window), boxed + 2.0 * 48.0);
    window.click("Remove region-1");
    assert_eq!(count(&window), 48.0);
}
