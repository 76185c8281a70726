"""The client against a local server that follows the API's documented replies, limits and errors."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import polars as pl
import pytest

from engine.cleaning.records import line_up
from engine.data.table import ReadOptions
from engine.errors import KatmatchError
from engine.kaer.knowledge import wikidata
from engine.kaer.knowledge.augment import Augmenter, Knowledge
from engine.kaer.knowledge.wikidata import Wikidata, WikidataAccess
from engine.kaer.serialise import serialise
from engine.kaer.settings import silent
from engine.schema.column_pairing import pair_columns
from engine.schema.tables import make_table


def claim(item, rank="normal"):
    value = {"snaktype": "value", "datavalue": {"value": {"id": item}}} if item else {"snaktype": "somevalue"}
    return {"mainsnak": {"property": "P31", **value}, "rank": rank}


ITEMS = {
    "Q1": ("Queen Latifah", [claim("Q5")]),
    "Q2": ("Queen", [claim("Q5", "deprecated"), claim(None), claim("Q6")]),
    "Q3": ("David Bowie", [claim("Q6"), claim("Q5", "preferred")]),
    "Q4": ("Mercury", [claim("Q4167410")]),
    "Q5": ("human", []),
    "Q6": ("musical group", []),
    "Q4167410": ("Wikimedia disambiguation page", []),
    **{f"Q{100 + number}": (f"Band {number}", [claim("Q6")]) for number in range(60)},
}


def answer(query):
    if query["action"] == "wbsearchentities":
        hits = [(id, label) for id, (label, _) in ITEMS.items() if label.lower().startswith(query["search"].lower())]
        found = [{"id": id, "label": label, "match": {"type": "label", "text": label}} for id, label in hits]
        return {"searchinfo": {"search": query["search"]}, "search": found[: int(query["limit"])], "success": 1}
    if len(ids := query["ids"].split("|")) > 50:
        return {"error": {"code": "toomanyvalues", "info": "The limit is 50."}}
    parts = {
        "claims": lambda id: {"P31": ITEMS[id][1]} if ITEMS[id][1] else {},
        "labels": lambda id: {"en": {"language": "en", "value": ITEMS[id][0]}},
    }
    return {"entities": {id: {"id": id, query["props"]: parts[query["props"]](id)} for id in ids}, "success": 1}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.seen.append((time.monotonic(), query, self.headers["User-Agent"]))
        status, headers, body = self.server.faults.pop(0) if self.server.faults else (200, {}, answer(query))
        if status is None:  # No answer, for so many seconds.
            time.sleep(body)
            return
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, seconds in {"_FIRST_WAIT": 0.01, "PATIENCE": 1.5, "TIMEOUT": 0.5}.items():
        monkeypatch.setattr(wikidata, name, seconds)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as local:
        local.seen, local.faults = [], []
        threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
        yield local
        local.shutdown()


def typed(server, values, pause=0.0, cache=None):
    access = WikidataAccess("ada@example.org", f"http://127.0.0.1:{server.server_port}/w/api.php", pause)
    found = Wikidata(access, cache=cache).link(values, silent)
    return [[(value[a:b], kind) for a, b, kind in mentions] for value, mentions in zip(values, found, strict=True)]


def test_each_exact_name_gets_its_best_current_type(server):
    assert typed(server, ["queen & David Bowie (Mercury)", "Que", "human", "3:45"]) == [
        [("queen", "musical group"), ("David Bowie", "human")],
        [],
        [],
        [],
    ]
    assert all("ada@example.org" in agent and query["maxlag"] == "5" for _, query, agent in server.seen)


def test_a_cells_text_stays_the_search_term(server):
    typed(server, ["ab=c?action=purge#é"])
    assert [(query["action"], query["search"]) for _, query, _ in server.seen] == [
        ("wbsearchentities", "ab=c?action=purge#é")
    ]


def test_each_name_is_sent_once_and_ids_fifty_at_a_time(server, tmp_path):
    values = [f"Band {number}, Queen" for number in range(60)]
    first = typed(server, values, cache=tmp_path)
    assert all(len(mentions) == 2 for mentions in first)
    assert sum(query["action"] == "wbsearchentities" for _, query, _ in server.seen) == 61
    server.seen.clear()
    assert typed(server, values, cache=tmp_path) == first
    assert not server.seen


def test_requests_are_paced_and_wait_as_long_as_told(server):
    server.faults += [(200, {"Retry-After": "1"}, {"error": {"code": "maxlag"}}), (429, {"Retry-After": "0"}, "Slow")]
    assert typed(server, ["Queen"], pause=0.05) == [[("Queen", "musical group")]]
    times = [when for when, _, _ in server.seen]
    assert times[1] - times[0] >= 1
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.05


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([(403, {}, "Forbidden")], "status 403"),
        ([(200, {}, "<html>")], "not the API's JSON"),
        ([(200, {}, {"error": {"code": "badvalue", "info": "Unknown language"}})], "Unknown language"),
        ([(200, {"Retry-After": "2"}, {"error": {"code": "maxlag"}})], "too busy"),
        ([(429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, "")], "status 429"),
    ],
)
def test_a_failure_is_reported_and_not_remembered_as_no_type(server, tmp_path, faults, message):
    server.faults += faults
    with pytest.raises(KatmatchError, match=message):
        typed(server, ["Queen"], cache=tmp_path)
    assert typed(server, ["Queen"], cache=tmp_path) == [[("Queen", "musical group")]]


def test_passing_trouble_is_waited_out_for_longer_each_time(server):
    lag = (200, {}, {"error": {"code": "maxlag"}})
    server.faults += [(None, {}, 1), (None, {}, 0), (502, {}, "Bad gateway"), (504, {}, ""), lag, lag]
    assert typed(server, ["Queen"]) == [[("Queen", "musical group")]]
    gaps = np.diff([when for when, _, _ in server.seen])
    assert (gaps[:6] >= 0.01 * 2 ** np.arange(6)).all()


def test_what_was_fetched_before_a_failure_is_not_asked_again(server, tmp_path):
    access = WikidataAccess("ada@example.org", f"http://127.0.0.1:{server.server_port}/w/api.php", 0, tmp_path)
    names, steps = [f"Band {number}" for number in range(60)], []

    def fail_after_the_first_fifty(share, step):
        steps.append(step)
        server.faults[:] = [(503, {"Retry-After": "1"}, "")] * bool(share)

    with pytest.raises(KatmatchError, match="status 503"):
        Wikidata(access).link(names, fail_after_the_first_fifty)
    assert "Waiting" in steps[-1]
    server.seen.clear()
    assert all(Wikidata(access).link(names, silent))
    assert sum("search" in query for _, query, _ in server.seen) == 10


@pytest.mark.parametrize("contact", ["", "nobody", "a@example.org\r\nCookie: x"])
def test_a_contact_is_required(contact):
    with pytest.raises(KatmatchError, match="contact"):
        WikidataAccess(contact)


def test_only_the_name_columns_of_the_wanted_records_are_sent(server):
    cells = pl.DataFrame({"artist": ["David Bowie", "Queen", "Zappa"], "note": ["private", "secret", "hidden"]})
    table = make_table("table.csv", cells, ReadOptions(number_rows=True))
    access = WikidataAccess("ada@example.org", f"http://127.0.0.1:{server.server_port}/w/api.php", 0)
    augmenter = Augmenter(Knowledge(wikidata="en", name_columns=("artist",)), access)
    [entry] = augmenter.entries(line_up([table], pair_columns([table])), np.array([1]))
    assert serialise(entry, "slash") == "COL artist VAL Queen/musical group COL note VAL secret"
    assert [query["search"] for _, query, _ in server.seen if "search" in query] == ["Queen"]
