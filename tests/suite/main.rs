mod contact;
mod spring;
mod voxel;
mod bem;
mod surface;
