"""Decide from its headers alone whether a request is let in."""

import base64
import hmac
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retrieval.service import wire

#: Operations under way or waiting, and the bytes of their requests, past which a node says that it is busy.
MOST_REQUESTS, MOST_BYTES = 64, 2 * wire.LARGEST_REQUEST

_ON_EVERY_ANSWER = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, message: str, error: str = "NodeError", headers: dict[str, str] | None = None) -> Response:
    """Return the answer for an error, given by the name of its class."""
    return JSONResponse({"error": error, "message": message}, status, headers)


def _split(url: str) -> tuple[str, str]:
    """Return a URL's host with its port, and without."""
    try:
        parts = urlsplit(url.lower())
    except ValueError:
        return "", ""
    return parts.netloc, parts.hostname or ""


def _token_in(authorization: str) -> bytes:
    """Return the token of a program, or the password that a browser asked its user for."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value.encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""


class Guard:
    """Refuse other sites, strangers, oversized requests and overload, before any body is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token
        self._requests = self._bytes = 0

    def _check_sender(self, scope: Scope, headers: Headers) -> Response | None:
        address, host = _split("//" + headers.get("host", ""))
        if self._token is None and not wire.is_loopback(host):  # another site's name can be made to lead here
            return refusal(403, "this node answers only at localhost; start it with a token to use another name")
        following_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        from_afar = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not following_link
        if from_afar or ("origin" in headers and _split(headers["origin"])[0] != address):
            return refusal(403, "this node takes no requests from other sites' pages")
        if self._token is None or scope["path"] == "/healthz":
            return None
        if hmac.compare_digest(_token_in(headers.get("authorization", "")), self._token.encode()):
            return None
        advice = f"set {wire.TOKEN_VARIABLE}, or in a browser give it as the password, with any user name"
        challenge = {"WWW-Authenticate": 'Basic realm="symspot", charset="UTF-8"'}
        return refusal(401, f"this node needs its token; {advice}", headers=challenge)

    def _check_load(self, headers: Headers, size: int) -> Response | None:
        if "transfer-encoding" in headers:
            return refusal(411, "a request must state its Content-Length")
        if size > wire.LARGEST_REQUEST:
            return refusal(413, wire.TOO_LARGE)
        if self._requests >= MOST_REQUESTS or self._bytes + size > MOST_BYTES:
            return refusal(503, "the node is busy; try again in a moment", headers={"Retry-After": "1"})
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                marks = MutableHeaders(scope=message)
                marks.update(_ON_EVERY_ANSWER)
                marks.setdefault("Cache-Control", "no-cache")
            await send(message)

        headers, is_work = Headers(scope=scope), scope["method"] == "POST"
        size = int(headers.get("content-length", 0))
        if refused := self._check_sender(scope, headers) or (is_work and self._check_load(headers, size)):
            return await refused(scope, receive, send_marked)
        self._requests, self._bytes = self._requests + is_work, self._bytes + size * is_work
        try:
            return await self._app(scope, receive, send_marked)
        finally:
            self._requests, self._bytes = self._requests - is_work, self._bytes - size * is_work
