//! From the config and the files to targets: each app in each of its environments.

mod discover;
mod name;
mod pattern;
mod selection;

pub use name::TargetName;
pub use selection::Selection;

use crate::config::Config;
use crate::engine::tools::Toolbox;
use crate::engine::{Engine, Job, Shared, Spec};
use crate::error::Result;
use crate::source::{RepoPath, Source};

#[derive(Clone)]
pub struct Target {
    pub name: TargetName,
    pub engine: &'static dyn Engine,
    pub spec: Spec,
}

/// A source, its config, and the targets that they make.
pub struct Project {
    pub source: Source,
    pub config: Config,
    /// In order of their names.
    pub targets: Vec<Target>,
    pub warnings: Vec<String>,
    pub shared: Shared,
}

impl Project {
    pub fn new(source: Source, config: Config, trust_cache: bool) -> Result<Self> {
        let shared = Shared::new(Toolbox::new(&config)?, trust_cache);
        let (mut targets, warnings) = discover::targets(&source, &config)?;
        targets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { source, config, targets, warnings, shared })
    }

    pub fn job<'a>(&'a self, target: &'a Target) -> Job<'a> {
        Job { source: &self.source, shared: &self.shared, spec: &target.spec, worker: 0 }
    }

    pub fn target(&self, name: &TargetName) -> Option<&Target> {
        self.targets.binary_search_by(|target| target.name.cmp(name)).ok().map(|index| &self.targets[index])
    }

    pub fn names(&self) -> impl Iterator<Item = &TargetName> + Clone {
        self.targets.iter().map(|target| &target.name)
    }

    /// Fails if one of the globs matches no target.
    pub fn select(&self, selection: &Selection) -> Result<Vec<&Target>> {
        selection.check(self.names())?;
        Ok(self.targets.iter().filter(|target| selection.matches(&target.name)).collect())
    }

    /// Whether `path` would belong to the app of this name, if it existed.
    pub fn would_be_in_app(&self, path: &RepoPath, name: &TargetName) -> bool {
        let patterns = self.config.apps().iter().filter_map(|app| app.path.as_ref());
        let paths = patterns.map(|pattern| pattern.replace("{env}", name.env()).replace("{app}", name.app()));
        let is_taken = |app: &RepoPath| self.source.exists(app) && !self.source.is_ignored(app);
        paths.filter_map(|app| self.config.dir().join(&app).ok()).any(|app| !is_taken(&app) && (path.starts_with(&app) || app.starts_with(path)))
    }
}
