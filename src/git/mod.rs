//! The only code that runs `git` or uses git2.
//!
//! The user's repository is only ever read, through the `git` command. Everything that is fetched
//! or written goes to a throwaway bare repository.

mod command;
mod oid;
mod work_repo;

pub use oid::Oid;
pub use work_repo::{IndexEntry, WorkRepo};
