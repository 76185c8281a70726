"""The table of points: what it is, and changing it."""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from engine.measures.catalogue import Row
from engine.rules import edits, wording
from ui.screens.parts import act, html, text
from ui.screens.rules.bench import Bench


def show(bench: Bench) -> None:
    if not (table := bench.rule_set.points):
        return
    with st.container(border=True, key="points"):
        with st.container(horizontal=True, vertical_alignment="center"):
            text("Points: each column earns those of the best step that it reaches. An empty one earns none.")
            editing = st.toggle("Change the points", key=f"points-{bench.version.id}", disabled=bench.locked)
        if editing:
            _editor(bench, table)
        else:
            html('<table class="km-pair small">{}</table>', Markup().join(map(_line, table)))


def _line(row: Row) -> Markup:
    steps = (Markup("{} <b>{:+d}</b>").format(*step) for step in reversed(wording.points_steps(row)))
    return Markup("<tr><th>{}</th><td>{}</td></tr>").format(wording.points_subject(row), Markup(" · ").join(steps))


def _editor(bench: Bench, table: tuple[Row, ...]) -> None:
    keys = [[f"points-{bench.version.id}-{n}-{step}" for step in range(len(row.points))] for n, row in enumerate(table)]

    def save() -> None:
        typed = (tuple(st.session_state[key] for key in own) for own in keys)
        bench.edit(edits.set_points, [replace(row, points=own) for row, own in zip(table, typed, strict=True)])

    with st.form("points-form", border=False):
        for row, own in zip(table, keys, strict=True):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                with st.container(width=200):
                    text(wording.points_subject(row))
                for (step, earned), key in reversed(list(zip(wording.points_steps(row), own, strict=True))):
                    st.number_input(step, -999, 999, earned, key=key, width=150)
        st.form_submit_button("Use these points", type="primary", on_click=act(save))
