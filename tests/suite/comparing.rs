//! Panes against one another, and Newton's method step by step.

use crate::support::*;
use pliant::fem::{Iterate, Outcome};
use pliant::render::{Pane, Scales, Style};
use pliant::scene::{Document, gallery};
use pliant::study::{self, Comparison};
use pliant::world::{Command, World};
use std::sync::Arc;

/// Pulled by `strain` between rollers, so that every mesh and solver has one answer.
fn stretched(strain: f64) -> String {
    let lines = format!(
        "material = {{ model = 'linear', young = 1e6, poisson = 0 }}\npin = [{{ select = {{ side = '-x' }} }}]\n\
         handle = [{{ name = 'end', select = {{ side = '+x' }}, keys = [{{ time = 0, translate = [{strain}, 0, 0] }}] }}]\n\
         [view]\ncolor = 'difference'\n"
    );
    block(0.0, [1.0, 0.5, 0.5], [4, 2, 2], &lines)
}

fn panes(document: &Document) -> Vec<Pane> {
    let setups = document.setups().unwrap_or_else(|message| panic!("{message}"));
    let pane = |(mut world, setup): (World, _)| {
        world.apply(Command::Settle, &()).unwrap();
        study::pane(&world, setup).unwrap()
    };
    study::worlds(&setups, &Arc::default()).unwrap().into_iter().zip(&setups).map(pane).collect()
}

#[test]
fn the_difference_holds_across_meshes_and_solvers() {
    let variants = "[[variant]]\nname = 'first'\n\
                    [[variant]]\nname = 'further'\nset = { 'b.handle.end.keys.0.translate.0' = 0.13 }\n\
                    [[variant]]\nname = 'finer'\nset = { 'b.mesh.cells' = [7, 3, 5] }\n\
                    [[variant]]\nname = 'both'\nset = { 'b.mesh.cells' = [7, 3, 5], 'b.handle.end.keys.0.translate.0' = 0.13 }\n\
                    [[variant]]\nname = 'bem'\nset = { 'b.solver' = 'bem', 'b.handle.end.keys.0.translate.0' = 0.15 }\n\
                    [[variant]]\nname = 'late'\n";
    let mut panes = panes(&document(&(stretched(0.1) + variants)));
    Comparison::default().paint(&mut panes, |pane| pane != 5);
    for (pane, expected) in panes.iter().zip([0.0, 0.03, 0.0, 0.03, 0.05]) {
        let farthest = pane.paints[0].range.unwrap()[1];
        assert!((farthest - expected).abs() < 2e-4, "{:?}: {farthest}", pane.label);
    }
    assert!(panes[5].paints[0].range.is_none());
    assert_near(study::volume_change(&*panes[3].frame.bodies[0].state).unwrap(), 0.13, 1e-3);
    assert_near(study::volume_change(&*panes[4].frame.bodies[0].state).unwrap(), 0.15, 2e-2);
}

#[test]
fn a_pane_says_what_it_takes_no_notice_of() {
    let notes =
        |lines: &str| Scales::default().notes(&panes(&document(&block(0.0, [1.0; 3], [2; 3], lines)))[0]).concat();
    assert!(notes("resolution = 500").contains("`resolution`"));
    assert!(notes("solver = 'spring'\n[view]\ncolor = 'green_strain'").contains("no field `green_strain`"));
    assert!(notes("solver = 'rigid'\n[view]\ncolor = 'von_mises'").contains("no fields"));
    assert_eq!(notes("solver = 'rigid'"), "");
}

#[test]
fn a_collapsed_pane_does_not_take_the_colour_scale_from_the_others() {
    let sound = panes(&document(&stretched(0.1).replace("'difference'", "'von_mises'"))).remove(0);
    let scales_with = |min_j: f64| {
        let (mut other, mut scales) = (sound.clone(), Scales::default());
        other.paints[0].range = Some([0.0, 4e24]);
        other.frame.bodies[0].measurements.0.insert(0, ("min_j".into(), min_j));
        scales.follow(&[sound.clone(), other.clone()]);
        (scales.color.unwrap().range[1], scales.notes(&other).concat().contains("beyond the colour scale"))
    };
    assert!(matches!(scales_with(1e-20), (1e5..1e6, true)));
    assert!(matches!(scales_with(0.9), (4e24.., false)));
}

#[test]
fn low_panes_leave_the_legend_a_strip_of_its_own() {
    let six = vec![panes(&document(&stretched(0.1))).remove(0); 6];
    let strip = |panes: &[Pane], height| Style::default().legend_strip(panes, glam::UVec2::new(750, height), 1.0);
    assert!(strip(&six, 310) > 0.0 && strip(&six, 900) == 0.0 && strip(&six[..1], 200) == 0.0);
}

#[test]
fn a_flat_body_changes_its_area() {
    let text = stretched(0.2)
        .replace("'box', size = [1.0, 0.5, 0.5], cells = [4, 2, 2]", "'grid', size = [1, 0.5], cells = [4, 2]");
    assert_near(study::volume_change(&*run(&text, 0)[0].bodies[0].state).unwrap(), 0.2, 1e-4);
}

#[test]
fn a_split_is_variants_whose_labels_follow_their_values() {
    let setup = setup(&stretched(0.1));
    let mut split = setup.split("b.material.young", vec![1e5.into(), 2e6.into()], "E = {} Pa").unwrap();
    split.set(1, &pliant::scene::KeyPath::body(0).key("material").key("young"), 3e6.into()).unwrap();
    let reread = document(&split.text());
    for (pane, (label, force)) in panes(&reread).iter().zip([("E = 1e5 Pa", 2500.0), ("E = 3e6 Pa", 75_000.0)]) {
        assert_eq!(pane.label.as_deref(), Some(label));
        assert_near(value(&pane.frame, "b.end.force.x"), force, 1e-3);
    }
    let alone = reread.setups().unwrap()[1].alone().setups().unwrap();
    assert!(alone.len() == 1 && alone[0].scene.bodies[0].material.young() == 3e6);
    assert!(setup.split("b.material.young", vec![1.0.into(); 7], "{}").unwrap_err().message().contains("2 to 6"));
    assert!(setup.split("c.mass", vec![1.0.into(); 2], "{}").unwrap_err().message().contains("`c`"));
}

fn walks(mut world: World) -> ([Vec<Iterate>; 2], pliant::frame::Frame) {
    let walks = world.newton_walks(0, 0.0).unwrap().map(Iterator::collect);
    world.apply(Command::Settle, &()).unwrap();
    (walks, world.frame())
}

#[test]
fn newton_descends_with_a_line_search_overshoots_without_and_ends_quadratically() {
    let ([searched, full], answer) = walks(world(gallery::find("newton-steps").ok().unwrap().text));
    let rises =
        |walk: &[Iterate]| walk.windows(2).any(|pair| pair[1].energy > pair[0].energy + 1e-9 * pair[0].energy.abs());
    assert!(!rises(&searched) && rises(&full));
    let last = &searched[searched.len() - 1];
    assert_eq!(last.outcome, Outcome::Converged);
    assert!(gap(&pliant::frame::Frame { bodies: vec![last.frame.clone()], ..answer.clone() }, &answer) < 2e-5);
    let [a, b, c] = [3, 2, 1].map(|back| searched[searched.len() - back].residual.ln());
    assert!((c - b) / (b - a) > 1.5, "the order of convergence is {}", (c - b) / (b - a));

    // Each iterate is the last one plus its share of the direction that is drawn.
    let Outcome::Step { length, .. } = searched[0].outcome else { panic!("it starts with a step") };
    let moved = searched[1].frame.state.field(0).unwrap();
    assert!(
        searched[0]
            .direction
            .iter()
            .zip(moved.chunks(3))
            .all(|(step, moved)| (step.y * length - moved[1]).abs() < 1e-12)
    );
}

#[test]
fn newton_solves_a_linear_problem_in_one_step_and_refuses_a_loose_body() {
    let ([searched, _], _) = walks(world(&stretched(0.1)));
    assert!(searched.len() == 2 && searched[1].frame.status.solved);
    assert!(
        world(&block(10.0, [1.0; 3], [1; 3], ""))
            .newton_walks(0, 0.0)
            .is_err_and(|cause| cause.message().contains("Pin"))
    );
}
