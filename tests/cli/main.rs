//! Runs the built binary against real engines and real git remotes. One file a feature.

mod action;
mod apps;
mod check;
mod cluster;
mod config;
mod diff;
mod docs;
mod drift;
mod engine_helm;
mod engine_kcl;
mod engine_kluctl;
mod engine_others;
mod engine_pkl;
mod engines_install;
mod examples;
mod guards;
mod images;
mod incremental;
mod init;
mod limits;
mod normalize;
mod oci;
mod operate;
mod publish;
mod races;
mod support;
