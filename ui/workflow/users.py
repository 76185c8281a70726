"""Who is working, and what they may do."""

from dataclasses import dataclass
from typing import Literal

from engine.errors import KatmatchError


@dataclass(frozen=True)
class User:
    name: str
    """The author of their labels and approvals. On a shared server, their verified email address."""
    role: Literal["analyst", "expert"] = "expert"

    @property
    def is_expert(self) -> bool:
        return self.role == "expert"

    def require_expert(self, action: str) -> None:
        if not self.is_expert:
            raise KatmatchError(f"Only an expert may {action}, and {self.name} is signed in as an analyst.")
