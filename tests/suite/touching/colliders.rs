//! Finite elements against colliders.

use super::*;
use crate::support::*;
use pliant::world::Command;

fn lowest(frame: &Frame) -> f64 {
    let rest = &frame.bodies[0].state.mesh().points;
    rest.iter().zip(displacements(frame)).map(|(rest, moved)| rest.y + moved.y).fold(f64::INFINITY, f64::min)
}

#[test]
fn from_jelly_to_plastic_a_dropped_block_neither_sinks_nor_gains_energy_and_comes_to_rest() {
    for young in [1e4, 1e5, 1e7, 1e9] {
        let lines = format!(
            "position = [0, 0.5, 0]\nrotation = [10, 20, 30]\nmaterial = {{ model = 'log-neo-hookean', young = {young:e}, poisson = 0.3 }}"
        );
        let mut world = world(&format!("{GROUND}{}", cube("b", "fem", &lines)));
        world.apply(Command::Settle, &()).unwrap();
        let (start, mut least) = (energy(&world.frame()), f64::INFINITY);
        while !world.is_settled() {
            world.apply(Command::Step, &()).unwrap();
            let frame = world.frame();
            least = least.min(energy(&frame));
            assert!(lowest(&frame) > -0.004 && energy(&frame) < least + 5e-3 * start, "{young}, {}", frame.time);
            assert!(frame.time < 60.0, "{young}");
        }
        assert!(lowest(&world.frame()) > -4e-4 * 0.2, "{young}");
        assert_near(value(&world.frame(), "b.contact_force.y"), 8.0 * 9.81, 0.01);
        assert_near(value(&world.frame(), "collider.ground.force.y"), -8.0 * 9.81, 0.01);
    }
}

#[test]
fn on_a_slope_a_block_sticks_below_the_friction_angle_and_slides_as_coulomb_says_above_it() {
    for kind in ["fem", "hard", "explicit"] {
        let slide = |along: f64| {
            let slab = body("b", kind, [0.3, 0.1, 0.3], [3, 1, 3], "position = [0, 0.05, 0]");
            let frames = run(&format!("[world]\ngravity = [{along}, -10, 0]\n{GROUND}{slab}"), 90);
            [30, 60, 90].map(|index| value(&frames[index], "b.center.x"))
        };
        let ([_, held, later], [a, b, c]) = (slide(3.0), slide(7.0));
        assert!((later - held).abs() < 2e-5, "{kind}: {held} {later}");
        assert_near((a - 2.0 * b + c) * 4.0, 7.0 - 0.5 * 10.0, 0.02);
    }
}

#[test]
fn a_thrown_body_does_not_cross_a_thin_wall_nor_fall_past_a_blade() {
    let wall = "[[collider]]\nshape = 'box'\ncenter = [0.5, 0, 0]\nsize = [0.002, 4, 4]\n";
    for kind in ["fem", "hard", "explicit"] {
        let frames = run(&format!("{WEIGHTLESS}{wall}{}", cube("b", kind, "velocity = [12, 0, 0]")), 12);
        assert!(frames.iter().all(|frame| value(frame, "b.center.x") < 0.5), "{kind}");
    }
    // Each blade lies between two rows of vertices.
    let blade = |x: f64| format!("[[collider]]\nshape = 'box'\ncenter = [{x}, -0.5, 0]\nsize = [0.004, 1, 1]\n");
    let frames = run(&format!("{}{}{}", blade(-0.07), blade(0.07), cube("b", "hard", "position = [0, 0.15, 0]")), 40);
    assert_near(last(&frames, "b.center.y"), 0.1, 0.01);
}

#[test]
fn a_handle_that_is_dragged_through_the_floor_in_one_frame_does_no_harm() {
    let handle = "position = [0, 0.1, 0]\ndamping = 0.01\nhandle = [{ select = { nearest = [0.1, 0.2, 0.1] }, active = [0, 0.2], \
                  keys = [{ time = 0.1 }, { time = 0.11, translate = [0, -0.6, 0] }] }]";
    let frames = run(&format!("{GROUND}{}", cube("b", "fem", handle)), 300);
    assert!(lowest(&frames[10]) < -0.3 && lowest(&frames[300]) > -1e-4);
    assert!(last(&frames, "b.min_j") > 0.9 && (0.09..0.11).contains(&last(&frames, "b.center.y")));
}

#[test]
fn a_moving_floor_carries_a_body_and_one_placed_in_the_floor_rises_gently() {
    let belt = format!("{GROUND}keys = [{{ time = 0 }}, {{ time = 2, translate = [1, 0.4, 0] }}]\n");
    let frames = run(&format!("{belt}{}", cube("b", "hard", "position = [0, 0.1, 0]")), 60);
    let velocity = (vector(&frames[60], "b.center") - vector(&frames[30], "b.center")) * 2.0;
    assert!(velocity.distance([0.5, 0.2, 0.0].into()) < 1e-3, "{velocity}");

    let frames = run(&format!("{GROUND}{}", cube("b", "hard", "position = [0, 0.06, 0]")), 120);
    assert!(frames.iter().all(|frame| value(frame, "b.center.y") < 0.101) && last(&frames, "b.center.y") > 0.0999);
}

#[test]
fn a_static_block_between_smooth_plates_pushes_back_as_hooke_says_at_any_scale() {
    for (size, young) in [(0.2, 1e5), (2e-4, 1e9), (50.0, 2e11)] {
        let (squeeze, half) = (1e-3 * size, size / 2.0);
        let lid = format!(
            "[[collider]]\nname = 'lid'\nshape = 'plane'\npoint = [0, {size:e}, 0]\nnormal = [0, -1, 0]\n\
             keys = [{{ time = 0 }}, {{ time = 0.05, translate = [0, -{squeeze:e}, 0] }}]\n"
        );
        let lines = format!(
            "position = [0, {half:e}, 0]\ncontact = {{ mu = 0 }}\nmaterial = {{ young = {young:e}, poisson = 0.3 }}"
        );
        let frames = run(&format!("{WEIGHTLESS}{GROUND}{lid}{}", body("b", "static", [size; 3], [4; 3], &lines)), 3);
        assert_near(last(&frames, "collider.lid.force.y"), 1e-3 * young * size * size, 0.01);
        assert!(vector(&frames[3], "b.center").with_y(0.0).length() < 1e-5 * size);
    }
}

#[test]
fn a_static_body_in_the_air_lies_on_the_floor_unless_it_meets_nothing() {
    let text = format!("{GROUND}{}", cube("b", "static", "position = [0, 3, 0]\nrotation = [0, 10, 20]"));
    let frames = run(&text, 1);
    assert_near(last(&frames, "b.center.y"), 0.1, 0.01);
    assert_near(value(&frames[0], "b.contact_force.y"), 8.0 * 9.81, 2e-3);
    assert!(try_run(world(&(text + "meets = 'nothing'")), 0).is_err());
}

#[test]
fn a_static_ball_rolls_to_a_side_and_is_not_flattened() {
    for height in [0.1, 0.3] {
        let ball = format!(
            "[[body]]\nname = 'b'\nmesh = {{ shape = 'sphere', radius = 0.1 }}\nresolution = 400\nposition = [0, {height}, 0]"
        );
        let frames = run(&format!("{GROUND}{ball}"), 0);
        assert!(last(&frames, "b.min_j") > 0.8 && (0.09..0.1).contains(&last(&frames, "b.center.y")), "{height}");
    }
}

#[test]
fn posts_that_are_narrower_than_an_element_carry_a_slab() {
    let (flat, solid) = (
        "{ shape = 'grid', size = [1, 0.2], cells = [5, 2] }",
        "{ shape = 'box', size = [1, 0.2, 0.2], cells = [5, 1, 1] }",
    );
    let (post, peg) = ("shape = 'box'\nsize = [0.06, 0.06, 0.16]", "shape = 'sphere'\nradius = 0.03");
    for (mesh, shape) in
        [(flat, post), (flat, peg), (solid, "shape = 'mesh'\nmesh = { shape = 'box', size = [0.06, 0.06, 0.12] }")]
    {
        let posts = [-0.2, 0.2].map(|x| format!("[[collider]]\n{shape}\ncenter = [{x}, -0.03, 0]\n")).concat();
        let slab = format!(
            "[[body]]\nname = 'b'\nmode = 'dynamic'\nmesh = {mesh}\nposition = [0, 0.11, 0]\nmaterial = {{ young = 1e8, poisson = 0.3 }}"
        );
        assert_near(last(&run(&(posts + &slab), 40), "b.center.y"), 0.1, 0.02);
    }
}
