"""HIF's and KAER's loading, in a fresh process, against a local stand-in for Hugging Face."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from engine.kaer.settings import SMALL_ENCODER
from tests.conftest import ROOT
from tests.engine.kaer.tiny import tiny_encoder

COMMIT = "1" * 40
LOADER = """
import json, sys, time
import transformers
from huggingface_hub import constants
from engine.errors import KatmatchError
from engine.hif import pretrained as hif
from engine.kaer import pretrained as kaer

time.sleep = lambda seconds: None  # Between the library's tries.
said = {}
for model in sys.argv[1:]:
    constants.HF_HUB_DOWNLOAD_TIMEOUT = constants.HF_HUB_ETAG_TIMEOUT = 0.1 if model in ("silent", "stalling") else 10
    for part, load in (
        ("kaer", lambda name: kaer.load_pretrained(transformers.AutoModel, name)),
        ("hif", lambda name: hif.load_pretrained(name, 8)),
    ):
        try:
            said[f"{part} {model}"] = load(f"{part}/{model}") and "loaded"
        except KatmatchError as error:
            said[f"{part} {model}"] = str(error)
print(json.dumps(said))
"""
OUTCOMES = {
    "sound": "loaded",
    "refused": "Hugging Face refused it",
    "silent": "needs a network connection",
    "stalling": "needs a network connection",
    "dropped": "needs a network connection",
    "garbled": "If its download is damaged, delete it",
    "pickled": "safetensors",
}


class Hub(BaseHTTPRequestHandler):
    """A model's name says how its download goes."""

    def do_GET(self):
        self.server.seen.append((self.command, self.path, self.headers["User-Agent"]))
        path = self.path.split("?")[0]
        model, file = path.removeprefix("/api/models").split("/")[2], path.split("/")[-1]
        if model == "silent":
            return self.server.ended.wait()
        if model == "refused":
            return self.reply(403)
        if path.startswith("/api/"):
            about = [] if "/tree/" in path else {"id": model, "sha": COMMIT, "siblings": []}
            return self.reply(200, json.dumps(about).encode())
        weights = file == "model.safetensors"
        if not (self.server.folder / file).exists() or (weights and model == "pickled"):
            return self.reply(404)
        content = (self.server.folder / file).read_bytes()
        if weights and model == "garbled":
            content = b"<html>Blocked</html>"
        self.reply(200, content, whole=not (weights and model in ("dropped", "stalling")))
        if weights and model == "stalling" and self.command == "GET":
            self.server.ended.wait()
        return None

    do_HEAD = do_GET

    def do_CONNECT(self):
        self.server.seen.append((self.command, self.path, ""))
        self.reply(403)

    def reply(self, status, content=b"", whole=True):
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        if status == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content if whole else content[:100])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.seen, hub.ended, hub.folder = [], threading.Event(), Path(tiny_encoder(SMALL_ENCODER, folder / "model"))
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "DISABLE_"))}
        address = f"http://127.0.0.1:{hub.server_port}"
        environment |= {"HF_ENDPOINT": address, "HF_HOME": folder}
        # Whatever is meant for another host ends here too.
        environment |= {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", LOADER, *OUTCOMES]
        try:
            done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
        finally:
            hub.ended.set()
            hub.shutdown()
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), hub.seen


def test_each_download_loads_or_ends_with_its_cause(run):
    said, _ = run
    assert len(said) == 2 * len(OUTCOMES)
    assert {case: words for case, words in said.items() if OUTCOMES[case.split()[1]] not in words} == {}


def test_nothing_is_told_and_no_conversion_is_sought(run):
    _, seen = run
    assert [agent for _, _, agent in seen if "torch" in agent or "session_id" in agent] == []
    assert [
        path for method, path, _ in seen if method == "CONNECT" or "discussions" in path or "/commits" in path
    ] == []
