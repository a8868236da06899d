"""Read a page, and measure it in its file's units."""

import numpy as np
from pikepdf import Dictionary, Name

from benchmarks.sketches import pdf_bytes
from indexer.reading.drawings import open_drawing


def read(content, index=0):
    return open_drawing(content).page(index)


def ink_box(page):
    rows, columns = np.nonzero(page.grey < 160)
    return page.frame.to_units(np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])).tolist()


def same(page, other):
    return np.array_equal(page.grey, other.grey) and page.words.texts == other.words.texts


def marked_up(document, commands):
    """Return a PDF whose first page has a mark-up that draws this."""
    page = document.pages[0].obj
    look = document.make_stream(commands.encode(), Subtype=Name.Form, BBox=page.MediaBox)
    page.Annots = [Dictionary(Subtype=Name.Stamp, Rect=page.MediaBox, AP=Dictionary(N=look))]
    return pdf_bytes(document)
