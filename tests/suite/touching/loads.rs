//! Default contact of lattices and rigid bodies follows the load, and a voxelised lattice touches where it is drawn.

use super::*;
use crate::support::*;
use glam::DVec3;

fn rigid(name: &str, size: [f64; 3], mass: f64, lines: &str) -> String {
    body(name, "rigid", size, [1; 3], &format!("mass = {mass:e}\n{lines}"))
}

fn at_rate(fps: f64, text: &str) -> String {
    format!("[world]\nfps = {fps}\n{text}")
}

#[test]
fn light_plates_carry_a_weight_that_is_dropped_on_them_at_any_scale_and_frame_rate() {
    for (size, ratio) in [(0.005, 300.0), (4.0, 5000.0)] {
        let plate = |name, level: f64| {
            rigid(name, [size, 0.1 * size, size], 1.0, &format!("position = [0, {:e}, 0]", 0.1 * size * (level + 0.5)))
        };
        let weight =
            rigid("b", [0.7 * size; 3], ratio, &format!("position = [{:e}, {:e}, 0]", 0.05 * size, 0.75 * size));
        let text = format!("{GROUND}{}{}{weight}", plate("p", 0.0), plate("q", 1.0));
        for rate in [1, 4] {
            let frames = run(&at_rate(f64::from(rate) * 20.0 / size.sqrt(), &text), 45 * rate as usize);
            assert!(frames.iter().all(|frame| value(frame, "b.center.y") > 0.5 * size), "{size}");
            assert!(frames.iter().all(|frame| energy(frame) <= energy(&frames[0])), "{size}");
            assert_near(last(&frames, "b.center.y"), 0.55 * size, 4e-3);
            assert_near(last(&frames, "collider.ground.force.y"), -(ratio + 2.0) * 9.81, 0.01);
        }
    }
}

#[test]
fn a_light_die_on_a_heavy_one_keeps_its_long_step() {
    let step = |[lower, upper]: [f64; 2]| {
        let dice = rigid("a", [0.1; 3], lower, "position = [0, 0.05, 0]")
            + &rigid("b", [0.1; 3], upper, "position = [0, 0.15, 0]");
        last(&run(&format!("{GROUND}{dice}"), 2), "b.dt")
    };
    assert!(step([1e4, 1.0]) > 0.5 * step([1.0, 1.0]) && step([1.0, 1e4]) < 0.1 * step([1.0, 1.0]));
}

#[test]
fn a_load_does_not_press_a_die_through_another_but_a_set_stiffness_gives_way() {
    let sunk = |contact: &str| {
        let load = "load = [{ select = { side = '+y' }, force = [0, -2e4, 0] }]";
        let dice = rigid("a", [0.1; 3], 1.0, &format!("position = [0, 0.05, 0]\n{contact}"))
            + &rigid("b", [0.1; 3], 1.0, &format!("position = [0, 0.15, 0]\n{load}"));
        0.05 - last(&run(&format!("{GROUND}{dice}"), 30), "a.center.y")
    };
    assert!(sunk("") < 1e-4, "{}", sunk(""));
    assert_near(sunk("contact = { ks = 1e7, kd = 1e3 }"), 2.002e4 / 4e7, 0.01);
}

/// No one of them is much heavier than the tray.
#[test]
fn a_tray_carries_hundreds_of_dice() {
    let tray = rigid("a", [1.0, 0.05, 1.0], 1.0, "position = [0, 0.025, 0]");
    let lines = "position = [-0.44, 0.075, -0.44]\nrepeat = { count = [12, 1, 12], spacing = [0.08, 0.08, 0.08] }";
    let frames = run(&format!("{GROUND}{tray}{}", rigid("b", [0.05; 3], 3.0, lines)), 150);
    assert!(last(&frames, "a.center.y") > 0.025 - 0.0041, "{}", last(&frames, "a.center.y"));
}

#[test]
fn jaws_lift_a_cube_by_friction_and_it_does_not_creep() {
    let jaw = |side: f64| {
        let (x, shift) = (0.11 * side, -0.014 * side);
        format!(
            "[[collider]]\nshape = 'box'\nsize = [0.02, 0.3, 0.3]\ncenter = [{}, 0.16, 0]\nkeys = [{{ time = 0 }}, \
             {{ time = 0.2, translate = [{shift}, 0, 0] }}, {{ time = 0.7, translate = [{shift}, 0.1, 0] }}]\n",
            x + 0.01 * side
        )
    };
    for kind in ["rigid", "spring"] {
        let text = format!("{GROUND}{}{}{}", jaw(-1.0), jaw(1.0), cube("b", kind, "position = [0, 0.1, 0]"));
        for rate in [1, 4] {
            let frames = run(&at_rate(60.0 * rate as f64, &text), 120 * rate);
            assert_near(last(&frames, "b.center.y"), 0.2, 0.01);
            assert!((last(&frames, "b.center.y") - value(&frames[80 * rate], "b.center.y")).abs() < 2e-6, "{kind}");
        }
    }
}

/// Friction could carry the cube six times over.
#[test]
fn soft_pads_lift_a_rigid_or_lattice_cube_and_it_does_not_creep() {
    let pad = |name, side: f64| {
        let shift = -0.004 * side;
        let lines = format!(
            "elements = 'linear'\nposition = [{}, 0.11, 0]\nhandle = [{{ select = {{ side = '{}x' }}, keys = [{{ time = 0 }}, \
             {{ time = 0.1, translate = [{shift}, 0, 0] }}, {{ time = 0.4, translate = [{shift}, 0.05, 0] }}] }}]",
            0.125 * side,
            if side < 0.0 { '-' } else { '+' }
        );
        body(name, "static", [0.05, 0.16, 0.24], [1, 2, 2], &lines)
    };
    for kind in ["rigid", "spring"] {
        let lines = "position = [0, 0.1, 0]\ndamping = 0.005\nmaterial = { young = 5e5, poisson = 0.25 }";
        let text = format!("{GROUND}{}{}{}", pad("l", -1.0), pad("r", 1.0), cube("b", kind, lines));
        let [usual, faster] = [1, 4].map(|rate| {
            let frames = run(&at_rate(60.0 * rate as f64, &text), 66 * rate);
            let [earlier, end] = [54, 66].map(|frame| value(&frames[frame * rate], "b.center.y"));
            assert!((end - 0.148).abs() < 3e-3 && (end - earlier).abs() < 1e-4, "{kind}: {earlier} {end}");
            end
        });
        assert!((usual - faster).abs() < 1e-3, "{kind}: {usual} {faster}");
    }
}

#[test]
fn a_heavy_rigid_body_does_not_sink_into_a_hard_pad() {
    for kind in ["hard", "spring"] {
        let pad = body(
            "a",
            kind,
            [0.6, 0.2, 0.6],
            [3, 1, 3],
            "position = [0, 0.1, 0]\nmaterial = { young = 1e9, poisson = 0.25 }",
        );
        let weight = rigid("b", [0.3; 3], 2e4, "position = [0, 0.35, 0]");
        let height = last(&run(&format!("{GROUND}{pad}{weight}"), 50), "b.center.y");
        assert!((0.3485..0.35).contains(&height), "{kind}: {height}");
    }
}

fn lattice_ball(radius: f64, lines: &str) -> String {
    format!(
        "[[body]]\nname = 'b'\nsolver = 'spring'\nmesh = {{ shape = 'sphere', radius = {radius} }}\nresolution = 600\n\
         material = {{ young = {:e}, poisson = 0.25 }}\n{lines}\n",
        1e7 * radius
    )
}

/// A rolling ball gains speed at 5/7 of what a sliding one does.
#[test]
fn a_lattice_ball_rolls_down_a_slope() {
    for radius in [0.004f64, 1.5] {
        let world = format!("[world]\ngravity = [2, -9.6, 0.5]\nfps = {}\n", 10.0 / radius.sqrt());
        let ball = lattice_ball(radius, &format!("position = [0, {radius}, 0]\ndamping = {:e}", 1e-3 * radius.sqrt()));
        let frames = run(&format!("{world}{GROUND}{ball}"), 25);
        let rolled = 5.0 / 7.0 * DVec3::new(2.0, 0.0, 0.5) * frames[25].time.powi(2) / 2.0;
        let center = vector(&frames[25], "b.center");
        assert!(center.with_y(0.0).distance(rolled) < 0.12 * rolled.length(), "{center} {rolled}");
        assert!(frames.iter().all(|frame| (0.96..1.005).contains(&(value(frame, "b.center.y") / radius))));
    }
}

/// Along the diagonal of its grid, its own points stand out of the ball by most of a cell.
#[test]
fn a_lattice_ball_meets_colliders_and_bodies_where_it_is_drawn() {
    let slab = "rotation = [0, 0, 45]\n";
    let obstacles = [
        format!("[[collider]]\nshape = 'box'\nsize = [0.1, 0.5, 0.5]\n{slab}"),
        format!("[[collider]]\nshape = 'mesh'\nmesh = {{ shape = 'box', size = [0.1, 0.5, 0.5] }}\n{slab}"),
        rigid("a", [0.1, 0.5, 0.5], 1e4, slab),
    ];
    for obstacle in obstacles {
        let ball = lattice_ball(0.1, "position = [0.12, 0.12, 0]\nvelocity = [-0.07, -0.07, 0]");
        let frames = run(&format!("{WEIGHTLESS}{obstacle}{ball}"), 18);
        let nearest = frames.iter().map(|frame| vector(frame, "b.center").length()).fold(f64::INFINITY, f64::min);
        assert!((0.1465..0.15).contains(&nearest), "{nearest}\n{obstacle}");
    }
}
