"""The errors that users see."""

import re
from dataclasses import dataclass


class KatmatchError(Exception):
    """A mistake that the user can mend. The message gives the problem, the file or column, and the next step."""


@dataclass(frozen=True)
class Choice:
    label: str
    """Plain text for a button or a list."""
    field: str
    """The field of `ReadOptions` that it sets."""
    value: str | bool


class ChoiceNeeded(KatmatchError):
    """Only the user can tell. Read the file again with `options.choosing(choice)`."""

    def __init__(self, message: str, choices: tuple[Choice, ...] = ()) -> None:
        super().__init__(message)
        self.choices = choices


class NotApproved(KatmatchError):
    """The rules are a draft, or were edited after their approval."""


class Shifted(KatmatchError):
    """A strict run met tables that are unlike those of the rules."""


class KatmatchWarning(UserWarning):
    """A note on a run that a command would print."""


OUT_OF_MEMORY = (
    "The machine ran out of memory. Close other programs, use fewer rows or columns, or give it more memory."
)


def is_out_of_memory(error: BaseException) -> bool:
    """Libraries say so in many ways, and a thread or a library that cannot start has the same cause."""
    said = (
        "allocate memory|out of memory|bad_alloc|can't start new thread|could not spawn threads|failed to map segment"
    )
    return isinstance(error, MemoryError) or bool(re.search(said, str(error), re.IGNORECASE))


def quoted(texts: list[str], most: int = 12) -> str:
    """Users' names or values, listed in a message of bounded length."""
    shown = ", ".join(f"“{text[:60]}{'…' * (len(text) > 60)}”" for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
