"""Read a page, and measure it in its file's units."""

import numpy as np

from indexer.reading.drawings import open_drawing


def read(content, index=0):
    return open_drawing(content).page(index)


def ink_box(page):
    rows, columns = np.nonzero(page.grey < 160)
    return page.frame.to_units(np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])).tolist()


def same(page, other):
    return np.array_equal(page.grey, other.grey) and page.words.texts == other.words.texts
