//! One advance of all the bodies: sorts them into islands, and runs those that are awake in parallel.

use super::environment::Interval;
use super::island::{Fault, Island, Outcome};
use super::model::Model;
use super::state::BodyState;
use crate::body::Observer;
use crate::collision::broad_phase::{Ball, groups};
use rayon::prelude::*;
use std::sync::Arc;

/// The margin of a body's swept ball at no speed, as a share of its radius.
const LEAST_REACH: f64 = 0.1;
/// Islands that share one piece of working memory, and so one thread.
const BATCH: usize = 32;

/// The new states of the bodies that were awake.
///
/// How far a body will move is a guess. If one goes farther, and could then have met another island, the advance is
/// made again with those islands joined.
pub fn run(
    interval: &Interval,
    models: &[Arc<Model>],
    states: &[BodyState],
    observer: &dyn Observer,
) -> Result<Vec<Vec<Outcome>>, Fault> {
    let must_run = |(model, state): (&Arc<Model>, &BodyState)| {
        let reach = (1.0 + LEAST_REACH) * model.parameters.shape.radius;
        !state.asleep
            || interval.collider_paths.iter().any(|it| it.moves && it.may_reach(state.kinematics.center, reach))
    };
    let awake_bodies: Vec<bool> = models.iter().zip(states).map(must_run).collect();
    if !awake_bodies.contains(&true) {
        return Ok(Vec::new());
    }
    let mut balls: Vec<Ball> = models.iter().zip(states).map(|(model, state)| range(interval, model, state)).collect();
    let mut roots = groups(&balls);
    loop {
        let outcomes = run_islands(interval, models, states, &awake_in_order(&roots, &awake_bodies), &roots, observer)?;
        let mut has_grown = false;
        for outcome in outcomes.iter().flatten() {
            let ball = &mut balls[outcome.index as usize];
            let radius = models[outcome.index as usize].parameters.shape.radius;
            if radius + outcome.excursion > ball.radius {
                ball.radius = radius + 1.25 * outcome.excursion;
                has_grown = true;
            }
        }
        let is_one_island = roots.iter().all(|&root| root == 0);
        if !has_grown || is_one_island || std::mem::replace(&mut roots, groups(&balls)) == roots {
            return Ok(outcomes);
        }
    }
}

/// The ball that a body is expected to stay in.
fn range(interval: &Interval, model: &Model, state: &BodyState) -> Ball {
    let shape = &model.parameters.shape;
    let motion = &state.kinematics;
    let duration = interval.end - interval.start;
    let falling = if state.asleep { 0.0 } else { interval.gravity.length() * duration };
    let speed = motion.velocity.length() + shape.radius * motion.angular_velocity.length() / 2.0 + falling;
    Ball { center: motion.center, radius: (1.0 + LEAST_REACH) * shape.radius + speed * duration }
}

/// The bodies of every island that has an awake one, island by island.
fn awake_in_order(roots: &[u32], awake_bodies: &[bool]) -> Vec<u32> {
    let mut is_awake = vec![false; roots.len()];
    roots.iter().zip(awake_bodies).for_each(|(&root, &awake_bodies)| is_awake[root as usize] |= awake_bodies);
    let mut awake: Vec<u32> =
        (0..).zip(roots).filter(|(_, root)| is_awake[**root as usize]).map(|(index, _)| index).collect();
    awake.sort_by_key(|&index| roots[index as usize]);
    awake
}

fn run_islands(
    interval: &Interval,
    models: &[Arc<Model>],
    states: &[BodyState],
    awake: &[u32],
    roots: &[u32],
    observer: &dyn Observer,
) -> Result<Vec<Vec<Outcome>>, Fault> {
    let islands: Vec<&[u32]> = awake.chunk_by(|&a, &b| roots[a as usize] == roots[b as usize]).collect();
    let batch = (islands.len() / (4 * rayon::current_num_threads())).clamp(1, BATCH);
    let run_batch = |batch: &[&[u32]]| {
        let mut island = Island::new(interval, models);
        let mut outcomes = Vec::with_capacity(batch.len());
        batch.iter().try_for_each(|indices| island.run(indices, states, observer, &mut outcomes))?;
        Ok(outcomes)
    };
    // Collected first, so that the failure reported is the first in order, whichever thread met one first.
    islands.par_chunks(batch).map(run_batch).collect::<Vec<_>>().into_iter().collect()
}
