//! Locking that outlives another thread's panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Unlike `get_or_init`, it holds no lock during the work, in which this thread may steal a task that asks again.
pub fn once<T>(slot: &std::sync::OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    slot.get().unwrap_or_else(|| {
        let value = make();
        slot.get_or_init(|| value)
    })
}
