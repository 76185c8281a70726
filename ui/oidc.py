"""The way to the sign-in provider and back.

These routes stand in for Streamlit's own, which read only the ID token, forget the page that was asked for, show
nothing of a failure, and leave other tabs signed in. They keep its client and its cookie.
"""

import json
import logging
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from streamlit import runtime
from streamlit.auth_util import get_tokens_to_store
from streamlit.web.server.server_util import AUTH_COOKIE_NAME
from streamlit.web.server.starlette import starlette_auth_routes as own

from ui.sign_in import SIGNED_IN_AT, TROUBLE, UNREACHABLE, SignIn, is_signed_in, sign_out

_log = logging.getLogger(__name__)


def routes(sign_in: SignIn) -> list[Route]:
    url, base = sign_in.url, sign_in.url.path

    def back(request: Request, trouble: str | None = None) -> Response:
        """To the page that was asked for, which cannot lie outside this server."""
        page = request.session.pop("page", "")
        query = f"{'&' if '?' in page else '?'}{urlencode({TROUBLE: trouble})}" if trouble else ""
        return RedirectResponse(f"{url.geturl()}/{page}{query}", 302)

    async def login(request: Request) -> Response:
        request.session["page"] = request.query_params.get("page", "")[:500]
        client, redirect_uri = own._create_oauth_client("default")
        try:
            response: Response = await client.authorize_redirect(request, redirect_uri, prompt=sign_in.prompt)
        except Exception as error:
            return back(request, _trouble(error))
        return response

    async def callback(request: Request) -> Response:
        if own._get_provider_by_state(request, request.query_params.get("state")) is None:
            # After signing out, by the browser's Back button, or with a refusal that does not say of what.
            return back(request, request.query_params.get("error"))
        client, _ = own._create_oauth_client("default")
        try:
            token = await client.authorize_access_token(request)
            claims = await _claims(client, token)
        except Exception as error:
            return back(request, _trouble(error))
        claims |= {"origin": f"{url.scheme}://{url.netloc}", "is_logged_in": True, "provider": "default"}
        response = back(request)
        await own._set_auth_cookie(
            response, claims | {SIGNED_IN_AT: time.time()}, get_tokens_to_store(token), request=request
        )
        return response

    async def logout(request: Request) -> Response:
        if is_signed_in(claims := cookie_claims(request)):
            sign_out(claims)
            for tab in runtime.get_instance()._session_mgr.list_active_sessions():
                if tab.session._user_info.get("sub") == claims["sub"]:
                    tab.session.request_rerun(None)
        return await own._auth_logout(request, base)

    return [
        Route(f"{base}/auth/login", login),
        Route(f"{base}/oauth2callback", callback),
        Route(f"{base}/auth/logout", logout),
    ]


def cookie_claims(request: Request) -> dict[str, Any]:
    return dict(json.loads(own._get_cookie_value_from_request(request, AUTH_COOKIE_NAME) or "{}"))


async def _claims(client: Any, token: Mapping[str, Any]) -> dict[str, Any]:
    """A provider may keep the address, or whether it is verified, out of the ID token and tell it only when asked."""
    claims = token["userinfo"]
    if not {"email", "email_verified"} <= claims.keys():
        try:
            told = await client.userinfo(token=token)
        except Exception as error:
            _log.warning("The sign-in provider's UserInfo endpoint failed: %r", error)
        else:
            # What is said of one address must not vouch for another.
            if told.get("sub") == claims["sub"] and claims.get("email") in (None, told.get("email")):
                claims = told | claims
    return {name: claims[name] for name in ("sub", "email", "email_verified") if name in claims}


def _trouble(error: Exception) -> str:
    """The code of a refusal, such as access_denied."""
    _log.warning("Sign-in failed: %r", error)
    return str(getattr(error, "error", None) or UNREACHABLE)
