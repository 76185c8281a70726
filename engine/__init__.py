"""Tables in, rules and decisions out.

For notebooks: `learn` and `apply` work on pandas DataFrames, and `save` and `load` on rule-set files.
"""

from typing import TYPE_CHECKING, Any

from engine.errors import KatmatchError

if TYPE_CHECKING:
    from engine.api import RuleSet, apply, cluster, learn, load, save

__all__ = ["KatmatchError", "RuleSet", "apply", "cluster", "learn", "load", "save"]


def __getattr__(name: str) -> Any:
    """Imported on first use, since pandas would slow every command's start."""
    if name not in __all__:
        raise AttributeError(name)
    from engine import api

    return getattr(api, name)
