"""Carry out operations on a node."""

import copy
import os
import random
import time
from collections.abc import Callable
from typing import Any, cast

import httpx

from indexer.errors import UsageError
from retrieval.results.hit_schema import Origin, from_stream
from retrieval.results.hits import Hits
from retrieval.service import wire
from retrieval.service.errors import NodeError

#: Seconds to wait before each further attempt, when a node is busy or the connection fails. No operation changes
#: anything on a node, so each is safe to repeat.
PAUSES = (0.2, 0.5, 1.5, 3.0)
#: Seconds to wait for a connection.
CONNECT_TIMEOUT = 5.0
_TRY_AGAIN = {502, 503, 504}


class Remote:
    """A node, which answers from its newest commit, or from `commit` if that is set."""

    commit: int | None = None

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise UsageError(f"{url} is not a node's URL: {error}") from None
        if not (token := (token or os.environ.get(wire.TOKEN_VARIABLE, "")).strip()).isprintable():
            raise UsageError("a token is one line of text")
        self._url, self._timeout = address.copy_with(userinfo=b""), timeout
        self._settings: dict[str, Any] = {
            "base_url": address,
            "headers": {"Accept": f"{wire.ARROW}, {wire.JSON}", "Content-Type": wire.JSON}
            | ({"Authorization": f"Bearer {token}".encode()} if token else {}),
            "timeout": httpx.Timeout(timeout, connect=CONNECT_TIMEOUT),
            "trust_env": not wire.is_loopback(address.host),  # a proxy has another loopback
        }
        self._http = httpx.Client(**self._settings)

    def close(self) -> None:
        """Drop the connections. Hits can still fetch their pictures, each time over a new one."""
        self._http.close()

    def _post_once(self, name: str, body: bytes) -> httpx.Response:
        params = {"seconds": self._timeout, "commit": self.commit}
        request: dict[str, Any] = {"content": body, "params": {k: v for k, v in params.items() if v is not None}}
        if not self._http.is_closed:
            return self._http.post(f"api/{name}", **request)
        with httpx.Client(**self._settings) as http:
            return http.post(f"api/{name}", **request)

    def _post(self, name: str, body: bytes) -> httpx.Response:
        if len(body) > wire.LARGEST_REQUEST:
            raise NodeError(wire.TOO_LARGE)
        pauses = list(PAUSES)
        while True:
            try:
                response = self._post_once(name, body)
                if response.status_code not in _TRY_AGAIN or not pauses:
                    return response
            except httpx.ReadTimeout:  # asking again would take as long
                raise NodeError(
                    f"{self._url} gave no answer in {self._timeout:g} s; narrow the search, or give a longer timeout"
                ) from None
            except httpx.RequestError as error:
                if not pauses:
                    raise NodeError(
                        f"{self._url} cannot be reached ({error}); check the address, and that `symspot serve` runs"
                    ) from None
            time.sleep(pauses.pop(0) * random.uniform(0.7, 1.3))

    def run[Result](self, operation: Callable[..., Result], /, **arguments: Any) -> Result:
        """Ask the node to call an operation, and return its result or raise its error."""
        response = self._post(operation.__name__, wire.encode(arguments))
        if not response.is_success or wire.COMMIT_HEADER not in response.headers:
            try:
                fault = response.json()
                error = wire.error_named(fault["error"], fault["message"])
            except ValueError, KeyError, TypeError:
                error = NodeError(
                    f"{self._url} answered {response.status_code}, not as a node would; check the address"
                )
            raise error
        pages = copy.copy(self)
        pages.commit = int(response.headers[wire.COMMIT_HEADER])
        if response.headers["Content-Type"] == wire.ARROW:
            return cast(Result, from_stream(Hits, response.content, pages))
        origin = Origin(pages=pages, trusted=True)
        return wire.result_model(operation).model_validate_json(response.content, context=origin).root
