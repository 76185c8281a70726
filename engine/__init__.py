"""Tables in, rules and decisions out.

`Labeller` and `learn` give a rule set, `run` applies one, and `save` and `load` keep it. See docs/python.md.
"""

from typing import TYPE_CHECKING, Any

from engine.errors import KatmatchError, KatmatchWarning

if TYPE_CHECKING:
    from engine.api import Labeller, Lookup, Result, RuleSet, apply, cluster, decide, keep, learn, load, run, save

__all__ = [
    "KatmatchError",
    "KatmatchWarning",
    "Labeller",
    "Lookup",
    "Result",
    "RuleSet",
    "apply",
    "cluster",
    "decide",
    "keep",
    "learn",
    "load",
    "run",
    "save",
]


def __getattr__(name: str) -> Any:
    """Imported on first use, since pandas would slow every command's start."""
    if name not in __all__:
        raise AttributeError(name)
    from engine import api

    return getattr(api, name)
