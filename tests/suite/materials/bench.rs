//! The test bench against closed forms and against finite elements, and fits to curves of known origin.

use super::{LAME, built_in, spec};
use crate::commands::{folder_with, pliant};
use crate::support::{assert_near, block, run, value};
use pliant::material::Model;
use pliant::material::bench::{Stress, Test};
use pliant::material::typed::PRESETS;
use pliant::scene::{MaterialSpec, value_of};
use pliant::study::lab::{Curve, MaterialFit, fit_material, unknowns};

/// A starting point by name, as good as incompressible, with a shear modulus of 1 MPa.
fn rubber(name: &str) -> MaterialSpec {
    let preset = PRESETS.iter().find(|preset| preset.name == name).unwrap();
    MaterialSpec { shear: Some(1e6), lambda: None, poisson: Some(0.499_999_9), ..spec(preset.energy, preset.params) }
}

/// The nominal stress of an incompressible Ogden rubber whose free stretch is `stretch` to the power `-thinning`.
pub fn ogden([mu, a, b, w]: [f64; 4], thinning: f64, stretch: f64) -> f64 {
    let term = |share: f64, p: f64| 2.0 * mu * share / p * (stretch.powf(p) - stretch.powf(-thinning * p)) / stretch;
    term(1.0 - w, a) + term(w, b)
}

fn measured(end: f64, count: u32, noise: f64, stress: impl Fn(f64) -> f64) -> Curve {
    let mut random = fastrand::Rng::with_seed(5);
    let point = |k: u32| {
        let stretch = 1.0 + (end - 1.0) * f64::from(k) / f64::from(count - 1);
        [stretch, stress(stretch) + noise * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0)]
    };
    Curve { test: Test::Uniaxial, points: (0..count).map(point).collect(), stress: Stress::Nominal, notes: Vec::new() }
}

fn fit(spec: &MaterialSpec, curve: &Curve) -> MaterialFit {
    fit_material(spec, curve, &[], &()).unwrap()
}

#[test]
fn the_tests_give_the_closed_forms() {
    let (material, stretches) = (rubber("Ogden").material(), [0.4, 0.9, 1.001, 1.5, 3.0]);
    for (test, thinning) in [(Test::Uniaxial, 0.5), (Test::PureShear, 1.0), (Test::Equibiaxial, 2.0)] {
        let [nominal, cauchy] = [Stress::Nominal, Stress::True].map(|kind| test.stresses(&material, kind, &stretches));
        for (index, stretch) in stretches.into_iter().enumerate() {
            assert_near(nominal[index], ogden([1e6, 1.5, 5.0, 0.05], thinning, stretch), 1e-3);
            assert_near(cauchy[index], stretch * nominal[index], 1e-3);
        }
    }
    let material = built_in(Model::LogNeoHookean);
    assert_near(Test::SimpleShear.stresses(&material, Stress::True, &[1.7])[0], LAME.mu * 1.7, 1e-13);
    let pressure = (LAME.mu * (0.64 - 1.0) + LAME.lambda * 0.512f64.ln()) / 0.512;
    assert_near(Test::Volume.stresses(&material, Stress::True, &[0.8])[0], pressure, 1e-13);
}

#[test]
fn a_curve_ends_where_its_specimen_collapses_or_locks() {
    // The width of StVK is sqrt(1 - poisson (s^2 - 1)), which is zero at s = 1.964.
    let stresses = Test::Uniaxial.stresses(&built_in(Model::Stvk), Stress::Nominal, &[1.9, 2.0]);
    assert_near(stresses[0], LAME.young() * 1.9 * (1.9 * 1.9 - 1.0) / 2.0, 1e-9);
    let locking = Test::SimpleShear.stresses(&rubber("Gent").material(), Stress::Nominal, &[4.4, 4.5]);
    assert_near(locking[0], 1e6 * 4.4 / (1.0 - 4.4 * 4.4 / 20.0), 1e-6);
    assert!(stresses[1].is_nan() && locking[1].is_nan());
}

#[test]
fn a_bar_of_elements_pulls_as_the_bench_says() {
    for preset in PRESETS {
        let spec = spec(preset.energy, preset.params);
        let lines = format!(
            "material = {}\npin = [{{ select = {{ side = '-x' }}, axes = 'x' }}]\nhandle = [{{ name = 'h', \
             select = {{ side = '+x' }}, axes = 'x', keys = [{{ time = 0, translate = [1.5, 0, 0] }}] }}]",
            value_of(&spec)
        );
        let force = value(&run(&block(0.0, [1.0; 3], [2; 3], &lines), 0)[0], "b.h.force.x");
        assert_near(force, Test::Uniaxial.stresses(&spec.material(), Stress::Nominal, &[2.5])[0], 1e-4);
    }
}

#[test]
fn ogdens_parameters_are_recovered_from_a_noisy_curve() {
    let (truth, noise) = ([4e5, 1.2, 6.5, 0.004], 1e4);
    let fit = fit(&rubber("Ogden"), &measured(4.5, 2000, noise, |stretch| ogden(truth, 0.5, stretch)));
    assert_near(fit.error_after, noise, 0.05);
    assert!(fit.error_before.unwrap() > 100.0 * noise && fit.material.poisson == Some(0.499_999_9));
    for ((estimate, name), truth) in fit.fitted.iter().zip(["mu", "a", "b", "w"]).zip(truth) {
        assert_eq!(estimate.name, name);
        assert_near(estimate.value, truth, 0.04);
        let error = estimate.standard_error.unwrap();
        assert!((estimate.value - truth).abs() < 4.0 * error && error < 0.04 * truth, "{name} = {estimate}");
    }
}

#[test]
fn a_fit_finds_its_way_from_a_material_that_locks_too_early() {
    let gent = |s: f64| 30.0 * (s - 1.0 / (s * s)) / (1.0 - (s * s + 2.0 / s - 3.0) / 80.0);
    let fit = fit(&rubber("Gent"), &measured(7.0, 40, 0.0, gent));
    assert_near(fit.material.shear(), 30.0, 1e-3);
    assert_near(fit.material.params["jm"], 80.0, 1e-3);
}

#[test]
fn only_what_the_curve_can_tell_is_fitted() {
    let text = "C10*(I1/J^(2/3) - 3) + c01*(I2/J^(4/3) - 3)^n + K/2*(J - 1)^2";
    let mooney = spec(text, &[("c10", 100.0), ("c01", 0.0), ("n", 1.0), ("k", 1e11), ("unused", 2.0)]);
    assert_eq!(unknowns(&mooney), ["c10", "c01", "n"]);
    let curve = measured(3.0, 30, 0.0, |s| 2.0 * (s - 1.0 / (s * s)) * (2e5 + 5e4 / s));
    let found = fit_material(&mooney, &curve, &["N".into()], &()).unwrap().material.params;
    assert_near(found["c10"], 2e5, 1e-4);
    assert_near(found["c01"], 5e4, 1e-4);
    assert_eq!((found["k"], found["n"]), (1e11, 1.0));

    let twice = spec("(p + q)*(I1/J^(2/3) - 3) + 1e12*(J - 1)^2", &[("p", 1e5), ("q", 2e5)]);
    assert!(fit(&twice, &curve).fitted.iter().all(|estimate| estimate.standard_error.is_none()));
    let linear = MaterialSpec { model: Model::Linear, ..MaterialSpec::default() };
    assert_near(fit(&linear, &measured(1.001, 9, 0.0, |s| 7e10 * (s - 1.0))).material.young(), 7e10, 1e-9);
}

#[test]
fn the_command_fits_a_spreadsheet_and_prints_a_material_that_a_scene_takes() {
    let row =
        |k: u32| format!("{};{:.6}\r\n", 10 * k, ogden([4e5, 2.0, 5.0, 0.0], 0.5, 1.0 + f64::from(k) / 10.0) / 1e6);
    let rows: String = (0..20).map(row).collect();
    let folder = folder_with("m.csv", &format!("Probe 7;\r\nDehnung [%];Spannung [MPa]\r\n{}", rows.replace('.', ",")));
    let scene = |line: &str| std::fs::write(folder.path().join("s.toml"), block(0.0, [1.0; 3], [1; 3], line)).unwrap();
    scene(&format!("material = {}", value_of(&rubber("Mooney-Rivlin"))));
    let json: serde_json::Value =
        serde_json::from_str(&pliant(folder.path(), 0, "fit s.toml --body b --curve m.csv --json")).unwrap();
    assert_near(json["material"]["shear"].as_f64().unwrap(), 4e5, 1e-4);
    assert!(json["material"]["params"]["w"].as_f64().unwrap().abs() < 1e-4 && json["points"] == 20);

    let said = pliant(folder.path(), 0, "fit s.toml --body b --set bench.curve=m.csv --hold w");
    scene(said.split("\n  mu = ").next().unwrap());
    let again = pliant(folder.path(), 0, "fit s.toml --body b --curve m.csv --hold w --json");
    let json: serde_json::Value = serde_json::from_str(&again).unwrap();
    assert_near(json["error_before"].as_f64().unwrap(), json["error_after"].as_f64().unwrap(), 1e-9);
    scene("region = [{ name = 'r', select = { side = '+x', depth = 1 }, material = { poisson = 0.4999 } }]");
    assert!(pliant(folder.path(), 0, "fit s.toml --body b.r --curve m.csv").contains("mu = 4e5 ±"));
    for (flags, cause) in [("", "--curve"), (" --curve no.csv", "no.csv"), (" --curve m.csv --hold z", "`z`")] {
        assert!(pliant(folder.path(), 2, &format!("fit s.toml --body b{flags}")).contains(cause));
    }
}

#[test]
fn a_curve_is_fitted_as_the_test_that_the_scene_names() {
    let lines = "material = { shear = 1e5, poisson = 0.499999 }\n[bench]\ncurve = 'c.csv'";
    let folder = folder_with("s.toml", &block(0.0, [1.0; 3], [1; 3], lines));
    // The nominal stress of an incompressible neo-Hookean rubber over its shear modulus, at a strain e.
    type Law = fn(f64) -> f64;
    let laws: [(&str, Law); 4] = [
        ("uniaxial", |e| 1.0 + e - (1.0 + e).powi(-2)),
        ("equibiaxial", |e| 1.0 + e - (1.0 + e).powi(-5)),
        ("pure-shear", |e| 1.0 + e - (1.0 + e).powi(-3)),
        ("simple-shear", |e| e),
    ];
    for (test, law) in laws {
        let rows: String = (0..20).map(|k| f64::from(k) / 20.0).map(|e| format!("{e},{}\n", 4e5 * law(e))).collect();
        std::fs::write(folder.path().join("c.csv"), format!("strain,stress\n{rows}")).unwrap();
        for source in ["", " --curve c.csv"] {
            let said = pliant(folder.path(), 0, &format!("fit s.toml --body b --json --set bench.test={test}{source}"));
            let fit: serde_json::Value = serde_json::from_str(&said).unwrap();
            assert_eq!(fit["test"], test);
            assert_near(fit["fitted"][0]["value"].as_f64().unwrap(), 4e5, 1e-3);
        }
    }
    assert!(pliant(folder.path(), 2, "fit s.toml --body b --set bench.test=volume").contains("bulk modulus"));
}
