//! Finds which of many balls or boxes overlap, and the groups that they geometry.

use crate::mesh::{Bounds, Partition};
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
    if balls.len() < 2 {
        return;
    }
    let spread = Bounds::of(balls.iter().map(|ball| ball.center)).size();
    let along = spread.max_position();
    let [next, last] = [(along + 1) % 3, (along + 2) % 3];
    let across = if spread[next] >= spread[last] { next } else { last };
    let width = 4.0 * balls.iter().map(|ball| ball.radius).sum::<f64>() / balls.len() as f64;
    let strip_of = |ball: &Ball, side: f64| ((ball.center[across] + side * ball.radius) / width) as i32;
    let mut entries = Vec::with_capacity(2 * balls.len());
    for (index, ball) in (0..).zip(balls) {
        let first = strip_of(ball, -1.0);
        let low = ball.center[along] - ball.radius;
        entries.extend((first..=strip_of(ball, 1.0)).map(|strip| Entry::new(strip, low, index, strip == first)));
    }
    entries.sort_unstable();
    let sorted: Vec<Ball> = entries.iter().map(|entry| balls[entry.index() as usize]).collect();
    for (place, (a, ball)) in entries.iter().zip(&sorted).enumerate() {
        let end = Entry::new(a.strip(), ball.center[along] + ball.radius, u32::MAX >> 1, true);
        for (b, other) in entries[place + 1..].iter().zip(&sorted[place + 1..]).take_while(|(b, _)| **b <= end) {
            let near = ball.center.distance_squared(other.center) <= (ball.radius + other.radius).powi(2);
            if near & (a.is_first_strip() | b.is_first_strip()) {
                found(a.index().min(b.index()), a.index().max(b.index()));
            }
        }
    }
}

/// Each two boxes that meet, in ascending order.
pub fn box_overlaps(boxes: &[Bounds]) -> Vec<[usize; 2]> {
    let around = |bounds: &Bounds| Ball { center: bounds.center(), radius: 0.501 * bounds.diagonal() };
    let mut pairs = Vec::new();
    overlaps(&boxes.iter().map(around).collect::<Vec<_>>(), |a, b| {
        pairs.extend(boxes[a as usize].meets(boxes[b as usize]).then_some([a as usize, b as usize]));
    });
    pairs.sort_unstable();
    pairs
}

/// A ball in one strip, packed into a number that sorts by strip and then by where the ball begins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(i128);

impl Entry {
    fn new(strip: i32, low: f64, index: u32, is_first_strip: bool) -> Self {
        let ordered = if low.is_sign_negative() { !low.to_bits() } else { low.to_bits() | 1 << 63 };
        Self(i128::from(strip) << 96 | i128::from(ordered) << 32 | i128::from(index << 1 | u32::from(is_first_strip)))
    }

    fn strip(self) -> i32 {
        (self.0 >> 96) as i32
    }

    fn index(self) -> u32 {
        self.0 as u32 >> 1
    }

    fn is_first_strip(self) -> bool {
        self.0 & 1 == 1
    }
}

/// For each ball, the lowest index in the group of balls that it is joined to by overlaps.
pub fn groups(balls: &[Ball]) -> Vec<u32> {
    let mut partition = Partition::new(balls.len());
    overlaps(balls, |a, b| partition.join(a, b));
    (0..balls.len() as u32).map(|index| partition.root(index)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sweep_finds_each_overlap_once() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut ball = |_| Ball {
            center: DVec3::from([(); 3].map(|()| 8.0 * random.f64() - 4.0)),
            radius: 0.1 + 3.0 * random.f64().powi(20),
        };
        let balls: Vec<Ball> = (0..300).map(&mut ball).collect();
        let meet = |&(a, b): &(u32, u32)| {
            let [a, b] = [a, b].map(|index| balls[index as usize]);
            a.center.distance(b.center) <= a.radius + b.radius
        };
        let expected: Vec<_> = (0..300).flat_map(|a| (a + 1..300).map(move |b| (a, b))).filter(meet).collect();
        let mut found = Vec::new();
        overlaps(&balls, |a, b| found.push((a, b)));
        found.sort_unstable();
        assert!(found == expected && found.len() > 100);
    }
}
