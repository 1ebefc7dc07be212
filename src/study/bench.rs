//! How fast this machine steps lattices.

use super::Error;
use crate::body::Body;
use crate::gpu::Gpu;
use crate::spring::{MAX_POINTS, Rates, SLAB_DT, slab_on_ball, time_slab};
use std::time::{Duration, Instant};

const FRAME: f64 = 1.0 / 60.0;

pub fn lattice_rates(points: usize, gpu: Option<&Gpu>) -> Result<Rates, Error> {
    time_slab(points, gpu, Duration::from_millis(300)).map_err(Error::failed)
}

/// The most points whose frame of 1/60 s was computed in 1/60 s. The rates give a guess, which shrinks until it holds.
pub fn largest_real_time_slab(table: &[Rates], gpu: Option<&Gpu>) -> Result<Option<usize>, Error> {
    let rates = table.iter().filter_map(|rates| if gpu.is_some() { rates.gpu_ns } else { Some(rates.parallel_ns) });
    let mut points = (1.1 * SLAB_DT * 1e9 / rates.fold(f64::INFINITY, f64::min)).min(MAX_POINTS as f64 / 2.0);
    while points >= 16.0 {
        let mut slab = slab_on_ball(points as usize, gpu.cloned()).map_err(Error::failed)?;
        let frame = |number: u32| {
            let start = Instant::now();
            slab.advance(f64::from(number) * FRAME, &()).map(|()| start.elapsed().as_secs_f64())
        };
        let mut seconds = rayon::scope(|_| (1..=7).map(frame).collect::<Result<Vec<_>, _>>())
            .map_err(|failure| Error::failed(format!("{failure:?}")))?;
        seconds.sort_by(f64::total_cmp);
        if seconds[3] <= FRAME {
            return Ok(Some(slab.lattice().point_count()));
        }
        points *= (FRAME / seconds[3]).clamp(0.5, 0.95);
    }
    Ok(None)
}
