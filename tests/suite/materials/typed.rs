//! Energies that the user types: their grammar, their mistakes, and bodies made of them.

use super::{LAME, built_in, evaluate, matrices, norm, spec, stress_change};
use crate::statics::WALL;
use crate::support::{assert_near, block, document, gap, run, seeded, setup, try_run, value, world};
use glam::{DMat3, DVec3};
use pliant::material::Model;
use pliant::material::typed::PRESETS;
use pliant::scene::value_of;
use pliant::world::{Command, Error};
use proptest::prelude::*;

#[test]
fn the_grammar_is_that_of_mathematics() {
    let j: f64 = 1.5;
    for (text, expected) in [
        ("-J^2", -j * j),
        ("2^J^2", 2f64.powf(j * j)),
        ("J^-2*3", 3.0 / (j * j)),
        ("8/J/2 - 1 - J", 4.0 / j - 1.0 - j),
        ("1e-3*J + .5E+1*J**3", 1e-3 * j + 5.0 * j.powi(3)),
        ("sqrt(J)^3 + EXP(j) + ln(J)^2", j.powf(1.5) + j.exp() + j.ln().powi(2)),
        ("μ·[J − 1]² + λ×J", 3.0 * 0.25 + 7.0 * j),
        ("x = J - 1;\r\n Y = x*x;\n W = y + X + Big_1;", 0.25 + 0.5 + 4.0),
        ("((J - 1)^2)^2.5 + J^J", 0.5f64.powi(5) + j.powf(j)),
    ] {
        let material = spec(text, &[("big_1", 4.0)]).material();
        let energy = evaluate(&material, DMat3::from_diagonal(DVec3::X * 0.5)).0;
        assert_near(energy + material.typed().unwrap().rest.energy, expected, 1e-13);
    }
}

#[test]
fn a_mistake_is_found_where_it_is() {
    for (text, before, marked, message) in [
        ("mu*(I1 - 3", "mu*", "(", "never closed"),
        ("mu*I1 - 3)", "mu*I1 - 3", ")", "never opened"),
        ("mu*I7", "mu*", "I7", "has no value"),
        ("lamda*J", "", "lamda", "did you mean `lambda`"),
        ("2 mu", "2 ", "mu", "operator"),
        ("mu(I1 - 3)", "", "mu", "a product needs"),
        ("0,5*J", "0", ",", "point"),
        ("μ*J + ", "μ*J ", "+", "must follow"),
        ("J*/2", "J*", "/", "belongs here"),
        ("J + log J", "J + ", "log", "brackets"),
        ("J = 2; J", "", "J", "something else"),
        ("\u{b5} = 2; \u{b5}*J", "", "\u{b5}", "something else"),
        ("J + log(I1 - 3)", "J + ", "log(I1 - 3)", "not a finite number at rest"),
        ("sqrt(I1 - 3)", "", "sqrt(I1 - 3)", "stiffness"),
        ("mu*2", "", "mu*2", "does not depend"),
        ("", "", "", "nothing"),
    ] {
        let mistake = spec(text, &[]).try_material().unwrap_err();
        assert_eq!((&text[..mistake.span.start], &text[mistake.span]), (before, marked));
        assert!(mistake.message.contains(message), "{text}: {}", mistake.message);
    }
    let refusal = |text: String| spec(&text, &[]).try_material().unwrap_err().message;
    assert!(refusal("(".repeat(500)).contains("nested") && refusal("J+".repeat(5000)).contains("characters"));
    assert!(spec(&("J^1.1*".repeat(660) + "s1"), &[]).try_material().is_ok(), "the longest text is taken");
}

#[test]
fn a_scene_names_the_key_of_a_bad_energy_and_takes_parameters_in_any_case() {
    let scene = |keys: &str| block(0.0, [1.0; 3], [1; 3], &format!("material = {{ model = 'custom', {keys} }}"));
    for (keys, message) in [
        ("energy = 'mu*I7'", "b.material.energy: at character 4, `I7`"),
        ("density = 5", "needs `energy"),
        ("energy = 'J', params = { J = 1 }", "b.material.params.j"),
        ("energy = 'k*J', params = { k = 1, K = 2 }", "letter case"),
    ] {
        let refusal = document(&scene(keys)).setups().unwrap_err();
        assert!(refusal.message().contains(message), "{refusal}");
    }
    let mut document = document(&scene("energy = 'C10*(I1 - 3 - 2*log(J))', params = { C10 = 1 }"));
    document.override_with("b.material.params.C10=40").unwrap();
    assert_near(document.setups().unwrap()[0].scene.bodies[0].material.material().lame.mu, 80.0, 1e-14);
}

#[test]
fn the_rest_state_is_described() {
    for preset in PRESETS {
        let lame = spec(preset.energy, preset.params).material().lame;
        assert_near(lame.young(), LAME.young(), 1e-12);
        assert_near(lame.poisson(), LAME.poisson(), 1e-12);
    }
    let notes = |text: &str, planar| spec(text, &[]).material().notes(planar).concat();
    assert!(notes("mu/2*(I1 - 3) + lambda/2*(J - 1)^2", false).contains("a tension of 3.00e0 Pa"));
    assert!(notes("lambda*(J - 1)^2", false).contains("shear modulus is zero"));
    assert!(notes("mu/2*(I1 - 3) - mu*log(J) - lambda*log(J)^2", false).contains("bulk modulus is negative"));
    let in_plane = "mu*((s1 - 1)^2 + (s2 - 1)^2)";
    assert!(notes(in_plane, false).contains("alike") && notes(in_plane, true).is_empty());
}

/// A bar whose free end makes this move in one frame.
fn moved_bar(material: &str, translate: [f64; 3], rotate: [f64; 3]) -> String {
    let keys = format!("[{{ time = 0 }}, {{ time = 0.01, translate = {translate:?}, rotate = {rotate:?} }}]");
    let lines =
        format!("material = {material}\n{WALL}handle = [{{ name = 'h', select = {{ side = '+x' }}, keys = {keys} }}]");
    block(0.0, [1.0, 0.6, 0.6], [5, 3, 3], &lines)
}

fn gent(limit: f64) -> String {
    value_of(&spec(PRESETS[2].energy, &[("jm", limit)])).to_string()
}

#[test]
fn a_body_of_a_typed_energy_takes_the_pose_of_the_built_in_one_at_any_strain() {
    for (model, text) in Model::ALL.iter().filter_map(|&model| Some((model, model.typed()?))) {
        for size in [1.0, 1e-8] {
            let typed = spec(text, &[]);
            let [typed, plain] = [typed.clone(), pliant::scene::MaterialSpec { model, ..typed }].map(|spec| {
                let material = value_of(&spec).to_string();
                run(&moved_bar(&material, [0.2 * size, 0.3 * size, 0.0], [40.0 * size, 0.0, 0.0]), 1).remove(1)
            });
            assert!(gap(&typed, &plain) < 1e-5 * size, "{text}");
            assert_near(value(&typed, "b.elastic_energy"), value(&plain, "b.elastic_energy"), 1e-5);
        }
    }
}

#[test]
fn no_large_move_leaves_the_domain_of_an_energy() {
    for material in ["{ model = 'log-neo-hookean', young = 1e5, poisson = 0.45 }".into(), gent(30.0)] {
        for (translate, rotate) in [
            ([-0.85, 0.0, 0.0], [0.0; 3]),
            ([3.0, 0.0, 0.0], [0.0; 3]),
            ([-0.8, 1.5, 0.4], [170.0, 0.0, 90.0]),
            ([-0.6, 0.1, 0.0], [200.0, 0.0, 0.0]),
        ] {
            let frame = run(&moved_bar(&material, translate, rotate), 1).remove(1);
            assert!(value(&frame, "b.min_j") > 0.0 && value(&frame, "b.elastic_energy").is_finite());
            assert_near(value(&frame, "b.h.displacement.x"), translate[0], 1e-9);
            assert_near(value(&frame, "b.h.force.x"), -value(&frame, "b.wall.force.x"), 1e-2);
        }
    }
}

#[test]
fn a_pull_beyond_gents_limit_fails_with_its_cause() {
    let Err(Error::Failed(cause)) = try_run(world(&moved_bar(&gent(1.0), [9.0, 0.0, 0.0], [0.0; 3])), 1) else {
        panic!("there is no such state")
    };
    assert!(cause.contains("not a finite number"), "{cause}");
}

#[test]
fn a_pose_that_the_new_energy_forbids_is_solved_afresh() {
    let pulled = |limit| moved_bar(&gent(limit), [0.6, 0.6, 0.0], [60.0, 0.0, 0.0]);
    let mut world = world(&pulled(100.0));
    for command in [Command::Settle, Command::Step, Command::Edit(setup(&pulled(2.0)).scene), Command::Settle] {
        world.apply(command, &()).unwrap();
    }
    assert!(gap(&world.frame(), &run(&pulled(2.0), 1)[1]) < 2e-5);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_typed_energy_is_the_built_in_one_inverted_too(
        g in matrices(1.5),
        s in (1.0..2.0, 0.3..1.0, prop_oneof![Just(-1.0), -1.0..1.0]),
    ) {
        for (model, text) in Model::ALL.iter().filter_map(|&model| Some((model, model.typed()?))) {
            let (typed, plain) = (spec(text, &[]).material(), built_in(model));
            let (found, expected) = (evaluate(&typed, g), evaluate(&plain, g));
            prop_assert_eq!([found.0.is_nan(), found.1.is_nan()], [expected.0.is_nan(); 2]);
            if expected.0.is_finite() {
                assert_near(found.0, expected.0, 1e-11);
                prop_assert!(norm(found.1 - expected.1) < 1e-11 * norm(expected.1), "{text}");
            }
            let stretches = [s.0, s.1, s.1 * s.2];
            if s.2 > 0.0 || matches!(model, Model::NeoHookean | Model::Stvk) {
                let expected = stress_change(&plain, stretches, g);
                prop_assert!(norm(stress_change(&typed, stretches, g) - expected) < 1e-9 * norm(expected), "{text}");
            }
        }
    }

    #[test]
    fn no_text_panics(text in "([-+*/^()=;. ]|J|s1|I2|log|sqrt|x|0|2|1e9|²|λ){0,14}") {
        if let Err(mistake) = spec(&text, &[]).try_material() {
            prop_assert!(text.get(mistake.span).is_some());
        }
    }
}
