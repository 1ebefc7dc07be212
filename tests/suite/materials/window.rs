//! Typing an energy and fitting it, in the window.

use super::bench::ogden;
use crate::commands::folder_with;
use crate::statics::WALL;
use crate::support::{assert_near, block, value};
use crate::window::Window;
use eframe::egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use pliant::scene::Document;

fn open(folder: &tempfile::TempDir) -> Option<Window> {
    let mut window = Window::open(folder.path().join("s.toml"))?;
    window.harness.set_size([1280.0, 1000.0].into());
    window.settle();
    window.click("Typed");
    Some(window)
}

fn bar() -> tempfile::TempDir {
    let handle = "handle = [{ name = 'h', select = { side = '+x' }, keys = [{ time = 0, translate = [0.3, 0, 0] }] }]";
    folder_with("s.toml", &block(0.0, [1.0, 0.5, 0.5], [2; 3], &format!("{WALL}{handle}")))
}

fn type_energy(window: &mut Window, text: &str) {
    window.harness.get_by_role(Role::MultilineTextInput).focus();
    window.settle();
    window.press(Modifiers::COMMAND, Key::A);
    window.harness.event(Event::Text(text.into()));
    (0..30).for_each(|_| window.harness.step());
    window.settle();
}

#[test]
fn the_body_follows_the_editor_and_keeps_its_energy_through_a_mistake() {
    let folder = bar();
    let Some(mut window) = open(&folder) else { return };
    let force = |window: &Window| value(&window.frame(0), "b.h.force.x");
    let (first, text) = (force(&window), window.body().material.energy.clone().unwrap());
    assert!(window.shows("Implied Young's modulus") && window.shows("1e6 Pa"));

    type_energy(&mut window, &format!("k*({text}"));
    assert!(window.shows("never closed") && force(&window) == first);
    type_energy(&mut window, &format!("k*({text})"));
    assert_eq!(window.body().material.energy.as_ref(), Some(&text));
    window.click("Make k a parameter");
    window.settle();
    window.type_number("k", "3");
    assert_near(force(&window), 3.0 * first, 1e-3);

    type_energy(&mut window, &format!("{text} + 0.01*mu*J"));
    assert!(window.shows("stressed at rest"));
    window.click("Undo");
    assert_eq!(window.harness.get_by_role(Role::MultilineTextInput).value(), Some(format!("k*({text})")));
}

#[test]
fn a_curve_is_loaded_and_fitted_and_stays_with_the_saved_scene() {
    let folder = bar();
    let row = |k: u32| format!("{};{}\n", 10 * k, ogden([4e5, 2.0, 5.0, 0.0], 0.5, 1.0 + f64::from(k) / 10.0) / 1e3);
    let rows: String = (0..20).map(row).collect();
    std::fs::write(folder.path().join("m.csv"), format!("Strain (%);Stress (kPa)\n{rows}")).unwrap();
    let Some(mut window) = open(&folder) else { return };
    window.click("Mooney-Rivlin");
    window.type_number("Poisson's ratio", "0.4999");
    window.click("Test bench");
    window.click("Load a measured curve");
    window.enter("m.csv");
    window.wait_to_show("m.csv, 20 points");
    assert!(window.shows("b (Mooney-Rivlin)"));
    window.click("Equibiaxial");
    window.wait_to_show("The curve is of this test");
    window.click("Fit b");
    window.wait_until(|app| app.session().scene(0).bodies[0].material.shear.is_some());
    assert_near(window.body().material.shear(), 4e5, 2e-3);
    assert!(window.shows("RMS error"));

    std::fs::create_dir(folder.path().join("other")).unwrap();
    let copy = folder.path().join("other/s.toml");
    window.app().session().revision().document.save(&copy).unwrap();
    let scene = Document::load(&copy).unwrap().setups().unwrap().remove(0).scene;
    assert_eq!(scene.bench.as_ref().unwrap().curve, Some("../m.csv".into()));
}

#[test]
fn the_bench_shows_the_materials_of_regions_and_panes() {
    let lines = "pin = [{ select = { side = '-x' } }]\nregion = [{ name = 'tip', select = { side = '+x', depth = 0.5 }, \
                 material = { model = 'stvk', young = 5e6 } }]\n[bench]\n[[variant]]\nname = 'soft'\n\
                 [[variant]]\nname = 'hard'\nset = { b.material.young = 3e6 }";
    let folder = folder_with("s.toml", &block(0.0, [1.0; 3], [2; 3], lines));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    assert!(["b.tip (StVK)", "soft: b", "hard: b"].iter().all(|name| window.shows(name)));
    window.click("Simple shear");
    window.click("True");
    assert!(window.shows("True stress (MPa)"));
    window.click("Close the test bench");
    assert!(!window.shows("True stress"));
}
