import os
import socket
import sys
import time
from types import SimpleNamespace

import pytest
import streamlit as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.app_client import running_server
from engine.errors import KatmatchError
from tests.conftest import katmatch
from ui.screens.parts import act
from ui.screens.session import Visit
from ui.sign_in import SIGNED_IN_AT, allow_list, is_signed_in, sign_out, take_sign_in
from ui.workflow.users import User

SHARED = {
    "KATMATCH_URL": "https://Match.Example.com:443/tools/",
    "KATMATCH_OIDC_ISSUER": "https://id.example.com/realms/Staff",
    "KATMATCH_OIDC_CLIENT_ID": "katmatch",
    "KATMATCH_OIDC_CLIENT_SECRET": "hush",
    "KATMATCH_EXPERTS": "Kim@example.com, both@example.com",
    "KATMATCH_ANALYSTS": "al@example.com both@example.com",
}


@pytest.fixture
def shared(monkeypatch):
    for name, value in SHARED.items():
        monkeypatch.setenv(name, value)


def test_another_address_is_refused_without_sign_in():
    refused = katmatch("serve", "--host", "0.0.0.0")
    assert refused.returncode == 2
    assert "KATMATCH_OIDC_ISSUER" in refused.stderr and "Traceback" not in refused.stderr
    assert take_sign_in("127.0.0.1") is None


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in ("KATMATCH_HOME", *list(SHARED)[:5])),
        ("KATMATCH_URL", "http://match.example.com"),
        ("KATMATCH_OIDC_ISSUER", "id.example.com"),
        ("KATMATCH_COOKIE_SECRET", "hush"),
        ("KATMATCH_ANALYSTS", "*@example.com"),
    ],
)
def test_a_half_set_up_server_is_refused(shared, monkeypatch, host, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(KatmatchError, match=name) as refusal:
        take_sign_in(host)
    assert "hush" not in str(refusal.value)


def test_secrets_stay_in_memory(shared):
    sign_in = take_sign_in("0.0.0.0")
    assert sign_in.auth["redirect_uri"] == "https://match.example.com/tools/oauth2callback"
    assert sign_in.auth["server_metadata_url"] == "https://id.example.com/realms/Staff/.well-known/openid-configuration"
    assert len(sign_in.auth["cookie_secret"]) >= 32
    assert "hush" not in repr(sign_in) and "hush" not in os.environ.values()
    assert allow_list()


def test_the_list_gives_roles_to_verified_addresses_only(shared, monkeypatch):
    def admit(email, **claims):
        return allow_list().admit({"email": email, **claims})

    assert admit("KIM@example.com", email_verified=True) == User("kim@example.com", "expert")
    assert admit("al@example.com", email_verified="true").role == "analyst"
    assert admit("both@example.com", email_verified=True).role == "expert"
    for email in ("sam@example.com", "\N{KELVIN SIGN}im@example.com"):
        with pytest.raises(KatmatchError, match="not on this server's list"):
            admit(email, email_verified=True)
    for email in ("", None):
        with pytest.raises(KatmatchError, match="did not tell this server your email"):
            admit(email, email_verified=True)
    with pytest.raises(KatmatchError, match="does not say whether"):
        admit("al@example.com")
    monkeypatch.setenv("KATMATCH_OIDC_TRUST_EMAILS", "1")
    assert admit("al@example.com").role == "analyst"
    for claim in (False, "false", None):
        with pytest.raises(KatmatchError, match="is not verified"):
            admit("al@example.com", email_verified=claim)


def test_a_prompt_is_asked_for_only_if_set(shared, monkeypatch):
    monkeypatch.setenv("KATMATCH_OIDC_PROMPT", "select_account")
    assert take_sign_in("0.0.0.0").prompt == "select_account"


def test_after_signing_out_no_callback_runs(monkeypatch):
    claims, done = {"sub": "kim", "is_logged_in": True, SIGNED_IN_AT: time.time()}, []
    monkeypatch.setattr(st, "user", claims)
    monkeypatch.setattr(st, "session_state", SimpleNamespace(visit=Visit(User("kim"), None, signed_in=True)))
    monkeypatch.setattr(st, "rerun", sys.exit)
    approve = act(done.append, "approved")
    approve()
    sign_out(claims)
    with pytest.raises(SystemExit):
        approve()
    assert done == ["approved"]
    assert is_signed_in(claims | {SIGNED_IN_AT: time.time()})


def test_behind_a_proxy_only_the_public_address_is_served(shared):
    def accepts(host, origin):
        with socket.create_connection(("127.0.0.1", port)) as proxied:
            try:
                with connect(f"ws://{host}/tools/_stcore/stream", sock=proxied, origin=origin):
                    return True
            except InvalidStatus:
                return False

    with running_server() as (_, port):
        assert accepts("match.example.com", "https://match.example.com")
        assert accepts(f"127.0.0.1:{port}", "https://match.example.com")
        assert not accepts("match.example.com", "https://elsewhere.example")
        assert not accepts("elsewhere.example", "http://elsewhere.example")
