//! hydrant renders Kubernetes config to plain manifests and publishes them on a release branch.
//!
//! The command line is the product; this library exists for the binary and its fuzz targets.

mod cli;
mod config;
mod delivery;
mod diff;
mod engine;
mod error;
#[cfg(fuzzing)]
pub mod fuzz;
mod git;
mod github;
mod graph;
mod guard;
mod manifest;
mod oci;
mod ops;
mod release;
mod render;
mod report;
mod review;
mod setup;
mod source;
mod system;
mod target;
mod text;

pub use cli::main;
