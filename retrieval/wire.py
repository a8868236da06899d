"""How an operation's arguments, results and errors cross HTTP: as JSON, with bytes in base64 and hits in Arrow."""

import functools
import inspect
import ipaddress
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, FiniteFloat, RootModel, create_model
from pydantic.dataclasses import dataclass
from pydantic_core import core_schema, to_json

from indexer.errors import SymspotError
from retrieval.errors import NodeError
from retrieval.hits import COLUMNS, Hits
from retrieval.pages import Runner

ARROW, JSON = "application/vnd.apache.arrow.stream", "application/json"
#: The header in which a node says which commit it answered from.
COMMIT_HEADER = "Symspot-Commit"
#: The environment variable that holds the token, for a node and for its clients.
TOKEN_VARIABLE = "SYMSPOT_TOKEN"
#: Bytes of a request, a third more than its files. A colour scan of an A0 sheet is smaller.
LARGEST_REQUEST = 256 << 20
TOO_LARGE = f"a node takes files of up to {LARGEST_REQUEST * 3 // 4 >> 20} MB; cut the symbol out, or use a Region"

_CONFIG = ConfigDict(val_json_bytes="base64", extra="forbid")


@dataclass(config=ConfigDict(extra="ignore"))
class HitRow:
    """One place where the example was found."""

    drawing: str
    page: int
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    score: FiniteFloat
    accepted: bool
    angle: FiniteFloat
    scale: FiniteFloat
    mirrored: bool
    text: list[str]


@dataclass(config=_CONFIG)
class HitList:
    """The hits of one example: rows or, within an answer to a request for Arrow, a stream of that."""

    query: str
    hits: list[HitRow] | bytes
    warnings: tuple[str, ...] = ()
    commit: int | None = None


class Origin(TypedDict):
    """What is known of a message that is being read."""

    pages: Runner  #: where the pictures of its hits come from
    trusted: bool  #: it is a node's answer; Arrow, which may be compressed, is taken from no one else


def is_loopback(host: str) -> bool:
    """Say whether a name or an address can only be this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def to_stream(hits: Hits) -> bytes:
    """Return hits as an Arrow stream, with their example's name and the warnings in its metadata."""
    table = hits.to_arrow().replace_schema_metadata({"symspot": to_json(HitList(hits.query, [], (*hits.warnings,)))})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def from_stream(stream: bytes, pages: Runner) -> Hits:
    """Undo `to_stream`."""
    table = pa.ipc.open_stream(stream).read_all()
    notes = _model_of(HitList).model_validate_json(table.schema.metadata[b"symspot"]).root
    return Hits(notes.query, table.replace_schema_metadata(), pages, notes.warnings)


def _receive_hits(sent: HitList, info: Any) -> Hits:
    origin: Origin = info.context
    if isinstance(sent.hits, bytes):
        if not origin["trusted"]:
            raise ValueError("hits are sent to a node as rows")
        return from_stream(sent.hits, origin["pages"])
    table = pa.Table.from_pylist([vars(row) | {"query": sent.query} for row in sent.hits], COLUMNS)
    return Hits(sent.query, table, origin["pages"], sent.warnings)


def hits_schema(handler: Any) -> Any:
    """Tell pydantic how to read Hits."""
    return core_schema.with_info_after_validator_function(_receive_hits, handler.generate_schema(HitList))


def encode(value: Any, arrow: bool = False) -> bytes:
    """Return arguments or a result as JSON."""

    def plain(other: Any) -> Any:
        if not isinstance(other, Hits):
            return other.tolist() if hasattr(other, "tolist") else list(other)
        hits = to_stream(other) if arrow else other.to_arrow().drop_columns("query").to_pylist()
        return {"query": other.query, "warnings": other.warnings, "commit": other.commit, "hits": hits}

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
