"""A shard in memory: some pages and their inverted index, as flat arrays that kernels can read."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Bools, Bytes, Float32s, Ints
from indexer.extraction import Extract, Source
from indexer.reading.page import Words
from indexer.strokes.sheets import Sheets, join_sheets
from indexer.vocabulary.buckets import buckets_of
from indexer.vocabulary.postings import POSTING, Postings, invert
from indexer.vocabulary.representatives import NO_VOCABULARY, Vocabulary, assign


class Texts(NamedTuple):
    """The Words of many pages, end to end."""

    word_starts: Ints  #: page p has words word_starts[p]:word_starts[p + 1]
    word_boxes: Float32s
    letter_starts: Ints  #: word w is letters[letter_starts[w]:letter_starts[w + 1]]
    letters: Bytes  #: UTF-8


class Shard(NamedTuple):
    """All that a search reads. The arrays are read-only, whether mapped from a file or not."""

    sources: Sequence[Source]
    sheets: Sheets
    postings: Postings
    texts: Texts
    vocabulary: Vocabulary  #: at least the representatives that it uses; the shards of an open index share one
    live: Bools  #: by page; false once its drawing is deleted or changed


def words_of(shard: Shard, page: int) -> Words:
    """Return the words of one page."""
    first, last = shard.texts.word_starts[page : page + 2]
    starts = shard.texts.letter_starts[first : last + 1]
    letters = shard.texts.letters[starts[0] : starts[-1]].tobytes()
    texts = [letters[start:end].decode() for start, end in pairwise((starts - starts[0]).tolist())]
    return Words(shard.texts.word_boxes[first:last], texts)


def join_words(pages: Sequence[Words]) -> Texts:
    """Lay the words of pages end to end."""
    encoded = [text.encode(errors="replace") for words in pages for text in words.texts]
    return Texts(
        np.cumsum([0, *(len(words.texts) for words in pages)]),
        np.concatenate([words.boxes for words in pages], dtype=np.float32),
        np.cumsum([0, *map(len, encoded)]),
        np.frombuffer(b"".join(encoded), np.uint8),
    )


def make_shard(
    extracts: Sequence[Extract], vocabulary_for: Callable[[Array, Array], Vocabulary] | None = None
) -> Shard:
    """Index some pages. `vocabulary_for` takes the parts' signatures and buckets; without it, none is listed."""
    found = np.concatenate([extract.parts.frames for extract in extracts])
    signatures = np.concatenate([extract.parts.signatures for extract in extracts])
    frames = np.empty(len(found), POSTING)
    for name in ("x", "y", "ux", "uy"):
        frames[name] = found[name]
    frames["page"] = np.repeat(np.arange(len(extracts)), [len(extract.parts.frames) for extract in extracts])
    sheets = join_sheets([extract.sheet for extract in extracts])
    buckets = buckets_of(found)
    vocabulary = vocabulary_for(signatures, buckets) if vocabulary_for else NO_VOCABULARY
    postings = invert(frames, signatures, assign(vocabulary, signatures, buckets), sheets.pages)
    for array in (*sheets, *postings):
        array.flags.writeable = False
    texts = join_words([extract.words for extract in extracts])
    return Shard(
        [extract.source for extract in extracts], sheets, postings, texts, vocabulary, np.ones(len(extracts), bool)
    )
