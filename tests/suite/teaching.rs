//! An instructor's job, from the gallery to the film, and what a scene offers a lecture.

use crate::commands::folder_with;
use crate::films::{difference, read_gif, read_png};
use crate::scenes::GOOD;
use crate::support::{assert_near, document, run, setup, try_run, value};
use crate::window::Window;
use eframe::egui::{Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use glam::{Mat3, Vec3};
use pliant::app::Action;
use pliant::app::UserDirs;
use pliant::render::ColorScale;
use pliant::scene::{KeyPath, gallery};
use pliant::study;
use pliant::world::Command;
use std::path::Path;
use std::sync::Arc;

const SLIDER: &str = "[[slider]]\npath = 'b.material.young'\nlabel = 'Stiffness'\nrange = [1e5, 1e8]\n";

fn title(window: &Window) -> String {
    window.app().session().title()
}

fn capture(window: &mut Window, button: &str, path: &Path) {
    window.click(button);
    window.enter(&path.to_string_lossy());
    window.wait_until(|app| !app.is_capturing());
}

#[test]
fn an_earlier_frame_is_compared_with_the_closed_form_of_its_own_material() {
    let mut document = pliant::scene::gallery::find("stretch-a-bar").unwrap().document();
    let soft = document.setups().unwrap().remove(0);
    document.override_with(&format!("{}.material.young=1e8", soft.scene.bodies[0].name)).unwrap();
    let hard = document.setups().unwrap().remove(0);
    let mut world = pliant::world::World::new(soft.scene.clone(), Arc::default()).unwrap().with_timeline();
    let mut readings = |commands: Vec<Command>, setup| {
        commands.into_iter().for_each(|command| world.apply(command, &()).unwrap());
        study::pane(&world, setup).unwrap().readings
    };
    let then = readings(vec![Command::Step; 5], &soft);
    assert_ne!(readings(vec![Command::Step, Command::Edit(hard.scene.clone()), Command::Settle], &hard), then);
    assert_eq!(readings(vec![Command::Rewind(5)], &hard), then);
}

#[test]
fn the_window_stays_open_while_a_film_is_being_made() {
    let folder = folder_with("s.toml", &format!("world.duration = 10000\n{GOOD}"));
    let Some(mut window) = Window::open(folder.path().join("s.toml")) else { return };
    for action in [Action::Capture(folder.path().join("long.gif")), Action::Close] {
        window.harness.state_mut().apply(action);
    }
    assert!(window.app().is_capturing() && window.app().error().unwrap().contains("still being made"));
    window.harness.state_mut().apply(Action::EndCapture);
    window.settle();
    assert_eq!(window.app().error(), None);
}

#[test]
fn an_instructor_lectures_from_the_gallery() {
    let folder = tempfile::tempdir().unwrap();
    let (dirs, at) = (UserDirs::at(folder.path()), |name: &str| folder.path().join(name));
    let Some(mut window) = Window::open_at("three-energies", Some(dirs.clone())) else { return };
    window.click("Gallery");
    window.wait_until(|_| std::fs::read_dir(&dirs.thumbnails).is_ok_and(|files| files.count() > 1));
    window.click("A hole in a plate");
    capture(&mut window, "Save a picture", &at("light.png"));

    window.key(Key::F5);
    assert!(window.app().is_lecturing() && window.harness.ctx.zoom_factor() > 1.0);
    assert_eq!(window.harness.get_all_by_role(Role::Slider).count(), 2, "only those that the scene names");
    window.harness.get_by_label_contains("three times the pull");
    assert_eq!(window.harness.get_by_role_and_label(Role::Slider, "Pull").accesskit_node().numeric_value(), Some(1e4));
    window.type_number("Pull", "2e4");
    assert!(window.app().report().panes[0].readings[0].ends_with("endless plate: 60000 Pa"));
    assert_near(value(&window.frame(0), "plate.rim.von_mises"), 6e4, 0.06);

    window.click("Dark theme");
    capture(&mut window, "Save a picture", &at("dark.png"));
    assert!(read_png(&at("light.png")).1[0] > 200 && read_png(&at("dark.png")).1[0] < 60);
    window.key(Key::PageUp);
    assert_eq!(title(&window), "Stretch a bar", "no question comes between two pages");
    window.click("Linear");
    let readings = window.app().report().panes[0].readings.clone();
    assert!(readings.len() == 2 && readings.iter().all(|line| line.contains("(+0.0%)")), "{readings:?}");
    window.key(Key::PageDown);
    window.key(Key::PageDown);
    assert_eq!(title(&window), "Swing a cantilever");
    window.key(Key::Escape);
    window.settle();
    assert!(!window.app().is_lecturing() && window.harness.ctx.zoom_factor() == 1.0);
    assert!(dirs.read_settings().dark && dirs.read_settings().zoom == 1.0);
}

#[test]
fn the_page_keys_go_through_a_folder_and_past_a_broken_scene_and_a_button_films() {
    let scene = |title: &str| format!("title = '{title}'\nworld.duration = 0.1\nworld.fps = 20\n{GOOD}");
    let handle =
        "[[body.handle]]\nselect = { side = '+x' }\nkeys = [{ time = 0 }, { time = 0.1, translate = [0, 0.4, 0] }]\n";
    let folder = folder_with("1-first.toml", &(scene("First") + SLIDER));
    let at = |name: &str| folder.path().join(name);
    std::fs::write(at("2-broken.toml"), "[[body]]\nnmae = 1").unwrap();
    std::fs::write(at("10-last.toml"), scene("Last") + handle).unwrap();
    let Some(mut window) = Window::open(at("1-first.toml")) else { return };
    window.type_number("Young's modulus", "3e6");
    window.key(Key::F5);
    window.key(Key::PageDown);
    window.click("Save changes");
    assert!(
        std::fs::read_to_string(at("1-first.toml")).unwrap().contains("3000000"),
        "work from before is asked about"
    );
    assert!(title(&window) == "First" && window.app().error().unwrap().contains("2-broken.toml"));
    for _ in 0..2 {
        window.key(Key::PageDown);
        assert_eq!(title(&window), "Last");
    }
    window.key(Key::F5);
    capture(&mut window, "Make a film", &at("film.gif"));
    let film = read_gif(&at("film.gif"));
    assert!(film.len() == 3 && difference(&film[0].1, &film[2].1) > 1.0);
}

#[test]
fn unsaved_work_is_offered_back_after_a_crash_and_only_then() {
    let folder = folder_with("s.toml", GOOD);
    let (path, dirs) = (folder.path().join("s.toml"), UserDirs::at(&folder.path().join("home")));
    let start = || Window::open_at("three-energies", Some(dirs.clone())).unwrap();
    let is_offered = |window: &Window| window.harness.query_by_label("Restore it").is_some();
    let Some(mut window) = Window::open_at(&path, Some(dirs.clone())) else { return };
    window.type_number("Young's modulus", "3e6");
    window.wait_until(|_| std::fs::read_dir(&dirs.recovery).is_ok_and(|files| files.count() > 1));
    assert!(!is_offered(&start()), "its window is still open");
    drop(window);

    let mut window = start();
    window.click("Restore it");
    assert!(window.body().material.young == Some(3e6) && std::fs::read_to_string(&path).unwrap() == GOOD);
    drop(window);
    let mut window = start();
    window.click("Restore it");
    window.press(Modifiers::COMMAND, Key::S);
    assert!(std::fs::read_to_string(&path).unwrap().contains("3000000"));
    drop(window);
    assert_eq!(std::fs::read_dir(&dirs.recovery).unwrap().count(), 0);
}

#[test]
fn damaged_settings_and_copies_do_not_block_a_start() {
    let folder = tempfile::tempdir().unwrap();
    let dirs = UserDirs::at(folder.path());
    for bytes in [&b"dark = tr"[..], b"\xff\x00\xfe", b"dark = true\nzoom = nan", b"zoom = 1e9", b"dark = 3", b""] {
        std::fs::write(&dirs.settings, bytes).unwrap();
        assert!(!dirs.read_settings().dark && dirs.read_settings().zoom == 1.0);
    }
    std::fs::remove_file(&dirs.settings).unwrap();
    [&dirs.settings, &dirs.recovery].into_iter().for_each(|path| std::fs::create_dir(path).unwrap());
    std::fs::write(dirs.recovery.join("scene-1.json"), "{ \"title\": ").unwrap();
    let Some(mut window) = Window::open_at("three-energies", Some(dirs)) else { return };
    window.click("Dark theme");
    window.click("Light theme");
}

#[test]
fn a_slider_is_checked_and_follows_removals() {
    for (old, new, words) in [
        ("young'", "yuong'", "did you mean `young`?"),
        ("'b.material", "'c.material", "a body's name"),
        ("[1e5, 1e8]", "[2, 1]", "greater"),
        ("range = [1e5, 1e8]", "choices = ['soft']", "a number"),
        ("range = [1e5, 1e8]", "", "either"),
    ] {
        let message = document(&(GOOD.to_string() + &SLIDER.replace(old, new))).setups().unwrap_err();
        assert!(message.message().contains(words), "{message}");
    }
    let ball = |radius| format!("[[collider]]\nshape = 'sphere'\ncenter = [0, 9, 0]\nradius = {radius}\n");
    let slider = |index| format!("[[slider]]\npath = 'collider.{index}.radius'\nrange = [1, 3]\n");
    let mut scene = document(&[GOOD.into(), ball(1), ball(2), slider(0), slider(1)].concat());
    scene.remove(&KeyPath::collider(0));
    let [kept] = &scene.setups().unwrap()[0].sliders[..] else { panic!("one slider is left") };
    assert_eq!(kept.value.as_ref().unwrap().as_float(), Some(2.0));
}

#[test]
fn a_closed_form_follows_the_scenes_numbers() {
    let form = "[[closed_form]]\nlabel = 'Weight'\nunit = 'N'\nresult = 'b.wall.force'\nlaw = 'm g'\n\
                formula = '-0.2^2 * b.material.density * world.gravity.1 * b.mesh.size.0'\n";
    let text = format!("world.gravity = [0, -2, 0]\n{GOOD}{form}");
    assert_eq!(setup(&text).scene.readings(&run(&text, 0)[0]), ["Weight: 80 N (+0.0%). m g: 80 N"]);
    let text = text.replace("b.wall.force", "b.wal.force");
    assert_eq!(setup(&text).scene.readings(&run(&text, 0)[0]), ["Weight: there is no `b.wal.force`"]);
}

#[test]
fn the_gallerys_closed_forms_hold() {
    for (name, variants, time, tolerance) in [
        ("stretch-a-bar", 0..1, 0.0, 0.015),
        ("plate-with-hole", 0..1, 0.0, 0.05),
        ("constant-and-linear", 1..2, 0.0, 0.1),
        ("friction-angle", 0..1, 1.5, 0.02),
        ("hertz-ball", 0..1, 2.0, 0.05),
        ("tumbling-box", 0..1, 2.0, 1e-3),
        ("three-methods", 0..2, 0.0, 0.1),
        ("three-methods", 2..3, 2.5, 0.16),
        ("hanging-column", 0..1, 12.0, 0.1),
    ] {
        let setups = gallery::find(name).unwrap().document().setups().unwrap();
        for (world, setup) in
            study::worlds(&setups[variants.clone()], &Arc::default()).unwrap().into_iter().zip(&setups[variants])
        {
            let last = try_run(world, (time * setup.scene.world.fps) as usize).unwrap().pop().unwrap();
            for form in &setup.scene.closed_forms {
                let [result, theory] = form.values(&last.measurements()).unwrap();
                assert!((result / theory - 1.0).abs() < tolerance, "{name}: {:?}", setup.scene.readings(&last));
            }
        }
    }
}

#[test]
fn the_gallery_is_a_course_and_each_scene_a_lesson() {
    assert_eq!(gallery::ALL.last().unwrap().name, "three-methods");
    for entry in gallery::ALL {
        let scene = entry.document().setups().unwrap().remove(0).scene;
        assert!(scene.to_try.is_some() && scene.to_notice.is_some() && !scene.sliders.is_empty(), "{}", entry.name);
    }
}

#[test]
fn a_lesson_says_when_it_needs_a_control_that_a_lecture_hides() {
    for entry in gallery::ALL {
        let scene = entry.document().setups().unwrap().remove(0).scene;
        let to_try = scene.to_try.as_ref().unwrap().split("Outside lecture mode").next().unwrap().to_lowercase();
        let hidden = ["system matrix", "let fit", "the text", "gpu", "brush", "resolution", "start from"];
        assert!(!hidden.iter().any(|words| to_try.contains(words)), "{}", entry.name);
        let asks_for_colour = (to_try + &scene.to_notice.as_ref().unwrap().to_lowercase()).contains("colour ");
        assert!(!asks_for_colour || scene.sliders.iter().any(|slider| slider.path == "view.color"), "{}", entry.name);
    }
}

/// A colour as the two kinds of cone that a dichromat has left see it, on a scale that is roughly even to the eye.
fn seen_without(cone: usize, color: [u8; 3]) -> Vec3 {
    // Linear sRGB to the long, medium and short cones, as in Oklab.
    let cones = Mat3::from_cols_array(&[0.4122, 0.2119, 0.0883, 0.5363, 0.6807, 0.2817, 0.0514, 0.1074, 0.63]);
    let mut seen = (cones * Vec3::from(color.map(|channel| f32::from(channel) / 255.0)).powf(2.2)).powf(1.0 / 3.0);
    seen[cone] = 0.0;
    seen
}

#[test]
fn the_colour_maps_can_be_read_with_any_one_kind_of_cone_missing() {
    for (diverges, cone) in [false, true].into_iter().flat_map(|diverges| (0..3).map(move |cone| (diverges, cone))) {
        let steps: Vec<Vec3> =
            (0..=6).map(|k| seen_without(cone, ColorScale::color(diverges, f64::from(k) / 6.0))).collect();
        let pairs = (0..7).flat_map(|a| (0..a).map(move |b| (a, b)));
        let nearest = pairs.map(|(a, b)| steps[a].distance(steps[b])).fold(f32::MAX, f32::min);
        assert!(nearest > 0.04, "{nearest} without cone {cone}, diverging: {diverges}");
    }
}
