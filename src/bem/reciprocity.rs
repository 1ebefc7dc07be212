//! Betti's reciprocal theorem, imposed on the solution for a few hundred smooth elastic fields.
//!
//! Collocation leaves a residual between the sites. It acts as a stray load, whose work on the displacement u is the
//! error of the energy. A slender body moves far for little energy, so that error grows as the cube of its slenderness.
//!
//! For any elastic field w, the true solution has integral(p.w) + integral(b.w) = integral(t(w).u). With these equations
//! the stray load does no work on w, and what is left of the error goes as the distance of u from the span of all w.
//! Each has a multiplier, which relaxes the collocation along the values of w. The six balance equations are the case
//! of a rigid w.
//!
//! With E x = e the equations and M the multipliers' columns, x = x0 + X (E X)^-1 (e - E x0), where A X = M and x0 is
//! the collocation's answer. This is in `f64`, so it also takes out the rounding of A, which acts as a stray load too.

use super::component::Component;
use super::distant::{DistantFields, RIGID};
use super::equations::{Excitation, Term};
use super::face::CENTROID;
use super::layout::Layout;
use super::lu::Lu;
use super::product::GROUP;
use crate::body::SolveError;
use faer::linalg::solvers::{PartialPivLu, Solve, SolveLstsq};
use faer::{Mat, MatRef, Side};
use rayon::prelude::*;

/// There is a source for this many sites, up to the most.
const SITES_PER_SOURCE: usize = 3;
const MOST_SOURCES: usize = 120;
/// Combinations of the fields whose values on the surface are smaller than this share of the largest are left out.
const INDEPENDENT: f64 = 1e-5;
/// So are all from the first on that the elements interpolate with this error. Its multiplier would make ripples.
const RESOLVED: f64 = 0.5;
/// Columns that one task solves for.
const TASK: usize = 4 * GROUP;

pub struct Reciprocity {
    fields: DistantFields,
    /// Each row combines the fields into one that is used.
    combinations: Mat<f64>,
    /// E, X and the factors of E X.
    equations: Mat<f64>,
    responses: Mat<f64>,
    schur: PartialPivLu<f64>,
}

impl Reciprocity {
    /// `poll` is given the share that is done, and may end the work.
    pub fn new(
        layout: &Layout,
        poisson: f64,
        lu: &Lu,
        poll: impl Fn(f64) -> Result<(), SolveError>,
    ) -> Result<Self, SolveError> {
        let component = &layout.component;
        let sites = component.sites.len();
        let fields = DistantFields::new(component, poisson, MOST_SOURCES.min(sites / SITES_PER_SOURCE));
        poll(0.0)?;
        let values = tabulate(&fields, sites, |site, columns| fields.values(component.sites[site], columns));
        let mut combinations = orthonormal(&values, |column| (component.area_around(column / 3) / 3.0).sqrt())?;
        let errors = &combinations * interpolation_errors(&fields, component, &values);
        let resolved = errors.row_iter().skip(RIGID).take_while(|error| error.norm_l2() < RESOLVED).count();
        combinations.truncate(RIGID + resolved, fields.count());
        poll(0.2)?;
        let of_unknowns =
            tabulate(&fields, sites, |site, columns| write(&fields, layout, Term::of_unknown(layout, site), columns));
        let (equations, traces) = rayon::join(|| &combinations * of_unknowns, || &combinations * values);
        // A rigid motion has a multiplier in A already, so its column is the right side of its balance equation.
        let multipliers = Mat::from_fn(component.unknowns(), combinations.nrows(), |row, field| match field {
            ..RIGID => f64::from(row == 3 * sites + field),
            _ if row < 3 * sites => traces[(field, row)],
            _ => 0.0,
        });
        poll(0.4)?;
        // The softest deformations swamp every response, and would cancel in their sums. So the multipliers are
        // recombined for responses that are orthonormal, and solved for again.
        let triangle = solve(lu, &multipliers, 3 * sites).qr().thin_R().to_owned();
        let mut recombined = multipliers;
        triangle.transpose().solve_lower_triangular_in_place(recombined.as_mut().transpose_mut());
        poll(0.7)?;
        let responses = solve(lu, &recombined, 3 * sites);
        let schur = (&equations * &responses).partial_piv_lu();
        Ok(Self { fields, combinations, equations, responses, schur })
    }

    /// Turns three `columns` of the collocation's response to `excitation` into those that obey the theorem.
    pub fn correct(&self, layout: &Layout, excitation: Excitation, columns: &mut [f32]) {
        let stride = columns.len() / 3;
        let mut known = vec![0.0; 3 * self.fields.count()];
        write(&self.fields, layout, Term::of_known(layout, excitation), &mut known);
        let known = MatRef::from_column_major_slice(&known, self.fields.count(), 3);
        let plain = Mat::from_fn(self.responses.nrows(), 3, |row, axis| f64::from(columns[axis * stride + row]));
        let defects = &self.combinations * known - &self.equations * &plain;
        let corrected = plain + &self.responses * self.schur.solve(defects);
        for (axis, column) in columns.chunks_exact_mut(stride).enumerate() {
            column.iter_mut().zip(corrected.col_as_slice(axis)).for_each(|(entry, &exact)| *entry = exact as f32);
        }
    }
}

/// A row for each field, and three columns for each of `count` things.
fn tabulate(fields: &DistantFields, count: usize, write: impl Fn(usize, &mut [f64]) + Sync) -> Mat<f64> {
    let mut entries = vec![0.0; 3 * count * fields.count()];
    entries.par_chunks_mut(3 * fields.count()).enumerate().for_each(|(index, columns)| write(index, columns));
    MatRef::from_column_major_slice(&entries, fields.count(), 3 * count).to_owned()
}

/// At the centroid of each face, what the interpolant of the fields' `values` at the sites lacks, times the root of the
/// face's area.
fn interpolation_errors(fields: &DistantFields, component: &Component, values: &Mat<f64>) -> Mat<f64> {
    let mut parts = vec![Vec::new(); component.faces.len()];
    for site in 0..component.sites.len() {
        for shape in component.displacement_shapes(site) {
            parts[shape.face as usize].push((site, shape.at(CENTROID)));
        }
    }
    tabulate(fields, parts.len(), |face, columns| {
        fields.values(component.faces[face].centroid, columns);
        for (axis, column) in columns.chunks_exact_mut(fields.count()).enumerate() {
            for &(site, share) in &parts[face] {
                let at_site = values.col_as_slice(3 * site + axis);
                column.iter_mut().zip(at_site).for_each(|(error, value)| *error -= share * value);
            }
        }
        let weight = component.faces[face].area.sqrt();
        columns.iter_mut().for_each(|error| *error *= weight);
    })
}

fn write(fields: &DistantFields, layout: &Layout, Term { kernel, shapes, scale }: Term, columns: &mut [f64]) {
    fields.integrate(&layout.component, kernel, &shapes, scale, columns);
}

/// Combinations of the rows of `values`, as rows: the rigid motions, and then a basis of the rest that is orthogonal to
/// them and orthonormal, the smoothest first. Each column counts with its `weight`.
fn orthonormal(values: &Mat<f64>, weight: impl Fn(usize) -> f64) -> Result<Mat<f64>, SolveError> {
    let weights: Vec<f64> = (0..values.ncols()).map(weight).collect();
    let weighted = Mat::from_fn(values.ncols(), values.nrows(), |row, field| values[(field, row)] * weights[row]);
    let (rigid, elastic) = weighted.as_ref().split_at_col(RIGID);
    let rigid_parts = rigid.qr().solve_lstsq(elastic);
    let rest = elastic - rigid * &rigid_parts;
    let eigen = (rest.transpose() * &rest)
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| SolveError::Diverged("the surface has points that are not finite".into()))?;
    // They ascend.
    let squares = eigen.S().column_vector();
    let least = INDEPENDENT.powi(2) * squares[squares.nrows() - 1];
    let first = squares.iter().take_while(|&&square| square <= least).count();
    let kept: Vec<usize> = (first..squares.nrows()).rev().collect();
    let basis =
        Mat::from_fn(rest.ncols(), kept.len(), |field, k| eigen.U()[(field, kept[k])] / squares[kept[k]].sqrt());
    let of_rigid = -(rigid_parts * &basis);
    Ok(Mat::from_fn(RIGID + basis.ncols(), values.nrows(), |row, field| match (row, field) {
        (..RIGID, _) => f64::from(row == field),
        (_, ..RIGID) => of_rigid[(field, row - RIGID)],
        _ => basis[(field - RIGID, row - RIGID)],
    }))
}

/// The first `rows` of A^-1 `sides`.
fn solve(lu: &Lu, sides: &Mat<f64>, rows: usize) -> Mat<f64> {
    let stride = lu.stride();
    let mut entries = vec![0.0; sides.ncols().next_multiple_of(GROUP) * stride];
    for (column, side) in entries.chunks_exact_mut(stride).zip(sides.col_iter()) {
        column.iter_mut().zip(side.iter()).for_each(|(entry, &exact)| *entry = exact as f32);
    }
    entries.par_chunks_mut(TASK * stride).for_each(|task| lu.solve(task));
    Mat::from_fn(rows, sides.ncols(), |row, column| f64::from(entries[column * stride + row]))
}
