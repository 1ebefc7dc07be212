//! A file that is given as the scene: its unit and up axis, and the advice for one that cannot be read.

use super::{assert_bounds, text_of, three_mf};
use crate::commands::{folder_with, pliant};
use crate::window::Window;
use pliant::study::{self, Import, Source, Units, Up};

#[test]
fn a_unit_or_an_up_axis_that_is_given_replaces_the_files_own() {
    let folder = folder_with("box.obj", &text_of("box.obj"));
    std::fs::write(folder.path().join("box.3mf"), three_mf::sample("centimeter")).unwrap();
    let placed = |name: &str, units, up| {
        let source = Source::MeshFile(folder.path().join(name), Import { units, up });
        let setups = study::open(&source, &[], &Default::default()).unwrap().setups().unwrap();
        study::worlds(&setups, &Default::default()).unwrap()[0].frame().bodies[0].state.mesh().clone()
    };
    assert_bounds(&placed("box.3mf", None, None), [0.0, 0.0, -0.02], [0.01, 0.03, 0.0]);
    for (units, up) in [(Units::Cm, Up::Z), (Units::M, Up::Y), (Units::In, Up::X)] {
        let plain = placed("box.obj", Some(units), Some(up)).bounds();
        assert_bounds(&placed("box.3mf", Some(units), Some(up)), plain.low.into(), plain.high.into());
    }
}

#[test]
fn the_window_shows_what_a_3mf_file_states_and_can_replace_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("box.3mf"), three_mf::sample("centimeter")).unwrap();
    let Some(mut window) = Window::open(folder.path().join("box.3mf")) else { return };
    for (button, height) in [("mm", 0.003), ("as stated", 0.03), ("+y", 0.02), ("+z", 0.03)] {
        window.click(button);
        let size = window.frame(0).bodies[0].state.mesh().bounds().size();
        assert!((size.y - height).abs() < 1e-9, "{button}: {size}");
    }
}

#[test]
fn a_cad_file_is_told_what_to_export_by_every_route() {
    let folder = folder_with("part.STEP", "ISO-10303-21;\n");
    std::fs::write(folder.path().join("s.toml"), "[[body]]\nname = 'b'\nmesh = 'part.STEP'\n").unwrap();
    for line in ["part.STEP", "run part.STEP", "run s.toml", "info part.STEP", "mesh part.STEP --out a.vtu"] {
        let said = pliant(folder.path(), 2, line);
        assert!(said.contains("does not read STEP") && said.contains("export the part as 3MF"), "{line}: {said}");
    }
    assert!(pliant(folder.path(), 2, "run a.sldprt").contains("export the part as 3MF"));
    assert!(pliant(folder.path(), 2, "run a.blend").contains("as glTF"));

    std::fs::write(folder.path().join("box.obj"), text_of("box.obj")).unwrap();
    let Some(mut window) = Window::open(folder.path().join("box.obj")) else { return };
    window.click("Open");
    window.click("part.STEP");
    window.click("Open it");
    window.wait_to_show("export the part as 3MF");
}
