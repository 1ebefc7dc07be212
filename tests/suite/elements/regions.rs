//! Regions against springs in series, and how a scene describes them.

use crate::statics::WALL;
use crate::support::*;
use pliant::material::Model;
use pliant::mesh::{Region, Selection};
use pliant::world::{Command, World};
use proptest::prelude::*;
use std::sync::Arc;

/// A bar from x = -1 to 1, of unit section, whose last quarter is a region.
fn bar(lines: &str, material: &str) -> String {
    let region =
        format!("[[body.region]]\nname = 'end'\nselect = {{ side = '+x', depth = 0.25 }}\nmaterial = {material}\n");
    block(0.0, [2.0, 1.0, 1.0], [4, 2, 2], &format!("{WALL}{lines}\n{region}"))
}

const PULL: &str =
    "load = [{ select = { side = '+x' }, force = [1, 0, 0] }]\ngauge = [{ name = 'g', select = { side = '+x' } }]\n";

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn two_materials_in_a_row_stretch_as_springs_in_series(
        contrast in -3.0..6.0,
        elements in prop::sample::select(&["linear", "quadratic"][..]),
        models in prop::array::uniform2(prop::sample::select(&["linear", "neo-hookean", "stvk", "arap"][..])),
    ) {
        let young = 1e8 * 10f64.powf(contrast);
        let lines = format!("{PULL}elements = '{elements}'\nmaterial = {{ model = '{}', young = 1e8, poisson = 0 }}", models[0]);
        let frame = &run(&bar(&lines, &format!("{{ model = '{}', young = {young:e} }}", models[1])), 0)[0];
        assert_near(value(frame, "b.g.displacement.x"), 1.5 / 1e8 + 0.5 / young, 1e-3);
        field(frame, "stress").chunks(9).for_each(|stress| assert_near(stress[0], 1.0, 1e-2));
        prop_assert_eq!(field(frame, "region").iter().sum::<f64>(), 24.0);
    }
}

#[test]
fn a_heavier_region_moves_the_center_and_loads_the_wall() {
    for elements in ["linear", "quadratic"] {
        let text = bar(
            &format!("elements = '{elements}'\nmaterial = {{ young = 1e12, poisson = 0.3 }}"),
            "{ density = 5000 }",
        );
        let frame = &run(&text.replace("-0e0", "-10"), 0)[0];
        assert_near(value(frame, "b.center.x"), (2500.0 * 0.75 - 1500.0 * 0.25) / 4000.0, 1e-6);
        assert_near(value(frame, "b.wall.force.y"), 40_000.0, 1e-4);
        assert_near(value(frame, "b.wall.torque.z"), 40_000.0 * 1.375, 1e-4);
    }
}

#[test]
fn a_region_takes_from_its_body_what_it_leaves_out() {
    let own = "material = { model = 'custom', energy = 'a*mu*(I1 - 3 - 2*log(J)) + b*(J - 1)^2', params = { a = 0.5, b = 7 }, \
               young = 1e6, poisson = 0.25, density = 70 }";
    let region = |material: &str, flags: &[&str]| {
        let mut document = document(&bar(own, material));
        flags.iter().for_each(|flag| document.override_with(flag).unwrap());
        document.setups().unwrap()[0].scene.bodies[0].regions[0].material.clone()
    };
    let stiffer = region("{ young = 3e6, params.b = 9 }", &["b.material.poisson=0.4"]);
    assert_eq!((stiffer.model, stiffer.young(), stiffer.poisson(), stiffer.density), (Model::Custom, 3e6, 0.4, 70.0));
    assert_eq!(stiffer.params.values().collect::<Vec<_>>(), [&0.5, &9.0]);
    let set = region("{}", &["b.region.end.material.poisson=0.1", "b.material.young=5e6"]);
    assert_eq!((set.young(), set.poisson()), (5e6, 0.1));
    let converted = region("{ young = 3e6 }", &["b.region.end.material.shear=2e5"]);
    assert_eq!((converted.shear(), converted.poisson()), (2e5, 0.25));
}

#[test]
fn editing_a_region_keeps_the_analysis_and_gives_what_a_fresh_load_does() {
    let lines = format!("{PULL}material = {{ young = 10, poisson = 0.3 }}");
    let text = bar(&lines, "{ young = 30 }");
    let mut world = world(&text);
    world.apply(Command::Settle, &()).unwrap();
    let without = text[..text.find("[[body.region]]").unwrap()].to_string();
    for edited in [text.replace("= 30", "= 80"), text.replace("0.25", "0.5"), text.replace("= 10", "= 20"), without] {
        let before = world.frame();
        [Command::Edit(setup(&edited).scene), Command::Settle]
            .into_iter()
            .for_each(|step| world.apply(step, &()).unwrap());
        assert!(Arc::ptr_eq(before.bodies[0].state.mesh(), world.frame().bodies[0].state.mesh()));
        assert!(gap(&world.frame(), &before) > 1e-3 && gap(&world.frame(), &run(&edited, 0)[0]) < 2e-5);
    }
}

#[test]
fn the_later_region_wins_and_the_skin_shows_each_where_it_is() {
    let second = "[[body.region]]\nselect = { box = [[0, 0, -1], [2, 1, 1]] }";
    for elements in ["linear", "quadratic"] {
        let frame = &run(&(bar(&format!("elements = '{elements}'"), "{}") + second), 0)[0];
        let skin = frame.bodies[0].state.skin();
        assert_eq!(skin.regions.len(), skin.triangles.len());
        for (triangle, &region) in skin.triangles.iter().zip(&skin.regions) {
            let middle = triangle.iter().map(|&point| skin.points[point as usize]).sum::<glam::DVec3>() / 3.0;
            assert_eq!(region, if middle.x > 0.0 && middle.y > 0.0 { 2 } else { u8::from(middle.x > 0.5) });
        }
    }
}

#[test]
fn bad_regions_are_named_and_other_solvers_say_that_they_have_none() {
    let flat = setup(&bar("", "{}").replace(", depth = 0.25", ""));
    let message = flat.document.explain(&World::new(flat.scene.clone(), Arc::default()).err().unwrap());
    assert!(message.contains("b.region.end.select") && message.contains("`depth`"), "{message}");
    for (material, named) in
        [("{ poisson = 0.5 }", "end.material.poisson"), ("{ yung = 1 }", "`young`"), ("3", "a table")]
    {
        let message = document(&bar("", material)).setups().unwrap_err();
        assert!(message.message().contains(named), "{message}");
    }
    assert!(run(&bar("solver = 'bem'", "{}"), 0)[0].notes.iter().any(|note| note.contains("regions")));
}

/// Three cubes in a row. The outer two have all the corners of the middle one.
#[test]
fn a_group_of_elements_leaves_out_the_layer_between_its_parts() {
    let node = |k: usize| format!("{}, {}, {}, {}\n", k + 1, [0, 1, 1, 0][k % 4], [0, 0, 1, 1][k % 4], k / 4);
    let cube =
        |k: usize| format!("{}{}\n", k + 1, (1..=8).map(|corner| format!(", {}", 4 * k + corner)).collect::<String>());
    let (nodes, cubes): (String, String) = ((0..16).map(node).collect(), (0..3).map(cube).collect());
    let deck = format!(
        "*NODE\n{nodes}*ELEMENT, TYPE=C3D8\n{cubes}*ELSET, ELSET=skins\n1, 3\n*NSET, NSET=skins, GENERATE\n1, 16\n"
    );
    let folder = crate::commands::folder_with("m.inp", &deck);
    let mesh = pliant::mesh::read::read(&folder.path().join("m.inp")).unwrap();
    let skins = Selection::from(Region { group: Some("skins".into()), ..Region::default() });
    assert_eq!(skins.points(&mesh).unwrap().len(), 16);
    let (cells, centroids) = (skins.cells(&mesh).unwrap(), mesh.centroids());
    assert_eq!(3 * cells.len(), 2 * mesh.cell_count());
    assert!(cells.iter().all(|&cell| !(1.0..2.0).contains(&centroids[cell as usize].z)));
}

#[test]
fn the_holds_of_a_far_stiffer_region_balance_the_weight() {
    for contrast in [1.0, 1e2, 1e3, 3e3, 1e4, 1e6] {
        let text = format!(
            "[[body]]\nname = 'b'\nmesh = {{ shape = 'grid', size = [1, 0.2], cells = [12, 2] }}\n\
             material = {{ model = 'corotated', young = 1e6, poisson = 0.499 }}\npin = [{{ name = 'w', select = {{ side = '-x' }} }}]\n\
             region = [{{ select = {{ side = '+x', depth = 0.5 }}, material = {{ young = {:e} }} }}]\n\
             handle = [{{ name = 'h', select = {{ side = '+x' }}, keys = [{{ time = 0 }}, {{ time = 0.05, translate = [0, 0.1, 0] }}] }}]",
            1e6 * contrast
        );
        for frame in run(&text, 3) {
            let [wall, handle] = ["b.w.force.y", "b.h.force.y"].map(|name| value(&frame, name));
            assert!((wall + handle - 1962.0).abs() < 2e-3 * handle.abs(), "{contrast}: {wall} and {handle}");
        }
    }
}
