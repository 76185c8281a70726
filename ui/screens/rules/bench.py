"""What every part of the Rules page works with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine.data.labels import Labels
from engine.rules.document import RuleSet
from engine.rules.evaluator import Decisions
from store.versions import Version
from ui.screens.session import Visit
from ui.workflow.label.book import label_book
from ui.workflow.rules import drafts
from ui.workflow.workspace import Workspace


@dataclass(frozen=True)
class Bench:
    visit: Visit
    workspace: Workspace
    version: Version

    @property
    def rule_set(self) -> RuleSet:
        return self.version.rule_set

    @cached_property
    def desk(self) -> drafts.Desk:
        return self.visit.desk

    @property
    def decisions(self) -> Decisions:
        return self.workspace.decisions(self.rule_set)

    @cached_property
    def labels(self) -> Labels:
        return label_book(self.workspace).training

    @property
    def locked(self) -> bool:
        return not self.visit.user.is_expert

    def edit(self, change: Callable[..., RuleSet], *arguments: Any) -> None:
        """Saves what one of `engine.rules.editing`'s functions makes of the rules on the screen."""
        drafts.edit(self.desk, change(self.rule_set, *arguments))
