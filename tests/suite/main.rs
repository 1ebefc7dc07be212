mod contact;
mod rigid;
mod spring;
mod voxel;
