"""The manual's commands and examples run, and its generated pages and links are current."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

from docs.generate import pages
from engine.rules.files import from_json
from tests.browser.driver import COMMAND
from tests.conftest import ROOT, SAMPLES, katmatch
from ui.cli import app

PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / "docs" / page], re.DOTALL)
    assert found
    return found


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLES / "products", tmp_path / "products")


def test_the_commands_run(folder):
    for line in "".join(blocks("command-line.md", "sh")).splitlines():
        done = katmatch(*shlex.split(line)[1:], cwd=folder)
        assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("precision 0.9") or done.stdout.startswith("precision 1.0")


def test_the_commands_for_many_tables_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(SAMPLES / "systems", tmp_path / "systems"))
    for line in "".join(blocks("many-tables.md", "sh")).splitlines():
        app(shlex.split(line)[1:], standalone_mode=False)
    assert float(capsys.readouterr().out.split()[-1]) > 0.95


def test_the_commands_for_a_master_list_run(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES / "systems", tmp_path / "systems"))
    for line in "".join(blocks("master-list.md", "sh")).splitlines():
        if line.startswith("katmatch"):
            app(shlex.split(line)[1:], standalone_mode=False)
        else:
            subprocess.run(line, shell=True, check=True)
    assert {"new", "gone"} <= {line.split(",")[0] for line in Path("changes.csv").read_text().splitlines()}
    assert Path("answers.csv").read_text().splitlines()[1].startswith("1,C1576,")


def test_the_python_example_runs(folder):
    python = Path(COMMAND[0]).with_name("python")
    done = subprocess.run(
        [python, "-c", *["\n".join(blocks("python.md", "python"))]], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Match if" in done.stdout
    assert float(done.stdout.split()[-1]) > 0.95


def test_the_example_rule_set_is_valid_and_worded_as_we_would():
    rule_set = from_json(*blocks("rule-set.md", "json"), "the example")
    assert [rule.text for rule in rule_set.rules] == [rule.sentence for rule in rule_set.rules]


def test_generated_pages_are_current():
    for path, content in pages().items():
        assert path.read_text(encoding="utf-8") == content, "run python docs/generate.py"


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


@pytest.mark.parametrize("command", [*commands(typer.main.get_command(app))], ids=lambda command: command.name)
def test_every_command_has_an_example_and_every_option_is_documented(command):
    assert "katmatch " in command.help
    manual = set(re.findall(r"--[a-z][a-z-]*", "".join(PAGES.values())))
    options = [[*one.opts, *one.secondary_opts] for one in command.params if one.opts[0].startswith("--")]
    assert [names for names in options if not any(name in manual for name in names)] == []


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page)}


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists() and (not anchor or anchor in anchors(PAGES[target])), f"{path.name}: {file}#{anchor}"
