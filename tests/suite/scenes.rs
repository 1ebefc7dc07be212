//! Reading, overriding, editing and saving documents.

use crate::support::*;
use pliant::material::Model;
use pliant::scene::{Document, KeyPath, gallery};
use pliant::study;
use proptest::prelude::*;
use std::path::Path;
use std::sync::Arc;

pub const GOOD: &str = r#"# a comment
[[body]]
name = "b"
mesh = { shape = "box", size = [1, 0.2, 0.2], cells = [5, 2, 2] }
material = { model = "arap", young = 1e6, poisson = 0.25 }

[[body.pin]]
name = "wall"
select = { side = "-x" }
"#;

/// What a user is told, if anything.
fn refusal(text: &str) -> Option<String> {
    let setups = match Document::parse(text, "s.toml", Path::new("")).and_then(|document| document.setups()) {
        Ok(setups) => setups,
        Err(message) => return Some(message.into()),
    };
    study::worlds(&setups, &Arc::default()).err().map(|error| error.to_string())
}

#[test]
fn bad_input_gets_its_line_its_key_and_a_fix() {
    for (old, new, line, words) in [
        ("young", "yuong", 5, "did you mean `young`?"),
        ("\"arap\"", "\"neohookian\"", 5, "did you mean `neo-hookean`?"),
        ("0.25", "0.5", 5, "b.material.poisson"),
        ("0.25", "0,25", 5, "decimals take a point"),
        ("1e6", "nan", 5, "b.material.young"),
        ("1e6", "\"1 MPa\"", 5, "without quotes or a unit"),
        ("poisson = 0.25", "shear = 1", 5, "exactly one pair"),
        ("young = 1e6, poisson = 0.25", "lambda = 1", 5, "exactly one pair"),
        ("[5, 2, 2]", "[50000, 20000, 20000]", 4, "the limit is"),
        ("[1, 0.2, 0.2]", "[1, 0,2, 0,2]", 4, "takes 3 numbers"),
        ("name = \"b\"", "name = \"b\"\nposition = [0, 1,5, 0]", 4, "takes 3 entries, not 4"),
        ("name = \"b\"", "name = \"=1+1\"", 3, "free text goes in `label`"),
        ("name = \"b\"", "name = “b”", 3, "straight quotes"),
        ("name = \"b\"", "name\u{a0}= \"b\"", 3, "no-break space"),
        ("name = \"b\"", "```toml", 3, "backticks"),
        ("name = \"b\"", "name = \"b\"\rlabel = \"c\"", 3, "line ends"),
        ("side = \"-x\"", "center = [9, 9, 9], radius = 1", 9, "b.pin.wall.select: this selects no vertex"),
        ("side = \"-x\"", "vertices = [3]", 9, "generated"),
        ("[[body.pin]]", "[body.pin]", 7, "[[double brackets]]"),
        ("# a comment", "format = 99", 1, "newer Pliant"),
        ("\"-x\" }", "\"-x\" }\nkeys = [{ time = 1 }, { time = 1 }]", 10, "later than"),
        ("\"-x\" }", "\"-x\" }\n[[variant]]\nname = \"v\"\nset = { \"b.material.young\" = -1 }", 12, "above zero"),
        (
            "\"-x\" }",
            "\"-x\" }\n[[variant]]\nname = \"v\"\nset = { \"b.pin.wal.axes\" = \"x\" }",
            12,
            "did you mean `wall`?",
        ),
    ] {
        let message = refusal(&GOOD.replace(old, new)).unwrap_or_else(|| panic!("{new} was taken"));
        assert!(message.contains(&format!("s.toml:{line}:")) && message.contains(words), "{message}");
    }
    assert!(refusal(&format!("a = {}", "[".repeat(100_000))).is_some());
}

#[test]
fn letter_case_line_ends_and_a_byte_order_mark_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let typed = GOOD.replace("young", "Young").replace("arap", "ARAP").replace("-x", "-X").replace("[body", "[Body");
    std::fs::write(folder.path().join("s.toml"), format!("\u{feff}{}", typed.replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        Document::load(&folder.path().join("s.toml")).unwrap().setups().unwrap()[0].scene.bodies,
        setup(GOOD).scene.bodies
    );
    let with = |lines: &str| setup(&block(0.0, [1.0; 3], [1; 3], lines)).scene;
    assert_eq!(with("integrator = 'BDF2'\nmeets = 'Nothing'"), with("integrator = 'bdf2'\nmeets = 'nothing'"));
}

#[test]
fn half_a_pair_gets_the_default_for_the_other_half() {
    for (given, young, poisson) in [("young = 1e5", 1e5, 0.3), ("shear = 1e5", 2.6e5, 0.3), ("poisson = 0.1", 1e6, 0.1)]
    {
        let scene = setup(&GOOD.replace("young = 1e6, poisson = 0.25", given)).scene;
        assert_near(scene.bodies[0].material.young(), young, 1e-12);
        assert_eq!(scene.bodies[0].material.poisson, Some(poisson));
    }
}

#[test]
fn set_reaches_by_name_or_index_and_converts_the_pair() {
    let mut document = document(GOOD);
    for assignment in [
        "b.material.model=linear",
        "b.material.lambda=8e5",
        "b.pin.wall.stiffness=7",
        "b.pin.0.axes=xy",
        "world.gravity=[1,0,0]",
    ] {
        document.override_with(assignment).unwrap();
    }
    let scene = &document.setups().unwrap()[0].scene;
    let (body, material) = (&scene.bodies[0], scene.bodies[0].material.material());
    assert_eq!((material.model, material.lame.mu, material.lame.lambda), (Model::Linear, 4e5, 8e5));
    assert_eq!(
        (body.pins[0].stiffness, body.pins[0].axes.0, scene.world.gravity.x),
        (Some(7.0), [true, true, false], 1.0)
    );
    document.override_with("b.material.young=-3").unwrap();
    assert!(document.setups().unwrap_err().message().contains("--set b.material.young=-3"));
    assert!(document.override_with("c.material.young=1").unwrap_err().message().contains("`b`"));
}

#[test]
fn an_edit_goes_to_the_variant_that_owns_the_value_and_removal_keeps_paths_true() {
    let pins = "[[body.pin]]\nselect = { side = '+x' }\n[[body.pin]]\nselect = { side = '+y' }\n";
    let variants = "[[variant]]\nname = 'one'\n[[variant]]\nname = 'two'\n\
                    set = { b.material.shear = 5, 'b.pin.1.axes' = 'y', 'b.pin.2.axes' = 'z' }\n";
    let mut document = document(&format!("{GOOD}{pins}{variants}"));
    let material = KeyPath::body(0).key("material");
    document.set(1, &material.key("young"), 50.into()).unwrap();
    document.set(1, &material.key("density"), 7.into()).unwrap();
    document.remove(&KeyPath::body(0).key("pin").index(1));
    let bodies: Vec<_> = document.setups().unwrap().iter().map(|setup| setup.scene.bodies[0].clone()).collect();
    assert_eq!(
        bodies.iter().map(|body| (body.material.young, body.material.density)).collect::<Vec<_>>(),
        [(Some(1e6), 7.0), (Some(50.0), 7.0)]
    );
    assert_eq!(bodies[1].pins[1].axes.0, [false, false, true]);
    assert!(document.text().starts_with("# a comment"));
}

#[test]
fn a_scene_saved_elsewhere_still_finds_its_mesh() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("other")).unwrap();
    std::fs::write(at("t.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    std::fs::write(at("s.toml"), "[[body]]\nname = 'b'\nmesh = 't.obj'\n").unwrap();
    Document::load(&at("s.toml")).unwrap().save(&at("other/s.toml")).unwrap();
    let moved = Document::load(&at("other/s.toml")).unwrap();
    assert!(moved.text().starts_with("format = 1\n") && moved.text().contains("../t.obj"));
    assert!(study::worlds(&moved.setups().unwrap(), &Arc::default()).is_ok());
}

#[test]
fn every_gallery_scene_is_the_same_when_written_out_in_full() {
    for setup in gallery::ALL.iter().flat_map(|entry| entry.document().setups().unwrap()) {
        let again = self::setup(&Document::of(&setup.scene).text()).scene;
        assert_eq!(
            (&again.bodies, &again.world, &again.view),
            (&setup.scene.bodies, &setup.scene.world, &setup.scene.view)
        );
        assert!(setup.scene.title.is_some() && setup.scene.about.is_some());
    }
}

/// Scenes saved in format 1 must open, whole, for ever. Add to this file's folder; never change what is there.
#[test]
fn a_format_1_scene_with_every_key_opens() {
    let setups = document(include_str!("../scenes/format-1.toml")).setups().unwrap();
    let frames = try_run(study::worlds(&setups, &Arc::default()).unwrap().remove(1), 1).unwrap();
    let weight = 2.0 * 500.0 * 9.81;
    let carried = ["beam.wall", "beam.tip", "beam.grab"].map(|hold| value(&frames[1], &format!("{hold}.force.y")));
    assert_near(carried.iter().sum(), weight + 100.0, 1e-3);
}

#[test]
fn a_format_1_scene_with_every_solver_and_collider_opens() {
    let last = run(include_str!("../scenes/format-1-contact.toml"), 6).pop().unwrap();
    let coasted = [("springs.center.x", 0.1), ("twinned-reference.center.z", -0.1), ("die-1.center.x", 4.5)];
    for (column, expected) in coasted {
        assert_near(value(&last, column), expected, 1e-4);
    }
}

#[test]
fn a_format_1_scene_with_motion_regions_and_a_typed_energy_opens() {
    let last = run(include_str!("../scenes/format-1-motion.toml"), 6).pop().unwrap();
    assert_near(value(&last, "thrown.kinetic_energy"), 8.0, 1e-6);
    assert_near(value(&last, "thrown.center.x"), 0.125, 1e-6);
}

#[test]
fn a_save_keeps_the_schema_line_first_and_a_removed_handle_takes_its_plot() {
    let lines =
        "handle = [{ name = 'h', select = { side = '+x' } }]\n[[plot]]\ny = ['b.h.force']\n[[plot]]\ny = ['b.volume']";
    let mut scene = document(&format!("#:schema s.json\n{}", block(0.0, [1.0; 3], [1; 3], lines)));
    scene.remove(&pliant::scene::KeyPath::body(0).key("handle").index(0));
    let folder = tempfile::tempdir().unwrap();
    scene.save(&folder.path().join("s.toml")).unwrap();
    let text = std::fs::read_to_string(folder.path().join("s.toml")).unwrap();
    assert!(
        text.starts_with("#:schema s.json\nformat = 1\n") && text.contains("b.volume") && !text.contains("b.h."),
        "{text}"
    );
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_override_is_taken_or_refused_with_a_message(
        path in prop::collection::vec(prop::sample::select(&["b", "world", "body", "variant", "material", "mesh", "pin", "wall", "0", "size", "select", "keys", "young", "fps", "name", ""][..]), 1..5),
        value in prop::sample::select(&["0", "-1", "1e300", "1e-300", "inf", "x", "[]", "[1, 2, 3]", "{}", "[{}]", "[{ time = 0 }]", "true", "2020-01-01", "\"\""][..]),
    ) {
        let mut document = document(GOOD);
        let outcome = document.override_with(&format!("{}={value}", path.join("."))).and_then(|()| document.setups());
        let outcome = outcome.and_then(|setups| Ok(study::worlds(&setups, &Arc::default()).map_err(|error| error.to_string())?));
        prop_assert!(outcome.err().is_none_or(|message| message.message().starts_with("error: ")));
    }
}
