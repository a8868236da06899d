"""Matches to hits: in the user's terms, and narrowed by the options."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from indexer.arrays import Array
from indexer.extraction import Source
from indexer.reading.page import Frame
from indexer.store.shard import Shard
from retrieval.matching.pose import boxes_of, linear_parts, scales_of
from retrieval.options import ACCEPTED, ANGLE_SLACK, Options
from retrieval.query.example import Example
from retrieval.results.hit_table import hit_table
from retrieval.results.hits import Hits
from retrieval.results.pages import Pages
from retrieval.results.tags import words_of_hits

#: Scores are given to this many decimals.
SCORE_DECIMALS = 4
#: Scales are given to this many digits: between a model in metres and a scan they are far from 1.
SCALE_DIGITS = 5


def _orientations(matches: Array, example: Example, options: Options) -> tuple[Array, Array, Array]:
    """Return each match's angle, whether it is mirrored, and whether the options allow it.

    A symmetric symbol has several equal poses. The plainest allowed one is told: not mirrored, least turned.
    """
    linear = linear_parts(matches)[:, None] @ example.template.symmetries
    mirrored = linear[..., 0, 0] * linear[..., 1, 1] < linear[..., 0, 1] * linear[..., 1, 0]
    linear[..., 0] *= np.where(mirrored, -1, 1)[..., None]
    angles = (
        np.degrees(np.arctan2(linear[..., 0, 1] - linear[..., 1, 0], linear[..., 0, 0] + linear[..., 1, 1])).round(1)
        % 360
    )
    allowed = np.ones_like(mirrored)
    if options.angles is not None:
        allowed = (np.abs((angles[..., None] - options.angles + 180) % 360 - 180) <= ANGLE_SLACK).any(axis=2)
    plainest = np.arange(len(matches)), ((angles + ANGLE_SLACK) % 360 + 360 * mirrored + 720 * ~allowed).argmin(axis=1)
    return angles[plainest].round(1), mirrored[plainest], allowed[plainest]


def _rounded(values: Array, digits: int) -> Array:
    step = 10.0 ** np.maximum(0, digits - 1 - np.floor(np.log10(values.astype(float))))
    return np.asarray(np.round(values * step) / step)


def _in_units(boxes: Array, sources: Sequence[Source], source_of: Array) -> tuple[Array, Array]:
    """Return boxes in their files' units, to a tenth of a pixel or better, and the pixels to one unit."""
    frames = np.array([source[3:] for source in sources], float).reshape(-1, 5)[source_of]
    zooms = np.sqrt(frames[:, 0] * frames[:, 1])
    step = 10.0 ** np.maximum(2, np.ceil(np.log10(zooms)) + 1)[:, None]
    return np.round(Frame("", *frames.T).to_units(boxes) * step) / step, zooms


def _texts(shards: Sequence[Shard], found: Sequence[Array]) -> pa.ListArray:
    """Return the words of each match, nearest first."""
    counts, words = [np.zeros(1, np.int64)], [pa.array([], pa.large_string())]
    for shard, matches in zip(shards, found, strict=True):
        texts = shard.texts
        count, numbers = words_of_hits(boxes_of(matches), matches["page"], matches["score"] >= ACCEPTED, texts)
        counts.append(count)
        if len(numbers):
            buffers = pa.py_buffer(texts.letter_starts.astype(np.int64, copy=False)), pa.py_buffer(texts.letters)
            words.append(pa.LargeStringArray.from_buffers(len(texts.word_boxes), *buffers).take(numbers))
    starts = np.cumsum(np.concatenate(counts), dtype=np.int32)
    return pa.ListArray.from_arrays(starts, pa.concat_arrays(words).cast(pa.string()))


def _with_wanted_word(texts: pa.ListArray, options: Options) -> Array:
    """Say which matches have a word that the options ask for."""
    words = texts.values.dictionary_encode()
    wanted = np.array([options.wants(word) for word in words.dictionary.to_pylist()], bool)
    return np.isin(np.arange(len(texts)), texts.value_parent_indices().to_numpy()[wanted[words.indices.to_numpy()]])


def _text_warnings(shards: Sequence[Shard], options: Options, any_wanted: bool) -> list[str]:
    """Say why a search by text may have missed something."""
    wordless = (
        shard.sources[page].drawing
        for shard in shards
        for page in np.flatnonzero(shard.live & (np.diff(shard.texts.word_starts) == 0)).tolist()
    )
    warnings = []
    if drawing := next(filter(options.covers, wordless), None):
        warnings.append(
            f"pages with no words, as in {drawing}, cannot match the text {options.text!r}; "
            "--ocr, given to `index` or `spot`, reads the words of scans and of text that is plotted as strokes"
        )
    if not any_wanted and re.search(r"[\\^$|]|\.[*+]|]\+", options.text or ""):
        warnings.append(f"{options.text!r} looks like a regular expression; text takes the wildcards *, ? and [0-9]")
    return warnings


def _scale_warnings(name: str, scales: Array, units: Array) -> list[str]:
    """Say which hits the option `scale` dropped, given their scales and their files' units."""
    return [
        f"{name}: the scale option leaves out {len(some):,} of its hits, on pages measured in {unit}, with scales from "
        f"{some.min():.3g} to {some.max():.3g}; a scale is a hit's size in {unit} over the example's in its own unit"
        for unit in np.unique(units)
        for some in [scales[units == unit]]
    ]


def collect_hits(example: Example, shards: Sequence[Shard], found: Sequence[Array], options: Options) -> Hits:
    """Turn each shard's MATCHes into hits: in the files' units, narrowed by the options, best first."""
    matches = np.concatenate(found)
    shard_of = np.repeat(np.arange(len(found)), [len(some) for some in found])
    places, place_of = np.unique(shard_of << 32 | matches["page"], return_inverse=True)
    sources = [shards[place >> 32].sources[place & 0xFFFFFFFF] for place in places.tolist()]
    boxes, zooms = _in_units(boxes_of(matches), sources, place_of)
    scales = _rounded(scales_of(matches) * example.zoom / zooms, SCALE_DIGITS)
    scores = np.floor(matches["score"] * 10**SCORE_DECIMALS) / 10**SCORE_DECIMALS  # never rounded up past a threshold
    angles, mirrored, allowed = _orientations(matches, example, options)
    texts, warnings = _texts(shards, found), example.warnings
    if options.text is not None:
        allowed &= (wanted := _with_wanted_word(texts, options))
        warnings = warnings + _text_warnings(shards, options, bool(wanted.any()))
    sized = (scales >= options.scales[0]) & (scales <= options.scales[1])
    if (dropped := allowed & ~sized & (scores >= ACCEPTED)).any():
        units = np.array([source.unit for source in sources])[place_of[dropped]]
        warnings = warnings + _scale_warnings(example.name, scales[dropped], units)
    kept = np.flatnonzero(allowed & sized)
    kept = kept[np.argsort(-scores[kept], kind="stable")[: options.top]]
    table = hit_table(
        example.name,
        drawing=pa.array([source.drawing for source in sources], pa.string()).take(place_of[kept]),
        page=np.array([source.page for source in sources], np.int32)[place_of[kept]],
        box=boxes[kept],
        score=scores[kept].astype(float),
        angle=angles[kept].astype(float).round(1),
        scale=scales[kept],
        mirrored=mirrored[kept],
        text=texts.take(kept),
    )
    return Hits(example.name, table, Pages(shards), warnings)
