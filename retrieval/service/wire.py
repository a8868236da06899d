"""How an operation's arguments, results and errors cross HTTP: as JSON, with bytes in base64 and hits in Arrow."""

import functools
import inspect
import ipaddress
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, RootModel, create_model
from pydantic_core import to_json

from indexer.errors import SymspotError
from retrieval.results.hit_schema import to_stream
from retrieval.results.hit_table import HitTable
from retrieval.service.errors import NodeError

ARROW, JSON = "application/vnd.apache.arrow.stream", "application/json"
#: The header in which a node says which commit it answered from.
COMMIT_HEADER = "Symspot-Commit"
#: The environment variable that holds the token, for a node and for its clients.
TOKEN_VARIABLE = "SYMSPOT_TOKEN"
#: Bytes of a request, a third more than its files. A colour scan of an A0 sheet is smaller.
LARGEST_REQUEST = 256 << 20
TOO_LARGE = f"a node takes files of up to {LARGEST_REQUEST * 3 // 4 >> 20} MB; cut the symbol out, or use a Region"

_CONFIG = ConfigDict(val_json_bytes="base64", extra="forbid")


def is_loopback(host: str) -> bool:
    """Say whether a name or an address can only be this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def encode(value: Any, arrow: bool = False) -> bytes:
    """Return arguments or a result as JSON."""

    def plain(other: Any) -> Any:
        if not isinstance(other, HitTable):
            return other.tolist() if hasattr(other, "tolist") else list(other)
        hits = (
            to_stream(other.to_arrow(), other.query, other.warnings)
            if arrow
            else other.to_arrow().drop_columns("query").to_pylist()
        )
        return {name: getattr(other, name) for name in ("query", "warnings", "commit", "decisions")} | {"hits": hits}

    return to_json(value, bytes_mode="base64", fallback=plain)


@functools.cache
def _model_of(kind: Any) -> Any:
    return type("Result", (RootModel[kind],), {"model_config": ConfigDict(val_json_bytes="base64")})


def result_model(operation: Callable[..., Any]) -> Any:
    """Return the model that reads an operation's result into its `root`."""
    return _model_of(inspect.signature(operation, eval_str=True).return_annotation)


@functools.cache
def arguments_model(operation: Callable[..., Any]) -> type[BaseModel]:
    """Return the model that reads an operation's arguments, all but the first."""
    _, *parameters = inspect.signature(operation, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
    }
    return create_model(f"{operation.__name__}_arguments", __config__=_CONFIG, **fields)


def _kinds(kind: type[SymspotError]) -> Iterator[type[SymspotError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _kinds(child)


def error_named(name: str, message: str) -> SymspotError:
    """Return the error that a node raised."""
    return next((kind for kind in _kinds(SymspotError) if kind.__name__ == name), NodeError)(message)
