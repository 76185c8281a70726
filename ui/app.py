"""The Streamlit script: the frame around every page."""

from importlib.resources import files

import streamlit as st

from ui.screens import compare, data, label, projects, results, rules, session
from ui.screens.frame import show_messages
from ui.screens.parts import guarded, script

st.set_page_config("Katmatch", str(files("assets") / "icon.svg"), layout="wide")
st.logo(str(files("assets") / "logo.svg"), size="large")
st.html(f"<style>{(files('ui.screens') / 'style.css').read_text(encoding='utf-8')}</style>")

visit = session.begin()
visit.pages = {
    title: st.Page(show, title=title, icon=f":material/{icon}:", url_path=title.lower())
    for title, icon, show in (
        ("Projects", "folder_open", projects.show),
        ("Data", "table", data.show),
        ("Label", "rule", label.show),
        ("Rules", "account_tree", rules.show),
        ("Compare", "compare_arrows", compare.show),
        ("Results", "download", results.show),
    )
}
page = st.navigation(list(visit.pages.values()), position="top")
if destination := visit.destination:
    visit.destination = None
    visit.lead_to(destination)
visit.arrive(page.title)
script((files("ui.screens") / "page.js").read_text(encoding="utf-8") + session.remembering(visit))
show_messages(visit)
with guarded():
    page.run()
