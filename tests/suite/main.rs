mod bem;
mod contact;
mod spring;
mod surface;
mod voxel;
mod filling;
mod readers;
