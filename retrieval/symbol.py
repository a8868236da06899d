"""What a search looks for: one example or several, and whatever the user has taught about them."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.errors import ExampleError, UsageError
from indexer.reading.page import Box
from indexer.store.shard import Shard
from indexer.strokes.sheets import Sheets
from retrieval.matching.correction import Correction, corrected_scores, suits
from retrieval.matching.features import features_of
from retrieval.matching.suppression import find_rivals, take_places
from retrieval.matching.verification import boxes_of
from retrieval.options import NEAR_MISS, Options
from retrieval.query.example import Example, load_example
from retrieval.query.example_files import ExampleSource, Named, blamed_on, content_of, label_of
from retrieval.results.decisions import Decision, find_decided

SYMBOL_SUFFIX = ".symbol"
#: The score of a place that the user accepted, and the most that a correction gives. A rejected one gets NEAR_MISS.
CONFIRMED, BEST_LEARNED = 1.0, 0.999


class Symbol(NamedTuple):
    """A plain picture is a symbol of one example, with no correction and no decisions."""

    name: str
    examples: list[Example]
    corrections: list[Correction | None]  #: by example
    decisions: Sequence[Decision] = ()

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the examples."""
        return [*dict.fromkeys(warning for example in self.examples for warning in example.warnings)]

    def needs(self, options: Options) -> Options:
        """Return the options to find matches with: what was taught may accept any near miss."""
        return replace(options, near_misses=True, min_score=None) if self.decisions else options


def is_saved_symbol(content: object) -> bool:
    """Say whether a file's content is JSON, as that of no drawing is."""
    return (
        isinstance(content, bytes) and content[:256].decode(json.detect_encoding(content), "ignore").lstrip()[:1] == "{"
    )


def load_symbol(source: ExampleSource, page: int | None = None, box: Box | None = None) -> Symbol:
    """Read and prepare a saved symbol, or an example as `load_example` does."""
    if isinstance(source, str | os.PathLike):
        source = Named(label_of(source), content_of(source))
    content, name = source.content if isinstance(source, Named) else source, Path(label_of(source)).name
    if not (isinstance(content, bytes) and is_saved_symbol(content)):
        return Symbol(name, [load_example(source, page, box)], [None])
    if page is not None or box is not None:
        raise UsageError(f"{label_of(source)} is a saved symbol, which has no pages to cut a box from")
    from retrieval.results.symbol_file import read_symbol_file

    with blamed_on(source):
        saved = read_symbol_file(content)
        pictures = [shown.picture() for shown in saved.examples]
    examples = [load_example(Named(label_of(source), picture)) for picture in pictures]
    corrections = [shown.model.correction() if shown.model else None for shown in saved.examples]
    if not all(
        correction is None or suits(correction, example)
        for correction, example in zip(corrections, examples, strict=True)
    ):
        raise ExampleError(f"{label_of(source)}: its model does not suit its example; run `symspot learn` on it again")
    return Symbol(name, examples, corrections, saved.decisions)


def judge(symbol: Symbol, which: int, sheets: Sheets, matches: Array) -> Array:
    """Return the scores of the MATCHes of one of a symbol's examples, after its correction if it has one."""
    if (correction := symbol.corrections[which]) is None:
        return matches["score"]
    return np.minimum(corrected_scores(correction, features_of(symbol.examples[which], sheets, matches)), BEST_LEARNED)


def decided_matches(shard: Shard, matches: Array, decisions: Sequence[Decision]) -> list[int | None]:
    """Return, for each decision, the number of the MATCH that it is about."""
    named = {(decision.drawing, decision.page) for decision in decisions}
    rows: list[int] = []
    places, boxes = [], [np.empty((0, 4))]
    for page, source in enumerate(shard.sources):
        if (source.drawing, source.page) in named:
            here = np.flatnonzero(matches["page"] == page)
            rows += here.tolist()
            places += [(source.drawing, source.page)] * len(here)
            boxes.append(source.to_units(boxes_of(matches[here])))
    return [None if at is None else rows[at] for at in find_decided(places, np.concatenate(boxes), decisions)]


def settle(symbol: Symbol, shard: Shard, found: Sequence[Array], floor: float) -> list[Array]:
    """Apply what was taught to each example's MATCHes. Keep those from a score up, one a place over all examples."""
    kept = []
    for which, matches in enumerate(found):
        if symbol.decisions:
            matches = matches.copy()
            # What was a near miss stays one, so that the user can still find it and accept it.
            matches["score"] = np.maximum(judge(symbol, which, shard.sheets, matches), NEAR_MISS)
            for decision, row in zip(symbol.decisions, decided_matches(shard, matches, symbol.decisions), strict=True):
                if row is not None:
                    matches["score"][row] = CONFIRMED if decision.accepted else NEAR_MISS
        kept.append(matches[matches["score"] >= floor])
    if len(kept) == 1:
        return kept
    owners, matches = np.repeat(np.arange(len(kept)), [*map(len, kept)]), np.concatenate(kept)
    rivals = find_rivals([example.model for example in symbol.examples], owners, matches)
    won, _ = take_places(rivals, np.argsort(-matches["score"], kind="stable"))
    return [matches[won & (owners == which)] for which in range(len(kept))]
