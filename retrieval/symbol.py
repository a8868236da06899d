"""What a search looks for: one example or several, and whatever the user has taught about them."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.errors import UsageError
from indexer.reading.page import Box
from indexer.store.shard import Shard
from indexer.strokes.sheets import Sheets
from retrieval.matching.colour import coloured_alike
from retrieval.matching.correction import Correction, corrected_scores, make_correction
from retrieval.matching.lettering import lettered_alike
from retrieval.matching.pose import boxes_of
from retrieval.matching.rivals import enter, winners
from retrieval.options import ACCEPTED, BEST_UNDECIDED, CONFIRMED, NEAR_MISS, Options
from retrieval.query.example import Example, load_example
from retrieval.query.example_files import ExampleSource, Named, blamed_on, content_of, label_of
from retrieval.results.decisions import Decision, find_decided

SYMBOL_SUFFIX = ".symbol"
#: Hits fall into kinds by lettering if the network is this sure of some that theirs is not the example's.
SURELY_OTHER_LETTERING = -2.0


class Symbol(NamedTuple):
    """A plain picture is a symbol of one example, with no correction and no decisions."""

    name: str
    examples: list[Example]
    corrections: list[Correction | None]  #: by example
    decisions: Sequence[Decision] = ()
    unlike: Sequence[Example] = ()  #: counter-examples

    @classmethod
    def of(cls, example: Example) -> Symbol:
        """Return a plain example as a symbol."""
        return cls(example.name, [example], [None])

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the examples."""
        return [*dict.fromkeys(warning for example in self.examples for warning in example.warnings)]


def is_saved_symbol(content: object) -> bool:
    """Say whether a file's content is JSON, as that of no drawing is."""
    return (
        isinstance(content, bytes) and content[:256].decode(json.detect_encoding(content), "ignore").lstrip()[:1] == "{"
    )


def load_symbol(
    source: ExampleSource, page: int | None = None, box: Box | None = None, unlike: Sequence[ExampleSource] = ()
) -> Symbol:
    """Read and prepare a saved symbol, or an example as `load_example` does; and any counter-examples."""
    if isinstance(source, str | os.PathLike):
        source = Named(label_of(source), content_of(source))
    content, name = source.content if isinstance(source, Named) else source, Path(label_of(source)).name
    if not (isinstance(content, bytes) and is_saved_symbol(content)):
        return Symbol(name, [load_example(source, page, box)], [None], unlike=load_examples(unlike))
    if page is not None or box is not None:
        raise UsageError(f"{label_of(source)} is a saved symbol, which has no pages to cut a box from")
    from retrieval.results.symbol_file import read_symbol_file

    with blamed_on(source):
        saved = read_symbol_file(content)
        pictures = [shown.picture() for shown in saved.examples]
        cases = [[case.case(saved.decisions) for case in shown.cases] for shown in saved.examples]
    examples = [load_example(Named(label_of(source), picture)) for picture in pictures]
    corrections = [
        make_correction(example, some) if some else None for example, some in zip(examples, cases, strict=True)
    ]
    if saved.outdated:
        examples[0].warnings.append(
            f"{name}: it is of version 1, so its decisions hold only at their own places; run `symspot learn` on it, "
            "with the index that they were made on"
        )
    return Symbol(name, examples, corrections, saved.decisions, load_examples(unlike))


def load_examples(sources: Sequence[ExampleSource]) -> list[Example]:
    """Return all the examples of some pictures and saved symbols."""
    return [example for source in sources for example in load_symbol(source).examples]


def load_together(sources: Sequence[ExampleSource], unlike: Sequence[ExampleSource]) -> Symbol:
    """Return some pictures and saved symbols as one symbol."""
    parts = [load_symbol(source) for source in sources]
    return Symbol(
        parts[0].name,
        [example for part in parts for example in part.examples],
        [correction for part in parts for correction in part.corrections],
        [decision for part in parts for decision in part.decisions],
        load_examples(unlike),
    )


def judge(symbol: Symbol, which: int, sheets: Sheets, matches: Array) -> Array:
    """Return the scores of the MATCHes of one of a symbol's examples, after its correction if it has one."""
    if (correction := symbol.corrections[which]) is None:
        return matches["score"]
    return np.minimum(corrected_scores(symbol.examples[which], correction, sheets, matches), BEST_UNDECIDED)


def decided_matches(shard: Shard, matches: Array, decisions: Sequence[Decision]) -> list[int | None]:
    """Return, for each decision, the number of the MATCH that it is about."""
    if not decisions:
        return []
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


def _as_asked(symbol: Symbol, which: int, shard: Shard, matches: Array, options: Options) -> Array:
    """Return the MATCHes of one example from the least score up, after the options and all that was taught."""
    example, found = symbol.examples[which], matches["score"] >= NEAR_MISS
    if symbol.decisions:
        # What was a near miss stays one, so that the user can still find it and accept it.
        matches["score"] = np.maximum(judge(symbol, which, shard.sheets, matches), NEAR_MISS * found)
    asked = np.flatnonzero(matches["score"] >= options.floor)
    if options.lettering == "same":
        matches["score"][asked] = np.minimum(
            matches["score"][asked], lettered_alike(example, shard.sheets, matches[asked])
        )
    if options.colour == "same":
        matches["score"][asked] *= coloured_alike(example, shard.sheets, matches[asked])
    for decision, row in zip(symbol.decisions, decided_matches(shard, matches, symbol.decisions), strict=True):
        if row is not None:
            matches["score"][row] = CONFIRMED if decision.accepted else NEAR_MISS
    return matches[matches["score"] >= options.floor]


def settle(symbol: Symbol, shard: Shard, find: Callable[[Example], Array], options: Options) -> list[Array]:
    """Return the MATCHes of each example, one a place over all of them. `find` gives an example's scored places."""
    kept = [_as_asked(symbol, which, shard, find(example), options) for which, example in enumerate(symbol.examples)]
    if len(kept) == 1 and not symbol.unlike:
        return kept
    counter = [
        (example, matches[matches["score"] >= NEAR_MISS]) for example in symbol.unlike for matches in [find(example)]
    ]
    entrants = [
        enter(example, shard.sheets, matches)
        for example, matches in [*zip(symbol.examples, kept, strict=True), *counter]
    ]
    return [matches[won] for matches, won in zip(kept, winners(entrants), strict=False)]


def kinds_of_hits(
    symbol: Symbol, shards: Sequence[Shard], found: Sequence[Sequence[Array]], options: Options, flags: bool = True
) -> list[str]:
    """Say if the accepted MATCHes, by shard and then by example, differ in what an option could tell apart.

    The page has no use for the `flags` of the command line.
    """
    lettered, colours_differ = set[bool](), False
    for shard, by_example in zip(shards, found, strict=True):
        for example, matches in zip(symbol.examples, by_example, strict=True):
            accepted = matches[matches["score"] >= ACCEPTED]
            lettered.update(np.unique(accepted["lettered_alike"] > SURELY_OTHER_LETTERING).tolist())
            if options.colour == "any" and len(accepted) > 1 and not colours_differ:
                # Only within a page, as a whole scan may be pale.
                alike, pages = coloured_alike(example, shard.sheets, accepted), accepted["page"]
                colours_differ = bool(np.isin(pages[alike], pages[~alike]).any())
    return [
        f"{symbol.name}: only some of the hits have its {name}; set {name} to same {f'(--{name} same) ' * flags}"
        "to keep just those"
        for name, differ in (("lettering", len(lettered) == 2), ("colour", colours_differ))
        if differ and getattr(options, name) == "any"
    ]
