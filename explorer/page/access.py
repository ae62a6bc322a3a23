"""Whose each request is. It stands before every route, Gradio's own included.

A hosted page takes every request as a stranger's. Any other page answers only its owner, who either connects to it
directly from this machine, or knows its secret.
"""

import os
import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from explorer.core import hosting

_PROXY_HEADER = re.compile(r"via|cf-.*|x-(original|envoy|proxy).*|.*(forwarded|(real|client|connecting)-?ip).*")
_ADVICE = (
    "This page can use its owner's files and Hub login, so it answers only a browser on its own machine.\n\n"
    "To reach your own page through a notebook's proxy, end the address with the secret part that was printed when "
    "the page started.\n\n"
    "To host it for others, without your files and login, run: tokenizer-explorer app --host 0.0.0.0\n"
)


def new_secret() -> str:
    """Returns the part of an address that proves its user to be the owner. panel.js keeps it out of shared links."""
    return f"owner-{secrets.token_hex(16)}"


def guard(app: ASGIApp, secret: str, *, hosted: bool) -> ASGIApp:
    """Returns the app behind the check. Gradio's queue starts in the lifespan, so its events get the same role."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        chosen = app
        if not hosted and scope["type"] != "lifespan":
            _, first, *rest = scope["path"].split("/", 2) if "/" in scope["path"] else ("", "")
            if not secrets.compare_digest(first.encode(errors="replace"), secret.encode()):
                if reason := _why_foreign(scope):
                    chosen = PlainTextResponse(f"Refused: {reason}\n\n{_ADVICE}", 403)
            elif rest:
                prefix = _proxy_prefix(scope)
                scope = {**scope, "root_path": f"{prefix}/{secret}", "path": prefix + scope["path"]}
            else:
                chosen = RedirectResponse(f"{secret}/")  # the page's own addresses are relative
        with hosting.serving(hosted=hosted):
            await chosen(scope, receive, send)

    return answer


def _why_foreign(scope: Scope) -> str | None:
    """Returns what shows that a request is not from a program on this machine, acting for itself."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not hosting.is_loopback(re.sub(r":\d+$", "", host)):
        return "this request names another host."
    if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
        return "this request comes from another site."
    # Unless it is told otherwise, nginx adds no header, and speaks HTTP/1.0 as no browser does.
    if scope.get("http_version") == "1.0" or any(_PROXY_HEADER.fullmatch(name) for name in headers):
        return "this request was forwarded by a proxy."
    return None


def _proxy_prefix(scope: Scope) -> str:
    """Returns what a proxy took off the front of the path, such as /proxy/7860."""
    prefix = Headers(scope=scope).get("x-forwarded-prefix") or os.environ.get("GRADIO_ROOT_PATH", "")
    return urlsplit(prefix).path.rstrip("/")
