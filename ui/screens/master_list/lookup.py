"""The Look up tab: is this record already in the list?"""

import numpy as np
import streamlit as st
from markupsafe import Markup

from engine.entities.lookup import BY_PARTNERS
from engine.entities.master_list import MasterList
from engine.entities.outcome import Outcome
from engine.rules.document import RuleSet
from engine.rules.wording import amount, counted, rule_name
from store.versions import Version
from ui.screens.master_list.cluster_view import record_cells, show_rows
from ui.screens.parts import notice, plain_label, text
from ui.screens.reasons import badge
from ui.workflow.results import deliveries
from ui.workflow.results.clusters import origins
from ui.workflow.results.lookup import Hit, look_up
from ui.workflow.workspace import Workspace

_MOST_SHOWN = 50
_HINTS = {"date": "2024-01-31", "amount": "1234.50", "place": "51.507, -0.128"}


def show(workspace: Workspace, version: Version, outcome: Outcome) -> None:
    st.caption("Type what you know of one record. The rules decide as they would in a run. Nothing typed is kept.")
    typed = {}
    with st.form("look-up", border=False):
        with st.container(horizontal=True):
            for place, attribute in enumerate(workspace.records.attributes):
                with st.container(width=470 if attribute.is_prose else 230, gap="xxsmall"):
                    text(attribute.name)
                    typed[attribute.name] = st.text_input(
                        plain_label(attribute.name),
                        key=f"look-up-{place}",
                        placeholder=_HINTS.get(attribute.kind),
                        autocomplete="off",
                        label_visibility="collapsed",
                    )
        asked = st.form_submit_button("Look up", type="primary", icon=":material/search:")
    if asked:
        with st.spinner("Looking. The first time, the tables are indexed"):
            hits = look_up(workspace, version.rule_set, typed)
            master = deliveries.master_list(workspace, version, outcome)
        _answer(master, version.rule_set, hits)


def _answer(master: MasterList, rule_set: RuleSet, hits: list[Hit]) -> None:
    if matched := [hit.record for hit in hits if hit.verdict == "match"]:
        clusters = counted(master.lineage.ids[matched].n_unique(), "cluster")
        notice(f"Already in the list: it matches {counted(len(matched), 'record')} in {clusters}.", "good")
    elif hits and hits[0].verdict == "review":
        notice("Perhaps in the list: the rules leave it to a person.", "warning")
    else:
        notice("No record matches. These come closest." if hits else "No record matches, or even resembles it.")
    if not (hits := hits[:_MOST_SHOWN]):
        return
    rules, positions = {rule.id: rule for rule in rule_set.rules}, np.array([hit.record for hit in hits])
    row = Markup("<tr><td>{}</td><td>{}</td><th>{}<small>{}</small></th>{}</tr>")
    verdicts = (
        "No match: a better partner comes first" if one.rule == BY_PARTNERS else badge(rules[one.rule]) for one in hits
    )
    scores = (amount(rule_set.scored_by, hit.score) for hit in hits)
    about = origins(master.records, positions), master.lineage.ids[positions], record_cells(master, positions)
    show_rows(
        ["Verdict", "Score", "Record and cluster", *master.merger.columns],
        list(map(row.format, verdicts, scores, *about)),
    )
    for id in dict.fromkeys(hit.rule for hit in hits if hit.rule in rules and rules[hit.rule].steps):
        text(f"{rule_name(id)}: {rules[id].sentence}", quiet=True)
