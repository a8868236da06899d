"""Count every symbol of a legend on every page."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.reading.page import check_box
from indexer.store.shard import Shard
from retrieval.options import ACCEPTED, Options
from retrieval.query.example_files import Named
from retrieval.results.decisions import Decision, read_decisions
from retrieval.results.hits import Hits, merge_hits
from retrieval.search import Spread, find_symbol, symbol_hits
from retrieval.snapshot import Snapshot
from retrieval.symbol import Symbol, load_symbol
from retrieval.takeoff.competition import COUNTED, LIKELY, MISSED, Entrant, compete, enter
from retrieval.takeoff.legend import MOST_ENTRIES, Area, Legend
from retrieval.uploads import resolve

#: A likely near miss may be a damaged copy, or a twin that the legend lacks. It is counted only if the legend seems
#: complete: this many of its symbols are found, and all likely near misses are at most this share of the hits.
FEWEST_SYMBOLS, LIKELY_SHARE = 5, 0.25
#: Nor is it counted if its symbol has more than this many of them for each hit, and one;
MOST_LIKELY = 2
#: or if the symbol has hits and they all score this much. Where copies are exact, one that differs is meant to.
EXACT_COPY = 0.97


@dataclass(frozen=True)
class Takeoff:
    """The result of a count."""

    hits: list[Hits]  #: of each symbol, in the legend's order; `query` is the symbol's name
    warnings: list[str]

    def accepted(self) -> "Takeoff":
        """Return what was counted, without the near misses."""
        return Takeoff([hits.accepted() for hits in self.hits], self.warnings)

    def totals(self) -> dict[str, int]:
        """Return the count of each symbol, be it 0."""
        return {hits.query: len(hits.accepted()) for hits in self.hits}

    def rows(self, by_text: bool = False) -> list[dict[str, Any]]:
        """Return `drawing`, `page`, `symbol` and `count` wherever that is not 0. `by_text` adds the nearest word."""
        counts: Counter[tuple[Any, ...]] = Counter()
        for hits in self.accepted().hits:
            texts = hits.to_arrow()["text"].to_pylist() if by_text else [[]] * len(hits)
            counts.update(
                (*place, hits.query, *(text[:1] or [""])) for place, text in zip(hits.places(), texts, strict=True)
            )
        return [
            {"drawing": drawing, "page": page, "symbol": symbol, **({"text": text} if by_text else {}), "count": count}
            for (drawing, page, symbol, text), count in sorted(counts.items())
        ]

    def by_text(self) -> dict[str, dict[str, int]]:
        """Return each symbol's count by nearest word, commonest first."""
        return {hits.query: hits.by_text() for hits in self.hits}

    def review(self, decisions: Iterable[Decision] | str | os.PathLike[str]) -> "Takeoff":
        """Apply a reviewer's decisions, or a file of them from the page. Count with `near_misses` to accept those."""
        listed, threshold = (
            read_decisions(decisions) if isinstance(decisions, str | os.PathLike) else ([*decisions], None)
        )
        reviewed = [hits.review(listed, threshold) for hits in self.hits]
        return Takeoff(
            reviewed, [*dict.fromkeys([*self.warnings, *(text for hits in reviewed for text in hits.warnings)])]
        )

    def export(self, path: str | os.PathLike[str]) -> None:
        """Save what was counted as .csv, .counts.csv, .json, .coco.json, .parquet or .pdf, by the file's name."""
        from retrieval.results.exports.files import save_export

        save_export(self.hits, path)

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Draw the hits of each symbol as a contact sheet, in PNG or JPEG by the file's name."""
        from retrieval.results.picture import write_contact_sheet

        write_contact_sheet(path, self.hits)


class _Share(NamedTuple):
    """What one entry of the legend won in some shards, by fate."""

    counted: Hits
    likely: Hits
    missed: Hits
    tally: Array  #: before any narrowing: the accepted matches, the inexact among the counted, and the likely ones


def _outside(areas: Sequence[Area], shard: Shard, matches: Array) -> Array:
    """Return the MATCHes whose middle is in none of the areas."""
    kept = np.ones(len(matches), bool)
    for area in areas:
        boxes = np.full((len(shard.sources), 4), np.nan)
        for number, source in enumerate(shard.sources):
            if area.drawing in (None, source.drawing) and area.page in (None, source.page):
                boxes[number] = source.to_pixels(np.array([area.box]))[0]
        left, top, right, bottom = boxes[matches["page"]].T
        kept &= ~((left <= matches["x"]) & (matches["x"] <= right) & (top <= matches["y"]) & (matches["y"] <= bottom))
    return matches[kept]


def _enter(symbol: Symbol, shard: Shard, areas: Sequence[Area], options: Options) -> list[Entrant]:
    found = find_symbol(symbol, shard, replace(options, near_misses=True))
    return [
        enter(example, shard.sheets, _outside(areas, shard, matches), bool(symbol.decisions))
        for example, matches in zip(symbol.examples, found, strict=True)
    ]


def _share(
    symbol: Symbol, shards: Sequence[Shard], outcomes: list[list[tuple[Array, Array]]], options: Options
) -> _Share:
    """Word a symbol's matches and their fates, which come by shard and then by example."""
    by_fate = [
        [[matches[(fates == fate) & asked] for matches, fates in some] for some in outcomes]
        for fate, asked in ((COUNTED, True), (LIKELY, True), (MISSED, options.near_misses))
    ]
    counted, likely = (np.concatenate([*chain.from_iterable(found)])["score"] for found in by_fate[:2])
    tally = np.array([np.sum(counted >= ACCEPTED), np.sum(counted < EXACT_COPY), len(likely)])
    counted_hits, likely_hits, missed_hits = (symbol_hits(symbol, shards, found, options) for found in by_fate)
    return _Share(counted_hits, likely_hits, missed_hits, tally)


def _count_share(
    shards: Sequence[Shard], spread: Spread, sources: Sequence[Named], areas: Sequence[Area], options: Options
) -> list[_Share]:
    symbols = [*spread(load_symbol, sources)]
    outcomes: list[list[list[tuple[Array, Array]]]] = [[] for _ in symbols]
    for shard in shards:
        entrants = [*spread(partial(_enter, shard=shard, areas=areas, options=options), symbols)]
        fates = iter(compete([*chain.from_iterable(entrants)]))
        for by_shard, some in zip(outcomes, entrants, strict=True):
            by_shard.append([(entrant.matches, next(fates)) for entrant in some])
    return [_share(symbol, shards, by_shard, options) for symbol, by_shard in zip(symbols, outcomes, strict=True)]


def _trusted(tallies: Array) -> Array:
    """Say for each symbol whether its likely near misses are to be counted."""
    accepted, inexact, likely = tallies.T
    complete = np.count_nonzero(accepted) >= FEWEST_SYMBOLS and likely.sum() <= LIKELY_SHARE * accepted.sum()
    return np.asarray(complete & (likely <= MOST_LIKELY * accepted + 1) & ((inexact > 0) | (accepted == 0)))


def _as_accepted(hits: Hits) -> Hits:
    table = hits.review(threshold=0).to_arrow()
    scores = np.maximum(table["score"].to_numpy(), ACCEPTED)
    return Hits(
        hits.query, table.set_column(table.column_names.index("score"), "score", [scores]), hits.pages, hits.warnings
    )


def _check(legend: Legend) -> None:
    if not 1 <= len(legend.entries) <= MOST_ENTRIES:
        raise UsageError(f"a legend has from 1 to {MOST_ENTRIES:,} examples, not {len(legend.entries):,}")
    if not all(entry.name.strip() for entry in legend.entries):
        raise UsageError("every symbol of a legend needs a name")
    for area in legend.leave_out:
        check_box(area.box)


def count(
    snapshot: Snapshot,
    legend: Legend,
    under: str | None = None,
    text: str | None = None,
    near_misses: bool = False,
    strict: bool = False,
) -> Takeoff:
    """Count a legend. Its symbols compete, and each place goes to the one that fits it best.

    A near miss that is counted has the least accepted score. With `strict`, only places where some symbol is accepted
    by itself are counted.
    """
    _check(legend)
    sources = [resolve(snapshot, entry.example) for entry in legend.entries]
    options = Options(under=under, text=text, near_misses=near_misses)
    parts = [*zip(*snapshot.each(_count_share, sources, legend.leave_out, options, under=under), strict=True)]
    by_name: dict[str, list[_Share]] = {}
    for entry, part in zip(legend.entries, parts, strict=True):
        by_name.setdefault(entry.name, []).extend(part)
    trusted = _trusted(np.array([sum(share.tally for share in shares) for shares in by_name.values()])) & (not strict)

    results, doubtful = [], 0
    for (name, shares), with_likely in zip(by_name.items(), trusted, strict=True):
        counted, others = [share.counted for share in shares], [share.missed for share in shares]
        (counted if with_likely else others).extend(share.likely for share in shares)
        doubtful += sum(len(hits) - len(hits.accepted()) for hits in counted)
        results.append(
            merge_hits([*map(_as_accepted, counted), *(others if near_misses else ())], snapshot).named(name)
        )
    warnings = [*legend.warnings, *(warning for hits in results for warning in hits.warnings)]
    for area in legend.leave_out:
        if not any(area.drawing in (None, drawing) and area.page in (None, page) for drawing, page in snapshot.places):
            warnings.append(f"nothing is left out of {area.drawing or 'any drawing'}: the index has no such page")
    if doubtful:
        warnings.append(
            f"near misses counted because nothing else in the legend fits as well: {doubtful:,}. "
            f"They score {ACCEPTED} and come last; check them"
        )
    return Takeoff(results, [*dict.fromkeys(warnings)])
