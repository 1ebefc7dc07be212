//! A world, with no window.

use super::{Case, Outcome, Waits, mean, milliseconds};
use pliant::export::{write_obj, write_vtu};
use pliant::scene::Document;
use pliant::study;
use pliant::world::{Command, World};
use std::sync::Arc;
use std::time::Instant;

pub fn time(case: &Case) -> Outcome<Waits> {
    let start = Instant::now();
    let mut document = Document::load(&case.scene())?;
    let world = &mut study::worlds(&document.setups()?, &Arc::default())?.remove(0).with_timeline();
    let mut waits = vec![("mesh and prepare", milliseconds(start))];
    let apply = |world: &mut World, command| -> Outcome {
        world.apply(command, &()).map_err(|error| format!("{error:?}"))?;
        std::hint::black_box(world.frame());
        Ok(())
    };
    waits.push(("first solve", mean(1, |_| apply(world, Command::Settle))?));
    waits.push(("frame", mean(30, |_| apply(world, Command::Step))?));
    waits.push(("frame back", mean(10, |back| apply(world, Command::Rewind(30 - back as usize)))?));
    let slide = |step| {
        let (table, key, value) = case.slider(step);
        document.override_with(&format!("b.{table}.{key}={value}"))?;
        apply(world, Command::Edit(document.setups()?.remove(0).scene))?;
        apply(world, Command::Settle)
    };
    waits.push(("slider move", mean(3, slide)?));
    let frame = world.frame();
    if let Some(state) = frame.bodies.first().map(|body| &*body.state) {
        let fields = |_| Ok((0..state.fields().len()).try_for_each(|field| state.field(field).map(drop))?);
        waits.push(("all fields", mean(1, fields)?));
        waits.push(("write VTU", mean(1, |_| Ok(write_vtu(&case.file("a.vtu"), state)?))?));
    }
    waits.push(("write OBJ", mean(1, |_| Ok(write_obj(&case.file("a.obj"), &frame)?))?));
    waits.push(("reset", mean(1, |_| apply(world, Command::Reset))?));
    Ok(waits)
}
