"""Where a run reports what it does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.errors import Shifted


def _ignore(message: str) -> None:
    pass


@dataclass(frozen=True)
class Log:
    say: Callable[[str], None] = _ignore
    """Progress and counts."""
    warn: Callable[[str], None] = _ignore
    """What someone should look into."""
    strict: bool = False
    """Whether a shift in the data stops the run."""

    def shifts(self, found: Sequence[str]) -> None:
        if found and self.strict:
            raise Shifted(f"{' '.join(found)} Check the export, then the rules.")
        for shift in found:
            self.warn(shift)
