"""An edit of a take-off is a list of changes to its JSON, each a compare-and-swap. Its undoing is an edit too."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import Field, JsonValue

from indexer.errors import SymspotError
from retrieval.takeoff.document import Record


class ConflictError(SymspotError):
    """Someone else has changed the same thing."""


class Change(Record):
    """The value at a path was `old` when the user saw it, and is to be `new`. Null is a key that is absent."""

    path: list[str] = Field(min_length=1)
    old: JsonValue = None
    new: JsonValue = None

    def undone(self) -> Change:
        """Return the opposite change."""
        return Change(path=self.path, old=self.new, new=self.old)


def apply_changes(fields: dict[str, Any], changes: Iterable[Change]) -> list[Change]:
    """Change a document's JSON in place. Return the changes that made a difference."""
    made = []
    for change in changes:
        holder: Any = fields
        for step in change.path[:-1]:
            holder = holder.get(step) if isinstance(holder, dict) else None
        if not isinstance(holder, dict) or holder.get(key := change.path[-1]) not in (change.old, change.new):
            raise ConflictError("someone else has just changed the same thing; theirs is kept, so look and try again")
        if holder.get(key) != change.new:
            made.append(change.model_copy(deep=True))
            holder[key] = change.new
            if change.new is None:
                del holder[key]
    return made


def changes_between(before: dict[str, Any], after: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[Change]:
    """Yield the least changes that turn one document's JSON into another's."""
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from changes_between(old, new, (*path, key))
        elif old != new:
            yield Change(path=[*path, key], old=old, new=new)
