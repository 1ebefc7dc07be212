mod contact;
mod spring;
mod voxel;
