"""Plant symbols on pages in memory, and search them."""

import numpy as np

from benchmarks.labelled import overlaps
from indexer.extraction import extract_page
from indexer.store.shard import make_shard
from retrieval.options import Options
from retrieval.query.example_files import read_picture
from retrieval.search import answer
from retrieval.symbol import load_symbol
from symspot.demo.canvas import Canvas, posed


def shard_of(*pages):
    return make_shard([extract_page("page", number, read_picture(pixels)) for number, pixels in enumerate(pages, 1)])


def search(page, example, box=None, unlike=(), **options):
    symbol = load_symbol(example, box=box, unlike=unlike)
    return answer(symbol, [shard_of(page)], Options(**options))


def page_with(symbol, size=70, pen=2.5, **pose):
    """Return a canvas with one symbol in its middle, and the posed symbol."""
    side = round(4 * size) + 40
    canvas, placed = Canvas(side, side, pen), posed(symbol, complex(side / 2, side / 2), size, **pose)
    canvas.draw(placed)
    return canvas, placed


def agreement(hits, boxes):
    """Return the overlap of each hit with each box."""
    return overlaps(np.array([hit.box for hit in hits]), np.array(boxes))[0]


def tally(hits, instances, name):
    """Return how many instances of a class were found, and how many hits are on none."""
    right = agreement(hits, [instance.box for instance in instances if instance.name == name]) >= 0.6
    return int(right.any(axis=0).sum()), int((~right.any(axis=1)).sum())
