use std::collections::BTreeMap;

use serde_json::json;

use super::context::Targets;
use super::{Context, Exit};
use crate::engine::tools::{Installer, LOCK_NAME, TOOLS, Toolbox};
use crate::error::Result;
use crate::report::Page;

/// List the programs that the config needs and what was found, or install the pinned ones
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hydrant engines
  hydrant engines install")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Download the versions that `engines` pins, check their SHA-256, and record it in hydrant.engines.lock
    #[command(after_help = "Examples:\n  hydrant engines install\n  hydrant engines install --mirror https://mirror.example.com/remote")]
    Install {
        /// Get https://HOST/PATH from URL/HOST/PATH
        #[arg(long, value_name = "URL", env = "HYDRANT_ENGINES_MIRROR", hide_env_values = true)]
        mirror: Option<String>,
    },
}

impl Args {
    pub fn run(&self, context: &Context) -> Result<Exit> {
        match &self.command {
            None => list(context),
            Some(Command::Install { mirror }) => install(context, mirror.clone()),
        }
    }
}

fn list(context: &Context) -> Result<Exit> {
    let (project, _) = context.project(&Targets::default())?;
    let toolbox = &project.shared.tools;
    let mut needs: BTreeMap<_, _> = TOOLS.iter().filter(|tool| toolbox.pin(tool).is_some()).map(|tool| (tool.name, (*tool, 0))).collect();
    for tool in project.targets.iter().flat_map(|target| target.engine.tools(&project.job(target))) {
        needs.entry(tool.name).or_insert((tool, 0)).1 += 1;
    }
    let (mut rows, mut items) = (Vec::new(), Vec::new());
    for (name, (tool, targets)) in needs {
        let (found, pin) = (toolbox.find(tool), toolbox.pin(tool));
        let (version, path) = found.as_ref().map_or((None, None), |found| (found.version.as_deref(), Some(found.path.display().to_string())));
        let problem = found.as_ref().err().map(|error| format!("{error}: {}", error.problems()[0].hints.join("; ")));
        let place = path.clone().or(problem.clone()).unwrap_or_default();
        rows.push(vec![name.to_owned(), targets.to_string(), pin.unwrap_or("-").to_owned(), version.unwrap_or("-").to_owned(), place]);
        items.push(json!({"name": name, "targets": targets, "pinned": pin, "version": version, "path": path, "problem": problem}));
    }
    let mut page = Page::default();
    match rows.is_empty() {
        true => page.line("This config needs no engine to be installed."),
        false => page.table(&["ENGINE", "TARGETS", "PINNED", "FOUND", "WHERE"], &rows, |_| Default::default()),
    }
    context.ui.result(&json!({"engines": items}), &page);
    Ok(Exit::Fine)
}

fn install(context: &Context, mirror: Option<String>) -> Result<Exit> {
    let (source, config) = context.config()?;
    let toolbox = Toolbox::new(&config)?;
    let mut installer = Installer::new(source.absolute(&config.dir().child(LOCK_NAME)), mirror)?;
    let (mut page, mut items) = (Page::default(), Vec::new());
    for (tool, version) in TOOLS.iter().filter_map(|tool| Some((tool, toolbox.pin(tool)?))) {
        let (path, is_new) = installer.install(tool, version)?;
        page.line(format!("{} {version} {} {}", tool.name, if is_new { "is installed at" } else { "was there already, at" }, path.display()));
        items.push(json!({"name": tool.name, "version": version, "path": path, "downloaded": is_new}));
    }
    if items.is_empty() {
        page.line("The config pins no engine. To install one, add for example `engines: {pkl: 0.30.2}`.");
    }
    Ok(context.confirm(&json!({"engines": items}), &page))
}
