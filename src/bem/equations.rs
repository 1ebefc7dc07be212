//! The columns of A and B in the reference problem A x = B v, from those of H and G and the balance equations.
//!
//! At a pinned site, v is the displacement and x the force; at a free site it is the other way round.

use super::component::Distribution;
use super::face::ShapeFunction;
use super::integrals::Integrator;
use super::kernels::Kernel;
use super::layout::Layout;
use glam::DVec3;
use std::borrow::Cow;

/// What a Green's function is the response to.
#[derive(Clone, Copy)]
pub enum Excitation<'a> {
    /// A unit of the known value at a site.
    Site(u32),
    /// A unit force.
    Load(&'a Distribution),
    /// A unit force on each unit of volume.
    Gravity,
}

/// Three columns: `scale` times the integral of a kernel against the sum of some shapes.
pub struct Term<'a> {
    pub kernel: Kernel,
    pub shapes: Cow<'a, [ShapeFunction]>,
    pub scale: f64,
}

impl<'a> Term<'a> {
    fn displacement(layout: &'a Layout, site: usize, sign: f64) -> Self {
        Self { kernel: Kernel::Traction, shapes: layout.component.displacement_shapes(site).into(), scale: sign }
    }

    fn force(distribution: &'a Distribution, sign: f64) -> Self {
        Self { kernel: Kernel::Displacement, shapes: (&distribution.shapes).into(), scale: sign / distribution.area }
    }

    /// A site's columns of A.
    pub fn of_unknown(layout: &'a Layout, site: usize) -> Self {
        if layout.pinned[site] {
            Self::force(&layout.distributions[site], -1.0)
        } else {
            Self::displacement(layout, site, 1.0)
        }
    }

    /// Columns of B.
    pub fn of_known(layout: &'a Layout, excitation: Excitation<'a>) -> Self {
        match excitation {
            Excitation::Site(site) if layout.pinned[site as usize] => Self::displacement(layout, site as usize, -1.0),
            Excitation::Site(site) => Self::force(&layout.distributions[site as usize], 1.0),
            Excitation::Load(distribution) => Self::force(distribution, 1.0),
            Excitation::Gravity => {
                let everywhere = (0..layout.component.faces.len() as u32).map(ShapeFunction::uniform);
                Self { kernel: Kernel::Weight, shapes: everywhere.collect(), scale: 1.0 }
            }
        }
    }
}

/// Collocates terms at the sites, with the balance equations below.
#[derive(Clone, Copy)]
pub struct Collocation<'a> {
    pub layout: &'a Layout,
    pub integrator: &'a Integrator,
}

impl Collocation<'_> {
    /// For a displacement, without the correction of the site's own block.
    fn write(self, Term { kernel, shapes, scale }: Term, columns: &mut [f32]) {
        let component = &self.layout.component;
        self.integrator.integrate(component, kernel, &shapes, scale, columns);
        let (size, center) = match kernel {
            Kernel::Traction => return,
            Kernel::Displacement => (scale.signum(), component.distribution(shapes.into()).center),
            Kernel::Weight => (component.volume, DVec3::ZERO),
        };
        for (column, axis) in columns.chunks_exact_mut(columns.len() / 3).zip(DVec3::AXES) {
            let entries = [axis, center.cross(axis)].map(|vector| (vector * size).as_vec3().to_array());
            let rows = &mut column[3 * component.sites.len()..component.unknowns()];
            rows.iter_mut().zip(entries.as_flattened()).for_each(|(row, &entry)| *row = entry);
        }
    }

    /// Fills the columns of A from site `first` on, and returns the sum of those sites' columns of H.
    pub fn write_block(self, first: usize, stride: usize, block: &mut [f32]) -> Vec<f32> {
        let mut sums = vec![0.0; 3 * stride];
        for (site, columns) in (first..).zip(block.chunks_exact_mut(3 * stride)) {
            self.write(Term::displacement(self.layout, site, 1.0), columns);
            sums.iter_mut().zip(&*columns).for_each(|(sum, entry)| *sum += entry);
            if self.layout.pinned[site] {
                self.write(Term::of_unknown(self.layout, site), columns);
            }
        }
        sums
    }

    /// The multipliers of the balance equations act along the rigid motions.
    pub fn write_rigid_motions(self, stride: usize, columns: &mut [f32]) {
        for (mode, column) in columns.chunks_exact_mut(stride).take(6).enumerate() {
            let axis = DVec3::AXES[mode % 3];
            for (rows, &site) in column.chunks_exact_mut(3).zip(&self.layout.component.sites) {
                (if mode < 3 { axis } else { axis.cross(site) }).as_vec3().write_to_slice(rows);
            }
        }
    }

    pub fn write_right_side(self, excitation: Excitation, row_sums: &[f64], columns: &mut [f32]) {
        self.write(Term::of_known(self.layout, excitation), columns);
        if let Excitation::Site(site) = excitation
            && self.layout.pinned[site as usize]
        {
            correct_own_block(site as usize, -1.0, row_sums, columns);
        }
    }
}

/// Takes the sums of H's rows from a site's own block, which makes H ignore a translation, as it must.
pub fn correct_own_block(site: usize, sign: f64, row_sums: &[f64], columns: &mut [f32]) {
    let stride = columns.len() / 3;
    for index in (0..9).map(|entry| entry / 3 * stride + 3 * site + entry % 3) {
        columns[index] -= (sign * row_sums[index]) as f32;
    }
}
