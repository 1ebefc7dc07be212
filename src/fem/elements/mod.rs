//! The kinds of element, and the kernels that they share.

mod chunk;
mod corners;
mod element;
mod kernels;
mod linear;
mod order;
mod quadratic;
mod quadratic_samples;

pub use chunk::{Chunk, shape_gradients};
pub use element::Element;
pub use kernels::{Kernel, SampleTensors, Totals};
pub use order::{MAX_ELEMENTS, Order};
