"""The text of a PDF page."""

import ctypes
import re
from collections.abc import Callable

import numpy as np
import pypdfium2
from pypdfium2 import raw

from indexer.reading.page import Words
from indexer.reading.words import join_letters

#: Letters of one word turn by fewer radians than this, and leave its baseline by less than this share of their size.
STRAIGHT, OFF_THE_LINE = 0.5, 0.7
#: Share of a line's height. A space is about a quarter, and kerning under a tenth.
NARROWEST_SPACE = 0.13

#: AutoCAD plots text in its own fonts as strokes, and puts what it says in an annotation of this author.
_STROKED_TEXT = "AutoCAD SHX Text"
_LONGEST_STRING, _HYPHEN_AT_LINE_END = 4096, 2


def _string(call: Callable[..., int], *arguments: object, sized: bool = False) -> str:
    """Return the UTF-16 string that a function of PDFium writes into a buffer."""
    buffer = (ctypes.c_ushort * _LONGEST_STRING)()
    call(*arguments, buffer, ctypes.sizeof(buffer), *([ctypes.c_ulong()] if sized else []))
    return bytes(buffer).decode("utf-16-le", "replace").partition("\0")[0]


def layers_of(drawn: object) -> set[str]:
    """Return the names of the layers that an object of a page is marked with."""
    marks = (raw.FPDFPageObj_GetMark(drawn, number) for number in range(raw.FPDFPageObj_CountMarks(drawn)))
    return {_string(raw.FPDFPageObjMark_GetParamStringValue, mark, b"Name", sized=True) for mark in marks}


def _annotated(page: pypdfium2.PdfPage) -> list[tuple[str, tuple[float, ...]]]:
    """Return the letters of text that is plotted as strokes, spread evenly along the longer side of its box."""
    letters: list[tuple[str, tuple[float, ...]]] = []
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        note, box = raw.FPDFPage_GetAnnot(page, number), raw.FS_RECTF()
        if _string(raw.FPDFAnnot_GetStringValue, note, b"T") == _STROKED_TEXT and raw.FPDFAnnot_GetRect(note, box):
            text = re.sub(r"\s+", " ", _string(raw.FPDFAnnot_GetStringValue, note, b"Contents"))
            (x0, x1), (y0, y1) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
            xs, ys = np.linspace(x0, x1, len(text) + 1), np.linspace(y0, y1, len(text) + 1)
            for k, letter in enumerate(text):
                letters.append(
                    (letter, (xs[k], y0, xs[k + 1], y1) if x1 - x0 > y1 - y0 else (x0, ys[k], x1, ys[k + 1]))
                )
            letters.append((" ", (x0, y0, x1, y1)))
        raw.FPDFPage_CloseAnnot(note)
    return letters


def _on_one_line(before: tuple[complex, complex], after: tuple[complex, complex], size: float) -> bool:
    """Say whether two letters, each an origin and a direction, share a baseline. PDFium joins whatever is near."""
    step = (after[0] - before[0]) / before[1]
    return abs(after[1] - before[1]) < STRAIGHT and abs(step.imag) <= OFF_THE_LINE * size


def _is_spaced(text: pypdfium2.PdfTextPage, first: int, second: int, direction: complex) -> bool:
    """Say whether there is room for a space between two letters of a line."""
    before, after = (text.get_charbox(number, loose=True) for number in (first, second))
    along, across = (0, 1) if abs(direction.real) > abs(direction.imag) else (1, 0)
    gap = max(after[along] - before[along + 2], before[along] - after[along + 2])
    return gap > NARROWEST_SPACE * (after[across + 2] - after[across])


def read_words(page: pypdfium2.PdfPage, hidden_layers: frozenset[str]) -> Words:
    """Return a page's words, with boxes in its own coordinates."""
    letters, text, matrix = _annotated(page), page.get_textpage(), raw.FS_MATRIX()
    before, run_before, last = (0j, 1 + 0j), 0, 0
    left, right, bottom, top, x, y = (ctypes.c_double() for _ in range(6))
    for number in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text.raw, number)
        if raw.FPDFText_IsGenerated(text.raw, number) and code != ord(" "):
            continue  # PDFium takes each step along an upright line for a new line
        raw.FPDFText_GetCharBox(text.raw, number, left, right, bottom, top)
        raw.FPDFText_GetCharOrigin(text.raw, number, x, y)
        raw.FPDFText_GetMatrix(text.raw, number, matrix)
        box, direction = (left.value, bottom.value, right.value, top.value), complex(matrix.a, matrix.b) or 1
        place = complex(x.value, y.value), direction / abs(direction)
        drawn = raw.FPDFText_GetTextObject(text.raw, number)
        # Invisible text lies over strokes or a scan, and is set word by word. Visible text is also cut for kerning.
        unseen = raw.FPDFTextObj_GetTextRenderMode(drawn) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        run = ctypes.addressof(drawn.contents) if unseen else 0
        if (
            run != run_before
            or not _on_one_line(before, place, max(box[2] - box[0], box[3] - box[1]))
            or (number > last + 1 and _is_spaced(text, last, number, place[1]))
        ):
            letters.append((" ", box))
        hidden = hidden_layers and hidden_layers & layers_of(drawn)
        letter = " " if hidden or code > 0x10FFFF else "-" if code == _HYPHEN_AT_LINE_END else chr(code)
        letters.append((letter, box))
        before, run_before, last = place, run, number
    text.close()
    return join_letters([letter for letter, _ in letters], np.array([box for _, box in letters]))
