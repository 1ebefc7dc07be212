//! Rounds of parallel work that are too short to hand out through rayon one at a time.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// How long a thread that has done its own part spins before it steals others.
const SPINS: usize = 200;

/// Calls `work(round, part)` once for each pair, and starts no round before the last one is complete.
///
/// Each part has a thread of its own where one is free, which keeps its data in that core's cache. Parts that nobody
/// has started are taken by whoever is waiting, so one thread is enough and a busy pool cannot cause a deadlock.
pub fn run(rounds: usize, parts: usize, work: impl Fn(usize, usize) + Sync) {
    let started: Vec<Counter> = (0..parts).map(|_| Counter::default()).collect();
    let finished = Counter::default();
    let serve = |own: usize| {
        let _release_others = OnPanic(&finished);
        let mut last_round = usize::MAX;
        let mut waited = 0;
        loop {
            let round = finished.0.load(Acquire) / parts;
            if round >= rounds {
                return;
            }
            waited = if round == last_round { waited + 1 } else { 0 };
            last_round = round;
            let claim = |&part: &usize| {
                let next = &started[part].0;
                next.load(Relaxed) == round && next.compare_exchange(round, round + 1, Relaxed, Relaxed).is_ok()
            };
            let reach = if waited < SPINS { 1 } else { parts };
            match (own..own + reach).map(|part| part % parts).find(claim) {
                Some(part) => {
                    work(round, part);
                    finished.0.fetch_add(1, AcqRel);
                }
                None if waited < 2 * SPINS => std::hint::spin_loop(),
                None => std::thread::yield_now(),
            }
        }
    };
    rayon::in_place_scope(|scope| {
        let serve = &serve;
        (1..parts).for_each(|own| scope.spawn(move |_| serve(own)));
        serve(0);
    });
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

/// Ends all rounds if its thread panics, so that the others do not wait for ever.
struct OnPanic<'a>(&'a Counter);

impl Drop for OnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.0.store(usize::MAX / 2, Release);
        }
    }
}
