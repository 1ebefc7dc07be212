//! Finds which of many balls overlap, and the groups that they form.

use crate::mesh::Bounds;
use glam::DVec3;

#[derive(Clone, Copy)]
pub struct Ball {
    pub center: DVec3,
    pub radius: f64,
}

/// Calls `found` once for each two balls that overlap, with the lower index first.
///
/// Space is cut into strips across the second longest axis of the crowd, and each is swept along the longest.
pub fn overlaps(balls: &[Ball], mut found: impl FnMut(u32, u32)) {
    struct Entry {
        strip: i64,
        is_first_strip: bool,
        low: f64,
        index: u32,
        ball: Ball,
    }
    if balls.len() < 2 {
        return;
    }
    let spread = Bounds::of(balls.iter().map(|ball| ball.center)).size();
    let along = spread.max_position();
    let [next, last] = [(along + 1) % 3, (along + 2) % 3];
    let across = if spread[next] >= spread[last] { next } else { last };
    let width = 4.0 * balls.iter().map(|ball| ball.radius).sum::<f64>() / balls.len() as f64;
    let mut entries = Vec::with_capacity(2 * balls.len());
    for (index, &ball) in (0..).zip(balls) {
        let [first, last] = [-ball.radius, ball.radius].map(|side| ((ball.center[across] + side) / width) as i64);
        let low = ball.center[along] - ball.radius;
        entries.extend((first..=last).map(|strip| Entry { strip, is_first_strip: strip == first, low, index, ball }));
    }
    entries.sort_unstable_by(|a, b| a.strip.cmp(&b.strip).then(a.low.total_cmp(&b.low)));
    for (place, a) in entries.iter().enumerate() {
        let high = a.low + 2.0 * a.ball.radius;
        for b in entries[place + 1..].iter().take_while(|b| b.strip == a.strip && b.low <= high) {
            let near = a.ball.center.distance_squared(b.ball.center) <= (a.ball.radius + b.ball.radius).powi(2);
            if near & (a.is_first_strip | b.is_first_strip) {
                found(a.index.min(b.index), a.index.max(b.index));
            }
        }
    }
}

/// For each ball, the lowest index in the group of balls that it is joined to by overlaps.
pub fn groups(balls: &[Ball]) -> Vec<u32> {
    fn root(leaders: &mut [u32], mut index: u32) -> u32 {
        while leaders[index as usize] != index {
            leaders[index as usize] = leaders[leaders[index as usize] as usize];
            index = leaders[index as usize];
        }
        index
    }
    let mut leaders: Vec<u32> = (0..balls.len() as u32).collect();
    overlaps(balls, |a, b| {
        let (a, b) = (root(&mut leaders, a), root(&mut leaders, b));
        leaders[a.max(b) as usize] = a.min(b);
    });
    (0..balls.len() as u32).map(|index| root(&mut leaders, index)).collect()
}
