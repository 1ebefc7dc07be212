//! One advance of all the bodies: sorts them into islands, and runs those that are awake in parallel.

use super::island::{Fault, Island, Outcome};
use super::model::Model;
use super::stage::Stage;
use super::state::BodyState;
use crate::body::Observer;
use crate::collision::broad_phase::{Ball, groups};
use rayon::prelude::*;
use std::sync::Arc;

/// Any body may move this share of its radius, besides what its speed explains.
const LEAST_REACH: f64 = 0.1;
/// Islands that share one piece of working memory, and so one thread.
const BATCH: usize = 32;

/// The new states of the bodies that were awake.
///
/// How far a body will move is a guess. If one goes farther, and could then have met another island, the advance is
/// made again with those islands joined.
pub fn run(
    stage: &Stage,
    models: &[Arc<Model>],
    states: &[BodyState],
    observer: &dyn Observer,
) -> Result<Vec<Vec<Outcome>>, Fault> {
    let is_stirred = |(model, state): (&Arc<Model>, &BodyState)| {
        let reach = (1.0 + LEAST_REACH) * model.parameters.shape.radius;
        !state.asleep || stage.obstacles.iter().any(|it| it.moves && it.may_reach(state.kinematics.center, reach))
    };
    let stirred: Vec<bool> = models.iter().zip(states).map(is_stirred).collect();
    if !stirred.contains(&true) {
        return Ok(Vec::new());
    }
    let mut balls: Vec<Ball> = models.iter().zip(states).map(|(model, state)| range(stage, model, state)).collect();
    let mut leaders = groups(&balls);
    loop {
        let outcomes = run_islands(stage, models, states, &awake_in_order(&leaders, &stirred), &leaders, observer)?;
        let mut has_grown = false;
        for outcome in outcomes.iter().flatten() {
            let (ball, radius) =
                (&mut balls[outcome.index as usize], models[outcome.index as usize].parameters.shape.radius);
            if radius + outcome.excursion > ball.radius {
                (ball.radius, has_grown) = (radius + 1.25 * outcome.excursion, true);
            }
        }
        let is_one_island = leaders.iter().all(|&leader| leader == 0);
        if !has_grown || is_one_island || std::mem::replace(&mut leaders, groups(&balls)) == leaders {
            return Ok(outcomes);
        }
    }
}

/// The ball that a body is expected to stay in.
fn range(stage: &Stage, model: &Model, state: &BodyState) -> Ball {
    let (shape, motion, duration) = (&model.parameters.shape, &state.kinematics, stage.end - stage.start);
    let falling = if state.asleep { 0.0 } else { stage.gravity.length() * duration };
    let speed = motion.velocity.length() + shape.radius * motion.angular_velocity.length() / 2.0 + falling;
    Ball { center: motion.center, radius: (1.0 + LEAST_REACH) * shape.radius + speed * duration }
}

/// The bodies of every island that has a stirred one, island by island.
fn awake_in_order(leaders: &[u32], stirred: &[bool]) -> Vec<u32> {
    let mut is_awake = vec![false; leaders.len()];
    leaders.iter().zip(stirred).for_each(|(&leader, &stirred)| is_awake[leader as usize] |= stirred);
    let mut awake: Vec<u32> =
        (0..).zip(leaders).filter(|(_, leader)| is_awake[**leader as usize]).map(|(index, _)| index).collect();
    awake.sort_by_key(|&index| leaders[index as usize]);
    awake
}

fn run_islands(
    stage: &Stage,
    models: &[Arc<Model>],
    states: &[BodyState],
    awake: &[u32],
    leaders: &[u32],
    observer: &dyn Observer,
) -> Result<Vec<Vec<Outcome>>, Fault> {
    let islands: Vec<&[u32]> = awake.chunk_by(|&a, &b| leaders[a as usize] == leaders[b as usize]).collect();
    let batch = (islands.len() / (4 * rayon::current_num_threads())).clamp(1, BATCH);
    let run_batch = |batch: &[&[u32]]| {
        let (mut island, mut outcomes) = (Island::new(stage, models), Vec::with_capacity(batch.len()));
        batch.iter().try_for_each(|indices| island.run(indices, states, observer, &mut outcomes))?;
        Ok(outcomes)
    };
    // Collected first, so that the failure reported is the first in order, whichever thread met one first.
    islands.par_chunks(batch).map(run_batch).collect::<Vec<_>>().into_iter().collect()
}
