"""Entity types from Wikidata's API. This sends cell text off the machine, so nothing builds it unless asked to."""

import json
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from engine.errors import KatmatchError
from engine.kaer.knowledge.mentions import MentionCache, Mentions
from engine.kaer.marks import word_key
from engine.kaer.serialise import Mention
from engine.kaer.settings import Progress

API = "https://www.wikidata.org/w/api.php"
PAUSE = 0.35
"""Seconds between requests, which keeps under the reported limit of 200 a minute."""

PATIENCE = 900
"""Seconds of waiting for one answer. Wikidata's lag can last many minutes."""
TIMEOUT = 30

_FIRST_WAIT, _LONGEST_WAIT = 5, 120
"""The API's manual asks for at least five seconds before another try."""
_PASSING = (408, 429, 500, 502, 503, 504)
_PASSING_CODES = ("maxlag", "ratelimited", "readonly", "cirrussearch-too-busy-error", "internal_api_error")
_IDS_AT_ONCE, _MOST_WORDS = 50, 8
_BETWEEN_NAMES = re.compile(r"[,;|/&()\[\]]|\s-\s|\b(?:feat|ft)\.", re.IGNORECASE)
_DISAMBIGUATION_PAGE = "Q4167410"


@dataclass(frozen=True)
class WikidataAccess:
    """The user's consent. It is never saved with a model, so a model from elsewhere sends nothing by itself."""

    contact: str
    """An email address or web page of whoever runs this, which Wikimedia asks for in every request."""
    url: str = API
    pause: float = PAUSE
    cache: Path | None = None
    """Keeps the answers of a run that has no cache of its own, so that a failure does not lose them."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]+@[!-~]+\.[!-~]+|https?://[!-~]+", self.contact):
            raise KatmatchError("Wikidata asks who is calling. Give your own email address or web page as the contact.")
        if not self.url.startswith(("https://", "http://")):
            raise KatmatchError(f"“{self.url}” is not a web address. Give that of a Wikibase's api.php.")


def phrases(value: str) -> list[tuple[int, int]]:
    """The stretches of a value that may each be one name, since a search takes a whole name and finds no mentions."""
    blanked = _BETWEEN_NAMES.sub(lambda found: "\n" * len(found.group()), value)
    return [
        found.span()
        for found in re.finditer(r"\S(?:.*\S)?", blanked)
        if sum(map(str.isalpha, found.group())) > 1
        and len(found.group().split()) <= _MOST_WORDS
        and len(found.group()) < 200
    ]


class Wikidata:
    def __init__(self, access: WikidataAccess, language: str = "en", cache: Path | None = None) -> None:
        self.access, self.language = access, language
        self.cache = MentionCache(f"wikidata {access.url} {language}", cache or access.cache)
        self.labels: dict[str, str | None] = {_DISAMBIGUATION_PAGE: None}
        self.ready_at, self.reached = 0.0, False
        self.waiting: Callable[[str], None] = lambda why: None

    def link(self, values: Sequence[str], progress: Progress) -> list[Mentions]:
        spans = [phrases(value) for value in values]
        names = [value[start:stop] for value, found in zip(values, spans, strict=True) for start, stop in found]

        def advance(share: float, step: str) -> None:
            self.waiting = lambda why: progress(share, f"{step}. Waiting, since {why}")
            progress(share, step)

        typed = dict(
            zip(names, self.cache.get(names, self._find, _IDS_AT_ONCE, advance, "Asking Wikidata"), strict=True)
        )
        return [
            tuple(Mention(start, stop, one.type) for start, stop in found for one in typed[value[start:stop]])
            for value, found in zip(values, spans, strict=True)
        ]

    def _find(self, names: list[str]) -> list[Mentions]:
        items = [self._search(name) for name in names]
        classes = {item: _instance_of(entity) for item, entity in self._entities(items, "claims").items()}
        for item, entity in self._entities(
            (one for one in classes.values() if one not in self.labels), "labels"
        ).items():
            self.labels[item] = (entity.get("labels") or {}).get(self.language, {}).get("value")
        types = [self.labels.get(classes.get(item or "") or "") for item in items]
        return [(Mention(0, len(name), kind),) if kind else () for name, kind in zip(names, types, strict=True)]

    def _search(self, name: str) -> str | None:
        """The best item that has exactly this label or alias. The search also offers those that only begin so."""
        reply = self._call(action="wbsearchentities", search=name, language=self.language, type="item", limit="7")
        exact = (
            hit for hit in reply.get("search", ()) if word_key(hit.get("match", {}).get("text", "")) == word_key(name)
        )
        return next((str(hit["id"]) for hit in exact), None)

    def _entities(self, items: Iterable[str | None], props: str) -> dict[str, Any]:
        if not (ids := "|".join(sorted(set(filter(None, items))))):
            return {}
        reply = self._call(action="wbgetentities", ids=ids, props=props, languages=self.language, languagefallback="1")
        return dict(reply.get("entities", {}))

    def _call(self, **parameters: str) -> dict[str, Any]:
        query = urlencode({**parameters, "format": "json", "maxlag": "5"})
        request = Request(f"{self.access.url}?{query}", headers={"User-Agent": f"Katmatch/1 ({self.access.contact})"})
        waited, wait = 0.0, _FIRST_WAIT
        while True:
            time.sleep(max(0.0, self.ready_at - time.monotonic()))
            try:
                return self._ask(request)
            except _Passing as trouble:
                pause = max(wait, _seconds(trouble.retry_after))
                if waited + pause > PATIENCE:
                    raise _failure(trouble.reason) from trouble
                self.waiting(trouble.reason)
                time.sleep(pause)
                waited, wait = waited + pause, min(2 * wait, _LONGEST_WAIT)
            finally:
                self.ready_at = time.monotonic() + self.access.pause

    def _ask(self, request: Request) -> dict[str, Any]:
        try:
            with urlopen(request, timeout=TIMEOUT) as response:
                self.reached = True
                reply, retry_after = dict(json.load(response)), response.headers.get("Retry-After", "")
        except HTTPError as error:
            with error:
                self.reached, reason = True, f"it answered with status {error.code}"
                if error.code in _PASSING:
                    raise _Passing(reason, error.headers.get("Retry-After", "")) from error
                raise _failure(reason) from error
        except (OSError, HTTPException) as error:
            reason = f"it could not be reached ({error})"
            # No connection from the start is a wrong address or a closed network, which waiting does not mend.
            raise (_failure if isinstance(error, URLError) and not self.reached else _Passing)(reason) from error
        except (ValueError, TypeError) as error:
            raise _failure("its answer was not the API's JSON") from error
        if "error" not in reply:
            return reply
        if str(reply["error"].get("code")).startswith(_PASSING_CODES):  # These come with status 200.
            raise _Passing("it is too busy", retry_after)
        raise _failure(f"it refused a request ({reply['error'].get('info') or reply['error'].get('code')})")


class _Passing(Exception):
    """Trouble that is worth another try."""

    def __init__(self, reason: str, retry_after: str = "") -> None:
        self.reason, self.retry_after = reason, retry_after


def _instance_of(entity: dict[str, Any]) -> str | None:
    claims = (entity.get("claims") or {}).get("P31", ())
    usable = [one for one in claims if one.get("rank") != "deprecated" and "datavalue" in one["mainsnak"]]
    best = min(usable, key=lambda one: one.get("rank") != "preferred", default=None)
    return str(best["mainsnak"]["datavalue"]["value"]["id"]) if best else None


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    try:
        return (
            int(retry_after) if retry_after.isdigit() else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    except ValueError:
        return 0


def _failure(reason: str) -> KatmatchError:
    return KatmatchError(f"Could not get entity types from Wikidata: {reason}. Try again later, or turn Wikidata off.")
