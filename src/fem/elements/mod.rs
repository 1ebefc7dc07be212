//! The kinds of element, and the kernels that they share.

mod batch;
mod chunk;
mod element;
mod kernels;
mod linear;
mod order;
mod quadratic;
mod rule;

pub use chunk::{Chunk, shape_gradients};
pub use element::Element;
pub use kernels::{Kernel, SampleTensors, Totals};
pub use order::{MAX_ELEMENTS, Order};
pub use rule::Rule;
