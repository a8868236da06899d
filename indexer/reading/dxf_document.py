"""A DXF as a document that is safe to draw."""

import codecs
import io
import json
import logging
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ezdxf import recover
from ezdxf.document import Drawing as Document
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.lldxf.tagger import binary_tags_loader

from indexer.errors import DrawingError
from indexer.reading.page import DEEPEST_NESTING
from indexer.reading.words import plain_text

#: Entities, with each reference to a block counted as what it shows. A detailed plant has some 100,000.
MOST_ENTITIES = 2_000_000
#: An error lists this many names of blocks.
NAMES_LISTED = 12

_BINARY = b"AutoCAD Binary DXF"
_ONE_AT_A_TIME = threading.RLock()  # ezdxf's query parser and its fonts are shared by all documents

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # or it prints each flaw that it repairs


@contextmanager
def using_ezdxf() -> Iterator[None]:
    """Have ezdxf for this thread alone. Whatever it raises, on bad values any kind of exception, is damage."""
    try:
        with _ONE_AT_A_TIME:
            yield
    except DrawingError, MemoryError:
        raise
    except Exception as error:
        raise DrawingError(f"the DXF is damaged ({' '.join(str(error).split()) or type(error).__name__})") from None


def _check_expansion(document: Document) -> None:
    known: dict[str, tuple[int, int]] = {}

    def measure(entities: Iterable[Any], depth: int) -> tuple[int, int]:
        """Return how many entities these show, and how many levels of blocks deep."""
        count = levels = 0
        for entity in entities:
            count += 1
            if entity.dxftype() == "INSERT" and (block := entity.block()) is not None:
                if depth + known.get(block.name, (0, 0))[1] >= DEEPEST_NESTING:
                    raise DrawingError(f"its blocks form a loop or nest past the limit of {DEEPEST_NESTING}")
                if block.name not in known:
                    known[block.name] = measure(block, depth + 1)
                count += entity.mcount * (1 + known[block.name][0])
                levels = max(levels, 1 + known[block.name][1])
        return count, levels

    if sum(measure(layout, 0)[0] for layout in document.layouts) > MOST_ENTITIES:
        raise DrawingError(f"it is past the limit of {MOST_ENTITIES:,} entities, blocks expanded; split it")


def _read_text(content: bytes) -> Document:
    lines = content.lstrip().replace(b"\r\r\n", b"\n").splitlines()
    if any(line.startswith(b"SECTION ") for line in lines[:100]):  # every line is padded, not just some text
        lines = [line.rstrip() for line in lines]
    content = b"\n".join([*lines, b""])
    del lines
    document = recover.read(io.BytesIO(content))[0]
    if not any(map(len, document.layouts)) and not re.search(rb"ENTITIES\s+0\s+ENDSEC", content):
        raise DrawingError("the DXF is damaged: none of its entities can be recovered")
    return document


def read_document(content: bytes) -> Document:
    """Return a text or binary DXF, repaired as far as ezdxf can, and of bounded size."""
    with using_ezdxf():
        if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            # The mark overrules the declared encoding; DXF's own escapes mean the same in any.
            text = content.decode(json.detect_encoding(content), "replace")
            content = re.sub("[\x80-\uffff]", lambda letter: f"\\U+{ord(letter[0]):04X}", text).encode(
                "ascii", "replace"
            )
        if not re.search(rb"(EOF|ENDSEC)[\s\0\x1a]*\Z|\n\s*0\s+EOF\s", content[-4096:]):
            raise DrawingError("the DXF is damaged: it is cut short; copy or export it again")
        if content.startswith(_BINARY):
            document = Document.load(binary_tags_loader(content))
            document.audit()
        else:
            document = _read_text(content)
        for reference in document.entitydb.query("INSERT[zscale==0]"):  # as LibreCAD writes; ezdxf divides by it
            reference.dxf.zscale = 1
        for entity in document.entitydb.query("TEXT ATTRIB MTEXT"):  # ezdxf would lay escapes out letter by letter
            holder: Any = entity if entity.dxftype() == "MTEXT" else entity.dxf
            holder.text = decode_dxf_unicode(holder.text)
        for block in document.blocks:  # ezdxf heeds the draw order only outside blocks
            if any(block.get_redraw_order()):
                block.entity_space.entities = list(block.entities_in_redraw_order())
        _check_expansion(document)
    return document


def block_as_drawing(content: bytes, name: str) -> bytes:
    """Return a DXF that shows just one block of another, at its own size."""
    document = read_document(content)
    spelt = {plain_text(decode_dxf_unicode(block.name)): block.name for block in document.blocks}
    block = next((spelt[other] for other in spelt if other.casefold() == plain_text(name).casefold()), None)
    if block is None:
        names = sorted(other for other in spelt if not other.startswith(("*", "_")))
        alike = [other for other in names if name.casefold() in other.casefold()] or names
        listed = ", ".join(alike[:NAMES_LISTED]) + (", ..." if len(alike) > NAMES_LISTED else "")
        raise DrawingError(f"it has no block {name!r}; " + (f"it has {listed}" if names else "give a box instead"))
    with using_ezdxf():
        for layout in document.layouts:
            layout.delete_all_entities()
        document.modelspace().add_blockref(block, (0, 0), {"layer": "SYMSPOT-EXAMPLE"})
        text = io.StringIO()
        document.write(text)
        return document.encode(text.getvalue())
