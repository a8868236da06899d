"""The text of a PDF page."""

import ctypes
import re

import numpy as np
import pypdfium2
from pypdfium2 import raw

from indexer.reading.page import Words
from indexer.reading.words import join_letters

#: AutoCAD plots text in its own fonts as strokes, and puts what it says in an annotation of this author.
_STROKED_TEXT = "AutoCAD SHX Text"
_LONGEST_STRING = 4096


def _string(call: object, *arguments: object, sized: bool = False) -> str:
    """Return the UTF-16 string that a function of PDFium writes into a buffer."""
    assert callable(call)
    buffer = (ctypes.c_ushort * _LONGEST_STRING)()
    call(*arguments, buffer, ctypes.sizeof(buffer), *([ctypes.c_ulong()] if sized else []))
    return bytes(buffer).decode("utf-16-le", "replace").partition("\0")[0]


def _layers_of(drawn: object) -> set[str]:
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


def read_words(page: pypdfium2.PdfPage, hidden_layers: frozenset[str]) -> Words:
    """Return a page's words, with boxes in its own coordinates."""
    letters, text = _annotated(page), page.get_textpage()
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    for number in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text.raw, number)
        raw.FPDFText_GetCharBox(text.raw, number, left, right, bottom, top)
        hidden = hidden_layers and hidden_layers & _layers_of(raw.FPDFText_GetTextObject(text.raw, number))
        letter = " " if hidden or code > 0x10FFFF else "-" if code == 2 else chr(code)  # 2 is a hyphen at a line's end
        letters.append((letter, (left.value, bottom.value, right.value, top.value)))
    text.close()
    return join_letters([letter for letter, _ in letters], np.array([box for _, box in letters]))
