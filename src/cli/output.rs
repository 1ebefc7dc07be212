//! What the subcommands print with.

use crate::body::Observer;
use std::io::Write;

/// A bar that shows on a terminal only, and clears itself.
pub fn progress_bar(steps: usize) -> indicatif::ProgressBar {
    let style =
        indicatif::ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").expect("the template is valid");
    indicatif::ProgressBar::new(steps as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Shows the progress of meshing, once that has taken long enough to notice.
pub struct MeshingBar(indicatif::ProgressBar);

impl MeshingBar {
    const STEPS: usize = 1000;

    pub fn new() -> Self {
        Self(progress_bar(Self::STEPS))
    }
}

impl Observer for MeshingBar {
    fn preparing(&self, _: &str, share: f64) {
        if self.0.elapsed().as_secs_f64() > 0.5 {
            self.0.set_position((share * Self::STEPS as f64) as u64);
        }
    }
}

/// A count of connected pieces, in words.
pub fn pieces(count: usize) -> String {
    format!("{count} {}", if count == 1 { "piece" } else { "pieces" })
}

/// Prints a line. A reader that has gone away, as `head` does, is no error.
pub fn print_line(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
