"""The weighted columns: what they are, and changing them."""

import streamlit as st

from engine.measures.catalogue import HEAVIEST_ALLOWED
from engine.rules import edits
from engine.rules.glossary import weights_note
from ui.screens.parts import act, text
from ui.screens.rules.bench import Bench


def show(bench: Bench) -> None:
    rule_set = bench.rule_set
    if not rule_set.weights:
        return
    keys = {one.name: f"weight-{bench.version.id}-{place}" for place, one in enumerate(rule_set.attributes)}

    def save() -> None:
        bench.edit(edits.set_weights, {name: st.session_state[key] for name, key in keys.items()})

    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center", key="weights"):
        text(weights_note(rule_set))
        menu = st.popover("Change the weights", key="change-weights", on_change="rerun", disabled=bench.locked)
        if menu.open:
            with menu, st.form("weights-form", border=False):
                for place, (name, key) in enumerate(keys.items(), start=1):
                    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                        text(name)
                        weight, label = rule_set.weights.get(name, 0), f"Weight of column {place}"
                        st.number_input(
                            label, 0, HEAVIEST_ALLOWED, weight, key=key, label_visibility="collapsed", width=130
                        )
                st.form_submit_button("Use these weights", type="primary", on_click=act(save))
