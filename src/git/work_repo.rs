//! The user's repository, read-only.

use std::env;
use std::path::{Path, PathBuf};

use super::Oid;
use super::command::{git, oid, text};
use crate::error::{Error, Kind, Result};
use crate::system::Process;

#[derive(Clone)]
pub struct WorkRepo {
    root: PathBuf,
    /// Inside a commit hook, the index that is about to be committed.
    index_file: Option<PathBuf>,
    head: Option<Oid>,
}

pub struct IndexEntry {
    pub path: String,
    pub mode: u32,
    pub oid: Oid,
    /// Marked skip-worktree or assume-unchanged, so `git status` says nothing about it.
    pub unwatched: bool,
}

impl WorkRepo {
    /// The repository that holds `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
        let query = ["--show-object-format", "--show-toplevel", "--absolute-git-dir"];
        let found = git(dir).arg("rev-parse").args(query).args(["--verify", "--quiet", "HEAD"]).output()?;
        let stdout = String::from_utf8_lossy(&found.stdout);
        let lines: Vec<_> = stdout.lines().collect();
        let [format, root, git_dir, head @ ..] = lines.as_slice() else {
            return Err(Error::usage(format!("{} is not in a git work tree", dir.display()))
                .detail(&found.stderr)
                .hint("a release is made from a commit: run hydrant in a clone of the source"));
        };
        if *format != "sha1" {
            return Err(Error::usage(format!("{format} git repositories are unsupported"))
                .hint("use a repository with SHA-1 object ids"));
        }
        let root = PathBuf::from(root);
        // A hook of another repository may have started us.
        let started_here = env::current_dir().is_ok_and(|cwd| cwd.starts_with(&root));
        let index_file = env::var_os("GIT_INDEX_FILE")
            .map(|file| root.join(file))
            .filter(|file| started_here || file.starts_with(git_dir));
        let head = head.first().map(|head| oid(head)).transpose()?;
        Ok(Self { root, index_file, head })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn head(&self) -> Result<Oid> {
        self.head.ok_or_else(|| Error::usage("the repository has no commit yet").hint("commit the source and push it"))
    }

    pub(super) fn git(&self) -> Process {
        match &self.index_file {
            Some(file) => git(&self.root).env("GIT_INDEX_FILE", file),
            None => git(&self.root),
        }
    }

    pub fn index(&self) -> Result<Vec<IndexEntry>> {
        let listing = text(self.git().args(["ls-files", "--stage", "-v", "-z"]))?;
        let entry = |line: &str| {
            let (info, path) = line.split_once('\t')?;
            let mut fields = info.split(' ');
            let tag = fields.next()?;
            Some(IndexEntry {
                path: path.to_owned(),
                mode: u32::from_str_radix(fields.next()?, 8).ok()?,
                oid: fields.next()?.parse().ok()?,
                unwatched: tag != "H",
            })
        };
        let entries = listing.split_terminator('\0').map(entry);
        entries.collect::<Option<_>>().ok_or_else(|| Error::remote("unexpected output from git ls-files"))
    }

    /// Each path that differs from HEAD, and whether it also differs from the index.
    pub fn changes(&self) -> Result<Vec<(String, bool)>> {
        let flags = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none"];
        let status = text(self.git().arg("status").args(flags))?;
        let change = |line: &str| {
            let path = line.get(3..)?.trim_end_matches('/');
            Some((path.to_owned(), line.get(1..2)? != " "))
        };
        Ok(status.split_terminator('\0').filter_map(change).collect())
    }

    /// Ignored files, and folders that hold nothing else.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let flags = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listing = text(self.git().arg("ls-files").args(flags))?;
        Ok(listing.split_terminator('\0').map(|path| path.trim_end_matches('/').to_owned()).collect())
    }

    /// Writes the files of the index into `dest`.
    pub fn export_index(&self, dest: &Path) -> Result<()> {
        let prefix = format!("--prefix={}/", dest.display());
        let export = self.git().args(["checkout-index", "--all", "--ignore-skip-worktree-bits", &prefix]);
        export.run().map(drop).map_err(|error| error.with_kind(Kind::Usage).context("cannot read the staged files"))
    }
}
