//! What must hold in any ordinary scene with default settings.
//!
//! `PLIANT_DRAWS=3000` draws more scenes, and `PLIANT_DRAWS=1700..1701` repeats one. Each failure prints its scene.

mod draw;
mod finer;

use crate::crossing::{crossing_depth, places};
use crate::support::*;
use draw::{Draw, GRAVITY, Situation, Solver};
use glam::DVec3;
use pliant::frame::Frame;
use rayon::prelude::*;
use std::panic::catch_unwind;

/// Gives what is wrong with a run, if anything is.
type Invariant = fn(&Draw, &[Frame]) -> Option<String>;

const INVARIANTS: &[Invariant] = &[
    is_finite_and_not_inverted,
    gains_no_energy,
    keeps_its_spin,
    crosses_nothing,
    reactions_carry_the_weight,
    ends_alike_at_four_times_the_frame_rate,
    finer::has_the_energy_of_a_far_finer_mesh,
];

fn is_finite_and_not_inverted(_: &Draw, frames: &[Frame]) -> Option<String> {
    let is_wrong = |(name, value): &(String, f64)| !value.is_finite() || (name == "b.min_j" && *value <= 0.0);
    frames.iter().find_map(|frame| {
        let (name, value) = frame.measurements().0.into_iter().find(is_wrong)?;
        Some(format!("`{name}` is {value} at frame {}", frame.index))
    })
}

/// At no frame has it more than at any earlier one, once its handle has stopped.
fn gains_no_energy(draw: &Draw, frames: &[Frame]) -> Option<String> {
    if matches!(draw.solver, Solver::StaticFem | Solver::Bem) {
        return None;
    }
    let passive = &frames[if draw.situation == Situation::Pulled { draw.frames / 2 + 2 } else { 0 }..];
    let total = |frame: &Frame, kind: &str| -> f64 {
        frame.measurements().0.iter().filter(|(name, _)| name.ends_with(kind)).map(|(_, value)| value).sum()
    };
    let own = |frame: &Frame| total(frame, ".kinetic_energy") + total(frame, ".elastic_energy");
    // The energy that a contact stores is in no column, and shows as a gain when it is given back.
    let stored = if draw.situation == Situation::Dropped { 0.01 * weight(draw, frames) * draw.size } else { 0.0 };
    let allowed = 0.01 * passive.iter().map(own).fold(0.0, f64::max) + stored;
    let mut least = f64::INFINITY;
    passive.iter().find_map(|frame| {
        let energy = own(frame) + total(frame, ".potential_energy");
        let gain = energy - least;
        // A body in the middle of an impact has lent the contact some of its energy.
        if vector(frame, "b.contact_force").length() <= 2.0 * weight(draw, frames) {
            least = least.min(energy);
        }
        (gain > allowed)
            .then(|| format!("it has gained {gain:e} J at frame {}, and {allowed:e} is allowed", frame.index))
    })
}

fn keeps_its_spin(draw: &Draw, frames: &[Frame]) -> Option<String> {
    if draw.situation != Situation::Spinning {
        return None;
    }
    let kept = value(&frames[draw.frames], "b.kinetic_energy") / value(&frames[0], "b.kinetic_energy");
    (kept < 0.9).then(|| format!("it has kept {kept} of its kinetic energy"))
}

/// Finite elements stay out of each other, of themselves and of the ground.
fn crosses_nothing(draw: &Draw, frames: &[Frame]) -> Option<String> {
    if !matches!(draw.solver, Solver::StaticFem | Solver::DynamicFem) {
        return None;
    }
    frames.iter().find_map(|frame| {
        let points = places(&frame.bodies[0]);
        let in_colliders =
            frame.colliders.iter().flat_map(|it| points.iter().map(|&point| -it.placed.distance(point).0));
        let depth = in_colliders.fold(crossing_depth(frame), f64::max);
        (depth > 1e-4 * draw.size).then(|| format!("it crosses something by {depth:e} m at frame {}", frame.index))
    })
}

/// In every equilibrium, and once a moving body has come to rest.
fn reactions_carry_the_weight(draw: &Draw, frames: &[Frame]) -> Option<String> {
    if draw.situation == Situation::Spinning || (draw.volume.is_none() && draw.solver != Solver::StaticFem) {
        return None;
    }
    let (weight, is_static) = (weight(draw, frames), matches!(draw.solver, Solver::StaticFem | Solver::Bem));
    let peak = frames.iter().map(|frame| value(frame, "b.kinetic_energy")).fold(0.0, f64::max);
    let is_resting = frames.iter().rev().take(5).all(|frame| value(frame, "b.kinetic_energy") < 1e-7 * peak);
    let still = if is_static { frames } else { &frames[draw.frames + usize::from(!is_resting)..] };
    still.iter().find_map(|frame| {
        let row = frame.measurements();
        let reactions = ["b.pin.force", "b.handle.force", "b.contact_force"].map(|name| row.vector(name));
        let (sum, size) = reactions
            .iter()
            .flatten()
            .fold((DVec3::ZERO, 0.0), |(sum, size), &force| (sum + force, size + force.length()));
        let allowed = if is_static { 2e-3 } else { 2e-2 } * size;
        (sum.distance(weight * DVec3::Y) > allowed)
            .then(|| format!("the reactions are {sum} N at frame {}, and the weight is {weight} N", frame.index))
    })
}

/// A swing on one point and a tumble are chaotic. So a hung body is compared early, and one that was dropped is laid
/// flat on the ground or its pad instead, and pushed along it, until friction would have stopped it.
fn ends_alike_at_four_times_the_frame_rate(draw: &Draw, _: &[Frame]) -> Option<String> {
    if !matches!(draw.solver, Solver::Spring | Solver::Rigid | Solver::DynamicFem) {
        return None;
    }
    let fall_times = if draw.sliding.is_some() { 1.0 } else { 2.0 };
    let early = (60.0 * fall_times * (draw.size / GRAVITY).sqrt()).ceil() as usize;
    let last = draw.frames.min(early);
    let text = draw.sliding.as_ref().unwrap_or(&draw.text);
    let [usual, faster] = [1, 4].map(|rate| {
        let frames = run(&text.replacen("[world]", &format!("[world]\nfps = {}", 60 * rate), 1), rate * last);
        vector(&frames[rate * last], "b.center")
    });
    let apart = usual.distance(faster);
    (apart > 0.01 * draw.size).then(|| format!("at four times the frame rate, this ends {apart} m away:\n{text}"))
}

/// Exact for a box or for finite elements, and else that of a ball.
fn weight(draw: &Draw, frames: &[Frame]) -> f64 {
    let volume = draw.volume.unwrap_or_else(|| match draw.solver {
        Solver::StaticFem | Solver::DynamicFem => {
            let mesh = frames[0].bodies[0].state.mesh();
            mesh.volume().unwrap() + mesh.bulging_volume()
        }
        _ => std::f64::consts::FRAC_PI_6 * draw.size.powi(3),
    });
    draw.density * volume * GRAVITY
}

fn fault(seed: u64) -> Option<String> {
    let draw = Draw::new(seed);
    let judge = || match try_run(world(&draw.text), draw.frames) {
        Ok(frames) => INVARIANTS.iter().find_map(|invariant| invariant(&draw, &frames)),
        Err(error) => Some(format!("{error:?}")),
    };
    let cause = catch_unwind(judge).unwrap_or(Some("it panicked".into()))?;
    Some(format!("draw {seed}, of {} frames: {cause}\n{}", draw.frames, draw.text))
}

#[test]
fn ordinary_scenes_keep_every_invariant() {
    let draws = std::env::var("PLIANT_DRAWS").unwrap_or("60".into());
    let (first, end) = draws.split_once("..").unwrap_or(("0", &draws));
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let faults: Vec<String> = seeds.into_par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} draws went wrong:\n\n{}", faults.len(), faults.join("\n"));
}
