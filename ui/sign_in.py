"""A shared server's sign-in, as its environment variables set it up."""

import os
import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, urlsplit

from engine.errors import KatmatchError
from ui.workflow.users import AllowList, fold_email

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")

REQUIRED = (
    "KATMATCH_URL",
    "KATMATCH_OIDC_ISSUER",
    "KATMATCH_OIDC_CLIENT_ID",
    "KATMATCH_OIDC_CLIENT_SECRET",
    "KATMATCH_EXPERTS",
)
_SHORTEST_SECRET = 32

SIGNED_IN_AT = "signed_in_at"
"""Our own claim in the sign-in cookie."""
TROUBLE, UNREACHABLE = "sign_in", "unreachable"
"""The query parameter by which the sign-in page learns of a failure, and its value if the provider gave no answer."""

_signed_out_at: dict[object, float] = {}


@dataclass(frozen=True)
class SignIn:
    url: SplitResult
    """Where people open the app."""
    auth: dict[str, Any] = field(repr=False)
    """The `[auth]` section of Streamlit's secrets, which stays in memory."""
    prompt: str | None
    """What the provider is asked to show, such as its choice of accounts."""


def is_signed_in(claims: Mapping[str, Any]) -> bool:
    """A tab keeps the claims with which it connected, so signing out has to be remembered here."""
    since = _signed_out_at.get(claims.get("sub"), 0)
    return bool(claims.get("is_logged_in") and claims.get(SIGNED_IN_AT, 0) >= since)


def sign_out(claims: Mapping[str, Any]) -> None:
    """Ends all of this person's sign-ins so far."""
    _signed_out_at[claims["sub"]] = time.time()


def allow_list() -> AllowList | None:
    """None without sign-in. Any one of its variables asks for it, so that a misspelt one leaves no server open."""
    if not any(map(_value, (*REQUIRED, "KATMATCH_ANALYSTS"))):
        return None
    return AllowList(
        _emails("KATMATCH_EXPERTS"), _emails("KATMATCH_ANALYSTS"), _value("KATMATCH_OIDC_TRUST_EMAILS") == "1"
    )


def take_sign_in(host: str) -> SignIn | None:
    """The sign-in for a server on `host`. Its secrets leave the environment, so that no job inherits them."""
    if allow_list() is None and host in LOOPBACK_NAMES:
        return None
    if missing := [name for name in (*REQUIRED, "KATMATCH_HOME") if not _value(name)]:
        why = "Sign-in is partly set up" if host in LOOPBACK_NAMES else f"Other machines can reach {host}"
        raise KatmatchError(
            f"{why}. A shared server needs sign-in and a folder on a persistent disk: set {', '.join(missing)}. "
            "docs/server.md explains each."
        )
    cookie_secret = _value("KATMATCH_COOKIE_SECRET") or secrets.token_hex(_SHORTEST_SECRET)
    if len(cookie_secret) < _SHORTEST_SECRET:
        raise KatmatchError(
            f"KATMATCH_COOKIE_SECRET could be guessed. Give it at least {_SHORTEST_SECRET} random characters."
        )
    url, discovery = _url("KATMATCH_URL"), "/.well-known/openid-configuration"
    auth = {
        "redirect_uri": f"{url.geturl()}/oauth2callback",
        "cookie_secret": cookie_secret,
        "client_id": _value("KATMATCH_OIDC_CLIENT_ID"),
        "client_secret": _value("KATMATCH_OIDC_CLIENT_SECRET"),
        "server_metadata_url": _url("KATMATCH_OIDC_ISSUER").geturl().removesuffix(discovery) + discovery,
    }
    for name in ("KATMATCH_COOKIE_SECRET", "KATMATCH_OIDC_CLIENT_SECRET"):
        os.environ.pop(name, None)
    return SignIn(url, auth, _value("KATMATCH_OIDC_PROMPT") or None)


def _value(name: str) -> str:
    return os.environ.get(name, "").strip()


def _emails(name: str) -> frozenset[str]:
    emails = re.findall(r"[^\s,;]+", _value(name))
    for email in emails:
        if not re.fullmatch(r"[^@*<]+@[^@*>]+", email):
            raise KatmatchError(f"{name} holds “{email}”. List whole email addresses, with commas between them.")
    return frozenset(map(fold_email, emails))


def _url(name: str) -> SplitResult:
    """Spelled as browsers spell it, since Streamlit compares origins as text."""
    found = re.fullmatch(r"(?i)(https?://(?:[a-z0-9._-]+|\[::1\])(?::\d{1,5})?)(/[^\s?#]*)?", _value(name).rstrip("/"))
    url = found and urlsplit(found[1].lower().removesuffix(":443") + (found[2] or ""))
    if not url or (url.scheme != "https" and url.hostname not in LOOPBACK_NAMES):
        raise KatmatchError(f"{name} must be an address such as https://example.com. Only loopback may use http.")
    return url
