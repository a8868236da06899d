"""Hits as data: CSV, JSON, Parquet and COCO."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from retrieval.results.exports.notes import Notes
from retrieval.results.exports.spreadsheet import HIT_COLUMNS, hit_rows, write_csv
from retrieval.results.hit_table import HitTable
from retrieval.results.pages import Pages, Place


def _csv_file(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    write_csv(text, columns, rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel takes it for a local code page


def count_by_page(results: Sequence[HitTable]) -> list[tuple[tuple[Place, int], int]]:
    """Return, in order of page, how many hits each page has of each example, given by its number."""
    return sorted(Counter((place, number) for number, hits in enumerate(results) for place in hits.places()).items())


def hits_csv(results: Sequence[HitTable]) -> bytes:
    """Return a row for each hit."""
    return _csv_file(HIT_COLUMNS, hit_rows(chain.from_iterable(results)))


def counts_csv(results: Sequence[HitTable]) -> bytes:
    """Return a row for each page and symbol."""
    rows = [(*place, results[number].query, count) for (place, number), count in count_by_page(results)]
    return _csv_file(("drawing", "page", "symbol", "count"), rows)


def hits_json(results: Sequence[HitTable]) -> bytes:
    """Return a list with an object for each hit."""
    return ("[" + ",\n ".join(json.dumps(vars(hit)) for hit in chain.from_iterable(results)) + "]\n").encode()


def hits_parquet(results: Sequence[HitTable], notes: Notes) -> bytes:
    """Return the columns of `Hits.to_arrow`, with the notes in the metadata."""
    import pyarrow.parquet as pq

    file = io.BytesIO()
    table = pa.concat_tables([hits.to_arrow() for hits in results])
    pq.write_table(table.replace_schema_metadata({"symspot": json.dumps(asdict(notes))}), file)
    return file.getvalue()


def hits_coco(pages: Pages, results: Sequence[HitTable], notes: Notes) -> bytes:
    """Return a COCO data set: an image a page, a category a symbol, boxes in the file's units from the top left."""
    images: dict[Place, dict[str, Any]] = {}
    zooms, annotations = {}, []
    for number, place in enumerate(sorted({place for hits in results for place in hits.places()}), 1):
        facts = pages.facts(*place)
        zooms[place] = np.abs(facts.zoom * 2)
        width, height = np.ceil(np.round([facts.width, facts.height] / zooms[place][:2], 2)).astype(int).tolist()
        images[place] = {"id": number, "file_name": place[0], "page": place[1], "width": width, "height": height}
    for category, hits in enumerate(results, 1):
        for hit in hits:
            place = hit.drawing, hit.page
            x0, y0, x1, y1 = (pages.to_pixels(*place, hit.box)[0] / zooms[place]).tolist()
            annotation = {"image_id": images[place]["id"], "category_id": category, "iscrowd": 0, "score": hit.score}
            box = [round(value, 6) for value in (x0, y0, x1 - x0, y1 - y0)]
            annotations.append(annotation | {"bbox": box, "area": round(box[2] * box[3], 6)})
    coco = {
        "info": {"description": "Symbols found by symspot", **asdict(notes)},
        "images": list(images.values()),
        "categories": [{"id": number, "name": hits.query} for number, hits in enumerate(results, 1)],
        "annotations": [{"id": number} | annotation for number, annotation in enumerate(annotations, 1)],
    }
    return json.dumps(coco).encode()
