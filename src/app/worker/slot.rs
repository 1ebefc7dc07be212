//! The engine's end of a lane: its orders, its threads, and what it last said.

use super::lane::Lane;
use super::order::{Order, Urgency};
use super::{Activity, Message, Progress};
use crate::app::session::Revision;
use crate::render::Pane;
use crate::sync::lock;
use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Slow work ahead waits until nothing has been asked for in this long.
const LULL: Duration = Duration::from_millis(600);

pub struct Slot {
    /// It is away while it works.
    pub lane: Option<Box<Lane>>,
    /// On the program's own, a film or another job could keep the lane waiting until it had finished.
    pool: Option<rayon::ThreadPool>,
    orders: VecDeque<Order>,
    /// Of the orders that have come since the lane left.
    waiting: Arc<Mutex<Urgency>>,
    pub pane: Option<Arc<Pane>>,
    pub progress: Progress,
    pub activity: Option<Activity>,
    /// What the pane shows.
    pub revision: Arc<Revision>,
    pub is_settled: bool,
    /// The time that it will be at when its orders are done.
    pub aim: f64,
    /// How many of the window's jobs it has done, and will have done when it is back.
    pub jobs_done: u64,
    jobs_under_way: u64,
    /// When it left for a task that counts towards its cost.
    left: Option<Instant>,
    /// The seconds that its latest tasks took.
    cost: f64,
    /// When it came back from the last of them.
    returned: Instant,
}

impl Slot {
    /// One of `count`, which share the cores.
    pub fn new(lane: Lane, count: usize) -> Self {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().div_ceil(count));
        let mut slot = Self {
            lane: None,
            pool: pool.build().ok(),
            orders: VecDeque::new(),
            waiting: Arc::new(Mutex::new(Urgency::Nothing)),
            pane: None,
            progress: Progress::default(),
            activity: None,
            revision: lane.accepted.clone(),
            is_settled: false,
            aim: 0.0,
            jobs_done: 0,
            jobs_under_way: 0,
            left: None,
            cost: 0.0,
            returned: Instant::now(),
        };
        slot.welcome(lane.into());
        slot
    }

    pub fn order(&mut self, order: Order) {
        match order {
            Order::Seek(time) => self.aim = time.min(self.progress.span[1]),
            Order::Reset => self.aim = 0.0,
            _ => {}
        }
        let mut waiting = lock(&self.waiting);
        *waiting = order.urgency().max(*waiting);
        // The newest pointer position wins.
        self.orders.pop_back_if(|earlier| order.replaces(earlier));
        self.orders.push_back(order);
    }

    pub fn step(&mut self, period: f64) {
        self.aim += period;
        self.order(Order::Step);
    }

    /// Whether going on in time would change nothing.
    pub fn is_at_rest(&self) -> bool {
        self.is_settled && self.lane.is_some() && !self.has_orders()
    }

    pub fn has_orders(&self) -> bool {
        !self.orders.is_empty()
    }

    /// Whether it can be told to take a step now.
    pub fn is_ready(&self) -> bool {
        let is_free = self.lane.as_ref().is_some_and(|lane| !lane.was_interrupted);
        is_free && self.progress.has_started && !self.has_failed() && !self.orders.iter().any(Order::moves)
    }

    pub fn has_failed(&self) -> bool {
        self.progress.failure.is_some()
    }

    /// Seconds: what a task takes of late, or what the present one has taken if that is more.
    pub fn cost(&self) -> f64 {
        self.left.map_or(0.0, |left| left.elapsed().as_secs_f64()).max(self.cost)
    }

    /// How long it is until slow work ahead may go on, if there is any.
    pub fn until_lull(&self) -> Option<Duration> {
        let waits = self.lane.as_ref().is_some_and(|lane| lane.may_work_ahead && lane.is_slow_ahead);
        waits.then(|| LULL.saturating_sub(self.returned.elapsed()))
    }

    /// Sends the lane off, if it is here and has anything to do. `jobs` is how many the engine has taken.
    pub(super) fn dispatch(&mut self, jobs: u64, outbox: &Sender<Message>) {
        let Some(lane) = &self.lane else { return };
        let is_needed = !self.orders.is_empty() || (lane.is_unsolved && lane.world().is_some());
        if !is_needed {
            self.jobs_done = jobs;
        }
        let is_lull = self.until_lull().is_none_or(|left| left.is_zero());
        let Some(mut lane) = self.lane.take_if(|lane| is_needed || (lane.may_work_ahead && is_lull)) else { return };
        let count = self.orders.iter().position(Order::moves).map_or(self.orders.len(), |place| place + 1);
        let mut orders: Vec<Order> = self.orders.drain(..count).collect();
        if orders.is_empty() {
            orders.push(if is_needed { Order::Settle } else { Order::WorkAhead });
        }
        self.jobs_under_way = if self.orders.is_empty() { jobs } else { self.jobs_done };
        self.left = is_needed.then(Instant::now);
        *lock(&self.waiting) = self.orders.iter().map(Order::urgency).fold(Urgency::Nothing, Ord::max);
        let (waiting, outbox) = (self.waiting.clone(), outbox.clone());
        let task = move || {
            let work = std::panic::AssertUnwindSafe(|| lane.work(orders, &waiting, &outbox));
            let is_sound = std::panic::catch_unwind(work).is_ok();
            drop(outbox.send(if is_sound { Message::Done(lane) } else { Message::Quit }));
        };
        match &self.pool {
            Some(pool) => pool.spawn(task),
            None => rayon::spawn(task),
        }
    }

    /// Takes the lane back. Returns whether its picture may have changed.
    pub fn welcome(&mut self, lane: Box<Lane>) -> bool {
        let took = self.left.take().map(|left| left.elapsed().as_secs_f64());
        if let Some(took) = took {
            (self.cost, self.returned) = (took.midpoint(self.cost), Instant::now());
        }
        (self.pane, self.progress, self.revision) = (lane.pane.clone(), lane.progress.clone(), lane.accepted.clone());
        (self.activity, self.jobs_done) = (None, self.jobs_under_way);
        if let Some(world) = lane.world() {
            self.is_settled = world.is_settled();
            if !self.orders.iter().any(Order::moves) {
                self.aim = world.time();
            }
        }
        self.lane = Some(lane);
        took.is_some()
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *lock(&self.waiting) = Urgency::Anything;
    }
}
