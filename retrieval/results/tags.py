"""Which words belong to which hit.

Words inside a hit or close beside it go to the nearest one. A tag, such as R12 or FV-101, is often further off, and
in a tight row nearer to the neighbour. So tags are shared out among all of a page's hits at once: one each, at the
least total distance, preferring the prefix and the placing that most of these hits have in reach.
"""

import math

import numpy as np

from indexer.arrays import Array
from indexer.compiled import inlined, kernel, leaf
from indexer.store.shard import Texts

#: Distances are in heights of the page's usual lettering, or in this share of a large hit's longer side.
LEAST_UNIT = 1 / 8
#: How far from a hit's box a word is beside it, a second tag is, and its own tag may be.
BESIDE, SECOND_TAG, FURTHEST_TAG = 2.0, 1.0, 5.0
#: A prefix that hardly any hit has in reach counts as this much further away.
ODD_PREFIX = 6.0
#: Tags within this distance of one place relative to their hits are placed alike. Each doubling of those that are
#: counts as this much nearer. Only this many pairs of a hit and a word on either side are compared.
SAME_PLACING, PLACED_ALIKE, PAIRS_COMPARED = 0.6, 1.0, 100
#: A hit takes no tag that counts as further than the first, nor one that adds the second to the total distance.
UNLIKELY_TAG, NO_TAG = 7.0, 30.0
#: The sharing out is the best there is to within this distance a hit.
LEAST_BID = 0.02

#: A word within reach of a hit. `distance` is the mean of those to the box and to its centre, or less than 0 inside;
#: `x` and `y` lead from the hit's centre to the word's.
_PAIR = np.dtype(
    [
        ("hit", "i8"),
        ("word", "i8"),
        ("prefix", "i8"),
        ("gap", "f8"),
        ("distance", "f8"),
        ("cost", "f8"),
        ("x", "f8"),
        ("y", "f8"),
    ]
)
_NONE = -1
_A, _Z, _ZERO, _NINE, _DASH, _NOT_ASCII = (*b"AZ09-", 128)


@leaf
def _prefix(texts: Texts, word: int) -> int:
    """Return a number for the capitals that a tag starts with, or 0 unless a digit follows them."""
    code = 0
    for at in range(texts.letter_starts[word], texts.letter_starts[word + 1]):
        letter = texts.letters[at]
        if _A <= letter <= _Z or letter >= _NOT_ASCII:
            code = (code * 257 + letter) & 0xFFFFFFFFFFFF
        elif letter != _DASH:
            return code if _ZERO <= letter <= _NINE else 0
    return 0


@inlined
def _gap(x0: float, y0: float, x1: float, y1: float, boxes: Array, word: int) -> float:
    across = max(0.0, boxes[word, 0] - x1, x0 - boxes[word, 2])
    down = max(0.0, boxes[word, 1] - y1, y0 - boxes[word, 3])
    return math.sqrt(across * across + down * down)


@kernel
def _letter_height(texts: Texts, first: int, last: int) -> float:
    heights = np.empty(last - first)
    for word in range(first, last):
        x0, y0, x1, y1 = texts.word_boxes[word]
        lone_letter = texts.letter_starts[word + 1] - texts.letter_starts[word] == 1
        heights[word - first] = max(x1 - x0, y1 - y0) if lone_letter else min(x1 - x0, y1 - y0)
    heights.sort()
    return float(heights[len(heights) // 2])


@leaf
def _list_pairs(boxes: Array, texts: Texts, first: int, last: int, height: float, pairs: Array) -> int:
    """Fill in the _PAIRs hit by hit, and return their number. Past the array's end it only counts."""
    count, words = 0, texts.word_boxes
    for hit in range(len(boxes)):
        x0, y0, x1, y1 = boxes[hit, 0], boxes[hit, 1], boxes[hit, 2], boxes[hit, 3]
        unit, x, y = max(height, LEAST_UNIT * max(x1 - x0, y1 - y0)), (x0 + x1) / 2, (y0 + y1) / 2
        for word in range(first, last):
            gap = _gap(x0, y0, x1, y1, words, word)
            if gap > FURTHEST_TAG * unit or (gap > BESIDE * unit and not _prefix(texts, word)):
                continue
            if count < len(pairs):
                pair = pairs[count]
                word_x, word_y = (words[word, 0] + words[word, 2]) / 2, (words[word, 1] + words[word, 3]) / 2
                inside = x0 < words[word, 0] and words[word, 2] < x1 and y0 < words[word, 1] and words[word, 3] < y1
                pair.hit, pair.word, pair.prefix, pair.gap = hit, word - first, _prefix(texts, word), gap / unit
                pair.distance = (gap + _gap(x, y, x, y, words, word)) / (2 * unit) - inside * NO_TAG
                pair.x, pair.y = (word_x - x) / unit, (word_y - y) / unit
            count += 1
    return count


@kernel
def _price_prefixes(pairs: Array, hits: int, words: int) -> None:
    """Set the cost of each tag to each hit. A prefix is common if it has tags enough for many hits."""
    last_hit, counted = np.full(words, _NONE), np.zeros(words, np.bool_)
    reached, supplied = np.zeros(words, np.int64), np.zeros(words, np.int64)
    prefixes, known, kind_of = np.empty(words, np.int64), 0, np.zeros(len(pairs), np.int64)
    for number, pair in enumerate(pairs):
        prefixes[known], kind = pair.prefix, 0
        while prefixes[kind] != pair.prefix:
            kind += 1
        known, kind_of[number] = min(words - 1, max(known, kind + 1)), kind
        reached[kind] += last_hit[kind] != pair.hit
        supplied[kind] += not counted[pair.word]
        last_hit[kind], counted[pair.word] = pair.hit, True
    for number, pair in enumerate(pairs):
        share = min(reached[kind_of[number]], supplied[kind_of[number]]) / hits
        pair.cost = pair.distance + ODD_PREFIX * (1 - share) if pair.prefix else math.inf


@leaf
def _favour_like_placings(pairs: Array) -> None:
    for number, pair in enumerate(pairs):
        alike = 0
        for at in range(max(0, number - PAIRS_COMPARED), min(len(pairs), number + PAIRS_COMPARED) * (pair.prefix != 0)):
            other = pairs[at]
            alike += other.prefix == pair.prefix and max(abs(other.x - pair.x), abs(other.y - pair.y)) < SAME_PLACING
        pair.cost -= PLACED_ALIKE * math.log2(max(1, alike))
        if pair.cost > UNLIKELY_TAG:
            pair.cost = math.inf


@kernel
def _auction(pairs: Array, hits: int, words: int) -> Array:
    """Return by word the pair that wins it as a tag, or _NONE (Bertsekas's auction for the assignment problem)."""
    starts = np.zeros(hits + 1, np.int64)
    for number, pair in enumerate(pairs):
        starts[pair.hit + 1] = number + 1
    for hit in range(hits):
        starts[hit + 1] = max(starts[hit], starts[hit + 1])
    prices, winners = np.zeros(words), np.full(words, _NONE)
    for bidder in range(hits):
        while bidder != _NONE:
            best, cheapest, second = _NONE, NO_TAG, NO_TAG
            for number in range(starts[bidder], starts[bidder + 1]):
                cost = pairs[number].cost + prices[pairs[number].word]
                if cost < cheapest:
                    best, cheapest, second = number, cost, cheapest
                else:
                    second = min(second, cost)
            if best == _NONE:
                break
            word = pairs[best].word
            prices[word] += second - cheapest + LEAST_BID
            bidder, winners[word] = _NONE if winners[word] == _NONE else pairs[winners[word]].hit, best
    return winners


@kernel
def _share_out(boxes: Array, texts: Texts, first: int, last: int) -> Array:
    """Return the _PAIRs of the hits on one page and the words that belong to them."""
    height = _letter_height(texts, first, last)
    pairs: Array = np.empty(16 * len(boxes), _PAIR)
    count = _list_pairs(boxes, texts, first, last, height, pairs)
    if count > len(pairs):
        pairs = np.empty(count, _PAIR)
        _list_pairs(boxes, texts, first, last, height, pairs)
    pairs = pairs[:count]
    _price_prefixes(pairs, len(boxes), last - first)
    _favour_like_placings(pairs)
    winners = _auction(pairs, len(boxes), last - first)
    taken, tag_of = winners != _NONE, np.full(len(boxes), _NONE)
    for number in winners[taken]:
        tag_of[pairs[number].hit] = number
    for number, pair in enumerate(pairs):
        rival, tag = winners[pair.word], pairs[tag_of[pair.hit]]
        # A value is written by its tag, so nearness to that counts too.
        to_tag = math.hypot(pair.x - tag.x, pair.y - tag.y) if tag_of[pair.hit] != _NONE else math.inf
        pair.cost = pair.distance + min(to_tag, FURTHEST_TAG)
        near = pair.gap <= (SECOND_TAG if pair.prefix else BESIDE)
        if near and not taken[pair.word] and (rival == _NONE or pair.cost < pairs[rival].cost):
            winners[pair.word] = number
    return pairs[winners[winners != _NONE]]


@kernel
def _share_out_pages(boxes: Array, pages: Array, starts: Array, texts: Texts) -> Array:
    owned, count = np.empty(4 * len(boxes), _PAIR), 0
    for group in range(len(starts) - 1):
        start, page = starts[group], pages[starts[group]]
        first, last = texts.word_starts[page], texts.word_starts[page + 1]
        if first < last:
            for pair in _share_out(boxes[start : starts[group + 1]], texts, first, last):
                if count == len(owned):
                    owned = np.concatenate((owned, owned))
                pair.hit += start
                pair.word += first
                owned[count] = pair
                count += 1
    return owned[:count]


def words_of_hits(boxes: Array, pages: Array, accepted: Array, texts: Texts) -> tuple[Array, Array]:
    """Return how many words belong to each of a shard's hits, and their numbers: hit by hit, nearest first.

    Boxes are (n, 4) in page pixels. Near misses take no word from an accepted hit.
    """
    if not len(boxes) or not len(texts.word_boxes):
        return np.zeros(len(boxes), np.int64), np.empty(0, np.int64)
    groups = 2 * pages + accepted
    order = np.lexsort((boxes[:, 0], boxes[:, 1], groups))
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
    # One type of array, whether mapped from a file or not, so that the kernels are compiled once.
    views = Texts._make(np.lib.stride_tricks.as_strided(array, writeable=False) for array in texts)
    owned = _share_out_pages(boxes[order].astype(float), pages[order].astype(np.int64), starts, views)
    hits = order[owned["hit"]]
    return np.bincount(hits, minlength=len(boxes)), owned["word"][np.lexsort((owned["distance"], hits))]
