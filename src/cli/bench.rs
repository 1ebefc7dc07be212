//! `pliant bench`

use super::output::print_line;
use crate::frame::format_number;
use crate::gpu::Gpu;
use crate::spring::{MAX_POINTS, Rates, SLAB_DT};
use crate::study::{self, Error};
use clap::builder::RangedU64ValueParser;

const SIZES: [usize; 5] = [2_500, 10_000, 40_000, 250_000, 1_000_000];

#[derive(clap::Args)]
pub struct Arguments {
    /// Time a slab of about this many points (repeatable) [default: five sizes from 2,500 to 1,000,000]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(16..=MAX_POINTS as u64))]
    points: Vec<usize>,
    /// Print the rates as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(Arguments { points, json }: Arguments) -> Result<(), Error> {
    // What a software GPU takes says nothing about a real one.
    let gpu = Gpu::headless().ok().filter(|gpu| !gpu.is_software());
    let sizes = if points.is_empty() { &SIZES[..] } else { &points };
    if json {
        let rates: Vec<Rates> =
            sizes.iter().map(|&points| study::lattice_rates(points, gpu.as_ref())).collect::<Result<_, _>>()?;
        print_line(serde_json::to_string(&rates).expect("rates are plain numbers"));
        return Ok(());
    }
    let device = gpu.as_ref().map_or("no real GPU was found", Gpu::name);
    print_line(format!(
        "A slab four points thick strikes a ball. Threads: {}. GPU: {device}.",
        rayon::current_num_threads()
    ));
    print_line("Nanoseconds for each point and step:");
    print_line(format!("{:>10} {:>9} {:>9} {:>9}", "points", "serial", "parallel", "GPU"));
    let mut table = Vec::new();
    for &points in sizes {
        let rates = study::lattice_rates(points, gpu.as_ref())?;
        let on_gpu = rates.gpu_ns.map_or("-".into(), format_number);
        print_line(format!(
            "{:>10} {:>9} {:>9} {on_gpu:>9}",
            rates.points,
            format_number(rates.serial_ns),
            format_number(rates.parallel_ns)
        ));
        table.push(rates);
    }
    if points.is_empty() {
        print_line(format!(
            "The largest slab that holds 60 frames a second in real time, at steps of up to {SLAB_DT} s:"
        ));
        for (place, gpu) in [("CPU", None)].into_iter().chain(gpu.as_ref().map(|gpu| ("GPU", Some(gpu)))) {
            let largest = study::largest_real_time_slab(&table, gpu)?;
            print_line(format!(
                "  on the {place}: {}",
                largest.map_or("none".into(), |points| format!("{points} points"))
            ));
        }
    }
    Ok(())
}
