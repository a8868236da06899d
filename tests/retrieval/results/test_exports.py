import csv
import io
import json
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st

import symspot
from retrieval.results.decisions import Decision
from retrieval.results.exports.files import save_export
from retrieval.results.exports.marked_pdf import colour
from retrieval.results.exports.spreadsheet import write_csv
from tests.serving import node_of


@pytest.fixture(scope="module")
def results(demo):
    with symspot.connect(demo.index) as client:
        return [client.search(example, near_misses=True) for example in demo.drawn]


def decided(hit, accepted):
    return Decision(hit.drawing, hit.page, tuple(np.add(hit.box, 0.5)), accepted)


def test_decisions_outrank_the_threshold(results):
    hits = results[0]
    decisions = [decided(hits[0], False), decided(hits[-1], True)]
    assert list(hits.review(decisions).accepted().boxes()[:, 0]) == [
        hit.box[0] for hit in (*hits.accepted()[1:], hits[-1])
    ]
    assert [hit.accepted for hit in hits.review(decisions, threshold=0)] == [False] + [True] * (len(hits) - 1)
    assert list(hits.review([*decisions, decided(hits[0], True), decided(hits[-1], False)])) == list(hits)
    assert "no hit to accept" in hits.accepted().review(decisions).warnings[0]
    assert list(hits.review([Decision(hits[0].drawing, 1, hits[0].box, False, "another symbol")])) == list(hits)


def test_every_form_holds_just_the_reviewed_hits(results, tmp_path):
    first = results[0].named("Ventil ø")
    reviewed = [first.review([decided(first[0], False), decided(first[-1], True)]), *results[1:]]
    expected = [hit for hits in reviewed for hit in hits if hit.accepted]
    for name in ("a.CSV", "a.counts.csv", "a.json", "a.parquet", "a.coco.json"):
        save_export(reviewed, tmp_path / name)
    assert (tmp_path / "a.CSV").read_bytes().startswith(b"\xef\xbb\xbfquery,")
    rows = csv.DictReader(io.StringIO((tmp_path / "a.CSV").read_text("utf-8-sig")))
    assert [(row["query"], float(row["y1"])) for row in rows] == [(hit.query, hit.box[3]) for hit in expected]
    counts = list(csv.DictReader(io.StringIO((tmp_path / "a.counts.csv").read_text("utf-8-sig"))))
    for row in counts:
        assert int(row["count"]) == sum((hit.query, hit.drawing) == (row["symbol"], row["drawing"]) for hit in expected)
    assert sum(int(row["count"]) for row in counts) == len(expected)
    plain = [vars(hit) | {"box": list(hit.box)} for hit in expected]
    assert json.loads((tmp_path / "a.json").read_text()) == pq.read_table(tmp_path / "a.parquet").to_pylist() == plain
    coco = json.loads((tmp_path / "a.coco.json").read_text())
    for hit, annotation in zip(expected, coco["annotations"], strict=True):
        assert coco["images"][annotation["image_id"] - 1]["file_name"] == hit.drawing
        assert coco["categories"][annotation["category_id"] - 1]["name"] == hit.query
        assert annotation["bbox"] == pytest.approx([*hit.box[:2], *np.subtract(hit.box[2:], hit.box[:2])])


def test_the_pdf_has_a_summary_and_marks_each_symbol_in_its_colour(results, tmp_path):
    names = ["10 kΩ (a\\b)", "図面", "Łódź"]
    on_plot = [hits.take(np.array(hits.to_arrow()["drawing"]) == "plot.png") for hits in results]
    save_export([hits.named(name) for hits, name in zip(on_plot, names, strict=True)], tmp_path / "marked.pdf")
    summary, sheet = pdfium.PdfDocument(tmp_path / "marked.pdf")
    text = normalize("NFC", "".join(summary.get_textpage().get_text_range().split()))
    for line in ("6 All symbols", "2 10 k", "Ω (a\\b)", "2 図面", "6 plot.png, page 1"):
        assert line.replace(" ", "") in text
    picture = np.asarray(sheet.render(1).to_pil().convert("RGB"), float)
    facts = results[0].pages.facts("plot.png", 1)
    zoom = picture.shape[1] / facts.width
    picture = picture[-round(facts.height * zoom) :]
    for number, hits in enumerate(on_plot):
        for x0, y0, x1, y1 in (hits.accepted().boxes() * zoom).astype(int):
            inside = picture[y0:y1, x0:x1].reshape(-1, 3)
            assert np.median(inside, axis=0) == pytest.approx(204 + 51 * np.array(colour(number)), abs=4)
            assert (inside.max(axis=1) < 160).any()


def test_a_node_exports_the_same_files(demo, results, tmp_path):
    with node_of(demo.index) as url, symspot.connect(url) as client:
        client.search(demo.valve).export(tmp_path / "there.coco.json")
    results[0].export(tmp_path / "here.coco.json")
    assert (tmp_path / "there.coco.json").read_bytes() == (tmp_path / "here.coco.json").read_bytes()


@pytest.mark.parametrize("name", ["a.csv", "a.counts.csv", "a.json", "a.parquet", "a.coco.json", "a.pdf"])
def test_no_hits_are_an_export_too(results, tmp_path, name):
    none = results[0][:0].named("none").review([], 0.5)
    none.export(tmp_path / name)
    assert [(path.name, path.stat().st_size > 0) for path in tmp_path.iterdir()] == [(name, True)]


def test_hits_are_grouped_by_their_nearest_word(results):
    table = results[0].accepted().to_arrow()[:4]
    words = pa.array([["S2"], ["S1", "S2"], [], ["S1"]])
    hits = symspot.Hits("s", table.set_column(9, "text", words), results[0].pages, [])
    assert next(iter(hits.by_text())) == "S1"
    assert hits.by_text() == {"S1": 2, "S2": 1, "": 1}
    assert hits.by_text("*2") == {"S2": 2, "": 2}


@given(st.text(alphabet="=+-@;,\"'\t\r\n a1", max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_separator(text, separator):
    file = io.StringIO()
    write_csv(file, ["name", "other"], [["x", text]])
    cells = [cell for row in csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert separator != "," or cells[-1].replace("'", "") == text.replace("'", "")
