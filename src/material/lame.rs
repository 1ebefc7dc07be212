//! The elastic constants of an isotropic material.

/// The Lame constants, in pascals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lame {
    pub mu: f64,
    pub lambda: f64,
}

impl Lame {
    pub fn from_young(young: f64, poisson: f64) -> Self {
        Self::from_shear(young / (2.0 * (1.0 + poisson)), poisson)
    }

    pub fn from_shear(mu: f64, poisson: f64) -> Self {
        Self { mu, lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson) }
    }

    pub fn poisson(self) -> f64 {
        self.lambda / (2.0 * (self.lambda + self.mu))
    }

    pub fn bulk(self) -> f64 {
        self.lambda + 2.0 * self.mu / 3.0
    }

    pub fn young(self) -> f64 {
        2.0 * self.mu * (1.0 + self.poisson())
    }
}
