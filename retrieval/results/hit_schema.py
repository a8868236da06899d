"""How hits are read from a message and written into one: as JSON rows, or as an Arrow stream."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import pyarrow as pa
from pydantic import ConfigDict, FiniteFloat, TypeAdapter
from pydantic.dataclasses import dataclass
from pydantic_core import core_schema, to_json

from retrieval.results.decisions import Decision
from retrieval.results.pages import Runner

#: A class of hits, called with the example's name, the table, the pages, the warnings and the decisions.
type Maker[Table] = Callable[[str, pa.Table, Runner, Sequence[str], Sequence[Decision]], Table]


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


@dataclass(config=ConfigDict(val_json_bytes="base64", extra="forbid"))
class HitList:
    """The hits of one example: rows or, within an answer to a request for Arrow, a stream of that."""

    query: str
    hits: list[HitRow] | bytes
    warnings: tuple[str, ...] = ()
    commit: int | None = None
    decisions: tuple[Decision, ...] = ()


class Origin(TypedDict):
    """What is known of a message that is being read."""

    pages: Runner  #: where the pictures of its hits come from
    trusted: bool  #: it is a node's answer; Arrow, which may be compressed, is taken from no one else


_HIT_LIST = TypeAdapter(HitList)


def to_stream(table: pa.Table, query: str, warnings: Sequence[str]) -> bytes:
    """Return hits as an Arrow stream, with their example's name and the warnings in its metadata."""
    table = table.replace_schema_metadata({"symspot": to_json(HitList(query, [], (*warnings,)))})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def from_stream[Table](make: Maker[Table], stream: bytes, pages: Runner, decisions: Sequence[Decision] = ()) -> Table:
    """Undo `to_stream`."""
    table = pa.ipc.open_stream(stream).read_all()
    notes = _HIT_LIST.validate_json(table.schema.metadata[b"symspot"])
    return make(notes.query, table.replace_schema_metadata(), pages, notes.warnings, decisions)


def hits_schema[Table](make: Maker[Table], columns: pa.Schema, handler: Any) -> Any:
    """Tell pydantic how to read a class of hits."""

    def receive(sent: HitList, info: Any) -> Table:
        origin: Origin = info.context
        if isinstance(sent.hits, bytes):
            if not origin["trusted"]:
                raise ValueError("hits are sent to a node as rows")
            return from_stream(make, sent.hits, origin["pages"], sent.decisions)
        table = pa.Table.from_pylist([vars(row) | {"query": sent.query} for row in sent.hits], columns)
        return make(sent.query, table, origin["pages"], sent.warnings, sent.decisions)

    return core_schema.with_info_after_validator_function(receive, handler.generate_schema(HitList))
