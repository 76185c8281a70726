"""What every part of the Rules page works with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from engine.data.labels import Labels
from engine.errors import KatmatchError
from engine.rules.document import RuleSet
from engine.rules.evaluator import Decisions
from store.versions import Version
from ui.screens.parts import act
from ui.screens.session import Visit
from ui.workflow.label.book import label_book
from ui.workflow.rules import drafts
from ui.workflow.workspace import Workspace


@dataclass(frozen=True)
class Bench:
    visit: Visit
    workspace: Workspace
    desk: drafts.Desk
    version: Version

    @property
    def rule_set(self) -> RuleSet:
        return self.version.rule_set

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
        """Saves what one of `engine.rules.edits` makes of the rules, on top of an own edit that is not drawn yet."""
        rule_set = self.desk.version.rule_set
        if _ids(rule_set) != _ids(self.rule_set):
            raise KatmatchError("Your last change was not on the screen yet, so this one was not saved. Make it again.")
        changed = change(rule_set, *arguments)
        self.workspace.decisions(changed)  # An always rule that would join an absurd number of pairs is refused here.
        drafts.edit(self.desk, changed)

    def button(self, label: str, key: str, action: Callable[..., object], *arguments: Any, **look: Any) -> None:
        """An expert's button. It belongs to this version, so a late press cannot reach the next."""
        look["disabled"] = self.locked or look.get("disabled", False)
        st.button(label, f"{key}-of-{self.version.id}", on_click=act(action, *arguments), **look)


def _ids(rule_set: RuleSet) -> dict[str, str]:
    return {path: rule.id for path, rule in rule_set.leaf_rules.items()}
