//! The search for the spacing that gives a number of elements.

/// The search ends when the count is within this share of the budget, or after this many tries.
pub const COUNT_TOLERANCE: f64 = 0.07;
const MAX_TRIES: usize = 4;
/// The most by which one try's expected count differs from the last one's.
const MAX_COUNT_RATIO: f64 = 16.0;

/// The spacing s at which `per_cube` / s^3 + `per_square` / s^2 is `count`.
pub fn spacing_for([per_cube, per_square]: [f64; 2], count: f64) -> f64 {
    let expected = |spacing: f64| per_cube / spacing.powi(3) + per_square / spacing.powi(2);
    (0..20).fold((per_square / count).sqrt(), |spacing, _| spacing * (expected(spacing) / count).cbrt())
}

/// `attempt` gives the count at a spacing, and what it made. `expected` is for [`spacing_for`]. No spacing is over `widest`.
/// Returns the best try, with the logarithm of the factor by which it misses.
pub fn search_spacing<T, E>(
    expected: [f64; 2],
    budget: usize,
    widest: f64,
    mut attempt: impl FnMut(f64) -> Result<(usize, T), E>,
) -> Result<(f64, T), E> {
    let mut aim = budget as f64;
    let (mut too_few, mut too_many) = (0.0, f64::INFINITY);
    let mut last: Option<(f64, f64)> = None;
    let mut best: Option<(f64, T)> = None;
    for tries in 1.. {
        let spacing = spacing_for(expected, aim).min(widest);
        let (count, made) = attempt(spacing)?;
        let ratio = count.max(1) as f64 / budget as f64;
        let kept = best.take().filter(|best| best.0 <= ratio.ln().abs()).unwrap_or((ratio.ln().abs(), made));
        if kept.0 < COUNT_TOLERANCE || tries == MAX_TRIES || (spacing == widest && ratio > 1.0) {
            return Ok(kept);
        }
        best = Some(kept);
        *if ratio < 1.0 { &mut too_few } else { &mut too_many } = aim;
        // The count of a wire grows more slowly than is expected, by this power.
        let power = last.replace((aim, ratio)).map_or(1.0, |last| (ratio / last.1).log(aim / last.0).clamp(0.3, 1.0));
        // The count jumps where a wall gains a layer, so a proportional step may overshoot.
        let bracket: f64 = too_few * too_many;
        aim = match bracket.is_normal() {
            true => bracket.sqrt(),
            false => aim / ratio.powf(1.0 / power).clamp(1.0 / MAX_COUNT_RATIO, MAX_COUNT_RATIO),
        };
    }
    unreachable!("the last try returns")
}
