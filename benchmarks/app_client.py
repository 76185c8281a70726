"""A real server on loopback, and people who use it through its WebSocket as a browser does, at far less cost."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from store import jobs
from store.project import Project
from ui.workflow.projects import lifecycle
from ui.workflow.users import User


@contextmanager
def running_server() -> Iterator[tuple["subprocess.Popen[bytes]", int]]:
    """The process and its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "ui", "serve", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline(), "The server did not start."
            yield process, port
        finally:
            process.kill()


def prepared_sample(number: int) -> Project:
    project = lifecycle.load_sample(User("Setup"), lifecycle.SAMPLES[number])
    project.save_settings(hif_wanted=False)
    assert finished_job(project).status == "done"
    return project


def finished_job(project: Project) -> jobs.Job:
    while (job := jobs.latest_job(project, "prepare")) and job.status == "running":
        time.sleep(0.02)
    assert job
    return job


class Person:
    """One browser tab. Each call returns when the server has drawn the whole page, which acknowledges the action."""

    def __init__(self, port: int, project: Project, name: str, page: str) -> None:
        self.name, self._page, self._query = name, page, urlencode({"project": project.key, "name": name})
        address = f"ws://127.0.0.1:{port}/_stcore/stream"
        self._socket = connect(address, proxy=None, max_size=None, open_timeout=60).__enter__()
        self._tab: list[WidgetState] = []
        self._run()

    def open_tab(self, name: str) -> None:
        self._tab = [WidgetState(id=self._tabs, string_value=name)]
        self._run()

    def click(self, label: str, typed: str | None = None) -> None:
        """The first button with this label. `typed` goes in the page's first text box."""
        text = [WidgetState(id=self._box, string_value=typed)] if typed else []
        self._run(*text, WidgetState(id=self._buttons[label], trigger_value=True))

    @property
    def pair(self) -> tuple[str, str]:
        left, right = re.findall(r"<th>[^<]*\.csv: ([^<]*)</th>", self.html)[:2]
        return left, right

    def close(self) -> None:
        self._socket.close()

    def _run(self, *states: WidgetState) -> None:
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self._page, self._query
        request.rerun_script.widget_states.widgets.extend([*self._tab, *states])
        self._socket.send(request.SerializeToString())
        self.html, self._tabs, self._box = "", "", ""
        self._buttons: dict[str, str] = {}
        while True:
            message = ForwardMsg.FromString(self._socket.recv(120, decode=False))
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                break
            element = message.delta.new_element
            assert not element.HasField("exception"), f"{self.name} met an exception."
            self.html += element.html.body
            self._tabs = self._tabs or message.delta.add_block.tab_container.id
            self._buttons.setdefault(element.button.label, element.button.id)
            self._box = self._box or element.text_input.id
        assert 'role="alert"' not in self.html, self.html
