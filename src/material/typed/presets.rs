//! Rubber models to start from. Each is scaled by `mu` and `lambda`, so choosing one keeps a body's stiffness.

pub struct Preset {
    pub name: &'static str,
    pub about: &'static str,
    pub energy: &'static str,
    pub params: &'static [(&'static str, f64)],
}

/// An energy of the shape alone, then one of the volume that is convex and grows without bound as J falls to 0.
macro_rules! with_volume_term {
    ($definitions:literal, $shape:literal) => {
        concat!($definitions, "K = lambda + 2*mu/3;\n", $shape, "\n+ K/4*(J^2 - 1 - 2*log(J))")
    };
}

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "Mooney-Rivlin",
        about: "Linear in both invariants: C10 = (1 − w) μ/2 and C01 = w μ/2",
        energy: with_volume_term!("x = I1/J^(2/3) - 3;\ny = I2/J^(4/3) - 3;\n", "mu/2*((1 - w)*x + w*y)"),
        params: &[("w", 0.3)],
    },
    Preset {
        name: "Yeoh",
        about: "A cubic in I1, which softens and then stiffens: C10 = μ/2, C20 = c2 C10 and C30 = c3 C10",
        energy: with_volume_term!("x = I1/J^(2/3) - 3;\n", "mu/2*(x + c2*x^2 + c3*x^3)"),
        params: &[("c2", -0.02), ("c3", 0.003)],
    },
    Preset {
        name: "Gent",
        about: "Its chains lock where I1 − 3 reaches Jm",
        energy: with_volume_term!("x = I1/J^(2/3) - 3;\n", "-mu*Jm/2*log(1 - x/Jm)"),
        params: &[("jm", 20.0)],
    },
    Preset {
        name: "Ogden",
        about: "Two powers of the stretches, a and b. The second has the share w of the shear modulus",
        energy: with_volume_term!(
            "x = (s1^a+s2^a+s3^a)/J^(a/3);\ny = (s1^b+s2^b+s3^b)/J^(b/3);\n",
            "2*mu*(1 - w)/a^2*(x - 3)\n+ 2*mu*w/b^2*(y - 3)"
        ),
        params: &[("a", 1.5), ("b", 5.0), ("w", 0.05)],
    },
];
