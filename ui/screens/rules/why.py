"""Why any two records do or do not match."""

import streamlit as st

from engine.data.pairs import Pairs
from engine.rules.document import RuleSet
from ui.screens.pair_view import label_buttons, show_pair
from ui.screens.parts import choose, notice
from ui.screens.reasons import show_fate, show_way
from ui.workflow.results import tables
from ui.workflow.workspace import Workspace


def show(workspace: Workspace, rule_set: RuleSet) -> None:
    chosen = []
    for side, (column, name) in enumerate(zip(st.columns(2), ("first", "second"), strict=True)):
        with column:
            query = st.text_input(f"Find the {name} record", placeholder="An id, or some of its words")
            if found := tables.find_records(workspace.records, side, query):
                chosen.append(choose(f"The {name} record", found, label_visibility="collapsed"))
            else:
                st.caption("No record has that.")
    if len(set(chosen)) < 2:
        notice("Choose two different records.")
        return
    pair = Pairs.of(chosen[:1], chosen[1:])
    show_fate(workspace, rule_set, pair, with_clusters=True)
    show_pair(workspace, pair)
    show_way(workspace, rule_set, pair, every_column=True)
    label_buttons(workspace, pair, "why")
