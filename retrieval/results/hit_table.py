"""The result of a search: columns, from which Python objects are made on demand."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.reading.page import Box
from retrieval.options import ACCEPTED, Options
from retrieval.results.decisions import Decision, find_decided, read_decisions, unplaced_warnings
from retrieval.results.pages import Pages, Place, Runner

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = pa.schema(
    {
        "query": pa.string(),
        "drawing": pa.string(),
        "page": pa.int32(),
        "box": pa.list_(pa.float64(), 4),
        "score": pa.float64(),
        "accepted": pa.bool_(),
        "angle": pa.float64(),
        "scale": pa.float64(),
        "mirrored": pa.bool_(),
        "text": pa.list_(pa.string()),
    }
)

_WORD, _NUMBER, _TAG = re.compile(r"\w"), re.compile(r"[\d.,]+"), re.compile(r"[^\W\d].*\d")


@dataclass(frozen=True)
class Hit:
    """One place where the example was found."""

    query: str  #: the example's file name
    drawing: str  #: path within the archive
    page: int  #: from 1
    box: Box  #: x0, y0, x1, y1 in the file's own units
    score: float  #: 0 to 1
    accepted: bool  #: false for a near miss
    angle: float  #: degrees anticlockwise, after any mirroring
    scale: float  #: the hit's size over the example's, each in its own file's units
    mirrored: bool  #: left and right are swapped
    text: list[str]  #: the words that belong to the hit, nearest first; empty where the page's words are not known


def hit_table(query: str, *, box: Array, score: Array, text: Any = None, **others: Any) -> pa.Table:
    """Return columns as a table of hits. `others` are `drawing`, `page`, `angle`, `scale` and `mirrored`."""
    columns = {
        "query": pa.repeat(query, len(score)),
        "box": pa.FixedSizeListArray.from_arrays(np.asarray(box, float).ravel(), 4),
        "score": score,
        "accepted": score >= ACCEPTED,
        "text": [[]] * len(score) if text is None else text,
    }
    return pa.table(columns | others, COLUMNS)


def _label(words: Sequence[str]) -> str:
    """Return the nearest word. A bare number is mostly a size, so a tag such as "AB018" goes before it."""
    nearest = next(filter(_WORD.search, words), words[0] if words else "")  # not the "/" of "80 / 50"
    return next(filter(_TAG.match, words), nearest) if _NUMBER.fullmatch(nearest) else nearest


class HitTable(Sequence[Hit]):
    """The hits of one example, best first."""

    def __init__(
        self, query: str, table: pa.Table, pages: Runner, warnings: Sequence[str], decisions: Sequence[Decision] = ()
    ) -> None:
        self.query = query
        #: What is wrong with the example, and drawings that `spot` could not read.
        self.warnings = list(warnings)
        #: What was decided by hand, each with the box of its hit.
        self.decisions = list(decisions)
        #: Where the pictures come from.
        self.pages = pages
        self._table = table

    @property
    def commit(self) -> int | None:
        """The commit of the index that gave these hits."""
        return self.pages.commit

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Hits of {self.query!r}: {len(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the pages behind when pickled."""
        return type(self), (self.query, self._table, Pages([]), self.warnings, self.decisions)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: Any) -> Any:
        from retrieval.results.hit_schema import hits_schema  # pydantic is slow to import

        return hits_schema(cls, COLUMNS, handler)

    def __iter__(self) -> Iterator[Hit]:
        for batch in self._table.to_batches(1024):
            for query, drawing, page, box, *rest in zip(*batch.to_pydict().values(), strict=True):
                yield Hit(query, drawing, page, tuple(box), *rest)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Hit | Self:
        if isinstance(index, slice):
            return self._with(self._table[index])
        return next(iter(self._with(self._table.slice(range(len(self))[index], 1))))

    def _with(self, table: pa.Table) -> Self:
        return type(self)(self.query, table, self.pages, self.warnings, self.decisions)

    def _replacing(self, name: str, column: Any) -> Self:
        return self._with(self._table.set_column(COLUMNS.get_field_index(name), COLUMNS.field(name), [column]))

    def places(self) -> list[Place]:
        """Return the drawing and page of each hit."""
        return list(zip(self._table["drawing"].to_pylist(), self._table["page"].to_pylist(), strict=True))

    def boxes(self) -> Array:
        """Return the boxes as an (n, 4) array."""
        return self._table["box"].combine_chunks().flatten().to_numpy().reshape(-1, 4)

    def take(self, chosen: Sequence[int] | Array) -> Self:
        """Return some of the hits, chosen by their numbers or by a mask."""
        return self._with(
            self._table.take(np.arange(len(self))[chosen if isinstance(chosen, np.ndarray) else [*chosen]])
        )

    def named(self, query: str) -> Self:
        """Return the same hits under another name."""
        renamed = self._replacing("query", pa.repeat(query, len(self)))
        renamed.query, renamed.decisions = query, [replace(decision, query=query) for decision in self.decisions]
        return renamed

    def accepted(self) -> Self:
        """Return the hits without the near misses."""
        return self._with(self._table.filter(self._table["accepted"]))

    def labels(self, pattern: str | None = None) -> list[str]:
        """Return the word that each hit is grouped by, among those that match a pattern; "" where there is none."""
        wants = functools.cache(Options(text=pattern).wants)
        return [_label([*filter(wants, words)]) for words in self._table["text"].to_pylist()]

    def by_text(self, pattern: str | None = None) -> dict[str, int]:
        """Count the accepted hits by their nearest word, or the nearest that matches a pattern, commonest first.

        Those with no such word count under "".
        """
        counts = Counter(self.accepted().labels(pattern))
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def decide(self, decisions: Sequence[Decision], threshold: float | None) -> tuple[Self, list[int | None]]:
        """Apply decisions, whatever their `query`. Also return the number of the hit that each is about."""
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"the threshold must be from 0 to 1, not {threshold}")
        accepted = np.array(
            self._table["accepted"] if threshold is None else np.array(self._table["score"]) >= threshold
        )
        places, boxes, every = self.places(), self.boxes(), [*self.decisions, *decisions]
        numbers = find_decided(places, boxes, every)
        # An earlier decision stays on record when its hit has been dropped.
        taken = [old for old, number in zip(self.decisions, numbers, strict=False) if number is None]
        for number, decision in dict(zip(numbers, every, strict=True)).items():
            if number is not None:
                accepted[number] = decision.accepted
                taken.append(Decision(*places[number], (*boxes[number].tolist(),), decision.accepted, self.query))
        decided = self._replacing("accepted", pa.array(accepted, pa.bool_()))
        decided.decisions = taken
        return decided, numbers[len(self.decisions) :]

    def review(
        self, decisions: Iterable[Decision] | str | os.PathLike[str] = (), threshold: float | None = None
    ) -> Self:
        """Return the hits with `accepted` as a reviewer would have it.

        Args:
            decisions: Decisions, or the path of a file of them. The last one for a hit counts.
                One that finds no hit is named in `warnings`.
            threshold: Hits with no decision are accepted from this score up; by default that of the file, or as before.
        """
        if isinstance(decisions, str | os.PathLike):
            decisions, saved = read_decisions(decisions)
            threshold = saved if threshold is None else threshold
        own = [decision for decision in decisions if decision.query in (None, self.query)]
        reviewed, numbers = self.decide(own, threshold)
        unplaced = (decision for decision, number in zip(own, numbers, strict=True) if number is None)
        reviewed.warnings += unplaced_warnings(self.query, unplaced)
        return reviewed

    def to_arrow(self) -> pa.Table:
        """Return a table with a column for each field of a Hit."""
        return self._table

    def to_pandas(self) -> pd.DataFrame:
        """Return the same as a data frame. pandas must be installed."""
        return self._table.to_pandas()
