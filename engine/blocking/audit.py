"""The audit: how many of the pairs that the rules would match were never put before them."""

from dataclasses import dataclass

from engine.blocking.probes import HELD_OUT, Nearest
from engine.data.arrays import Bools

_LARGE, _FEWEST_SEEN = 0.03, 3
"""A loss is large above this share, if it rests on at least this many pairs."""


@dataclass(frozen=True)
class Audit:
    found: int = 0
    """The candidates that the rules match."""
    lost: float = 0
    """An estimate of the other pairs that they would match."""
    seen: int = 0
    """How many pairs that estimate rests on."""
    each: float = 0
    """For about how many lost pairs one more of those would stand."""

    @classmethod
    def of(cls, unreached: Nearest, missed: Bools, found: int) -> "Audit":
        """Only the probes that chose no key give a fair estimate. Their own pairs are candidates, and so not lost."""
        others = HELD_OUT * (unreached.weights - 1)
        counted = missed & unreached.held_out
        return cls(
            found, float(others[counted].sum()), int(counted.sum()), float(others[~unreached.further].max(initial=0))
        )

    @property
    def share(self) -> float:
        return self.lost / max(self.found + self.lost, 1)

    @property
    def is_large(self) -> bool:
        return self.share > _LARGE and self.seen >= _FEWEST_SEEN

    @property
    def sentence(self) -> str:
        if self.lost < 0.5:
            return "A sample of records was compared with all others, and the search had missed none of their matches."
        rounded = float(f"{self.lost:.2g}")
        return (
            f"A sample of records was compared with all others. The search missed about {rounded:,.0f} "
            f"of the pairs that these rules would match ({self.share:.1%})."
        )


NOTHING_MISSED = Audit()
