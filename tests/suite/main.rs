mod bem;
mod contact;
mod filling;
mod readers;
mod spring;
mod surface;
mod voxel;
