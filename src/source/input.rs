//! What a render depends on.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::RepoPath;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    /// The names in a folder, but not what they hold.
    Listing(RepoPath),
    /// The names and content of the files that match a pattern, which starts at the root.
    Glob(String),
    /// Every file that git tracks, for a program that may read any of them.
    Tracked(()),
    /// A file, a folder with all that is in it, or the fact that nothing is there.
    #[serde(untagged)]
    Path(RepoPath),
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listing(dir) => write!(f, "the names in {dir}"),
            Self::Glob(pattern) => f.write_str(pattern),
            Self::Tracked(()) => f.write_str("every tracked file"),
            Self::Path(path) => path.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    known: BTreeSet<Input>,
    unknowable: Option<String>,
}

impl Inputs {
    pub fn add(&mut self, input: Input) {
        self.known.insert(input);
    }

    pub fn add_path(&mut self, path: &RepoPath) {
        self.add(Input::Path(path.clone()));
    }

    /// The target is never skipped. `reason` completes "it always renders, because ...".
    pub fn mark_unknowable(&mut self, reason: impl Into<String>) {
        self.unknowable.get_or_insert_with(|| reason.into());
    }

    pub fn unknowable(&self) -> Option<&str> {
        self.unknowable.as_deref()
    }

    pub fn extend(&mut self, other: Self) {
        self.known.extend(other.known);
        self.unknowable = self.unknowable.take().or(other.unknowable);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Input> {
        self.known.iter()
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        Self { known: inputs.into_iter().collect(), unknowable: None }
    }
}
