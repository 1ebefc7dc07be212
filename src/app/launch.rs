//! Opening the window, or saying what is missing.

use super::{Action, App, Opened, UserDirs};
use crate::gpu::{Gpu, NO_DRIVER};
use crate::world::Backend;
use eframe::egui;
use eframe::egui_wgpu::{WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};
use std::sync::Arc;

const NO_DISPLAY: &str = "the window needs a display, and none could be opened. Start Pliant from a desktop (X11 or \
                          Wayland, with libxkbcommon-x11, libXcursor and libXi installed), or through `ssh -X` or \
                          `xvfb-run`. `pliant run` and `pliant render` need no display.";

/// How the window's device is opened.
pub fn wgpu_setup() -> WgpuSetup {
    WgpuSetupCreateNew { device_descriptor: Arc::new(Gpu::descriptor), ..WgpuSetupCreateNew::without_display_handle() }
        .into()
}

/// Shows the scene until the window is closed.
pub fn launch(opened: Opened, backend: Backend, is_lecturing: bool) -> Result<(), String> {
    let options = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default()
            .with_app_id("pliant")
            .with_inner_size([1360.0, 820.0])
            .with_min_inner_size([1020.0, 560.0]),
        wgpu_options: WgpuConfiguration { wgpu_setup: wgpu_setup(), ..Default::default() },
        ..Default::default()
    };
    let mut gpu_error = None;
    // winit panics when one of the libraries that it loads at run time is missing.
    let usual_hook = Arc::new(std::panic::take_hook());
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let create: eframe::AppCreator = Box::new(|creation| {
            std::panic::set_hook(Box::new(move |info| usual_hook(info)));
            let mut app = App::new(creation, opened, backend)?;
            if let Some(dirs) = UserDirs::of_user() {
                app = app.with_user_dirs(dirs);
            }
            app.apply(Action::Lecture(is_lecturing));
            gpu_error = Some(app.gpu.fault.clone());
            Ok(Box::new(app))
        });
        eframe::run_native("Pliant", options, create)
    }));
    match (outcome, gpu_error) {
        (_, Some(error)) if error.get().is_some() => Err("the window has closed, since it cannot be drawn".into()),
        (Ok(Ok(())), _) => Ok(()),
        (Ok(Err(eframe::Error::Wgpu(_))), _) => Err(NO_DRIVER.into()),
        (Ok(Err(eframe::Error::AppCreation(cause))), _) => Err(cause.to_string()),
        (Err(panic), Some(_)) => std::panic::resume_unwind(panic),
        _ => Err(NO_DISPLAY.into()),
    }
}
