"""The one interface of all sources of entity types, and the cache that asks about each distinct text once."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from engine.errors import KatmatchError
from engine.io.writing import write_atomically
from engine.kaer.serialise import Mention
from engine.kaer.settings import Progress

Mentions = tuple[Mention, ...]


class Linker(Protocol):
    def link(self, values: Sequence[str], progress: Progress) -> list[Mentions]:
        """Every mention in each value."""


class MentionCache:
    """With a folder, answers outlast the process, so that a cancelled run loses little of a slow source's work."""

    def __init__(self, source: str, folder: Path | None) -> None:
        if folder and folder.is_file():
            raise KatmatchError(f"{folder} is a file. The cache of entity types needs a folder.")
        self.known: dict[str, Mentions] = {}
        self.folder = folder / f"mentions-{_digest(source)}" if folder else None
        for path in self.folder.glob("*.json") if self.folder else ():
            found = json.loads(path.read_bytes())
            self.known |= {text: tuple(Mention(*one) for one in mentions) for text, mentions in found.items()}

    def get(
        self,
        texts: Sequence[str],
        find: Callable[[list[str]], list[Mentions]],
        size: int,
        progress: Progress,
        doing: str,
    ) -> list[Mentions]:
        """`find` is asked about the texts that are new, `size` of like length at a time."""
        new = sorted(set(texts) - self.known.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), size):
            progress(start / len(new), f"{doing}: {start:,} of {len(new):,} values")
            batch = new[start : start + size]
            found = dict(zip(batch, find(batch), strict=True))
            self.known |= found
            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
                content = json.dumps(found)
                write_atomically(self.folder / f"{_digest(content)}.json", content.encode())
        return [self.known[text] for text in texts]


def without_overlaps(mentions: Iterable[Mention]) -> Mentions:
    """In the order of the text. Of two that overlap, the one given first stays."""
    kept: list[Mention] = []
    for one in mentions:
        if all(one.stop <= other.start or other.stop <= one.start for other in kept):
            kept.append(one)
    return tuple(sorted(kept))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
