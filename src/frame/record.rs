//! The measurements of a world's recent past, for plots.

use super::formula::{Formula, with_derived};
use super::{Frame, Measurements};
use std::collections::VecDeque;
use std::sync::Arc;

/// The oldest rows are dropped beyond either of these.
const MAX_ROWS: usize = 36_000;
const MAX_NUMBERS: usize = 4 << 20;

/// With more bodies than this, only these first ones and those asked for are measured.
const MAX_BODIES: usize = 32;

/// Adding a row copies at most one page, and a clone copies none.
const PAGE_ROWS: usize = 64;

/// Rows in the order of time. A body that is dragged while time stands still gives many rows of one time.
#[derive(Clone, Default)]
pub struct Record {
    pages: VecDeque<Arc<Page>>,
}

/// Rows that have the same columns, of which the second is the time.
#[derive(Clone)]
struct Page {
    columns: Arc<[String]>,
    numbers: Vec<f64>,
}

impl Page {
    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.numbers.chunks_exact(self.columns.len())
    }
}

impl Record {
    /// Adds a frame, in place of all later ones. Of very many bodies, those that `is_wanted` names are sure to be kept.
    /// Mesh errors are left as NaN unless it `estimates` them.
    pub fn add(&mut self, frame: &Frame, estimates: bool, is_wanted: impl Fn(&str) -> bool) {
        let row = measure(frame, estimates, is_wanted).0;
        self.forget_after(frame.time);
        let (names, numbers) = (|| row.iter().map(|entry| &entry.0), || row.iter().map(|entry| entry.1));
        let alike = self.pages.back_mut().filter(|page| page.columns.iter().eq(names()));
        match alike {
            Some(page)
                if page
                    .rows()
                    .last()
                    .is_some_and(|last| last.iter().zip(numbers()).all(|(a, b)| a.total_cmp(&b).is_eq())) => {}
            Some(page) if page.rows().len() < PAGE_ROWS => Arc::make_mut(page).numbers.extend(numbers()),
            _ => {
                let columns = alike.map_or_else(|| names().cloned().collect(), |page| page.columns.clone());
                self.pages.push_back(Arc::new(Page { columns, numbers: numbers().collect() }));
                let count = |pages: &VecDeque<Arc<Page>>| pages.iter().map(|page| page.numbers.len()).sum::<usize>();
                while self.pages.len() > 1
                    && (self.pages.len() > MAX_ROWS / PAGE_ROWS + 1 || count(&self.pages) > MAX_NUMBERS)
                {
                    self.pages.pop_front();
                }
            }
        }
    }

    fn forget_after(&mut self, time: f64) {
        while self.pages.pop_back_if(|page| page.numbers[1] > time).is_some() {}
        if let Some(page) = self.pages.back_mut() {
            let kept = page.rows().take_while(|row| row[1] <= time).count() * page.columns.len();
            if kept < page.numbers.len() {
                Arc::make_mut(page).numbers.truncate(kept);
            }
        }
    }

    /// All that a formula can name in the latest row.
    pub fn names(&self) -> Vec<String> {
        self.pages.back().map_or(Vec::new(), |page| with_derived(&page.columns))
    }

    /// A name in the formula that the latest row does not have.
    pub fn missing<'a>(&self, formula: &'a Formula) -> Option<&'a str> {
        formula.bind(&self.pages.back()?.columns).err()
    }

    /// The formula's value in each row, oldest first. It is NaN in rows that lack one of its measurements.
    pub fn values(&self, formula: &Formula) -> Vec<f64> {
        let mut values = Vec::new();
        let mut bound = None;
        for page in &self.pages {
            bound.take_if(|(columns, _)| !Arc::ptr_eq(columns, &page.columns));
            let (_, bound) = bound.get_or_insert_with(|| (page.columns.clone(), formula.bind(&page.columns).ok()));
            values.extend(page.rows().map(|row| bound.as_ref().map_or(f64::NAN, |bound| bound.value(row))));
        }
        values
    }
}

fn measure(frame: &Frame, estimates: bool, is_wanted: impl Fn(&str) -> bool) -> Measurements {
    if frame.bodies.len() + frame.rigid.bodies.len() <= MAX_BODIES {
        return frame.history_row(estimates);
    }
    let is_kept = |index: usize, name: &str| index < MAX_BODIES || is_wanted(name);
    let deformable = frame.bodies.iter().enumerate().filter(|(index, body)| is_kept(*index, &body.name));
    let bodies = deformable.map(|(_, body)| body.clone()).collect();
    let colliders = frame.colliders.clone();
    let index = frame.index;
    let time = frame.time;
    let rigid = Default::default();
    let trace = Vec::new();
    let notes = Vec::new();
    let mut row = Frame { index, time, bodies, rigid, trace, colliders, notes }.history_row(estimates);
    frame.rigid.measure(&mut row, |index| is_kept(index, &frame.rigid.bodies[index].name));
    row
}
