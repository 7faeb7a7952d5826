//! hydrant renders Kubernetes config to plain manifests and publishes them on a release branch.
//!
//! The command line is the product; this library exists for the binary and its fuzz targets.

mod config;
mod diff;
mod engine;
mod error;
mod git;
mod graph;
mod guard;
mod manifest;
mod render;
mod source;
mod system;
mod target;
mod text;
