"""What stands around a shared server, on loopback: a sign-in provider and an HTTPS proxy."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

import oidc_provider_mock
from oidc_provider_mock._app import OpenIDCode
from werkzeug.serving import make_server, make_ssl_devcert

from tests.browser.driver import free_port

ACCOUNTS = {
    "expert": {"email": "Eve@Example.com", "email_verified": True},
    "analyst": {"email": "al@example.com", "email_verified": True},
    "stranger": {"email": "sam@example.com", "email_verified": True},
    "unverified": {"email": "eve@example.com", "email_verified": False},
}
LEFT_OUT = {"expert": ("email_verified",), "analyst": ("email", "email_verified"), "unverified": ("email_verified",)}
"""What an account's ID token lacks, as with Okta and Authelia. The UserInfo endpoint tells all."""


class Provider:
    """It is down until it is started, and takes no `prompt`."""

    def __init__(self, monkeypatch):
        def in_token(_, user, scope):
            claims = {"sub": user.sub, **ACCOUNTS[user.sub]}
            return {name: value for name, value in claims.items() if name not in LEFT_OUT.get(user.sub, ())}

        monkeypatch.setattr(OpenIDCode, "generate_user_info", in_token)
        monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        self.port, self.server = free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        app = oidc_provider_mock.app(
            user_claims=[oidc_provider_mock.User(sub=s, claims=c) for s, c in ACCOUNTS.items()]
        )

        def strict(request, respond):
            if "prompt=" in request["QUERY_STRING"]:
                respond("400 Bad Request", [])
                return [b"Unknown prompt"]
            return app(request, respond)

        self.server = make_server("127.0.0.1", self.port, strict, threaded=True)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if self.server:
            self.server.shutdown()


@contextmanager
def https_proxy(port, folder):
    """Ends TLS, and passes everything on to `port`. Gives its own address."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*make_ssl_devcert(str(folder / "proxy"), "127.0.0.1"))

    def relay(connection, *_):
        with (
            suppress(OSError),
            tls.wrap_socket(connection, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", port)) as inner,
        ):
            while True:
                source = select.select([outer, inner], [], [])[0][0]
                if not (data := source.recv(2**16)):
                    return
                (inner if source is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()
