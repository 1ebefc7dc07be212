//! Holds that differ from the reference conditions, as a low-rank update.
//!
//! Let S be the rows whose condition differs, and y their values in v. Each has one equation,
//! own y_i + other x_i = target_i, and x = x0 + X y with X the Green's functions. That is a small dense system, the
//! capacitance matrix. It is always built from the reference, so nothing drifts.

use super::component::{rows_of, site_of};
use super::reference::Reference;
use super::response::{Green, Response};
use super::rigid_motion::RigidMotion;
use crate::body::{Observer, SolveError};
use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::{Col, Mat};
use glam::DVec3;

/// One direction of one site that a hold constrains to a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constraint {
    /// 3 site + axis.
    pub row: usize,
    /// Displacement for a unit of force; 0 if it is exact.
    pub compliance: f64,
}

/// own y + other x = target
#[derive(Clone, Copy, Debug)]
struct Equation {
    row: usize,
    own: f64,
    other: f64,
    /// The constraint that gives the target. A released row has none: its target is the force from outside.
    constraint: Option<usize>,
}

pub struct Capacitance {
    /// In order of row.
    pub constraints: Vec<Constraint>,
    /// The rigid motions that the constraints allow. Multipliers keep their mean over the released sites at zero.
    pub free_motions: Vec<RigidMotion>,
    /// The exact constraints on pinned sites, which only set a known value.
    driving: Vec<usize>,
    equations: Vec<Equation>,
    lu: PartialPivLu<f64>,
}

impl Capacitance {
    pub fn new(
        reference: &mut Reference,
        constraints: Vec<Constraint>,
        observer: &dyn Observer,
    ) -> Result<Self, SolveError> {
        let layout = reference.layout.clone();
        let mut driving = Vec::new();
        let mut equations = Vec::new();
        for (index, &Constraint { row, compliance }) in constraints.iter().enumerate() {
            match layout.pinned[row / 3] {
                true if compliance == 0.0 => driving.push(index),
                true => equations.push(Equation { row, own: 1.0, other: compliance, constraint: Some(index) }),
                false => equations.push(Equation { row, own: compliance, other: 1.0, constraint: Some(index) }),
            }
        }
        let pinned_rows = layout.anchor.sites.iter().flat_map(|&site| rows_of(site));
        let released =
            pinned_rows.filter(|row| constraints.binary_search_by_key(row, |constraint| constraint.row).is_err());
        equations.extend(released.map(|row| Equation { row, own: 0.0, other: 1.0, constraint: None }));
        reference.require(equations.iter().map(|equation| site_of(equation.row)), observer)?;

        let free_motions =
            RigidMotion::null_space(&layout.component, constraints.iter().map(|constraint| constraint.row));
        let count = equations.len();
        let mut matrix = Mat::zeros(count + free_motions.len(), count + free_motions.len());
        for (j, equation) in equations.iter().enumerate() {
            let column = column_of(reference, equation.row);
            for (entry, other) in matrix.col_as_slice_mut(j).iter_mut().zip(&equations) {
                *entry = other.other * f64::from(column[other.row]);
            }
            matrix[(j, j)] += equation.own;
            for (mode, motion) in (count..).zip(&free_motions).filter(|_| equation.constraint.is_none()) {
                let along = motion.at(layout.component.sites[equation.row / 3])[equation.row % 3];
                matrix[(mode, j)] = along;
                matrix[(j, mode)] = along;
            }
        }
        Ok(Self { constraints, free_motions, driving, equations, lu: matrix.partial_piv_lu() })
    }

    /// The rows whose condition differs from the reference.
    pub fn swapped(&self) -> impl Iterator<Item = usize> {
        self.equations.iter().map(|equation| equation.row)
    }

    /// The state with one target for each constraint, under `loads`, and with forces on some sites that have no
    /// constraint.
    pub fn solve(
        &self,
        reference: &mut Reference,
        targets: &[f64],
        loads: &[(Green, DVec3)],
        contact_forces: &[(u32, DVec3)],
        observer: &dyn Observer,
    ) -> Result<Response, SolveError> {
        let along = |row: usize, value: f64| (site_of(row), DVec3::AXES[row % 3] * value);
        let (on_released, mut known): (Vec<_>, Vec<_>) =
            contact_forces.iter().partition(|(site, _)| reference.layout.pinned[*site as usize]);
        let driven = self.driving.iter().filter(|&&constraint| targets[constraint] != 0.0);
        known.extend(driven.map(|&constraint| along(self.constraints[constraint].row, targets[constraint])));
        reference.require(known.iter().map(|entry| entry.0), observer)?;
        let unswapped = superpose(reference, known, loads);
        let pushed =
            |row: usize| on_released.iter().filter(|push| push.0 == site_of(row)).map(|push| push.1[row % 3]).sum();
        let mut values = Col::from_fn(self.lu.U().nrows(), |index| {
            self.equations.get(index).map_or(0.0, |equation| {
                let target = equation.constraint.map_or_else(|| pushed(equation.row), |constraint| targets[constraint]);
                target - equation.other * unswapped.unknown(equation.row)
            })
        });
        self.lu.solve_in_place(&mut values);
        let mut known = unswapped.known;
        known.extend(self.swapped().zip(values.iter()).map(|(row, &value)| along(row, value)));
        Ok(superpose(reference, known, loads))
    }

    /// How `sites`, which have no constraint, move under forces on them while the holds act. Three rows for each.
    pub fn compliance(
        &self,
        reference: &mut Reference,
        sites: &[u32],
        observer: &dyn Observer,
    ) -> Result<Mat<f64>, SolveError> {
        reference.require(sites.iter().copied(), observer)?;
        let rows: Vec<usize> = sites.iter().flat_map(|&site| rows_of(site)).collect();
        let pinned = |row: usize| reference.layout.pinned[row / 3];
        let green = |row: usize, excitation: usize| f64::from(column_of(reference, excitation)[row]);
        let moved = |row: usize, excitation: usize| {
            if pinned(row) { f64::from(row == excitation) } else { green(row, excitation) }
        };
        let direct =
            Mat::from_fn(rows.len(), rows.len(), |i, j| if pinned(rows[j]) { 0.0 } else { moved(rows[i], rows[j]) });
        let mut values = Mat::from_fn(self.lu.U().nrows(), rows.len(), |i, j| match self.equations.get(i) {
            Some(equation) if pinned(rows[j]) => f64::from(equation.row == rows[j]),
            Some(equation) => -equation.other * green(equation.row, rows[j]),
            None => 0.0,
        });
        self.lu.solve_in_place(&mut values);
        let through_holds =
            Mat::from_fn(rows.len(), self.equations.len(), |i, j| moved(rows[i], self.equations[j].row));
        Ok(direct + through_holds * values.get(..self.equations.len(), ..))
    }
}

fn column_of(reference: &Reference, row: usize) -> &[f32] {
    reference.green(site_of(row)).column(row % 3)
}

/// The response to `loads` and to known values, of which several may be at one site.
fn superpose(reference: &Reference, mut known: Vec<(u32, DVec3)>, loads: &[(Green, DVec3)]) -> Response {
    known.sort_by_key(|entry| entry.0);
    let by_site = known.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum()));
    let known: Vec<(u32, DVec3)> = by_site.filter(|entry| entry.1 != DVec3::ZERO).collect();
    let of_sites = known.iter().map(|&(site, value)| (reference.green(site).clone(), value));
    Response { terms: loads.iter().cloned().chain(of_sites).collect(), known }
}
