"""Learning, editing, undoing, importing and restoring a project's rules. Each change is a new version."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from engine import pipeline
from engine.data.table_names import require_order
from engine.errors import KatmatchError
from engine.io.writing import write_atomically
from engine.learning.learner import LearnOptions
from engine.rules.differences import differences
from engine.rules.document import Approval, RuleSet, Weights
from engine.rules.files import find_weights, from_users_file, weights_of
from store import versions
from store.project import Project
from store.versions import Version
from ui.workflow.data import uploads
from ui.workflow.data.hif_job import hif_wanted
from ui.workflow.data.preparation import start_preparing
from ui.workflow.label.book import label_book
from ui.workflow.users import User
from ui.workflow.workspace import Workspace, open_workspace


@dataclass
class Desk:
    """One person's work on a project's rules."""

    project: Project
    user: User
    seen: int | None = None
    """The version on their screen. A change is refused if someone else has moved on from it."""

    def open(self) -> Version | None:
        head = versions.head(self.project)
        self.seen = head.id if head else None
        return head

    def shown(self) -> Version | None:
        """The version to draw. It does not follow other people's changes, so nobody acts on rules unseen."""
        return self.open() if self.seen is None else self.version

    def overtaken(self) -> tuple[str, Version] | None:
        """Who has moved on from the version on the screen, and to which."""
        head = versions.head(self.project)
        return (versions.moves(self.project)[-1].author, head) if head and head.id != self.seen else None

    @property
    def version(self) -> Version:
        assert self.seen is not None
        return versions.version(self.project, self.seen)

    def save(self, rule_set: RuleSet, kind: versions.Kind, note: str) -> None:
        self.seen = versions.save(self.project, self.user.name, self.seen, rule_set, kind, note)


def offered_hif(workspace: Workspace) -> Weights | None:
    """The HIF model whose measures the next induction is offered: one trained for these tables, unless switched off."""
    trained = workspace.project.setting("hif_model")
    usable = trained and trained["setup"] == workspace.setup.key and hif_wanted(workspace.project)
    return Weights(**trained["weights"]) if usable else None


def learn(desk: Desk, workspace: Workspace, options: LearnOptions = LearnOptions(), compare: bool = False) -> None:
    """New rules replace learned ones that nobody has touched. Beside an expert's work they are only a proposal."""
    weights, labels = offered_hif(workspace), label_book(workspace).training
    meanings = workspace.meanings(weights) if weights else None
    rule_set = pipeline.learn(workspace.prepared, workspace.pool, labels, options, meanings)
    head, note = desk.open(), f"Learned from {len(labels):,} labels."
    if head and head.rule_set.table_count == rule_set.table_count:
        rule_set = rule_set.changed(survivors=head.rule_set.survivors)
    untouched = head is None or (head.kind == "learned" and not standing(desk.project, head.rule_set))
    if head and untouched and not compare and head.rule_set == rule_set:
        return
    if head is None or not workspace.suits(head.rule_set) or (untouched and not compare):
        if not untouched:
            desk.user.require_expert("replace rules that an expert has worked on")
        desk.save(rule_set, "learned", note)
    else:
        id = versions.save(desk.project, desk.user.name, head.id, rule_set, "proposed", note)
        desk.project.save_settings(proposal=id)


def standing(project: Project, rule_set: RuleSet) -> dict[str, Approval]:
    """By rule id, the latest judgement of exactly that rule. A rule that has been changed since has none."""
    latest = {_judged(project, version, approval): approval for version, approval in versions.approvals(project)}
    digests = {rule.id: rule_set.rule_digest(rule) for rule in rule_set.rules} if latest else {}
    return {
        id: latest[digest].model_copy(update={"rule": id, "digest": digest})
        for id, digest in digests.items()
        if digest in latest
    }


@lru_cache(maxsize=1024)
def _judged(project: Project, version: int, approval: Approval) -> str | None:
    """The digest of the rule that was judged, in today's format. The stored one is in that of its time."""
    rule_set = versions.version(project, version).rule_set
    return next((rule_set.rule_digest(rule) for rule in rule_set.rules if rule.id == approval.rule), None)


def proposal(project: Project) -> Version | None:
    id = project.setting("proposal")
    return versions.version(project, id) if id else None


def settle_proposal(desk: Desk, proposed: Version, adopt: bool) -> None:
    """`proposed` is the one on the screen. Adopting takes its tree, and keeps the expert's always and never rules."""
    desk.user.require_expert("choose between drafts")
    if (waiting := proposal(desk.project)) != proposed:
        what = f"{waiting.author} has learned another draft" if waiting else "Someone has settled that draft"
        raise KatmatchError(f"{what} meanwhile, so nothing was changed. Look at the page again.")
    if adopt:
        desk.save(
            merged(desk.version.rule_set, proposed.rule_set), "restored", f"Took the tree of version {proposed.id}."
        )
    desk.project.save_settings(proposal=None)


def merged(current: RuleSet, proposed: RuleSet) -> RuleSet:
    if (current.task, current.attributes) != (proposed.task, proposed.attributes):
        return proposed
    rules = current.expert_rules + proposed.rules
    kept = {"linkage": current.linkage, "survivors": current.survivors, "hif": proposed.hif or current.hif}
    return _with_needed_hif(proposed.edited(rules=rules, **kept))


def edit(desk: Desk, rule_set: RuleSet) -> None:
    """`rule_set` is the version on the desk, changed."""
    desk.user.require_expert("edit rules")
    if not rule_set.measures:
        raise KatmatchError("That would leave the rules without any condition, so every pair would get one verdict.")
    if changes := differences(desk.version.rule_set, rule_set):
        desk.save(_with_needed_hif(rule_set.edited()), "edited", " ".join(changes))


def _with_needed_hif(rule_set: RuleSet) -> RuleSet:
    return rule_set if rule_set.uses_hif else rule_set.changed(hif=None)


def neighbours(desk: Desk) -> tuple[int | None, int | None]:
    """The versions that undo and redo lead to. They pass only through one's own changes, and never an approval."""
    version, following = desk.version, versions.successor(desk.project, desk.version.id)
    back = version.parent if version.author == desk.user.name and version.kind != "approved" else None
    return back, following.id if following and following.author == desk.user.name else None


def go_to(desk: Desk, id: int) -> None:
    desk.user.require_expert("undo and redo changes to rules")
    if id not in neighbours(desk):
        raise KatmatchError("Undo and Redo pass only through your own changes. Restore a version under “History”.")
    versions.move_head(desk.project, desk.user.name, desk.version.id, id)
    desk.seen = id


def chronicle(project: Project) -> list[tuple[int, str, str, datetime, str]]:
    """Every version, undo and redo, newest first: the version that it led to, what, by whom, when, and a note."""
    rows: list[tuple[int, str, str, datetime, str]] = [
        (one.id, one.kind, one.author, one.at, one.note) for one in versions.history(project)
    ]
    for move in versions.moves(project):
        if move.revisit and move.before:
            what, note = ("undo", "Undid") if move.version < move.before else ("redo", "Redid")
            rows.append((move.version, what, move.author, move.at, f"{note} version {max(move.version, move.before)}."))
    return sorted(rows, key=lambda row: row[3], reverse=True)


def renew(desk: Desk, approved: Version) -> None:
    """Rules approved under earlier semantics become a draft, to be checked and approved again."""
    desk.user.require_expert("start a draft")
    desk.save(approved.rule_set.edited(), "restored", f"Took up version {approved.id} to check it again.")


def on_changed_columns(workspace: Workspace, rule_set: RuleSet) -> RuleSet | None:
    """The same rules for the project's attributes, if those have the same names, however they are read and cleaned."""
    ours, theirs = ({one.name for one in some} for some in (workspace.records.attributes, rule_set.attributes))
    if ours != theirs or rule_set.uses_hif or rule_set.table_count != len(workspace.records.tables):
        return None
    moved = rule_set.edited(attributes=workspace.records.attributes, reading=workspace.records.reading)
    return moved if workspace.suits(moved) else None


def restore(desk: Desk, old: Version) -> None:
    desk.user.require_expert("restore a version")
    desk.save(old.rule_set.edited(), "restored", f"Restored version {old.id}.")


def import_rules(desk: Desk, files: dict[str, bytes]) -> None:
    """`files` are a rule set's JSON and, if it uses HIF, its weights. It becomes a draft."""
    desk.user.require_expert("import rules")
    documents = [name for name in files if not name.endswith(".safetensors")]
    if len(documents) != 1:
        raise KatmatchError("Choose one rule-set JSON file, with its .safetensors file if it has one.")
    rule_set = from_users_file(files[documents[0]], documents[0])
    if rule_set.uses_hif:
        models = desk.project.subfolder("models")
        for content in files.values():
            if rule_set.hif and weights_of(content).sha256 == rule_set.hif.sha256:
                write_atomically(models / rule_set.hif.file, content)
        find_weights(rule_set.hif, models)
    setup = _setup_for(desk.project, rule_set)
    worded = tuple(rule.model_copy(update={"text": rule.sentence}) for rule in rule_set.rules)
    desk.save(_with_needed_hif(rule_set.edited(rules=worded)), "imported", f"Imported from {documents[0]}.")
    _take_up(desk, setup)


def use_pairing(desk: Desk, rule_set: RuleSet) -> None:
    """Pairs the project's columns, and marks its tables, as the rules do."""
    _take_up(desk, _setup_for(desk.project, rule_set))


def _take_up(desk: Desk, setup: uploads.Setup) -> None:
    uploads.save_uploads(desk.project, setup.uploads)
    start_preparing(desk.project, desk.user, setup)


def _setup_for(project: Project, rule_set: RuleSet) -> uploads.Setup:
    setup = uploads.current_setup(project)
    if setup is None:
        raise KatmatchError("Upload the tables first, on the Data page.")
    pipeline.require_task(rule_set, len(setup.uploads))
    if rule_set.task == "combine":
        require_order([one.name or "" for one in rule_set.reading], [one.table_name for one in setup.uploads])
        marked = zip(setup.uploads, rule_set.limited, strict=True)
        setup = replace(setup, uploads=tuple(one.changed(no_duplicates=mark) for one, mark in marked))
    uploads.require_columns(project, setup.uploads, rule_set.attributes)
    if (workspace := open_workspace(project)) and workspace.suits(rule_set):
        return setup
    return replace(setup, attributes=rule_set.attributes, candidates=rule_set.candidates)
