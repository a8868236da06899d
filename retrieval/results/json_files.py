"""Read the JSON files that people keep and edit. A mistake is refused with its place, never passed over."""

import json
import os
from pathlib import Path
from typing import Any

from indexer.errors import UsageError
from indexer.locations import cause_of


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Return a file's content, or say why there is none."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {cause_of(error)}") from None


def parse_json(content: bytes, refusal: str) -> Any:
    """Return the plain values in a file. The error starts with `refusal`."""
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise UsageError(f"{refusal}: at line {error.lineno}, column {error.colno}, {error.msg.lower()}") from None
    except ValueError, RecursionError:
        raise UsageError(f"{refusal}: it is not JSON") from None


def checked[Kind](values: Any, kind: type[Kind], refusal: str) -> Kind:
    """Return plain values as a type, with bytes in base64. The error starts with `refusal`."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError  # slow to import

    adapter = TypeAdapter(list[kind], config=ConfigDict(val_json_bytes="base64", allow_inf_nan=False))  # type: ignore[valid-type]
    try:
        return adapter.validate_json(json.dumps([values]), extra="forbid")[0]
    except ValidationError as error:
        unknown = ("extra_forbidden", "unexpected_keyword_argument")
        fault = min(error.errors(), key=lambda fault: fault["type"] not in unknown)  # a misspelt key is missing too
    place = ", ".join(f"item {step + 1}" if isinstance(step, int) else f'"{step}"' for step in fault["loc"][1:])
    cause = "there is no such key" if fault["type"] in unknown else fault["msg"].removeprefix("Value error, ")
    raise UsageError(f"{refusal}: {place and f'at {place}, '}{cause[0].lower()}{cause[1:]}")
