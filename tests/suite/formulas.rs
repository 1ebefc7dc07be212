//! The formulas of plots and closed forms.

use crate::support::{assert_near, seeded};
use pliant::frame::{Formula, Measurements};
use pliant::scene::{Document, gallery};
use proptest::prelude::*;

fn parse(text: &str) -> Result<Formula, String> {
    Formula::try_from(text.to_string())
}

/// A value from 1 to 2 that differs from name to name.
fn value_of(name: &str) -> f64 {
    1.0 + f64::from(name.bytes().fold(7, |hash, byte| (31 * hash + u32::from(byte)) % 1009)) / 1009.0
}

fn value(text: &str) -> f64 {
    let formula = parse(text).unwrap_or_else(|message| panic!("{text}: {message}"));
    formula.value(&Measurements(formula.names().map(|name| (name.into(), value_of(name))).collect())).unwrap()
}

/// The terms of a formula of scene format 1, read by its own rule: a sum of products, with a space on each side of `+`
/// and `-`, whose factors are a number or a name, with a sign before it and a power after it if they are wanted.
fn terms_without_brackets(text: &str) -> Vec<f64> {
    let factor = |word: &str| {
        let (base, power) = word.trim().split_once('^').unwrap_or((word.trim(), "1"));
        let (sign, base) = base.strip_prefix('-').map_or((1.0, base), |base| (-1.0, base));
        sign * base.parse().unwrap_or_else(|_| value_of(base)).powf(power.parse().unwrap())
    };
    let quotient = |text: &str| text.split('/').map(factor).reduce(|dividend, divisor| dividend / divisor).unwrap();
    text.replace(" - ", " + -1 * ").split(" + ").map(|term| term.split('*').map(quotient).product()).collect()
}

#[track_caller]
fn assert_keeps_its_meaning(text: &str) {
    let terms = terms_without_brackets(text);
    let size: f64 = terms.iter().map(|term| term.abs()).sum();
    assert!((value(text) - terms.iter().sum::<f64>()).abs() <= 1e-13 * size, "{text}");
}

#[test]
fn the_formulas_of_the_gallery_and_of_old_scenes_keep_their_meaning() {
    let old = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenes")).unwrap();
    let old = old.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("toml".as_ref()));
    let mut count = 0;
    for document in
        gallery::ALL.iter().map(|entry| entry.document()).chain(old.map(|path| Document::load(&path).unwrap()))
    {
        let scene = document.setups().unwrap().remove(0).scene;
        let of_closed_forms = scene.closed_forms.iter().flat_map(|form| [&form.result, &form.formula]);
        let formulas = scene.plots.iter().flat_map(|plot| plot.formulas()).chain(of_closed_forms);
        for formula in formulas.filter(|formula| !formula.text().contains('(')) {
            assert_keeps_its_meaning(formula.text());
            count += 1;
        }
    }
    assert!(count > 40, "only {count} formulas were found");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_formula_without_brackets_keeps_its_meaning(text in formula_without_brackets()) {
        assert_keeps_its_meaning(&text);
    }
}

/// Its names include those that look most like numbers, differences and functions.
fn formula_without_brackets() -> impl Strategy<Value = String> {
    let base =
        r"(time|a-1\.x|2nd\.force|1e3\.energy|7\.dt|3-0\.y|_b\.dt|exp\.mass|info\.z|é\.x|2|0\.5|\.25|3\.|1e-2|1E\+1)";
    let factor = format!(r"-?{base}(\^(2|-1|0\.5|\+3))?");
    proptest::string::string_regex(&format!(r"{factor}((\*|/| \* | / | \+ | - ){factor}){{0,6}}")).unwrap()
}

#[test]
fn brackets_and_functions_group_as_in_an_energy() {
    let [a, b] = ["a.x", "b-1.x"].map(value_of);
    assert_near(value("(a.x + b-1.x) / (2*(a.x - 3))"), (a + b) / (2.0 * (a - 3.0)), 1e-14);
    assert_near(value("-(a.x+1)^(1/3)"), -(a + 1.0).cbrt(), 1e-14);
    assert_near(value("sqrt(a.x^2 + b-1.x^2) * exp(-log(a.x))"), a.hypot(b) / a, 1e-14);
}

#[test]
fn a_sum_of_one_unit_keeps_that_unit() {
    for (text, unit) in [
        ("b.kinetic_energy + b.elastic_energy - 3", Some("J")),
        ("-1 * b.top.displacement.y", Some("m")),
        ("2 - (a.force.x + b.force.x) / -1", Some("N")),
        ("b.force.x / 0.16", None),
        ("b.force.x + b.center.x", None),
        ("time * time", None),
        ("sqrt(time)", None),
        ("3", None),
    ] {
        assert_eq!(parse(text).unwrap().unit(), unit, "{text}");
    }
}

#[test]
fn a_bad_formula_is_refused_with_its_place() {
    for (text, message) in [
        ("", "nothing here"),
        ("time +", "at character 6, `+`: a number or a name must follow"),
        ("time time", "at character 6, `time`: an operator"),
        ("2 * (time", "at character 5, `(`: this bracket is never closed"),
        ("time / (1 - 1)", "divides by zero"),
        ("time * 1e999", "`1e999`: this is not a finite number"),
        ("sin(time)", "not one of the functions"),
        (&"(".repeat(500), "nested"),
        (&"1 + ".repeat(500), "at most 1000"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(message), "{text}: {error}");
    }
    assert_eq!(value(&["1"; 500].join("+")), 500.0);
}
