//! What a typed energy does at and near the rest state, and what its author should be told about that.

use crate::material::Lame;

/// Below this share of the stiffness, a stress or a modulus is rounding error.
const NEGLIGIBLE: f64 = 1e-10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rest {
    /// What the text gives at rest. It is taken away from all energies.
    pub energy: f64,
    /// The same in every direction. Tension is positive.
    pub stress: f64,
    /// The constants of the linear material that has the same second derivative.
    pub lame: Lame,
    /// Whether swapping s1 and s2 leaves the energy as it is.
    is_symmetric_in_plane: bool,
    /// The same for s2 and s3.
    is_symmetric_across_plane: bool,
}

impl Rest {
    /// `derivatives` are those of the curvature tape at rest, and `at` gives them at other principal strains.
    pub(super) fn new(energy: f64, derivatives: [f64; 9], at: impl Fn([f64; 3]) -> [f64; 9]) -> Self {
        let (stress, alone, paired) = (derivatives[0], derivatives[3], derivatives[8]);
        let swaps = |i: usize, j: usize| {
            let mut strains = [0.03, 0.01, -0.02];
            let before = at(strains)[i];
            strains.swap(i, j);
            let differs = (at(strains)[j] - before).abs() > NEGLIGIBLE * (before.abs() + alone.abs());
            !differs
        };
        let lame = Lame { mu: (alone - paired) / 2.0, lambda: paired };
        Self { energy, stress, lame, is_symmetric_in_plane: swaps(0, 1), is_symmetric_across_plane: swaps(1, 2) }
    }

    fn size(&self) -> f64 {
        self.lame.mu.abs().max(self.lame.bulk().abs()).max(self.stress.abs())
    }

    pub fn is_stressed(&self) -> bool {
        self.stress.abs() > NEGLIGIBLE * self.size()
    }

    pub fn is_stable(&self) -> bool {
        self.lame.mu.min(self.lame.bulk()) > NEGLIGIBLE * self.size()
    }

    /// The constants that give a solver its scale. An unstable energy has none, and gets a stable pair of its size.
    pub(in crate::material) fn scale(&self, otherwise: Lame) -> Lame {
        match self.size() {
            _ if self.is_stable() => self.lame,
            0.0 => otherwise,
            mu => Lame { mu, lambda: 0.0 },
        }
    }

    /// Warnings of what its author probably did not mean, in a 2D (`planar`) or 3D body.
    pub fn warnings(&self, planar: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.is_stressed() {
            let (kind, effect) = if self.stress > 0.0 { ("tension", "shrink") } else { ("pressure", "swell") };
            let stress = self.stress.abs();
            warnings
                .push(format!("The energy is stressed at rest: a {kind} of {stress:.2e} Pa makes the body {effect}."));
        }
        if !self.is_stable() {
            let (mu, bulk) = (self.lame.mu, self.lame.bulk());
            let (name, value) = if mu <= bulk { ("shear", mu) } else { ("bulk", bulk) };
            let sign = if value.abs() > NEGLIGIBLE * self.size() { "negative" } else { "zero" };
            warnings.push(format!("The energy is unstable at rest: its {name} modulus is {sign}."));
        }
        if !(self.is_symmetric_in_plane && (planar || self.is_symmetric_across_plane)) {
            let cause = "The energy does not treat the stretches alike. They are sorted by size";
            warnings.push(format!("{cause}, so it has a crease where two are equal, and a solve may stop there."));
        }
        warnings
    }
}
