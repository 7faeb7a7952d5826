//! Holds the source against a snapshot of the release: renders what may differ, plans, and runs the guards.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::{Held, Review, Session, TargetDiff, drift};
use crate::diff::{Change, FolderDiff, ResourceDiff};
use crate::error::{Error, Kind, Result};
use crate::git::{Ancestry, Commit, Oid, Relation, TreeEntry};
use crate::guard::{Inventories, Inventory, Policy};
use crate::release::plan::{Plan, Run, Verdict, plan};
use crate::release::{History, Shelf, Snapshot};
use crate::render::{Memo, Renderer, Renders};
use crate::system::parallel;
use crate::target::{Selection, Target, TargetName};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Publish,
    /// What a publish would do, from any source, committed or not.
    Preview,
    /// Whether the release is exactly this source, held or not, newer or not.
    Verify,
}

pub struct Options {
    pub selection: Selection,
    pub mode: Mode,
    pub overwrite_drift: bool,
    pub allow_deletes: bool,
    pub allow_unmerged: bool,
    /// Whether the review holds the whole text of new targets.
    pub is_detailed: bool,
}

impl Options {
    pub fn new(mode: Mode, selection: Selection) -> Self {
        Self {
            selection,
            mode,
            overwrite_drift: false,
            allow_deletes: false,
            allow_unmerged: false,
            is_detailed: false,
        }
    }
}

pub(super) struct Assessment {
    pub review: Review,
    /// By branch.
    pub plans: BTreeMap<String, Plan>,
}

/// Lives across the attempts of one run, so that a lost race renders nothing twice.
pub(super) struct Assessor<'a> {
    pub session: &'a Session,
    pub options: &'a Options,
    pub head: &'a Commit,
    pub renders: Renders,
    renderer: Renderer<'a>,
    policy: Policy<'a>,
    ancestry: Option<Ancestry<'a>>,
    is_merged: bool,
}

/// A branch, the selected targets on it, and the `seen` commits that are newer than HEAD.
struct Scope<'s> {
    shelf: &'s Shelf,
    names: BTreeSet<&'s TargetName>,
    ahead: BTreeSet<Oid>,
}

impl<'a> Assessor<'a> {
    pub fn new(session: &'a Session, renderer: Renderer<'a>, options: &'a Options, head: &'a Commit) -> Result<Self> {
        let (remote, repo) = (&session.remote, session.project.source.repo()?);
        let (mut ancestry, mut is_merged) = (None, false);
        if let Some(((branch, tip), origin)) = session.source_branch.clone().zip(remote.origin.clone()) {
            let ancestry = ancestry.insert(Ancestry::new(repo, head, remote.store.settings().clone(), origin, branch));
            is_merged = options.mode != Mode::Verify && ancestry.is_merged(tip)?;
        }
        let policy = Policy::new(&session.project)?;
        Ok(Self { session, options, head, renders: Renders::new(), renderer, policy, ancestry, is_merged })
    }

    pub fn is_merged(&self) -> bool {
        self.is_merged
    }

    /// A fetch can catch another run's push halfway, which looks like drift. So drift gets a second look.
    pub fn assess(&mut self, snapshot: &mut Snapshot) -> Result<Assessment> {
        let first = self.assess_once(snapshot)?;
        let has_drift =
            !first.review.drift.is_empty() || first.review.errors.iter().any(|problem| problem.kind == Kind::Drift);
        let Some(fresh) = has_drift.then(|| self.session.remote.fetch_if_moved(snapshot)).transpose()?.flatten() else {
            return Ok(first);
        };
        *snapshot = fresh;
        self.assess_once(snapshot)
    }

    fn assess_once(&mut self, snapshot: &Snapshot) -> Result<Assessment> {
        let (project, selection) = (&self.session.project, &self.options.selection);
        selection.check(project.names().chain(snapshot.names()))?;
        let mut review = Review { warnings: project.warnings.clone(), ..Review::default() };
        let mut scopes = Vec::new();
        for shelf in snapshot.shelves.values() {
            let own = project.names().filter(|name| project.config.release.branch_for(name.env()) == shelf.branch);
            let names: BTreeSet<_> = own.chain(shelf.ledger.names()).filter(|name| selection.matches(name)).collect();
            if !names.is_empty() {
                self.check_ownership(shelf, &mut review)?;
                scopes.push(Scope { shelf, ahead: self.commits_ahead(shelf, &names, &mut review)?, names });
            }
        }
        self.render_stale(snapshot, &scopes)?;

        let mut plans = BTreeMap::new();
        for scope in &scopes {
            let plan = self.plan(scope);
            self.describe(scope, &plan, &mut review)?;
            plans.insert(scope.shelf.branch.clone(), plan);
        }
        self.run_guards(&scopes, &plans, &mut review)?;
        review.rendered = self.renders.len();
        review.targets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Assessment { review, plans })
    }

    fn check_ownership(&mut self, shelf: &Shelf, review: &mut Review) -> Result<()> {
        let (ours, branch) = (self.session.remote.owner(), &shelf.branch);
        if self.options.overwrite_drift {
            return Ok(());
        }
        if let Some(damage) = &shelf.damage {
            let error =
                Error::new(Kind::Drift, format!("hydrant.lock was changed by hand on branch {branch}: {damage}"));
            review.fail(&error.hint("revert that commit, or write it afresh with `hydrant publish --overwrite-drift`"));
        }
        let Some(owner) = shelf.owner.as_ref().filter(|owner| **owner != ours) else { return Ok(()) };
        // A repository that was renamed still has the commits that it published.
        let last = shelf.ledger.seen.marks().pop().filter(|_| owner.config == ours.config);
        if last
            .zip(self.ancestry.as_mut())
            .map(|(mark, ancestry)| ancestry.relation(mark.source))
            .transpose()?
            .is_some_and(|it| it != Relation::Gone)
        {
            return Ok(());
        }
        Err(Error::usage(format!("the release on branch {branch} belongs to another config: {owner}"))
            .hint("give this config its own `release.branch` or `release.path`")
            .hint("if the config has only moved, take the release over with `hydrant publish --overwrite-drift`"))
    }

    fn commits_ahead(
        &mut self,
        shelf: &Shelf,
        names: &BTreeSet<&TargetName>,
        review: &mut Review,
    ) -> Result<BTreeSet<Oid>> {
        let Some(ancestry) = self.ancestry.as_mut().filter(|_| self.options.mode != Mode::Verify) else {
            return Ok(BTreeSet::new());
        };
        let mut ahead = shelf.ledger.seen.ahead(|commit| {
            let relation = ancestry.relation(commit)?;
            let warning =
                format!("{} was published, but has left the source branch: was that force-pushed?", commit.short());
            review
                .warnings
                .extend((relation == Relation::Gone && !review.warnings.contains(&warning)).then_some(warning));
            Ok(relation)
        })?;
        let is_superseded = |name: &&TargetName| shelf.ledger.left_alone(name, &ahead) == Some(Verdict::Superseded);
        // Someone who is still working wants to see their change, even from an older start.
        if self.options.mode == Mode::Preview
            && names.iter().any(is_superseded)
            && (!self.is_merged || self.has_local_changes()?)
        {
            review.warnings.push(
                "the release has newer commits than this checkout; `hydrant diff --base REV` shows only your changes"
                    .into(),
            );
            ahead.clear();
        }
        Ok(ahead)
    }

    fn has_local_changes(&self) -> Result<bool> {
        let project = &self.session.project;
        Ok(project.source.dirty()?.iter().any(|path| *path == project.config.file || project.is_within_apps(path)))
    }

    fn is_active(&self, scope: &Scope, name: &TargetName) -> bool {
        self.options.mode == Mode::Verify || scope.shelf.ledger.left_alone(name, &scope.ahead).is_none()
    }

    fn render_stale(&mut self, snapshot: &Snapshot, scopes: &[Scope]) -> Result<()> {
        let project = &self.session.project;
        let held = snapshot
            .shelves
            .values()
            .flat_map(|shelf| shelf.ledger.names().filter(|name| shelf.ledger.hold(name).is_some()));
        let generated = crate::delivery::targets(project, &held.collect::<Vec<_>>())?;
        let mut candidates: Vec<(&Target, &Shelf)> = Vec::new();
        for scope in scopes {
            let target =
                |name: &TargetName| generated.iter().find(|target| target.name == *name).or(project.target(name));
            let active = scope.names.iter().filter(|name| self.is_active(scope, name));
            candidates.extend(active.filter_map(|name| Some((target(name)?, scope.shelf))));
        }
        let trusts_memos = project.shared.trust_cache && self.options.mode != Mode::Verify;
        let is_stale =
            parallel::map(&candidates, self.renderer.jobs, |_, (target, shelf)| match self.renders.get(&target.name) {
                Some(render) => render.as_ref().is_ok_and(|render| !render.memo.is_for(target)),
                None => shelf
                    .memo(&target.name)
                    .filter(|_| trusts_memos)
                    .is_none_or(|memo| memo.staleness(target, &project.job(target)).is_some()),
            });
        let stale = candidates.iter().zip(is_stale).filter(|(_, is_stale)| *is_stale);
        let requests: Vec<_> = stale.map(|((target, shelf), _)| (*target, shelf.memo(&target.name))).collect();
        self.renders.extend(self.renderer.render(&requests));
        Ok(())
    }

    /// From this run's render, or else from the last one. `None` if it failed, or if the source lacks it.
    pub fn memo<'s>(&'s self, shelf: &'s Shelf, name: &TargetName) -> Option<&'s Memo> {
        self.session.project.target(name)?;
        self.renders
            .get(name)
            .map_or_else(|| shelf.memo(name), |render| render.as_ref().ok().map(|render| &render.memo))
    }

    fn has_failed(&self, name: &TargetName) -> bool {
        self.renders.get(name).is_some_and(Result::is_err)
    }

    fn plan(&self, scope: &Scope) -> Plan {
        let (options, ledger) = (self.options, &scope.shelf.ledger);
        // A target that failed is taken as unchanged, so that its drift is still reported.
        let tree = |name| {
            if self.has_failed(name) {
                ledger.published(name)
            } else {
                self.memo(scope.shelf, name).map(|memo| memo.tree)
            }
        };
        let wanted = scope.names.iter().map(|name| ((*name).clone(), tree(name))).collect();
        let Commit { oid: head, time, .. } = *self.head;
        let run = Run {
            selection: &options.selection,
            head,
            time,
            is_merged: self.is_merged,
            ahead: &scope.ahead,
            overwrite_drift: options.overwrite_drift,
        };
        plan(ledger, &run, &wanted)
    }

    fn describe(&self, scope: &Scope, plan: &Plan, review: &mut Review) -> Result<()> {
        let (remote, shelf) = (&self.session.remote, scope.shelf);
        let mut history = History::new(remote, shelf);
        for (name, verdict) in &plan.verdicts {
            let memo = self.memo(shelf, name).filter(|_| self.is_active(scope, name));
            memo.iter().for_each(|memo| review.add_alarms(&self.policy, name, memo));
            let wanted = memo.map(|memo| memo.tree);
            match self.renders.get(name).filter(|_| self.is_active(scope, name)) {
                Some(Err(error)) => review.fail(error),
                Some(Ok(render)) if wanted != shelf.ledger.folder(name) => {
                    for content in render.folder.files().values() {
                        remote.store.put_blob(content);
                    }
                    remote.store.put_tree(render.folder.tree());
                }
                _ => {}
            }
            let before = match verdict {
                Verdict::Unchanged => {
                    review.unchanged += usize::from(!self.has_failed(name));
                    continue;
                }
                Verdict::Superseded => {
                    review.superseded.push(name.clone());
                    continue;
                }
                Verdict::Held => {
                    review
                        .held
                        .extend(shelf.ledger.hold(name).map(|hold| Held { name: name.clone(), hold: hold.clone() }));
                    if self.options.mode != Mode::Verify {
                        continue;
                    }
                    shelf.item(name)
                }
                Verdict::Drifted => {
                    review.drift.push(drift::explain(
                        remote,
                        &mut history,
                        shelf,
                        name,
                        self.session.project.target(name),
                        wanted,
                    )?);
                    // What the source changes is shown apart from the drift.
                    let Some(published) = shelf.ledger.published(name).filter(|tree| remote.store.has(*tree)) else {
                        continue;
                    };
                    Some(TreeEntry::folder(published))
                }
                Verdict::Update(_) => {
                    if shelf.ledger.has_drifted(name) {
                        review.warnings.push(format!("the changes made by hand to {name} are discarded"));
                    }
                    shelf.item(name)
                }
            };
            if before.map(|entry| entry.oid) != wanted && !self.has_failed(name) {
                self.describe_change(name, before, memo, review)?;
            }
        }
        Ok(())
    }

    fn describe_change(
        &self,
        name: &TargetName,
        before: Option<TreeEntry>,
        memo: Option<&Memo>,
        review: &mut Review,
    ) -> Result<()> {
        let change = Change::between(before.is_some(), memo.is_some());
        match memo.filter(|_| change == Change::Added && !self.options.is_detailed) {
            Some(memo) => {
                let resources = memo.inventory.ids().map(|id| ResourceDiff::bare(id.clone(), change)).collect();
                review.targets.push(TargetDiff {
                    name: name.clone(),
                    change,
                    diff: FolderDiff { resources, files: Vec::new() },
                });
            }
            None => {
                let comparison = self.session.remote.compare(before, memo.map(|memo| TreeEntry::folder(memo.tree)))?;
                review.add_change(&self.policy, name, change, &comparison);
            }
        }
        Ok(())
    }

    /// These guards also see the targets that are skipped, held or not selected.
    fn run_guards(&self, scopes: &[Scope], plans: &BTreeMap<String, Plan>, review: &mut Review) -> Result<()> {
        let (project, selection) = (&self.session.project, &self.options.selection);
        let (mut before, mut current, mut removed) =
            (BTreeMap::<_, Cow<Inventory>>::new(), Vec::new(), BTreeSet::new());
        for scope in scopes {
            let (shelf, envs) = (scope.shelf, scope.names.iter().map(|name| name.env()).collect::<BTreeSet<_>>());
            let is_ours = |name: &&TargetName| shelf.ledger.entries.contains_key(*name) || scope.names.contains(name);
            for name in shelf.ledger.folders.keys().filter(|name| envs.contains(name.env())).filter(is_ours) {
                let fresh = self.memo(shelf, name).filter(|memo| Some(memo.tree) == shelf.ledger.folder(name));
                let known = fresh
                    .or(shelf.memo(name).filter(|_| project.shared.trust_cache))
                    .map(|memo| Ok(Cow::Borrowed(&memo.inventory)));
                before.insert(
                    name,
                    known.unwrap_or_else(|| self.session.remote.inventory(shelf.item(name)).map(Cow::Owned))?,
                );
            }
            let active = scope.names.iter().filter(|name| shelf.ledger.left_alone(name, &scope.ahead).is_none());
            current.extend(active.filter_map(|name| Some((*name, self.memo(shelf, name)?))));
            removed.extend(
                plans[&shelf.branch]
                    .verdicts
                    .iter()
                    .filter(|(_, verdict)| **verdict == Verdict::Update(None))
                    .map(|(name, _)| name),
            );
        }
        let before: Inventories = before.iter().map(|(name, inventory)| (*name, inventory.as_ref())).collect();
        let mut after: Inventories =
            before.iter().filter(|(name, _)| !removed.contains(*name)).map(|(name, it)| (*name, *it)).collect();
        after.extend(current.iter().map(|(name, memo)| (*name, &memo.inventory)));
        if !current.is_empty() {
            review.findings.extend(self.policy.survey(&after, selection));
        }
        if !self.options.allow_deletes && self.options.mode != Mode::Verify && !review.targets.is_empty() {
            review.findings.extend(self.policy.deletions(&before, &after));
        }
        if current.len() == project.targets.len() {
            review.add_unclaimed(&self.policy, current.iter().map(|(_, memo)| *memo))?;
        }
        Ok(())
    }
}

impl Session {
    /// Writes nothing to the remote.
    pub fn review(&self, snapshot: &mut Snapshot, renderer: Renderer, options: &Options) -> Result<Review> {
        let head = self.project.source.repo()?.head_commit()?;
        Ok(Assessor::new(self, renderer, options, &head)?.assess(snapshot)?.review)
    }
}
