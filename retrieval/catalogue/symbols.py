"""The symbol library of an index (Nayef 2012, chapter 6), of whole symbols and not their parts.

As in the thesis, one pattern is matched against everything, what it matches is set aside, and the next is taken from
the rest. Here the patterns are figures, the commonest first, and the matching is a search.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from indexer.arrays import Array
from indexer.compiled import kernel
from indexer.errors import ExampleError
from indexer.store.shard import Shard
from indexer.strokes.sheet import LABEL, LETTERING, Sheet, kind_at
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.catalogue.figures import Figure, inside
from retrieval.catalogue.recurrence import commonest, describe_figure, draw_example, is_scrap, is_wired
from retrieval.catalogue.shapes.polygons import as_complex, extent, resample
from retrieval.catalogue.survey import Survey
from retrieval.options import ACCEPTED, Options
from retrieval.query.example import load_example
from retrieval.query.template import Template
from retrieval.search import Spread, find_places

#: A symbol recurs if it is there this many times.
FEWEST_INSTANCES = 3
#: A figure or an instance is tested at this many points, and is covered if this share of them is.
POINTS, COVERED = 24, 0.9
#: An instance covers what is within its body's hull and this share of its size round it.
COVER_MARGIN = 0.08
#: Two instances are at one place if each covers this share of the other, and neither holds the other as a part.
SAME_PLACE = 0.6
#: Of two symbols at one place, the one that was found later takes it only with a score this much better.
BETTER = 0.05
#: A picture shows nothing new if another finds this share of its places, unless it fits them better by TWIN.
DOUBLE, TWIN = 0.6, 0.13
#: Of such doubles the one that finds more stays. One with lettering in it counts only for this share.
LETTERED = 0.8
#: A symbol that keeps less than this share of its instances from the others is only their fragment.
OWN_SHARE = 0.25
#: The parts of an assembly have at least this share of its size, and are this many times as common.
LARGE_PART, COMMONER = 0.2, 2.0
#: A symbol is lettering, or a mark of hatching, if this share of its instances is.
MOSTLY = 0.5
#: A mark of hatching has this many others within this many of its sizes; a row of symbols has only two.
HATCH_NEIGHBOURS, HATCH_REACH = 5, 2.5

_PAGE_APART = 1e7


class RecurringSymbol(NamedTuple):
    """A picture, and where it is found."""

    picture: Array  #: grey
    template: Template
    descriptor: Array
    body: Array  #: complex: the hull of its body, in the template's coordinates
    matches: Array  #: MATCH
    shards: Array  #: by match


class Findings(NamedTuple):
    """Each list has the commonest first."""

    symbols: list[RecurringSymbol]
    lettering: list[RecurringSymbol]
    hatching: list[RecurringSymbol]
    complete: bool  #: no figure that recurs was left untried


class _Spots(NamedTuple):
    """Figures or instances, each as a few points."""

    points: Array  #: (n, POINTS) complex
    tree: KDTree  #: of their middles, with the pages far apart


def _in_space(shards: Array, pages: Array, points: Array) -> Array:
    return np.column_stack([points.real, points.imag, pages * _PAGE_APART, shards * _PAGE_APART])


def _spots(shards: Array, pages: Array, points: Array) -> _Spots:
    return _Spots(points, KDTree(_in_space(shards, pages, points.mean(axis=1))))


def _axes(symbol: RecurringSymbol) -> tuple[Array, Array, Array]:
    """Return, as complex columns, where each instance has the example's centre and its two unit vectors."""
    centre, u, v = (symbol.matches[f"x{axis}"] + 1j * symbol.matches[f"y{axis}"] for axis in ("", "u", "v"))
    return centre[:, None], u[:, None], v[:, None]


def _posed(symbol: RecurringSymbol, points: Array) -> Array:
    centre, u, v = _axes(symbol)
    return np.asarray(centre + u * points.real + v * points.imag)


def _sizes(symbol: RecurringSymbol) -> Array:
    return np.asarray(np.abs(_axes(symbol)[1][:, 0]) * extent(symbol.body))


def _cover(symbol: RecurringSymbol, spots: _Spots) -> tuple[Array, Array, Array]:
    """Return the pairs of an instance and a spot near it, and for each pair which of the spot's points it covers."""
    centre, u, v = _axes(symbol)
    middles, sizes = spots.points.mean(axis=1), _sizes(symbol)
    radii = np.abs(spots.points - middles[:, None]).max(axis=1)
    near = spots.tree.query_ball_point(
        _in_space(symbol.shards, symbol.matches["page"], centre[:, 0]), sizes + radii.max()
    )
    instance = np.repeat(np.arange(len(near)), [len(some) for some in near])
    spot = np.array([index for some in near for index in some], int)
    touching = np.abs(middles[spot] - centre[instance, 0]) <= sizes[instance] + radii[spot]
    instance, spot = instance[touching], spot[touching]
    offsets, u, v = spots.points[spot] - centre[instance], u[instance], v[instance]
    in_model = ((offsets.conj() * v).imag + 1j * (u.conj() * offsets).imag) / (u.conj() * v).imag
    return (
        instance,
        spot,
        inside(symbol.body, in_model.ravel(), COVER_MARGIN * extent(symbol.body) + symbol.template.pen / 2).reshape(
            -1, POINTS
        ),
    )


def _search(
    sheet: Sheet, figure: Figure, likes: list[Figure], shards: Sequence[Shard], spread: Spread
) -> RecurringSymbol | None:
    picture = draw_example(sheet, figure, likes)
    if is_scrap(picture, sheet.pen):
        return None
    try:
        example = load_example(picture)
    except ExampleError:  # too small or too busy to be a symbol
        return None
    found = [
        some[some["score"] >= ACCEPTED] for some in spread(partial(find_places, example, options=Options()), shards)
    ]
    return RecurringSymbol(
        picture,
        example.template,
        describe_figure(figure),
        as_complex(example.template.body),
        np.concatenate(found),
        np.repeat(np.arange(len(found)), [len(some) for some in found]),
    )


def _only(symbol: RecurringSymbol, kept: Array) -> RecurringSymbol:
    return symbol._replace(matches=symbol.matches[kept], shards=symbol.shards[kept])


def _rivals(symbols: list[RecurringSymbol]) -> tuple[Array, Array]:
    """Return two (2, n) arrays of instances, numbered through all symbols: whole and part; and two at one place."""
    outlines = np.concatenate([_posed(symbol, resample(symbol.body, POINTS)) for symbol in symbols])
    pages = np.concatenate([symbol.matches["page"] for symbol in symbols])
    spots, pairs, first = _spots(np.concatenate([symbol.shards for symbol in symbols]), pages, outlines), [], 0
    for symbol in symbols:
        instance, spot, covered = _cover(symbol, spots)
        last = first + len(symbol.matches)
        share = covered.mean(axis=1) * ((spot < first) | (spot >= last))
        pairs.append(np.array([first + instance, spot, share >= COVERED])[:, share >= SAME_PLACE])
        first = last
    outer, inner, holds = np.concatenate(pairs, axis=1)
    reverse = dict(zip(zip(inner.tolist(), outer.tolist(), strict=True), holds.tolist(), strict=True))
    is_held = np.array([reverse.get(pair, -1) for pair in zip(outer.tolist(), inner.tolist(), strict=True)])
    both = np.array([outer, inner])
    return both[:, (holds == 1) & (is_held < 1)], both[:, holds == is_held]


def _doubles(owners: Array, scores: Array, same: Array, lettered: Array) -> Array:
    """Say which symbols are another picture of a commoner one: that finds their places, and nearly as well."""
    counts, merits = np.bincount(owners), np.bincount(owners, scores) * np.where(lettered, LETTERED, 1)
    shared, ahead = np.zeros((2, len(counts), len(counts)))
    np.add.at(shared, tuple(owners[same]), 1)
    np.add.at(ahead, tuple(owners[same]), scores[same[1]] - scores[same[0]])
    return np.asarray(((shared >= DOUBLE * counts) & (ahead < TWIN * shared) & (merits[:, None] > merits)).any(axis=0))


def _assemblies(owners: Array, sizes: Array, held: Array) -> Array:
    """Say which symbols are only two or more different and commoner ones that tend to stand together."""
    counts, holds = np.bincount(owners), np.zeros((owners.max() + 1,) * 2)
    whole, part = held[:, sizes[held[1]] >= LARGE_PART * sizes[held[0]]]
    whole, part = np.unique([whole, owners[part]], axis=1)
    np.add.at(holds, (owners[whole], part), 1)
    return np.asarray(((holds > MOSTLY * counts[:, None]) & (counts >= COMMONER * counts[:, None])).sum(axis=1) >= 2)


def _compete(symbols: list[RecurringSymbol]) -> list[RecurringSymbol]:
    """Give each place to one symbol: to the whole and not its part, or else to the better fit."""
    while symbols:
        counts = np.array([len(symbol.matches) for symbol in symbols])
        owners = np.repeat(np.arange(len(symbols)), counts)
        scores, (held, same) = np.concatenate([symbol.matches["score"] for symbol in symbols]), _rivals(symbols)
        ahead = scores[same[0]] - scores[same[1]] + BETTER * np.sign(same[1] - same[0])
        kept = ~np.isin(np.arange(len(owners)), np.append(held[1], same[1, ahead > 0]))
        falls = _doubles(owners, scores, same, np.array([symbol.template.lettered for symbol in symbols]))
        if not falls.any():
            falls = _assemblies(owners, np.concatenate([_sizes(symbol) for symbol in symbols]), held)
        if not falls.any():
            falls = np.bincount(owners, kept) < np.maximum(FEWEST_INSTANCES, OWN_SHARE * counts)
        if not falls.any():
            return [_only(symbol, kept[owners == number]) for number, symbol in enumerate(symbols)]
        symbols = [symbol for symbol, fallen in zip(symbols, falls, strict=True) if not fallen]
    return []


@kernel
def _count_on_lettering(sheets: Sheets, pages: Array, points: Array, kinds: int) -> int:
    count = 0
    for index, page in enumerate(pages):
        sheet = sheet_of(sheets, page)
        for point in points[index]:
            count += kind_at(sheet, point.real, point.imag) & kinds != 0
    return count


def _is_lettering(symbol: RecurringSymbol, shards: Sequence[Shard], wired: bool) -> bool:
    kinds = LETTERING if wired else LETTERING | LABEL  # a small mark on a wire, before its name, passes for a label
    edges = symbol.template.scattered[:POINTS]
    points, count = _posed(symbol, edges["u"] + 1j * edges["v"]), 0
    for number in np.unique(symbol.shards):
        here = symbol.shards == number
        count += _count_on_lettering(shards[number].sheets, symbol.matches["page"][here], points[here], kinds)
    return count > MOSTLY * points.size


def _is_hatching(symbol: RecurringSymbol) -> bool:
    centres = _in_space(symbol.shards, symbol.matches["page"], _axes(symbol)[0][:, 0])
    around = KDTree(centres).query_ball_point(centres, HATCH_REACH * _sizes(symbol), return_length=True)
    return bool(np.mean(around > HATCH_NEIGHBOURS) > MOSTLY)


def find_symbols(shards: Sequence[Shard], found: Survey, most: int, spread: Spread) -> Findings:
    """Search for the commonest figures of a survey until `most` have been tried or none is left."""
    places, figures = [place for place, _ in found.figures], [figure for _, figure in found.figures]
    points = [figure.points[np.arange(POINTS) * len(figure.points) // POINTS] for figure in figures]
    homes = np.array(places).reshape(-1, 2)
    spots = _spots(homes[:, 0], homes[:, 1], np.array(points, complex).reshape(-1, POINTS))
    covered, explained = np.zeros(spots.points.shape, bool), np.zeros(len(figures), bool)
    symbols: list[RecurringSymbol] = []
    lettering: list[RecurringSymbol] = []
    hatching: list[RecurringSymbol] = []
    complete = True
    for tried, (typical, likes) in enumerate(commonest(figures, explained)):
        if tried == most:
            complete = False
            break
        sheet = sheet_of(shards[places[typical].shard].sheets, places[typical].page)
        symbol = _search(sheet, figures[typical], [figures[index] for index in likes], shards, spread)
        if symbol and len(symbol.matches) >= FEWEST_INSTANCES:
            wired = is_wired([figures[index] for index in likes])
            kind = lettering if _is_lettering(symbol, shards, wired) else hatching if _is_hatching(symbol) else symbols
            kind.append(symbol)
            np.logical_or.at(covered, *_cover(symbol, spots)[1:])
            explained |= covered.mean(axis=1) >= COVERED
        if explained[likes].sum() < 2 or not explained[typical]:  # another of them would do no better
            explained[likes] = True
    ranked = [
        sorted(kind, key=lambda symbol: -len(symbol.matches)) for kind in (_compete(symbols), lettering, hatching)
    ]
    return Findings(ranked[0], ranked[1], ranked[2], complete)
