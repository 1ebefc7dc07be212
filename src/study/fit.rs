//! Fitting a rigid body's contact constants to its reference twin.

use super::Error;
use crate::body::Observer;
use crate::rigid::{self, Fit, FitError};
use crate::scene::{Setup, Solver};
use crate::world::ModelCache;
use std::sync::Arc;

pub fn fit(setup: &Setup, model_cache: &Arc<ModelCache>, body: &str, observer: &dyn Observer) -> Result<Fit, Error> {
    let request = super::worlds(std::slice::from_ref(setup), model_cache)?[0].fit_request(body).ok_or_else(|| {
        let rigid = setup.scene.bodies.iter().filter(|spec| spec.solver == Solver::Rigid);
        let known: Vec<&String> = rigid.map(|spec| &spec.name).collect();
        Error::BadInput(format!("error: there is no rigid body `{body}`; {}", crate::scene::suggestion(body, &known)))
    })?;
    rigid::fit(&request, observer).map_err(|error| match error {
        FitError::Input(cause) => Error::bad_input(cause),
        FitError::Failed(cause) => Error::failed(cause),
        FitError::Interrupted => Error::Failed("error: the fit was stopped".into()),
    })
}
