"""Who is working, and what they may do."""

import re
from collections.abc import Mapping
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


@dataclass(frozen=True)
class AllowList:
    """Who may use a shared server, by email address."""

    experts: frozenset[str]
    analysts: frozenset[str]
    trust_emails: bool = False
    """For a provider that does not say whether an address is verified."""

    def admit(self, claims: Mapping[str, object]) -> User:
        """`claims` are what the sign-in provider says of a visitor."""
        email = claims.get("email")
        if not isinstance(email, str) or not email:
            raise KatmatchError(
                "Your sign-in provider did not tell this server your email address. Ask whoever runs the server."
            )
        if "email_verified" not in claims and not self.trust_emails:
            raise KatmatchError(
                f"Your sign-in provider does not say whether {email} is verified, and this server is not set up to "
                "do without. Ask whoever runs it."
            )
        if str(claims.get("email_verified", True)).lower() != "true":
            raise KatmatchError(
                f"Your sign-in provider says that {email} is not verified. Verify it there and sign in again."
            )
        email = fold_email(email)
        if email not in self.experts | self.analysts:
            raise KatmatchError(f"{email} is not on this server's list. Ask whoever runs it to add you.")
        return User(email, "expert" if email in self.experts else "analyst")


def fold_email(email: str) -> str:
    """Lowers ASCII letters only: `str.lower` would turn the Kelvin sign into someone else's k."""
    return re.sub("[A-Z]+", lambda letters: letters[0].lower(), email)
