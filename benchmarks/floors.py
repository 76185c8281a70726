"""Makes a benchmark fail when a figure is worse than the project allows."""

import sys
from dataclasses import dataclass, field


@dataclass
class Floors:
    missed: list[str] = field(default_factory=list)

    def at_least(self, what: str, figure: float, floor: float) -> None:
        if not figure >= floor:
            self.missed.append(f"{what}: {figure:.2f} is below {floor:g}")

    def at_most(self, what: str, figure: float, ceiling: float) -> None:
        if not figure <= ceiling:
            self.missed.append(f"{what}: {figure:.2f} is above {ceiling:g}")

    def exit(self) -> None:
        """Ends the process with status 1 if any was missed."""
        if self.missed:
            sys.exit("\n".join(["", *self.missed]))
