//! `pliant [SCENE]`

use super::common::Common;
use super::output::MeshingBar;
use crate::app::{self, Opened};
use crate::scene::gallery;
use crate::study::{Error, Source};
use std::path::Path;

pub fn main(scene: Option<&Path>, is_lecturing: bool, common: &Common) -> Result<(), Error> {
    common.start_threads()?;
    let source = common.imported(Source::named_or_first_in(scene.unwrap_or(gallery::ALL[0].name.as_ref()))?)?;
    let opened = Opened::new(source, &common.assignments, &MeshingBar::new())?;
    app::launch(opened, common.backend, is_lecturing).map_err(Error::failed)
}
