//! Bodies that are large enough to be solved on two levels, against Newton's method with a whole factor.

use crate::statics::WALL;
use crate::support::*;

/// By default, and by Newton's method. The end of a block of these cells goes by `keys`.
fn both_ways(
    size: [f64; 3],
    cells: [u32; 3],
    material: &str,
    keys: &str,
    last: usize,
) -> [Vec<pliant::frame::Frame>; 2] {
    let lines = format!(
        "{WALL}material = {{ young = 1e6, {material} }}\n\
         handle = [{{ name = 'end', select = {{ side = '+x' }}, keys = [{{ time = 0 }}, {keys}] }}]\n"
    );
    let text = block(0.0, size, cells, &lines);
    [run(&text, last), run(&(text + "method = 'newton'"), last)]
}

/// The last two are so near 0.5 that the coarse level locks.
#[test]
fn every_frame_of_a_drag_is_converged() {
    let keys =
        "{ time = 0.05, translate = [0, 0.03, 0.01], rotate = [6, 0, 4] }, { time = 0.1, translate = [0.02, 0, 0.03] }";
    for material in
        ["poisson = 0.3", "poisson = 0.47", "model = 'linear'", "model = 'linear', poisson = 0.4999", "poisson = 0.499"]
    {
        let [found, exact] = both_ways([1.0, 0.5, 0.5], [10, 5, 5], material, keys, 6);
        for (found, exact) in found.iter().zip(&exact).skip(1) {
            assert!(gap(found, exact) < 1e-5, "{material} at frame {}", found.index);
            let force = vector(exact, "b.end.force");
            assert!(vector(found, "b.end.force").distance(force) < 2e-3 * force.length(), "{material}");
        }
    }
}

/// The coarse level alone is too stiff to buckle by then.
#[test]
fn a_column_buckles_as_soon_as_its_quadratic_elements_do() {
    let [found, exact] =
        both_ways([1.6, 0.2, 0.25], [16, 4, 5], "poisson = 0.3", "{ time = 0.2, translate = [-0.1, 0, 0] }", 12);
    assert!(value(&exact[12], "b.center.y").abs() > 0.01);
    for (found, exact) in found.iter().zip(&exact) {
        let [found, exact] = [found, exact].map(|frame| value(frame, "b.center.y").abs());
        assert!((found - exact).abs() < 2e-4, "{found} for {exact}");
    }
}
