mod bem;
mod surface;
