//! `pliant [SCENE]`

use super::Common;
use crate::app::{self, Opened};
use crate::scene::gallery;
use crate::study::Error;
use std::path::Path;

pub fn main(scene: Option<&Path>, common: &Common) -> Result<(), Error> {
    common.start_threads()?;
    let source = common.source(scene.unwrap_or(gallery::ALL[0].name.as_ref()))?;
    let opened = Opened::new(source, &common.assignments)?;
    app::launch(opened, common.backend).map_err(|cause| Error::Failed(format!("error: {cause}")))
}
